// The steps of program.c that load code. The stand-in runs its own kernel of the same name, whatever the code says.

// Loads the file kernels.ptx from memory, as a compiler would at run time.
STEP(load) {
  static char text[1 << 12];
  FILE *file = fopen("kernels.ptx", "r");
  EXPECT(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
  OK(cuModuleLoadData((word)&module, (word)text));
  memset(text, 0, sizeof text);
}

// What nvcc puts into a program: a fatbin, here with one entry of PTX.
static const struct {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size;
  uint16_t kind, entry_version;
  uint32_t entry_header_size;
  uint64_t text_size, unused[6];
  char text[128];
} fatbin __attribute__((section(".nv_fatbin"))) = {
    0xBA55ED50, 1,  16,  64 + 128, 1,
    1,          64, 128, {0},      ".entry read() { ret; } .entry _Z4idleIiEvv() {} .entry _Z4idleIfEvv() {}"};

// Launches one of its kernels as the CUDA runtime does.
STEP(read_as_runtime) {
  const struct {
    uint32_t magic, version;
    const void *fatbin;
  } wrapper = {0x466243B1, 1, &fatbin};
  void *library = NULL, *parameters[] = {&buffer};
  CUfunction kernel = NULL, function = NULL;
  OK(cuLibraryLoadData((word)&library, (word)&wrapper, 0, 0, 0, 0, 0, 0));
  OK(cuLibraryGetKernel(&kernel, library, "read"));
  OK(cuKernelGetFunction(&function, kernel));
  OK(cuLaunchKernel((word)function, 1, 1, 1, 1, 1, 1, 0, 0, (word)parameters, 0));
}

// Launches a kernel whose handle came by a way that the library does not watch.
STEP(read_unseen) {
  CUfunction kernel = NULL;
  void *parameters[] = {&buffer};
  OK(standin_private_function(&kernel, "read"));
  OK(cuLaunchKernel((word)kernel, 1, 1, 1, 1, 1, 1, 0, 0, (word)parameters, 0));
}

STEP(read_with_threads) { OK(launch_with(cuLaunchKernel, "read", buffer, n)); }
STEP(launch_shared) { OK(launch_with(cuLaunchKernel, "show_static_shared", buffer, 1)); }

STEP(write_node) {
  CUDA_KERNEL_NODE_PARAMS node = {.dimensions = {{2, 1, 1}, {3, 1, 1}}};
  OK(cuModuleGetFunction(&node.kern, module, "write"));
  OK(cuGraphAddKernelNode_v2(0, 0, 0, 0, (word)&node));
}

STEP(download) {
  static char host;
  OK(cuMemcpyDtoHAsync_v2((word)&host, buffer, 1, 0));
}

STEP(begin_test) { ((void (*)(const char *))dlsym(RTLD_DEFAULT, "cordon_test_begins"))("a test"); }
