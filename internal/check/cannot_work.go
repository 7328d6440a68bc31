package check

// CannotWork is the error that says why a checker is of no use on this machine.
type CannotWork struct {
	Reason string // one line, for a run that goes on without it
	Detail string // the remedy, or what a program printed, or ""
}

func (e *CannotWork) Error() string {
	if e.Detail == "" {
		return e.Reason
	}
	return e.Reason + ": " + e.Detail
}
