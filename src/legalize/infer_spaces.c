// Gives a generic pointer the one address space that it can point into, if it has one. Spaces flow
// forward from casts, through arithmetic and merges, and through the parameters and results of the
// functions whose calls are all known. A pointer that comes from memory stays generic.
#include "legalize/legalizer.h"
#include "llvm/flow.h"
#include "llvm/nesting.h"
#include "llvm/signature.h"
#include "llvm/spaces.h"

enum { UNDECIDED = 1 << 24 }; // no space has this number; only null has flowed in so far

typedef struct {
  Ir *ir;
  Map spaces; // one more than that of each node: a parameter, an instruction, or a function's
              // result
  Values nodes, pending;
} Inference;

static bool is_generic(Type type) {
  return is_pointer(type) && LLVMGetPointerAddressSpace(type) == SPACE_GENERIC;
}

static bool is_node(const Inference *inference, const void *key) {
  return map_get(&inference->spaces, KEY(key)).number;
}

static unsigned space_of_node(const Inference *inference, const void *key) {
  return (unsigned)map_get(&inference->spaces, KEY(key)).number - 1;
}

// A function's address is no place in memory, and an offset from null no place at all.
static unsigned space_of(const Inference *inference, Value pointer) {
  if (is_node(inference, pointer) && !LLVMIsAFunction(pointer))
    return space_of_node(inference, pointer);
  if (LLVMIsUndef(pointer) || is_zero(pointer))
    return UNDECIDED;
  while (LLVMIsAConstantExpr(pointer) && is_generic(type_of(pointer)) &&
         (opcode_of(pointer) == LLVMGetElementPtr || opcode_of(pointer) == LLVMAddrSpaceCast))
    pointer = operand(pointer, 0);
  return LLVMIsAFunction(pointer) || address_space(pointer) > SPACE_GENERIC ||
                 (LLVMIsAGlobalVariable(pointer) && builtin_variable_named(name_of(pointer)))
             ? SPACE_GENERIC
             : address_space(pointer);
}

// ---- Finding the spaces ------------------------------------------------------------------------

static void add_node(Inference *inference, Value node) {
  map_put_number(inference->ir->scratch, &inference->spaces, KEY(node), UNDECIDED + 1);
  PUSH(inference->ir->scratch, &inference->nodes, node);
}

static void flow(Inference *inference, Value node, unsigned space) {
  if (!is_node(inference, node) || space == UNDECIDED)
    return;
  unsigned old = space_of_node(inference, node);
  unsigned joined = old == UNDECIDED || old == space ? space : SPACE_GENERIC;
  if (joined == old)
    return;
  map_put_number(inference->ir->scratch, &inference->spaces, KEY(node), joined + 1);
  PUSH(inference->ir->scratch, &inference->pending, node);
}

static bool has_known_calls(Value function) {
  if (LLVMIsDeclaration(function) || !has_local_linkage(function) || is_kernel(function) ||
      is_address_taken(function))
    return false;
  FOR_EACH_USE (use, function)
    if (LLVMGetCalledFunctionType(LLVMGetUser(use)) != LLVMGlobalGetValueType(function))
      return false;
  return true;
}

static bool passes_pointer_on(LLVMOpcode opcode) {
  return opcode == LLVMGetElementPtr || opcode == LLVMPHI || opcode == LLVMSelect ||
         opcode == LLVMFreeze || opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast;
}

// The node that an operand flows into, if it is one.
static Value receiver(Value user, unsigned index) {
  LLVMOpcode opcode = instruction_opcode(user);
  Value callee = opcode == LLVMCall ? called_function(user) : NULL;
  if (callee)
    return index < MIN(LLVMCountParams(callee), LLVMGetNumArgOperands(user))
               ? LLVMGetParam(callee, index)
               : NULL;
  return opcode == LLVMRet ? function_around(user) : passes_pointer_on(opcode) ? user : NULL;
}

static void flow_into(Inference *inference, Value user) {
  for (unsigned i = 0; i < operand_count(user); i++) {
    Value given = operand(user, i), node = receiver(user, i);
    if (!node || !is_pointer(type_of(given)))
      continue;
    unsigned space = space_of(inference, given);
    bool is_placeless =
        LLVMIsAGetElementPtrInst(user) && is_constant_value(given) && space == UNDECIDED;
    flow(inference, node, is_placeless ? SPACE_GENERIC : space);
  }
}

// A phi may have very many operands, of which only one has changed.
static void propagate(Inference *inference) {
  while (inference->pending.count) {
    Value node = POP(&inference->pending);
    unsigned space = space_of_node(inference, node);
    FOR_EACH_USE (use, node) {
      Value user = LLVMGetUser(use);
      if (LLVMIsAFunction(node) || LLVMIsAPHINode(user))
        flow(inference, user, space);
      else
        flow_into(inference, user);
    }
  }
}

static void list_nodes(Inference *inference) {
  FOR_EACH_FUNCTION (function, inference->ir->module) {
    if (!has_known_calls(function))
      continue;
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
      if (is_generic(type_of(LLVMGetParam(function, i))))
        add_node(inference, LLVMGetParam(function, i));
    if (!is_generic(LLVMGetReturnType(LLVMGlobalGetValueType(function))))
      continue;
    add_node(inference, function);
    FOR_EACH_USE (use, function)
      add_node(inference, LLVMGetUser(use));
  }
  FOR_EACH_FUNCTION (function, inference->ir->module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (is_generic(type_of(instruction)) && passes_pointer_on(instruction_opcode(instruction)))
          add_node(inference, instruction);
}

static void find_spaces(Inference *inference) {
  list_nodes(inference);
  FOR_EACH_FUNCTION (function, inference->ir->module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        flow_into(inference, instruction);
  propagate(inference);
  FOR_EACH (node, &inference->nodes)
    if (space_of_node(inference, *node) == UNDECIDED)
      flow(inference, *node, SPACE_GENERIC);
  propagate(inference);
}

// ---- Rewriting ---------------------------------------------------------------------------------

// Its users get a cast back to generic, which most of them then look through.
static void narrow_node(Ir *ir, Value node, unsigned space) {
  build_before(ir, LLVMIsAArgument(node) ? first_code(LLVMGetParamParent(node))
                                         : first_after_phis(next_in_block(node)));
  Value stand_in = LLVMBuildFreeze(ir->builder, LLVMGetPoison(pointer_type(ir, space)), "");
  LLVMReplaceAllUsesWith(node, build_space_cast(ir, stand_in, SPACE_GENERIC));
  accessor_set_type(node, pointer_type(ir, space));
  replace_instruction(ir, stand_in, node);
}

static Value narrowed(Ir *ir, Value pointer, unsigned space, unsigned depth) {
  Type type = pointer_type(ir, space);
  if (type_of(pointer) == type)
    return pointer;
  if (LLVMIsUndef(pointer) || is_zero(pointer))
    return is_zero(pointer) ? LLVMConstNull(type) : LLVMGetUndef(type);
  if (opcode_of(pointer) == LLVMAddrSpaceCast)
    return operand(pointer, 0);
  ir_check_depth(ir, depth);
  Values parts = operands_of(ir->scratch, pointer, operand_count(pointer));
  parts.items[0] = narrowed(ir, parts.items[0], space, depth + 1);
  return accessor_with_operands(pointer, parts.items, (unsigned)parts.count, type,
                                LLVMGetGEPSourceElementType(pointer));
}

// Once the nodes have been narrowed.
static unsigned evident_space(Value pointer) {
  return space_of(&(Inference){0},
                  LLVMIsAAddrSpaceCastInst(pointer) ? operand(pointer, 0) : pointer);
}

// The space in which an instruction can take a generic operand.
static unsigned wanted_space(Value user, unsigned index) {
  LLVMOpcode opcode = instruction_opcode(user);
  unsigned own = evident_space(operand(user, index));
  if (opcode == LLVMAddrSpaceCast)
    return own == address_space(user) ? own : SPACE_GENERIC;
  if (opcode == LLVMICmp) {
    unsigned other = evident_space(operand(user, !index));
    return own == UNDECIDED ? other : other == UNDECIDED || other == own ? own : SPACE_GENERIC;
  }
  if (opcode == LLVMLoad || LLVMIsAMemIntrinsic(user) || (opcode == LLVMStore && index) ||
      ((opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg) && !index))
    return own;
  Value node = receiver(user, index);
  Type type = !node                   ? NULL
              : LLVMIsAFunction(node) ? LLVMGetReturnType(LLVMGlobalGetValueType(node))
                                      : type_of(node);
  bool is_fitting = opcode != LLVMCall || (node && has_local_linkage(called_function(user)));
  return type && is_pointer(type) && is_fitting &&
                 (own == LLVMGetPointerAddressSpace(type) || own == UNDECIDED)
             ? LLVMGetPointerAddressSpace(type)
             : SPACE_GENERIC;
}

static void narrow_operands(Ir *ir, Value user) {
  bool has_changed = false;
  for (unsigned i = 0; i < operand_count(user); i++) {
    unsigned space = is_generic(operand_type(user, i)) ? wanted_space(user, i) : SPACE_GENERIC;
    if (space == SPACE_GENERIC || space == UNDECIDED)
      continue;
    LLVMSetOperand(user, i, narrowed(ir, operand(user, i), space, 0));
    has_changed = true;
  }
  if (has_changed && LLVMIsAMemIntrinsic(user))
    redeclare_callee(ir, user);
}

static void narrow_signature(const Inference *inference, Value function) {
  Ir *ir = inference->ir;
  Type old = LLVMGlobalGetValueType(function), result = LLVMGetReturnType(old);
  Values parameters = parameters_of(ir->scratch, function);
  if (is_node(inference, function))
    result = pointer_type(ir, space_of_node(inference, function));
  Type type = type_of_call(ir, result, parameters.items, parameters.count);
  if (type == old || LLVMIsFunctionVarArg(old))
    return;
  Value twin = retype_function(ir, function, type, (unsigned)parameters.count);
  Values calls = calls_of(ir->scratch, twin);
  FOR_EACH (call, &calls)
    accessor_set_callee(*call, type, twin);
}

static void remove_idle_casts(Ir *ir, Value function) {
  Values instructions = instructions_of(ir->scratch, function);
  FOR_EACH (cast, &instructions) {
    if (LLVMIsAAddrSpaceCastInst(*cast) && operand_type(*cast, 0) == type_of(*cast)) {
      replace_instruction(ir, *cast, operand(*cast, 0));
      *cast = NULL;
    }
  }
  while (instructions.count) {
    Value cast = POP(&instructions);
    if (!cast || !LLVMIsAAddrSpaceCastInst(cast) || LLVMGetFirstUse(cast))
      continue;
    accessor_set_type(cast, operand_type(cast, 0)); // since debug information may still name it
    LLVMReplaceAllUsesWith(cast, operand(cast, 0));
    LLVMInstructionEraseFromParent(cast);
  }
}

void infer_spaces(Program *program) {
  Ir *ir = program->ir;
  Inference inference = {ir};
  Values functions = {0};
  FOR_EACH_FUNCTION (function, ir->module) {
    if (LLVMIsDeclaration(function))
      continue;
    accessor_remove_unreachable_blocks(function);
    PUSH(ir->scratch, &functions, function);
  }
  find_spaces(&inference);
  FOR_EACH (node, &inference.nodes)
    if (!LLVMIsAFunction(*node) && space_of_node(&inference, *node) != SPACE_GENERIC)
      narrow_node(ir, *node, space_of_node(&inference, *node));
  FOR_EACH (function, &functions)
    narrow_signature(&inference, *function);
  FOR_EACH_FUNCTION (function, ir->module)
    FOR_EACH_BLOCK (block, ir->function = function)
      FOR_EACH_INSTRUCTION (instruction, block)
        narrow_operands(ir, ir->at = instruction);
  ir->at = NULL;
  FOR_EACH_FUNCTION (function, ir->module)
    remove_idle_casts(ir, function);
}
