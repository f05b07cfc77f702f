// An indirect call goes through a router, which compares the pointer with each function that can
// reach the call. Calls with the same candidates share one.
#include "legalize/points_to.h"
#include "llvm/signature.h"

#include <llvm-c/DebugInfo.h>

typedef struct Route {
  Type type;
  Value router;
  bool is_chosen;
  struct Route *next; // of the same class of pointers, or list of functions
} Route;

typedef struct {
  Legalizer *legalizer;
  Ir *ir;
  PointsTo *analysis;
  Map by_class, by_type, leaked; // lists of functions whose address is taken; the last by type
  Map routes;                    // by class, or by list
  Map called_types;              // of the indirect calls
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

// A class that has leaked is a mixture, in which a function of another type is most likely another
// call's. It counts only if no call has its type, and it just takes more or fewer arguments.
static bool is_near_miss(const Routing *routing, Type type, Type own) {
  Types given = parameter_types(routing->ir->scratch, type);
  Types taken = parameter_types(routing->ir->scratch, own);
  for (size_t i = 0; i < MIN(given.count, taken.count); i++)
    if (given.items[i] != taken.items[i])
      return false;
  return !map_get(&routing->called_types, KEY(own)).number &&
         (LLVMGetReturnType(type) == LLVMGetReturnType(own) ||
          LLVMGetReturnType(type) == routing->ir->void_type);
}

// Those of the call's class, but for the leaked ones of its type, which any call may reach.
static Values own_candidates(Routing *routing, Value call) {
  Ir *ir = routing->ir;
  Type type = LLVMGetCalledFunctionType(call);
  Value pointer = LLVMGetCalledValue(call);
  const Values *class =
      list_under(ir->scratch, &routing->by_class, class_of_pointer(routing->analysis, pointer));
  bool is_mixture = false, is_shared = has_leaked(routing->analysis, pointer);
  FOR_EACH (function, class)
    is_mixture |= is_shared && LLVMGlobalGetValueType(*function) == type;
  Values found = {0};
  FOR_EACH (function, class) {
    Type own = LLVMGlobalGetValueType(*function);
    if (own == type ? !is_shared
                    : (!is_mixture || is_near_miss(routing, type, own)) &&
                          can_adapt_call(ir, type, false, *function))
      PUSH(ir->scratch, &found, *function);
  }
  return found;
}

// Any other address goes to the router `rest`. Without one, a real address may be another module's,
// and a number is undefined.
static Value define_router(Routing *routing, Value model, Values targets, Value rest) {
  Ir *ir = routing->ir;
  bool is_open = routing->legalizer->has_function_pointers;
  Values arguments = operands_of(ir->scratch, model, operand_count(model));
  Value router = add_internal_function(
      ir, "ferry.route", type_of_call(ir, type_of(model), arguments.items, arguments.count));
  arguments = parameters_of(ir->scratch, router);
  Value address = POP(&arguments);
  build_at_end(ir, add_block(ir, router));
  for (size_t i = 0; i < targets.count; i++) {
    Block others = NULL;
    if (is_open || rest || i + 1 < targets.count) {
      Block match = add_block(ir, router);
      others = add_block(ir, router);
      Value own = LLVMConstPointerCast(targets.items[i], type_of(address));
      Value is_own = is_open ? build_compare(ir, LLVMIntEQ, address, own)
                             : build_is_function(routing->legalizer, address, targets.items[i]);
      LLVMBuildCondBr(ir->builder, is_own, match, others);
      build_at_end(ir, match);
    }
    build_return(ir, build_adapted_call(ir, targets.items[i], arguments, type_of(model)));
    if (others)
      build_at_end(ir, others);
  }
  if (rest) {
    arguments = parameters_of(ir->scratch, router);
    build_return(ir, build_call(ir, rest, arguments.items, arguments.count));
  } else if (is_open) {
    Value call = LLVMInstructionClone(model);
    for (unsigned i = 0; i < operand_count(call); i++)
      LLVMSetOperand(call, i, LLVMGetParam(router, i));
    LLVMInstructionSetDebugLoc(call, NULL);
    LLVMInsertIntoBuilder(ir->builder, call);
    build_return(ir, call);
  }
  // Intel's CPU runtime crashes after inlining one that returns an array.
  if (is_aggregate(type_of(model)) || illegalities_of(routing->legalizer, type_of(model)))
    add_attribute(ir, router, LLVMAttributeFunctionIndex, ATTRIBUTE_NO_INLINE, 0);
  return router;
}

// The route that `key` has for calls such as this one.
static Route *route_under(Routing *routing, const void *key, Value call) {
  Ir *ir = routing->ir;
  Values arguments = operands_of(ir->scratch, call, operand_count(call));
  Type type = type_of_call(ir, type_of(call), arguments.items, arguments.count);
  Route *first = map_get(&routing->routes, KEY(key)).pointer;
  for (Route *route = first; route; route = route->next)
    if (route->type == type)
      return route;
  Route *route = NEW(ir->scratch, Route);
  *route = (Route){type, .next = first};
  map_put(ir->scratch, &routing->routes, KEY(key), route);
  return route;
}

// For a list that many classes have in common; NULL if it is empty.
static Value shared_router(Routing *routing, Map *lists, Value call) {
  const Values *targets = list_under(routing->ir->scratch, lists, LLVMGetCalledFunctionType(call));
  Route *route = route_under(routing, targets, call);
  if (!route->router && targets->count)
    route->router = define_router(routing, call, *targets, NULL);
  return route->router;
}

// NULL if no function of the module can answer.
static Value router_for(Routing *routing, Value call) {
  Values targets = evident_targets(routing->ir->scratch, call);
  if (targets.count)
    return define_router(routing, call, targets, NULL);
  Route *route =
      route_under(routing, class_of_pointer(routing->analysis, LLVMGetCalledValue(call)), call);
  if (route->is_chosen)
    return route->router;
  route->is_chosen = true;
  targets = own_candidates(routing, call);
  Value rest = shared_router(routing, &routing->leaked, call);
  route->router = targets.count ? define_router(routing, call, targets, rest)
                  : rest        ? rest
                                : shared_router(routing, &routing->by_type, call);
  return route->router;
}

Values indirect_calls(Ir *ir) {
  Values calls = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (call, block)
        if (as_call(call) && !called_function(call) && !LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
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
  Values calls = indirect_calls(ir);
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
  FOR_EACH (call, &calls)
    map_add(ir->scratch, &routing.called_types, KEY(LLVMGetCalledFunctionType(*call)));
  Value *routers = NEW_ARRAY(ir->scratch, Value, calls.count);
  for (size_t i = 0; i < calls.count; i++) {
    ir_locate(ir, calls.items[i]);
    routers[i] = router_for(&routing, calls.items[i]);
  }
  for (size_t i = 0; i < calls.count; i++) {
    if (!routers[i])
      continue;
    Values arguments = operands_of(ir->scratch, calls.items[i], operand_count(calls.items[i]));
    build_before(ir, calls.items[i]);
    replace_instruction(ir, calls.items[i],
                        build_call(ir, routers[i], arguments.items, arguments.count));
  }
  ir->function = function;
  ir->at = at;
}

void resolve_indirect_calls(Program *program) {
  if (!takes_any_address(program->ir))
    program->legalizer->has_routed_calls = true;
  else if (!program->legalizer->has_function_pointers)
    route_indirect_calls(program->legalizer);
}
