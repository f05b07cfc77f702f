// What OpenCL's dialect says about a kernel in metadata.
#include "front/front.h"
#include "llvm/metadata.h"

// SPIR 1.2 lists each kernel in !opencl.kernels, followed by nodes that start with their own name.
void upgrade_kernel_metadata(Program *program) {
  Ir *ir = program->ir;
  FOR_EACH_FUNCTION (function, ir->module)
    if (has_kernel_convention(function))
      LLVMSetFunctionCallConv(function, LLVMSPIRKERNELCallConv);
  Values kernels = named_nodes(ir, ir->scratch, "opencl.kernels");
  FOR_EACH (node, &kernels) {
    Values entry = node_operands(ir->scratch, *node);
    Value kernel = entry.count && entry.items[0] ? LLVMIsAFunction(entry.items[0]) : NULL;
    if (!kernel)
      continue;
    LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
    for (size_t i = 1; i < entry.count; i++) {
      Values property = node_operands(ir->scratch, entry.items[i]);
      Slice name = node_string(property, 0);
      const char *key = arena_copy(ir->scratch, name.start, name.length);
      if (name.length && !attached_node(ir, kernel, key))
        attach_node(ir, kernel, key, make_node(ir, property.items + 1, property.count - 1));
    }
  }
}

Slice argument_type_name(const Ir *ir, Value kernel, unsigned index) {
  Slice name = attached_string(ir, kernel, "kernel_arg_base_type", index);
  return name.length ? name : attached_string(ir, kernel, "kernel_arg_type", index);
}

// Of a name such as "float4*"; a struct's or typedef's is of no help.
static Type named_pointee(Ir *ir, Slice name) {
  SourceType type;
  if (!take_type_name(&name, &type) || type.base == BASE_BOOL)
    return NULL;
  if (slice_take(&name, " __attribute__((ext_vector_type("))
    (void)(slice_take_number(&name, &type.lanes) && slice_take(&name, ")))"));
  return slice_is(name, "*") ? llvm_type_of(ir, type) : NULL;
}

static Values attached_list(const Ir *ir, Value kernel, const char *key) {
  return node_operands(ir->scratch, attached_node(ir, kernel, key));
}

// DPC++ lists locations and alignments for every kernel, with -1 and false for nothing.
static KernelArgument *read_arguments(Ir *ir, Value kernel) {
  Values names = attached_list(ir, kernel, "kernel_arg_name");
  Values qualifiers = attached_list(ir, kernel, "kernel_arg_type_qual");
  Values locations = attached_list(ir, kernel, "kernel_arg_buffer_location");
  Values alignments = attached_list(ir, kernel, "kernel_arg_runtime_aligned");
  KernelArgument *arguments = NEW_ARRAY(ir->arena, KernelArgument, LLVMCountParams(kernel));
  for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
    arguments[i].name = node_string(names, i);
    if (!is_pointer(type_of(LLVMGetParam(kernel, i))))
      continue;
    Slice written = node_string(qualifiers, i);
    arguments[i].pointee = named_pointee(ir, argument_type_name(ir, kernel, i));
    arguments[i].is_const = slice_contains(written, "const");
    arguments[i].is_restrict = slice_contains(written, "restrict");
    arguments[i].is_volatile = slice_contains(written, "volatile");
    arguments[i].is_runtime_aligned = node_number(alignments, i, 0) == 1;
    arguments[i].buffer_location = node_number(locations, i, UINT64_MAX);
  }
  return arguments;
}

// Such as "kernel_arg_type.KERNEL.int,float4*,".
static void read_argument_strings(const Ir *ir, Value kernel, EntryPoint *entry) {
  static const char *const keys[] = {"kernel_arg_type", "kernel_arg_type_qual"};
  for (size_t key = 0; key < COUNT_OF(keys); key++) {
    if (!attached_node(ir, kernel, keys[key]))
      continue;
    Values words = attached_list(ir, kernel, keys[key]);
    Text text = {0};
    text_format(ir->arena, &text, "%s.%.*s.", keys[key], SLICE_FORMAT(name_of(kernel)));
    for (size_t i = 0; i < words.count; i++)
      text_format(ir->arena, &text, "%.*s,", SLICE_FORMAT(node_string(words, i)));
    PUSH(ir->arena, &entry->argument_strings, (Slice){text.items, text.count});
  }
}

// The lane count is in the high half, and the low half numbers i8, i16, i32, i64, half, float and
// double from 0.
static void read_vector_type_hint(const Ir *ir, Value kernel, EntryPoint *entry) {
  static const Property row = {"vec_type_hint", ON_KERNEL, SpvExecutionModeVecTypeHint, .count = 1};
  Values hint = attached_list(ir, kernel, row.name);
  if (!hint.count || !hint.items[0])
    return;
  Type type = type_of(hint.items[0]);
  uint32_t size_order = (uint32_t)__builtin_ctz(MAX(lane_bits(ir, type) / 8, 1U));
  uint32_t code = (is_vector(type) ? lane_count(type) << 16 : 0) |
                  (is_float(lane_type(type)) ? size_order + 3 : size_order);
  PUSH(ir->arena, &entry->properties, (StatedProperty){&row, {code}});
}

EntryPoint *add_entry_point(Program *program, Value function, SpvExecutionModel stage) {
  enum { FUNCTION, MODE, OPERANDS };
  const Ir *ir = program->ir;
  EntryPoint *entry = NEW(ir->arena, EntryPoint);
  entry->stage = stage;
  map_put(ir->arena, &program->interface.entry_points, KEY(function), entry);
  Values listed = named_nodes(ir, ir->scratch, "spirv.ExecutionMode");
  FOR_EACH (node, &listed) {
    Values values = node_operands(ir->scratch, *node);
    if (!values.count || values.items[FUNCTION] != function)
      continue;
    ListedMode mode = {(uint32_t)node_number(values, MODE, SpvExecutionModeMax)};
    for (size_t i = OPERANDS; i < values.count; i++)
      PUSH(ir->arena, &mode.operands, values.items[i]);
    PUSH(ir->arena, &entry->listed_modes, mode);
  }
  return entry;
}

void read_kernel(Program *program) {
  Ir *ir = program->ir;
  Value kernel = ir->function;
  if (!is_kernel(kernel))
    return;
  EntryPoint *entry = add_entry_point(program, kernel, SpvExecutionModelKernel);
  entry->arguments = read_arguments(ir, kernel);
  entry->properties = stated_properties(ir, ir->arena, kernel, ON_KERNEL);
  entry->register_limit = node_operands(ir->arena, attached_node(ir, kernel, "RegisterAllocMode"));
  read_vector_type_hint(ir, kernel, entry);
  if (program->options->keeps_argument_types)
    read_argument_strings(ir, kernel, entry);
}
