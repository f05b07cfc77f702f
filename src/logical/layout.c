#include "logical/layout.h"

#include "mapping/builtins/handles.h"

enum { UNIFORM_ALIGNMENT = 16, LONGEST_SHADER_VECTOR = 4 };

typedef struct {
  Ir *ir;
  bool is_tight;
  Map known;
} Shaper;

static bool is_padding(Type type) {
  return is_handle_named(type, "spirv.Padding");
}

static Shape *new_shape(Ir *ir, Shape shape) {
  return arena_copy(ir->arena, &shape, sizeof shape);
}

static const Shape *number_shape(Ir *ir, Type type) {
  unsigned bits = lane_bits(ir, type);
  if (is_pointer(type) || bits < 8 || bits > 64 || bits & (bits - 1) || is_bfloat(type))
    return NULL;
  return new_shape(ir, (Shape){SHAPE_NUMBER, type, bits / 8, .room = bits / 8,
                               .widths = is_integer(type) ? bits : bits << FLOAT_WIDTHS_SHIFT});
}

static Shape *repeated(Ir *ir, ShapeKind kind, const Shape *element, uint64_t count,
                       uint64_t stride) {
  if (!element)
    return NULL;
  Type type = kind == SHAPE_VECTOR ? LLVMVectorType(element->type, (unsigned)count)
                                   : LLVMArrayType2(element->type, count);
  return new_shape(ir,
                   (Shape){kind, type, count ? (count - 1) * stride + element->size : 0, count,
                           stride, element, .room = count * stride, .widths = element->widths,
                           .is_long = element->is_long || count > SPIRV_MOST_OPERAND_WORDS - 2});
}

static Shape *struct_shape(Ir *ir, const Shape **members, uint64_t *offsets, uint64_t count) {
  Shape shape = {SHAPE_STRUCT, .count = count, .members = members, .offsets = offsets};
  Type *types = NEW_ARRAY(ir->scratch, Type, count);
  for (uint64_t i = 0; i < count; i++) {
    types[i] = members[i]->type;
    shape.widths |= members[i]->widths;
    shape.is_long |= members[i]->is_long || count > SPIRV_MOST_MEMBERS;
    shape.size = MAX(shape.size, offsets[i] + members[i]->size);
  }
  shape.type = LLVMStructTypeInContext(ir->context, types, (unsigned)count, false);
  return count ? new_shape(ir, shape) : NULL;
}

// clang lays a constant buffer out by HLSL's rules, and spells the gaps as spirv.Padding. But it
// takes the size of a struct or array from LLVM, where three lanes within take the room of four. So
// what follows a gap that the rules explain is placed by the rules again, with the true sizes. Any
// other gap comes from packoffset, and is taken at its word. clang also aligns a vector as LLVM
// does.
typedef struct {
  uint64_t stated, actual;
} Position;

static uint64_t stated_size(const Ir *ir, Type type) {
  return LLVMTypeIsSized(type) ? (LLVMSizeOfTypeInBits(ir->layout, type) + 7) / 8 : 0;
}

// A struct or array starts a row of 16 bytes, and a number or vector doesn't straddle one.
static uint64_t packed_offset(const Shape *member, uint64_t end) {
  uint64_t offset = round_up(end, member->kind == SHAPE_VECTOR ? member->stride : member->size);
  return member->kind >= SHAPE_ARRAY ||
                 offset % UNIFORM_ALIGNMENT + member->size > UNIFORM_ALIGNMENT
             ? round_up(end, UNIFORM_ALIGNMENT)
             : offset;
}

static uint64_t place_member(const Ir *ir, Position *end, uint64_t gap, Type type,
                             const Shape *member) {
  uint64_t stated = end->stated + gap;
  uint64_t alignment = is_vector(type) ? LLVMABIAlignmentOfType(ir->layout, type) : 1;
  uint64_t actual = stated;
  if (stated == packed_offset(member, round_up(end->stated, alignment)))
    actual = packed_offset(member, round_up(end->actual, alignment));
  else if (stated == packed_offset(member, end->stated))
    actual = packed_offset(member, end->actual);
  *end = (Position){stated + stated_size(ir, type), actual + member->room};
  return actual;
}

// clang pads the elements of a constant buffer's array as <{T, padding}>.
static Type without_padding(Type type) {
  bool is_padded = is_struct(type) && member_count(type) == 2 && is_padding(member_type(type, 1));
  return is_padded ? member_type(type, 0) : type;
}

// It then splits the last element off, to leave that without: <{[N - 1 x <{T, padding}>], T}>.
static bool is_split_array(Type type) {
  if (member_count(type) != 2 || !is_kind(member_type(type, 0), LLVMArrayTypeKind))
    return false;
  Type padded = member_type(member_type(type, 0), 0);
  return without_padding(padded) != padded && without_padding(padded) == member_type(type, 1);
}

static const Shape *find_shape(Shaper *shaper, Type type, unsigned depth);

// `layout`, if not NULL, is a spirv.Layout type: the struct, its size, and its members' offsets.
static const Shape *members_shape(Shaper *shaper, Type type, Type layout, unsigned depth) {
  Ir *ir = shaper->ir;
  uint64_t count = 0, gap = 0;
  Position end = {0};
  bool is_packed = shaper->is_tight && !layout && LLVMIsPackedStruct(type);
  const Shape **members = NEW_ARRAY(ir->arena, const Shape *, member_count(type));
  uint64_t *offsets = NEW_ARRAY(ir->arena, uint64_t, member_count(type));
  if (layout && LLVMGetTargetExtTypeNumIntParams(layout) <= member_count(type))
    return NULL;
  for (unsigned i = 0; i < member_count(type); i++) {
    Type member = member_type(type, i);
    if (is_padding(member)) {
      gap += stated_size(ir, member);
      continue;
    }
    members[count] = find_shape(shaper, member, depth + 1);
    if (!members[count])
      return NULL;
    offsets[count] = layout      ? LLVMGetTargetExtTypeIntParam(layout, i + 1)
                     : is_packed ? place_member(ir, &end, gap, member, members[count])
                                 : member_offset(ir, type, i);
    gap = 0;
    count++;
  }
  Shape *shape = struct_shape(ir, members, offsets, count);
  if (shape)
    shape->room = is_packed ? end.actual + gap : stated_size(ir, layout ? layout : type);
  return shape;
}

// Elements start rows, unless the IR says otherwise, as it does for a matrix.
static uint64_t packed_stride(const Ir *ir, Type element, const Shape *shape) {
  Type bare = without_padding(element);
  uint64_t stated = bare == element
                        ? allocated_size(ir, element)
                        : stated_size(ir, bare) + stated_size(ir, member_type(element, 1));
  if (stated == round_up(stated_size(ir, bare), UNIFORM_ALIGNMENT))
    return round_up(shape->room, UNIFORM_ALIGNMENT);
  return bare == element ? shape->room : stated;
}

static const Shape *array_shape(Shaper *shaper, Type type, unsigned depth) {
  Ir *ir = shaper->ir;
  Type array = is_struct(type) ? member_type(type, 0) : type, element = member_type(array, 0);
  if (!member_count(array) && depth > 0 && array == type)
    return NULL;
  const Shape *inner = find_shape(shaper, without_padding(element), depth + 1);
  if (!inner)
    return NULL;
  Shape *shape =
      repeated(ir, SHAPE_ARRAY, inner, member_count(array) + (array != type),
               shaper->is_tight ? packed_stride(ir, element, inner) : allocated_size(ir, element));
  if (shape->count && (array != type || without_padding(element) == element))
    shape->room -= shape->stride - MIN(inner->room, shape->stride);
  return shape;
}

static const Shape *new_shape_of(Shaper *shaper, Type type, unsigned depth) {
  Ir *ir = shaper->ir;
  if (is_handle_named(type, "spirv.Layout") && handle_component(type))
    return is_struct(handle_component(type))
               ? members_shape(shaper, handle_component(type), type, depth)
               : NULL;
  if (is_vector(type)) {
    unsigned lanes = lane_count(type);
    return repeated(ir, lanes > 1 && lanes <= LONGEST_SHADER_VECTOR ? SHAPE_VECTOR : SHAPE_ARRAY,
                    number_shape(ir, lane_type(type)), lanes, lane_bits(ir, type) / 8);
  }
  if (!is_aggregate(type) || !LLVMTypeIsSized(type))
    return number_shape(ir, type);
  if (is_struct(type) && !is_split_array(type))
    return members_shape(shaper, type, NULL, depth);
  return array_shape(shaper, type, depth);
}

static const Shape *find_shape(Shaper *shaper, Type type, unsigned depth) {
  ir_check_depth(shaper->ir, depth);
  const Shape *shape = map_get(&shaper->known, KEY(type)).pointer;
  if (!shape) {
    shape = new_shape_of(shaper, type, depth);
    map_put(shaper->ir->scratch, &shaper->known, KEY(type), (Shape *)shape);
  }
  return shape;
}

uint64_t element_stride(const Ir *ir, Type element) {
  return is_vector(element) ? LLVMStoreSizeOfType(ir->layout, element)
                            : allocated_size(ir, element);
}

const Shape *buffer_shape(Ir *ir, Type content) {
  const Shape *shape = shape_of(ir, content, false);
  if (!shape || !is_kind(content, LLVMArrayTypeKind))
    return shape;
  return repeated(ir, SHAPE_ARRAY, shape->element, shape->count,
                  element_stride(ir, member_type(content, 0)));
}

const Shape *shape_of(Ir *ir, Type type, bool is_tight) {
  return find_shape(&(Shaper){ir, is_tight}, type, 0);
}

const Shape *flat_shape(Ir *ir, uint64_t size, unsigned unit, bool is_uniform) {
  const Shape *element = number_shape(ir, integer_type(ir, 8 * unit));
  if (is_uniform)
    element = repeated(ir, SHAPE_VECTOR, element, UNIFORM_ALIGNMENT / unit, unit);
  uint64_t stride = is_uniform ? UNIFORM_ALIGNMENT : unit;
  return repeated(ir, SHAPE_ARRAY, element, (size + stride - 1) / stride, stride);
}

const Shape *table_shape(Ir *ir, uint64_t size, unsigned unit) {
  enum { ROW_BYTES = 1 << 14 };
  return repeated(ir, SHAPE_ARRAY, flat_shape(ir, ROW_BYTES, unit, false),
                  (size + ROW_BYTES - 1) / ROW_BYTES, ROW_BYTES);
}

const Shape *block_shape(Ir *ir, const Shape *content) {
  const Shape **members = NEW(ir->arena, const Shape *);
  members[0] = content;
  return struct_shape(ir, members, NEW(ir->arena, uint64_t), 1);
}

// The base alignment, or in a uniform buffer the extended one; 0 if the shape breaks a rule.
static uint64_t valid_alignment(const Shape *shape, bool is_uniform) {
  if (shape->kind == SHAPE_NUMBER)
    return shape->size;
  if (shape->kind == SHAPE_VECTOR)
    return shape->stride * (shape->count == 2 ? 2 : 4);
  uint64_t most = is_uniform ? UNIFORM_ALIGNMENT : 1, free_from = 0;
  if (shape->kind == SHAPE_ARRAY) {
    uint64_t element = valid_alignment(shape->element, is_uniform);
    most = MAX(most, element);
    return element && shape->stride % most == 0 ? most : 0;
  }
  for (uint64_t i = 0; i < shape->count; i++) {
    const Shape *member = shape->members[i];
    uint64_t alignment = valid_alignment(member, is_uniform), offset = shape->offsets[i];
    most = MAX(most, alignment);
    // A vector needs only its lanes' alignment, as long as it doesn't straddle 16 bytes.
    bool is_placed = member->kind != SHAPE_VECTOR ? alignment && offset % alignment == 0
                     : member->size > UNIFORM_ALIGNMENT
                         ? offset % UNIFORM_ALIGNMENT == 0
                         : offset % member->stride == 0 &&
                               offset % UNIFORM_ALIGNMENT + member->size <= UNIFORM_ALIGNMENT;
    if (!is_placed || offset < free_from)
      return 0;
    free_from = offset + member->size;
    if (member->kind >= SHAPE_ARRAY)
      free_from = round_up(free_from, alignment);
  }
  return most;
}

bool is_valid_layout(const Shape *shape, bool is_uniform) {
  return valid_alignment(shape, is_uniform) != 0;
}

// Padding is zeros, and lanes lie bit against bit.
static bool bit_at(Ir *ir, Value constant, uint64_t bit) {
  Type type = type_of(constant);
  if (LLVMIsUndef(constant) || is_zero(constant) || bit >= LLVMSizeOfTypeInBits(ir->layout, type))
    return false;
  if (LLVMIsAConstantExpr(constant) || is_pointer(type))
    ir_refuse(ir, "a shader's variable can't start with an address in it");
  if (is_float(type))
    return bit_at(ir, LLVMConstBitCast(constant, integer_like(ir, type)), bit);
  if (is_integer(type))
    return accessor_integer_words(constant)[bit / 64] >> bit % 64 & 1;
  uint64_t stride =
      is_vector(type) ? lane_bits(ir, type) : 8 * allocated_size(ir, member_type(type, 0));
  uint64_t index = is_struct(type) ? LLVMElementAtOffset(ir->layout, type, bit / 8) : bit / stride;
  uint64_t start = is_struct(type) ? 8 * member_offset(ir, type, index) : index * stride;
  return bit_at(ir, LLVMGetAggregateElement(constant, (unsigned)index), bit - start);
}

static Value constant_at(Ir *ir, Value whole, const Shape *shape, uint64_t offset) {
  if (shape->kind <= SHAPE_VECTOR) {
    Value value = accessor_load_constant(whole, shape->type, offset, ir->layout);
    if (value && !LLVMIsAConstantExpr(value))
      return value;
  }
  // LLVM reads no integer that ends within a byte.
  if (shape->kind == SHAPE_NUMBER) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < 8 * shape->size; i++)
      bits |= (uint64_t)bit_at(ir, whole, 8 * offset + i) << i;
    return LLVMConstBitCast(constant(integer_like(ir, shape->type), bits), shape->type);
  }
  Value *members = NEW_ARRAY(ir->scratch, Value, shape->count);
  for (uint64_t i = 0; i < shape->count; i++)
    members[i] = shape->members
                     ? constant_at(ir, whole, shape->members[i], offset + shape->offsets[i])
                     : constant_at(ir, whole, shape->element, offset + i * shape->stride);
  if (shape->kind == SHAPE_VECTOR)
    return LLVMConstVector(members, (unsigned)shape->count);
  return shape->members ? LLVMConstNamedStruct(shape->type, members, (unsigned)shape->count)
                        : LLVMConstArray2(shape->element->type, members, shape->count);
}

Value reshape_constant(Ir *ir, Value constant, const Shape *shape) {
  if (LLVMIsUndef(constant))
    return LLVMGetUndef(shape->type);
  if (is_zero(constant))
    return LLVMConstNull(shape->type);
  return type_of(constant) == shape->type ? constant : constant_at(ir, constant, shape, 0);
}
