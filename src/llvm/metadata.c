#include "llvm/metadata.h"

static unsigned make_kind(const Ir *ir, const char *name) {
  unsigned kind = LLVMGetMDKindIDInContext(ir->context, name, (unsigned)strlen(name));
  if (kind == ir->metadata_kinds->count)
    PUSH(ir->arena, ir->metadata_kinds,
         (KindName){arena_copy(ir->arena, name, strlen(name)), strlen(name)});
  else if (kind > ir->metadata_kinds->count) // LLVM has made some for itself
    ir_read_metadata_kinds(ir);
  return kind;
}

unsigned metadata_kind(const Ir *ir, const char *name) {
  enum { MOST_SEARCHED = 256 }; // among more, LLVM's hash table is worth its side effect
  const KindNames *kinds = ir->metadata_kinds;
  if (kinds->count > MOST_SEARCHED)
    return make_kind(ir, name);
  size_t length = strlen(name);
  for (size_t i = kinds->count; i--;)
    if (kinds->items[i].length == length && memcmp(kinds->items[i].start, name, length) == 0)
      return (unsigned)i;
  return NO_KIND;
}

static LLVMMetadataRef attachment_of(const Ir *ir, Value global, const char *name) {
  unsigned kind = accessor_has_attachments(global) ? metadata_kind(ir, name) : NO_KIND;
  return kind == NO_KIND ? NULL : accessor_attachment(global, kind);
}

Value attached_node(const Ir *ir, Value holder, const char *name) {
  if (LLVMIsAInstruction(holder))
    return LLVMHasMetadata(holder) ? node_of_kind(holder, metadata_kind(ir, name)) : NULL;
  LLVMMetadataRef node = attachment_of(ir, holder, name);
  return node ? LLVMMetadataAsValue(ir->context, node) : NULL;
}

Slice attached_string(const Ir *ir, Value global, const char *name, unsigned index) {
  Slice text;
  text.start =
      accessor_debug_string(accessor_link(attachment_of(ir, global, name), index), &text.length);
  return text;
}

Attachments attachments_of(const Ir *ir, Value global) {
  if (!accessor_has_attachments(global))
    return (Attachments){0};
  size_t count;
  LLVMDisposeValueMetadataEntries(LLVMGlobalCopyAllMetadata(global, &count));
  // The room is made first, since running out of it would leave the entries behind.
  Attachments all = {NEW_ARRAY(ir->scratch, Attachment, count), count, count};
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
  for (unsigned i = 0; i < count; i++)
    all.items[i] = (Attachment){
        LLVMValueMetadataEntriesGetKind(entries, i),
        LLVMMetadataAsValue(ir->context, LLVMValueMetadataEntriesGetMetadata(entries, i))};
  LLVMDisposeValueMetadataEntries(entries);
  return all;
}

// As a value, a node of one constant has turned into that constant.
static LLVMMetadataRef as_metadata(const Ir *ir, Value value) {
  LLVMMetadataRef metadata = LLVMValueAsMetadata(value);
  return LLVMIsAValueAsMetadata(value) ? LLVMMDNodeInContext2(ir->context, &metadata, 1) : metadata;
}

void attach_node(const Ir *ir, Value holder, const char *name, Value node) {
  if (LLVMIsAInstruction(holder))
    LLVMSetMetadata(holder, make_kind(ir, name), node);
  else
    LLVMGlobalSetMetadata(holder, make_kind(ir, name), as_metadata(ir, node));
}

Values node_operands(Arena *arena, Value node) {
  if (!node || !LLVMIsAMDNode(node))
    return (Values){0};
  size_t count = LLVMGetMDNodeNumOperands(node);
  Values operands = {NEW_ARRAY(arena, Value, count), count, count};
  LLVMGetMDNodeOperands(node, operands.items);
  return operands;
}

Values named_nodes(const Ir *ir, Arena *arena, const char *name) {
  size_t count = LLVMGetNamedMetadataNumOperands(ir->module, name);
  Values nodes = {NEW_ARRAY(arena, Value, count), count, count};
  LLVMGetNamedMetadataOperands(ir->module, name, nodes.items);
  return nodes;
}

Slice node_string(Values operands, size_t index) {
  unsigned length = 0;
  const char *text = index < operands.count && operands.items[index]
                         ? LLVMGetMDString(operands.items[index], &length)
                         : NULL;
  return (Slice){text ? text : "", length};
}

uint64_t node_number(Values operands, size_t index, uint64_t otherwise) {
  return index < operands.count ? constant_or(operands.items[index], otherwise) : otherwise;
}

Value make_node(const Ir *ir, const Value *operands, size_t count) {
  LLVMMetadataRef *metadata = NEW_ARRAY(ir->scratch, LLVMMetadataRef, count);
  for (size_t i = 0; i < count; i++)
    metadata[i] = operands[i] ? as_metadata(ir, operands[i]) : NULL;
  return LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, metadata, count));
}

Value make_string(const Ir *ir, Slice text) {
  return LLVMMetadataAsValue(ir->context,
                             LLVMMDStringInContext2(ir->context, text.start, text.length));
}
