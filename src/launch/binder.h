// What the files of this folder share.
#pragma once

#include "launch/launch.h"
#include "logical/resources.h"
#include "mapping/builtins/operations.h"
#include "llvm/signature.h"

enum { ADDRESS_BYTES = 8, TRIPLE_BYTES = 12, CONTENT_COUNT = FERRY_REGION_GROUP_OFFSET + 1 };

// Vulkan's VkDescriptorType.
typedef enum {
  DESCRIPTOR_SAMPLER,
  DESCRIPTOR_COMBINED_IMAGE_SAMPLER,
  DESCRIPTOR_SAMPLED_IMAGE,
  DESCRIPTOR_STORAGE_IMAGE,
  DESCRIPTOR_UNIFORM_TEXELS,
  DESCRIPTOR_STORAGE_TEXELS,
  DESCRIPTOR_UNIFORM_BUFFER,
  DESCRIPTOR_STORAGE_BUFFER,
} DescriptorType;

typedef VECTOR(FerrySlot) Slots;

typedef struct {
  Program *program;
  Ir *ir;
  Slots slots;                     // that every kernel has
  uint32_t offsets[CONTENT_COUNT]; // of those that are push constants
  uint32_t pushed_size;            // of those in all
  uint32_t argument_set;
  bool needs_argument_set; // in every kernel, for the sets after it to have one number
  uint32_t dimensions_id, next_spec_id;
  Map literal_samplers; // by mask, and whether they are scaled
} Binder;

// The kernel that is being bound.
typedef struct {
  Binder *binder;
  Program *program;
  Ir *ir;
  Value function;
  EntryPoint *entry;
  Slots slots;
  uint32_t next_binding;
  uint32_t pushed_size;
  bool asks_for_formats; // of images
  bool scales_samplers;
} KernelBinder;

// ---- kernels.c ---------------------------------------------------------------------------------

FerryReflection *reflection_of(Program *program);

// Gives the storage a global that stands for it, as its `original`.
Storage *add_bound_storage(Program *program, Storage storage, Type type, unsigned space);

// A buffer that all kernels have, by descriptor or by address.
Storage *add_module_buffer(Program *program, const char *name);

// ---- arguments.c -------------------------------------------------------------------------------

// Replaces each use of a parameter, and settles the kernel's push constants.
void bind_arguments(KernelBinder *kernel);

// Whether the pointer and all addresses that are computed from it are only read through.
bool is_only_loaded(Ir *ir, Value pointer);

bool takes_descriptor(const Program *program, Value kernel);

// ---- descriptions.c ----------------------------------------------------------------------------

// All but the slots. Afterwards the entry has only the execution modes that Vulkan knows.
FerryEntryPoint describe_kernel(Ir *ir, Value kernel, EntryPoint *entry);

// ---- reflection.c ------------------------------------------------------------------------------

DescriptorType descriptor_type_of(const Storage *storage);

// ---- samplers.c --------------------------------------------------------------------------------

// Notes what the kernel's calls need to know about its images and samplers.
void survey_images(KernelBinder *kernel);
void bind_literal_samplers(KernelBinder *kernel);

// ---- work_items.c ------------------------------------------------------------------------------

// Whether the built-in variable depends on what the host passes, or is known only at the entry.
bool depends_on_launch(Operation operation);

// A bit for each FerryContent that the module's work-item functions need.
uint32_t needed_contents(Program *program);

// `pushed` is the kernel's push constants, and NULL in any other function.
void lower_work_items(Binder *binder, Value function, const Storage *pushed);
