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

Shader *flatten_shader(Input *input, Callees *callees, Target *target) {
  Shader *shader = NEW(callees->ir->arena, Shader);
  *shader = (Shader){callees->ir, target, callees};
  input_load_all(input);
  flatten_functions(shader);
  return shader;
}

static void run_legalizer(Shader *shader, Legalizer *legalizer) {
  while (legalize_next_function(legalizer))
    continue;
  legalize_finish(legalizer);
  inline_helpers(shader);
}

static void remove_optional_integers(Shader *shader, Input *input) {
  Target *target = shader->target;
  target->lacking_integers = ~shader->integer_widths & (8 | 16);
  target->widest_integer = shader->integer_widths & 64 ? target->widest_integer : 32;
  run_legalizer(shader, legalize_again(input, shader->callees));
}

Values lower_shader(Shader *shader, Input *input) {
  Ir *ir = shader->ir;
  survey_features(shader);
  lower_shader_intrinsics(shader);
  make_arithmetic_exact(shader);
  run_legalizer(shader, legalize_start(input, shader->callees));
  if (make_pointers_logical(shader, defined_functions(ir)))
    remove_optional_integers(shader, input);
  Values functions = defined_functions(ir);
  FOR_EACH (function, &functions) {
    lower_shader_math(shader, ir->function = *function);
    handle_varying_indexes(shader, *function);
    arena_reset(ir->scratch);
  }
  return functions;
}
