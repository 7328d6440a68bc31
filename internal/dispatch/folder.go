package dispatch

// folderLock names the lock that the jobs of one ctest entry share, as they do its
// working folder. A job that needs the folder to itself holds the lock alone. There
// is none for other tests, nor for repeated ones, of which every failure counts.
func (d *Dispatcher) folderLock(j *job) string {
	t := j.instances[0]
	if t.Case.Needs == nil || t.Case.Needs.Entry == "" || d.options.repeating() {
		return ""
	}
	return "\x00folder " + t.Suite + "::" + t.Case.Needs.Entry
}

// meetInFolder notes which jobs share their folder with one that is about to start.
func (d *Dispatcher) meetInFolder(j *job) {
	folder := d.folderLock(j)
	for _, other := range d.running {
		if folder != "" && other != nil && d.folderLock(other) == folder {
			j.sharedFolder, other.sharedFolder = true, true
		}
	}
}
