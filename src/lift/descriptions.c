// The metadata that OpenCL runtimes read about a kernel's arguments and about the module.
#include "lift/budget.h"
#include "lift/functions.h"
#include "lift/globals.h"
#include "mapping/builtins/handles.h"
#include "llvm/metadata.h"

enum { CHARACTERS_PER_WORK = 32 };

static const char *source_name(Lifter *lifter, const TypeInfo *type, bool is_unsigned) {
  Ir *ir = lifter->ir;
  while (is_kind(type->llvm, LLVMArrayTypeKind))
    type = type->element;
  if (type->handle)
    return type->opcode == SpvOpTypePipe ? "int" : handle_name(ir, type->handle, AS_IN_SOURCE);
  if (!is_struct(type->llvm))
    return type_name(
        ir->scratch,
        source_type_of(ir, type->opcode == SpvOpTypePointer ? ir->i8 : type->llvm, !is_unsigned));
  Slice name = slice_of(LLVMGetStructName(type->llvm));
  const char *keyword = slice_take(&name, "struct.")  ? "struct "
                        : slice_take(&name, "union.") ? "union "
                                                      : "";
  return arena_format(ir->scratch, "%s%.*s", keyword, SLICE_FORMAT(name));
}

typedef struct {
  unsigned space;
  const char *access, *type, *qualifiers;
} Description;

static const char *qualifiers_of(Lifter *lifter, uint32_t id, unsigned space) {
  bool is_const = space == SPACE_CONSTANT ||
                  has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeNoWrite);
  bool is_restrict = has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeNoAlias) ||
                     find_decoration(lifter, id, SpvDecorationRestrict);
  const char *text =
      JOIN(lifter->ir->scratch, is_restrict ? " restrict" : "", is_const ? " const" : "",
           find_decoration(lifter, id, SpvDecorationVolatile) ? " volatile" : "");
  return text + (*text != '\0');
}

static Description describe_argument(Lifter *lifter, uint32_t id, const TypeInfo *type) {
  static const char *const accesses[] = {"read_only", "write_only", "read_write"};
  bool is_unsigned = has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeZext);
  Description description = {SPACE_PRIVATE, "none", source_name(lifter, type, is_unsigned), ""};
  if (type->opcode == SpvOpTypeImage || type->opcode == SpvOpTypePipe) {
    description.space = SPACE_GLOBAL;
    description.access =
        accesses[handle_number(type->handle, type->opcode == SpvOpTypeImage ? IMAGE_ACCESS : 0)];
    description.qualifiers = type->opcode == SpvOpTypePipe ? "pipe" : "";
  } else if (type->opcode == SpvOpTypePointer) {
    description.type = type->element ? source_name(lifter, type->element, false) : "void";
    if (has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeByVal))
      return description;
    description.space = LLVMGetPointerAddressSpace(type->llvm);
    description.type = JOIN(lifter->ir->scratch, description.type, "*");
    description.qualifiers = qualifiers_of(lifter, id, description.space);
  }
  return description;
}

// What follows the prefix in the first string that has it; empty if none does.
static Slice recorded_after(const Lifter *lifter, const char *prefix) {
  size_t low = 0, high = lifter->recorded.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (strcmp(lifter->recorded.items[middle], prefix) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  bool is_found = low < lifter->recorded.count &&
                  strncmp(lifter->recorded.items[low], prefix, strlen(prefix)) == 0;
  return slice_of(is_found ? lifter->recorded.items[low] + strlen(prefix) : "");
}

// A producer may keep the source's own words in a string: "kernel_arg_type.KERNEL.int,float4*,".
// A comma within angle brackets belongs to the name.
static void prefer_recorded(Lifter *lifter, const char *key, Value kernel, Values texts) {
  Ir *ir = lifter->ir;
  Slice list = recorded_after(
      lifter, arena_format(ir->scratch, "%s.%.*s.", key, SLICE_FORMAT(name_of(kernel))));
  spend(lifter, list.length / CHARACTERS_PER_WORK);
  size_t next = 0, start = 0;
  int depth = 0;
  for (size_t at = 0; at < list.length && next < texts.count; at++) {
    depth += (list.start[at] == '<') - (list.start[at] == '>');
    if (list.start[at] == ',' && !depth) {
      texts.items[next++] = make_string(ir, (Slice){list.start + start, at - start});
      start = at + 1;
    }
  }
}

void describe_arguments(Lifter *lifter, Value kernel, uint32_t id) {
  enum { SPACE, ACCESS, TYPE, QUALIFIERS, NAME, LISTS };
  static const char *const keys[LISTS] = {"kernel_arg_addr_space", "kernel_arg_access_qual",
                                          "kernel_arg_type", "kernel_arg_type_qual",
                                          "kernel_arg_name"};
  Ir *ir = lifter->ir;
  Words ids = parameter_ids(lifter, id);
  Values lists[LISTS] = {0};
  bool has_names = true;
  for (size_t i = 0; i < ids.count; i++) {
    Description argument =
        describe_argument(lifter, ids.items[i], definition_of(lifter, id)->type->members[i]);
    spend(lifter,
          (strlen(argument.type) + name_of_id(lifter, ids.items[i]).length) / CHARACTERS_PER_WORK);
    PUSH(ir->scratch, &lists[SPACE], constant_i32(ir, argument.space));
    PUSH(ir->scratch, &lists[ACCESS], make_string(ir, slice_of(argument.access)));
    PUSH(ir->scratch, &lists[TYPE], make_string(ir, slice_of(argument.type)));
    PUSH(ir->scratch, &lists[QUALIFIERS], make_string(ir, slice_of(argument.qualifiers)));
    PUSH(ir->scratch, &lists[NAME], make_string(ir, name_of_id(lifter, ids.items[i])));
    has_names &= name_of_id(lifter, ids.items[i]).length > 0;
  }
  attach_node(ir, kernel, "kernel_arg_base_type", make_node(ir, lists[TYPE].items, ids.count));
  prefer_recorded(lifter, keys[TYPE], kernel, lists[TYPE]);
  prefer_recorded(lifter, keys[QUALIFIERS], kernel, lists[QUALIFIERS]);
  for (size_t list = 0; list < (has_names || lifter->options->names_all_arguments ? LISTS : NAME);
       list++)
    attach_node(ir, kernel, keys[list], make_node(ir, lists[list].items, ids.count));
}

static void add_node(const Ir *ir, const char *name, const Value *operands, size_t count) {
  LLVMAddNamedMetadataOperand(ir->module, name, make_node(ir, operands, count));
}

static void add_pair(const Ir *ir, const char *name, Type type, uint32_t first, uint32_t second) {
  add_node(ir, name, VALUES(constant(type, first), constant(type, second)));
}

static void describe_features(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Values extensions = {0}, features = {0};
  FOR_EACH (offset, &lifter->source_extensions)
    PUSH(ir->scratch, &extensions,
         make_string(ir, slice_of((const char *)parser_decode(lifter->parser, *offset).operands)));
  if (lifter->uses_halves && !extensions.count)
    PUSH(ir->scratch, &extensions, make_string(ir, slice_of("cl_khr_fp16")));
  if (lifter->uses_doubles)
    PUSH(ir->scratch, &features, make_string(ir, slice_of("cl_doubles")));
  if (lifter->uses_images)
    PUSH(ir->scratch, &features, make_string(ir, slice_of("cl_images")));
  add_node(ir, "opencl.used.extensions", extensions.items, extensions.count);
  add_node(ir, "opencl.used.optional.core.features", features.items, features.count);
}

// A language's version is 100000 * major + 1000 * minor. Without one, the dialect's stands.
void describe_module(Lifter *lifter) {
  enum { MAJOR = 100000, MINOR = 1000, OPENCL_12 = 102000, OPENCL_20 = 200000 };
  Ir *ir = lifter->ir;
  uint32_t language = SpvSourceLanguageUnknown, version = 0;
  if (lifter->source_offset) {
    language = move_to(lifter, lifter->source_offset)->operands[0];
    version = word_at(lifter, 1);
  }
  add_pair(ir, "spirv.MemoryModel", ir->i32,
           ir->size_type == ir->i64 ? SpvAddressingModelPhysical64 : SpvAddressingModelPhysical32,
           SpvMemoryModelOpenCL);
  add_pair(ir, "spirv.Source", ir->i32, language, version);
  add_pair(ir, "spirv.Generator", ir->i16, lifter->parser->generator >> 16,
           lifter->parser->generator);
  if (language != SpvSourceLanguageOpenCL_C || version < MAJOR)
    version = lifter->options->dialect == DIALECT_CL12 ? OPENCL_12 : OPENCL_20;
  add_pair(ir, "opencl.ocl.version", ir->i32, version / MAJOR, version % MAJOR / MINOR);
  add_pair(ir, "opencl.spir.version", ir->i32, version < OPENCL_20 ? 1 : 2,
           version < OPENCL_20 ? 2 : 0);
  describe_features(lifter);
}
