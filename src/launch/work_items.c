// OpenCL's work-item functions from Vulkan's built-in variables, which have 32 bits. A host may cut
// a range into regions of equal groups and dispatch each from zero, so it passes the rest.
#include "launch/binder.h"

#define NEEDS(name) (1U << FERRY_##name)

typedef struct {
  Binder *binder;
  Ir *ir;
  Value function;
  const Storage *pushed;
} Reader;

typedef struct Row {
  Operation variable;
  uint32_t needs;
  Value (*build)(const Reader *, const struct Row *); // NULL if Vulkan has just this
} Row;

static Type triple_type(const Ir *ir) {
  return LLVMVectorType(ir->i32, 3);
}

static Value read_variable(const Reader *reader, Operation variable) {
  Callees *callees = reader->binder->program->callees;
  Type type = builtin_variable_type(callees, operation_number(variable));
  return build_operation(callees, variable, type, NULL, 0);
}

static Value read_pushed(const Reader *reader, FerryContent content) {
  Ir *ir = reader->ir;
  Value place = build_offset_by(ir, reader->pushed->original, reader->binder->offsets[content]);
  return build_load(ir, triple_type(ir), place, WORD_BYTES);
}

static Value pushed(const Reader *reader, const Row *row) {
  return read_pushed(reader, (FerryContent)__builtin_ctz(row->needs));
}

static Value in_range(const Reader *reader, const Row *row) {
  Value in_region = read_variable(reader, row->variable);
  return build(reader->ir, LLVMAdd, in_region, pushed(reader, row));
}

static Value dimensions(const Reader *reader, const Row *row) {
  (void)row;
  Ir *ir = reader->ir;
  return build_operation(
      reader->binder->program->callees, OP(SpecConstant), ir->i32,
      VALUES(constant_i32(ir, reader->binder->dimensions_id), constant_i32(ir, 3)));
}

static Value linear_id(const Reader *reader, const Row *row) {
  (void)row;
  Ir *ir = reader->ir;
  Value id = read_variable(reader, VARIABLE(GlobalInvocationId));
  id = build(ir, LLVMAdd, id, read_pushed(reader, FERRY_REGION_OFFSET));
  id = build(ir, LLVMSub, id, read_pushed(reader, FERRY_GLOBAL_OFFSET));
  Value size = read_pushed(reader, FERRY_GLOBAL_SIZE), sum = constant(ir->size_type, 0);
  for (unsigned i = 3; i--;) {
    sum = build(ir, LLVMMul, sum, build_resize(ir, build_lane(ir, size, i), ir->size_type, false));
    sum = build(ir, LLVMAdd, sum, build_resize(ir, build_lane(ir, id, i), ir->size_type, false));
  }
  return sum;
}

// OpenCL's is that of this sub-group, which may be short. At the entry all its members are there.
static Value subgroup_size(const Reader *reader, const Row *row) {
  (void)row;
  Ir *ir = reader->ir;
  Callees *callees = reader->binder->program->callees;
  Value scope = constant_i32(ir, SpvScopeSubgroup);
  build_before(ir, first_code(reader->function));
  Value members = build_operation(callees, OP(GroupNonUniformBallot), LLVMVectorType(ir->i32, 4),
                                  VALUES(scope, constant(ir->i1, true)));
  return build_operation(callees, OP(GroupNonUniformBallotBitCount), ir->i32,
                         VALUES(scope, constant_i32(ir, SpvGroupOperationReduce), members));
}

static Value greatest_subgroup_size(const Reader *reader, const Row *row) {
  (void)row;
  return read_variable(reader, VARIABLE(SubgroupSize));
}

static Value enqueued_subgroups(const Reader *reader, const Row *row) {
  Ir *ir = reader->ir;
  Value sizes = pushed(reader, row), items = constant_i32(ir, 1);
  for (unsigned i = 0; i < 3; i++)
    items = build(ir, LLVMMul, items, build_lane(ir, sizes, i));
  Value last = build_with(ir, LLVMSub, items, 1);
  return build_with(ir, LLVMAdd, build(ir, LLVMUDiv, last, greatest_subgroup_size(reader, row)), 1);
}

static const Row rows[] = {
    {VARIABLE(GlobalInvocationId), NEEDS(REGION_OFFSET), in_range},
    {VARIABLE(WorkgroupId), NEEDS(REGION_GROUP_OFFSET), in_range},
    {VARIABLE(GlobalSize), NEEDS(GLOBAL_SIZE), pushed},
    {VARIABLE(GlobalOffset), NEEDS(GLOBAL_OFFSET), pushed},
    {VARIABLE(NumWorkgroups), NEEDS(GROUP_COUNT), pushed},
    {VARIABLE(EnqueuedWorkgroupSize), NEEDS(ENQUEUED_GROUP_SIZE), pushed},
    {VARIABLE(GlobalLinearId), NEEDS(REGION_OFFSET) | NEEDS(GLOBAL_OFFSET) | NEEDS(GLOBAL_SIZE),
     linear_id},
    {VARIABLE(WorkDim), NEEDS(DIMENSIONS), dimensions},
    {VARIABLE(SubgroupSize), 0, subgroup_size},
    {VARIABLE(SubgroupMaxSize), 0, greatest_subgroup_size},
    {VARIABLE(NumEnqueuedSubgroups), NEEDS(ENQUEUED_GROUP_SIZE), enqueued_subgroups},
};

static const Row *row_of(Operation variable) {
  for (const Row *row = rows; row < rows + COUNT_OF(rows); row++)
    if (row->variable == variable)
      return row;
  return NULL;
}

bool depends_on_launch(Operation operation) {
  const Row *row = operation_set(operation) == OPERATION_VARIABLE ? row_of(operation) : NULL;
  return row && (row->needs || row->build == subgroup_size);
}

uint32_t needed_contents(Program *program) {
  uint32_t needs = 0;
  FOR_EACH_FUNCTION (function, program->ir->module) {
    bool is_used = LLVMIsDeclaration(function) && LLVMGetFirstUse(function);
    const Row *row = is_used ? row_of(classify(program->callees, function)->operation) : NULL;
    needs |= row ? row->needs : 0;
  }
  return needs;
}

// Past the third dimension a size is 1, and an id or offset is 0.
static Value build_dimension(Ir *ir, Operation variable, Value triple, Value index) {
  bool is_size = variable == VARIABLE(GlobalSize) || variable == VARIABLE(WorkgroupSize) ||
                 variable == VARIABLE(EnqueuedWorkgroupSize) || variable == VARIABLE(NumWorkgroups);
  Value result = constant_i32(ir, is_size);
  for (unsigned i = 0; i < 3; i++) {
    Value is_it = build_compare_with(ir, LLVMIntEQ, index, i);
    if (!is_zero(is_it))
      result = build_select(ir, is_it, build_lane(ir, triple, i), result);
  }
  return result;
}

static void lower_read(const Reader *reader, Value call, Operation variable) {
  Ir *ir = reader->ir;
  Type type = type_of(call);
  Type own = builtin_variable_type(reader->binder->program->callees, operation_number(variable));
  bool is_indexed = LLVMGetNumArgOperands(call) > 0;
  if (!own || !is_integer(lane_type(type)) ||
      (is_indexed ? own != triple_type(ir) || is_vector(type) || !is_integer(operand_type(call, 0))
                  : lane_count(own) != lane_count(type)))
    return; // for the emitter to judge
  const Row *row = row_of(variable);
  build_before(ir, call);
  Value value = row ? row->build(reader, row) : read_variable(reader, variable);
  build_before(ir, call);
  if (is_indexed)
    value = build_dimension(ir, variable, value, operand(call, 0));
  replace_instruction(ir, call, build_resize(ir, value, type, false));
}

void lower_work_items(Binder *binder, Value function, const Storage *pushed) {
  Reader reader = {binder, binder->ir, function, pushed};
  Values instructions = instructions_of(binder->ir->scratch, function);
  FOR_EACH (call, &instructions) {
    Operation operation = classify_call(binder->program->callees, *call)->operation;
    if (operation_set(operation) == OPERATION_VARIABLE)
      lower_read(&reader, *call, operation);
  }
}
