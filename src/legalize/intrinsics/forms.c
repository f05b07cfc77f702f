// Rules on the types of intrinsics that LLVM's language reference has and its verifier doesn't
// check. The expansions rely on them.
#include "legalize/intrinsics/expansion.h"

// A letter for the result, or for its last member, and one for each argument:
//   i, f      one integer, one float
//   I, F, P   integers, floats, pointers, in as many lanes as the first of these letters has
//   E         as i or as I
//   V         a vector with the result's type of lane
//   .         anything
static const struct {
  const char *form, *names;
} forms[] = {
    {"f", "convert.from.fp16"},
    {".f", "convert.to.fp16"},
    {".i", "get.active.lane.mask experimental.get.vector.length"},
    {"..i", "load.relative matrix.column.major.load experimental.vp.strided.load"},
    {"...i", "memcpy memcpy.inline memcpy.element.unordered.atomic memmove "
             "memmove.element.unordered.atomic memset memset.inline "
             "memset.element.unordered.atomic experimental.memset.pattern "
             "matrix.column.major.store experimental.vp.strided.store"},
    {"iI", "experimental.cttz.elts"},
    {"IF", "fptosi.sat fptoui.sat frexp vp.lrint vp.llrint vp.fcmp vp.is.fpclass"},
    {"FF", "fptrunc.round"},
    {"FFE", "ldexp powi experimental.constrained.ldexp experimental.constrained.powi"},
    {".Pi", "experimental.vector.histogram.add experimental.vector.histogram.uadd.sat "
            "experimental.vector.histogram.umax experimental.vector.histogram.umin"},
    {"IVV", "vector.partial.reduce.add experimental.vector.partial.reduce.add"},
    {"FVV", "vector.partial.reduce.fadd"},
    {"f", "vector.reduce.fmaximum vector.reduce.fminimum vp.reduce.fadd vp.reduce.fmul "
          "vp.reduce.fmax vp.reduce.fmin vp.reduce.fmaximum vp.reduce.fminimum"},
    {"i", "vp.reduce.add vp.reduce.mul vp.reduce.and vp.reduce.or vp.reduce.xor vp.reduce.smax "
          "vp.reduce.smin vp.reduce.umax vp.reduce.umin"},
    {"I", "vp.add vp.sub vp.mul vp.udiv vp.sdiv vp.urem vp.srem vp.shl vp.lshr vp.ashr vp.and "
          "vp.or vp.xor vp.abs vp.smax vp.smin vp.umax vp.umin vp.bitreverse vp.bswap vp.ctpop "
          "vp.ctlz vp.cttz vp.fshl vp.fshr vp.sadd.sat vp.ssub.sat vp.uadd.sat vp.usub.sat"},
    {"F", "vp.fadd vp.fsub vp.fmul vp.fdiv vp.frem vp.fneg vp.fabs vp.copysign vp.sqrt vp.fma "
          "vp.fmuladd vp.minnum vp.maxnum vp.minimum vp.maximum vp.ceil vp.floor vp.round "
          "vp.roundeven vp.roundtozero vp.rint vp.nearbyint"},
    {"II", "vp.icmp"},
};

const char *intrinsic_form(Slice name) {
  for (size_t i = 0; i < COUNT_OF(forms); i++)
    if (slice_index_in(name, forms[i].names) >= 0)
      return forms[i].form;
  return "";
}

// `shape` is the type at the first capital letter, once there has been one.
static bool fits(char letter, Type type, Type result, Type *shape) {
  Type lane = lane_type(type);
  if (letter == 'V')
    return is_vector(type) && lane == lane_type(result);
  if (strchr("IFP", letter) || (letter == 'E' && is_vector(type))) {
    *shape = *shape ? *shape : type;
    if (shaped_like(*shape, lane) != type)
      return false;
  } else if (letter != '.' && is_vector(type)) {
    return false;
  }
  return strchr("iIE", letter)  ? is_integer(lane)
         : strchr("fF", letter) ? is_float(lane)
                                : letter == '.' || is_pointer(lane);
}

void check_form(Ir *ir, Value call, const char *form) {
  Type result = type_of(call), shape = NULL;
  if (is_struct(result) && member_count(result))
    result = member_type(result, member_count(result) - 1);
  for (unsigned i = 0; form[i]; i++)
    if (!fits(form[i], i ? operand_type(call, i - 1) : result, result, &shape))
      ir_reject(ir, "LLVM's language reference doesn't allow the intrinsic at these types");
}
