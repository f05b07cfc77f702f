// Who calls a function, in a module that is loaded whole. So that the answer is complete, calls
// through pointers are first made direct.
#include "legalize/legalizer.h"
#include "llvm/signature.h"

bool is_address_taken(Value function) {
  if (is_kernel(function) || LLVMGetIntrinsicID(function))
    return false;
  accessor_drop_dead_users(function);
  FOR_EACH_USE (use, function) {
    Value user = LLVMGetUser(use);
    if (!as_call(user) || LLVMGetOperandUse(user, operand_count(user) - 1) != use)
      return true;
  }
  return false;
}

// Another module has its own copy of what is linkonce, and clang's twin of a kernel is for kernels.
bool is_exported(Value global) {
  LLVMLinkage linkage = LLVMGetLinkage(global);
  return !LLVMIsDeclaration(global) && !(LLVMIsAFunction(global) && is_kernel(global)) &&
         (linkage == LLVMExternalLinkage || linkage == LLVMWeakAnyLinkage ||
          linkage == LLVMWeakODRLinkage || linkage == LLVMCommonLinkage) &&
         !slice_starts_with(name_of(global), "__clang_ocl_kern_imp_");
}

Values direct_calls(Legalizer *legalizer, Value function) {
  if (!legalizer->has_routed_calls && is_address_taken(function))
    route_indirect_calls(legalizer);
  return fitting_calls(legalizer->ir, function);
}

void add_function(const Ir *ir, Functions *functions, Value function) {
  if (map_add(ir->scratch, &functions->set, KEY(function)))
    PUSH(ir->scratch, &functions->list, function);
}

void add_callers(Legalizer *legalizer, Functions *functions) {
  for (size_t i = 0; i < functions->list.count; i++) {
    Values calls = direct_calls(legalizer, functions->list.items[i]);
    FOR_EACH (call, &calls)
      add_function(legalizer->ir, functions, function_around(*call));
  }
}
