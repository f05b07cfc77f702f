// The intrinsics of LLVM's own SPIR-V back end, as kernels use them.
#include "legalize/intrinsics/expansion.h"

static const struct {
  const char *name;
  Operation operation;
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

Value expand_backend_operation(const Use *use) {
  for (size_t i = 0; i < COUNT_OF(operations); i++) {
    Operation operation = operations[i].operation;
    if (!slice_is(use->name, operations[i].name))
      continue;
    if (operation == OP(GenericCastToPtrExplicit))
      return cast_from_generic(use);
    bool is_size = operation_set(operation) == OPERATION_VARIABLE && use->count;
    Value result =
        build_builtin(use->legalizer, operation, is_size ? use->ir->size_type : use->type,
                      use->arguments, use->count);
    return result && is_size ? build_resize(use->ir, result, use->type, false) : result;
  }
  return NULL;
}
