// Logical addressing. All accesses are traced and planned before any is rewritten, because a
// storage's shape depends on every one of them.
#include "logical/places.h"
#include "logical/resources.h"
#include "logical/untyped.h"
#include "mapping/builtins/images.h"
#include "mapping/builtins/memory_model.h"

bool orders_buffers(Program *program, Value instruction) {
  const uint64_t memories = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask;
  if (LLVMIsAAtomicCmpXchgInst(instruction))
    return success_ordering(instruction) > LLVMAtomicOrderingMonotonic;
  if (LLVMIsAFenceInst(instruction) || accessed_operand(instruction) >= 0)
    return LLVMGetOrdering(instruction) > LLVMAtomicOrderingMonotonic;
  const Callee *callee = classify_call(program->callees, instruction);
  bool is_barrier =
      callee->operation == OP(ControlBarrier) || callee->operation == OP(MemoryBarrier);
  unsigned count =
      is_barrier && callee->kind == CALLEE_OPERATION ? LLVMGetNumArgOperands(instruction) : 0;
  return count && constant_or(operand(instruction, count - 1), 0) & memories;
}

static bool has_effect(Program *program, Value instruction) {
  switch (instruction_opcode(instruction)) {
  case LLVMLoad:
    return LLVMGetVolatile(instruction) || is_atomic_access(instruction);
  case LLVMCall: {
    const Callee *callee = classify_call(program->callees, instruction);
    if (callee->intrinsic.length)
      return is_convergence_mark(callee->intrinsic) ||
             (type_of(instruction) == program->ir->void_type &&
              !slice_is(callee->intrinsic, "experimental.noalias.scope.decl"));
    return callee->operation != OP(SampledImage) && callee->operation != OP(Image) &&
           callee->operation != OP(ImageTexelPointer) && callee->operation != OP(PtrDiff) &&
           operation_set(callee->operation) != OPERATION_VARIABLE &&
           operation_set(callee->operation) != OPERATION_GLSL;
  }
  case LLVMStore:
  case LLVMFence:
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    return true;
  default:
    return LLVMIsATerminatorInst(instruction) != NULL;
  }
}

static unsigned integer_width(Value value) {
  Type lane = lane_type(type_of(value));
  return is_integer(lane) ? LLVMGetIntTypeWidth(lane) : 0;
}

// In a single block every user comes later, so nothing has to be marked.
static unsigned sweep_backwards(Program *program, Block block) {
  unsigned widths = 0;
  for (Value at = LLVMGetLastInstruction(block), previous; at; at = previous) {
    previous = LLVMGetPreviousInstruction(at);
    if (!LLVMGetFirstUse(at) && !has_effect(program, at)) {
      replace_instruction(program->ir, at, LLVMGetPoison(type_of(at)));
      continue;
    }
    for (unsigned i = 0, count = operand_count(at); i < count; i++)
      widths |= integer_width(operand(at, i));
  }
  return widths;
}

// Keeps these and what an effect depends on, so that cycles of phis go too. Returns the sum of the
// widths of the integers that are left, each once.
static unsigned sweep(Program *program, Value function, Values kept) {
  if (!kept.count && LLVMGetEntryBasicBlock(function) == LLVMGetLastBasicBlock(function))
    return sweep_backwards(program, LLVMGetEntryBasicBlock(function));
  unsigned widths = 0;
  Arena *scratch = program->ir->scratch;
  Map live = {0};
  Values pending = {0}, dead = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block) {
      Values *list = has_effect(program, instruction) ? &pending : &dead;
      PUSH(scratch, list, instruction);
    }
  map_reserve(scratch, &live, dead.count);
  FOR_EACH (value, &kept)
    if (LLVMIsAInstruction(*value) && map_add(scratch, &live, KEY(*value)))
      PUSH(scratch, &pending, *value);
  while (pending.count) {
    Value user = POP(&pending);
    for (unsigned i = 0, count = operand_count(user); i < count; i++) {
      Value used = operand(user, i);
      widths |= integer_width(used);
      if (LLVMIsAInstruction(used) && map_add(scratch, &live, KEY(used)))
        PUSH(scratch, &pending, used);
    }
  }
  while (dead.count) {
    Value instruction = POP(&dead);
    if (!map_get(&live, KEY(instruction)).number)
      replace_instruction(program->ir, instruction, LLVMGetPoison(type_of(instruction)));
  }
  return widths;
}

typedef VECTOR(Visit) Visits;

static bool may_be(const Place *place, const Root *root) {
  return constant_or(place->root, root->number) == root->number;
}

static void add_visits(Ir *ir, Visits *visits, Visit visit) {
  if (!visit.sampler) {
    PUSH(ir->scratch, visits, visit);
    return;
  }
  FOR_EACH (root, &visit.sampler->origin->roots) {
    visit.sampler_root = *root;
    if (may_be(visit.sampler, *root))
      PUSH(ir->scratch, visits, visit);
  }
}

// Writing to what is read-only is undefined, and another function's stack is gone by the time this
// one runs, so such a root is never the one.
static bool is_accessible(const Ir *ir, const Storage *storage, bool writes) {
  if (storage->kind == STORAGE_FUNCTION)
    return function_around(storage->original) == ir->function;
  return !(writes && storage->is_read_only);
}

static Visits visits_of(Program *program, const Access *access) {
  Ir *ir = program->ir;
  Visits visits = {0};
  bool writes = !LLVMIsALoadInst(access->instruction) && !as_call(access->instruction);
  ir->function = function_around(access->instruction);
  build_before(ir, ir->at = access->instruction);
  FOR_EACH (root, &access->place->origin->roots)
    if (may_be(access->place, *root) && is_accessible(ir, (*root)->storage, writes))
      add_visits(
          ir, &visits,
          (Visit){program, access->instruction, *root, access->place, .sampler = access->sampler});
  return visits;
}

// One number for a root and a sampler's.
static Value build_selector(Ir *ir, Value root, Value sampler) {
  enum { SAMPLER_SHIFT = 16 };
  return sampler ? build(ir, LLVMXor, root, build_with(ir, LLVMShl, sampler, SAMPLER_SHIFT)) : root;
}

// lavapipe runs a short branch even if no lane takes it, and then loads from a uniform address
// without a mask. It does skip a branch that holds another, so this one tests for null.
static Block guard_device_load(Ir *ir, const Visit *visit, Block arm, Value result) {
  Block tail = LLVMGetInstructionParent(result);
  Block guarded = LLVMInsertBasicBlockInContext(ir->context, tail, "");
  LLVMBuildCondBr(ir->builder, build_compare_with(ir, LLVMIntNE, visit->place->address, 0), guarded,
                  tail);
  add_incoming(result, LLVMConstNull(type_of(result)), arm);
  LLVMPositionBuilderAtEnd(ir->builder, guarded);
  return guarded;
}

// Branches to an access of each root that the pointer may lead to.
static Value build_dispatch(Ir *ir, Value instruction, Visits visits) {
  Block head = LLVMGetInstructionParent(instruction);
  accessor_split_block(instruction);
  Block tail = LLVMGetInstructionParent(instruction);
  build_before(ir, instruction);
  Value result = type_of(instruction) == ir->void_type
                     ? NULL
                     : LLVMBuildPhi(ir->builder, type_of(instruction), "");
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
  Value choice = NULL;
  FOR_EACH (visit, &visits) {
    Block arm = LLVMInsertBasicBlockInContext(ir->context, tail, "");
    LLVMPositionBuilderAtEnd(ir->builder, head);
    Value sampler = visit->sampler ? constant_i32(ir, visit->sampler_root->number) : NULL;
    if (choice)
      LLVMAddCase(choice, build_selector(ir, constant_i32(ir, visit->root->number), sampler), arm);
    else
      choice = LLVMBuildSwitch(
          ir->builder,
          build_selector(ir, visit->place->root, sampler ? visit->sampler->root : NULL), arm,
          (unsigned)visits.count);
    LLVMPositionBuilderAtEnd(ir->builder, arm);
    if (LLVMIsALoadInst(instruction) && is_addressed(visit))
      arm = guard_device_load(ir, visit, arm, result);
    Value value = build_access(visit);
    LLVMBuildBr(ir->builder, tail);
    if (result)
      add_incoming(result, value, arm);
  }
  return result;
}

// A derivative needs its whole quad, so all are sampled, each with a descriptor that exists.
static Value build_selection(Ir *ir, Visits visits) {
  Value result = NULL;
  FOR_EACH (visit, &visits) {
    Place places[] = {*visit->place, visit->sampler ? *visit->sampler : *visit->place};
    const Root *roots[] = {visit->root, visit->sampler ? visit->sampler_root : visit->root};
    Value is_it = constant(ir->i1, true);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
      Value matches = build_compare_with(ir, LLVMIntEQ, places[i].root, roots[i]->number);
      places[i].descriptor = build_select(ir, matches, places[i].descriptor, constant_i32(ir, 0));
      is_it = build(ir, LLVMAnd, is_it, matches);
    }
    Visit own = *visit;
    own.place = &places[0];
    own.sampler = visit->sampler ? &places[1] : NULL;
    Value value = build_access(&own);
    result = result ? build_select(ir, is_it, value, result) : value;
  }
  return result;
}

static void rewrite(Program *program, const Access *access) {
  Value instruction = access->instruction;
  Visits visits = visits_of(program, access);
  bool is_for_quad = takes_derivatives(classify_call(program->callees, instruction)->operation);
  Value result = visits.count > 1 && is_for_quad ? build_selection(program->ir, visits)
                 : visits.count > 1              ? build_dispatch(program->ir, instruction, visits)
                 : visits.count                  ? build_access(visits.items)
                                                 : NULL;
  if (LLVMGetFirstUse(instruction))
    LLVMReplaceAllUsesWith(instruction, result ? result : LLVMGetUndef(type_of(instruction)));
  program->ir->at = NULL;
  LLVMInstructionEraseFromParent(instruction);
}

// LLVM's orderings cover all plain accesses. Those of the GLSL450 memory model cover only workgroup
// memory and what is decorated Coherent, which costs speed where nothing is ordered.
static Map ordering_functions(Program *program, Values functions) {
  Map ordering = {0};
  FOR_EACH (function, &functions)
    FOR_EACH_BLOCK (block, *function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (orders_buffers(program, instruction))
          map_add(program->ir->scratch, &ordering, KEY(*function));
  FOR_EACH (function, &functions)
    if (ordering.count && !entry_point_of(&program->interface, *function))
      map_add(program->ir->scratch, &ordering, KEY(*function));
  return ordering;
}

static void plan_accesses(const Tracer *tracer, Values functions) {
  Ir *ir = tracer->program->ir;
  Map ordering = ordering_functions(tracer->program, functions);
  Map pushed = {0}; // by function
  FOR_EACH (access, &tracer->accesses) {
    Visits visits = visits_of(tracer->program, access);
    if (access->loads_place && visits.count == 1 && is_block(visits.items->root->storage))
      ir_refuse(ir, "a shader can't load a resource or a pointer from a buffer");
    FOR_EACH (visit, &visits) {
      visit->root->storage->is_coherent |= map_get(&ordering, KEY(ir->function)).number != 0;
      plan_access(visit);
      if (visit->root->storage->kind != STORAGE_PUSH_CONSTANT)
        continue;
      MapValue *earlier = map_place(ir->scratch, &pushed, KEY(ir->function));
      if (earlier->pointer && earlier->pointer != visit->root->storage)
        ir_refuse(ir, "a shader can use only one variable of push constants");
      earlier->pointer = visit->root->storage;
    }
  }
}

static void check_parameters(Ir *ir, Value function) {
  ir->at = NULL;
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (is_pointer(type_of(LLVMGetParam(function, i))))
      ir_refuse(ir, "an exported function of a shader library can't take a pointer");
}

// The starts and sizes have no user until the pointers are traced.
static Exposures make_numbers(Program *program, Numbering *numbering, Value function) {
  keep_pointers_as_integers(program, function);
  Exposures exposed = number_pointers(program, numbering, function);
  Values kept = {0};
  FOR_EACH (each, &exposed) {
    PUSH(program->ir->scratch, &kept, each->variable);
    PUSH(program->ir->scratch, &kept, each->start);
    PUSH(program->ir->scratch, &kept, each->size);
  }
  sweep(program, function, kept);
  return exposed;
}

// Each entry point starts with fresh memory, so what one stores must not bring its resources into
// another. A library's exports may leave pointers for each other, or for an entry point.
static bool may_share_pointers(Program *program, Values functions) {
  FOR_EACH (function, &functions)
    if (!program->target->emulates_opencl && !entry_point_of(&program->interface, *function))
      return true;
  return false;
}

void make_pointers_logical(Program *program) {
  Ir *ir = program->ir;
  bool has_numbers = program->target->emulates_opencl;
  // An address can't stay inside a constant, such as one that makes an integer of it.
  FOR_EACH_GLOBAL (global, ir->module)
    accessor_expand_constant_users(global);
  if (has_numbers)
    pass_pointers_as_integers(program);
  Values functions = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function))
      PUSH(ir->arena, &functions, function);
  Tracer tracer = {program};
  Numbering numbering = {0};
  bool shares_pointers = may_share_pointers(program, functions);
  FOR_EACH (function, &functions) {
    if (!shares_pointers)
      tracer.stored = (Map){0};
    accessor_remove_unreachable_blocks(ir->function = *function);
    check_parameters(ir, *function);
    sweep(program, *function, (Values){0});
    if (has_numbers)
      tracer.exposed = make_numbers(program, &numbering, *function);
    trace_places(&tracer, *function);
    arena_reset(ir->scratch);
  }
  finish_tracing(&tracer);
  if (program->target->emulates_opencl)
    find_read_only_buffers(&tracer);
  plan_accesses(&tracer, functions);
  settle_bindings(program);
  // Last first: a place may be computed from an earlier access's result, and splitting a block
  // takes time for what follows the split.
  while (tracer.accesses.count) {
    arena_reset(ir->scratch);
    Access access = POP(&tracer.accesses);
    rewrite(program, &access);
  }
  unsigned widths = 0;
  FOR_EACH (function, &functions)
    widths |= sweep(program, *function, (Values){0});
  program->has_stray_integers = widths & (8 | 16 | 64) & ~program->integer_widths;
}
