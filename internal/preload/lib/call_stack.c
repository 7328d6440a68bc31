#include "call_stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <unistd.h>

#include "libc.h"

// PyTorch has about 40 native frames between Python and the driver.
enum { DEPTH = 64 };

static const struct link_map *module_of(const void *address) {
  Dl_info info;
  struct link_map *module = NULL;
  return dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
}

static void write_native(FILE *out) {
  char program[PATH_MAX] = "";
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) return;
  void *returns[DEPTH];
  const int depth = backtrace(returns, DEPTH);
  for (int i = 0; i < depth; i++) {
    const char *call = (char *)returns[i] - 1;  // The return address may belong to the next line.
    const struct link_map *module = module_of(call);
    if (!module || module == module_of((void *)write_native)) continue;
    fprintf(out, "native\t%" PRIxPTR "\t%s\n", (uintptr_t)call - module->l_addr,
            *module->l_name ? module->l_name : program);
  }
}

// A function of the interpreter in this process, or NULL. All that are used here came with Python 3.9 or earlier.
#define PYTHON(name, result, ...) ((result (*)(__VA_ARGS__))libc_dlsym()(RTLD_DEFAULT, #name))

static void release(void *object) { PYTHON(Py_DecRef, void, void *)(object); }

static void write_attribute(FILE *out, void *object, const char *name) {
  void *value = PYTHON(PyObject_GetAttrString, void *, void *, const char *)(object, name);
  const char *text = value ? PYTHON(PyUnicode_AsUTF8, const char *, void *)(value) : NULL;
  if (!text) PYTHON(PyErr_Clear, void, void)();
  fprintf(out, "\t%s", text ? text : "");
  release(value);
}

static void write_python(FILE *out) {
  if (!PYTHON(PyThreadState_GetFrame, void *, void *) || !PYTHON(Py_IsInitialized, int, void)()) return;
  void *thread = PYTHON(PyGILState_GetThisThreadState, void *, void)();
  if (!thread) return;
  const int before = PYTHON(PyGILState_Ensure, int, void)();
  void *frame = PYTHON(PyThreadState_GetFrame, void *, void *)(thread);
  for (int i = 0; frame && i < DEPTH; i++) {
    void *code = PYTHON(PyFrame_GetCode, void *, void *)(frame);
    void *caller = PYTHON(PyFrame_GetBack, void *, void *)(frame);
    fprintf(out, "python\t%d", PYTHON(PyFrame_GetLineNumber, int, void *)(frame));
    write_attribute(out, code, "co_name");
    write_attribute(out, code, "co_filename");
    fputc('\n', out);
    release(code);
    release(frame);
    frame = caller;
  }
  release(frame);
  PYTHON(PyGILState_Release, void, int)(before);
}

void call_stack_write(FILE *out) {
  write_native(out);
  write_python(out);
  dlerror();  // Our failures are not the program's.
}
