package history

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/avro"
)

func FuzzLiftedCountersAgreeWithTheLibrary(f *testing.F) {
	lines := bytes.Split(smallJob().Bytes(false), []byte("\n"))
	schema, finished := avro.MustParse(string(lines[1])), lines[6]
	if !new(jsonDecoder).liftCounters(string(finished)) {
		f.Fatalf("Hadoop's layout missed the quick path: %s", finished)
	}
	f.Add(finished)
	for _, change := range [][2]string{
		{`"displayName":""`, `"displayName":"a\"},]"`},
		{`"HDFS_BYTES`, `"\u0048DFS_BYTES`},
		{`"value":100`, `"value": 100`},
		{`"error":""`, `"error":"COUNTERS\",\"groups\":[]"`},
	} {
		f.Add(bytes.ReplaceAll(finished, []byte(change[0]), []byte(change[1])))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var want, got event
		if schema.DecodeJSON(line, &want, avro.SkipUnknown()) != nil || bytes.Count(line, []byte(`"counters":{"name":"COUNTERS","groups":[`)) != 1 {
			return
		}
		if err := (&jsonDecoder{schema: schema}).decode(line, &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want.Record.Counters.pick(Map), got.Record.Counters.pick(Map)); diff != "" || want.Record.Error != got.Record.Error {
			t.Errorf("error %q, want %q; counters (-want +got):\n%s", got.Record.Error, want.Record.Error, diff)
		}
	})
}
