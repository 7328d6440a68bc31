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

// Kind is what an Xid means for a run.
type Kind int

// The kinds of Xid, by NVIDIA's catalogue.
const (
	Notice    Kind = iota // such as 45, for a process that was killed
	Program               // a program's own mistake
	Contained             // the hardware failed a process, and goes on working
	Broken                // the GPU needs a reset: ECC, NVLink, bus and firmware errors
)

// Kind classifies the event.
func (e Event) Kind() Kind {
	switch e.Xid {
	case 13, 31, 32, 43, 69, 109:
		return Program
	case 94, 144, 145, 146, 147, 148, 149, 150: // where one of these is fatal, 154 follows
		return Contained
	case 46, 48, 62, 64, 74, 79, 95, 110, 119, 120, 136, 140, 143, 154, 155, 156, 158:
		return Broken
	}
	return Notice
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

// Events returns the events since the last call, without waiting. One that
// is about a whole card is returned for each of its slices.
func (m *Machine) Events() (events []Event) {
	const most = 1024 // in case a dying GPU never stops
	for n := 0; m.events != nil && n < most; n++ {
		data, ret := m.events.Wait(0)
		if ret != nvml.SUCCESS {
			break
		}
		for i, d := range m.Devices {
			if e := (Event{i, int(data.EventData)}); d.isHitBy(data, e.Kind()) && !slices.Contains(events, e) {
				events = append(events, e)
			}
		}
	}
	return events
}

// isHitBy reports whether an event concerns d. On a card that is cut into
// slices, it may be another tenant's.
func (d Device) isHitBy(data nvml.EventData, kind Kind) bool {
	const wholeCard = 0xFFFFFFFF // NVML's id for no one instance
	ours := d.instance == nil || data.GpuInstanceId == wholeCard || *d.instance == int(data.GpuInstanceId)
	return d.card == data.Device && (ours || kind == Broken)
}
