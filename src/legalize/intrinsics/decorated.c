// Intrinsics that are an ordinary operation with extra arguments: the constrained floating-point
// ones, and the vector-predicated ones.
#include "legalize/intrinsics/expansion.h"
#include "llvm/metadata.h"

LLVMOpcode opcode_named(Slice name) {
  static const char *const names[] = {
      [LLVMAdd] = "add",       [LLVMSub] = "sub",           [LLVMMul] = "mul",
      [LLVMUDiv] = "udiv",     [LLVMSDiv] = "sdiv",         [LLVMURem] = "urem",
      [LLVMSRem] = "srem",     [LLVMShl] = "shl",           [LLVMLShr] = "lshr",
      [LLVMAShr] = "ashr",     [LLVMAnd] = "and",           [LLVMOr] = "or",
      [LLVMXor] = "xor",       [LLVMFAdd] = "fadd",         [LLVMFSub] = "fsub",
      [LLVMFMul] = "fmul",     [LLVMFDiv] = "fdiv",         [LLVMFRem] = "frem",
      [LLVMFNeg] = "fneg",     [LLVMTrunc] = "trunc",       [LLVMZExt] = "zext",
      [LLVMSExt] = "sext",     [LLVMFPToUI] = "fptoui",     [LLVMFPToSI] = "fptosi",
      [LLVMUIToFP] = "uitofp", [LLVMSIToFP] = "sitofp",     [LLVMFPTrunc] = "fptrunc",
      [LLVMFPExt] = "fpext",   [LLVMPtrToInt] = "ptrtoint", [LLVMIntToPtr] = "inttoptr",
      [LLVMICmp] = "icmp",     [LLVMFCmp] = "fcmp",
  };
  for (unsigned opcode = 0; opcode < COUNT_OF(names); opcode++)
    if (names[opcode] && slice_is(name, names[opcode]))
      return opcode;
  return slice_is(name, "fcmps") ? LLVMFCmp : 0;
}

// The predicate is metadata. The lists are in the order of LLVM's enumerations.
static Value build_named_comparison(Ir *ir, LLVMOpcode opcode, const Value *arguments) {
  Slice wanted = node_string((Values){(Value *)arguments, 3, 3}, 2);
  unsigned index = (unsigned)slice_index_in(
      wanted, opcode == LLVMICmp ? "eq ne ugt uge ult ule sgt sge slt sle"
                                 : "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une");
  return opcode == LLVMICmp ? build_compare(ir, LLVMIntEQ + index, arguments[0], arguments[1])
                            : build_compare_floats(ir, index, arguments[0], arguments[1]);
}

static Value build_plain_intrinsic(const Use *use, const Value *arguments, unsigned count) {
  Ir *ir = use->ir;
  const char *name = arena_copy(ir->scratch, use->name.start, use->name.length);
  const char *full = arena_format(ir->scratch, "llvm.%s", name);
  if (!LLVMLookupIntrinsicID(full, strlen(full)))
    ir_refuse(ir, "the intrinsic has no plain form %s to be lowered to", full);
  // Besides the result, these are overloaded on their last argument, or on it alone.
  Type overloads[] = {use->type, type_of(arguments[count - 1])};
  bool has_two = slice_is(use->name, "ldexp") || slice_is(use->name, "powi") ||
                 (count == 1 && overloads[1] != use->type);
  if (slice_is(use->name, "is.fpclass"))
    overloads[0] = type_of(arguments[0]);
  return build_overloaded(ir, name, overloads, has_two ? 2 : 1, arguments, count);
}

// The operation that the name stands for, on the first `count` arguments.
static Value build_plain(const Use *use, LLVMOpcode opcode, const Value *arguments,
                         unsigned count) {
  Ir *ir = use->ir;
  Value result;
  if (!opcode)
    result = build_plain_intrinsic(use, arguments, count);
  else if (opcode == LLVMICmp || opcode == LLVMFCmp)
    result = build_named_comparison(ir, opcode, arguments);
  else if (opcode == LLVMFNeg)
    result = LLVMBuildFNeg(ir->builder, arguments[0], "");
  else if (count == 1)
    result = build_cast(ir, opcode, arguments[0], use->type);
  else
    result = build(ir, opcode, arguments[0], arguments[1]);
  return result == arguments[0] ? result : copy_fast_math(result, use->call);
}

static bool is_one_of(Slice name, const char *list) {
  return slice_index_in(name, list) >= 0;
}

// NULL for an operation that is exact, or that promises no rounding.
static Value build_rounded_arithmetic(const Use *use, Rounding rounding) {
  Ir *ir = use->ir;
  static const char *const roundings[] = {[ROUND_TOWARD_ZERO] = "trunc",
                                          [ROUND_UPWARD] = "ceil",
                                          [ROUND_DOWNWARD] = "floor",
                                          [ROUND_TIES_AWAY] = "round"};
  Helpers *helpers = &use->legalizer->helpers;
  if (is_one_of(use->name, "rint nearbyint lrint llrint"))
    return build_rounded_integer(use, roundings[rounding]);
  Value x = use->arguments[0], y = use->arguments[1];
  if (slice_is(use->name, "fsub"))
    y = LLVMBuildFNeg(ir->builder, y, "");
  if (is_one_of(use->name, "fadd fsub"))
    return build_soft_float(ir, helpers, SOFT_FMA, rounding,
                            (Value[]){x, constant_float(use->type, 1), y});
  if (slice_is(use->name, "fmul")) // adding this zero keeps the sign of either
    return build_soft_float(
        ir, helpers, SOFT_FMA, rounding,
        (Value[]){x, y, constant_float(use->type, rounding == ROUND_DOWNWARD ? 0.0 : -0.0)});
  static const SoftOperation operations[] = {SOFT_FMA, SOFT_FMA, SOFT_DIVIDE, SOFT_ROOT,
                                             SOFT_LDEXP};
  int index = slice_index_in(use->name, "fma fmuladd fdiv sqrt ldexp");
  return index < 0 ? NULL
                   : build_soft_float(ir, helpers, operations[index], rounding, use->arguments);
}

// A device has no floating-point environment, so nothing traps. A static rounding mode is obeyed.
Value expand_constrained(const Use *use) {
  unsigned count = 0;
  while (!is_kind(type_of(use->arguments[count]), LLVMMetadataTypeKind))
    count++;
  LLVMOpcode opcode = slice_is(use->name, "trunc") ? 0 : opcode_named(use->name);
  if (opcode == LLVMFPTrunc || opcode == LLVMUIToFP || opcode == LLVMSIToFP)
    return build_rounded_conversion(use->ir, opcode, use->arguments[0], use->type,
                                    use->arguments[1]);
  Rounding rounding = rounding_named(use->arguments[count]);
  Value rounded = rounding != ROUND_TO_NEAREST ? build_rounded_arithmetic(use, rounding) : NULL;
  return rounded ? rounded : build_plain(use, opcode, use->arguments, count);
}

static Value below_length(Ir *ir, Value mask, Value length) {
  length = build_splat(ir, length, type_of(mask));
  Value steps = build_steps(ir, type_of(length));
  return build_select(ir, build_compare(ir, LLVMIntULT, steps, length), mask,
                      constant_like(mask, 0));
}

static Value predicated_access(const Use *use, Value mask) {
  Ir *ir = use->ir;
  bool is_store = use->type == ir->void_type;
  Value place = use->arguments[is_store];
  Type type = is_store ? type_of(use->arguments[0]) : use->type;
  unsigned alignment = argument_alignment(ir, use->call, is_store);
  if (slice_starts_with(use->name, "strided")) {
    Value stride =
        build_splat(ir, build_resize(ir, use->arguments[is_store + 1], ir->size_type, true), type);
    place = build_offset(ir, place, build(ir, LLVMMul, stride, build_steps(ir, type_of(stride))));
  }
  unsigned layout = is_vector(type_of(place)) ? SCATTERED : CONSECUTIVE;
  return is_store ? build_masked_store(use, layout, use->arguments[0], place, alignment, mask)
                  : build_masked_load(use, layout, place, alignment, mask, LLVMGetPoison(type));
}

static Value predicated_reduction(const Use *use, Slice name, Value mask) {
  Ir *ir = use->ir;
  Value result = use->arguments[0];
  for (unsigned i = 0; i < lane_count(type_of(mask)); i++) {
    Value next = build_reduction_step(ir, name, result, build_lane(ir, use->arguments[1], i));
    result = build_select(ir, build_lane(ir, mask, i), next, result);
  }
  return result;
}

// Inactive lanes are poison, so most operations can simply compute them too.
Value expand_predicated(const Use *use) {
  Ir *ir = use->ir;
  const Value *arguments = use->arguments;
  Value length = arguments[use->count - 1];
  Slice name = use->name;
  if (is_one_of(name, "splice reverse load.ff cttz.elts"))
    return NULL;
  if (is_one_of(name, "select merge"))
    return build_select(ir, below_length(ir, arguments[0], length), arguments[1], arguments[2]);
  if (slice_is(name, "splat"))
    return build_splat(ir, arguments[0], use->type);
  Value mask = below_length(ir, arguments[use->count - 2], length);
  if (is_one_of(name, "load store gather scatter strided.load strided.store"))
    return predicated_access(use, mask);
  if (slice_take(&name, "reduce."))
    return predicated_reduction(use, name, mask);
  LLVMOpcode opcode = opcode_named(name);
  if (is_one_of(name, "udiv sdiv urem srem"))
    return build(ir, opcode, arguments[0],
                 build_select(ir, mask, arguments[1], constant(use->type, 1)));
  // The rounding intrinsic is "roundtozero" here, since "trunc" is the instruction.
  if (slice_is(name, "roundtozero"))
    return build_intrinsic(ir, "trunc", arguments, 1);
  return build_plain(use, opcode, arguments, use->count - 2);
}
