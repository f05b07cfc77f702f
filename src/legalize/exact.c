// llvm.fma and frem round once and not at all, where Vulkan's instructions may be far off. Unless
// fast-math flags allow that, they are computed on integers.
#include "legalize/soft_float.h"
#include "shader/shader.h"

static void make_exact(Shader *shader, Helpers *helpers, Value instruction) {
  Ir *ir = shader->ir;
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  Type type = LLVMTypeOf(instruction);
  bool is_fused = opcode == LLVMCall &&
                  slice_is(intrinsic_name(called_function(instruction)), "fma") &&
                  !target_allows(shader->target, EXTENSION_KHR_fma);
  if ((!is_fused && opcode != LLVMFRem) || !is_float(lane_type(type)) || lane_bits(ir, type) > 64 ||
      LLVMGetFastMathFlags(instruction) & (LLVMFastMathApproxFunc | LLVMFastMathAllowReassoc))
    return;
  build_before(ir, instruction);
  Values arguments = operands_of(ir->scratch, instruction, 2U + is_fused);
  replace_instruction(ir, instruction,
                      build_soft_float(ir, helpers, is_fused ? SOFT_FMA : SOFT_REMAINDER,
                                       ROUND_TO_NEAREST, arguments.items));
}

void make_arithmetic_exact(Shader *shader) {
  Helpers helpers = {0};
  FOR_EACH_FUNCTION (function, shader->ir->module) {
    FOR_EACH_BLOCK (block, function) {
      for (Value at = LLVMGetFirstInstruction(block), next; at; at = next) {
        next = LLVMGetNextInstruction(at);
        make_exact(shader, &helpers, at);
      }
    }
  }
}
