// An indirect call goes through a router, which compares the pointer with each function that can
// reach the call. Calls with the same candidates share one.
#include "legalize/points_to.h"
#include "llvm/signature.h"

#include <llvm-c/DebugInfo.h>

typedef struct Route {
  Type type;
  Value router;
  struct Route *next; // of the same class of pointers
} Route;

typedef struct {
  Legalizer *legalizer;
  Ir *ir;
  PointsTo *analysis;
  Map by_class, by_type, leaked; // lists of functions whose address is taken; the last by type
  Map routes;                    // by class
} Routing;

static Values *list_under(Arena *arena, Map *lists, const void *key) {
  MapValue *known = map_place(arena, lists, KEY(key));
  if (!known->pointer)
    known->pointer = NEW(arena, Values);
  return known->pointer;
}

// The functions that selects and phis choose among, or none if the pointer may be anything else.
static Values evident_targets(Arena *scratch, Value call) {
  enum { MOST_CHOICES = 64 };
  Values pending = {0}, targets = {0};
  Map seen = {0};
  PUSH(scratch, &pending, LLVMGetCalledValue(call));
  while (pending.count) {
    Value value = strip_pointer_casts(POP(&pending));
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

// A class that has leaked may be a mixture of anything, so there only the same type counts, unless
// no function has that.
static Values candidates_for(Routing *routing, Value call) {
  Ir *ir = routing->ir;
  Type type = LLVMGetCalledFunctionType(call);
  Value pointer = LLVMGetCalledValue(call);
  const Values *class =
      list_under(ir->scratch, &routing->by_class, class_of_pointer(routing->analysis, pointer));
  const Values *leaked = list_under(ir->scratch, &routing->leaked, type);
  Functions found = {0};
  FOR_EACH (function, class)
    if (LLVMGlobalGetValueType(*function) == type)
      add_function(ir, &found, *function);
  bool takes_others = !found.list.count || !has_leaked(routing->analysis, pointer);
  FOR_EACH (function, class)
    if (takes_others && can_adapt_call(ir, type, false, *function))
      add_function(ir, &found, *function);
  FOR_EACH (function, leaked)
    add_function(ir, &found, *function);
  return found.list.count ? found.list : *list_under(ir->scratch, &routing->by_type, type);
}

// A real address may be another module's, and any other number is undefined.
static Value define_router(Routing *routing, Value model, Values targets, bool is_open) {
  Ir *ir = routing->ir;
  Values arguments = operands_of(ir->scratch, model, operand_count(model));
  Value router = add_internal_function(
      ir, "ferry.route", type_of_call(ir, LLVMTypeOf(model), arguments.items, arguments.count));
  arguments = parameters_of(ir->scratch, router);
  Value address = POP(&arguments);
  build_at_end(ir, add_block(ir, router));
  for (size_t i = 0; i < targets.count; i++) {
    Block others = NULL;
    if (is_open || i + 1 < targets.count) {
      Block match = add_block(ir, router);
      others = add_block(ir, router);
      Value own = LLVMConstPointerCast(targets.items[i], LLVMTypeOf(address));
      Value is_own = is_open ? build_compare(ir, LLVMIntEQ, address, own)
                             : build_is_function(routing->legalizer, address, targets.items[i]);
      LLVMBuildCondBr(ir->builder, is_own, match, others);
      build_at_end(ir, match);
    }
    build_return(ir, build_adapted_call(ir, targets.items[i], arguments, LLVMTypeOf(model)));
    if (others)
      build_at_end(ir, others);
  }
  if (is_open) {
    Value call = LLVMInstructionClone(model);
    for (unsigned i = 0; i < operand_count(call); i++)
      LLVMSetOperand(call, i, LLVMGetParam(router, i));
    LLVMInstructionSetDebugLoc(call, NULL);
    LLVMInsertIntoBuilder(ir->builder, call);
    build_return(ir, call);
  }
  // Intel's CPU runtime crashes after inlining one that returns an array.
  if (is_aggregate(LLVMTypeOf(model)) || illegalities_of(routing->legalizer, LLVMTypeOf(model)))
    add_attribute(ir, router, LLVMAttributeFunctionIndex, ATTRIBUTE_NO_INLINE, 0);
  return router;
}

// NULL if no function of the module can answer.
static Value router_for(Routing *routing, Value call) {
  Ir *ir = routing->ir;
  Values targets = evident_targets(ir->scratch, call);
  if (targets.count)
    return define_router(routing, call, targets, routing->legalizer->has_function_pointers);
  Values arguments = operands_of(ir->scratch, call, operand_count(call));
  Type type = type_of_call(ir, LLVMTypeOf(call), arguments.items, arguments.count);
  uint64_t class = KEY(class_of_pointer(routing->analysis, LLVMGetCalledValue(call)));
  Route *first = map_get(&routing->routes, class).pointer;
  for (const Route *route = first; route; route = route->next)
    if (route->type == type)
      return route->router;
  targets = candidates_for(routing, call);
  Route *route = NEW(ir->scratch, Route);
  *route = (Route){type, NULL, first};
  if (targets.count)
    route->router =
        define_router(routing, call, targets, routing->legalizer->has_function_pointers);
  map_put(ir->scratch, &routing->routes, class, route);
  return route->router;
}

Values indirect_calls(Ir *ir) {
  Values calls = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (call, block)
        if (LLVMIsACallInst(call) && !called_function(call) &&
            !LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
          PUSH(ir->scratch, &calls, call);
  return calls;
}

static void list_functions(Routing *routing) {
  Arena *scratch = routing->ir->scratch;
  FOR_EACH_FUNCTION (function, routing->ir->module) {
    if (!is_address_taken(function))
      continue;
    Type type = LLVMGlobalGetValueType(function);
    Values *lists[] = {
        list_under(scratch, &routing->by_type, type),
        list_under(scratch, &routing->by_class, class_of_pointer(routing->analysis, function)),
        list_under(scratch, &routing->leaked, type)};
    for (size_t i = 0; i < COUNT_OF(lists) - !has_leaked(routing->analysis, function); i++)
      PUSH(scratch, lists[i], function);
  }
}

// All routers are chosen first, since the analysis knows values by their addresses.
void route_indirect_calls(Legalizer *legalizer) {
  Ir *ir = legalizer->ir;
  legalizer->has_routed_calls = true;
  Values calls = indirect_calls(ir), routers = {0};
  if (!calls.count)
    return;
  Value function = ir->function, at = ir->at;
  FOR_EACH (call, &calls) {
    if (LLVMGetNumOperandBundles(*call)) {
      Value plain = accessor_without_bundles(*call);
      build_before(ir, *call);
      LLVMInsertIntoBuilder(ir->builder, plain);
      replace_instruction(ir, *call, plain);
      *call = plain;
    }
  }
  Routing routing = {legalizer, ir, analyze_pointers(legalizer, (Values){0})};
  list_functions(&routing);
  FOR_EACH (call, &calls) {
    ir_locate(ir, *call);
    PUSH(ir->scratch, &routers, router_for(&routing, *call));
  }
  for (size_t i = 0; i < calls.count; i++) {
    if (!routers.items[i])
      continue;
    Values arguments = operands_of(ir->scratch, calls.items[i], operand_count(calls.items[i]));
    build_before(ir, calls.items[i]);
    replace_instruction(ir, calls.items[i],
                        build_call(ir, routers.items[i], arguments.items, arguments.count));
  }
  ir->function = function;
  ir->at = at;
}

void resolve_indirect_calls(Program *program) {
  if (!program->legalizer->has_function_pointers && takes_any_address(program->ir))
    route_indirect_calls(program->legalizer);
}
