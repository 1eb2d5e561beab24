package plugin_test

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"understudy/bench/maven"
	"understudy/bridge/plugin"
	"understudy/bridge/plugin/plugintest"
)

func TestJarIsJava8AndHoldsOnlyThePlugin(t *testing.T) {
	if testing.Short() {
		t.Skip("needs Maven")
	}
	path, err := maven.Jar(t.Context(), plugin.Sources, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	jar, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer jar.Close()
	for _, file := range jar.File {
		if !strings.HasPrefix(file.Name, "understudy/") && !strings.HasPrefix(file.Name, "META-INF/") {
			t.Errorf("the jar holds %s", file.Name)
		}
	}
	class, err := fs.ReadFile(jar, "understudy/plugin/UnderstudySpeculator.class")
	if err != nil {
		t.Fatal(err)
	}
	if version := binary.BigEndian.Uint16(class[6:]); version != 52 {
		t.Errorf("class file version = %d, want 52", version)
	}
}

func TestDamagedRepliesOnlyEndTheLink(t *testing.T) {
	var accepted, refused int
	if _, err := fmt.Sscan(plugintest.Run(t, "testdata/FuzzReplies.java", ""), &accepted, &refused); err != nil || accepted == 0 || refused == 0 {
		t.Errorf("%d replies accepted and %d refused (%v): want some of each", accepted, refused, err)
	}
}
