package gpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// Event is an Xid: the driver's report of an error on a device. It does not
// say which process caused it.
type Event struct {
	Device int
	Xid    int
}

// Hardware reports whether the Xid means that the GPU is broken, not the
// program: ECC, NVLink, bus and firmware errors.
func (e Event) Hardware() bool {
	return slices.Contains([]int{48, 62, 64, 74, 79, 94, 95, 119, 120, 140, 143}, e.Xid)
}

// Program reports whether the Xid is one that a program's own mistake raises.
// The rest are notices, such as 45 for a process that was killed.
func (e Event) Program() bool {
	return slices.Contains([]int{13, 31, 32, 43, 69, 109}, e.Xid)
}

// Listen starts collecting events. Its error says why faults will go unseen.
func (m *Machine) Listen() error {
	if len(m.Devices) == 0 {
		return nil
	}
	if !m.has("nvmlEventSetCreate", "nvmlDeviceRegisterEvents", "nvmlEventSetWait_v2") {
		return errors.New("the driver is too old to report them")
	}
	set, ret := m.lib.EventSetCreate()
	if ret != nvml.SUCCESS {
		return ret
	}
	m.events = set
	var errs []error
	listening := map[int]bool{}
	for _, d := range m.Devices {
		if listening[d.index] {
			continue
		}
		listening[d.index] = true
		if ret := d.card.RegisterEvents(nvml.EventTypeXidCriticalError, set); ret != nvml.SUCCESS {
			errs = append(errs, fmt.Errorf("%s: %w", d.UUID, ret))
		}
	}
	return errors.Join(errs...)
}

// Events returns the events since the last call, without waiting. One on a
// card is returned for each of its slices.
func (m *Machine) Events() (events []Event) {
	const most = 1024 // in case a dying GPU never stops
	for n := 0; m.events != nil && n < most; n++ {
		data, ret := m.events.Wait(0)
		if ret != nvml.SUCCESS {
			break
		}
		for i, d := range m.Devices {
			if e := (Event{i, int(data.EventData)}); d.card == data.Device && !slices.Contains(events, e) {
				events = append(events, e)
			}
		}
	}
	return events
}
