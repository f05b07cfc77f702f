// Ferry: a compiler between LLVM IR and SPIR-V.
//
// Every translation returns a FerryResult that holds either the output or one error. The library
// never exits, prints or keeps global state. Translations may run on separate threads at once, and
// may share a FerryOptions; as always with LLVM, an LLVMContextRef belongs to one thread at a time.
//
//   FerryResult *result = ferry_ir_to_spirv(bitcode, size, NULL);
//   const FerryError *error = ferry_result_error(result);
//   size_t count;
//   const uint32_t *words = ferry_result_words(result, &count);
//   if (error)
//     puts(error->text);
//   else
//     use(words, count);
//   ferry_result_destroy(result);
#ifndef FERRY_H
#define FERRY_H

#include <llvm-c/Types.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Ferry's version, and that of the LLVM it was built for: "0.1.0 (LLVM 22.1.8)".
const char *ferry_version(void);

// ---- Options -----------------------------------------------------------------------------------

// Wherever options are read, NULL stands for the defaults.
typedef struct FerryOptions FerryOptions;

// Returns the default options, or NULL if memory ran out.
FerryOptions *ferry_options_create(void);
void ferry_options_destroy(FerryOptions *options);

// Sets an option by the name of the command's flag, without dashes:
// ferry_options_set(options, "spirv-ext", "+SPV_KHR_linkonce_odr"). A switch takes "true", "false"
// or NULL, which means "true". Returns NULL on success. Otherwise the options are unchanged, and
// the result says why; it lasts until the next call on these options.
const char *ferry_options_set(FerryOptions *options, const char *name, const char *value);

// Gives a specialization constant its value, as clSetProgramSpecializationConstant does: `size` is
// that of the constant's type, and 1 for a boolean. Returns as ferry_options_set does.
const char *ferry_options_set_spec_constant(FerryOptions *options, uint32_t id, const void *value,
                                            size_t size);

// The same for a caller that doesn't know the module: the constant takes as many of the low bits as
// it has, a boolean is true unless all are 0, and it is no error if there is no such constant.
const char *ferry_options_offer_spec_constant(FerryOptions *options, uint32_t id, uint64_t bits);

typedef struct {
  const char *name;
  const char *value; // the form of the value, such as "MAJOR.MINOR"; NULL for a switch
  const char *help;
} FerryOptionInfo;

// Describes the options one by one; NULL past the last.
const FerryOptionInfo *ferry_option_info(size_t index);

typedef enum { FERRY_SPIRV_BINARY, FERRY_SPIRV_SPT, FERRY_SPIRV_ASSEMBLY } FerrySpirvForm;

// The form of SPIR-V output, as "spirv-text", "spirv-tools-dis" and "filetype" have chosen it.
FerrySpirvForm ferry_options_spirv_form(const FerryOptions *options);

// ---- Results -----------------------------------------------------------------------------------

// Everything that a result hands out lasts until ferry_result_destroy. A NULL result means that
// memory ran out; the functions below accept it and report just that.
typedef struct FerryResult FerryResult;

typedef enum {
  FERRY_INVALID_INPUT = 1, // not a valid module
  FERRY_UNSUPPORTED,       // valid, but the target can't express it, or it is past a limit
  FERRY_OUT_OF_MEMORY,
} FerryErrorKind;

typedef struct {
  FerryErrorKind kind;
  const char *text;        // all of the fields below as one line for people
  const char *message;     // what is wrong, and the option that would allow it if there is one
  const char *function;    // the function that holds the fault, or NULL
  const char *instruction; // the instruction or global at fault, or NULL
  const char *file;        // the source file according to debug information, or NULL
  unsigned line, column;   // in that file, or else in textual input; 0 if unknown
  size_t word_offset;      // of the instruction at fault in SPIR-V input; 0 if there is none
  const char *input;       // the name of the FerryInput at fault, or NULL; `text` lacks it
} FerryError;

// NULL if the translation succeeded.
const FerryError *ferry_result_error(const FerryResult *result);

// A hint or debug information that the output lacks. The program's meaning is never affected.
typedef struct {
  const char *text;     // the fields below as one line for people
  const char *message;  // what is lost, and the option that would keep it if there is one
  const char *function; // where that first happened, or NULL
} FerryWarning;

// The warnings of a translation that succeeded, one by one; NULL past the last.
const FerryWarning *ferry_result_warning(const FerryResult *result, size_t index);

// What the options "print-after" and "time-passes" have written, even after an error. Never NULL.
const char *ferry_result_log(const FerryResult *result);

// The SPIR-V module in the host's byte order. NULL, with a count of 0, after an error or if the
// output is text.
const uint32_t *ferry_result_words(const FerryResult *result, size_t *count);

// The output as a file would hold it, whichever kind it is. NULL, with a size of 0, after an error.
const void *ferry_result_bytes(const FerryResult *result, size_t *size);

void ferry_result_destroy(FerryResult *result);

// ---- LLVM IR to SPIR-V -------------------------------------------------------------------------

// Translates bitcode or textual IR, told apart by content. The input is verified first.
FerryResult *ferry_ir_to_spirv(const void *bytes, size_t size, const FerryOptions *options);

typedef struct {
  const char *name; // for errors, or NULL
  const void *bytes;
  size_t size;
} FerryInput;

// Links the inputs by LLVM's rules, and translates the program. Each is bitcode of any number of
// modules, textual IR, SPIR-V, or an archive, whose members count as they are needed.
FerryResult *ferry_link_to_spirv(const FerryInput *inputs, size_t count,
                                 const FerryOptions *options);

// Translates a module that passes LLVM's verifier. The module stays the caller's, but is rewritten
// in place, as by LLVM's own back ends: clone it first to keep the original. After an error it is
// only fit to be disposed of.
FerryResult *ferry_module_to_spirv(LLVMModuleRef module, const FerryOptions *options);

// ---- Reflection: how a Vulkan host launches what has been translated ---------------------------

// What the host supplies. Those of an argument come first; the comments give the form of a value.
typedef enum {
  FERRY_VALUE,      // the argument's bytes
  FERRY_BUFFER,     // global or constant memory: a descriptor, or a 64-bit device address
  FERRY_LOCAL_SIZE, // how many bytes of local memory the argument has
  FERRY_IMAGE,
  FERRY_SAMPLER,
  FERRY_CHANNEL_ORDER, // of an image, as OpenCL's cl_channel_order
  FERRY_CHANNEL_TYPE,  // likewise, its cl_channel_type
  FERRY_SAMPLER_MASK,  // as in FerrySlot; the sampler itself must then be a normalized one

  FERRY_LITERAL_SAMPLER,
  FERRY_CONSTANT_DATA, // a buffer, by descriptor or address as are the next two
  FERRY_VARIABLE_DATA, // one for all launches
  FERRY_PRINTF_BUFFER,

  FERRY_DIMENSIONS, // of the range
  FERRY_GROUP_SIZE, // of this dispatch: three 32-bit numbers, as are the rest
  FERRY_GLOBAL_OFFSET,
  FERRY_GLOBAL_SIZE,
  FERRY_ENQUEUED_GROUP_SIZE,
  FERRY_GROUP_COUNT,
  FERRY_REGION_OFFSET,       // the global id of this dispatch's first work-item
  FERRY_REGION_GROUP_OFFSET, // the id of its first work-group

  FERRY_RESOURCE,       // a shader's buffer, image or sampler, or an array of them
  FERRY_PUSH_CONSTANTS, // a shader's
  FERRY_SPECIALIZATION  // a constant of the source's own, which keeps its default unless it is set
} FerryContent;

// How it does.
typedef enum {
  FERRY_DESCRIPTOR,    // at `set` and `binding`
  FERRY_PUSH_CONSTANT, // `size` bytes at `offset`
  FERRY_BLOCK_MEMBER,  // likewise, but in the buffer at `set` and `binding`
  FERRY_SPEC_CONSTANT  // `size` bytes at `spec_id`; three numbers have three ids from there
} FerryPassing;

typedef struct {
  FerryContent content;
  FerryPassing passing;
  uint32_t argument;        // its index, if the content is an argument's
  uint32_t descriptor_type; // a VkDescriptorType
  uint32_t set, binding;
  uint32_t offset, size;
  uint32_t spec_id;
  // Of a literal sampler: 1 if normalized; plus 2, 4, 6 or 8 to clamp to the edge, clamp to the
  // border, repeat or mirror; plus 16 for nearest or 32 for linear.
  uint32_t sampler_mask;
  uint32_t count;   // of a resource's descriptors; 0 for any number
  const char *name; // of a shader's resource or push constants; otherwise NULL
} FerrySlot;

// As clGetKernelArgInfo gives them. A text is empty if the IR doesn't say.
typedef struct {
  const char *name, *type_name;
  uint32_t address_qualifier, access_qualifier, type_qualifier;
} FerryArgument;

// The host launches an initializer once, as one work-item, before any kernel; a finalizer after.
typedef enum { FERRY_KERNEL, FERRY_INITIALIZER, FERRY_FINALIZER, FERRY_SHADER } FerryRole;

// An input or output of a vertex or pixel shader. The last three describe its first number or
// vector.
typedef struct {
  const char *name;
  int is_output;
  uint32_t builtin;                  // SPIR-V's BuiltIn, or UINT32_MAX
  uint32_t location, location_count; // UINT32_MAX and 0 for a built-in variable
  uint32_t component;
  int is_float;
  uint32_t bits, lanes;
} FerryStageVariable;

typedef struct {
  const char *name;
  FerryRole role;
  uint32_t stage;                  // a VkShaderStageFlagBits
  const char *attributes;          // as CL_KERNEL_ATTRIBUTES has them
  uint32_t required_group_size[3]; // zeros if any will do
  uint32_t required_subgroup_size; // likewise
  uint32_t push_constant_size;     // from offset 0
  const FerryArgument *arguments;
  size_t argument_count;
  const FerrySlot *slots; // all that a launch needs
  size_t slot_count;
  const FerryStageVariable *variables;
  size_t variable_count;
} FerryEntryPoint;

// Word 0 of the printf buffer starts as 0, and counts the words claimed after it, even past the
// end. A record is the index of a format, and then its arguments, each padded to whole words. The
// argument of a %s is the index of a format too.
typedef struct {
  const char *text;
  const uint32_t *argument_sizes; // in bytes
  size_t argument_count;
} FerryFormat;

// Where a variable of the program lies in the buffer of FERRY_VARIABLE_DATA.
typedef struct {
  const char *name;
  size_t offset, size;
} FerryVariable;

typedef struct {
  const FerryEntryPoint *entry_points;
  size_t entry_point_count;
  const void *constant_data, *variable_data; // what those buffers start with
  size_t constant_data_size, variable_data_size;
  const FerryVariable *variables;
  size_t variable_count;
  uint32_t printf_buffer_size; // in bytes
  const FerryFormat *formats;
  size_t format_count;
} FerryReflection;

// NULL unless the translation was to SPIR-V for Vulkan.
const FerryReflection *ferry_result_reflection(const FerryResult *result);

// ---- SPIR-V to LLVM IR -------------------------------------------------------------------------
// The input may be anything at all: binary in either byte order, .spt text or assembly, told apart
// by content. The IR passes LLVM's verifier.

// Stores a new module of `context` in `*module`, for the caller to dispose of; NULL after an error.
// This is the call for drivers, and alone refuses the text forms.
FerryResult *ferry_spirv_to_module(const void *bytes, size_t size, const FerryOptions *options,
                                   LLVMContextRef context, LLVMModuleRef *module);

// Returns bitcode, or text under the option "S".
FerryResult *ferry_spirv_to_ir(const void *bytes, size_t size, const FerryOptions *options);

typedef struct {
  uint32_t id;
  uint32_t size; // in bytes
  uint32_t bits; // 1 for a boolean
  int is_float;
} FerrySpecConstant;

// Finds a module's scalar specialization constants, which the second call hands out.
FerryResult *ferry_list_spec_constants(const void *bytes, size_t size);
const FerrySpecConstant *ferry_result_spec_constants(const FerryResult *result, size_t *count);

// ---- SPIR-V alone ------------------------------------------------------------------------------

// Converts SPIR-V of any form to the one that the options choose, and validates it if they say so.
FerryResult *ferry_convert_spirv(const void *bytes, size_t size, const FerryOptions *options);

// Returns text that lists the module's version, capabilities, extensions and instruction sets.
FerryResult *ferry_report_spirv(const void *bytes, size_t size, const FerryOptions *options);

// ---- Legalization alone, for other back ends ---------------------------------------------------

// As the calls that take LLVM IR, but stopping at IR that uses only the target's types and
// operations. That is bitcode, or text under the option "S"; the last leaves its work in `module`.
FerryResult *ferry_legalize_ir(const void *bytes, size_t size, const FerryOptions *options);
FerryResult *ferry_legalize_linked(const FerryInput *inputs, size_t count,
                                   const FerryOptions *options);
FerryResult *ferry_legalize_module(LLVMModuleRef module, const FerryOptions *options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
