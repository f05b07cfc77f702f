// -mtriple may give pointers another width than the one that the front end laid memory out for.
#include "front/front.h"

// The offsets around a pointer that shares an object with other data may be plain numbers by now.
static bool is_whole_variable(Value address) {
  address = strip_pointer_casts(address);
  return (as_alloca(address) && is_pointer(LLVMGetAllocatedType(address))) ||
         (LLVMIsAGlobalVariable(address) && is_pointer(LLVMGlobalGetValueType(address)));
}

static bool is_resized(Value value, uint32_t spaces) {
  return is_pointer(lane_type(type_of(value))) && spaces >> MIN(address_space(value), 31U) & 1;
}

static bool depends_on_width(const Ir *ir, Value instruction, uint32_t spaces) {
  switch (instruction_opcode(instruction)) {
  case LLVMLoad:
    return is_resized(instruction, spaces) && !is_whole_variable(operand(instruction, 0));
  case LLVMStore:
    return is_resized(operand(instruction, 0), spaces) &&
           !is_whole_variable(operand(instruction, 1));
  case LLVMIntToPtr:
    return is_resized(instruction, spaces) &&
           lane_bits(ir, operand_type(instruction, 0)) < lane_bits(ir, ir->size_type);
  default:
    return false;
  }
}

void check_pointer_width(Input *input, Ir *ir, uint32_t spaces) {
  input_load_all(input);
  FOR_EACH_FUNCTION (function, ir->module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (depends_on_width(ir, instruction, spaces)) {
          ir_locate(ir, instruction);
          ir_refuse(ir, "-mtriple changes the width of pointers, and this relies on the old one; "
                        "have the front end compile for the triple");
        }
}
