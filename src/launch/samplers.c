// Literal samplers, and what a kernel has to be told about its images and samplers.
#include "launch/binder.h"
#include "mapping/builtins/handles.h"
#include "mapping/builtins/to_spirv.h"

// Vulkan samples without normalized coordinates only in one or two dimensions, and no layers.
static bool needs_normalized_sampler(Type image) {
  return handle_number(image, IMAGE_DIM) == SpvDim3D || handle_number(image, IMAGE_ARRAYED);
}

void survey_images(KernelBinder *kernel) {
  bool swaps = target_has(kernel->program->target, FEATURE_SWAPS_BGRA);
  FOR_EACH_BLOCK (block, kernel->function) {
    FOR_EACH_INSTRUCTION (call, block) {
      Operation operation = classify_call(kernel->program->callees, call)->operation;
      if (!operation || !LLVMGetNumArgOperands(call) || !is_handle(operand_type(call, 0)))
        continue;
      Type image = operand_type(call, 0);
      kernel->asks_for_formats |=
          operation == OP(ImageQueryOrder) || operation == OP(ImageQueryFormat) ||
          (swaps && operation == OP(ImageRead) && handle_number(image, IMAGE_DIM) == SpvDimBuffer);
      kernel->scales_samplers |=
          (operation == OP(ImageSampleExplicitLod) || operation == OP(SampledImage)) &&
          needs_normalized_sampler(image);
    }
  }
}

// Nor has Vulkan a sampler that repeats without normalized coordinates.
static const Storage *literal_sampler(KernelBinder *kernel, Type type, uint32_t mask) {
  Binder *binder = kernel->binder;
  bool repeats = (mask >> SAMPLER_ADDRESSING_SHIFT & 7) >= SpvSamplerAddressingModeRepeat;
  bool is_scaled = !(mask & 1) && (kernel->scales_samplers || repeats);
  uint64_t key = PAIR_KEY(is_scaled, mask);
  Storage *sampler = map_get(&binder->literal_samplers, key).pointer;
  if (sampler)
    return sampler;
  Binding binding = {.binding = (uint32_t)binder->literal_samplers.count, .count = 1};
  sampler = add_bound_storage(kernel->program,
                              (Storage){STORAGE_SAMPLER, .binding = binding, .handle = type,
                                        .mask = mask, .is_scaled = is_scaled},
                              type, SPACE_CONSTANT);
  map_put(kernel->ir->arena, &binder->literal_samplers, key, sampler);
  PUSH(kernel->ir->arena, &binder->slots,
       (FerrySlot){FERRY_LITERAL_SAMPLER, FERRY_DESCRIPTOR, .descriptor_type = DESCRIPTOR_SAMPLER,
                   .binding = binding.binding, .sampler_mask = mask | is_scaled});
  return sampler;
}

static uint32_t mask_of(Ir *ir, Value call) {
  enum { ADDRESSING, IS_NORMALIZED, FILTER, FIELDS };
  static const uint64_t greatest[] = {SpvSamplerAddressingModeRepeatMirrored, 1, 1};
  uint64_t fields[FIELDS];
  for (unsigned i = 0; i < FIELDS; i++)
    if (LLVMGetNumArgOperands(call) != FIELDS || !constant_number(operand(call, i), &fields[i]) ||
        fields[i] > greatest[i] || handle_opcode(type_of(call)) != SpvOpTypeSampler)
      ir_reject(ir, "a literal sampler takes an addressing mode, a flag and a filter");
  return (uint32_t)(fields[IS_NORMALIZED] | fields[ADDRESSING] << SAMPLER_ADDRESSING_SHIFT |
                    (fields[FILTER] + 1) << SAMPLER_FILTER_SHIFT);
}

// The first round leaves only SPIR-V's own form for the second.
void bind_literal_samplers(KernelBinder *kernel) {
  Ir *ir = kernel->ir;
  Callees *callees = kernel->program->callees;
  for (CalleeKind kind = CALLEE_OPENCL; kind >= CALLEE_OPERATION; kind--) {
    Values instructions = instructions_of(ir->scratch, kernel->function);
    FOR_EACH (call, &instructions) {
      const Callee *callee = classify_call(callees, *call);
      if (callee->operation != OP(ConstantSampler) || callee->kind != kind)
        continue;
      build_before(ir, ir->at = *call);
      Type type = type_of(*call);
      Value sampler =
          kind == CALLEE_OPENCL
              ? rewrite_opencl_call(callees, NULL, *call, callee)
              : build_load(ir, type, literal_sampler(kernel, type, mask_of(ir, *call))->original,
                           1);
      replace_instruction(ir, *call, sampler);
    }
  }
  ir->at = NULL;
}
