#include "spirv/text.h"

#include "spirv/spt_names.h"

typedef VECTOR(const char *) Names;

static const char *name_of(SpirvKind kind, uint32_t value) {
  return spt_spelling(&spirv_kinds[kind].enumerants, value);
}

static void write_list(Arena *arena, Text *text, const char *plural, const char *label,
                       Names names) {
  text_format(arena, text, " Number of %s: %zu\n", plural, names.count);
  FOR_EACH (name, &names)
    text_format(arena, text, "  %s: %s\n", label, *name);
}

Slice spirv_report(Parser *parser) {
  Arena *arena = &parser->job->arena;
  Names capabilities = {0}, extensions = {0}, sets = {0};
  const uint32_t *models = NULL;
  for (Instruction instruction = {0}; !models && parser_next(parser, &instruction);) {
    if (instruction.opcode == SpvOpCapability)
      PUSH(arena, &capabilities, name_of(KIND_Capability, instruction.operands[0]));
    else if (instruction.opcode == SpvOpExtension)
      PUSH(arena, &extensions, (const char *)instruction.operands);
    else if (instruction.opcode == SpvOpExtInstImport)
      PUSH(arena, &sets, (const char *)instruction.operands);
    else if (instruction.opcode == SpvOpMemoryModel)
      models = instruction.operands;
  }
  if (!models)
    parser_reject(parser, "the module has no OpMemoryModel");
  sort_texts(extensions.items, extensions.count);
  sort_texts(sets.items, sets.count);

  Text text = {0};
  text_format(arena, &text,
              "SPIR-V module report:\n Version: %u.%u\n Memory model: %s\n Addressing model: %s\n",
              SPIRV_VERSION_FORMAT(parser->version), name_of(KIND_MemoryModel, models[1]),
              name_of(KIND_AddressingModel, models[0]));
  write_list(arena, &text, "capabilities", "Capability", capabilities);
  write_list(arena, &text, "extensions", "Extension", extensions);
  write_list(arena, &text, "extended instruction sets", "Extended Instruction Set", sets);
  return (Slice){text.items, text.count};
}
