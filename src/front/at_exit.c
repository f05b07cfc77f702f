// C++ registers a global's destructor once its constructor has run. Each call that registers one is
// given a number, which it pushes on a stack.
#include "front/front.h"
#include "llvm/signature.h"

enum { SPARE_HANDLERS = 32 }; // for calls that run again; C lets any more fail

static Value add_zeros(Ir *ir, Type type, const char *name) {
  Value variable = LLVMAddGlobalInAddressSpace(ir->module, type, name, SPACE_GLOBAL);
  LLVMSetInitializer(variable, LLVMConstNull(type));
  LLVMSetLinkage(variable, LLVMInternalLinkage);
  return variable;
}

typedef struct {
  uint64_t room;
  Value count;   // of those that have yet to run
  Value numbers; // a 0, then theirs, and last a place for one that doesn't fit
  Value choice;  // the switch over the last
} Registry;

static Value build_entry(Ir *ir, Registry registry, Value index) {
  return LLVMBuildGEP2(ir->builder, ir->i32, registry.numbers, &index, 1, "");
}

static Value build_count(Ir *ir, Registry registry) {
  return LLVMBuildLoad2(ir->builder, ir->i32, registry.count, "");
}

static Registry start_registry(Ir *ir, uint64_t room) {
  Registry registry = {room, add_zeros(ir, ir->i32, "ferry.handler_count")};
  registry.numbers = add_zeros(ir, LLVMArrayType2(ir->i32, room + 2), "ferry.handlers");
  Value function =
      add_internal_function(ir, "ferry.exit", LLVMFunctionType(ir->void_type, NULL, 0, false));
  build_at_end(ir, add_block(ir, function));
  Block loop = add_block(ir, function), done = add_block(ir, function);
  LLVMBuildBr(ir->builder, loop);
  build_at_end(ir, loop);
  Value next = LLVMBuildLoad2(ir->builder, ir->i32,
                              build_entry(ir, registry, build_count(ir, registry)), "");
  registry.choice = LLVMBuildSwitch(ir->builder, next, done, 0);
  build_at_end(ir, done);
  LLVMBuildRetVoid(ir->builder);
  return registry;
}

static void register_call(Ir *ir, Registry registry, Value call) {
  enum { FUNCTION, OBJECT };
  Value function = strip_pointer_casts(operand(call, FUNCTION));
  Values object = {0};
  if (LLVMGetNumArgOperands(call) > OBJECT)
    PUSH(ir->scratch, &object, operand(call, OBJECT));
  ir_locate(ir, call);
  if (!LLVMIsAFunction(function) || (object.count && !is_constant_value(object.items[0])) ||
      !can_adapt_call(ir, type_of_call(ir, ir->void_type, object.items, object.count), false,
                      function))
    ir_refuse(ir, "what is to run at exit must be a known function of a known object");
  Value number = constant_i32(ir, LLVMGetNumSuccessors(registry.choice));
  Block block = add_block(ir, function_around(registry.choice));
  LLVMAddCase(registry.choice, number, block);
  build_at_end(ir, block);
  LLVMBuildStore(ir->builder, build_with(ir, LLVMSub, build_count(ir, registry), 1),
                 registry.count);
  build_adapted_call(ir, function, object, ir->void_type);
  LLVMBuildBr(ir->builder, LLVMGetInstructionParent(registry.choice));
  build_before(ir, call);
  // An initializer runs alone, and Intel's runtime crashes on an atomic in one.
  Value count = build_count(ir, registry), more = build_with(ir, LLVMAdd, count, 1);
  Value is_full = build_compare_with(ir, LLVMIntUGE, count, registry.room);
  LLVMBuildStore(ir->builder, number, build_entry(ir, registry, more));
  LLVMBuildStore(ir->builder, build_select(ir, is_full, count, more), registry.count);
  replace_instruction(
      ir, call, is_integer(type_of(call)) ? build_resize(ir, is_full, type_of(call), true) : NULL);
}

Value define_exit(Program *program) {
  static const char *const names[] = {"__cxa_atexit", "atexit"};
  Ir *ir = program->ir;
  Values calls = {0};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    Value declared = LLVMGetNamedFunction(ir->module, names[i]);
    if (!declared || !LLVMIsDeclaration(declared) || !LLVMCountParams(declared) ||
        !is_integer(LLVMGetReturnType(LLVMGlobalGetValueType(declared))))
      continue;
    input_load_all(program->input);
    Values found = fitting_calls(ir, declared);
    FOR_EACH (call, &found)
      PUSH(ir->scratch, &calls, *call);
  }
  ir->function = NULL;
  if (!calls.count)
    return NULL;
  Registry registry = start_registry(ir, calls.count + SPARE_HANDLERS);
  FOR_EACH (call, &calls)
    register_call(ir, registry, *call);
  ir->function = NULL;
  return function_around(registry.choice);
}
