// Types. SPIR-V leaves out the sizes that follow from others, and LLVM wants them said.
#include "lift/debug/reader.h"

DebugRef unknown_type(const DebugReader *reader) {
  DebugNode node = {NODE_BASIC_TYPE, {[DI_TAG] = TAG_UNSPECIFIED}};
  node.links[DI_NAME] = make_text(reader, slice_of("unknown"));
  return accessor_make_debug_node(reader->ir->context, &node);
}

static void sketch_pointer(Sketch *sketch) {
  const uint64_t references = LLVMDIFlagLValueReference | LLVMDIFlagRValueReference;
  uint64_t *numbers = sketch->node.numbers;
  numbers[DI_TAG] = numbers[DI_FLAGS] & LLVMDIFlagLValueReference   ? TAG_REFERENCE
                    : numbers[DI_FLAGS] & LLVMDIFlagRValueReference ? TAG_RVALUE_REFERENCE
                                                                    : TAG_POINTER;
  numbers[DI_FLAGS] &= ~references;
}

bool sketch_derived_type(Sketch *sketch) {
  DebugReader *reader = sketch->reader;
  DebugNode *node = &sketch->node;
  unsigned opcode = sketch->self->opcode;
  if (opcode == DEBUG(TypePointer))
    sketch_pointer(sketch);
  else
    node->numbers[DI_SPACE] = 0;
  if (opcode == DEBUG(TypePointer) || opcode == DEBUG(TypePtrToMember))
    sketch->self->size = node->numbers[DI_SIZE] = LLVMGetIntTypeWidth(reader->ir->size_type);
  if (opcode == DEBUG(TypePtrToMember)) {
    node->links[DI_ENTITY] =
        built_node(reader, first_id(sketch->decoded.links[DI_ENTITY]), TYPE_KINDS);
    return node->links[DI_ENTITY];
  }
  if (!(node->numbers[DI_FLAGS] & LLVMDIFlagStaticMember))
    node->links[DI_VALUE] = NULL;
  // LLVM's back ends follow these to a size without asking whether there is a type.
  bool is_member = opcode == DEBUG(TypeMember) || opcode == DEBUG(TypeInheritance);
  if (is_member && !node->links[DI_TYPE])
    node->links[DI_TYPE] = unknown_type(reader);
  return true;
}

bool sketch_signature(Sketch *sketch) {
  DebugReader *reader = sketch->reader;
  Ids ids = sketch->decoded.links[DI_ELEMENTS];
  DebugRefs types = {0};
  for (size_t i = 0; i < ids.count; i++) {
    DebugRef type = built_node(reader, ids.items[i], TYPE_KINDS);
    // No type is void at the front, and "..." at the end.
    PUSH(reader->ir->scratch, &types,
         type || !i || i + 1 == ids.count ? type : unknown_type(reader));
  }
  sketch->node.links[DI_ELEMENTS] = make_list(reader, types);
  return true;
}

static void sketch_enumerators(Sketch *sketch) {
  DebugReader *reader = sketch->reader;
  Ids pairs = sketch->decoded.links[DI_ELEMENTS];
  bool is_unsigned = sketch->self->is_unsigned;
  DebugRefs enumerators = {0};
  for (size_t i = 0; i + 1 < pairs.count; i += 2) {
    Value value = integer_constant(reader, pairs.items[i]);
    DebugNode node = {NODE_ENUMERATOR, {[DI_FLAGS] = is_unsigned ? DI_IS_UNSIGNED : 0}};
    node.links[DI_NAME] = string_node(reader, pairs.items[i + 1]);
    if (!value || !node.links[DI_NAME])
      continue;
    uint64_t number = extended_number(value, !is_unsigned);
    node.links[DI_VALUE] = LLVMValueAsMetadata(LLVMConstInt(reader->ir->i64, number, false));
    PUSH(reader->ir->scratch, &enumerators, accessor_make_debug_node(reader->ir->context, &node));
  }
  sketch->node.links[DI_ELEMENTS] = make_list(reader, enumerators);
}

// A count of 0 is an unknown one.
static DebugRef counted_subrange(const DebugReader *reader, uint64_t count) {
  DebugNode node = {NODE_SUBRANGE};
  node.links[DI_COUNT] = LLVMValueAsMetadata(
      LLVMConstInt(reader->ir->i64, count && count <= INT64_MAX ? count : UINT64_MAX, false));
  return accessor_make_debug_node(reader->ir->context, &node);
}

// llvm-spirv follows the counts with as many lower bounds, which for C are 0 or nothing.
static size_t dimension_count(const Sketch *sketch) {
  Ids ids = sketch->decoded.links[DI_ELEMENTS];
  if (sketch->self->set == DEBUG_SET_SHADER_200 || !ids.count || ids.count % 2)
    return ids.count;
  Value last = integer_constant(sketch->reader, ids.items[ids.count - 1]);
  const Description *other = description_of(sketch->reader, ids.items[ids.count - 1]);
  bool is_bound = last ? is_zero(last) : other && other->opcode == DEBUG(InfoNone);
  return is_bound ? ids.count / 2 : ids.count;
}

// Multiplies the array's size by the dimension's count.
static DebugRef sketch_dimension(Sketch *sketch, size_t index) {
  DebugReader *reader = sketch->reader;
  uint32_t id = sketch->decoded.links[DI_ELEMENTS].items[index];
  const Description *subrange = built(reader, id, KINDS(SUBRANGE));
  bool is_unbounded = index < 32 && sketch->node.numbers[DI_UNBOUNDED] >> index & 1;
  Value constant = is_unbounded ? NULL : integer_constant(reader, id);
  uint64_t count = subrange ? subrange->size : constant_or(constant, 0);
  sketch->self->size *= count == 3 && sketch->node.numbers[DI_FLAGS] & LLVMDIFlagVector ? 4 : count;
  return subrange ? subrange->node : counted_subrange(reader, count);
}

static void sketch_array(Sketch *sketch) {
  DebugReader *reader = sketch->reader;
  DebugNode *node = &sketch->node;
  DebugRefs subranges = {0};
  if (sketch->self->opcode == DEBUG(TypeVector)) {
    uint64_t lanes = node->numbers[DI_LANES];
    node->numbers[DI_FLAGS] |= LLVMDIFlagVector;
    sketch->self->size *= lanes == 3 ? 4 : lanes;
    PUSH(reader->ir->scratch, &subranges, counted_subrange(reader, lanes));
  }
  for (size_t i = 0, count = dimension_count(sketch); i < count; i++)
    PUSH(reader->ir->scratch, &subranges, sketch_dimension(sketch, i));
  if (subranges.count != 1)
    node->numbers[DI_FLAGS] &= ~(uint64_t)LLVMDIFlagVector;
  node->numbers[DI_SIZE] = sketch->self->size;
  node->links[DI_ELEMENTS] = make_list(reader, subranges);
  if (!node->links[DI_TYPE])
    node->links[DI_TYPE] = unknown_type(reader);
  static const DebugField dynamic[] = {DI_LOCATION, DI_ASSOCIATED, DI_ALLOCATED, DI_RANK};
  for (size_t i = 0; i < COUNT_OF(dynamic); i++)
    node->links[dynamic[i]] = bound_node(reader, sketch->decoded.links[dynamic[i]]);
}

// The members of the others may lead back to them, and come later.
bool sketch_composite_type(Sketch *sketch) {
  if (sketch->node.numbers[DI_TAG] == TAG_ARRAY)
    sketch_array(sketch);
  else
    sketch->node.numbers[DI_FLAGS] &= ~(uint64_t)LLVMDIFlagVector;
  if (sketch->self->opcode == DEBUG(TypeEnum))
    sketch_enumerators(sketch);
  return true;
}
