package kernel

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/kernel/fingerprint"
	"github.com/cordon-ci/cordon/internal/result"
)

// object is a file that holds images.
type object struct{ kind, path string }

// The kinds of object that the library logs. An image of any other kind has no file.
const (
	inProgram = "program"
	inLibrary = "library"
	inCopy    = "copy" // that the library made of an image which was only in memory
)

// image is where some compiled kernels are.
type image struct {
	object
	fingerprint.Extent
}

// sighting is a kernel as the log names it.
type sighting struct {
	from    image
	mangled string
}

// cache computes each of its values once, though many goroutines ask for it.
type cache[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() V
}

func (c *cache[K, V]) get(key K, compute func() V) V {
	c.mu.Lock()
	if c.values == nil {
		c.values = map[K]func() V{}
	}
	if c.values[key] == nil {
		c.values[key] = sync.OnceValue(compute)
	}
	value := c.values[key]
	c.mu.Unlock()
	return value()
}

func (c *cache[K, V]) keys() []K {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.values))
}

func (r *Recorder) owns(o object) bool {
	if o.kind != inProgram && o.kind != inLibrary {
		return true
	}
	return r.owned.get(o, func() bool { return r.owner.owns(o) })
}

// kernel describes a kernel that was launched. Each process has copies of its own, so
// one is known by a hash of its bytes. Copies holds those names, by path.
func (r *Recorder) kernel(from image, mangled string, copies map[string]image) *result.Kernel {
	key := from
	if from.kind == inCopy {
		if _, hashed := copies[from.path]; !hashed {
			copies[from.path] = image{object: object{inCopy, fingerprint.Digest(from.bytes())}}
		}
		key = copies[from.path]
	}
	return r.kernels.get(sighting{key, mangled}, func() *result.Kernel {
		if !r.owns(from.object) {
			return describe(from, mangled, false, fingerprint.Kernel{})
		}
		return describe(from, mangled, true, r.images.get(key, from.read)[mangled])
	})
}

func describe(from image, mangled string, own bool, code fingerprint.Kernel) *result.Kernel {
	name := symbol.Demangle(mangled)
	k := &result.Kernel{
		Name: name, Template: symbol.Bare(symbol.WithoutParameters(name)),
		Own: own, Fingerprint: code.Fingerprint, SharedMemory: code.Shared, Variables: code.Variables,
	}
	if from.kind != inCopy {
		k.File = from.path
	}
	k.ID = fingerprint.Digest([]byte(name + "\x00" + cmp.Or(code.Fingerprint, filepath.Base(k.File))))
	return k
}

// bytes returns nil if the image can't be read.
func (i image) bytes() []byte {
	if info, err := os.Stat(i.path); err != nil || !info.Mode().IsRegular() || i.Size < 0 || i.Size > min(info.Size(), fingerprint.MaxImage) {
		return nil
	}
	file, err := os.Open(i.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, i.Size)
	if _, err := io.ReadFull(io.NewSectionReader(file, i.Offset, i.Size), data); err != nil {
		return nil
	}
	return data
}

// read returns no kernels if it fails. They then have no fingerprints, and count as changed.
func (i image) read() map[string]fingerprint.Kernel {
	kernels, _ := fingerprint.Read(i.bytes())
	return kernels
}

// Survey returns all the kernels of the project's programs and libraries, launched or
// not. Those files are the ones that tests loaded, and any that the config names.
func (r *Recorder) Survey() (all []result.Kernel) {
	var images []image
	for _, o := range append(r.owned.keys(), r.owner.named()...) {
		if r.owns(o) {
			images = append(images, imagesIn(o)...)
		}
	}
	var wg sync.WaitGroup
	found, busy := make([][]result.Kernel, len(images)), make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, from := range images {
		busy <- struct{}{}
		wg.Go(func() {
			for mangled := range r.images.get(from, from.read) {
				found[i] = append(found[i], *r.kernel(from, mangled, nil))
			}
			<-busy
		})
	}
	wg.Wait()
	return slices.Concat(found...)
}

func imagesIn(o object) (images []image) {
	file, err := os.Open(o.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	extents, _ := fingerprint.Find(file) // what is no ELF file has none
	for _, extent := range extents {
		images = append(images, image{o, extent})
	}
	return images
}
