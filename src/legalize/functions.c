// What functions show to the outside: memory passed by value, kernels' arguments, and addresses.
#include "legalize/legalizer.h"
#include "llvm/metadata.h"
#include "llvm/signature.h"

static void retype_parameter(Legalizer *legalizer, Value function, unsigned index,
                             Attribute which) {
  Ir *ir = legalizer->ir;
  LLVMAttributeRef attribute = function_attribute(ir, function, index, which);
  Type type = attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
  if (!type || !faults_of(legalizer, type) ||
      classify(legalizer->callees, function)->kind != CALLEE_FUNCTION)
    return;
  if (!function_attribute(ir, function, index, ATTRIBUTE_ALIGN))
    add_attribute(ir, function, index, ATTRIBUTE_ALIGN, LLVMABIAlignmentOfType(ir->layout, type));
  add_type_attribute(ir, function, index, which, storage_type(legalizer, type));
  map_add(ir->arena, &legalizer->retyped, KEY(function));
}

void retype_memory_attributes(Legalizer *legalizer, Value call) {
  static const Attribute copied[] = {ATTRIBUTE_BY_VALUE, ATTRIBUTE_STRUCT_RETURN, ATTRIBUTE_ALIGN};
  Value function = called_function(call);
  for (unsigned index = 1; index <= LLVMCountParams(function); index++) {
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
      LLVMAttributeRef attribute = function_attribute(legalizer->ir, function, index, copied[i]);
      if (attribute)
        LLVMAddCallSiteAttribute(call, index, attribute);
    }
  }
}

static void demote_kernel(Ir *ir, Value kernel) {
  LLVMSetLinkage(kernel, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(kernel, LLVMSPIRFUNCCallConv);
  Values calls = calls_of(ir->scratch, kernel);
  FOR_EACH (call, &calls)
    LLVMSetInstructionCallConv(*call, LLVMSPIRFUNCCallConv);
}

static void move_execution_modes(const Ir *ir, Value to, Value from) {
  Values listed = named_nodes(ir, ir->scratch, "spirv.ExecutionMode");
  FOR_EACH (node, &listed) {
    Values values = node_operands(ir->scratch, *node);
    if (values.count > 1 && values.items[0] == from)
      LLVMReplaceMDNodeOperandWith(*node, 0, LLVMValueAsMetadata(to));
  }
}

// The host passes an argument as the bytes that it has in memory. A kernel that takes an illegal
// type gets a new entry point, which receives those bytes and loads the value from them.
static void wrap_kernel(Legalizer *legalizer, Value kernel, Types types) {
  Ir *ir = legalizer->ir;
  bool is_legal = true;
  FOR_EACH (type, &types) {
    if (faults_of(legalizer, *type)) {
      *type = pointer_type(ir, SPACE_PRIVATE);
      is_legal = false;
    }
  }
  if (is_legal)
    return;
  input_load(legalizer->input, kernel);
  Value entry = redeclare_function(
      ir, kernel, LLVMFunctionType(ir->void_type, types.items, (unsigned)types.count, false));
  LLVMGlobalEraseMetadata(entry, metadata_kind(ir, "dbg"));
  demote_kernel(ir, kernel);
  move_execution_modes(ir, entry, kernel);
  build_at_end(ir, add_block(ir, entry));
  Values arguments = parameters_of(ir->scratch, entry);
  for (unsigned i = 0; i < arguments.count; i++) {
    Type type = LLVMTypeOf(LLVMGetParam(kernel, i));
    if (type == types.items[i])
      continue;
    unsigned alignment = LLVMABIAlignmentOfType(ir->layout, type);
    Type bytes = LLVMStructTypeInContext(ir->context, TYPES(storage_type(legalizer, type)), false);
    add_type_attribute(ir, entry, i + 1, ATTRIBUTE_BY_VALUE, bytes);
    add_attribute(ir, entry, i + 1, ATTRIBUTE_ALIGN, alignment);
    arguments.items[i] = build_load(ir, type, arguments.items[i], alignment);
  }
  build_return(ir, build_call(ir, kernel, arguments.items, arguments.count));
}

void legalize_interfaces(Legalizer *legalizer) {
  Ir *ir = legalizer->ir;
  FOR_EACH_FUNCTION (function, ir->module) {
    ir->function = function;
    Types types = parameter_types(ir->scratch, LLVMGlobalGetValueType(function));
    for (unsigned i = 0; i < types.count; i++) {
      if (is_pointer(types.items[i])) {
        retype_parameter(legalizer, function, i + 1, ATTRIBUTE_BY_VALUE);
        retype_parameter(legalizer, function, i + 1, ATTRIBUTE_STRUCT_RETURN);
      }
    }
    if (is_kernel(function) && !LLVMIsDeclaration(function))
      wrap_kernel(legalizer, function, types);
    arena_reset(ir->scratch);
  }
  ir->function = NULL;
}

// Core SPIR-V has no pointers to functions, so each function whose address is taken gets a number
// instead, and an indirect call switches over those of the right type.
Value function_number(Legalizer *legalizer, Value function) {
  enum { SPACING = 16 }; // so that the number is as aligned as an optimizer may assume
  Ir *ir = legalizer->ir;
  MapValue *number = map_place(ir->arena, &legalizer->numbers, KEY(function));
  if (!number->number) {
    PUSH(ir->arena, &legalizer->address_taken, function);
    number->number = SPACING * legalizer->address_taken.count;
  }
  return LLVMConstIntToPtr(constant_i32(ir, number->number), LLVMTypeOf(function));
}

static Value dispatcher_for(Legalizer *legalizer, Type call_type) {
  Ir *ir = legalizer->ir;
  Types given = parameter_types(ir->scratch, call_type);
  PUSH(ir->scratch, &given, ir->i32);
  Type type =
      LLVMFunctionType(LLVMGetReturnType(call_type), given.items, (unsigned)given.count, false);
  FOR_EACH (dispatcher, &legalizer->dispatchers)
    if (LLVMGlobalGetValueType(*dispatcher) == type)
      return *dispatcher;
  Value dispatcher = LLVMAddFunction(ir->module, "ferry.dispatch", type);
  LLVMSetLinkage(dispatcher, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(dispatcher, LLVMSPIRFUNCCallConv);
  PUSH(ir->arena, &legalizer->dispatchers, dispatcher);
  map_put(ir->arena, &legalizer->first_callers, KEY(dispatcher), ir->function);
  return dispatcher;
}

Value lower_indirect_call(Legalizer *legalizer, Value call) {
  Ir *ir = legalizer->ir;
  Type type = LLVMGetCalledFunctionType(call);
  if (LLVMIsFunctionVarArg(type))
    ir_refuse(ir, "SPIR-V has no calls with variable arguments, printf aside");
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  Value address = LLVMGetCalledValue(call);
  if (address_space(address) == SPACE_GENERIC)
    address = build_space_cast(ir, address, address_space(ir->function));
  PUSH(ir->scratch, &arguments, build_cast(ir, LLVMPtrToInt, address, ir->i32));
  return build_call(ir, dispatcher_for(legalizer, type), arguments.items, arguments.count);
}

static Values candidates_for(Legalizer *legalizer, Value dispatcher) {
  Ir *ir = legalizer->ir;
  Type own_type = LLVMGlobalGetValueType(dispatcher);
  Types types = parameter_types(ir->scratch, own_type);
  Type wanted =
      LLVMFunctionType(LLVMGetReturnType(own_type), types.items, (unsigned)types.count - 1, false);
  Values candidates = {0};
  FOR_EACH (function, &legalizer->address_taken)
    if (LLVMGlobalGetValueType(*function) == wanted && !is_kernel(*function))
      PUSH(ir->scratch, &candidates, *function);
  if (!candidates.count) {
    ir->function = map_get(&legalizer->first_callers, KEY(dispatcher)).pointer;
    ir_refuse(ir,
              "an indirect call of type '%s' can't reach any function of this module, and "
              "function pointers don't cross modules",
              ir_type_text(ir, wanted));
  }
  return candidates;
}

// Any other number is undefined, so the first candidate serves as the default.
void define_dispatcher(Legalizer *legalizer, Value dispatcher) {
  Ir *ir = legalizer->ir;
  Values candidates = candidates_for(legalizer, dispatcher);
  Values arguments = parameters_of(ir->scratch, dispatcher);
  Value number = POP(&arguments), choice = NULL;
  build_at_end(ir, add_block(ir, dispatcher));
  FOR_EACH (function, &candidates) {
    Block block = add_block(ir, dispatcher);
    if (choice)
      LLVMAddCase(choice, constant_i32(ir, map_get(&legalizer->numbers, KEY(*function)).number),
                  block);
    else
      choice = LLVMBuildSwitch(ir->builder, number, block, 0);
    build_at_end(ir, block);
    build_return(ir, build_call(ir, *function, arguments.items, arguments.count));
  }
}
