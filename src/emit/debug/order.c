// Which nodes are written, as what, and in which order. SPIR-V has almost no forward references,
// so a node follows those that it names, and a cycle is cut where it meets a composite type.
#include "emit/debug/writer.h"

enum { MOST_VECTOR_LANES = 4 }; // that spirv-val accepts

// A template parameter's one value becomes whichever field SPIR-V has for it. Imports and bounds
// name a global variable itself, where units list it with an expression.
void fill_node(DebugRef node, DebugNode *fields) {
  accessor_fill_debug_node(node, fields);
  if (fields->kind == NODE_OTHER && fields->numbers[DI_TAG] == TAG_VARIABLE)
    fields->kind = NODE_GLOBAL;
  if (fields->numbers[DI_TAG] == TAG_PARAMETER_PACK)
    fields->links[DI_PARAMETERS] = fields->links[DI_VALUE];
  if (fields->numbers[DI_TAG] == TAG_TEMPLATE_PARAMETER)
    fields->links[DI_TEXT] = fields->links[DI_VALUE];
}

DebugNode read_node(DebugRef node) {
  DebugNode fields;
  fill_node(node, &fields);
  return fields;
}

static bool is_class(DebugRef node) {
  uint64_t tag = read_node(node).numbers[DI_TAG];
  return tag == TAG_CLASS || tag == TAG_STRUCTURE;
}

static unsigned array_opcode(const DebugWriter *writer, const DebugNode *array) {
  const DebugRef *links = array->links;
  uint64_t lanes = constant_count(accessor_link(links[DI_ELEMENTS], 0));
  if (array->numbers[DI_FLAGS] & LLVMDIFlagVector && lanes && lanes <= MOST_VECTOR_LANES &&
      read_node(links[DI_TYPE]).kind == NODE_BASIC_TYPE)
    return DEBUG(TypeVector);
  bool is_dynamic =
      links[DI_LOCATION] || links[DI_ASSOCIATED] || links[DI_ALLOCATED] || links[DI_RANK];
  return is_dynamic && writer->set == DEBUG_SET_SHADER_200 ? DEBUG_DYNAMIC_ARRAY : DEBUG(TypeArray);
}

// 0 where the kind and the tag decide.
static unsigned preferred_opcode(const DebugWriter *writer, const DebugNode *node) {
  if (node->kind == NODE_MACRO)
    return 0;
  switch (node->numbers[DI_TAG]) {
  case TAG_ARRAY:
    return array_opcode(writer, node);
  case TAG_ENUMERATION:
    return node->numbers[DI_SIZE] ? DEBUG(TypeEnum) : DEBUG(TypeComposite);
  case TAG_SUBPROGRAM:
    return node->numbers[DI_FLAGS] & DI_IS_DEFINITION ? DEBUG(Function)
                                                      : DEBUG(FunctionDeclaration);
  case TAG_INHERITANCE:
    return is_class(node->links[DI_SCOPE]) && is_class(node->links[DI_TYPE]) ? 0
                                                                             : DEBUG(TypeMember);
  default:
    return 0;
  }
}

// A line names its own file, so a block that only changes the file is the block around it.
static DebugRef without_file_blocks(DebugRef node, DebugNode *fields) {
  enum { MOST_NESTED = 16 };
  fill_node(node, fields);
  for (unsigned i = 0; i < MOST_NESTED && fields->kind == NODE_BLOCK_FILE; i++)
    fill_node(node = fields->links[DI_SCOPE], fields);
  return node;
}

// Enumerators and subranges are operands of their types.
static void warn_of_loss(DebugWriter *writer, const DebugNode *node) {
  uint64_t tag = node->numbers[DI_TAG];
  if (node->kind == NODE_IMPORT)
    warn_of_debug_loss(writer, "using declarations, which need a non-semantic set");
  else if (tag == TAG_LABEL)
    warn_of_debug_loss(writer, "labels");
  else if (tag && node->kind != NODE_ENUMERATOR && node->kind != NODE_SUBRANGE)
    ir_warn(writer->ir, "the debug information loses nodes with the DWARF tag 0x%x", (unsigned)tag);
}

static DebugEntry *make_entry(DebugWriter *writer, DebugRef node, const DebugNode *fields) {
  Arena *arena = writer->ir->arena;
  DebugEntry *entry = NEW(arena, DebugEntry);
  *entry =
      (DebugEntry){node, .unit = fields->links[DI_UNIT] ? fields->links[DI_UNIT] : writer->unit};
  // These three are written where they are needed.
  if (fields->kind == NODE_FILE || fields->kind == NODE_EXPRESSION || fields->kind == NODE_MACRO)
    return entry;
  entry->form = debug_form_of_node(writer->set, fields->kind, fields->numbers[DI_TAG],
                                   preferred_opcode(writer, fields));
  if (!entry->form) {
    warn_of_loss(writer, fields);
    return entry;
  }
  entry->id = builder_new_id(&writer->emitter->builder);
  PUSH(arena, &writer->requested, entry);
  if (fields->kind == NODE_GLOBAL && fields->links[DI_LOCATION])
    map_put(arena, &writer->entries, KEY(LLVMDIGlobalVariableExpressionGetVariable(node)), entry);
  return entry;
}

DebugEntry *request_node(DebugWriter *writer, DebugRef node) {
  Arena *arena = writer->ir->arena;
  uint64_t key = node ? KEY(node) : KEY(writer);
  DebugEntry *entry = map_get(&writer->entries, key).pointer;
  if (entry)
    return entry;
  DebugNode fields;
  DebugRef meant = without_file_blocks(node, &fields);
  entry = meant == node ? make_entry(writer, node, &fields)
                        : request_node(writer, fields.kind == NODE_BLOCK_FILE ? NULL : meant);
  map_put(arena, &writer->entries, key, entry);
  return entry;
}

typedef struct {
  DebugEntry *entry;
  bool is_ready; // what it needs has been seen to
} Visit;

typedef VECTOR(Visit) Visits;

// A node that a cycle leads back to is entered once more. That time its way ends at the composite
// type in progress, so that it is a pointer to a declaration which comes first, and not a member
// without a type.
static bool may_enter(const DebugEntry *entry) {
  return entry->form && !entry->is_written &&
         entry->visits < (entry->form->opcode == DEBUG(TypeComposite) ? 1 : 2);
}

static void push_need(DebugWriter *writer, Visits *pending, DebugRef node) {
  DebugEntry *entry = node ? request_node(writer, node) : NULL;
  if (entry && may_enter(entry))
    PUSH(writer->ir->arena, pending, (Visit){entry});
}

// Only in OpenCL.DebugInfo.100 may members follow their type. Methods aren't listed at all.
static void push_needs(DebugWriter *writer, Visits *pending, const DebugEntry *entry) {
  DebugNode node;
  fill_node(entry->node, &node);
  DebugLayout layout = debug_layout(writer->set, entry->form->opcode);
  bool has_members = entry->form->opcode == DEBUG(TypeComposite);
  for (const uint8_t *field = layout.fields; *field; field++) {
    DebugRef link = node.links[*field];
    if (*field >= DI_FIRST_NODE && *field < DI_FIRST_LIST)
      push_need(writer, pending, link);
    if (*field < DI_FIRST_LIST || (has_members && writer->set == DEBUG_SET_OPENCL))
      continue;
    for (unsigned i = accessor_link_count(link); i--;)
      if (!has_members || is_member(request_node(writer, accessor_link(link, i))))
        push_need(writer, pending, accessor_link(link, i));
  }
}

void write_requested(DebugWriter *writer) {
  Visits pending = {0};
  for (size_t i = 0; i < writer->requested.count; i++) {
    PUSH(writer->ir->arena, &pending, (Visit){writer->requested.items[i]});
    while (pending.count) {
      Visit visit = POP(&pending);
      writer->unit = visit.entry->unit;
      if (visit.is_ready && visit.entry->form && !visit.entry->is_written) {
        write_node(writer, visit.entry);
        arena_reset(writer->ir->scratch);
      } else if (may_enter(visit.entry)) {
        visit.entry->visits++;
        PUSH(writer->ir->arena, &pending, (Visit){visit.entry, true});
        push_needs(writer, &pending, visit.entry);
      }
    }
  }
  writer->requested.count = 0;
}
