package result

import (
	"encoding/json"
	"fmt"
	"slices"
)

// In JSON, each member of an attempt's sets is a key of its own, with the value
// true. These tell which set a key belongs to. Any other is a change, since
// checkers bring their own.
var (
	allNeeds      = []Need{NeedsFile, NeedsSuite, NeedsGPUNumbers, NeedsPools, NeedsNewProcess}
	allOptions    = []Option{Blocking, AllReports, Muted}
	allComplaints = []Complaint{OutOfMemory, PortTaken, WantsGPUNumber}
	allSigns      = []Sign{
		SharedProcess, Crowded, SharedFaults, RefusedMemory, CrowdedFolder, FolderChanged, HeldPort, Overflow, OwnFailure, ChangingID,
		"solo", "own_folder", "alike", // stored runs may have these, which decide nothing
	}
)

// attemptFields is an Attempt without its methods.
type attemptFields Attempt

// MarshalJSON writes the attempt's fields, and then the members of its sets.
func (a Attempt) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(attemptFields(a))
	if err != nil {
		return nil, err
	}
	data = appendKeys(data[:len(data)-len("}")], a.Needs)
	data = appendKeys(data, a.Changes)
	data = appendKeys(data, a.Options)
	data = appendKeys(data, a.Signs)
	return append(appendKeys(data, a.Complaints), '}'), nil
}

func appendKeys[T ~string](object []byte, keys Set[T]) []byte {
	for _, key := range keys {
		quoted, _ := json.Marshal(key) // a string always has a JSON form
		object = fmt.Appendf(object, ",%s:true", quoted)
	}
	return object
}

// isTrue is any JSON value, of which only that is kept.
type isTrue bool

func (b *isTrue) UnmarshalJSON(value []byte) error {
	*b = string(value) == "true"
	return nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (a *Attempt) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*attemptFields)(a)); err != nil {
		return err
	}
	var keys map[string]isTrue
	err := json.Unmarshal(data, &keys)
	for key, set := range keys {
		switch {
		case !bool(set):
		case slices.Contains(allNeeds, Need(key)):
			a.Needs = a.Needs.With(Need(key))
		case slices.Contains(allOptions, Option(key)):
			a.Options = a.Options.With(Option(key))
		case slices.Contains(allComplaints, Complaint(key)):
			a.Complaints = a.Complaints.With(Complaint(key))
		case slices.Contains(allSigns, Sign(key)):
			a.Signs = a.Signs.With(Sign(key))
		default:
			a.Changes = a.Changes.With(Change(key))
		}
	}
	return err
}
