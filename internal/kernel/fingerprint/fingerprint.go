// Package fingerprint tells whether a kernel is the same in two builds, from its
// compiled code alone.
//
// An image is what a program gives the CUDA driver to load: a cubin, which is
// machine code in an ELF file; PTX, which is text; or a fatbin, which holds
// several of either. A fingerprint is a hash of a kernel's code, and of the
// functions and data that it refers to. Names, paths, line numbers and the rest of
// the image have no part in it. In doubt, it differs.
//
// The bytes are other people's, so all the work on them is bounded.
package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
)

// Kernel is what an image says of one kernel.
type Kernel struct {
	Fingerprint string
	// Shared is set if it declares shared memory. A launch may give it more.
	Shared bool
	// Variables is set if its machine code uses a __device__ variable.
	Variables bool
}

// MaxImage bounds an image, and what its entries unpack to. NVIDIA's linker takes no more.
const MaxImage = 2 << 30

// Read returns the kernels of an image, by their mangled names.
func Read(image []byte) (map[string]Kernel, error) {
	switch {
	case bytes.HasPrefix(image, fatbinMagic):
		return readFatbin(image)
	case bytes.HasPrefix(image, []byte(elf.ELFMAG)):
		return readCubin(image)
	}
	return readPTX(image)
}

var (
	errDamaged  = errors.New("the image is damaged")
	errTooLarge = errors.New("the image is too large or too tangled")
)

// part is a function or a piece of data, with a place left open for each other part
// that it refers to.
type part struct {
	hash     [sha256.Size]byte
	refers   []*part
	shared   bool // it is or declares shared memory
	variable bool // it is a __device__ variable
}

// allowance is how many more bytes or references may be looked at.
type allowance int

// allowanceFor leaves room for many kernels that call the same functions.
func allowanceFor(image []byte) allowance { return allowance(1<<20 + 16*len(image)) }

func (a *allowance) spend(n int) error {
	if *a -= allowance(n); *a < 0 {
		return errTooLarge
	}
	return nil
}

// kernelsOf hashes all that can be reached from each entry point. Parts are numbered as
// they are met, so their order in the image is of no account, and they may form circles.
func kernelsOf(entries map[string]*part, left *allowance) (map[string]Kernel, error) {
	kernels := make(map[string]Kernel, len(entries))
	for name, entry := range entries {
		var shared, variables bool
		var all []byte
		met, numbers := []*part{entry}, map[*part]int{entry: 0}
		for i := 0; i < len(met); i++ {
			if err := left.spend(len(met[i].refers)); err != nil {
				return nil, err
			}
			all, shared = append(all, met[i].hash[:]...), shared || met[i].shared
			variables = variables || met[i].variable
			for _, other := range met[i].refers {
				if _, known := numbers[other]; !known {
					numbers[other], met = len(met), append(met, other)
				}
				all = binary.AppendUvarint(all, uint64(numbers[other]))
			}
		}
		kernels[name] = Kernel{Fingerprint: Digest(all), Shared: shared, Variables: variables}
	}
	return kernels, nil
}

// Digest returns a short hash of some bytes, in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// slice returns the size bytes of data at an offset, if it has them.
func slice(data []byte, offset, size uint64) ([]byte, error) {
	if offset > uint64(len(data)) || size > uint64(len(data))-offset {
		return nil, errDamaged
	}
	return data[offset : offset+size], nil
}
