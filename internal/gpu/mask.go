package gpu

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Mask returns the variables that show a process just the devices with these
// UUIDs. A UUID can't be mistaken, so it is the rule. Numbers serve where they
// are asked for, and where CUDA would not accept NVML's UUID, as on Jetson. A
// MIG slice has no number.
func (m *Machine) Mask(uuids []string, numbered bool) []string {
	var names, order []string
	for _, uuid := range uuids {
		name := uuid
		if !strings.HasPrefix(uuid, "MIG-") && (numbered || !strings.HasPrefix(uuid, "GPU-")) {
			d := m.Devices[slices.IndexFunc(m.Devices, func(d Device) bool { return d.UUID == uuid })]
			name, order = strconv.Itoa(d.index), []string{"CUDA_DEVICE_ORDER=PCI_BUS_ID"}
		}
		names = append(names, name)
	}
	return append(order, "CUDA_VISIBLE_DEVICES="+strings.Join(names, ","))
}

var numberWord = regexp.MustCompile(`(?i)\b(int|integer|number|atoi|stoi)\b`)

// WantsNumberIn reports whether a program's output complains that one of these
// UUIDs is no number, as that of one which calls int() on CUDA_VISIBLE_DEVICES.
func WantsNumberIn(output string, uuids []string) bool {
	for line := range strings.Lines(output) {
		if slices.ContainsFunc(uuids, func(uuid string) bool { return strings.Contains(line, uuid) }) && numberWord.MatchString(line) {
			return true
		}
	}
	return false
}
