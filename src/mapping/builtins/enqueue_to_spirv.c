// Device-side enqueue. The range and the local sizes stay behind pointers, as clang passes them:
// that is the form which both other translators write, and so the one which runtimes read.
#include "mapping/builtins/handles.h"
#include "mapping/builtins/to_spirv.h"

static Value range_part(Rewrite *rewrite, Value argument) {
  Ir *ir = rewrite->ir;
  unsigned dimensions = rewrite->callee->parts.type.lanes;
  Type type = dimensions > 1 ? LLVMArrayType2(ir->size_type, dimensions) : ir->size_type;
  if (!argument)
    return LLVMConstNull(type);
  return is_pointer(type_of(argument))
             ? build_load(ir, type, argument, lane_bits(ir, ir->size_type) / 8)
             : argument;
}

// The builtin takes (global), (global, local) or (offset, global, local).
Value rewrite_ndrange(Rewrite *rewrite) {
  Ir *ir = rewrite->ir;
  LLVMAttributeRef returned = call_attribute(ir, rewrite->call, 1, ATTRIBUTE_STRUCT_RETURN);
  Value *sizes = rewrite->arguments.items + (returned != NULL);
  size_t count = rewrite->arguments.count - (returned != NULL);
  if (count < 1 || count > 3)
    ir_reject(ir, "an ndrange builtin takes one to three arguments");
  add_operand(rewrite, range_part(rewrite, sizes[count == 3]));
  add_operand(rewrite, range_part(rewrite, count > 1 ? sizes[count - 1] : NULL));
  add_operand(rewrite, range_part(rewrite, count == 3 ? sizes[0] : NULL));
  Value range = finish_operation(rewrite, OP(BuildNDRange),
                                 returned ? LLVMGetTypeAttributeValue(returned) : rewrite->result);
  if (returned)
    build_store(ir, range, rewrite->arguments.items[0], argument_alignment(ir, rewrite->call, 0));
  return range;
}

// A block literal starts with its own size and alignment.
static void add_block_operands(Rewrite *rewrite, const Value *invoke_and_literal) {
  Ir *ir = rewrite->ir;
  Value invoke = strip_pointer_casts(invoke_and_literal[0]), literal = invoke_and_literal[1];
  if (!LLVMIsAFunction(invoke))
    ir_refuse(ir, "the block to enqueue must be known at compile time");
  add_operand(rewrite, invoke);
  add_pointer_operand(rewrite, literal, ir->i8);
  for (uint64_t field = 0; field < 2; field++)
    add_operand(rewrite, build_load(ir, ir->i32, build_offset_by(ir, literal, 4 * field), 4));
}

static void add_local_sizes(Rewrite *rewrite, Value count_argument, Value sizes) {
  Ir *ir = rewrite->ir;
  uint64_t count;
  if (!constant_number(count_argument, &count) || count > SPIRV_MOST_OPERAND_WORDS)
    ir_refuse(ir, "the number of local arguments to enqueue must be a constant");
  for (uint64_t i = 0; i < count; i++) {
    Value indexes[] = {constant_i32(ir, 0), constant_i32(ir, i)};
    add_pointer_operand(
        rewrite,
        LLVMBuildGEP2(ir->builder, LLVMArrayType2(ir->size_type, count), sizes, indexes, 2, ""),
        ir->size_type);
  }
}

Value rewrite_enqueue(Rewrite *rewrite) {
  enum { EVENT_COUNT = 3, WAIT_LIST, RETURNED_EVENT, AFTER_EVENTS };
  Ir *ir = rewrite->ir;
  Value *arguments = rewrite->arguments.items;
  bool has_events = is_integer(type_of(arguments[EVENT_COUNT]));
  for (size_t i = 0; i < EVENT_COUNT; i++)
    add_operand(rewrite, arguments[i]);
  add_operand(rewrite, has_events ? arguments[EVENT_COUNT] : constant_i32(ir, 0));
  for (size_t i = WAIT_LIST; i <= RETURNED_EVENT; i++)
    add_pointer_operand(rewrite,
                        has_events ? arguments[i] : LLVMConstNull(pointer_type(ir, SPACE_GENERIC)),
                        plain_handle_type(ir, SpvOpTypeDeviceEvent));
  size_t block = has_events ? AFTER_EVENTS : EVENT_COUNT;
  add_block_operands(rewrite, arguments + block);
  if (rewrite->arguments.count > block + 2)
    add_local_sizes(rewrite, arguments[block + 2], arguments[block + 3]);
  return finish_operation(rewrite, OP(EnqueueKernel), rewrite->result);
}

Value rewrite_block_query(Rewrite *rewrite) {
  size_t block = rewrite->arguments.count - 2;
  if (block)
    add_operand(rewrite, rewrite->arguments.items[0]);
  add_block_operands(rewrite, rewrite->arguments.items + block);
  return finish_operation(rewrite, rewrite->callee->operation, rewrite->result);
}
