// What a module shows its host: entry points and resources. Front ends fill it, so that no later
// pass has to know how a producer spells these things.
#pragma once

#include "ferry.h"
#include "mapping/properties/table.h"
#include "program/storage.h"

// The bytes that one OpString can spell in hexadecimal digits.
enum { LONGEST_REFLECTED_DATA = (SPIRV_MOST_OPERAND_WORDS - 2) * 2 };

// What the source says about a kernel's argument. The slices may be empty.
typedef struct {
  Slice name;
  Type pointee; // NULL unless it is a number or a vector; the target may lack it
  bool is_const, is_restrict, is_volatile, is_runtime_aligned;
  uint64_t buffer_location; // UINT64_MAX if there is none
} KernelArgument;

// An execution mode whose operands are metadata, since they may be types, constants or names.
typedef struct {
  uint32_t mode;
  Values operands;
} ListedMode;

#define NO_BUILTIN UINT32_MAX
#define NO_LOCATION UINT32_MAX

// An input or output, which the IR loads or stores whole, by a call with its index.
typedef struct {
  const char *name;
  bool is_output;
  uint32_t builtin, location, location_count, component, index;
  uint32_t flags; // a bit for each decoration that has no operand
  Type type;
} StageVariable;

typedef struct {
  SpvExecutionModel stage;
  uint32_t group_size[3]; // where the target has a fixed one
  VECTOR(StageVariable) variables;
  SpvExecutionMode derivative_mode; // of a compute shader that has derivatives; else 0
  bool demotes;                     // to a helper invocation
  bool reconverges_maximally;
  unsigned preserved_widths; // the sum of those of floats that keep NaNs, infinities and signs
  KernelArgument *arguments;
  VECTOR(Slice) argument_strings; // the source's types and qualifiers, if they are to be kept
  VECTOR(ListedMode) listed_modes;
  StatedProperties properties;
  Values register_limit;
  Storage *push_constants;           // of a kernel on Vulkan, or NULL
  const FerryEntryPoint *reflection; // likewise
} EntryPoint;

// A variable that stands for a member of a constant buffer.
typedef struct {
  Storage *buffer;
  uint64_t index;
} BufferMember;

typedef struct {
  Map entry_points; // of functions
  VECTOR(Storage *) resources;
  Map buffer_members; // of globals

  FerryReflection *reflection; // on Vulkan
  bool is_library;             // of shaders, which a SPIR-V linker is to complete

  // Of kernels on Vulkan
  Map bound_storages;                             // of the globals that stand for them
  Storage *constants, *variables, *printf_buffer; // or NULL
  uint32_t group_size_id;                         // the first of three specialization constants
} Interface;

// NULL unless the value is a global that stands for something of a kernel's host.
static inline Storage *bound_storage(const Interface *interface, Value value) {
  return map_get(&interface->bound_storages, KEY(value)).pointer;
}

// NULL for any other function, and for a kernel whose body has yet to be loaded.
static inline EntryPoint *entry_point_of(const Interface *interface, Value function) {
  return map_get(&interface->entry_points, KEY(function)).pointer;
}
