// A whole program, which shows its host only kernels and variables, and has nothing left to link.
#include "link/link.h"

#include "link/reach.h"
#include "llvm/signature.h"

#include <llvm-c/Comdat.h>

void prune_program(Program *program) {
  Ir *ir = program->ir;
  Reach reach = {0};
  add_roots(ir->scratch, &reach, ir->module, program->options);
  for (Value global; (global = next_reached(ir->scratch, &reach));) {
    if (LLVMIsAFunction(global))
      input_read_body(program->input, global);
    follow_references(ir->scratch, &reach, global);
  }
  remove_unreached(ir->scratch, &reach, ir->module);
  program->input->is_streamed = false;
}

// The program's own calls and pointers keep the function, and the host gets one in front of it.
static void make_kernel(Ir *ir, const char *name) {
  Value function = ir->function = LLVMGetNamedFunction(ir->module, name);
  if (!function || LLVMIsDeclaration(function))
    ir_reject(ir, "--kernel names '%s', and no input defines such a function", name);
  Type type = LLVMGlobalGetValueType(function);
  if (LLVMGetReturnType(type) != ir->void_type || LLVMIsFunctionVarArg(type))
    ir_refuse(ir, "a kernel can't return a value or take variable arguments");
  accessor_drop_dead_users(function);
  if (LLVMGetFirstUse(function) && !is_kernel(function)) {
    set_name(function, JOIN(ir->scratch, name, ".body"));
    function = define_forwarder(ir, name, function);
  }
  LLVMSetFunctionCallConv(function, LLVMSPIRKERNELCallConv);
  LLVMSetLinkage(function, LLVMExternalLinkage);
}

void close_program(Program *program) {
  Ir *ir = program->ir;
  FOR_EACH_KERNEL_NAME(name, program->options)
  make_kernel(ir, name);
  Values globals = globals_of(ir->scratch, ir->module);
  FOR_EACH (each, &globals) {
    Value global = *each;
    bool is_shown = LLVMIsAFunction(global)
                        ? is_kernel(global) || accessor_string_attribute(global, "hlsl.shader")
                        : is_visible_to_host(global) || slice_starts_with(name_of(global), "llvm.");
    if (LLVMGetLinkage(global) == LLVMExternalWeakLinkage) {
      LLVMReplaceAllUsesWith(global, LLVMConstNull(type_of(global)));
      accessor_erase_global(global);
    } else if (!is_shown && !LLVMIsDeclaration(global) && !has_local_linkage(global)) {
      LLVMSetLinkage(global, LLVMInternalLinkage);
      LLVMSetComdat(global, NULL);
    }
  }
}

// A device provides builtins, its built-in variables, local memory and a shader's resources.
static bool is_undefined(Program *program, Value global) {
  if (!LLVMIsDeclaration(global) || slice_starts_with(name_of(global), "llvm."))
    return false;
  if (LLVMIsAFunction(global))
    return classify(program->callees, global)->kind == CALLEE_FUNCTION;
  return !builtin_variable_named(name_of(global)) && address_space(global) != SPACE_LOCAL &&
         !is_logical(program->target, address_space(global));
}

// An instruction or a variable that uses it, or NULL.
static Value some_user(Value global) {
  accessor_drop_dead_users(global);
  Value user = global;
  do
    user = LLVMGetFirstUse(user) ? LLVMGetUser(LLVMGetFirstUse(user)) : NULL;
  while (user && is_constant_value(user) && !LLVMIsAGlobalValue(user));
  return user;
}

// Legalized IR has yet to get its library, from whichever back end takes it.
void check_undefined_symbols(Program *program) {
  Ir *ir = program->ir;
  if (program->goal != GOAL_SPIRV)
    return;
  const char *files = program->input->file_names;
  Values globals = globals_of(ir->scratch, ir->module);
  FOR_EACH (global, &globals) {
    Value user = is_undefined(program, *global) ? some_user(*global) : NULL;
    if (!user)
      continue;
    ir_locate(ir, user);
    ir_reject(ir, "the symbol '%.*s' is not defined in %s", SLICE_FORMAT(name_of(*global)),
              files ? files : "the program");
  }
}
