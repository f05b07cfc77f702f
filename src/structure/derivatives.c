// LLVM's intrinsics for derivatives aren't convergent, so its optimizer sinks one into the branch
// that uses it, where the neighbours may be absent. This moves each back up, with what it is
// computed from, along the edges that sinking takes: those to a block without another predecessor.
// Whatever quad reaches such a block whole was whole before it, so no result changes for the worse.
#include "mapping/builtins/images.h"
#include "structure/graph.h"
#include "structure/structure.h"

typedef struct {
  Value instruction;
  Node *node;
  Node *earliest; // where it could be
  Node *goal;     // where it has to be
} Motion;

// Of the chain of single predecessors that ends in a node.
typedef struct {
  Node *top;
  Node *last_write; // or else the top
} Chain;

static bool is_derivative(Operation operation) {
  return operation >= OP(DPdx) && operation <= OP(FwidthCoarse);
}

static bool is_speculatable_function(Value function) {
  static const char name[] = "speculatable";
  return function &&
         LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     LLVMGetEnumAttributeKindForName(name, sizeof name - 1));
}

static bool is_pure_call(Program *program, Value call) {
  Operation operation = classify_call(program->callees, call)->operation;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (is_pointer(operand_type(call, i)))
      return false;
  return is_derivative(operation) || operation_set(operation) == OPERATION_GLSL ||
         (operation >= OP(Any) && operation <= OP(IsInf)) || operation == OP(Dot) ||
         is_speculatable_function(called_function(call));
}

// Any other address may be one that the branch guards.
static bool is_safe_load(Value load) {
  return is_constant_value(operand(load, 0)) && !LLVMGetVolatile(load) &&
         LLVMGetOrdering(load) == LLVMAtomicOrderingNotAtomic;
}

static bool is_positive_constant(Value value) {
  return as_constant_int(value) && LLVMGetIntTypeWidth(type_of(value)) <= 64 &&
         LLVMConstIntGetSExtValue(value) > 0;
}

static bool is_speculatable(Program *program, Value instruction) {
  switch (instruction_opcode(instruction)) {
  case LLVMCall:
    return is_pure_call(program, instruction);
  case LLVMLoad:
    return is_safe_load(instruction);
  case LLVMUDiv:
  case LLVMURem:
  case LLVMSDiv:
  case LLVMSRem:
    return is_positive_constant(operand(instruction, 1));
  case LLVMFNeg:
  case LLVMICmp:
  case LLVMFCmp:
  case LLVMSelect:
  case LLVMFreeze:
  case LLVMExtractElement:
  case LLVMInsertElement:
  case LLVMShuffleVector:
  case LLVMExtractValue:
  case LLVMInsertValue:
    return true;
  default:
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction);
  }
}

// Of what isn't speculatable. The calls on resources that are left only make handles and addresses.
static bool may_write(Value instruction) {
  if (as_call(instruction))
    return !called_function(instruction) ||
           !slice_starts_with(name_of(called_function(instruction)), "llvm.spv.resource.");
  return LLVMIsAStoreInst(instruction) || LLVMIsAFenceInst(instruction) ||
         LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

typedef struct {
  Program *program;
  Chain *chains; // by rank
  Map motions;   // of each instruction
  VECTOR(Motion *) order;
} Hoister;

static Motion *motion_of(const Hoister *hoister, Value value) {
  return map_get(&hoister->motions, KEY(value)).pointer;
}

// Nodes that are compared dominate the same one, so the lower in rank dominates the other.
static Node *find_earliest(const Hoister *hoister, const Chain *chain, Value instruction) {
  Node *earliest = LLVMIsALoadInst(instruction) ? chain->last_write : chain->top;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
    const Motion *source = motion_of(hoister, operand(instruction, i));
    if (source && source->earliest->rank > earliest->rank)
      earliest = source->earliest;
  }
  return earliest;
}

// A chain stays within a loop, whose invocations may leave it at different times.
static void survey_node(Hoister *hoister, Node *node) {
  Program *program = hoister->program;
  Chain *chain = &hoister->chains[node->rank];
  bool continues = node->in.count == 1 && node->dominator->region == node->region;
  *chain = continues ? hoister->chains[node->dominator->rank] : (Chain){node, node};
  FOR_EACH_INSTRUCTION (instruction, node->block) {
    Motion *motion =
        map_record(program->ir->scratch, &hoister->motions, KEY(instruction), sizeof(Motion));
    *motion = (Motion){instruction, node, node, node};
    if (is_speculatable(program, instruction))
      motion->earliest = find_earliest(hoister, chain, instruction);
    else if (may_write(instruction))
      chain->last_write = node;
    if (is_derivative(classify_call(program->callees, instruction)->operation))
      motion->goal = motion->earliest;
    PUSH(program->ir->scratch, &hoister->order, motion);
  }
}

static void pull_operands(const Hoister *hoister, const Motion *motion) {
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(motion->instruction); i++) {
    Motion *source = motion_of(hoister, operand(motion->instruction, i));
    if (source && source->goal->rank > motion->goal->rank)
      source->goal = motion->goal;
  }
}

static void hoist_in(Program *program, Value function) {
  Ir *ir = program->ir;
  Graph graph = read_graph(ir, function);
  find_regions(&graph);
  Hoister hoister = {program, NEW_ARRAY(ir->scratch, Chain, graph.order.count + 1)};
  FOR_EACH (node, &graph.order)
    survey_node(&hoister, *node);
  for (size_t i = hoister.order.count; i--;)
    if (hoister.order.items[i]->goal != hoister.order.items[i]->node)
      pull_operands(&hoister, hoister.order.items[i]);
  FOR_EACH (motion, &hoister.order) {
    if ((*motion)->goal == (*motion)->node)
      continue;
    LLVMInstructionRemoveFromParent((*motion)->instruction);
    build_before(ir, LLVMGetBasicBlockTerminator((*motion)->goal->block));
    LLVMInsertIntoBuilder(ir->builder, (*motion)->instruction);
  }
}

void hoist_derivatives(Program *program) {
  Ir *ir = program->ir;
  Map seen = {0};
  FOR_EACH_FUNCTION (function, ir->module) {
    if (!LLVMIsDeclaration(function) ||
        !is_derivative(classify(program->callees, function)->operation))
      continue;
    Values calls = calls_of(ir->scratch, function);
    FOR_EACH (call, &calls)
      if (map_add(ir->scratch, &seen, KEY(function_around(*call))))
        hoist_in(program, ir->function = function_around(*call));
  }
}
