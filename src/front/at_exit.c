// C++ registers a global's destructor once its constructor has run. Each call that registers one is
// given a number, and keeps that of the call before it.
#include "front/front.h"
#include "llvm/signature.h"

static Value add_number(Ir *ir, const char *name) {
  Value variable = LLVMAddGlobalInAddressSpace(ir->module, ir->i32, name, SPACE_GLOBAL);
  LLVMSetInitializer(variable, constant_i32(ir, 0));
  LLVMSetLinkage(variable, LLVMInternalLinkage);
  return variable;
}

typedef struct {
  Value latest; // the number of the call whose function runs next
  Value choice; // the switch over it
} Registry;

static Registry start_registry(Ir *ir) {
  Registry registry = {add_number(ir, "ferry.latest")};
  Value function =
      add_internal_function(ir, "ferry.exit", LLVMFunctionType(ir->void_type, NULL, 0, false));
  build_at_end(ir, add_block(ir, function));
  Block loop = add_block(ir, function), done = add_block(ir, function);
  LLVMBuildBr(ir->builder, loop);
  build_at_end(ir, loop);
  Value next = LLVMBuildLoad2(ir->builder, ir->i32, registry.latest, "");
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
  if (!LLVMIsAFunction(function) || (object.count && !LLVMIsConstant(object.items[0])) ||
      !can_adapt_call(ir, type_of_call(ir, ir->void_type, object.items, object.count), false,
                      function))
    ir_refuse(ir, "what is to run at exit must be a known function of a known object");
  Value earlier = add_number(ir, "ferry.earlier");
  Value number = constant_i32(ir, LLVMGetNumSuccessors(registry.choice));
  Block block = add_block(ir, function_around(registry.choice));
  LLVMAddCase(registry.choice, number, block);
  build_at_end(ir, block);
  LLVMBuildStore(ir->builder, LLVMBuildLoad2(ir->builder, ir->i32, earlier, ""), registry.latest);
  LLVMBuildStore(ir->builder, constant_i32(ir, 0), earlier); // a call that ran twice is a cycle
  build_adapted_call(ir, function, object, ir->void_type);
  LLVMBuildBr(ir->builder, LLVMGetInstructionParent(registry.choice));
  build_before(ir, call);
  // An initializer runs alone, and Intel's runtime crashes on an atomic in one.
  LLVMBuildStore(ir->builder, LLVMBuildLoad2(ir->builder, ir->i32, registry.latest, ""), earlier);
  LLVMBuildStore(ir->builder, number, registry.latest);
  replace_instruction(ir, call, is_integer(LLVMTypeOf(call)) ? constant_like(call, 0) : NULL);
}

Value define_exit(Program *program) {
  static const char *const names[] = {"__cxa_atexit", "atexit"};
  Ir *ir = program->ir;
  Registry registry = {0};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    Value declared = LLVMGetNamedFunction(ir->module, names[i]);
    if (!declared || !LLVMIsDeclaration(declared) || !LLVMCountParams(declared) ||
        !is_integer(LLVMGetReturnType(LLVMGlobalGetValueType(declared))))
      continue;
    input_load_all(program->input);
    Values calls = fitting_calls(ir, declared);
    if (calls.count && !registry.choice)
      registry = start_registry(ir);
    FOR_EACH (call, &calls)
      register_call(ir, registry, *call);
  }
  ir->function = NULL;
  return registry.choice ? function_around(registry.choice) : NULL;
}
