// Imports that have the name of one of LLVM's intrinsics.
#include "lift/budget.h"
#include "lift/functions.h"

// An intrinsic returns only literal structs.
static Type with_literal_result(Ir *ir, const TypeInfo *type) {
  Type result = type->element->llvm;
  if (is_struct(result)) {
    Type *members = NEW_ARRAY(ir->scratch, Type, type->element->count);
    LLVMGetStructElementTypes(result, members);
    result = LLVMStructTypeInContext(ir->context, members, (unsigned)type->element->count, false);
  }
  Type *parameters = NEW_ARRAY(ir->scratch, Type, type->count);
  LLVMGetParamTypes(type->llvm, parameters);
  return LLVMFunctionType(result, parameters, (unsigned)type->count, false);
}

Value imported_intrinsic(Lifter *lifter, const TypeInfo *type) {
  const Annotation *linkage =
      find_decoration(lifter, lifter->at->result, SpvDecorationLinkageAttributes);
  Slice name = linkage ? linkage_name(linkage) : slice_of(""), rest = name;
  unsigned id = slice_take(&rest, "llvm.") ? LLVMLookupIntrinsicID(name.start, name.length) : 0;
  if (!id || has_body(lifter))
    return NULL;
  // These derive some types from others, and LLVM may crash as it checks a wrong one.
  if (slice_index_in(slice_take_until(&rest, '.'), "aarch64 arm riscv wasm") >= 0)
    refuse(lifter, "'%.*s' is an intrinsic of another processor", SLICE_FORMAT(name));
  spend(lifter, type->element->count);
  Value intrinsic =
      accessor_declare_intrinsic(lifter->ir->module, id, with_literal_result(lifter->ir, type));
  expect(lifter, intrinsic, "'%.*s' is imported with a type that LLVM's intrinsic doesn't have",
         SLICE_FORMAT(name));
  lifter->imports_intrinsics = true;
  return intrinsic;
}
