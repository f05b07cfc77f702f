#include "spirv/grammar.h"

#include "support/job.h"

const SpirvEntry *spirv_find(const SpirvTable *table, uint32_t value) {
  size_t low = 0, high = table->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (table->items[middle].value < value)
      low = middle + 1;
    else
      high = middle;
  }
  return low < table->count && table->items[low].value == value ? &table->items[low] : NULL;
}

// As strcmp would compare `name` with the other two joined.
static int compare_names(const char *name, const char *prefix, Slice rest) {
  for (; *prefix; prefix++, name++)
    if (*name != *prefix)
      return *name - *prefix;
  for (size_t i = 0; i < rest.length; i++, name++)
    if (!*name || *name != rest.start[i])
      return *name ? *name - (unsigned char)rest.start[i] : -1;
  return *name;
}

const SpirvEntry *spirv_find_prefixed(const SpirvTable *table, const char *prefix, Slice rest) {
  for (size_t low = 0, high = table->by_name.count; low < high;) {
    size_t middle = (low + high) / 2;
    const SpirvEntry *entry = &table->items[table->by_name.items[middle]];
    int order = compare_names(entry->name, prefix, rest);
    if (!order) {
      while (entry > table->items && entry[-1].value == entry->value)
        entry--; // from an alias to the main name
      return entry;
    }
    if (order < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

const SpirvEntry *spirv_find_name(const SpirvTable *table, Slice name) {
  return spirv_find_prefixed(table, "", name);
}

const SpirvEntry *spirv_enumerant(SpirvKind kind, uint32_t value) {
  return spirv_find(&spirv_kinds[kind].enumerants, value);
}

SpirvExtension spirv_find_extension(Slice name) {
  unsigned extension = 0;
  while (extension < EXTENSION_COUNT && !slice_is(name, spirv_extension_names[extension]))
    extension++;
  return extension;
}

static bool expect(SpirvCursor *cursor, SpirvOperands operands) {
  if (cursor->depth == COUNT_OF(cursor->expected))
    return false;
  if (operands.count)
    cursor->expected[cursor->depth++] = operands;
  return true;
}

void spirv_cursor_start(SpirvCursor *cursor, SpirvOperands operands) {
  cursor->depth = 0;
  expect(cursor, operands);
}

SpirvKind spirv_cursor_next(SpirvCursor *cursor) {
  while (cursor->depth) {
    SpirvOperands *top = &cursor->expected[cursor->depth - 1];
    SpirvOperand operand = *top->items;
    if (operand.quantifier != SPIRV_ANY_NUMBER) {
      top->items++;
      cursor->depth -= --top->count == 0;
    }
    if (spirv_kinds[operand.kind].category != SPIRV_PAIR)
      return operand.kind;
    expect(cursor, spirv_kinds[operand.kind].pair);
  }
  return KIND_COUNT;
}

static bool expect_parameters(SpirvCursor *cursor, SpirvKind kind, uint32_t value) {
  const SpirvEntry *enumerant = spirv_enumerant(kind, value);
  return enumerant && expect(cursor, enumerant->operands);
}

bool spirv_cursor_choose(SpirvCursor *cursor, SpirvKind kind, uint32_t value) {
  if (spirv_kinds[kind].category == SPIRV_CHOICE)
    return expect_parameters(cursor, kind, value);
  // The lowest bit's parameters come first, so they go on the stack last.
  while (value) {
    uint32_t bit = 1U << (31 - __builtin_clz(value));
    if (!expect_parameters(cursor, kind, bit))
      return false;
    value ^= bit;
  }
  return true;
}

bool spirv_cursor_may_end(const SpirvCursor *cursor) {
  for (unsigned i = 0; i < cursor->depth; i++)
    if (cursor->expected[i].items->quantifier == SPIRV_ONE)
      return false;
  return true;
}
