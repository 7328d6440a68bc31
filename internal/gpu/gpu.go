// Package gpu is cordon's view of the machine's GPUs: which there are, what
// they hold and how they fail. It is the only importer of NVML.
package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/cordon-ci/cordon/internal/result"
)

// Device is a GPU or a MIG slice.
type Device struct {
	result.GPU
	Usable    int64 // its memory, less what the driver reserves; 0 if it shares the host's
	Exclusive bool  // its compute mode admits one process at a time

	handle   nvml.Device
	card     nvml.Device // the physical GPU, which is where events come from
	index    int         // the card's, in PCI order, among those that this process may open
	instance *int        // a slice's GPU instance, if the driver tells
}

// Machine is the GPUs that a run may use.
type Machine struct {
	Driver  string
	Devices []Device
	Absent  string // why there are none
	// MPS is set if programs share their GPU's context through the Multi-Process
	// Service, where one's fault kills them all.
	MPS bool

	lib    nvml.Interface // nil without a driver, when any call would be fatal
	events nvml.EventSet
}

// Open finds the GPUs that CUDA would show a process with this environment. A
// machine without any is no error. Close releases it.
func Open(lookupEnv func(string) (string, bool)) *Machine {
	lib := nvml.New()
	if ret := lib.Init(); ret != nvml.SUCCESS {
		if ret == nvml.ERROR_LIBRARY_NOT_FOUND {
			return &Machine{Absent: "no NVIDIA driver is installed"}
		}
		return &Machine{Absent: fmt.Sprintf("the NVIDIA driver did not start (%v)", ret)}
	}
	m := &Machine{lib: lib, Absent: "the driver found none that works"}
	m.Driver, _ = lib.SystemGetDriverVersion()
	count, _ := lib.DeviceGetCount()
	index := 0
	for i := range count {
		// NVML counts the cards that a cgroup denies. CUDA doesn't.
		if card, ret := lib.DeviceGetHandleByIndex(i); ret == nvml.SUCCESS {
			m.add(card, index)
			index++
		}
	}
	// CUDA looks for the service's socket in the same place.
	pipes, _ := lookupEnv("CUDA_MPS_PIPE_DIRECTORY")
	_, err := os.Stat(filepath.Join(cmp.Or(pipes, "/tmp/nvidia-mps"), "control"))
	m.MPS = err == nil
	if mask, set := lookupEnv("CUDA_VISIBLE_DEVICES"); set && len(m.Devices) > 0 {
		order, _ := lookupEnv("CUDA_DEVICE_ORDER")
		m.Devices, m.Absent = visible(m.Devices, mask, order), fmt.Sprintf("CUDA_VISIBLE_DEVICES=%q leaves none", mask)
	}
	if len(m.Devices) > 0 {
		m.Absent = ""
	}
	return m
}

// has reports whether the driver has the functions. Calling one that it lacks
// would kill the process.
func (m *Machine) has(symbols ...string) bool {
	for _, symbol := range symbols {
		if m.lib.Extensions().LookupSymbol(symbol) != nil {
			return false
		}
	}
	return true
}

// add adds the card or, in MIG mode, its slices.
func (m *Machine) add(card nvml.Device, index int) {
	mode, _ := card.GetComputeMode()
	if mode == nvml.COMPUTEMODE_PROHIBITED {
		return
	}
	handles := []nvml.Device{card}
	if m.has("nvmlDeviceGetMigMode", "nvmlDeviceGetMaxMigDeviceCount", "nvmlDeviceGetMigDeviceHandleByIndex") {
		if mig, _, ret := card.GetMigMode(); ret == nvml.SUCCESS && mig == nvml.DEVICE_MIG_ENABLE {
			handles = nil
			count, _ := card.GetMaxMigDeviceCount()
			for i := range count {
				if slice, ret := card.GetMigDeviceHandleByIndex(i); ret == nvml.SUCCESS {
					handles = append(handles, slice)
				}
			}
		}
	}
	for _, handle := range handles {
		uuid, ret := handle.GetUUID()
		if ret != nvml.SUCCESS {
			continue
		}
		name, _ := handle.GetName()
		memory, _ := handle.GetMemoryInfo()
		var more nvml.Memory_v2
		if m.has("nvmlDeviceGetMemoryInfo_v2") {
			more, _ = handle.GetMemoryInfo_v2()
		}
		var instance *int
		if handle != card && m.has("nvmlDeviceGetGpuInstanceId") {
			if id, ret := handle.GetGpuInstanceId(); ret == nvml.SUCCESS {
				instance = &id
			}
		}
		m.Devices = append(m.Devices, Device{
			Usable:    int64(memory.Total - more.Reserved),
			GPU:       result.GPU{UUID: uuid, Name: name, Memory: int64(memory.Total)},
			Exclusive: mode != nvml.COMPUTEMODE_DEFAULT,
			handle:    handle, card: card, index: index, instance: instance,
		})
	}
}

// Close releases the driver.
func (m *Machine) Close() {
	if m.events != nil {
		_ = m.events.Free()
	}
	if m.lib != nil {
		_ = m.lib.Shutdown()
	}
}

// Usage is what a device's memory holds.
type Usage struct {
	Free      int64
	Processes map[int]int64 // by pid, which in a container may be the host's
}

// ErrLost means that a device no longer answers.
var ErrLost = errors.New("it has fallen off the bus or needs a reset")

// Usage reads device i's memory. It may be called from any goroutine.
func (m *Machine) Usage(i int) (Usage, error) {
	d := m.Devices[i]
	memory, ret := d.handle.GetMemoryInfo()
	if ret == nvml.ERROR_GPU_IS_LOST || ret == nvml.ERROR_RESET_REQUIRED {
		return Usage{}, ErrLost
	}
	if ret != nvml.SUCCESS && ret != nvml.ERROR_NOT_SUPPORTED { // as where it shares the host's
		return Usage{}, fmt.Errorf("read the memory of %s: %w", d.UUID, ret)
	}
	u := Usage{Free: int64(memory.Free), Processes: map[int]int64{}}
	if m.has("nvmlDeviceGetComputeRunningProcesses_v3") || m.has("nvmlDeviceGetComputeRunningProcesses_v2") {
		processes, _ := d.handle.GetComputeRunningProcesses()
		for _, p := range processes {
			u.Processes[int(p.Pid)] += max(0, int64(p.UsedGpuMemory)) // all ones if unknown
		}
	}
	return u, nil
}
