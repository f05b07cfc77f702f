#include "llvm/helper.h"

#include <llvm-c/DebugInfo.h>

static Value define_helper(Ir *ir, const char *name, Type type, HelperBody *body, const void *data,
                           Value call_site) {
  Value function = add_internal_function(ir, arena_format(ir->scratch, "ferry.%s", name), type);
  add_attribute(ir, function, LLVMAttributeFunctionIndex, ATTRIBUTE_NO_UNWIND, 0);
  LLVMMetadataRef location = LLVMGetCurrentDebugLocation2(ir->builder);
  build_at_end(ir, add_block(ir, function));
  body(ir, function, data);
  LLVMPositionBuilderBefore(ir->builder, call_site);
  LLVMSetCurrentDebugLocation2(ir->builder, location);
  return function;
}

Value call_helper(Ir *ir, Helpers *helpers, const char *name, HelperBody *body, const void *data,
                  Type result, const Value *arguments, size_t count) {
  Type *parameters = NEW_ARRAY(ir->scratch, Type, count);
  for (size_t i = 0; i < count; i++)
    parameters[i] = type_of(arguments[i]);
  Type type = LLVMFunctionType(result, parameters, (unsigned)count, false);
  FOR_EACH (helper, helpers)
    if (LLVMGlobalGetValueType(helper->function) == type && strcmp(helper->name, name) == 0)
      return build_call(ir, helper->function, arguments, count);

  // The C API can't tell the builder's position, so a placeholder keeps it.
  Block block = LLVMGetInsertBlock(ir->builder);
  Value placeholder = LLVMBuildFreeze(ir->builder, LLVMConstNull(ir->i1), "");
  Value function = define_helper(ir, name, type, body, data, placeholder);
  PUSH(ir->arena, helpers, (NamedHelper){arena_copy(ir->arena, name, strlen(name)), function});
  Value call = build_call(ir, function, arguments, count);
  LLVMMetadataRef location = LLVMGetCurrentDebugLocation2(ir->builder);
  LLVMPositionBuilder(ir->builder, block, next_in_block(placeholder));
  LLVMSetCurrentDebugLocation2(ir->builder, location);
  LLVMInstructionEraseFromParent(placeholder);
  return call;
}

// Returns `otherwise`, or nothing, unless the first parameter is true. Leaves the builder there.
static void return_unless_first(Ir *ir, Value function, Value otherwise) {
  Block taken = add_block(ir, function), skipped = add_block(ir, function);
  LLVMBuildCondBr(ir->builder, LLVMGetParam(function, 0), taken, skipped);
  build_at_end(ir, skipped);
  LLVMBuildRet(ir->builder, otherwise);
  build_at_end(ir, taken);
}

static void define_load_if(Ir *ir, Value function, const void *alignment) {
  Value otherwise = LLVMGetParam(function, 2);
  return_unless_first(ir, function, otherwise);
  LLVMBuildRet(ir->builder, build_load(ir, type_of(otherwise), LLVMGetParam(function, 1),
                                       *(const unsigned *)alignment));
}

Value build_load_if(Ir *ir, Helpers *helpers, Value condition, Value pointer, unsigned alignment,
                    Value otherwise) {
  if (as_constant_int(condition))
    return is_zero(condition) ? otherwise : build_load(ir, type_of(otherwise), pointer, alignment);
  return call_helper(ir, helpers, arena_format(ir->scratch, "load_if.align%u", alignment),
                     define_load_if, &alignment, type_of(otherwise),
                     VALUES(condition, pointer, otherwise));
}

static void define_store_if(Ir *ir, Value function, const void *alignment) {
  return_unless_first(ir, function, NULL);
  build_store(ir, LLVMGetParam(function, 1), LLVMGetParam(function, 2),
              *(const unsigned *)alignment);
  LLVMBuildRetVoid(ir->builder);
}

void build_store_if(Ir *ir, Helpers *helpers, Value condition, Value value, Value pointer,
                    unsigned alignment) {
  if (!as_constant_int(condition))
    call_helper(ir, helpers, arena_format(ir->scratch, "store_if.align%u", alignment),
                define_store_if, &alignment, ir->void_type, VALUES(condition, value, pointer));
  else if (!is_zero(condition))
    build_store(ir, value, pointer, alignment);
}

static void define_choice(Ir *ir, Value function, const void *data) {
  (void)data;
  return_unless_first(ir, function, LLVMGetParam(function, 2));
  LLVMBuildRet(ir->builder, LLVMGetParam(function, 1));
}

Value build_choice(Ir *ir, Helpers *helpers, Value condition, Value if_true, Value if_false) {
  return call_helper(ir, helpers, "choose", define_choice, NULL, type_of(if_true),
                     VALUES(condition, if_true, if_false));
}
