// The operands at the end of an instruction: members, enumerators, dimensions and parameters.
#include "emit/debug/writer.h"

bool is_member(const DebugEntry *entry) {
  return entry->form && (entry->form->opcode == DEBUG(TypeMember) ||
                         entry->form->opcode == DEBUG(TypeInheritance));
}

static bool signed_constant(DebugRef link, int64_t *number) {
  Value constant = short_integer(accessor_debug_constant(link));
  if (constant)
    *number = LLVMConstIntGetSExtValue(constant);
  return constant;
}

uint64_t constant_count(DebugRef subrange) {
  DebugNode node = read_node(subrange);
  int64_t count = 0, lower = 1, upper = 0; // it is Fortran that gives bounds
  signed_constant(node.links[DI_LOWER_BOUND], &lower);
  if (!signed_constant(node.links[DI_COUNT], &count) &&
      signed_constant(node.links[DI_UPPER_BOUND], &upper))
    count = (int64_t)((uint64_t)upper - (uint64_t)lower + 1);
  return count > 0 && count <= UINT32_MAX ? (uint64_t)count : 0;
}

void note_list(DebugWriter *writer, Id subject, DebugField field, DebugRef list) {
  Words ids = {0};
  for (unsigned i = 0; i < accessor_link_count(list); i++)
    PUSH(writer->ir->scratch, &ids, exact_id(writer, accessor_link(list, i)));
  if (ids.count)
    note_links(writer, subject, field, ids.items, ids.count);
}

// This and the next tell whether the operands say all that the list does.
static bool add_members(DebugWriter *writer, Id type, DebugRef list, Words *operands) {
  bool is_exact = true;
  for (unsigned i = 0; i < accessor_link_count(list); i++) {
    DebugEntry *member = request_node(writer, accessor_link(list, i));
    if (is_member(member) && (member->is_written || writer->set == DEBUG_SET_OPENCL)) {
      member->owner = type;
      PUSH(writer->ir->scratch, operands, member->id);
    } else if (member->id) {
      is_exact = false;
    }
  }
  return is_exact;
}

static bool add_signature(DebugWriter *writer, DebugRef list, Words *operands) {
  bool is_exact = true;
  for (unsigned i = 0; i < MAX(accessor_link_count(list), 1); i++) {
    DebugRef type = accessor_link(list, i);
    PUSH(writer->ir->scratch, operands, i || type ? valid_type(writer, type) : writer->void_id);
    is_exact &= !type || LAST(operands) == exact_id(writer, type);
  }
  return is_exact;
}

static void add_written(DebugWriter *writer, DebugRef list, Words *operands) {
  for (unsigned i = 0; i < accessor_link_count(list); i++) {
    const DebugEntry *entry = request_node(writer, accessor_link(list, i));
    if (entry->is_written)
      PUSH(writer->ir->scratch, operands, entry->id);
  }
}

static void add_enumerators(DebugWriter *writer, DebugRef list, Words *operands) {
  for (unsigned i = 0; i < accessor_link_count(list); i++) {
    DebugNode enumerator = read_node(accessor_link(list, i));
    Value value = short_integer(accessor_debug_constant(enumerator.links[DI_VALUE]));
    if (enumerator.kind != NODE_ENUMERATOR || !value)
      continue;
    bool is_signed = !(enumerator.numbers[DI_FLAGS] & DI_IS_UNSIGNED);
    Id id = debug_integer(writer, extended_number(value, is_signed), is_signed);
    if (id)
      words_append(writer->ir->scratch, operands,
                   WORDS(id, debug_string(writer, enumerator.links[DI_NAME])));
  }
}

static bool has_only_count(DebugRef subrange) {
  DebugNode node = read_node(subrange);
  const DebugRef *links = node.links;
  int64_t count, lower;
  return !links[DI_UPPER_BOUND] && !links[DI_STRIDE] &&
         (!links[DI_COUNT] || signed_constant(links[DI_COUNT], &count)) &&
         (!links[DI_LOWER_BOUND] || (signed_constant(links[DI_LOWER_BOUND], &lower) && !lower));
}

bool has_plain_dimensions(DebugRef subranges) {
  for (unsigned i = 0; i < accessor_link_count(subranges); i++) {
    DebugRef subrange = accessor_link(subranges, i);
    int64_t count = 0;
    signed_constant(read_node(subrange).links[DI_COUNT], &count);
    if (!has_only_count(subrange) || count > UINT32_MAX)
      return false;
  }
  return accessor_link_count(subranges) > 0;
}

// OpenCL.DebugInfo.100 has no count for "unknown".
static void add_counts(DebugWriter *writer, Id array, DebugRef list, Words *operands) {
  enum { MOST_DIMENSIONS = 32 };
  unsigned dimensions = MIN(accessor_link_count(list), MOST_DIMENSIONS);
  uint32_t unbounded = 0;
  for (unsigned i = 0; i < dimensions; i++) {
    uint64_t count = constant_count(accessor_link(list, i));
    if (!has_only_count(accessor_link(list, i)))
      warn_of_debug_loss(writer, "arrays' bounds, strides and variable lengths, which need "
                                 "nonsemantic-shader-200");
    unbounded |= (uint32_t)!count << i;
    PUSH(writer->ir->scratch, operands, debug_integer(writer, MAX(count, 1), false));
  }
  if (unbounded)
    note_number(writer, array, DI_UNBOUNDED, unbounded);
}

void add_list(DebugWriter *writer, const DebugEntry *entry, DebugRef list, Words *operands) {
  unsigned opcode = entry->form->opcode;
  bool is_exact = true;
  if (opcode == DEBUG(TypeComposite))
    is_exact = add_members(writer, entry->id, list, operands);
  else if (opcode == DEBUG(TypeFunction))
    is_exact = add_signature(writer, list, operands);
  else if (opcode == DEBUG(TypeEnum))
    add_enumerators(writer, list, operands);
  else if (opcode == DEBUG(TypeArray) && writer->set != DEBUG_SET_SHADER_200)
    add_counts(writer, entry->id, list, operands);
  else
    add_written(writer, list, operands);
  if (!is_exact)
    note_list(writer, entry->id, DI_ELEMENTS, list);
}

// spirv-val allows neither packs among the parameters nor declarations as targets.
void write_template(DebugWriter *writer, const DebugEntry *entry) {
  DebugRef list = read_node(entry->node).links[DI_PARAMETERS];
  Words operands = {0};
  PUSH(writer->ir->scratch, &operands, entry->id);
  for (unsigned i = 0; i < accessor_link_count(list); i++) {
    const DebugEntry *parameter = request_node(writer, accessor_link(list, i));
    if (parameter->id && parameter->form->opcode != DEBUG(TypeTemplateParameterPack))
      PUSH(writer->ir->scratch, &operands, parameter->id);
  }
  bool is_target =
      entry->form->opcode == DEBUG(TypeComposite) || entry->form->opcode == DEBUG(Function);
  if (is_target)
    define_debug(writer, 0, DEBUG(TypeTemplate), operands.items, operands.count);
  if (!is_target || operands.count <= accessor_link_count(list))
    note_list(writer, entry->id, DI_PARAMETERS, list);
}
