// The constructors and destructors of globals, as SPIR-V's Initializer and Finalizer. Nothing
// orders several of those, so one kernel calls them all.
#include "front/front.h"
#include "llvm/build.h"
#include "llvm/metadata.h"

#include <stdlib.h>

typedef struct {
  uint64_t rank; // the priority, and then the place in the list
  Value function;
} Entry;

typedef VECTOR(Entry) Entries;

static int compare_entries(const void *left, const void *right) {
  uint64_t first = ((const Entry *)left)->rank, second = ((const Entry *)right)->rank;
  return (first > second) - (first < second);
}

// Destructors run in the opposite order.
static Entries read_entries(Ir *ir, Value list, bool is_reversed) {
  enum { PRIORITY, FUNCTION };
  Entries entries = {0};
  for (unsigned i = 0; list && i < operand_count(list); i++) {
    Value entry = operand(list, i);
    Value function = strip_pointer_casts(LLVMGetAggregateElement(entry, FUNCTION));
    uint64_t priority = 0;
    constant_number(LLVMGetAggregateElement(entry, PRIORITY), &priority);
    if (is_zero(function))
      continue;
    if (!LLVMIsAFunction(function) || LLVMCountParams(function))
      ir_refuse(ir, "a constructor or destructor must be a function without parameters");
    uint64_t rank = PAIR_KEY(priority, i);
    PUSH(ir->scratch, &entries, (Entry){is_reversed ? ~rank : rank, function});
  }
  if (entries.count)
    qsort(entries.items, entries.count, sizeof(Entry), compare_entries);
  return entries;
}

static Value kernel_for(Ir *ir, Entries entries, const char *name) {
  Value first = entries.items[0].function;
  if (entries.count == 1 && is_kernel(first) && !LLVMIsDeclaration(first))
    return first;
  Value kernel = LLVMAddFunction(ir->module, name, LLVMFunctionType(ir->void_type, NULL, 0, false));
  LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
  build_at_end(ir, add_block(ir, kernel));
  FOR_EACH (entry, &entries)
    LLVMSetInstructionCallConv(build_call(ir, entry->function, NULL, 0), LLVMSPIRFUNCCallConv);
  LLVMBuildRetVoid(ir->builder);
  return kernel;
}

void convert_constructors(Program *program) {
  Ir *ir = program->ir;
  static const struct {
    const char *list, *kernel;
    SpvExecutionMode mode;
  } kinds[] = {{"llvm.global_ctors", "ferry.initializer", SpvExecutionModeInitializer},
               {"llvm.global_dtors", "ferry.finalizer", SpvExecutionModeFinalizer}};
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    Value list = ir->at = LLVMGetNamedGlobal(ir->module, kinds[i].list);
    if (!list)
      continue;
    Entries entries =
        read_entries(ir, LLVMGetInitializer(list), kinds[i].mode == SpvExecutionModeFinalizer);
    ir->at = NULL;
    accessor_erase_global(list);
    if (entries.count)
      LLVMAddNamedMetadataOperand(ir->module, "spirv.ExecutionMode",
                                  make_node(ir, VALUES(kernel_for(ir, entries, kinds[i].kernel),
                                                       constant_i32(ir, kinds[i].mode))));
  }
}
