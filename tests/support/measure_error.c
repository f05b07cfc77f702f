// Measures the error of a math function's results against the C library's in long double.
//
//   measure_error FUNCTION BITS BOUND FLUSHES < RECORDS
//
// The input is five arrays of equal length: x, y, z and the results as floats of BITS bits, and
// then n as 32-bit integers. BOUND is in ulps, and 0 asks for the correctly rounded number. If
// FLUSHES is 1, a subnormal operand or result may count as zero. Prints the greatest error, and the
// first few records that are past the bound.
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef long double Real;

typedef struct {
  int bits, digits, least_exponent, most_exponent; // the exponents are of normal numbers
} Format;

typedef struct {
  Real x, y, z;
  int n;
  Format format;
} Operands;

static const Real pi = 3.14159265358979323846264338327950288L;

static Real ulp(Format format, Real value) {
  int exponent = value == 0 ? format.least_exponent : ilogbl(value);
  return ldexpl(1, (exponent < format.least_exponent ? format.least_exponent : exponent) -
                       format.digits + 1);
}

static Real past_greatest(Format format) {
  return ldexpl(1, format.most_exponent + 1);
}

static Real rounded(Format format, Real value) {
  if (isfinite(value))
    value = rintl(value / ulp(format, value)) * ulp(format, value);
  return fabsl(value) >= past_greatest(format) ? value * INFINITY : value;
}

static bool is_subnormal(Format format, Real value) {
  return value != 0 && fabsl(value) < ldexpl(1, format.least_exponent);
}

// ---- What C17 lacks, with OpenCL's special cases -----------------------------------------------

static Real sine_of_turns(Real x) {
  Real rest = remainderl(x, 2);
  rest = fabsl(rest) > 0.5 ? copysignl(1, rest) - rest : rest;
  return rest == 0 ? copysignl(0, x) : sinl(rest * pi);
}

static Real cosine_of_turns(Real x) {
  return sinl((0.5L - fabsl(remainderl(x, 2))) * pi);
}

static Real positive_power(Real x, Real y) {
  bool is_undefined =
      x < 0 || isnan(x) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
  return is_undefined ? NAN : powl(fabsl(x), y);
}

static Real root(Real x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0))
    return NAN;
  return copysignl(powl(fabsl(x), 1.0L / n), n % 2 ? x : 1);
}

static Real fraction(Format format, Real x) {
  if (x == 0 || !isfinite(x))
    return isnan(x) ? x : copysignl(0, x);
  Real rest = format.bits == 64 ? (double)x - floor((double)x) : x - floorl(x);
  return fminl(rest, 1 - ulp(format, 0.5));
}

static Real next_after(Format format, Real x, Real y) {
  if (isnan(x) || isnan(y) || x == y)
    return isnan(x) ? x : y;
  x = isinf(x) ? copysignl(past_greatest(format), x) : x;
  Real step = ulp(format, nextafterl(x, y));
  return x == 0 ? copysignl(step, y) : copysignl(y > x ? x + step : x - step, x);
}

static Real low_quotient(Real x, Real y) {
  Real rest = remainderl(x, y), near = fmodl(fabsl(x), 128 * fabsl(y));
  Real count = rintl((near - remainderl(fabsl(x), fabsl(y))) / fabsl(y));
  return isnan(rest) ? 0 : fmodl(count, 128) * (!signbit(x) == !signbit(y) ? 1 : -1) + 0;
}

static Real length(Real x, Real y, Real z) {
  return sqrtl(x * x + y * y + z * z);
}

static Real first_of_normalized(Real x, Real y, Real z) {
  if (isinf(length(x, y, z)))
    return first_of_normalized(copysignl(!!isinf(x), x), !!isinf(y), !!isinf(z));
  return length(x, y, z) == 0 ? x : x / length(x, y, z);
}

// A long double has too few digits to be rounded again to a double.
#define ROUNDED_ONCE(operator) (format.bits == 64 ? (double)x operator(double) y : x operator y)

// clang-format off
#define FUNCTIONS(SAME, OTHER) \
  SAME(acos) SAME(acosh) SAME(asin) SAME(asinh) SAME(atan) SAME(atanh) SAME(cbrt) SAME(ceil) \
  SAME(cos) SAME(cosh) SAME(erf) SAME(erfc) SAME(exp) SAME(exp2) SAME(expm1) SAME(fabs) \
  SAME(floor) SAME(log) SAME(log10) SAME(log1p) SAME(log2) SAME(logb) SAME(rint) \
  SAME(round) SAME(sin) SAME(sinh) SAME(tan) SAME(tanh) SAME(tgamma) SAME(trunc) \
  OTHER(add, ROUNDED_ONCE(+)) \
  OTHER(subtract, ROUNDED_ONCE(-)) \
  OTHER(multiply, ROUNDED_ONCE(*)) \
  OTHER(divide, ROUNDED_ONCE(/)) \
  OTHER(fdim, x <= y ? 0 : ROUNDED_ONCE(-)) \
  OTHER(sqrt, format.bits == 64 ? sqrt((double)x) : sqrtl(x)) \
  OTHER(fma, format.bits == 64 ? fma((double)x, (double)y, (double)z) \
             : format.bits == 32 ? fmaf((float)x, (float)y, (float)z) : fmal(x, y, z)) \
  OTHER(recip, 1 / x) \
  OTHER(rsqrt, 1 / sqrtl(x)) \
  OTHER(acospi, acosl(x) / pi) \
  OTHER(asinpi, asinl(x) / pi) \
  OTHER(atanpi, atanl(x) / pi) \
  OTHER(atan2, atan2l(x, y)) \
  OTHER(atan2pi, atan2l(x, y) / pi) \
  OTHER(sinpi, sine_of_turns(x)) \
  OTHER(cospi, cosine_of_turns(x)) \
  OTHER(tanpi, sine_of_turns(x) / cosine_of_turns(x)) \
  OTHER(exp10, powl(10, x)) \
  OTHER(pow, powl(x, y)) \
  OTHER(pown, powl(x, n)) \
  OTHER(powr, positive_power(x, y)) \
  OTHER(rootn, root(x, n)) \
  OTHER(hypot, hypotl(x, y)) \
  OTHER(copysign, copysignl(x, y)) \
  OTHER(fmod, fmodl(x, y)) \
  OTHER(remainder, remainderl(x, y)) \
  OTHER(remquo_quotient, low_quotient(x, y)) \
  OTHER(fmax, fmaxl(x, y) + 0) \
  OTHER(fmin, fminl(x, y) + 0) \
  OTHER(maxmag, (fabsl(x) > fabsl(y) ? x : fabsl(y) > fabsl(x) ? y : fmaxl(x, y)) + 0) \
  OTHER(minmag, (fabsl(x) < fabsl(y) ? x : fabsl(y) < fabsl(x) ? y : fminl(x, y)) + 0) \
  OTHER(fract, fraction(format, x)) \
  OTHER(modf, modfl(x, &y)) \
  OTHER(frexp, frexpl(x, &n)) \
  OTHER(frexp_exponent, x != 0 && isfinite(x) ? logbl(x) + 1 : 0) \
  OTHER(ilogb, fmaxl(fminl(logbl(x), 2000), -2000)) \
  OTHER(lgamma, lgammal(fabsl(x))) \
  OTHER(lgamma_sign, x == floorl(x) || isnan(x) ? 0 : x < 0 && fmodl(floorl(x), 2) != 0 ? -1 : 1) \
  OTHER(ldexp, ldexpl(x, n)) \
  OTHER(nextafter, next_after(format, x, y)) \
  OTHER(degrees, x * 180 / pi) \
  OTHER(radians, x * pi / 180) \
  OTHER(sign, isnan(x) ? 0 : x == 0 ? x : copysignl(1, x)) \
  OTHER(length, length(x, y, z)) \
  OTHER(distance, length(x - y, y - z, 0)) \
  OTHER(normalize, first_of_normalized(x, y, z))
// clang-format on

#define DEFINE(name, value)                                                                        \
  static Real reference_##name(Real x, Real y, Real z, int n, Format format) {                     \
    (void)x, (void)y, (void)z, (void)n, (void)format;                                              \
    return value;                                                                                  \
  }
#define DEFINE_SAME(name) DEFINE(name, name##l(x))
FUNCTIONS(DEFINE_SAME, DEFINE)

typedef Real Reference(Real x, Real y, Real z, int n, Format format);

static Reference *reference_named(const char *wanted) {
#define ROW(name, value) {#name, reference_##name},
#define SAME_ROW(name) ROW(name, )
  static const struct {
    const char *name;
    Reference *compute;
  } rows[] = {FUNCTIONS(SAME_ROW, ROW)};
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
    if (strcmp(rows[i].name, wanted) == 0)
      return rows[i].compute;
  return NULL;
}

// ---- Judging -----------------------------------------------------------------------------------

// An infinity counts as the number after the greatest.
static Real error_of(Format format, Real got, Real wanted, bool must_round) {
  wanted = must_round ? rounded(format, wanted) : wanted;
  if (isnan(got) || isnan(wanted))
    return isnan(got) && isnan(wanted) ? 0 : INFINITY;
  if (got == wanted || (isinf(got) && got == rounded(format, wanted)))
    return !signbit(got) == !signbit(wanted) ? 0 : INFINITY;
  got = isinf(got) ? copysignl(past_greatest(format), got) : got;
  return isinf(wanted) ? INFINITY : fabsl(got - wanted) / ulp(format, wanted);
}

// The least error among all the ways to flush, after which OpenCL leaves a zero's sign open.
static Real flushed_error(Reference *reference, Operands given, Real got, Real bound) {
  Format format = given.format;
  Real least = INFINITY;
  for (unsigned flushed = 0; flushed < 64; flushed++) {
    Real operands[] = {given.x, given.y, given.z};
    bool has_flushed = false;
    for (unsigned i = 0; i < 3; i++) {
      if (flushed >> i & 1 && is_subnormal(format, operands[i])) {
        operands[i] = flushed >> (i + 3) & 1 ? -0.0 : 0.0;
        has_flushed = true;
      }
    }
    if (flushed && !has_flushed)
      continue;
    Real wanted = reference(operands[0], operands[1], operands[2], given.n, format);
    Real nearer = fabsl(wanted) - bound * ulp(format, 0);
    bool is_nothing = got == 0 || (has_flushed && is_subnormal(format, got));
    if (is_nothing && (wanted != 0 || has_flushed) && nearer <= ldexpl(1, format.least_exponent))
      return 0;
    least = fminl(least, error_of(format, got, wanted, bound == 0));
  }
  return least;
}

static Real decoded(Format format, const unsigned char *array, size_t index) {
  uint64_t bits = 0, one = UINT64_C(1) << (format.digits - 1);
  memcpy(&bits, array + index * (size_t)format.bits / 8, (size_t)format.bits / 8);
  int field = (int)(bits / one) & (2 * format.most_exponent + 1);
  Real size = field > 2 * format.most_exponent
                  ? (bits % one ? NAN : INFINITY)
                  : ldexpl(bits % one + (field ? one : 0),
                           field + !field - format.most_exponent - format.digits + 1);
  return copysignl(size, bits >> (format.bits - 1) ? -1 : 1);
}

static unsigned char *read_all(size_t *size) {
  unsigned char *bytes = NULL;
  for (size_t room = 1 << 20; !feof(stdin); room *= 2) {
    unsigned char *larger = realloc(bytes, room);
    if (!larger || ferror(stdin))
      exit(EXIT_FAILURE);
    bytes = larger;
    *size += fread(bytes + *size, 1, room - *size, stdin);
  }
  return bytes;
}

int main(int count, char **arguments) {
  enum { MOST_SHOWN = 3 };
  static const Format formats[] = {{16, 11, -14, 15}, {32, 24, -126, 127}, {64, 53, -1022, 1023}};
  Reference *reference = count == 5 ? reference_named(arguments[1]) : NULL;
  if (!reference)
    return EXIT_FAILURE;
  Format format = formats[strtoul(arguments[2], NULL, 10) / 32 % 3];
  Real bound = strtold(arguments[3], NULL), worst = 0;
  size_t size = 0, faults = 0;
  unsigned char *bytes = read_all(&size);
  size_t records = size / (4 * (size_t)format.bits / 8 + sizeof(int32_t));
  for (size_t i = 0; i < records; i++) {
    Operands given = {decoded(format, bytes, i), decoded(format, bytes, records + i),
                      decoded(format, bytes, 2 * records + i), 0, format};
    memcpy(&given.n, bytes + size - (records - i) * sizeof(int32_t), sizeof(int32_t));
    Real got = decoded(format, bytes, 3 * records + i);
    Real wanted = reference(given.x, given.y, given.z, given.n, format);
    Real error = error_of(format, got, wanted, bound == 0);
    if (error > fminl(bound, worst) && *arguments[4] == '1')
      error = fminl(error, flushed_error(reference, given, got, bound));
    worst = fmaxl(worst, error);
    if (error > bound && faults++ < MOST_SHOWN)
      printf("x=%a y=%a z=%a n=%d gives %a, not %a\n", (double)given.x, (double)given.y,
             (double)given.z, given.n, (double)got, (double)wanted);
  }
  printf("%zu %.3Lg\n", faults, worst);
  free(bytes);
  return EXIT_SUCCESS;
}
