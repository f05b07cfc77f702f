#include "llvm/getters.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

LLVMTypeRef type_of(LLVMValueRef value) {
  return wrap(unwrap(value)->getType());
}

LLVMTypeKind type_kind(LLVMTypeRef type) {
  switch (unwrap(type)->getTypeID()) {
  case Type::IntegerTyID:
    return LLVMIntegerTypeKind;
  case Type::PointerTyID:
    return LLVMPointerTypeKind;
  case Type::FloatTyID:
    return LLVMFloatTypeKind;
  case Type::FixedVectorTyID:
    return LLVMVectorTypeKind;
  default:
    return LLVMGetTypeKind(type);
  }
}

LLVMOpcode instruction_opcode(LLVMValueRef value) {
  static constexpr uint8_t opcodes[] = {
      0,
#define HANDLE_INST(number, name, Class) LLVM##name,
#include <llvm/IR/Instruction.def>
  };
  auto *instruction = dyn_cast<Instruction>(unwrap(value));
  return LLVMOpcode(opcodes[instruction ? instruction->getOpcode() : 0]);
}

LLVMValueRef operand(LLVMValueRef user, unsigned index) {
  return isa<MetadataAsValue>(unwrap(user)) ? LLVMGetOperand(user, index)
                                            : wrap(unwrap<User>(user)->getOperand(index));
}

unsigned operand_count(LLVMValueRef user) {
  return isa<MetadataAsValue>(unwrap(user)) ? LLVMGetNumOperands(user)
                                            : unwrap<User>(user)->getNumOperands();
}

LLVMValueRef next_in_block(LLVMValueRef instruction) {
  return wrap(unwrap<Instruction>(instruction)->getNextNode());
}

unsigned alignment_of(LLVMValueRef access_or_variable) {
  Value *value = unwrap(access_or_variable);
  return isa<LoadInst, StoreInst>(value) ? unsigned(getLoadStoreAlignment(value).value())
                                         : LLVMGetAlignment(access_or_variable);
}

bool is_constant_value(LLVMValueRef value) {
  return isa<Constant>(unwrap(value));
}

LLVMValueRef as_alloca(LLVMValueRef value) {
  return wrap(dyn_cast_if_present<AllocaInst>(unwrap(value)));
}

LLVMValueRef as_call(LLVMValueRef value) {
  return wrap(dyn_cast_if_present<CallInst>(unwrap(value)));
}

LLVMValueRef as_constant_int(LLVMValueRef value) {
  return wrap(dyn_cast_if_present<ConstantInt>(unwrap(value)));
}
