// DWARF expressions, which say how a variable follows from a value.
#include "lift/debug/reader.h"

// LLVM goes through an expression at each use, so its length is limited.
DebugRef build_expression(DebugReader *reader, const Description *expression) {
  enum { MOST_OPERATIONS = 256 };
  if (expression->operands.count > MOST_OPERATIONS)
    return NULL;
  VECTOR(uint64_t) words = {0};
  Arena *scratch = reader->ir->scratch;
  for (size_t i = 0; i < expression->operands.count; i++) {
    const Description *part = description_of(reader, expression->operands.items[i]);
    DebugOperation operation;
    if (!part || part->opcode != DEBUG(Operation) || !part->operands.count ||
        !find_debug_operation(decode_number(reader, part->set, part->operands.items[0]), BY_SPIRV,
                              &operation) ||
        part->operands.count != 1 + operation.operand_count)
      return NULL;
    PUSH(scratch, &words, operation.dwarf);
    for (unsigned j = 1; j <= operation.operand_count; j++) {
      uint64_t number = decode_number(reader, part->set, part->operands.items[j]);
      PUSH(scratch, &words, operation.dwarf == DWARF_CONSTS ? (uint64_t)(int32_t)number : number);
    }
  }
  DebugRef node = accessor_make_expression(reader->ir->context, words.items, words.count);
  return accessor_expression_is_valid(node) ? node : NULL;
}

bool fits_variable(DebugRef expression, uint64_t variable_size) {
  uint64_t offset, size;
  return !accessor_expression_fragment(expression, &offset, &size) || !variable_size ||
         (size < variable_size && offset <= variable_size - size);
}
