package fingerprint

import (
	"encoding/binary"
	"fmt"
)

// Machine code reaches its constants, and the addresses of its variables, through
// numbered banks that all the kernels of a cubin share. No relocation tells which
// of them a kernel uses, so that is read from its instructions.
const (
	banks = 32
	// addressBank has a slot for the address of each variable, string and function of
	// the driver's. A new neighbour moves the slots.
	addressBank = 4
	slotSize    = 8

	// Between these architectures instructions are known to have the form below.
	firstKnown, lastKnown = 70, 121
	instructionSize       = 16
)

// instruction is the first half of one, which has its operands.
type instruction uint64

const (
	opMove                = 0x802 // MOV R1, 0x48
	opLoad                = 0xB82 // LDC R2, c[4][R1+0x10]
	opUniformLoad         = 0x7AC // LDCU, from sm_100 on
	opIndexedUniformLoad  = 0xABB // ULDC, before that
	noRegister            = 0xFF
	immediateAt, offsetTo = 32, 54
)

func (i instruction) bits(from, to int) uint64 { return uint64(i) >> from & (1<<(to-from) - 1) }

func (i instruction) without(from, to int) instruction {
	return i &^ instruction(i.bits(from, to)<<from)
}

func (i instruction) opcode() uint64      { return i.bits(0, 12) }
func (i instruction) destination() uint64 { return i.bits(16, 24) }
func (i instruction) index() uint64       { return i.bits(24, 32) }
func (i instruction) bank() uint64        { return i.bits(54, 59) }

// hasConstant reports whether the second or the third operand is in a bank.
func (i instruction) hasConstant() bool { return i.bits(9, 12) == 5 || i.bits(9, 12) == 3 }

func (i instruction) isIndexed() bool {
	return i.opcode() == opIndexedUniformLoad || (i.opcode() == opLoad || i.opcode() == opUniformLoad) && i.index() != noRegister
}

// offsetAt returns the bit at which its offset into a bank begins.
func (i instruction) offsetAt() int {
	if i.opcode() == opUniformLoad {
		return 37
	}
	return 38
}

// architecture returns 90 for sm_90.
func (c *cubin) architecture() int {
	const flagsAt, newLayout = 48, 8
	if c.ABIVersion >= newLayout {
		return int(c.image[flagsAt+1])
	}
	return int(c.image[flagsAt])
}

// followConstants makes p refer to the banks that a function's code uses. It
// returns a relocation for each use of a slot, and takes the slot's number out of the code.
func (c *cubin) followConstants(p *part, function string, code []byte) (slots []relocation) {
	used := uint32(1<<banks - 1)
	if arch := c.architecture(); firstKnown <= arch && arch <= lastKnown {
		used, slots = c.scan(code)
	}
	for bank := 1; bank < banks; bank++ { // the first has the launch's arguments
		name := fmt.Sprint(".nv.constant", bank)
		if section, found := c.sections[name]; found && used>>bank&1 != 0 {
			p.refers = append(p.refers, c.partAt(c.whole(section)))
		}
		if section, found := c.sections[name+"."+function]; found {
			p.refers = append(p.refers, c.partAt(c.whole(section)))
		}
	}
	return slots
}

// scan returns the set of banks on all of which the code may depend, and its uses of single slots.
func (c *cubin) scan(code []byte) (used uint32, slots []relocation) {
	at := func(place int) instruction { return instruction(binary.LittleEndian.Uint64(code[place:])) }
	// take replaces the bits that hold an offset into the bank by a relocation, if there is a slot.
	take := func(place, from, to int) bool {
		offset := at(place).bits(from, to)
		slot := c.relocationsIn(span{c.sections[".nv.constant4"], offset / slotSize * slotSize, slotSize})
		if len(slot) != 1 {
			return false
		}
		binary.LittleEndian.PutUint64(code[place:], uint64(at(place).without(from, to)))
		slots = append(slots, relocation{uint64(place), uint32(offset % slotSize), slot[0].addend, slot[0].symbol})
		return true
	}
	moves := map[uint64]int{} // by register, the place of the last move of a number into it
	for place := 0; place+instructionSize <= len(code); place += instructionSize {
		i, taken := at(place), false
		move, moved := moves[i.index()]
		switch {
		case i.opcode() == opMove:
			moves[i.destination()] = place
			continue
		case !i.hasConstant():
			continue
		case i.bank() != addressBank:
		case !i.isIndexed():
			taken = take(place, i.offsetAt(), offsetTo)
		case moved && i.opcode() == opLoad: // as in a call of printf
			taken = take(move, immediateAt, 64) && !c.defines(slots[len(slots)-1].symbol)
			delete(moves, i.index())
		}
		if !taken {
			used |= 1 << i.bank()
		}
	}
	return used, slots
}
