// The cascade for a machine without a GPU: the same source, built on support/host_cuda.h.
#include "cascade_test.cu"
