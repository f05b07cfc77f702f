// Finds the row of an operation on numbers, and checks the types that its expansion relies on.
#include "legalize/opencl/arithmetic.h"
#include "mapping/builtins/handles.h"
#include "mapping/builtins/patterns.h"

Value expand_as_intrinsic(const Use *use) {
  Value result = build_intrinsic(use->ir, use->name.start, use->arguments, use->count);
  return copy_fast_math(result, use->call);
}

Value expand_as_float(const Use *use) {
  Ir *ir = use->ir;
  Type narrow = type_of(use->arguments[0]);
  Value *arguments = NEW_ARRAY(ir->scratch, Value, use->count);
  for (unsigned i = 0; i < use->count; i++) {
    arguments[i] = use->arguments[i];
    if (type_of(arguments[i]) == narrow)
      arguments[i] = build_cast(ir, LLVMFPExt, arguments[i], shaped_like(narrow, ir->f32));
  }
  Value result = build_operation(use->legalizer->callees, callee_of(use)->operation,
                                 shaped_like(use->type, ir->f32), arguments, use->count);
  return build_cast(ir, LLVMFPTrunc, copy_fast_math(result, use->call), use->type);
}

Value build_truth(const Use *use, Value condition) {
  return build_resize(use->ir, condition, use->type, is_vector(use->type));
}

static const ArithmeticRow *find_row(const ArithmeticRow *row, Operation operation) {
  while (row->expand && row->operation != operation)
    row++;
  return row->expand ? row : NULL;
}

// The emitter, which checks other operations, never sees these. In the grammar a core instruction
// starts with its type and its result.
static void check_operation(const Use *use, Operation operation) {
  const SpirvEntry *entry = operation_entry(operation);
  size_t most = entry->operands.count - (operation_set(operation) == OPERATION_CORE ? 2 : 0);
  if (use->count > most)
    ir_reject(use->ir, "%s doesn't take argument %zu", entry->name, most + 1);
  check_operation_types(use->ir, use->call, operation);
}

static Value expand_row(Legalizer *legalizer, Value call, const Callee *callee,
                        const ArithmeticRow *row) {
  unsigned count = LLVMGetNumArgOperands(call);
  Use use = {.legalizer = legalizer,
             .ir = legalizer->ir,
             .call = call,
             .type = type_of(call),
             .name = slice_of(row->intrinsic ? row->intrinsic : ""),
             .arguments = operands_of(legalizer->ir->scratch, call, count).items,
             .count = count,
             .variant = row->variant,
             .is_direct = callee->intrinsic.length > 0};
  if (!use.is_direct)
    check_operation(&use, callee->operation);
  return row->expand(&use);
}

// Cooperative matrices, floats of 8 bits and results through a pointer are the emitter's.
static bool is_on_numbers(const Ir *ir, Value call, const Callee *callee) {
  return !is_handle(type_of(call)) && !callee->recoding.from &&
         !call_attribute(ir, call, 1, ATTRIBUTE_STRUCT_RETURN);
}

Value emulate_arithmetic(Legalizer *legalizer, Value call, const Callee *callee) {
  static const ArithmeticRow *const tables[] = {math_rows, float_rows, integer_rows,
                                                conversion_rows, lane_rows};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    const ArithmeticRow *row = find_row(tables[i], callee->operation);
    if (row && is_on_numbers(legalizer->ir, call, callee))
      return expand_row(legalizer, call, callee, row);
  }
  return NULL;
}

// lower_to_glsl takes the bits of these doubles when it is too late to split them.
static Value without_long_integers(Legalizer *legalizer, Value call, Operation operation) {
  if (lane_type(type_of(call)) != legalizer->ir->f64 ||
      target_has(legalizer->target, FEATURE_INT64))
    return NULL;
  if (operation == STD(Copysign))
    return build_copy_sign(legalizer->ir, operand(call, 0), operand(call, 1));
  return operation == STD(Round) || operation == STD(Rint) ? lower_soft_double(legalizer, call)
                                                           : NULL;
}

Value emulate_intrinsic(Legalizer *legalizer, Value call, const Callee *callee) {
  const ArithmeticRow *row = find_row(math_rows, callee->operation);
  return row ? expand_row(legalizer, call, callee, row)
             : without_long_integers(legalizer, call, callee->operation);
}

Value emulate_instruction(Legalizer *legalizer, Value instruction) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  Lowering *emulate = opcode == LLVMFDiv                           ? emulate_division
                      : opcode == LLVMFRem                         ? emulate_remainder
                      : opcode == LLVMFAdd || opcode == LLVMFSub   ? emulate_contraction
                      : opcode >= LLVMTrunc && opcode <= LLVMFPExt ? emulate_cast
                                                                   : NULL;
  if (!emulate || computes_on_wide_float(legalizer, instruction, opcode))
    return NULL;
  build_before(legalizer->ir, instruction);
  return emulate(legalizer, instruction);
}
