// llvm.fma and frem round once and not at all, where Vulkan's instructions may be far off. Unless
// fast-math flags allow that, they are computed on integers.
#include "legalize/legalize.h"
#include "legalize/soft_float.h"

static void make_exact(Program *program, Helpers *helpers, Value instruction) {
  Ir *ir = program->ir;
  LLVMOpcode opcode = instruction_opcode(instruction);
  Type type = type_of(instruction);
  bool is_fused = opcode == LLVMCall &&
                  slice_is(intrinsic_name(called_function(instruction)), "fma") &&
                  !target_allows(program->target, EXTENSION_KHR_fma);
  if ((!is_fused && opcode != LLVMFRem) || !is_float(lane_type(type)) || lane_bits(ir, type) > 64 ||
      LLVMGetFastMathFlags(instruction) & (LLVMFastMathApproxFunc | LLVMFastMathAllowReassoc))
    return;
  build_before(ir, instruction);
  Values arguments = operands_of(ir->scratch, instruction, 2U + is_fused);
  replace_instruction(ir, instruction,
                      build_soft_float(ir, helpers, is_fused ? SOFT_FMA : SOFT_REMAINDER,
                                       ROUND_TO_NEAREST, arguments.items));
}

void make_arithmetic_exact(Program *program) {
  if (program->target->emulates_opencl)
    return; // the walk does it, since builtins bring more of them
  Helpers helpers = {0};
  FOR_EACH_FUNCTION (function, program->ir->module) {
    FOR_EACH_BLOCK (block, function) {
      for (Value at = LLVMGetFirstInstruction(block), next; at; at = next) {
        next = next_in_block(at);
        make_exact(program, &helpers, at);
      }
    }
  }
}
