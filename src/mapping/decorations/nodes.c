#include "mapping/decorations/decorations.h"
#include "llvm/build.h"

#include <llvm-c/DebugInfo.h>

const AliasRelation alias_relations[] = {
    {"alias.scope", SpvMemoryAccessAliasScopeINTELMaskMask, SpvDecorationAliasScopeINTEL},
    {"noalias", SpvMemoryAccessNoAliasINTELMaskMask, SpvDecorationNoAliasINTEL},
};

const LoopHint loop_hints[] = {
    {"unroll.enable", SpvLoopControlUnrollMask},
    {"unroll.full", SpvLoopControlUnrollMask},
    {"unroll.disable", SpvLoopControlDontUnrollMask},
    {"ivdep.enable", SpvLoopControlDependencyInfiniteMask},
    {"ivdep.safelen", SpvLoopControlDependencyLengthMask, true},
    {"unroll.count", SpvLoopControlPartialCountMask, true},
    {"ii.count", SpvLoopControlInitiationIntervalALTERAMask, true},
    {"max_concurrency.count", SpvLoopControlMaxConcurrencyALTERAMask, true},
    {"intel.pipelining.enable", SpvLoopControlPipelineEnableALTERAMask, true},
    {"coalesce.enable", SpvLoopControlLoopCoalesceALTERAMask}, // as a count of 0
    {"coalesce.count", SpvLoopControlLoopCoalesceALTERAMask, true},
    {"max_interleaving.count", SpvLoopControlMaxInterleavingALTERAMask, true},
    {"intel.speculated.iterations.count", SpvLoopControlSpeculatedIterationsALTERAMask, true},
    {"fusion.disable", SpvLoopControlNoFusionALTERAMask},
    {"intel.max_reinvocation_delay.count", SpvLoopControlMaxReinvocationDelayALTERAMask, true},
};

const size_t loop_hint_count = COUNT_OF(loop_hints);

Value make_distinct_node(const Ir *ir, const Value *operands, size_t count) {
  LLVMMetadataRef *members = NEW_ARRAY(ir->scratch, LLVMMetadataRef, count + 1);
  members[0] = LLVMTemporaryMDNode(ir->context, NULL, 0);
  for (size_t i = 0; i < count; i++)
    members[i + 1] = LLVMValueAsMetadata(operands[i]);
  LLVMMetadataRef node = LLVMMDNodeInContext2(ir->context, members, count + 1);
  LLVMMetadataReplaceAllUsesWith(members[0], node);
  return LLVMMetadataAsValue(ir->context, node);
}

bool lists_decoration(const Ir *ir, Value holder, SpvDecoration decoration) {
  Values listed = node_operands(ir->scratch, attached_node(ir, holder, DECORATIONS_KEY));
  FOR_EACH (node, &listed)
    if (node_number(node_operands(ir->scratch, *node), 0, SpvDecorationMax) == decoration)
      return true;
  return false;
}

void append_decorations(const Ir *ir, Value holder, Values decorations) {
  if (!decorations.count)
    return;
  Values all = node_operands(ir->scratch, attached_node(ir, holder, DECORATIONS_KEY));
  FOR_EACH (decoration, &decorations)
    PUSH(ir->scratch, &all, *decoration);
  attach_node(ir, holder, DECORATIONS_KEY, make_node(ir, all.items, all.count));
}

// The builder would fold the address of a global, so it is shown an index that isn't constant.
Value build_pointer_copy(Ir *ir, Value pointer, Type pointee) {
  Value zero = constant_i32(ir, 0);
  Value opaque = LLVMBuildFreeze(ir->builder, zero, "");
  Value copy = LLVMBuildGEP2(ir->builder, pointee, pointer, &opaque, 1, "");
  LLVMSetOperand(copy, 1, zero);
  LLVMInstructionEraseFromParent(opaque);
  return copy;
}
