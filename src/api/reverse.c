// From SPIR-V to LLVM IR.
#include "api/text.h"

static void lift_into(Translation *translation, LLVMModuleRef module) {
  const FerryOptions *options = &translation->options;
  open_spirv_input(translation);
  ir_init(&translation->ir, translation->job, module);
  lift_module(&translation->ir, &translation->parser,
              &(LiftOptions){options->dialect, options->atomic_qualifier, options->specializations,
                             options->specialization_count, options->has_code_space,
                             .has_builtin_globals = options->has_builtin_globals,
                             .names_all_arguments = options->names_all_arguments,
                             .keeps_auxiliary_data = options->forward.keeps_auxiliary_data,
                             .spaces = options->forward.spaces});
}

// Drivers call this, and an application's bytes must not have them load an assembler.
static void lift_to_module(Translation *translation) {
  if (!has_spirv_magic(translation->source))
    job_fail(translation->job, FAULT_INVALID, "the input is not binary SPIR-V");
  lift_into(translation, translation->input.module);
}

static void lift_to_bytes(Translation *translation) {
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", quiet_context(translation->job));
  lift_into(translation, module);
  translation->result->output =
      module_bytes(translation->job, module, translation->options.writes_text);
}

static void list_constants(Translation *translation) {
  open_spirv_input(translation);
  SpecConstants found = list_spec_constants(&translation->parser);
  translation->result->spec_constants =
      NEW_ARRAY(&translation->job->arena, FerrySpecConstant, found.count);
  FOR_EACH (constant, &found)
    translation->result->spec_constants[translation->result->spec_constant_count++] =
        (FerrySpecConstant){constant->id, constant->bits / 8 + (constant->bits % 8 != 0),
                            constant->bits, constant->is_float};
}

FerryResult *ferry_spirv_to_ir(const void *bytes, size_t size, const FerryOptions *options) {
  return run_translation(lift_to_bytes, options, (Slice){bytes, size}, NULL);
}

FerryResult *ferry_spirv_to_module(const void *bytes, size_t size, const FerryOptions *options,
                                   LLVMContextRef context, LLVMModuleRef *module) {
  LLVMModuleRef made = LLVMModuleCreateWithNameInContext("", context);
  FerryResult *result = run_translation(lift_to_module, options, (Slice){bytes, size}, made);
  *module = ferry_result_error(result) ? NULL : made;
  if (!*module)
    LLVMDisposeModule(made);
  return result;
}

FerryResult *ferry_list_spec_constants(const void *bytes, size_t size) {
  return run_translation(list_constants, NULL, (Slice){bytes, size}, NULL);
}

const FerrySpecConstant *ferry_result_spec_constants(const FerryResult *result, size_t *count) {
  *count = result ? result->spec_constant_count : 0;
  return result ? result->spec_constants : NULL;
}
