package gpu

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// visible applies a CUDA_VISIBLE_DEVICES mask as CUDA does: the list ends at
// the first entry that names no device.
func visible(all []Device, mask, order string) []Device {
	entries := strings.Split(mask, ",")
	// Numbers count in CUDA's order, fastest first. Among unlike GPUs only CUDA
	// knows what that is.
	unlike := slices.ContainsFunc(all, func(d Device) bool { return d.Name != all[0].Name })
	sliced := slices.ContainsFunc(all, func(d Device) bool { return d.handle != d.card })
	if unlike && !sliced && order != "PCI_BUS_ID" {
		if uuids, err := driverUUIDs(); err == nil {
			entries = uuids
		}
	}
	var devices []Device
	for _, entry := range entries {
		i := find(all, strings.TrimSpace(entry), func(i int) int { return all[i].index })
		if i < 0 || slices.Contains(devices, all[i]) {
			break
		}
		devices = append(devices, all[i])
	}
	return devices
}

// find returns the position of the device that has this number, or whose UUID
// alone begins with the entry; or -1.
func find(devices []Device, entry string, number func(position int) int) int {
	n, err := strconv.Atoi(entry)
	found := -1
	for i, d := range devices {
		switch {
		case err == nil && number(i) == n:
			return i
		case strings.Contains(entry, "-") && strings.HasPrefix(d.UUID, entry):
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

// Choose narrows the machine to the listed devices: UUIDs, or numbers from 0
// among those visible. "none" chooses none, and an empty list all.
func (m *Machine) Choose(list []string) error {
	if len(list) == 0 {
		return nil
	}
	if slices.Equal(list, []string{"none"}) {
		m.Devices, m.Absent = nil, "--gpus none"
		return nil
	}
	var chosen []Device
	for _, entry := range list {
		i := find(m.Devices, entry, func(i int) int { return i })
		switch {
		case len(m.Devices) == 0:
			return fmt.Errorf("--gpus %s: there is no GPU: %s", entry, m.Absent)
		case i < 0:
			return fmt.Errorf("--gpus %s: no such GPU among the %d visible; `cordon doctor` lists them", entry, len(m.Devices))
		case !slices.Contains(chosen, m.Devices[i]):
			chosen = append(chosen, m.Devices[i])
		}
	}
	m.Devices = chosen
	return nil
}
