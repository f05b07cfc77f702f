#include "llvm/nesting.h"

typedef struct {
  Ir *ir;
  Arena *arena;
  Map *known;
  Extent *types; // NULL when it is types that are measured
} Survey;

static void raise_to(Extent *most, Extent extent) {
  *most = (Extent){MAX(most->parts, extent.parts), MAX(most->depth, extent.depth)};
}

static Type subject_type(Value value) {
  LLVMOpcode opcode = opcode_of(value);
  return opcode == LLVMAlloca          ? LLVMGetAllocatedType(value)
         : opcode == LLVMGetElementPtr ? LLVMGetGEPSourceElementType(value)
         : LLVMIsAGlobalValue(value)   ? LLVMGlobalGetValueType(value)
                                       : type_of(value);
}

static unsigned part_count(const Survey *survey, void *whole) {
  if (!survey->types)
    return is_struct(whole) ? (unsigned)member_count(whole) : is_aggregate(whole);
  raise_to(survey->types, type_extent(survey->ir, subject_type(whole)));
  return LLVMIsAGlobalValue(whole) || LLVMIsABlockAddress(whole) ? 0 : operand_count(whole);
}

static uint32_t leaf_size(Value leaf) {
  enum { CHARACTERS_PER_PART = 8 };
  if (LLVMIsAGlobalValue(leaf))
    return 1 + (uint32_t)name_of(leaf).length / CHARACTERS_PER_PART;
  return LLVMIsAConstantDataSequential(leaf) ? (uint32_t)member_count(type_of(leaf)) : 1;
}

// `whole` is a type or a constant, and `above` counts those that it is inside.
static Extent measure(const Survey *survey, void *whole, unsigned above) {
  uint64_t known = map_get(survey->known, KEY(whole)).number;
  if (known)
    return (Extent){(uint32_t)known, (uint32_t)(known >> 32)};
  unsigned count = part_count(survey, whole);
  if (!count)
    return (Extent){survey->types ? leaf_size(whole) : 1};
  Extent extent = {1, 1};
  for (unsigned i = 0; i < count && above + extent.depth <= DEEPEST_NESTING; i++) {
    Extent part = measure(survey, survey->types ? (void *)operand(whole, i) : member_type(whole, i),
                          above + 1);
    extent.parts = (uint32_t)MIN((uint64_t)extent.parts + part.parts, UINT32_MAX);
    extent.depth = MAX(extent.depth, part.depth + 1);
  }
  if (above + extent.depth <= DEEPEST_NESTING)
    map_put_number(survey->arena, survey->known, KEY(whole), PAIR_KEY(extent.depth, extent.parts));
  return extent;
}

Extent type_extent(Ir *ir, Type type) {
  return is_aggregate(type) ? measure(&(Survey){ir, ir->arena, &ir->type_extents}, type, 0)
                            : (Extent){1};
}

Extent constant_extent(Ir *ir, Arena *arena, Map *known, Value constant, Extent *types) {
  return measure(&(Survey){ir, arena, known, types}, constant, 0);
}

// The most of any of its constants, and in `types` of any type.
static Extent instruction_extent(Ir *ir, Map *known, Value instruction, Extent *types) {
  Extent most = {0};
  *types = type_extent(ir, subject_type(instruction));
  for (unsigned i = 0; i < operand_count(instruction); i++) {
    Value used = operand(instruction, i);
    raise_to(types, type_extent(ir, type_of(used)));
    if (is_constant_value(used))
      raise_to(&most, constant_extent(ir, ir->scratch, known, used, types));
  }
  return most;
}

bool can_be_printed(Ir *ir, Value instruction) {
  enum { MOST_PARTS = 2000 };
  Extent types, most = instruction_extent(ir, &(Map){0}, instruction, &types);
  raise_to(&most, types);
  return most.parts <= MOST_PARTS && most.depth <= DEEPEST_NESTING;
}

void check_nesting(Ir *ir, Value function) {
  Map known = {0};
  ir->function = function;
  FOR_EACH_BLOCK (block, function) {
    FOR_EACH_INSTRUCTION (instruction, block) {
      Extent types, constants = instruction_extent(ir, &known, ir->at = instruction, &types);
      ir_check_depth(ir, MAX(types.depth, constants.depth));
    }
  }
  ir->at = NULL;
}
