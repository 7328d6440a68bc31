#include "images.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch_log.h"

// What the CUDA runtime hands to the driver, and the fatbin that it points to.
static const uint32_t wrapper_magic = 0x466243B1, fatbin_magic = 0xBA55ED50;
struct wrapper {
  uint32_t magic, version;
  const void *fatbin;
};
struct fatbin {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size;
};

// Text may be shorter than a magic number, and need not be aligned.
static bool begins_with(const void *image, const void *magic) { return strncmp(image, magic, sizeof(uint32_t)) == 0; }

static size_t size_of(const void *image) {
  if (begins_with(image, &fatbin_magic)) {
    struct fatbin header;
    memcpy(&header, image, sizeof header);
    return header.header_size + header.size;
  }
  if (begins_with(image, ELFMAG)) {
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    const size_t sections = header.e_shoff + ((size_t)header.e_shnum * header.e_shentsize);
    const size_t segments = header.e_phoff + ((size_t)header.e_phnum * header.e_phentsize);
    return sections > segments ? sections : segments;
  }
  return strlen(image);
}

// Where an address lies in a program or a library, if that part of it can't have changed since it was loaded.
struct place {
  uintptr_t address;
  const char *file;  // or NULL
  size_t offset;
};

static int find_place(struct dl_phdr_info *object, size_t size, void *wanted) {
  struct place *place = wanted;
  (void)size;
  for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
    const uintptr_t within = place->address - object->dlpi_addr - part->p_vaddr;
    if (part->p_type != PT_LOAD || part->p_flags & PF_W || within >= part->p_filesz) continue;
    place->file = object->dlpi_name;
    place->offset = part->p_offset + within;
    return 1;
  }
  return 0;
}

static struct place place_of(const void *address) {
  struct place place = {.address = (uintptr_t)address};
  dl_iterate_phdr(find_place, &place);
  return place;
}

// The loader has no name for the program itself, and may have a relative one for a library.
static const char *absolute(const char *file, char buffer[PATH_MAX]) {
  return file[0] == '/' ? file : realpath(file[0] ? file : "/proc/self/exe", buffer);
}

static const char *kind_of(const char *file) { return file[0] ? "library" : "program"; }

// The loader's lock, which a sanitizer can't see, covers the count.
__attribute__((no_sanitize("thread"))) static int list_object(struct dl_phdr_info *object, size_t size, void *list) {
  static unsigned long long loads;
  char buffer[PATH_MAX];
  (void)size;
  if (!object->dlpi_name[0] && object->dlpi_adds == loads) return 1;
  loads = object->dlpi_adds;
  const char *path = absolute(object->dlpi_name, buffer);
  if (path && !strpbrk(path, "\t\n")) fprintf(list, "%s\t%s\n", kind_of(object->dlpi_name), path);
  return 0;
}

// Logs the program and its libraries if there are new ones, since they may hold kernels that nothing launches.
static void list_objects(void) {
  char *text = NULL;
  size_t size = 0;
  FILE *list = open_memstream(&text, &size);
  if (!list) return;
  dl_iterate_phdr(list_object, list);
  if (fclose(list) == 0 && size > 0) launch_log_add("%s", text);
  free(text);
}

static const char *fields(const char *kind, const char *path, size_t offset, size_t size) {
  char *text = NULL;
  if (!path || strpbrk(path, "\t\n")) return NULL;
  return asprintf(&text, "%s\t%s\t%zu\t%zu", kind, path, offset, size) < 0 ? NULL : text;
}

// cordon gives the starts of their names, each of which a colon follows.
bool is_vendors_code(const void *address) {
  const char *path = place_of(address).file;
  const char *name = basename(path ? path : "");
  const char *start = getenv("CORDON_KERNELS_VENDOR");
  for (const char *end = NULL; start && (end = strchr(start, ':')); start = end + 1) {
    if (strncmp(name, start, end - start) == 0) return true;
  }
  return false;
}

static const char *copied(int file, const char *path, ssize_t written, size_t size) {
  const bool whole = file >= 0 && close(file) == 0 && written == (ssize_t)size;
  return whole ? fields("copy", path, 0, size) : NULL;
}

const char *image_in_memory(const void *image, const void *caller) {
  char path[PATH_MAX];
  list_objects();
  if (begins_with(image, &wrapper_magic)) image = ((const struct wrapper *)image)->fatbin;
  const struct place place = place_of(image);
  if (place.file) return fields(kind_of(place.file), absolute(place.file, path), place.offset, size_of(image));
  // NVIDIA's libraries unpack many megabytes of kernels, which nobody will read.
  if (is_vendors_code(caller)) return fields("library", absolute(place_of(caller).file, path), 0, 0);
  const int copy = launch_log_new_file(path);
  return copied(copy, path, write(copy, image, size_of(image)), size_of(image));
}

// Such a file is often a compiler's output, which is gone a moment later.
const char *image_in_file(const char *path) {
  char copy_path[PATH_MAX];
  struct stat status = {0};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return NULL;
  const int copy = launch_log_new_file(copy_path);
  const ssize_t written = fstat(file, &status) == 0 ? sendfile(copy, file, NULL, status.st_size) : -1;
  close(file);
  return copied(copy, copy_path, written, status.st_size);
}
