#include "llvm/references.h"

#include "support/digraph.h"

Values final_users(Arena *arena, Value constant) {
  Values users = {0}, pending = {0};
  Map seen = {0};
  for (Value used = constant; used; used = pending.count ? POP(&pending) : NULL) {
    FOR_EACH_USE (use, used) {
      Value user = LLVMGetUser(use);
      Values *list = LLVMIsAInstruction(user) || LLVMIsAGlobalValue(user) ? &users : &pending;
      if (map_add(arena, &seen, KEY(user)))
        PUSH(arena, list, user);
    }
  }
  return users;
}

// Edges lead from a value to its users, which LLVM lists without a walk.
typedef struct {
  Arena *arena;
  Values nodes;
  Map numbers; // from 1
  Digraph edges;
} UseGraph;

static uint32_t node_of(UseGraph *graph, Value value) {
  MapValue *known = map_place(graph->arena, &graph->numbers, KEY(value));
  if (!known->number) {
    PUSH(graph->arena, &graph->nodes, value);
    known->number = graph->nodes.count;
  }
  return (uint32_t)known->number - 1;
}

// `holder` gives the node that a use stands for, or NULL.
static Cycles cycles_of(UseGraph *graph, Value (*holder)(LLVMUseRef)) {
  Arena *arena = graph->arena;
  if (!graph->nodes.count)
    return (Cycles){0};
  for (size_t i = 0; i < graph->nodes.count; i++) {
    FOR_EACH_USE (use, graph->nodes.items[i])
      if (holder(use))
        PUSH(arena, &graph->edges.successors, node_of(graph, holder(use)));
    PUSH(arena, &graph->edges.ends, (uint32_t)graph->edges.successors.count);
  }
  Components components = cyclic_components(arena, &graph->edges);
  Cycles cycles = {0};
  FOR_EACH (component, &components) {
    Values members = {0};
    FOR_EACH (node, component)
      if (LLVMIsAGlobalValue(graph->nodes.items[*node]))
        PUSH(arena, &members, graph->nodes.items[*node]);
    PUSH(arena, &cycles, members);
  }
  return cycles;
}

static Value constant_user(LLVMUseRef use) {
  Value user = LLVMGetUser(use);
  return is_constant_value(user) && !LLVMIsAFunction(user) ? user : NULL;
}

static Value caller(LLVMUseRef use) {
  Value call = as_call(LLVMGetUser(use));
  return call && LLVMGetOperandUse(call, operand_count(call) - 1) == use ? function_around(call)
                                                                         : NULL;
}

Cycles initializer_cycles(Ir *ir) {
  UseGraph graph = {ir->scratch};
  FOR_EACH_GLOBAL (variable, ir->module)
    if (LLVMGetInitializer(variable) && operand_count(LLVMGetInitializer(variable)))
      node_of(&graph, variable);
  return cycles_of(&graph, constant_user);
}

Cycles call_cycles(Ir *ir) {
  UseGraph graph = {ir->scratch};
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function))
      node_of(&graph, function);
  return cycles_of(&graph, caller);
}

Value defined_callee(Value instruction) {
  Value callee = as_call(instruction) ? called_function(instruction) : NULL;
  return callee && !LLVMIsDeclaration(callee) ? callee : NULL;
}

Values callees_first(Ir *ir, bool (*is_root)(Value), Map *reached) {
  Values order = {0}, roots = {0};
  PUSH(ir->scratch, &roots, NULL);
  for (Value root = LLVMGetLastFunction(ir->module); root; root = LLVMGetPreviousFunction(root))
    if (!LLVMIsDeclaration(root) && (!is_root || is_root(root)))
      PUSH(ir->scratch, &roots, root);
  VECTOR(Values) stack = {0}; // a function, and then the callees that it has left
  PUSH(ir->scratch, &stack, roots);
  while (stack.count > 1 || stack.items->count > 1) {
    Value function = POP(&LAST(&stack));
    if (!LAST(&stack).count) {
      PUSH(ir->arena, &order, function);
      stack.count--;
    } else if (map_add(ir->arena, reached, KEY(function))) {
      Values entry = {0};
      PUSH(ir->scratch, &entry, function);
      FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
          if (defined_callee(instruction))
            PUSH(ir->scratch, &entry, defined_callee(instruction));
      PUSH(ir->scratch, &stack, entry);
    }
  }
  return order;
}
