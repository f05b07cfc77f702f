// From byte offsets to the indexes of an access chain. An offset is kept as a sum, so that an index
// which was multiplied by a stride comes out again without any division.
#include "logical/layout.h"

enum { DEEPEST_INDEX = 8 };

Value build_offset_value(Ir *ir, const Offset *offset) {
  Value sum = constant_i32(ir, 0);
  for (unsigned i = 0; i < offset->count; i++)
    sum = build(ir, LLVMAdd, sum,
                build_with(ir, LLVMMul, offset->terms[i].value, (uint64_t)offset->terms[i].scale));
  return build_with(ir, LLVMAdd, sum, (uint64_t)offset->constant);
}

static void add_term(Ir *ir, Offset *offset, Value value, int64_t scale) {
  if (offset->count == MOST_TERMS) {
    Offset terms = *offset;
    terms.constant = 0;
    offset->terms[0].value = build_offset_value(ir, &terms);
    offset->terms[0].scale = 1;
    offset->count = 1;
  }
  offset->terms[offset->count].value = value;
  offset->terms[offset->count++].scale = scale;
}

// What wraps at 32 bits can't be taken apart, since its parts may not be multiples of anything.
static bool is_exact(const Ir *ir, Value operation) {
  return type_of(operation) == ir->i64 ||
         (type_of(operation) == ir->i32 && (LLVMGetNSW(operation) || LLVMGetNUW(operation)));
}

// No buffer reaches 4 GiB, so everything is cut to 32 bits.
static int64_t times(int64_t left, int64_t right) {
  return (int32_t)(uint32_t)((uint64_t)left * (uint64_t)right);
}

static void add_index(Ir *ir, Offset *offset, Value index, int64_t scale, bool is_signed,
                      unsigned depth) {
  LLVMOpcode opcode = depth < DEEPEST_INDEX ? instruction_opcode(index) : 0;
  bool scales = (opcode == LLVMMul || opcode == LLVMShl) && as_constant_int(operand(index, 1));
  if (as_constant_int(index)) {
    int64_t value = (int64_t)extended_number(index, is_signed);
    offset->constant = times(offset->constant + times(value, scale), 1);
  } else if ((opcode == LLVMZExt || opcode == LLVMSExt) && lane_bits(ir, type_of(index)) >= 32) {
    add_index(ir, offset, operand(index, 0), scale, opcode == LLVMSExt, depth + 1);
  } else if (opcode == LLVMAdd && is_exact(ir, index)) {
    add_index(ir, offset, operand(index, 0), scale, true, depth + 1);
    add_index(ir, offset, operand(index, 1), scale, true, depth + 1);
  } else if (scales && is_exact(ir, index)) {
    int64_t factor = LLVMConstIntGetSExtValue(operand(index, 1));
    if (opcode == LLVMShl)
      factor = (uint64_t)factor < 32 ? (int64_t)1 << factor : 0;
    add_index(ir, offset, operand(index, 0), times(scale, factor), true, depth + 1);
  } else if (scale) {
    add_term(ir, offset, build_resize(ir, index, ir->i32, is_signed), scale);
  }
}

void add_scaled(Ir *ir, Offset *offset, Value index, int64_t scale) {
  add_index(ir, offset, index, scale, true, 0);
}

static int64_t known_factor(const Ir *ir, const Offset *offset, unsigned term) {
  unsigned zeros = accessor_known_trailing_zeros(offset->terms[term].value, ir->layout);
  return offset->terms[term].scale * ((int64_t)1 << MIN(zeros, 16U));
}

unsigned offset_alignment(const Ir *ir, const Offset *offset, unsigned most) {
  unsigned alignment = alignment_at(most, (uint64_t)offset->constant);
  for (unsigned i = 0; i < offset->count; i++)
    alignment = alignment_at(alignment, (uint64_t)known_factor(ir, offset, i));
  return alignment;
}

static int64_t floor_quotient(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0);
}

// Takes the whole strides out of the offset, as far as they are known to be whole.
static Value take_strides(Ir *ir, Offset *offset, int64_t stride) {
  Offset index = {floor_quotient(offset->constant, stride)},
         rest = {offset->constant - index.constant * stride};
  for (unsigned i = 0; i < offset->count; i++) {
    Value value = offset->terms[i].value;
    int64_t scale = offset->terms[i].scale;
    if (scale % stride == 0)
      add_term(ir, &index, value, scale / stride);
    else if (known_factor(ir, offset, i) % stride == 0)
      add_term(ir, &index,
               build_with(ir, LLVMSDiv, build_with(ir, LLVMMul, value, (uint64_t)scale),
                          (uint64_t)stride),
               1);
    else
      add_term(ir, &rest, value, scale);
  }
  *offset = rest;
  return build_offset_value(ir, &index);
}

// What is left over may still reach into other elements, which only a division can tell.
Value take_index(Ir *ir, Offset *offset, int64_t stride) {
  Offset whole = *offset;
  Value index = take_strides(ir, offset, stride);
  if (!offset->count)
    return index;
  unsigned factor = offset_alignment(ir, &whole, alignment_at(1U << 16, (uint64_t)stride));
  Value bytes = build_offset_value(ir, &whole);
  Value within =
      build_with(ir, LLVMUDiv, build_with(ir, LLVMURem, bytes, (uint64_t)stride), factor);
  *offset = (Offset){0};
  add_term(ir, offset, within, factor);
  return build_with(ir, LLVMUDiv, bytes, (uint64_t)stride);
}

// The member that holds the constant part of the offset, or the number of members.
static uint64_t member_at(const Shape *shape, int64_t offset) {
  uint64_t member = 0;
  while (member < shape->count &&
         (offset < (int64_t)shape->offsets[member] ||
          offset >= (int64_t)(shape->offsets[member] + shape->members[member]->size)))
    member++;
  return member;
}

bool descend(Ir *ir, Path *path, Type wanted) {
  Offset *rest = &path->rest;
  while (path->shape->kind != SHAPE_NUMBER &&
         (path->shape->type != wanted || rest->count || rest->constant)) {
    const Shape *shape = path->shape;
    if (shape->kind != SHAPE_STRUCT) {
      bool is_beyond =
          !rest->count && shape->count && (uint64_t)rest->constant >= shape->count * shape->stride;
      if (is_beyond)
        return false;
      path->may_be_padding |=
          rest->count && shape->count * shape->stride < path->room && shape->count;
      PUSH(ir->scratch, &path->indexes, take_index(ir, rest, (int64_t)shape->stride));
      path->room = shape->stride;
      path->shape = shape->element;
      continue;
    }
    uint64_t member = shape->count == 1 ? 0 : member_at(shape, rest->constant);
    if (member == shape->count || (rest->count && shape->count > 1))
      return false;
    PUSH(ir->scratch, &path->indexes, constant_i32(ir, member));
    path->may_be_padding |= rest->count && shape->offsets[member];
    rest->constant -= (int64_t)shape->offsets[member];
    path->shape = shape->members[member];
  }
  return (uint64_t)rest->constant < path->shape->size;
}

static bool lie_alike(const Shape *from, const Shape *to) {
  return from->kind < SHAPE_ARRAY || from->size == to->size || from->kind != to->kind ||
         from->count != to->count;
}

// The shapes' nesting has been bounded, and `budget` bounds how much of them is gone through.
static Value build_translation(Ir *ir, Value offset, const Shape *from, const Shape *to,
                               unsigned *budget) {
  if (!(*budget)--)
    ir_refuse(ir, "the constant buffer has too many members for an offset computed at run time");
  if (lie_alike(from, to))
    return offset;
  if (from->kind == SHAPE_ARRAY) {
    Value start =
        build_with(ir, LLVMMul, build_with(ir, LLVMUDiv, offset, from->stride), to->stride);
    return build(ir, LLVMAdd, start,
                 build_translation(ir, build_with(ir, LLVMURem, offset, from->stride),
                                   from->element, to->element, budget));
  }
  Value result = offset;
  for (uint64_t i = 0; i < from->count; i++) {
    Value within = build_translation(ir, build_with(ir, LLVMSub, offset, from->offsets[i]),
                                     from->members[i], to->members[i], budget);
    within = build_with(ir, LLVMAdd, within, to->offsets[i]);
    result = build_select(ir, build_compare_with(ir, LLVMIntUGE, offset, from->offsets[i]), within,
                          result);
  }
  return result;
}

// What doesn't come apart into whole elements and a constant is translated at run time.
Offset translate_offset(Ir *ir, Offset offset, const Shape *from, const Shape *to) {
  enum { MOST_TRANSLATED_MEMBERS = 1 << 16 };
  Offset result = {0};
  while (!lie_alike(from, to)) {
    if (from->kind == SHAPE_ARRAY) {
      add_scaled(ir, &result, take_index(ir, &offset, (int64_t)from->stride), (int64_t)to->stride);
      from = from->element;
      to = to->element;
      continue;
    }
    if (offset.count) {
      add_term(ir, &result,
               build_translation(ir, build_offset_value(ir, &offset), from, to,
                                 &(unsigned){MOST_TRANSLATED_MEMBERS}),
               1);
      return result;
    }
    uint64_t member = member_at(from, offset.constant);
    if (member == from->count)
      break;
    offset.constant -= (int64_t)from->offsets[member];
    result.constant += (int64_t)to->offsets[member];
    from = from->members[member];
    to = to->members[member];
  }
  result.constant += offset.constant;
  for (unsigned i = 0; i < offset.count; i++)
    add_term(ir, &result, offset.terms[i].value, offset.terms[i].scale);
  return result;
}
