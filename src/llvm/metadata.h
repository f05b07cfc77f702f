// Reading and making metadata. Nodes, strings and constants all appear as values.
#pragma once

#include "llvm/ir.h"

#define NO_KIND UINT32_MAX

// NO_KIND means that nothing has such a node. Unlike LLVM's own lookup, this doesn't add the name
// to the context, which may be the host's, unless that has hundreds already.
unsigned metadata_kind(const Ir *ir, const char *name);

// LLVM keeps instructions' nodes in one hash table, so a search that needn't be made is worth
// sparing.
static inline Value node_of_kind(Value instruction, unsigned kind) {
  return kind != NO_KIND && LLVMHasMetadata(instruction) ? LLVMGetMetadata(instruction, kind)
                                                         : NULL;
}

// The node attached to an instruction, function or variable under this name, or NULL.
Value attached_node(const Ir *ir, Value holder, const char *name);
void attach_node(const Ir *ir, Value holder, const char *name, Value node);

// One operand of a function's or variable's node, such as a kernel's for an argument; or empty.
Slice attached_string(const Ir *ir, Value global, const char *name, unsigned index);

typedef struct {
  unsigned kind;
  Value node;
} Attachment;

typedef VECTOR(Attachment) Attachments;

// All the nodes of a function or variable, in scratch memory.
Attachments attachments_of(const Ir *ir, Value global);

// Both are empty if there is no such node. An operand may be NULL.
Values node_operands(Arena *arena, Value node);
Values named_nodes(const Ir *ir, Arena *arena, const char *name);

// An operand as a string or number; empty or `otherwise` if it is missing or something else.
Slice node_string(Values operands, size_t index);
uint64_t node_number(Values operands, size_t index, uint64_t otherwise);

Value make_node(const Ir *ir, const Value *operands, size_t count);
Value make_string(const Ir *ir, Slice text);
