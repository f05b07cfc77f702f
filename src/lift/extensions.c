// Instructions of extensions that LLVM has its own form for.
#include "lift/functions.h"
#include "lift/handlers.h"
#include "mapping/builtins/handles.h"

static const Encoding *encoding_of(const TypeInfo *type) {
  return type->opcode == SpvOpTypeVector ? type->element->encoding : type->encoding;
}

bool is_narrow_float(const TypeInfo *type) {
  const Encoding *encoding = encoding_of(type);
  return encoding && encoding->opcode == SpvOpTypeFloat && encoding->bits < 16;
}

// LLVM has no arithmetic on cooperative matrices, so all of it is calls.
Handler *matrix_handler(Lifter *lifter) {
  SpvOp opcode = lifter->at->opcode;
  bool converts = opcode >= SpvOpConvertFToU && opcode <= SpvOpFConvert;
  if (!converts && (opcode < SpvOpBitcast || opcode > SpvOpMatrixTimesScalar) &&
      (opcode < SpvOpVectorExtractDynamic || opcode > SpvOpCompositeInsert))
    return NULL;
  bool extracts = opcode == SpvOpCompositeExtract || opcode == SpvOpVectorExtractDynamic;
  const TypeInfo *type = extracts ? type_at(lifter, 0) : result_type(lifter);
  if (type->opcode != SpvOpTypeCooperativeMatrixKHR && type->opcode != SpvOpTypeJointMatrixINTEL)
    return NULL;
  return converts && (is_narrow_float(type) || is_narrow_float(type_at(lifter, 0)))
             ? lift_recoding
             : lift_operation;
}

static void require_default_rounding(Lifter *lifter, const Encoding *to) {
  const Annotation *rounding =
      find_decoration(lifter, lifter->at->result, SpvDecorationFPRoundingMode);
  uint32_t usual = to->opcode == SpvOpTypeFloat ? SpvFPRoundingModeRTE : SpvFPRoundingModeRTZ;
  if (rounding && rounding->words[1] != usual)
    refuse(lifter, "no builtin converts between these types with this rounding");
}

// The translator mangles the narrowest integers as int.
Value lift_recoding(Lifter *lifter) {
  Ir *ir = lifter->ir;
  SpvOp opcode = lifter->at->opcode;
  Value arguments[3] = {value_at(lifter, 0)};
  Type from = type_of(arguments[0]), to = result_type(lifter)->llvm;
  Recoding recoding = {
      encoding_of(type_at(lifter, 0)), encoding_of(result_type(lifter)),
      .clamps =
          slice_starts_with(slice_of(spirv_find(&spirv_instructions, opcode)->name), "Clamp") ||
          find_decoration(lifter, lifter->at->result,
                          SpvDecorationSaturatedToLargestFloat8NormalConversionEXT) ||
          find_decoration(lifter, lifter->at->result, SpvDecorationSaturatedConversion),
      .is_stochastic = lifter->at->count > 1};
  if (!recoding.from || !recoding.to || lane_count(from) != lane_count(to) ||
      is_handle(from) != is_handle(to))
    refuse(lifter, "no builtin converts between these types");
  require_default_rounding(lifter, recoding.to);
  SourceType types[3] = {source_type_of(
      ir, !is_handle(from) && lane_bits(ir, from) < 8 ? shaped_like(from, ir->i32) : from, true)};
  size_t count = MIN(lifter->at->count, COUNT_OF(arguments));
  for (uint32_t i = 1; i < count; i++) {
    arguments[i] = value_at(lifter, i);
    types[i] = source_type_of_argument(ir, (Argument){arguments[i], .pointee = ir->i32}, true);
  }
  return build_external_call(
      ir, mangle(ir->scratch, recoding_name(ir->scratch, recoding), types, count, ""), to,
      arguments, count);
}

// A "__spirv_" call would take a narrow float for the integer that holds it.
Value lift_intel_conversion(Lifter *lifter) {
  const Encoding *to = encoding_of(result_type(lifter));
  return is_narrow_float(type_at(lifter, 0)) || (to && to->bits < 16) ? lift_recoding(lifter)
                                                                      : lift_operation(lifter);
}

// The call takes the message, whose type the instruction names first.
Value lift_abort(Lifter *lifter) {
  Value message = typed_at(lifter, 1, type_info_of(lifter, word_at(lifter, 0))->llvm);
  call_operation(lifter, &(Invoked){OP(AbortKHR), lifter->ir->void_type,
                                    .operands = &(Argument){message}, .count = 1});
  return lift_unreachable(lifter);
}

Value lift_fused(Lifter *lifter) {
  Value first = floats_at(lifter, 0), second = typed_at(lifter, 1, type_of(first));
  return with_fast_math(
      lifter, build_intrinsic(lifter->ir, "fma",
                              VALUES(first, second, typed_at(lifter, 2, type_of(first)))));
}

Value lift_freeze(Lifter *lifter) {
  return LLVMBuildFreeze(lifter->ir->builder, value_at(lifter, 0), "");
}

// A code of several letters is "^" and two, or "@", a count and that many. LLVM's parser takes the
// letters for granted.
static bool has_whole_codes(Slice constraints) {
  while (constraints.length) {
    Slice rest = slice_take_until(&constraints, ',');
    for (; rest.length; rest = slice_from(rest, 1)) {
      size_t count = rest.length > 1 ? (size_t)rest.start[1] - '0' : 0;
      if (rest.start[0] == '^' ? rest.length < 3
                               : rest.start[0] == '@' && (count - 1 > 8 || rest.length < count + 2))
        return false;
    }
  }
  return true;
}

Value lift_assembly(Lifter *lifter) {
  enum { TYPE, TARGET, STRINGS };
  const TypeInfo *type = type_info_of(lifter, word_at(lifter, TYPE));
  expect(lifter, type->opcode == SpvOpTypeFunction, "assembly must have a function's type");
  if (find_decoration(lifter, lifter->at->result, SpvDecorationClobberINTEL))
    refuse(lifter, "what assembly clobbers must be among its constraints, not in a decoration");
  uint32_t at = STRINGS;
  Slice text = instruction_string(lifter->parser, lifter->at, &at);
  Slice constraints = instruction_string(lifter->parser, lifter->at, &at);
  expect(lifter,
         has_whole_codes(constraints) &&
             accessor_suits_assembly(type->llvm, constraints.start, constraints.length),
         "the constraints don't suit the assembly's type");
  bool has_effects = find_decoration(lifter, lifter->at->result, SpvDecorationSideEffectsINTEL);
  Value assembly =
      LLVMGetInlineAsm(type->llvm, text.start, text.length, constraints.start, constraints.length,
                       has_effects, false, LLVMInlineAsmDialectATT, false);
  return define_as(lifter, DEFINED_ASSEMBLY, assembly, type);
}

Value lift_masked_access(Lifter *lifter) {
  Ir *ir = lifter->ir;
  unsigned first = lifter->at->opcode == SpvOpMaskedScatterINTEL;
  Type type = first ? type_of(value_at(lifter, 0)) : result_type(lifter)->llvm;
  Value pointers = value_at(lifter, first);
  expect(lifter,
         is_vector(type) && is_pointer(lane_type(type_of(pointers))) &&
             lane_count(type_of(pointers)) == lane_count(type),
         "the instruction takes a pointer for each lane");
  unsigned alignment = MAX(checked_alignment(lifter, word_at(lifter, first + 1)), 1U);
  Values arguments = {0};
  if (first)
    PUSH(ir->scratch, &arguments, value_at(lifter, 0));
  PUSH(ir->scratch, &arguments, pointers);
  if (MASKED_ALIGNMENT_IS_ARGUMENT)
    PUSH(ir->scratch, &arguments, constant_i32(ir, alignment));
  PUSH(ir->scratch, &arguments, typed_at(lifter, first + 2, shaped_like(type, ir->i1)));
  if (!first) {
    Type filling = type_of(value_at(lifter, 3));
    expect(lifter, filling == type || filling == lane_type(type),
           "the filling is of the wrong type");
    PUSH(ir->scratch, &arguments, build_splat(ir, value_at(lifter, 3), type));
  }
  Value call = build_overloaded(ir, first ? "masked.scatter" : "masked.gather",
                                TYPES(type, type_of(pointers)), arguments.items, arguments.count);
  if (!MASKED_ALIGNMENT_IS_ARGUMENT)
    LLVMAddCallSiteAttribute(
        call, first + 1,
        LLVMCreateEnumAttribute(ir->context, ir->attribute_kinds[ATTRIBUTE_ALIGN], alignment));
  return first ? NULL : call;
}

uint32_t join_continuations(Lifter *lifter, uint32_t next) {
  Parser *parser = lifter->parser;
  SpvOp continuation = spirv_continuation(parser->at.opcode);
  Words all = {0};
  while (continuation && next < lifter->globals_end &&
         (parser->words[next] & SpvOpCodeMask) == continuation) {
    Instruction more = parser_decode(parser, next);
    if (!all.count)
      words_append(lifter->ir->scratch, &all, parser->at.operands, parser->at.count);
    words_append(lifter->ir->scratch, &all, more.operands, more.count);
    parser->at.operands = all.items;
    parser->at.count = (uint32_t)all.count;
    next = instruction_end(parser, &more);
  }
  return next;
}
