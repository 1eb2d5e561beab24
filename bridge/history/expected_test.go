package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"understudy/bridge/storage"
)

const publicFiles = "../../../shared/data/history"

func TestPublicFilesGiveHadoopsAnswers(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(publicFiles, "expected.tsv"))
	if err != nil {
		t.Skip("the public history files are not here")
	}
	client := storage.NewClient(t.Context(), storage.Options{})
	defer client.Close()

	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		name, want, _ := strings.Cut(row, "\t")
		job, err := ReadFile(client, storage.Path{Name: filepath.Join(publicFiles, name)})
		if strings.HasSuffix(name, "testhistory.jhist") {
			if err == nil || !strings.Contains(err.Error(), `starts with "<!--"`) {
				t.Errorf("%s: error = %v, want a refusal of the XML comment", name, err)
			}
			continue
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		status, wall := string(job.Status), fmt.Sprint(job.Finish.Since(job.Launch).Milliseconds())
		if job.Status == Unfinished {
			status, wall = "-", "-"
		}
		sum := job.Totals()
		got := fmt.Sprintf("%s\t%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s", job.ID, status, len(job.Maps), len(job.Reduces),
			sum.Attempts, sum.Succeeded, sum.Failed, sum.Killed, sum.Backups, sum.BackupsWon, wall)
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
		if job.Incomplete() && !strings.HasPrefix(name, "edited/") {
			t.Errorf("%s: faults %q in a whole file", name, job.Faults)
		}
	}
}
