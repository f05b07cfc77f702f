// Checks a call against the pattern of its operation.
#include "emit/invocation.h"

void reject_argument(const Invocation *invocation, size_t index) {
  reject_operand_type(invocation->ir, invocation->operation, index,
                      argument_type(invocation, index));
}

void reject_result(const Invocation *invocation) {
  reject_result_type(invocation->ir, invocation->operation, invocation->result);
}

static void match(const Invocation *invocation, const char *pattern, CheckedCall *checked) {
  check_pattern(invocation->ir, invocation->operation, invocation->result, invocation->arguments);
  checked->is_special = *pattern == '!';
  for (size_t i = 0; i < invocation->arguments.count; i++)
    checked->forms[i] = form_of(operand_word(pattern, i));
}

const CheckedCall *check_types(Emitter *emitter, const Invocation *invocation) {
  Ir *ir = emitter->ir;
  Type type = LLVMGetCalledFunctionType(invocation->call);
  const CheckedCall *known = map_get(&emitter->checked_calls, KEY(invocation->callee)).pointer;
  // The type tells neither what is returned through a pointer, nor the variable arguments.
  if (known && known->type == type)
    return known;
  bool is_settled = !invocation->first && !LLVMIsFunctionVarArg(type) &&
                    invocation->arguments.count <= LLVMCountParamTypes(type);
  Arena *arena = is_settled ? ir->arena : ir->scratch;
  CheckedCall *checked = NEW(arena, CheckedCall);
  checked->type = type;
  checked->forms = NEW_ARRAY(arena, OperandForm, invocation->arguments.count);
  const char *pattern = pattern_of(invocation->operation);
  if (pattern)
    match(invocation, pattern, checked);
  else if (!is_extension(invocation->operation))
    ir_refuse(ir, "a call can't stand for the instruction %s", invocation->entry->name);
  if (is_settled)
    map_put(ir->arena, &emitter->checked_calls, KEY(invocation->callee), checked);
  return checked;
}
