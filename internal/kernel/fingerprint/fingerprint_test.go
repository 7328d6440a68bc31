package fingerprint

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// compilers returns the paths in NVCCS, which CI sets, or else the nvcc on PATH.
func compilers() []string {
	if nvcc, err := exec.LookPath("nvcc"); err == nil && os.Getenv("NVCCS") == "" {
		return []string{nvcc}
	}
	return filepath.SplitList(os.Getenv("NVCCS"))
}

// build compiles testdata/kernels.cu in a new folder, and returns the output.
func build(t testing.TB, nvcc string, flags ...string) []byte {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	output := filepath.Join(folder, "output")
	if said, err := exec.Command(nvcc, append(flags, "-w", "-lineinfo", "-o", output, filepath.Join(folder, "kernels.cu"))...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	image, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}
	return image
}

// readEach returns the kernels of a fatbin, and those of each entry by itself. One
// architecture's change would otherwise hide that another's was missed.
func readEach(t *testing.T, fatbin []byte) map[string]map[string]Kernel {
	t.Helper()
	images := map[string][]byte{"the fatbin": fatbin}
	entries, err := entriesOf(fatbin)
	for _, e := range entries {
		if err == nil {
			images[fmt.Sprintf("kind %d for sm_%d", e.Kind, e.Architecture)], err = e.unpack(new(allowance(MaxImage)))
		}
	}
	all := map[string]map[string]Kernel{}
	for label, image := range images {
		var kernels map[string]Kernel
		if err == nil {
			kernels, err = Read(image)
		}
		all[label] = map[string]Kernel{}
		for name, k := range kernels {
			if strings.Contains(name, "unnamed") { // its name holds a hash of its file's path
				name = "unnamed"
			}
			all[label][name] = k
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestFingerprintsOfRealBuilds(t *testing.T) {
	if len(compilers()) == 0 {
		t.Skip("not installed: nvcc")
	}
	// Each build is in another folder, which an assert's message names.
	edits := map[string][]string{
		"-DNEIGHBOUR": {"asserts"},
		"-DSTORED=5 -DENTRY=9 -DLITERAL=1.2345678912346 -DTILE=32": {"asserts", "looks_up", "scales", "stores", "tiles"},
		`-DFACTOR=5 -DWEIGHT=9 -DZEROS=39 -DFORMAT="%u"`:           {"asserts", "calls", "counts_up", "prints", "weighs"},
	}
	for i, nvcc := range compilers() {
		everyKind := "-fatbin -Xfatbin=-compress-all -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_80,code=compute_80"
		if known, _ := exec.Command(nvcc, "--list-gpu-code").Output(); bytes.Contains(known, []byte("sm_120")) {
			everyKind += " -gencode=arch=compute_120,code=sm_120"
		}
		for mode, flags := range map[string]string{"whole": everyKind, "rdc": "-fatbin -rdc=true -dlink -cudadevrt=none -arch=sm_90"} {
			t.Run(fmt.Sprint(mode, i), func(t *testing.T) {
				t.Parallel()
				before := readEach(t, build(t, nvcc, strings.Fields(flags)...))
				for edit, want := range edits {
					for label, after := range readEach(t, build(t, nvcc, strings.Fields(flags+" "+edit)...)) {
						var changed, shared []string
						for _, name := range slices.Sorted(maps.Keys(before[label])) {
							if after[name].Fingerprint != before[label][name].Fingerprint {
								changed = append(changed, name)
							}
							if after[name].Shared {
								shared = append(shared, name)
							}
						}
						if len(before[label]) != 10 || !slices.Equal(changed, want) || !slices.Equal(shared, []string{"tiles"}) {
							t.Errorf("%s, %s, %s: of %d kernels %q changed and %q have shared memory; want %q", nvcc, label, edit, len(before[label]), changed, shared, want)
						}
					}
				}
			})
		}
	}
}

func TestFindInAnObjectFile(t *testing.T) {
	if len(compilers()) == 0 {
		t.Skip("not installed: nvcc")
	}
	object := build(t, compilers()[0], "-c", "-arch=sm_90")
	found, err := Find(bytes.NewReader(object))
	if err != nil || len(found) != 1 {
		t.Fatalf("got %v, %v", found, err)
	}
	kernels, err := Read(object[found[0].Offset:][:found[0].Size])
	if err != nil || len(kernels) != 10 {
		t.Errorf("got %v, %v", kernels, err)
	}
	for name, k := range kernels {
		if k.Variables != (name == "looks_up" || name == "counts_up") {
			t.Errorf("%s is said to use variables: %t", name, k.Variables)
		}
	}
}

const twoCallEachOther = `.version 8.0
.func odd();
.func even() { call odd; }
.func odd() { call even; }
.visible .entry k(.param .u64 k_param_0) { $L__BB0_1: call even; bra $L__BB0_1; }`

func TestFunctionsMayCallEachOther(t *testing.T) {
	before, _ := Read([]byte(twoCallEachOther))
	after, _ := Read([]byte(strings.Replace(twoCallEachOther, "call even; }", "call even; trap; }", 1)))
	if len(before) != 1 || before["k"] == after["k"] {
		t.Errorf("got %v, and then %v", before, after)
	}
}

func TestManyNamesForOneLongStringAreRefused(t *testing.T) {
	const size, at = 24 << 16, 256
	header := elf.Header64{Machine: uint16(elf.EM_CUDA), Shoff: 64, Shentsize: 64, Shnum: 3, Shstrndx: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	image, _ := binary.Append(nil, binary.LittleEndian, header)
	image, _ = binary.Append(image, binary.LittleEndian, []elf.Section64{
		{}, {Type: uint32(elf.SHT_STRTAB), Off: at, Size: size + 1}, {Type: uint32(elf.SHT_SYMTAB), Link: 1, Off: at + size, Size: size},
	})
	if _, err := Read(slices.Concat(image, bytes.Repeat([]byte("a"), size), make([]byte, size))); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(twoCallEachOther))
	for _, nvcc := range compilers() {
		f.Add(build(f, nvcc, "-cubin", "-arch=sm_90"))
		f.Add(build(f, nvcc, "-fatbin", "-arch=sm_75", "-Xfatbin=-compress-all"))
	}
	f.Fuzz(func(t *testing.T, image []byte) {
		original := bytes.Clone(image)
		first, _ := Read(image)
		second, _ := Read(image)
		if !maps.Equal(first, second) || !bytes.Equal(image, original) {
			t.Errorf("got %v, and then %v", first, second)
		}
		_, _ = Find(bytes.NewReader(image))
	})
}
