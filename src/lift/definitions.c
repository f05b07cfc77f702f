// Ids: what they stand for, and their names and decorations.
#include "lift/budget.h"
#include "lift/handlers.h"

Definition *sparse_definition(Lifter *lifter, uint32_t id) {
  return map_record(lifter->ir->arena, &lifter->sparse, id_key(lifter->parser, id),
                    sizeof(Definition));
}

SpvOp defining_opcode(Lifter *lifter, uint32_t id) {
  uint32_t offset = definition_of(lifter, id)->offset;
  return offset ? lifter->parser->words[offset] & SpvOpCodeMask : SpvOpNop;
}

const char *defining_text(Lifter *lifter, uint32_t id) {
  return (const char *)parser_decode(lifter->parser, definition_of(lifter, id)->offset).operands;
}

Value value_if(Lifter *lifter, uint32_t id, DefinitionKind kind) {
  const Definition *definition = definition_of(lifter, id);
  return definition->kind == kind ? definition->value : NULL;
}

const Instruction *move_to(Lifter *lifter, uint32_t offset) {
  lifter->parser->at = parser_decode(lifter->parser, offset);
  return lifter->at = &lifter->parser->at;
}

static const Definition *value_definition(Lifter *lifter, uint32_t id) {
  const Definition *definition = definition_of(lifter, id);
  DefinitionKind kind = definition->kind;
  expect(lifter, kind == DEFINED_VALUE || (kind >= DEFINED_COMPUTED && kind <= DEFINED_INPUT),
         kind ? "%%%u is not a value" : "%%%u is not defined before this use", id);
  expect(lifter,
         definition->offset < lifter->globals_end || definition->offset > lifter->frame.start,
         "%%%u belongs to another function", id);
  return definition;
}

static _Noreturn void refuse_computed(Lifter *lifter, uint32_t id) {
  refuse(lifter, "LLVM IR needs a constant here, and can compute %%%u only as a kernel runs", id);
}

Value value_of(Lifter *lifter, uint32_t id) {
  const Definition *definition = value_definition(lifter, id);
  if (definition->kind == DEFINED_VALUE) {
    if (definition->parts >= PARTS_PER_WORK && (lifter->frame.function || lifter->is_folding))
      spend(lifter, definition->parts / PARTS_PER_WORK);
    return definition->value;
  }
  if (lifter->is_folding)
    return definition->kind == DEFINED_COMPUTED ? definition->value : build_placeholder(lifter, id);
  if (!lifter->frame.function)
    refuse_computed(lifter, id);
  if (definition->kind == DEFINED_COMPUTED)
    return build_computed(lifter, definition->value);
  if (definition->kind == DEFINED_MATRIX)
    return build_filled_matrix(lifter, definition->value, definition->type->llvm);
  return definition->kind == DEFINED_SAMPLER
             ? build_sampler(lifter, definition->value, definition->type->llvm)
             : input_address(lifter, definition);
}

const TypeInfo *type_at(Lifter *lifter, uint32_t index) {
  return value_definition(lifter, word_at(lifter, index))->type;
}

const TypeInfo *type_info_of(Lifter *lifter, uint32_t id) {
  const Definition *definition = definition_of(lifter, id);
  expect(lifter, definition->kind == DEFINED_TYPE, "%%%u is not a type that is defined by now", id);
  return definition->type;
}

uint64_t number_of(Lifter *lifter, uint32_t id) {
  if (definition_of(lifter, id)->kind == DEFINED_COMPUTED)
    refuse_computed(lifter, id);
  uint64_t number = 0;
  expect(lifter, constant_number(value_if(lifter, id, DEFINED_VALUE), &number),
         "%%%u is not an integer constant", id);
  return number;
}

Value typed_at(Lifter *lifter, uint32_t index, Type type) {
  Value value = value_at(lifter, index);
  expect(lifter, type_of(value) == type, "%%%u has the wrong type", word_at(lifter, index));
  return value;
}

static Value lanes_at(Lifter *lifter, uint32_t index, SpvOp lane, const char *what) {
  const TypeInfo *type = type_at(lifter, index);
  expect(lifter, (type->opcode == SpvOpTypeVector ? type->element : type)->opcode == lane,
         "%%%u is not %s", word_at(lifter, index), what);
  return value_at(lifter, index);
}

Value integers_at(Lifter *lifter, uint32_t index) {
  return lanes_at(lifter, index, SpvOpTypeInt, "an integer or a vector of them");
}

Value booleans_at(Lifter *lifter, uint32_t index) {
  return lanes_at(lifter, index, SpvOpTypeBool, "a boolean or a vector of them");
}

Value floats_at(Lifter *lifter, uint32_t index) {
  return lanes_at(lifter, index, SpvOpTypeFloat, "a float or a vector of them");
}

Value integer_at(Lifter *lifter, uint32_t index) {
  expect(lifter, type_at(lifter, index)->opcode == SpvOpTypeInt, "%%%u is not an integer",
         word_at(lifter, index));
  return value_at(lifter, index);
}

Value pointer_at(Lifter *lifter, uint32_t index) {
  expect(lifter, type_at(lifter, index)->opcode == SpvOpTypePointer, "%%%u is not a pointer",
         word_at(lifter, index));
  return value_at(lifter, index);
}

const TypeInfo *sized(Lifter *lifter, const TypeInfo *type) {
  if (type && type->computed_length)
    refuse_computed(lifter, type->computed_length);
  expect(lifter, type && type->is_sized, "the instruction needs a type that has a size");
  return type;
}

Type returned_type(Lifter *lifter) {
  if (!lifter->at->type || result_type(lifter)->opcode == SpvOpTypeVoid)
    return lifter->ir->void_type;
  return sized(lifter, result_type(lifter))->llvm;
}

Value define_as(Lifter *lifter, DefinitionKind kind, Value value, const TypeInfo *type) {
  Definition *definition = definition_of(lifter, lifter->at->result);
  definition->value = value;
  definition->type = type;
  definition->kind = kind;
  return NULL;
}

void define_value(Lifter *lifter, Value value, const TypeInfo *type) {
  Definition *definition = definition_of(lifter, lifter->at->result);
  expect(lifter, type_of(value) == type->llvm, "the result's type doesn't suit the operands");
  define_as(lifter, type->opcode == SpvOpTypeVoid ? DEFINED_OTHER : DEFINED_VALUE, value, type);
  if (!lifter->frame.function && !is_constant_value(value))
    definition->kind = DEFINED_COMPUTED;
  pay_for_value(lifter, definition);
  if (definition->name_offset && definition->kind == DEFINED_VALUE && !is_constant_value(value) &&
      !name_of(value).length)
    give_name(lifter, value, lifter->at->result);
}

Value lift_name(Lifter *lifter) {
  definition_of(lifter, word_at(lifter, 0))->name_offset = lifter->at->offset;
  return NULL;
}

// A name is repeated at each use in text, and means nothing, so it may as well be cut short.
Slice shortened_name(const uint32_t *string) {
  enum { LONGEST_NAME = 1024 };
  return (Slice){(const char *)string, strnlen((const char *)string, LONGEST_NAME)};
}

Slice name_of_id(Lifter *lifter, uint32_t id) {
  enum { STRING_OFFSET = 2 };
  uint32_t offset = definition_of(lifter, id)->name_offset;
  return offset ? shortened_name(lifter->parser->words + offset + STRING_OFFSET) : slice_of("");
}

Slice linkage_name(const Annotation *linkage) {
  return slice_of((const char *)(linkage->words + 1));
}

void give_name(Lifter *lifter, Value value, uint32_t id) {
  Slice name = name_of_id(lifter, id);
  if (name.length && !(LLVMIsAGlobalValue(value) && slice_starts_with(name, "llvm.")))
    LLVMSetValueName2(value, name.start, name.length);
}

// A few are enough for any producer, and each is looked through more than once.
static void annotate(Lifter *lifter, uint32_t id, const uint32_t *words, uint32_t count) {
  enum { MOST_DECORATIONS = 1024 };
  Definition *target = definition_of(lifter, id);
  Annotation *annotation = NEW(lifter->ir->arena, Annotation);
  *annotation = (Annotation){target->annotations, words, count};
  annotation->place = target->annotations ? target->annotations->place + 1 : 1;
  if (annotation->place > MOST_DECORATIONS)
    refuse(lifter, "%%%u has more than the limit of %d decorations", id, MOST_DECORATIONS);
  target->annotations = annotation;
  target->is_volatile |= words[0] == SpvDecorationVolatile;
}

// A decoration of SPV_INTEL_function_variants says whether its target is in the module at all.
Value lift_decoration(Lifter *lifter) {
  if (word_at(lifter, 1) == SpvDecorationConditionalINTEL)
    refuse(lifter, "the module has variants; choose one before reading it");
  annotate(lifter, word_at(lifter, 0), lifter->at->operands + 1, lifter->at->count - 1);
  return NULL;
}

Value lift_group_decoration(Lifter *lifter) {
  const Annotation *group = definition_of(lifter, word_at(lifter, 0))->annotations;
  for (uint32_t i = 1; i < lifter->at->count; i++) {
    for (const Annotation *shared = group; shared; shared = shared->next) {
      spend(lifter, 1);
      annotate(lifter, word_at(lifter, i), shared->words, shared->count);
    }
  }
  return NULL;
}

enum { DECORATION_WORDS_PER_WORK = 32 };

const Annotation *decorations_of(Lifter *lifter, uint32_t id) {
  const Annotation *first = definition_of(lifter, id)->annotations;
  if (first)
    spend(lifter, first->place / DECORATION_WORDS_PER_WORK);
  return first;
}

// The parser has seen to it that the operands are there.
const Annotation *find_decoration(Lifter *lifter, uint32_t id, SpvDecoration decoration) {
  const Annotation *annotation = decorations_of(lifter, id);
  while (annotation && annotation->words[0] != decoration)
    annotation = annotation->next;
  if (annotation)
    spend(lifter, annotation->count / DECORATION_WORDS_PER_WORK);
  return annotation;
}

unsigned checked_alignment(Lifter *lifter, uint64_t alignment) {
  expect(lifter, alignment <= UINT32_MAX && !(alignment & (alignment - 1)),
         "an alignment is not a power of two");
  return (unsigned)alignment;
}

unsigned decorated_alignment(Lifter *lifter, uint32_t id) {
  const Annotation *literal = find_decoration(lifter, id, SpvDecorationAlignment);
  const Annotation *named = literal ? NULL : find_decoration(lifter, id, SpvDecorationAlignmentId);
  // A function whose address is taken is declared early, perhaps before the constant.
  if (named && definition_of(lifter, named->words[1])->kind)
    return checked_alignment(lifter, number_of(lifter, named->words[1]));
  return literal ? checked_alignment(lifter, literal->words[1]) : 0;
}
