// LLVM's passes on one function. Its C API runs passes only by name, which links in all that LLVM
// has, and each start of the command would pay for registering their options.
#pragma once

#include <llvm-c/Core.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// None knows a library function, adds a global variable or deletes a function.
typedef enum {
  PASS_SROA, // which keeps the control flow
  PASS_EARLY_CSE,
  PASS_INSTCOMBINE,
  PASS_SIMPLIFY_CFG,
  PASS_ADCE,
  PASS_LOOP_ROTATE,
  PASS_LICM,
  PASS_UNROLL, // loops of known length, completely, and those that ask for it
  PASS_UNROLL_LONG,
  PASS_UNROLL_PARTLY, // those of known length too
  PASS_GVN,
  PASS_DSE,
} LlvmPass;

void accessor_run_passes(LLVMValueRef function, const LlvmPass *passes, size_t count);

// These need few analyses, and so start sooner.
void accessor_promote_variables(LLVMValueRef function); // SROA
void accessor_remove_tail_recursion(LLVMValueRef function);

#ifdef __cplusplus
}
#endif
