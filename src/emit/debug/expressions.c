// DWARF expressions, which say how a variable follows from a value.
#include "emit/debug/writer.h"

static bool has_operation(const DebugWriter *writer, DebugOperation operation) {
  return operation.spirv <= DEBUG_ENUMERANT(Fragment) || writer->set == DEBUG_SET_SHADER_200 ||
         writer->emitter->options->has_extra_debug_operations;
}

// 0 if an operand needs more than 32 bits.
static Id operation_id(DebugWriter *writer, DebugOperation operation, const uint64_t *operands) {
  uint32_t words[3] = {debug_number(writer, operation.spirv)};
  for (unsigned i = 0; i < operation.operand_count; i++) {
    if (operation.dwarf == DWARF_CONSTS ? (int64_t)operands[i] != (int32_t)operands[i]
                                        : operands[i] > UINT32_MAX)
      return 0;
    words[1 + i] = debug_number(writer, operands[i]);
  }
  return intern_debug(writer, DEBUG(Operation), words, 1 + operation.operand_count);
}

static bool add_operations(DebugWriter *writer, Words *ids, const uint64_t *words, size_t count) {
  for (size_t at = 0; at < count;) {
    DebugOperation operation;
    if (!find_debug_operation(words[at], BY_DWARF, &operation) ||
        !has_operation(writer, operation) || count - at <= operation.operand_count)
      return false;
    PUSH(writer->ir->scratch, ids, operation_id(writer, operation, words + at + 1));
    if (!LAST(ids))
      return false;
    at += 1 + operation.operand_count;
  }
  return true;
}

Id debug_expression(DebugWriter *writer, DebugRef expression, bool is_indirect) {
  size_t count;
  const uint64_t *words = accessor_expression_words(expression, &count);
  // A list of one value is that value.
  size_t first = count >= 2 && words[0] == DWARF_ARGUMENT && !words[1] ? 2 : 0;
  uint64_t offset, size;
  size_t end = count - (accessor_expression_fragment(expression, &offset, &size) ? 3 : 0);
  Words ids = {0};
  bool is_expressible =
      !count || (end >= first && add_operations(writer, &ids, words + first, end - first));
  if (is_indirect)
    add_operations(writer, &ids, &(uint64_t){DWARF_DEREF}, 1);
  if (!is_expressible || (end < count && !add_operations(writer, &ids, words + end, count - end)))
    return 0;
  return intern_debug(writer, DEBUG(Expression), ids.items, ids.count);
}

Id debug_fragment(DebugWriter *writer, DebugRef expression) {
  uint64_t words[] = {DWARF_FRAGMENT, 0, 0};
  Words ids = {0};
  if (accessor_expression_fragment(expression, &words[1], &words[2]) &&
      !add_operations(writer, &ids, words, COUNT_OF(words)))
    ids.count = 0;
  return intern_debug(writer, DEBUG(Expression), ids.items, ids.count);
}
