// Entry points.
#include "lift/budget.h"
#include "lift/decorations.h"
#include "lift/functions.h"
#include "lift/globals.h"
#include "lift/properties.h"
#include "llvm/signature.h"

// A kernel has one name and can't be called, so where that isn't enough another stands in front.
static Value kernel_for(Lifter *lifter, uint32_t id) {
  Ir *ir = lifter->ir;
  Value function = function_of(lifter, id);
  Definition *definition = definition_of(lifter, id);
  if (!definition->is_called)
    return function;
  pay_for_attributes(lifter, definition->type->count, definition->type->count);
  Value kernel = LLVMAddFunction(ir->module, "", definition->type->llvm);
  copy_parameter_attributes(ir, kernel, function);
  add_attribute(ir, kernel, LLVMAttributeFunctionIndex, ATTRIBUTE_CONVERGENT, 0);
  add_attribute(ir, kernel, LLVMAttributeFunctionIndex, ATTRIBUTE_NO_UNWIND, 0);
  lift_function_properties(lifter, kernel, id);
  build_at_end(ir, add_block(ir, kernel));
  Values arguments = parameters_of(ir->scratch, kernel);
  build_return(ir, build_lifted_call(lifter, function, arguments.items, arguments.count));
  return kernel;
}

static void lift_entry_point(Lifter *lifter, Map *kernels) {
  enum { MODEL, FUNCTION, NAME };
  Ir *ir = lifter->ir;
  if (word_at(lifter, MODEL) != SpvExecutionModelKernel)
    refuse(lifter, "the entry point is a shader, and only kernels can be read");
  uint32_t id = word_at(lifter, FUNCTION);
  Slice name = instruction_string(lifter->parser, lifter->at, &(uint32_t){NAME});
  Value kernel = kernel_for(lifter, id);
  expect(lifter, definition_of(lifter, id)->type->element->opcode == SpvOpTypeVoid,
         "a kernel can't return a value");
  expect(lifter, name.length && !slice_starts_with(name, "llvm."), "a kernel can't have this name");
  for (unsigned index = 1; index <= LLVMCountParams(kernel); index++)
    expect(lifter, !function_attribute(ir, kernel, index, ATTRIBUTE_STRUCT_RETURN),
           "a kernel can't return a value");
  LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
  LLVMSetValueName2(kernel, name.start, name.length);
  expect(lifter, slice_equals(name_of(kernel), name), "two symbols are named '%.*s'",
         SLICE_FORMAT(name));
  describe_arguments(lifter, kernel, id);
  if (kernel != function_of(lifter, id))
    lift_function_decorations(lifter, kernel, id);
  Values *same = map_record(ir->arena, kernels, id_key(lifter->parser, id), sizeof(Values));
  PUSH(ir->arena, same, kernel);
}

// The kernels that run as a program is loaded, or as it is unloaded.
typedef struct {
  Values entries;
  Map listed;
} Structors;

// SPIR-V doesn't order them, so all have the default priority.
static void add_structor(Lifter *lifter, Structors *list, Value kernel) {
  enum { DEFAULT_PRIORITY = 65535 };
  Ir *ir = lifter->ir;
  expect(lifter, !LLVMCountParams(kernel), "an initializer or finalizer can't have parameters");
  Value fields[] = {constant_i32(ir, DEFAULT_PRIORITY), kernel,
                    LLVMConstNull(pointer_type(ir, SPACE_PRIVATE))};
  if (map_add(ir->arena, &list->listed, KEY(kernel)))
    PUSH(ir->arena, &list->entries,
         LLVMConstStructInContext(ir->context, fields, COUNT_OF(fields), false));
}

static void lift_execution_modes(Lifter *lifter, const Map *kernels) {
  Structors constructors = {0}, destructors = {0};
  bool allows_contraction = true;
  FOR_EACH (offset, &lifter->execution_modes) {
    move_to(lifter, *offset);
    const Values *same = map_get(kernels, id_key(lifter->parser, word_at(lifter, 0))).pointer;
    expect(lifter, same, "%%%u is not an entry point", word_at(lifter, 0));
    uint32_t mode = word_at(lifter, 1);
    if (mode == SpvExecutionModeInitializer || mode == SpvExecutionModeFinalizer) {
      add_structor(lifter, mode == SpvExecutionModeInitializer ? &constructors : &destructors,
                   same->items[0]);
      continue;
    }
    spend(lifter, same->count);
    FOR_EACH (kernel, same)
      lift_execution_mode(lifter, *kernel);
    allows_contraction &=
        mode != SpvExecutionModeContractionOff && mode != SpvExecutionModeFPFastMathDefault;
  }
  add_appending_array(lifter->ir, "llvm.global_ctors", constructors.entries);
  add_appending_array(lifter->ir, "llvm.global_dtors", destructors.entries);
  const char *const contraction = "opencl.enable.FP_CONTRACT";
  if (allows_contraction && lifter->entry_points.count)
    LLVMGetOrInsertNamedMetadata(lifter->ir->module, contraction, strlen(contraction));
}

void lift_entry_points(Lifter *lifter) {
  Map kernels = {0};
  sort_texts(lifter->recorded.items, lifter->recorded.count);
  FOR_EACH (offset, &lifter->entry_points) {
    move_to(lifter, *offset);
    lift_entry_point(lifter, &kernels);
    arena_reset(lifter->ir->scratch);
  }
  lift_execution_modes(lifter, &kernels);
}

// Runtimes look for a kernel's local variables in the kernel itself, so a kernel that does nothing
// but call this function, which nothing else calls, takes its body.
void merge_into_kernel(Value function) {
  LLVMUseRef use = LLVMGetFirstUse(function);
  Value call = use && !LLVMGetNextUse(use) ? as_call(LLVMGetUser(use)) : NULL;
  Value kernel = call ? function_around(call) : NULL;
  if (!call || !is_kernel(kernel) || LLVMGetNextBasicBlock(LLVMGetEntryBasicBlock(kernel)) ||
      called_function(call) != function ||
      LLVMGlobalGetValueType(kernel) != LLVMGlobalGetValueType(function) ||
      LLVMGetPreviousInstruction(call) || !LLVMIsAReturnInst(next_in_block(call)))
    return;
  for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
    if (operand(call, i) != LLVMGetParam(kernel, i))
      return;
  LLVMDeleteBasicBlock(LLVMGetEntryBasicBlock(kernel));
  move_body(kernel, function);
  LLVMDeleteFunction(function);
}
