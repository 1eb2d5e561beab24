package feed

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"understudy/bridge/history"
	"understudy/bridge/storage"
)

const (
	day = 24 * time.Hour
	// A date folder is named in the history server's time zone, which we do not know.
	zonesBehindUTC  = 12 * time.Hour
	zonesAheadOfUTC = 14 * time.Hour
)

// A file is the history of a job that has not been read.
type file struct {
	folder, path storage.Path
	jobID, owner string
	finish       time.Time
}

// A folderState spares listing a folder that has not changed. It takes two
// listings to be sure, since a file can arrive within one tick of the folder's clock.
type folderState struct {
	modified time.Time
	settled  bool
}

// A listing is what one poll finds.
type listing struct {
	*Feed
	client   *storage.Client
	now      time.Time
	previous map[storage.Path]folderState

	files      map[string]file // by job id
	sawAllDone bool
	err        error // the first
}

// list looks in the intermediate folder first, so that a job that moves
// meanwhile is seen twice rather than missed.
func (f *Feed) list(client *storage.Client, now time.Time) *listing {
	l := &listing{Feed: f, client: client, now: now, previous: f.folders, files: map[string]file{}}
	f.folders = map[storage.Path]folderState{}
	l.subfolders(f.intermediate)

	l.sawAllDone = true
	first := later(f.listFrom, f.oldest).Add(-zonesBehindUTC).UTC().Truncate(day)
	unfiled := len(l.files)
	for date := now.Add(zonesAheadOfUTC).UTC().Truncate(day); !date.Before(first); date = date.Add(-day) {
		if len(l.files)-unfiled > f.settings.MaxJobs {
			break
		}
		l.sawAllDone = l.subfolders(f.done.Join(date.Format("2006/01/02"))) && l.sawAllDone
	}
	return l
}

// subfolders collects the files of each user's, or each serial number's, folder.
func (l *listing) subfolders(parent storage.Path) (ok bool) {
	entries, ok := l.entries(parent)
	for _, entry := range entries {
		if !entry.IsDir {
			continue
		}
		folder := parent.Join(entry.Name)
		before := l.previous[folder]
		unchanged := before.modified.Equal(entry.Modified)
		if unchanged && before.settled || l.collect(folder) {
			l.folders[folder] = folderState{entry.Modified, unchanged}
		} else {
			ok = false
		}
	}
	return ok
}

func (l *listing) collect(folder storage.Path) (ok bool) {
	entries, ok := l.entries(folder)
	for _, entry := range entries {
		jobID, millis, named := history.ParseFileName(entry.Name)
		if !named || entry.IsDir || !history.IsHistoryFile(entry.Name) {
			continue
		}
		finish := millis.Time()
		if _, read := l.read[jobID]; !read && !finish.Before(l.oldest) && finish.Before(l.now.Add(clockSlack)) {
			jobID = strings.Clone(jobID)
			l.files[jobID] = file{folder, folder.Join(entry.Name), jobID, entry.Owner, finish}
		}
	}
	return ok
}

// entries takes a missing folder for an empty one: Hadoop makes each on first need.
func (l *listing) entries(folder storage.Path) (entries []storage.Entry, ok bool) {
	if errors.Is(l.err, storage.ErrUnreachable) {
		return nil, false // each further try would wait out its own time-out
	}
	entries, err := l.client.List(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.err = cmp.Or(l.err, fmt.Errorf("%s: %w", folder, err))
		return nil, false
	}
	return entries, true
}
