// Stack variables, addresses, accesses and atomics.
#include "emit/decorations.h"
#include "emit/instructions.h"
#include "emit/logical.h"
#include "emit/pointees.h"
#include "mapping/builtins/memory_model.h"

static Operand emit_variable(Emitter *emitter, Id type, bool is_untyped) {
  check_limit(emitter, ++emitter->body.variable_count, SPIRV_MOST_LOCAL_VARIABLES,
              "variables in a function");
  Id id = builder_new_id(&emitter->builder);
  Operand variable = {
      id, pointer_type_id(emitter, SpvStorageClassFunction, is_untyped ? UNTYPED : type)};
  const uint32_t operands[] = {SpvStorageClassFunction, type};
  builder_write_result(&emitter->builder, &emitter->variables,
                       is_untyped ? SpvOpUntypedVariableKHR : SpvOpVariable, variable.type,
                       variable.id, operands, 1 + is_untyped);
  return variable;
}

Operand emit_temporary(Emitter *emitter, Id type) {
  return emit_variable(emitter, type, false);
}

// An untyped pointer serves any access as it is.
static Operand accessible(Emitter *emitter, Value pointer, Id pointee) {
  return pointer_to(emitter, pointer, emitter->has_untyped_pointers ? UNTYPED : pointee);
}

// Legalization leaves a count only where the memory has to be new each time.
Operand emit_alloca(Emitter *emitter, Value alloca) {
  Type type = LLVMGetAllocatedType(alloca);
  if (is_logical(emitter->target, SPACE_PRIVATE))
    return emit_temporary(emitter, type_id(emitter, type));
  Id held = is_pointer(type) ? pointee_of(emitter, result_type_id(emitter, alloca)) : 0;
  if (!held || !pointee_of(emitter, held))
    held = type_id(emitter, type);
  Operand variable;
  if (as_constant_int(operand(alloca, 0))) {
    // DebugDeclare takes no untyped variable.
    variable = emit_variable(emitter, held, emitter->has_untyped_pointers && !emitter->debug);
  } else if (is_specialization(emitter, operand(alloca, 0)) &&
             !target_prefers(emitter->target, EXTENSION_INTEL_variable_length_array)) {
    Id length = id_of(emitter, operand(alloca, 0));
    variable = emit_temporary(
        emitter, builder_intern(&emitter->builder, SpvOpTypeArray, 0, WORDS(held, length)));
  } else {
    require_extension(emitter->requirements, EXTENSION_INTEL_variable_length_array,
                      "stack memory whose amount is only known at run time");
    Id count = id_of(emitter, operand(alloca, 0));
    variable = emit_value(emitter, SpvOpVariableLengthArrayINTEL,
                          pointer_type_id(emitter, SpvStorageClassFunction, held), WORDS(count));
  }
  builder_decorate(&emitter->builder, variable.id,
                   WORDS(SpvDecorationAlignment, alignment_of(alloca)));
  return variable;
}

Operand emit_address(Emitter *emitter, Value address) {
  if (is_logical(emitter->target, address_space(address)))
    return emit_access_chain(emitter, address);
  unsigned count = operand_count(address);
  static const SpvOp opcodes[2][2] = {
      {SpvOpPtrAccessChain, SpvOpInBoundsPtrAccessChain},
      {SpvOpUntypedPtrAccessChainKHR, SpvOpUntypedInBoundsPtrAccessChainKHR}};
  bool is_untyped = emitter->has_untyped_pointers;
  Type element = LLVMGetGEPSourceElementType(address);
  // An untyped chain's base type can't be a pointer, and only its size matters.
  Id source =
      type_id(emitter, is_untyped && is_pointer(element) ? emitter->ir->size_type : element);
  Operand base = accessible(emitter, operand(address, 0), source);
  if (count == 1)
    return base;
  Words *operands = scratch_words(emitter, (size_t)count + 1);
  if (is_untyped)
    add_word(operands, source);
  add_word(operands, base.id);
  for (unsigned i = 1; i < count; i++)
    add_word(operands, id_of(emitter, operand(address, i)));
  Id type = is_untyped ? base.type
                       : pointer_type_id(emitter, storage_of(emitter, base.type),
                                         type_id(emitter, indexed_type(address)));
  return emit_value(emitter, opcodes[is_untyped][LLVMIsInBounds(address) != 0], type,
                    operands->items, operands->count);
}

Operand emit_space_cast(Emitter *emitter, Value cast) {
  Operand source = operand_of(emitter, operand(cast, 0));
  // A built-in variable is an input, whichever address space a front end reads it through.
  if (storage_of(emitter, source.type) == SpvStorageClassInput)
    return source;
  return pointer_in(emitter, operand(cast, 0), address_space(cast));
}

// Writing to constant memory is undefined, but code that is never run may do it, and SPIR-V allows
// neither that nor an atomic load. Nor has it atomics on Intel's kinds of global memory.
static Id writable(Emitter *emitter, Value pointer, Operand typed) {
  SpvStorageClass actual = storage_of(emitter, typed.type);
  SpvStorageClass storage = writable_storage(emitter, actual);
  if (storage == actual)
    return typed.id;
  return id_as(emitter, pointer,
               pointer_type_id(emitter, storage, pointee_of(emitter, typed.type)));
}

// LLVM's language reference gives the hint one form, the node !{i32 1}. Where the context lacks
// that node, no access need be asked for it.
static bool is_nontemporal(Emitter *emitter, Value access) {
  Body *body = &emitter->body;
  if (!LLVMHasMetadata(access))
    return false;
  if (!body->knows_nontemporal_node)
    body->nontemporal_node = accessor_existing_node(constant_i32(emitter->ir, 1));
  body->knows_nontemporal_node = true;
  return body->nontemporal_node &&
         accessor_attachment(access, emitter->nontemporal_kind) == body->nontemporal_node;
}

static unsigned space_of_access(Value access) {
  return address_space(operand(access, LLVMIsAStoreInst(access) != NULL));
}

static bool is_logical_access(const Emitter *emitter, Value access) {
  return emitter->target->logical_spaces && is_logical(emitter->target, space_of_access(access));
}

static uint32_t physical_mask(Emitter *emitter, Value access) {
  return SpvMemoryAccessAlignedMask | (LLVMGetVolatile(access) ? SpvMemoryAccessVolatileMask : 0) |
         (is_nontemporal(emitter, access) ? SpvMemoryAccessNontemporalMask : 0);
}

// Appends the memory operands, of which logical memory needs none unless the access is volatile.
static size_t add_access_mask(Emitter *emitter, Value access, uint32_t *operands, size_t count) {
  if (is_logical_access(emitter, access) && space_of_access(access) != SPACE_ADDRESS) {
    operands[count] = SpvMemoryAccessVolatileMask;
    return count + (LLVMGetVolatile(access) != 0);
  }
  operands[count] = physical_mask(emitter, access);
  operands[count + 1] = alignment_of(access);
  return count + 2 + add_alias_operands(emitter, access, &operands[count], &operands[count + 2]);
}

// OpenCL's environment leaves a load or store undefined unless it is aligned as its type is,
// whatever its operands say ("Alignment of Types"). A copy of bytes has no such rule, and drivers
// turn the pair back into one access.
static bool is_misaligned(Emitter *emitter, Value access, Type type) {
  return !is_logical_access(emitter, access) &&
         alignment_of(access) < natural_alignment(emitter, type);
}

static Id buffer_for(Emitter *emitter, Id type) {
  MapValue *known = map_place(emitter->ir->scratch, &emitter->body.buffers, type);
  if (!known->number)
    known->number = emit_temporary(emitter, type).id;
  return (Id)known->number;
}

static void copy_bytes(Emitter *emitter, Value access, Type type, Id target, Id source) {
  uint32_t mask = physical_mask(emitter, access);
  Id size = id_of(emitter,
                  constant(emitter->ir->size_type, LLVMStoreSizeOfType(emitter->ir->layout, type)));
  emit_effect(emitter, SpvOpCopyMemorySized,
              WORDS(target, source, size, mask, alignment_of(access)));
}

static Operand emit_misaligned_load(Emitter *emitter, Value load, Id type) {
  Id buffer = buffer_for(emitter, type);
  copy_bytes(emitter, load, type_of(load), buffer,
             pointer_to(emitter, operand(load, 0), any_pointee(emitter)).id);
  return emit_value(emitter, SpvOpLoad, type, WORDS(buffer));
}

static void emit_misaligned_store(Emitter *emitter, Value store, Operand value) {
  Value target = operand(store, 1);
  Id buffer = buffer_for(emitter, value.type);
  emit_effect(emitter, SpvOpStore, WORDS(buffer, value.id));
  copy_bytes(emitter, store, operand_type(store, 0),
             writable(emitter, target, pointer_to(emitter, target, any_pointee(emitter))), buffer);
}

static bool has_workgroup(const Emitter *emitter) {
  const EntryPoint *entry = emitter->body.entry;
  return !entry || entry->stage >= SpvExecutionModelGLCompute;
}

// A wider scope is always right. The "Validation Rules" of OpenCL's SPIR-V environment allow no
// atomic at Invocation scope, and such a fence only on some devices.
static Id scope_id(Emitter *emitter, Value atomic) {
  SpvScope scope = scope_of_atomic(atomic);
  const Target *target = emitter->target;
  if (scope == SpvScopeInvocation || (scope == SpvScopeSubgroup && !target->has_subgroup_scope))
    scope = SpvScopeWorkgroup;
  if ((!target->has_atomic_scopes && !LLVMIsAFenceInst(atomic)) || !has_workgroup(emitter) ||
      (scope == SpvScopeCrossDevice && !target->has_cross_device_scope))
    scope = SpvScopeDevice;
  return integer_id(emitter, scope);
}

static Id semantics_id(Emitter *emitter, SpvOp opcode, LLVMAtomicOrdering ordering) {
  bool is_glsl = emitter->target->memory_model == SpvMemoryModelGLSL450;
  return integer_id(emitter,
                    is_glsl ? glsl_semantics(opcode, ordering) : semantics_of_ordering(ordering));
}

void require_atomic_width(Emitter *emitter, SpvOp opcode, Type type) {
  static const SpvCapability additions[] = {SpvCapabilityAtomicFloat16AddEXT,
                                            SpvCapabilityAtomicFloat32AddEXT,
                                            SpvCapabilityAtomicFloat64AddEXT};
  static const SpvCapability extremes[] = {SpvCapabilityAtomicFloat16MinMaxEXT,
                                           SpvCapabilityAtomicFloat32MinMaxEXT,
                                           SpvCapabilityAtomicFloat64MinMaxEXT};
  unsigned bits = lane_bits(emitter->ir, type);
  if (is_vector(type))
    require_capability(emitter->requirements, SpvCapabilityAtomicFloat16VectorNV);
  else if (is_kind(type, LLVMBFloatTypeKind)) // its arithmetic has become a loop
    require_capability(emitter->requirements, SpvCapabilityAtomicBFloat16LoadStoreINTEL);
  else if (is_float_atomic(opcode))
    require_capability(emitter->requirements,
                       (opcode == SpvOpAtomicFAddEXT ? additions : extremes)[MIN(bits / 32, 2U)]);
  else if (bits == 64)
    require_capability(emitter->requirements, SpvCapabilityInt64Atomics);
  else if (bits == 16 && is_integer(type) &&
           target_prefers(emitter->target, EXTENSION_INTEL_16bit_atomics))
    require_capability(emitter->requirements, opcode <= SpvOpAtomicCompareExchangeWeak
                                                  ? SpvCapabilityAtomicInt16CompareExchangeINTEL
                                                  : SpvCapabilityInt16AtomicsINTEL);
}

// The operands that every atomic instruction starts with.
typedef struct {
  Id pointer, scope, semantics;
  Id type; // of the cell, which differs from the value's for a signed or float texel
} AtomicPlace;

static AtomicPlace atomic_place(Emitter *emitter, Value atomic, SpvOp opcode, Value pointer,
                                Type type) {
  require_atomic_width(emitter, opcode, type);
  LLVMAtomicOrdering ordering =
      opcode == SpvOpAtomicCompareExchange ? success_ordering(atomic) : LLVMGetOrdering(atomic);
  Operand cell = is_logical(emitter->target, address_space(pointer))
                     ? operand_of(emitter, pointer)
                     : pointer_to(emitter, pointer, type_id(emitter, type));
  AtomicPlace place = {.pointer = writable(emitter, pointer, cell),
                       .type = pointee_of(emitter, cell.type)};
  place.scope = scope_id(emitter, atomic);
  place.semantics = semantics_id(emitter, opcode, ordering);
  return place;
}

// A pointer is loaded or stored as the slot has it, if that is in the right storage class. Else 0.
static Id type_in_slot(Emitter *emitter, Value slot, Value pointer) {
  Id held = pointee_of(emitter, operand_of(emitter, slot).type);
  return pointee_of(emitter, held) &&
                 storage_of(emitter, held) == storage_of_space(emitter, address_space(pointer))
             ? held
             : 0;
}

Operand emit_load(Emitter *emitter, Value load) {
  Value source = operand(load, 0);
  Id type = is_pointer(type_of(load)) ? type_in_slot(emitter, source, load) : 0;
  if (!type)
    type = result_type_id(emitter, load);
  if (LLVMGetOrdering(load) != LLVMAtomicOrderingNotAtomic) {
    AtomicPlace place = atomic_place(emitter, load, SpvOpAtomicLoad, source, type_of(load));
    Operand cell = emit_value(emitter, SpvOpAtomicLoad, place.type,
                              WORDS(place.pointer, place.scope, place.semantics));
    return emit_as_type(emitter, cell, type);
  }
  if (is_misaligned(emitter, load, type_of(load)) &&
      storage_of(emitter, operand_of(emitter, source).type) != SpvStorageClassInput)
    return emit_misaligned_load(emitter, load, type);
  uint32_t operands[3 + MOST_ALIAS_OPERANDS] = {accessible(emitter, source, type).id};
  Operand result =
      emit_value(emitter, SpvOpLoad, type, operands, add_access_mask(emitter, load, operands, 1));
  if (emitter->target->has_descriptors && is_kind(type_of(load), LLVMTargetExtTypeKind))
    mark_if_non_uniform(emitter, source, result.id);
  return result;
}

Operand emit_store(Emitter *emitter, Value store) {
  Value value = operand(store, 0), target = operand(store, 1);
  Operand stored = operand_of(emitter, value);
  if (LLVMGetOrdering(store) != LLVMAtomicOrderingNotAtomic) {
    AtomicPlace place = atomic_place(emitter, store, SpvOpAtomicStore, target, type_of(value));
    emit_effect(emitter, SpvOpAtomicStore,
                WORDS(place.pointer, place.scope, place.semantics,
                      emit_as_type(emitter, stored, place.type).id));
    return (Operand){0};
  }
  if (is_pointer(type_of(value))) {
    Id held = type_in_slot(emitter, target, value);
    stored =
        held ? pointer_as(emitter, value, held) : pointer_in(emitter, value, address_space(value));
  }
  if (is_misaligned(emitter, store, type_of(value))) {
    emit_misaligned_store(emitter, store, stored);
    return (Operand){0};
  }
  uint32_t operands[4 + MOST_ALIAS_OPERANDS] = {
      writable(emitter, target, accessible(emitter, target, stored.type)), stored.id};
  emit_effect(emitter, SpvOpStore, operands, add_access_mask(emitter, store, operands, 2));
  return (Operand){0};
}

Operand emit_atomic_update(Emitter *emitter, Value atomic) {
  SpvOp opcode = atomic_opcode(LLVMGetAtomicRMWBinOp(atomic));
  AtomicPlace place = atomic_place(emitter, atomic, opcode, operand(atomic, 0), type_of(atomic));
  Operand value = operand_of(emitter, operand(atomic, 1));
  if (LLVMGetAtomicRMWBinOp(atomic) == LLVMAtomicRMWBinOpFSub)
    value = emit_value(emitter, SpvOpFNegate, value.type, WORDS(value.id));
  Id given = emit_as_type(emitter, value, place.type).id;
  return emit_as_type(emitter,
                      emit_value(emitter, opcode, place.type,
                                 WORDS(place.pointer, place.scope, place.semantics, given)),
                      value.type);
}

Operand emit_compare_exchange(Emitter *emitter, Value atomic) {
  AtomicPlace place = atomic_place(emitter, atomic, SpvOpAtomicCompareExchange, operand(atomic, 0),
                                   operand_type(atomic, 1));
  Id on_failure = semantics_id(emitter, SpvOpAtomicLoad, LLVMGetCmpXchgFailureOrdering(atomic));
  Operand expected = operand_of(emitter, operand(atomic, 1));
  Id desired = emit_as_type(emitter, operand_of(emitter, operand(atomic, 2)), place.type).id;
  Operand found = emit_value(emitter, SpvOpAtomicCompareExchange, place.type,
                             WORDS(place.pointer, place.scope, place.semantics, on_failure, desired,
                                   emit_as_type(emitter, expected, place.type).id));
  Id original = emit_as_type(emitter, found, expected.type).id;
  Id succeeded = emit_value(emitter, SpvOpIEqual, type_id(emitter, emitter->ir->i1),
                            WORDS(original, expected.id))
                     .id;
  return emit_value(emitter, SpvOpCompositeConstruct, type_id(emitter, type_of(atomic)),
                    WORDS(original, succeeded));
}

Operand emit_fence(Emitter *emitter, Value fence) {
  Id scope = scope_id(emitter, fence);
  Id semantics = semantics_id(emitter, SpvOpMemoryBarrier, LLVMGetOrdering(fence));
  emit_effect(emitter, SpvOpMemoryBarrier, WORDS(scope, semantics));
  return (Operand){0};
}

// One mask serves both pointers, as it has to before SPIR-V 1.4.
Operand emit_copy(Emitter *emitter, Value call) {
  enum { TARGET, SOURCE, SIZE, IS_VOLATILE };
  Id target = writable(emitter, operand(call, TARGET), operand_of(emitter, operand(call, TARGET)));
  Id source = id_of(emitter, operand(call, SOURCE));
  Id size = id_of(emitter, operand(call, SIZE));
  uint32_t mask = SpvMemoryAccessAlignedMask |
                  (is_zero(operand(call, IS_VOLATILE)) ? 0 : SpvMemoryAccessVolatileMask);
  unsigned alignment = MIN(argument_alignment(emitter->ir, call, TARGET),
                           argument_alignment(emitter->ir, call, SOURCE));
  emit_effect(emitter, SpvOpCopyMemorySized, WORDS(target, source, size, mask, alignment));
  return (Operand){0};
}

// Before LLVM 22 a size comes first. A size of 0 means the whole variable.
Operand emit_lifetime(Emitter *emitter, Value call, SpvOp opcode) {
  unsigned count = LLVMGetNumArgOperands(call);
  Value pointer = count ? operand(call, count - 1) : call;
  if (!as_alloca(pointer) || !as_constant_int(operand(pointer, 0)))
    return (Operand){0};
  Operand variable = operand_of(emitter, pointer);
  // SPV_KHR_untyped_pointers allows an untyped pointer here, but SPIRV-Tools doesn't.
  if (pointee_of(emitter, variable.type) == UNTYPED)
    variable = pointer_to(emitter, pointer, type_id(emitter, LLVMGetAllocatedType(pointer)));
  emit_effect(emitter, opcode, WORDS(variable.id, 0));
  return (Operand){0};
}
