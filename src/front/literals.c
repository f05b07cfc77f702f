#include "front/literals.h"

#include "llvm/build.h"

enum { MOST_STEPS = 1 << 12 }; // which also ends the search where a loop advances the pointer

// The pointer is perhaps this value, or a pointer within it, plus the offset.
typedef struct {
  Value value;
  uint64_t offset;
} Source;

typedef struct {
  Ir *ir;
  VECTOR(Source) sources;
  Map offsets; // of each value, the latest of its sources, from 1
  Literals literals;
} Search;

static void add_source(Search *search, Value value, uint64_t offset) {
  Arena *arena = search->ir->scratch;
  MapValue *latest = map_place(arena, &search->offsets, KEY(value));
  if (latest->number && search->sources.items[latest->number - 1].offset == offset)
    return;
  PUSH(arena, &search->sources, (Source){value, offset});
  latest->number = search->sources.count;
}

static bool has_final_initializer(Value value) {
  if (!LLVMIsAGlobalVariable(value) || !LLVMGetInitializer(value))
    return false;
  LLVMLinkage linkage = LLVMGetLinkage(value);
  return LLVMIsGlobalConstant(value) && !LLVMIsExternallyInitialized(value) &&
         linkage != LLVMWeakAnyLinkage && linkage != LLVMLinkOnceAnyLinkage;
}

static bool read_literal(Search *search, Value variable, uint64_t offset) {
  Ir *ir = search->ir;
  if (!has_final_initializer(variable))
    return false;
  uint64_t size = allocated_size(ir, LLVMGlobalGetValueType(variable));
  Text text = {0};
  for (uint64_t at = offset, byte; at < size; at++) {
    Value loaded = accessor_load_constant(LLVMGetInitializer(variable), ir->i8, at, ir->layout);
    if (!constant_number(loaded, &byte))
      return false;
    if (!byte)
      break;
    PUSH(ir->scratch, &text, (char)byte);
  }
  PUSH(ir->scratch, &search->literals,
       (Literal){variable, offset, {text.count ? text.items : "", text.count}});
  return offset <= size;
}

static bool follow_address(Search *search, Value address, uint64_t offset) {
  Type type = LLVMGetGEPSourceElementType(address);
  for (unsigned i = 1; i < operand_count(address); i++) {
    Value index = operand(address, i);
    if (!as_constant_int(index) || !is_integer(type_of(index)) ||
        lane_bits(search->ir, type_of(index)) > 64)
      return false;
    uint64_t number = (uint64_t)LLVMConstIntGetSExtValue(index);
    offset += i == 1 ? number * allocated_size(search->ir, type)
                     : member_offset(search->ir, type, number);
    type = i == 1 ? type : member_type(type, number);
  }
  add_source(search, operand(address, 0), offset);
  return true;
}

// Follows all that is stored there, unless the slot is used in any other way.
static bool follow_slot(Search *search, Value slot, uint64_t offset) {
  Values addresses = {0};
  PUSH(search->ir->scratch, &addresses, slot);
  while (addresses.count) {
    Value address = POP(&addresses);
    FOR_EACH_USE (use, address) {
      Value user = LLVMGetUser(use);
      if (LLVMIsAAddrSpaceCastInst(user) || LLVMIsABitCastInst(user))
        PUSH(search->ir->scratch, &addresses, user);
      else if (LLVMIsAStoreInst(user) && operand(user, 0) != address &&
               is_pointer(operand_type(user, 0)))
        add_source(search, operand(user, 0), offset);
      else if (!LLVMIsALoadInst(user) &&
               !(as_call(user) &&
                 slice_starts_with(intrinsic_name(called_function(user)), "lifetime.")))
        return false;
    }
  }
  return true;
}

// The limit is for unreachable code, where an address may be its own operand.
static Value base_of(Value pointer) {
  for (unsigned steps = 0; steps < DEEPEST_NESTING; steps++) {
    LLVMOpcode opcode = opcode_of(pointer);
    if (opcode != LLVMGetElementPtr && opcode != LLVMAddrSpaceCast && opcode != LLVMBitCast)
      break;
    pointer = operand(pointer, 0);
  }
  return pointer;
}

static bool follow_load(Search *search, Value load, uint64_t offset) {
  Value memory = base_of(operand(load, 0));
  if (as_alloca(memory))
    return follow_slot(search, memory, offset);
  if (!has_final_initializer(memory))
    return false;
  add_source(search, LLVMGetInitializer(memory), offset);
  return true;
}

static bool follow_parameter(Search *search, Value parameter, uint64_t offset) {
  Value function = LLVMGetParamParent(parameter);
  unsigned index = 0;
  while (LLVMGetParam(function, index) != parameter)
    index++;
  if (!has_local_linkage(function) || is_kernel(function) ||
      function_attribute(search->ir, function, index + 1, ATTRIBUTE_BY_VALUE))
    return false;
  FOR_EACH_USE (use, function) {
    Value call = LLVMGetUser(use);
    if (!as_call(call) || use != LLVMGetOperandUse(call, operand_count(call) - 1) ||
        LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(function))
      return false;
    add_source(search, operand(call, index), offset);
  }
  return true;
}

static bool follow_result(Search *search, Value call, uint64_t offset) {
  Value function = called_function(call);
  if (!function || !has_local_linkage(function) ||
      LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(function))
    return false;
  FOR_EACH_BLOCK (block, function)
    if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
      add_source(search, operand(LLVMGetBasicBlockTerminator(block), 0), offset);
  return true;
}

static bool follow_operands(Search *search, Value user, unsigned first, uint64_t offset) {
  for (unsigned i = first; i < operand_count(user); i++)
    add_source(search, operand(user, i), offset);
  return true;
}

// Tells whether the value is understood.
static bool follow(Search *search, Value value, uint64_t offset) {
  if (LLVMIsAGlobalValue(value))
    return read_literal(search, value, offset);
  if (LLVMIsAArgument(value))
    return follow_parameter(search, value, offset);
  if (is_constant_value(value) && !LLVMIsAConstantExpr(value)) // a table, or else no address
    return follow_operands(search, value, 0, offset);
  switch (opcode_of(value)) {
  case LLVMAddrSpaceCast:
  case LLVMBitCast:
  case LLVMFreeze:
  case LLVMPHI:
    return follow_operands(search, value, 0, offset);
  case LLVMSelect:
    return follow_operands(search, value, 1, offset);
  case LLVMGetElementPtr:
    return follow_address(search, value, offset);
  case LLVMLoad:
    return follow_load(search, value, offset);
  case LLVMCall:
    return follow_result(search, value, offset);
  default:
    return false;
  }
}

Literals find_literals(Ir *ir, Value pointer) {
  Search search = {ir};
  add_source(&search, pointer, 0);
  for (size_t i = 0; i < search.sources.count; i++)
    if (i == MOST_STEPS ||
        !follow(&search, search.sources.items[i].value, search.sources.items[i].offset))
      return (Literals){0};
  return search.literals;
}
