// Symbols that mean more to LLVM's linker than SPIR-V's Import and Export can say.
#include "front/front.h"
#include "llvm/build.h"

#include <llvm-c/Comdat.h>

static void check_assembly(Ir *ir) {
  Slice text;
  text.start = LLVMGetModuleInlineAsm(ir->module, &text.length);
  for (size_t i = 0; i < text.length; i++)
    if (!strchr(" \t\r\n", text.start[i]))
      ir_refuse(ir, "SPIR-V has no place for module-level assembly");
}

static bool needs_definition(Value user, Value pointer) {
  switch (instruction_opcode(user)) {
  case LLVMCall:
    for (unsigned i = 0; i < LLVMGetNumArgOperands(user); i++)
      if (operand(user, i) == pointer && !LLVMGetIntrinsicID(LLVMGetCalledValue(user)))
        return false;
    return true;
  case LLVMStore:
    return operand(user, 0) != pointer;
  default:
    return LLVMIsALoadInst(user) || LLVMIsAAtomicRMWInst(user) || LLVMIsAAtomicCmpXchgInst(user);
  }
}

// An import is never null. That serves as long as each use would be undefined if the symbol were.
static void check_weak_reference(Input *input, Ir *ir, Value symbol) {
  input_load_all(input);
  accessor_drop_dead_users(symbol);
  Values pending = {0};
  Map seen = {0};
  PUSH(ir->scratch, &pending, symbol);
  while (pending.count) {
    Value pointer = POP(&pending);
    FOR_EACH_USE (use, pointer) {
      Value user = LLVMGetUser(use);
      if (opcode_of(user) == LLVMGetElementPtr || opcode_of(user) == LLVMAddrSpaceCast) {
        if (map_add(ir->scratch, &seen, KEY(user)))
          PUSH(ir->scratch, &pending, user);
      } else if (!needs_definition(user, pointer)) {
        ir_locate(ir, LLVMIsAInstruction(user) ? user : symbol);
        ir_refuse(ir,
                  "SPIR-V can't tell whether the weak symbol '%.*s' will be defined; define it, or "
                  "link the modules first",
                  SLICE_FORMAT(name_of(symbol)));
      }
    }
  }
}

// HIP's `extern __shared__`. AMD's runtime knows such an array by its length.
static void size_launch_memory(Input *input, Ir *ir, const Target *target, Value array) {
  input_load_all(input);
  accessor_drop_dead_users(array);
  if (!LLVMGetFirstUse(array))
    return;
  ir->at = array;
  if (!target->has_amd_conventions)
    ir_refuse(ir, "local memory without a size must be an argument of the kernel; "
                  "--dynamic-local-memory makes it the last");
  Type element = member_type(unwrapped(LLVMGlobalGetValueType(array)), 0);
  Value twin =
      LLVMAddGlobalInAddressSpace(ir->module, LLVMArrayType2(element, UINT32_MAX), "", SPACE_LOCAL);
  accessor_take_identity(twin, array);
  LLVMSetLinkage(twin, LLVMExternalLinkage);
  LLVMReplaceAllUsesWith(array, twin);
  ir->at = NULL;
}

// The definition is another module's. A copy will do if nothing can tell the two apart.
static void import_variable(Value global) {
  if (LLVMIsGlobalConstant(global) && LLVMGetUnnamedAddress(global) != LLVMNoUnnamedAddr)
    return;
  LLVMSetInitializer(global, NULL);
  LLVMSetLinkage(global, LLVMExternalLinkage);
}

// Without LinkOnceODR, a linker rejects two modules that export the same inline function. Whoever
// uses one defines it, so each keeps its own. Only a library for other modules lacks both a comdat
// and kernels. A variable is copied only if nothing can tell the copies apart.
static void keep_inline_definitions(Program *program) {
  LLVMModuleRef module = program->ir->module;
  if (program->source == SOURCE_HLSL || program->options->keeps_auxiliary_data ||
      target_allows(program->target, EXTENSION_KHR_linkonce_odr))
    return;
  bool has_kernel = false;
  Values copyable = {0};
  FOR_EACH_FUNCTION (function, module) {
    has_kernel |= is_kernel(function);
    if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage && !is_kernel(function))
      PUSH(program->ir->scratch, &copyable, function);
  }
  FOR_EACH_GLOBAL (global, module)
    if (LLVMGetLinkage(global) == LLVMLinkOnceODRLinkage && LLVMIsGlobalConstant(global) &&
        LLVMGetUnnamedAddress(global) == LLVMGlobalUnnamedAddr)
      PUSH(program->ir->scratch, &copyable, global);
  FOR_EACH (symbol, &copyable)
    if (has_kernel || LLVMGetComdat(*symbol))
      LLVMSetLinkage(*symbol, LLVMInternalLinkage);
}

void settle_linkage(Program *program) {
  Input *input = program->input;
  Ir *ir = program->ir;
  check_assembly(ir);
  keep_inline_definitions(program);
  FOR_EACH_FUNCTION (function, ir->module)
    if (LLVMGetLinkage(function) == LLVMExternalWeakLinkage)
      check_weak_reference(input, ir, function);
  FOR_EACH_GLOBAL (global, ir->module) {
    if (LLVMGetLinkage(global) == LLVMExternalWeakLinkage)
      check_weak_reference(input, ir, global);
    // The auxiliary data has a record for this linkage, by which the consumer restores it.
    if (LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage &&
        !program->options->keeps_auxiliary_data)
      import_variable(global);
    if (is_launch_memory(global) && !program->options->passes_local_memory)
      size_launch_memory(input, ir, program->target, global);
  }
}
