// The operands of an operation that need more than their id: pointers, scopes and memory semantics.
// And the rules that a pattern of types can't state.
#include "emit/instructions.h"
#include "emit/invocation.h"
#include "mapping/builtins/handles.h"
#include "llvm/build.h"

static uint64_t number_at(const Invocation *invocation, size_t index) {
  uint64_t number = UINT64_MAX;
  if (index < invocation->arguments.count)
    constant_number(invocation->arguments.items[index], &number);
  return number;
}

static bool is_power_of_two(uint64_t number) {
  return number && !(number & (number - 1));
}

// ---- Pointers ----------------------------------------------------------------------------------

static Id named_pointee(Emitter *emitter, const Invocation *invocation, size_t index) {
  Type named = callee_pointee(invocation->callee, invocation->first + index);
  return named ? type_id(emitter, named)
               : pointee_of(emitter, operand_of(emitter, invocation->arguments.items[index]).type);
}

static Id typed_pointee(Emitter *emitter, const Invocation *invocation, size_t index) {
  Id pointee = named_pointee(emitter, invocation, index);
  return pointee == UNTYPED ? type_id(emitter, emitter->ir->i8) : pointee;
}

static Id wanted_pointee(Emitter *emitter, const Invocation *invocation, size_t index) {
  Ir *ir = emitter->ir;
  OperandForm form = invocation->checked->forms[index];
  switch (form.pointee) {
  case '=':
    return type_id(emitter, invocation->result);
  case 'e':
    return type_id(emitter, lane_type(invocation->result));
  case 'w':
    return type_id(emitter, shaped_like(invocation->result, ir->i32));
  case 'h':
    return type_id(emitter, LLVMHalfTypeInContext(ir->context));
  case 'y':
    return type_id(emitter, ir->i8);
  case 'E':
  case 'D':
    return type_id(emitter, plain_handle_type(ir, form.pointee == 'E' ? SpvOpTypeEvent
                                                                      : SpvOpTypeDeviceEvent));
  case 'l':
    return type_id(emitter, lane_type(argument_type(invocation, 0)));
  case 't':
    return typed_pointee(emitter, invocation, index);
  case '.':
    return any_pointee(emitter);
  default:
    break;
  }
  if (form.pointee == '^' || (form.kind == '^' && invocation->checked->forms[index - 1].pointee))
    return wanted_pointee(emitter, invocation, index - 1);
  size_t other = (size_t)(form.pointee - '0');
  if (form.pointee >= '0' && form.pointee <= '9' && other < invocation->arguments.count)
    return type_id(emitter, argument_type(invocation, other));
  // What is passed or returned as a pointer has the type that type_id gives it.
  return form.kind == '=' ? any_pointee(emitter) : named_pointee(emitter, invocation, index);
}

static SpvStorageClass wanted_storage(Emitter *emitter, OperandForm form, SpvStorageClass actual) {
  switch (form.kind == '*' ? form.detail : 'A') {
  case 'R':
    return actual == SpvStorageClassUniformConstant ? actual : writable_storage(emitter, actual);
  case 'W':
    return writable_storage(emitter, actual);
  case 'G':
    return SpvStorageClassGeneric;
  case 'C':
    return SpvStorageClassCrossWorkgroup;
  default:
    return actual;
  }
}

static SpvStorageClass storage_of_argument(Emitter *emitter, const Invocation *invocation,
                                           size_t index) {
  Operand actual = operand_of(emitter, invocation->arguments.items[index]);
  return wanted_storage(emitter, invocation->checked->forms[index],
                        storage_of(emitter, actual.type));
}

Operand pointer_operand(Emitter *emitter, const Invocation *invocation, size_t index) {
  Id pointee = wanted_pointee(emitter, invocation, index);
  SpvStorageClass storage = storage_of_argument(emitter, invocation, index);
  return pointer_as(emitter, invocation->arguments.items[index],
                    pointer_type_id(emitter, storage, pointee));
}

static SpvStorageClass storage_of_cast(Emitter *emitter, Type pointer) {
  unsigned space = LLVMGetPointerAddressSpace(pointer);
  return space == SPACE_PRIVATE ? SpvStorageClassFunction
                                : writable_storage(emitter, storage_of_space(emitter, space));
}

Id invocation_type_id(Emitter *emitter, const Invocation *invocation) {
  switch (invocation->callee->operation) {
  case OP(SampledImage): {
    Type image = argument_type(invocation, 0);
    return type_id(emitter, image_type_as(emitter->ir, image, SpvOpTypeSampledImage,
                                          handle_number(image, IMAGE_ACCESS)));
  }
  case OP(GenericCastToPtr):
  case OP(GenericCastToPtrExplicit):
    return pointer_type_id(emitter, storage_of_cast(emitter, invocation->result),
                           any_pointee(emitter));
  case OP(UntypedAccessChainKHR):
  case OP(UntypedInBoundsAccessChainKHR):
    return pointer_type_id(emitter, storage_of_argument(emitter, invocation, 1), UNTYPED);
  default:
    return value_type_id(emitter, invocation->result);
  }
}

// ---- Scopes and semantics ----------------------------------------------------------------------

enum {
  ACQUIRE = SpvMemorySemanticsAcquireMask,
  RELEASE = SpvMemorySemanticsReleaseMask,
  BOTH = SpvMemorySemanticsAcquireReleaseMask,
  SEQUENTIAL = SpvMemorySemanticsSequentiallyConsistentMask,
  ORDERS = ACQUIRE | RELEASE | BOTH | SEQUENTIAL,
  COMMON_MEMORIES = SpvMemorySemanticsWorkgroupMemoryMask | SpvMemorySemanticsImageMemoryMask,
  VULKAN_MEMORIES = COMMON_MEMORIES | SpvMemorySemanticsUniformMemoryMask,
  KERNEL_MEMORIES = COMMON_MEMORIES | SpvMemorySemanticsSubgroupMemoryMask |
                    SpvMemorySemanticsCrossWorkgroupMemoryMask |
                    SpvMemorySemanticsAtomicCounterMemoryMask,
};

// The validation rules for scopes and semantics are stricter under this capability.
static bool has_shader_rules(const Emitter *emitter) {
  return requirements_declare(emitter->requirements, SpvCapabilityShader);
}

static Id computed_operand(Emitter *emitter, const Invocation *invocation, size_t index) {
  Type type = argument_type(invocation, index);
  if (!is_integer(type) || type == emitter->ir->i1)
    reject_argument(emitter->ir, invocation, index);
  if (has_shader_rules(emitter))
    ir_refuse(emitter->ir, "a shader's scopes and memory semantics must be constants");
  Operand given = operand_of(emitter, invocation->arguments.items[index]);
  return emit_resized(emitter, given, emitter->ir->i32).id;
}

#define SCOPE(name) (1U << SpvScope##name)

// A bit for each. Only an instruction's first operand can be the scope of its execution.
static unsigned allowed_scopes(const Emitter *emitter, const Invocation *invocation, size_t index) {
  const unsigned groups = SCOPE(Workgroup) | SCOPE(Subgroup);
  Operation operation = invocation->callee->operation;
  bool is_non_uniform =
      (operation >= OP(GroupNonUniformElect) && operation <= OP(GroupNonUniformQuadSwap)) ||
      operation == OP(GroupNonUniformRotateKHR);
  if (!has_shader_rules(emitter))
    return is_non_uniform ? groups
                          : groups | SCOPE(CrossDevice) | SCOPE(Device) | SCOPE(Invocation);
  if (is_non_uniform || operation == OP(ReadClockKHR))
    return SCOPE(Subgroup) | (is_non_uniform ? 0 : SCOPE(Device));
  return groups | (index || operation == OP(MemoryBarrier) ? SCOPE(Device) : 0);
}

Id scope_operand(Emitter *emitter, const Invocation *invocation, size_t index) {
  uint64_t scope;
  if (!constant_number(invocation->arguments.items[index], &scope))
    return computed_operand(emitter, invocation, index);
  if (scope > SpvScopeInvocation || !(allowed_scopes(emitter, invocation, index) >> scope & 1))
    ir_reject(emitter->ir, "%s can't have the scope %llu", invocation->entry->name,
              (unsigned long long)scope);
  return integer_id(emitter, (uint32_t)scope);
}

static bool is_compare_exchange(Operation operation) {
  return operation == OP(AtomicCompareExchange) || operation == OP(AtomicCompareExchangeWeak);
}

// An order that makes no sense for the access is undefined behavior, but only once it is executed,
// and code that switches over all orders has it. The strongest one is always right.
static uint32_t valid_order(const Invocation *invocation, size_t index, uint64_t semantics) {
  enum { EQUAL = 2, UNEQUAL };
  Operation operation = invocation->callee->operation;
  uint32_t order = semantics & ORDERS;
  bool only_reads =
      operation == OP(AtomicLoad) || (is_compare_exchange(operation) && index == UNEQUAL);
  bool only_writes = operation == OP(AtomicStore) || operation == OP(AtomicFlagClear);
  if (order & (order - 1) || (only_reads && order & (RELEASE | BOTH)) ||
      (only_writes && order & (ACQUIRE | BOTH)))
    return SEQUENTIAL;
  uint64_t on_failure;
  if (!is_compare_exchange(operation) || index != EQUAL || invocation->arguments.count <= UNEQUAL ||
      !constant_number(invocation->arguments.items[UNEQUAL], &on_failure))
    return order;
  // Success must order at least as much as failure does.
  uint32_t least = valid_order(invocation, UNEQUAL, on_failure);
  return least == SEQUENTIAL || !order ? least : order;
}

static bool suits_vulkan(Operation operation, uint32_t order, uint64_t memories) {
  return order != SEQUENTIAL && !(memories & ~(uint64_t)VULKAN_MEMORIES) && !order == !memories &&
         (order || operation != OP(MemoryBarrier));
}

Id semantics_operand(Emitter *emitter, const Invocation *invocation, size_t index) {
  uint64_t semantics;
  if (!constant_number(invocation->arguments.items[index], &semantics))
    return computed_operand(emitter, invocation, index);
  uint32_t order = valid_order(invocation, index, semantics);
  uint64_t memories = semantics & ~(uint64_t)ORDERS;
  // The lowest bit means nothing, and some front ends set it.
  if (has_shader_rules(emitter) ? !suits_vulkan(invocation->callee->operation, order, memories)
                                : memories & ~(uint64_t)(KERNEL_MEMORIES | 1))
    ir_reject(emitter->ir, "%s can't have the memory semantics 0x%llx in this kind of module",
              invocation->entry->name, (unsigned long long)semantics);
  return integer_id(emitter, order | (uint32_t)memories);
}

// Making a pointer available, visible or non-private is for Vulkan's own memory model.
void check_memory_operands(Ir *ir, const Invocation *invocation, size_t index, uint32_t mask) {
  Operation operation = invocation->callee->operation;
  bool is_predicated =
      operation == OP(PredicatedLoadINTEL) || operation == OP(PredicatedStoreINTEL);
  uint32_t allowed = SpvMemoryAccessAlignedMask | SpvMemoryAccessNontemporalMask |
                     (is_predicated ? 0 : SpvMemoryAccessVolatileMask);
  if (mask & ~allowed)
    ir_reject(ir, "%s can't have the memory operands 0x%x", invocation->entry->name, mask);
  if (mask & SpvMemoryAccessAlignedMask && !is_power_of_two(number_at(invocation, index + 1)))
    ir_reject(ir, "%s needs a power of two as its alignment", invocation->entry->name);
}

// ---- Rules beyond types ------------------------------------------------------------------------

static bool is_pair_of(Type type, Type first, Type second) {
  return is_struct(type) && member_count(type) == 2 && member_type(type, 0) == first &&
         member_type(type, 1) == second;
}

static bool has_matrix_shape(Type matrix, Type other) {
  enum { SCOPE, ROWS, COLUMNS, USE };
  for (unsigned i = SCOPE; is_handle(matrix) && i <= USE; i++)
    if (handle_number(matrix, i) != handle_number(other, i))
      return false;
  return true;
}

static Type component_of(Type type) {
  return is_handle(type) ? LLVMGetTargetExtTypeTypeParam(type, 0) : lane_type(type);
}

static const char *conversion_fault(Emitter *emitter, const Invocation *invocation) {
  const Ir *ir = emitter->ir;
  Type from = argument_type(invocation, 0), to = invocation->result;
  if (is_handle(from) != is_handle(to) || !has_matrix_shape(from, to))
    return "matrices of the same shape";
  unsigned from_bits = lane_bits(ir, component_of(from)), to_bits = lane_bits(ir, component_of(to));
  switch (invocation->callee->operation) {
  case OP(Bitcast):
    return from_bits * lane_count(from) == to_bits * lane_count(to) ? NULL : "types of one size";
  case OP(ConvertFToBF16INTEL):
  case OP(ConvertBF16ToFINTEL):
    return MIN(from_bits, to_bits) == 16 ? NULL : "16-bit integers";
  default:
    return component_of(from) != component_of(to) ? NULL : "two different types";
  }
}

static const char *construction_fault(Emitter *emitter, const Invocation *invocation) {
  (void)emitter;
  Type type = invocation->result;
  size_t count = invocation->arguments.count, lanes = 0;
  if (is_handle(type))
    return count == 1 && LLVMGetTargetExtTypeNumTypeParams(type) &&
                   handle_opcode(type) != SpvOpTypeImage &&
                   component_of(type) == argument_type(invocation, 0)
               ? NULL
               : "one value of the matrix's component type";
  bool fits = is_vector(type) ? count > 1 : is_aggregate(type) && member_count(type) == count;
  for (size_t i = 0; fits && i < count; i++) {
    Type given = argument_type(invocation, i);
    lanes += lane_count(given);
    fits = is_vector(type) ? lane_type(given) == lane_type(type)
                           : given == member_type(type, i) && !is_pointer(given);
  }
  return fits && (!is_vector(type) || lanes == lane_count(type)) ? NULL : "the result's members";
}

static const char *space_cast_fault(Emitter *emitter, const Invocation *invocation) {
  Operation operation = invocation->callee->operation;
  SpvStorageClass to = storage_of_cast(emitter, invocation->result);
  if (operation == OP(PtrCastToGeneric))
    return to == SpvStorageClassGeneric && storage_of_argument(emitter, invocation, 0) != to
               ? NULL
               : "a generic result, and an operand that isn't";
  bool is_named = operation == OP(GenericCastToPtr) || number_at(invocation, 1) == to;
  return is_named && to != SpvStorageClassGeneric
             ? NULL
             : "a result in the global, local or private address space that it names";
}

static bool points_to_numbers(const Ir *ir, const Invocation *invocation, size_t index) {
  Type named = callee_pointee(invocation->callee, invocation->first + index);
  Type lane = named ? lane_type(named) : ir->i8;
  return is_float(lane) || (is_integer(lane) && lane != ir->i1);
}

static const char *async_copy_fault(Emitter *emitter, const Invocation *invocation) {
  SpvStorageClass to = storage_of_argument(emitter, invocation, 1);
  SpvStorageClass from = storage_of_argument(emitter, invocation, 2);
  bool crosses =
      MIN(from, to) == SpvStorageClassWorkgroup && MAX(from, to) == SpvStorageClassCrossWorkgroup;
  return crosses && points_to_numbers(emitter->ir, invocation, 1)
             ? NULL
             : "a local and a global pointer to numbers";
}

static const char *reduction_fault(Emitter *emitter, const Invocation *invocation) {
  enum { KIND = 1, CLUSTER = 3 };
  uint64_t kind = number_at(invocation, KIND);
  bool has_more = invocation->arguments.count > CLUSTER;
  if (kind > SpvGroupOperationClusteredReduce)
    return has_more && argument_type(invocation, CLUSTER) == LLVMVectorType(emitter->ir->i32, 4)
               ? NULL
               : "a ballot for its partitions";
  return (kind != SpvGroupOperationClusteredReduce && !has_more) ||
                 is_power_of_two(number_at(invocation, CLUSTER))
             ? NULL
             : "a constant power of two as the size of its clusters";
}

static const char *dot_product_fault(Emitter *emitter, const Invocation *invocation) {
  const Ir *ir = emitter->ir;
  Type input = argument_type(invocation, 0);
  bool is_packed =
      invocation->arguments.count > (invocation->callee->operation < OP(SDotAccSat) ? 2U : 3U);
  bool fits = is_packed
                  ? input == ir->i32
                  : is_vector(input) && lane_bits(ir, input) <= lane_bits(ir, invocation->result);
  return fits ? NULL : "packed 32-bit integers, or vectors no wider in their lanes than the result";
}

static const char *matrix_product_fault(Emitter *emitter, const Invocation *invocation) {
  enum { SCOPE, ROWS, COLUMNS, USE };
  (void)emitter;
  Type a = argument_type(invocation, 0), b = argument_type(invocation, 1);
  Type c = argument_type(invocation, 2);
  bool fits = has_matrix_shape(c, invocation->result) &&
              handle_number(a, ROWS) == handle_number(c, ROWS) &&
              handle_number(b, COLUMNS) == handle_number(c, COLUMNS) &&
              handle_number(a, COLUMNS) == handle_number(b, ROWS);
  for (unsigned i = 0; i < 3; i++)
    fits &= handle_number(argument_type(invocation, i), SCOPE) == handle_number(c, SCOPE) &&
            handle_number(argument_type(invocation, i), USE) == i;
  return fits ? NULL : "matrices for A, B and an accumulator, of one scope and matching sizes";
}

static const char *matrix_access_fault(Emitter *emitter, const Invocation *invocation) {
  size_t layout = invocation->callee->operation == OP(CooperativeMatrixLoadKHR) ? 1 : 2;
  bool has_stride = invocation->arguments.count > layout + 1;
  return (LLVMIsAConstantInt(invocation->arguments.items[layout]) ||
          is_specialization(emitter, invocation->arguments.items[layout])) &&
                 has_stride && points_to_numbers(emitter->ir, invocation, 0)
             ? NULL
             : "a pointer to numbers, a constant layout and a stride";
}

static const char *unless(bool holds, const char *need) {
  return holds ? NULL : need;
}

static const char *other_fault(Emitter *emitter, const Invocation *invocation) {
  const Ir *ir = emitter->ir;
  Type result = invocation->result, first = argument_type(invocation, 0);
  switch (invocation->callee->operation) {
  case OP(Any):
  case OP(All):
    return unless(is_integer(lane_type(first)), "a vector of booleans or integers");
  case OP(AtomicExchange):
  case OP(AtomicFAddEXT):
  case OP(AtomicFMinEXT):
  case OP(AtomicFMaxEXT):
    return unless(!is_vector(result) || (is_kind(lane_type(result), LLVMHalfTypeKind) &&
                                         (lane_count(result) == 2 || lane_count(result) == 4)),
                  "a scalar, or two or four halves");
  case OP(GroupNonUniformQuadBroadcast):
  case OP(GroupNonUniformQuadSwap):
    return unless(number_at(invocation, 2) != UINT64_MAX ||
                      (invocation->callee->operation == OP(GroupNonUniformQuadBroadcast) &&
                       emitter->requirements->version >= SPIRV_VERSION(1, 5)),
                  "a constant as its last operand");
  case OP(GroupNonUniformRotateKHR):
    return unless(invocation->arguments.count < 4 || is_power_of_two(number_at(invocation, 3)),
                  "a constant power of two as the size of its clusters");
  case OP(GetNumPipePackets):
  case OP(GetMaxPipePackets):
    return unless(handle_number(first, 0) != SpvAccessQualifierReadWrite,
                  "a pipe for either reading or writing");
  case OP(AbortKHR):
    return unless(lane_type(first) != ir->i1, "a message of numbers");
  case OP(ReadClockKHR):
    return unless(result == ir->i64 || result == LLVMVectorType(ir->i32, 2),
                  "a result of type i64 or <2 x i32>");
  case OP(UntypedAccessChainKHR):
  case OP(UntypedInBoundsAccessChainKHR):
    return unless(invocation->arguments.count == 3, "one index");
  case STD(Vloadn):
  case STD(Vload_halfn):
  case STD(Vloada_halfn):
    return unless(number_at(invocation, 2) == lane_count(result), "as many lanes as it names");
  case STD(Shuffle):
  case STD(Shuffle2):
    return unless(lane_count(result) != 3 && lane_count(first) != 3 && lane_count(first) <= 16 &&
                      is_power_of_two(lane_count(first)),
                  "vectors of 2, 4, 8 or 16 lanes");
  case STD(Prefetch):
    return unless(points_to_numbers(ir, invocation, 0) &&
                      LLVMGetPointerAddressSpace(first) != SPACE_LOCAL,
                  "a global pointer to numbers");
  case GLSL(ModfStruct):
    return unless(is_pair_of(result, first, first), "a result of two such values");
  case GLSL(FrexpStruct):
    return unless(is_pair_of(result, first, shaped_like(first, ir->i32)),
                  "a result of such a value and 32-bit integers");
  default:
    return NULL;
  }
}

static const char *pair_fault(Emitter *emitter, const Invocation *invocation) {
  (void)emitter;
  Type first = argument_type(invocation, 0);
  return unless(is_pair_of(invocation->result, first, first), "a result of two such values");
}

static const char *half_store_fault(Emitter *emitter, const Invocation *invocation) {
  Type data = argument_type(invocation, 0);
  return unless(lane_bits(emitter->ir, data) >= 32, "floats or doubles");
}

static const char *transcendental_fault(Emitter *emitter, const Invocation *invocation) {
  return unless(lane_bits(emitter->ir, invocation->result) <= 32, "halves or floats");
}

static const char *image_fault(Emitter *emitter, const Invocation *invocation) {
  check_image_operands(emitter->ir, invocation);
  return NULL;
}

void check_special_operands(Emitter *emitter, const Invocation *invocation) {
  // Each function says what the instruction needs and doesn't get, or returns NULL.
  static const struct {
    Operation first, last;
    const char *(*fault)(Emitter *, const Invocation *);
  } rules[] = {
      {STD(Vloadn), STD(Vload_halfn), other_fault},
      {STD(Vloada_halfn), STD(Vloada_halfn), other_fault},
      {STD(Vstore_half), STD(Vstorea_halfn_r), half_store_fault},
      {OP(UConvert), OP(FConvert), conversion_fault},
      {OP(Bitcast), OP(Bitcast), conversion_fault},
      {OP(ConvertFToBF16INTEL), OP(ConvertBF16ToFINTEL), conversion_fault},
      {OP(SampledImage), OP(ImageQuerySamples), image_fault},
      {OP(CompositeConstruct), OP(CompositeConstruct), construction_fault},
      {OP(PtrCastToGeneric), OP(GenericCastToPtrExplicit), space_cast_fault},
      {OP(IAddCarry), OP(SMulExtended), pair_fault},
      {OP(GroupAsyncCopy), OP(GroupAsyncCopy), async_copy_fault},
      {OP(GroupNonUniformIAdd), OP(GroupNonUniformLogicalXor), reduction_fault},
      {OP(SDot), OP(SUDotAccSat), dot_product_fault},
      {OP(CooperativeMatrixLoadKHR), OP(CooperativeMatrixStoreKHR), matrix_access_fault},
      {OP(CooperativeMatrixMulAddKHR), OP(CooperativeMatrixMulAddKHR), matrix_product_fault},
      {GLSL(Radians), GLSL(Log2), transcendental_fault},
      {0, UINT32_MAX, other_fault},
  };
  Operation operation = invocation->callee->operation;
  size_t row = 0;
  while (operation < rules[row].first || operation > rules[row].last)
    row++;
  const char *need =
      invocation->arguments.count ? rules[row].fault(emitter, invocation) : "operands";
  if (need)
    ir_reject(emitter->ir, "%s needs %s", invocation->entry->name, need);
}
