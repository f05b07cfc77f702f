// vk::SpirvType spells a type as an opcode and its operands. Nothing but copying is defined on such
// a value, so it becomes the type that LLVM has for the same instruction.
#include "front/front.h"
#include "mapping/builtins/handles.h"
#include "llvm/nesting.h"
#include "llvm/spaces.h"

enum { OPCODE, SIZE };

static bool is_inline_type(Type type) {
  return is_handle_named(type, "spirv.Type");
}

// The operand's one word, whether it is a literal or a constant; UINT32_MAX if it is neither.
static unsigned number_at(Type type, unsigned index) {
  Type given = index < LLVMGetTargetExtTypeNumTypeParams(type)
                   ? LLVMGetTargetExtTypeTypeParam(type, index)
                   : NULL;
  return given && (is_handle_named(given, "spirv.Literal") ||
                   is_handle_named(given, "spirv.IntegralConstant"))
             ? handle_number(given, 0)
             : UINT32_MAX;
}

static Type float_of(const Ir *ir, unsigned bits) {
  return bits == 16   ? LLVMHalfTypeInContext(ir->context)
         : bits == 32 ? ir->f32
         : bits == 64 ? ir->f64
                      : NULL;
}

static Type image_of(const Ir *ir, Type type, Type component) {
  Type given = LLVMGetTargetExtTypeTypeParam(type, 0);
  bool is_signed =
      is_inline_type(given) && handle_number(given, OPCODE) == SpvOpTypeInt && number_at(given, 1);
  unsigned fields[IMAGE_ACCESS];
  for (unsigned i = 0; i < IMAGE_ACCESS; i++)
    fields[i] = number_at(type, 1 + i);
  return LLVMTargetExtTypeInContext(ir->context, is_signed ? "spirv.SignedImage" : "spirv.Image",
                                    &component, 1, fields, IMAGE_ACCESS);
}

static Type compound_of(const Ir *ir, Type type, Type first) {
  unsigned count = number_at(type, 1);
  switch (handle_number(type, OPCODE)) {
  case SpvOpTypeVector:
    return (is_integer(first) || is_float(first)) && count - 2 < 3 ? LLVMVectorType(first, count)
                                                                   : NULL;
  case SpvOpTypeMatrix:
  case SpvOpTypeArray:
    return count && count != UINT32_MAX ? LLVMArrayType2(first, count) : NULL;
  case SpvOpTypeRuntimeArray:
    return LLVMArrayType2(first, 0);
  case SpvOpTypeImage:
    return image_of(ir, type, first);
  case SpvOpTypeSampledImage:
    return handle_opcode(first) == SpvOpTypeImage ? image_type_as(ir, first, SpvOpTypeSampledImage)
                                                  : NULL;
  default:
    return NULL;
  }
}

// `operands` have been mapped. NULL if LLVM has no such type.
static Type plain_type(const Ir *ir, Type type, Types operands) {
  unsigned bits = number_at(type, 0);
  switch (handle_number(type, OPCODE)) {
  case SpvOpTypeBool:
    return ir->i1;
  case SpvOpTypeInt:
    return bits >= 8 && bits <= 64 ? integer_type(ir, bits) : NULL;
  case SpvOpTypeFloat:
    return operands.count == 1 ? float_of(ir, bits) : NULL;
  case SpvOpTypeSampler:
    return plain_handle_type(ir, SpvOpTypeSampler);
  default:
    FOR_EACH (operand, &operands)
      if (!LLVMTypeIsSized(*operand) && !is_handle(*operand))
        return NULL;
    if (handle_number(type, OPCODE) == SpvOpTypeStruct)
      return LLVMStructTypeInContext(ir->context, operands.items, (unsigned)operands.count, false);
    return operands.count ? compound_of(ir, type, operands.items[0]) : NULL;
  }
}

// Of the element, if both are arrays.
static bool has_same_layout(const Ir *ir, Type old, Type mapped) {
  if (is_kind(old, LLVMArrayTypeKind))
    return has_same_layout(ir, member_type(old, 0), member_type(mapped, 0));
  for (unsigned i = 0; is_struct(old) && i < member_count(old); i++)
    if (member_offset(ir, old, i) != member_offset(ir, mapped, i))
      return false;
  return !LLVMTypeIsSized(old) || allocated_size(ir, old) == allocated_size(ir, mapped);
}

// Code has been compiled for the layout that the source stated.
static Type map_handle(Ir *ir, Type type, Types operands) {
  if (!is_inline_type(type)) {
    Type old = handle_component(type);
    if (old && old != operands.items[0] && is_handle_named(type, "spirv.VulkanBuffer") &&
        !has_same_layout(ir, old, operands.items[0]))
      ir_refuse(ir, "a vk::SpirvType in a buffer must state the alignment that its type has");
    return NULL;
  }
  const SpirvEntry *entry = spirv_find(&spirv_instructions, handle_number(type, OPCODE));
  Type plain = plain_type(ir, type, operands);
  if (!plain)
    ir_refuse(ir, "no operation of a shader takes a vk::SpirvType of Op%s with these operands",
              entry ? entry->name : "Nop");
  unsigned size = handle_number(type, SIZE);
  if (size && !is_handle(plain) && allocated_size(ir, plain) != size &&
      allocated_size(ir, plain) != allocated_size(ir, type))
    ir_refuse(ir, "the vk::SpirvType states %u bytes, and its type has %llu", size,
              (unsigned long long)allocated_size(ir, plain));
  return plain;
}

static bool holds_inline_type(Ir *ir, Map *seen, Type type) {
  if ((!is_aggregate(type) && !is_handle(type)) || !map_add(ir->scratch, seen, KEY(type)))
    return false;
  ir_check_depth(ir, type_extent(ir, type).depth);
  if (is_handle(type))
    return is_inline_type(type) ||
           (handle_component(type) && holds_inline_type(ir, seen, handle_component(type)));
  for (uint64_t i = 0; i < (is_struct(type) ? member_count(type) : 1); i++)
    if (holds_inline_type(ir, seen, member_type(type, i)))
      return true;
  return false;
}

// Any such value starts in a variable, a parameter or a result.
static bool has_inline_types(Ir *ir) {
  Map seen = {0};
  bool found = false;
  FOR_EACH_GLOBAL (global, ir->module)
    found = found || holds_inline_type(ir, &seen, held_type(global));
  FOR_EACH_FUNCTION (function, ir->module) {
    found =
        found || holds_inline_type(ir, &seen, LLVMGetReturnType(LLVMGlobalGetValueType(function)));
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
      found = found || holds_inline_type(ir, &seen, type_of(LLVMGetParam(function, i)));
    if (!LLVMIsDeclaration(function))
      FOR_EACH_INSTRUCTION (alloca, LLVMGetEntryBasicBlock(function))
        found = found || (as_alloca(alloca) && holds_inline_type(ir, &seen, held_type(alloca)));
  }
  return found;
}

void replace_inline_types(Program *program) {
  if (has_inline_types(program->ir))
    remap_spaces(&(Remapping){program->ir, .map_handle = map_handle});
}
