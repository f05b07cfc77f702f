// compiler-rt's complex product and quotient, which recover infinities as C's Annex G asks.
#include "front/runtime/routine.h"
#include "mapping/builtins/operations.h"

typedef struct {
  Value real, imaginary;
} Complex;

static Value is_nan(Ir *ir, Value x) {
  return build_compare_floats(ir, LLVMRealUNO, x, x);
}

static Value infinity_like(Value x) {
  return constant_float(type_of(x), __builtin_inf());
}

static Value compare_with_infinity(Ir *ir, LLVMRealPredicate predicate, Value x) {
  return build_compare_floats(ir, predicate, build_intrinsic(ir, "fabs", VALUES(x)),
                              infinity_like(x));
}

static Value is_infinite(Ir *ir, Complex z) {
  Value real = compare_with_infinity(ir, LLVMRealOEQ, z.real);
  return build(ir, LLVMOr, real, compare_with_infinity(ir, LLVMRealOEQ, z.imaginary));
}

static Complex choose(Ir *ir, Value condition, Complex if_true, Complex if_false) {
  Value real = build_select(ir, condition, if_true.real, if_false.real);
  return (Complex){real, build_select(ir, condition, if_true.imaginary, if_false.imaginary)};
}

static Complex scale(Ir *ir, LLVMOpcode opcode, Complex z, Value by) {
  Value real = build(ir, opcode, z.real, by);
  return (Complex){real, build(ir, opcode, z.imaginary, by)};
}

// Of an infinite number, a unit for each infinite part and a zero for the other. Of any other, a
// zero for each NaN.
static Complex direction_of(Ir *ir, Complex z) {
  Value is_far = is_infinite(ir, z), parts[] = {z.real, z.imaginary};
  for (Value *part = parts; part < parts + COUNT_OF(parts); part++) {
    Value unit =
        build_cast(ir, LLVMUIToFP, compare_with_infinity(ir, LLVMRealOEQ, *part), type_of(*part));
    unit = build_intrinsic(ir, "copysign", VALUES(unit, *part));
    *part = build_select(ir, build(ir, LLVMOr, is_far, is_nan(ir, *part)), unit, *part);
  }
  return (Complex){parts[0], parts[1]};
}

// Also tells whether any of the four products is infinite.
static Complex product(Ir *ir, Complex z, Complex w, Value *overflows) {
  Complex by_real = scale(ir, LLVMFMul, z, w.real), by_other = scale(ir, LLVMFMul, z, w.imaginary);
  if (overflows) {
    *overflows = is_infinite(ir, by_real);
    *overflows = build(ir, LLVMOr, *overflows, is_infinite(ir, by_other));
  }
  Value real = build(ir, LLVMFSub, by_real.real, by_other.imaginary);
  return (Complex){real, build(ir, LLVMFAdd, by_other.real, by_real.imaginary)};
}

static Complex unless_lost(Ir *ir, Complex plain, Complex recovered) {
  Value is_lost = is_nan(ir, plain.real);
  return choose(ir, build(ir, LLVMAnd, is_lost, is_nan(ir, plain.imaginary)), recovered, plain);
}

static Complex multiply(const Routine *routine, Complex z, Complex w) {
  Ir *ir = routine->ir;
  Value is_far;
  Complex plain = product(ir, z, w, &is_far), direction = direction_of(ir, z);
  is_far = build(ir, LLVMOr, is_far, is_infinite(ir, z));
  is_far = build(ir, LLVMOr, is_far, is_infinite(ir, w));
  direction = product(ir, direction, direction_of(ir, w), NULL);
  Complex far = scale(ir, LLVMFMul, direction, infinity_like(z.real));
  return unless_lost(ir, plain, choose(ir, is_far, far, plain));
}

static Complex shift(const Routine *routine, Complex z, Value exponent) {
  Callees *callees = routine->program->callees;
  Value real = build_alike(callees, STD(Ldexp), VALUES(z.real, exponent));
  return (Complex){real, build_alike(callees, STD(Ldexp), VALUES(z.imaginary, exponent))};
}

// The divisor is scaled by a power of two, so that its square doesn't overflow.
static Complex divide(const Routine *routine, Complex z, Complex w) {
  Ir *ir = routine->ir;
  Value zero = LLVMConstNull(type_of(z.real));
  Complex conjugate = {w.real, LLVMBuildFNeg(ir->builder, w.imaginary, "")};
  Value size = build_intrinsic(ir, "fabs", VALUES(w.real));
  Value other = build_intrinsic(ir, "fabs", VALUES(w.imaginary));
  size = build_intrinsic(ir, "maxnum", VALUES(size, other));
  Value exponent = build_alike(routine->program->callees, STD(Logb), VALUES(size));
  exponent = build_select(ir, compare_with_infinity(ir, LLVMRealOLT, exponent), exponent, zero);
  exponent = build_negate(ir, build_cast(ir, LLVMFPToSI, exponent, ir->i32));
  Complex small = shift(routine, conjugate, exponent);
  Value square = build(ir, LLVMFMul, small.real, small.real);
  square = build(ir, LLVMFAdd, square, build(ir, LLVMFMul, small.imaginary, small.imaginary));
  Complex plain =
      shift(routine, scale(ir, LLVMFDiv, product(ir, z, small, NULL), square), exponent);

  // An infinity over an infinity, and a NaN among finite parts, stay NaNs.
  Complex near = product(ir, z, direction_of(ir, conjugate), NULL);
  near = scale(ir, LLVMFMul, near, zero);
  Complex far = product(ir, direction_of(ir, z), conjugate, NULL);
  far = scale(ir, LLVMFMul, far, infinity_like(zero));
  Complex recovered = choose(ir, is_infinite(ir, z), far, plain);
  recovered = choose(ir, is_infinite(ir, w), near, recovered);
  Value endless = build_intrinsic(ir, "copysign", VALUES(infinity_like(zero), w.real));
  Complex pole = scale(ir, LLVMFMul, z, endless);
  recovered = choose(ir, build_compare_floats(ir, LLVMRealOEQ, square, zero), pole, recovered);
  return unless_lost(ir, plain, recovered);
}

// Each machine returns the pair's bytes in a type of its own, or through a first parameter.
static Value operate(const Routine *routine) {
  enum { PARTS = 4 };
  Ir *ir = routine->ir;
  const Value *parts = routine->arguments + routine->count - PARTS;
  Complex result = (routine->variant ? divide : multiply)(routine, (Complex){parts[0], parts[1]},
                                                          (Complex){parts[2], parts[3]});
  Type part = type_of(result.real);
  bool is_returned = routine->count == PARTS;
  Value pair = is_returned ? build_entry_alloca(ir, LLVMArrayType2(part, 2)) : *routine->arguments;
  unsigned size = (unsigned)allocated_size(ir, part);
  build_store(ir, result.real, pair, size);
  build_store(ir, result.imaginary, build_offset_by(ir, pair, size), size);
  return is_returned ? build_load(ir, routine->result, pair, size) : NULL;
}

const RoutineRow complex_routines[] = {
    {"__mulsc3 __muldc3", "2f===", operate, false},
    {"__mulsc3 __muldc3", "vpf===", operate, false},
    {"__divsc3 __divdc3", "2f===", operate, true},
    {"__divsc3 __divdc3", "vpf===", operate, true},
    {0},
};
