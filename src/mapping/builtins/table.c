#include "mapping/builtins/table.h"

// clang-format off
#define ARG(index)       {STEP_ARGUMENT, index, 0}
#define SPLAT(index)     {STEP_SPLAT, index, 0}
#define TRUTH(index)     {STEP_TRUTH, index, 0}
#define SIGN(index)      {STEP_SIGN, index, 0}
#define NEGATED(index)   {STEP_NEGATED, index, 0}
#define GATHER(index)    {STEP_GATHER, index, 0}
#define SCOPE(index, otherwise) {STEP_SCOPE, index, SpvScope##otherwise}
#define ORDER(index)     {STEP_ORDER, index, 0}
#define FENCE(index)     {STEP_FENCE, index, 0}
#define CONSTANT(value)  {STEP_CONSTANT, 0, value}
#define IMPLIED(value)   {STEP_IMPLIED, 0, value}
#define FROM_NAME(what)  {STEP_##what, 0, 0}
#define WORK_GROUP       CONSTANT(SpvScopeWorkgroup)
#define SUB_GROUP        CONSTANT(SpvScopeSubgroup)
#define FORWARD_ONLY     .backwards = BACK_NEVER

#define MATH1(name, std) {name, "f: f", STD(std)}
#define MATH2(name, std) {name, "f: f f", STD(std)}
#define SIGNED_AND_UNSIGNED(name, s_signature, u_signature, std, ...) \
  {name, s_signature, STD(S##std), __VA_ARGS__}, {name, u_signature, STD(U##std), __VA_ARGS__}
#define INTEGER2(name, std) SIGNED_AND_UNSIGNED(name, "s: s s", "u: u u", std, {{0}})
#define INTEGER3(name, std) SIGNED_AND_UNSIGNED(name, "s: s s s", "u: u u u", std, {{0}})
#define RELATION(name, signature, op) {name, signature, OP(op), .result = RESULT_TRUTH}

#define DOT(name, s_extra, u_extra, op, ...) \
  {name, "s: S S" s_extra, OP(S##op), {ARG(0), ARG(1), __VA_ARGS__}}, \
  {name, "u: U U" u_extra, OP(U##op), {ARG(0), ARG(1), __VA_ARGS__}}, \
  {name, "s: S U" s_extra, OP(SU##op), {ARG(0), ARG(1), __VA_ARGS__}}, \
  {name, "s: U S" s_extra, OP(SU##op), {ARG(1), ARG(0), __VA_ARGS__}, FORWARD_ONLY}
#define PACKED_DOT(name, s_extra, u_extra, op, ...) \
  {name "_4x8packed_ss_int", "s: w w" s_extra, OP(S##op), {ARG(0), ARG(1), __VA_ARGS__}}, \
  {name "_4x8packed_uu_uint", "u: w w" u_extra, OP(U##op), {ARG(0), ARG(1), __VA_ARGS__}}, \
  {name "_4x8packed_su_int", "s: w w" s_extra, OP(SU##op), {ARG(0), ARG(1), __VA_ARGS__}}, \
  {name "_4x8packed_us_int", "s: w w" s_extra, OP(SU##op), {ARG(1), ARG(0), __VA_ARGS__}, \
   FORWARD_ONLY}
#define PACKED CONSTANT(SpvPackedVectorFormatPackedVectorFormat4x8Bit)

// OpenCL 1.2's atomics are relaxed, at device scope. Only the atom_ names take 64 bits.
#define RELAXED IMPLIED(SpvMemorySemanticsMaskNone)
#define OLD_ATOMIC(name, parameters, op, ...) \
  {"atomic_" name, "d: " parameters, OP(Atomic##op), \
   {ARG(0), IMPLIED(SpvScopeDevice), RELAXED, __VA_ARGS__}, .backwards = BACK_FOR_CL12}, \
  {"atom_" name, "i: " parameters, OP(Atomic##op), \
   {ARG(0), IMPLIED(SpvScopeDevice), RELAXED, __VA_ARGS__}, .backwards = BACK_FOR_CL12}
#define ATOMIC(name, type, op, value) \
  {"atomic_" name "@", type ": *A" type " = o? c?", OP(Atomic##op), \
   {ARG(0), SCOPE(3, Device), ORDER(2), value}}
#define COMPARE_EXCHANGE(name, op) \
  {"atomic_compare_exchange_" name "@", "b: *An *Gn = o? o? c?", OP(op), \
   {ARG(0), SCOPE(5, Device), ORDER(3), ORDER(4), ARG(2), ARG(1)}, \
   .family = FAMILY_COMPARE_EXCHANGE}

// Each of these lists a family of group operations through ROW(suffix, type, opcode's end).
#define ADD_MIN_MAX(ROW) \
  ROW("add", "i", IAdd), ROW("min", "s", SMin), ROW("min", "u", UMin), ROW("max", "s", SMax), \
  ROW("max", "u", UMax), ROW("add", "f", FAdd), ROW("min", "f", FMin), ROW("max", "f", FMax)
#define MUL_AND_BITWISE(ROW) \
  ROW("mul", "i", IMul), ROW("mul", "f", FMul), ROW("and", "i", BitwiseAnd), \
  ROW("or", "i", BitwiseOr), ROW("xor", "i", BitwiseXor)
#define LOGICAL(ROW) \
  ROW("logical_and", LogicalAnd), ROW("logical_or", LogicalOr), ROW("logical_xor", LogicalXor)
#define SCAN(name, type, op, scope, ...) \
  {name, type ": " type, op, {scope, FROM_NAME(GROUP_OPERATION), ARG(0)}, __VA_ARGS__}
#define LOGICAL_SCAN(name, op, scope) \
  {name, "d: d", op, {scope, FROM_NAME(GROUP_OPERATION), TRUTH(0)}, RESULT_TRUTH}
#define WORK_GROUP_ROW(name, type, op) SCAN("work_group_^_" name, type, OP(Group##op), WORK_GROUP, 0)
#define SUB_GROUP_ROW(name, type, op) SCAN("sub_group_^_" name, type, OP(Group##op), SUB_GROUP, 0)
#define INTEL_ROW(name, type, op) \
  SCAN("intel_sub_group_^_" name, type, OP(Group##op), SUB_GROUP, FORWARD_ONLY)
#define UNIFORM_ROW(name, type, op) \
  SCAN("work_group_^_" name, type, OP(Group##op##KHR), WORK_GROUP, 0)
#define UNIFORM_LOGICAL_ROW(name, op) \
  LOGICAL_SCAN("work_group_^_" name, OP(Group##op##KHR), WORK_GROUP)
#define NON_UNIFORM_ROW(name, type, op) \
  SCAN("sub_group_non_uniform_^_" name, type, OP(GroupNonUniform##op), SUB_GROUP, 0)
#define NON_UNIFORM_LOGICAL_ROW(name, op) \
  LOGICAL_SCAN("sub_group_non_uniform_^_" name, OP(GroupNonUniform##op), SUB_GROUP)
#define CLUSTERED CONSTANT(SpvGroupOperationClusteredReduce)
#define CLUSTERED_ROW(name, type, op) \
  {"sub_group_clustered_reduce_" name, type ": " type " w", OP(GroupNonUniform##op), \
   {SUB_GROUP, CLUSTERED, ARG(0), ARG(1)}}
#define CLUSTERED_LOGICAL_ROW(name, op) \
  {"sub_group_clustered_reduce_" name, "d: d w", OP(GroupNonUniform##op), \
   {SUB_GROUP, CLUSTERED, TRUTH(0), ARG(1)}, RESULT_TRUTH}
#define LANE_EXCHANGE(name, op) \
  {"sub_group_" name, "n: n w", OP(GroupNonUniform##op), {SUB_GROUP, ARG(0), ARG(1)}}
#define BALLOT_COUNT(name, operation) \
  {"sub_group_ballot_" name, "w: u", OP(GroupNonUniformBallotBitCount), \
   {SUB_GROUP, CONSTANT(SpvGroupOperation##operation), ARG(0)}}

#define IMAGE_ACCESS_ROWS(suffix, texel) \
  {"read_image" suffix, texel ": m a n n? n?", OP(ImageSampleExplicitLod), \
   .family = FAMILY_IMAGE_READ}, \
  {"read_image" suffix, texel ": m i d?", OP(ImageRead), .family = FAMILY_IMAGE_READ}, \
  {"write_image" suffix, "v: m i n n?", OP(ImageWrite), .family = FAMILY_IMAGE_WRITE}
#define IMAGE_SIZE(name, result, what) \
  {"get_image_" name, result ": m", OP(ImageQuerySize), {IMPLIED(SIZE_##what)}, \
   .family = FAMILY_IMAGE_SIZE}

// clang adds the packet's size and alignment to each pipe builtin.
#define PIPE_ROWS(verb, Verb, pipe) \
  {"__" verb "_pipe_2", "d: " pipe " *Gv w w", OP(Verb##Pipe)}, \
  {"__" verb "_pipe_4", "d: " pipe " R w *Gv w w", OP(Reserved##Verb##Pipe)}, \
  {"__reserve_" verb "_pipe", "R: " pipe " w w w", OP(Reserve##Verb##PipePackets)}, \
  {"__commit_" verb "_pipe", "v: " pipe " R w w", OP(Commit##Verb##Pipe)}, \
  GROUP_PIPE_ROWS("__work_group_", WORK_GROUP, verb, Verb, pipe), \
  GROUP_PIPE_ROWS("__sub_group_", SUB_GROUP, verb, Verb, pipe)
#define GROUP_PIPE_ROWS(prefix, scope, verb, Verb, pipe) \
  {prefix "reserve_" verb "_pipe", "R: " pipe " w w w", OP(GroupReserve##Verb##PipePackets), \
   {scope, ARG(0), ARG(1), ARG(2), ARG(3)}}, \
  {prefix "commit_" verb "_pipe", "v: " pipe " R w w", OP(GroupCommit##Verb##Pipe), \
   {scope, ARG(0), ARG(1), ARG(2), ARG(3)}}

#define CLOCK(name, scope) \
  {"clock_read_hilo_" name, "U:", OP(ReadClockKHR), {CONSTANT(SpvScope##scope)}}, \
  {"clock_read_" name, "u:", OP(ReadClockKHR), {CONSTANT(SpvScope##scope)}}

// Where several rows fit, in either direction, the first applies.
const Builtin builtins[] = {
  // Work-items. builtin_variable_type expects these first.
  {"get_work_dim", "w:", VARIABLE(WorkDim)},
  {"get_global_size", "z: w", VARIABLE(GlobalSize)},
  {"get_global_id", "z: w", VARIABLE(GlobalInvocationId)},
  {"get_local_size", "z: w", VARIABLE(WorkgroupSize)},
  {"get_enqueued_local_size", "z: w", VARIABLE(EnqueuedWorkgroupSize)},
  {"get_local_id", "z: w", VARIABLE(LocalInvocationId)},
  {"get_num_groups", "z: w", VARIABLE(NumWorkgroups)},
  {"get_group_id", "z: w", VARIABLE(WorkgroupId)},
  {"get_global_offset", "z: w", VARIABLE(GlobalOffset)},
  {"get_global_linear_id", "z:", VARIABLE(GlobalLinearId)},
  {"get_local_linear_id", "z:", VARIABLE(LocalInvocationIndex)},
  {"get_sub_group_size", "w:", VARIABLE(SubgroupSize)},
  {"get_max_sub_group_size", "w:", VARIABLE(SubgroupMaxSize)},
  {"get_num_sub_groups", "w:", VARIABLE(NumSubgroups)},
  {"get_enqueued_num_sub_groups", "w:", VARIABLE(NumEnqueuedSubgroups)},
  {"get_sub_group_id", "w:", VARIABLE(SubgroupId)},
  {"get_sub_group_local_id", "w:", VARIABLE(SubgroupLocalInvocationId)},
  {"get_sub_group_eq_mask", "U:", VARIABLE(SubgroupEqMask)},
  {"get_sub_group_ge_mask", "U:", VARIABLE(SubgroupGeMask)},
  {"get_sub_group_gt_mask", "U:", VARIABLE(SubgroupGtMask)},
  {"get_sub_group_le_mask", "U:", VARIABLE(SubgroupLeMask)},
  {"get_sub_group_lt_mask", "U:", VARIABLE(SubgroupLtMask)},

  // Math
  MATH1("acos", Acos), MATH1("acosh", Acosh), MATH1("acospi", Acospi),
  MATH1("asin", Asin), MATH1("asinh", Asinh), MATH1("asinpi", Asinpi),
  MATH1("atan", Atan), MATH1("atanh", Atanh), MATH1("atanpi", Atanpi),
  MATH1("cos", Cos), MATH1("cosh", Cosh), MATH1("cospi", Cospi),
  MATH1("sin", Sin), MATH1("sinh", Sinh), MATH1("sinpi", Sinpi),
  MATH1("tan", Tan), MATH1("tanh", Tanh), MATH1("tanpi", Tanpi),
  MATH1("exp", Exp), MATH1("exp2", Exp2), MATH1("exp10", Exp10), MATH1("expm1", Expm1),
  MATH1("log", Log), MATH1("log2", Log2), MATH1("log10", Log10), MATH1("log1p", Log1p),
  MATH1("logb", Logb), MATH1("sqrt", Sqrt), MATH1("rsqrt", Rsqrt), MATH1("cbrt", Cbrt),
  MATH1("ceil", Ceil), MATH1("floor", Floor), MATH1("rint", Rint), MATH1("round", Round),
  MATH1("trunc", Trunc), MATH1("fabs", Fabs), MATH1("erf", Erf), MATH1("erfc", Erfc),
  MATH1("lgamma", Lgamma), MATH1("tgamma", Tgamma),
  MATH2("atan2", Atan2), MATH2("atan2pi", Atan2pi), MATH2("copysign", Copysign),
  MATH2("fdim", Fdim), MATH2("fmod", Fmod), MATH2("hypot", Hypot), MATH2("maxmag", Maxmag),
  MATH2("minmag", Minmag), MATH2("nextafter", Nextafter), MATH2("pow", Pow), MATH2("powr", Powr),
  MATH2("remainder", Remainder),
  {"fma", "f: f f f", STD(Fma)},
  {"mad", "f: f f f", STD(Mad)},
  {"fmax", "f: f f", STD(Fmax), {ARG(0), SPLAT(1)}},
  {"fmin", "f: f f", STD(Fmin), {ARG(0), SPLAT(1)}},
  {"ldexp", "f: f d", STD(Ldexp), {ARG(0), SPLAT(1)}},
  {"pown", "f: f d", STD(Pown)},
  {"rootn", "f: f d", STD(Rootn)},
  {"ilogb", "s: f", STD(Ilogb)},
  {"nan", "f: u", STD(Nan)},
  {"fract", "f: f *f", STD(Fract)},
  {"modf", "f: f *f", STD(Modf)},
  {"sincos", "f: f *f", STD(Sincos)},
  {"frexp", "f: f *s", STD(Frexp)},
  {"lgamma_r", "f: f *s", STD(Lgamma_r)},
  {"remquo", "f: f f *s", STD(Remquo)},
#define APPROXIMATIONS(prefix, Prefix) \
  MATH1(prefix "cos", Prefix##cos), MATH1(prefix "sin", Prefix##sin), \
  MATH1(prefix "tan", Prefix##tan), MATH1(prefix "exp", Prefix##exp), \
  MATH1(prefix "exp2", Prefix##exp2), MATH1(prefix "exp10", Prefix##exp10), \
  MATH1(prefix "log", Prefix##log), MATH1(prefix "log2", Prefix##log2), \
  MATH1(prefix "log10", Prefix##log10), MATH1(prefix "recip", Prefix##recip), \
  MATH1(prefix "rsqrt", Prefix##rsqrt), MATH1(prefix "sqrt", Prefix##sqrt), \
  MATH2(prefix "divide", Prefix##divide), MATH2(prefix "powr", Prefix##powr)
  APPROXIMATIONS("half_", Half_),
  APPROXIMATIONS("native_", Native_),

  // Integers
  SIGNED_AND_UNSIGNED("abs", "u: s", "u: u", Abs, {{0}}),
  SIGNED_AND_UNSIGNED("abs_diff", "u: s s", "u: u u", Abs_diff, {{0}}),
  SIGNED_AND_UNSIGNED("max", "s: s s", "u: u u", Max, {ARG(0), SPLAT(1)}),
  SIGNED_AND_UNSIGNED("min", "s: s s", "u: u u", Min, {ARG(0), SPLAT(1)}),
  SIGNED_AND_UNSIGNED("clamp", "s: s s s", "u: u u u", Clamp, {ARG(0), SPLAT(1), SPLAT(2)}),
  SIGNED_AND_UNSIGNED("upsample", "s: s u", "u: u u", _Upsample, {{0}}),
  INTEGER2("add_sat", Add_sat), INTEGER2("sub_sat", Sub_sat), INTEGER2("hadd", Hadd),
  INTEGER2("rhadd", Rhadd), INTEGER2("mul_hi", Mul_hi), INTEGER2("mul24", Mul24),
  INTEGER3("mad_hi", Mad_hi), INTEGER3("mad_sat", Mad_sat), INTEGER3("mad24", Mad24),
  {"clz", "i: i", STD(Clz)},
  {"ctz", "i: i", STD(Ctz)},
  {"popcount", "i: i", STD(Popcount)},
  {"rotate", "i: i i", STD(Rotate)},
  {"bit_reverse", "i: i", OP(BitReverse)},
  {"bitfield_insert", "i: i i w w", OP(BitFieldInsert)},
  {"bitfield_extract_signed", "s: i w w", OP(BitFieldSExtract)},
  {"bitfield_extract_unsigned", "u: i w w", OP(BitFieldUExtract)},
  DOT("dot", "", "", Dot, {0}),
  DOT("dot_acc_sat", " s", " u", DotAccSat, ARG(2)),
  PACKED_DOT("dot", "", "", Dot, PACKED),
  PACKED_DOT("dot_acc_sat", " s", " u", DotAccSat, ARG(2), PACKED),

  // Common and geometric functions
  {"clamp", "f: f f f", STD(FClamp), {ARG(0), SPLAT(1), SPLAT(2)}},
  {"max", "f: f f", STD(FMax_common), {ARG(0), SPLAT(1)}},
  {"min", "f: f f", STD(FMin_common), {ARG(0), SPLAT(1)}},
  {"mix", "f: f f f", STD(Mix), {ARG(0), ARG(1), SPLAT(2)}},
  {"step", "f: f f", STD(Step), {SPLAT(0), ARG(1)}},
  {"smoothstep", "f: f f f", STD(Smoothstep), {SPLAT(0), SPLAT(1), ARG(2)}},
  MATH1("degrees", Degrees), MATH1("radians", Radians), MATH1("sign", Sign),
  MATH1("length", Length), MATH1("normalize", Normalize), MATH2("distance", Distance),
  MATH1("fast_length", Fast_length), MATH1("fast_normalize", Fast_normalize),
  MATH2("fast_distance", Fast_distance), MATH2("cross", Cross),
  {"dot", "f: F F", OP(Dot)},
  {"dot", "f: f f", OP(FMul), FORWARD_ONLY},

  // Relations and selection
  RELATION("isequal", "r: f f", FOrdEqual),
  RELATION("isnotequal", "r: f f", FUnordNotEqual),
  RELATION("isgreater", "r: f f", FOrdGreaterThan),
  RELATION("isgreaterequal", "r: f f", FOrdGreaterThanEqual),
  RELATION("isless", "r: f f", FOrdLessThan),
  RELATION("islessequal", "r: f f", FOrdLessThanEqual),
  RELATION("islessgreater", "r: f f", FOrdNotEqual),
  RELATION("isordered", "r: f f", Ordered),
  RELATION("isunordered", "r: f f", Unordered),
  RELATION("isfinite", "r: f", IsFinite),
  RELATION("isinf", "r: f", IsInf),
  RELATION("isnan", "r: f", IsNan),
  RELATION("isnormal", "r: f", IsNormal),
  RELATION("signbit", "r: f", SignBitSet),
  {"any", "d: S", OP(Any), {SIGN(0)}, RESULT_TRUTH},
  {"all", "d: S", OP(All), {SIGN(0)}, RESULT_TRUTH},
  {"any", "d: s", OP(CopyObject), {SIGN(0)}, RESULT_TRUTH, FORWARD_ONLY},
  {"all", "d: s", OP(CopyObject), {SIGN(0)}, RESULT_TRUTH, FORWARD_ONLY},
  {"bitselect", "n: n n n", STD(Bitselect)},
  {"select", "n: n n i", STD(Select)},
  {"shuffle", "n: n u", STD(Shuffle)},
  {"shuffle2", "n: n n u", STD(Shuffle2)},

  // Conversions. Without saturation, the source's signedness alone decides how integers resize.
  {"convert_%", "s: f", OP(ConvertFToS)},
  {"convert_%", "u: f", OP(ConvertFToU)},
  {"convert_%", "f: s", OP(ConvertSToF)},
  {"convert_%", "f: u", OP(ConvertUToF)},
  {"convert_%", "f: f", OP(FConvert)},
  {"convert_%", "s: s", OP(SConvert)},
  {"convert_%", "u: u", OP(UConvert)},
  {"convert_%", "u: s", OP(SatConvertSToU)},
  {"convert_%", "s: u", OP(SatConvertUToS)},
  {"convert_%", "u: s", OP(SConvert), FORWARD_ONLY},
  {"convert_%", "s: u", OP(UConvert), FORWARD_ONLY},
  {"intel_convert_bfloat16?_as_ushort?", "u: f", OP(ConvertFToBF16INTEL)},
  {"intel_convert_as_bfloat16?_float?", "f: u", OP(ConvertBF16ToFINTEL)},

  // Loads, stores and copies
  {"vload#", "n: z *Kn", STD(Vloadn), {ARG(0), ARG(1), FROM_NAME(LANES)}},
  {"vload_half", "f: z *Kf", STD(Vload_half)},
  {"vload_half#", "f: z *Kf", STD(Vload_halfn), {ARG(0), ARG(1), FROM_NAME(LANES)}},
  {"vloada_half", "f: z *Kf", STD(Vload_half), FORWARD_ONLY},
  {"vloada_half#", "f: z *Kf", STD(Vloada_halfn), {ARG(0), ARG(1), FROM_NAME(LANES)}},
  {"vstore#", "v: n z *n", STD(Vstoren)},
#define HALF_STORES(name, std) \
  {name, "v: f z *f", STD(std)}, \
  {name "~", "v: f z *f", STD(std##_r), {ARG(0), ARG(1), ARG(2), FROM_NAME(ROUNDING)}}
  HALF_STORES("vstore_half", Vstore_half),
  HALF_STORES("vstore_half#", Vstore_halfn),
  HALF_STORES("vstorea_half", Vstore_half),
  HALF_STORES("vstorea_half#", Vstorea_halfn),
  {"prefetch", "v: *Kn z", STD(Prefetch)},
  {"async_work_group_strided_copy", "e: *n *Kn z z e", OP(GroupAsyncCopy),
   {WORK_GROUP, ARG(0), ARG(1), ARG(2), ARG(3), ARG(4)}},
  {"async_work_group_copy", "e: *n *Kn z e", OP(GroupAsyncCopy),
   {WORK_GROUP, ARG(0), ARG(1), ARG(2), {STEP_SIZE_ONE}, ARG(3)}, FORWARD_ONLY},
  {"wait_group_events", "v: d *Ge", OP(GroupWaitEvents), {WORK_GROUP, ARG(0), ARG(1)}},
  {"printf", "d: *Kv .", STD(Printf)},

  // Address spaces
  {"__to_global", "*v: *Gv", OP(GenericCastToPtrExplicit),
   {ARG(0), CONSTANT(SpvStorageClassCrossWorkgroup)}},
  {"__to_local", "*v: *Gv", OP(GenericCastToPtrExplicit),
   {ARG(0), CONSTANT(SpvStorageClassWorkgroup)}},
  {"__to_private", "*v: *Gv", OP(GenericCastToPtrExplicit),
   {ARG(0), CONSTANT(SpvStorageClassFunction)}},
  {"get_fence", "w: *Gv", OP(GenericPtrMemSemantics), .result = RESULT_FENCE_FLAGS},

  // Barriers and fences. Those without an order are sequentially consistent, which is the only
  // order that an OpenCL 1.2 environment accepts.
  {"barrier", "v: w", OP(ControlBarrier), {WORK_GROUP, IMPLIED(SpvScopeWorkgroup), FENCE(0)},
   .backwards = BACK_FOR_CL12},
  {"work_group_barrier", "v: w c?", OP(ControlBarrier),
   {WORK_GROUP, SCOPE(1, Workgroup), FENCE(0)}},
  {"sub_group_barrier", "v: w c?", OP(ControlBarrier), {SUB_GROUP, SCOPE(1, Subgroup), FENCE(0)}},
  {"mem_fence", "v: w", OP(MemoryBarrier), {IMPLIED(SpvScopeWorkgroup), FENCE(0)},
   .backwards = BACK_FOR_CL12},
  {"read_mem_fence", "v: w", OP(MemoryBarrier), {WORK_GROUP, FENCE(0)}, FORWARD_ONLY},
  {"write_mem_fence", "v: w", OP(MemoryBarrier), {WORK_GROUP, FENCE(0)}, FORWARD_ONLY},
  {"atomic_work_item_fence", "v: w o c", OP(MemoryBarrier), {SCOPE(2, Device), FENCE(0)}},
  {"intel_work_group_barrier_arrive", "v: w c?", OP(ControlBarrierArriveINTEL),
   {WORK_GROUP, SCOPE(1, Workgroup), {STEP_FENCE, 0, SpvMemorySemanticsReleaseMask}}},
  {"intel_work_group_barrier_wait", "v: w c?", OP(ControlBarrierWaitINTEL),
   {WORK_GROUP, SCOPE(1, Workgroup), {STEP_FENCE, 0, SpvMemorySemanticsAcquireMask}}},

  // Atomics
  OLD_ATOMIC("add", "*Vi i", IAdd, ARG(1)),
  OLD_ATOMIC("sub", "*Vi i", ISub, ARG(1)),
  OLD_ATOMIC("inc", "*Vi", IIncrement, {0}),
  OLD_ATOMIC("dec", "*Vi", IDecrement, {0}),
  OLD_ATOMIC("min", "*Vs s", SMin, ARG(1)),
  OLD_ATOMIC("min", "*Vu u", UMin, ARG(1)),
  OLD_ATOMIC("max", "*Vs s", SMax, ARG(1)),
  OLD_ATOMIC("max", "*Vu u", UMax, ARG(1)),
  OLD_ATOMIC("and", "*Vi i", And, ARG(1)),
  OLD_ATOMIC("or", "*Vi i", Or, ARG(1)),
  OLD_ATOMIC("xor", "*Vi i", Xor, ARG(1)),
  OLD_ATOMIC("xchg", "*Vi i", Exchange, ARG(1)),
  OLD_ATOMIC("cmpxchg", "*Vi i i", CompareExchange, RELAXED, ARG(2), ARG(1)),
  {"atomic_xchg", "f: *Vf f", OP(AtomicExchange),
   {ARG(0), IMPLIED(SpvScopeDevice), RELAXED, ARG(1)}, .backwards = BACK_FOR_CL12},
  {"atomic_init", "v: *An =", OP(Store), FORWARD_ONLY},
  {"atomic_load@", "n: *An o? c?", OP(AtomicLoad), {ARG(0), SCOPE(2, Device), ORDER(1)}},
  {"atomic_store@", "v: *An = o? c?", OP(AtomicStore),
   {ARG(0), SCOPE(3, Device), ORDER(2), ARG(1)}},
  ATOMIC("exchange", "n", Exchange, ARG(1)),
  ATOMIC("fetch_add", "i", IAdd, ARG(1)),
  ATOMIC("fetch_sub", "i", ISub, ARG(1)),
  ATOMIC("fetch_and", "i", And, ARG(1)),
  ATOMIC("fetch_or", "i", Or, ARG(1)),
  ATOMIC("fetch_xor", "i", Xor, ARG(1)),
  ATOMIC("fetch_min", "s", SMin, ARG(1)),
  ATOMIC("fetch_min", "u", UMin, ARG(1)),
  ATOMIC("fetch_max", "s", SMax, ARG(1)),
  ATOMIC("fetch_max", "u", UMax, ARG(1)),
  ATOMIC("fetch_add", "f", FAddEXT, ARG(1)),
  ATOMIC("fetch_sub", "f", FAddEXT, NEGATED(1)),
  ATOMIC("fetch_min", "f", FMinEXT, ARG(1)),
  ATOMIC("fetch_max", "f", FMaxEXT, ARG(1)),
  // A strong exchange is a valid weak one, and SPIR-V 1.4 removed the weak instruction.
  COMPARE_EXCHANGE("strong", AtomicCompareExchange),
  COMPARE_EXCHANGE("weak", AtomicCompareExchange),
  {"atomic_flag_test_and_set@", "b: *Ad o? c?", OP(AtomicFlagTestAndSet),
   {ARG(0), SCOPE(2, Device), ORDER(1)}},
  {"atomic_flag_clear@", "v: *Ad o? c?", OP(AtomicFlagClear), {ARG(0), SCOPE(2, Device), ORDER(1)}},

  // Work-groups and sub-groups
  {"work_group_all", "d: d", OP(GroupAll), {WORK_GROUP, TRUTH(0)}, RESULT_TRUTH},
  {"work_group_any", "d: d", OP(GroupAny), {WORK_GROUP, TRUTH(0)}, RESULT_TRUTH},
  {"sub_group_all", "d: d", OP(GroupAll), {SUB_GROUP, TRUTH(0)}, RESULT_TRUTH},
  {"sub_group_any", "d: d", OP(GroupAny), {SUB_GROUP, TRUTH(0)}, RESULT_TRUTH},
  {"work_group_broadcast", "n: n z z? z?", OP(GroupBroadcast), {WORK_GROUP, ARG(0), GATHER(1)}},
  {"sub_group_broadcast", "n: n w", OP(GroupBroadcast), {SUB_GROUP, ARG(0), ARG(1)}},
  {"intel_sub_group_broadcast", "n: n w", OP(GroupBroadcast), {SUB_GROUP, ARG(0), ARG(1)},
   FORWARD_ONLY},
  ADD_MIN_MAX(WORK_GROUP_ROW), ADD_MIN_MAX(SUB_GROUP_ROW), ADD_MIN_MAX(INTEL_ROW),
  MUL_AND_BITWISE(UNIFORM_ROW), LOGICAL(UNIFORM_LOGICAL_ROW),
  ADD_MIN_MAX(NON_UNIFORM_ROW), MUL_AND_BITWISE(NON_UNIFORM_ROW), LOGICAL(NON_UNIFORM_LOGICAL_ROW),
  ADD_MIN_MAX(CLUSTERED_ROW), MUL_AND_BITWISE(CLUSTERED_ROW), LOGICAL(CLUSTERED_LOGICAL_ROW),
  {"sub_group_elect", "d:", OP(GroupNonUniformElect), {SUB_GROUP}, RESULT_TRUTH},
  {"sub_group_non_uniform_all", "d: d", OP(GroupNonUniformAll), {SUB_GROUP, TRUTH(0)},
   RESULT_TRUTH},
  {"sub_group_non_uniform_any", "d: d", OP(GroupNonUniformAny), {SUB_GROUP, TRUTH(0)},
   RESULT_TRUTH},
  {"sub_group_non_uniform_all_equal", "d: n", OP(GroupNonUniformAllEqual), {SUB_GROUP, ARG(0)},
   RESULT_TRUTH},
  {"sub_group_broadcast_first", "n: n", OP(GroupNonUniformBroadcastFirst), {SUB_GROUP, ARG(0)}},
  LANE_EXCHANGE("non_uniform_broadcast", Broadcast), LANE_EXCHANGE("shuffle", Shuffle),
  LANE_EXCHANGE("shuffle_xor", ShuffleXor), LANE_EXCHANGE("shuffle_up", ShuffleUp),
  LANE_EXCHANGE("shuffle_down", ShuffleDown),
  {"sub_group_rotate", "n: n d", OP(GroupNonUniformRotateKHR), {SUB_GROUP, ARG(0), ARG(1)}},
  {"sub_group_clustered_rotate", "n: n d w", OP(GroupNonUniformRotateKHR),
   {SUB_GROUP, ARG(0), ARG(1), ARG(2)}},
  {"sub_group_ballot", "U: d", OP(GroupNonUniformBallot), {SUB_GROUP, TRUTH(0)}},
  {"sub_group_inverse_ballot", "d: u", OP(GroupNonUniformInverseBallot), {SUB_GROUP, ARG(0)},
   RESULT_TRUTH},
  {"sub_group_ballot_bit_extract", "d: u w", OP(GroupNonUniformBallotBitExtract),
   {SUB_GROUP, ARG(0), ARG(1)}, RESULT_TRUTH},
  BALLOT_COUNT("bit_count", Reduce), BALLOT_COUNT("inclusive_scan", InclusiveScan),
  BALLOT_COUNT("exclusive_scan", ExclusiveScan),
  {"sub_group_ballot_find_lsb", "w: u", OP(GroupNonUniformBallotFindLSB), {SUB_GROUP, ARG(0)}},
  {"sub_group_ballot_find_msb", "w: u", OP(GroupNonUniformBallotFindMSB), {SUB_GROUP, ARG(0)}},
  {"intel_sub_group_shuffle", "n: n w", OP(SubgroupShuffleINTEL)},
  {"intel_sub_group_shuffle_xor", "n: n w", OP(SubgroupShuffleXorINTEL)},
  {"intel_sub_group_shuffle_up", "n: n n w", OP(SubgroupShuffleUpINTEL)},
  {"intel_sub_group_shuffle_down", "n: n n w", OP(SubgroupShuffleDownINTEL)},
  {"intel_sub_group_block_read$?", "u: *Ku", OP(SubgroupBlockReadINTEL)},
  {"intel_sub_group_block_read$?", "u: m s", OP(SubgroupImageBlockReadINTEL)},
  {"intel_sub_group_block_write$?", "v: *u u", OP(SubgroupBlockWriteINTEL)},
  {"intel_sub_group_block_write$?", "v: m s u", OP(SubgroupImageBlockWriteINTEL)},
  {"intel_sub_group_block_prefetch$?", "v: *Ku", OP(SubgroupBlockPrefetchINTEL),
   {ARG(0), FROM_NAME(BLOCK_BYTES)}},
  {"intel_sub_group_media_block_read$?", "u: s d d m", OP(SubgroupImageMediaBlockReadINTEL),
   {ARG(3), ARG(0), ARG(1), ARG(2)}},
  {"intel_sub_group_media_block_write$?", "v: s d d u m", OP(SubgroupImageMediaBlockWriteINTEL),
   {ARG(4), ARG(0), ARG(1), ARG(2), ARG(3)}},
  CLOCK("device", Device), CLOCK("work_group", Workgroup), CLOCK("sub_group", Subgroup),

  // Images
  IMAGE_ACCESS_ROWS("f", "f"), IMAGE_ACCESS_ROWS("h", "f"),
  IMAGE_ACCESS_ROWS("i", "s"), IMAGE_ACCESS_ROWS("ui", "u"),
  IMAGE_SIZE("width", "d", WIDTH), IMAGE_SIZE("height", "d", HEIGHT),
  IMAGE_SIZE("depth", "d", DEPTH), IMAGE_SIZE("array_size", "z", LAYERS),
  IMAGE_SIZE("dim", "S", ALL),
  {"get_image_channel_order", "d: m", OP(ImageQueryOrder), .result = RESULT_CHANNEL_ORDER},
  {"get_image_channel_data_type", "d: m", OP(ImageQueryFormat), .result = RESULT_CHANNEL_TYPE},
  {"get_image_num_mip_levels", "d: m", OP(ImageQueryLevels)},
  {"get_image_num_samples", "d: m", OP(ImageQuerySamples)},
  {"__translate_sampler_initializer", "a: d", OP(ConstantSampler), .family = FAMILY_SAMPLER},

  // Pipes
  PIPE_ROWS("read", Read, "p"),
  PIPE_ROWS("write", Write, "P"),
  {"__get_pipe_num_packets_ro", "w: p w w", OP(GetNumPipePackets)},
  {"__get_pipe_num_packets_wo", "w: P w w", OP(GetNumPipePackets)},
  {"__get_pipe_max_packets_ro", "w: p w w", OP(GetMaxPipePackets)},
  {"__get_pipe_max_packets_wo", "w: P w w", OP(GetMaxPipePackets)},
  {"is_valid_reserve_id", "b: R", OP(IsValidReserveId)},

  // Device-side enqueue
  {"get_default_queue", "q:", OP(GetDefaultQueue)},
  {"create_user_event", "E:", OP(CreateUserEvent)},
  {"retain_event", "v: E", OP(RetainEvent)},
  {"release_event", "v: E", OP(ReleaseEvent)},
  {"is_valid_event", "b: E", OP(IsValidEvent)},
  {"set_user_event_status", "v: E d", OP(SetUserEventStatus)},
  {"capture_event_profiling_info", "v: E d *v", OP(CaptureEventProfilingInfo)},
  {"enqueue_marker", "d: q w *GKE *GE", OP(EnqueueMarker)},
  {"ndrange_#D", "v: .", OP(BuildNDRange), .family = FAMILY_NDRANGE},
#define ENQUEUE(name, parameters) \
  {"__enqueue_kernel_" name, "d: q d *v " parameters, OP(EnqueueKernel), .family = FAMILY_ENQUEUE}
  ENQUEUE("basic", "*Gv *Gv"),
  ENQUEUE("varargs", "*Gv *Gv w *z"),
  ENQUEUE("basic_events", "w *GE *GE *Gv *Gv"),
  ENQUEUE("events_varargs", "w *GE *GE *Gv *Gv w *z"),
#define BLOCK_QUERY(name, range, op) \
  {"__get_kernel_" name "_impl", "w: " range "*Gv *Gv", OP(GetKernel##op), \
   .family = FAMILY_BLOCK_QUERY}
  BLOCK_QUERY("work_group_size", "", WorkGroupSize),
  BLOCK_QUERY("preferred_work_group_size_multiple", "", PreferredWorkGroupSizeMultiple),
  BLOCK_QUERY("sub_group_count_for_ndrange", "*v ", NDrangeSubGroupCount),
  BLOCK_QUERY("max_sub_group_size_for_ndrange", "*v ", NDrangeMaxSubGroupSize),
};

const size_t builtin_count = COUNT_OF(builtins);

#define CORE EXTENSION_COUNT
#define UNARY(name, std, glsl) {name, STD(std), 1, CORE, GLSL(glsl)}
#define BINARY(name, std, glsl) {name, STD(std), 3, CORE, GLSL(glsl)}

static const DirectIntrinsic direct_intrinsics[] = {
  UNARY("abs", SAbs, SAbs), UNARY("ctlz", Clz, FindUMsb), UNARY("cttz", Ctz, FindILsb),
  {"ctpop", OP(BitCount), 1, CORE},
  BINARY("smin", SMin, SMin), BINARY("smax", SMax, SMax),
  BINARY("umin", UMin, UMin), BINARY("umax", UMax, UMax),
  {"sadd.sat", STD(SAdd_sat), 3, CORE}, {"uadd.sat", STD(UAdd_sat), 3, CORE},
  {"ssub.sat", STD(SSub_sat), 3, CORE}, {"usub.sat", STD(USub_sat), 3, CORE},
  {"fshl", STD(Rotate), 5, CORE},
  {"bitreverse", OP(BitReverse), 1, EXTENSION_KHR_bit_instructions},
  UNARY("acos", Acos, Acos), UNARY("asin", Asin, Asin), UNARY("atan", Atan, Atan),
  UNARY("cos", Cos, Cos), UNARY("sin", Sin, Sin), UNARY("tan", Tan, Tan),
  UNARY("cosh", Cosh, Cosh), UNARY("sinh", Sinh, Sinh), UNARY("tanh", Tanh, Tanh),
  UNARY("exp", Exp, Exp), UNARY("exp2", Exp2, Exp2), UNARY("exp10", Exp10, Pow),
  UNARY("log", Log, Log), UNARY("log2", Log2, Log2), UNARY("log10", Log10, Log2),
  UNARY("sqrt", Sqrt, Sqrt), UNARY("fabs", Fabs, FAbs), UNARY("ceil", Ceil, Ceil),
  UNARY("floor", Floor, Floor), UNARY("trunc", Trunc, Trunc), UNARY("round", Round, Floor),
  UNARY("rint", Rint, RoundEven), UNARY("nearbyint", Rint, RoundEven),
  UNARY("roundeven", Rint, RoundEven), {"copysign", STD(Copysign), 3, CORE},
  BINARY("atan2", Atan2, Atan2), BINARY("pow", Pow, Pow),
  BINARY("powi", Pown, Pow), BINARY("ldexp", Ldexp, Ldexp),
  BINARY("minnum", Fmin, NMin), BINARY("maxnum", Fmax, NMax),
  {"fma", STD(Fma), 7, CORE, GLSL(Fma)},
  {"fmuladd", STD(Mad), 7, CORE, GLSL(Fma)},
  {"memcpy", OP(CopyMemorySized), 7, CORE},
  {"lifetime.start", OP(LifetimeStart), 0, CORE},
  {"lifetime.end", OP(LifetimeStop), 0, CORE},
  {"assume", OP(AssumeTrueKHR), 1, EXTENSION_KHR_expect_assume},
  {"expect", OP(ExpectKHR), 3, EXTENSION_KHR_expect_assume},
  {"arithmetic.fence", OP(ArithmeticFenceEXT), 1, EXTENSION_EXT_arithmetic_fence},
  {"stacksave", OP(SaveMemoryINTEL), 0, EXTENSION_INTEL_variable_length_array},
  {"stackrestore", OP(RestoreMemoryINTEL), 1, EXTENSION_INTEL_variable_length_array},
};
// clang-format on

const DirectIntrinsic *find_direct_intrinsic(Slice name) {
  for (size_t i = 0; i < COUNT_OF(direct_intrinsics); i++)
    if (slice_is(name, direct_intrinsics[i].name))
      return &direct_intrinsics[i];
  return NULL;
}

const OperationSet operation_sets[] = {
    {"", &spirv_instructions},
    {"ocl_", &spirv_opencl_instructions},
    {"BuiltIn", &spirv_kinds[KIND_BuiltIn].enumerants},
    {"glsl_", &spirv_glsl_instructions},
};

const OperationRange *find_range(Operation operation, const OperationRange *ranges, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (operation >= ranges[i].first && operation <= ranges[i].last)
      return &ranges[i];
  return NULL;
}
