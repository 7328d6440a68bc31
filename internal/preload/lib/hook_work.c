// The hooks that copy, fill and wait, and those that put work into a graph.
#include "address.h"
#include "delays.h"
#include "hooks.h"
#include "launches.h"
#include "work.h"

// The last column of the tables in calls.h.
#define ANY true
#define RANGE(start, size) range_fits(start, size)
#define COPY copy_fits(a1, a2, a3)
#define PEER_COPY copy_fits(a1, a3, a5)
#define COPIES copies_fit((void *)a1, (void *)a2, (void *)a3, a4)
#define COPY_2D(copy) copy_2d_fits((void *)(copy))
#define COPY_3D(copy) copy_3d_fits((void *)(copy))
#define COPIES_3D(copies, count) copies_3d_fit((void *)(copies), count)
#define SET(element) range_fits(a1, (element) * a3)
#define SET_2D(element) rows_fit(a1, a2, (element) * a4, a5)
#define SET_NODE(set) set_node_fits((void *)(set))
#define KERNEL_NODE(node) accept_kernel_node((void *)(node))
#define NODE(node) accept_node((void *)(node))

#define DEFINE_WORK(symbol, n, handle, fits)                                                   \
  CUresult symbol(WORDS_##n) {                                                                 \
    if (!(fits)) return CUDA_ERROR_INVALID_VALUE;                                              \
    const bool queued = delays_begin_work(#symbol, handle, CALL_##symbol, (word[]){PASS_##n}); \
    struct stream *stream = work_begin(handle, NULL);                                          \
    const CUresult result = queued ? CUDA_SUCCESS : REAL(symbol)(PASS_##n);                    \
    work_end(stream);                                                                          \
    delays_end();                                                                              \
    return record_result(result);                                                              \
  }

#define DEFINE_DEFAULT_STREAM_WORK(symbol, since, n, fits) \
  DEFINE_WORK(symbol, n, CU_STREAM_LEGACY, fits)           \
  DEFINE_WORK(symbol##_ptds, n, CU_STREAM_PER_THREAD, fits)
DEFAULT_STREAM_WORK(DEFINE_DEFAULT_STREAM_WORK)

#define DEFINE_STREAM_WORK(symbol, since, n, handle, fits)                       \
  DEFINE_WORK(symbol, n, (handle) ? (CUstream)(handle) : CU_STREAM_LEGACY, fits) \
  DEFINE_WORK(symbol##_ptsz, n, (handle) ? (CUstream)(handle) : CU_STREAM_PER_THREAD, fits)
STREAM_WORK(DEFINE_STREAM_WORK)

static bool accept_kernel_node(const CUDA_KERNEL_NODE_PARAMS *node) {
  if (node) launches_add(node->func ? node->func : node->kern, &node->dimensions, NULL, true, NULL);
  return true;
}

static bool accept_node(const CUgraphNodeParams *node) {
  if (node && node->type == CU_GRAPH_NODE_TYPE_KERNEL) return accept_kernel_node(&node->kernel);
  if (node && node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) record()->unguarded[REASON_GRAPH]++;
  return node_fits(node);
}

#define DEFINE_NODE(symbol, since, n, fits) \
  CUresult symbol(WORDS_##n) { return (fits) ? REAL(symbol)(PASS_##n) : CUDA_ERROR_INVALID_VALUE; }
GRAPH_NODES(DEFINE_NODE)

CUresult cuCtxSynchronize(void) {
  const struct wait wait = wait_begin(context_handle_of(NULL), NULL);
  return wait_end(wait, REAL(cuCtxSynchronize)());
}

CUresult cuCtxSynchronize_v2(CUcontext handle) {
  const struct wait wait = wait_begin(handle ? handle : context_handle_of(NULL), NULL);
  return wait_end(wait, REAL(cuCtxSynchronize_v2)(handle));
}

static CUresult wait_for_stream(cuStreamSynchronize_type *real, CUstream stream) {
  const struct wait wait = wait_begin(context_handle_of(stream), stream);
  return wait_end(wait, real(stream));
}

DEFINE_TWINS(cuStreamSynchronize, (CUstream stream), wait_for_stream(real, STREAM(stream)))
DEFINE_TWINS(cuStreamQuery, (CUstream stream), wait_for_stream(real, STREAM(stream)))

CUresult cuEventSynchronize(CUevent event) {
  const struct wait wait = wait_begin(NULL, NULL);
  return wait_end(wait, REAL(cuEventSynchronize)(event));
}

CUresult cuEventQuery(CUevent event) { return wait_end((struct wait){0}, REAL(cuEventQuery)(event)); }

DEFINE_TWINS(cuEventRecord, (CUevent event, CUstream stream), (delays_note_event(), real(event, STREAM(stream))))
DEFINE_TWINS(cuEventRecordWithFlags, (CUevent event, CUstream stream, unsigned flags),
             (delays_note_event(), real(event, STREAM(stream), flags)))
