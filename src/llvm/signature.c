#include "llvm/signature.h"

#include "llvm/nesting.h"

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
    if (type_of(before) == type_of(after))
      LLVMReplaceAllUsesWith(before, after);
  }
}

// It may now read memory that holds its arguments.
static void drop_memory_effects(const Ir *ir, Value function) {
  LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                 ir->attribute_kinds[ATTRIBUTE_MEMORY]);
}

Value retype_function(Ir *ir, Value function, Type type, unsigned kept) {
  Value twin = LLVMAddFunction(ir->module, "", type);
  accessor_take_identity(twin, function);
  accessor_take_body(twin, function);
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    Value before = LLVMGetParam(function, i);
    if (i >= kept) {
      accessor_clear_attributes(twin, i + 1);
      continue;
    }
    Value after = LLVMGetParam(twin, i);
    LLVMSetValueName2(after, name_of(before).start, name_of(before).length);
    accessor_set_type(before, type_of(after));
    LLVMReplaceAllUsesWith(before, after);
  }
  if (kept < LLVMCountParams(twin))
    drop_memory_effects(ir, twin);
  LLVMReplaceAllUsesWith(function, LLVMConstPointerCast(twin, type_of(function)));
  make_declaration(function);
  return twin;
}

Value replace_call(Ir *ir, Value call, Values arguments, unsigned kept) {
  build_before(ir, call);
  Value twin =
      LLVMBuildCall2(ir->builder, type_of_call(ir, type_of(call), arguments.items, arguments.count),
                     LLVMGetCalledValue(call), arguments.items, (unsigned)arguments.count, "");
  LLVMSetInstructionCallConv(twin, LLVMGetInstructionCallConv(call));
  for (unsigned index = LLVMAttributeReturnIndex; index <= kept; index++) {
    unsigned count = LLVMGetCallSiteAttributeCount(call, index);
    LLVMAttributeRef *attributes = NEW_ARRAY(ir->scratch, LLVMAttributeRef, count);
    LLVMGetCallSiteAttributes(call, index, attributes);
    for (unsigned i = 0; i < count; i++)
      LLVMAddCallSiteAttribute(twin, index, attributes[i]);
  }
  replace_instruction(ir, call, copy_fast_math(twin, call));
  return twin;
}

Value define_forwarder(Ir *ir, const char *name, Value function) {
  Value forwarder = LLVMAddFunction(ir->module, name, LLVMGlobalGetValueType(function));
  LLVMSetFunctionCallConv(forwarder, LLVMGetFunctionCallConv(function));
  copy_parameter_attributes(ir, forwarder, function);
  build_at_end(ir, add_block(ir, forwarder));
  Values arguments = parameters_of(ir->scratch, forwarder);
  build_return(ir, build_call(ir, function, arguments.items, arguments.count));
  return forwarder;
}

Type passed_in_memory(const Ir *ir, Value kernel, unsigned index) {
  LLVMAttributeRef found = function_attribute(ir, kernel, index + 1, ATTRIBUTE_BY_VALUE);
  if (!found)
    found = function_attribute(ir, kernel, index + 1, ATTRIBUTE_BY_REFERENCE);
  return found ? LLVMGetTypeAttributeValue(found) : NULL;
}

unsigned passed_alignment(const Ir *ir, Value kernel, unsigned index, Type type) {
  LLVMAttributeRef stated = function_attribute(ir, kernel, index + 1, ATTRIBUTE_ALIGN);
  return stated ? (unsigned)MIN(LLVMGetEnumAttributeValue(stated), 1U << 31)
                : LLVMABIAlignmentOfType(ir->layout, type);
}

// ---- Calls of another type ---------------------------------------------------------------------

static bool is_word(Type type) {
  return is_integer(type) || is_pointer(type);
}

// A float where an integer is expected would be in another register on any machine.
static bool is_convertible(const Ir *ir, Type from, Type to) {
  if (from == to || (is_word(from) && is_word(to)))
    return true;
  bool is_compound = is_aggregate(from) || is_vector(from) || is_aggregate(to) || is_vector(to);
  return is_compound && type_extent((Ir *)ir, from).depth <= DEEPEST_NESTING &&
         type_extent((Ir *)ir, to).depth <= DEEPEST_NESTING && LLVMTypeIsSized(from) &&
         LLVMTypeIsSized(to) && allocated_size(ir, from) == allocated_size(ir, to);
}

static Value convert(Ir *ir, Value value, Type type, bool is_signed) {
  Type from = type_of(value);
  if (from == type)
    return value;
  if (is_pointer(from) && is_pointer(type))
    return build_cast(ir, LLVMAddrSpaceCast, value, type);
  if (is_word(from) && is_word(type))
    return build_bitcast(
        ir, build_resize(ir, build_bits(ir, value), integer_like(ir, type), is_signed), type);
  Value slot = build_entry_alloca(ir, from);
  LLVMBuildStore(ir->builder, value, slot);
  return build_load(ir, type, slot, alignment_of(slot));
}

// Unoptimized code puts each parameter in a variable.
static bool is_ignored(Value parameter) {
  FOR_EACH_USE (use, parameter) {
    Value store = LLVMIsAStoreInst(LLVMGetUser(use));
    Value variable = store ? as_alloca(strip_pointer_casts(operand(store, 1))) : NULL;
    if (!variable || LLVMGetNextUse(LLVMGetFirstUse(variable)) ||
        LLVMGetNextUse(LLVMGetFirstUse(operand(store, 1))))
      return false;
  }
  return LLVMGetFirstBasicBlock(LLVMGetParamParent(parameter));
}

bool can_adapt_call(const Ir *ir, Type call_type, bool uses_result, Value function) {
  Types given = parameter_types(ir->scratch, call_type);
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    Value parameter = LLVMGetParam(function, i);
    if (i < given.count ? !is_convertible(ir, given.items[i], type_of(parameter))
                        : !is_ignored(parameter))
      return false;
  }
  return !uses_result || is_convertible(ir, LLVMGetReturnType(LLVMGlobalGetValueType(function)),
                                        LLVMGetReturnType(call_type));
}

Value build_adapted_call(Ir *ir, Value function, Values arguments, Type result) {
  Type type = LLVMGlobalGetValueType(function);
  Values passed = parameters_of(ir->scratch, function);
  for (unsigned i = 0; i < passed.count; i++)
    passed.items[i] = i < arguments.count
                          ? convert(ir, arguments.items[i], type_of(passed.items[i]),
                                    function_attribute(ir, function, i + 1, ATTRIBUTE_SIGN_EXTEND))
                          : LLVMConstNull(type_of(passed.items[i]));
  for (size_t i = passed.count; LLVMIsFunctionVarArg(type) && i < arguments.count; i++)
    PUSH(ir->scratch, &passed, arguments.items[i]);
  Value call = build_call(ir, function, passed.items, passed.count);
  if (result == ir->void_type)
    return call;
  return is_convertible(ir, type_of(call), result)
             ? convert(ir, call, result,
                       function_attribute(ir, function, LLVMAttributeReturnIndex,
                                          ATTRIBUTE_SIGN_EXTEND))
             : LLVMGetPoison(result);
}

Value adapted_call(Ir *ir, Value call) {
  Value function = called_function(call);
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  if (!can_adapt_call(ir, type_of_call(ir, type_of(call), arguments.items, arguments.count),
                      LLVMGetFirstUse(call), function))
    return NULL;
  build_before(ir, call);
  return build_adapted_call(ir, function, arguments, type_of(call));
}

Values fitting_calls(Ir *ir, Value function) {
  Values calls = calls_of(ir->scratch, function);
  FOR_EACH (call, &calls) {
    bool fits = LLVMGetCalledFunctionType(*call) == LLVMGlobalGetValueType(function);
    Value adapted = fits ? NULL : adapted_call(ir, *call);
    if (adapted)
      replace_instruction(ir, *call, adapted);
  }
  Values all = calls_of(ir->scratch, function), fitting = {0};
  FOR_EACH (call, &all)
    if (LLVMGetCalledFunctionType(*call) == LLVMGlobalGetValueType(function))
      PUSH(ir->scratch, &fitting, *call);
  return fitting;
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
