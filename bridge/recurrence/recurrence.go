// Package recurrence tells which jobs are runs of the same recurring job, from
// their configuration alone, so that a live job and a finished one agree.
package recurrence

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// MaxValueBytes is how much of a value Key reads. Whoever carries values to it
// may cut them, but no shorter than this.
const MaxValueBytes = 4096

const (
	userKey      = "mapreduce.job.user.name"
	nameKey      = "mapreduce.job.name"
	inputKey     = "mapreduce.input.fileinputformat.inputdir"
	hiveStageKey = "mapreduce.workflow.node.name"
	hiveQueryKey = "mapreduce.workflow.name"
	pigAliasKey  = "pig.alias"
)

// exactKeys must match to the letter: the code that runs, and the step of a workflow.
var exactKeys = []string{
	userKey,
	"mapreduce.job.map.class", "mapred.mapper.class",
	"mapreduce.job.reduce.class", "mapred.reducer.class",
	"mapreduce.job.inputformat.class", "mapred.input.format.class",
	"mapreduce.job.outputformat.class", "mapred.output.format.class",
	hiveStageKey, pigAliasKey, "cascading.flow.step.num",
}

// commandKeys hold a streaming job's commands, which stand in for its classes.
var commandKeys = []string{"stream.map.streamprocessor", "stream.reduce.streamprocessor"}

// sourceKeys name the input of a job that reads no plain list of paths.
var sourceKeys = []string{
	"mapreduce.input.multipleinputs.dir.mappers", "mapred.input.dir.mappers",
	"mapreduce.jdbc.input.table.name", "mapreduce.jdbc.input.query",
	"hbase.mapreduce.inputtable",
}

// ConfKeys returns every configuration key that Key looks up.
func ConfKeys() []string {
	return slices.Concat([]string{nameKey, inputKey, hiveQueryKey}, exactKeys, commandKeys, sourceKeys)
}

// Key returns a short string that is the same for every run of a recurring
// job: same user and classes, and the same name and input once dates, ids and
// numbers are taken out. It returns "" where different jobs could look alike.
// lookup returns a key's value in the job's configuration, or "" if it is unset.
func Key(lookup func(key string) string) string {
	get := func(key string) string {
		value := strings.TrimSpace(lookup(key))
		return value[:min(len(value), MaxValueBytes)]
	}
	name := get(nameKey)
	if get(userKey) == "" || ambiguous(name, get) {
		return ""
	}
	step := stepOfMany.FindString(name)
	if query := get(hiveQueryKey); query != "" && get(hiveStageKey) != "" {
		name = query // Hive's job name is only the query's first and last words
	}

	parts := []string{withoutNumbers(name), step, inputShape(get(inputKey))}
	for _, key := range exactKeys {
		parts = append(parts, get(key))
	}
	for _, key := range commandKeys {
		// Short numbers stay: step1.py and step2.py are different programs.
		parts = append(parts, longNumber.ReplaceAllString(get(key), "#"))
	}
	for _, key := range sourceKeys {
		parts = append(parts, inputShape(get(key)))
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(digest[:16])
}

func ambiguous(name string, get func(string) string) bool {
	if script, isPig := strings.CutPrefix(name, "PigLatin:"); isPig {
		// A script's jobs share a name and classes: only their aliases differ.
		return script == "DefaultJobName" || get(pigAliasKey) == ""
	}
	if name == "N/A" || !letter.MatchString(withoutNumbers(name)) {
		return !letter.MatchString(withoutNumbers(get(inputKey)))
	}
	// DistCp names its sources in a listing file, not in the configuration.
	return name == "distcp"
}

var (
	letter     = regexp.MustCompile(`\pL`)
	stepOfMany = regexp.MustCompile(`\(\d+/\d+\)|\(Stage-\d+\)`)
	longNumber = regexp.MustCompile(`\d{4}[-\d]*`)
	word       = regexp.MustCompile(`[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9A-Za-z]+`)
	hexID      = regexp.MustCompile(`^[-0-9a-fA-F]{7,}$`)
	digits     = regexp.MustCompile(`\d+`)
	// numberRun joins the parts of a date or id, with any names of months and days among them.
	numberRun = regexp.MustCompile(`(?i)(?:\b` + dateWord + `[-_ ,]+)*#(?:[-_ ,.:/T]*(?:` + dateWord + `[-_ ,]*)?#)*`)
)

const dateWord = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{0,3}day)?)`

// withoutNumbers replaces each date, id and number with #.
func withoutNumbers(text string) string {
	text = word.ReplaceAllStringFunc(text, func(w string) string {
		if hexID.MatchString(w) && digits.MatchString(w) {
			return "#"
		}
		return digits.ReplaceAllString(w, "#")
	})
	return strings.Join(strings.Fields(numberRun.ReplaceAllString(text, "#")), " ")
}

// inputShape makes one day's partitions and a week's look the same.
func inputShape(list string) string {
	paths := strings.Split(list, ",")
	if len(list) == MaxValueBytes && len(paths) > 1 {
		paths = paths[:len(paths)-1] // cut in the middle
	}
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(withoutNumbers(path), "/")
	}
	slices.Sort(paths)
	return strings.Join(slices.Compact(paths), ",")
}
