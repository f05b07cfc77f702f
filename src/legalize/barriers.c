// A work-item that traps returns early, but a barrier is defined only if the whole work-group
// executes that same instruction. So in a kernel that has both, all barriers become one:
//
//   do {
//     switch (place) { ... }    each case runs up to the next barrier or return, and sets `place`
//     mark this round as having a running or an ended work-item
//     barrier
//   } while (the round has one that runs)
//
// CPU runtimes cut a kernel at its barriers, and take any branch that decides which comes next for
// uniform. So the loop has one latch and a uniform exit, and `place` is volatile to keep it so.
//
// Other work-group operations have no result without everyone. The work-items meet before one, and
// all end if any has. Otherwise they make it at the top of the loop, behind a uniform switch and
// before another barrier, so that the code of the cases still has only one barrier to reach.
#include "legalize/legalizer.h"
#include "mapping/builtins/operations.h"
#include "llvm/flow.h"

enum { EXECUTION_SCOPE, MEMORY_SCOPE, SEMANTICS };
enum { ENDED, STARTING }; // places; each barrier has one of those that follow

typedef struct {
  Legalizer *legalizer;
  Ir *ir;
  // The latest round with a running work-item, and with an ended one. Even and odd rounds have a
  // pair each, so that a pair is read before anyone can reach the next round that writes it.
  Value marks;
  Value round, place; // variables
  Value resume;       // a switch on the place
  Value collectives;  // likewise, or NULL if there are none
  Value verdict;      // the first instruction after the barrier
  Block latch;
  uint64_t scope, semantics; // that cover all the barriers
} Meeting;

static Value mark_address(const Meeting *meeting, Value round, Value has_ended) {
  Ir *ir = meeting->ir;
  Value pair = build_with(ir, LLVMShl, build_with(ir, LLVMAnd, round, 1), 1);
  Value index = build(ir, LLVMOr, pair, build_resize(ir, has_ended, ir->i32, false));
  return LLVMBuildGEP2(ir->builder, ir->i32, meeting->marks, &index, 1, "");
}

static Value relaxed(Value access) {
  LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
  accessor_set_sync_scope(access, "workgroup", strlen("workgroup"));
  return access;
}

static Value is_marked(const Meeting *meeting, bool has_ended) {
  Ir *ir = meeting->ir;
  Value round = LLVMBuildLoad2(ir->builder, ir->i32, meeting->round, "");
  Value address = mark_address(meeting, round, constant(ir->i1, has_ended));
  return build_compare(ir, LLVMIntEQ, relaxed(LLVMBuildLoad2(ir->builder, ir->i32, address, "")),
                       round);
}

// A mark starts as a round of the other parity, which it can't be mistaken for.
static void build_start(Meeting *meeting, Value kernel) {
  enum { MARKS = 4 };
  Ir *ir = meeting->ir;
  Type type = LLVMArrayType2(ir->i32, MARKS);
  meeting->marks = LLVMAddGlobalInAddressSpace(ir->module, type, "ferry.rounds", SPACE_LOCAL);
  LLVMSetLinkage(meeting->marks, LLVMInternalLinkage);
  LLVMSetInitializer(meeting->marks, LLVMGetUndef(type));
  LLVMSetAlignment(meeting->marks, sizeof(uint32_t));
  build_before(ir, first_code(kernel));
  meeting->round = build_entry_alloca(ir, ir->i32);
  LLVMBuildStore(ir->builder, constant_i32(ir, 0), meeting->round);
  for (unsigned i = 0; i < MARKS; i++)
    relaxed(LLVMBuildStore(ir->builder, constant_i32(ir, i / 2 + 1),
                           mark_address(meeting, constant_i32(ir, i / 2), constant(ir->i1, i))));
  build_local_barrier(meeting->legalizer->callees);
}

static Value read_place(const Meeting *meeting) {
  Value place = LLVMBuildLoad2(meeting->ir->builder, meeting->ir->i32, meeting->place, "");
  LLVMSetVolatile(place, true);
  return place;
}

static void set_place(const Meeting *meeting, unsigned place) {
  Ir *ir = meeting->ir;
  LLVMSetVolatile(LLVMBuildStore(ir->builder, constant_i32(ir, place), meeting->place), true);
}

// Takes the place of a terminator.
static void go_to_meeting(const Meeting *meeting, Value terminator, unsigned place) {
  build_before(meeting->ir, terminator);
  set_place(meeting, place);
  LLVMBuildBr(meeting->ir->builder, meeting->latch);
  LLVMInstructionEraseFromParent(terminator);
}

// Around the code from `first` on.
static void build_loop(Meeting *meeting, Value first) {
  Ir *ir = meeting->ir;
  Value kernel = function_around(first);
  Block entry = LLVMGetInstructionParent(first), code = accessor_split_block(first);
  Block header = LLVMInsertBasicBlockInContext(ir->context, code, "");
  meeting->latch = add_block(ir, kernel);
  Block exit = add_block(ir, kernel);
  LLVMSetSuccessor(LLVMGetBasicBlockTerminator(entry), 0, header);
  build_before(ir, LLVMGetBasicBlockTerminator(entry));
  meeting->place = build_entry_alloca(ir, ir->i32);
  set_place(meeting, STARTING);
  build_at_end(ir, header);
  meeting->resume = LLVMBuildSwitch(ir->builder, read_place(meeting), meeting->latch, 0);
  LLVMAddCase(meeting->resume, constant_i32(ir, STARTING), code);

  build_at_end(ir, meeting->latch);
  Value round =
      build_with(ir, LLVMAdd, LLVMBuildLoad2(ir->builder, ir->i32, meeting->round, ""), 1);
  LLVMBuildStore(ir->builder, round, meeting->round);
  Value has_ended = build_compare_with(ir, LLVMIntEQ, read_place(meeting), ENDED);
  Value mark = relaxed(LLVMBuildStore(ir->builder, round, mark_address(meeting, round, has_ended)));
  LLVMBuildCondBr(ir->builder, is_marked(meeting, false), header, exit);
  meeting->verdict = next_in_block(mark);
  build_at_end(ir, exit);
  LLVMBuildRetVoid(ir->builder);
}

// Tells whether the meeting's barrier can stand in for the call. Wider scopes have lower numbers.
static bool take_over(Meeting *meeting, Value call) {
  enum { ORDER_BITS = 0x1F };
  Operation operation = classify(meeting->legalizer->callees, called_function(call))->operation;
  uint64_t scope, semantics;
  if ((operation != OP(ControlBarrier) && operation != OP(ControlBarrierArriveINTEL) &&
       operation != OP(ControlBarrierWaitINTEL)) ||
      LLVMGetNumArgOperands(call) <= SEMANTICS ||
      !constant_number(operand(call, MEMORY_SCOPE), &scope) ||
      !constant_number(operand(call, SEMANTICS), &semantics))
    return false;
  meeting->scope = MIN(meeting->scope, scope);
  meeting->semantics |= semantics & ~(uint64_t)ORDER_BITS;
  return true;
}

static void move_collective(Meeting *meeting, Value call, unsigned place) {
  Ir *ir = meeting->ir;
  if (!meeting->collectives) {
    Block header = LLVMGetInstructionParent(meeting->resume);
    Value first = LLVMGetFirstInstruction(header);
    Block rest = accessor_split_block(first);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(header));
    build_at_end(ir, header);
    Value has_ended = is_marked(meeting, true);
    Value common = build_select(ir, has_ended, constant_i32(ir, ENDED), read_place(meeting));
    meeting->collectives = LLVMBuildSwitch(ir->builder, common, rest, 0);
    build_before(ir, first);
    build_local_barrier(meeting->legalizer->callees);
  }
  Block rest = LLVMGetSwitchDefaultDest(meeting->collectives);
  Block own = LLVMInsertBasicBlockInContext(ir->context, rest, "");
  LLVMAddCase(meeting->collectives, constant_i32(ir, place), own);
  LLVMInstructionRemoveFromParent(call);
  build_at_end(ir, own);
  LLVMInsertIntoBuilder(ir->builder, call);
  LLVMBuildBr(ir->builder, rest);
}

static void meet_at(Meeting *meeting, Value call) {
  Ir *ir = meeting->ir;
  Block before = LLVMGetInstructionParent(call), after = accessor_split_block(call);
  unsigned place = LLVMGetNumSuccessors(meeting->resume);
  go_to_meeting(meeting, LLVMGetBasicBlockTerminator(before), place);
  if (take_over(meeting, call)) {
    LLVMInstructionEraseFromParent(call);
    LLVMAddCase(meeting->resume, constant_i32(ir, place), after);
    return;
  }
  Block check = LLVMInsertBasicBlockInContext(ir->context, after, "");
  Block end = LLVMInsertBasicBlockInContext(ir->context, after, "");
  LLVMAddCase(meeting->resume, constant_i32(ir, place), check);
  build_at_end(ir, check);
  LLVMBuildCondBr(ir->builder, is_marked(meeting, true), end, after);
  build_at_end(ir, end);
  go_to_meeting(meeting, LLVMBuildRetVoid(ir->builder), ENDED);
  move_collective(meeting, call, place);
}

static bool dominates_uses(const Dominators *dominators, Value instruction) {
  Block home = LLVMGetInstructionParent(instruction);
  FOR_EACH_USE (use, instruction) {
    Value user = LLVMGetUser(use);
    Block block =
        LLVMIsAPHINode(user) ? accessor_incoming_block(use) : LLVMGetInstructionParent(user);
    if (!block_dominates(dominators, home, block))
      return false;
  }
  return true;
}

// Drivers promote the variables again.
static void keep_values_across_meetings(Ir *ir, Value kernel) {
  Dominators dominators = find_dominators(ir, kernel);
  Values instructions = instructions_of(ir->scratch, kernel), cut_off = {0};
  FOR_EACH (instruction, &instructions)
    if (!dominates_uses(&dominators, *instruction))
      PUSH(ir->scratch, &cut_off, *instruction);
  FOR_EACH (instruction, &cut_off) {
    ir->at = *instruction;
    if (is_kind(type_of(*instruction), LLVMTokenTypeKind))
      ir_refuse(ir, "a function that traps can't keep a convergence token across a barrier");
    accessor_demote_uses(*instruction);
  }
  ir->at = NULL;
}

// They would otherwise come to lie in the loop.
static void hoist_variables(Ir *ir, Value kernel) {
  Value first = first_code(kernel);
  for (Value at = first, next; at; at = next) {
    next = next_in_block(at);
    if (at == first || !as_alloca(at) || !is_constant_value(operand(at, 0)))
      continue;
    LLVMInstructionRemoveFromParent(at);
    build_before(ir, first);
    LLVMInsertIntoBuilder(ir->builder, at);
  }
}

void merge_barriers(Legalizer *legalizer, Value kernel) {
  Ir *ir = legalizer->ir;
  Meeting meeting = {legalizer, ir, .scope = SpvScopeWorkgroup};
  accessor_remove_unreachable_blocks(kernel);
  hoist_variables(ir, kernel);
  Values instructions = instructions_of(ir->scratch, kernel);
  Value first = first_code(kernel);
  build_start(&meeting, kernel);
  build_loop(&meeting, first);
  // Last first, since splitting a block takes time for what follows the split.
  while (instructions.count) {
    Value instruction = POP(&instructions);
    if (is_work_group_call(legalizer->callees, instruction))
      meet_at(&meeting, instruction);
    else if (LLVMIsAReturnInst(instruction))
      go_to_meeting(&meeting, instruction, ENDED);
  }
  build_before(ir, meeting.verdict);
  build_barrier(legalizer->callees, (SpvScope)meeting.scope,
                (uint32_t)meeting.semantics | SpvMemorySemanticsWorkgroupMemoryMask);
  keep_values_across_meetings(ir, kernel);
}
