// Device-side enqueue. The range and the local sizes may come as values, as the specification has
// them, or behind pointers, as translators write them.
#include "mapping/builtins/from_spirv.h"

enum { BLOCK_OPERANDS = 4 }; // the block, its literal, and the literal's size and alignment

static Value in_memory(Ir *ir, Value value) {
  return is_pointer(type_of(value)) ? value : build_spill(ir, value);
}

static void add_plain(Ir *ir, CallArguments *arguments, Value value) {
  add_argument(ir, arguments, (Argument){.value = value}, false);
}

static bool add_generic(Ir *ir, CallArguments *arguments, const Argument *pointers, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (!is_pointer(type_of(pointers[i].value)))
      return false;
    add_plain(ir, arguments, build_space_cast(ir, pointers[i].value, SPACE_GENERIC));
  }
  return true;
}

// The builtin takes (global), (global, local) or (offset, global, local).
static Value call_ndrange(Namer *namer, const Invoked *invoked) {
  enum { GLOBAL, LOCAL, OFFSET };
  static const size_t order[] = {OFFSET, GLOBAL, LOCAL};
  Ir *ir = namer->ir;
  const Argument *sizes = invoked->operands;
  Type type = type_of(sizes[GLOBAL].value);
  uint64_t dimensions = is_kind(type, LLVMArrayTypeKind) ? member_count(type) : 1;
  if (!is_struct(invoked->result) || dimensions > 3 ||
      (dimensions > 1 ? member_type(type, 0) : type) != ir->size_type)
    return NULL;
  CallArguments arguments = {.count = 0};
  bool has_offset = !is_zero(sizes[OFFSET].value);
  for (size_t i = !has_offset; i < (has_offset || !is_zero(sizes[LOCAL].value) ? 3U : 2U); i++) {
    Value size = sizes[order[i]].value;
    add_argument(ir, &arguments,
                 (Argument){dimensions > 1 ? in_memory(ir, size) : size, NULL, ir->size_type},
                 false);
    arguments.types[arguments.count - 1].qualifiers = dimensions > 1 ? QUALIFIER_CONST : 0;
  }
  const char *symbol =
      builtin_symbol(namer, arena_format(ir->scratch, "ndrange_%uD", (unsigned)dimensions),
                     arguments.types, arguments.count, "");
  Value slot = build_entry_alloca(ir, invoked->result);
  Value values[] = {slot, arguments.values[0], arguments.values[1], arguments.values[2]};
  bool is_new = !LLVMGetNamedFunction(ir->module, symbol);
  Value call = build_external_call(ir, symbol, ir->void_type, values, arguments.count + 1);
  LLVMAttributeRef returned = LLVMCreateTypeAttribute(
      ir->context, ir->attribute_kinds[ATTRIBUTE_STRUCT_RETURN], invoked->result);
  LLVMAddCallSiteAttribute(call, 1, returned);
  if (is_new)
    LLVMAddAttributeAtIndex(called_function(call), 1, returned);
  return build_load(ir, invoked->result, slot, alignment_of(slot));
}

static Value local_sizes(Ir *ir, const Argument *sizes, size_t count) {
  Value *values = NEW_ARRAY(ir->scratch, Value, count);
  for (size_t i = 0; i < count; i++) {
    Value size = sizes[i].value;
    if (is_pointer(type_of(size)))
      size = build_load(ir, ir->size_type, size, lane_bits(ir, ir->size_type) / 8);
    values[i] = build_reshaped(ir, size, ir->size_type, false);
    if (!values[i])
      return NULL;
  }
  Value array = build_entry_alloca(ir, LLVMArrayType2(ir->size_type, count));
  for (size_t i = 0; i < count; i++)
    build_store(ir, values[i], build_offset_by(ir, array, i * allocated_size(ir, ir->size_type)),
                lane_bits(ir, ir->size_type) / 8);
  return array;
}

static Value call_enqueue(Namer *namer, const Invoked *invoked) {
  enum { QUEUE, FLAGS, RANGE, EVENT_COUNT, WAIT_LIST, RETURNED_EVENT, INVOKE };
  static const char *const names[2][2] = {
      {"__enqueue_kernel_basic", "__enqueue_kernel_varargs"},
      {"__enqueue_kernel_basic_events", "__enqueue_kernel_events_varargs"}};
  Ir *ir = namer->ir;
  const Argument *operands = invoked->operands;
  bool has_events =
      !is_zero(operands[EVENT_COUNT].value) || !is_zero(operands[RETURNED_EVENT].value);
  size_t size_count = invoked->count - INVOKE - BLOCK_OPERANDS;
  CallArguments arguments = {.count = 0};
  add_plain(ir, &arguments, operands[QUEUE].value);
  add_plain(ir, &arguments, operands[FLAGS].value);
  add_plain(ir, &arguments, in_memory(ir, operands[RANGE].value));
  if (has_events)
    add_plain(ir, &arguments, operands[EVENT_COUNT].value);
  if (!add_generic(ir, &arguments, operands + (has_events ? WAIT_LIST : INVOKE),
                   has_events ? 4 : 2))
    return NULL;
  if (size_count) {
    Value sizes = local_sizes(ir, operands + INVOKE + BLOCK_OPERANDS, size_count);
    if (!sizes)
      return NULL;
    add_plain(ir, &arguments, constant_i32(ir, size_count));
    add_plain(ir, &arguments, sizes);
  }
  return build_named_call(namer, names[has_events][size_count > 0], invoked->result, &arguments,
                          EFFECTS_ANY);
}

static Value call_block_query(Namer *namer, const Invoked *invoked, const Builtin *row) {
  Ir *ir = namer->ir;
  size_t block = invoked->count - BLOCK_OPERANDS;
  CallArguments arguments = {.count = 0};
  if (block)
    add_plain(ir, &arguments, in_memory(ir, invoked->operands[0].value));
  if (!add_generic(ir, &arguments, invoked->operands + block, 2))
    return NULL;
  return build_named_call(namer, row->name, invoked->result, &arguments, EFFECTS_ANY);
}

// The grammar has vouched for the number of operands.
Value call_enqueue_builtin(Namer *namer, const Invoked *invoked) {
  size_t first = map_get(&namer->first_rows, invoked->operation).number;
  Family family = first ? builtins[first - 1].family : FAMILY_REGULAR;
  if (family == FAMILY_NDRANGE)
    return call_ndrange(namer, invoked);
  if (family == FAMILY_ENQUEUE)
    return call_enqueue(namer, invoked);
  return family == FAMILY_BLOCK_QUERY ? call_block_query(namer, invoked, &builtins[first - 1])
                                      : NULL;
}
