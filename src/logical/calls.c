// Logical pointers can't be passed around, so everything is inlined.
#include "logical/logical.h"
#include "llvm/inline.h"

static bool uses_a_definition(const Ir *ir) {
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function) && LLVMGetFirstUse(function))
      return true;
  return false;
}

void inline_into_external(Ir *ir) {
  if (!uses_a_definition(ir))
    return;
  Inliner inliner = {ir, NULL, "a shader can't be recursive"};
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function) && !has_local_linkage(function))
      check_call_tree(&inliner, function);
  ir->at = NULL;
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function) && !has_local_linkage(function))
      inline_calls(&inliner, function);
  ir->function = NULL;
}

void delete_local_functions(Program *program) {
  Ir *ir = program->ir;
  Values local = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    if (has_local_linkage(function))
      PUSH(ir->scratch, &local, function);
  FOR_EACH (function, &local)
    accessor_drop_body(*function);
  FOR_EACH (function, &local) {
    LLVMReplaceAllUsesWith(*function, LLVMGetPoison(type_of(*function)));
    delete_function(program->callees, *function);
  }
}

void inline_functions(Program *program) {
  inline_into_external(program->ir);
  delete_local_functions(program);
}
