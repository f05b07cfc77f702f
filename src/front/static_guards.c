// The guards of C++'s local statics (Itanium ABI, 3.3.3). Work-items that run in lockstep can't
// wait for one that has left their loop, so the initialization goes inside the loop that waits:
//
//   do if (claim(guard)) { initialize; guard = DONE; } while (guard != DONE);
#include "front/front.h"
#include "llvm/build.h"
#include "llvm/flow.h"

enum { FREE, DONE, CLAIMED = 1 << 8 }; // the guard's first word, whose first byte callers test

typedef struct {
  Ir *ir;
  Value acquire, branch;
  unsigned winner; // the branch's successor that initializes
  Blocks region;   // from there to the releases
  Map is_in_region;
  Values releases;
} Guard;

static void expect(const Guard *guard, bool holds) {
  if (!holds)
    ir_refuse(guard->ir, "work-items can't wait for this local static to be initialized; if only "
                         "one gets here, compile with -fno-threadsafe-statics");
}

static void find_branch(Guard *guard) {
  Value test = LLVMIsAICmpInst(next_in_block(guard->acquire));
  expect(guard, test && operand(test, 0) == guard->acquire && is_zero(operand(test, 1)));
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
  Value branch = guard->branch = LLVMIsABranchInst(next_in_block(test));
  expect(guard, (predicate == LLVMIntEQ || predicate == LLVMIntNE) && branch &&
                    LLVMIsConditional(branch) && LLVMGetCondition(branch) == test &&
                    !LLVMGetNextUse(LLVMGetFirstUse(guard->acquire)) &&
                    !LLVMGetNextUse(LLVMGetFirstUse(test)));
  guard->winner = predicate == LLVMIntEQ;
}

static Value release_in(const Guard *guard, Block block) {
  FOR_EACH_INSTRUCTION (call, block) {
    Value callee = as_call(call) ? called_function(call) : NULL;
    if (callee && slice_is(name_of(callee), "__cxa_guard_release") &&
        LLVMGetNumArgOperands(call) == 1 && !LLVMGetFirstUse(call) &&
        operand(call, 0) == operand(guard->acquire, 0))
      return call;
  }
  return NULL;
}

static void add_to_region(Guard *guard, Block block) {
  if (map_add(guard->ir->scratch, &guard->is_in_region, KEY(block)))
    PUSH(guard->ir->scratch, &guard->region, block);
}

static bool is_in_region(const Guard *guard, Value instruction) {
  return map_get(&guard->is_in_region, KEY(LLVMGetInstructionParent(instruction))).number;
}

// Afterwards each release is the last in its block. Only the winner may enter the region.
static void find_region(Guard *guard) {
  add_to_region(guard, LLVMGetSuccessor(guard->branch, guard->winner));
  for (size_t i = 0; i < guard->region.count; i++) {
    Block block = guard->region.items[i];
    Value release = release_in(guard, block);
    if (release) {
      accessor_split_block(next_in_block(release));
      PUSH(guard->ir->scratch, &guard->releases, release);
    }
    for (unsigned next = 0; !release && next < successor_count(block); next++)
      add_to_region(guard, successor(block, next));
  }
  Block loser = LLVMGetSuccessor(guard->branch, !guard->winner);
  expect(guard,
         !is_in_region(guard, guard->branch) && !map_get(&guard->is_in_region, KEY(loser)).number);
  FOR_EACH (block, &guard->region) {
    FOR_EACH_USE (use, LLVMBasicBlockAsValue(*block)) {
      Value user = LLVMIsAInstruction(LLVMGetUser(use));
      expect(guard, user && (user == guard->branch || is_in_region(guard, user)));
    }
  }
}

// The region will no longer dominate what follows it.
static void demote_results(const Guard *guard) {
  Values results = {0};
  FOR_EACH (block, &guard->region) {
    FOR_EACH_INSTRUCTION (value, *block) {
      bool is_result = false;
      FOR_EACH_USE (use, value)
        is_result |= !is_in_region(guard, LLVMGetUser(use));
      expect(guard, !is_result || LLVMTypeIsSized(type_of(value)));
      if (is_result)
        PUSH(guard->ir->scratch, &results, value);
    }
  }
  FOR_EACH (result, &results)
    accessor_demote_uses(*result);
}

// The winner reads the guard again too, so that no optimizer can take its path out of the loop.
static void build_loop(const Guard *guard) {
  Ir *ir = guard->ir;
  Value word = operand(guard->acquire, 0), function = function_around(guard->acquire);
  Block first = guard->region.items[0], loser = LLVMGetSuccessor(guard->branch, !guard->winner);
  Block head = accessor_split_block(guard->acquire), rest = accessor_split_block(guard->acquire);
  Block latch = add_block(ir, function), done = add_block(ir, function);
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
  build_at_end(ir, head);
  Value claim =
      LLVMBuildAtomicCmpXchg(ir->builder, word, constant_i32(ir, FREE), constant_i32(ir, CLAIMED),
                             LLVMAtomicOrderingAcquire, LLVMAtomicOrderingAcquire, false);
  LLVMBuildCondBr(ir->builder, build_member(ir, claim, 1), first, latch);

  build_at_end(ir, latch);
  Value path = build_phi(ir, constant_i32(ir, 0), head);
  Value state = build_load(ir, ir->i32, word, sizeof(uint32_t));
  LLVMSetOrdering(state, LLVMAtomicOrderingAcquire);
  LLVMBuildCondBr(ir->builder, build_compare_with(ir, LLVMIntEQ, state, DONE), done, head);
  build_at_end(ir, done);
  Value choice = LLVMBuildSwitch(ir->builder, path, rest, 0);
  FOR_EACH (release, &guard->releases) {
    Block block = LLVMGetInstructionParent(*release);
    Value number = constant_i32(ir, LLVMGetNumSuccessors(choice));
    LLVMAddCase(choice, number, successor(block, 0));
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(block), 0, latch);
    add_incoming(path, number, block);
    build_before(ir, *release);
    LLVMSetOrdering(build_store(ir, constant_i32(ir, DONE), word, sizeof(uint32_t)),
                    LLVMAtomicOrderingRelease);
    LLVMInstructionEraseFromParent(*release);
  }
  build_before(ir, guard->branch);
  LLVMBuildBr(ir->builder, loser);
  Value test = LLVMGetCondition(guard->branch);
  LLVMInstructionEraseFromParent(guard->branch);
  LLVMInstructionEraseFromParent(test);
  ir->at = NULL;
  LLVMInstructionEraseFromParent(guard->acquire);
}

// Whether a chain of single calls leads to it from the kernel that runs the constructors.
static bool is_for_constructors(Value function) {
  enum { LONGEST_CHAIN = 8 };
  for (unsigned i = 0; i < LONGEST_CHAIN && has_local_linkage(function); i++) {
    accessor_drop_dead_users(function);
    LLVMUseRef use = LLVMGetFirstUse(function);
    Value call = use && !LLVMGetNextUse(use) ? as_call(LLVMGetUser(use)) : NULL;
    if (!call || called_function(call) != function)
      return false;
    function = function_around(call);
  }
  return slice_is(name_of(function), INITIALIZER_NAME);
}

// An inline variable's guard. Its constructor runs alone, and Intel's runtime crashes on an atomic
// there.
static void lower_without_waiting(const Guard *guard) {
  Ir *ir = guard->ir;
  Value word = operand(guard->acquire, 0);
  Values users = users_of(ir->scratch, word);
  FOR_EACH (user, &users)
    if (LLVMIsALoadInst(*user) && function_around(*user) == ir->function)
      LLVMSetOrdering(*user, LLVMAtomicOrderingNotAtomic);
  FOR_EACH (release, &guard->releases) {
    build_before(ir, *release);
    build_store(ir, constant_i32(ir, DONE), word, sizeof(uint32_t));
    LLVMInstructionEraseFromParent(*release);
  }
  build_before(ir, guard->acquire);
  Value state = build_load(ir, ir->i32, word, sizeof(uint32_t));
  Value is_free = build_compare_with(ir, LLVMIntEQ, state, FREE);
  ir->at = NULL;
  replace_instruction(ir, guard->acquire,
                      build_resize(ir, is_free, type_of(guard->acquire), false));
}

void lower_static_guards(Program *program) {
  Ir *ir = program->ir;
  Value declared = LLVMGetNamedFunction(ir->module, "__cxa_guard_acquire");
  if (!declared || !LLVMIsDeclaration(declared))
    return;
  input_load_all(program->input);
  Values calls = calls_of(ir->scratch, declared);
  FOR_EACH (call, &calls) {
    Guard guard = {ir, *call};
    ir_locate(ir, *call);
    expect(&guard, LLVMGetNumArgOperands(*call) == 1 && is_pointer(operand_type(*call, 0)) &&
                       is_integer(type_of(*call)));
    find_branch(&guard);
    find_region(&guard);
    if (is_for_constructors(ir->function)) {
      lower_without_waiting(&guard);
      continue;
    }
    demote_results(&guard);
    demote_phis(ir, guard.region.items[0]);
    build_loop(&guard);
  }
}
