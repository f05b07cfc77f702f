// OpenCL and Vulkan allow no recursion. Where LLVM can't make a loop of it, the functions that call
// one another move into one, in which a call is a jump and each activation has a frame on a stack
// of bytes. A frame holds where to resume, the result, the arguments, and what outlives a call.
// All jumps go through one switch, since a device needn't take irreducible control flow.
#include "legalize/legalizer.h"
#include "llvm/flow.h"
#include "llvm/nesting.h"
#include "llvm/references.h"
#include "llvm/signature.h"

#include <llvm-c/DebugInfo.h>

enum { STACK, START };     // the machine's parameters
enum { LEAST_DEPTH = 16 }; // that the stack has room for, however large the frames
enum { RESUME_ALIGNMENT = 4 };

typedef struct {
  Value function;
  uint64_t result, *parameters; // their offsets
  uint64_t size, signature_size;
  Value next;     // a variable that stands for the frame of a callee
  Blocks resumes; // that follow its calls in the cycle
  Value start;    // the number of its entry block
} Member;

typedef struct {
  Block latch, header;
  unsigned index; // among the latch's successors
} BackEdge;

typedef struct {
  Legalizer *legalizer;
  Ir *ir;
  Map members; // by function; and the callee by the block that resumes, or by a tail call's return
  Value function;
  Value top;    // the variable that holds the current frame's offset
  Value state;  // and the one that holds the number of the next block; 0 to leave
  Value choice; // the switch over that
  unsigned alignment;
  VECTOR(BackEdge) back_edges; // of the members' loops
  Values stacks;               // the allocas of the functions that start it
} Machine;

static Member *member_of(const Machine *machine, Value function) {
  return map_get(&machine->members, KEY(function)).pointer;
}

static Value number_block(const Machine *machine, Block block) {
  Value number = constant_i32(machine->ir, LLVMGetNumSuccessors(machine->choice));
  LLVMAddCase(machine->choice, number, block);
  return number;
}

static void build_jump(const Machine *machine, Value number) {
  LLVMBuildStore(machine->ir->builder, number, machine->state);
  LLVMBuildBr(machine->ir->builder, LLVMGetInstructionParent(machine->choice));
}

// ---- Frames ------------------------------------------------------------------------------------

static uint64_t reserve(Machine *machine, Member *member, Type type, unsigned alignment) {
  Ir *ir = machine->ir;
  if (!LLVMTypeIsSized(type) || is_kind(type, LLVMTargetExtTypeKind))
    ir_refuse(ir, "a recursive function can't keep a value of the type %s", ir_type_text(ir, type));
  illegalities_of(machine->legalizer, type);
  alignment = MAX(alignment, LLVMABIAlignmentOfType(ir->layout, type));
  machine->alignment = MAX(machine->alignment, alignment);
  uint64_t offset = (member->size + alignment - 1) / alignment * alignment;
  member->size = offset + allocated_size(ir, type);
  if (member->size >> 24 || offset > member->size)
    ir_refuse(ir, "a recursive function's frame is larger than the limit of 16 MiB");
  return offset;
}

static Type copied_type(const Ir *ir, Value function, unsigned index) {
  LLVMAttributeRef copied = function_attribute(ir, function, index + 1, ATTRIBUTE_BY_VALUE);
  return copied ? LLVMGetTypeAttributeValue(copied) : NULL;
}

static Type result_type(const Member *member) {
  return LLVMGetReturnType(LLVMGlobalGetValueType(member->function));
}

static void lay_out_signature(Machine *machine, Member *member) {
  Ir *ir = machine->ir;
  Value function = ir->function = member->function;
  reserve(machine, member, ir->i32, RESUME_ALIGNMENT);
  if (result_type(member) != ir->void_type)
    member->result = reserve(machine, member, result_type(member), 1);
  member->parameters = NEW_ARRAY(ir->scratch, uint64_t, LLVMCountParams(function));
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    Type copied = copied_type(ir, function, i);
    LLVMAttributeRef stated = function_attribute(ir, function, i + 1, ATTRIBUTE_ALIGN);
    member->parameters[i] =
        reserve(machine, member, copied ? copied : type_of(LLVMGetParam(function, i)),
                copied && stated ? (unsigned)MIN(LLVMGetEnumAttributeValue(stated), 1U << 24) : 1);
  }
  member->signature_size = member->size;
}

static void put_arguments(Ir *ir, const Member *callee, Value frame, Values arguments,
                          Value resume) {
  LLVMBuildStore(ir->builder, resume, frame);
  for (unsigned i = 0; i < arguments.count; i++) {
    Value slot = build_offset_by(ir, frame, callee->parameters[i]);
    Type copied = copied_type(ir, callee->function, i);
    if (copied)
      LLVMBuildMemCpy(ir->builder, slot, 1, arguments.items[i], 1,
                      constant(ir->size_type, allocated_size(ir, copied)));
    else
      LLVMBuildStore(ir->builder, arguments.items[i], slot);
  }
}

// NULL if there is none.
static Value take_result(Ir *ir, const Member *callee, Value frame) {
  if (result_type(callee) == ir->void_type)
    return NULL;
  return LLVMBuildLoad2(ir->builder, result_type(callee),
                        build_offset_by(ir, frame, callee->result), "");
}

static Value build_frame(const Machine *machine, uint64_t offset) {
  Ir *ir = machine->ir;
  Value top = LLVMBuildLoad2(ir->builder, ir->i32, machine->top, "");
  return build_offset(ir, LLVMGetParam(machine->function, STACK),
                      build_with(ir, LLVMAdd, top, offset));
}

// The address is computed at each use, since no value survives a call.
static void move_to_frame(const Machine *machine, Value memory, uint64_t offset) {
  Ir *ir = machine->ir;
  Values users = users_of(ir->scratch, memory);
  FOR_EACH (user, &users) {
    if (LLVMIsAIntrinsicInst(*user) &&
        slice_starts_with(intrinsic_name(called_function(*user)), "lifetime.")) {
      LLVMInstructionEraseFromParent(*user);
      continue;
    }
    Map built = {0}; // a phi may list a block twice
    for (unsigned i = 0; i < operand_count(*user); i++) {
      if (operand(*user, i) != memory)
        continue;
      Value place = LLVMIsAPHINode(*user)
                        ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(*user, i))
                        : *user;
      MapValue *address = map_place(ir->scratch, &built, KEY(place));
      build_before(ir, place);
      if (!address->pointer)
        address->pointer =
            LLVMBuildPointerCast(ir->builder, build_frame(machine, offset), type_of(memory), "");
      LLVMSetOperand(*user, i, address->pointer);
    }
  }
}

// ---- What outlives a call ----------------------------------------------------------------------

// Goes back from each use to the definition, and takes a long way for one that has a call on it.
static bool outlives_call(Ir *ir, Value value, const Map *resumes) {
  enum { LONGEST_WAY = 256 };
  Type type = type_of(value);
  bool can_be_kept = LLVMTypeIsSized(type) && !is_kind(type, LLVMTargetExtTypeKind);
  Block home = LLVMGetInstructionParent(value);
  Blocks pending = {0};
  Map seen = {0};
  FOR_EACH_USE (use, value) {
    Value user = LLVMGetUser(use);
    Block block =
        LLVMIsAPHINode(user) ? accessor_incoming_block(use) : LLVMGetInstructionParent(user);
    if (block != home)
      PUSH(ir->scratch, &pending, block);
  }
  while (pending.count) {
    Block block = POP(&pending);
    if (block == home || !map_add(ir->scratch, &seen, KEY(block)))
      continue;
    if (map_get(resumes, KEY(block)).number || (can_be_kept && seen.count > LONGEST_WAY))
      return true;
    FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
      if (LLVMIsAInstruction(LLVMGetUser(use)))
        PUSH(ir->scratch, &pending, LLVMGetInstructionParent(LLVMGetUser(use)));
  }
  return false;
}

static void spill(Machine *machine, Member *member) {
  Ir *ir = machine->ir;
  Map resumes = {0};
  FOR_EACH (resume, &member->resumes)
    map_add(ir->scratch, &resumes, KEY(*resume));
  Values instructions = instructions_of(ir->scratch, member->function);
  FOR_EACH (value, &instructions) {
    if (as_alloca(*value) || !outlives_call(ir, *value, &resumes))
      continue;
    if (!LLVMTypeIsSized(type_of(ir->at = *value)))
      ir_refuse(ir, "a recursive function can't keep a token across its calls");
    accessor_demote_uses(*value);
  }
  ir->at = NULL;
}

static void place_variables(Machine *machine, Member *member) {
  Ir *ir = machine->ir;
  Values instructions = instructions_of(ir->scratch, member->function), allocas = {0};
  FOR_EACH (instruction, &instructions)
    if (as_alloca(*instruction) && *instruction != member->next)
      PUSH(ir->scratch, &allocas, *instruction);
  FOR_EACH (alloca, &allocas) {
    uint64_t count;
    if (!constant_number(operand(ir->at = *alloca, 0), &count))
      ir_refuse(ir, "a recursive function's stack memory must have a bounded size");
    move_to_frame(machine, *alloca,
                  reserve(machine, member, LLVMArrayType2(LLVMGetAllocatedType(*alloca), count),
                          alignment_of(*alloca)));
    replace_instruction(ir, *alloca, LLVMGetPoison(type_of(*alloca)));
  }
}

// ---- Calls and returns -------------------------------------------------------------------------

// The block that makes the call leads to the one that resumes, until the jumps are made.
static void split_at_call(Machine *machine, Member *caller, Value call) {
  Ir *ir = machine->ir;
  const Member *callee = member_of(machine, called_function(call));
  Block resume = accessor_split_block(next_in_block(call));
  PUSH(ir->scratch, &caller->resumes, resume);
  build_before(ir, call);
  put_arguments(ir, callee, caller->next,
                operands_of(ir->scratch, call, LLVMGetNumArgOperands(call)),
                number_block(machine, resume));
  build_before(ir, LLVMGetFirstInstruction(resume));
  map_put(ir->scratch, &machine->members, KEY(resume), (Member *)callee);
  replace_instruction(ir, call, take_result(ir, callee, caller->next));
}

// LLVM's mark says that the callee doesn't look into the caller's frame.
static bool is_tail_call(const Member *caller, Value call) {
  Value end = LLVMIsAReturnInst(next_in_block(call));
  return end && LLVMIsTailCall(call) && type_of(call) == result_type(caller) &&
         (!operand_count(end) || operand(end, 0) == call);
}

// The callee takes the frame over. Its arguments are gathered beyond that, since they come from it.
static void prepare_tail_call(Machine *machine, const Member *caller, Value call) {
  Ir *ir = machine->ir;
  Member *callee = member_of(machine, called_function(call));
  Value end = next_in_block(call);
  build_before(ir, call);
  Value frame = build_frame(machine, 0), resume = LLVMBuildLoad2(ir->builder, ir->i32, frame, "");
  put_arguments(ir, callee, caller->next,
                operands_of(ir->scratch, call, LLVMGetNumArgOperands(call)), resume);
  LLVMBuildMemMove(ir->builder, frame, RESUME_ALIGNMENT, caller->next, RESUME_ALIGNMENT,
                   constant(ir->size_type, callee->signature_size));
  map_put(ir->scratch, &machine->members, KEY(end), callee);
  replace_instruction(ir, call, operand_count(end) ? LLVMGetPoison(type_of(call)) : NULL);
}

static void receive_parameters(Machine *machine, const Member *member) {
  Ir *ir = machine->ir;
  Value first = first_code(member->function);
  for (unsigned i = 0; i < LLVMCountParams(member->function); i++) {
    Value parameter = LLVMGetParam(member->function, i);
    build_before(ir, first);
    Value slot = build_frame(machine, member->parameters[i]);
    LLVMReplaceAllUsesWith(parameter,
                           copied_type(ir, member->function, i)
                               ? LLVMBuildPointerCast(ir->builder, slot, type_of(parameter), "")
                               : LLVMBuildLoad2(ir->builder, type_of(parameter), slot, ""));
  }
}

static void move_top(const Machine *machine, LLVMOpcode opcode, uint64_t distance) {
  Ir *ir = machine->ir;
  Value top = LLVMBuildLoad2(ir->builder, ir->i32, machine->top, "");
  LLVMBuildStore(ir->builder, build_with(ir, opcode, top, distance), machine->top);
}

// A callee's frame starts within the limit, and the stack has room for one more.
static void jump_to_callee(Machine *machine, const Member *caller, Block resume, uint64_t limit,
                           Block overflow) {
  Ir *ir = machine->ir;
  Value branch = NULL;
  FOR_EACH_USE (use, LLVMBasicBlockAsValue(resume))
    branch = LLVMIsABranchInst(LLVMGetUser(use)) ? LLVMGetUser(use) : branch;
  build_before(ir, branch);
  move_top(machine, LLVMAdd, caller->size);
  Value top = LLVMBuildLoad2(ir->builder, ir->i32, machine->top, "");
  const Member *callee = map_get(&machine->members, KEY(resume)).pointer;
  LLVMBuildStore(ir->builder, callee->start, machine->state);
  LLVMBuildCondBr(ir->builder, build_compare_with(ir, LLVMIntULT, top, limit),
                  LLVMGetInstructionParent(machine->choice), overflow);
  LLVMInstructionEraseFromParent(branch);
  build_before(ir, LLVMGetFirstInstruction(resume));
  move_top(machine, LLVMSub, caller->size);
}

static void jump_to_caller(const Machine *machine, const Member *member) {
  Ir *ir = machine->ir;
  FOR_EACH_BLOCK (block, member->function) {
    Value end = LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block));
    if (!end)
      continue;
    build_before(ir, end);
    const Member *callee = member_of(machine, end);
    if (operand_count(end) && !callee)
      LLVMBuildStore(ir->builder, operand(end, 0), build_frame(machine, member->result));
    build_jump(machine, callee ? callee->start
                               : LLVMBuildLoad2(ir->builder, ir->i32, build_frame(machine, 0), ""));
    LLVMInstructionEraseFromParent(end);
  }
}

// ---- Loops -------------------------------------------------------------------------------------

static void note_back_edges(Machine *machine, Value function) {
  Dominators dominators = find_dominators(machine->ir, function);
  FOR_EACH_BLOCK (block, function)
    for (unsigned i = 0; i < successor_count(block); i++)
      if (block_dominates(&dominators, successor(block, i), block))
        PUSH(machine->ir->scratch, &machine->back_edges, (BackEdge){block, successor(block, i), i});
}

// A loop with a call in it is now entered where that resumes, so it repeats by way of the switch.
// All that is live at its header outlives the call and is in the frame, but for the phis.
static void open_loops(const Machine *machine) {
  Ir *ir = machine->ir;
  Dominators dominators = find_dominators(ir, ir->function = machine->function);
  Map jumps = {0};
  FOR_EACH (edge, &machine->back_edges) {
    if (block_dominates(&dominators, edge->header, edge->latch))
      continue;
    MapValue *jump = map_place(ir->scratch, &jumps, KEY(edge->header));
    if (!jump->pointer) {
      demote_phis(ir, edge->header);
      build_at_end(ir, jump->pointer = add_block(ir, machine->function));
      build_jump(machine, number_block(machine, edge->header));
    }
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(edge->latch), edge->index, jump->pointer);
  }
}

// ---- The machine -------------------------------------------------------------------------------

// What other functions call.
static void define_stub(Machine *machine, const Member *member, uint64_t size) {
  Ir *ir = machine->ir;
  Value function = member->function;
  build_at_end(ir, add_block(ir, function));
  Value stack = LLVMBuildAlloca(ir->builder, LLVMArrayType2(ir->i8, size), "");
  LLVMSetAlignment(stack, machine->alignment);
  if (LLVMGetFirstUse(function) || !has_local_linkage(function) || is_kernel(function))
    PUSH(ir->scratch, &machine->stacks, stack);
  put_arguments(ir, member, stack, parameters_of(ir->scratch, function), constant_i32(ir, 0));
  build_call(ir, machine->function, VALUES(stack, member->start));
  LLVMBuildRet(ir->builder, take_result(ir, member, stack));
  LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                 ir->attribute_kinds[ATTRIBUTE_MEMORY]);
}

static void start_member(Machine *machine, Member *member) {
  Ir *ir = machine->ir;
  lay_out_signature(machine, member);
  if (accessor_strip_debug_information(member->function))
    ir_warn(ir, "a recursive function loses its debug information");
  accessor_remove_unreachable_blocks(member->function);
  FOR_EACH_BLOCK (block, member->function)
    FOR_EACH_INSTRUCTION (alloca, block)
      if (as_alloca(ir->at = alloca) && may_need_fresh_memory(machine->legalizer, alloca))
        ir_refuse(ir, "a recursive function's stack memory must have a bounded size");
  ir->at = NULL;
  member->start = number_block(machine, LLVMGetEntryBasicBlock(member->function));
  build_before(ir, first_instruction(member->function));
  member->next = LLVMBuildAlloca(ir->builder, ir->i8, "");
  map_put(ir->scratch, &machine->members, KEY(member->function), member);
}

static void give_frame(Machine *machine, Member *member) {
  Ir *ir = machine->ir;
  receive_parameters(machine, member);
  Values instructions = instructions_of(ir->scratch, ir->function = member->function);
  while (instructions.count) { // from the end, so that splitting moves each instruction once
    Value call = POP(&instructions), callee = as_call(call) ? called_function(call) : NULL;
    if (!callee || !member_of(machine, callee) ||
        LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
      continue;
    if (is_tail_call(member, call))
      prepare_tail_call(machine, member, call);
    else
      split_at_call(machine, member, call);
  }
  spill(machine, member);
  place_variables(machine, member);
  note_back_edges(machine, member->function);
}

// `room` is the bytes for recursion, and 0 if there is none.
static Machine build_machine(Legalizer *legalizer, Values cycle, uint64_t room) {
  bool is_recursive = room;
  Ir *ir = legalizer->ir;
  Machine machine = {legalizer, ir};
  machine.function = add_internal_function(
      ir, JOIN(ir->scratch, name_of(cycle.items[0]).start, ".recursion"),
      LLVMFunctionType(ir->void_type, TYPES(pointer_type(ir, SPACE_PRIVATE), ir->i32), false));
  Block entry = add_block(ir, machine.function), overflow = add_block(ir, machine.function);
  Block done = add_block(ir, machine.function), dispatch = add_block(ir, machine.function);
  build_at_end(ir, overflow);
  if (is_recursive)
    build_overloaded(ir, "trap", NULL, 0, NULL, 0);
  LLVMBuildUnreachable(ir->builder);
  build_at_end(ir, done);
  LLVMBuildRetVoid(ir->builder);
  build_at_end(ir, entry);
  machine.top = LLVMBuildAlloca(ir->builder, ir->i32, "");
  machine.state = LLVMBuildAlloca(ir->builder, ir->i32, "");
  build_at_end(ir, dispatch);
  Value number = LLVMBuildLoad2(ir->builder, ir->i32, machine.state, "");
  machine.choice = LLVMBuildSwitch(ir->builder, number, done, 0);
  build_at_end(ir, entry);
  LLVMBuildStore(ir->builder, constant_i32(ir, 0), machine.top);
  build_jump(&machine, LLVMGetParam(machine.function, START));

  Member *members = NEW_ARRAY(ir->scratch, Member, cycle.count), *end = members + cycle.count;
  for (Member *member = members; member < end; member++) {
    member->function = cycle.items[member - members];
    start_member(&machine, member);
  }
  uint64_t largest = 0, total = 0;
  for (Member *member = members; member < end; member++)
    give_frame(&machine, member);
  for (Member *member = members; member < end; member++) {
    reserve(&machine, member, LLVMArrayType2(ir->i8, 0), machine.alignment);
    largest = MAX(largest, member->size);
    total += member->size;
  }
  uint64_t limit = is_recursive ? MAX(room, LEAST_DEPTH * largest) : total;
  for (Member *member = members; member < end; member++) {
    move_to_frame(&machine, member->next, member->size);
    LLVMInstructionEraseFromParent(member->next);
    FOR_EACH (resume, &member->resumes)
      jump_to_callee(&machine, member, *resume, limit, overflow);
    jump_to_caller(&machine, member);
    accessor_take_body(machine.function, member->function);
    define_stub(&machine, member, limit + (is_recursive ? 2 : 1) * largest);
  }
  LLVMMoveBasicBlockBefore(entry, LLVMGetFirstBasicBlock(machine.function));
  open_loops(&machine);
  accessor_promote_variables(machine.function);
  for (Member *member = members; member < end; member++)
    if (has_local_linkage(member->function) && !is_kernel(member->function) &&
        !LLVMGetFirstUse(member->function))
      delete_function(legalizer->callees, member->function);
  return machine;
}

// ---- Sharing stacks ----------------------------------------------------------------------------

// Where all is inlined, each call of a stub would get a stack of its own. A machine's level is
// above that of all that it calls, so those of one level never run at once, and take the same
// memory.
typedef struct {
  Values stacks;
  uint64_t size;
  unsigned alignment;
} Level;

typedef struct {
  Map heights; // by function, how many levels are in use below it
  VECTOR(Level) levels;
} Sharing;

static void add_to_level(Ir *ir, Sharing *sharing, const Machine *machine, uint64_t height) {
  if (height == sharing->levels.count)
    PUSH(ir->scratch, &sharing->levels, (Level){0});
  Level *level = &sharing->levels.items[height];
  level->alignment = MAX(level->alignment, machine->alignment);
  FOR_EACH (stack, &machine->stacks) {
    PUSH(ir->scratch, &level->stacks, *stack);
    level->size = MAX(level->size, allocated_size(ir, LLVMGetAllocatedType(*stack)));
  }
}

// Returns the cycle's own height.
static uint64_t raise_callers(Ir *ir, Sharing *sharing, Values cycle) {
  Values pending = {0};
  uint64_t height = 0;
  FOR_EACH (function, &cycle) {
    height = MAX(height, map_get(&sharing->heights, KEY(*function)).number);
    PUSH(ir->scratch, &pending, *function);
  }
  while (pending.count) {
    Values calls = calls_of(ir->scratch, POP(&pending));
    FOR_EACH (call, &calls) {
      MapValue *known = map_place(ir->scratch, &sharing->heights, KEY(function_around(*call)));
      if (known->number <= height)
        PUSH(ir->scratch, &pending, function_around(*call));
      known->number = MAX(known->number, height + 1);
    }
  }
  return height;
}

// NVIDIA's largest devices give an invocation of Vulkan less than 16 KiB in all.
static uint64_t stack_size(const Program *program, uint64_t levels) {
  if (program->options->recursion_stack != USUAL_STACK)
    return program->options->recursion_stack;
  return program->target->logical_spaces ? MAX((8 << 10) / levels, 1U) : 16 << 10;
}

static void share_stack(Ir *ir, const Level *level) {
  Type type = LLVMArrayType2(ir->i8, level->size);
  Value shared = LLVMAddGlobalInAddressSpace(ir->module, type, "stack", SPACE_PRIVATE);
  LLVMSetLinkage(shared, LLVMInternalLinkage);
  LLVMSetInitializer(shared, LLVMGetPoison(type));
  LLVMSetThreadLocal(shared, true);
  LLVMSetAlignment(shared, level->alignment);
  FOR_EACH (stack, &level->stacks)
    replace_instruction(ir, *stack, shared);
}

// A device with function pointers has a stack of calls. That "+all" would let a module use them
// says nothing about the device, unless the module does.
static bool has_call_stack(Legalizer *legalizer) {
  return legalizer->has_function_pointers &&
         (target_prefers(legalizer->target, EXTENSION_INTEL_function_pointers) ||
          takes_any_address(legalizer->ir) || indirect_calls(legalizer->ir).count);
}

void remove_recursion(Program *program) {
  Ir *ir = program->ir;
  Legalizer *legalizer = program->legalizer;
  if (has_call_stack(legalizer))
    return;
  Cycles cycles = call_cycles(ir);
  FOR_EACH (cycle, &cycles) {
    FOR_EACH (function, cycle) {
      fitting_calls(ir, ir->function = *function);
      check_nesting(ir, *function);
      accessor_promote_variables(*function);
      accessor_remove_tail_recursion(*function);
    }
  }
  cycles = cycles.count ? call_cycles(ir) : cycles;
  Sharing sharing = {0};
  uint64_t *heights = NEW_ARRAY(ir->scratch, uint64_t, cycles.count), levels = 1;
  for (size_t i = cycles.count; program->target->logical_spaces && i--;) { // callees first
    heights[i] = raise_callers(ir, &sharing, cycles.items[i]);
    levels = MAX(levels, heights[i] + 1);
  }
  for (size_t i = cycles.count; i--;) {
    Machine machine = build_machine(legalizer, cycles.items[i], stack_size(program, levels));
    if (program->target->logical_spaces)
      add_to_level(ir, &sharing, &machine, heights[i]);
  }
  FOR_EACH (level, &sharing.levels)
    share_stack(ir, level);
}

void merge_functions(Program *program, Values functions) {
  FOR_EACH (function, &functions) {
    fitting_calls(program->ir, program->ir->function = *function);
    check_nesting(program->ir, *function);
    accessor_promote_variables(*function);
  }
  build_machine(program->legalizer, functions, 0);
}
