// A consumer may refuse a function of more than 255 parameters ("Universal Limits"). So the last go
// in a struct on the caller's stack. A kernel keeps them all, since its host sets them one by one.
#include "legalize/legalizer.h"
#include "llvm/signature.h"

enum { KEPT = SPIRV_MOST_PARAMETERS - 1 };

static Type struct_of_rest(Legalizer *legalizer, Value function) {
  Ir *ir = legalizer->ir;
  Types types = parameter_types(ir->scratch, LLVMGlobalGetValueType(function));
  for (size_t i = KEPT; i < types.count; i++)
    if (!LLVMTypeIsSized(types.items[i]))
      ir_refuse(ir, "a parameter of the type %s must be among the first %d",
                ir_type_text(ir, types.items[i]), KEPT);
  Type rest =
      LLVMStructTypeInContext(ir->context, types.items + KEPT, (unsigned)types.count - KEPT, false);
  illegalities_of(legalizer, rest);
  return rest;
}

// What is passed by value is now the caller's to copy.
static void pack_arguments(Ir *ir, Value call, Type rest) {
  build_before(ir, call);
  Value memory = build_entry_alloca(ir, rest);
  for (unsigned i = KEPT; i < LLVMGetNumArgOperands(call); i++) {
    Value value = operand(call, i);
    LLVMAttributeRef copied = call_attribute(ir, call, i + 1, ATTRIBUTE_BY_VALUE);
    if (copied) {
      Type type = LLVMGetTypeAttributeValue(copied);
      Value copy = build_entry_alloca(ir, type);
      LLVMSetAlignment(copy, MAX(alignment_of(copy), argument_alignment(ir, call, i)));
      LLVMBuildMemCpy(ir->builder, copy, 1, value, 1,
                      constant(ir->size_type, allocated_size(ir, type)));
      value = build_space_cast(ir, copy, address_space(value));
    }
    LLVMBuildStore(ir->builder, value,
                   LLVMBuildStructGEP2(ir->builder, rest, memory, i - KEPT, ""));
  }
  Values arguments = operands_of(ir->scratch, call, KEPT);
  PUSH(ir->scratch, &arguments, memory);
  replace_call(ir, call, arguments, KEPT);
}

static void shorten(Legalizer *legalizer, Value function) {
  Ir *ir = legalizer->ir;
  Type rest = struct_of_rest(legalizer, ir->function = function);
  Values calls = direct_calls(legalizer, function);
  if (legalizer->has_function_pointers && is_address_taken(function))
    return;
  FOR_EACH (call, &calls)
    pack_arguments(ir, *call, rest);
  Type type = LLVMGlobalGetValueType(function);
  Types types = parameter_types(ir->scratch, type);
  types.items[KEPT] = pointer_type(ir, SPACE_PRIVATE);
  Value twin = retype_function(
      ir, function, LLVMFunctionType(LLVMGetReturnType(type), types.items, KEPT + 1, false), KEPT);
  if (LLVMIsDeclaration(twin))
    return;
  build_before(ir, first_code(twin));
  for (unsigned i = KEPT; i < types.count; i++) {
    Value place = LLVMBuildStructGEP2(ir->builder, rest, LLVMGetLastParam(twin), i - KEPT, "");
    LLVMReplaceAllUsesWith(LLVMGetParam(function, i),
                           LLVMBuildLoad2(ir->builder, member_type(rest, i - KEPT), place, ""));
  }
}

// Routers come last in the module, and so have their turn.
void shorten_signatures(Program *program) {
  FOR_EACH_FUNCTION (function, program->ir->module) {
    if (LLVMCountParams(function) <= SPIRV_MOST_PARAMETERS || is_kernel(function) ||
        is_leftover(function) || classify(program->callees, function)->kind != CALLEE_FUNCTION)
      continue;
    input_load_all(program->input);
    shorten(program->legalizer, function);
  }
}
