// The rows of the table that a function's metadata states.
#include "mapping/properties/table.h"
#include "llvm/metadata.h"

static bool has_word(Values values, const char *word) {
  for (size_t i = 0; i < values.count; i++)
    if (slice_is(node_string(values, i), word))
      return true;
  return false;
}

// False if the node says nothing.
static bool read_node(const Ir *ir, Value function, Value node, StatedProperty *stated) {
  const Property *row = stated->row;
  Values values = node_operands(ir->scratch, node);
  uint32_t *operands = stated->operands;
  for (size_t i = 0; i < MOST_PROPERTY_OPERANDS; i++)
    operands[i] = (uint32_t)node_number(values, i, row->form == FORM_SIZES);
  if (row->form == FORM_BY_ID || (row->form == FORM_SIZES && !values.count) ||
      (row->form == FORM_POSITIVE && !operands[0]) ||
      (row->form == FORM_WORDS && !has_word(values, row->word)))
    return false;
  if (row->form == FORM_OPPOSITE)
    operands[0] = !operands[0];
  else if (row->form == FORM_WORDS)
    operands[0] = has_word(values, row->other);
  else if (row->other)
    operands[row->count - 1] = (uint32_t)node_number(
        node_operands(ir->scratch, attached_node(ir, function, row->other)), 0, 0);
  return true;
}

StatedProperties stated_properties(const Ir *ir, Arena *arena, Value function, Holder holder) {
  StatedProperties found = {0};
  if (!accessor_has_attachments(function))
    return found;
  for (const Property *row = properties; row < properties + PROPERTY_COUNT; row++) {
    Value node = row->form < FORM_ATTRIBUTE && row->holders & holder
                     ? attached_node(ir, function, row->name)
                     : NULL;
    StatedProperty stated = {row};
    if (node && read_node(ir, function, node, &stated))
      PUSH(arena, &found, stated);
  }
  return found;
}
