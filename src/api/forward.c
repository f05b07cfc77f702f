// The calls that take LLVM IR.
#include "api/pipeline.h"
#include "api/text.h"

static Program run_passes(Translation *translation, Goal goal) {
  FerryOptions *options = &translation->options;
  Ir *ir = &translation->ir;
  ir_init(ir, translation->job, translation->input.module);
  Callees *callees = NEW(ir->arena, Callees);
  *callees = (Callees){.ir = ir, .target = &options->target};
  Program program = {.goal = goal,
                     .options = &options->forward,
                     .input = &translation->input,
                     .ir = ir,
                     .callees = callees,
                     .target = &options->target};
  run_pipeline(&program, &translation->result->log);
  return program;
}

static void translate(Translation *translation) {
  if (!translation->options.describes_regions) {
    set_spirv_output(translation, run_passes(translation, GOAL_SPIRV).words);
    return;
  }
  Text text = run_passes(translation, GOAL_REGIONS).text;
  translation->result->output = (Slice){text.count ? text.items : "", text.count};
}

static void open_ir_input(Translation *translation) {
  refuse_spirv_text(translation);
  input_open(&translation->input, translation->source.start, translation->source.length);
}

static void translate_bytes(Translation *translation) {
  open_ir_input(translation);
  translate(translation);
}

static void translate_module(Translation *translation) {
  input_finish(&translation->input);
  translate(translation);
}

static void legalize_module(Translation *translation) {
  input_finish(&translation->input);
  run_passes(translation, GOAL_LEGAL_IR);
}

static void legalize_bytes(Translation *translation) {
  open_ir_input(translation);
  input_load_all(&translation->input);
  legalize_module(translation);
  translation->result->output =
      module_bytes(translation->job, translation->input.module, translation->options.writes_text);
}

FerryResult *ferry_ir_to_spirv(const void *bytes, size_t size, const FerryOptions *options) {
  return run_translation(translate_bytes, options, (Slice){bytes, size}, NULL);
}

FerryResult *ferry_module_to_spirv(LLVMModuleRef module, const FerryOptions *options) {
  return run_translation(translate_module, options, (Slice){0}, module);
}

FerryResult *ferry_legalize_ir(const void *bytes, size_t size, const FerryOptions *options) {
  return run_translation(legalize_bytes, options, (Slice){bytes, size}, NULL);
}

FerryResult *ferry_legalize_module(LLVMModuleRef module, const FerryOptions *options) {
  return run_translation(legalize_module, options, (Slice){0}, module);
}
