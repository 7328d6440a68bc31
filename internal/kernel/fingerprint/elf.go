package fingerprint

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
)

// openELF opens a cubin, unless debug/elf would spend without bound on it. That package
// unpacks compressed tables, and copies each name, though all may be one long string.
func openELF(image []byte) (*elf.File, error) {
	var header elf.Header64
	if _, err := binary.Decode(image, binary.LittleEndian, &header); err != nil {
		return nil, errDamaged
	}
	sections := make([]elf.Section64, header.Shnum)
	is64 := header.Ident[elf.EI_CLASS] == byte(elf.ELFCLASS64) && header.Ident[elf.EI_DATA] == byte(elf.ELFDATA2LSB)
	table, err := slice(image, header.Shoff, uint64(binary.Size(sections)))
	if err != nil || !is64 || header.Machine != uint16(elf.EM_CUDA) || len(sections) == 0 || int(header.Shentsize) != binary.Size(sections[0]) {
		return nil, errDamaged
	}
	_, _ = binary.Decode(table, binary.LittleEndian, sections) // it has the size
	names, longest, left := len(sections), 0, allowanceFor(image)
	for _, s := range sections {
		kind := elf.SectionType(s.Type)
		if kind != elf.SHT_STRTAB && kind != elf.SHT_SYMTAB {
			continue
		}
		data, err := slice(image, s.Off, s.Size)
		if err != nil || s.Flags&uint64(elf.SHF_COMPRESSED) != 0 || left.spend(len(data)) != nil {
			return nil, errDamaged
		}
		if kind == elf.SHT_SYMTAB {
			if names += len(data) / elf.Sym64Size; int(s.Link) >= len(sections) || elf.SectionType(sections[s.Link].Type) != elf.SHT_STRTAB {
				return nil, errDamaged
			}
			continue
		}
		for name := range bytes.SplitSeq(data, []byte{0}) {
			longest = max(longest, len(name))
		}
	}
	if names*longest > MaxImage {
		return nil, errTooLarge
	}
	// CUDA 12 puts its own version where debug/elf insists on that of ELF.
	header.Version, image = uint32(elf.EV_CURRENT), bytes.Clone(image)
	_, _ = binary.Encode(image, binary.LittleEndian, header) // it came from there
	return elf.NewFile(bytes.NewReader(image))
}
