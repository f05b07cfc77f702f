#include "mapping/builtins/from_spirv.h"

#include "mapping/builtins/handles.h"
#include "mapping/builtins/memory_model.h"
#include "mapping/builtins/operations.h"

void namer_init(Namer *namer, Ir *ir, Dialect dialect, const char *atomic_qualifier) {
  *namer = (Namer){.ir = ir, .dialect = dialect, .atomic_qualifier = atomic_qualifier};
  namer->next_row = NEW_ARRAY(ir->arena, uint16_t, builtin_count);
  for (size_t i = builtin_count; i--;) {
    if (builtins[i].backwards == BACK_NEVER ||
        (builtins[i].backwards == BACK_FOR_CL12 && dialect != DIALECT_CL12))
      continue;
    MapValue *first = map_place(ir->arena, &namer->first_rows, builtins[i].operation);
    namer->next_row[i] = (uint16_t)first->number;
    first->number = i + 1;
  }
}

SourceType source_type_of_argument(const Ir *ir, Argument argument, bool is_signed) {
  Type type = type_of(argument.value);
  if (argument.handle || !is_pointer(type))
    return source_type_of(ir, argument.handle ? argument.handle : type, is_signed);
  SourceType source = argument.pointee ? source_type_of(ir, argument.pointee, is_signed)
                                       : (SourceType){.base = BASE_VOID};
  source.is_pointer = true;
  source.space = LLVMGetPointerAddressSpace(type);
  return source;
}

Values values_of(const Ir *ir, const Invoked *invoked) {
  Values values = {NEW_ARRAY(ir->scratch, Value, invoked->count), 0, invoked->count};
  for (; values.count < invoked->count; values.count++)
    values.items[values.count] = invoked->operands[values.count].value;
  return values;
}

Value build_spill(Ir *ir, Value value) {
  Value slot = build_entry_alloca(ir, type_of(value));
  build_store(ir, value, slot, alignment_of(slot));
  return slot;
}

void add_argument(Ir *ir, CallArguments *arguments, Argument argument, bool is_signed) {
  arguments->types[arguments->count] = source_type_of_argument(ir, argument, is_signed);
  arguments->values[arguments->count++] = argument.value;
}

Value call_symbol(Ir *ir, const char *symbol, Type result, const Value *values, size_t count,
                  Effects effects) {
  Value call = build_external_call(ir, symbol, result, values, count);
  Value function = called_function(call);
  const unsigned index = LLVMAttributeFunctionIndex;
  if (LLVMGetNextUse(LLVMGetFirstUse(function)) ||
      LLVMGetAttributeCountAtIndex(function, index) > 1)
    return call;
  if (effects == EFFECTS_NONE) {
    add_attribute(ir, function, index, ATTRIBUTE_MEMORY, 0);
    add_attribute(ir, function, index, ATTRIBUTE_WILL_RETURN, 0);
  } else {
    add_attribute(ir, function, index, ATTRIBUTE_CONVERGENT, 0);
  }
  return call;
}

// clang widens what is narrower than an int, and a library that it built relies on that.
static void mark_extensions(const Ir *ir, Value call, const CallArguments *arguments) {
  for (unsigned i = 0; i < arguments->count; i++) {
    Type type = type_of(arguments->values[i]);
    if (!is_integer(type) || LLVMGetIntTypeWidth(type) >= 32)
      continue;
    Attribute which =
        is_signed_base(arguments->types[i].base) ? ATTRIBUTE_SIGN_EXTEND : ATTRIBUTE_ZERO_EXTEND;
    LLVMAddCallSiteAttribute(call, i + 1,
                             LLVMCreateEnumAttribute(ir->context, ir->attribute_kinds[which], 0));
  }
}

const char *builtin_symbol(const Namer *namer, const char *name, const SourceType *parameters,
                           size_t count, const char *atomic_qualifier) {
  SourceType *mapped = NEW_ARRAY(namer->ir->scratch, SourceType, count);
  for (size_t i = 0; i < count; i++) {
    mapped[i] = parameters[i];
    mapped[i].space =
        mapped[i].is_pointer ? mapped_space(namer->spaces, mapped[i].space) : mapped[i].space;
  }
  return mangle(namer->ir->scratch, name, mapped, count, atomic_qualifier);
}

Value build_named_call(Namer *namer, const char *name, Type result, const CallArguments *arguments,
                       Effects effects) {
  Ir *ir = namer->ir;
  const char *symbol = name[0] == '_' ? name
                                      : builtin_symbol(namer, name, arguments->types,
                                                       arguments->count, namer->atomic_qualifier);
  Value call = call_symbol(ir, symbol, result, arguments->values, arguments->count, effects);
  mark_extensions(ir, call, arguments);
  return call;
}

Effects effects_of(const Invoked *invoked) {
  for (size_t i = 0; i < invoked->count; i++)
    if (is_pointer(type_of(invoked->operands[i].value)))
      return EFFECTS_ANY;
  return is_pure_on_numbers(invoked->operation) ? EFFECTS_NONE : EFFECTS_ANY;
}

static bool is_number(Type type) {
  return is_integer(lane_type(type)) || is_float(lane_type(type));
}

Value build_reshaped(Ir *ir, Value value, Type type, bool is_signed) {
  Type from = type_of(value);
  if (!is_number(from) || !is_number(type) ||
      is_float(lane_type(from)) != is_float(lane_type(type)))
    return NULL;
  if (lane_count(from) != lane_count(type)) {
    Value *lanes = NEW_ARRAY(ir->scratch, Value, lane_count(type));
    for (unsigned i = 0; i < lane_count(type); i++)
      lanes[i] = i < lane_count(from) ? build_lane(ir, value, i) : LLVMConstNull(lane_type(from));
    value = build_vector(ir, shaped_like(type, lane_type(from)), lanes);
  }
  return is_float(lane_type(type)) ? LLVMBuildFPCast(ir->builder, value, type, "")
                                   : build_resize(ir, value, type, is_signed);
}

// ---- Whether a row fits ------------------------------------------------------------------------

// One row, being tried on one operation.
typedef struct {
  Namer *namer;
  const Invoked *invoked;
  const Builtin *row;
  Signature signature;
  NameParts parts;
  Step steps[MOST_SLOTS];
  size_t step_count;
} Attempt;

static bool is_signed_letter(char letter) {
  return !strchr("uUwz", letter);
}

static bool is_opencl_number(const Ir *ir, char letter, Type type) {
  unsigned lanes = lane_count(type);
  return is_number(type) && !is_bfloat(type) && (lanes <= 4 || lanes == 8 || lanes == 16) &&
         (lanes > 1 || !is_vector(type)) && source_type_of(ir, type, true).base > BASE_BOOL &&
         letter_allows(letter, source_type_of(ir, type, is_signed_letter(letter)));
}

static bool fits_slot(const Attempt *attempt, Slot slot, Argument argument) {
  const Ir *ir = attempt->namer->ir;
  Type type = type_of(argument.value);
  if (slot.is_pointer) {
    if (!is_pointer(type) || argument.handle)
      return false;
    unsigned space = LLVMGetPointerAddressSpace(type);
    if (slot.qualifiers == QUALIFIER_VOLATILE && space != SPACE_GLOBAL && space != SPACE_LOCAL)
      return false;
    return slot.letter == 'v' || is_handle_letter(slot.letter) ||
           (argument.pointee && is_opencl_number(ir, slot.letter, argument.pointee));
  }
  if (slot.letter == 'm')
    return argument.handle && handle_opcode(argument.handle) == SpvOpTypeImage;
  if (is_handle_letter(slot.letter))
    return argument.handle == letter_handle_type(ir, slot.letter);
  return is_opencl_number(ir, slot.letter, type) || (slot.letter == 'n' && type == ir->i1);
}

// A prefetch has a size in bytes, where its name has an element and a number of lanes.
static bool fits_block(Attempt *attempt, uint64_t bytes) {
  Type element = attempt->invoked->operands[0].pointee;
  unsigned size = lane_bits(attempt->namer->ir, element) / 8;
  uint64_t lanes = bytes / size, most_lanes = size <= 2 ? 16 : 8;
  attempt->parts.element_bits = 8 * size;
  attempt->parts.type.lanes = lanes > 1 ? (unsigned)lanes : 0;
  return !is_vector(element) && lanes * size == bytes && lanes <= most_lanes &&
         __builtin_popcountll(lanes) == 1;
}

static bool fits_step(Attempt *attempt, Step step, Argument argument) {
  Type type = type_of(argument.value);
  uint64_t number = constant_or(argument.value, UINT64_MAX);
  switch ((StepKind)step.kind) {
  case STEP_ARGUMENT:
  case STEP_SPLAT:
    return fits_slot(attempt, attempt->signature.parameters[step.argument], argument);
  case STEP_TRUTH:
    return type == attempt->namer->ir->i1;
  case STEP_GATHER:
    return is_integer(lane_type(type)) &&
           step.argument + lane_count(type) <= attempt->signature.count;
  case STEP_SCOPE:
  case STEP_ORDER:
  case STEP_FENCE:
  case STEP_IMPLIED:
    return is_integer(type);
  case STEP_CONSTANT:
    return number == step.value;
  case STEP_LANES:
    return number == lane_count(attempt->invoked->result);
  case STEP_ROUNDING:
    attempt->parts.is_rounded = true;
    attempt->parts.rounding = (SpvFPRoundingMode)number;
    return number <= SpvFPRoundingModeRTN;
  case STEP_GROUP_OPERATION:
    attempt->parts.group_operation = (SpvGroupOperation)number;
    return number <= SpvGroupOperationExclusiveScan;
  case STEP_BLOCK_BYTES:
    return fits_block(attempt, number);
  default:
    return false;
  }
}

// A block transfer of uints may leave its element out of the name, except that clang declares only
// the long form for media blocks, and for writing to an image that is read-only.
static bool must_name_element(const Attempt *attempt) {
  const Invoked *invoked = attempt->invoked;
  return strstr(attempt->row->name, "media") ||
         (invoked->operation == OP(SubgroupImageBlockWriteINTEL) &&
          handle_number(invoked->operands[0].handle, IMAGE_ACCESS) == SpvAccessQualifierReadOnly);
}

// The marks in the name describe the data: the result, or else the last number that is passed.
static Type data_type(const Attempt *attempt) {
  const Invoked *invoked = attempt->invoked;
  Type data = invoked->result;
  for (size_t i = 0; is_kind(invoked->result, LLVMVoidTypeKind) && i < attempt->step_count; i++) {
    Slot given = attempt->signature.parameters[attempt->steps[i].argument];
    if (attempt->steps[i].kind == STEP_ARGUMENT && !given.is_pointer && strchr("fnu", given.letter))
      data = type_of(invoked->operands[i].value);
  }
  return data;
}

static bool fits_result(Attempt *attempt) {
  const Ir *ir = attempt->namer->ir;
  Slot slot = attempt->signature.result;
  Type result = attempt->invoked->result, data = data_type(attempt);
  if (data != ir->void_type)
    attempt->parts.type = source_type_of(ir, data, is_signed_letter(slot.letter));
  if (strchr(attempt->row->name, '#') && !is_vector(data))
    return false;
  if (is_number(data) && (lane_bits(ir, data) != 32 || must_name_element(attempt)))
    attempt->parts.element_bits = lane_bits(ir, data);
  if (slot.is_pointer || is_handle_letter(slot.letter))
    return is_pointer(result);
  if (slot.letter == 'v' || slot.letter == 'b' || attempt->row->result == RESULT_TRUTH)
    return result == (slot.letter == 'v' ? ir->void_type : ir->i1);
  if (attempt->row->backwards == BACK_FOR_CL12) // of the atomics, only the atom_ names take 64 bits
    return result == (slot.letter == 'f' ? ir->f32 : slot.letter == 'd' ? ir->i32 : ir->i64);
  if (strchr("dwz", slot.letter))
    return is_integer(result);
  return is_opencl_number(ir, slot.letter, result) || (slot.letter == 'n' && result == ir->i1);
}

static bool fits(Attempt *attempt) {
  const Builtin *row = attempt->row;
  bool is_plain = row->steps[0].kind == STEP_END;
  for (size_t i = 0; is_plain ? i < attempt->signature.count : i < MOST_STEPS && row->steps[i].kind;
       i++)
    attempt->steps[attempt->step_count++] =
        is_plain ? (Step){STEP_ARGUMENT, (uint8_t)i, 0} : row->steps[i];
  if (attempt->step_count != attempt->invoked->count)
    return false;
  for (size_t i = 0; i < attempt->step_count; i++)
    if (!fits_step(attempt, attempt->steps[i], attempt->invoked->operands[i]))
      return false;
  return fits_result(attempt);
}

// ---- The call ----------------------------------------------------------------------------------

static void undo_step(const Attempt *attempt, Step step, Argument operand, Argument *arguments) {
  Ir *ir = attempt->namer->ir;
  Argument *argument = &arguments[step.argument];
  Value value = operand.value;
  switch ((StepKind)step.kind) {
  case STEP_ARGUMENT:
  case STEP_SPLAT:
  case STEP_TRUTH:
    *argument = operand;
    break;
  case STEP_GATHER:
    for (unsigned i = 0; i < lane_count(type_of(value)); i++)
      argument[i].value = build_lane(ir, value, i);
    break;
  case STEP_SCOPE:
    argument->value = build_scope(ir, TO_OPENCL, value);
    break;
  case STEP_ORDER:
    argument->value = build_opencl_order(ir, value);
    break;
  case STEP_FENCE:
    argument->value = build_fence_bits(ir, TO_OPENCL, value);
    if (attempt->signature.parameters[step.argument + 1].letter == 'o')
      argument[1].value = build_opencl_order(ir, value);
    break;
  default:
    break;
  }
}

// OpenCL C 1.2 has no generic address space, and of its builtins only this one has gained it since.
static bool wants_generic(const Attempt *attempt, Slot slot) {
  if (attempt->row->operation == OP(GroupWaitEvents) && attempt->namer->dialect == DIALECT_CL12)
    return false;
  return slot.is_generic || slot.qualifiers & QUALIFIER_ATOMIC;
}

static void pass_in_slot(const Attempt *attempt, Slot slot, Argument argument,
                         CallArguments *call) {
  Ir *ir = attempt->namer->ir;
  bool is_signed =
      slot.letter == '=' ? !is_unsigned_base(call->types[0].base) : is_signed_letter(slot.letter);
  if (slot.is_pointer) {
    if (wants_generic(attempt, slot))
      argument.value = build_space_cast(ir, argument.value, SPACE_GENERIC);
    if (slot.letter == 'v' || is_handle_letter(slot.letter))
      argument.pointee = letter_handle_type(ir, slot.letter);
  } else if (type_of(argument.value) == ir->i1) {
    argument.value = build_resize(ir, argument.value, ir->i32, false);
  } else if (strchr("dwz", slot.letter)) {
    unsigned bits = slot.letter == 'z' ? lane_bits(ir, ir->size_type) : 32;
    argument.value = build_resize_lanes(ir, argument.value, bits, is_signed);
  }
  add_argument(ir, call, argument, is_signed);
  SourceType *type = &call->types[call->count - 1];
  type->qualifiers = slot.qualifiers;
  if (slot.letter == 'o' || slot.letter == 'c')
    *type = (SourceType){.base = BASE_NAMED,
                         .name = slice_of(slot.letter == 'o' ? "memory_order" : "memory_scope")};
}

static Value convert_result(const Attempt *attempt, Value value) {
  Ir *ir = attempt->namer->ir;
  Type result = attempt->invoked->result;
  ResultStep step = attempt->row->result;
  if (result == ir->i1 && type_of(value) != ir->i1)
    return build_compare_with(ir, LLVMIntNE, value, 0);
  if (step == RESULT_FENCE_FLAGS)
    value = build_fence_bits(ir, TO_SPIRV, value);
  else if (step == RESULT_CHANNEL_ORDER || step == RESULT_CHANNEL_TYPE)
    value = build_with(ir, LLVMSub, value, first_channel(step));
  return is_integer(result) ? build_resize(ir, value, result, false) : value;
}

static Value call_row(const Attempt *attempt, const Argument *arguments, Type result) {
  Ir *ir = attempt->namer->ir;
  CallArguments call = {.count = 0};
  for (size_t i = 0; i < attempt->signature.count && arguments[i].value; i++)
    pass_in_slot(attempt, attempt->signature.parameters[i], arguments[i], &call);
  char letter = attempt->signature.result.letter;
  if (strchr("dwz", letter) || (result == ir->i1 && letter != 'b'))
    result = letter == 'z' ? ir->size_type : ir->i32;
  return build_named_call(attempt->namer,
                          name_from_parts(ir->scratch, attempt->row->name, &attempt->parts), result,
                          &call, effects_of(attempt->invoked));
}

// The builtin takes the expected value through a pointer, and leaves the original there.
static Value call_compare_exchange(const Attempt *attempt, Argument *arguments) {
  enum { EXPECTED = 1 };
  Ir *ir = attempt->namer->ir;
  Type type = type_of(arguments[EXPECTED].value);
  Value slot = build_spill(ir, arguments[EXPECTED].value);
  arguments[EXPECTED] = (Argument){.value = slot, .pointee = type};
  call_row(attempt, arguments, ir->i1);
  return build_load(ir, type, slot, alignment_of(slot));
}

static Value try_row(Namer *namer, const Invoked *invoked, const Builtin *row) {
  Attempt attempt = {namer, invoked, row, read_signature(row), invoked->parts};
  Signature full = attempt.signature;
  bool is_exchange = row->family == FAMILY_COMPARE_EXCHANGE;
  if (is_exchange) // what the instruction has in place of the builtin's pointer and result
    attempt.signature.result = attempt.signature.parameters[1] = (Slot){.letter = 'i'};
  if ((row->family != FAMILY_REGULAR && !is_exchange) || !fits(&attempt))
    return NULL;
  attempt.signature = full;
  Argument arguments[MOST_SLOTS] = {0};
  for (size_t i = 0; i < attempt.step_count; i++)
    undo_step(&attempt, attempt.steps[i], invoked->operands[i], arguments);
  return is_exchange ? call_compare_exchange(&attempt, arguments)
                     : convert_result(&attempt, call_row(&attempt, arguments, invoked->result));
}

// `only` limits the rows to those that are read backwards in that way.
static Value try_rows(Namer *namer, const Invoked *invoked, Backwards only) {
  for (size_t row = map_get(&namer->first_rows, invoked->operation).number; row;
       row = namer->next_row[row - 1]) {
    Value result =
        builtins[row - 1].backwards == only ? try_row(namer, invoked, &builtins[row - 1]) : NULL;
    if (result)
      return result;
  }
  return NULL;
}

// ---- Operations that first become another ------------------------------------------------------

enum { ATOMIC_POINTER, ATOMIC_SCOPE, ATOMIC_SEMANTICS, ATOMIC_VALUE };

static Invoked with_value(Ir *ir, const Invoked *invoked, Operation operation, uint64_t value) {
  Invoked other = {operation, invoked->result, .count = invoked->count + 1};
  other.operands = NEW_ARRAY(ir->scratch, Argument, other.count);
  memcpy(other.operands, invoked->operands, invoked->count * sizeof(Argument));
  other.operands[invoked->count].value = constant(invoked->result, value);
  return other;
}

// OpenCL 1.2's atomics are relaxed, and reach no further than the device.
static bool suits_old_atomic(const Invoked *invoked) {
  const Argument *operands = invoked->operands;
  Value pointer = operands[ATOMIC_POINTER].value;
  bool is_local = is_pointer(type_of(pointer)) && address_space(pointer) == SPACE_LOCAL;
  uint64_t scope = constant_or(operands[ATOMIC_SCOPE].value, SpvScopeCrossDevice);
  uint64_t semantics = constant_or(operands[ATOMIC_SEMANTICS].value, ORDER_BITS);
  if (invoked->operation == OP(AtomicCompareExchange))
    semantics |= constant_or(operands[ATOMIC_SEMANTICS + 1].value, ORDER_BITS);
  return !(semantics & ORDER_BITS) &&
         (is_local || (scope >= SpvScopeDevice && scope <= SpvScopeInvocation));
}

// An atomic builtin orders only the memory that its pointer may reach, so any other that the
// semantics name needs a fence. `sides` are the orders for which it belongs at this place.
static void fence_other_memory(Namer *namer, const Invoked *invoked, uint32_t sides) {
  Ir *ir = namer->ir;
  Value pointer = invoked->operands[ATOMIC_POINTER].value;
  Value semantics = invoked->operands[ATOMIC_SEMANTICS].value;
  if (!is_pointer(type_of(pointer)) || type_of(semantics) != ir->i32)
    return;
  uint32_t own = memory_of_space(address_space(pointer));
  uint32_t others = memory_of_space(SPACE_GENERIC) & ~own;
  uint64_t known;
  if (constant_number(semantics, &known))
    others |= SpvMemorySemanticsImageMemoryMask;
  else
    known = UINT32_MAX;
  sides |= SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask;
  if (!(known & sides) || !(known & others))
    return;
  Argument operands[] = {invoked->operands[ATOMIC_SCOPE], {build_with(ir, LLVMOr, semantics, own)}};
  try_rows(namer, &(Invoked){OP(MemoryBarrier), ir->void_type, .operands = operands, 2},
           BACK_ALWAYS);
}

static Value call_atomic(Namer *namer, const Invoked *invoked) {
  Invoked plain = *invoked;
  if (plain.operation == OP(AtomicCompareExchangeWeak))
    plain.operation = OP(AtomicCompareExchange);
  // OpenCL 1.2 stores by exchanging. It has no load: adding zero would write to read-only memory.
  Invoked old = plain;
  if (old.operation == OP(AtomicStore)) {
    old.operation = OP(AtomicExchange);
    old.result = type_of(old.operands[ATOMIC_VALUE].value);
  }
  bool is_old = namer->dialect == DIALECT_CL12 && suits_old_atomic(&plain);
  Value result = is_old ? try_rows(namer, &old, BACK_FOR_CL12) : NULL;
  if (result)
    return result;
  bool counts_up = plain.operation == OP(AtomicIIncrement);
  if ((counts_up || plain.operation == OP(AtomicIDecrement)) && is_integer(plain.result))
    plain = with_value(namer->ir, invoked, counts_up ? OP(AtomicIAdd) : OP(AtomicISub), 1);
  if (plain.operation != OP(AtomicLoad))
    fence_other_memory(namer, &plain, SpvMemorySemanticsReleaseMask);
  result = try_rows(namer, &plain, BACK_ALWAYS);
  if (result && plain.operation != OP(AtomicStore) && plain.operation != OP(AtomicFlagClear))
    fence_other_memory(namer, &plain, SpvMemorySemanticsAcquireMask);
  return result;
}

// OpenCL 1.2's fences have the work-group's scope, and no flag for images. Both instructions end
// in a scope and semantics.
static bool suits_old_fence(const Invoked *invoked) {
  if (invoked->operation != OP(MemoryBarrier) && invoked->operation != OP(ControlBarrier))
    return false;
  const Argument *last = &invoked->operands[invoked->count - 1];
  return constant_or(last[-1].value, SpvScopeMax) == SpvScopeWorkgroup &&
         !(constant_or(last->value, 0) & SpvMemorySemanticsImageMemoryMask);
}

static Value call_printf(Namer *namer, const Invoked *invoked) {
  Ir *ir = namer->ir;
  Type format = invoked->count ? type_of(invoked->operands[0].value) : NULL;
  if (!format || !is_pointer(format) || invoked->result != ir->i32)
    return NULL;
  Type type = LLVMFunctionType(ir->i32, &format, 1, true);
  Value function = LLVMGetNamedFunction(ir->module, "printf");
  if (!function) {
    function = LLVMAddFunction(ir->module, "printf", type);
    LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
  }
  Values values = values_of(ir, invoked);
  return build_call_as(ir, type, function, values.items, values.count);
}

Value build_opencl_call(Namer *namer, const Invoked *invoked) {
  Operation operation = invoked->operation;
  if (namer->dialect == DIALECT_SPIRV)
    return NULL;
  if (operation == STD(Printf))
    return call_printf(namer, invoked);
  if (lacks_group_overload(namer->ir, invoked))
    return call_group_in_pieces(namer, invoked);
  if (is_atomic_operation(operation))
    return call_atomic(namer, invoked);
  Value result = suits_old_fence(invoked) ? try_rows(namer, invoked, BACK_FOR_CL12) : NULL;
  result = result ? result : try_rows(namer, invoked, BACK_ALWAYS);
  result = result ? result : call_image_builtin(namer, invoked);
  return result ? result : call_enqueue_builtin(namer, invoked);
}
