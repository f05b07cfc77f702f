// What every walk asks of every instruction. These give what the C API's getters do, but link-time
// optimization can inline them, where calls into a shared LLVM are a third of the library's time.
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

LLVMTypeRef type_of(LLVMValueRef value);
LLVMTypeKind type_kind(LLVMTypeRef type);
LLVMOpcode instruction_opcode(LLVMValueRef value); // 0 for what is no instruction
LLVMValueRef operand(LLVMValueRef user, unsigned index);
unsigned operand_count(LLVMValueRef user);
LLVMValueRef next_in_block(LLVMValueRef instruction);
unsigned alignment_of(LLVMValueRef access_or_variable);
bool is_constant_value(LLVMValueRef value);

// The value if it is one, and otherwise NULL. It may be NULL itself.
LLVMValueRef as_alloca(LLVMValueRef value);
LLVMValueRef as_call(LLVMValueRef value);
LLVMValueRef as_constant_int(LLVMValueRef value);

#ifdef __cplusplus
}
#endif
