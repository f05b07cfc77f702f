// No runtime gives local memory a first value. So each kernel that can reach a variable with an
// initializer starts by writing it, with all its work-items, and then waits at a barrier.
#include "legalize/legalizer.h"
#include "mapping/builtins/operations.h"
#include "llvm/inline.h"

enum { TARGET, COUNT, SOURCE, LARGEST_ELEMENT = 64 };

static Value read_dimension(Legalizer *legalizer, SpvBuiltIn builtin, unsigned dimension) {
  Ir *ir = legalizer->ir;
  return build_operation(legalizer->callees, OPERATION_VARIABLE | builtin, ir->i32,
                         VALUES(constant_i32(ir, dimension)));
}

typedef struct {
  Value index, size;
} Group;

static Group build_group(Legalizer *legalizer) {
  Ir *ir = legalizer->ir;
  Group group = {constant_i32(ir, 0), constant_i32(ir, 1)};
  for (unsigned i = 0; i < 3; i++) {
    Value step =
        build(ir, LLVMMul, read_dimension(legalizer, SpvBuiltInLocalInvocationId, i), group.size);
    group.index = build(ir, LLVMAdd, group.index, step);
    group.size =
        build(ir, LLVMMul, read_dimension(legalizer, SpvBuiltInWorkgroupSize, i), group.size);
  }
  return group;
}

static Value element_address(Ir *ir, Type element, Value array, Value index) {
  return LLVMBuildGEP2(ir->builder, element, array, &index, 1, "");
}

// The parameters are the variable, the number of elements, the table or NULL for zeros, the
// work-item's index and the group's size, and an element of zeros. All work-items go round equally
// often, since PoCL miscompiles two loops in a row before a barrier otherwise.
static void define_initialization(Ir *ir, Value function, const void *has_table) {
  enum { FIRST = SOURCE + 1, STEP, ZEROS };
  Block entry = LLVMGetInsertBlock(ir->builder), test = add_block(ir, function);
  Block round = add_block(ir, function), body = add_block(ir, function);
  Block latch = add_block(ir, function), done = add_block(ir, function);
  Value count = LLVMGetParam(function, COUNT);
  LLVMBuildBr(ir->builder, test);
  build_at_end(ir, test);
  Value base = build_phi(ir, constant_i32(ir, 0), entry);
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntULT, base, count), round, done);
  build_at_end(ir, round);
  Value index = build(ir, LLVMAdd, base, LLVMGetParam(function, FIRST));
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntULT, index, count), body, latch);
  build_at_end(ir, body);
  Value value = LLVMGetParam(function, ZEROS);
  Type element = type_of(value);
  if (*(const bool *)has_table)
    value = LLVMBuildLoad2(ir->builder, element,
                           element_address(ir, element, LLVMGetParam(function, SOURCE), index), "");
  LLVMBuildStore(ir->builder, value,
                 element_address(ir, element, LLVMGetParam(function, TARGET), index));
  LLVMBuildBr(ir->builder, latch);
  build_at_end(ir, latch);
  add_incoming(base, build(ir, LLVMAdd, base, LLVMGetParam(function, STEP)), latch);
  LLVMBuildBr(ir->builder, test);
  build_at_end(ir, done);
  LLVMBuildRetVoid(ir->builder);
}

// For a small type, whose nesting has been bounded.
static uint64_t data_bits(const Ir *ir, Type type) {
  if (!is_aggregate(type))
    return lane_bits(ir, type) % 8 ? 0 : (uint64_t)lane_bits(ir, type) * lane_count(type);
  if (!allocated_size(ir, type))
    return 0;
  uint64_t bits = 0;
  for (uint64_t i = 0; i < member_count(type); i++)
    bits += data_bits(ir, member_type(type, i));
  return bits;
}

// The variable's own element if that is small and has no padding, and otherwise a word.
static Type element_of(Legalizer *legalizer, Type type) {
  Ir *ir = legalizer->ir;
  uint64_t size = allocated_size(ir, type);
  while (is_kind(type, LLVMArrayTypeKind))
    type = member_type(type, 0);
  if (allocated_size(ir, type) <= LARGEST_ELEMENT &&
      data_bits(ir, type) == 8 * allocated_size(ir, type))
    return type;
  return integer_type(ir, 8 * alignment_at(sizeof(uint32_t), size));
}

typedef struct {
  Value variable, table;
  Type element;
  Value whole; // in place of a table, which can't hold an address that differs by work-group
} Initialization;

static bool holds_address(Ir *ir, Value constant) {
  Values pending = {0};
  Map seen = {0};
  PUSH(ir->scratch, &pending, constant);
  while (pending.count) {
    Value part = POP(&pending);
    if (LLVMIsAGlobalValue(part))
      return true;
    if (operand_count(part) && map_add(ir->scratch, &seen, KEY(part)))
      for (unsigned i = 0; i < operand_count(part); i++)
        PUSH(ir->scratch, &pending, operand(part, i));
  }
  return false;
}

static Initialization take_initializer(Legalizer *legalizer, Value variable) {
  Ir *ir = legalizer->ir;
  Value initializer = LLVMGetInitializer(variable);
  Type type = type_of(initializer);
  Initialization result = {variable, LLVMConstNull(pointer_type(ir, SPACE_CONSTANT)),
                           element_of(legalizer, type)};
  unsigned alignment = MAX(LLVMPreferredAlignmentOfGlobal(ir->layout, variable),
                           LLVMABIAlignmentOfType(ir->layout, result.element));
  LLVMSetAlignment(variable, alignment);
  LLVMSetGlobalConstant(variable, false);
  LLVMSetInitializer(variable, LLVMGetUndef(type));
  if (holds_address(ir, initializer))
    result.whole = initializer;
  else if (!is_zero(initializer))
    result.table = add_constant_variable(ir, initializer, alignment);
  return result;
}

// The functions that name the variable, perhaps through other variables' initializers.
static Functions functions_using(Ir *ir, Value variable, bool *may_be_read) {
  Functions functions = {0};
  Values pending = {0};
  Map seen = {0};
  PUSH(ir->scratch, &pending, variable);
  while (pending.count) {
    Value used = POP(&pending);
    FOR_EACH_USE (use, used) {
      Value user = LLVMGetUser(use);
      if (as_call(user) && slice_starts_with(intrinsic_name(called_function(user)), "invariant."))
        continue;
      bool is_address = opcode_of(user) == LLVMGetElementPtr || opcode_of(user) == LLVMBitCast;
      *may_be_read |= !is_address && (!LLVMIsAStoreInst(user) || operand(user, 0) == used);
      if (LLVMIsAInstruction(user))
        add_function(ir, &functions, function_around(user));
      if ((is_address || !LLVMIsAInstruction(user)) && map_add(ir->scratch, &seen, KEY(user)))
        PUSH(ir->scratch, &pending, user);
    }
  }
  return functions;
}

typedef struct {
  Value barrier;
  Group group;
} Prologue;

// It comes after the variables, so that they stay at the start of the function.
static const Prologue *prologue_of(Legalizer *legalizer, Map *prologues, Value kernel) {
  Ir *ir = legalizer->ir;
  MapValue *known = map_place(ir->arena, prologues, KEY(kernel));
  if (!known->pointer) {
    Prologue *prologue = known->pointer = NEW(ir->arena, Prologue);
    build_before(ir, first_code(kernel));
    prologue->group = build_group(legalizer);
    prologue->barrier = build_local_barrier(legalizer->callees);
  }
  return known->pointer;
}

static void initialize_in(Legalizer *legalizer, const Prologue *prologue, Initialization what) {
  Ir *ir = legalizer->ir;
  uint64_t size = allocated_size(ir, LLVMGlobalGetValueType(what.variable));
  bool has_table = !is_zero(what.table);
  build_before(ir, prologue->barrier);
  if (what.whole) {
    Value is_first = build_compare_with(ir, LLVMIntEQ, prologue->group.index, 0);
    build_store_if(ir, &legalizer->helpers, is_first, what.whole, what.variable,
                   alignment_of(what.variable));
    return;
  }
  call_helper(ir, &legalizer->helpers, has_table ? "initialize" : "clear", define_initialization,
              &has_table, ir->void_type,
              VALUES(what.variable, constant_i32(ir, size / allocated_size(ir, what.element)),
                     what.table, prologue->group.index, prologue->group.size,
                     LLVMConstNull(what.element)));
}

// Only a kernel can do the writing, and one in another module wouldn't know that it has to.
static void initialize(Legalizer *legalizer, Map *prologues, Value variable) {
  Ir *ir = legalizer->ir;
  input_load_all(legalizer->input);
  bool may_be_read = !has_local_linkage(variable);
  Functions users = functions_using(ir, variable, &may_be_read);
  add_callers(legalizer, &users);
  Values kernels = {0};
  FOR_EACH (function, &users.list)
    if (is_kernel(*function))
      PUSH(ir->scratch, &kernels, *function);
  if (!kernels.count) {
    FOR_EACH (function, &users.list)
      if (may_be_read && !has_local_linkage(*function))
        ir_refuse(ir, "only a kernel can give local memory its first value, and no kernel of the "
                      "module uses this variable; link the modules first");
    return;
  }
  Initialization what = take_initializer(legalizer, variable);
  // PoCL gives a kernel another copy of the variable than the functions that it calls.
  Inliner inliner = {ir, &users.set, "recursion can't reach local memory that has an initializer"};
  FOR_EACH (kernel, &kernels) {
    Value entry = uncalled_entry_point(legalizer, *kernel);
    check_call_tree(&inliner, entry);
    inline_calls(&inliner, entry);
    initialize_in(legalizer, prologue_of(legalizer, prologues, entry), what);
  }
}

void initialize_local_memory(Program *program) {
  Legalizer *legalizer = program->legalizer;
  Ir *ir = legalizer->ir;
  Map prologues = {0};
  FOR_EACH_GLOBAL (global, ir->module) {
    Value initializer = LLVMGetInitializer(global);
    if (address_space(global) != SPACE_LOCAL || !initializer || LLVMIsUndef(initializer))
      continue;
    ir->at = global;
    illegalities_of(legalizer, type_of(initializer));
    if (allocated_size(ir, type_of(initializer)))
      initialize(legalizer, &prologues, global);
    arena_reset(ir->scratch);
  }
  ir->function = ir->at = NULL;
}
