// Nothing unwinds on a device. So an invoke is a call, unless the program expects to catch.
#include "front/front.h"

// clang's landing pad for `noexcept` catches everything, only to terminate.
static bool catches(Block block) {
  Value pad = NULL;
  FOR_EACH_INSTRUCTION (instruction, block) {
    Value callee = LLVMIsACallInst(instruction) ? called_function(instruction) : NULL;
    if (callee && slice_index_in(name_of(callee), "__clang_call_terminate _ZSt9terminatev") >= 0)
      return false;
    if (LLVMIsACatchSwitchInst(instruction))
      return true;
    pad = pad ? pad : LLVMIsALandingPadInst(instruction);
  }
  for (unsigned i = 0; pad && i < LLVMGetNumClauses(pad); i++)
    if (is_pointer(LLVMTypeOf(LLVMGetClause(pad, i)))) // and no filter
      return true;
  return false;
}

static bool may_throw_elsewhere(const Ir *ir, Value invoke) {
  Value callee = called_function(invoke);
  return callee && LLVMIsDeclaration(callee) &&
         !call_attribute(ir, invoke, LLVMAttributeFunctionIndex, ATTRIBUTE_NO_UNWIND);
}

static void remove_invokes(Program *program, Value function) {
  Ir *ir = program->ir;
  input_load(program->input, ir->function = function);
  FOR_EACH_BLOCK (block, function) {
    Value invoke = ir->at = LLVMIsAInvokeInst(LLVMGetBasicBlockTerminator(block));
    if (!invoke)
      continue;
    if (catches(LLVMGetUnwindDest(invoke))) {
      program->catches_exceptions = true;
      if (may_throw_elsewhere(ir, invoke) && !program->options->is_whole_program &&
          classify(program->callees, called_function(invoke))->kind == CALLEE_FUNCTION)
        ir_refuse(ir, "a device has no exceptions, and this would catch one from another module");
    }
    ir->at = NULL;
    accessor_invoke_to_call(invoke);
  }
  accessor_remove_unreachable_blocks(function);
  LLVMSetPersonalityFn(function, NULL);
  program->had_invokes = true;
}

void remove_landing_pads(Program *program) {
  FOR_EACH_FUNCTION (function, program->ir->module)
    if (LLVMHasPersonalityFn(function))
      remove_invokes(program, function);
  program->callees->known = (Map){0}; // since pruning may follow
}
