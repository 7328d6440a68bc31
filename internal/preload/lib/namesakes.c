#include "namesakes.h"

#include <link.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lookup.h"

typedef struct dl_phdr_info library;

static const Elf64_Phdr *segment(const library *object, unsigned type) {
  for (int i = 0; i < object->dlpi_phnum; i++) {
    if (object->dlpi_phdr[i].p_type == type) return &object->dlpi_phdr[i];
  }
  return NULL;
}

// Returns the value of an entry in the dynamic section, or 0.
static uintptr_t dynamic_value(const library *object, int tag) {
  const Elf64_Phdr *dynamic = segment(object, PT_DYNAMIC);
  if (!dynamic) return 0;
  for (const Elf64_Dyn *entry = (void *)(object->dlpi_addr + dynamic->p_vaddr); entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

// The linker has added the library's address to these, unless the section is read-only.
static const void *dynamic_address(const library *object, int tag) {
  const uintptr_t address = dynamic_value(object, tag);
  return (void *)(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

// The linker makes the whole pages of one segment read-only once it has written to them.
static void overwrite(const library *object, uintptr_t *place, uintptr_t value) {
  const uintptr_t page_size = getpagesize();
  const uintptr_t page = (uintptr_t)place & -page_size;
  const Elf64_Phdr *sealed = segment(object, PT_GNU_RELRO);
  const uintptr_t start = sealed ? object->dlpi_addr + sealed->p_vaddr : 0;
  const bool is_sealed = sealed && page >= (start & -page_size) && page + page_size <= start + sealed->p_memsz;
  if (mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0) return;
  *place = value;
  if (is_sealed) mprotect((void *)page, page_size, PROT_READ);
}

static void restore(const library *object) {
  const Elf64_Rela *relocations = dynamic_address(object, DT_RELA);
  const Elf64_Sym *symbols = dynamic_address(object, DT_SYMTAB);
  const char *names = dynamic_address(object, DT_STRTAB);
  const size_t count = dynamic_value(object, DT_RELASZ) / sizeof *relocations;
  // The many relocations that name no symbol come first.
  for (size_t i = dynamic_value(object, DT_RELACOUNT); i < count; i++) {
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
    if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_shndx == SHN_UNDEF) continue;
    const char *name = names + symbol->st_name;
    const void *hook = name[0] == 'c' ? lookup_hook(name) : NULL;
    uintptr_t *place = (uintptr_t *)(object->dlpi_addr + relocations[i].r_offset);
    if (hook && *place == (uintptr_t)hook) overwrite(object, place, object->dlpi_addr + symbol->st_value);
  }
}

// Libraries come in the order in which they were loaded, under the linker's lock. A sanitizer can't see that lock.
__attribute__((no_sanitize("thread"))) static int visit(library *object, size_t size, void *visited) {
  static size_t done;
  static unsigned long long unloads;
  (void)size;
  if (object->dlpi_subs != unloads) done = 0;
  unloads = object->dlpi_subs;
  if (++*(size_t *)visited > done) {
    restore(object);
    done++;
  }
  return 0;
}

void namesakes_restore(void) {
  size_t visited = 0;
  dl_iterate_phdr(visit, &visited);
}
