package realtest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"understudy/bench/cluster"
	"understudy/bench/workload"
	"understudy/bridge/web"
	"understudy/conf"
)

func TestDashboardShowsRealJobsAndLinksToTheirPages(t *testing.T) {
	t.Parallel()
	w := startWatching(t)
	const onlyAGroup = " analysts"
	spec := stragglerJob()
	spec.Name, spec.Properties[conf.ViewACLKey] = "seen-on-the-dashboard", onlyAGroup
	helped := submitWorkload(t, w.Plugin.Attach(spec))
	plain := submitWorkload(t, workload.Spec{Maps: 1, MapTime: time.Hour, Properties: spec.Properties})
	show := func(run *workload.Run) (job web.JobDetail) {
		_ = cluster.GetJSON(t.Context(), w.WebAddress()+"/api/v1/jobs/"+run.JobID, &job) // unknown until it starts
		return job
	}

	w.await(t, "a watched job", func() bool { job := show(plain); return job.State == "watched" && job.Without.Cause == "no-plugin" })
	check(t, sharedCluster(t).Kill(t.Context(), plain.AppID))
	awaitSuccess(t, helped)
	w.await(t, "an ended job", func() bool { return show(helped).State == "ended" })

	job := show(helped)
	if job.Map.Finished != spec.Maps || job.Backups.Understudy.Won == 0 || job.Tasks[0].Concern != "straggler" {
		t.Errorf("the dashboard shows %+v", job)
	}
	for _, run := range []*workload.Run{helped, plain} {
		if summary, _ := w.Jobs.Summary(run.JobID); summary.ACL.List != onlyAGroup {
			t.Errorf("the view ACL of a %s job is %q", summary.Source, summary.ACL.List)
		}
	}
	for _, link := range []string{w.WebAddress() + "/jobs/" + job.ID, job.Links.ResourceManager, job.Links.History} {
		reply, err := http.Get(link)
		check(t, err)
		page := string(must(io.ReadAll(reply.Body))(t))
		reply.Body.Close()
		if reply.StatusCode != http.StatusOK || !strings.Contains(page, job.Name) {
			t.Errorf("%s gives %s, without the name %q", link, reply.Status, job.Name)
		}
	}
}
