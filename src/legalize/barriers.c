// A work-item that traps returns early, but a barrier is defined only if the whole work-group
// executes that same instruction. So in a kernel that has both, all barriers become one:
//
//   meeting:  mark this round as having a running or an ended work-item; barrier
//             a running work-item goes on where it was
//             an ended one comes back here, until a round has none that runs
//
// Other work-group operations have no result without everyone. The work-items meet before one, and
// all end if any has.
#include "legalize/legalizer.h"
#include "mapping/builtins/operations.h"

enum { EXECUTION_SCOPE, MEMORY_SCOPE, SEMANTICS };
enum { ENDED = 0 }; // the place of a work-item that has no other

typedef struct {
  Legalizer *legalizer;
  Ir *ir;
  // The latest round with a running work-item, and with an ended one. Even and odd rounds have a
  // pair each, so that a pair is read before anyone can reach the next round that writes it.
  Value marks;
  Value round;  // a variable
  Value place;  // a phi
  Value resume; // a switch on it
  Block meeting, end;
  uint64_t scope, semantics; // that cover all the barriers
} Meeting;

static Value mark_address(const Meeting *meeting, Value round, Value has_ended) {
  Ir *ir = meeting->ir;
  Value index = build(ir, LLVMOr, build_with(ir, LLVMShl, build_with(ir, LLVMAnd, round, 1), 1),
                      build_resize(ir, has_ended, ir->i32, false));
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

static void build_meeting(Meeting *meeting, Value kernel) {
  Ir *ir = meeting->ir;
  meeting->end = add_block(ir, kernel);
  meeting->meeting = add_block(ir, kernel);
  Block wait = add_block(ir, kernel), exit = add_block(ir, kernel);
  build_at_end(ir, meeting->end);
  LLVMBuildBr(ir->builder, meeting->meeting);
  build_at_end(ir, meeting->meeting);
  meeting->place = build_phi(ir, constant_i32(ir, ENDED), meeting->end);
  Value round =
      build_with(ir, LLVMAdd, LLVMBuildLoad2(ir->builder, ir->i32, meeting->round, ""), 1);
  LLVMBuildStore(ir->builder, round, meeting->round);
  Value has_ended = build_compare_with(ir, LLVMIntEQ, meeting->place, ENDED);
  relaxed(LLVMBuildStore(ir->builder, round, mark_address(meeting, round, has_ended)));
  meeting->resume = LLVMBuildSwitch(ir->builder, meeting->place, wait, 0);
  build_at_end(ir, wait);
  LLVMBuildCondBr(ir->builder, is_marked(meeting, false), meeting->end, exit);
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

static void meet_at(Meeting *meeting, Value call) {
  Ir *ir = meeting->ir;
  Block before = LLVMGetInstructionParent(call), after = accessor_split_block(call);
  Value place = constant_i32(ir, LLVMCountIncoming(meeting->place));
  LLVMSetSuccessor(LLVMGetBasicBlockTerminator(before), 0, meeting->meeting);
  add_incoming(meeting->place, place, before);
  if (take_over(meeting, call)) {
    LLVMInstructionEraseFromParent(call);
    LLVMAddCase(meeting->resume, place, after);
    return;
  }
  Block check = LLVMInsertBasicBlockInContext(ir->context, after, "");
  LLVMAddCase(meeting->resume, place, check);
  build_at_end(ir, check);
  LLVMBuildCondBr(ir->builder, is_marked(meeting, true), meeting->end, after);
}

static bool dominates_uses(const Dominators *dominators, Value instruction) {
  Block home = LLVMGetInstructionParent(instruction);
  FOR_EACH_USE (use, instruction) {
    Value user = LLVMGetUser(use);
    Block block =
        LLVMIsAPHINode(user) ? accessor_incoming_block(use) : LLVMGetInstructionParent(user);
    if (!accessor_dominates(dominators, home, block))
      return false;
  }
  return true;
}

// Drivers promote the variables again.
static void keep_values_across_meetings(Ir *ir, Value kernel) {
  Dominators *dominators = accessor_create_dominators();
  job_defer(ir->job, accessor_dispose_dominators, dominators);
  accessor_find_dominators(dominators, kernel);
  Values instructions = instructions_of(ir->scratch, kernel), cut_off = {0};
  FOR_EACH (instruction, &instructions)
    if (!dominates_uses(dominators, *instruction))
      PUSH(ir->scratch, &cut_off, *instruction);
  FOR_EACH (instruction, &cut_off) {
    ir->at = *instruction;
    if (is_kind(LLVMTypeOf(*instruction), LLVMTokenTypeKind))
      ir_refuse(ir, "a function that traps can't keep a convergence token across a barrier");
    accessor_demote_uses(*instruction);
  }
  ir->at = NULL;
}

void merge_barriers(Legalizer *legalizer, Value kernel) {
  Ir *ir = legalizer->ir;
  Meeting meeting = {legalizer, ir, .scope = SpvScopeWorkgroup};
  accessor_remove_unreachable_blocks(kernel);
  Values instructions = instructions_of(ir->scratch, kernel);
  build_start(&meeting, kernel);
  build_meeting(&meeting, kernel);
  // Last first, since splitting a block takes time for what follows the split.
  while (instructions.count) {
    Value instruction = POP(&instructions);
    if (is_work_group_call(legalizer->callees, instruction)) {
      meet_at(&meeting, instruction);
    } else if (LLVMIsAReturnInst(instruction)) {
      build_before(ir, instruction);
      replace_instruction(ir, instruction, LLVMBuildBr(ir->builder, meeting.end));
    }
  }
  build_before(ir, meeting.resume);
  build_barrier(legalizer->callees, (SpvScope)meeting.scope,
                (uint32_t)meeting.semantics | SpvMemorySemanticsWorkgroupMemoryMask);
  keep_values_across_meetings(ir, kernel);
}
