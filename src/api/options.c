// The one table of options, for the library and the command alike.
#include "api/options.h"

#include "api/pipeline.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Option Option;

// Returns the part of the value that is wrong; NULL as its start if all is well.
typedef Slice Setter(FerryOptions *options, const Option *option, Slice value);

struct Option {
  FerryOptionInfo info;
  Setter *set;
  size_t field;         // the offset of what the general setters change
  const char *expected; // if it differs from the form of the value
};

static const Slice accepted = {NULL, 0};
static const char out_of_memory[] = "out of memory"; // as the wrong part, it blames no value

static void *field_of(FerryOptions *options, const Option *option) {
  return (char *)options + option->field;
}

// The index of the value among the alternatives "a|b|c" that the option lists, or -1.
static int choice_of(const Option *option, Slice value) {
  Slice rest = slice_of(option->info.value);
  for (int index = 0; rest.length; index++)
    if (slice_equals(slice_take_until(&rest, '|'), value))
      return index;
  return -1;
}

static Slice set_switch(FerryOptions *options, const Option *option, Slice value) {
  int index = slice_index_in(value, "false true 0 1");
  *(bool *)field_of(options, option) = index % 2;
  return index < 0 ? value : accepted;
}

static Slice set_number(FerryOptions *options, const Option *option, Slice value) {
  Slice digits = value;
  slice_take_number(&digits, field_of(options, option));
  return choice_of(option, value) < 0 ? value : accepted;
}

static Slice set_version(FerryOptions *options, const Option *option, Slice value) {
  int minor = choice_of(option, value);
  options->target.max_version = SPIRV_VERSION(1, minor);
  return minor < 0 ? value : accepted;
}

// llc's users write "all" without a sign.
static Slice set_extensions(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  uint8_t *permits = options->target.extensions;
  while (value.length) {
    Slice item = slice_take_until(&value, ','), name = item;
    bool is_denied = slice_take(&name, "-"), has_sign = is_denied || slice_take(&name, "+");
    SpirvExtension extension = spirv_find_extension(name);
    if (slice_is(name, "all"))
      for (uint8_t *permit = permits; permit < permits + EXTENSION_COUNT; permit++)
        *permit = is_denied ? PERMIT_NO : MAX(*permit, PERMIT_IF_NEEDED);
    else if (has_sign && extension != EXTENSION_COUNT)
      permits[extension] = is_denied ? PERMIT_NO : PERMIT_BY_NAME;
    else
      return item;
    if (extension == EXTENSION_KHR_non_semantic_info)
      options->target.denies_non_semantic_info = is_denied;
  }
  return accepted;
}

// The second of two choices sets a switch.
static Slice set_either(FerryOptions *options, const Option *option, Slice value) {
  int choice = choice_of(option, value);
  *(bool *)field_of(options, option) = choice == 1;
  return choice < 0 ? value : accepted;
}

static Slice set_opposite(FerryOptions *options, const Option *option, Slice value) {
  Slice wrong = set_switch(options, option, value);
  *(bool *)field_of(options, option) ^= true;
  return wrong;
}

// For what Ferry always does.
static Slice confirm(FerryOptions *options, const Option *option, Slice value) {
  (void)options;
  (void)option;
  return slice_index_in(value, "true 1") < 0 ? value : accepted;
}

static Slice copy_text(char *field, size_t size, Slice value) {
  if (value.length >= size)
    return value;
  memcpy(field, value.start, value.length + 1);
  return accepted;
}

static Slice set_triple(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  return copy_text(options->forward.triple, sizeof options->forward.triple, value);
}

static Slice set_choice(FerryOptions *options, const Option *option, Slice value) {
  int choice = choice_of(option, value);
  *(unsigned *)field_of(options, option) = (unsigned)choice;
  return choice < 0 ? value : accepted;
}

// "legacy" is the set that became OpenCL.DebugInfo.100, whose old name spirv-val refuses.
static Slice set_debug_set(FerryOptions *options, const Option *option, Slice value) {
  int choice = choice_of(option, value);
  options->forward.debug_set = (DebugSet)MAX(choice - 1, 0);
  return choice < 0 ? value : accepted;
}

static Slice set_vulkan_version(FerryOptions *options, const Option *option, Slice value) {
  int choice = choice_of(option, value);
  options->forward.vulkan_version = (unsigned)(choice + 1);
  return choice < 0 ? value : accepted;
}

static Slice set_features(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  while (value.length) {
    Slice item = slice_take_until(&value, ','), name = item;
    bool is_present = slice_take(&name, "+");
    int feature = is_present || slice_take(&name, "-") ? slice_index_in(name, FEATURE_NAMES) : -1;
    if (feature < 0)
      return item;
    options->target.features &= ~(1U << feature);
    options->target.features |= (uint32_t)is_present << feature;
  }
  return accepted;
}

static Slice set_native_builtins(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  return copy_text(options->forward.native_builtins, sizeof options->forward.native_builtins,
                   value);
}

static Slice set_libclc(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  return copy_text(options->forward.libclc, sizeof options->forward.libclc, value);
}

static Slice set_atomic_qualifier(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  return copy_text(options->atomic_qualifier, sizeof options->atomic_qualifier, value);
}

// The option's field is the form that it stands for.
static Slice set_form(FerryOptions *options, const Option *option, Slice value) {
  int index =
      option->info.value ? choice_of(option, value) : slice_index_in(value, "false true 0 1");
  FerrySpirvForm form = (FerrySpirvForm)option->field;
  if (index % 2)
    options->spirv_form = form;
  else if (option->info.value || options->spirv_form == form)
    options->spirv_form = FERRY_SPIRV_BINARY;
  return index < 0 ? value : accepted;
}

static Slice set_tools_library(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  return copy_text(options->tools_library, sizeof options->tools_library, value);
}

// Without a value, all are meant. DPC++ gives the option once for each prefix.
static Slice set_imported_intrinsics(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  Slice prefixes = !value.length || slice_is(value, "true") ? slice_of("llvm.") : value;
  char *list = options->forward.imported_intrinsics;
  size_t used = strlen(list);
  if (used)
    list[used++] = ',';
  return copy_text(list + used, sizeof options->forward.imported_intrinsics - used, prefixes);
}

static Slice set_printed_passes(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  for (Slice rest = value; rest.length;) {
    Slice name = slice_take_until(&rest, ',');
    if (!slice_is(name, "all") && !is_pass(name))
      return name;
  }
  return copy_text(options->forward.printed_passes, sizeof options->forward.printed_passes, value);
}

static Slice add_kernel(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  Options *forward = &options->forward;
  if (!value.length)
    return value;
  char *grown = realloc(forward->kernel_names, forward->kernel_names_size + value.length + 1);
  if (!grown)
    return slice_of(out_of_memory);
  memcpy(grown + forward->kernel_names_size, value.start, value.length + 1);
  forward->kernel_names = grown;
  forward->kernel_names_size += value.length + 1;
  forward->is_whole_program = true;
  return accepted;
}

static Slice set_spaces(FerryOptions *options, const Option *option, Slice value) {
  enum { MOST_SPACES = 1 << 24 };
  (void)option;
  uint32_t targets[SPACE_CODE + 1], listed = 0;
  while (value.length) {
    Slice item = slice_take_until(&value, ','), rest = item;
    uint32_t from;
    if (!slice_take_number(&rest, &from) || from > SPACE_CODE || !slice_take(&rest, ":") ||
        !slice_take_number(&rest, &targets[from]) || targets[from] >= MOST_SPACES || rest.length)
      return item;
    listed |= 1U << from;
  }
  options->forward.spaces.count = 0;
  for (unsigned from = 0; from <= SPACE_CODE; from++)
    if (listed >> from & 1)
      add_space_pair(&options->forward.spaces, from, targets[from]);
  return accepted;
}

static Slice set_size(FerryOptions *options, const Option *option, Slice value) {
  enum { MOST_BYTES = 1 << 30 };
  Slice rest = value;
  uint32_t *size = field_of(options, option);
  return slice_take_number(&rest, size) && !rest.length && *size <= MOST_BYTES ? accepted : value;
}

static bool add_specialization(FerryOptions *options, Specialization specialization) {
  Specialization *grown =
      realloc(options->specializations, (options->specialization_count + 1) * sizeof *grown);
  if (!grown)
    return false;
  grown[options->specialization_count++] = specialization;
  options->specializations = grown;
  return true;
}

// A float in hexadecimal is its bits. The number ends at a space or at the end of the option.
static bool read_specialization(Slice text, Specialization *result) {
  static const uint32_t widths[] = {1, 8, 16, 32, 64, 16, 32, 64};
  enum { FIRST_FLOAT = 5 };
  if (!slice_take_number(&text, &result->id) || !slice_take(&text, ":"))
    return false;
  int type = slice_index_in(slice_take_until(&text, ':'), "i1 i8 i16 i32 i64 f16 f32 f64");
  if (type < 0 || !text.length)
    return false;
  bool is_hexadecimal = slice_starts_with(text, "0x") || slice_starts_with(text, "0X");
  char *end;
  result->size = (widths[type] + 7) / 8;
  result->is_real = type >= FIRST_FLOAT && !is_hexadecimal;
  errno = 0;
  if (result->is_real)
    result->real = strtod(text.start, &end);
  else
    result->bits = strtoull(text.start, &end, is_hexadecimal ? 16 : 10);
  uint64_t magnitude = text.start[0] == '-' ? ~result->bits << 1 : result->bits;
  return end == text.start + text.length &&
         (result->is_real ||
          (!errno && (widths[type] == 64 || !result->bits || !(magnitude >> widths[type]))));
}

static Slice set_specializations(FerryOptions *options, const Option *option, Slice value) {
  (void)option;
  while (value.length) {
    Slice item = slice_take_until(&value, ' ');
    Specialization specialization = {0};
    if (item.length && !read_specialization(item, &specialization))
      return item;
    if (item.length && !add_specialization(options, specialization))
      return slice_of(out_of_memory);
  }
  return accepted;
}

#define FIELD(name) offsetof(FerryOptions, name)

static const Option table[] = {
    {{"spirv-ext", "+NAME,-NAME,+all", "allow or deny SPIR-V extensions; none is allowed at first"},
     set_extensions,
     .expected = "a known extension, or 'all', after + or -"},
    {{"spirv-max-version", "1.0|1.1|1.2|1.3|1.4|1.5|1.6", "the newest SPIR-V version to use"},
     set_version},
    {{"spirv-debug-info-version", "legacy|ocl-100|nonsemantic-shader-100|nonsemantic-shader-200",
      "the instruction set for debug information; ocl-100 at first"},
     set_debug_set},
    {{"spirv-allow-extra-diexpressions", NULL, "locate variables with all of DWARF's arithmetic"},
     set_switch,
     FIELD(forward.has_extra_debug_operations),
     "true or false"},
    {{"mtriple", "TRIPLE", "the target triple, in place of the module's"},
     set_triple,
     .expected = "shorter than 128 characters"},
    {{"whole-program", NULL, "export only kernels and what a host can see, and import nothing"},
     set_switch,
     FIELD(forward.is_whole_program),
     "true or false"},
    {{"kernel", "NAME", "make this function a kernel of a whole program; may be repeated"},
     add_kernel,
     .expected = "a name"},
    {{"spirv-addrspace-map", "SPIR:LLVM,...", "the numbers that the LLVM IR has for SPIR's spaces"},
     set_spaces,
     .expected = "a space from 0 to 9, a colon and the number that stands for it"},
    {{"dynamic-local-memory", NULL, "take local memory without a size as a kernel's last argument"},
     set_switch,
     FIELD(forward.passes_local_memory),
     "true or false"},
    {{"recursion-stack", "BYTES", "each work-item's stack for recursion; 0 leaves recursion as is"},
     set_size,
     FIELD(forward.recursion_stack),
     "a number up to 1073741824"},
    {{"target-env", "vulkan1.0|vulkan1.1|vulkan1.2|vulkan1.3|vulkan1.4",
      "translate for Vulkan, kernels too"},
     set_vulkan_version},
    {{"buffers", "descriptors|addresses", "how a kernel on Vulkan takes its buffers"},
     set_either,
     FIELD(target.has_device_addresses)},
    {{"constant-data", "module|buffer", "where a kernel on Vulkan has its tables"},
     set_either,
     FIELD(forward.binds_constant_data)},
    {{"device", "+NAME,-NAME", "features that the Vulkan device has or lacks"},
     set_features,
     .expected = "+ or - and one of " FEATURE_NAMES},
    {{"push-constant-limit", "BYTES", "the Vulkan device's; 128 at first"},
     set_size,
     FIELD(target.push_constant_limit),
     "a number up to 1073741824"},
    {{"uniform-buffer-limit", "BYTES", "the Vulkan device's; 16384 at first"},
     set_size,
     FIELD(target.uniform_buffer_limit),
     "a number up to 1073741824"},
    {{"printf-buffer-size", "BYTES", "of a kernel on Vulkan; 1048576 at first"},
     set_size,
     FIELD(forward.printf_buffer_size),
     "a number up to 1073741824"},
    {{"native-builtins", "NAME,...", "those for which the Vulkan device's own are exact enough"},
     set_native_builtins,
     .expected = "shorter than 1024 characters"},
    {{"libclc", "FILE", "libclc's clspv64--.bc, in place of the copy that is built in"},
     set_libclc,
     .expected = "shorter than 1024 characters"},
    {{"spirv-fp-contract", "on|off|fast",
      "let kernels fuse products and sums: as the IR says, never or always"},
     set_choice,
     FIELD(forward.contraction)},
    {{"spirv-ext-inst", "OpenCL.std|none",
      "whether llvm.fmuladd becomes mad, or a product and a sum"},
     set_either,
     FIELD(forward.avoids_mad)},
    {{"spirv-replace-fmuladd-with-ocl-mad", NULL,
      "the same as --spirv-ext-inst=OpenCL.std; =false is none"},
     set_opposite,
     FIELD(forward.avoids_mad),
     "true or false"},
    {{"spirv-emit-op-names", NULL, "keep the names of all values and blocks, not only variables"},
     set_switch,
     FIELD(forward.names_every_value),
     "true or false"},
    {{"O", "0|1|2|3", "how much to optimize, also written -O2; not at all at first"},
     set_choice,
     FIELD(forward.optimization_level)},
    {{"spirv-mem2reg", NULL, "keep local variables in registers where possible"},
     set_switch,
     FIELD(forward.promotes_variables),
     "true or false"},
    {{"spirv-lower-const-expr", NULL,
      "turn constant expressions into instructions, as Ferry always does"},
     confirm,
     .expected = "implemented: constant expressions in functions always become instructions"},
    {{"spirv-preserve-auxdata", NULL,
      "keep attributes and metadata, as NonSemantic.AuxData, and restore them"},
     set_switch,
     FIELD(forward.keeps_auxiliary_data),
     "true or false"},
    {{"preserve-ocl-kernel-arg-type-metadata-through-string", NULL,
      "keep the source's types and qualifiers of kernels' arguments"},
     set_switch,
     FIELD(forward.keeps_argument_types),
     "true or false"},
    {{"max-integer-width", "32|64", "split integers that are wider"},
     set_number,
     FIELD(target.widest_integer)},
    {{"max-vector-length", "1|2|3|4|8|16", "split vectors that are longer"},
     set_number,
     FIELD(target.longest_vector)},
    {{"spirv-target-env", "CL1.2|CL2.0|SPV-IR", "whose builtins the LLVM IR is to call"},
     set_choice,
     FIELD(dialect)},
    {{"spirv-builtin-format", "function|global", "how SPV-IR reads built-in variables"},
     set_either,
     FIELD(has_builtin_globals)},
    {{"spirv-gen-kernel-arg-name-md", NULL,
      "give kernel_arg_name even to kernels with unnamed arguments"},
     set_switch,
     FIELD(names_all_arguments),
     "true or false"},
    {{"spirv-atomic-prefix", "TEXT", "how _Atomic is mangled; U7_Atomic at first"},
     set_atomic_qualifier,
     .expected = "shorter than 64 characters"},
    {{"spec-const", "\"ID:TYPE:VALUE ...\"", "give specialization constants their values"},
     set_specializations,
     .expected = "ID:TYPE:VALUE, with a value that fits one of i1 i8 i16 i32 i64 f16 f32 f64"},
    {{"keep-spec-constants", NULL, "with -r, keep those that get no value, as calls"},
     set_switch,
     FIELD(keeps_specializations),
     "true or false"},
    {{"spirv-allow-unknown-intrinsics", NULL,
      "import intrinsics that have no translation; =PREFIX,... picks some"},
     set_imported_intrinsics,
     .expected = "shorter than 256 characters, with the earlier ones"},
    {{"spirv-emit-function-ptr-addr-space", NULL,
      "with -r, put pointers to code in address space 9"},
     set_switch,
     FIELD(has_code_space),
     "true or false"},
    {{"print-after", "PASS,...", "show the IR after these passes, or after all"},
     set_printed_passes,
     .expected = "'all' or a pass; --time-passes lists those that run"},
    {{"time-passes", NULL, "show how long each pass takes"},
     set_switch,
     FIELD(forward.times_passes),
     "true or false"},
    {{"print-convergence-regions", NULL,
      "write each function's tree of regions in place of SPIR-V"},
     set_switch,
     FIELD(describes_regions),
     "true or false"},
    {{"spirv-text", NULL, "write SPIR-V in the translator's text format, .spt"},
     set_form,
     FERRY_SPIRV_SPT,
     "true or false"},
    {{"spirv-tools-dis", NULL, "write SPIR-V as assembly"},
     set_form,
     FERRY_SPIRV_ASSEMBLY,
     "true or false"},
    {{"filetype", "obj|asm", "write SPIR-V as binary or as assembly"},
     set_form,
     FERRY_SPIRV_ASSEMBLY},
    {{"validate", NULL, "check the SPIR-V that is written or read with SPIRV-Tools"},
     set_switch,
     FIELD(validates),
     "true or false"},
    {{"limit-input", NULL, "with -r, refuse a version or an extension that isn't allowed"},
     set_switch,
     FIELD(limits_input),
     "true or false"},
    {{"spirv-tools-library", "FILE", "SPIRV-Tools' shared library, if it is in no usual place"},
     set_tools_library,
     .expected = "shorter than 1024 characters"},
    {{"w", NULL, "give no warnings about hints and debug information that are lost"},
     set_switch,
     FIELD(gives_no_warnings),
     "true or false"},
    {{"S", NULL, "write LLVM IR as text rather than as bitcode"},
     set_switch,
     FIELD(writes_text),
     "true or false"},
};

FerryOptions options_or_defaults(const FerryOptions *options) {
  if (options) {
    FerryOptions settled = *options;
    settled.forward.is_whole_program |= settled.forward.vulkan_version != 0; // Vulkan can't link
    return settled;
  }
  return (FerryOptions){.target = {.min_version = SPIRV_VERSION(1, 0),
                                   .max_version = SPIRV_LATEST_VERSION,
                                   .widest_integer = 64,
                                   .longest_vector = 16,
                                   .features = (1U << FEATURE_FLUSH_16) - 1,
                                   .push_constant_limit = 128,
                                   .uniform_buffer_limit = 16 << 10},
                        .forward = {.recursion_stack = USUAL_STACK, .printf_buffer_size = 1 << 20},
                        .atomic_qualifier = "U7_Atomic"};
}

FerryOptions *ferry_options_create(void) {
  FerryOptions *options = malloc(sizeof *options);
  if (options)
    *options = options_or_defaults(NULL);
  return options;
}

void ferry_options_destroy(FerryOptions *options) {
  if (options) {
    free(options->specializations);
    free(options->forward.kernel_names);
  }
  free(options);
}

const FerryOptionInfo *ferry_option_info(size_t index) {
  return index < COUNT_OF(table) ? &table[index].info : NULL;
}

PRINTF_LIKE(2) static const char *complain(FerryOptions *options, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(options->complaint, sizeof options->complaint, format, arguments);
  va_end(arguments);
  return options->complaint;
}

const char *ferry_options_set(FerryOptions *options, const char *name, const char *value) {
  const Option *option = table;
  while (option < table + COUNT_OF(table) && strcmp(option->info.name, name) != 0)
    option++;
  if (option == table + COUNT_OF(table))
    return complain(options, "unknown option '--%s'", name);
  if (!value && option->info.value)
    return complain(options, "--%s needs a value: %s", name, option->info.value);
  FerryOptions changed = *options;
  Slice wrong = option->set(&changed, option, slice_of(value ? value : "true"));
  options->specializations = changed.specializations; // which may have moved
  if (wrong.start == out_of_memory)
    return out_of_memory;
  if (wrong.start)
    return complain(options, "%s%s: '%.*s' is not %s%s", name[1] ? "--" : "-", name,
                    SLICE_FORMAT(wrong), option->expected ? "" : "one of ",
                    option->expected ? option->expected : option->info.value);
  *options = changed;
  return NULL;
}

const char *ferry_options_set_spec_constant(FerryOptions *options, uint32_t id, const void *value,
                                            size_t size) {
  Specialization specialization = {.id = id, .size = (uint32_t)size};
  if (!size || size > sizeof specialization.bits)
    return complain(options, "a specialization constant has 1 to 8 bytes, not %zu", size);
  memcpy(&specialization.bits, value, size);
  return add_specialization(options, specialization) ? NULL : out_of_memory;
}

const char *ferry_options_offer_spec_constant(FerryOptions *options, uint32_t id, uint64_t bits) {
  Specialization specialization = {.id = id, .bits = bits, .is_offer = true};
  return add_specialization(options, specialization) ? NULL : out_of_memory;
}
