// Package plugin holds the Java source of the plugin that runs in each job's
// ApplicationMaster, and the data files that the Go side shares with it.
package plugin

import (
	"embed"
	"io/fs"
)

//go:embed java/pom.xml java/src
var files embed.FS

// Sources is the plugin's Maven project. Sub fails only for a malformed path.
var Sources, _ = fs.Sub(files, "java")

// LevelRules say what may run twice. The file describes its own format.
//
//go:embed java/src/main/resources/understudy/plugin/levels.rules
var LevelRules string

// SharedKeys lists, one a line, the only job settings that leave the AM.
//
//go:embed java/src/main/resources/understudy/plugin/shared.keys
var SharedKeys string
