package fingerprint

import (
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

const (
	// entryPoint is the bit, in a symbol's Other, that tells a kernel from a device function.
	entryPoint = 0x10
	// reservedShared is what the driver keeps of a block's shared memory, from sm_90 on.
	reservedShared = 1024
)

// cubin turns a cubin's sections and symbols into parts, each when it is first referred to.
type cubin struct {
	*elf.File
	image       []byte
	symbols     []elf.Symbol
	sections    map[string]elf.SectionIndex
	hasSymbol   map[elf.SectionIndex]bool
	relocations map[elf.SectionIndex][]relocation // by the section that they patch, in order

	parts    map[span]*part
	unfilled []span
	left     allowance
}

// span is some of a section's bytes.
type span struct {
	section      elf.SectionIndex
	offset, size uint64
}

// relocation is a place where the driver puts a symbol's address.
type relocation struct {
	offset uint64
	kind   uint32
	addend int64
	symbol *elf.Symbol
}

func readCubin(image []byte) (map[string]Kernel, error) {
	c, err := openCubin(image)
	if err != nil {
		return nil, err
	}
	entries := map[string]*part{}
	for i, s := range c.symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Other&entryPoint != 0 && c.defines(&s) {
			entries[s.Name] = c.partOf(&c.symbols[i])
		}
	}
	for ; len(c.unfilled) > 0; c.unfilled = c.unfilled[1:] {
		if err := c.fill(c.unfilled[0]); err != nil {
			return nil, err
		}
	}
	return kernelsOf(entries, &c.left)
}

func openCubin(image []byte) (*cubin, error) {
	file, err := openELF(image)
	if err != nil {
		return nil, err
	}
	c := &cubin{
		File: file, image: image, left: allowanceFor(image), parts: map[span]*part{}, sections: map[string]elf.SectionIndex{},
		hasSymbol: map[elf.SectionIndex]bool{}, relocations: map[elf.SectionIndex][]relocation{},
	}
	if c.symbols, err = file.Symbols(); err != nil {
		return nil, err
	}
	for _, s := range c.symbols {
		if s.Section == elf.SHN_XINDEX { // its section's number is in a table that debug/elf doesn't read
			return nil, errTooLarge
		}
		c.hasSymbol[s.Section] = true
	}
	for i, s := range file.Sections {
		c.sections[s.Name] = elf.SectionIndex(i)
		if s.Type == elf.SHT_REL || s.Type == elf.SHT_RELA {
			if err := c.addRelocations(s); err != nil {
				return nil, err
			}
		}
	}
	for _, list := range c.relocations {
		slices.SortStableFunc(list, func(a, b relocation) int { return cmp.Compare(a.offset, b.offset) })
	}
	return c, nil
}

func (c *cubin) addRelocations(s *elf.Section) error {
	data, err := slice(c.image, s.Offset, s.Size)
	if err := cmp.Or(err, c.left.spend(len(data))); err != nil {
		return err
	}
	size := binary.Size(elf.Rel64{})
	if s.Type == elf.SHT_RELA {
		size = binary.Size(elf.Rela64{})
	}
	for row := range slices.Chunk(data, size) {
		var words [24]byte // an Elf64_Rela, or an Elf64_Rel and a zero addend
		copy(words[:], row)
		word := func(i int) uint64 { return binary.LittleEndian.Uint64(words[8*i:]) }
		r := relocation{offset: word(0), kind: elf.R_TYPE64(word(1)), addend: int64(word(2)), symbol: &elf.Symbol{}}
		// Symbols leaves out the first, which stands for none.
		if number := int(elf.R_SYM64(word(1))); number > len(c.symbols) {
			return errDamaged
		} else if number > 0 {
			r.symbol = &c.symbols[number-1]
		}
		c.relocations[elf.SectionIndex(s.Info)] = append(c.relocations[elf.SectionIndex(s.Info)], r)
	}
	return nil
}

func (c *cubin) relocationsIn(s span) []relocation {
	all := c.relocations[s.section]
	at := func(offset uint64) int {
		i, _ := slices.BinarySearchFunc(all, offset, func(r relocation, offset uint64) int { return cmp.Compare(r.offset, offset) })
		return i
	}
	return all[at(s.offset):max(at(s.offset), at(s.offset+s.size))]
}

func (c *cubin) defines(s *elf.Symbol) bool {
	return s.Section != elf.SHN_UNDEF && int(s.Section) < len(c.Sections)
}

func (c *cubin) whole(section elf.SectionIndex) span {
	return span{section, 0, c.Sections[section].Size}
}

// partOf returns a variable's bytes, or the whole section of a function. What the
// driver supplies, such as vprintf, is known by its name.
func (c *cubin) partOf(s *elf.Symbol) *part {
	switch {
	case !c.defines(s):
		return &part{hash: sha256.Sum256([]byte(s.Name))}
	case elf.ST_TYPE(s.Info) == elf.STT_FUNC, s.Size == 0:
		return c.partAt(c.whole(s.Section))
	}
	p := c.partAt(span{s.Section, s.Value, s.Size})
	literal := strings.HasPrefix(s.Name, "$") || strings.HasPrefix(s.Name, "__unnamed") // of printf or assert
	p.variable = strings.HasPrefix(c.Sections[s.Section].Name, ".nv.global") && !literal
	return p
}

func (c *cubin) partAt(s span) *part {
	if c.parts[s] == nil {
		c.parts[s], c.unfilled = &part{}, append(c.unfilled, s)
	}
	return c.parts[s]
}

// fill hashes a span, and finds what it refers to.
func (c *cubin) fill(s span) error {
	p, section := c.parts[s], c.Sections[s.section]
	content := fmt.Appendf(nil, "%d ", s.size)
	if section.Type != elf.SHT_NOBITS {
		data, err := slice(c.image, section.Offset+s.offset, s.size)
		if err := cmp.Or(err, c.left.spend(len(data))); err != nil {
			return err
		}
		content = append(content, data...)
	}
	relocations := c.relocationsIn(s)
	if function, isCode := strings.CutPrefix(section.Name, ".text."); isCode && section.Type != elf.SHT_NOBITS {
		relocations = slices.Concat(relocations, c.followConstants(p, function, content[len(content)-int(s.size):]))
		size := c.sharedBytes(function)
		content, p.shared = fmt.Appendf(content, " %d", size), size > 0
	}
	for _, r := range relocations {
		content = fmt.Appendf(content, " %d %d %d", r.offset-s.offset, r.kind, r.addend)
		p.refers = append(p.refers, c.partOf(r.symbol))
	}
	p.hash = sha256.Sum256(content)
	return c.left.spend(len(relocations))
}

// sharedBytes leaves out the reserve that every kernel is given once a neighbour has dynamic shared memory.
func (c *cubin) sharedBytes(function string) uint64 {
	section, found := c.sections[".nv.shared."+function]
	if !found || c.architecture() >= 90 && c.Sections[section].Size == reservedShared && !c.hasSymbol[section] {
		return 0
	}
	return c.Sections[section].Size
}
