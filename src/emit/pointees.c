// Chooses what each opaque pointer points to. A choice is only a preference: every use converts a
// pointer that doesn't suit it, so a poor choice costs a bitcast and never validity.
//
// Pointers fall into classes, by union-find, that share a pointee.
//  - Allocas, variables, addresses and settled signatures seed their class.
//  - Phis, selects and casts merge classes, unless both already have different pointees.
//  - An access gives its type to a class that has none.
//  - A class through which pointers are loaded or stored has an inner class for those, so that
//    types flow through the stack slots of unoptimized code.
// Pointers inside aggregates always point to bytes, which keeps every type finite.
#include "emit/pointees.h"
#include "llvm/metadata.h"

typedef struct PointerClass {
  uint32_t parent;
  Id pointee;     // 0 if unknown
  uint32_t inner; // else, the class of the pointers that are stored there, or 0
  unsigned inner_space;
} PointerClass;

enum { DEEPEST_POINTER = 4 };

static PointerClass *class_at(const Emitter *emitter, uint32_t index) {
  return &emitter->body.class_list.items[index];
}

static uint32_t new_class(Emitter *emitter) {
  uint32_t index = (uint32_t)emitter->body.class_list.count;
  PUSH(emitter->ir->scratch, &emitter->body.class_list, (PointerClass){.parent = index});
  return index;
}

static uint32_t root_of(const Emitter *emitter, uint32_t index) {
  while (class_at(emitter, index)->parent != index) {
    PointerClass *class = class_at(emitter, index);
    index = class->parent = class_at(emitter, class->parent)->parent;
  }
  return index;
}

static void prefer(Emitter *emitter, uint32_t index, Id pointee) {
  PointerClass *class = class_at(emitter, root_of(emitter, index));
  if (!class->pointee && !class->inner)
    class->pointee = pointee;
}

Type indexed_type(Value address) {
  Type type = LLVMGetGEPSourceElementType(address);
  for (unsigned i = 2, count = operand_count(address); i < count; i++)
    type = member_type(type, is_struct(type) ? LLVMConstIntGetZExtValue(operand(address, i)) : 0);
  return type;
}

// The pointee that a value's definition fixes, or 0.
static Id fixed_pointee(Emitter *emitter, Value pointer) {
  switch (opcode_of(pointer)) {
  case LLVMAlloca: {
    Type type = LLVMGetAllocatedType(pointer);
    return is_pointer(type) ? 0 : type_id(emitter, type);
  }
  case LLVMGetElementPtr:
    return type_id(emitter, indexed_type(pointer));
  case LLVMCall: {
    Value callee = called_function(pointer);
    const Symbol *symbol = callee ? symbol_of(emitter, callee) : NULL;
    Id pointee = symbol && symbol->function_type ? pointee_of(emitter, symbol->self.type) : 0;
    return pointee && pointee != any_pointee(emitter) ? pointee : 0;
  }
  default:
    return LLVMIsAGlobalVariable(pointer) ? type_id(emitter, LLVMGlobalGetValueType(pointer)) : 0;
  }
}

static uint32_t class_of(Emitter *emitter, Value pointer);

static bool is_pointer_slot(Value pointer) {
  return as_alloca(pointer) && is_pointer(LLVMGetAllocatedType(pointer));
}

// Most pointers of unoptimized code come straight from a slot, and need no class of their own.
static uint32_t class_in_slot(Emitter *emitter, Value load) {
  uint32_t slot = class_of(emitter, operand(load, 0));
  if (!class_at(emitter, slot)->inner) {
    uint32_t held = new_class(emitter);
    if (class_at(emitter, slot)->pointee)
      return held;
    class_at(emitter, slot)->inner = held;
    class_at(emitter, slot)->inner_space = address_space(load);
  }
  return root_of(emitter, class_at(emitter, slot)->inner);
}

static uint32_t class_of(Emitter *emitter, Value pointer) {
  if (instruction_opcode(pointer) == LLVMLoad && is_pointer_slot(operand(pointer, 0)))
    return class_in_slot(emitter, pointer);
  if (LLVMIsAConstantPointerNull(pointer) || LLVMIsUndef(pointer))
    return new_class(emitter);
  uint32_t index = (uint32_t)map_get(&emitter->body.classes, KEY(pointer)).number;
  if (index)
    return root_of(emitter, index);
  Id pointee = fixed_pointee(emitter, pointer);
  index = new_class(emitter);
  class_at(emitter, index)->pointee = pointee;
  map_put_number(emitter->ir->scratch, &emitter->body.classes, KEY(pointer), index);
  return index;
}

static void merge(Emitter *emitter, uint32_t first, uint32_t second) {
  while (first && second) {
    PointerClass *kept = class_at(emitter, root_of(emitter, first));
    PointerClass *joined = class_at(emitter, root_of(emitter, second));
    if (!kept->pointee && !kept->inner) {
      kept->parent = joined->parent;
      return;
    }
    bool is_free = !joined->pointee && !joined->inner;
    if (kept == joined || (!is_free && (kept->pointee != joined->pointee ||
                                        kept->inner_space != joined->inner_space)))
      return;
    joined->parent = kept->parent;
    first = kept->inner;
    second = joined->inner;
  }
}

static void merge_values(Emitter *emitter, Value first, Value second) {
  uint32_t first_class = class_of(emitter, first);
  merge(emitter, first_class, class_of(emitter, second));
}

// Most accesses go through a pointer that is already settled, which needs no class.
static bool is_settled(Value pointer) {
  return as_alloca(pointer) || LLVMIsAGetElementPtrInst(pointer) || is_constant_value(pointer);
}

static void prefer_type(Emitter *emitter, Value pointer, Type pointee) {
  if (!is_settled(pointer)) {
    Id type = type_id(emitter, pointee);
    prefer(emitter, class_of(emitter, pointer), type);
  }
}

static void note_access(Emitter *emitter, Value access, Value pointer, Value value) {
  Type type = type_of(value);
  if ((!is_pointer(type) && is_settled(pointer)) ||
      alignment_of(access) < natural_alignment(emitter, type))
    return;
  if (!is_pointer(type)) {
    prefer_type(emitter, pointer, type);
    return;
  }
  uint32_t held = class_of(emitter, value);
  PointerClass *slot = class_at(emitter, class_of(emitter, pointer));
  if (slot->inner) {
    merge(emitter, slot->inner, held);
  } else if (!slot->pointee) {
    slot->inner = held;
    slot->inner_space = LLVMGetPointerAddressSpace(type);
  }
}

// Bytes are what a signature has where it can't promise more.
static void prefer_settled(Emitter *emitter, Value pointer, Id parameter_type) {
  if (pointee_of(emitter, parameter_type) != any_pointee(emitter))
    prefer(emitter, class_of(emitter, pointer), pointee_of(emitter, parameter_type));
}

static void note_call(Emitter *emitter, Value call) {
  Value function = called_function(call);
  if (!function)
    return;
  const Callee *callee = classify(emitter->callees, function);
  const Symbol *symbol = callee->kind == CALLEE_FUNCTION ? symbol_of(emitter, function) : NULL;
  for (unsigned i = 0, count = LLVMGetNumArgOperands(call); i < count; i++) {
    Value argument = operand(call, i);
    if (!is_pointer(type_of(argument)))
      continue;
    if (symbol && i < symbol->parameters.count)
      prefer_settled(emitter, argument, symbol->parameters.items[i]);
    else if (callee_pointee(callee, i))
      prefer_type(emitter, argument, callee_pointee(callee, i));
  }
}

static void note_instruction(Emitter *emitter, Value function, Value instruction) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  switch (opcode) {
  case LLVMLoad:
    if (!is_pointer(type_of(instruction)) || !is_pointer_slot(operand(instruction, 0)))
      note_access(emitter, instruction, operand(instruction, 0), instruction);
    break;
  case LLVMStore:
    note_access(emitter, instruction, operand(instruction, 1), operand(instruction, 0));
    break;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    note_access(emitter, instruction, operand(instruction, 0), operand(instruction, 1));
    break;
  case LLVMGetElementPtr:
    // A byte offset says nothing about what is there.
    if (LLVMGetGEPSourceElementType(instruction) != emitter->ir->i8)
      prefer_type(emitter, operand(instruction, 0), LLVMGetGEPSourceElementType(instruction));
    break;
  case LLVMCall:
    note_call(emitter, instruction);
    break;
  case LLVMRet:
    if (operand_count(instruction) && is_pointer(operand_type(instruction, 0)))
      merge_values(emitter, function, operand(instruction, 0));
    break;
  case LLVMPHI:
  case LLVMSelect:
  case LLVMFreeze:
  case LLVMAddrSpaceCast:
    if (is_pointer(type_of(instruction)))
      for (unsigned i = opcode == LLVMSelect; i < operand_count(instruction); i++)
        merge_values(emitter, instruction, operand(instruction, i));
    break;
  default:
    break;
  }
}

Type declared_pointee(Emitter *emitter, Value function, unsigned index) {
  Ir *ir = emitter->ir;
  LLVMAttributeRef typed = function_attribute(ir, function, index + 1, ATTRIBUTE_BY_VALUE);
  if (!typed)
    typed = function_attribute(ir, function, index + 1, ATTRIBUTE_STRUCT_RETURN);
  if (!typed && is_kernel(function))
    typed = function_attribute(ir, function, index + 1, ATTRIBUTE_BY_REFERENCE);
  if (typed)
    return LLVMGetTypeAttributeValue(typed);
  if (emitter->has_untyped_pointers)
    return NULL;
  Type type = is_kernel(function) ? kernel_argument(emitter, function, index)->pointee
                                  : callee_pointee(classify(emitter->callees, function), index);
  // These names come from source code, and legalization hasn't seen them.
  bool is_legal =
      type && !is_kind(lane_type(type), LLVMBFloatTypeKind) &&
      (!is_vector(type) || target_has_vector(emitter->target, lane_count(type))) &&
      (!is_integer(lane_type(type)) || target_has_integer(emitter->target, lane_bits(ir, type)));
  return is_legal ? type : NULL;
}

static void seed_signature(Emitter *emitter, Value function) {
  const Symbol *symbol = emitter->body.symbol;
  if (symbol->function_type)
    prefer(emitter, class_of(emitter, function), pointee_of(emitter, symbol->self.type));
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    Value parameter = LLVMGetParam(function, i);
    if (!is_pointer(type_of(parameter)))
      continue;
    Type declared = symbol->function_type ? NULL : declared_pointee(emitter, function, i);
    if (declared)
      prefer_type(emitter, parameter, declared);
    else if (symbol->function_type)
      prefer_settled(emitter, parameter, symbol->parameters.items[i]);
  }
}

void infer_pointees(Emitter *emitter, Value function, Blocks blocks) {
  new_class(emitter); // so that no class is 0
  seed_signature(emitter, function);
  size_t count = 0;
  FOR_EACH (block, &blocks) {
    FOR_EACH_INSTRUCTION (instruction, *block) {
      emitter->ir->at = instruction;
      note_instruction(emitter, function, instruction);
      count += type_of(instruction) != emitter->ir->void_type;
    }
  }
  emitter->ir->at = NULL;
  map_reserve(emitter->ir->scratch, &emitter->body.values,
              count + blocks.count + LLVMCountParams(function));
}

static Id class_type(Emitter *emitter, uint32_t index, unsigned space, unsigned depth) {
  PointerClass class = index ? *class_at(emitter, root_of(emitter, index)) : (PointerClass){0};
  Id pointee = class.pointee;
  if (class.inner && depth < DEEPEST_POINTER)
    pointee = class_type(emitter, class.inner, class.inner_space, depth + 1);
  return pointer_type_id(emitter, storage_of_space(emitter, space),
                         pointee && !emitter->has_untyped_pointers ? pointee
                                                                   : any_pointee(emitter));
}

Id inferred_type(Emitter *emitter, Value pointer, unsigned space) {
  return class_type(emitter, (uint32_t)map_get(&emitter->body.classes, KEY(pointer)).number, space,
                    0);
}
