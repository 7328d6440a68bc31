// Every function of the driver that the guard hooks or uses. A hook is a function of the driver's own name, which the
// program calls in its place.
//
// A row is X(symbol, since, parameters). "since" is the CUDA version from which cuGetProcAddress returns that symbol.
// Many functions have a twin, ending in _ptsz or _ptds, for programs that give each thread its own default stream.
#pragma once

#include "cuda.h"

// Hooks that only pass their arguments on take them as words: on x86-64 and AArch64 every integer and pointer
// argument has a register or a stack slot of that size to itself.
typedef uintptr_t word;

// clang-format off
#define WORDS_1 word a1
#define WORDS_2 WORDS_1, word a2
#define WORDS_3 WORDS_2, word a3
#define WORDS_4 WORDS_3, word a4
#define WORDS_5 WORDS_4, word a5
#define WORDS_6 WORDS_5, word a6
#define WORDS_7 WORDS_6, word a7
#define WORDS_8 WORDS_7, word a8
#define WORDS_9 WORDS_8, word a9
#define WORDS_10 WORDS_9, word a10
#define WORDS_11 WORDS_10, word a11

#define PASS_1 a1
#define PASS_2 PASS_1, a2
#define PASS_3 PASS_2, a3
#define PASS_4 PASS_3, a4
#define PASS_5 PASS_4, a5
#define PASS_6 PASS_5, a6
#define PASS_7 PASS_6, a7
#define PASS_8 PASS_7, a8
#define PASS_9 PASS_8, a9
#define PASS_10 PASS_9, a10
#define PASS_11 PASS_10, a11

// Hooks that are written out.
#define HOOKS(X) \
  X(cuGetProcAddress,             11030, (const char *name, void **found, int version, uint64_t flags)) \
  X(cuGetProcAddress_v2,          12000, (const char *name, void **found, int version, uint64_t flags, int *status)) \
  X(cuMemAlloc_v2,                 3020, (CUdeviceptr *out, size_t size)) \
  X(cuMemAllocPitch_v2,            3020, (CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element)) \
  X(cuMemAllocManaged,             6000, (CUdeviceptr *out, size_t size, unsigned flags)) \
  X(cuMemCreate,                  10020, (CUmemGenericAllocationHandle *out, size_t size, const CUmemAllocationProp *kind, unsigned long long flags)) \
  X(cuMemAddressReserve,          10020, (CUdeviceptr *out, size_t size, size_t alignment, CUdeviceptr hint, unsigned long long flags)) \
  X(cuMemFree_v2,                  3020, (CUdeviceptr address)) \
  X(cuMemGetInfo_v2,               3020, (size_t *available, size_t *total)) \
  X(cuMemPoolCreate,              11020, (CUmemoryPool *out, const CUmemPoolProps *kind)) \
  X(cuMemPoolDestroy,             11020, (CUmemoryPool pool)) \
  X(cuMemPoolSetAccess,           11020, (CUmemoryPool pool, const CUmemAccessDesc *access, size_t count)) \
  X(cuMemPoolGetAttribute,        11020, (CUmemoryPool pool, int attribute, void *value)) \
  X(cuMemPoolSetAttribute,        11020, (CUmemoryPool pool, int attribute, void *value)) \
  X(cuMemGetAddressRange_v2,       3020, (CUdeviceptr *start, size_t *size, CUdeviceptr address)) \
  X(cuPointerGetAttribute,         4000, (void *value, int attribute, CUdeviceptr address)) \
  X(cuPointerGetAttributes,        7000, (unsigned count, int *attributes, void **values, CUdeviceptr address)) \
  X(cuPointerSetAttribute,         6000, (const void *value, int attribute, CUdeviceptr address)) \
  X(cuIpcGetMemHandle,             4010, (void *out, CUdeviceptr address)) \
  X(cuTexObjectCreate,             5000, (void *out, const CUDA_RESOURCE_DESC *resource, const void *sampling, const void *view)) \
  X(cuCtxEnablePeerAccess,         4000, (CUcontext peer, unsigned flags)) \
  X(cuCtxDisablePeerAccess,        4000, (CUcontext peer)) \
  X(cuCtxSynchronize,              2000, (void)) \
  X(cuCtxSynchronize_v2,          13000, (CUcontext handle)) \
  X(cuEventSynchronize,            2000, (CUevent event)) \
  X(cuEventQuery,                  2000, (CUevent event)) \
  X(cuCtxDestroy_v2,               4000, (CUcontext handle)) \
  X(cuGreenCtxDestroy,            12040, (CUgreenCtx green)) \
  X(cuDevicePrimaryCtxRetain,      7000, (CUcontext *out, CUdevice device)) \
  X(cuDevicePrimaryCtxRelease,     7000, (CUdevice device)) \
  X(cuDevicePrimaryCtxRelease_v2, 11000, (CUdevice device)) \
  X(cuDevicePrimaryCtxReset,       7000, (CUdevice device)) \
  X(cuDevicePrimaryCtxReset_v2,   11000, (CUdevice device)) \
  X(cuLibraryGetModule,           12000, (void **out, void *library)) \
  X(cuModuleGetFunction,           2000, (CUfunction *out, void *module, const char *name)) \
  X(cuLibraryGetKernel,           12000, (CUfunction *out, void *library, const char *name)) \
  X(cuKernelGetFunction,          12000, (CUfunction *out, CUfunction kernel)) \
  X(cuModuleEnumerateFunctions,   12040, (CUfunction *out, unsigned places, void *module)) \
  X(cuLibraryEnumerateKernels,    12040, (CUfunction *out, unsigned places, void *library)) \
  X(cuStreamDestroy_v2,            4000, (CUstream stream))

// Hooks that are written out, and have a twin in _ptsz.
#define STREAM_HOOKS(X) \
  X(cuMemAllocAsync,             11020, (CUdeviceptr *out, size_t size, CUstream stream)) \
  X(cuMemAllocFromPoolAsync,     11020, (CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream)) \
  X(cuMemFreeAsync,              11020, (CUdeviceptr address, CUstream stream)) \
  X(cuStreamBeginCapture_v2,     10010, (CUstream stream, int mode)) \
  X(cuStreamBeginCaptureToGraph, 12030, (CUstream stream, WORDS_5)) \
  X(cuStreamBeginCaptureToCig,   13010, (CUstream stream, WORDS_1)) \
  X(cuStreamEndCaptureToCig,     13010, (CUstream stream)) \
  X(cuStreamEndCapture,          10000, (CUstream stream, void *graph)) \
  X(cuEventRecord,                2000, (CUevent event, CUstream stream)) \
  X(cuEventRecordWithFlags,      11010, (CUevent event, CUstream stream, unsigned flags)) \
  X(cuStreamSynchronize,          2000, (CUstream stream)) \
  X(cuStreamQuery,                2000, (CUstream stream)) \
  X(cuLaunchKernel,               4000, (WORDS_11)) \
  X(cuLaunchCooperativeKernel,    9000, (WORDS_10)) \
  X(cuLaunchKernelEx,            11060, (const CUlaunchConfig *config, WORDS_3)) \
  X(cuGraphLaunch,               10000, (void *graph, CUstream stream))

// In the next tables the third column is the number of parameters, which are named a1, a2 and so on. A last column in
// capitals says which of them describe memory that has to lie inside one allocation: see hook_work.c.

// Work for the default stream, with a twin in _ptds.
#define DEFAULT_STREAM_WORK(X) \
  X(cuMemcpy,               4000, 3, COPY) \
  X(cuMemcpyPeer,           4000, 5, PEER_COPY) \
  X(cuMemcpyHtoD_v2,        3020, 3, COPY) \
  X(cuMemcpyDtoH_v2,        3020, 3, COPY) \
  X(cuMemcpyDtoD_v2,        3020, 3, COPY) \
  X(cuMemcpyDtoA_v2,        3020, 4, RANGE(a3, a4)) \
  X(cuMemcpyAtoD_v2,        3020, 4, RANGE(a1, a4)) \
  X(cuMemcpyHtoA_v2,        3020, 4, ANY) \
  X(cuMemcpyAtoH_v2,        3020, 4, ANY) \
  X(cuMemcpyAtoA_v2,        3020, 5, ANY) \
  X(cuMemcpy2D_v2,          3020, 1, COPY_2D(a1)) \
  X(cuMemcpy2DUnaligned_v2, 3020, 1, COPY_2D(a1)) \
  X(cuMemcpy3D_v2,          3020, 1, COPY_3D(a1)) \
  X(cuMemcpy3DPeer,         4000, 1, COPY_3D(a1)) \
  X(cuMemsetD8_v2,          3020, 3, SET(1)) \
  X(cuMemsetD16_v2,         3020, 3, SET(2)) \
  X(cuMemsetD32_v2,         3020, 3, SET(4)) \
  X(cuMemsetD2D8_v2,        3020, 5, SET_2D(1)) \
  X(cuMemsetD2D16_v2,       3020, 5, SET_2D(2)) \
  X(cuMemsetD2D32_v2,       3020, 5, SET_2D(4))

// Work for the stream that the fourth column names among the parameters, with a twin in _ptsz.
#define STREAM_WORK(X) \
  X(cuMemcpyAsync,                      4000, 4, a4, COPY) \
  X(cuMemcpyPeerAsync,                  4000, 6, a6, PEER_COPY) \
  X(cuMemcpyHtoDAsync_v2,               3020, 4, a4, COPY) \
  X(cuMemcpyDtoHAsync_v2,               3020, 4, a4, COPY) \
  X(cuMemcpyDtoDAsync_v2,               3020, 4, a4, COPY) \
  X(cuMemcpyHtoAAsync_v2,               3020, 5, a5, ANY) \
  X(cuMemcpyAtoHAsync_v2,               3020, 5, a5, ANY) \
  X(cuMemcpy2DAsync_v2,                 3020, 2, a2, COPY_2D(a1)) \
  X(cuMemcpy3DAsync_v2,                 3020, 2, a2, COPY_3D(a1)) \
  X(cuMemcpy3DPeerAsync,                4000, 2, a2, COPY_3D(a1)) \
  X(cuMemcpyBatchAsync,                12080, 9, a9, COPIES) \
  X(cuMemcpyBatchAsync_v2,             13000, 8, a8, COPIES) \
  X(cuMemcpy3DBatchAsync,              12080, 5, a5, COPIES_3D(a2, a1)) \
  X(cuMemcpy3DBatchAsync_v2,           13000, 4, a4, COPIES_3D(a2, a1)) \
  X(cuMemcpyWithAttributesAsync,       13020, 5, a5, COPY) \
  X(cuMemcpy3DWithAttributesAsync,     13020, 3, a3, COPIES_3D(a1, 1)) \
  X(cuMemsetD8Async,                    3020, 4, a4, SET(1)) \
  X(cuMemsetD16Async,                   3020, 4, a4, SET(2)) \
  X(cuMemsetD32Async,                   3020, 4, a4, SET(4)) \
  X(cuMemsetD2D8Async,                  3020, 6, a6, SET_2D(1)) \
  X(cuMemsetD2D16Async,                 3020, 6, a6, SET_2D(2)) \
  X(cuMemsetD2D32Async,                 3020, 6, a6, SET_2D(4)) \
  X(cuMemBatchDecompressAsync,         12060, 5, a5, ANY) \
  X(cuMemPrefetchAsync,                 8000, 4, a4, ANY) \
  X(cuMemPrefetchAsync_v2,             12020, 5, a5, ANY) \
  X(cuMemPrefetchBatchAsync,           13000, 8, a8, ANY) \
  X(cuMemDiscardBatchAsync,            13000, 5, a5, ANY) \
  X(cuMemDiscardAndPrefetchBatchAsync, 13000, 8, a8, ANY) \
  X(cuLaunchHostFunc,                  10000, 3, a1, ANY) \
  X(cuLaunchHostFunc_v2,               13010, 4, a1, ANY) \
  X(cuSignalExternalSemaphoresAsync,   10000, 4, a4, ANY) \
  X(cuWaitExternalSemaphoresAsync,     10000, 4, a4, ANY) \
  X(cuStreamAddCallback,                5000, 4, a1, ANY) \
  X(cuStreamWaitValue32,                8000, 4, a1, RANGE(a2, 4)) \
  X(cuStreamWaitValue32_v2,            11070, 4, a1, RANGE(a2, 4)) \
  X(cuStreamWaitValue64,                9000, 4, a1, RANGE(a2, 8)) \
  X(cuStreamWaitValue64_v2,            11070, 4, a1, RANGE(a2, 8)) \
  X(cuStreamWriteValue32,               8000, 4, a1, RANGE(a2, 4)) \
  X(cuStreamWriteValue32_v2,           11070, 4, a1, RANGE(a2, 4)) \
  X(cuStreamWriteValue64,               9000, 4, a1, RANGE(a2, 8)) \
  X(cuStreamWriteValue64_v2,           11070, 4, a1, RANGE(a2, 8)) \
  X(cuStreamBatchMemOp,                 8000, 4, a1, ANY) \
  X(cuStreamBatchMemOp_v2,             11070, 4, a1, ANY)

// Calls that put work into a graph. Some add memory to it, which the guard does not place.
#define GRAPH_NODES(X) \
  X(cuGraphAddMemcpyNode,           10000, 6, COPY_3D(a5)) \
  X(cuGraphMemcpyNodeSetParams,     10000, 2, COPY_3D(a2)) \
  X(cuGraphExecMemcpyNodeSetParams, 10020, 4, COPY_3D(a3)) \
  X(cuGraphAddMemsetNode,           10000, 6, SET_NODE(a5)) \
  X(cuGraphMemsetNodeSetParams,     10000, 2, SET_NODE(a2)) \
  X(cuGraphExecMemsetNodeSetParams, 10020, 4, SET_NODE(a3)) \
  X(cuGraphAddKernelNode,           10000, 5, KERNEL_NODE(a5)) \
  X(cuGraphAddKernelNode_v2,        12000, 5, KERNEL_NODE(a5)) \
  X(cuGraphKernelNodeSetParams,     10000, 2, KERNEL_NODE(a2)) \
  X(cuGraphKernelNodeSetParams_v2,  12000, 2, KERNEL_NODE(a2)) \
  X(cuGraphExecKernelNodeSetParams, 10010, 3, KERNEL_NODE(a3)) \
  X(cuGraphExecKernelNodeSetParams_v2, 12000, 3, KERNEL_NODE(a3)) \
  X(cuGraphAddNode,                 12020, 5, NODE(a5)) \
  X(cuGraphAddNode_v2,              12030, 6, NODE(a6)) \
  X(cuGraphNodeSetParams,           12020, 2, NODE(a2)) \
  X(cuGraphExecNodeSetParams,       12020, 3, NODE(a3))

// Calls that the driver refuses unless the program itself has mapped the address in the last column.
#define FOR_OWN_MAPPINGS(X) \
  X(cuMemRetainAllocationHandle, 11000, 2, a2) \
  X(cuMemSetAccess,              10020, 4, a1) \
  X(cuMemUnmap,                  10020, 2, a1)

// Calls that give a kernel memory which the guard does not place, with the reason that it is counted under.
#define UNGUARDED_MEMORY(X) \
  X(cuMemAllocHost_v2,       3020, 2, REASON_PINNED) \
  X(cuMemHostAlloc,          2020, 3, REASON_PINNED) \
  X(cuMemHostRegister_v2,    6050, 3, REASON_PINNED) \
  X(cuGraphAddMemAllocNode, 11040, 5, REASON_GRAPH) \
  X(cuModuleGetGlobal_v2,    3020, 4, REASON_VARIABLE) \
  X(cuLibraryGetGlobal,     12000, 4, REASON_VARIABLE)

// Other calls that take device memory, and so may need what the guard is holding.
#define OTHER_MEMORY(X) \
  X(cuArrayCreate_v2,        3020, 2) \
  X(cuArray3DCreate_v2,      3020, 2) \
  X(cuMipmappedArrayCreate,  5000, 3) \
  X(cuCtxSetLimit,           3010, 2)

// Calls that load code, which takes device memory too. The first parameter gets its handle, and the second is its source.
#define LOADS(X) \
  X(cuModuleLoad,           2000, 2, FROM_FILE) \
  X(cuModuleLoadData,       2000, 2, FROM_MEMORY) \
  X(cuModuleLoadDataEx,     2010, 5, FROM_MEMORY) \
  X(cuModuleLoadFatBinary,  2000, 2, FROM_MEMORY) \
  X(cuLibraryLoadData,     12000, 8, FROM_MEMORY) \
  X(cuLibraryLoadFromFile, 12000, 8, FROM_FILE)

// What the guard uses without hooking it: X(symbol, parameters).
#define UNHOOKED(X) \
  X(cuCtxFromGreenCtx,                 (CUcontext *out, CUgreenCtx green)) \
  X(cuCtxGetCurrent,                   (CUcontext *out)) \
  X(cuCtxGetDevice,                    (CUdevice *out)) \
  X(cuCtxGetFlags,                     (unsigned *out)) \
  X(cuCtxPopCurrent_v2,                (CUcontext *out)) \
  X(cuCtxPushCurrent_v2,               (CUcontext handle)) \
  X(cuDeviceGetAttribute,              (int *out, int attribute, CUdevice device)) \
  X(cuDeviceGetDefaultMemPool,         (CUmemoryPool *out, CUdevice device)) \
  X(cuDeviceGetMemPool,                (CUmemoryPool *out, CUdevice device)) \
  X(cuDevicePrimaryCtxGetState,        (CUdevice device, unsigned *flags, int *active)) \
  X(cuEventCreate,                     (CUevent *out, unsigned flags)) \
  X(cuFuncGetAttribute,                (int *out, int attribute, CUfunction function)) \
  X(cuFuncGetModule,                   (void **out, CUfunction function)) \
  X(cuFuncGetName,                     (const char **out, CUfunction function)) \
  X(cuFuncLoad,                        (CUfunction function)) \
  X(cuFuncGetParamInfo,                (CUfunction function, size_t index, size_t *offset, size_t *size)) \
  X(cuFuncSetAttribute,                (CUfunction function, int attribute, int value)) \
  X(cuKernelGetAttribute,              (int *out, int attribute, CUfunction kernel, CUdevice device)) \
  X(cuKernelGetName,                   (const char **out, CUfunction kernel)) \
  X(cuKernelGetParamInfo,              (CUfunction kernel, size_t index, size_t *offset, size_t *size)) \
  X(cuLibraryGetKernelCount,           (unsigned *out, void *library)) \
  X(cuMemAddressFree,                  (CUdeviceptr start, size_t size)) \
  X(cuMemGetAllocationGranularity,     (size_t *out, const CUmemAllocationProp *kind, int option)) \
  X(cuMemHostGetDevicePointer_v2,      (CUdeviceptr *out, void *host, unsigned flags)) \
  X(cuMemMap,                          (CUdeviceptr start, size_t size, size_t offset, CUmemGenericAllocationHandle memory, unsigned long long flags)) \
  X(cuMemRelease,                      (CUmemGenericAllocationHandle memory)) \
  X(cuModuleGetFunctionCount,          (unsigned *out, void *module)) \
  X(cuStreamCreate,                    (CUstream *out, unsigned flags)) \
  X(cuStreamGetCtx,                    (CUstream stream, CUcontext *out)) \
  X(cuStreamIsCapturing,               (CUstream stream, int *status)) \
  X(cuStreamWaitEvent,                 (CUstream stream, CUevent event, unsigned flags)) \
  X(cuThreadExchangeStreamCaptureMode, (int *mode))

// EVERY_HOOK expands to HOOK(symbol, since, parameters) for each hook and each twin. Whoever uses it defines HOOK.
#define EVERY_HOOK \
  HOOKS(HOOK) STREAM_HOOKS(WITH_PTSZ) DEFAULT_STREAM_WORK(WORDS_WITH_PTDS) STREAM_WORK(WORDS_WITH_PTSZ) \
  GRAPH_NODES(WORDS_AND_MORE) FOR_OWN_MAPPINGS(WORDS_AND_MORE) UNGUARDED_MEMORY(WORDS_AND_MORE) OTHER_MEMORY(WORDS_ALONE) \
  LOADS(WORDS_AND_MORE)
#define WITH_PTSZ(symbol, since, parameters) HOOK(symbol, since, parameters) HOOK(symbol##_ptsz, since, parameters)
#define WORDS_ALONE(symbol, since, n) HOOK(symbol, since, (WORDS_##n))
#define WORDS_AND_MORE(symbol, since, n, more) WORDS_ALONE(symbol, since, n)
#define WORDS_WITH_PTDS(symbol, since, n, ranges) WORDS_ALONE(symbol, since, n) WORDS_ALONE(symbol##_ptds, since, n)
#define WORDS_WITH_PTSZ(symbol, since, n, stream, ranges) WITH_PTSZ(symbol, since, (WORDS_##n))
// clang-format on
