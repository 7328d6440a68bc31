package fingerprint

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

var fatbinMagic = []byte{0x50, 0xED, 0x55, 0xBA}

type fatbinHeader struct {
	Magic               [4]byte
	Version, HeaderSize uint16
	Size                uint64 // of the entries, which follow
}

type entryHeader struct {
	Kind, _      uint16
	HeaderSize   uint32
	Size         uint64 // with padding
	PackedSize   uint32
	_            [2]uint32
	Architecture uint32 // 90 for sm_90
	_            uint64
	Flags, _     uint64
	UnpackedSize uint64
}

const (
	kindPTX, kindCubin = 1, 2
	flagLZ4, flagZstd  = 0x2000, 0x8000

	// lz4Ratio is the most by which LZ4 can shrink anything.
	lz4Ratio = 255
	// zstdWindow is the largest that zstd uses, at its highest level.
	zstdWindow = 128 << 20
)

type entry struct {
	entryHeader
	payload []byte
}

// readFatbin joins a kernel's fingerprints for all the architectures, so that machines
// with different GPUs agree. PTX counts only where no cubin was made from it.
func readFatbin(image []byte) (map[string]Kernel, error) {
	entries, err := entriesOf(image)
	if err != nil {
		return nil, err
	}
	compiled := map[uint32]bool{}
	for _, e := range entries {
		compiled[e.Architecture] = compiled[e.Architecture] || e.Kind == kindCubin
	}
	all, left := map[string]Kernel{}, allowance(MaxImage)
	for _, e := range entries {
		read := readCubin
		if e.Kind == kindPTX && !compiled[e.Architecture] {
			read = readPTX
		} else if e.Kind != kindCubin {
			continue
		}
		code, err := e.unpack(&left)
		if err != nil {
			return nil, err
		}
		kernels, err := read(code)
		if err != nil {
			return nil, err
		}
		for name, k := range kernels {
			all[name] = Kernel{
				Fingerprint: Digest([]byte(all[name].Fingerprint + k.Fingerprint)),
				Shared:      all[name].Shared || k.Shared, Variables: all[name].Variables || k.Variables,
			}
		}
	}
	return all, nil
}

func entriesOf(image []byte) (entries []entry, err error) {
	var header fatbinHeader
	if _, err := binary.Decode(image, binary.LittleEndian, &header); err != nil {
		return nil, errDamaged
	}
	rest, err := slice(image, uint64(header.HeaderSize), header.Size)
	for err == nil && len(rest) > 0 {
		var e entry
		if size, err := binary.Decode(rest, binary.LittleEndian, &e.entryHeader); err != nil || int(e.HeaderSize) < size {
			return nil, errDamaged
		}
		if e.payload, err = slice(rest, uint64(e.HeaderSize), e.Size); err == nil {
			entries, rest = append(entries, e), rest[uint64(e.HeaderSize)+e.Size:]
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.Architecture, b.Architecture) })
	return entries, err
}

// unpack takes no more memory than the payload really unpacks to, whatever the header says.
func (e entry) unpack(left *allowance) ([]byte, error) {
	if e.Flags&(flagLZ4|flagZstd) == 0 {
		return e.payload, nil
	}
	packed, err := slice(e.payload, 0, uint64(e.PackedSize))
	if err := cmp.Or(err, left.spend(int(min(e.UnpackedSize, MaxImage+1)))); err != nil {
		return nil, err
	}
	if e.Flags&flagLZ4 != 0 {
		code := make([]byte, min(e.UnpackedSize, lz4Ratio*uint64(len(packed))))
		size, err := lz4.UncompressBlock(packed, code)
		return code[:max(size, 0)], err
	}
	decoder, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return io.ReadAll(io.LimitReader(decoder, int64(e.UnpackedSize)))
}

// Extent is where an image lies in a file.
type Extent struct{ Offset, Size int64 }

// Find returns the fatbins that nvcc has put into a program or a library.
func Find(file io.ReaderAt) (found []Extent, err error) {
	const alignment = 8
	program, err := elf.NewFile(file)
	if err != nil {
		return nil, err
	}
	section := program.Section(".nv_fatbin")
	if section == nil {
		return nil, nil
	}
	for offset := section.Offset; offset-section.Offset < section.Size; {
		var header fatbinHeader
		if err := binary.Read(io.NewSectionReader(file, int64(offset), MaxImage), binary.LittleEndian, &header); err != nil {
			return found, err
		}
		size := uint64(alignment) // of padding
		if bytes.Equal(header.Magic[:], fatbinMagic) && header.Size <= MaxImage {
			size = max(size, uint64(header.HeaderSize)+header.Size)
			found = append(found, Extent{int64(offset), int64(size)})
		}
		offset += (size + alignment - 1) / alignment * alignment
	}
	return found, nil
}
