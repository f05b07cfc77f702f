// Checks types against the pattern of an operation.
#include "mapping/builtins/handles.h"
#include "mapping/builtins/patterns.h"

bool gives_truth(Operation operation) {
  static const OperationRange ranges[] = {
      {OP(Any), OP(Unordered)},
      {OP(GroupAll), OP(GroupAny)},
      {OP(IsValidReserveId), OP(IsValidReserveId)},
      {OP(IsValidEvent), OP(IsValidEvent)},
      {OP(AtomicFlagTestAndSet), OP(AtomicFlagTestAndSet)},
      {OP(GroupNonUniformElect), OP(GroupNonUniformAllEqual)},
      {OP(GroupNonUniformInverseBallot), OP(GroupNonUniformBallotBitExtract)},
  };
  return find_range(operation, ranges, COUNT_OF(ranges));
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

typedef struct {
  const Ir *ir;
  Operation operation;
  Type result;
} Call;

static bool fits(const Call *call, Slice word, Type type, Type previous) {
  OperandForm form = form_of(word);
  switch (form.kind) {
  case '-':
  case '.':
    return (type == call->ir->void_type) == (form.kind == '-');
  case '=':
    return type == call->result;
  case '^':
    return type == previous;
  case '*':
    return is_pointer(type);
  case '%':
    return handle_fits(slice_from(word, 1), type);
  default: {
    Lanes given = lanes_of(call->operation, type);
    Lanes result = lanes_of(call->operation, call->result);
    return lane_fits(call->ir, form.kind, given.lane, result.lane) &&
           count_fits(form.detail, type, given.lanes, result.lanes);
  }
  }
}

void reject_operand_type(Ir *ir, Operation operation, size_t index, Type type) {
  ir_reject(ir, "operand %zu of %s can't have the type '%s' here", index + 1,
            operation_entry(operation)->name, ir_type_text(ir, type));
}

void reject_result_type(Ir *ir, Operation operation, Type type) {
  ir_reject(ir, "the result of %s can't have the type '%s' here", operation_entry(operation)->name,
            ir_type_text(ir, type));
}

void check_pattern(Ir *ir, Operation operation, Type result, Values operands) {
  const char *pattern = pattern_of(operation);
  const Call call = {ir, operation, result};
  Slice words = slice_of(pattern + (*pattern == '!'));
  if (!fits(&call, slice_take_until(&words, ' '), result, NULL))
    reject_result_type(ir, operation, result);
  for (size_t i = 0; i < operands.count; i++)
    if (!fits(&call, operand_word(pattern, i), type_of(operands.items[i]),
              i ? type_of(operands.items[i - 1]) : NULL))
      reject_operand_type(ir, operation, i, type_of(operands.items[i]));
}

void check_operation_types(Ir *ir, Value call, Operation operation) {
  const SpirvEntry *entry = operation_entry(operation);
  Values operands = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  SpirvCursor cursor;
  spirv_cursor_start(&cursor, entry->operands);
  size_t given = operands.count + spirv_has_result_type(entry) + spirv_has_result(entry);
  while (given && !spirv_cursor_may_end(&cursor)) {
    spirv_cursor_next(&cursor);
    given--;
  }
  if (!spirv_cursor_may_end(&cursor))
    ir_reject(ir, "%s takes more than %zu arguments", entry->name, operands.count);
  if (!pattern_of(operation))
    ir_refuse(ir, "a call can't stand for the instruction %s", entry->name);
  Type result = type_of(call);
  bool is_truth = gives_truth(operation) && is_integer(lane_type(result));
  check_pattern(ir, operation, is_truth ? shaped_like(result, ir->i1) : result, operands);
}
