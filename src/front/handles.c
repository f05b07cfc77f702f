// Old producers pass handles as pointers, and SPIR 1.2 passes samplers as integers. The pointee
// names are lost on reading, but kernel metadata and the builtins' mangled names still tell which
// values are handles. From those, the type spreads along the flow of data in both directions.
#include "mapping/builtins/handles.h"
#include "front/front.h"
#include "llvm/build.h"
#include "llvm/metadata.h"
#include "llvm/signature.h"

// A marked alloca holds a handle, and a marked function returns one; anything else is one.
typedef struct {
  Ir *ir;
  Callees *callees;
  Map types;
  Values marked;
} Upgrade;

static Type handle_of(const Upgrade *upgrade, Value value) {
  return map_get(&upgrade->types, KEY(value)).pointer;
}

static void mark_holder(Upgrade *upgrade, Value holder, Type handle) {
  if (!holder || !handle || handle_of(upgrade, holder))
    return;
  map_put(upgrade->ir->scratch, &upgrade->types, KEY(holder), handle);
  PUSH(upgrade->ir->scratch, &upgrade->marked, holder);
}

static bool passes_value_on(Value value) {
  LLVMOpcode opcode = instruction_opcode(value);
  return opcode == LLVMPHI || opcode == LLVMSelect || opcode == LLVMFreeze ||
         opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast;
}

// What isn't marked, such as a constant, is converted where it is used.
static void mark(Upgrade *upgrade, Value value, Type handle) {
  bool can_change = LLVMIsAArgument(value) || as_call(value) || passes_value_on(value) ||
                    (LLVMIsALoadInst(value) && !LLVMIsAGlobalVariable(operand(value, 0)));
  if (can_change && !is_handle(type_of(value)))
    mark_holder(upgrade, value, handle);
}

static void mark_slot(Upgrade *upgrade, Value pointer, Type handle) {
  Value slot = as_alloca(pointer);
  if (slot && !is_aggregate(LLVMGetAllocatedType(slot)))
    mark_holder(upgrade, slot, handle);
}

static Value plain_callee(const Upgrade *upgrade, Value call) {
  Value function = as_call(call) ? called_function(call) : NULL;
  return function && classify(upgrade->callees, function)->kind == CALLEE_FUNCTION ? function
                                                                                   : NULL;
}

// ---- Seeds -------------------------------------------------------------------------------------

static Type kernel_argument_handle(Ir *ir, Value kernel, unsigned index) {
  Slice written = attached_string(ir, kernel, "kernel_arg_access_qual", index);
  unsigned access = slice_contains(written, "write_only")   ? SpvAccessQualifierWriteOnly
                    : slice_contains(written, "read_write") ? SpvAccessQualifierReadWrite
                                                            : SpvAccessQualifierReadOnly;
  if (slice_contains(attached_string(ir, kernel, "kernel_arg_type_qual", index), "pipe"))
    return handle_type(ir, SpvOpTypePipe, NULL, &access, 1);
  Type handle = handle_type_named(ir, argument_type_name(ir, kernel, index));
  return handle && handle_opcode(handle) == SpvOpTypeImage
             ? image_with_access(ir, handle, SpvOpTypeImage, access)
             : handle;
}

static void seed_kernel(Upgrade *upgrade, Value kernel) {
  for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
    Value parameter = LLVMGetParam(kernel, i);
    if (is_pointer(type_of(parameter)) || type_of(parameter) == upgrade->ir->i32)
      mark(upgrade, parameter, kernel_argument_handle(upgrade->ir, kernel, i));
  }
}

// SPIR 1.2's names don't tell an image's access, but what is done to it does.
static Type parameter_handle(const Ir *ir, const Callee *callee, Value function, size_t index) {
  Type handle = index < callee->parameter_count ? callee->handles[index] : NULL;
  Type type = handle ? type_of(LLVMGetParam(function, (unsigned)index)) : NULL;
  if (!handle ||
      !(is_pointer(type) || (type == ir->i32 && handle_opcode(handle) == SpvOpTypeSampler)))
    return NULL;
  if (callee->operation == OP(ImageWrite) &&
      handle_number(handle, IMAGE_ACCESS) == SpvAccessQualifierReadOnly)
    return image_with_access(ir, handle, SpvOpTypeImage, SpvAccessQualifierWriteOnly);
  return handle;
}

static Type result_handle(const Ir *ir, const Callee *callee, Value function) {
  if (!is_pointer(LLVMGetReturnType(LLVMGlobalGetValueType(function))))
    return NULL;
  Type image =
      callee->operation == OP(SampledImage) && callee->parameter_count ? callee->handles[0] : NULL;
  if (image && handle_opcode(image) == SpvOpTypeImage)
    return image_type_as(ir, image, SpvOpTypeSampledImage);
  return !callee->row ? NULL : letter_handle_type(ir, read_signature(callee->row).result.letter);
}

static bool is_old_declaration(Callees *callees, Value function) {
  if (!LLVMIsDeclaration(function))
    return false;
  const Callee *callee = classify(callees, function);
  for (size_t i = 0; i < callee->parameter_count; i++)
    if (parameter_handle(callees->ir, callee, function, i))
      return true;
  return result_handle(callees->ir, callee, function) != NULL;
}

static void seed_declaration(Upgrade *upgrade, Value function) {
  const Callee *callee = classify(upgrade->callees, function);
  Values calls = calls_of(upgrade->ir->scratch, function);
  FOR_EACH (call, &calls) {
    mark(upgrade, *call, result_handle(upgrade->ir, callee, function));
    for (unsigned i = 0; i < LLVMGetNumArgOperands(*call); i++)
      mark(upgrade, operand(*call, i), parameter_handle(upgrade->ir, callee, function, i));
  }
}

// ---- Spreading ---------------------------------------------------------------------------------

static void spread_to_sources(Upgrade *upgrade, Value value, Type handle) {
  if (LLVMIsAArgument(value)) {
    Value function = LLVMGetParamParent(value);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != value)
      index++;
    Values calls = calls_of(upgrade->ir->scratch, function);
    FOR_EACH (call, &calls)
      if (index < LLVMGetNumArgOperands(*call))
        mark(upgrade, operand(*call, index), handle);
  } else if (LLVMIsALoadInst(value)) {
    mark_slot(upgrade, operand(value, 0), handle);
  } else if (as_call(value)) {
    mark_holder(upgrade, plain_callee(upgrade, value), handle);
  } else {
    for (unsigned i = LLVMIsASelectInst(value) != NULL; i < operand_count(value); i++)
      mark(upgrade, operand(value, i), handle);
  }
}

static void spread_to_user(Upgrade *upgrade, Value value, Value user, Type handle) {
  Value callee = plain_callee(upgrade, user);
  if (passes_value_on(user))
    mark(upgrade, user, handle);
  else if (LLVMIsAStoreInst(user) && operand(user, 0) == value)
    mark_slot(upgrade, operand(user, 1), handle);
  else if (LLVMIsAReturnInst(user))
    mark_holder(upgrade, function_around(user), handle);
  else if (!as_call(user))
    ir_refuse(upgrade->ir, "a %s is used as a pointer or a number",
              handle_name(upgrade->ir, handle, AS_IN_SOURCE));
  for (unsigned i = 0; callee && i < MIN(LLVMCountParams(callee), LLVMGetNumArgOperands(user)); i++)
    if (operand(user, i) == value)
      mark(upgrade, LLVMGetParam(callee, i), handle);
}

static void spread_from_result(Upgrade *upgrade, Value function, Type handle) {
  Values calls = calls_of(upgrade->ir->scratch, function);
  FOR_EACH (call, &calls)
    mark(upgrade, *call, handle);
  FOR_EACH_BLOCK (block, function)
    if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
      mark(upgrade, operand(LLVMGetBasicBlockTerminator(block), 0), handle);
}

static void spread(Upgrade *upgrade, size_t from) {
  for (size_t i = from; i < upgrade->marked.count; i++) {
    Value value = upgrade->marked.items[i];
    Type handle = handle_of(upgrade, value);
    if (LLVMIsAFunction(value)) {
      spread_from_result(upgrade, value, handle);
      continue;
    }
    if (!as_alloca(value))
      spread_to_sources(upgrade, value, handle);
    FOR_EACH_USE (use, value) {
      Value user = upgrade->ir->at = LLVMGetUser(use);
      if (!as_alloca(value))
        spread_to_user(upgrade, value, user, handle);
      else if (LLVMIsALoadInst(user))
        mark(upgrade, user, handle);
      else if (LLVMIsAStoreInst(user) && operand(user, 1) == value)
        mark(upgrade, operand(user, 0), handle);
    }
  }
  upgrade->ir->at = NULL;
}

// ---- Rewriting ---------------------------------------------------------------------------------

static Value converted(Ir *ir, Value value, Type handle) {
  if (LLVMIsUndef(value))
    return LLVMGetPoison(handle);
  if (is_integer(type_of(value)) && handle_opcode(handle) == SpvOpTypeSampler) {
    Value global = LLVMIsALoadInst(value) ? LLVMIsAGlobalVariable(operand(value, 0)) : NULL;
    if (global && LLVMGetInitializer(global) && as_constant_int(LLVMGetInitializer(global)))
      value = LLVMGetInitializer(global);
    return build_external_call(ir, "__translate_sampler_initializer", handle, VALUES(value));
  }
  if (!is_zero(value) || handle_opcode(handle) == SpvOpTypeImage)
    ir_refuse(ir, "a pointer or a number is used as a %s", handle_name(ir, handle, AS_IN_SOURCE));
  return LLVMConstNull(handle);
}

static void convert_operand(Ir *ir, Value user, unsigned index, Type handle) {
  if (!handle || is_handle(operand_type(user, index)))
    return;
  build_before(ir, LLVMIsAPHINode(user)
                       ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, index))
                       : user);
  LLVMSetOperand(user, index, converted(ir, operand(user, index), handle));
}

static void convert_call(Upgrade *upgrade, Value call) {
  Ir *ir = upgrade->ir;
  Value function = called_function(call);
  unsigned count = function ? MIN(LLVMCountParams(function), LLVMGetNumArgOperands(call)) : 0;
  for (unsigned i = 0; i < count; i++) {
    Type type = type_of(LLVMGetParam(function, i));
    if (!is_handle(type))
      type = parameter_handle(ir, classify(upgrade->callees, function), function, i);
    convert_operand(ir, call, i, type);
  }
  retype_call(ir, call, LLVMGetCalledValue(call), type_of(call));
}

static void convert_operands(Upgrade *upgrade, Value instruction) {
  Ir *ir = upgrade->ir;
  ir->at = instruction;
  if (as_call(instruction))
    convert_call(upgrade, instruction);
  else if (LLVMIsAStoreInst(instruction) && as_alloca(operand(instruction, 1)))
    convert_operand(ir, instruction, 0, handle_of(upgrade, operand(instruction, 1)));
  else if (LLVMIsAReturnInst(instruction))
    convert_operand(ir, instruction, 0, handle_of(upgrade, function_around(instruction)));
  else if (passes_value_on(instruction))
    for (unsigned i = LLVMIsASelectInst(instruction) != NULL; i < operand_count(instruction); i++)
      convert_operand(ir, instruction, i, handle_of(upgrade, instruction));
  ir->at = NULL;
}

// The parameters have their new types already; this gives the function one to match.
static void redeclare(Upgrade *upgrade, Value function) {
  Ir *ir = upgrade->ir;
  Type old_type = LLVMGlobalGetValueType(function), result = handle_of(upgrade, function);
  Types parameters = parameter_types(ir->scratch, old_type);
  for (unsigned i = 0; i < parameters.count; i++)
    parameters.items[i] = type_of(LLVMGetParam(function, i));
  Type type = LLVMFunctionType(result ? result : LLVMGetReturnType(old_type), parameters.items,
                               (unsigned)parameters.count, LLVMIsFunctionVarArg(old_type));
  if (type == old_type)
    return;
  Value twin = redeclare_function(ir, function, type);
  move_body(twin, function);
  LLVMReplaceAllUsesWith(function, twin);
  LLVMSetLinkage(function, LLVMExternalLinkage);
  map_put(ir->scratch, &upgrade->types, KEY(twin), result);
}

static void rewrite(Upgrade *upgrade) {
  Ir *ir = upgrade->ir;
  FOR_EACH (value, &upgrade->marked) {
    if (as_alloca(*value))
      accessor_set_allocated_type(*value, handle_of(upgrade, *value));
    else if (!LLVMIsAFunction(*value))
      accessor_set_type(*value, handle_of(upgrade, *value));
  }
  FOR_EACH_FUNCTION (function, ir->module)
    redeclare(upgrade, function);
  FOR_EACH_FUNCTION (function, ir->module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        convert_operands(upgrade, instruction);
  FOR_EACH (value, &upgrade->marked)
    if (LLVMIsACastInst(*value))
      replace_instruction(ir, *value, operand(*value, 0));
}

void upgrade_handles(Program *program) {
  Input *input = program->input;
  Callees *callees = program->callees;
  Ir *ir = callees->ir;
  Upgrade upgrade = {.ir = ir, .callees = callees};
  Values declarations = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    if (is_old_declaration(callees, function))
      PUSH(ir->scratch, &declarations, function);
  if (declarations.count)
    input_load_all(input);
  if (input->is_streamed)
    return;

  // Kernels go first, since only they always know an image's access.
  FOR_EACH_FUNCTION (function, ir->module)
    if (is_kernel(function))
      seed_kernel(&upgrade, function);
  spread(&upgrade, 0);
  size_t from_kernels = upgrade.marked.count;
  FOR_EACH (function, &declarations)
    seed_declaration(&upgrade, *function);
  spread(&upgrade, from_kernels);
  if (upgrade.marked.count || declarations.count)
    rewrite(&upgrade);
}
