// Finds the specialization constants without lifting the module. Decorations come before types, and
// types before constants, so one pass does it.
#include "lift/lift.h"

typedef struct {
  Parser *parser;
  Map ids;   // where each decorated id has its SpecId
  Map types; // the offset of each scalar type
  SpecConstants found;
} Listing;

static void note(Listing *listing, Map *map, uint32_t id, uint64_t offset) {
  if (offset)
    map_put_number(&listing->parser->job->arena, map, id_key(listing->parser, id), offset);
}

static uint32_t noted(const Listing *listing, const Map *map, uint32_t id) {
  return (uint32_t)map_get(map, id_key(listing->parser, id)).number;
}

static void list_constant(Listing *listing, const Instruction *at) {
  Parser *parser = listing->parser;
  uint32_t id_offset = noted(listing, &listing->ids, at->result);
  uint32_t type_offset = noted(listing, &listing->types, at->type);
  if (!id_offset)
    return;
  SpecConstant constant = {parser->words[id_offset], .bits = 1};
  if (type_offset) {
    Instruction type = parser_decode(parser, type_offset);
    constant.bits = type.operands[0];
    constant.is_float = type.opcode == SpvOpTypeFloat;
  }
  PUSH(&parser->job->arena, &listing->found, constant);
}

SpecConstants list_spec_constants(Parser *parser) {
  Listing listing = {parser};
  for (Instruction at = {0}; parser_next(parser, &at);) {
    if (at.opcode == SpvOpDecorate && at.operands[1] == SpvDecorationSpecId)
      note(&listing, &listing.ids, at.operands[0], instruction_end(parser, &at) - 1);
    for (uint32_t i = 1; at.opcode == SpvOpGroupDecorate && i < at.count; i++)
      note(&listing, &listing.ids, at.operands[i], noted(&listing, &listing.ids, at.operands[0]));
    if (at.opcode == SpvOpTypeInt || at.opcode == SpvOpTypeFloat)
      note(&listing, &listing.types, at.result, at.offset);
    if (at.opcode >= SpvOpSpecConstantTrue && at.opcode <= SpvOpSpecConstant)
      list_constant(&listing, &at);
  }
  return listing.found;
}
