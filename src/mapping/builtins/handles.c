#include "mapping/builtins/handles.h"

#include "mapping/builtins/mangling.h"

static const struct {
  SpvOp opcode;
  const char *mangled, *source;
} plain_handles[] = {
    {SpvOpTypeSampler, "ocl_sampler", "sampler_t"},        {SpvOpTypeEvent, "ocl_event", "event_t"},
    {SpvOpTypeDeviceEvent, "ocl_clkevent", "clk_event_t"}, {SpvOpTypeQueue, "ocl_queue", "queue_t"},
    {SpvOpTypeReserveId, "ocl_reserveid", "reserve_id_t"}, {SpvOpTypePipe, "ocl_pipe", "pipe"},
};

// The words after "image2d", in the order that OpenCL C has them.
static const struct {
  const char *word;
  ImageField field;
  unsigned value;
} image_words[] = {
    {"buffer", IMAGE_DIM, SpvDimBuffer},
    {"array", IMAGE_ARRAYED, 1},
    {"msaa", IMAGE_MULTISAMPLED, 1},
    {"depth", IMAGE_DEPTH, 1},
    {"ro", IMAGE_ACCESS, SpvAccessQualifierReadOnly},
    {"wo", IMAGE_ACCESS, SpvAccessQualifierWriteOnly},
    {"rw", IMAGE_ACCESS, SpvAccessQualifierReadWrite},
};

static SpvOp type_opcode_named(Slice name) {
  if (slice_is(name, "SignedImage"))
    return SpvOpTypeImage;
  const SpirvEntry *entry = spirv_find_prefixed(&spirv_instructions, "Type", name);
  return entry ? entry->value : SpvOpNop;
}

SpvOp handle_opcode(Type type) {
  if (is_signed_image(type))
    return SpvOpTypeImage;
  Slice name = slice_of(is_handle(type) ? LLVMGetTargetExtTypeName(type) : "");
  return slice_take(&name, "spirv.") ? type_opcode_named(name) : SpvOpNop;
}

unsigned handle_number(Type type, unsigned index) {
  return index < LLVMGetTargetExtTypeNumIntParams(type) ? LLVMGetTargetExtTypeIntParam(type, index)
                                                        : 0;
}

static const char *kind_name(SpvOp opcode) {
  return spirv_find(&spirv_instructions, opcode)->name + strlen("Type");
}

Type handle_type(const Ir *ir, SpvOp opcode, Type sampled_type, const unsigned *numbers,
                 size_t count) {
  return LLVMTargetExtTypeInContext(ir->context, JOIN(ir->scratch, "spirv.", kind_name(opcode)),
                                    &sampled_type, sampled_type != NULL, (unsigned *)numbers,
                                    (unsigned)count);
}

Type plain_handle_type(const Ir *ir, SpvOp opcode) {
  const unsigned access = SpvAccessQualifierReadOnly;
  return handle_type(ir, opcode, NULL, &access, opcode == SpvOpTypePipe);
}

Type image_with_access(const Ir *ir, Type image, SpvOp opcode, SpvAccessQualifier access) {
  unsigned fields[IMAGE_FIELDS];
  for (unsigned i = 0; i < IMAGE_FIELDS; i++)
    fields[i] = i == IMAGE_ACCESS ? access : handle_number(image, i);
  Type sampled = handle_component(image);
  return handle_type(ir, opcode, sampled ? sampled : ir->void_type, fields, IMAGE_FIELDS);
}

Type image_type_as(const Ir *ir, Type image, SpvOp opcode) {
  return image_with_access(ir, image, opcode, handle_number(image, IMAGE_ACCESS));
}

unsigned image_dimensions(Type image) {
  SpvDim dim = handle_number(image, IMAGE_DIM);
  return dim == SpvDim3D ? 3 : dim == SpvDim1D || dim == SpvDimBuffer ? 1 : 2;
}

unsigned image_coordinates(Type image) {
  return image_dimensions(image) + (handle_number(image, IMAGE_ARRAYED) != 0);
}

// SPIR 1.2 runs the words together: "image2darray".
static Type opencl_image_named(const Ir *ir, Slice name, SpvOp opcode) {
  unsigned fields[IMAGE_FIELDS] = {0};
  uint32_t dimensions;
  if (!slice_take(&name, "image") || !slice_take_number(&name, &dimensions) ||
      !slice_take(&name, "d") || dimensions < 1 || dimensions > 3)
    return NULL;
  fields[IMAGE_DIM] = SpvDim1D + dimensions - 1;
  for (size_t i = 0; i < COUNT_OF(image_words); i++) {
    slice_take(&name, "_");
    if (slice_take(&name, image_words[i].word))
      fields[image_words[i].field] = image_words[i].value;
  }
  if (name.length && !slice_is(name, "t"))
    return NULL;
  return handle_type(ir, opcode, ir->void_type, fields, IMAGE_FIELDS);
}

// "Image__void_1_0_0_0_0_0_0", "Pipe__1", "Event", or "SampledImage__image2d_ro".
static Type spirv_handle_named(const Ir *ir, Slice name) {
  SpvOp opcode = type_opcode_named(slice_take_until(&name, '_'));
  if (opcode == SpvOpNop)
    return NULL;
  slice_take(&name, "_");
  if (slice_starts_with(name, "image"))
    return opencl_image_named(ir, name, opcode);
  SourceType sampled;
  Type sampled_type = NULL;
  if (take_type_name(&name, &sampled))
    sampled_type = sampled.base == BASE_VOID ? ir->void_type : llvm_type_of(ir, sampled);
  unsigned numbers[IMAGE_FIELDS];
  size_t count = 0;
  for (; count < IMAGE_FIELDS; count++) {
    slice_take(&name, "_");
    if (!slice_take_number(&name, &numbers[count]))
      break;
  }
  return name.length ? NULL : handle_type(ir, opcode, sampled_type, numbers, count);
}

Type handle_type_named(const Ir *ir, Slice name) {
  for (size_t i = 0; i < COUNT_OF(plain_handles); i++)
    if (slice_is(name, plain_handles[i].mangled) || slice_is(name, plain_handles[i].source))
      return plain_handle_type(ir, plain_handles[i].opcode);
  if (slice_take(&name, "__spirv_"))
    return spirv_handle_named(ir, name);
  slice_take(&name, "ocl_");
  return opencl_image_named(ir, name, SpvOpTypeImage);
}

static const char *image_name(const Ir *ir, Type image, bool with_access) {
  Text name = {0};
  TEXT_ADD(ir->scratch, &name, "image", number_text(ir->scratch, image_dimensions(image)), "d");
  for (size_t i = 0; i < COUNT_OF(image_words); i++)
    if (handle_number(image, image_words[i].field) == image_words[i].value &&
        (with_access || image_words[i].field != IMAGE_ACCESS))
      TEXT_ADD(ir->scratch, &name, "_", image_words[i].word);
  return name.items;
}

const char *handle_name(const Ir *ir, Type type, Spelling spelling) {
  SpvOp opcode = handle_opcode(type);
  for (size_t i = 0; i < COUNT_OF(plain_handles); i++)
    if (plain_handles[i].opcode == opcode)
      return spelling == AS_MANGLED ? plain_handles[i].mangled : plain_handles[i].source;
  if (opcode == SpvOpTypeImage && spelling == AS_IN_SOURCE)
    return JOIN(ir->scratch, image_name(ir, type, false), "_t");
  if (opcode == SpvOpTypeImage || opcode == SpvOpTypeSampledImage)
    return JOIN(ir->scratch, opcode == SpvOpTypeImage ? "ocl_" : "__spirv_SampledImage__",
                image_name(ir, type, true));
  return opcode == SpvOpNop ? LLVMGetTargetExtTypeName(type)
                            : JOIN(ir->scratch, "__spirv_", kind_name(opcode));
}
