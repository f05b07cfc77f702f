// Images as Vulkan has them. The operands have been put in order by logical/.
#include "mapping/builtins/images.h"
#include "emit/logical.h"

enum { IMAGE, COORDINATE, TEXEL };

// A signed image is the one place where Vulkan looks at the signedness of a type.
static Id component_type(Emitter *emitter, Type image) {
  Type component = LLVMGetTargetExtTypeTypeParam(image, 0);
  Id plain = type_id(emitter, component);
  if (!is_signed_image(image) || !is_integer(component))
    return plain;
  return builder_intern(&emitter->builder, SpvOpTypeInt, 0,
                        WORDS(LLVMGetIntTypeWidth(component), true));
}

// The grammar names only those for an image that is sampled.
static void require_storage_image(Emitter *emitter, Type image) {
  SpvDim dimensions = handle_number(image, IMAGE_DIM);
  bool has_layers = handle_number(image, IMAGE_ARRAYED);
  if (dimensions == SpvDimBuffer || dimensions == SpvDim1D)
    require_capability(emitter->requirements,
                       dimensions == SpvDim1D ? SpvCapabilityImage1D : SpvCapabilityImageBuffer);
  if (dimensions == SpvDimCube && has_layers)
    require_capability(emitter->requirements, SpvCapabilityImageCubeArray);
  if (handle_number(image, IMAGE_MULTISAMPLED))
    require_capability(emitter->requirements, SpvCapabilityStorageImageMultisample);
  if (handle_number(image, IMAGE_MULTISAMPLED) && has_layers)
    require_capability(emitter->requirements, SpvCapabilityImageMSArray);
}

Id descriptor_image_type(Emitter *emitter, Type image) {
  uint32_t operands[1 + IMAGE_ACCESS] = {component_type(emitter, image)};
  for (unsigned i = 0; i < IMAGE_ACCESS; i++)
    operands[1 + i] = handle_number(image, i);
  if (LLVMGetTargetExtTypeTypeParam(image, 0) == emitter->ir->i64)
    require_capability(emitter->requirements, SpvCapabilityInt64ImageEXT);
  if (handle_number(image, IMAGE_SAMPLED) != 1)
    require_storage_image(emitter, image);
  else if (handle_number(image, IMAGE_DIM) == SpvDimCube && handle_number(image, IMAGE_ARRAYED))
    require_capability(emitter->requirements, SpvCapabilitySampledCubeArray);
  return builder_intern(&emitter->builder, SpvOpTypeImage, 0, operands, COUNT_OF(operands));
}

static Operand emit_texel_pointer(Emitter *emitter, Value call) {
  Value image = operand(call, IMAGE);
  const Storage *storage =
      storage_at(emitter, LLVMIsAGetElementPtrInst(image) ? operand(image, 0) : image);
  Id texel = component_type(emitter, storage->image);
  Id variable = id_of(emitter, image), index = id_of(emitter, operand(call, COORDINATE));
  Id type = pointer_type_id(emitter, SpvStorageClassImage, texel);
  Operand pointer = emit_value(emitter, SpvOpImageTexelPointer, type,
                               WORDS(variable, index, id_of(emitter, operand(call, 2))));
  mark_if_non_uniform(emitter, image, pointer.id);
  return pointer;
}

static bool is_non_uniform(const Emitter *emitter, Value handle) {
  return LLVMIsALoadInst(handle) && varies_by_invocation(emitter, operand(handle, 0));
}

// What is made of a descriptor that may differ between invocations has to say so too.
static Operand emit_handle(Emitter *emitter, Value call, SpvOp opcode) {
  Operand first = operand_of(emitter, operand(call, IMAGE)), result;
  bool varies = is_non_uniform(emitter, operand(call, IMAGE));
  if (opcode == SpvOpImage) {
    result = emit_value(emitter, opcode, type_id(emitter, type_of(call)), WORDS(first.id));
  } else {
    Id sampler = id_of(emitter, operand(call, 1));
    Id type = builder_intern(&emitter->builder, SpvOpTypeSampledImage, 0, WORDS(first.type));
    result = emit_value(emitter, opcode, type, WORDS(first.id, sampler));
    varies |= is_non_uniform(emitter, operand(call, 1));
  }
  if (varies)
    builder_decorate(&emitter->builder, result.id, WORDS(SpvDecorationNonUniform));
  return result;
}

static Id texel_type(Emitter *emitter, Value handle, SpvOp opcode) {
  Id component =
      component_type(emitter, type_of(as_call(handle) ? operand(handle, IMAGE) : handle));
  return samples_so(opcode, SAMPLES_DEPTH)
             ? component
             : builder_intern(&emitter->builder, SpvOpTypeVector, 0, WORDS(component, TEXEL_LANES));
}

static Words *image_operands(Emitter *emitter, Value call, SpvOp opcode) {
  Words *words = scratch_words(emitter, LLVMGetNumArgOperands(call));
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    bool is_mask = i == fixed_operand_count(opcode);
    add_word(words, is_mask ? (uint32_t)constant_or(operand(call, i), 0)
                            : id_of(emitter, operand(call, i)));
  }
  return words;
}

Operand emit_image_operation(Emitter *emitter, Value call, SpvOp opcode) {
  if (opcode == SpvOpImageTexelPointer)
    return emit_texel_pointer(emitter, call);
  if (opcode == SpvOpSampledImage || opcode == SpvOpImage)
    return emit_handle(emitter, call, opcode);
  Id texel = opcode < SpvOpImage ? texel_type(emitter, operand(call, IMAGE), opcode) : 0;
  Words *words = image_operands(emitter, call, opcode);
  if ((opcode == SpvOpImageRead || opcode == SpvOpImageWrite) &&
      handle_number(operand_type(call, IMAGE), IMAGE_FORMAT) == SpvImageFormatUnknown)
    require_capability(emitter->requirements, opcode == SpvOpImageRead
                                                  ? SpvCapabilityStorageImageReadWithoutFormat
                                                  : SpvCapabilityStorageImageWriteWithoutFormat);
  if (opcode != SpvOpImageWrite) {
    Id type = type_id(emitter, type_of(call));
    return emit_as_type(
        emitter, emit_value(emitter, opcode, texel ? texel : type, words->items, words->count),
        type);
  }
  words->items[TEXEL] = emit_as_type(emitter, operand_of(emitter, operand(call, TEXEL)), texel).id;
  emit_effect(emitter, opcode, words->items, words->count);
  return (Operand){0};
}
