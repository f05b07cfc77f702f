// Which functions can stay functions. Callees come first, so each is judged with the calls inlined
// that have to be.
#include "launch/binder.h"
#include "legalize/legalize.h"
#include "logical/places.h"
#include "mapping/builtins/handles.h"
#include "llvm/inline.h"
#include "llvm/nesting.h"
#include "llvm/references.h"

typedef struct {
  Program *program;
  Ir *ir;
  Map inlined; // the set of functions that can't stay
  Map sizes;
} Selection;

// ---- What needs a kernel -----------------------------------------------------------------------

// Nesting has been checked.
static bool is_logical_type(const Program *program, Type type, bool is_whole) {
  if (is_pointer(lane_type(type)))
    return !is_whole || is_vector(type) ||
           !(program->device_spaces & space_bit(LLVMGetPointerAddressSpace(type)));
  uint64_t count = is_struct(type) ? member_count(type) : is_aggregate(type);
  for (uint64_t i = 0; i < count; i++)
    if (is_logical_type(program, member_type(type, i), false))
      return true;
  return is_handle(type);
}

static bool is_logical_value(const Program *program, Value value) {
  return is_logical_type(program, type_of(value), true);
}

// The kernel alone knows the variables that a number may lead to.
static bool needs_kernel(Program *program, Value instruction) {
  switch (instruction_opcode(instruction)) {
  case LLVMLoad:
  case LLVMIntToPtr:
  case LLVMExtractValue:
  case LLVMExtractElement:
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    return is_logical_value(program, instruction) || orders_buffers(program, instruction);
  case LLVMStore:
  case LLVMPtrToInt:
    return is_logical_value(program, operand(instruction, 0)) ||
           orders_buffers(program, instruction);
  case LLVMInsertValue:
    return is_logical_value(program, instruction);
  case LLVMCall:
    return is_handle(type_of(instruction)) || orders_buffers(program, instruction) ||
           depends_on_launch(classify_call(program->callees, instruction)->operation);
  default:
    return orders_buffers(program, instruction);
  }
}

static bool uses_pushed_address(const Program *program, Value instruction) {
  for (unsigned i = 0; program->target->has_device_addresses && i < operand_count(instruction);
       i++) {
    const Storage *storage = bound_storage(&program->interface, operand(instruction, i));
    if (storage && storage->kind == STORAGE_DEVICE)
      return true;
  }
  return false;
}

static bool can_stay(Program *program, Value function) {
  if (is_kernel(function) ||
      is_logical_type(program, LLVMGetReturnType(LLVMGlobalGetValueType(function)), true))
    return false;
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (is_logical_value(program, LLVMGetParam(function, i)) ||
        function_attribute(program->ir, function, i + 1, ATTRIBUTE_BY_VALUE))
      return false;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (needs_kernel(program, instruction) || uses_pushed_address(program, instruction))
        return false;
  return true;
}

// ---- Inlining ----------------------------------------------------------------------------------

static uint64_t size_of(const Selection *selection, Value function) {
  uint64_t size = 0;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      size += 1 + (defined_callee(instruction)
                       ? map_get(&selection->sizes, KEY(defined_callee(instruction))).number
                       : 0);
  return size;
}

// The legalizer may know the function by its address, and so deletes it itself.
static void retire(Value function) {
  make_declaration(function);
  LLVMSetValueName2(function, "", 0);
}

static void refuse_recursion(Ir *ir) {
  Cycles cycles = call_cycles(ir);
  if (!cycles.count)
    return;
  ir->function = cycles.items->items[0];
  ir_refuse(ir, "Vulkan has no recursion, and --recursion-stack=0 keeps Ferry from removing it");
}

static void inline_as_needed(Program *program, bool promotes) {
  Ir *ir = program->ir;
  Selection selection = {program, ir};
  Inliner inliner = {ir, &selection.inlined};
  Map reached = {0};
  refuse_recursion(ir);
  FOR_EACH_GLOBAL (global, ir->module)
    if (bound_storage(&program->interface, global))
      accessor_expand_constant_users(global);
  Values functions = callees_first(ir, is_kernel, &reached);
  FOR_EACH (each, &functions) {
    Value function = ir->function = *each;
    arena_reset(ir->scratch);
    check_nesting(ir, function);
    check_inlined_size(ir, size_of(&selection, function));
    accessor_remove_unreachable_blocks(function);
    inline_calls(&inliner, function);
    if (promotes && !is_kernel(function))
      promote_and_simplify(ir, function);
    if (can_stay(program, function))
      continue;
    map_add(ir->arena, &selection.inlined, KEY(function));
    map_put_number(ir->arena, &selection.sizes, KEY(function), size_of(&selection, function));
  }
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function) && !is_kernel(function) &&
        (!map_get(&reached, KEY(function)).number ||
         map_get(&selection.inlined, KEY(function)).number))
      retire(function);
}

void inline_and_promote(Program *program) {
  inline_as_needed(program, true);
}

void inline_into_kernels(Program *program) {
  inline_as_needed(program, false);
}

// ---- When that would be too much ---------------------------------------------------------------

// A jump keeps its arguments and what outlives it in memory, so this is the last resort for
// OpenCL C, which is written to be inlined.
enum {
  SMALL_FUNCTION = 64,
  MOST_GROWTH = 8,
  LARGE_KERNEL = 1 << 14,
  LARGE_OPENCL_KERNEL = 1 << 20
};

typedef struct {
  uint64_t size; // with all calls inlined
  bool is_fixed; // by a handle, or by an operation that work-items must reach together
  bool is_reached;
} Tree;

static Tree *tree_of(Ir *ir, Map *trees, Value function) {
  return map_record(ir->scratch, trees, KEY(function), sizeof(Tree));
}

static bool is_fixed(Program *program, Value instruction) {
  Operation operation = classify_call(program->callees, instruction)->operation;
  for (unsigned i = 0; i < operand_count(instruction); i++)
    if (is_kind(operand_type(instruction, i), LLVMTargetExtTypeKind))
      return true;
  return has_execution_scope(operation) ||
         (as_alloca(instruction) && !as_constant_int(operand(instruction, 0)));
}

// Returns the function's own size.
static uint64_t measure_tree(Program *program, Map *trees, Value function) {
  Tree *tree = tree_of(program->ir, trees, function);
  uint64_t own = 0;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block) {
      Value callee = defined_callee(instruction);
      Tree part = callee ? *tree_of(program->ir, trees, callee) : (Tree){1};
      tree->size = MIN(tree->size + part.size, (uint64_t)UINT32_MAX);
      tree->is_fixed |= part.is_fixed || is_fixed(program, instruction);
      own++;
    }
  return own;
}

// Callers of what is large are large, and those of what is fixed are fixed, so no path between two
// of the merged functions leaves them.
void bound_inlining(Program *program) {
  Ir *ir = program->ir;
  Map trees = {0};
  refuse_recursion(ir);
  Values functions = callees_first(ir, is_kernel, &(Map){0}), merged = {0};
  uint64_t total = 0, large = program->source == SOURCE_PLAIN ? LARGE_KERNEL : LARGE_OPENCL_KERNEL;
  FOR_EACH (function, &functions)
    total += measure_tree(program, &trees, *function);
  while (functions.count) {
    Value function = POP(&functions);
    Tree *tree = tree_of(ir, &trees, function);
    tree->is_reached |= is_kernel(function) && tree->size > MAX(large, MOST_GROWTH * total);
    if (!tree->is_reached || tree->size <= SMALL_FUNCTION)
      continue;
    if (!tree->is_fixed)
      PUSH(ir->scratch, &merged, function);
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (defined_callee(instruction))
          tree_of(ir, &trees, defined_callee(instruction))->is_reached = true;
  }
  if (merged.count > 1)
    merge_functions(program, merged);
}
