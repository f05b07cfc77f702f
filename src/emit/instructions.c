// Arithmetic, comparisons, conversions, vectors and aggregates, and the table of all instructions.
#include "emit/instructions.h"
#include "emit/control.h"
#include "emit/pointees.h"
#include "emit/properties.h"
#include "mapping/properties/attributes.h"

typedef struct {
  Operand (*emit)(Emitter *, Value);
  SpvOp opcode, for_booleans;
} Selection;

static const Selection *selection_of(Value instruction);

Id result_type_id(Emitter *emitter, Value value) {
  Type type = type_of(value);
  return is_pointer(type) ? inferred_type(emitter, value, LLVMGetPointerAddressSpace(type))
                          : value_type_id(emitter, type);
}

// Intel's GPU compiler, at least in version 1.0.12504, aborts on OpLogicalEqual, OpLogicalNotEqual
// and OpLogicalNot of vectors.
static Operand emit_equality_of_masks(Emitter *emitter, Type type, Id left, Id right, bool equal) {
  Id result = type_id(emitter, type);
  Id none = id_of(emitter, LLVMConstNull(type)), all = id_of(emitter, LLVMConstAllOnes(type));
  Id opposite = emit_value(emitter, SpvOpSelect, result, WORDS(right, none, all)).id;
  return emit_value(emitter, SpvOpSelect, result,
                    WORDS(left, equal ? right : opposite, equal ? opposite : right));
}

static Operand emit_binary_as(Emitter *emitter, Value instruction, SpvOp opcode) {
  Id left = id_of(emitter, operand(instruction, 0));
  Id right = id_of(emitter, operand(instruction, 1));
  if ((opcode == SpvOpLogicalEqual || opcode == SpvOpLogicalNotEqual) &&
      emitter->target->avoids_mask_equality && is_vector(type_of(instruction)))
    return emit_equality_of_masks(emitter, type_of(instruction), left, right,
                                  opcode == SpvOpLogicalEqual);
  return emit_value(emitter, opcode, value_type_id(emitter, type_of(instruction)),
                    WORDS(left, right));
}

static Operand emit_binary(Emitter *emitter, Value instruction) {
  const Selection *selection = selection_of(instruction);
  bool is_logic = selection->for_booleans && is_boolean(emitter->ir, type_of(instruction));
  return emit_binary_as(emitter, instruction,
                        is_logic ? selection->for_booleans : selection->opcode);
}

static Operand emit_wrapping(Emitter *emitter, Value instruction) {
  Operand result = emit_binary(emitter, instruction);
  if (!emitter->carries_no_wrap || !LLVMIsAInstruction(instruction))
    return result;
  if (LLVMGetNSW(instruction))
    builder_decorate(&emitter->builder, result.id, WORDS(SpvDecorationNoSignedWrap));
  if (LLVMGetNUW(instruction))
    builder_decorate(&emitter->builder, result.id, WORDS(SpvDecorationNoUnsignedWrap));
  return result;
}

static Operand emit_float_binary(Emitter *emitter, Value instruction) {
  SpvOp opcode = selection_of(instruction)->opcode;
  Operand result = emit_binary_as(emitter, instruction, opcode);
  if (emitter->target->forbids_contraction_per_instruction) {
    keep_association(emitter, instruction, result.id);
    return result;
  }
  LLVMFastMathFlags flags = LLVMGetFastMathFlags(instruction);
  if (flags || emitter->has_fast_math_defaults)
    emit_fast_math(emitter, instruction, result.id);
  Symbol *function = emitter->body.symbol;
  if (opcode != SpvOpFDiv)
    function->float_uses |= (opcode == SpvOpFMul ? USES_PRODUCT : USES_SUM) |
                            (flags & LLVMFastMathAllowContract ? 0 : USES_EXACTLY);
  return result;
}

// fmod is exact and defined for a zero divisor, as frem is. OpFRem is neither on every runtime.
static Operand emit_remainder(Emitter *emitter, Value instruction) {
  if (emitter->target->math == MATH_GLSL)
    return emit_binary_as(emitter, instruction, SpvOpFRem);
  Id left = id_of(emitter, operand(instruction, 0));
  Id right = id_of(emitter, operand(instruction, 1));
  Id type = value_type_id(emitter, type_of(instruction));
  return emit_value(emitter, SpvOpExtInst, type,
                    WORDS(instruction_set(emitter, OPERATION_OPENCL), OpenCLstd_Fmod, left, right));
}

static Operand emit_unary(Emitter *emitter, Value instruction) {
  Id source = id_of(emitter, operand(instruction, 0));
  return emit_value(emitter, selection_of(instruction)->opcode,
                    result_type_id(emitter, instruction), WORDS(source));
}

// SPIR-V's booleans are no numbers, so they are chosen between and compared with.
Operand emit_truth_as(Emitter *emitter, Id condition, Type type, int64_t if_true) {
  Id one = id_of(emitter, is_float(lane_type(type)) ? constant_float(type, (double)if_true)
                                                    : constant_signed(type, if_true));
  Id zero = id_of(emitter, LLVMConstNull(type));
  return emit_value(emitter, SpvOpSelect, value_type_id(emitter, type),
                    WORDS(condition, one, zero));
}

Operand emit_resized(Emitter *emitter, Operand number, Type type) {
  Id wanted = type_id(emitter, type);
  return number.type == wanted ? number
                               : emit_value(emitter, SpvOpUConvert, wanted, WORDS(number.id));
}

static Operand emit_extension(Emitter *emitter, Value cast) {
  if (!is_boolean(emitter->ir, operand_type(cast, 0)))
    return emit_unary(emitter, cast);
  int64_t truth = opcode_of(cast) == LLVMSExt || opcode_of(cast) == LLVMSIToFP ? -1 : 1;
  return emit_truth_as(emitter, id_of(emitter, operand(cast, 0)), type_of(cast), truth);
}

static Operand emit_truncation(Emitter *emitter, Value cast) {
  if (!is_boolean(emitter->ir, type_of(cast)))
    return emit_unary(emitter, cast);
  Operand source = operand_of(emitter, operand(cast, 0));
  Id one = id_of(emitter, constant_like(operand(cast, 0), 1));
  Id bit = emit_value(emitter, SpvOpBitwiseAnd, source.type, WORDS(source.id, one)).id;
  return emit_value(emitter, SpvOpIEqual, type_id(emitter, type_of(cast)), WORDS(bit, one));
}

// The pointer goes as the storage class that its address space has, wherever it really points.
static Operand address_of(Emitter *emitter, Value pointer, Type integer) {
  Id source = pointer_in(emitter, pointer, address_space(pointer)).id;
  return emit_value(emitter, SpvOpConvertPtrToU, type_id(emitter, integer), WORDS(source));
}

static Operand emit_pointer_to_integer(Emitter *emitter, Value cast) {
  return address_of(emitter, operand(cast, 0), type_of(cast));
}

static Operand emit_bitcast(Emitter *emitter, Value cast) {
  if (type_of(cast) == operand_type(cast, 0))
    return operand_of(emitter, operand(cast, 0));
  return emit_unary(emitter, cast);
}

static Operand emit_integer_comparison(Emitter *emitter, Value comparison) {
  const Ir *ir = emitter->ir;
  SpvOp opcode = predicate_to_spirv(LLVMGetICmpPredicate(comparison));
  Type type = operand_type(comparison, 0);
  if (is_boolean(emitter->ir, type))
    opcode = opcode == SpvOpIEqual ? SpvOpLogicalEqual : SpvOpLogicalNotEqual;
  if (!is_pointer(type))
    return emit_binary_as(emitter, comparison, opcode);
  Id left = address_of(emitter, operand(comparison, 0), ir->size_type).id;
  Id right = address_of(emitter, operand(comparison, 1), ir->size_type).id;
  return emit_value(emitter, opcode, type_id(emitter, ir->i1), WORDS(left, right));
}

static Operand emit_float_comparison(Emitter *emitter, Value comparison) {
  LLVMRealPredicate predicate = LLVMGetFCmpPredicate(comparison);
  if (predicate == LLVMRealPredicateFalse || predicate == LLVMRealPredicateTrue)
    return operand_of(emitter, constant_like(comparison, predicate == LLVMRealPredicateTrue));
  return emit_binary_as(emitter, comparison, predicate_to_spirv(predicate));
}

static Operand emit_select(Emitter *emitter, Value select) {
  Type type = type_of(select);
  Id result_type = result_type_id(emitter, select);
  Id condition = id_of(emitter, operand(select, 0));
  // Before SPIR-V 1.4 each lane needs a condition of its own.
  if (is_vector(type) && !is_vector(operand_type(select, 0))) {
    Words *lanes = scratch_words(emitter, lane_count(type));
    while (lanes->count < lanes->capacity)
      add_word(lanes, condition);
    condition =
        emit_value(emitter, SpvOpCompositeConstruct,
                   type_id(emitter, shaped_like(type, emitter->ir->i1)), lanes->items, lanes->count)
            .id;
  }
  Id if_true = id_as(emitter, operand(select, 1), result_type);
  Id if_false = id_as(emitter, operand(select, 2), result_type);
  return emit_value(emitter, SpvOpSelect, result_type, WORDS(condition, if_true, if_false));
}

// Each use of OpUndef may see another value, so a frozen one becomes zero.
static Operand emit_freeze(Emitter *emitter, Value freeze) {
  Value source = operand(freeze, 0);
  if (target_prefers(emitter->target, EXTENSION_KHR_poison_freeze) && !is_constant_value(source)) {
    Operand given = operand_of(emitter, source);
    return emit_value(emitter, SpvOpFreezeKHR, given.type, WORDS(given.id));
  }
  if (LLVMIsUndef(source) && !is_kind(type_of(source), LLVMTargetExtTypeKind))
    source = LLVMConstNull(type_of(source));
  return operand_of(emitter, source);
}

// An index past the end gives poison in LLVM, but is undefined behaviour in SPIR-V.
static Id lane_index_id(Emitter *emitter, Value index, unsigned lanes) {
  Operand given = operand_of(emitter, index);
  Id last = id_of(emitter, constant_like(index, lanes - 1));
  if (!(lanes & (lanes - 1)))
    return emit_value(emitter, SpvOpBitwiseAnd, given.type, WORDS(given.id, last)).id;
  Id fits =
      emit_value(emitter, SpvOpULessThan, type_id(emitter, emitter->ir->i1), WORDS(given.id, last))
          .id;
  return emit_value(emitter, SpvOpSelect, given.type, WORDS(fits, given.id, last)).id;
}

static Operand emit_lane_access(Emitter *emitter, Value access) {
  bool inserts = opcode_of(access) == LLVMInsertElement;
  Value index = operand(access, inserts ? 2 : 1);
  unsigned lanes = lane_count(operand_type(access, 0));
  Id type = value_type_id(emitter, type_of(access));
  Id vector = id_of(emitter, operand(access, 0));
  Id lane = inserts ? plain_id_of(emitter, operand(access, 1)) : 0;
  uint64_t known;
  if (constant_number(index, &known)) {
    uint32_t at = (uint32_t)MIN(known, lanes - 1);
    return inserts ? emit_value(emitter, SpvOpCompositeInsert, type, WORDS(lane, vector, at))
                   : emit_value(emitter, SpvOpCompositeExtract, type, WORDS(vector, at));
  }
  Id at = lane_index_id(emitter, index, lanes);
  return inserts ? emit_value(emitter, SpvOpVectorInsertDynamic, type, WORDS(vector, lane, at))
                 : emit_value(emitter, SpvOpVectorExtractDynamic, type, WORDS(vector, at));
}

static Operand emit_shuffle(Emitter *emitter, Value shuffle) {
  unsigned count = LLVMGetNumMaskElements(shuffle);
  Words *operands = scratch_words(emitter, (size_t)count + 2);
  add_word(operands, id_of(emitter, operand(shuffle, 0)));
  add_word(operands, id_of(emitter, operand(shuffle, 1)));
  for (unsigned i = 0; i < count; i++)
    add_word(operands, (uint32_t)LLVMGetMaskValue(shuffle, i)); // -1 is undefined in both
  return emit_value(emitter, SpvOpVectorShuffle, value_type_id(emitter, type_of(shuffle)),
                    operands->items, operands->count);
}

static Operand emit_member_access(Emitter *emitter, Value access) {
  unsigned count = LLVMGetNumIndices(access);
  Words *operands = scratch_words(emitter, (size_t)count + 2);
  if (LLVMIsAInsertValueInst(access))
    add_word(operands, plain_id_of(emitter, operand(access, 1)));
  add_word(operands, id_of(emitter, operand(access, 0)));
  words_append(emitter->ir->scratch, operands, LLVMGetIndices(access), count);
  return emit_value(emitter, selection_of(access)->opcode, value_type_id(emitter, type_of(access)),
                    operands->items, operands->count);
}

static const Selection selections[] = {
    [LLVMRet] = {emit_terminator},
    [LLVMBr] = {emit_terminator},
    [LLVMSwitch] = {emit_terminator},
    [LLVMUnreachable] = {emit_terminator},
    [LLVMPHI] = {emit_phi},
    [LLVMCall] = {emit_call},
    [LLVMAdd] = {emit_wrapping, SpvOpIAdd},
    [LLVMSub] = {emit_wrapping, SpvOpISub},
    [LLVMMul] = {emit_wrapping, SpvOpIMul},
    [LLVMShl] = {emit_wrapping, SpvOpShiftLeftLogical},
    [LLVMLShr] = {emit_binary, SpvOpShiftRightLogical},
    [LLVMAShr] = {emit_binary, SpvOpShiftRightArithmetic},
    [LLVMUDiv] = {emit_binary, SpvOpUDiv},
    [LLVMSDiv] = {emit_binary, SpvOpSDiv},
    [LLVMURem] = {emit_binary, SpvOpUMod},
    [LLVMSRem] = {emit_binary, SpvOpSRem},
    [LLVMAnd] = {emit_binary, SpvOpBitwiseAnd, SpvOpLogicalAnd},
    [LLVMOr] = {emit_binary, SpvOpBitwiseOr, SpvOpLogicalOr},
    [LLVMXor] = {emit_binary, SpvOpBitwiseXor, SpvOpLogicalNotEqual},
    [LLVMFNeg] = {emit_unary, SpvOpFNegate},
    [LLVMFAdd] = {emit_float_binary, SpvOpFAdd},
    [LLVMFSub] = {emit_float_binary, SpvOpFSub},
    [LLVMFMul] = {emit_float_binary, SpvOpFMul},
    [LLVMFDiv] = {emit_float_binary, SpvOpFDiv},
    [LLVMFRem] = {emit_remainder},
    [LLVMTrunc] = {emit_truncation, SpvOpUConvert},
    [LLVMZExt] = {emit_extension, SpvOpUConvert},
    [LLVMSExt] = {emit_extension, SpvOpSConvert},
    [LLVMUIToFP] = {emit_extension, SpvOpConvertUToF},
    [LLVMSIToFP] = {emit_extension, SpvOpConvertSToF},
    [LLVMFPToUI] = {emit_unary, SpvOpConvertFToU},
    [LLVMFPToSI] = {emit_unary, SpvOpConvertFToS},
    [LLVMFPTrunc] = {emit_unary, SpvOpFConvert},
    [LLVMFPExt] = {emit_unary, SpvOpFConvert},
    [LLVMPtrToInt] = {emit_pointer_to_integer},
    [LLVMPtrToAddr] = {emit_pointer_to_integer},
    [LLVMIntToPtr] = {emit_unary, SpvOpConvertUToPtr},
    [LLVMBitCast] = {emit_bitcast, SpvOpBitcast},
    [LLVMAddrSpaceCast] = {emit_space_cast},
    [LLVMICmp] = {emit_integer_comparison},
    [LLVMFCmp] = {emit_float_comparison},
    [LLVMSelect] = {emit_select},
    [LLVMFreeze] = {emit_freeze},
    [LLVMExtractElement] = {emit_lane_access},
    [LLVMInsertElement] = {emit_lane_access},
    [LLVMShuffleVector] = {emit_shuffle},
    [LLVMExtractValue] = {emit_member_access, SpvOpCompositeExtract},
    [LLVMInsertValue] = {emit_member_access, SpvOpCompositeInsert},
    [LLVMAlloca] = {emit_alloca},
    [LLVMLoad] = {emit_load},
    [LLVMStore] = {emit_store},
    [LLVMGetElementPtr] = {emit_address},
    [LLVMFence] = {emit_fence},
    [LLVMAtomicRMW] = {emit_atomic_update},
    [LLVMAtomicCmpXchg] = {emit_compare_exchange},
};

static const Selection *selection_of(Value instruction) {
  return &selections[opcode_of(instruction)];
}

Operand emit_instruction(Emitter *emitter, Value instruction, LLVMOpcode opcode) {
  if (opcode >= COUNT_OF(selections) || !selections[opcode].emit)
    ir_refuse(emitter->ir, "a device has no exceptions, computed jumps or variable arguments");
  return selections[opcode].emit(emitter, instruction);
}
