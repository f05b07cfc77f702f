// clspv's command line: one dash or two, and a value after "=" or as the next argument. Each flag
// becomes a flag of clang's, an option of Ferry's, or both.
#include "clspv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Flag Flag;

// A switch gets "1" or "0".
typedef void Action(Compilation *compilation, const Flag *flag, const char *value);

struct Flag {
  const char *name;
  const char *form; // of the value; NULL for a switch. Only alternatives "a|b" are checked here.
  const char *help;
  Action *act;
  const char *option, *setting; // what the action gives to Ferry or to clang
};

// The index of the value among the alternatives "a|b|c", or -1.
static int index_in(const char *alternatives, const char *value) {
  for (int index = 0; *alternatives; index++) {
    size_t length = strcspn(alternatives, "|");
    if (length == strlen(value) && strncmp(alternatives, value, length) == 0)
      return index;
    alternatives += length + (alternatives[length] == '|');
  }
  return -1;
}

static bool is_on(const char *value) {
  return *value == '1';
}

static void set_option(Compilation *compilation, const Flag *flag, const char *option,
                       const char *value) {
  const char *complaint = ferry_options_set(compilation->options, option, value);
  if (complaint)
    fail("-%s: %s", flag->name, complaint);
}

// ---- Actions -----------------------------------------------------------------------------------

// For what Ferry always does, and for liberties that it needn't take.
static void allow(Compilation *compilation, const Flag *flag, const char *value) {
  (void)compilation, (void)flag, (void)value;
}

static void to_clang(Compilation *compilation, const Flag *flag, const char *value) {
  const char *spelling = flag->option ? flag->option : joined("-", flag->name);
  if (flag->form)
    append(&compilation->clang_flags, joined(spelling, value));
  else if (is_on(value))
    append(&compilation->clang_flags, spelling);
}

static void to_ferry(Compilation *compilation, const Flag *flag, const char *value) {
  if (flag->form || is_on(value))
    set_option(compilation, flag, flag->option, flag->setting ? flag->setting : value);
}

static void set_warnings(Compilation *compilation, const Flag *flag, const char *value) {
  to_clang(compilation, flag, value);
  set_option(compilation, flag, "w", value);
}

static void set_output(Compilation *compilation, const Flag *flag, const char *value) {
  (void)flag;
  compilation->output = value;
}

static void set_format(Compilation *compilation, const Flag *flag, const char *value) {
  compilation->format = (unsigned)index_in(flag->form, value);
}

static void set_language(Compilation *compilation, const Flag *flag, const char *value) {
  compilation->language = LANGUAGE_OPENCL + (unsigned)index_in(flag->form, value);
}

static void set_level(Compilation *compilation, const Flag *flag, const char *value) {
  set_option(compilation, flag, "O", strchr("sz", *value) ? "1" : value);
}

static void set_standard(Compilation *compilation, const Flag *flag, const char *value) {
  static const unsigned versions[] = {120, 120, 120, 200, 300, 200, 200, 300};
  compilation->version = versions[index_in(flag->form, value)];
  to_clang(compilation, flag, value);
}

static void set_features(Compilation *compilation, const Flag *flag, const char *value) {
  (void)flag;
  compilation->features = joined(compilation->features ? compilation->features : "", value);
  compilation->features = joined(compilation->features, ",");
}

static void set_architecture(Compilation *compilation, const Flag *flag, const char *value) {
  compilation->is_64_bit = index_in(flag->form, value);
}

static void set_images(Compilation *compilation, const Flag *flag, const char *value) {
  (void)flag;
  compilation->has_images = is_on(value);
}

static void set_type(Compilation *compilation, const Flag *flag, const char *value) {
  set_option(compilation, flag, "device", joined(is_on(value) ? "+" : "-", flag->setting));
}

static void set_halves(Compilation *compilation, const Flag *flag, const char *value) {
  compilation->has_halves = is_on(value);
  set_type(compilation, flag, value);
}

static void set_doubles(Compilation *compilation, const Flag *flag, const char *value) {
  compilation->has_doubles = is_on(value);
  set_type(compilation, flag, value);
}

static void set_dot_products(Compilation *compilation, const Flag *flag, const char *value) {
  (void)flag;
  compilation->has_dot_products = is_on(value);
}

// Vulkan 1.1 takes SPIR-V 1.4 only with an extension, and 1.3 is as good.
static void set_version(Compilation *compilation, const Flag *flag, const char *value) {
  static const char *const vulkan[] = {"1.0", "1.1", "1.1", "1.2", "1.3"};
  set_option(compilation, flag, "target-env",
             joined("vulkan", vulkan[index_in(flag->form, value)]));
}

// Ferry reads uniform buffers and push constants by whole words, whatever the device has.
static void forbid_storage(Compilation *compilation, const Flag *flag, const char *value) {
  char *rest;
  for (char *kind = strtok_r(joined(value, ""), ",", &rest); kind;
       kind = strtok_r(NULL, ",", &rest)) {
    int index = index_in("ssbo|ubo|pushconstant", kind);
    if (index < 0)
      fail("-%s: '%s' is not one of ssbo|ubo|pushconstant", flag->name, kind);
    if (!index)
      set_option(compilation, flag, "device", flag->setting);
  }
}

static void set_widths(Compilation *compilation, const Flag *flag, const char *value) {
  char *rest;
  for (char *bits = strtok_r(joined(value, ""), ",", &rest); bits;
       bits = strtok_r(NULL, ",", &rest)) {
    if (index_in("16|32|64", bits) < 0)
      fail("-%s: '%s' is not one of 16|32|64", flag->name, bits);
    set_option(compilation, flag, "device", joined(flag->setting, bits));
  }
}

static Action print_help;

static void print_version(Compilation *compilation, const Flag *flag, const char *value) {
  (void)compilation, (void)flag, (void)value;
  printf("%s %s\n", command_name, ferry_version());
  finish_printing();
}

// ---- The table ---------------------------------------------------------------------------------

static const char always[] = "accepted; Ferry always does this";
static const char needless[] = "accepted; Ferry has no need of it";
static const char as_opencl[] = "as in OpenCL";

static const Flag flags[] = {
    {"o", "FILE", "the output; by default a.spv, a.bc or a.ll", set_output},
    {"output-format", "spv|bc|ll", "write SPIR-V, or LLVM IR for a later link", set_format},
    {"x", "cl|ir", "the inputs' language; by default .bc and .ll are IR", set_language},
    {"D", "NAME[=VALUE]", "define a macro", to_clang},
    {"U", "NAME", "undefine a macro", to_clang},
    {"I", "FOLDER", "search there for headers", to_clang},
    {"O", "0|1|2|3|s|z", "how much to optimize; 2 at first", set_level},
    {"g", NULL, "make debug information", to_clang},
    {"w", NULL, "give no warnings", set_warnings},
    {"Werror", NULL, "make the source's warnings errors", to_clang},

    {"cl-std", "CL1.0|CL1.1|CL1.2|CL2.0|CL3.0|CLC++|CLC++1.0|CLC++2021",
     "the language; CL1.2 at first", set_standard, "-cl-std="},
    {"enable-feature-macros", "NAME,...", "the optional features of OpenCL C 3.0", set_features},
    {"cl-opt-disable", NULL, "the same as -O0", to_ferry, "O", "0"},
    {"cl-single-precision-constant", NULL, as_opencl, to_clang},
    {"cl-kernel-arg-info", NULL, as_opencl, to_clang},
    {"cl-mad-enable", NULL, as_opencl, to_clang},
    {"cl-no-signed-zeros", NULL, as_opencl, to_clang},
    {"cl-unsafe-math-optimizations", NULL, as_opencl, to_clang},
    {"cl-finite-math-only", NULL, as_opencl, to_clang},
    {"cl-fast-relaxed-math", NULL, as_opencl, to_clang},
    {"cl-fp32-correctly-rounded-divide-sqrt", NULL, as_opencl, to_clang},
    {"cl-arm-integer-dot-product", NULL, "offer arm_dot, arm_dot_acc and arm_dot_acc_sat",
     set_dot_products},

    {"arch", "spir|spir64", "whether size_t has 32 bits, as at first, or 64", set_architecture},
    {"spv-version", "1.0|1.3|1.4|1.5|1.6", "for Vulkan 1.0, as at first, 1.1, 1.1, 1.2 or 1.3",
     set_version},
    {"physical-storage-buffers", NULL, "take buffers by device address", to_ferry, "buffers",
     "addresses"},
    {"module-constants-in-storage-buffer", NULL, "have the host bind constant data", to_ferry,
     "constant-data", "buffer"},
    {"max-pushconstant-size", "BYTES", "the device's limit", to_ferry, "push-constant-limit"},
    {"max-ubo-size", "BYTES", "the device's limit", to_ferry, "uniform-buffer-limit"},
    {"printf-buffer-size", "BYTES", "1048576 at first", to_ferry, "printf-buffer-size"},
    {"use-native-builtins", "NAME,...", "those for which the device's own are exact enough",
     to_ferry, "native-builtins"},

    {"images", NULL, "=0: the device has no images", set_images},
    {"fp16", NULL, "=0: the device has no halves", set_halves, .setting = "float16"},
    {"fp64", NULL, "=0: the device has no doubles", set_doubles, .setting = "float64"},
    {"int8", NULL, "=0: the device has no 8-bit integers", set_type, .setting = "int8"},
    {"no-8bit-storage", "KIND,...", "no such accesses to: ssbo, ubo, pushconstant", forbid_storage,
     .setting = "-storage8"},
    {"no-16bit-storage", "KIND,...", "likewise", forbid_storage, .setting = "-storage16"},
    {"rounding-mode-rte", "BITS,...", "floats that are to round to nearest even", set_widths,
     .setting = "+rte"},
    {"denorm-preserve", "BITS,...", "floats that are to keep subnormals", set_widths,
     .setting = "+denormals"},
    {"denorm-flush-to-zero", "BITS,...", "floats that are to flush them", set_widths,
     .setting = "+flush"},
    {"hack-convert-to-float", NULL, "the driver cancels a conversion against one back", to_ferry,
     "device", "+folds-conversions"},
    {"hack-mul-extended", NULL, "the driver gets extended products wrong", to_ferry, "device",
     "-mul-extended"},
    {"hack-image1d-buffer-bgra", NULL, "the driver reads BGRA texel buffers as RGBA", to_ferry,
     "device", "+swaps-bgra"},

    {"cl-arm-non-uniform-work-group-size", NULL, always, allow},
    {"global-offset", NULL, always, allow},
    {"long-vector", NULL, always, allow},
    {"enable-printf", NULL, always, allow},
    {"cl-uniform-work-group-size", NULL, needless, allow},
    {"uniform-workgroup-size", NULL, needless, allow},
    {"cl-denorms-are-zero", NULL, needless, allow},
    {"cl-no-subgroup-ifp", NULL, needless, allow},
    {"cl-strict-aliasing", NULL, needless, allow},
    {"enable-link-options", NULL, needless, allow},
    {"inline-entry-points", NULL, needless, allow},
    {"rewrite-packed-structs", NULL, needless, allow},
    {"std430-ubo-layout", NULL, needless, allow},
    {"decorate-nonuniform", NULL, needless, allow},
    {"help", NULL, "show this text", print_help},
    {"version", NULL, "show the version", print_version},
};
static const Flag *const flags_end = flags + sizeof flags / sizeof *flags;

static void print_help(Compilation *compilation, const Flag *flag, const char *value) {
  (void)compilation, (void)value;
  puts("Usage: ferry-clspv [OPTION]... [INPUT]...\n"
       "Compiles and links OpenCL C or LLVM IR for Vulkan, with clspv's command line.\n\n"
       "Options:");
  for (flag = flags; flag < flags_end; flag++)
    print_option(flag->name, flag->form, flag->help);
  finish_printing();
}

// ---- Reading -----------------------------------------------------------------------------------

// Leaves the value that the same argument has, or NULL. That of a capital letter needs no "=".
static const Flag *find_flag(const char *argument, const char **value) {
  const char *name = argument + 1 + (argument[1] == '-');
  for (const Flag *flag = flags; flag < flags_end; flag++) {
    size_t length = strlen(flag->name);
    const char *rest = strncmp(name, flag->name, length) == 0 ? name + length : NULL;
    if (rest && (!*rest || *rest == '=' || (length == 1 && strchr("DUIO", *name)))) {
      *value = *rest ? rest + (*rest == '=') : NULL;
      return flag;
    }
  }
  fail("the option '%s' is not supported", argument);
}

static const char *checked_value(const Flag *flag, const char *value) {
  if (!flag->form) {
    int index = value ? index_in("0|1|false|true", value) : 1;
    if (index < 0)
      fail("-%s: '%s' is not one of 0|1|false|true", flag->name, value);
    return index % 2 ? "1" : "0";
  }
  if (!value || (!*value && !strchr(flag->form, ',')))
    fail("-%s needs a value: %s", flag->name, flag->form);
  if (strchr(flag->form, '|') && index_in(flag->form, value) < 0)
    fail("-%s: '%s' is not one of %s", flag->name, value, flag->form);
  return value;
}

// clvk refuses the storage capabilities and SignedZeroInfNanPreserve, whatever the device has.
static FerryOptions *first_options(void) {
  FerryOptions *options = ferry_options_create();
  if (!options)
    fail("out of memory");
  ferry_options_set(options, "target-env", "vulkan1.0");
  ferry_options_set(options, "O", "2");
  ferry_options_set(options, "device",
                    "-storage-capabilities,-special-floats,-rte16,-rte32,-rte64");
  return options;
}

Compilation read_flags(int count, char **arguments) {
  static const char *const outputs[] = {"a.spv", "a.bc", "a.ll"};
  Compilation compilation = {.version = 120,
                             .has_images = true,
                             .has_halves = true,
                             .has_doubles = true,
                             .options = first_options()};
  for (int i = 1; i < count; i++) {
    if (arguments[i][0] != '-' || !arguments[i][1]) {
      append(&compilation.inputs, arguments[i]);
      continue;
    }
    const char *value;
    const Flag *flag = find_flag(arguments[i], &value);
    if (!value && flag->form && i + 1 < count)
      value = arguments[++i];
    flag->act(&compilation, flag, checked_value(flag, value));
  }
  if (!compilation.inputs.count)
    append(&compilation.inputs, "-");
  if (!compilation.output)
    compilation.output = outputs[compilation.format];
  return compilation;
}
