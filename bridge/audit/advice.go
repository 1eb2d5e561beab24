package audit

import (
	"fmt"
	"strings"

	"understudy/bridge/history"
)

// worthAWord is the least loss in one run that earns advice.
const worthAWord = 10 * second

// An Advice is one thing that is wrong with a job, and what to do about it.
type Advice struct {
	Kind    string `json:"kind"` // unsafe, exposed, straggler, skew or waste
	Finding string `json:"finding"`
	Remedy  string `json:"remedy"`
}

// advise lists what is wrong with a job, gravest first.
func advise(job *Job) []Advice {
	var all []Advice
	for _, rule := range []func(*Job, *Phase) Advice{adviseOnOutput, adviseOnStragglers, adviseOnSkew} {
		for _, phase := range job.Phases() {
			if advice := rule(job, phase); advice.Kind != "" {
				all = append(all, advice)
			}
		}
	}
	if job.Wasted >= worthAWord && job.Wasted > job.Saved && job.UnsafeBackups == 0 {
		all = append(all, adviseOnWaste(job))
	}
	return all
}

// exposed reports whether Hadoop's speculator is free to double a phase whose output would suffer.
func exposed(job *Job, p *Phase) bool {
	return p.knownToSuffer() && !p.SwitchedOff && p.Tasks > 1 && !job.Plugin
}

func adviseOnOutput(job *Job, p *Phase) Advice {
	stop := fmt.Sprintf("%s=false, or run the job under Understudy's plugin", switchKey(p.Type))
	ran := fmt.Sprintf("%s ran, though %s.", Count(p.Backups, p.Type.String()+" backup"), p.Reason)
	switch {
	case p.Backups > 0 && p.knownToSuffer():
		return Advice{"unsafe", ran, "Check the output for rows written twice. Set " + stop + "."}
	case p.Backups > 0 && p.forbidden():
		return Advice{"unsafe", ran, fmt.Sprintf("Ask the job's owner whether a task can run twice. If so, set understudy.%s.level=full. If not, check the output and set %s.", p.Type, stop)}
	case exposed(job, p):
		return Advice{"exposed", fmt.Sprintf("Hadoop may run a %s twice, though %s.", p.Type, p.Reason), "Set " + stop + "."}
	}
	return Advice{}
}

func adviseOnStragglers(job *Job, p *Phase) Advice {
	if p.StragglerLoss < worthAWord || p.Straggler == nil {
		return Advice{}
	}
	last := p.Straggler
	finding := fmt.Sprintf("Stragglers cost %s: %s %d took %.1f times as long as expected, on %s.", p.StragglerLoss, p.Type, last.Task, last.Factor, last.Node)
	remedy := "Check that node. If the same task is slow in every run, look at its records instead."
	switch saving := fmt.Sprintf("save an estimated %s", p.Recoverable); {
	case p.Recoverable < leastDelay:
		remedy += " An earlier backup would have gained little."
	case len(p.OptIn) > 0 && p.knownToSuffer():
		remedy += " This output rules out backups, unless writing a row twice does no harm."
	case len(p.OptIn) > 0:
		remedy = fmt.Sprintf("If a task can safely run twice, set %s to %s.", strings.Join(p.OptIn, " and "), saving)
	case job.Plugin:
		remedy = fmt.Sprintf("An earlier backup would %s. Check that the daemon was linked and acting, and that the queue had room.", saving)
	default:
		remedy = fmt.Sprintf("A prompt backup would %s. Run the job under Understudy's plugin, and check that node.", saving)
	}
	return Advice{"straggler", finding, remedy}
}

func adviseOnSkew(_ *Job, p *Phase) Advice {
	if p.SkewLoss < worthAWord || p.Heavy == nil {
		return Advice{}
	}
	remedy := "Even out the splits: use a format that can be split (not gzip), or lower mapreduce.input.fileinputformat.split.maxsize."
	if p.Type == history.Reduce {
		remedy = "Spread the hot keys: salt them, add a combiner or change the partitioner."
	}
	return Advice{
		"skew", fmt.Sprintf("Skew cost %s: %s %d had %.1f times the usual input.", p.SkewLoss, p.Type, p.Heavy.Task, p.Heavy.Factor),
		"No backup can help. " + remedy,
	}
}

func adviseOnWaste(job *Job) Advice {
	var keys []string
	for _, phase := range job.Phases() {
		if phase.Backups > 0 && job.BackupsWon == 0 {
			keys = append(keys, switchKey(phase.Type)+"=false")
		}
	}
	remedy := "Run the job under Understudy's plugin, which tells a large task from a slow one."
	if job.Plugin {
		remedy = "Look for tasks that are slow wherever they run."
	}
	if len(keys) > 0 {
		remedy += " If backups never win, set " + strings.Join(keys, " and ") + "."
	}
	return Advice{"waste", fmt.Sprintf("%d of %s lost, wasting %s of containers' time.", job.BackupsLost, Count(job.Backups, "backup"), job.Wasted), remedy}
}

// Count gives a number with its noun, such as "2 jobs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
