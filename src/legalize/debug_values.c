// Variables that were in a value which is split are in its parts afterwards.
#include "legalize/split.h"

#include <llvm-c/DebugInfo.h>

typedef struct {
  LLVMDbgRecordRef handle;
  DebugRecord record;
} Found;

// A part may reach beyond the variable, and one that covers all of it is no fragment.
static void describe_parts(Ir *ir, Value before, DebugRecord whole, Values parts) {
  uint64_t size = accessor_variable_size(whole.variable), offset = 0;
  accessor_expression_fragment(whole.expression, &(uint64_t){0}, &size);
  FOR_EACH (part, &parts) {
    uint64_t bits = LLVMSizeOfTypeInBits(ir->layout, type_of(*part));
    DebugRecord record = whole;
    record.value = *part;
    if (offset || (parts.count > 1 && bits < size))
      record.expression =
          offset < size && size <= UINT32_MAX
              ? accessor_narrow_expression(whole.expression, offset, MIN(bits, size - offset))
              : NULL;
    if (record.expression && (size || parts.count == 1))
      accessor_add_record(before, &record);
    offset += bits;
  }
}

// Records count in order, so all that stand before the instruction are written again.
static void follow_before(Splitter *splitter, Value instruction) {
  Ir *ir = splitter->ir;
  VECTOR(Found) all = {0};
  bool has_split_value = false;
  for (Found at = {0}; (at.handle = accessor_next_record(instruction, at.handle, &at.record));) {
    PUSH(ir->scratch, &all, at);
    has_split_value |= has_only_parts(splitter, at.record.value);
  }
  if (!has_split_value)
    return;
  FOR_EACH (found, &all) {
    DebugRecord record = found->record;
    if (!record.value)
      continue;
    if (has_only_parts(splitter, record.value))
      describe_parts(ir, instruction, record, parts_of(splitter, record.value));
    else
      accessor_add_record(instruction, &record);
    accessor_erase_record(found->handle);
  }
}

void follow_debug_values(Splitter *splitter, Value function) {
  if (!LLVMGetSubprogram(function))
    return;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      follow_before(splitter, instruction);
}
