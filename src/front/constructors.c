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
static Entries read_entries(Ir *ir, Value list, bool is_reversed, Value first) {
  enum { PRIORITY, FUNCTION };
  Entries entries = {0};
  if (first)
    PUSH(ir->scratch, &entries, (Entry){0, first});
  for (unsigned i = 0; list && i < operand_count(list); i++) {
    Value entry = operand(list, i);
    Value function = strip_pointer_casts(LLVMGetAggregateElement(entry, FUNCTION));
    uint64_t priority = 0;
    constant_number(LLVMGetAggregateElement(entry, PRIORITY), &priority);
    if (is_zero(function))
      continue;
    if (!LLVMIsAFunction(function) || LLVMCountParams(function))
      ir_refuse(ir, "a constructor or destructor must be a function without parameters");
    uint64_t rank = PAIR_KEY(priority, i + 1);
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

// `first` runs before all entries, if it isn't NULL.
static void convert_list(Ir *ir, const char *name, Value first, const char *kernel,
                         SpvExecutionMode mode) {
  Value list = ir->at = LLVMGetNamedGlobal(ir->module, name);
  Entries entries = read_entries(ir, list ? LLVMGetInitializer(list) : NULL,
                                 mode == SpvExecutionModeFinalizer, first);
  ir->at = NULL;
  if (list)
    accessor_erase_global(list);
  if (entries.count)
    LLVMAddNamedMetadataOperand(
        ir->module, "spirv.ExecutionMode",
        make_node(ir, VALUES(kernel_for(ir, entries, kernel), constant_i32(ir, mode))));
}

void convert_constructors(Program *program) {
  convert_list(program->ir, "llvm.global_ctors", break_initializer_cycles(program),
               INITIALIZER_NAME, SpvExecutionModeInitializer);
  convert_list(program->ir, "llvm.global_dtors", define_exit(program), "ferry.finalizer",
               SpvExecutionModeFinalizer);
}
