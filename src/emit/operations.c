// Calls that are one SPIR-V operation. The grammar says which arguments are ids and which literals.
#include "emit/instructions.h"
#include "emit/invocation.h"
#include "emit/logical.h"
#include "emit/properties.h"
#include "mapping/builtins/images.h"

static Id argument_id(Emitter *emitter, const Invocation *invocation, size_t index) {
  Value argument = invocation->arguments.items[index];
  Operation operation = invocation->operation;
  if (!index && (operation == OP(CooperativeMatrixLengthKHR) || is_untyped_chain(operation)))
    return type_id(emitter, type_of(argument));
  if (operation == OP(AbortKHR))
    return index ? plain_id_of(emitter, argument) : type_id(emitter, type_of(argument));
  if ((operation == OP(Any) || operation == OP(All)) &&
      !is_boolean(emitter->ir, type_of(argument))) {
    Id lanes = id_of(emitter, argument), zero = id_of(emitter, LLVMConstNull(type_of(argument)));
    Id truths = type_id(emitter, shaped_like(type_of(argument), emitter->ir->i1));
    return emit_value(emitter, SpvOpINotEqual, truths, WORDS(lanes, zero)).id;
  }
  if (LLVMIsAFunction(argument)) {
    Symbol *symbol = function_symbol(emitter, argument, NULL);
    note_use(emitter, symbol);
    return symbol->self.id;
  }
  if (invocation->checked->forms[index].kind == 'z')
    return emit_resized(emitter, operand_of(emitter, argument), emitter->ir->size_type).id;
  return is_pointer(type_of(argument)) ? pointer_operand(emitter, invocation, index).id
                                       : id_of(emitter, argument);
}

static uint32_t literal_of(Emitter *emitter, const Invocation *invocation, size_t index) {
  uint64_t value = number_at(invocation, index);
  if (value > UINT32_MAX)
    ir_reject(emitter->ir, "argument %zu of %s must be a 32-bit constant", index + 1,
              invocation->entry->name);
  return (uint32_t)value;
}

static void add_arguments(Emitter *emitter, const Invocation *invocation, Words *operands) {
  const SpirvEntry *entry = invocation->entry;
  SpirvCursor cursor;
  spirv_cursor_start(&cursor, entry->operands);
  for (int skipped = spirv_has_result_type(entry) + spirv_has_result(entry); skipped; skipped--)
    spirv_cursor_next(&cursor);
  for (size_t i = 0; i < invocation->arguments.count; i++) {
    SpirvKind kind = spirv_cursor_next(&cursor);
    if (kind == KIND_COUNT || kind == KIND_LiteralString)
      ir_reject(emitter->ir, "%s doesn't take argument %zu", entry->name, i + 1);
    bool is_id = spirv_kinds[kind].category == SPIRV_ID;
    add_word(operands, kind == KIND_IdScope             ? scope_operand(emitter, invocation, i)
                       : kind == KIND_IdMemorySemantics ? semantics_operand(emitter, invocation, i)
                       : is_id                          ? argument_id(emitter, invocation, i)
                                                        : literal_of(emitter, invocation, i));
    if (kind == KIND_MemoryAccess)
      check_memory_operands(invocation, i, LAST(operands));
    if (spirv_is_enumeration(kind) && !spirv_cursor_choose(&cursor, kind, LAST(operands)))
      ir_reject(emitter->ir, "%u is not a SPIR-V %s", LAST(operands), spirv_kinds[kind].name);
  }
  if (!spirv_cursor_may_end(&cursor))
    ir_reject(emitter->ir, "%s takes more than %zu arguments", entry->name,
              invocation->arguments.count);
}

// Only a device that writes to mipmaps has the capability; cl_khr_mipmap_image alone doesn't.
static bool writes_to_level(const Invocation *write) {
  enum { MASK = 3, LEVEL };
  return LEVEL < write->arguments.count && number_at(write, MASK) & SpvImageOperandsLodMask &&
         !is_zero(write->arguments.items[LEVEL]);
}

static SpvCapability dot_product_capability(const Ir *ir, Type input) {
  return !is_vector(input)                    ? SpvCapabilityDotProductInput4x8BitPacked
         : input == LLVMVectorType(ir->i8, 4) ? SpvCapabilityDotProductInput4x8Bit
                                              : SpvCapabilityDotProductInputAll;
}

static bool involves_bfloat(const Invocation *invocation) {
  FOR_EACH (argument, &invocation->arguments)
    if (is_bfloat(type_of(*argument)))
      return true;
  return is_bfloat(invocation->result);
}

// Intel's extensions open some instructions to further operands. 0 if these aren't among them.
static uint32_t intel_capability(const Emitter *emitter, const Invocation *invocation) {
  Operation operation = invocation->operation;
  const Target *target = emitter->target;
  switch (operation) {
  case OP(ControlBarrier):
  case OP(ControlBarrierArriveINTEL):
  case OP(ControlBarrierWaitINTEL):
    return target_prefers(target, EXTENSION_INTEL_device_barrier) &&
                   constant_or(invocation->arguments.items[0], SpvScopeDevice) == SpvScopeDevice
               ? SpvCapabilityDeviceBarrierINTEL
               : 0;
  case OP(ConvertFToBF16INTEL):
  case OP(ConvertBF16ToFINTEL):
    return is_handle(invocation->result) ? SpvCapabilityCooperativeMatrixBFloat16ComponentTypeINTEL
                                         : 0;
  case OP(RoundFToTF32INTEL):
    return is_handle(invocation->result) ? SpvCapabilityCooperativeMatrixTF32ComponentTypeINTEL : 0;
  case OP(SubgroupScaledMatrixMultiplyAccumulateINTEL):
    return target_allows(target, EXTENSION_INTEL_subgroup_matrix_multiply_accumulate)
               ? SpvCapabilitySubgroupMatrixMultiplyAccumulateINTEL
               : 0;
  default:
    return operation_set(operation) == OPERATION_OPENCL && involves_bfloat(invocation)
               ? SpvCapabilityBFloat16ArithmeticINTEL
               : 0;
  }
}

// What depends on the operands' types and values, of which the grammar knows nothing.
static void require_for_operands(Emitter *emitter, const Invocation *invocation) {
  Operation operation = invocation->operation;
  const Value *arguments = invocation->arguments.items;
  Ir *ir = emitter->ir;
  uint32_t capability = intel_capability(emitter, invocation);
  if (capability)
    require_capability(emitter->requirements, capability);
  if (is_atomic_operation(operation))
    require_atomic_width(emitter, operation,
                         implied_pointee(ir, invocation->checked->forms[0], invocation->result,
                                         invocation->arguments));
  else if (operation >= OP(SDot) && operation <= OP(SUDotAccSat))
    require_capability(emitter->requirements, dot_product_capability(ir, type_of(arguments[0])));
  else if (operation == OP(ImageWrite) && writes_to_level(invocation))
    require_capability(emitter->requirements, SpvCapabilityImageMipmap);
  else if (operation == OP(Dot) && is_bfloat(invocation->result))
    require_capability(emitter->requirements, SpvCapabilityBFloat16DotProductKHR);
  else if (operation == OP(GroupNonUniformBroadcast) && !is_constant_value(arguments[2]))
    require_version(emitter->requirements, SPIRV_VERSION(1, 5), "a broadcast from a computed lane");
  else if (operation == STD(Printf) &&
           storage_of(emitter, operand_of(emitter, arguments[0]).type) !=
               SpvStorageClassUniformConstant)
    require_extension(emitter->requirements, EXTENSION_EXT_relaxed_printf_string_address_space,
                      "a printf format outside the constant address space");
}

// OpenCL gives an index past the third dimension a size of 1, and an id or offset of 0.
static Operand emit_dimension(Emitter *emitter, Value call, SpvBuiltIn builtin, Id vector) {
  Type type = type_of(call);
  Id result_type = type_id(emitter, type);
  bool is_size = builtin == SpvBuiltInGlobalSize || builtin == SpvBuiltInWorkgroupSize ||
                 builtin == SpvBuiltInEnqueuedWorkgroupSize || builtin == SpvBuiltInNumWorkgroups;
  Value index = operand(call, 0), beyond = constant(type, is_size);
  uint64_t known;
  if (constant_number(index, &known))
    return known < 3 ? emit_value(emitter, SpvOpCompositeExtract, result_type,
                                  WORDS(vector, (uint32_t)known))
                     : operand_of(emitter, beyond);
  Operand result = operand_of(emitter, beyond);
  for (uint32_t i = 0; i < 3; i++) {
    Id given = id_of(emitter, index), candidate = id_of(emitter, constant_like(index, i));
    Id lane = emit_value(emitter, SpvOpCompositeExtract, result_type, WORDS(vector, i)).id;
    Id matches =
        emit_value(emitter, SpvOpIEqual, type_id(emitter, emitter->ir->i1), WORDS(given, candidate))
            .id;
    result = emit_value(emitter, SpvOpSelect, result_type, WORDS(matches, lane, result.id));
  }
  return result;
}

// Vulkan has the workgroup's size as a constant only.
static Operand load_builtin(Emitter *emitter, SpvBuiltIn builtin, Type type) {
  Ir *ir = emitter->ir;
  if (emitter->target->has_fixed_group_size && builtin == SpvBuiltInWorkgroupSize) {
    if (!emitter->body.entry)
      ir_refuse(ir, "only an entry point knows the size of its workgroup");
    const uint32_t *counts = emitter->body.entry->group_size;
    return operand_of(
        emitter, LLVMConstVector(VALUES(constant_i32(ir, counts[0]), constant_i32(ir, counts[1]),
                                        constant_i32(ir, counts[2]))));
  }
  if (emitter->target->emulates_opencl && builtin == SpvBuiltInWorkgroupSize)
    return group_size_constant(emitter);
  Symbol *variable = builtin_variable(emitter, builtin, type);
  note_use(emitter, variable);
  return emit_value(emitter, SpvOpLoad, value_type_id(emitter, type), WORDS(variable->self.id));
}

static Operand emit_builtin_read(Emitter *emitter, Value call, SpvBuiltIn builtin) {
  bool is_indexed = LLVMGetNumArgOperands(call) > 0;
  Type type = type_of(call);
  if (type == emitter->ir->void_type ||
      (is_indexed && (!is_integer(type) || !is_integer(operand_type(call, 0)))))
    ir_reject(emitter->ir, "a built-in variable is read with the wrong types");
  if (is_indexed)
    type = LLVMVectorType(type, 3);
  Type prescribed = builtin_variable_type(emitter->callees, builtin);
  if (!prescribed && builtin <= SpvBuiltInInstanceIndex)
    ir_refuse(emitter->ir, "the built-in variable %s is for another stage",
              spirv_enumerant(KIND_BuiltIn, builtin)->name);
  if (prescribed && (!is_integer(lane_type(type)) || lane_bits(emitter->ir, type) == 1 ||
                     lane_count(type) != lane_count(prescribed)))
    ir_reject(emitter->ir, "the built-in variable has the type '%s'",
              ir_type_text(emitter->ir, prescribed));
  Operand value =
      emit_resized(emitter, load_builtin(emitter, builtin, prescribed ? prescribed : type), type);
  return is_indexed ? emit_dimension(emitter, call, builtin, value.id) : value;
}

Id instruction_set(Emitter *emitter, uint32_t operation_set) {
  const char *name = operation_set == OPERATION_GLSL ? "GLSL.std.450" : "OpenCL.std";
  if ((operation_set == OPERATION_GLSL) != (emitter->target->math == MATH_GLSL))
    ir_refuse(emitter->ir, "%s is not available to this kind of module", name);
  if (!emitter->instruction_set)
    emitter->instruction_set = builder_import(&emitter->builder, name);
  return emitter->instruction_set;
}

// Front ends pass some arguments that the instruction lacks, and leave out a chain's base type.
static void fit_arguments(const Ir *ir, Invocation *invocation) {
  Operation operation = invocation->operation;
  Values *arguments = &invocation->arguments;
  if (operation == OP(GenericCastToPtr) && arguments->count == 2)
    arguments->count = 1;
  if (operation == OP(AbortKHR) && arguments->count == 1) // stands for its own type too
    PUSH(ir->scratch, arguments, arguments->items[0]);
  if (is_untyped_chain(operation) && arguments->count && as_alloca(arguments->items[0])) {
    Value held = LLVMGetPoison(LLVMGetAllocatedType(arguments->items[0]));
    PUSH(ir->scratch, arguments, held);
    memmove(arguments->items + 1, arguments->items, (arguments->count - 1) * sizeof(Value));
    arguments->items[0] = held;
  }
}

// Consumers take texels for signed unless the image operands say otherwise, as they can from 1.4.
static void state_unsigned_texels(const Emitter *emitter, Invocation *invocation) {
  enum { MASK = 2, MASK_OF_WRITE };
  Ir *ir = emitter->ir;
  Values *arguments = &invocation->arguments;
  size_t at = invocation->operation == OP(ImageWrite) ? MASK_OF_WRITE : MASK;
  if (emitter->target->max_version < SPIRV_VERSION(1, 4) || arguments->count < at)
    return;
  if (arguments->count == at)
    PUSH(ir->scratch, arguments, constant_i32(ir, 0));
  uint64_t mask = number_at(invocation, at);
  if (mask <= UINT32_MAX && !(mask & SpvImageOperandsSignExtendMask))
    arguments->items[at] = constant_i32(ir, mask | SpvImageOperandsZeroExtendMask);
}

static Invocation read_invocation(Emitter *emitter, Value call, const Callee *callee) {
  Ir *ir = emitter->ir;
  Invocation invocation = {emitter,
                           ir,
                           call,
                           callee,
                           callee->operation,
                           .entry = operation_entry(callee->operation),
                           .result = type_of(call)};
  LLVMAttributeRef returned = invocation.result == ir->void_type
                                  ? call_attribute(ir, call, 1, ATTRIBUTE_STRUCT_RETURN)
                                  : NULL;
  if (returned) {
    invocation.result = LLVMGetTypeAttributeValue(returned);
    invocation.result_place = operand(call, 0);
    invocation.first = 1;
  }
  unsigned count = LLVMGetNumArgOperands(call);
  RESERVE(ir->scratch, &invocation.arguments, count + 1); // one may be added
  for (unsigned i = (unsigned)invocation.first; i < count; i++)
    if (!callee->intrinsic.length || callee->used_arguments >> i & 1)
      PUSH(ir->scratch, &invocation.arguments, operand(call, i));
  fit_arguments(ir, &invocation);
  if (callee->has_unsigned_texels)
    state_unsigned_texels(emitter, &invocation);
  if (gives_truth(callee->operation) && is_integer(lane_type(invocation.result)))
    invocation.result = shaped_like(invocation.result, ir->i1);
  return invocation;
}

static Operand write_operation(Emitter *emitter, const Invocation *invocation, const Words *words) {
  Operation operation = invocation->operation;
  bool is_extended = operation_set(operation) != OPERATION_CORE;
  if (!is_extended && !spirv_has_result_type(invocation->entry)) {
    if (spirv_has_result(invocation->entry) || invocation->result != emitter->ir->void_type)
      ir_reject(emitter->ir, "Op%s doesn't give the call's result", invocation->entry->name);
    emit_effect(emitter, operation, words->items, words->count);
    emitter->body.has_aborted = ends_invocation(operation);
    return (Operand){0};
  }
  if (is_extended && is_vector(invocation->result) &&
      !target_has_vector(emitter->target, lane_count(invocation->result)))
    ir_refuse(emitter->ir, "%s takes no vector of %u lanes", invocation->entry->name,
              lane_count(invocation->result));
  // The length has 32 bits. DPC++ declares it as a size_t, and Intel's readers rely on that.
  if (operation == OP(CooperativeMatrixLengthKHR) &&
      !target_prefers(emitter->target, EXTENSION_INTEL_joint_matrix)) {
    Id word = type_id(emitter, emitter->ir->i32);
    return emit_resized(emitter, emit_value(emitter, operation, word, words->items, words->count),
                        invocation->result);
  }
  Id type = invocation_type_id(emitter, invocation);
  if (operation == OP(ConstantSampler) || operation == OP(ConstantPipeStorage))
    return (Operand){builder_intern(&emitter->builder, operation, type, words->items, words->count),
                     type};
  return emit_value(emitter, is_extended ? SpvOpExtInst : operation, type, words->items,
                    words->count);
}

static Operand emit_by_grammar(Emitter *emitter, Value call, const Callee *callee) {
  Operation operation = callee->operation;
  Invocation invocation = read_invocation(emitter, call, callee);
  invocation.checked = check_types(emitter, &invocation);
  Words *words = scratch_words(emitter, invocation.arguments.count + 2);
  if (operation_set(operation) != OPERATION_CORE) {
    add_word(words, instruction_set(emitter, operation_set(operation)));
    add_word(words, operation_number(operation));
  }
  add_arguments(emitter, &invocation, words);
  if (invocation.checked->is_special)
    check_special_operands(&invocation);
  require_for_operands(emitter, &invocation);
  Operand result = write_operation(emitter, &invocation, words);

  if (operation == GLSL(Fma) && LLVMCanValueUseFastMathFlags(call))
    keep_association(emitter, call, result.id);
  if (callee->parts.saturates && operation <= OP(FConvert))
    builder_decorate(&emitter->builder, result.id, WORDS(SpvDecorationSaturatedConversion));
  if (callee->parts.is_rounded && is_conversion(operation))
    builder_decorate(&emitter->builder, result.id,
                     WORDS(SpvDecorationFPRoundingMode, callee->parts.rounding));
  if (invocation.result_place)
    emit_effect(emitter, SpvOpStore,
                WORDS(pointer_to(emitter, invocation.result_place, result.type).id, result.id));
  else if (invocation.result != type_of(call)) // OpenCL C's truth is -1 in a lane
    return emit_truth_as(emitter, result.id, type_of(call), is_vector(type_of(call)) ? -1 : 1);
  return result;
}

// What logical/ and the front end have left for the emitter in forms of their own.
static Operand emit_for_vulkan(Emitter *emitter, Value call, const Callee *callee) {
  Operation operation = callee->operation;
  const StageVariable *variable = operation == OP(Load) || operation == OP(Store)
                                      ? accessed_stage_variable(emitter, call, operation)
                                      : NULL;
  if (variable)
    return emit_stage_access(emitter, call, variable);
  if (is_image_instruction(operation) || operation == OP(ImageTexelPointer))
    return emit_image_operation(emitter, call, operation);
  if (operation == OP(ConvertUToPtr) && emitter->target->emulates_opencl)
    return emit_device_pointer(emitter, call);
  if (operation != OP(ArrayLength) || !LLVMGetNumArgOperands(call) ||
      !is_pointer(operand_type(call, 0)))
    return emit_by_grammar(emitter, call, callee);
  Id block = id_of(emitter, operand(call, 0));
  return emit_value(emitter, operation, type_id(emitter, emitter->ir->i32), WORDS(block, 0));
}

Operand emit_operation(Emitter *emitter, Value call, const Callee *callee) {
  Operation operation = callee->operation;
  if (operation == OP(AccessChain) || operation == OP(InBoundsAccessChain))
    return emit_matrix_element(emitter, call, callee);
  if (operation_set(operation) == OPERATION_VARIABLE)
    return emit_builtin_read(emitter, call, operation_number(operation));
  if (callee->intrinsic.length && operation == OP(CopyMemorySized))
    return emit_copy(emitter, call);
  if (operation == OP(LifetimeStart) || operation == OP(LifetimeStop))
    return emit_lifetime(emitter, call, operation);
  if (operation == OP(FPGARegALTERA) && LLVMGetNumArgOperands(call) == 1 &&
      type_of(call) == operand_type(call, 0)) {
    Operand input = operand_of(emitter, operand(call, 0));
    return emit_value(emitter, operation, input.type, WORDS(input.id));
  }
  if (operation == OP(SpecConstant))
    return emit_specialization(emitter, call);
  if (operation == OP(SpecConstantComposite))
    return emit_specialized_composite(emitter, call);
  if (callee->recoding.from)
    return emit_recoding(emitter, call, callee->recoding);
  return (emitter->target->has_descriptors ? emit_for_vulkan : emit_by_grammar)(emitter, call,
                                                                                callee);
}
