package result

// Details is what a framework recorded of a test beside its status.
type Details struct {
	Properties      []Property `json:"properties,omitempty"`
	SuiteProperties []Property `json:"suite_properties,omitempty"` // that the test recorded for its whole suite
	// Raised holds the warnings that the test's own code raised, such as a
	// deprecation. They are kept apart from cordon's, which they would drown.
	Raised []string `json:"raised_warnings,omitempty"`
	// FailedAt is where the test failed, if the framework says so apart from its message.
	FailedAt *FailingLine `json:"failed_at,omitempty"`
	// Rerun is the failure after which the framework ran the test again, in a
	// shared process. It becomes an attempt of its own if that process is dropped.
	Rerun string `json:"-"`
	// BlindStatistics is what the test asked that has no true answer while memory pools are off.
	BlindStatistics []string `json:"-"`
}

// FailingLine is the line of the project's own at which a test failed.
type FailingLine struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Check is the line's text if it is an assertion or the like, and did not just raise an error.
	Check string `json:"check,omitempty"`
}

// Property is a value that a test recorded for reports. A name may come twice.
type Property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// TempFiles returns the folder that holds the temporary files of the failed
// attempt with this log. It is there only if there were any.
func TempFiles(log string) string { return log + ".tmp" }
