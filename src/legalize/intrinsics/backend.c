// The intrinsics of LLVM's own SPIR-V back end, as kernels use them.
#include "legalize/intrinsics/expansion.h"

// What an operation takes before the call's arguments.
typedef enum { PLAIN, IN_SUB_GROUP, REDUCING, AT_BARRIER } Form;

static const struct {
  const char *name;
  Operation operation;
  Form form;
  Operation for_floats;
} operations[] = {
    {"thread.id", VARIABLE(GlobalInvocationId)},
    {"thread.id.in.group", VARIABLE(LocalInvocationId)},
    {"group.id", VARIABLE(WorkgroupId)},
    {"num.workgroups", VARIABLE(NumWorkgroups)},
    {"workgroup.size", VARIABLE(WorkgroupSize)},
    {"global.size", VARIABLE(GlobalSize)},
    {"global.offset", VARIABLE(GlobalOffset)},
    {"num.subgroups", VARIABLE(NumSubgroups)},
    {"subgroup.id", VARIABLE(SubgroupId)},
    {"subgroup.size", VARIABLE(SubgroupSize)},
    {"subgroup.max.size", VARIABLE(SubgroupMaxSize)},
    {"subgroup.local.invocation.id", VARIABLE(SubgroupLocalInvocationId)},
    {"flattened.thread.id.in.group", VARIABLE(LocalInvocationIndex)},
    {"group.memory.barrier.with.group.sync", OP(ControlBarrier), AT_BARRIER},
    {"wave.get.lane.count", VARIABLE(SubgroupMaxSize)},
    {"wave.all", OP(GroupNonUniformAll), IN_SUB_GROUP},
    {"wave.any", OP(GroupNonUniformAny), IN_SUB_GROUP},
    {"wave.ballot", OP(GroupNonUniformBallot), IN_SUB_GROUP},
    {"wave.is.first.lane", OP(GroupNonUniformElect), IN_SUB_GROUP},
    {"wave.readlane", OP(GroupNonUniformShuffle), IN_SUB_GROUP},
    {"wave.reduce.max", OP(GroupNonUniformSMax), REDUCING, OP(GroupNonUniformFMax)},
    {"wave.reduce.min", OP(GroupNonUniformSMin), REDUCING, OP(GroupNonUniformFMin)},
    {"wave.reduce.umax", OP(GroupNonUniformUMax), REDUCING},
    {"wave.reduce.umin", OP(GroupNonUniformUMin), REDUCING},
    {"wave.reduce.sum", OP(GroupNonUniformIAdd), REDUCING, OP(GroupNonUniformFAdd)},
    {"generic.cast.to.ptr.explicit", OP(GenericCastToPtrExplicit)},
    {"cross", STD(Cross)},
    {"degrees", STD(Degrees)},
    {"distance", STD(Distance)},
    {"fdot", OP(Dot)},
    {"isinf", OP(IsInf)},
    {"isnan", OP(IsNan)},
    {"length", STD(Length)},
    {"lerp", STD(Mix)},
    {"nclamp", STD(FClamp)},
    {"normalize", STD(Normalize)},
    {"radians", STD(Radians)},
    {"rsqrt", STD(Rsqrt)},
    {"sclamp", STD(SClamp)},
    {"smoothstep", STD(Smoothstep)},
    {"step", STD(Step)},
    {"uclamp", STD(UClamp)},
};

static Value cast_from_generic(const Use *use) {
  unsigned space = LLVMGetPointerAddressSpace(use->type);
  SpvStorageClass storage = space == SPACE_GLOBAL  ? SpvStorageClassCrossWorkgroup
                            : space == SPACE_LOCAL ? SpvStorageClassWorkgroup
                                                   : SpvStorageClassFunction;
  return build_builtin(use->legalizer, OP(GenericCastToPtrExplicit), use->type,
                       VALUES(use->arguments[0], constant_i32(use->ir, storage)));
}

static Values arguments_in_form(const Use *use, Form form) {
  enum {
    FENCE = SpvMemorySemanticsSequentiallyConsistentMask | SpvMemorySemanticsWorkgroupMemoryMask |
            SpvMemorySemanticsCrossWorkgroupMemoryMask
  };
  static const struct {
    unsigned count;
    uint32_t words[3];
  } leading[] = {
      [IN_SUB_GROUP] = {1, {SpvScopeSubgroup}},
      [REDUCING] = {2, {SpvScopeSubgroup, SpvGroupOperationReduce}},
      [AT_BARRIER] = {3, {SpvScopeWorkgroup, SpvScopeWorkgroup, FENCE}},
  };
  Values arguments = {0};
  for (unsigned i = 0; i < leading[form].count; i++)
    PUSH(use->ir->scratch, &arguments, constant_i32(use->ir, leading[form].words[i]));
  for (unsigned i = 0; i < use->count; i++)
    PUSH(use->ir->scratch, &arguments, use->arguments[i]);
  return arguments;
}

Value expand_backend_operation(const Use *use) {
  for (size_t i = 0; i < COUNT_OF(operations); i++) {
    Operation operation = operations[i].operation;
    if (!slice_is(use->name, operations[i].name))
      continue;
    if (operation == OP(GenericCastToPtrExplicit))
      return cast_from_generic(use);
    if (operations[i].for_floats && is_float(lane_type(use->type)))
      operation = operations[i].for_floats;
    bool is_size = operation == VARIABLE(LocalInvocationIndex) ||
                   (operation_set(operation) == OPERATION_VARIABLE && use->count);
    Values arguments = arguments_in_form(use, operations[i].form);
    Value result =
        build_builtin(use->legalizer, operation, is_size ? use->ir->size_type : use->type,
                      arguments.items, arguments.count);
    return result && is_size ? build_resize(use->ir, result, use->type, false) : result;
  }
  return NULL;
}
