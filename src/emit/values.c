// Ids for LLVM's values: constants, and pointers converted to the type that a use needs.
#include "emit/instructions.h"
#include "mapping/builtins/handles.h"

Words *scratch_words(Emitter *emitter, size_t capacity) {
  Words *words = arena_take(emitter->ir->scratch, sizeof *words);
  *words = (Words){arena_take(emitter->ir->scratch, capacity * sizeof(uint32_t)), 0, capacity};
  return words;
}

static Operand emit_constant_operation(Emitter *emitter, SpvOp opcode, Id type,
                                       const uint32_t *operands, size_t count) {
  if (opcode == SpvOpCompositeConstruct)
    return (Operand){
        builder_intern(&emitter->builder, SpvOpSpecConstantComposite, type, operands, count), type};
  require_instruction(emitter->requirements, opcode, NO_WORDS);
  Words *all = scratch_words(emitter, count + 1);
  add_word(all, opcode);
  words_append(emitter->ir->scratch, all, operands, count);
  return (Operand){
      builder_intern(&emitter->builder, SpvOpSpecConstantOp, type, all->items, all->count), type};
}

Operand emit_value(Emitter *emitter, SpvOp opcode, Id type, const uint32_t *operands,
                   size_t count) {
  if (!emitter->body.code)
    return emit_constant_operation(emitter, opcode, type, operands, count);
  Id id = builder_new_id(&emitter->builder);
  builder_write_result(&emitter->builder, emitter->body.code, opcode, type, id, operands, count);
  return (Operand){id, type};
}

void emit_effect(Emitter *emitter, SpvOp opcode, const uint32_t *operands, size_t count) {
  builder_write(&emitter->builder, emitter->body.code, opcode, operands, count);
}

Operand emit_as_type(Emitter *emitter, Operand value, Id type) {
  return value.type == type ? value : emit_value(emitter, SpvOpBitcast, type, WORDS(value.id));
}

// ---- Constants ---------------------------------------------------------------------------------

// What is computed from addresses goes at the start of the function, where it dominates every use.
typedef struct {
  Words *code;
  Id label;
} Position;

static Position enter_prologue(Emitter *emitter) {
  Position left = {emitter->body.code, emitter->body.label};
  if (left.code)
    emitter->body.code = &emitter->prologue;
  emitter->body.label = 0;
  return left;
}

static void return_to(Emitter *emitter, Position position) {
  emitter->body.code = position.code;
  emitter->body.label = position.label;
}

static Id number_id(Emitter *emitter, Id type, unsigned bits, uint64_t value) {
  if (bits == 1)
    return builder_intern(&emitter->builder, value ? SpvOpConstantTrue : SpvOpConstantFalse, type,
                          NO_WORDS);
  const uint32_t words[] = {(uint32_t)value, (uint32_t)(value >> 32)};
  return builder_intern(&emitter->builder, SpvOpConstant, type, words, bits > 32 ? 2 : 1);
}

static Id whole_number_id(Emitter *emitter, Id type, Value constant) {
  unsigned bits = LLVMGetIntTypeWidth(type_of(constant));
  const uint64_t *words = accessor_integer_words(constant);
  if (bits <= 64)
    return number_id(emitter, type, bits, *words);
  Words *halves = scratch_words(emitter, (bits + 31) / 32);
  while (halves->count < halves->capacity)
    add_word(halves, (uint32_t)(words[halves->count / 2] >> halves->count % 2 * 32));
  return builder_intern(&emitter->builder, SpvOpConstant, type, halves->items, halves->count);
}

Id integer_id(Emitter *emitter, uint32_t value) {
  return number_id(emitter, type_id(emitter, emitter->ir->i32), 32, value);
}

// Reads the elements from LLVM's bytes, which spares it an object for each.
static Id data_id(Emitter *emitter, Value data, Id type) {
  Type element = LLVMGetElementType(type_of(data));
  Id element_type = type_id(emitter, element);
  unsigned bits = lane_bits(emitter->ir, element);
  size_t size;
  const char *bytes = accessor_raw_elements(data, &size);
  Words *elements = scratch_words(emitter, size / (bits / 8));
  for (size_t at = 0; at < size; at += bits / 8) {
    uint64_t value = 0;
    memcpy(&value, bytes + at, bits / 8);
    add_word(elements, number_id(emitter, element_type, bits, value));
  }
  return builder_intern(&emitter->builder, SpvOpConstantComposite, type, elements->items,
                        elements->count);
}

static bool is_placeless(Value pointer) {
  return LLVMIsAConstantPointerNull(pointer) || LLVMIsUndef(pointer);
}

// A constant's members are constants, which a variable isn't but any operation on one is.
static Id member_id(Emitter *emitter, Value member) {
  Id id = plain_id_of(emitter, member);
  Value stripped = strip_pointer_casts(member);
  if (emitter->body.code || !LLVMIsAGlobalVariable(stripped) || id != id_of(emitter, stripped))
    return id;
  return emit_value(emitter, SpvOpBitcast, operand_of(emitter, stripped).type, WORDS(id)).id;
}

static Operand composite_operand(Emitter *emitter, Value composite, Id type, bool *has_address) {
  uint64_t count = member_count(type_of(composite));
  Words *members = scratch_words(emitter, count);
  for (unsigned i = 0; i < count; i++) {
    Value member = LLVMGetAggregateElement(composite, i);
    add_word(members, member_id(emitter, member));
    *has_address |= !map_get(&emitter->constants, KEY(member)).number && !is_placeless(member);
  }
  if (*has_address)
    return emit_value(emitter, SpvOpCompositeConstruct, type, members->items, count);
  return (Operand){
      builder_intern(&emitter->builder, SpvOpConstantComposite, type, members->items, count), type};
}

// A program can do nothing with the null of these handles, and SPIR-V has none.
static bool lacks_null(Type type) {
  SpvOp opcode = is_handle(type) ? handle_opcode(type) : SpvOpNop;
  return opcode == SpvOpTypeImage || opcode == SpvOpTypeSampler ||
         opcode == SpvOpTypeSampledImage || opcode == SpvOpTypePipe ||
         opcode == SpvOpTypePipeStorage;
}

static Operand new_constant(Emitter *emitter, Value constant, bool *has_address) {
  LLVMValueKind kind = LLVMGetValueKind(constant);
  *has_address = kind == LLVMGlobalVariableValueKind || kind == LLVMFunctionValueKind ||
                 kind == LLVMConstantExprValueKind;
  if (kind == LLVMGlobalVariableValueKind) {
    Symbol *symbol = variable_symbol(emitter, constant);
    note_use(emitter, symbol);
    return symbol->self;
  }
  if (kind == LLVMFunctionValueKind)
    return emit_function_address(emitter, constant);
  if (kind == LLVMConstantExprValueKind)
    return emit_instruction(emitter, constant, LLVMGetConstOpcode(constant));
  Type type = type_of(constant);
  Operand result = {.type = value_type_id(emitter, type)};
  if (LLVMIsUndef(constant) || lacks_null(type))
    result.id = builder_intern(&emitter->builder, SpvOpUndef, result.type, NO_WORDS);
  else if (is_integer(type) && kind == LLVMConstantIntValueKind)
    result.id = whole_number_id(emitter, result.type, constant);
  else if (is_float(type) && kind == LLVMConstantFPValueKind)
    result.id = number_id(emitter, result.type, lane_bits(emitter->ir, type),
                          accessor_float_bits(constant));
  else if (is_zero(constant))
    result.id = builder_intern(&emitter->builder, SpvOpConstantNull, result.type, NO_WORDS);
  else if (LLVMIsAConstantDataSequential(constant))
    result.id = data_id(emitter, constant, result.type);
  else if (is_aggregate(type) || is_vector(type))
    return composite_operand(emitter, constant, result.type, has_address);
  else
    ir_refuse(emitter->ir, "SPIR-V can't express the operand %s",
              job_own_message(emitter->ir->job, LLVMPrintValueToString(constant)));
  return result;
}

// One that holds an address is kept with the current function, which must list the variable.
Operand constant_operand(Emitter *emitter, Value constant) {
  uint64_t known = map_get(&emitter->constants, KEY(constant)).number;
  if (known)
    return unpack_operand(known);
  bool has_address;
  Position position = enter_prologue(emitter);
  Operand result = new_constant(emitter, constant, &has_address);
  return_to(emitter, position);
  if (has_address)
    map_put_number(emitter->ir->scratch, &emitter->body.values, KEY(constant),
                   pack_operand(result));
  else
    map_put_number(emitter->ir->arena, &emitter->constants, KEY(constant), pack_operand(result));
  return result;
}

// ---- Pointer conversions -----------------------------------------------------------------------

static bool is_usm(SpvStorageClass storage) {
  return storage == SpvStorageClassDeviceOnlyINTEL || storage == SpvStorageClassHostOnlyINTEL;
}

static Operand change_storage(Emitter *emitter, Operand pointer, SpvStorageClass to) {
  SpvStorageClass from = storage_of(emitter, pointer.type);
  if (from == to)
    return pointer;
  if (from == SpvStorageClassInput || to == SpvStorageClassInput)
    ir_refuse(emitter->ir, "the address of a built-in variable can only be loaded from");
  Id type = pointer_type_id(emitter, to, pointee_of(emitter, pointer.type));
  // Constant memory lies outside the generic address space, but is global memory on a device.
  bool is_constant = from == SpvStorageClassUniformConstant || to == SpvStorageClassUniformConstant;
  bool is_global = is_constant || is_usm(from) || is_usm(to);
  bool is_code = !is_global &&
                 (from == SpvStorageClassCodeSectionINTEL || to == SpvStorageClassCodeSectionINTEL);
  SpvStorageClass via = is_global ? SpvStorageClassCrossWorkgroup : SpvStorageClassGeneric;
  if (!is_code && from != via && to != via)
    return change_storage(emitter, change_storage(emitter, pointer, via), to);
  if (is_constant || is_code) {
    Operand address = emit_value(emitter, SpvOpConvertPtrToU,
                                 type_id(emitter, emitter->ir->size_type), WORDS(pointer.id));
    return emit_value(emitter, SpvOpConvertUToPtr, type, WORDS(address.id));
  }
  SpvOp widening = is_global ? SpvOpPtrCastToCrossWorkgroupINTEL : SpvOpPtrCastToGeneric;
  SpvOp narrowing = is_global ? SpvOpCrossWorkgroupCastToPtrINTEL : SpvOpGenericCastToPtr;
  return emit_value(emitter, to == via ? widening : narrowing, type, WORDS(pointer.id));
}

static Operand convert_pointer(Emitter *emitter, Operand pointer, Id type) {
  Id repointed =
      pointer_type_id(emitter, storage_of(emitter, pointer.type), pointee_of(emitter, type));
  pointer = emit_as_type(emitter, pointer, repointed);
  return change_storage(emitter, pointer, storage_of(emitter, type));
}

// A conversion serves the rest of its block, or the whole function if it is in the prologue.
static Operand cached_conversion(Emitter *emitter, Value value, Operand pointer, Id type) {
  Body *body = &emitter->body;
  uint64_t key = PAIR_KEY(pointer.id, type), known = map_get(&body->casts, key).number;
  if (known && (known >> 32 == body->label || known >> 32 == 0))
    return (Operand){(Id)known, type};
  Position position = {body->code, body->label};
  if (!LLVMIsAInstruction(value))
    enter_prologue(emitter);
  Operand converted = convert_pointer(emitter, pointer, type);
  map_put_number(emitter->ir->scratch, &body->casts, key, PAIR_KEY(body->label, converted.id));
  return_to(emitter, position);
  return converted;
}

Operand pointer_as(Emitter *emitter, Value pointer, Id type) {
  if (is_placeless(pointer)) {
    SpvOp opcode = LLVMIsUndef(pointer) ? SpvOpUndef : SpvOpConstantNull;
    return (Operand){builder_intern(&emitter->builder, opcode, type, NO_WORDS), type};
  }
  Operand actual = operand_of(emitter, pointer);
  return actual.type == type ? actual : cached_conversion(emitter, pointer, actual, type);
}

Operand pointer_to(Emitter *emitter, Value pointer, Id pointee) {
  Operand actual = operand_of(emitter, pointer);
  if (pointee_of(emitter, actual.type) == pointee)
    return actual;
  return pointer_as(emitter, pointer,
                    pointer_type_id(emitter, storage_of(emitter, actual.type), pointee));
}

Operand pointer_in(Emitter *emitter, Value pointer, unsigned space) {
  Id pointee = pointee_of(emitter, operand_of(emitter, pointer).type);
  return pointer_as(emitter, pointer,
                    pointer_type_id(emitter, storage_of_space(emitter, space), pointee));
}

Id id_as(Emitter *emitter, Value value, Id type) {
  return is_pointer(type_of(value)) ? pointer_as(emitter, value, type).id : id_of(emitter, value);
}

Id plain_id_of(Emitter *emitter, Value value) {
  return id_as(emitter, value, type_id(emitter, type_of(value)));
}
