// A vertex or pixel shader's inputs and outputs. Each entry point works on a copy in its stack,
// which it fills first and writes out last, so that any access is as good as one to other memory.
#include "front/front.h"
#include "mapping/builtins/operations.h"
#include "mapping/decorations/decorations.h"
#include "llvm/inline.h"
#include "llvm/nesting.h"
#include "llvm/references.h"

enum { SPACE_OUTPUT = SPACE_INPUT + 1, MOST_LOCATIONS = 1 << 10, COMPONENTS = 4 };

// ---- Built-in variables, by Vulkan's "Shader Interfaces" ---------------------------------------

enum { VERTEX_IN = 1, VERTEX_OUT = 2, PIXEL_IN = 4, PIXEL_OUT = 8 };

typedef struct {
  SpvBuiltIn builtin;
  unsigned places;
  char kind;      // 'f', 'i' or 'b'
  unsigned lanes; // 0 for an array
} SystemValue;

#define ROW(name, ...) {SpvBuiltIn##name, __VA_ARGS__}

static const SystemValue system_values[] = {
    ROW(VertexIndex, VERTEX_IN, 'i', 1),
    ROW(InstanceIndex, VERTEX_IN, 'i', 1),
    ROW(BaseVertex, VERTEX_IN, 'i', 1),
    ROW(BaseInstance, VERTEX_IN, 'i', 1),
    ROW(DrawIndex, VERTEX_IN, 'i', 1),
    ROW(ViewIndex, VERTEX_IN | PIXEL_IN, 'i', 1),
    ROW(Position, VERTEX_OUT, 'f', 4),
    ROW(PointSize, VERTEX_OUT, 'f', 1),
    ROW(ClipDistance, VERTEX_OUT | PIXEL_IN, 'f', 0),
    ROW(CullDistance, VERTEX_OUT | PIXEL_IN, 'f', 0),
    ROW(Layer, VERTEX_OUT | PIXEL_IN, 'i', 1),
    ROW(ViewportIndex, VERTEX_OUT | PIXEL_IN, 'i', 1),
    ROW(FragCoord, PIXEL_IN, 'f', 4),
    ROW(PointCoord, PIXEL_IN, 'f', 2),
    ROW(FrontFacing, PIXEL_IN, 'b', 1),
    ROW(HelperInvocation, PIXEL_IN, 'b', 1),
    ROW(PrimitiveId, PIXEL_IN, 'i', 1),
    ROW(SampleId, PIXEL_IN, 'i', 1),
    ROW(SamplePosition, PIXEL_IN, 'f', 2),
    ROW(SampleMask, PIXEL_IN | PIXEL_OUT, 'i', 0),
    ROW(FragDepth, PIXEL_OUT, 'f', 1),
    ROW(FragStencilRefEXT, PIXEL_OUT, 'i', 1),
};

static const SystemValue *system_value(uint32_t builtin) {
  for (size_t i = 0; i < COUNT_OF(system_values); i++)
    if (system_values[i].builtin == builtin)
      return &system_values[i];
  return NULL;
}

static unsigned place_of(SpvExecutionModel stage, bool is_output) {
  unsigned input = stage == SpvExecutionModelVertex     ? VERTEX_IN
                   : stage == SpvExecutionModelFragment ? PIXEL_IN
                                                        : 0;
  return input << is_output;
}

// The source may take fewer lanes of an input, and has integers for booleans.
static Type system_type(Ir *ir, const EntryPoint *entry, const StageVariable *variable,
                        Type given) {
  const SystemValue *row = system_value(variable->builtin);
  const char *name = spirv_enumerant(KIND_BuiltIn, variable->builtin)->name;
  if (!row || !(row->places & place_of(entry->stage, variable->is_output)))
    ir_refuse(ir, "a %s shader has no %s %s", stage_name(entry->stage),
              variable->is_output ? "output" : "input", name);
  bool is_list = is_vector(given) || is_kind(given, LLVMArrayTypeKind);
  Type lane = is_list ? member_type(given, 0) : given;
  uint64_t count = is_list ? member_count(given) : 1;
  if ((row->kind == 'f' ? !is_float(lane) : !is_integer(lane)) || !count ||
      count > (row->lanes ? row->lanes : 8) || (variable->is_output && count < row->lanes))
    ir_reject(ir, "the built-in variable %s can't have the type '%s'", name,
              ir_type_text(ir, given));
  lane = row->kind == 'f' ? ir->f32 : row->kind == 'i' ? ir->i32 : ir->i1;
  return row->lanes ? vector_or_scalar(lane, row->lanes) : LLVMArrayType2(lane, count);
}

// ---- Variables with a location -----------------------------------------------------------------

// Few devices pass numbers of less than 32 bits. A long vector is a matrix, which clang also has as
// an array. The nesting and the size have been bounded.
static Type located_type(const Program *program, Type given) {
  Ir *ir = program->ir;
  if (is_struct(given) && member_count(given)) {
    Type *members = NEW_ARRAY(ir->scratch, Type, member_count(given));
    for (unsigned i = 0; i < member_count(given); i++)
      members[i] = located_type(program, member_type(given, i));
    return LLVMStructTypeInContext(ir->context, members, (unsigned)member_count(given), false);
  }
  if ((is_aggregate(given) || lane_count(given) > COMPONENTS) && member_count(given))
    return LLVMArrayType2(located_type(program, member_type(given, 0)), member_count(given));
  Type lane = lane_type(given);
  unsigned bits = is_float(lane) || is_integer(lane) ? lane_bits(ir, lane) : 0;
  if (!bits || bits > 64 || is_bfloat(lane))
    ir_refuse(ir, "no stage passes a value of the type '%s' to another", ir_type_text(ir, given));
  if (bits != 16 || !target_has(program->target, FEATURE_IO16))
    lane = is_float(lane) ? (bits > 32 ? ir->f64 : ir->f32) : (bits > 32 ? ir->i64 : ir->i32);
  return vector_or_scalar(lane, lane_count(given));
}

typedef struct {
  Map taken; // components, by direction, index and location
  bool is_output;
  uint32_t location, component, index;
  bool needs_flat;
} Layout;

static void claim(Ir *ir, Layout *layout, unsigned components) {
  if (layout->location >= MOST_LOCATIONS)
    ir_refuse(ir, "a stage has a limit of %d locations", MOST_LOCATIONS);
  uint64_t key = PAIR_KEY(1 + layout->is_output + 2 * layout->index, layout->location);
  MapValue *taken = map_place(ir->scratch, &layout->taken, key);
  if (taken->number & components)
    ir_refuse(ir,
              "two variables need the location %u; clang counts one for a double3, a double4 or "
              "an array's element, so put such a variable last; and it gives all the outputs in "
              "a struct the same vk::location",
              layout->location);
  taken->number |= components;
  layout->location++;
}

// By "Location and Component Assignment".
static void lay_out(Ir *ir, Layout *layout, Type type) {
  for (uint64_t i = 0; is_aggregate(type) && i < member_count(type); i++)
    lay_out(ir, layout, member_type(type, i));
  if (is_aggregate(type))
    return;
  bool is_wide = lane_bits(ir, type) == 64;
  unsigned count = lane_count(type) << is_wide;
  if (layout->component && (layout->component + count > COMPONENTS || layout->component & is_wide))
    ir_reject(ir, "the variable doesn't fit at the component %u", layout->component);
  layout->needs_flat |= is_wide || !is_float(lane_type(type));
  for (unsigned left = ((1U << count) - 1) << layout->component; left; left >>= COMPONENTS)
    claim(ir, layout, left & ((1U << COMPONENTS) - 1));
}

// ---- Decorations -------------------------------------------------------------------------------

static bool is_interpolation(uint64_t decoration) {
  return decoration == SpvDecorationFlat || decoration == SpvDecorationNoPerspective ||
         decoration == SpvDecorationCentroid || decoration == SpvDecorationSample;
}

static void read_decoration(Ir *ir, unsigned place, StageVariable *variable, Values fields) {
  uint64_t decoration = node_number(fields, 0, UINT64_MAX);
  uint32_t number = (uint32_t)MIN(node_number(fields, 1, 0), (uint64_t)INT32_MAX);
  if (decoration == SpvDecorationLocation)
    variable->location = number;
  else if (decoration == SpvDecorationComponent && number < COMPONENTS)
    variable->component = number;
  else if (decoration == SpvDecorationIndex && number <= 1 && place == PIXEL_OUT)
    variable->index = number;
  else if (is_interpolation(decoration) || decoration == SpvDecorationInvariant)
    variable->flags |=
        is_interpolation(decoration) && !(place & (VERTEX_OUT | PIXEL_IN)) ? 0 : 1U << decoration;
  else if (decoration != SpvDecorationBuiltIn && decoration != SpvDecorationRelaxedPrecision)
    ir_refuse(ir, "an input or output can't have the decoration %llu with this operand here",
              (unsigned long long)decoration);
}

static StageVariable describe(Program *program, const EntryPoint *entry, Layout *layout,
                              Value global) {
  Ir *ir = program->ir;
  const SpirvEntry *builtin = builtin_of(ir, global);
  Slice name = name_of(global);
  StageVariable variable = {arena_copy(ir->arena, name.start, name.length),
                            address_space(global) == SPACE_OUTPUT,
                            builtin ? builtin->value : NO_BUILTIN, NO_LOCATION};
  unsigned place = place_of(entry->stage, variable.is_output);
  Values listed = node_operands(ir->scratch, attached_node(ir, global, DECORATIONS_KEY));
  FOR_EACH (node, &listed)
    read_decoration(ir, place, &variable, node_operands(ir->scratch, *node));
  Extent extent = type_extent(ir, held_type(global));
  ir_check_depth(ir, extent.depth);
  if (builtin) {
    variable.type = system_type(ir, entry, &variable, held_type(global));
    variable.location = NO_LOCATION;
    layout->needs_flat = system_value(builtin->value)->kind == 'i';
  } else {
    if (!place || variable.location == NO_LOCATION || extent.parts > COMPONENTS * MOST_LOCATIONS)
      ir_refuse(ir, place ? "an input or output needs a location, and a type that fits"
                          : "a compute shader has no inputs and outputs but built-in ones");
    variable.type = located_type(program, held_type(global));
    *layout = (Layout){layout->taken, variable.is_output, variable.location, variable.component,
                       variable.index};
    lay_out(ir, layout, variable.type);
    variable.location_count = layout->location - variable.location;
  }
  if (place == PIXEL_IN && layout->needs_flat)
    variable.flags = 1U << SpvDecorationFlat;
  return variable;
}

// ---- The copies --------------------------------------------------------------------------------

static Value build_part(Ir *ir, Value whole, unsigned index) {
  return is_aggregate(type_of(whole)) ? build_member(ir, whole, index)
                                      : build_lane(ir, whole, index);
}

// Between the source's type and the interface's, either way.
static Value build_converted(Ir *ir, Value value, Type type) {
  if (type_of(value) == type)
    return value;
  if (!is_aggregate(type) && !is_vector(type)) {
    value = build_part(ir, value, 0);
    return is_float(type) ? LLVMBuildFPCast(ir->builder, value, type, "")
                          : build_resize(ir, value, type, type_of(value) != ir->i1);
  }
  Value *parts = NEW_ARRAY(ir->scratch, Value, member_count(type));
  for (unsigned i = 0; i < member_count(type); i++)
    parts[i] = build_converted(ir, build_part(ir, value, i), member_type(type, i));
  return is_vector(type) ? build_vector(ir, type, parts)
                         : build_aggregate(ir, type, parts, member_count(type));
}

Value stage_variable_index(Ir *ir, EntryPoint *entry, StageVariable variable) {
  FOR_EACH (known, &entry->variables) {
    if (known->builtin == NO_BUILTIN || known->builtin != variable.builtin ||
        known->is_output != variable.is_output)
      continue;
    if (known->is_output || known->type != variable.type)
      ir_reject(ir, "two variables are the same built-in one");
    return constant_i32(ir, (uint64_t)(known - entry->variables.items));
  }
  PUSH(ir->arena, &entry->variables, variable);
  return constant_i32(ir, entry->variables.count - 1);
}

static void build_fill(Program *program, Value copy, Type input_type, Value index) {
  Ir *ir = program->ir;
  Value input = build_operation(program->callees, OP(Load), input_type, VALUES(index));
  LLVMBuildStore(ir->builder, build_converted(ir, input, held_type(copy)), copy);
}

static void build_copy(Program *program, EntryPoint *entry, Layout *layout, Value global,
                       Values users) {
  Ir *ir = program->ir;
  Type type = held_type(global);
  StageVariable variable = describe(program, entry, layout, global);
  Value index = stage_variable_index(ir, entry, variable);
  build_before(ir, first_code(ir->function));
  Value copy = build_entry_alloca(ir, type),
        address = build_space_cast(ir, copy, address_space(global));
  LLVMSetAlignment(copy, LLVMPreferredAlignmentOfGlobal(ir->layout, global));
  FOR_EACH (user, &users)
    if (LLVMIsAInstruction(*user) && function_around(*user) == ir->function)
      replace_operand(*user, global, address);
  if (!variable.is_output) {
    build_fill(program, copy, variable.type, index);
    // A discard changes this one, so it is read afresh.
    FOR_EACH (user, &users) {
      if (variable.builtin != SpvBuiltInHelperInvocation || !LLVMIsALoadInst(*user) ||
          function_around(*user) != ir->function)
        continue;
      build_before(ir, *user);
      build_fill(program, copy, variable.type, index);
    }
    return;
  }
  if (LLVMGetInitializer(global))
    LLVMBuildStore(ir->builder, LLVMGetInitializer(global), copy);
  FOR_EACH_BLOCK (block, ir->function) {
    if (!LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
      continue;
    build_before(ir, LLVMGetBasicBlockTerminator(block));
    Value output = build_converted(ir, LLVMBuildLoad2(ir->builder, type, copy, ""), variable.type);
    build_operation(program->callees, OP(Store), ir->void_type, VALUES(index, output));
  }
}

// Those that a compute shader has too are read where they are used.
static bool is_stage_variable(const Ir *ir, Value global) {
  const SpirvEntry *builtin = builtin_of(ir, global);
  return address_space(global) == SPACE_OUTPUT ||
         (builtin ? system_value(builtin->value) && LLVMIsDeclaration(global)
                  : address_space(global) == SPACE_INPUT);
}

// A function that reads a system value becomes a variable that is one.
static void declare_called_variables(Program *program) {
  Ir *ir = program->ir;
  FOR_EACH_FUNCTION (function, ir->module) {
    Operation operation =
        LLVMIsDeclaration(function) ? classify(program->callees, function)->operation : 0;
    Type type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    if (operation_set(operation) != OPERATION_VARIABLE ||
        !system_value(operation_number(operation)) || LLVMCountParams(function) ||
        !LLVMTypeIsSized(type))
      continue;
    Value global = LLVMAddGlobalInAddressSpace(
        ir->module, type, operation_name(ir, operation, NULL, NULL), SPACE_INPUT);
    Values calls = calls_of(ir->scratch, function);
    FOR_EACH (call, &calls) {
      build_before(ir, *call);
      if (type_of(*call) == type)
        replace_instruction(ir, *call, build_load(ir, type, global, 1));
    }
  }
}

void copy_stage_variables(Program *program) {
  Ir *ir = program->ir;
  Map layouts = {0};
  Values changed = {0};
  declare_called_variables(program);
  FOR_EACH_GLOBAL (global, ir->module) {
    if (!is_stage_variable(ir, global))
      continue;
    accessor_expand_constant_users(global);
    while (LLVMGetFirstUse(global) && LLVMIsAInstruction(LLVMGetUser(LLVMGetFirstUse(global)))) {
      ir->function = function_around(LLVMGetUser(LLVMGetFirstUse(ir->at = global)));
      EntryPoint *entry = entry_point_of(&program->interface, ir->function);
      if (!entry)
        ir_refuse(ir, "only an entry point has a stage's inputs and outputs");
      if (!entry->variables.count)
        PUSH(ir->scratch, &changed, ir->function);
      build_copy(program, entry, map_record(ir->scratch, &layouts, KEY(entry), sizeof(Layout)),
                 global, users_of(ir->scratch, global));
    }
  }
  ir->at = NULL;
  FOR_EACH (function, &changed)
    accessor_promote_variables(*function);
}
