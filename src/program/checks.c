#include "program/checks.h"

static Value callee_of(Value instruction) {
  return as_call(instruction) ? called_function(instruction) : NULL;
}

bool calls_no_definition(Program *program, Value instruction) {
  (void)program;
  return !callee_of(instruction) || LLVMIsDeclaration(callee_of(instruction));
}

// A builtin may take or give another width, which casts, shifts and `or` make from limbs and back.
bool has_legal_integers(Program *program, Value instruction) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMOr)
    return true;
  Type lane = lane_type(type_of(instruction));
  return !LLVMIsABinaryOperator(instruction) || !is_integer(lane) || lane == program->ir->i1 ||
         target_has_integer(program->target, LLVMGetIntTypeWidth(lane));
}

// The one call that gives a pointer is for an atomic on a texel.
bool is_access_chain(Program *program, Value instruction) {
  if (!is_pointer(type_of(instruction)) || callee_of(instruction))
    return true;
  Value root = LLVMIsAGetElementPtrInst(instruction) ? operand(instruction, 0) : instruction;
  return map_get(&program->storages, KEY(root)).pointer != NULL;
}

bool is_structured(Program *program, Value instruction) {
  Value function = callee_of(instruction);
  if (function)
    return !is_convergence_mark(classify(program->callees, function)->intrinsic);
  return !LLVMIsASwitchInst(instruction) ||
         map_get(&program->structure.constructs, KEY(LLVMGetInstructionParent(instruction)))
             .pointer;
}

static void check_function(Program *program, const char *pass, Postcondition *holds,
                           Value function) {
  FOR_EACH_BLOCK (block, function) {
    FOR_EACH_INSTRUCTION (instruction, block) {
      if (holds(program, instruction))
        continue;
      ir_locate(program->ir, instruction);
      ir_refuse(program->ir, "internal error: the pass '%s' has broken its promise", pass);
    }
  }
}

void check_postcondition(Program *program, const char *pass, Postcondition *holds, Value function) {
  if (function) {
    check_function(program, pass, holds, function);
    return;
  }
  FOR_EACH_FUNCTION (each, program->ir->module)
    check_function(program, pass, holds, each);
}
