// Entry points, and the metadata that OpenCL runtimes read from kernels and from the module.
#include "builtins/handles.h"
#include "lift/lifter.h"
#include "llvm/metadata.h"
#include "llvm/signature.h"

static const char *source_name(Lifter *lifter, const TypeInfo *type, bool is_unsigned) {
  Ir *ir = lifter->ir;
  if (type->handle)
    return type->opcode == SpvOpTypePipe ? "int" : handle_source_name(ir, type->handle);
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

static const char *qualifiers_of(Lifter *lifter, uint32_t id) {
  bool is_const = has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeNoWrite);
  bool is_restrict = has_parameter_attribute(lifter, id, SpvFunctionParameterAttributeNoAlias) ||
                     find_decoration(lifter, id, SpvDecorationRestrict);
  const char *text = arena_format(
      lifter->ir->scratch, "%s%s%s", is_restrict ? " restrict" : "", is_const ? " const" : "",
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
    description.type = arena_format(lifter->ir->scratch, "%s*", description.type);
    description.qualifiers = qualifiers_of(lifter, id);
  }
  return description;
}

// A producer may keep the source's own words in a string: "kernel_arg_type.KERNEL.int,float4*,".
// A comma within angle brackets belongs to the name.
static void prefer_recorded(Lifter *lifter, const char *key, Slice kernel, Values texts) {
  Ir *ir = lifter->ir;
  const char *prefix = arena_format(ir->scratch, "%s.%.*s.", key, SLICE_FORMAT(kernel));
  spend(lifter, lifter->strings.count / 16);
  FOR_EACH (offset, &lifter->strings) {
    Slice list = slice_of((const char *)parser_decode(lifter->parser, *offset).operands);
    if (!slice_take(&list, prefix))
      continue;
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
}

static void describe_kernel(Lifter *lifter, Value kernel, uint32_t id, Slice name) {
  enum { SPACE, ACCESS, TYPE, QUALIFIERS, NAME, LISTS };
  static const char *const keys[LISTS] = {"kernel_arg_addr_space", "kernel_arg_access_qual",
                                          "kernel_arg_type", "kernel_arg_type_qual",
                                          "kernel_arg_name"};
  Ir *ir = lifter->ir;
  Words ids = parameter_ids(lifter, id);
  Values lists[LISTS] = {0};
  bool has_names = true;
  spend(lifter, ids.count);
  for (size_t i = 0; i < ids.count; i++) {
    Description argument =
        describe_argument(lifter, ids.items[i], definition_of(lifter, id)->type->members[i]);
    PUSH(ir->scratch, &lists[SPACE], constant_i32(ir, argument.space));
    PUSH(ir->scratch, &lists[ACCESS], make_string(ir, slice_of(argument.access)));
    PUSH(ir->scratch, &lists[TYPE], make_string(ir, slice_of(argument.type)));
    PUSH(ir->scratch, &lists[QUALIFIERS], make_string(ir, slice_of(argument.qualifiers)));
    PUSH(ir->scratch, &lists[NAME], make_string(ir, name_of_id(lifter, ids.items[i])));
    has_names &= name_of_id(lifter, ids.items[i]).length > 0;
  }
  attach_node(ir, kernel, "kernel_arg_base_type", make_node(ir, lists[TYPE].items, ids.count));
  prefer_recorded(lifter, keys[TYPE], name, lists[TYPE]);
  prefer_recorded(lifter, keys[QUALIFIERS], name, lists[QUALIFIERS]);
  for (size_t list = 0; list < (has_names ? LISTS : NAME); list++)
    attach_node(ir, kernel, keys[list], make_node(ir, lists[list].items, ids.count));
}

// A kernel has one name and can't be called, so where that isn't enough another stands in front.
static Value kernel_for(Lifter *lifter, uint32_t id) {
  Ir *ir = lifter->ir;
  Value function = function_of(lifter, id);
  Definition *definition = definition_of(lifter, id);
  if (!definition->is_called)
    return function;
  spend(lifter, definition->type->count);
  Value kernel = LLVMAddFunction(ir->module, "", definition->type->llvm);
  copy_parameter_attributes(ir, kernel, function);
  add_attribute(ir, kernel, LLVMAttributeFunctionIndex, ATTRIBUTE_CONVERGENT, 0);
  add_attribute(ir, kernel, LLVMAttributeFunctionIndex, ATTRIBUTE_NO_UNWIND, 0);
  build_at_end(ir, add_block(ir, kernel));
  Values arguments = parameters_of(ir->scratch, kernel);
  build_return(ir, build_lifted_call(ir, function, arguments.items, arguments.count));
  return kernel;
}

static void lift_entry_point(Lifter *lifter, Map *kernels) {
  enum { MODEL, FUNCTION, NAME };
  Ir *ir = lifter->ir;
  if (word_at(lifter, MODEL) != SpvExecutionModelKernel)
    refuse(lifter, "the entry point is a shader, and only kernels can be read");
  uint32_t id = word_at(lifter, FUNCTION);
  Slice name = instruction_string(lifter->parser, lifter->at, &(uint32_t){NAME});
  Value kernel = kernel_for(lifter, id);
  expect(lifter, definition_of(lifter, id)->type->element->opcode == SpvOpTypeVoid,
         "a kernel can't return a value");
  expect(lifter, name.length && !slice_starts_with(name, "llvm."), "a kernel can't have this name");
  for (unsigned index = 1; index <= LLVMCountParams(kernel); index++)
    expect(lifter, !function_attribute(ir, kernel, index, ATTRIBUTE_STRUCT_RETURN),
           "a kernel can't return a value");
  LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
  LLVMSetValueName2(kernel, name.start, name.length);
  expect(lifter, slice_equals(name_of(kernel), name), "two symbols are named '%.*s'",
         SLICE_FORMAT(name));
  describe_kernel(lifter, kernel, id, name);
  MapValue *same = map_place(ir->arena, kernels, id);
  if (!same->pointer)
    same->pointer = NEW(ir->arena, Values);
  PUSH(ir->arena, (Values *)same->pointer, kernel);
}

// The low half numbers char, short, int, long, half, float and double from 0.
static Value vector_type_hint(Lifter *lifter, uint32_t hint) {
  static const Base bases[] = {BASE_CHAR, BASE_SHORT, BASE_INT,   BASE_LONG,
                               BASE_HALF, BASE_FLOAT, BASE_DOUBLE};
  const Ir *ir = lifter->ir;
  uint32_t kind = hint & 0xFFFF, lanes = hint >> 16;
  expect(lifter, kind < COUNT_OF(bases) && lanes <= 16, "the vector type hint names no type");
  Type type = llvm_type_of(ir, (SourceType){bases[kind], lanes});
  return make_node(ir, VALUES(LLVMGetUndef(type), constant_i32(ir, is_integer(lane_type(type)))));
}

static void lift_execution_mode(Lifter *lifter, Value kernel) {
  enum { FUNCTION, MODE, OPERANDS };
  static const char *const keys[] = {
      [SpvExecutionModeLocalSize] = "reqd_work_group_size",
      [SpvExecutionModeLocalSizeId] = "reqd_work_group_size",
      [SpvExecutionModeLocalSizeHint] = "work_group_size_hint",
      [SpvExecutionModeLocalSizeHintId] = "work_group_size_hint",
      [SpvExecutionModeSubgroupSize] = "intel_reqd_sub_group_size",
  };
  Ir *ir = lifter->ir;
  uint32_t mode = word_at(lifter, MODE);
  Values values = {0};
  PUSH(ir->scratch, &values, kernel);
  for (uint32_t i = MODE; i < lifter->at->count; i++) {
    uint32_t word = word_at(lifter, i);
    bool is_id = i >= OPERANDS && lifter->at->opcode == SpvOpExecutionModeId;
    if (is_id && definition_of(lifter, word)->kind == DEFINED_TYPE)
      PUSH(ir->scratch, &values, LLVMGetPoison(sized(lifter, type_of(lifter, word))->llvm));
    else
      PUSH(ir->scratch, &values, constant_i32(ir, is_id ? number_of(lifter, word) : word));
  }
  if (mode < COUNT_OF(keys) && keys[mode])
    attach_node(ir, kernel, keys[mode],
                make_node(ir, values.items + OPERANDS, values.count - OPERANDS));
  else if (mode == SpvExecutionModeVecTypeHint)
    attach_node(ir, kernel, "vec_type_hint", vector_type_hint(lifter, word_at(lifter, OPERANDS)));
  else
    LLVMAddNamedMetadataOperand(ir->module, "spirv.ExecutionMode",
                                make_node(ir, values.items, values.count));
}

void lift_entry_points(Lifter *lifter) {
  Map kernels = {0};
  FOR_EACH (offset, &lifter->entry_points) {
    move_to(lifter, *offset);
    lift_entry_point(lifter, &kernels);
    arena_reset(lifter->ir->scratch);
  }
  bool allows_contraction = true;
  FOR_EACH (offset, &lifter->execution_modes) {
    move_to(lifter, *offset);
    const Values *same = map_get(&kernels, word_at(lifter, 0)).pointer;
    expect(lifter, same, "%%%u is not an entry point", word_at(lifter, 0));
    spend(lifter, same->count);
    FOR_EACH (kernel, same)
      lift_execution_mode(lifter, *kernel);
    allows_contraction &= word_at(lifter, 1) != SpvExecutionModeContractionOff;
  }
  const char *const contraction = "opencl.enable.FP_CONTRACT";
  if (allows_contraction && lifter->entry_points.count)
    LLVMGetOrInsertNamedMetadata(lifter->ir->module, contraction, strlen(contraction));
}

// Runtimes look for a kernel's local variables in the kernel itself, so a kernel that does nothing
// but call this function, which nothing else calls, takes its body.
void merge_into_kernel(Value function) {
  LLVMUseRef use = LLVMGetFirstUse(function);
  Value call = use && !LLVMGetNextUse(use) ? LLVMIsACallInst(LLVMGetUser(use)) : NULL;
  Value kernel = call ? function_around(call) : NULL;
  if (!call || !is_kernel(kernel) || LLVMCountBasicBlocks(kernel) > 1 ||
      called_function(call) != function ||
      LLVMGlobalGetValueType(kernel) != LLVMGlobalGetValueType(function) ||
      LLVMGetPreviousInstruction(call) || !LLVMIsAReturnInst(LLVMGetNextInstruction(call)))
    return;
  for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
    if (operand(call, i) != LLVMGetParam(kernel, i))
      return;
  LLVMDeleteBasicBlock(LLVMGetEntryBasicBlock(kernel));
  move_body(kernel, function);
  LLVMDeleteFunction(function);
}

static void add_pair(const Ir *ir, const char *name, Type type, uint32_t first, uint32_t second) {
  LLVMAddNamedMetadataOperand(ir->module, name,
                              make_node(ir, VALUES(constant(type, first), constant(type, second))));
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
  LLVMAddNamedMetadataOperand(ir->module, "opencl.used.extensions",
                              make_node(ir, extensions.items, extensions.count));
  LLVMAddNamedMetadataOperand(ir->module, "opencl.used.optional.core.features",
                              make_node(ir, features.items, features.count));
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
