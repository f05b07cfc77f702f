// A value that no longer dominates a use goes through a variable. Unlike phis that takes
// constant space for each use, however many blocks lie between, and drivers promote them anyway.
#include "structure/graph.h"

typedef struct {
  Graph *graph;
  Ir *ir;
  Map variables; // by the value that each holds
  Values copies; // whose own operands are yet to be checked
} Repair;

// Logical SPIR-V can't keep these in a variable.
static bool is_reference(Type type) {
  return is_pointer(type) || is_kind(type, LLVMTargetExtTypeKind);
}

static Value variable_for(Repair *repair, Value value) {
  Ir *ir = repair->ir;
  Value variable = map_get(&repair->variables, KEY(value)).pointer;
  if (variable)
    return variable;
  build_before(ir, first_after_phis(next_in_block(value)));
  variable = build_entry_alloca(ir, type_of(value));
  LLVMBuildStore(ir->builder, value, variable);
  map_put(ir->scratch, &repair->variables, KEY(value), variable);
  return variable;
}

static Value reload(Repair *repair, Value value, Value position) {
  Value variable = variable_for(repair, value);
  build_before(repair->ir, position);
  return LLVMBuildLoad2(repair->ir->builder, type_of(value), variable, "");
}

// A copy of a variable would be another variable, so that is moved to the entry instead.
static Value recompute(Repair *repair, Value value, Value position) {
  if (as_alloca(value)) {
    LLVMInstructionRemoveFromParent(value);
    position = LLVMGetFirstInstruction(repair->graph->entry->block);
  } else {
    value = LLVMInstructionClone(value);
    PUSH(repair->ir->scratch, &repair->copies, value);
  }
  build_before(repair->ir, position);
  LLVMInsertIntoBuilder(repair->ir->builder, value);
  return value;
}

// A phi may list a predecessor several times, and must then have the same value for each.
static Value reload_at_end(Repair *repair, Value value, Block block, Map *reloads) {
  MapValue *place = map_place(repair->ir->scratch, reloads, KEY(block));
  if (!place->pointer)
    place->pointer = reload(repair, value, LLVMGetBasicBlockTerminator(block));
  return place->pointer;
}

static bool is_available(const Repair *repair, Value value, Block block) {
  Block home = LLVMIsAInstruction(value) ? LLVMGetInstructionParent(value) : block;
  return home == block || dominates(node_of(repair->graph, home), node_of(repair->graph, block));
}

static void repair_phi(Repair *repair, Value phi) {
  Map reloads = {0};
  for (unsigned i = 0, count = LLVMCountIncoming(phi); i < count; i++) {
    Value value = LLVMGetIncomingValue(phi, i);
    Block from = LLVMGetIncomingBlock(phi, i);
    if (!is_available(repair, value, from))
      LLVMSetOperand(phi, i, reload_at_end(repair, value, from, &reloads));
  }
}

static void repair_operands(Repair *repair, Value user) {
  Block block = LLVMGetInstructionParent(user);
  for (unsigned i = 0, count = operand_count(user); i < count; i++) {
    Value value = operand(user, i);
    if (!is_available(repair, value, block))
      LLVMSetOperand(user, i,
                     (is_reference(type_of(value)) ? recompute : reload)(repair, value, user));
  }
}

void repair_dominance(Graph *graph) {
  Repair repair = {graph, graph->ir};
  FOR_EACH (node, &graph->order) {
    FOR_EACH_INSTRUCTION (instruction, (*node)->block) {
      (LLVMIsAPHINode(instruction) ? repair_phi : repair_operands)(&repair, instruction);
      while (repair.copies.count)
        repair_operands(&repair, POP(&repair.copies));
    }
  }
}
