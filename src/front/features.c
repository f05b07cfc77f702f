// What a shader's source asks of a device, as opposed to what the optimizer or Ferry has made of
// it.
//
// Integers of 8, 16 and 64 bits are optional features, and LLVM makes them out of 32-bit code: by
// narrowing a division, widening an index or copying a struct. A width is the source's own if it
// shows where the optimizer has no say: in shared memory, or in a call.
#include "front/front.h"
#include "llvm/nesting.h"

typedef struct {
  Program *program;
  Ir *ir;
  Map seen; // types
} Survey;

// Operations on a float's bits take the integer of its width.
static void note_type(Survey *survey, Type type) {
  if (!map_add(survey->ir->scratch, &survey->seen, KEY(type)))
    return;
  ir_check_depth(survey->ir, type_extent(survey->ir, type).depth);
  if (is_kind(type, LLVMTargetExtTypeKind) && LLVMGetTargetExtTypeNumTypeParams(type)) {
    Type content = LLVMGetTargetExtTypeTypeParam(type, 0);
    bool is_raw = content == LLVMArrayType2(survey->ir->i8, 0);
    if (!is_raw && !is_kind(content, LLVMTargetExtTypeKind))
      note_type(survey, content);
  } else if (is_aggregate(type)) {
    for (uint64_t i = 0; i < (is_struct(type) ? member_count(type) : 1); i++)
      note_type(survey, member_type(type, i));
  } else if (!is_pointer(lane_type(type))) {
    unsigned bits = lane_bits(survey->ir, type);
    survey->program->integer_widths |= bits == 8 || bits == 16 || bits == 64 ? bits : 0;
  }
}

static bool is_resource_call(Value function) {
  return slice_starts_with(name_of(function), "llvm.spv.resource.");
}

// LLVM's own intrinsics are what its optimizer writes.
static void note_signature(Survey *survey, Value function) {
  Type type = LLVMGlobalGetValueType(function);
  Slice name = name_of(function);
  if ((LLVMIsDeclaration(function) && !LLVMGetFirstUse(function)) ||
      (slice_starts_with(name, "llvm.") && !slice_starts_with(name, "llvm.spv.")))
    return;
  note_type(survey, LLVMGetReturnType(type));
  for (unsigned i = 0; !is_resource_call(function) && i < LLVMCountParams(function); i++)
    note_type(survey, type_of(LLVMGetParam(function, i)));
}

// The optimizer widens stores, but narrows none, and leaves atomics and whole aggregates alone.
static void note_widths(Survey *survey, Value instruction, LLVMOpcode opcode) {
  Type type = opcode == LLVMStore ? operand_type(instruction, 0) : type_of(instruction);
  bool is_access = opcode == LLVMLoad || opcode == LLVMStore;
  if (is_float(lane_type(type)) || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg ||
      (is_access &&
       (is_aggregate(type) || LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic)) ||
      (opcode == LLVMStore && lane_bits(survey->ir, type) < 32 &&
       address_space(operand(instruction, 1)) == SPACE_BUFFER))
    note_type(survey, type);
}

static bool computes(Value instruction, LLVMOpcode opcode) {
  if (opcode == LLVMCall)
    return called_function(instruction) && !is_resource_call(called_function(instruction));
  return opcode == LLVMFNeg || opcode == LLVMFCmp || opcode == LLVMFPExt || opcode == LLVMFPTrunc ||
         LLVMIsABinaryOperator(instruction);
}

unsigned preserved_widths(const Ir *ir, Value instruction) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  if (!operand_count(instruction) || !is_float(lane_type(operand_type(instruction, 0))) ||
      !computes(instruction, opcode))
    return 0;
  LLVMFastMathFlags waivers = LLVMFastMathNoNaNs | LLVMFastMathNoInfs |
                              (opcode == LLVMFCmp ? 0 : LLVMFastMathNoSignedZeros);
  if (LLVMCanValueUseFastMathFlags(instruction) &&
      (LLVMGetFastMathFlags(instruction) & waivers) == waivers)
    return 0;
  Type result = type_of(instruction);
  return lane_bits(ir, operand_type(instruction, 0)) |
         (is_float(lane_type(result)) ? lane_bits(ir, result) : 0);
}

static void survey_function(Survey *survey, Value function) {
  unsigned preserved = 0;
  note_signature(survey, function);
  FOR_EACH_BLOCK (block, function) {
    FOR_EACH_INSTRUCTION (instruction, block) {
      note_widths(survey, instruction, instruction_opcode(instruction));
      preserved |= preserved_widths(survey->ir, instruction);
    }
  }
  EntryPoint *entry = entry_point_of(&survey->program->interface, function);
  if (entry && target_has(survey->program->target, FEATURE_SPECIAL_FLOATS))
    entry->preserved_widths = preserved;
}

void survey_features(Program *program) {
  Survey survey = {program, program->ir};
  const Target *target = program->target;
  unsigned device_widths = 32 | 8 * target_has(target, FEATURE_INT8) |
                           16 * target_has(target, FEATURE_INT16) |
                           64 * target_has(target, FEATURE_INT64);
  program->integer_widths = device_widths &= 2 * target->widest_integer - 1;
  if (target->emulates_opencl) // whose language has them all
    return;
  program->integer_widths = 32;
  FOR_EACH_GLOBAL (global, program->ir->module)
    if (address_space(global) == SPACE_PUSH_CONSTANT || address_space(global) == SPACE_UNIFORM ||
        address_space(global) == SPACE_LOCAL)
      note_type(&survey, LLVMGlobalGetValueType(global));
  FOR_EACH_FUNCTION (function, program->ir->module)
    survey_function(&survey, function);
  program->integer_widths &= device_widths;
}
