// Inline assembly without instructions, with which programs hide values from LLVM's optimizer. Each
// output holds what was put in its place beforehand. See "Inline Asm Constraint String" in LLVM's
// language reference.
#include "legalize/legalizer.h"

typedef struct {
  Slice codes;    // such as "r", "0", "r|m" or "{ax}"
  Value argument; // NULL for an output that the call returns
  Type pointee;   // of an indirect operand, and otherwise NULL
  unsigned index; // of the argument
} Constraint;

typedef VECTOR(Constraint) Constraints;

bool is_empty_assembly(const Legalizer *legalizer, Value call) {
  Value assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(call));
  if (!assembly || target_prefers(legalizer->target, EXTENSION_INTEL_inline_assembly))
    return false;
  Slice text;
  text.start = LLVMGetInlineAsmAsmString(assembly, &text.length);
  for (size_t i = 0; i < text.length; i++)
    if (!text.start[i] || !strchr(" \t\n\v\f\r", text.start[i]))
      return false;
  return true;
}

// LLVM's verifier has matched the constraints with the arguments and the result.
static void read_constraints(Ir *ir, Value call, Constraints *outputs, Constraints *inputs) {
  unsigned element_type = LLVMGetEnumAttributeKindForName("elementtype", strlen("elementtype"));
  Slice list;
  list.start = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(call), &list.length);
  for (unsigned index = 0; list.length;) {
    Slice codes = slice_take_until(&list, ',');
    if (slice_take(&codes, "~") || slice_take(&codes, "!"))
      continue;
    bool is_output = slice_take(&codes, "="), is_indirect = slice_take(&codes, "*");
    while (slice_take(&codes, "&") || slice_take(&codes, "%"))
      continue;
    Constraint constraint = {codes, .index = index};
    if (!is_output || is_indirect)
      constraint.argument = operand(call, index++);
    if (is_indirect)
      constraint.pointee =
          LLVMGetTypeAttributeValue(LLVMGetCallSiteEnumAttribute(call, index, element_type));
    PUSH(ir->scratch, is_output ? outputs : inputs, constraint);
  }
}

// By the output's number in any alternative, or by naming the same register.
static bool is_tied(const Constraint *input, const Constraint *output, size_t number) {
  if (slice_starts_with(input->codes, "{"))
    return slice_equals(input->codes, output->codes);
  for (Slice rest = input->codes; rest.length;) {
    uint32_t named;
    if (!slice_take_number(&rest, &named))
      rest = slice_from(rest, 1);
    else if (named == number)
      return true;
  }
  return false;
}

// A register's low bits, whatever types the two operands have.
static Value reinterpret(Ir *ir, Value value, Type type) {
  Type from = type_of(value);
  if (from == type)
    return value;
  if (is_pointer(from) && is_pointer(type))
    return build_space_cast(ir, value, LLVMGetPointerAddressSpace(type));
  if (!lane_bits(ir, from) || !lane_bits(ir, type))
    ir_refuse(ir, "the assembly ties operands of different aggregate types");
  value = build_bitcast(ir, value, integer_type(ir, lane_bits(ir, from) * lane_count(from)));
  value = build_resize(ir, value, integer_type(ir, lane_bits(ir, type) * lane_count(type)), false);
  return build_bitcast(ir, value, type);
}

// NULL if the output keeps what it has.
static Value tied_value(Ir *ir, Value call, Constraints inputs, const Constraint *output,
                        size_t number, Type type) {
  FOR_EACH (input, &inputs) {
    if (!is_tied(input, output, number))
      continue;
    Value value = input->argument;
    if (LLVMIsUndef(value) || (input->pointee && value == output->argument))
      return NULL;
    if (input->pointee)
      value = build_load(ir, input->pointee, value, argument_alignment(ir, call, input->index));
    value = reinterpret(ir, value, type);
    // Programs rely on this to keep a rounding that fast-math flags would let a consumer skip.
    return is_float(lane_type(type)) ? build_intrinsic(ir, "arithmetic.fence", VALUES(value))
                                     : value;
  }
  return NULL;
}

// The other labels are never reached, but their phis still count on the edges.
static void fall_through(Ir *ir, Value branch) {
  unsigned count = LLVMGetNumSuccessors(branch);
  Value jump =
      LLVMBuildSwitch(ir->builder, constant_i32(ir, 0), LLVMGetSuccessor(branch, 0), count);
  for (unsigned i = 1; i < count; i++)
    LLVMAddCase(jump, constant_i32(ir, i), LLVMGetSuccessor(branch, i));
}

Value lower_empty_assembly(Legalizer *legalizer, Value call) {
  Ir *ir = legalizer->ir;
  Type result = type_of(call);
  Constraints outputs = {0}, inputs = {0};
  read_constraints(ir, call, &outputs, &inputs);
  build_before(ir, call);
  Values returned = {0};
  for (size_t i = 0; i < outputs.count; i++) {
    const Constraint *output = &outputs.items[i];
    Type type = output->pointee     ? output->pointee
                : is_struct(result) ? member_type(result, returned.count)
                                    : result;
    Value value = tied_value(ir, call, inputs, output, i, type);
    if (!output->pointee)
      PUSH(ir->scratch, &returned,
           value ? value : LLVMBuildFreeze(ir->builder, LLVMGetPoison(type), ""));
    else if (value)
      build_store(ir, value, output->argument, argument_alignment(ir, call, output->index));
  }
  Value value = is_struct(result) ? build_aggregate(ir, result, returned.items, returned.count)
                : returned.count  ? returned.items[0]
                                  : nothing(legalizer);
  if (LLVMIsACallBrInst(call))
    fall_through(ir, call);
  return value;
}
