// The start and end of a module.
#include "emit/debug/debug.h"
#include "emit/decorations.h"
#include "emit/instructions.h"
#include "emit/logical.h"
#include "emit/properties.h"
#include "mapping/decorations/decorations.h"

static Values first_named_node(const Ir *ir, const char *name) {
  Values nodes = named_nodes(ir, ir->scratch, name);
  return node_operands(ir->scratch, nodes.count ? nodes.items[0] : NULL);
}

static void emit_source(Emitter *emitter) {
  const Ir *ir = emitter->ir;
  Values stated = first_named_node(ir, "spirv.Source");
  Values opencl = first_named_node(ir, "opencl.ocl.version");
  uint64_t language = node_number(stated, 0, SpvSourceLanguageOpenCL_C);
  uint64_t version =
      node_number(stated, 1, node_number(opencl, 0, 0) * 100000 + node_number(opencl, 1, 0) * 1000);
  if ((stated.count || opencl.count) &&
      requirements_allow_enumerant(emitter->requirements, KIND_SourceLanguage, (uint32_t)language))
    builder_add(&emitter->builder, SECTION_SOURCE, SpvOpSource,
                WORDS((uint32_t)language, (uint32_t)version));
  Values extensions = first_named_node(ir, "opencl.used.extensions");
  for (size_t i = 0; i < extensions.count; i++)
    builder_add_with_string(&emitter->builder, SECTION_SOURCE, SpvOpSourceExtension, NO_WORDS,
                            node_string(extensions, i), NO_WORDS);
}

static void emit_memory_model(Emitter *emitter) {
  const Target *target = emitter->target;
  bool has_addresses = target->emulates_opencl && target->has_device_addresses;
  SpvAddressingModel addressing = has_addresses ? SpvAddressingModelPhysicalStorageBuffer64
                                  : target->logical_spaces     ? SpvAddressingModelLogical
                                  : target->pointer_bits == 64 ? SpvAddressingModelPhysical64
                                                               : SpvAddressingModelPhysical32;
  require_capability(emitter->requirements, target->memory_model == SpvMemoryModelOpenCL
                                                ? SpvCapabilityKernel
                                                : SpvCapabilityShader);
  builder_add(&emitter->builder, SECTION_MEMORY_MODEL, SpvOpMemoryModel,
              WORDS(addressing, target->memory_model));
}

void emit_start(Program *program) {
  Ir *ir = program->ir;
  const Target *target = program->target;
  Emitter *emitter = program->emitter = NEW(ir->arena, Emitter);
  emitter->ir = ir;
  emitter->target = target;
  emitter->callees = program->callees;
  emitter->options = program->options;
  emitter->program = program;
  emitter->requirements = &emitter->builder.requirements;
  emitter->nontemporal_kind = metadata_kind(ir, "nontemporal");
  emitter->loop_kind = metadata_kind(ir, "llvm.loop");
  builder_init(&emitter->builder, ir->job, target);
  emit_memory_model(emitter);
  if (!target->logical_spaces) {
    emitter->has_untyped_pointers = target_prefers(target, EXTENSION_KHR_untyped_pointers);
    reserve_variable_ids(emitter);
  }
  if (target->takes_annotations)
    start_fast_math(emitter);
  emitter->decorator = start_decorator(emitter);
  emitter->carries_no_wrap = requirements_allow_enumerant(emitter->requirements, KIND_Decoration,
                                                          SpvDecorationNoSignedWrap);
  emit_source(emitter);
  emitter->debug = debug_start(emitter);
}

// Vulkan has no module without an entry point, but OpenCL has programs without kernels.
static void emit_idle_entry_point(Emitter *emitter) {
  Builder *builder = &emitter->builder;
  Id nothing = type_id(emitter, emitter->ir->void_type), id = builder_new_id(builder);
  Id type = builder_intern(builder, SpvOpTypeFunction, 0, WORDS(nothing));
  builder_add(builder, SECTION_DEFINITIONS, SpvOpFunction, WORDS(nothing, id, 0, type));
  builder_add(builder, SECTION_DEFINITIONS, SpvOpLabel, WORDS(builder_new_id(builder)));
  builder_add(builder, SECTION_DEFINITIONS, SpvOpReturn, NO_WORDS);
  builder_add(builder, SECTION_DEFINITIONS, SpvOpFunctionEnd, NO_WORDS);
  builder_add_with_string(builder, SECTION_ENTRY_POINTS, SpvOpEntryPoint,
                          WORDS(SpvExecutionModelGLCompute, id), slice_of("ferry.idle"), NO_WORDS);
}

static void finish_for_vulkan(Emitter *emitter) {
  builder_decorate(&emitter->builder, group_size_constant(emitter).id,
                   WORDS(SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize));
  if (emitter->kernels.count)
    emit_reflection(emitter);
  else
    emit_idle_entry_point(emitter);
}

// AMD's runtime compiles with the flags that clang has recorded in the second of these. The first
// only marks them, and has no bytes, where SPIR-V needs one.
static void emit_recorded_command(Emitter *emitter) {
  static const char *const names[] = {"llvm.embedded.module", "llvm.cmdline"};
  const Ir *ir = emitter->ir;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    Value global = LLVMGetNamedGlobal(ir->module, names[i]);
    Value bytes = global ? LLVMGetInitializer(global) : NULL;
    if (bytes && type_of(bytes) == LLVMArrayType2(ir->i8, 0))
      bytes = LLVMConstNull(LLVMArrayType2(ir->i8, 1));
    else if (!LLVMIsAConstantDataArray(bytes) || !LLVMIsConstantString(bytes) ||
             member_count(type_of(bytes)) > SPIRV_MOST_OPERAND_WORDS - 2)
      continue;
    Id held = type_id(emitter, type_of(bytes));
    Id type = pointer_type_id(emitter, SpvStorageClassCrossWorkgroup, held);
    Id id = builder_define(&emitter->builder, SpvOpVariable, type,
                           WORDS(SpvStorageClassCrossWorkgroup, plain_id_of(emitter, bytes)));
    builder_name(&emitter->builder, id, slice_of(names[i]));
    builder_decorate(&emitter->builder, id, WORDS(SpvDecorationConstant));
  }
}

void emit_finish(Program *program) {
  Emitter *emitter = program->emitter;
  Requirements *requirements = emitter->requirements;
  // A function whose address is in a variable can be looked up by the host, used or not.
  bool keeps_all = target_prefers(emitter->target, EXTENSION_INTEL_function_pointers);
  FOR_EACH_GLOBAL (global, emitter->ir->module) {
    if (emitter->target->links && !LLVMIsDeclaration(global) &&
        !symbol_of(emitter, global)->self.id &&
        ((keeps_all && !is_annotation_text(global)) || !has_local_linkage(global) ||
         has_decorations(emitter, global)) &&
        !slice_starts_with(name_of(global), "llvm.")) {
      variable_symbol(emitter, global);
      arena_reset(emitter->ir->scratch);
    }
  }
  if (emitter->target->has_amd_conventions)
    emit_recorded_command(emitter);
  emit_imports(emitter);
  emit_variable_properties(emitter);
  emit_global_annotations(emitter);
  FOR_EACH (kernel, &emitter->kernels) {
    emit_entry_point(emitter, kernel);
    arena_reset(emitter->ir->scratch);
  }
  if (emitter->target->emulates_opencl)
    finish_for_vulkan(emitter);
  else if (!emitter->kernels.count)
    require_capability(requirements, SpvCapabilityLinkage);
  if (emitter->has_half_type && !requirements_declare(requirements, SpvCapabilityFloat16))
    require_capability(requirements, is_logical(emitter->target, SPACE_GLOBAL)
                                         ? SpvCapabilityFloat16
                                         : SpvCapabilityFloat16Buffer);
  if (emitter->debug)
    debug_finish(emitter->debug);
  finish_auxiliary_data(emitter);
  check_limit(emitter, emitter->builder.bound, SPIRV_MOST_IDS, "ids in a module");
  program->words = builder_finish(&emitter->builder);
}
