// The llvm.spv intrinsics of LLVM's own back end, as SPIR-V operations or plain IR.
#include "front/front.h"
#include "mapping/builtins/operations.h"
#include "mapping/spaces.h"

enum { MOST_ARGUMENTS = 3 };

typedef struct {
  Program *program;
  Ir *ir;
  Value call;
  Type type; // of the result
  Value arguments[MOST_ARGUMENTS];
  unsigned count;
  Operation operation;
} Use;

typedef Value Lowering(const Use *use);

static Value direct(const Use *use) {
  return build_operation(use->program->callees, use->operation, use->type, use->arguments,
                         use->count);
}

static Value first_argument(const Use *use) {
  return use->arguments[0];
}

static Value zero(const Use *use) {
  return LLVMConstNull(use->type);
}

static Value drop(const Use *use) {
  (void)use;
  return NULL;
}

// ---- Arithmetic --------------------------------------------------------------------------------

static Value truth_of(Ir *ir, Value value) {
  Value nothing = LLVMConstNull(type_of(value));
  if (is_float(lane_type(type_of(value))))
    return build_compare_floats(ir, LLVMRealUNE, value, nothing);
  return lane_type(type_of(value)) == ir->i1 ? value : build_compare(ir, LLVMIntNE, value, nothing);
}

static Value fold_lanes(Ir *ir, LLVMOpcode opcode, Value vector) {
  Value result = build_lane(ir, vector, 0);
  for (unsigned i = 1; i < lane_count(type_of(vector)); i++)
    result = build(ir, opcode, result, build_lane(ir, vector, i));
  return result;
}

static bool has_glsl(const Use *use) {
  return use->program->target->math == MATH_GLSL;
}

static bool has_native_vector(const Use *use) {
  return target_has_vector(use->program->target, lane_count(type_of(use->arguments[0])));
}

static Value all_or_any(const Use *use) {
  Value truths = truth_of(use->ir, use->arguments[0]);
  if (has_native_vector(use))
    return build_operation(use->program->callees, use->operation, use->type, VALUES(truths));
  return fold_lanes(use->ir, use->operation == OP(All) ? LLVMAnd : LLVMOr, truths);
}

static Value build_dot(const Use *use, Value left, Value right) {
  Type lane = lane_type(type_of(left));
  if (!is_float(lane))
    return fold_lanes(use->ir, LLVMAdd, build(use->ir, LLVMMul, left, right));
  if (has_native_vector(use))
    return build_operation(use->program->callees, OP(Dot), lane, VALUES(left, right));
  return fold_lanes(use->ir, LLVMFAdd, build(use->ir, LLVMFMul, left, right));
}

static Value dot(const Use *use) {
  return build_dot(use, use->arguments[0], use->arguments[1]);
}

// The instruction is for a device feature, and only SPIR-V 1.6 promises that.
static Value packed_dot(const Use *use) {
  Ir *ir = use->ir;
  Value sum = use->arguments[0];
  if (use->program->target->min_version >= SPIRV_VERSION(1, 6)) {
    Value format = constant_i32(ir, SpvPackedVectorFormatPackedVectorFormat4x8Bit);
    return build(ir, LLVMAdd, sum,
                 build_alike(use->program->callees, use->operation,
                             VALUES(use->arguments[1], use->arguments[2], format)));
  }
  LLVMOpcode down = use->operation == OP(SDot) ? LLVMAShr : LLVMLShr;
  for (unsigned up = 0; up < 32; up += 8) {
    Value left = build_with(ir, down, build_with(ir, LLVMShl, use->arguments[1], up), 24);
    Value right = build_with(ir, down, build_with(ir, LLVMShl, use->arguments[2], up), 24);
    sum = build(ir, LLVMAdd, sum, build(ir, LLVMMul, left, right));
  }
  return sum;
}

// Length, distance and normalization, which for a long vector come from the dot product.
static Value metric(const Use *use) {
  Ir *ir = use->ir;
  Value vector = use->arguments[0];
  if (!is_vector(type_of(vector)) || has_native_vector(use))
    return direct(use);
  if (use->operation == GLSL(Distance))
    vector = build(ir, LLVMFSub, vector, use->arguments[1]);
  Value length = build_intrinsic(ir, "sqrt", VALUES(build_dot(use, vector, vector)));
  return use->operation == GLSL(Normalize)
             ? build(ir, LLVMFDiv, vector, build_splat(ir, length, use->type))
             : length;
}

static Value geometry(const Use *use) {
  if (is_vector(use->type) && !has_native_vector(use))
    ir_refuse(use->ir, "the vectors of this operation have two to four lanes");
  if (use->operation == GLSL(Cross) && lane_count(use->type) != 3)
    ir_reject(use->ir, "the vectors of a cross product have three lanes");
  Use scaled = *use;
  if (use->operation == GLSL(Refract))
    scaled.arguments[2] =
        LLVMBuildFPCast(use->ir->builder, use->arguments[2], lane_type(use->type), "");
  return direct(&scaled);
}

static Value saturate(const Use *use) {
  return build_alike(use->program->callees, has_glsl(use) ? GLSL(NClamp) : STD(FClamp),
                     VALUES(use->arguments[0], zero(use), constant_float(use->type, 1)));
}

// OpenCL's also stores the whole part.
static Value fraction(const Use *use) {
  if (has_glsl(use))
    return direct(use);
  return build_alike(use->program->callees, STD(Fract),
                     VALUES(use->arguments[0], build_entry_alloca(use->ir, use->type)));
}

static Value change_angle(const Use *use) {
  const double degrees_in_a_radian = 57.295779513082320877;
  if (lane_type(use->type) != use->ir->f64)
    return direct(use);
  return build(use->ir, use->operation == GLSL(Degrees) ? LLVMFMul : LLVMFDiv, use->arguments[0],
               constant_float(use->type, degrees_in_a_radian));
}

static Value sign(const Use *use) {
  Value value = use->arguments[0];
  Value nothing = LLVMConstNull(type_of(value));
  if (is_integer(lane_type(type_of(value))) && !has_glsl(use))
    return build_overloaded(use->ir, "scmp", TYPES(use->type, type_of(value)),
                            VALUES(value, nothing));
  if (!lane_bits(use->ir, type_of(value)) || is_pointer(lane_type(type_of(value))))
    ir_reject(use->ir, "only a number has a sign");
  if (!is_float(lane_type(type_of(value))))
    return build_resize(use->ir, build_alike(use->program->callees, GLSL(SSign), VALUES(value)),
                        use->type, true);
  Value is_positive = build_compare_floats(use->ir, LLVMRealOGT, value, nothing);
  Value is_negative = build_compare_floats(use->ir, LLVMRealOLT, value, nothing);
  return build_select(use->ir, is_negative, constant_signed(use->type, -1),
                      build_resize(use->ir, is_positive, use->type, false));
}

// GLSL's instructions are for 32 bits only.
static Value find_bit(const Use *use) {
  Ir *ir = use->ir;
  Value value = use->arguments[0];
  unsigned bits = lane_bits(ir, type_of(value));
  if (bits <= 32 && has_glsl(use))
    return build_alike(
        use->program->callees, use->operation,
        VALUES(build_resize(ir, value, use->type, use->operation == GLSL(FindSMsb))));
  if (use->operation == GLSL(FindSMsb))
    value = build(ir, LLVMXor, value, build_with(ir, LLVMAShr, value, bits - 1));
  bool is_lowest = use->operation == GLSL(FindILsb);
  Value zeros =
      build_intrinsic(ir, is_lowest ? "cttz" : "ctlz", VALUES(value, LLVMConstNull(ir->i1)));
  zeros = build_resize(ir, zeros, use->type, false);
  if (!is_lowest)
    return build(ir, LLVMSub, constant(use->type, bits - 1), zeros);
  return build_select(ir, build_compare_with(ir, LLVMIntEQ, zeros, bits),
                      constant_signed(use->type, -1), zeros);
}

static Value unpack_halves(const Use *use) {
  Use as_floats = *use;
  as_floats.type = LLVMVectorType(use->ir->f32, 2);
  if (lane_count(use->type) != 2 || !is_float(lane_type(use->type)))
    ir_reject(use->ir, "two halves unpack to two floats");
  return LLVMBuildFPCast(use->ir->builder, direct(&as_floats), use->type, "");
}

// ---- Invocations and waves ---------------------------------------------------------------------

static Value read_builtin(const Use *use) {
  Type type =
      lane_type(builtin_variable_type(use->program->callees, operation_number(use->operation)));
  Value value =
      build_operation(use->program->callees, use->operation, type, use->arguments, use->count);
  return build_resize(use->ir, value, use->type, false);
}

static Value group_size(const Use *use) {
  Ir *ir = use->ir;
  const EntryPoint *entry = entry_point_of(&use->program->interface, ir->function);
  if (!entry || entry->stage != SpvExecutionModelGLCompute)
    ir_refuse(ir, "only a compute shader's entry point knows the size of its workgroup");
  Value size = constant(use->type, 1);
  for (unsigned i = 0; i < 3; i++)
    size = build_select(ir, build_compare_with(ir, LLVMIntEQ, use->arguments[0], i),
                        constant(use->type, entry->group_size[i]), size);
  return size;
}

static Value grid_size(const Use *use) {
  Value groups = read_builtin(use);
  return build(use->ir, LLVMMul, groups, group_size(use));
}

// A kernel's barrier also orders global memory, as its producers expect of it.
static Value barrier(const Use *use) {
  bool orders_all = use->program->source != SOURCE_HLSL;
  return build_barrier(use->program->callees, SpvScopeWorkgroup,
                       SpvMemorySemanticsWorkgroupMemoryMask |
                           (orders_all ? SpvMemorySemanticsCrossWorkgroupMemoryMask : 0));
}

static Value cast_from_generic(const Use *use) {
  Value storage = constant_i32(use->ir, class_of_space(LLVMGetPointerAddressSpace(use->type)));
  return build_operation(use->program->callees, OP(GenericCastToPtrExplicit), use->type,
                         VALUES(use->arguments[0], storage));
}

static Value wave(const Use *use) {
  Value arguments[] = {constant_i32(use->ir, SpvScopeSubgroup), use->arguments[0],
                       use->arguments[1]};
  return build_operation(use->program->callees, use->operation, use->type, arguments,
                         use->count + 1);
}

static Value build_reduction(const Use *use, Operation operation, Value value) {
  return build_operation(use->program->callees, operation, use->type,
                         VALUES(constant_i32(use->ir, SpvScopeSubgroup),
                                constant_i32(use->ir, SpvGroupOperationReduce), value));
}

static Value reduce(const Use *use) {
  Operation operation = use->operation;
  if (is_float(lane_type(use->type)))
    operation = operation == OP(GroupNonUniformIAdd)   ? OP(GroupNonUniformFAdd)
                : operation <= OP(GroupNonUniformFMin) ? OP(GroupNonUniformFMin)
                                                       : OP(GroupNonUniformFMax);
  else if (lane_type(use->type) == use->ir->i1)
    ir_refuse(use->ir, "a wave can't reduce booleans as numbers");
  return build_reduction(use, operation, use->arguments[0]);
}

static Value count_votes(const Use *use) {
  Use ballot = *use;
  ballot.type = LLVMVectorType(use->ir->i32, 4);
  return build_reduction(use, OP(GroupNonUniformBallotBitCount), wave(&ballot));
}

// Vulkan has them for 32 bits.
static Value derivative(const Use *use) {
  Ir *ir = use->ir;
  if (lane_bits(ir, use->type) > 32)
    ir_refuse(ir, "Vulkan has no derivatives of doubles");
  Value single =
      LLVMBuildFPCast(ir->builder, use->arguments[0], shaped_like(use->type, ir->f32), "");
  return LLVMBuildFPCast(ir->builder,
                         build_alike(use->program->callees, use->operation, VALUES(single)),
                         use->type, "");
}

// ---- Resources, all as accesses through getpointer ---------------------------------------------

static Value build_element(const Use *use, Value index) {
  Ir *ir = use->ir;
  return build_overloaded(ir, "spv.resource.getpointer",
                          TYPES(pointer_type(ir, SPACE_BUFFER), type_of(use->arguments[0])),
                          VALUES(use->arguments[0], index));
}

static Value load_texel(const Use *use) {
  return build_load(use->ir, use->type, build_element(use, use->arguments[1]), 1);
}

// The value has four lanes, however few a texel has.
static Value store_texel(const Use *use) {
  Type handle = type_of(use->arguments[0]);
  Value value = use->arguments[2], lanes[4];
  if (is_kind(handle, LLVMTargetExtTypeKind) && LLVMGetTargetExtTypeNumTypeParams(handle)) {
    unsigned count = MIN(lane_count(LLVMGetTargetExtTypeTypeParam(handle, 0)),
                         MIN(lane_count(type_of(value)), 4U));
    for (unsigned i = 0; i < count; i++)
      lanes[i] = build_lane(use->ir, value, i);
    value = build_vector(use->ir, vector_or_scalar(lane_type(type_of(value)), count), lanes);
  }
  return build_store(use->ir, value, build_element(use, use->arguments[1]), 1);
}

// Counting up gives the old value, and counting down the new.
static Value update_counter(const Use *use) {
  Ir *ir = use->ir;
  Value step = build_resize(ir, use->arguments[1], ir->i32, true);
  Value old = LLVMBuildAtomicRMW(ir->builder, LLVMAtomicRMWBinOpAdd,
                                 build_element(use, constant_i32(ir, 0)), step,
                                 LLVMAtomicOrderingMonotonic, false);
  return build(ir, LLVMAdd, old, build_select(ir, build_is_negative(ir, step), step, zero(use)));
}

static Value non_uniform_index(const Use *use) {
  use->program->has_non_uniform_index = true;
  return use->arguments[0];
}

// ---- The table ---------------------------------------------------------------------------------

typedef struct {
  const char *name; // without "llvm.spv."
  Lowering *lower;
  Operation operation;
  bool is_lane_wise;
  Operation opencl;         // which takes the place of the lowering where the math is OpenCL's
  bool has_opencl_lowering; // though the operation is GLSL's
} Row;

static const Row rows[] = {
    {"all", all_or_any, OP(All)},
    {"any", all_or_any, OP(Any)},
    {"cross", geometry, GLSL(Cross), .opencl = STD(Cross)},
    {"faceforward", geometry, GLSL(FaceForward)},
    {"reflect", geometry, GLSL(Reflect)},
    {"refract", geometry, GLSL(Refract)},
    {"distance", metric, GLSL(Distance), .opencl = STD(Distance)},
    {"length", metric, GLSL(Length), .opencl = STD(Length)},
    {"normalize", metric, GLSL(Normalize), .opencl = STD(Normalize)},
    {"fdot", dot},
    {"sdot", dot},
    {"udot", dot},
    {"dot4add.i8packed", packed_dot, OP(SDot)},
    {"dot4add.u8packed", packed_dot, OP(UDot)},
    {"degrees", change_angle, GLSL(Degrees), true, .opencl = STD(Degrees)},
    {"radians", change_angle, GLSL(Radians), true, .opencl = STD(Radians)},
    {"firstbitlow", find_bit, GLSL(FindILsb), true, .has_opencl_lowering = true},
    {"firstbitshigh", find_bit, GLSL(FindSMsb), true, .has_opencl_lowering = true},
    {"firstbituhigh", find_bit, GLSL(FindUMsb), true, .has_opencl_lowering = true},
    {"frac", fraction, GLSL(Fract), true, .has_opencl_lowering = true},
    {"isinf", direct, OP(IsInf), true},
    {"isnan", direct, OP(IsNan), true},
    {"lerp", direct, GLSL(FMix), true, .opencl = STD(Mix)},
    {"nclamp", direct, GLSL(NClamp), true, .opencl = STD(FClamp)},
    {"sclamp", direct, GLSL(SClamp), true, .opencl = STD(SClamp)},
    {"uclamp", direct, GLSL(UClamp), true, .opencl = STD(UClamp)},
    {"rsqrt", direct, GLSL(InverseSqrt), true, .opencl = STD(Rsqrt)},
    {"saturate", saturate, GLSL(NClamp), true, .has_opencl_lowering = true},
    {"sign", sign, GLSL(SSign), true, .has_opencl_lowering = true},
    {"smoothstep", direct, GLSL(SmoothStep), true, .opencl = STD(Smoothstep)},
    {"step", direct, GLSL(Step), true, .opencl = STD(Step)},
    {"unpackhalf2x16", unpack_halves, GLSL(UnpackHalf2x16)},

    {"thread.id", read_builtin, VARIABLE(GlobalInvocationId)},
    {"thread.id.in.group", read_builtin, VARIABLE(LocalInvocationId)},
    {"flattened.thread.id.in.group", read_builtin, VARIABLE(LocalInvocationIndex)},
    {"group.id", read_builtin, VARIABLE(WorkgroupId)},
    {"num.workgroups", read_builtin, VARIABLE(NumWorkgroups)},
    {"workgroup.size", group_size, .opencl = VARIABLE(WorkgroupSize)},
    {"global.size", grid_size, VARIABLE(NumWorkgroups), .opencl = VARIABLE(GlobalSize)},
    {"global.offset", zero, .opencl = VARIABLE(GlobalOffset)},
    {"num.subgroups", read_builtin, VARIABLE(NumSubgroups)},
    {"subgroup.id", read_builtin, VARIABLE(SubgroupId)},
    {"subgroup.size", read_builtin, VARIABLE(SubgroupSize)},
    {"subgroup.max.size", read_builtin, VARIABLE(SubgroupSize),
     .opencl = VARIABLE(SubgroupMaxSize)},
    {"subgroup.local.invocation.id", read_builtin, VARIABLE(SubgroupLocalInvocationId)},
    {"group.memory.barrier.with.group.sync", barrier},
    {"generic.cast.to.ptr.explicit", cast_from_generic},

    {"wave.get.lane.count", read_builtin, VARIABLE(SubgroupSize),
     .opencl = VARIABLE(SubgroupMaxSize)},
    {"wave.active.countbits", count_votes, OP(GroupNonUniformBallot)},
    {"wave.all", wave, OP(GroupNonUniformAll)},
    {"wave.any", wave, OP(GroupNonUniformAny)},
    {"wave.ballot", wave, OP(GroupNonUniformBallot)},
    {"wave.is.first.lane", wave, OP(GroupNonUniformElect)},
    {"wave.readlane", wave, OP(GroupNonUniformShuffle), true},
    {"wave.reduce.max", reduce, OP(GroupNonUniformSMax), true},
    {"wave.reduce.min", reduce, OP(GroupNonUniformSMin), true},
    {"wave.reduce.umax", reduce, OP(GroupNonUniformUMax), true},
    {"wave.reduce.umin", reduce, OP(GroupNonUniformUMin), true},
    {"wave.reduce.sum", reduce, OP(GroupNonUniformIAdd), true},

    {"ddx", derivative, OP(DPdx), true},
    {"ddy", derivative, OP(DPdy), true},
    {"ddx.coarse", derivative, OP(DPdxCoarse), true},
    {"ddy.coarse", derivative, OP(DPdyCoarse), true},
    {"ddx.fine", derivative, OP(DPdxFine), true},
    {"ddy.fine", derivative, OP(DPdyFine), true},
    {"fwidth", derivative, OP(Fwidth), true},
    {"discard", direct, OP(DemoteToHelperInvocation)},

    {"assume", drop},
    {"expect", first_argument},
    {"lifetime.start", drop},
    {"lifetime.end", drop},

    {"resource.load.typedbuffer", load_texel},
    {"resource.store.typedbuffer", store_texel},
    {"resource.updatecounter", update_counter},
    {"resource.nonuniformindex", non_uniform_index},
    {"pushconstant.getpointer", first_argument},
};

static bool suits(const Target *target, const Row *row) {
  Slice name = slice_of(row->name);
  if (slice_starts_with(name, "resource.") || slice_starts_with(name, "pushconstant.") ||
      row->lower == derivative || row->operation == OP(DemoteToHelperInvocation))
    return target->has_descriptors && !target->emulates_opencl;
  if (row->lower == cast_from_generic)
    return !is_logical(target, SPACE_GENERIC) || target->emulates_opencl;
  return operation_set(row->operation) != OPERATION_GLSL || target->math == MATH_GLSL ||
         row->opencl || row->has_opencl_lowering;
}

// The row for this target; its lowering is NULL if there is none. LLVM's verifier has checked only
// the intrinsics that it knows.
static Row row_of(const Program *program, Value function) {
  const Target *target = program->target;
  if (program->source == SOURCE_HLSL && slice_is(name_of(function), "__hlsl_wave_get_lane_index"))
    return (Row){"", read_builtin, VARIABLE(SubgroupLocalInvocationId)};
  Slice name = intrinsic_name(function);
  if (!slice_take(&name, "spv."))
    return (Row){0};
  for (const Row *row = rows; row < rows + COUNT_OF(rows); row++) {
    if (!slice_is(name, row->name) || !suits(target, row))
      continue;
    if (!row->opencl || (target->math != MATH_OPENCL && !target->emulates_opencl))
      return *row;
    return (Row){row->name,
                 operation_set(row->opencl) == OPERATION_VARIABLE ? read_builtin : direct,
                 row->opencl, row->is_lane_wise};
  }
  return (Row){0};
}

static Value lower_by_parts(const Use *whole, const Row *row) {
  Ir *ir = whole->ir;
  Type type = whole->type;
  if (!row->is_lane_wise || (!is_vector(type) && !is_aggregate(type)) ||
      (is_vector(type) && target_has_vector(whole->program->target, lane_count(type))))
    return row->lower(whole);
  Value *parts = NEW_ARRAY(ir->scratch, Value, member_count(type));
  for (unsigned part = 0; part < member_count(type); part++) {
    Use use = *whole;
    use.type = member_type(type, part);
    for (unsigned i = 0; i < use.count; i++)
      use.arguments[i] = is_aggregate(type_of(use.arguments[i]))
                             ? build_member(ir, use.arguments[i], part)
                             : build_lane(ir, use.arguments[i], part);
    parts[part] = lower_by_parts(&use, row);
  }
  return is_vector(type) ? build_vector(ir, type, parts)
                         : build_aggregate(ir, type, parts, member_count(type));
}

static void lower_call(Program *program, Value call, const Row *row) {
  Ir *ir = program->ir;
  Use use = {program,
             ir,
             call,
             type_of(call),
             .count = MIN(LLVMGetNumArgOperands(call), (unsigned)MOST_ARGUMENTS),
             .operation = row->operation};
  for (unsigned i = 0; i < use.count; i++)
    use.arguments[i] = operand(call, i);
  replace_instruction(ir, call, lower_by_parts(&use, row));
}

// Lowerings and legalization replace calls, so the token moves to one that they leave alone.
static Value move_token_to_mark(Ir *ir, Value call) {
  LLVMOperandBundleRef bundle = LLVMGetOperandBundleAtIndex(call, 0);
  Value token =
      LLVMGetNumOperandBundleArgs(bundle) ? LLVMGetOperandBundleArgAtIndex(bundle, 0) : NULL;
  LLVMDisposeOperandBundle(bundle);
  if (token && is_kind(type_of(token), LLVMTokenTypeKind)) {
    Value plain = build_overloaded(ir, "sideeffect", NULL, 0, NULL, 0);
    LLVMInsertIntoBuilder(ir->builder, accessor_with_token(plain, token));
    LLVMInstructionEraseFromParent(plain);
  }
  Value bare = accessor_without_bundles(call);
  LLVMInsertIntoBuilder(ir->builder, bare);
  replace_instruction(ir, call, bare);
  return bare;
}

void lower_spv_intrinsics(Program *program) {
  Ir *ir = program->ir;
  Values declarations = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    if (LLVMIsDeclaration(function) && !is_convergence_mark(intrinsic_name(function)))
      PUSH(ir->scratch, &declarations, function);
  FOR_EACH (function, &declarations) {
    Row row = row_of(program, *function);
    bool moves_tokens = program->target->needs_structure;
    if (!row.lower && !moves_tokens)
      continue;
    input_load_all(program->input);
    Values calls = calls_of(ir->scratch, *function);
    FOR_EACH (call, &calls) {
      ir->function = function_around(*call);
      build_before(ir, *call);
      if (moves_tokens && LLVMGetNumOperandBundles(*call))
        *call = move_token_to_mark(ir, *call);
      build_before(ir, ir->at = *call);
      if (row.lower)
        lower_call(program, *call, &row);
    }
  }
}
