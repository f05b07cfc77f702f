// Conversions with rounding and saturation, which Vulkan lacks, and halves in memory.
#include "legalize/opencl/arithmetic.h"
#include "mapping/decorations/decorations.h"

typedef struct {
  LLVMOpcode opcode; // one that resizes may go either way
  Value value;
  Type type;
  bool saturates, changes_sign, is_rounded;
  Rounding rounding;
} Conversion;

static Rounding rounding_of(Ir *ir, uint64_t mode) {
  static const Rounding roundings[] = {[SpvFPRoundingModeRTE] = ROUND_TO_NEAREST,
                                       [SpvFPRoundingModeRTZ] = ROUND_TOWARD_ZERO,
                                       [SpvFPRoundingModeRTP] = ROUND_UPWARD,
                                       [SpvFPRoundingModeRTN] = ROUND_DOWNWARD};
  if (mode >= COUNT_OF(roundings))
    ir_reject(ir, "the rounding mode must be a constant from 0 to 3");
  return roundings[mode];
}

Value build_saturation(Ir *ir, Value value, bool is_signed, Type type, bool gives_signed) {
  Type source = type_of(value);
  unsigned from = lane_bits(ir, source), to = lane_bits(ir, type);
  if (is_signed && (!gives_signed || to < from)) {
    Value least = constant_bit_range(ir, source, gives_signed ? to - 1 : from, from);
    value = build_intrinsic(ir, "smax", VALUES(value, least));
  }
  if (to - gives_signed < from - is_signed)
    value = build_intrinsic(ir, is_signed ? "smin" : "umin",
                            VALUES(value, constant_bit_range(ir, source, 0, to - gives_signed)));
  return build_resize(ir, value, type, is_signed);
}

static Value to_integer(Ir *ir, Conversion conversion) {
  static const char *const names[] = {
      [ROUND_UPWARD] = "ceil", [ROUND_DOWNWARD] = "floor", [ROUND_TO_NEAREST] = "rint"};
  Value value = conversion.value;
  if (conversion.is_rounded && names[conversion.rounding])
    value = build_intrinsic(ir, names[conversion.rounding], &value, 1);
  if (!conversion.saturates)
    return build_cast(ir, conversion.opcode, value, conversion.type);
  return build_overloaded(ir, conversion.opcode == LLVMFPToSI ? "fptosi.sat" : "fptoui.sat",
                          TYPES(conversion.type, type_of(value)), &value, 1);
}

static bool is_exact(const Ir *ir, Type from, Type to) {
  unsigned bits = lane_bits(ir, from);
  return is_float(lane_type(from)) ? bits < lane_bits(ir, to)
                                   : bits <= float_format(ir, to).fraction_bits + 1;
}

// The device's own conversion rounds to nearest only under that execution mode.
static Value to_float(Legalizer *legalizer, Conversion conversion) {
  Ir *ir = legalizer->ir;
  Type source = type_of(conversion.value), type = conversion.type;
  bool is_usual = conversion.rounding == ROUND_TO_NEAREST &&
                  target_has(legalizer->target, FEATURE_RTE_16 + lane_bits(ir, type) / 32);
  if (source == type)
    return conversion.value;
  if (conversion.opcode == LLVMFPTrunc && is_exact(ir, source, type))
    conversion.opcode = LLVMFPExt;
  if (is_exact(ir, source, type) ||
      ((!conversion.is_rounded || is_usual) &&
       (conversion.opcode != LLVMFPTrunc || lane_bits(ir, source) > lane_bits(ir, type))))
    return build_cast(ir, conversion.opcode, conversion.value, type);
  if (conversion.opcode != LLVMFPTrunc)
    return build_soft_from_integer(ir, &legalizer->helpers, conversion.value,
                                   conversion.opcode == LLVMSIToFP, type, conversion.rounding);
  Value bits = build_soft_resize(ir, &legalizer->helpers, build_bits(ir, conversion.value), source,
                                 type, conversion.rounding);
  return build_bitcast(ir, bits, type);
}

// The decorations are taken off, since they aren't lost.
static Value convert(Legalizer *legalizer, Value instruction, Conversion conversion) {
  Ir *ir = legalizer->ir;
  Values listed = node_operands(ir->scratch, attached_node(ir, instruction, DECORATIONS_KEY));
  FOR_EACH (node, &listed) {
    Values operands = node_operands(ir->scratch, *node);
    uint64_t decoration = node_number(operands, 0, SpvDecorationMax);
    conversion.saturates |= decoration == SpvDecorationSaturatedConversion;
    conversion.is_rounded |= decoration == SpvDecorationFPRoundingMode;
    if (decoration == SpvDecorationFPRoundingMode)
      conversion.rounding = rounding_of(ir, node_number(operands, 1, UINT64_MAX));
  }
  if (listed.count)
    LLVMSetMetadata(instruction, metadata_kind(ir, DECORATIONS_KEY), NULL);
  if (is_float(lane_type(conversion.type)))
    return to_float(legalizer, conversion);
  if (is_float(lane_type(type_of(conversion.value))))
    return to_integer(ir, conversion);
  bool is_signed = conversion.opcode == LLVMSExt;
  return conversion.saturates ? build_saturation(ir, conversion.value, is_signed, conversion.type,
                                                 is_signed != conversion.changes_sign)
                              : build_resize(ir, conversion.value, conversion.type, is_signed);
}

enum { CHANGES_SIGN = 64 };

static Value convert_call(const Use *use) {
  NameParts parts = callee_of(use)->parts;
  bool changes_sign = use->variant & CHANGES_SIGN;
  Rounding rounding = parts.is_rounded ? rounding_of(use->ir, parts.rounding) : ROUND_TO_NEAREST;
  return convert(use->legalizer, use->call,
                 (Conversion){variant_opcode(use), use->arguments[0], use->type,
                              parts.saturates || changes_sign, changes_sign, parts.is_rounded,
                              rounding});
}

static bool is_guarded(Value cast) {
  LLVMUseRef use = LLVMGetFirstUse(cast);
  return !use || (!LLVMGetNextUse(use) && opcode_of(LLVMGetUser(use)) == LLVMFAdd &&
                  is_zero(operand(LLVMGetUser(use), 1)));
}

// Adding zero changes no converted integer, and keeps a driver from cancelling the rounding.
static Value guard_conversion(Legalizer *legalizer, Value cast) {
  Ir *ir = legalizer->ir;
  Type type = type_of(cast), source = operand_type(cast, 0);
  if (!target_has(legalizer->target, FEATURE_FOLDS_CONVERSIONS) || is_exact(ir, source, type) ||
      lacks_float_arithmetic(legalizer, type) || !has_arithmetic(legalizer, source) ||
      is_guarded(cast))
    return NULL;
  Value copy = build_cast(ir, instruction_opcode(cast), operand(cast, 0), type);
  return build(ir, LLVMFAdd, copy, LLVMConstNull(type));
}

static bool is_decorated(const Ir *ir, Value cast) {
  return LLVMHasMetadata(cast) && (lists_decoration(ir, cast, SpvDecorationFPRoundingMode) ||
                                   lists_decoration(ir, cast, SpvDecorationSaturatedConversion));
}

void lower_decorated_conversions(Program *program) {
  Ir *ir = program->ir;
  Legalizer *legalizer = program->legalizer;
  if (metadata_kind(ir, DECORATIONS_KEY) == NO_KIND)
    return;
  FOR_EACH_FUNCTION (function, ir->module) {
    arena_reset(ir->scratch);
    Values instructions = instructions_of(ir->scratch, ir->function = function);
    FOR_EACH (cast, &instructions) {
      LLVMOpcode opcode = instruction_opcode(*cast);
      if (opcode < LLVMTrunc || opcode > LLVMFPExt || !is_decorated(ir, *cast))
        continue;
      build_before(ir, ir->at = *cast);
      Value replacement = emulate_instruction(legalizer, *cast);
      ir->at = NULL;
      if (replacement)
        replace_instruction(ir, *cast, replacement);
    }
  }
  legalizer->helpers.count = 0; // inlining may delete them
}

Value emulate_cast(Legalizer *legalizer, Value cast) {
  Ir *ir = legalizer->ir;
  LLVMOpcode opcode = instruction_opcode(cast);
  Conversion conversion = {opcode, operand(cast, 0), type_of(cast), .rounding = ROUND_TO_NEAREST};
  if (is_decorated(ir, cast))
    return convert(legalizer, cast, conversion);
  if (opcode == LLVMSIToFP || opcode == LLVMUIToFP)
    return guard_conversion(legalizer, cast);
  Type source = operand_type(cast, 0);
  if (opcode != LLVMFPTrunc || lane_bits(ir, source) != 4 * lane_bits(ir, conversion.type))
    return NULL;
  // Drivers go through float, and so round twice.
  Value bits = build_soft_resize(ir, &legalizer->helpers, build_bits(ir, conversion.value), source,
                                 conversion.type, ROUND_TO_NEAREST);
  return build_bitcast(ir, bits, conversion.type);
}

static Type bfloats_like(const Use *use, Type integers) {
  if (lane_type(integers) != use->ir->i16)
    ir_reject(use->ir, "a bfloat's bits are an integer of 16");
  return shaped_like(integers, LLVMBFloatTypeInContext(use->ir->context));
}

static Value to_bfloat(const Use *use) {
  Type type = bfloats_like(use, use->type);
  return build_bits(use->ir, build_cast(use->ir, LLVMFPTrunc, use->arguments[0], type));
}

static Value from_bfloat(const Use *use) {
  Type type = bfloats_like(use, type_of(use->arguments[0]));
  return build_cast(use->ir, LLVMFPExt, build_bitcast(use->ir, use->arguments[0], type), use->type);
}

// ---- Loads and stores --------------------------------------------------------------------------

enum { HALVES = 64, ALIGNED = 128 };

// What is in memory. Halves are integers there, since these functions need no such type.
static Type stored_type(const Use *use, Type type) {
  return use->variant & HALVES ? shaped_like(type, use->ir->i16) : type;
}

// The offset is argument `at`, and the pointer the next.
static Value address_of(const Use *use, Type type, unsigned at, unsigned *alignment) {
  Ir *ir = use->ir;
  unsigned lanes = lane_count(type) + (use->variant & ALIGNED && lane_count(type) == 3);
  *alignment =
      alignment_at(128, allocated_size(ir, lane_type(type)) * (use->variant & ALIGNED ? lanes : 1));
  Value index = build_resize(ir, use->arguments[at], ir->size_type, false);
  index = build_with(ir, LLVMMul, index, lanes);
  return LLVMBuildGEP2(ir->builder, lane_type(type), use->arguments[at + 1], &index, 1, "");
}

static Value load(const Use *use) {
  Ir *ir = use->ir;
  Type type = stored_type(use, use->type);
  unsigned alignment;
  Value address = address_of(use, type, 0, &alignment);
  Value value = build_load(ir, type, address, alignment);
  return use->variant & HALVES
             ? LLVMBuildFPCast(ir->builder, build_half_to_float(ir, value), use->type, "")
             : value;
}

static Value store(const Use *use) {
  enum { MODE = 3 };
  Ir *ir = use->ir;
  Value value = use->arguments[0];
  Type type = type_of(value);
  if (use->variant & HALVES) {
    uint64_t mode =
        use->count > MODE ? constant_or(use->arguments[MODE], UINT64_MAX) : SpvFPRoundingModeRTE;
    value = build_soft_resize(ir, &use->legalizer->helpers, build_bits(ir, value), type,
                              LLVMHalfTypeInContext(ir->context), rounding_of(ir, mode));
  }
  unsigned alignment;
  Value address = address_of(use, stored_type(use, type), 1, &alignment);
  return build_store(ir, value, address, alignment);
}

const ArithmeticRow conversion_rows[] = {
    {OP(ConvertFToU), convert_call, OPCODE(FPToUI)},
    {OP(ConvertFToS), convert_call, OPCODE(FPToSI)},
    {OP(ConvertSToF), convert_call, OPCODE(SIToFP)},
    {OP(ConvertUToF), convert_call, OPCODE(UIToFP)},
    {OP(FConvert), convert_call, OPCODE(FPTrunc)},
    {OP(UConvert), convert_call, OPCODE(ZExt)},
    {OP(SConvert), convert_call, OPCODE(SExt)},
    {OP(SatConvertUToS), convert_call, OPCODE(ZExt) | CHANGES_SIGN},
    {OP(SatConvertSToU), convert_call, OPCODE(SExt) | CHANGES_SIGN},
    {OP(ConvertFToBF16INTEL), to_bfloat},
    {OP(ConvertBF16ToFINTEL), from_bfloat},

    {STD(Vloadn), load},
    {STD(Vload_half), load, HALVES},
    {STD(Vload_halfn), load, HALVES},
    {STD(Vloada_halfn), load, HALVES | ALIGNED},
    {STD(Vstoren), store},
    {STD(Vstore_half), store, HALVES},
    {STD(Vstore_half_r), store, HALVES},
    {STD(Vstore_halfn), store, HALVES},
    {STD(Vstore_halfn_r), store, HALVES},
    {STD(Vstorea_halfn), store, HALVES | ALIGNED},
    {STD(Vstorea_halfn_r), store, HALVES | ALIGNED},
    {0},
};
