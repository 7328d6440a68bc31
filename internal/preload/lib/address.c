#include "address.h"

#include "lock.h"
#include "pooled.h"
#include "process.h"

bool address_describe(CUdeviceptr address, struct place *place) {
  lock();
  const struct slot *slot = slots_find(&process_heap()->slots, address);
  if (slot) {
    *place = (struct place){.allocation.start = mapping_gap(&slot->mapping)};
    if (!slot->freed && address - slot->allocation.start < slot->allocation.size) {
      place->allocation = slot->allocation;
      if (slot->context && !slot->allocation.pool) place->context = slot->context->handle;
    }
  }
  unlock();
  return slot != NULL;
}

static bool holds(const struct allocation *allocation, CUdeviceptr start, size_t size) {
  return allocation->size > 0 && size <= allocation->start + allocation->size - start;
}

bool range_fits(CUdeviceptr start, size_t size) {
  struct place place;
  return size == 0 || !address_describe(start, &place) || holds(&place.allocation, start, size);
}

bool rows_fit(CUdeviceptr start, size_t pitch, size_t width, size_t rows) {
  return width == 0 || rows == 0 || range_fits(start, ((rows - 1) * pitch) + width);
}

static bool side_fits(CUdeviceptr start, size_t size) {
  struct place place;
  if (size == 0 || !address_describe(start, &place)) return true;
  if (!holds(&place.allocation, start, size)) return false;
  pooled_sees_copy(place.allocation.size, start - place.allocation.start, size);
  return true;
}

bool copy_fits(CUdeviceptr to, CUdeviceptr from, size_t size) { return side_fits(to, size) && side_fits(from, size); }

bool copies_fit(const CUdeviceptr *to, const CUdeviceptr *from, const size_t *sizes, size_t count) {
  if (!to || !from || !sizes) return true;
  for (size_t i = 0; i < count; i++) {
    if (!copy_fits(to[i], from[i], sizes[i])) return false;
  }
  return true;
}

static bool is_address(int memory_type) {
  return memory_type == CU_MEMORYTYPE_DEVICE || memory_type == CU_MEMORYTYPE_UNIFIED;
}

static bool side_2d_fits(const struct side_2d *side, const CUDA_MEMCPY2D *copy) {
  if (!is_address(side->memoryType)) return true;
  return rows_fit(side->device + (side->y * side->pitch) + side->x, side->pitch, copy->width, copy->height);
}

bool copy_2d_fits(const CUDA_MEMCPY2D *copy) {
  return !copy || (side_2d_fits(&copy->src, copy) && side_2d_fits(&copy->dst, copy));
}

// Returns how many rows lie from the first of a box to its last, in memory with so many rows to a layer.
static size_t rows_spanned(size_t layer, size_t height, size_t depth) {
  return height && depth ? ((depth - 1) * layer) + height : 0;
}

static bool side_3d_fits(const struct side_3d *side, const CUDA_MEMCPY3D *copy) {
  if (!is_address(side->memoryType)) return true;
  const CUdeviceptr start = side->device + (((side->z * side->height) + side->y) * side->pitch) + side->x;
  return rows_fit(start, side->pitch, copy->width, rows_spanned(side->height, copy->height, copy->depth));
}

bool copy_3d_fits(const CUDA_MEMCPY3D *copy) {
  return !copy || (side_3d_fits(&copy->src, copy) && side_3d_fits(&copy->dst, copy));
}

// Lengths are in elements. Between two addresses those are bytes, and to or from an array they are at least that.
static bool operand_fits(const CUmemcpy3DOperand *side, const CUDA_MEMCPY3D_BATCH_OP *copy) {
  if (side->type != CU_MEMCPY_OPERAND_TYPE_POINTER) return true;
  const size_t pitch = side->rowLength ? side->rowLength : copy->width;
  const size_t layer = side->layerHeight ? side->layerHeight : copy->height;
  return rows_fit(side->ptr, pitch, copy->width, rows_spanned(layer, copy->height, copy->depth));
}

bool copies_3d_fit(const CUDA_MEMCPY3D_BATCH_OP *copies, size_t count) {
  for (size_t i = 0; copies && i < count; i++) {
    if (!operand_fits(&copies[i].src, &copies[i]) || !operand_fits(&copies[i].dst, &copies[i])) return false;
  }
  return true;
}

bool set_node_fits(const CUDA_MEMSET_NODE_PARAMS *set) {
  return !set || rows_fit(set->dst, set->pitch, set->width * set->elementSize, set->height);
}

bool node_fits(const CUgraphNodeParams *node) {
  if (!node) return true;
  if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY) return copy_3d_fits(&node->copy.params);
  return node->type != CU_GRAPH_NODE_TYPE_MEMSET || set_node_fits(&node->set);
}
