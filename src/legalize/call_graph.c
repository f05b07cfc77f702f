// Who calls a function, in a module that is loaded whole. So that the answer is complete, calls
// through pointers that may lead to the function are first made direct: all those of its type go
// through a router, which compares the pointer with each function that has been asked about.
#include "legalize/legalizer.h"

#include <llvm-c/DebugInfo.h>

typedef struct {
  Values calls;
  Value router;
} IndirectCalls;

bool is_address_taken(Value function) {
  if (is_kernel(function) || LLVMGetIntrinsicID(function))
    return false;
  accessor_drop_dead_users(function);
  FOR_EACH_USE (use, function) {
    Value user = LLVMGetUser(use);
    if (!LLVMIsACallInst(user) || LLVMGetOperandUse(user, operand_count(user) - 1) != use)
      return true;
  }
  return false;
}

// It takes the pointer last, and at first only calls through it as the model does.
static Value define_router(Ir *ir, Value model, Type address_type) {
  Type type = LLVMGetCalledFunctionType(model);
  Types parameters = parameter_types(ir->scratch, type);
  PUSH(ir->scratch, &parameters, address_type);
  Value router = add_internal_function(ir, "ferry.route",
                                       LLVMFunctionType(LLVMGetReturnType(type), parameters.items,
                                                        (unsigned)parameters.count, false));
  Value call = accessor_without_bundles(model);
  for (unsigned i = 0; i < parameters.count; i++)
    LLVMSetOperand(call, i, LLVMGetParam(router, i));
  LLVMInstructionSetDebugLoc(call, NULL);
  build_at_end(ir, add_block(ir, router));
  LLVMInsertIntoBuilder(ir->builder, call);
  build_return(ir, call);
  return router;
}

static Value call_router(Ir *ir, Value call, Value router) {
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  build_before(ir, call);
  PUSH(ir->scratch, &arguments,
       LLVMBuildPointerCast(ir->builder, LLVMGetCalledValue(call),
                            LLVMTypeOf(LLVMGetLastParam(router)), ""));
  return build_call(ir, router, arguments.items, arguments.count);
}

static void add_route(Ir *ir, Value router, Value function) {
  Values arguments = parameters_of(ir->scratch, router);
  Value address = POP(&arguments);
  Block others = LLVMGetEntryBasicBlock(router), match = add_block(ir, router);
  build_at_end(ir, LLVMInsertBasicBlockInContext(ir->context, others, ""));
  Value own = LLVMBuildPointerCast(ir->builder, function, LLVMTypeOf(address), "");
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntEQ, address, own), match, others);
  build_at_end(ir, match);
  build_return(ir, build_call(ir, function, arguments.items, arguments.count));
}

// The functions that selects and phis choose among, or none if the pointer may be anything else.
static Values evident_targets(Legalizer *legalizer, Value call) {
  enum { MOST_CHOICES = 64 };
  Arena *scratch = legalizer->ir->scratch;
  Values pending = {0}, targets = {0};
  Map seen = {0};
  PUSH(scratch, &pending, LLVMGetCalledValue(call));
  while (pending.count) {
    Value value = numbered_function(legalizer, POP(&pending));
    bool is_choice = LLVMIsASelectInst(value) || LLVMIsAPHINode(value);
    if (!map_add(scratch, &seen, KEY(value)))
      continue;
    if (seen.count > MOST_CHOICES ||
        (!is_choice && (!LLVMIsAFunction(value) || is_kernel(value) ||
                        LLVMGlobalGetValueType(value) != LLVMGetCalledFunctionType(call))))
      return (Values){0};
    if (!is_choice)
      PUSH(scratch, &targets, value);
    for (unsigned i = LLVMIsASelectInst(value) != NULL; is_choice && i < operand_count(value); i++)
      PUSH(scratch, &pending, operand(value, i));
  }
  return targets;
}

// A router for all calls of a type could make the call graph cyclic where the program's is not.
Value devirtualize(Legalizer *legalizer, Value call) {
  Ir *ir = legalizer->ir;
  Values targets = evident_targets(legalizer, call);
  if (!targets.count || LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call)))
    return NULL;
  Value router = define_router(ir, call, LLVMTypeOf(LLVMGetCalledValue(call)));
  Value fallback = first_instruction(router);
  LLVMSetOperand(fallback, operand_count(fallback) - 1, POP(&targets));
  FOR_EACH (target, &targets)
    add_route(ir, router, *target);
  return call_router(ir, call, router);
}

static void note_indirect_call(Legalizer *legalizer, Value call) {
  Arena *arena = legalizer->ir->arena;
  if (!LLVMIsACallInst(call) || called_function(call) || LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
    return;
  Value direct = devirtualize(legalizer, call);
  if (direct) {
    replace_instruction(legalizer->ir, call, direct);
    return;
  }
  MapValue *known =
      map_place(arena, &legalizer->indirect_calls, KEY(LLVMGetCalledFunctionType(call)));
  if (!known->pointer)
    known->pointer = NEW(arena, IndirectCalls);
  PUSH(arena, &((IndirectCalls *)known->pointer)->calls, call);
}

static IndirectCalls *indirect_calls_of(Legalizer *legalizer, Type type) {
  for (Value function = LLVMGetFirstFunction(legalizer->ir->module);
       function && !legalizer->knows_indirect_calls; function = LLVMGetNextFunction(function)) {
    Values instructions = instructions_of(legalizer->ir->scratch, function);
    FOR_EACH (instruction, &instructions)
      note_indirect_call(legalizer, *instruction);
  }
  legalizer->knows_indirect_calls = true;
  return LLVMIsFunctionVarArg(type) ? NULL : map_get(&legalizer->indirect_calls, KEY(type)).pointer;
}

static void route_to(Legalizer *legalizer, Value function) {
  Ir *ir = legalizer->ir;
  IndirectCalls *indirect = indirect_calls_of(legalizer, LLVMGlobalGetValueType(function));
  if (!indirect || !map_add(ir->arena, &legalizer->routed, KEY(function)))
    return;
  if (!indirect->router) {
    indirect->router = define_router(ir, indirect->calls.items[0], LLVMTypeOf(function));
    FOR_EACH (call, &indirect->calls)
      replace_instruction(ir, *call, call_router(ir, *call, indirect->router));
  }
  add_route(ir, indirect->router, function);
}

Values direct_calls(Legalizer *legalizer, Value function) {
  Arena *scratch = legalizer->ir->scratch;
  if (!map_get(&legalizer->routed, KEY(function)).number && is_address_taken(function))
    route_to(legalizer, function);
  Values all = calls_of(scratch, function), calls = {0};
  FOR_EACH (call, &all)
    if (LLVMGetCalledFunctionType(*call) == LLVMGlobalGetValueType(function))
      PUSH(scratch, &calls, *call);
  return calls;
}

void add_function(const Ir *ir, Functions *functions, Value function) {
  if (map_add(ir->scratch, &functions->set, KEY(function)))
    PUSH(ir->scratch, &functions->list, function);
}

void add_callers(Legalizer *legalizer, Functions *functions) {
  for (size_t i = 0; i < functions->list.count; i++) {
    Values calls = direct_calls(legalizer, functions->list.items[i]);
    FOR_EACH (call, &calls)
      add_function(legalizer->ir, functions, function_around(*call));
  }
}
