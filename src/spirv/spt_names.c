#include "spirv/spt_names.h"

// Khronos publishes no grammar for these: auxiliary data, and what version 200 of the shader debug
// information adds.
static const SpirvEntry auxiliary_entries[] = {
    {"NonSemanticAuxDataFunctionMetadata", 0},
    {"NonSemanticAuxDataFunctionAttribute", 1},
    {"NonSemanticAuxDataGlobalVariableMetadata", 2},
    {"NonSemanticAuxDataGlobalVariableAttribute", 3},
};
static const SpirvEntry later_debug_entries[] = {
    {"DebugModule", 200},
    {"DebugTypeSubrange", 201},
    {"DebugTypeArrayDynamic", 202},
    {"DebugTypeString", 203},
};
// The entries' places, sorted by name.
static const uint16_t auxiliary_order[] = {1, 0, 3, 2}, later_debug_order[] = {0, 2, 3, 1};
static const SpirvTable auxiliary_names = {
    auxiliary_entries, COUNT_OF(auxiliary_entries), {auxiliary_order, COUNT_OF(auxiliary_order)}};
static const SpirvTable later_debug_names = {later_debug_entries,
                                             COUNT_OF(later_debug_entries),
                                             {later_debug_order, COUNT_OF(later_debug_order)}};

static const struct {
  const char *prefix;
  const SpirvTable *names;
} instruction_sets[] = {
    {"OpenCL.std", &spirv_opencl_instructions},
    {"GLSL.std.450", &spirv_glsl_instructions},
    {"OpenCL.DebugInfo.", &spirv_debug_names},
    {"NonSemantic.Shader.DebugInfo.", &spirv_debug_names},
    {"SPIRV.debug", &spirv_debug_names},
    {"NonSemantic.AuxData", &auxiliary_names},
};

// Where the translator departs from the grammar.
static const struct {
  const char *grammar, *translator;
} respellings[] = {
    {"BFloat16ConversionINTEL", "Bfloat16ConversionINTEL"},
    {"ConditionalINTEL", "DecorationConditionalINTEL"},
    {"DebugTypePtrToMember", "DebugTypePtrToMember,"},
    {"IOPipesINTEL", "IOPipeINTEL"},
    {"OptNoneINTEL", "OptNoneEXT"},
};

// The translator gives these drafts the names of their successors.
static const struct {
  uint32_t draft, successor;
} namesakes[] = {
    {SpvDecorationDraftHostAccessINTEL, SpvDecorationHostAccessINTEL},
    {SpvDecorationDraftInitModeINTEL, SpvDecorationInitModeINTEL},
};

uint32_t spt_draft_of(uint32_t decoration) {
  for (size_t i = 0; i < COUNT_OF(namesakes); i++)
    if (decoration == namesakes[i].successor)
      return namesakes[i].draft;
  return decoration;
}

void spt_note_import(Arena *arena, Map *imports, const uint32_t *words, size_t count) {
  enum { RESULT = 1, NAME };
  if (count <= NAME || !words[RESULT])
    return;
  Slice name = {(const char *)(words + NAME), (count - NAME) * sizeof *words};
  for (size_t i = 0; i < COUNT_OF(instruction_sets); i++)
    if (slice_starts_with(name, instruction_sets[i].prefix))
      map_put(arena, imports, words[RESULT], (void *)instruction_sets[i].names);
}

const SpirvTable *spt_names(const Map *imports, const uint32_t *words, size_t index,
                            SpirvKind kind) {
  enum { ARCHITECTURE_COMPARISON = 5 };
  if (spirv_is_enumeration(kind))
    return &spirv_kinds[kind].enumerants;
  if (kind == KIND_LiteralExtInstInteger)
    return words[index - 1] ? map_get(imports, words[index - 1]).pointer : NULL;
  bool is_comparison = (words[0] & SpvOpCodeMask) == SpvOpSpecConstantArchitectureINTEL &&
                       index == ARCHITECTURE_COMPARISON;
  return is_comparison || kind == KIND_LiteralSpecConstantOpInteger ? &spirv_instructions : NULL;
}

bool spt_writes_name(SpvOp opcode, SpirvKind kind) {
  switch (kind) {
  case KIND_Capability:
    return opcode != SpvOpSpecConstantCapabilitiesINTEL;
  case KIND_LiteralInteger:
    return opcode == SpvOpSpecConstantArchitectureINTEL;
  case KIND_Decoration:
  case KIND_LinkageType:
  case KIND_HostAccessQualifier:
  case KIND_InitializationModeQualifier:
  case KIND_LiteralExtInstInteger:
    return true;
  default:
    return false;
  }
}

// The translator keeps the names that Intel's extensions and the dot products first had.
static bool is_translators_alias(Slice name) {
  return slice_take_suffix(&name, "INTEL") ||
         (slice_take_suffix(&name, "KHR") && slice_contains(name, "Dot"));
}

const char *spt_spelling(const SpirvTable *table, uint32_t value) {
  for (size_t i = 0; i < COUNT_OF(namesakes); i++)
    if (value == namesakes[i].draft && table == &spirv_kinds[KIND_Decoration].enumerants)
      value = namesakes[i].successor;
  const SpirvEntry *entry = spirv_find(table, value);
  if (!entry)
    return table == &spirv_debug_names ? spt_spelling(&later_debug_names, value) : NULL;
  const char *name = entry->name;
  for (entry++; entry < table->items + table->count && entry->value == value; entry++)
    if (is_translators_alias(slice_of(entry->name)))
      name = entry->name;
  for (size_t i = 0; i < COUNT_OF(respellings); i++)
    if (strcmp(name, respellings[i].grammar) == 0)
      return respellings[i].translator;
  return name;
}

const SpirvEntry *spt_find_name(const SpirvTable *table, Slice name) {
  for (size_t i = 0; i < COUNT_OF(respellings); i++)
    if (slice_is(name, respellings[i].translator))
      name = slice_of(respellings[i].grammar);
  const SpirvEntry *entry = spirv_find_name(table, name);
  return entry || table != &spirv_debug_names ? entry : spirv_find_name(&later_debug_names, name);
}
