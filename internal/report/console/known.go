package console

import "github.com/cordon-ci/cordon/internal/report/explain"

// knownSection lists each xfail with the tests that it excused. Under -v it names
// them by their lines to paste.
func (c *Console) knownSection(all []*explain.Marked) {
	if len(all) == 0 || c.opts.Verbosity < 0 {
		return
	}
	c.banner(bold, "=", "known failures")
	n := c.shown(len(all), listedItems)
	for _, m := range all[:n] {
		color := plain
		tally, attention := m.Tally()
		if attention {
			color = yellow
		}
		c.line(span{color, tally + ": "}, span{plain, explain.Shorten(explain.FirstLine(m.Reason), maxReason)})
		c.line(span{faint, "  " + explain.Reference(&m.KnownFailure)})
		if c.opts.Verbosity > 0 {
			c.repros(m.XFailed)
		} else {
			c.names(m.XFailed)
		}
	}
	c.more("", len(all)-n)
}
