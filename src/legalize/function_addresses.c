// Core SPIR-V has no pointers to functions, so each function whose address is taken gets a number
// instead. The numbers mean nothing to another module, which takes the real addresses of
// SPV_INTEL_function_pointers. In a module that is read one function at a time, and so can't have
// its calls routed, an indirect call switches over all functions of its type.
#include "legalize/points_to.h"

enum { SPACING = 16 }; // of the numbers, which are then as aligned as an optimizer may assume

static bool is_import(Legalizer *legalizer, Value global) {
  if (!LLVMIsDeclaration(global) || !name_of(global).length)
    return false;
  return LLVMIsAFunction(global) ? classify(legalizer->callees, global)->kind == CALLEE_FUNCTION
                                 : !builtin_variable_named(name_of(global));
}

static bool is_shared_definition(Value global) {
  return LLVMGetLinkage(global) == LLVMLinkOnceODRLinkage ||
         LLVMGetLinkage(global) == LLVMWeakODRLinkage;
}

// A linker must not put another module's copy, with that module's numbers, in place of ours.
static void stop_sharing(Value global) {
  bool has_identity = LLVMIsAGlobalVariable(global) &&
                      (!LLVMIsGlobalConstant(global) || !LLVMGetUnnamedAddress(global));
  bool is_needed_outside = has_identity || LLVMGetLinkage(global) == LLVMWeakODRLinkage;
  LLVMSetLinkage(global, is_needed_outside ? LLVMExternalLinkage : LLVMInternalLinkage);
}

typedef struct {
  Values boundary; // what other modules define or use
  Values shared;   // what a linker may take from any module
} Symbols;

// Without the extension a module that imports an address is refused, so exports can't get one.
static void sort_symbol(Legalizer *legalizer, Symbols *symbols, Value global) {
  const Target *target = legalizer->target;
  Arena *scratch = legalizer->ir->scratch;
  if (is_import(legalizer, global) ||
      (target_allows(target, EXTENSION_INTEL_function_pointers) && is_exported(global)))
    PUSH(scratch, &symbols->boundary, global);
  if (target_allows(target, EXTENSION_KHR_linkonce_odr) && is_shared_definition(global))
    PUSH(scratch, &symbols->shared, global);
}

bool takes_any_address(const Ir *ir) {
  FOR_EACH_FUNCTION (function, ir->module)
    if (is_address_taken(function))
      return true;
  return false;
}

// A function or an indirect call whose address may also be known beyond these symbols, or NULL.
static Value find_crossing_address(Legalizer *legalizer, Values boundary) {
  PointsTo *analysis = analyze_pointers(legalizer, boundary);
  FOR_EACH_FUNCTION (function, legalizer->ir->module)
    if (is_address_taken(function) && is_foreign(analysis, function))
      return function;
  Values calls = indirect_calls(legalizer->ir);
  FOR_EACH (call, &calls)
    if (is_foreign(analysis, LLVMGetCalledValue(*call)))
      return *call;
  return NULL;
}

void choose_function_addresses(Program *program) {
  Legalizer *legalizer = program->legalizer;
  Ir *ir = legalizer->ir;
  const Target *target = legalizer->target;
  bool is_allowed = target_allows(target, EXTENSION_INTEL_function_pointers);
  legalizer->has_function_pointers = target_prefers(target, EXTENSION_INTEL_function_pointers);
  Symbols symbols = {0};
  FOR_EACH_FUNCTION (function, ir->module) {
    legalizer->has_function_pointers |=
        is_allowed && accessor_string_attribute(function, "referenced-indirectly");
    sort_symbol(legalizer, &symbols, function);
  }
  FOR_EACH_GLOBAL (global, ir->module)
    sort_symbol(legalizer, &symbols, global);
  if (legalizer->has_function_pointers || !target->links || program->options->is_whole_program ||
      (!symbols.boundary.count && !symbols.shared.count))
    return;

  input_load_all(legalizer->input);
  bool takes_address = takes_any_address(ir);
  // With no address of its own a module's indirect call can only be for another module's.
  Value crossing = takes_address ? find_crossing_address(legalizer, symbols.boundary) : NULL;
  legalizer->has_function_pointers = is_allowed && (crossing || !takes_address);
  if (crossing && !is_allowed) {
    ir_locate(ir, crossing);
    ir_refuse(ir, "a function's address may pass between this module and another, which needs "
                  "--spirv-ext=+SPV_INTEL_function_pointers, or the modules to be linked first");
  }
  if (takes_address && !crossing)
    FOR_EACH (global, &symbols.shared)
      stop_sharing(*global);
}

Value function_number(Legalizer *legalizer, Value function) {
  Ir *ir = legalizer->ir;
  MapValue *number = map_place(ir->arena, &legalizer->numbers, KEY(function));
  if (!number->number) {
    PUSH(ir->arena, &legalizer->address_taken, function);
    number->number = SPACING * legalizer->address_taken.count;
  }
  return LLVMConstIntToPtr(constant_i32(ir, number->number), type_of(function));
}

// A flat module has its numbers in the generic space from the start, and others cast them there.
static Value build_number(Legalizer *legalizer, Value address) {
  Ir *ir = legalizer->ir;
  if (address_space(address) == SPACE_GENERIC && !legalizer->is_flat)
    address = build_space_cast(ir, address, address_space(ir->function));
  return build_cast(ir, LLVMPtrToInt, address, ir->i32);
}

Value build_is_function(Legalizer *legalizer, Value address, Value function) {
  Ir *ir = legalizer->ir;
  Value number = build_number(legalizer, address);
  return build_compare(ir, LLVMIntEQ, number, LLVMConstPtrToInt(function, ir->i32));
}

// A number is no address in private memory, to be cast to another space as one.
Value cast_function_number(Legalizer *legalizer, Value constant) {
  if (legalizer->has_function_pointers || opcode_of(constant) != LLVMAddrSpaceCast ||
      !LLVMIsAFunction(operand(constant, 0)) ||
      (address_space(constant) == SPACE_GENERIC && !legalizer->is_flat))
    return NULL;
  return LLVMConstIntToPtr(operand(function_number(legalizer, operand(constant, 0)), 0),
                           type_of(constant));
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
  Value dispatcher = add_internal_function(ir, "ferry.dispatch", type);
  // Intel's CPU runtime crashes after inlining one that returns an array.
  if (is_aggregate(LLVMGetReturnType(type)) || illegalities_of(legalizer, LLVMGetReturnType(type)))
    add_attribute(ir, dispatcher, LLVMAttributeFunctionIndex, ATTRIBUTE_NO_INLINE, 0);
  add_block(ir, dispatcher); // so that it has its turn, after all of the input's functions
  PUSH(ir->arena, &legalizer->dispatchers, dispatcher);
  map_put(ir->arena, &legalizer->first_callers, KEY(dispatcher), ir->function);
  return dispatcher;
}

Value lower_indirect_call(Legalizer *legalizer, Value call) {
  Ir *ir = legalizer->ir;
  Type type = LLVMGetCalledFunctionType(call);
  Value address = LLVMGetCalledValue(call);
  // Nothing can be there, so the call is never made.
  if (is_zero(address) || LLVMIsUndef(address) ||
      (legalizer->options->is_whole_program && legalizer->has_routed_calls))
    return type_of(call) == ir->void_type ? nothing(legalizer) : LLVMGetUndef(type_of(call));
  if (LLVMIsFunctionVarArg(type))
    ir_refuse(ir, "no function of the module takes variable arguments");
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  PUSH(ir->scratch, &arguments, build_number(legalizer, address));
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
              "an indirect call of type '%s' can't reach any function of this module, and one of "
              "another needs --spirv-ext=+SPV_INTEL_function_pointers",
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
  build_at_end(ir, LLVMGetEntryBasicBlock(dispatcher));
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
