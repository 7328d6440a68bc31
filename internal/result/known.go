package result

// KnownFailure is what an override's xfail says of a test. The test has it
// however it ends: its status is [XFailed] only if a failure was excused.
type KnownFailure struct {
	Reason  string `json:"reason"`
	Link    string `json:"link,omitempty"`    // as the user wrote it, so it need not be a URL
	Expires string `json:"expires,omitempty"` // its last day, as 2027-06-30
	Expired bool   `json:"expired,omitempty"` // and so it excuses nothing
	Where   string `json:"where"`             // the override's file:line
}

// Holds reports whether there is a known failure, and it has not expired.
func (k *KnownFailure) Holds() bool { return k != nil && !k.Expired }
