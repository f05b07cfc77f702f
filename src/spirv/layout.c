#include "spirv/text.h"

#include "spirv/builder.h"

#include <stdlib.h>

typedef enum {
  PART_CAPABILITIES,
  PART_CONDITIONAL_CAPABILITIES,
  PART_EXTENSIONS,
  PART_CONDITIONAL_EXTENSIONS,
  PART_IMPORTS,
  PART_MEMORY_MODEL,
  PART_ENTRY_POINTS,
  PART_CONDITIONAL_ENTRY_POINTS,
  PART_EXECUTION_MODES,
  PART_STRINGS,
  PART_SOURCE_EXTENSIONS,
  PART_SOURCES,
  PART_NAMES,
  PART_MEMBER_NAMES,
  PART_PROCESSES,
  PART_ALIASING,
  PART_DECORATIONS,
  PART_GROUP_DECORATIONS,
  PART_FORWARD_POINTERS,
  // Each of the definitions goes to the first of these parts that follows all that it uses.
  PART_INTEGER_TYPES,
  PART_INTEGER_CONSTANTS,
  PART_TYPES,
  PART_VALUES,
  PART_OTHER_GLOBALS,
  PART_FUNCTIONS,
} Part;

static const struct {
  SpvOp opcode;
  Part part;
} fixed_parts[] = {
    {SpvOpCapability, PART_CAPABILITIES},
    {SpvOpConditionalCapabilityINTEL, PART_CONDITIONAL_CAPABILITIES},
    {SpvOpExtension, PART_EXTENSIONS},
    {SpvOpConditionalExtensionINTEL, PART_CONDITIONAL_EXTENSIONS},
    {SpvOpExtInstImport, PART_IMPORTS},
    {SpvOpMemoryModel, PART_MEMORY_MODEL},
    {SpvOpSamplerImageAddressingModeNV, PART_MEMORY_MODEL},
    {SpvOpEntryPoint, PART_ENTRY_POINTS},
    {SpvOpConditionalEntryPointINTEL, PART_CONDITIONAL_ENTRY_POINTS},
    {SpvOpExecutionMode, PART_EXECUTION_MODES},
    {SpvOpExecutionModeId, PART_EXECUTION_MODES},
    {SpvOpString, PART_STRINGS},
    {SpvOpSourceExtension, PART_SOURCE_EXTENSIONS},
    {SpvOpSource, PART_SOURCES},
    {SpvOpSourceContinued, PART_SOURCES},
    {SpvOpName, PART_NAMES},
    {SpvOpMemberName, PART_MEMBER_NAMES},
    {SpvOpModuleProcessed, PART_PROCESSES},
    {SpvOpAliasDomainDeclINTEL, PART_ALIASING},
    {SpvOpAliasScopeDeclINTEL, PART_ALIASING},
    {SpvOpAliasScopeListDeclINTEL, PART_ALIASING},
    {SpvOpDecorate, PART_DECORATIONS},
    {SpvOpDecorateId, PART_DECORATIONS},
    {SpvOpDecorateString, PART_DECORATIONS},
    {SpvOpMemberDecorate, PART_DECORATIONS},
    {SpvOpMemberDecorateIdEXT, PART_DECORATIONS},
    {SpvOpMemberDecorateString, PART_DECORATIONS},
    {SpvOpDecorationGroup, PART_DECORATIONS},
    {SpvOpGroupDecorate, PART_GROUP_DECORATIONS},
    {SpvOpGroupMemberDecorate, PART_GROUP_DECORATIONS},
    {SpvOpTypeForwardPointer, PART_FORWARD_POINTERS},
    {SpvOpTypeInt, PART_INTEGER_TYPES},
    {SpvOpVariable, PART_VALUES},
    {SpvOpUntypedVariableKHR, PART_VALUES},
};

// An instruction, and where it goes: by part, then by key, then in the order of the input.
typedef struct {
  const uint32_t *words;
  uint32_t count; // 0 if the instruction is left out
  uint32_t result;
  Part part;
  uint64_t key;
  size_t position;
} Item;

typedef struct {
  Parser *parser;
  Arena *arena;
  VECTOR(Item) items;
  Map definitions;  // from an id to one more than the position of its item
  Map capabilities; // a set, each one more than its value
  Map names;        // a set of the ids that have one
  Map entry_points; // from a function to one more than the position of its OpEntryPoint
  bool has_source;
  bool keeps_definitions; // in their order, on which an OpLine, continuation or OpDecorateId relies
} Layout;

static SpvOp opcode_of(const Item *item) {
  return item->words[0] & SpvOpCodeMask;
}

static bool is_definition(const Item *item) {
  return item->part >= PART_INTEGER_TYPES && item->part <= PART_OTHER_GLOBALS;
}

static Item *definition_of(Layout *layout, Id id) {
  uint64_t place = id ? map_get(&layout->definitions, id).number : 0;
  return place ? &layout->items.items[place - 1] : NULL;
}

static Part global_part(Layout *layout, const Instruction *instruction) {
  layout->keeps_definitions |= instruction->opcode == SpvOpDecorateId;
  for (size_t i = 0; i < COUNT_OF(fixed_parts); i++)
    if (fixed_parts[i].opcode == instruction->opcode)
      return fixed_parts[i].part;
  layout->keeps_definitions |= !instruction->result;
  Slice name = slice_of(instruction->entry->name);
  if (slice_starts_with(name, "Type"))
    return PART_TYPES;
  if (!slice_contains(name, "Constant") && instruction->opcode != SpvOpUndef)
    return PART_OTHER_GLOBALS;
  const Item *type = definition_of(layout, instruction->type);
  return type && opcode_of(type) == SpvOpTypeInt ? PART_INTEGER_CONSTANTS : PART_VALUES;
}

static void add_item(Layout *layout, const uint32_t *words, Part part, Id result) {
  PUSH(layout->arena, &layout->items,
       (Item){words, words[0] >> SpvWordCountShift, result, part, 0, layout->items.count});
  if (result && is_definition(&LAST(&layout->items)))
    map_put_number(layout->arena, &layout->definitions, result, layout->items.count);
}

static void collect_items(Layout *layout) {
  Parser *parser = layout->parser;
  bool is_global = true;
  for (Instruction instruction = {0}; parser_next(parser, &instruction);) {
    SpvOp opcode = instruction.opcode;
    is_global &= opcode != SpvOpFunction;
    Instruction next = instruction;
    bool is_next_to_function = // a line that is meant for the first function
        opcode == SpvOpLine && parser_next(parser, &next) && next.opcode == SpvOpFunction;
    Part part = (is_global && !is_next_to_function) || opcode == SpvOpUndef
                    ? global_part(layout, &instruction)
                    : PART_FUNCTIONS;
    add_item(layout, parser->words + instruction.offset, part, instruction.result);
  }
}

// ---- What the translator adds and leaves out ---------------------------------------------------

static void add_instruction(Layout *layout, SpvOp opcode, Part part, const uint32_t *operands,
                            size_t count) {
  uint32_t *words = NEW_ARRAY(layout->arena, uint32_t, count + 1);
  words[0] = (uint32_t)(count + 1) << SpvWordCountShift | opcode;
  memcpy(words + 1, operands, count * sizeof *operands);
  add_item(layout, words, part, 0);
}

// Only those that the translator adds.
static void add_implied_capabilities(Layout *layout, uint32_t capability) {
  if (capability == SpvCapabilitySubgroupDispatch)
    return;
  SpirvNumbers implied = spirv_enumerant(KIND_Capability, capability)->capabilities;
  for (size_t i = 0; i < implied.count; i++)
    if (!spirv_enumerant(KIND_Capability, implied.items[i])->extensions.count)
      add_instruction(layout, SpvOpCapability, PART_CAPABILITIES, WORDS(implied.items[i]));
}

static void name_after_linkage(Layout *layout, Item decoration) {
  enum { TARGET = 1, DECORATION, NAME };
  Id target = decoration.words[TARGET];
  if (decoration.words[DECORATION] != SpvDecorationLinkageAttributes ||
      !map_add(layout->arena, &layout->names, target))
    return;
  Words operands = {0};
  PUSH(layout->arena, &operands, target);
  spirv_append_string(layout->arena, &operands, slice_of((const char *)(decoration.words + NAME)));
  add_instruction(layout, SpvOpName, PART_NAMES, operands.items, operands.count);
}

static void note_declarations(Layout *layout) {
  enum { FUNCTION = 2 };
  FOR_EACH (item, &layout->items) {
    if (item->part == PART_NAMES)
      map_add(layout->arena, &layout->names, item->words[1]);
    if (item->part == PART_ENTRY_POINTS)
      map_put_number(layout->arena, &layout->entry_points, item->words[FUNCTION],
                     item->position + 1);
    layout->has_source |= item->part == PART_SOURCES;
  }
}

static bool repeats_entry_point_name(const Layout *layout, const Item *name) {
  enum { NAME = 2, ENTRY_POINT_NAME };
  uint64_t place = map_get(&layout->entry_points, name->words[1]).number;
  return place && strcmp((const char *)(layout->items.items[place - 1].words + ENTRY_POINT_NAME),
                         (const char *)(name->words + NAME)) == 0;
}

static bool is_needless(Layout *layout, const Item *item) {
  if (item->part == PART_CAPABILITIES)
    return !map_add(layout->arena, &layout->capabilities, (uint64_t)item->words[1] + 1);
  return item->part == PART_NAMES ? repeats_entry_point_name(layout, item)
                                  : opcode_of(item) == SpvOpNop;
}

// Items that are added on the way get their turn too.
static void arrange_declarations(Layout *layout) {
  enum { OPENCL_1_2 = 102000 };
  note_declarations(layout);
  for (size_t i = 0; i < layout->items.count; i++) {
    Item *item = &layout->items.items[i];
    if (item->part == PART_CAPABILITIES || item->part == PART_IMPORTS || item->part == PART_NAMES)
      item->key = item->words[1];
    if (item->part == PART_EXECUTION_MODES)
      item->key = PAIR_KEY(map_get(&layout->entry_points, item->words[1]).number, item->words[2]);
    if (is_needless(layout, item))
      item->count = 0;
    else if (item->part == PART_CAPABILITIES)
      add_implied_capabilities(layout, item->words[1]);
    else if (opcode_of(item) == SpvOpDecorate)
      name_after_linkage(layout, *item);
  }
  if (!layout->has_source && map_get(&layout->capabilities, SpvCapabilityKernel + 1).number)
    add_instruction(layout, SpvOpSource, PART_SOURCES,
                    WORDS(SpvSourceLanguageOpenCL_C, OPENCL_1_2));
}

// ---- Types, constants and variables ------------------------------------------------------------

typedef VECTOR(Item *) ItemList;

// What the parser leaves in one piece is ids, but for literals that do no harm if taken for ids.
static void list_uses(Layout *layout, const Item *item, ItemList *uses) {
  Parser *parser = layout->parser;
  Instruction instruction = parser_decode(parser, (uint32_t)(item->words - parser->words));
  OperandReader reader;
  start_operands(&reader, parser, &instruction);
  for (OperandWords operand; next_operand(&reader, &operand);) {
    bool is_nested = operand.kind == KIND_LiteralSpecConstantOpInteger ||
                     operand.kind == KIND_LiteralExtInstInteger;
    if (!is_nested && spirv_kinds[operand.kind].category != SPIRV_ID)
      continue;
    for (uint32_t i = is_nested; i < operand.count; i++) {
      Item *used = definition_of(layout, operand.words[i]);
      // Following only earlier ones leaves no cycles. A result's type in an earlier part is there
      // anyway, and the translator doesn't let such a use move it.
      if (used && used < item && (operand.kind != KIND_IdResultType || used->part >= item->part))
        PUSH(layout->arena, uses, used);
    }
  }
}

static int by_descending_id(const void *left, const void *right) {
  Id first = (*(Item *const *)left)->result, second = (*(Item *const *)right)->result;
  return (first < second) - (first > second);
}

// Numbers the definitions in the order of their ids, each after all that it uses.
static void number_definitions(Layout *layout, ItemList stack) {
  ItemList uses = {0};
  uint64_t numbered = 0;
  if (stack.count)
    qsort(stack.items, stack.count, sizeof *stack.items, by_descending_id);
  while (stack.count) {
    Item *item = LAST(&stack);
    size_t depth = stack.count;
    if (!item->key)
      list_uses(layout, item, &uses);
    while (uses.count) {
      Item *used = POP(&uses);
      if (!used->key)
        PUSH(layout->arena, &stack, used);
    }
    if (stack.count == depth && !POP(&stack)->key)
      item->key = ++numbered;
  }
}

static void arrange_definitions(Layout *layout) {
  ItemList sorted = {0}, uses = {0};
  FOR_EACH (item, &layout->items) {
    if (!is_definition(item))
      continue;
    if (layout->keeps_definitions)
      item->part = PART_OTHER_GLOBALS;
    for (list_uses(layout, item, &uses); uses.count; uses.count--)
      item->part = MAX(item->part, LAST(&uses)->part);
    if (item->part != PART_OTHER_GLOBALS)
      PUSH(layout->arena, &sorted, item);
  }
  number_definitions(layout, sorted);
}

// ---- The result --------------------------------------------------------------------------------

static int by_place(const void *left, const void *right) {
  const Item *first = left, *second = right;
  if (first->part != second->part)
    return first->part < second->part ? -1 : 1;
  if (first->key != second->key)
    return first->key < second->key ? -1 : 1;
  int order = first->part == PART_EXTENSIONS || first->part == PART_SOURCE_EXTENSIONS
                  ? strcmp((const char *)(first->words + 1), (const char *)(second->words + 1))
                  : 0;
  return order ? order
               : (first->position > second->position) - (first->position < second->position);
}

Words lay_out_as_translator(Parser *parser) {
  Layout layout = {parser, &parser->job->arena};
  collect_items(&layout);
  arrange_declarations(&layout);
  arrange_definitions(&layout);
  if (layout.items.count)
    qsort(layout.items.items, layout.items.count, sizeof(Item), by_place);
  Words words = {0};
  words_append(layout.arena, &words, parser->words, SPIRV_HEADER_WORDS);
  FOR_EACH (item, &layout.items) {
    words_append(layout.arena, &words, item->words, item->count);
    // The specification defines the weak form, which version 1.4 removed, as the strong one.
    if (opcode_of(item) == SpvOpAtomicCompareExchangeWeak)
      words.items[words.count - item->count] =
          item->count << SpvWordCountShift | SpvOpAtomicCompareExchange;
  }
  return words;
}
