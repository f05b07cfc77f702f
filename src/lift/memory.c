// Loads, stores, copies and addresses.
#include "lift/decorations.h"
#include "lift/functions.h"
#include "lift/handlers.h"
#include "mapping/decorations/decorations.h"

typedef struct {
  uint32_t mask;
  unsigned alignment; // 0 if not given
} MemoryOperands;

// Reads one set of memory operands, if there is one, and moves the index past it. `access`, unless
// it is NULL, gets the alias scopes.
static MemoryOperands memory_operands(Lifter *lifter, uint32_t *index, Value access) {
  MemoryOperands operands = {0};
  if (*index >= lifter->at->count)
    return operands;
  operands.mask = word_at(lifter, (*index)++);
  if (operands.mask &
      (SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask))
    refuse(lifter, "availability and visibility are of Vulkan's memory model, not of a kernel's");
  if (operands.mask & SpvMemoryAccessAlignedMask)
    operands.alignment = checked_alignment(lifter, word_at(lifter, *index));
  for (uint32_t bits = operands.mask; bits; bits &= bits - 1) {
    for (size_t i = 0; access && i < ALIAS_RELATION_COUNT; i++)
      if ((bits & -bits) == alias_relations[i].mask)
        attach_scopes(lifter, access, alias_relations[i].key, word_at(lifter, *index));
    *index += (uint32_t)spirv_enumerant(KIND_MemoryAccess, bits & -bits)->operands.count;
  }
  return operands;
}

static bool is_packed(Type type) {
  return is_struct(type) && LLVMIsPackedStruct(type);
}

static bool enters_packed_struct(Value address) {
  Type type = LLVMGetGEPSourceElementType(address);
  for (unsigned i = 2; i < operand_count(address) && !is_packed(type); i++)
    type = member_type(type, constant_or(operand(address, i), 0));
  return is_packed(type);
}

// What an access without the Aligned operand may assume: its type's alignment, except within a
// struct that is decorated CPacked. The address of a variable's first member folds to the variable.
static unsigned implied_alignment(const Ir *ir, Value pointer, Type type) {
  unsigned natural = LLVMABIAlignmentOfType(ir->layout, type);
  for (unsigned steps = 0; steps < DEEPEST_NESTING; steps++, pointer = operand(pointer, 0)) {
    Type whole = LLVMIsAGlobalVariable(pointer) ? LLVMGlobalGetValueType(pointer) : NULL;
    if (whole && LLVMTypeIsSized(whole))
      return MIN(natural, LLVMABIAlignmentOfType(ir->layout, whole));
    LLVMOpcode opcode = opcode_of(pointer);
    if (opcode != LLVMGetElementPtr && opcode != LLVMAddrSpaceCast)
      return natural;
    if (opcode == LLVMGetElementPtr && enters_packed_struct(pointer))
      break;
  }
  return 1;
}

// A volatile member makes every access to its struct volatile.
static bool is_volatile_at(Lifter *lifter, uint32_t index) {
  const Definition *pointer = definition_of(lifter, word_at(lifter, index));
  return pointer->is_volatile || (pointer->type->element && pointer->type->element->holds_volatile);
}

static Value with_memory_operands(Lifter *lifter, Value access, uint32_t index) {
  bool is_volatile = is_volatile_at(lifter, 0);
  if (!is_volatile && index + 2 == lifter->at->count &&
      word_at(lifter, index) == SpvMemoryAccessAlignedMask && word_at(lifter, index + 1)) {
    LLVMSetAlignment(access, checked_alignment(lifter, word_at(lifter, index + 1)));
    return access;
  }
  MemoryOperands operands = memory_operands(lifter, &index, access);
  bool is_store = LLVMIsAStoreInst(access);
  if (!operands.alignment)
    operands.alignment = implied_alignment(lifter->ir, operand(access, is_store),
                                           type_of(is_store ? operand(access, 0) : access));
  LLVMSetAlignment(access, operands.alignment);
  LLVMSetVolatile(access, is_volatile || operands.mask & SpvMemoryAccessVolatileMask);
  if (operands.mask & SpvMemoryAccessNontemporalMask)
    attach_node(lifter->ir, access, "nontemporal",
                make_node(lifter->ir, VALUES(constant_i32(lifter->ir, 1))));
  return access;
}

Value lift_load(Lifter *lifter) {
  const Definition *source = definition_of(lifter, word_at(lifter, 0));
  Type type = sized(lifter, result_type(lifter))->llvm;
  if (source->kind == DEFINED_INPUT && source->type->element->llvm == type)
    return read_input(lifter, source);
  return with_memory_operands(
      lifter, LLVMBuildLoad2(lifter->ir->builder, type, pointer_at(lifter, 0), ""), 1);
}

Value lift_store(Lifter *lifter) {
  Value pointer = pointer_at(lifter, 0);
  with_memory_operands(lifter, LLVMBuildStore(lifter->ir->builder, value_at(lifter, 1), pointer),
                       2);
  return NULL;
}

// A second set of operands is the source's, and otherwise the first serves both.
Value lift_memory_copy(Lifter *lifter) {
  enum { TARGET, SOURCE, SIZE, VOLATILITY };
  Ir *ir = lifter->ir;
  Value target = pointer_at(lifter, TARGET), source = pointer_at(lifter, SOURCE), size;
  uint32_t index = SIZE;
  Type type = ir->i8;
  if (lifter->at->opcode == SpvOpCopyMemorySized) {
    size = build_resize(ir, integer_at(lifter, index++), ir->size_type, false);
  } else {
    const TypeInfo *pointee = type_at(lifter, TARGET)->element;
    type = sized(lifter, pointee ? pointee : type_at(lifter, SOURCE)->element)->llvm;
    size = constant(ir->size_type, LLVMStoreSizeOfType(ir->layout, type));
  }
  MemoryOperands to = memory_operands(lifter, &index, NULL);
  MemoryOperands from = index < lifter->at->count ? memory_operands(lifter, &index, NULL) : to;
  Value copy = LLVMBuildMemCpy(
      ir->builder, target, to.alignment ? to.alignment : implied_alignment(ir, target, type),
      source, from.alignment ? from.alignment : implied_alignment(ir, source, type), size);
  bool is_volatile = (to.mask | from.mask) & SpvMemoryAccessVolatileMask ||
                     is_volatile_at(lifter, TARGET) || is_volatile_at(lifter, SOURCE);
  if ((to.mask | from.mask) & ~(SpvMemoryAccessVolatileMask | SpvMemoryAccessAlignedMask))
    ir_warn(ir, "a copy of memory loses its hints, such as Nontemporal");
  LLVMSetOperand(copy, VOLATILITY, constant(ir->i1, is_volatile));
  return NULL;
}

static const TypeInfo *step_into(Lifter *lifter, const TypeInfo *type, Value *index) {
  if (is_kind(type->llvm, LLVMArrayTypeKind) || is_vector(type->llvm))
    return type->element;
  uint64_t member = constant_or(*index, UINT64_MAX);
  expect(lifter, type->opcode == SpvOpTypeStruct && member < type->count,
         "an index doesn't name a member");
  *index = constant_i32(lifter->ir, member);
  return type->members[member];
}

// The untyped forms name the type before the base. The pointer forms have an index more.
Value lift_access_chain(Lifter *lifter) {
  Ir *ir = lifter->ir;
  SpvOp opcode = lifter->at->opcode;
  bool is_untyped = opcode >= SpvOpUntypedAccessChainKHR;
  bool steps_over =
      is_untyped ? opcode >= SpvOpUntypedPtrAccessChainKHR : opcode >= SpvOpPtrAccessChain;
  bool is_in_bounds = opcode == SpvOpInBoundsAccessChain || opcode == SpvOpInBoundsPtrAccessChain ||
                      opcode == SpvOpUntypedInBoundsAccessChainKHR ||
                      opcode == SpvOpUntypedInBoundsPtrAccessChainKHR;
  uint32_t at = is_untyped;
  Value base = pointer_at(lifter, at);
  const TypeInfo *source = sized(lifter, is_untyped ? type_info_of(lifter, word_at(lifter, 0))
                                                    : type_at(lifter, at)->element);
  if (source->opcode == SpvOpTypeCooperativeMatrixKHR && !steps_over && !lifter->is_folding)
    return lift_operation(lifter);
  Value *indexes = NEW_ARRAY(ir->scratch, Value, lifter->at->count);
  unsigned count = 1;
  indexes[0] = steps_over ? integer_at(lifter, ++at) : constant_i32(ir, 0);
  for (const TypeInfo *type = source; ++at < lifter->at->count; count++) {
    indexes[count] = integer_at(lifter, at);
    type = step_into(lifter, type, &indexes[count]);
  }
  Value address = (is_in_bounds ? LLVMBuildInBoundsGEP2 : LLVMBuildGEP2)(ir->builder, source->llvm,
                                                                         base, indexes, count, "");
  definition_of(lifter, lifter->at->result)->is_volatile |= source->holds_volatile;
  return derived_pointer(lifter, is_untyped, address);
}

Value lift_pointer_comparison(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Value left = pointer_at(lifter, 0), right = typed_at(lifter, 1, type_of(left));
  if (lifter->at->opcode != SpvOpPtrDiff)
    return build_compare(ir, lifter->at->opcode == SpvOpPtrEqual ? LLVMIntEQ : LLVMIntNE, left,
                         right);
  const TypeInfo *pointee = type_at(lifter, 0)->element;
  uint64_t size = pointee ? allocated_size(ir, sized(lifter, pointee)->llvm) : 1;
  expect(lifter, result_type(lifter)->opcode == SpvOpTypeInt, "the result must be an integer");
  left = build_bits(ir, left);
  Value bytes = build(ir, LLVMSub, left, build_bits(ir, right));
  return build_resize(ir, build_with(ir, LLVMSDiv, bytes, MAX(size, 1)), result_type(lifter)->llvm,
                      true);
}

// LLVM marks only whole stack variables. Before version 22 it takes their size first.
Value lift_lifetime(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Value slot = as_alloca(pointer_at(lifter, 0));
  uint64_t size = slot ? allocated_size(ir, LLVMGetAllocatedType(slot)) : 0;
  if (!slot || !is_constant_value(operand(slot, 0)) ||
      (word_at(lifter, 1) && word_at(lifter, 1) < size)) {
    ir_warn(ir, "lifetime hints are dropped where they aren't about a whole variable");
    lifter->frame.lacks_lifetime_start |= lifter->at->opcode == SpvOpLifetimeStart;
    return NULL;
  }
  const char *name =
      lifter->at->opcode == SpvOpLifetimeStart ? "llvm.lifetime.start" : "llvm.lifetime.end";
  Value function = LLVMGetIntrinsicDeclaration(
      ir->module, LLVMLookupIntrinsicID(name, strlen(name)), TYPES(type_of(slot)));
  Value arguments[] = {constant(ir->i64, size), slot};
  unsigned count = LLVMCountParams(function);
  PUSH(ir->scratch, &lifter->frame.lifetimes,
       build_call(ir, function, arguments + COUNT_OF(arguments) - count, count));
  return NULL;
}

// Without one of its starts, a variable would be dead where it is used. A mark of poison is void.
void finish_lifetimes(Lifter *lifter) {
  if (!lifter->frame.lacks_lifetime_start)
    return;
  FOR_EACH (mark, &lifter->frame.lifetimes) {
    unsigned last = LLVMGetNumArgOperands(*mark) - 1;
    LLVMSetOperand(*mark, last, LLVMGetPoison(type_of(operand(*mark, last))));
  }
}

// Producers name a pointer, or just its type.
Value lift_size(Lifter *lifter) {
  const Definition *named = definition_of(lifter, word_at(lifter, 0));
  const TypeInfo *pointer = named->kind == DEFINED_TYPE ? named->type : type_at(lifter, 0);
  expect(lifter, pointer->opcode == SpvOpTypePointer && result_type(lifter)->opcode == SpvOpTypeInt,
         "the instruction takes a pointer and gives an integer");
  return constant(result_type(lifter)->llvm,
                  allocated_size(lifter->ir, sized(lifter, pointer->element)->llvm));
}

Value lift_stack(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Type pointer = pointer_type(ir, SPACE_PRIVATE);
  if (lifter->at->opcode == SpvOpSaveMemoryINTEL)
    return build_overloaded(ir, "stacksave", TYPES(pointer), NULL, 0);
  if (lifter->at->opcode == SpvOpRestoreMemoryINTEL)
    return build_intrinsic(ir, "stackrestore", VALUES(typed_at(lifter, 0, pointer)));
  Value array = LLVMBuildArrayAlloca(ir->builder, sized(lifter, result_type(lifter)->element)->llvm,
                                     integer_at(lifter, 0), "");
  unsigned alignment = decorated_alignment(lifter, lifter->at->result);
  if (alignment)
    LLVMSetAlignment(array, alignment);
  return array;
}
