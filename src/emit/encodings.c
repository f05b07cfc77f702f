// Floats of other encodings than IEEE 754's.
#include "emit/instructions.h"
#include "mapping/builtins/handles.h"

Id encoded_type_id(Emitter *emitter, const Encoding *encoding) {
  Ir *ir = emitter->ir;
  if (encoding->encoding != PLAIN_ENCODING)
    return builder_intern(&emitter->builder, SpvOpTypeFloat, 0,
                          WORDS(encoding->bits, encoding->encoding));
  if (encoding->opcode == SpvOpTypeInt)
    return value_type_id(emitter, integer_type(ir, encoding->bits));
  return value_type_id(emitter, encoding->bits == 16   ? LLVMHalfTypeInContext(ir->context)
                                : encoding->bits == 32 ? ir->f32
                                                       : ir->f64);
}

// Several narrow numbers may be packed into each of the integers that hold them.
static unsigned encoded_lanes(const Ir *ir, Type holder, const Encoding *encoding) {
  unsigned bits = is_handle(holder) ? 0 : lane_bits(ir, holder) * lane_count(holder);
  return bits % encoding->bits ? 0 : bits / encoding->bits;
}

static Id encoded_like(Emitter *emitter, Type holder, const Encoding *encoding) {
  Id lane = encoded_type_id(emitter, encoding);
  if (is_handle(holder)) {
    require_matrix_of(emitter, encoding);
    uint32_t operands[5] = {lane};
    for (unsigned i = 1; i < COUNT_OF(operands); i++)
      operands[i] = integer_id(emitter, handle_number(holder, i - 1));
    return builder_intern(&emitter->builder, SpvOpTypeCooperativeMatrixKHR, 0, operands,
                          COUNT_OF(operands));
  }
  unsigned lanes = encoded_lanes(emitter->ir, holder, encoding);
  return lanes == 1 ? lane : vector_type_id(emitter, lane, lanes);
}

// Core SPIR-V clamps to an integer, and SPV_EXT_float8 to its floats, by a decoration.
static SpvOp recoding_opcode(const Emitter *emitter, Recoding recoding) {
  bool to_integer = recoding.to->opcode == SpvOpTypeInt;
  bool clamps_itself = recoding.clamps && (to_integer || recoding.to->bits != 8);
  if (recoding.is_stochastic &&
      (recoding.from->opcode == SpvOpTypeInt || (to_integer && !recoding.clamps)))
    ir_refuse(emitter->ir, "SPIR-V has no such conversion with stochastic rounding");
  if (recoding.from->opcode == SpvOpTypeInt)
    return to_integer ? SpvOpSConvert : SpvOpConvertSToF;
  if (recoding.is_stochastic)
    return to_integer      ? SpvOpClampStochasticRoundFToSINTEL
           : clamps_itself ? SpvOpClampStochasticRoundFToFINTEL
                           : SpvOpStochasticRoundFToFINTEL;
  if (to_integer)
    return clamps_itself && target_prefers(emitter->target, EXTENSION_INTEL_fp_conversions)
               ? SpvOpClampConvertFToSINTEL
               : SpvOpConvertFToS;
  return clamps_itself ? SpvOpClampConvertFToFINTEL : SpvOpFConvert;
}

static bool has_recoding_arguments(Value call, Recoding recoding) {
  unsigned count = LLVMGetNumArgOperands(call);
  if (!recoding.is_stochastic)
    return count == 1;
  return (count == 2 || (count == 3 && is_pointer(operand_type(call, 2)))) &&
         is_integer(operand_type(call, 1));
}

Operand emit_recoding(Emitter *emitter, Value call, Recoding recoding) {
  Ir *ir = emitter->ir;
  Type to = type_of(call),
       from = has_recoding_arguments(call, recoding) ? operand_type(call, 0) : NULL;
  bool is_matrix = from && handle_opcode(from) == SpvOpTypeCooperativeMatrixKHR &&
                   handle_opcode(to) == handle_opcode(from);
  if (!is_matrix &&
      (!from || is_aggregate(from) || is_aggregate(to) || !encoded_lanes(ir, from, recoding.from) ||
       encoded_lanes(ir, from, recoding.from) != encoded_lanes(ir, to, recoding.to)))
    ir_reject(ir, "the conversion's argument and result don't hold the same number of values");
  Operand source = operand_of(emitter, operand(call, 0));
  uint32_t count = LLVMGetNumArgOperands(call);
  Id operands[3] = {emit_as_type(emitter, source, encoded_like(emitter, from, recoding.from)).id};
  if (count > 1)
    operands[1] = id_of(emitter, operand(call, 1));
  if (count > 2)
    operands[2] = pointer_to(emitter, operand(call, 2), type_id(emitter, ir->i32)).id;
  SpvOp opcode = recoding_opcode(emitter, recoding);
  Operand result =
      emit_value(emitter, opcode, encoded_like(emitter, to, recoding.to), operands, count);
  if (recoding.clamps && (opcode <= SpvOpFConvert || opcode == SpvOpStochasticRoundFToFINTEL))
    builder_decorate(&emitter->builder, result.id,
                     WORDS(recoding.to->opcode == SpvOpTypeFloat && recoding.to->bits == 8
                               ? SpvDecorationSaturatedToLargestFloat8NormalConversionEXT
                               : SpvDecorationSaturatedConversion));
  return emit_as_type(emitter, result, value_type_id(emitter, to));
}
