// The few types and constants of CUDA's driver API that the guard uses, so that it builds without a toolkit.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef unsigned long long CUmemGenericAllocationHandle;
typedef struct CUctx_st *CUcontext;
typedef struct CUgreenCtx_st *CUgreenCtx;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUfunc_st *CUfunction;
typedef struct CUmemPoolHandle_st *CUmemoryPool;

enum {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_INVALID_VALUE = 1,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_NOT_INITIALIZED = 3,
  CUDA_ERROR_NOT_FOUND = 500,
  CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_ILLEGAL_ADDRESS = 700,
};

enum {
  CU_CTX_SYNC_MEMOPS = 0x80,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
  CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED = 110,
  CU_EVENT_DISABLE_TIMING = 2,
  CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
  CU_GET_PROC_ADDRESS_LEGACY_STREAM = 1,
  CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM = 2,
  CU_GRAPH_NODE_TYPE_KERNEL = 0,
  CU_GRAPH_NODE_TYPE_MEMCPY = 1,
  CU_GRAPH_NODE_TYPE_MEMSET = 2,
  CU_GRAPH_NODE_TYPE_MEM_ALLOC = 10,
  CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
  CU_MEM_ACCESS_FLAGS_PROT_NONE = 0,
  CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3,
  CU_MEM_ALLOCATION_TYPE_PINNED = 1,
  CU_MEM_LOCATION_TYPE_DEVICE = 1,
  CU_MEMCPY_OPERAND_TYPE_POINTER = 1,
  CU_MEMHOSTREGISTER_PORTABLE_DEVICEMAP = 3,
  CU_MEMORYTYPE_DEVICE = 2,
  CU_MEMORYTYPE_UNIFIED = 4,
  CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT = 5,
  CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH = 6,
  CU_MEMPOOL_ATTR_USED_MEM_CURRENT = 7,
  CU_MEMPOOL_ATTR_USED_MEM_HIGH = 8,
  CU_POINTER_ATTRIBUTE_CONTEXT = 1,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
  CU_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6,
  CU_POINTER_ATTRIBUTE_BUFFER_ID = 7,
  CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
  CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE = 10,
  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
  CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12,
  CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE = 17,
  CU_RESOURCE_TYPE_LINEAR = 2,
  CU_RESOURCE_TYPE_PITCH2D = 3,
  CU_STREAM_CAPTURE_MODE_RELAXED = 2,
  CU_STREAM_NON_BLOCKING = 1,
  CU_STREAM_WAIT_VALUE_GEQ = 0,
};

#define CU_STREAM_LEGACY ((CUstream)1)
#define CU_STREAM_PER_THREAD ((CUstream)2)

typedef struct {
  int type;
  int id;
} CUmemLocation;

typedef struct {
  CUmemLocation location;
  int flags;
} CUmemAccessDesc;

typedef struct {
  int type;
  int requestedHandleTypes;
  CUmemLocation location;
  void *win32HandleMetaData;
  unsigned char compressionType, gpuDirectRDMACapable, otherFlags[6];
} CUmemAllocationProp;

// The driver spells out the fields of a copy's source and destination. Here they are one type.

struct side_2d {
  size_t x, y;
  int memoryType;
  const void *host;
  CUdeviceptr device;
  void *array;
  size_t pitch;
};

typedef struct {
  struct side_2d src, dst;
  size_t width, height;
} CUDA_MEMCPY2D;

struct side_3d {
  size_t x, y, z, lod;
  int memoryType;
  const void *host;
  CUdeviceptr device;
  void *array, *context;
  size_t pitch, height;
};

// A copy between peers has the same layout.
typedef struct {
  struct side_3d src, dst;
  size_t width, height, depth;
} CUDA_MEMCPY3D;

typedef struct {
  int type;
  CUdeviceptr ptr;
  size_t rowLength, layerHeight;
  CUmemLocation locHint;
} CUmemcpy3DOperand;

typedef struct {
  CUmemcpy3DOperand src, dst;
  size_t width, height, depth;
  int srcAccessOrder;
  unsigned flags;
} CUDA_MEMCPY3D_BATCH_OP;

typedef struct {
  int id;
  union {
    int flag;
    uint64_t whole[8];
  } value;
} CUlaunchAttribute;

// The driver spells these out too, in a launch's configuration and in a graph's node.
struct dimensions {
  unsigned grid[3], block[3], shared_bytes;
};

// The guard only reads the rest, and leaves out the fields after the last that it needs.

typedef struct {
  int resType;
  CUdeviceptr devPtr;  // of linear or pitched memory
} CUDA_RESOURCE_DESC;

typedef struct {
  CUdeviceptr dst;
  size_t pitch;
  unsigned value, elementSize;
  size_t width, height;
} CUDA_MEMSET_NODE_PARAMS;

typedef struct {
  CUfunction func;
  struct dimensions dimensions;
  void **kernelParams, **extra;
  CUfunction kern;  // only later versions have it, and only if func is NULL does it count
} CUDA_KERNEL_NODE_PARAMS;

typedef struct {
  int type, reserved[3];
  union {
    struct {
      int flags, reserved;
      CUcontext context;
      CUDA_MEMCPY3D params;
    } copy;
    CUDA_MEMSET_NODE_PARAMS set;
    CUDA_KERNEL_NODE_PARAMS kernel;
  };
} CUgraphNodeParams;

typedef struct {
  int allocType;
  int handleTypes;
  CUmemLocation location;
  void *win32SecurityAttributes;
  size_t maxSize;
  unsigned short usage;
} CUmemPoolProps;

typedef struct {
  struct dimensions dimensions;
  CUstream hStream;
  const CUlaunchAttribute *attrs;
  unsigned numAttrs;
} CUlaunchConfig;
