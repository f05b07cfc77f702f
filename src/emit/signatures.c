// Checks a call against the pattern of its operation.
#include "emit/invocation.h"
#include "mapping/builtins/handles.h"

enum { FIRST_EXTENSION_OPCODE = 4096 };

static bool is_extension(Operation operation) {
  return operation_set(operation) == OPERATION_CORE && operation >= FIRST_EXTENSION_OPCODE;
}

typedef struct {
  Type lane;
  unsigned lanes; // 0 for a cooperative matrix
} Lanes;

// SPV_KHR_cooperative_matrix opens conversions and the basic arithmetic to its matrices.
static Lanes lanes_of(Operation operation, Type type) {
  bool takes_matrices =
      (operation >= OP(ConvertFToU) && operation <= OP(FConvert)) ||
      (operation >= OP(Bitcast) && operation <= OP(FDiv)) || operation == OP(MatrixTimesScalar) ||
      operation == OP(VectorExtractDynamic) || operation == OP(VectorInsertDynamic) ||
      (operation >= OP(ConvertFToBF16INTEL) && is_extension(operation));
  if (takes_matrices && handle_component(type) && strstr(LLVMGetTargetExtTypeName(type), "Matrix"))
    return (Lanes){handle_component(type), 0};
  return (Lanes){lane_type(type), lane_count(type)};
}

static bool lane_fits(const Ir *ir, char letter, Type lane, Type result) {
  if (strchr("bwge", letter))
    return lane == (letter == 'b'   ? ir->i1
                    : letter == 'w' ? ir->i32
                    : letter == 'g' ? ir->f32
                                    : result);
  bool is_whole = is_integer(lane) && lane != ir->i1;
  if (letter == 'j' || letter == 'k')
    return is_whole && lane_bits(ir, lane) << (letter == 'k') == lane_bits(ir, result);
  const char *allowing = is_bfloat(lane)  ? "FN"
                         : is_float(lane) ? "fFnNs"
                         : is_whole       ? "iznNs"
                         : lane == ir->i1 ? "s"
                                          : "";
  return strchr(allowing, letter);
}

static bool count_fits(char letter, Type type, unsigned lanes, unsigned of_result) {
  if (lanes == 1 && is_vector(type))
    return false;
  switch (letter) {
  case '\0':
    return lanes == of_result;
  case '?':
    return true;
  case '+':
    return lanes != 1;
  case '<':
    return lanes <= 4;
  case 'x':
    return lanes == 3 || lanes == 4;
  default:
    return lanes == (unsigned)(letter - '0');
  }
}

static bool handle_fits(Slice name, Type type) {
  SpvOp opcode = handle_opcode(type);
  uint32_t access;
  if (opcode == SpvOpNop ||
      !slice_take(&name, spirv_find(&spirv_instructions, opcode)->name + strlen("Type")))
    return false;
  return !name.length || (slice_take_number(&name, &access) && handle_number(type, 0) == access);
}

static bool fits(const Invocation *invocation, Slice word, Type type, Type previous) {
  OperandForm form = form_of(word);
  switch (form.kind) {
  case '-':
  case '.':
    return (type == invocation->ir->void_type) == (form.kind == '-');
  case '=':
    return type == invocation->result;
  case '^':
    return type == previous;
  case '*':
    return is_pointer(type);
  case '%':
    return handle_fits(slice_from(word, 1), type);
  default: {
    Lanes given = lanes_of(invocation->operation, type);
    Lanes result = lanes_of(invocation->operation, invocation->result);
    return lane_fits(invocation->ir, form.kind, given.lane, result.lane) &&
           count_fits(form.detail, type, given.lanes, result.lanes);
  }
  }
}

void reject_argument(const Invocation *invocation, size_t index) {
  ir_reject(invocation->ir, "operand %zu of %s can't have the type '%s' here", index + 1,
            invocation->entry->name,
            ir_type_text(invocation->ir, argument_type(invocation, index)));
}

void reject_result(const Invocation *invocation) {
  ir_reject(invocation->ir, "the result of %s can't have the type '%s' here",
            invocation->entry->name, ir_type_text(invocation->ir, invocation->result));
}

static void match(const Invocation *invocation, const char *pattern, CheckedCall *checked) {
  Slice words = slice_of(pattern);
  checked->is_special = slice_take(&words, "!");
  if (!fits(invocation, slice_take_until(&words, ' '), invocation->result, NULL))
    reject_result(invocation);
  for (size_t i = 0; i < invocation->arguments.count; i++) {
    Slice word = operand_word(pattern, i);
    if (!fits(invocation, word, argument_type(invocation, i),
              i ? argument_type(invocation, i - 1) : NULL))
      reject_argument(invocation, i);
    checked->forms[i] = form_of(word);
  }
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
