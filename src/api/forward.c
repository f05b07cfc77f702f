// The calls that take LLVM IR.
#include "api/pipeline.h"
#include "api/text.h"
#include "link/link.h"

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
    Program program = run_passes(translation, GOAL_SPIRV);
    translation->result->reflection = program.interface.reflection;
    set_spirv_output(translation, program.words);
    return;
  }
  Text text = run_passes(translation, GOAL_REGIONS).text;
  translation->result->output = (Slice){text.count ? text.items : "", text.count};
}

// LLVM IR has no specialization constants, so the host could no longer set one that is lifted.
static void check_specialized(Translation *translation) {
  const FerryOptions *options = &translation->options;
  open_spirv_input(translation);
  SpecConstants constants = list_spec_constants(&translation->parser);
  Map given = {0};
  for (size_t i = 0; i < options->specialization_count; i++)
    map_add(&translation->job->arena, &given, PAIR_KEY(1, options->specializations[i].id));
  translation->parser = (Parser){0};
  FOR_EACH (constant, &constants)
    if (!map_get(&given, PAIR_KEY(1, constant->id)).number)
      job_fail(translation->job, FAULT_UNSUPPORTED,
               "linking fixes the specialization constant %u; give it its value with --spec-const",
               constant->id);
}

static void read_spirv(void *data, Slice spirv, LLVMModuleRef module) {
  Translation *translation = data;
  const FerryOptions *options = &translation->options;
  if (translation->input_count == 1 && spirv.start == translation->inputs->bytes &&
      !options->forward.is_whole_program)
    job_fail(translation->job, FAULT_INVALID, "%s",
             has_spirv_magic(spirv) ? "the input is SPIR-V, not LLVM IR; -r translates that"
                                    : "the input is SPIR-V as text, not LLVM IR; -r translates "
                                      "that, and -to-binary converts it");
  translation->source = spirv;
  check_specialized(translation);
  open_spirv_input(translation);
  ir_init(&translation->ir, translation->job, module);
  lift_module(&translation->ir, &translation->parser,
              &(LiftOptions){DIALECT_SPIRV, options->atomic_qualifier, options->specializations,
                             options->specialization_count,
                             .keeps_auxiliary_data = options->forward.keeps_auxiliary_data});
  translation->parser = (Parser){0};
  translation->text = (TextInput){0};
  translation->ir = (Ir){0};
}

static void open_ir_input(Translation *translation) {
  File *files = NEW_ARRAY(&translation->job->arena, File, translation->input_count);
  for (size_t i = 0; i < translation->input_count; i++) {
    FerryInput input = translation->inputs[i];
    files[i] = (File){input.name, {input.bytes, input.size}};
  }
  link_files(&translation->input, &translation->options.forward,
             (Files){files, translation->input_count, read_spirv, translation});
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
  input_verify(&translation->input);
  input_load_all(&translation->input);
  legalize_module(translation);
  translation->result->output =
      module_bytes(translation->job, translation->input.module, translation->options.writes_text);
}

FerryResult *ferry_ir_to_spirv(const void *bytes, size_t size, const FerryOptions *options) {
  return run_translation(translate_bytes, options, (Slice){bytes, size}, NULL);
}

FerryResult *ferry_link_to_spirv(const FerryInput *inputs, size_t count,
                                 const FerryOptions *options) {
  return run_on_inputs(translate_bytes, options, inputs, count, NULL);
}

FerryResult *ferry_module_to_spirv(LLVMModuleRef module, const FerryOptions *options) {
  return run_translation(translate_module, options, (Slice){0}, module);
}

FerryResult *ferry_legalize_ir(const void *bytes, size_t size, const FerryOptions *options) {
  return run_translation(legalize_bytes, options, (Slice){bytes, size}, NULL);
}

FerryResult *ferry_legalize_linked(const FerryInput *inputs, size_t count,
                                   const FerryOptions *options) {
  return run_on_inputs(legalize_bytes, options, inputs, count, NULL);
}

FerryResult *ferry_legalize_module(LLVMModuleRef module, const FerryOptions *options) {
  return run_translation(legalize_module, options, (Slice){0}, module);
}
