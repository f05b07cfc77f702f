// compiler-rt's routines on integers and for conversions, and those of <stdlib.h>, as the
// operations that they stand for. The declaration tells the types.
#include "front/runtime/routine.h"

enum { A, B, PLACE };

static Value operate(const Routine *routine) {
  Value right = as_result(routine, routine->arguments[B], false);
  return build(routine->ir, (LLVMOpcode)routine->variant, routine->arguments[A], right);
}

static Value negate(const Routine *routine) {
  return build_negate(routine->ir, routine->arguments[A]);
}

static Value magnitude(const Routine *routine) {
  return build_intrinsic(routine->ir, "abs",
                         VALUES(routine->arguments[A], constant(routine->ir->i1, false)));
}

static Value divide_with_remainder(const Routine *routine) {
  Ir *ir = routine->ir;
  const Value *arguments = routine->arguments;
  Value quotient = operate(routine);
  Value rest = build(ir, LLVMSub, arguments[A], build(ir, LLVMMul, quotient, arguments[B]));
  Block store = add_block(ir, routine->function), done = add_block(ir, routine->function);
  LLVMBuildCondBr(ir->builder, LLVMBuildIsNull(ir->builder, arguments[PLACE], ""), done, store);
  build_at_end(ir, store);
  LLVMBuildStore(ir->builder, rest, arguments[PLACE]);
  LLVMBuildBr(ir->builder, done);
  build_at_end(ir, done);
  return quotient;
}

static Value multiply_with_overflow(const Routine *routine) {
  Ir *ir = routine->ir;
  Value pair = build_intrinsic(ir, "smul.with.overflow", routine->arguments, 2);
  LLVMBuildStore(ir->builder, build_resize(ir, build_member(ir, pair, 1), ir->i32, false),
                 routine->arguments[PLACE]);
  return build_member(ir, pair, 0);
}

static Value compare(const Routine *routine) {
  Value order = build_overloaded(routine->ir, routine->variant ? "scmp" : "ucmp",
                                 TYPES(routine->result, type_of(routine->arguments[A])),
                                 routine->arguments, 2);
  return build_with(routine->ir, LLVMAdd, order, 1);
}

enum { LEADING, TRAILING, POPULATION, PARITY, FIRST_SET };

static Value count_bits(const Routine *routine) {
  Ir *ir = routine->ir;
  Value value = routine->arguments[A];
  unsigned kind = routine->variant;
  Value count = kind == POPULATION || kind == PARITY
                    ? build_intrinsic(ir, "ctpop", VALUES(value))
                    : build_intrinsic(ir, kind == LEADING ? "ctlz" : "cttz",
                                      VALUES(value, constant(ir->i1, false)));
  if (kind == FIRST_SET) {
    Value is_none = build_compare_with(ir, LLVMIntEQ, value, 0);
    count = build_select(ir, is_none, value, build_with(ir, LLVMAdd, count, 1));
  }
  return as_result(routine, kind == PARITY ? build_with(ir, LLVMAnd, count, 1) : count, false);
}

static Value swap_bytes(const Routine *routine) {
  return build_intrinsic(routine->ir, "bswap", routine->arguments, 1);
}

static Value to_integer(const Routine *routine) {
  return build_overloaded(routine->ir, routine->variant ? "fptosi.sat" : "fptoui.sat",
                          TYPES(routine->result, type_of(routine->arguments[A])),
                          routine->arguments, 1);
}

static Value to_float(const Routine *routine) {
  return build_cast(routine->ir, (LLVMOpcode)routine->variant, routine->arguments[A],
                    routine->result);
}

static Value resize_float(const Routine *routine) {
  return LLVMBuildFPCast(routine->ir->builder, routine->arguments[A], routine->result, "");
}

static Type narrow_type(const Routine *routine) {
  return (routine->variant ? LLVMBFloatTypeInContext : LLVMHalfTypeInContext)(routine->ir->context);
}

static Value widen(const Routine *routine) {
  Value narrow = build_bitcast(routine->ir, routine->arguments[A], narrow_type(routine));
  return LLVMBuildFPCast(routine->ir->builder, narrow, routine->result, "");
}

static Value narrow(const Routine *routine) {
  Value rounded =
      LLVMBuildFPCast(routine->ir->builder, routine->arguments[A], narrow_type(routine), "");
  return build_bitcast(routine->ir, rounded, routine->result);
}

static Value raise_to_integer(const Routine *routine) {
  return build_overloaded(routine->ir, "powi",
                          TYPES(routine->result, type_of(routine->arguments[B])),
                          routine->arguments, 2);
}

// With compiler-rt's letters for 32, 64 and 128 bits.
#define WIDTHS(before, after)                                                                      \
  "__" before "si" after " __" before "di" after " __" before "ti" after " "

const RoutineRow arithmetic_routines[] = {
    {WIDTHS("mul", "3"), "=i=", operate, LLVMMul},
    {WIDTHS("div", "3"), "=i=", operate, LLVMSDiv},
    {WIDTHS("udiv", "3"), "=i=", operate, LLVMUDiv},
    {WIDTHS("mod", "3"), "=i=", operate, LLVMSRem},
    {WIDTHS("umod", "3"), "=i=", operate, LLVMURem},
    {WIDTHS("ashl", "3"), "=ii", operate, LLVMShl},
    {WIDTHS("ashr", "3"), "=ii", operate, LLVMAShr},
    {WIDTHS("lshr", "3"), "=ii", operate, LLVMLShr},
    {WIDTHS("divmod", "4"), "=i=p", divide_with_remainder, LLVMSDiv},
    {WIDTHS("udivmod", "4"), "=i=p", divide_with_remainder, LLVMUDiv},
    {WIDTHS("mulo", "4"), "=i=p", multiply_with_overflow},
    {WIDTHS("neg", "2"), "=i", negate},
    {WIDTHS("cmp", "2"), "ii=", compare, true},
    {WIDTHS("ucmp", "2"), "ii=", compare, false},
    {WIDTHS("clz", "2"), "ii", count_bits, LEADING},
    {WIDTHS("ctz", "2"), "ii", count_bits, TRAILING},
    {WIDTHS("popcount", "2"), "ii", count_bits, POPULATION},
    {WIDTHS("parity", "2"), "ii", count_bits, PARITY},
    {WIDTHS("ffs", "2") "ffs ffsl ffsll", "ii", count_bits, FIRST_SET},
    {WIDTHS("bswap", "2"), "=i", swap_bytes},
    {"abs labs llabs imaxabs", "=i", magnitude},
    {WIDTHS("fixhf", "") WIDTHS("fixsf", "") WIDTHS("fixdf", ""), "if", to_integer, true},
    {WIDTHS("fixunshf", "") WIDTHS("fixunssf", "") WIDTHS("fixunsdf", ""), "if", to_integer, false},
    {WIDTHS("float", "hf") WIDTHS("float", "sf") WIDTHS("float", "df"), "fi", to_float, LLVMSIToFP},
    {WIDTHS("floatun", "hf") WIDTHS("floatun", "sf") WIDTHS("floatun", "df"), "fi", to_float,
     LLVMUIToFP},
    {"__extendsfdf2 __truncdfsf2", "ff", resize_float},
    {"__extendhfsf2 __extendhfdf2 __gnu_h2f_ieee", "fh", widen, false},
    {"__extendbfsf2", "fh", widen, true},
    {"__truncsfhf2 __truncdfhf2 __gnu_f2h_ieee", "hf", narrow, false},
    {"__truncsfbf2 __truncdfbf2", "hf", narrow, true},
    {"__powisf2 __powidf2", "=fi", raise_to_integer},
    {0},
};
