// The steps of shader.h in their order.
#include "legalize/legalize.h"
#include "shader/shader.h"

static Values defined_functions(Ir *ir) {
  Values functions = {0};
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function))
      PUSH(ir->arena, &functions, function);
  return functions;
}

Shader *flatten_shader(Input *input, Callees *callees) {
  Shader *shader = NEW(callees->ir->arena, Shader);
  *shader = (Shader){callees->ir, callees->target, callees};
  input_load_all(input);
  flatten_functions(shader);
  return shader;
}

Values lower_shader(Shader *shader, Input *input) {
  Ir *ir = shader->ir;
  copy_builtin_inputs(shader);
  lower_shader_intrinsics(shader);
  make_arithmetic_exact(shader);
  Legalizer *legalizer = legalize_start(input, shader->callees);
  while (legalize_next_function(legalizer))
    continue;
  legalize_finish(legalizer);
  inline_helpers(shader);
  shader->declarations = (Map){0};
  Values functions = defined_functions(ir);
  FOR_EACH (function, &functions)
    lower_shader_math(shader, ir->function = *function);
  make_pointers_logical(shader, functions);
  return functions;
}
