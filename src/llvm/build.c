#include "llvm/build.h"

#include <llvm-c/DebugInfo.h>

// A shuffle makes the splat without an array of lanes, for which these helpers have no arena.
static Value splat_constant(Type type, Value lane) {
  if (!is_vector(type))
    return lane;
  Type i32 = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
  Value single = LLVMConstVector(&lane, 1);
  return LLVMConstShuffleVector(single, single, LLVMConstNull(shaped_like(type, i32)));
}

Value constant(Type type, uint64_t value) {
  Type lane = lane_type(type);
  unsigned bits = LLVMGetIntTypeWidth(lane);
  if (bits < 64)
    value &= (UINT64_C(1) << bits) - 1;
  return splat_constant(type, LLVMConstInt(lane, value, false));
}

Value constant_signed(Type type, int64_t value) {
  return value < 0 ? LLVMConstNot(constant(type, ~(uint64_t)value))
                   : constant(type, (uint64_t)value);
}

Value constant_float(Type type, double value) {
  return splat_constant(type, LLVMConstReal(lane_type(type), value));
}

Value constant_bit_range(Ir *ir, Type type, unsigned from, unsigned to) {
  unsigned count = (lane_bits(ir, type) + 63) / 64;
  uint64_t *words = NEW_ARRAY(ir->scratch, uint64_t, count);
  for (unsigned bit = from; bit < to; bit++)
    words[bit / 64] |= UINT64_C(1) << bit % 64;
  return splat_constant(type, LLVMConstIntOfArbitraryPrecision(lane_type(type), count, words));
}

void build_before(Ir *ir, Value instruction) {
  LLVMPositionBuilderBefore(ir->builder, instruction);
  LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(instruction));
}

void build_at_end(Ir *ir, Block block) {
  LLVMPositionBuilderAtEnd(ir->builder, block);
  LLVMSetCurrentDebugLocation2(ir->builder, NULL);
}

Block add_block(Ir *ir, Value function) {
  return LLVMAppendBasicBlockInContext(ir->context, function, "");
}

void replace_operand(Value user, Value old, Value replacement) {
  for (unsigned i = 0; i < operand_count(user); i++)
    if (operand(user, i) == old)
      LLVMSetOperand(user, i, replacement);
}

void replace_instruction(Ir *ir, Value instruction, Value replacement) {
  if (type_of(instruction) != ir->void_type)
    LLVMReplaceAllUsesWith(instruction, replacement);
  if (ir->at == instruction)
    ir->at = NULL;
  LLVMInstructionEraseFromParent(instruction);
}

static bool is_all_ones(Value value) {
  return is_constant_value(value) && value == LLVMConstAllOnes(type_of(value));
}

static Value simplify(LLVMOpcode opcode, Value left, Value right) {
  switch (opcode) {
  case LLVMAdd:
  case LLVMOr:
  case LLVMXor:
    return is_zero(left) ? right : is_zero(right) ? left : NULL;
  case LLVMSub:
    return is_zero(right) ? left : NULL;
  case LLVMShl:
  case LLVMLShr:
  case LLVMAShr:
    return is_zero(left) || is_zero(right) ? left : NULL;
  case LLVMAnd:
    return is_zero(left) || is_all_ones(right)   ? left
           : is_zero(right) || is_all_ones(left) ? right
                                                 : NULL;
  case LLVMMul:
    return is_zero(left) || right == constant_like(left, 1) ? left : is_zero(right) ? right : NULL;
  default:
    return NULL;
  }
}

Value build(Ir *ir, LLVMOpcode opcode, Value left, Value right) {
  Value simple = simplify(opcode, left, right);
  return simple ? simple : LLVMBuildBinOp(ir->builder, opcode, left, right, "");
}

Value build_with(Ir *ir, LLVMOpcode opcode, Value left, uint64_t right) {
  return build(ir, opcode, left, constant_like(left, right));
}

Value build_not(Ir *ir, Value value) {
  return LLVMBuildNot(ir->builder, value, "");
}

Value build_negate(Ir *ir, Value value) {
  return build(ir, LLVMSub, constant_like(value, 0), value);
}

Value build_negate_if(Ir *ir, Value condition, Value value) {
  return is_zero(condition) ? value : build_select(ir, condition, build_negate(ir, value), value);
}

Value build_compare(Ir *ir, LLVMIntPredicate predicate, Value left, Value right) {
  if (predicate == LLVMIntULT && (left == right || is_zero(right)))
    return LLVMConstNull(shaped_like(type_of(left), ir->i1));
  return LLVMBuildICmp(ir->builder, predicate, left, right, "");
}

Value build_compare_with(Ir *ir, LLVMIntPredicate predicate, Value left, uint64_t right) {
  return build_compare(ir, predicate, left, constant_like(left, right));
}

Value build_compare_floats(Ir *ir, LLVMRealPredicate predicate, Value left, Value right) {
  return LLVMBuildFCmp(ir->builder, predicate, left, right, "");
}

Value build_is_negative(Ir *ir, Value value) {
  return build_compare_with(ir, LLVMIntSLT, value, 0);
}

Value build_select(Ir *ir, Value condition, Value if_true, Value if_false) {
  if (if_true == if_false || is_all_ones(condition))
    return if_true;
  if (is_zero(condition))
    return if_false;
  return LLVMBuildSelect(ir->builder, condition, if_true, if_false, "");
}

Value build_cast(Ir *ir, LLVMOpcode opcode, Value value, Type type) {
  // An address as a constant integer would make constant expressions of all that is built from it.
  if (opcode == LLVMPtrToInt && is_constant_value(value) && !is_zero(value))
    value = LLVMBuildFreeze(ir->builder, value, "");
  Value result = LLVMBuildCast(ir->builder, opcode, value, type, "");
  // The builder doesn't fold a change in the number of lanes, which depends on the byte order.
  Value folded = opcode == LLVMBitCast && LLVMIsAConstantExpr(result) &&
                         lane_bits(ir, type) % 8 == 0 && lane_bits(ir, type_of(value)) % 8 == 0
                     ? accessor_load_constant(value, type, 0, ir->layout)
                     : NULL;
  return folded ? folded : result;
}

Value build_bitcast(Ir *ir, Value value, Type type) {
  Type from = type_of(value);
  if (from == type)
    return value;
  if (is_pointer(lane_type(from)))
    value = build_cast(ir, LLVMPtrToInt, value, integer_like(ir, from));
  if (!is_pointer(lane_type(type)))
    return build_cast(ir, LLVMBitCast, value, type);
  value = build_cast(ir, LLVMBitCast, value, integer_like(ir, type));
  return build_cast(ir, LLVMIntToPtr, value, type);
}

Value build_bits(Ir *ir, Value value) {
  return build_bitcast(ir, value, integer_like(ir, type_of(value)));
}

Value build_resize(Ir *ir, Value value, Type type, bool is_signed) {
  return LLVMBuildIntCast2(ir->builder, value, type, is_signed, "");
}

Value build_resize_lanes(Ir *ir, Value value, unsigned bits, bool is_signed) {
  return build_resize(ir, value, shaped_like(type_of(value), integer_type(ir, bits)), is_signed);
}

Value build_space_cast(Ir *ir, Value pointer, unsigned space) {
  return build_cast(ir, LLVMAddrSpaceCast, pointer, pointer_type(ir, space));
}

Value build_lane(Ir *ir, Value vector, unsigned index) {
  if (!is_vector(type_of(vector)))
    return vector;
  return LLVMBuildExtractElement(ir->builder, vector, constant_i32(ir, index), "");
}

Value build_vector(Ir *ir, Type type, const Value *lanes) {
  if (!is_vector(type))
    return lanes[0];
  unsigned count = lane_count(type);
  Value *constants = NEW_ARRAY(ir->scratch, Value, count);
  for (unsigned i = 0; i < count; i++)
    constants[i] = is_constant_value(lanes[i]) ? lanes[i] : LLVMGetPoison(lane_type(type));
  Value vector = LLVMConstVector(constants, count);
  for (unsigned i = 0; i < count; i++)
    if (lanes[i] != constants[i])
      vector = LLVMBuildInsertElement(ir->builder, vector, lanes[i], constant_i32(ir, i), "");
  return vector;
}

Value build_splat(Ir *ir, Value value, Type shape) {
  if (!is_vector(shape) || is_vector(type_of(value)))
    return value;
  Value poison = LLVMGetPoison(shaped_like(shape, type_of(value)));
  Value first = LLVMBuildInsertElement(ir->builder, poison, value, constant_i32(ir, 0), "");
  return LLVMBuildShuffleVector(ir->builder, first, poison,
                                LLVMConstNull(shaped_like(shape, ir->i32)), "");
}

Value build_shuffle(Ir *ir, Value first, Value second, const int *mask, unsigned count) {
  Value *lanes = NEW_ARRAY(ir->scratch, Value, count);
  for (unsigned i = 0; i < count; i++)
    lanes[i] = mask[i] < 0 ? LLVMGetPoison(ir->i32) : constant_i32(ir, (unsigned)mask[i]);
  return LLVMBuildShuffleVector(ir->builder, first, second, LLVMConstVector(lanes, count), "");
}

Value build_member(Ir *ir, Value aggregate, unsigned index) {
  return LLVMBuildExtractValue(ir->builder, aggregate, index, "");
}

Value build_aggregate(Ir *ir, Type type, const Value *members, size_t count) {
  Value aggregate = count ? LLVMGetPoison(type) : LLVMConstNull(type);
  for (unsigned i = 0; i < count; i++)
    aggregate = LLVMBuildInsertValue(ir->builder, aggregate, members[i], i, "");
  return aggregate;
}

Value build_pair(Ir *ir, Value first, Value second) {
  Type type = LLVMStructTypeInContext(ir->context, TYPES(type_of(first), type_of(second)), false);
  return build_aggregate(ir, type, VALUES(first, second));
}

Value build_offset(Ir *ir, Value pointer, Value bytes) {
  if (is_zero(bytes))
    return build_splat(ir, pointer, type_of(bytes));
  return LLVMBuildGEP2(ir->builder, ir->i8, pointer, &bytes, 1, "");
}

Value build_offset_by(Ir *ir, Value pointer, uint64_t bytes) {
  return build_offset(ir, pointer, constant(bytes <= INT32_MAX ? ir->i32 : ir->size_type, bytes));
}

Value build_load(Ir *ir, Type type, Value pointer, unsigned alignment) {
  Value load = LLVMBuildLoad2(ir->builder, type, pointer, "");
  LLVMSetAlignment(load, alignment);
  return load;
}

Value build_store(Ir *ir, Value value, Value pointer, unsigned alignment) {
  Value store = LLVMBuildStore(ir->builder, value, pointer);
  LLVMSetAlignment(store, alignment);
  return store;
}

Value build_entry_alloca(Ir *ir, Type type) {
  Block entry = LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir->builder)));
  LLVMBuilderRef at_entry = LLVMCreateBuilderInContext(ir->context);
  LLVMPositionBuilder(at_entry, entry, LLVMGetFirstInstruction(entry));
  Value slot = LLVMBuildAlloca(at_entry, type, "");
  LLVMDisposeBuilder(at_entry);
  return slot;
}

Value build_volatile_copy(Ir *ir, Value value) {
  Value slot = build_entry_alloca(ir, type_of(value));
  LLVMSetVolatile(LLVMBuildStore(ir->builder, value, slot), true);
  Value copy = LLVMBuildLoad2(ir->builder, type_of(value), slot, "");
  LLVMSetVolatile(copy, true);
  return copy;
}

Value build_phi(Ir *ir, Value first, Block from) {
  Value phi = LLVMBuildPhi(ir->builder, type_of(first), "");
  add_incoming(phi, first, from);
  return phi;
}

void add_incoming(Value phi, Value value, Block from) {
  LLVMAddIncoming(phi, &value, &from, 1);
}

void build_return(Ir *ir, Value value) {
  LLVMBuildRet(ir->builder, type_of(value) == ir->void_type ? NULL : value);
}

Value build_call_as(Ir *ir, Type type, Value function, const Value *arguments, size_t count) {
  Value call = LLVMBuildCall2(ir->builder, type, function, (Value *)arguments, (unsigned)count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  return call;
}

Value build_call(Ir *ir, Value function, const Value *arguments, size_t count) {
  return build_call_as(ir, LLVMGlobalGetValueType(function), function, arguments, count);
}

Type type_of_call(Ir *ir, Type result, const Value *arguments, size_t count) {
  Type *parameters = NEW_ARRAY(ir->scratch, Type, count);
  for (size_t i = 0; i < count; i++)
    parameters[i] = type_of(arguments[i]);
  return LLVMFunctionType(result, parameters, (unsigned)count, false);
}

Value add_internal_function(Ir *ir, const char *name, Type type) {
  Value function = LLVMAddFunction(ir->module, name, type);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
  return function;
}

Value add_constant_variable(Ir *ir, Value initializer, unsigned alignment) {
  Value variable =
      LLVMAddGlobalInAddressSpace(ir->module, type_of(initializer), "", SPACE_CONSTANT);
  LLVMSetInitializer(variable, initializer);
  LLVMSetGlobalConstant(variable, true);
  LLVMSetLinkage(variable, LLVMPrivateLinkage);
  LLVMSetAlignment(variable, alignment);
  return variable;
}

Value external_function(Ir *ir, const char *name, Type type) {
  Value function = LLVMGetNamedFunction(ir->module, name);
  if (!function) {
    function = LLVMAddFunction(ir->module, name, type);
    LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
    add_attribute(ir, function, LLVMAttributeFunctionIndex, ATTRIBUTE_NO_UNWIND, 0);
  }
  return function;
}

Value build_external_call(Ir *ir, const char *name, Type result, const Value *arguments,
                          size_t count) {
  Type type = type_of_call(ir, result, arguments, count);
  return build_call_as(ir, type, external_function(ir, name, type), arguments, count);
}

Value build_overloaded(Ir *ir, const char *name, const Type *overloads, size_t overload_count,
                       const Value *arguments, size_t count) {
  Text full = {0};
  text_append(ir->scratch, &full, "llvm.", strlen("llvm."));
  text_append(ir->scratch, &full, name, strlen(name));
  unsigned id = LLVMLookupIntrinsicID(full.items, full.count);
  Value function = LLVMGetIntrinsicDeclaration(ir->module, id, (Type *)overloads, overload_count);
  return build_call(ir, function, arguments, count);
}

Value build_intrinsic(Ir *ir, const char *name, const Value *arguments, size_t count) {
  return build_overloaded(ir, name, TYPES(type_of(arguments[0])), arguments, count);
}

Value copy_fast_math(Value to, Value from) {
  if (LLVMIsAInstruction(to) && LLVMCanValueUseFastMathFlags(to) &&
      LLVMCanValueUseFastMathFlags(from))
    LLVMSetFastMathFlags(to, LLVMGetFastMathFlags(from));
  return to;
}
