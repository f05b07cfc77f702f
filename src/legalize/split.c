#include "legalize/split.h"

#include "llvm/flow.h"

typedef struct {
  Values parts;
  bool is_kept; // the whole value still exists too
} Entry;

Values new_parts(Ir *ir, size_t count) {
  return (Values){NEW_ARRAY(ir->scratch, Value, count), count, count};
}

Values one_part(Ir *ir, Value value) {
  Values parts = new_parts(ir, 1);
  parts.items[0] = value;
  return parts;
}

Splitter start_splitting(Legalizer *legalizer, const SplitRules *rules) {
  return (Splitter){.legalizer = legalizer, .ir = legalizer->ir, .rules = rules};
}

static bool is_split(Splitter *splitter, Value value) {
  return splitter->rules->splits(splitter->legalizer, type_of(value));
}

static Entry *record(Splitter *splitter, Value value, Values parts) {
  Entry *entry = NEW(splitter->ir->scratch, Entry);
  entry->parts = parts;
  map_put(splitter->ir->scratch, &splitter->parts, KEY(value), entry);
  return entry;
}

void set_parts(Splitter *splitter, Value value, Values parts) {
  record(splitter, value, parts);
}

Values parts_of(Splitter *splitter, Value value) {
  const Entry *entry = map_get(&splitter->parts, KEY(value)).pointer;
  if (entry)
    return entry->parts;
  return is_split(splitter, value) ? splitter->rules->split(splitter->legalizer, value)
                                   : one_part(splitter->ir, value);
}

bool has_only_parts(const Splitter *splitter, Value value) {
  const Entry *entry = value ? map_get(&splitter->parts, KEY(value)).pointer : NULL;
  return entry && !entry->is_kept;
}

bool involves_split_type(Splitter *splitter, Value instruction) {
  for (unsigned i = 0, count = operand_count(instruction); i < count; i++)
    if (is_split(splitter, operand(instruction, i)))
      return true;
  return is_split(splitter, instruction);
}

static void keep_whole(Splitter *splitter, Value instruction) {
  for (unsigned i = 0, count = operand_count(instruction); i < count; i++) {
    Value value = operand(instruction, i);
    const Entry *entry = map_get(&splitter->parts, KEY(value)).pointer;
    if (entry && !entry->is_kept)
      LLVMSetOperand(instruction, i,
                     splitter->rules->join(splitter->legalizer, type_of(value), entry->parts));
  }
  if (is_split(splitter, instruction)) {
    LLVMPositionBuilderBefore(splitter->ir->builder, next_in_block(instruction));
    record(splitter, instruction, splitter->rules->split(splitter->legalizer, instruction))
        ->is_kept = true;
  }
}

static Values start_phi(Splitter *splitter, Value phi) {
  Values parts = splitter->rules->split(splitter->legalizer, LLVMGetPoison(type_of(phi)));
  FOR_EACH (part, &parts)
    *part = LLVMBuildPhi(splitter->ir->builder, type_of(*part), "");
  // The parts may be updated in place later, so the phis are kept apart.
  PUSH(splitter->ir->scratch, &splitter->phis, phi);
  FOR_EACH (part, &parts)
    PUSH(splitter->ir->scratch, &splitter->phis, *part);
  return parts;
}

static void finish_phis(Splitter *splitter) {
  for (size_t at = 0; at < splitter->phis.count;) {
    Value phi = splitter->phis.items[at++];
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
      Block from = LLVMGetIncomingBlock(phi, i);
      build_before(splitter->ir, LLVMGetBasicBlockTerminator(from));
      Values incoming = parts_of(splitter, LLVMGetIncomingValue(phi, i));
      for (size_t part = 0; part < incoming.count; part++)
        add_incoming(splitter->phis.items[at + part], incoming.items[part], from);
    }
    at += parts_of(splitter, phi).count;
  }
}

static void split_instruction(Splitter *splitter, Value instruction) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  if (opcode != LLVMCall && opcode != LLVMRet && opcode != LLVMBitCast &&
      !involves_split_type(splitter, instruction))
    return;
  splitter->ir->at = instruction;
  build_before(splitter->ir, instruction);
  Values result = {0};
  if (opcode == LLVMPHI) {
    result = start_phi(splitter, instruction);
  } else if (!splitter->rules->rewrite(splitter, instruction, &result)) {
    keep_whole(splitter, instruction);
    return;
  }
  warn_of_lost_decorations(splitter->ir, instruction, result.count ? result.items[0] : NULL);
  PUSH(splitter->ir->scratch, &splitter->replaced, instruction);
  if (is_split(splitter, instruction))
    set_parts(splitter, instruction, result);
  else if (type_of(instruction) != splitter->ir->void_type)
    LLVMReplaceAllUsesWith(instruction, result.items[0]);
}

static void discard(Ir *ir, Value instruction) {
  Type type = type_of(instruction);
  replace_instruction(ir, instruction, type == ir->void_type ? NULL : LLVMGetPoison(type));
}

// Code that can't be reached needn't define values before using them, so all of it goes but the
// terminators, which phis may still name.
static Blocks blocks_in_order(Ir *ir, Value function) {
  Blocks blocks = reverse_postorder(ir, function);
  Map reachable = {0};
  FOR_EACH (block, &blocks)
    map_add(ir->scratch, &reachable, KEY(*block));
  FOR_EACH_BLOCK (block, function) {
    if (map_get(&reachable, KEY(block)).number)
      continue;
    PUSH(ir->scratch, &blocks, block);
    while (LLVMGetFirstInstruction(block) != LLVMGetLastInstruction(block))
      discard(ir, LLVMGetFirstInstruction(block));
  }
  return blocks;
}

void split_function(Splitter *splitter, Value function) {
  Ir *ir = splitter->ir;
  Blocks blocks = blocks_in_order(ir, function);
  FOR_EACH (block, &blocks) {
    for (Value instruction = LLVMGetFirstInstruction(*block), next; instruction;
         instruction = next) {
      next = next_in_block(instruction);
      split_instruction(splitter, instruction);
    }
  }
  ir->at = NULL;
  finish_phis(splitter);
  follow_debug_values(splitter, function);
  while (splitter->replaced.count)
    discard(ir, POP(&splitter->replaced));
}

static bool is_pure(Legalizer *legalizer, Value instruction) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  if (opcode == LLVMCall && called_function(instruction)) {
    Operation operation = classify(legalizer->callees, called_function(instruction))->operation;
    return operation == STD(UMul_hi) || operation == OP(UMulExtended);
  }
  return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
         LLVMIsACmpInst(instruction) || opcode == LLVMSelect || opcode == LLVMFreeze ||
         opcode == LLVMGetElementPtr || (opcode >= LLVMExtractElement && opcode <= LLVMInsertValue);
}

// Splitting computes every part, whether or not it is wanted.
void remove_dead_code(Legalizer *legalizer, Value function) {
  for (Block block = LLVMGetLastBasicBlock(function); block;
       block = LLVMGetPreviousBasicBlock(block)) {
    for (Value instruction = LLVMGetLastInstruction(block), previous; instruction;
         instruction = previous) {
      previous = LLVMGetPreviousInstruction(instruction);
      if (!LLVMGetFirstUse(instruction) && is_pure(legalizer, instruction))
        LLVMInstructionEraseFromParent(instruction);
    }
  }
}
