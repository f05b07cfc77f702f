// Blocks, phis, branches and loop hints.
#include "emit/control.h"
#include "emit/decorations.h"
#include "emit/instructions.h"
#include "llvm/flow.h"
#include "llvm/metadata.h"

static Id label_of(const Emitter *emitter, Block block) {
  return block_info(emitter, block)->label;
}

// A phi lists a predecessor once in SPIR-V and once for each edge in LLVM, and runtimes that go
// back to LLVM trip over the difference. A detour makes several edges of a switch into one.
static void plan_detours(Emitter *emitter, Block block) {
  Map seen = {0};
  for (unsigned i = 0, count = successor_count(block); i < count; i++) {
    Block target = successor(block, i);
    uint64_t edge = PAIR_KEY(label_of(emitter, block), label_of(emitter, target));
    if (LLVMIsAPHINode(LLVMGetFirstInstruction(target)) &&
        !map_add(emitter->ir->scratch, &seen, edge) &&
        !map_get(&emitter->body.detours, edge).number)
      map_put_number(emitter->ir->scratch, &emitter->body.detours, edge,
                     builder_new_id(&emitter->builder));
  }
}

// A pointer may need converting to the phi's type, which has to happen in the predecessor.
static void plan_pointer_phi(Emitter *emitter, Value phi) {
  Arena *scratch = emitter->ir->scratch;
  unsigned count = LLVMCountIncoming(phi);
  PhiInput *inputs = NEW_ARRAY(scratch, PhiInput, count);
  map_put(scratch, &emitter->body.phi_inputs, KEY(phi), inputs);
  Id type = result_type_id(emitter, phi);
  for (unsigned i = 0; i < count; i++) {
    BlockInfo *from = block_info(emitter, LLVMGetIncomingBlock(phi, i));
    inputs[i] = (PhiInput){LLVMGetIncomingValue(phi, i), type};
    if (from)
      PUSH(scratch, &from->outgoing, &inputs[i]);
  }
}

// The hints are on the back edge. Labels are in reverse postorder, so it leads to a lower one.
static void plan_loop(Emitter *emitter, Block latch, Value hints) {
  for (unsigned i = 0; i < successor_count(latch); i++) {
    BlockInfo *header = block_info(emitter, successor(latch, i));
    if (header->label <= label_of(emitter, latch)) {
      header->loop_hints = hints;
      header->latch = latch;
    }
  }
}

void plan_blocks(Emitter *emitter, Blocks blocks) {
  BlockInfo *infos = NEW_ARRAY(emitter->ir->scratch, BlockInfo, blocks.count);
  for (size_t i = 0; i < blocks.count; i++) {
    infos[i].label = builder_new_id(&emitter->builder);
    map_put(emitter->ir->scratch, &emitter->body.values, KEY(blocks.items[i]), &infos[i]);
  }
  if (emitter->target->needs_structure)
    return;
  FOR_EACH (block, &blocks) {
    Value terminator = LLVMGetBasicBlockTerminator(*block);
    Value hints = node_of_kind(terminator, emitter->loop_kind);
    if (hints)
      plan_loop(emitter, *block, hints);
    if (LLVMIsASwitchInst(terminator))
      plan_detours(emitter, *block);
    for (Value phi = LLVMGetFirstInstruction(*block); LLVMIsAPHINode(phi); phi = next_in_block(phi))
      if (is_pointer(type_of(phi)))
        plan_pointer_phi(emitter, phi);
  }
}

// The label of the edge's detour, or else `otherwise`.
static Id detour_or(const Emitter *emitter, Id from, Id to, Id otherwise) {
  Id detour = (Id)map_get(&emitter->body.detours, PAIR_KEY(from, to)).number;
  return detour ? detour : otherwise;
}

// The values are filled in by finish_blocks, when those on back edges exist too.
Operand emit_phi(Emitter *emitter, Value phi) {
  enum { FIRST_OPERAND = 3 };
  Body *body = &emitter->body;
  Id id = builder_new_id(&emitter->builder);
  Operand result = {id, result_type_id(emitter, phi)};
  const PhiInput *pointers = map_get(&body->phi_inputs, KEY(phi)).pointer;
  unsigned count = LLVMCountIncoming(phi);
  Words *operands = scratch_words(emitter, 2 * (size_t)count);
  for (unsigned i = 0; i < count; i++) {
    BlockInfo *from = block_info(emitter, LLVMGetIncomingBlock(phi, i));
    if (!from || from->last_phi == result.id)
      continue;
    from->last_phi = result.id;
    PUSH(emitter->ir->scratch, &body->patches,
         (PhiPatch){body->code->count + FIRST_OPERAND + operands->count,
                    LLVMGetIncomingValue(phi, i), pointers ? &pointers[i] : NULL});
    add_word(operands, 0);
    add_word(operands, detour_or(emitter, from->label, body->label, from->label));
  }
  builder_write_result(&emitter->builder, body->code, SpvOpPhi, result.type, result.id,
                       operands->items, operands->count);
  return result;
}

void finish_blocks(Emitter *emitter) {
  FOR_EACH (patch, &emitter->body.patches)
    emitter->body.code->items[patch->at] =
        patch->pointer ? patch->pointer->id : id_of(emitter, patch->value);
  FOR_EACH (label, &emitter->body.spare_merges) {
    emit_effect(emitter, SpvOpLabel, label, 1);
    emit_effect(emitter, SpvOpUnreachable, NO_WORDS);
  }
}

// A kernel's loops needn't be structured, but each must name a merge block of its own.
static Id merge_label(Emitter *emitter, Block header, Block latch) {
  const Block exiting[] = {header, latch};
  for (size_t i = 0; i < COUNT_OF(exiting); i++) {
    for (unsigned j = 0; j < successor_count(exiting[i]); j++) {
      BlockInfo *target = block_info(emitter, successor(exiting[i], j));
      if (target->label > label_of(emitter, latch) && !target->is_merge) {
        target->is_merge = true;
        return target->label;
      }
    }
  }
  PUSH(emitter->ir->scratch, &emitter->body.spare_merges, builder_new_id(&emitter->builder));
  return LAST(&emitter->body.spare_merges);
}

static void emit_construct(Emitter *emitter, const Construct *construct) {
  enum { KNOWN_CONTROLS = SpvSelectionControlFlattenMask | SpvSelectionControlDontFlattenMask };
  Id merge = label_of(emitter, construct->merge);
  if (construct->continue_target) {
    emit_loop_merge(emitter, merge, label_of(emitter, construct->continue_target),
                    loop_control(emitter, construct->hints));
    return;
  }
  uint64_t control = node_number(node_operands(emitter->ir->scratch, construct->hints), 0, 0);
  emit_effect(emitter, SpvOpSelectionMerge, WORDS(merge, (uint32_t)control & KNOWN_CONTROLS));
}

static void emit_merge(Emitter *emitter, Block header) {
  const Construct *construct =
      map_get(&emitter->program->structure.constructs, KEY(header)).pointer;
  if (construct)
    emit_construct(emitter, construct);
  const BlockInfo *info = block_info(emitter, header);
  if (!info->loop_hints)
    return;
  Words control = loop_control(emitter, info->loop_hints);
  bool has_condition = successor_count(header) > 1 || successor_count(info->latch) > 1;
  if (control.items[0] && (has_condition || !emit_unstructured_loop_control(emitter, control)))
    emit_loop_merge(emitter, merge_label(emitter, header, info->latch),
                    label_of(emitter, info->latch), control);
}

static void emit_branch(Emitter *emitter, Value branch, Block block) {
  Id first = label_of(emitter, LLVMGetSuccessor(branch, 0));
  Id second = LLVMIsConditional(branch) ? label_of(emitter, LLVMGetSuccessor(branch, 1)) : first;
  Id condition = first != second ? id_of(emitter, LLVMGetCondition(branch)) : 0;
  emit_merge(emitter, block);
  if (condition)
    emit_effect(emitter, SpvOpBranchConditional, WORDS(condition, first, second));
  else
    emit_effect(emitter, SpvOpBranch, WORDS(first));
}

static Id switch_target(const Emitter *emitter, Value instruction, unsigned index) {
  Id to = label_of(emitter, LLVMGetSuccessor(instruction, index));
  return detour_or(emitter, emitter->body.label, to, to);
}

// Only the structurizer can make one that is too long.
static void emit_cases(Emitter *emitter, Value instruction) {
  unsigned count = LLVMGetNumSuccessors(instruction) - 1;
  check_limit(emitter, count, SPIRV_MOST_CASES, "cases in a switch");
  bool is_wide = LLVMGetIntTypeWidth(operand_type(instruction, 0)) > 32;
  Words *operands = scratch_words(emitter, 2 + 3 * (size_t)count);
  add_word(operands, id_of(emitter, operand(instruction, 0)));
  add_word(operands, switch_target(emitter, instruction, 0));
  for (unsigned i = 0; i < count; i++) {
    uint64_t value = LLVMConstIntGetZExtValue(accessor_case_value(instruction, i));
    add_word(operands, (uint32_t)value);
    if (is_wide)
      add_word(operands, (uint32_t)(value >> 32));
    add_word(operands, switch_target(emitter, instruction, i + 1));
  }
  if (emitter->target->needs_structure)
    emit_merge(emitter, LLVMGetInstructionParent(instruction));
  emit_effect(emitter, SpvOpSwitch, operands->items, operands->count);
}

static void emit_switch(Emitter *emitter, Value instruction) {
  emit_cases(emitter, instruction);
  Map written = {0};
  for (unsigned i = 0, count = LLVMGetNumSuccessors(instruction); i < count; i++) {
    Id to = label_of(emitter, LLVMGetSuccessor(instruction, i));
    Id detour = detour_or(emitter, emitter->body.label, to, 0);
    if (detour && map_add(emitter->ir->scratch, &written, detour)) {
      emit_effect(emitter, SpvOpLabel, WORDS(detour));
      emit_effect(emitter, SpvOpBranch, WORDS(to));
    }
  }
}

Operand emit_terminator(Emitter *emitter, Value terminator) {
  Block block = LLVMGetInstructionParent(terminator);
  FOR_EACH (input, &block_info(emitter, block)->outgoing)
    (*input)->id = pointer_as(emitter, (*input)->value, (*input)->type).id;
  LLVMOpcode opcode = instruction_opcode(terminator);
  Id returned_type = emitter->body.symbol->self.type;
  if (opcode == LLVMBr)
    emit_branch(emitter, terminator, block);
  else if (opcode == LLVMSwitch)
    emit_switch(emitter, terminator);
  else if (operand_count(terminator))
    emit_effect(emitter, SpvOpReturnValue,
                WORDS(id_as(emitter, operand(terminator, 0), returned_type)));
  else
    emit_effect(emitter, opcode == LLVMRet ? SpvOpReturn : SpvOpUnreachable, NO_WORDS);
  return (Operand){0};
}
