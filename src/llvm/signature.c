#include "llvm/signature.h"

// Most attributes suit only one kind of type.
static void clear_changed_attributes(Ir *ir, Value holder, Type old_type, Type new_type) {
  Types before = parameter_types(ir->scratch, old_type);
  Types after = parameter_types(ir->scratch, new_type);
  if (LLVMGetReturnType(old_type) != LLVMGetReturnType(new_type))
    accessor_clear_attributes(holder, LLVMAttributeReturnIndex);
  for (unsigned i = 0; i < before.count; i++)
    if (before.items[i] != after.items[i])
      accessor_clear_attributes(holder, i + 1);
}

Value redeclare_function(Ir *ir, Value function, Type type) {
  Value twin = LLVMAddFunction(ir->module, "", type);
  accessor_take_identity(twin, function);
  clear_changed_attributes(ir, twin, LLVMGlobalGetValueType(function), type);
  return twin;
}

void move_body(Value to, Value from) {
  accessor_take_body(to, from);
  size_t count;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(from, &count);
  for (unsigned i = 0; i < count; i++)
    LLVMGlobalSetMetadata(to, LLVMValueMetadataEntriesGetKind(entries, i),
                          LLVMValueMetadataEntriesGetMetadata(entries, i));
  LLVMDisposeValueMetadataEntries(entries);
  LLVMGlobalClearMetadata(from);
  for (unsigned i = 0; i < LLVMCountParams(from); i++) {
    Value before = LLVMGetParam(from, i), after = LLVMGetParam(to, i);
    Slice name = name_of(before);
    if (name.length)
      LLVMSetValueName2(after, name.start, name.length);
    if (LLVMTypeOf(before) == LLVMTypeOf(after))
      LLVMReplaceAllUsesWith(before, after);
  }
}

void retype_call(Ir *ir, Value call, Value callee, Type result) {
  Type old_type = LLVMGetCalledFunctionType(call);
  Types parameters = parameter_types(ir->scratch, old_type);
  for (unsigned i = 0; i < parameters.count; i++)
    parameters.items[i] = operand_type(call, i);
  Type type = LLVMFunctionType(result, parameters.items, (unsigned)parameters.count,
                               LLVMIsFunctionVarArg(old_type));
  accessor_set_callee(call, type, callee);
  clear_changed_attributes(ir, call, old_type, type);
}

void copy_parameter_attributes(const Ir *ir, Value to, Value from) {
  for (unsigned index = LLVMAttributeReturnIndex; index <= LLVMCountParams(from); index++) {
    unsigned count = LLVMGetAttributeCountAtIndex(from, index);
    LLVMAttributeRef *attributes = NEW_ARRAY(ir->scratch, LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(from, index, attributes);
    for (unsigned i = 0; i < count; i++)
      LLVMAddAttributeAtIndex(to, index, attributes[i]);
  }
}
