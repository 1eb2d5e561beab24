package sim

import (
	"time"

	"understudy/speculator"
)

// firstDay is when a workload begins, by the wall clock.
var firstDay = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

const splits = len(speculator.FinishedAttempt{}.ClockSplits)

// A timing is what a history file will say of an attempt's pace.
type timing struct {
	splitEnds [splits]time.Duration
	stageEnds [2]time.Duration // a reduce's shuffle and sort
	nSplits   int
	nStages   int
}

// time extends an attempt's timing from its last report to the next. As in Hadoop,
// the steps of progress are interpolated between reports, but stages are exact.
func (a *attempt) time(progress float32, now time.Duration) {
	t, from, since := &a.timing, a.report.Progress, a.report.At
	for ; t.nSplits < splits && progress*float32(splits) >= float32(t.nSplits+1); t.nSplits++ {
		share := (float32(t.nSplits+1)/float32(splits) - from) / max(progress-from, 1e-9)
		t.splitEnds[t.nSplits] = since + time.Duration(float64(min(max(share, 0), 1))*float64(now-since))
	}
	if a.report.ID.Kind == speculator.Map {
		return
	}
	for ; t.nStages < len(t.stageEnds) && a.done >= a.fate.stageEnd(t.nStages); t.nStages++ {
		beyond := a.done - a.fate.stageEnd(t.nStages)
		t.stageEnds[t.nStages] = max(since, now-time.Duration(beyond/(a.rate*a.speed)))
	}
}

// learn hands the engine the job's history, as the daemon would from its file.
func (m *master) learn() {
	record := &m.history
	record.Recurrence, record.End, record.Attempts = m.job.Name, m.began.Add(m.now), record.Attempts[:0]
	for i := range m.pool.used {
		a := m.pool.at(i)
		if a.report.Start == speculator.NotStarted {
			continue
		}
		finished := speculator.FinishedAttempt{
			ID: a.report.ID, State: a.report.State, Node: a.report.Node,
			Start: a.report.Start, End: a.report.At, Bytes: a.report.Bytes, Records: a.report.Records,
		}
		if finished.State == speculator.Succeeded {
			finished.ShuffleEnd, finished.SortEnd = a.timing.stageEnds[0], a.timing.stageEnds[1]
		}
		from := finished.Start
		for split, end := range a.timing.splitEnds {
			finished.ClockSplits[split], from = end-from, end
		}
		record.Attempts = append(record.Attempts, finished)
	}
	m.shared.Learn(speculator.Study(record))
}
