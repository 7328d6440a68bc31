package dispatch

import "github.com/cordon-ci/cordon/internal/result"

// folderLock names the lock at which the jobs of one ctest entry take turns, if they may
// not share its working folder. There is none for other tests.
func folderLock(j *job) string {
	if t := j.instances[0]; t.Entry() != "" {
		return "\x00folder " + t.Suite + "::" + t.Entry()
	}
	return ""
}

// meetInFolder notes which jobs share their folder with one that is about to start.
// Among repeated tests that excuses nothing, since every failure counts.
func (d *Dispatcher) meetInFolder(j *job) {
	folder := folderLock(j)
	if folder == "" || d.options.repeating() {
		return
	}
	for _, other := range d.running {
		if other != nil && folderLock(other) == folder {
			j.signs, other.signs = j.signs.With(result.CrowdedFolder), other.signs.With(result.CrowdedFolder)
		}
	}
}
