// Which of a kernel's buffers are only read, so that a driver may cache and reorder their loads.
// NonWritable speaks of the memory, and the host may pass one buffer for several arguments. So it
// isn't enough that nothing is written through the argument itself.
#include "logical/places.h"
#include "mapping/builtins/memory_model.h"

static bool is_plain_load(Value instruction) {
  return LLVMIsALoadInst(instruction) && !LLVMGetVolatile(instruction) &&
         !is_atomic_access(instruction);
}

void find_read_only_buffers(const Tracer *tracer) {
  Arena *scratch = tracer->program->ir->scratch;
  Map changing = {0}; // storages, and kernels that change one that is aliased
  FOR_EACH (access, &tracer->accesses) {
    if (is_plain_load(access->instruction))
      continue;
    FOR_EACH (root, &access->place->origin->roots) {
      map_add(scratch, &changing, KEY((*root)->storage));
      if ((*root)->storage->is_aliased)
        map_add(scratch, &changing, KEY(function_around(access->instruction)));
    }
  }
  FOR_EACH (access, &tracer->accesses) {
    bool aliases_change = map_get(&changing, KEY(function_around(access->instruction))).number;
    FOR_EACH (root, &access->place->origin->roots) {
      Storage *storage = (*root)->storage;
      if (storage->kind != STORAGE_BUFFER || map_get(&changing, KEY(storage)).number ||
          (storage->is_aliased && aliases_change))
        continue;
      storage->is_read_only = true;
      storage->is_aliased = false;
    }
  }
}
