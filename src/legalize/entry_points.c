// Kernels' arguments. Afterwards each is one that OpenCL's environment has ("Kernel Arguments"),
// which may take a new entry point in front of the kernel.
#include "legalize/legalizer.h"
#include "llvm/metadata.h"
#include "llvm/signature.h"

static void demote_kernel(Ir *ir, Value kernel) {
  LLVMSetLinkage(kernel, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(kernel, LLVMSPIRFUNCCallConv);
  Values calls = calls_of(ir->scratch, kernel);
  FOR_EACH (call, &calls)
    LLVMSetInstructionCallConv(*call, LLVMSPIRFUNCCallConv);
}

static void move_execution_modes(const Ir *ir, Value to, Value from) {
  Values listed = named_nodes(ir, ir->scratch, "spirv.ExecutionMode");
  FOR_EACH (node, &listed) {
    Values values = node_operands(ir->scratch, *node);
    if (values.count > 1 && values.items[0] == from)
      LLVMReplaceMDNodeOperandWith(*node, 0, LLVMValueAsMetadata(to));
  }
}

static void pass_by_value(Ir *ir, Value entry, unsigned index, Type type, unsigned alignment) {
  accessor_clear_attributes(entry, index + 1);
  add_type_attribute(ir, entry, index + 1, ATTRIBUTE_BY_VALUE, type);
  add_attribute(ir, entry, index + 1, ATTRIBUTE_ALIGN, alignment);
}

// Whatever isn't a pointer, the host passes as the bytes that it has in memory.
static Value receive(Legalizer *legalizer, Value entry, Value kernel, unsigned index) {
  Ir *ir = legalizer->ir;
  Value given = LLVMGetParam(entry, index);
  Type type = type_of(LLVMGetParam(kernel, index)), held = passed_in_memory(ir, kernel, index);
  if (type == type_of(given))
    return given;
  if (held)
    pass_by_value(ir, entry, index, held, passed_alignment(ir, kernel, index, held));
  if (is_pointer(type))
    return build_space_cast(ir, given, LLVMGetPointerAddressSpace(type));
  unsigned alignment = LLVMABIAlignmentOfType(ir->layout, type);
  pass_by_value(ir, entry, index,
                LLVMStructTypeInContext(ir->context, TYPES(storage_type(legalizer, type)), false),
                alignment);
  return build_load(ir, type, given, alignment);
}

static Value wrap_kernel(Legalizer *legalizer, Value kernel, Type type) {
  Ir *ir = legalizer->ir;
  input_load(legalizer->input, kernel);
  Value entry = redeclare_function(ir, kernel, type);
  LLVMGlobalEraseMetadata(entry, metadata_kind(ir, "dbg"));
  Slice body = slice_of(arena_format(ir->scratch, "%.*s.body", SLICE_FORMAT(name_of(entry))));
  LLVMSetValueName2(kernel, body.start, body.length);
  demote_kernel(ir, kernel);
  move_execution_modes(ir, entry, kernel);
  build_at_end(ir, add_block(ir, entry));
  Values arguments = parameters_of(ir->scratch, entry);
  for (unsigned i = 0; i < arguments.count; i++) {
    Slice name = name_of(LLVMGetParam(kernel, i));
    LLVMSetValueName2(arguments.items[i], name.start, name.length);
    arguments.items[i] = receive(legalizer, entry, kernel, i);
  }
  build_return(ir, build_call(ir, kernel, arguments.items, arguments.count));
  return entry;
}

Value uncalled_entry_point(Legalizer *legalizer, Value kernel) {
  return calls_of(legalizer->ir->scratch, kernel).count
             ? wrap_kernel(legalizer, kernel, LLVMGlobalGetValueType(kernel))
             : kernel;
}

// ---- Bytes that the kernel expects in constant or global memory --------------------------------

static bool takes_any_space(Value user, Value pointer) {
  if (LLVMIsAAddrSpaceCastInst(user))
    return address_space(user) == SPACE_GENERIC;
  bool is_access =
      LLVMIsAStoreInst(user) || LLVMIsAAtomicRMWInst(user) || LLVMIsAAtomicCmpXchgInst(user);
  return LLVMIsALoadInst(user) ||
         (is_access &&
          operand(user, LLVMIsAStoreInst(user) ? 0 : operand_count(user) - 1) != pointer);
}

void move_to_private(Ir *ir, Value pointer, const char *what) {
  Values pending = {0};
  for (; pointer; pointer = pending.count ? POP(&pending) : NULL) {
    Values users = users_of(ir->scratch, pointer);
    accessor_set_type(pointer, pointer_type(ir, SPACE_PRIVATE));
    FOR_EACH (user, &users) {
      ir_locate(ir, *user);
      if (LLVMIsAGetElementPtrInst(*user) && is_pointer(type_of(*user)))
        PUSH(ir->scratch, &pending, *user);
      else if (LLVMIsAMemIntrinsic(*user))
        redeclare_callee(ir, *user);
      else if (LLVMIsAAddrSpaceCastInst(*user) && address_space(*user) == SPACE_PRIVATE)
        replace_instruction(ir, *user, pointer);
      else if (!takes_any_space(*user, pointer))
        ir_refuse(ir, "%s in private memory, and this needs another address space", what);
    }
  }
  ir->at = NULL;
}

static bool is_misplaced(const Legalizer *legalizer, Value kernel, unsigned index) {
  if (!function_attribute(legalizer->ir, kernel, index + 1, ATTRIBUTE_BY_REFERENCE))
    return false;
  unsigned space = address_space(LLVMGetParam(kernel, index));
  return space != SPACE_PRIVATE && space != SPACE_GENERIC &&
         !legalizer->target->has_amd_conventions;
}

// Returns the kernel that takes its place, if one has to.
static Value with_private_arguments(Legalizer *legalizer, Value kernel) {
  Ir *ir = legalizer->ir;
  Types types = parameter_types(ir->scratch, LLVMGlobalGetValueType(kernel));
  for (unsigned i = 0; i < types.count; i++) {
    if (!is_misplaced(legalizer, kernel, i))
      continue;
    input_load_all(legalizer->input);
    if (calls_of(ir->scratch, kernel).count)
      ir_refuse(ir, "a kernel that is called must take its arguments' bytes in private memory");
    move_to_private(ir, LLVMGetParam(kernel, i), "a driver puts the bytes of a kernel's argument");
    types.items[i] = pointer_type(ir, SPACE_PRIVATE);
  }
  Type type = LLVMFunctionType(ir->void_type, types.items, (unsigned)types.count, false);
  if (!types.count || LLVMIsFunctionVarArg(LLVMGlobalGetValueType(kernel)) ||
      type == LLVMGlobalGetValueType(kernel))
    return kernel;
  Value twin = redeclare_function(ir, kernel, type);
  for (unsigned i = 0; i < types.count; i++) {
    Type held = passed_in_memory(ir, kernel, i);
    if (held && types.items[i] == pointer_type(ir, SPACE_PRIVATE))
      pass_by_value(ir, twin, i, held, passed_alignment(ir, kernel, i, held));
  }
  move_body(twin, kernel);
  LLVMReplaceAllUsesWith(kernel, twin);
  LLVMSetLinkage(kernel, LLVMExternalLinkage);
  return twin;
}

// ---- What each argument becomes ----------------------------------------------------------------

// Such a kernel's first parameter is its block, which the device passes.
static bool enqueues_kernels(Legalizer *legalizer) {
  FOR_EACH_FUNCTION (function, legalizer->ir->module) {
    Operation operation = classify(legalizer->callees, function)->operation;
    if (operation >= OP(EnqueueKernel) && operation <= OP(GetKernelPreferredWorkGroupSizeMultiple))
      return true;
    if (operation == OP(GetKernelLocalSizeForSubgroupCount) ||
        operation == OP(GetKernelMaxNumSubgroups))
      return true;
  }
  return false;
}

static Type argument_type(Legalizer *legalizer, Value kernel, unsigned index, bool may_be_block) {
  Ir *ir = legalizer->ir;
  Type type = type_of(LLVMGetParam(kernel, index));
  if (illegalities_of(legalizer, type) && !keeps_whole(legalizer, kernel, type))
    return pointer_type(ir, SPACE_PRIVATE);
  if (!target_passes_arguments(legalizer->target))
    return type;
  if (is_aggregate(type))
    return pointer_type(ir, SPACE_PRIVATE);
  if (type != pointer_type(ir, SPACE_GENERIC) && type != pointer_type(ir, SPACE_PRIVATE))
    return type;
  if (passed_in_memory(ir, kernel, index))
    return pointer_type(ir, SPACE_PRIVATE);
  return may_be_block && !index ? type : pointer_type(ir, SPACE_GLOBAL);
}

static void legalize_entry_point(Legalizer *legalizer, Value kernel, bool may_be_block) {
  Ir *ir = legalizer->ir;
  if (target_passes_arguments(legalizer->target))
    kernel = ir->function = with_private_arguments(legalizer, kernel);
  Types types = parameter_types(ir->scratch, LLVMGlobalGetValueType(kernel));
  bool is_legal = true;
  for (unsigned i = 0; i < types.count; i++) {
    Type own = types.items[i];
    types.items[i] = argument_type(legalizer, kernel, i, may_be_block);
    is_legal &= types.items[i] == own;
  }
  if (!is_legal)
    wrap_kernel(legalizer, kernel,
                LLVMFunctionType(ir->void_type, types.items, (unsigned)types.count, false));
}

void legalize_entry_points(Program *program) {
  Legalizer *legalizer = program->legalizer;
  Ir *ir = legalizer->ir;
  Values kernels = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    if (is_kernel(function) && !LLVMIsDeclaration(function))
      PUSH(ir->arena, &kernels, function);
  bool may_be_block = kernels.count && enqueues_kernels(legalizer);
  FOR_EACH (kernel, &kernels) {
    legalize_entry_point(legalizer, ir->function = *kernel, may_be_block);
    arena_reset(ir->scratch);
  }
  ir->function = NULL;
}
