// Where libclc 22 misses OpenCL's bounds or special cases, and how its functions are called
// instead.
#include "legalize/opencl/arithmetic.h"

#include <math.h>

static Value number(Value like, double value) {
  return constant_float(type_of(like), value);
}

static Value is(Ir *ir, Value value, LLVMRealPredicate predicate, double other) {
  return build_compare_floats(ir, predicate, value, number(value, other));
}

// ---- tgamma ------------------------------------------------------------------------------------

// libclc's is the exponential of lgamma, whose error grows with the result to hundreds of ulps. So
// it is called only from 1 to 2, where the recurrence G(x + 1) = x G(x) leads.

enum { FARTHEST = 200 }; // from where on every result is zero or infinite

// An argument within reach that gives the same result.
static Value nearer(Ir *ir, Value x) {
  Value even = build(ir, LLVMFMul, x, number(x, 0.5));
  even = build(ir, LLVMFMul, build_intrinsic(ir, "ceil", &even, 1), number(x, 2));
  Value lowest = build(ir, LLVMFSub, build(ir, LLVMFSub, x, even), number(x, FARTHEST));
  x = build_select(ir, is(ir, x, LLVMRealOLT, -FARTHEST), lowest, x);
  return build_select(ir, is(ir, x, LLVMRealOGT, FARTHEST), number(x, FARTHEST), x);
}

// Steps `*x` into [1, 2), and gives the product of the factors, times `start`. Their rounding
// errors are summed apart.
static Value build_recurrence(Legalizer *legalizer, Value function, Value *x, Value start) {
  Ir *ir = legalizer->ir;
  Block entry = LLVMGetInsertBlock(ir->builder), test = add_block(ir, function);
  Block body = add_block(ir, function), done = add_block(ir, function);
  LLVMBuildBr(ir->builder, test);
  build_at_end(ir, test);
  Value at = *x = build_phi(ir, *x, entry), product = build_phi(ir, start, entry);
  Value error = build_phi(ir, number(at, 0), entry), is_below = is(ir, at, LLVMRealOLT, 1);
  LLVMBuildCondBr(ir->builder, build(ir, LLVMOr, is_below, is(ir, at, LLVMRealOGE, 2)), body, done);

  build_at_end(ir, body);
  Value next = build(ir, LLVMFAdd, at, build_select(ir, is_below, number(at, 1), number(at, -1)));
  Value factor = build_select(ir, is_below, at, next),
        longer = build(ir, LLVMFMul, product, factor);
  Value lost = build_close_fma(legalizer, product, factor, LLVMBuildFNeg(ir->builder, longer, ""));
  add_incoming(at, next, body);
  add_incoming(product, longer, body);
  add_incoming(error, build_intrinsic(ir, "fmuladd", VALUES(error, factor, lost)), body);
  LLVMBuildBr(ir->builder, test);

  build_at_end(ir, done);
  Value is_finite = is(ir, build_intrinsic(ir, "fabs", &product, 1), LLVMRealOLT, INFINITY);
  Value matters = build(ir, LLVMAnd, is_finite, is(ir, error, LLVMRealONE, 0));
  return build_select(ir, matters, build(ir, LLVMFAdd, product, error), product);
}

// Away from zero the product starts small, since it may overflow where the result doesn't.
static void define_gamma(Ir *ir, Value function, const void *data) {
  Legalizer *legalizer = (Legalizer *)data;
  Value x = LLVMGetParam(function, 0), reduced = nearer(ir, x);
  Value is_far = is(ir, build_intrinsic(ir, "fabs", &x, 1), LLVMRealOGT, 8);
  Value start = build_select(ir, is_far, number(x, 0x1p-64), number(x, 1));
  Value product = build_recurrence(legalizer, function, &reduced, start);
  Value base = call_libclc(legalizer, "tgamma", NULL, &reduced, 1);
  Value above = build(ir, LLVMFMul, base, product);
  above = build(ir, LLVMFMul, above, build_select(ir, is_far, number(x, 0x1p64), number(x, 1)));
  Value below = build_close_quotient(ir, build(ir, LLVMFMul, base, start), product);
  Value result = build_select(ir, is(ir, x, LLVMRealOLT, 1), below, above);
  Value is_whole = build_compare_floats(ir, LLVMRealOEQ, build_intrinsic(ir, "floor", &x, 1), x);
  Value is_pole = build(ir, LLVMAnd, is_whole, is(ir, x, LLVMRealOLT, 0));
  build_return(ir, build_select(ir, is_pole, number(x, NAN), result));
}

// ---- The others --------------------------------------------------------------------------------

static Value with_zero(Ir *ir, Value result, Value zero) {
  return build_select(ir, is(ir, result, LLVMRealOEQ, 0), zero, result);
}

// A zero has the argument's sign, and for tanpi the other one at an odd number.
static Value signed_zero(Ir *ir, Operation operation, Value x) {
  Value zero = build_copy_sign(ir, number(x, 0), x);
  if (operation != STD(Tanpi))
    return zero;
  Value is_odd = is(ir, build_intrinsic(ir, "fabs", &x, 1), LLVMRealOGE, 1);
  Value half = build(ir, LLVMFMul, x, number(x, 0.5)),
        whole = build_intrinsic(ir, "floor", &half, 1);
  is_odd = build(ir, LLVMAnd, is_odd, build_compare_floats(ir, LLVMRealONE, whole, half));
  return build_select(ir, is_odd, LLVMBuildFNeg(ir->builder, zero, ""), zero);
}

// Its sum for a tiny argument has a subnormal term, which a device may flush.
static Value with_tiny_erf(Ir *ir, Value result, Value x) {
  Value is_tiny = is(ir, build_intrinsic(ir, "fabs", &x, 1), LLVMRealOLT, 0x1p-900);
  return build_select(ir, is_tiny, build(ir, LLVMFMul, x, number(x, 1.12837916709551257390)),
                      result);
}

// It takes results below 2^-125 for subnormal, and only these two roots have normal ones there.
static Value with_first_roots(Ir *ir, Value result, Value x, Value degree) {
  Value inverse = build_close_quotient(ir, number(x, 1), x);
  result = build_select(ir, build_compare_with(ir, LLVMIntEQ, degree, UINT64_MAX), inverse, result);
  return build_select(ir, build_compare_with(ir, LLVMIntEQ, degree, 1), x, result);
}

// Its product of the exponent and a logarithm may overflow. This even number gives the same powers.
static Value bounded_exponent(Ir *ir, Value y) {
  Value size = build_intrinsic(ir, "fabs", &y, 1), is_large = is(ir, size, LLVMRealOGT, 0x1p70);
  is_large = build(ir, LLVMAnd, is_large, is(ir, size, LLVMRealOLT, INFINITY));
  return build_select(ir, is_large, build_copy_sign(ir, number(y, 0x1p70), y), y);
}

// It compares these as the device does, but scales their bits, and so loses a subnormal's sign.
static Value flushed_as_compared(Ir *ir, Value x) {
  return with_zero(ir, x, build_copy_sign(ir, number(x, 0), x));
}

static Value corrected(Ir *ir, Operation operation, Value result, Value x, Value y) {
  bool is_double = type_of(x) == ir->f64;
  switch (operation) {
  case STD(Cospi):
    return with_zero(ir, result, number(x, 0));
  case STD(Sinpi):
  case STD(Tanpi):
    return with_zero(ir, result, signed_zero(ir, operation, x));
  case STD(Sin):
  case STD(Sincos):
  case STD(Tan):
    return is_double ? with_zero(ir, result, signed_zero(ir, operation, x)) : result;
  case STD(Asin):
  case STD(Asinpi):
  case STD(Atan):
  case STD(Atanpi):
  case STD(Expm1):
    return is_double ? build_copy_sign(ir, result, x) : result;
  case STD(Erf):
    return is_double ? with_tiny_erf(ir, result, x) : result;
  case STD(Rootn):
    return is_double ? result : with_first_roots(ir, result, x, y);
  default:
    return result;
  }
}

Value call_corrected(Legalizer *legalizer, Operation operation, Type second, const Value *arguments,
                     size_t count) {
  Ir *ir = legalizer->ir;
  const char *name = operation_entry(operation)->name;
  Value x = arguments[0], y = arguments[count - 1];
  if (operation == STD(Tgamma))
    return call_helper(ir, &legalizer->helpers, name, define_gamma, legalizer, type_of(x), &x, 1);
  if (type_of(x) == ir->f64 && (operation == STD(Pow) || operation == STD(Powr)))
    y = bounded_exponent(ir, y);
  if (type_of(x) == ir->f32 && (operation == STD(Atan2) || operation == STD(Atan2pi))) {
    x = flushed_as_compared(ir, x);
    y = flushed_as_compared(ir, y);
  }
  Value result = call_libclc(legalizer, name, second, (Value[]){x, y}, count);
  Value first = corrected(ir, operation, second ? build_member(ir, result, 0) : result, x, y);
  return second ? LLVMBuildInsertValue(ir->builder, result, first, 0, "") : first;
}
