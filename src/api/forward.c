// The pipeline from LLVM IR to SPIR-V, and to legalized LLVM IR.
#include "api/text.h"
#include "emit/emit.h"
#include "front/front.h"
#include "legalize/legalize.h"
#include "structure/structure.h"

static Callees *prepare(FerryResult *result) {
  Ir *ir = &result->ir;
  ir_init(ir, &result->job, result->input.module);
  unsigned laid_out_for = *LLVMGetDataLayoutStr(ir->module) ? LLVMPointerSize(ir->layout) : 0;
  if (*result->options.triple)
    LLVMSetTarget(ir->module, result->options.triple);
  read_triple(ir, &result->options.target);
  if (*result->options.triple && laid_out_for && laid_out_for != LLVMPointerSize(ir->layout))
    check_pointer_width(&result->input, ir);
  upgrade_kernel_metadata(ir);
  Callees *callees = NEW(ir->arena, Callees);
  *callees = (Callees){.ir = ir, .target = &result->options.target};
  return callees;
}

static Words translate_kernels(FerryResult *result, Callees *callees) {
  Input *input = &result->input;
  result->options.target.has_opencl_builtins = true;
  if (has_private_globals(input->module))
    input_load_all(input);
  upgrade_handles(input, callees);
  convert_constructors(&result->ir);
  copy_builtin_inputs(input, callees);

  Legalizer *legalizer = legalize_start(input, callees);
  Emitter *emitter = emit_start(&result->ir, callees, NULL);
  for (Value function; (function = legalize_next_function(legalizer));) {
    emit_function(emitter, function);
    if (legalize_has_more(legalizer))
      input_release(input, function);
  }
  Words words = emit_finish(emitter);
  if (!result->source.start)
    legalize_finish(legalizer);
  return words;
}

static Words translate_shaders(FerryResult *result, Callees *callees) {
  Ir *ir = &result->ir;
  Shader *shader = flatten_shader(&result->input, callees, &result->options.target);
  copy_builtin_inputs(&result->input, callees);
  Values functions = lower_shader(shader, &result->input);
  Emitter *emitter = emit_start(ir, callees, shader);
  FOR_EACH (function, &functions) {
    arena_reset(ir->scratch);
    emit_function(emitter, ir->function = *function);
  }
  ir->function = NULL;
  return emit_finish(emitter);
}

static void describe_regions(FerryResult *result, Callees *callees) {
  Text text = {0};
  flatten_shader(&result->input, callees, &result->options.target);
  FOR_EACH_FUNCTION (function, result->ir.module)
    if (!LLVMIsDeclaration(function))
      describe_convergence(&result->ir, result->ir.function = function, &text);
  result->output = (Slice){text.count ? text.items : "", text.count};
}

static void translate(FerryResult *result) {
  Callees *callees = prepare(result);
  if (result->options.describes_regions) {
    describe_regions(result, callees);
    return;
  }
  settle_linkage(&result->input, &result->ir, callees->target);
  Words words =
      (callees->target->is_shader ? translate_shaders : translate_kernels)(result, callees);
  set_spirv_output(result, words);
}

static void legalize(FerryResult *result) {
  Legalizer *legalizer = legalize_start(&result->input, prepare(result));
  while (legalize_next_function(legalizer))
    continue;
  legalize_finish(legalizer);
}

static void translate_module(void *result) {
  input_finish(&((FerryResult *)result)->input);
  translate(result);
}

static void translate_bytes(void *argument) {
  FerryResult *result = argument;
  refuse_spirv_text(result);
  input_open(&result->input, result->source.start, result->source.length);
  translate(result);
}

static void legalize_module(void *result) {
  input_finish(&((FerryResult *)result)->input);
  legalize(result);
}

static void legalize_bytes(void *argument) {
  FerryResult *result = argument;
  refuse_spirv_text(result);
  input_open(&result->input, result->source.start, result->source.length);
  input_finish(&result->input);
  legalize(result);
  result->output = module_bytes(&result->job, result->input.module, result->options.writes_text);
}

static FerryResult *on_bytes(const void *bytes, size_t size, const FerryOptions *options,
                             bool wants_whole, void (*work)(void *)) {
  FerryResult *result = result_create(options, bytes, size);
  if (result)
    result->input.wants_whole = wants_whole;
  return result_run(result, work);
}

// The builder refers to the module's context, which the caller may dispose of first.
static FerryResult *on_module(LLVMModuleRef module, const FerryOptions *options,
                              void (*work)(void *)) {
  FerryResult *result = result_create(options, NULL, 0);
  if (!result)
    return NULL;
  result->input.module = module;
  job_release(&result_run(result, work)->job);
  return result;
}

FerryResult *ferry_ir_to_spirv(const void *bytes, size_t size, const FerryOptions *options) {
  FerryResult *result = on_bytes(bytes, size, options, false, translate_bytes);
  if (!result || !result->input.wants_whole)
    return result;
  ferry_result_destroy(result);
  return on_bytes(bytes, size, options, true, translate_bytes);
}

FerryResult *ferry_module_to_spirv(LLVMModuleRef module, const FerryOptions *options) {
  return on_module(module, options, translate_module);
}

FerryResult *ferry_legalize_ir(const void *bytes, size_t size, const FerryOptions *options) {
  return on_bytes(bytes, size, options, true, legalize_bytes);
}

FerryResult *ferry_legalize_module(LLVMModuleRef module, const FerryOptions *options) {
  return on_module(module, options, legalize_module);
}
