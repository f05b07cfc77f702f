#include "lift/functions.h"
#include "lift/handlers.h"

static bool takes_float(SpvOp opcode) {
  return opcode <= SpvOpConvertFToS || opcode == SpvOpFConvert;
}

static bool gives_float(SpvOp opcode) {
  return opcode == SpvOpConvertSToF || opcode == SpvOpConvertUToF || opcode == SpvOpFConvert;
}

NameParts conversion_parts(Lifter *lifter) {
  bool from_float = takes_float(lifter->at->opcode), to_float = gives_float(lifter->at->opcode);
  uint32_t id = lifter->at->result;
  const Annotation *rounding = find_decoration(lifter, id, SpvDecorationFPRoundingMode);
  NameParts parts = {.is_rounded = rounding && (from_float || to_float)};
  parts.rounding = parts.is_rounded ? rounding->words[1] : SpvFPRoundingModeRTE;
  parts.saturates = !to_float && (lifter->at->opcode > SpvOpFConvert ||
                                  find_decoration(lifter, id, SpvDecorationSaturatedConversion));
  return parts;
}

// OpenCL C converts vectors only through builtins, and so does anything that rounds or saturates.
Value lift_conversion(Lifter *lifter) {
  Ir *ir = lifter->ir;
  SpvOp opcode = lifter->at->opcode;
  bool from_float = takes_float(opcode), to_float = gives_float(opcode);
  Value source = value_at(lifter, 0);
  Type from = type_of(source), to = result_type(lifter)->llvm;
  if ((from_float && is_narrow_float(type_at(lifter, 0))) ||
      (to_float && is_narrow_float(result_type(lifter))))
    return lift_recoding(lifter);
  expect(lifter,
         (from_float ? is_float : is_integer)(lane_type(from)) &&
             (to_float ? is_float : is_integer)(lane_type(to)) &&
             lane_count(from) == lane_count(to),
         "the conversion doesn't suit its types");
  Invoked invoked = {opcode, to, conversion_parts(lifter), &(Argument){source}, 1};
  bool is_plain = !invoked.parts.is_rounded && !invoked.parts.saturates;
  if (!is_plain)
    return call_operation(lifter, &invoked);
  Value call =
      is_vector(to) && !lifter->is_folding ? build_opencl_call(&lifter->namer, &invoked) : NULL;
  if (call)
    return call;
  if (from_float != to_float) {
    static const LLVMOpcode opcodes[] = {LLVMFPToUI, LLVMFPToSI, LLVMSIToFP, LLVMUIToFP};
    return build_cast(ir, opcodes[opcode - SpvOpConvertFToU], source, to);
  }
  if (!to_float)
    return build_resize(ir, source, to, opcode == SpvOpSConvert);
  if (from != to && lane_bits(ir, from) == lane_bits(ir, to)) // half and bfloat
    source = build_cast(ir, LLVMFPExt, source, shaped_like(from, ir->f32));
  return from == to ? source : with_fast_math(lifter, LLVMBuildFPCast(ir->builder, source, to, ""));
}

Value lift_pointer_conversion(Lifter *lifter) {
  Ir *ir = lifter->ir;
  SpvOp opcode = lifter->at->opcode;
  const TypeInfo *to = result_type(lifter);
  expect(lifter, to->opcode == (opcode == SpvOpConvertPtrToU ? SpvOpTypeInt : SpvOpTypePointer),
         "the conversion doesn't suit its types");
  if (opcode == SpvOpConvertUToPtr)
    return LLVMBuildIntToPtr(ir->builder, integer_at(lifter, 0), to->llvm, "");
  // The translator also compares handles by their addresses.
  Value source = value_at(lifter, 0);
  expect(lifter, is_pointer(type_of(source)), "%%%u is not a pointer", word_at(lifter, 0));
  return derived_pointer(lifter, 0, LLVMBuildPointerCast(ir->builder, source, to->llvm, ""));
}

static unsigned reinterpretable_bits(const Ir *ir, Type type) {
  return is_aggregate(type) ? 0 : lane_bits(ir, type) * lane_count(type);
}

Value lift_bitcast(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Value source = value_at(lifter, 0);
  Type from = type_of(source), to = result_type(lifter)->llvm;
  if (from == to || (is_pointer(to) && type_at(lifter, 0)->is_stand_in))
    return derived_pointer(lifter, 0, source);
  expect(lifter,
         reinterpretable_bits(ir, from) &&
             reinterpretable_bits(ir, from) == reinterpretable_bits(ir, to),
         "the two types don't have the same number of bits");
  if (is_pointer(from) && is_pointer(to))
    return LLVMBuildPointerCast(ir->builder, source, to, "");
  if (is_pointer(from))
    source = LLVMBuildPtrToInt(ir->builder, source, ir->size_type, "");
  return build_bitcast(ir, source, to);
}
