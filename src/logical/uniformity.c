// Vulkan wants a descriptor's index to be dynamically uniform unless it is decorated NonUniform,
// and an index into push constants always (VUID-RuntimeSpirv-None-04745). In a compute shader that
// means the same for all of the workgroup that execute one dynamic instance of the instruction.
//
// A value varies unless it is computed from constants, the workgroup's own numbers and read-only
// memory. Of the phis only a loop's own can be uniform, and what a loop computes only within it,
// since invocations may leave at different times.
#include "logical/resources.h"

typedef struct {
  Program *program;
  Ir *ir;
  Loops *loops;
  Map varying;
  Values pending;
} Uniformity;

static Storage *storage_behind(const Program *program, Value pointer) {
  Value variable = LLVMIsAGetElementPtrInst(pointer) ? operand(pointer, 0) : pointer;
  return map_get(&program->storages, KEY(variable)).pointer;
}

// With one way in and one way round, all invocations that are together have come the same way.
static bool is_loop_variable(const Loops *loops, Value phi) {
  Block block = LLVMGetInstructionParent(phi);
  return accessor_loop_header(loops, block) == block && LLVMCountIncoming(phi) == 2;
}

static bool is_uniform_call(Program *program, Value call) {
  Operation operation = classify_call(program->callees, call)->operation;
  return operation_set(operation) == OPERATION_GLSL || operation == VARIABLE(WorkgroupId) ||
         operation == VARIABLE(NumWorkgroups) || operation == OP(SpecConstant) ||
         operation == OP(ArrayLength) || operation == OP(UMulExtended);
}

static bool varies_by_itself(const Uniformity *analysis, Value instruction) {
  switch (instruction_opcode(instruction)) {
  case LLVMLoad: {
    const Storage *storage = storage_behind(analysis->program, operand(instruction, 0));
    return !storage || !storage->is_read_only || storage->is_aliased;
  }
  case LLVMCall:
    return !is_uniform_call(analysis->program, instruction);
  case LLVMPHI:
    return !is_loop_variable(analysis->loops, instruction);
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    return true;
  default:
    return false;
  }
}

// Whether the value is a parameter, or is used outside the loop that computes it.
static bool arrives_varying(const Uniformity *analysis, Value value, Value user) {
  Block header = LLVMIsAInstruction(value)
                     ? accessor_loop_header(analysis->loops, LLVMGetInstructionParent(value))
                     : NULL;
  return LLVMIsAArgument(value) ||
         (header &&
          !accessor_loop_contains(analysis->loops, header, LLVMGetInstructionParent(user)));
}

static bool takes_varying_input(const Uniformity *analysis, Value instruction) {
  for (unsigned i = 0; i < operand_count(instruction); i++)
    if (arrives_varying(analysis, operand(instruction, i), instruction))
      return true;
  return false;
}

static void mark_varying(Uniformity *analysis, Value instruction) {
  if (map_add(analysis->ir->scratch, &analysis->varying, KEY(instruction)))
    PUSH(analysis->ir->scratch, &analysis->pending, instruction);
}

static void find_varying(Uniformity *analysis, Value function) {
  analysis->loops = accessor_find_loops(function);
  job_defer(analysis->ir->job, accessor_dispose_loops, analysis->loops);
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (varies_by_itself(analysis, instruction) || takes_varying_input(analysis, instruction))
        mark_varying(analysis, instruction);
  while (analysis->pending.count)
    FOR_EACH_USE (use, POP(&analysis->pending))
      mark_varying(analysis, LLVMGetUser(use));
}

// The shape's nesting has been bounded, and its size by the caller.
static void copy_cells(Ir *ir, Value target, Value source, const Shape *shape, Values *indexes) {
  if (shape->kind <= SHAPE_VECTOR) {
    Value value = build_load(ir, shape->type, build_access_chain(ir, source, *indexes), 1);
    build_store(ir, value, build_access_chain(ir, target, *indexes), 1);
    return;
  }
  for (uint64_t i = 0; i < shape->count; i++) {
    PUSH(ir->scratch, indexes, constant_i32(ir, i));
    copy_cells(ir, target, source, shape->members ? shape->members[i] : shape->element, indexes);
    indexes->count--;
  }
}

static Value copy_push_constants(Program *program, const Storage *pushed, Value function) {
  enum { MOST_BYTES = 1 << 16 };
  Ir *ir = program->ir;
  if (pushed->shape->size > MOST_BYTES)
    ir_refuse(ir, "push constants that invocations index differently have a limit of %d bytes",
              MOST_BYTES);
  Storage *copy = NEW(ir->arena, Storage);
  *copy = (Storage){STORAGE_FUNCTION, .binding.count = 1, .shape = pushed->shape};
  build_before(ir, first_code(function));
  Value variable = variable_of(program, copy);
  copy_cells(ir, variable, pushed->variable, pushed->shape, &(Values){0});
  return variable;
}

static Values computed_chains(Program *program, Value function) {
  Values chains = {0};
  FOR_EACH_BLOCK (block, function) {
    FOR_EACH_INSTRUCTION (chain, block) {
      const Storage *storage =
          instruction_opcode(chain) == LLVMGetElementPtr ? storage_behind(program, chain) : NULL;
      if (storage && (storage->is_indexed || storage->kind == STORAGE_PUSH_CONSTANT))
        PUSH(program->ir->scratch, &chains, chain);
    }
  }
  return chains;
}

static void handle_function(Program *program, Value function) {
  enum { DESCRIPTOR = 2 };
  Ir *ir = program->ir;
  Values chains = computed_chains(program, function);
  Uniformity analysis = {program, ir};
  if (chains.count)
    find_varying(&analysis, function);
  Value copy = NULL;
  FOR_EACH (chain, &chains) {
    Storage *storage = storage_behind(program, ir->at = *chain);
    if (storage->is_indexed) {
      Value index = operand(*chain, DESCRIPTOR);
      storage->is_indexed_non_uniformly |= program->has_non_uniform_index ||
                                           map_get(&analysis.varying, KEY(index)).number ||
                                           arrives_varying(&analysis, index, *chain);
    } else if (map_get(&analysis.varying, KEY(*chain)).number) {
      copy = copy ? copy : copy_push_constants(program, storage, function);
      LLVMSetOperand(*chain, 0, copy);
      accessor_set_type(*chain, type_of(copy));
    }
  }
  ir->at = NULL;
}

// A descriptor is one variable for all functions, so this has to see them all before any is
// written.
void handle_varying_indexes(Program *program) {
  Ir *ir = program->ir;
  if (!program->has_computed_index)
    return;
  FOR_EACH_FUNCTION (function, ir->module) {
    handle_function(program, ir->function = function);
    arena_reset(ir->scratch);
  }
}
