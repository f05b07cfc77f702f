// From SPIR-V to LLVM IR.
#include "api/text.h"

static void lift_into(FerryResult *result, LLVMModuleRef module) {
  const FerryOptions *options = &result->options;
  open_spirv_input(result);
  ir_init(&result->ir, &result->job, module);
  lift_module(&result->ir, &result->parser,
              &(LiftOptions){options->dialect, options->atomic_qualifier, options->specializations,
                             options->specialization_count, options->has_code_space,
                             .has_builtin_globals = options->has_builtin_globals,
                             .names_all_arguments = options->names_all_arguments,
                             .keeps_auxiliary_data = options->target.keeps_auxiliary_data});
}

// Drivers call this, and an application's bytes must not have them load an assembler.
static void lift_to_module(void *argument) {
  FerryResult *result = argument;
  if (!has_spirv_magic(result->source))
    job_fail(&result->job, FAULT_INVALID, "the input is not binary SPIR-V");
  lift_into(result, result->input.module);
}

static void lift_to_bytes(void *argument) {
  FerryResult *result = argument;
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", quiet_context(&result->job));
  job_own_module(&result->job, module);
  lift_into(result, module);
  result->output = module_bytes(&result->job, module, result->options.writes_text);
}

static void list_constants(void *argument) {
  FerryResult *result = argument;
  open_spirv_input(result);
  SpecConstants found = list_spec_constants(&result->parser);
  result->spec_constants = NEW_ARRAY(&result->job.arena, FerrySpecConstant, found.count);
  FOR_EACH (constant, &found)
    result->spec_constants[result->spec_constant_count++] =
        (FerrySpecConstant){constant->id, constant->bits / 8 + (constant->bits % 8 != 0),
                            constant->bits, constant->is_float};
}

FerryResult *ferry_spirv_to_ir(const void *bytes, size_t size, const FerryOptions *options) {
  return result_run(result_create(options, bytes, size), lift_to_bytes);
}

FerryResult *ferry_spirv_to_module(const void *bytes, size_t size, const FerryOptions *options,
                                   LLVMContextRef context, LLVMModuleRef *module) {
  *module = NULL;
  FerryResult *result = result_create(options, bytes, size);
  if (!result)
    return NULL;
  result->input.module = LLVMModuleCreateWithNameInContext("", context);
  job_release(&result_run(result, lift_to_module)->job);
  if (result->error.kind)
    LLVMDisposeModule(result->input.module);
  else
    *module = result->input.module;
  return result;
}

FerryResult *ferry_list_spec_constants(const void *bytes, size_t size) {
  return result_run(result_create(NULL, bytes, size), list_constants);
}

const FerrySpecConstant *ferry_result_spec_constants(const FerryResult *result, size_t *count) {
  *count = result ? result->spec_constant_count : 0;
  return result ? result->spec_constants : NULL;
}
