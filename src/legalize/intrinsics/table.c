// Which intrinsics are expanded, and how. One that is neither here nor among the direct intrinsics
// of builtins/table.c is refused.
#include "legalize/intrinsics/expansion.h"
#include "legalize/opencl/opencl.h"

static Value drop(const Use *use) {
  if (use->is_direct)
    return NULL;
  return use->type == use->ir->void_type ? nothing(use->legalizer) : LLVMConstNull(use->type);
}

static Value pass_through(const Use *use) {
  return use->is_direct && !illegalities_of(use->legalizer, use->type) ? NULL : use->arguments[0];
}

static Value give_variant(const Use *use) {
  return constant(use->type, use->variant);
}

// llvm.objectsize gives -1 for an unknown size, or 0 if its second argument asks for the minimum.
static Value unknown_size(const Use *use) {
  return constant_signed(use->type, is_zero(use->arguments[1]) ? -1 : 0);
}

// Nothing can be moved across a volatile access.
static Value fence_arithmetic(const Use *use) {
  if (use->is_direct && !illegalities_of(use->legalizer, use->type))
    return NULL;
  // The variable goes to the function's start, which the walk has passed.
  Value copy = build_volatile_copy(use->ir, use->arguments[0]);
  accessor_set_allocated_type(operand(copy, 0), storage_type(use->legalizer, use->type));
  return copy;
}

static Value trap(const Use *use) {
  if (can_abort(use->legalizer))
    build_operation(use->legalizer->callees, OP(AbortKHR), use->ir->void_type,
                    VALUES(LLVMConstAllOnes(use->ir->i32)));
  return_before(use->legalizer, next_in_block(use->call));
  return nothing(use->legalizer);
}

static Value vector_length(const Use *use) {
  Value most = build_resize(use->ir, use->arguments[1], use->ir->i64, false);
  Value left = build_resize(use->ir, use->arguments[0], use->ir->i64, false);
  return build_resize(use->ir, build_intrinsic(use->ir, "umin", VALUES(left, most)), use->type,
                      false);
}

typedef struct {
  const char *name; // a final "*" stands for anything
  Expansion *expand;
  unsigned variant;
} Row;

static const Row rows[] = {
    // Integers
    {"abs", expand_abs},
    {"smin", expand_extreme, SIGNED},
    {"smax", expand_extreme, SIGNED | GREATEST},
    {"umin", expand_extreme},
    {"umax", expand_extreme, GREATEST},
    {"scmp", expand_three_way, SIGNED},
    {"ucmp", expand_three_way},
    {"sadd.with.overflow", expand_with_overflow, OPCODE(Add) | SIGNED},
    {"ssub.with.overflow", expand_with_overflow, OPCODE(Sub) | SIGNED},
    {"smul.with.overflow", expand_with_overflow, OPCODE(Mul) | SIGNED},
    {"uadd.with.overflow", expand_with_overflow, OPCODE(Add)},
    {"usub.with.overflow", expand_with_overflow, OPCODE(Sub)},
    {"umul.with.overflow", expand_with_overflow, OPCODE(Mul)},
    {"sadd.sat", expand_saturating, OPCODE(Add) | SIGNED},
    {"ssub.sat", expand_saturating, OPCODE(Sub) | SIGNED},
    {"uadd.sat", expand_saturating, OPCODE(Add)},
    {"usub.sat", expand_saturating, OPCODE(Sub)},
    {"sshl.sat", expand_saturating_shift, SIGNED},
    {"ushl.sat", expand_saturating_shift},
    {"smul.fix", expand_fixed_point, OPCODE(Mul) | SIGNED},
    {"umul.fix", expand_fixed_point, OPCODE(Mul)},
    {"sdiv.fix", expand_fixed_point, OPCODE(SDiv) | SIGNED},
    {"udiv.fix", expand_fixed_point, OPCODE(UDiv)},
    {"smul.fix.sat", expand_fixed_point, OPCODE(Mul) | SIGNED | SATURATING},
    {"umul.fix.sat", expand_fixed_point, OPCODE(Mul) | SATURATING},
    {"sdiv.fix.sat", expand_fixed_point, OPCODE(SDiv) | SIGNED | SATURATING},
    {"udiv.fix.sat", expand_fixed_point, OPCODE(UDiv) | SATURATING},
    {"fshl", expand_funnel_shift},
    {"fshr", expand_funnel_shift, RIGHTWARD},
    {"bswap", expand_reversal, 8},
    {"bitreverse", expand_reversal, 1},
    {"ctpop", expand_population},
    {"ctlz", expand_zero_count, LEADING},
    {"cttz", expand_zero_count},
    {"clmul", expand_carryless_product},

    // Floats
    {"minnum", expand_float_extreme},
    {"maxnum", expand_float_extreme, GREATEST},
    {"minimumnum", expand_float_extreme},
    {"maximumnum", expand_float_extreme, GREATEST},
    {"minimum", expand_float_extreme, KEEPS_NAN},
    {"maximum", expand_float_extreme, KEEPS_NAN | GREATEST},
    {"fabs", expand_sign_operation},
    {"copysign", expand_sign_operation},
    {"fma", expand_fused},
    {"fmuladd", expand_multiply_add},
    {"is.fpclass", expand_class_test},
    {"canonicalize", expand_canonicalize},
    {"frexp", expand_frexp},
    {"ldexp", expand_integer_exponent, SATURATING},
    {"powi", expand_integer_exponent},
    {"modf", expand_modf},
    {"sincos*", expand_sine_and_cosine},
    {"lround", expand_rounding_to_integer},
    {"llround", expand_rounding_to_integer},
    {"lrint", expand_rounding_to_integer},
    {"llrint", expand_rounding_to_integer},
    {"fptosi.sat", expand_saturating_conversion, SIGNED},
    {"fptoui.sat", expand_saturating_conversion},
    {"convert.to.fp16", expand_half_conversion},
    {"convert.from.fp16", expand_half_conversion},
    {"fptrunc.round", expand_rounded_truncation},
    {"experimental.constrained.*", expand_constrained},
    {"get.rounding", give_variant, 1}, // to nearest

    // Vectors
    {"vector.reduce.*", expand_reduction},
    {"vector.partial.reduce.*", expand_partial_reduction},
    {"experimental.vector.partial.reduce.*", expand_partial_reduction},
    {"vector.reverse", expand_reverse},
    {"vector.splice", expand_splice, SIGNED},
    {"vector.splice.left", expand_splice},
    {"vector.splice.right", expand_splice, RIGHTWARD},
    {"vector.extract", expand_subvector_extraction},
    {"vector.insert", expand_subvector_insertion},
    {"vector.interleave*", expand_interleave},
    {"vector.deinterleave*", expand_deinterleave},
    {"stepvector", expand_steps},
    {"experimental.stepvector", expand_steps},
    {"get.active.lane.mask", expand_active_lanes},
    {"experimental.get.vector.length", vector_length},
    {"experimental.cttz.elts", expand_first_true_lane},
    {"experimental.vector.extract.last.active", expand_last_active_lane},
    {"experimental.vector.compress", expand_compress},
    {"experimental.vector.match", expand_match},
    {"matrix.transpose", expand_transpose},
    {"matrix.multiply", expand_matrix_product},
    {"vp.*", expand_predicated},
    {"experimental.vp.*", expand_predicated},

    // Memory
    {"memcpy*", expand_copy},
    {"memmove*", expand_move},
    {"memset*", expand_fill},
    {"experimental.memset.pattern", expand_pattern_fill},
    {"masked.load", expand_masked_load, CONSECUTIVE},
    {"masked.gather", expand_masked_load, SCATTERED},
    {"masked.expandload", expand_masked_load, PACKED},
    {"masked.store", expand_masked_store, CONSECUTIVE},
    {"masked.scatter", expand_masked_store, SCATTERED},
    {"masked.compressstore", expand_masked_store, PACKED},
    {"experimental.vector.histogram.*", expand_histogram},
    {"matrix.column.major.*", expand_matrix_access},
    {"ptrmask", expand_pointer_mask},
    {"load.relative", expand_relative_load},
    {"stacksave", drop},
    {"stackrestore", drop},

    // Hints, annotations and questions to the optimizer
    {"trap", trap},
    {"ubsantrap", trap},
    {"expect", pass_through},
    {"expect.with.probability", pass_through},
    {"annotation", expand_annotation},
    {"ptr.annotation", expand_annotation},
    {"var.annotation", expand_annotation},
    {"arithmetic.fence", fence_arithmetic},
    {"ssa.copy", pass_through},
    {"launder.invariant.group", pass_through},
    {"strip.invariant.group", pass_through},
    {"preserve.static.offset", pass_through},
    {"assume", drop},
    {"codeview.annotation", drop},
    {"dbg.*", drop},
    {"debugtrap", drop},
    {"donothing", drop},
    {"experimental.convergence.*", drop},
    {"experimental.noalias.scope.decl", drop},
    {"fake.use", drop},
    {"instrprof.*", drop},
    {"invariant.*", drop},
    {"lifetime.*", drop},
    {"pcmarker", drop},
    {"prefetch", drop},
    {"pseudoprobe", drop},
    {"sideeffect", drop},
    {"objectsize", unknown_size},
    {"is.constant", give_variant, false},
    {"allow.sanitize.*", give_variant, false},
    {"allow.runtime.check", give_variant, true},
    {"allow.ubsan.check", give_variant, true},
    {"experimental.widenable.condition", give_variant, true},
    {"readcyclecounter", give_variant, 0}, // as on any target without the counter
    {"readsteadycounter", give_variant, 0},
};

static const Row no_row;

static bool take_row_name(const Row *row, Slice *name) {
  Slice pattern = slice_of(row->name);
  if (!slice_take_suffix(&pattern, "*"))
    return slice_is(*name, row->name);
  if (name->length < pattern.length || memcmp(name->start, pattern.start, pattern.length) != 0)
    return false;
  *name = slice_from(*name, pattern.length);
  return true;
}

typedef struct {
  const Row *row;
  const char *form;
} Treatment;

static const Row *row_named(Slice name) {
  for (size_t i = 0; i < COUNT_OF(rows); i++) {
    Slice rest = name;
    if (take_row_name(&rows[i], &rest))
      return &rows[i];
  }
  return &no_row;
}

static const Treatment *treatment_of(Legalizer *legalizer, const Callee *callee, Value function) {
  Arena *arena = legalizer->ir->arena;
  MapValue *known = map_place(arena, &legalizer->expansions, KEY(callee));
  if (!known->pointer) {
    Treatment *treatment = known->pointer = NEW(arena, Treatment);
    // A name that this LLVM doesn't know hasn't been checked by its verifier.
    *treatment = LLVMGetIntrinsicID(function)
                     ? (Treatment){row_named(callee->intrinsic), intrinsic_form(callee->intrinsic)}
                     : (Treatment){&no_row, ""};
  }
  return known->pointer;
}

// Intel's GPU compiler defines the llvm.genx functions, which SYCL calls. AMD's runtime compiles
// with LLVM, and so knows them all.
static bool is_imported(const Legalizer *legalizer, Slice name) {
  for (Slice prefixes = slice_of(legalizer->options->imported_intrinsics); prefixes.length;) {
    Slice prefix = slice_take_until(&prefixes, ',');
    if (prefix.length <= name.length && slice_equals(prefix, (Slice){name.start, prefix.length}))
      return true;
  }
  return slice_starts_with(name, "llvm.genx.") || legalizer->target->has_amd_conventions;
}

Value lower_intrinsic(Legalizer *legalizer, Value call, const Callee *callee) {
  Ir *ir = legalizer->ir;
  const Treatment *treatment = treatment_of(legalizer, callee, called_function(call));
  const Row *row = treatment->row;
  check_form(ir, call, treatment->form);
  Use use = {.legalizer = legalizer,
             .ir = ir,
             .call = call,
             .type = type_of(call),
             .name = callee->intrinsic,
             .count = LLVMGetNumArgOperands(call),
             .variant = row->variant,
             .is_direct = callee->kind == CALLEE_OPERATION};
  if (row->expand) {
    use.arguments = operands_of(ir->scratch, call, use.count).items;
    take_row_name(row, &use.name);
    Value replacement = row->expand(&use);
    if (replacement)
      return replacement;
  }
  if (!use.is_direct && !row->expand && is_imported(legalizer, name_of(called_function(call)))) {
    map_put(ir->arena, &legalizer->callees->known, KEY(called_function(call)),
            NEW(ir->arena, Callee));
    return call;
  }
  if (!use.is_direct)
    ir_refuse(ir, "the intrinsic llvm.%.*s has no meaning on a device",
              SLICE_FORMAT(callee->intrinsic));
  Value emulated =
      legalizer->target->emulates_opencl ? emulate_intrinsic(legalizer, call, callee) : NULL;
  if (emulated || !lacks_float_arithmetic(legalizer, use.type))
    return emulated;
  return lower_float_arithmetic(legalizer, call);
}
