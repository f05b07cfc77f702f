// From SPIR-V to LLVM IR.
#include "api/text.h"

static bool allows_extension(const FerryOptions *options, Slice name) {
  SpirvExtension extension = spirv_find_extension(name);
  if (extension == EXTENSION_KHR_non_semantic_info && options->forward.keeps_auxiliary_data)
    return !options->target.denies_non_semantic_info;
  return extension != EXTENSION_COUNT && target_allows(&options->target, extension);
}

// So that a driver can refuse what its device doesn't claim.
static void check_limits(Parser *parser, const FerryOptions *options) {
  if (parser->version > options->target.max_version)
    job_fail(parser->job, FAULT_UNSUPPORTED,
             "the module is SPIR-V %u.%u, and --spirv-max-version is %u.%u",
             SPIRV_VERSION_FORMAT(parser->version),
             SPIRV_VERSION_FORMAT(options->target.max_version));
  for (Instruction *at = &parser->at; parser_next(parser, at);) {
    if (at->opcode != SpvOpExtension)
      continue;
    Slice name = instruction_string(parser, at, &(uint32_t){0});
    if (!allows_extension(options, name))
      job_fail(parser->job, FAULT_UNSUPPORTED,
               "the module uses %.*s, which --spirv-ext doesn't allow", SLICE_FORMAT(name));
  }
  parser->at = (Instruction){0};
}

static void lift_into(Translation *translation, LLVMModuleRef module) {
  const FerryOptions *options = &translation->options;
  open_spirv_input(translation);
  if (options->limits_input)
    check_limits(&translation->parser, options);
  ir_init(&translation->ir, translation->job, module);
  lift_module(&translation->ir, &translation->parser,
              &(LiftOptions){options->dialect, options->atomic_qualifier, options->specializations,
                             options->specialization_count, options->has_code_space,
                             .has_builtin_globals = options->has_builtin_globals,
                             .names_all_arguments = options->names_all_arguments,
                             .keeps_specializations = options->keeps_specializations,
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
