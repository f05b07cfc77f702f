#include "mapping/builtins/to_spirv.h"

#include "mapping/builtins/memory_model.h"

void add_pointer_operand(Rewrite *rewrite, Value pointer, Type pointee) {
  PUSH(rewrite->ir->scratch, &rewrite->operands, pointer);
  PUSH(rewrite->ir->scratch, &rewrite->pointees, pointee);
}

void add_operand(Rewrite *rewrite, Value value) {
  add_pointer_operand(rewrite, value, NULL);
}

void add_constant_operand(Rewrite *rewrite, uint32_t value) {
  add_operand(rewrite, constant_i32(rewrite->ir, value));
}

Value finish_operation(Rewrite *rewrite, Operation operation, Type result) {
  Values operands = rewrite->operands;
  Callee callee = {.operation = operation,
                   .parameter_count = operands.count,
                   .pointees = rewrite->pointees.items};
  if (is_conversion(operation))
    callee.parts = rewrite->callee->parts;
  rewrite->operands.count = rewrite->pointees.count = 0;
  return build_described(rewrite->callees, &callee, result, operands.items, operands.count);
}

static Value optional_argument(const Rewrite *rewrite, size_t index) {
  return index < rewrite->arguments.count ? rewrite->arguments.items[index] : NULL;
}

static Value order_operand(const Rewrite *rewrite, Value order) {
  uint32_t memory = memory_of_space(address_space(rewrite->arguments.items[0]));
  return order ? build_order_semantics(rewrite->ir, order, memory)
               : constant_i32(rewrite->ir, SpvMemorySemanticsSequentiallyConsistentMask | memory);
}

static Value fence_operand(const Rewrite *rewrite, Step step) {
  Ir *ir = rewrite->ir;
  Value order =
      constant_i32(ir, step.value ? step.value : SpvMemorySemanticsSequentiallyConsistentMask);
  if (read_signature(rewrite->callee->row).parameters[step.argument + 1].letter == 'o')
    order = build_order_semantics(ir, rewrite->arguments.items[step.argument + 1], 0);
  return build(ir, LLVMOr, build_fence_bits(ir, TO_SPIRV, rewrite->arguments.items[step.argument]),
               order);
}

static Value step_operand(const Rewrite *rewrite, Step step) {
  Ir *ir = rewrite->ir;
  const NameParts *parts = &rewrite->callee->parts;
  Value argument = optional_argument(rewrite, step.argument);
  unsigned remaining = (unsigned)rewrite->arguments.count - step.argument;
  switch ((StepKind)step.kind) {
  case STEP_END:
  case STEP_ARGUMENT:
    return argument;
  case STEP_SPLAT:
    return build_splat(ir, argument, rewrite->result);
  case STEP_TRUTH:
    return build_compare_with(ir, LLVMIntNE, argument, 0);
  case STEP_SIGN:
    return build_is_negative(ir, argument);
  case STEP_NEGATED:
    return LLVMBuildFNeg(ir->builder, argument, "");
  case STEP_GATHER:
    return build_vector(ir, vector_or_scalar(type_of(argument), remaining),
                        rewrite->arguments.items + step.argument);
  case STEP_SCOPE:
    return argument ? build_scope(ir, TO_SPIRV, argument) : constant_i32(ir, step.value);
  case STEP_ORDER:
    return order_operand(rewrite, argument);
  case STEP_FENCE:
    return fence_operand(rewrite, step);
  case STEP_SIZE_ONE:
    return constant(ir->size_type, 1);
  case STEP_LANES:
    return constant_i32(ir, parts->type.lanes);
  case STEP_ROUNDING:
    return constant_i32(ir, parts->rounding);
  case STEP_GROUP_OPERATION:
    return constant_i32(ir, parts->group_operation);
  case STEP_BLOCK_BYTES:
    return constant_i32(ir, (uint64_t)parts->element_bits / 8 * MAX(parts->type.lanes, 1));
  case STEP_CONSTANT:
  case STEP_IMPLIED:
    break;
  }
  return constant_i32(ir, step.value);
}

static void follow_steps(Rewrite *rewrite) {
  const Step *steps = rewrite->callee->row->steps;
  bool is_plain = steps[0].kind == STEP_END;
  for (size_t i = 0; is_plain ? i < rewrite->arguments.count : i < MOST_STEPS && steps[i].kind;
       i++) {
    Step step = is_plain ? (Step){STEP_ARGUMENT, (uint8_t)i, 0} : steps[i];
    Type pointee = callee_pointee(rewrite->callee, step.argument);
    add_pointer_operand(rewrite, step_operand(rewrite, step),
                        step.kind == STEP_ARGUMENT ? pointee : NULL);
  }
}

static Value rewrite_regular(Rewrite *rewrite) {
  Ir *ir = rewrite->ir;
  const Builtin *row = rewrite->callee->row;
  Type type = row->result == RESULT_TRUTH ? shaped_like(rewrite->result, ir->i1) : rewrite->result;
  follow_steps(rewrite);
  bool changes_nothing = row->operation == OP(CopyObject) ||
                         (is_conversion(row->operation) && type == operand_type(rewrite->call, 0) &&
                          row->operation <= OP(FConvert));
  Value value = changes_nothing ? rewrite->operands.items[0]
                                : finish_operation(rewrite, row->operation, type);
  if (row->result == RESULT_TRUTH)
    return build_resize(ir, value, rewrite->result, is_vector(type));
  if (row->result == RESULT_FENCE_FLAGS)
    return build_fence_bits(ir, TO_OPENCL, value);
  return row->result ? build_with(ir, LLVMAdd, value, first_channel(row->result)) : value;
}

// The instruction takes integers only. `expected` is written only on failure, because after a
// success other work-items may own it.
static Value rewrite_compare_exchange(Rewrite *rewrite) {
  enum { POINTER, VALUE = 4, COMPARATOR };
  Ir *ir = rewrite->ir;
  follow_steps(rewrite);
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every row of the family has these steps
  Value *operands = rewrite->operands.items, place = operands[COMPARATOR];
  Type type = integer_like(ir, type_of(operands[VALUE]));
  unsigned alignment = lane_bits(ir, type) / 8;
  Value expected = build_load(ir, type, place, alignment);
  operands[VALUE] = build_bitcast(ir, operands[VALUE], type);
  operands[COMPARATOR] = expected;
  rewrite->pointees.items[POINTER] = type;
  rewrite->pointees.items[COMPARATOR] = NULL;
  Value original = finish_operation(rewrite, rewrite->callee->operation, type);
  Value failed = build_compare(ir, LLVMIntNE, original, expected);
  build_store_if(ir, rewrite->helpers, failed, original, place, alignment);
  return build_resize(ir, build_not(ir, failed), rewrite->result, false);
}

Value rewrite_opencl_call(Callees *callees, Helpers *helpers, Value call, const Callee *callee) {
  static Value (*const families[FAMILY_COUNT])(Rewrite *) = {
      [FAMILY_REGULAR] = rewrite_regular,
      [FAMILY_COMPARE_EXCHANGE] = rewrite_compare_exchange,
      [FAMILY_IMAGE_READ] = rewrite_image_read,
      [FAMILY_IMAGE_WRITE] = rewrite_image_write,
      [FAMILY_IMAGE_SIZE] = rewrite_image_size,
      [FAMILY_SAMPLER] = rewrite_sampler,
      [FAMILY_NDRANGE] = rewrite_ndrange,
      [FAMILY_ENQUEUE] = rewrite_enqueue,
      [FAMILY_BLOCK_QUERY] = rewrite_block_query,
  };
  Ir *ir = callees->ir;
  Rewrite rewrite = {.ir = ir,
                     .callees = callees,
                     .helpers = helpers,
                     .callee = callee,
                     .call = call,
                     .result = type_of(call),
                     .arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call))};
  // A row is chosen by the parameters alone, since a name says nothing of the result.
  bool is_computed = callee->row->result != RESULT_SAME ||
                     callee->row->family == FAMILY_COMPARE_EXCHANGE ||
                     callee->row->family == FAMILY_IMAGE_SIZE;
  bool can_fit = !is_computed || is_integer(lane_type(rewrite.result));
  Value value = can_fit ? families[callee->row->family](&rewrite) : NULL;
  if (!can_fit || (value && type_of(value) != rewrite.result && LLVMGetFirstUse(call)))
    ir_refuse(ir, "the builtin's result can't have the type '%s'",
              ir_type_text(ir, rewrite.result));
  return value;
}
