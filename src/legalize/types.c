// Which types the target has, and what the others are made of.
#include "legalize/legalizer.h"
#include "llvm/nesting.h"

enum { KNOWN = 16 };

static unsigned integer_illegalities(Legalizer *legalizer, unsigned bits) {
  if (bits > WIDEST_INTEGER)
    ir_refuse(legalizer->ir, "i%u is wider than the limit of %d bits", bits, WIDEST_INTEGER);
  if (bits == 1)
    return ILLEGAL_IN_MEMORY;
  return target_has_integer(legalizer->target, bits) ? 0 : ILLEGAL_INTEGER | ILLEGAL_IN_MEMORY;
}

static unsigned vector_illegalities(Legalizer *legalizer, Type type) {
  if (lane_count(type) > LONGEST_VECTOR)
    ir_refuse(legalizer->ir, "a vector of %u lanes is longer than the limit of %d",
              lane_count(type), LONGEST_VECTOR);
  unsigned found = illegalities_of(legalizer, lane_type(type));
  if (found & ILLEGAL_INTEGER || is_pointer(lane_type(type)) ||
      !target_has_vector(legalizer->target, lane_count(type)))
    found |= ILLEGAL_VECTOR | ILLEGAL_IN_MEMORY;
  return found;
}

// A device lays types out by its own rules, which SPIR-V gives no way to override.
static bool has_device_layout(const Legalizer *legalizer, Type type) {
  LLVMTargetDataRef ours = legalizer->ir->layout, device = legalizer->device_layout;
  if (!LLVMTypeIsSized(type))
    return true;
  for (unsigned i = 0; is_struct(type) && i < member_count(type); i++)
    if (LLVMOffsetOfElement(ours, type, i) != LLVMOffsetOfElement(device, type, i))
      return false;
  return LLVMABISizeOfType(ours, type) == LLVMABISizeOfType(device, type);
}

static uint64_t aggregate_entry(Legalizer *legalizer, Type type) {
  bool is_array = !is_struct(type);
  uint64_t count = member_count(type), found = 0;
  for (uint64_t i = 0; i < (is_array ? 1 : count); i++) {
    uint64_t member = examine_type(legalizer, member_type(type, i));
    found |= (member & ILLEGAL_VALUE ? ILLEGAL_AGGREGATE : 0) | (member & ILLEGAL_IN_MEMORY);
  }
  if (!count)
    found |= (is_array ? ILLEGAL_AGGREGATE : 0) | ILLEGAL_IN_MEMORY;
  if (!is_array && count > SPIRV_MOST_MEMBERS)
    found |= ILLEGAL_IN_MEMORY;
  if (!(found & ILLEGAL_IN_MEMORY) && !has_device_layout(legalizer, type))
    found |= ILLEGAL_IN_MEMORY;
  return found;
}

static uint64_t new_entry(Legalizer *legalizer, Type type) {
  switch (type_kind(type)) {
  case LLVMIntegerTypeKind:
    return integer_illegalities(legalizer, LLVMGetIntTypeWidth(type));
  case LLVMBFloatTypeKind:
    return target_prefers(legalizer->target, EXTENSION_KHR_bfloat16)
               ? 0
               : ILLEGAL_INTEGER | ILLEGAL_IN_MEMORY;
  case LLVMHalfTypeKind:
  case LLVMDoubleTypeKind:
    return is_emulated_float(legalizer, type) ? ILLEGAL_INTEGER | ILLEGAL_IN_MEMORY : 0;
  case LLVMVectorTypeKind:
    return vector_illegalities(legalizer, type) |
           (has_device_layout(legalizer, type) ? 0 : ILLEGAL_IN_MEMORY);
  case LLVMStructTypeKind:
    return LLVMIsOpaqueStruct(type) ? 0 : aggregate_entry(legalizer, type);
  case LLVMArrayTypeKind:
    return aggregate_entry(legalizer, type);
  case LLVMPointerTypeKind:
    if (allocated_size(legalizer->ir, type) * 8 != legalizer->target->pointer_bits)
      ir_refuse(legalizer->ir, "the data layout gives %s a size other than the triple's",
                ir_type_text(legalizer->ir, type));
    return 0;
  case LLVMX86_FP80TypeKind:
  case LLVMFP128TypeKind:
    return ILLEGAL_INTEGER | ILLEGAL_IN_MEMORY;
  case LLVMPPC_FP128TypeKind:
  case LLVMScalableVectorTypeKind:
  case LLVMX86_AMXTypeKind:
    ir_refuse(legalizer->ir, "no device has the type %s", ir_type_text(legalizer->ir, type));
  default:
    return 0;
  }
}

uint64_t examine_type(Legalizer *legalizer, Type type) {
  uint64_t entry = map_get(&legalizer->illegalities, KEY(type)).number;
  if (!entry) {
    ir_check_depth(legalizer->ir, type_extent(legalizer->ir, type).depth);
    entry = new_entry(legalizer, type) | KNOWN;
    map_put_number(legalizer->ir->arena, &legalizer->illegalities, KEY(type), entry);
  }
  return entry;
}

unsigned limb_bits(const Legalizer *legalizer, unsigned bits) {
  unsigned width = 8;
  while ((width < bits || width & legalizer->target->lacking_integers) &&
         width < legalizer->target->widest_integer)
    width *= 2;
  return width;
}

unsigned limb_count(const Legalizer *legalizer, unsigned bits) {
  return (bits - 1) / legalizer->target->widest_integer + 1;
}

Value build_limb(Legalizer *legalizer, Value value, unsigned index) {
  Ir *ir = legalizer->ir;
  unsigned width = limb_bits(legalizer, lane_bits(ir, type_of(value)));
  uint64_t place = (uint64_t)index * width;
  // Folding the shift would take time for the whole number at each limb.
  if (as_constant_int(value) && is_integer(type_of(value)))
    return constant(integer_type(ir, width),
                    accessor_integer_words(value)[place / 64] >> place % 64);
  return build_resize_lanes(ir, build_with(ir, LLVMLShr, value, place), width, false);
}

Value build_from_limbs(Legalizer *legalizer, Type type, const Value *limbs, unsigned count) {
  Ir *ir = legalizer->ir;
  Value whole = LLVMConstNull(type);
  for (uint64_t i = 0; i < count; i++) {
    Value placed = build_with(ir, LLVMShl, build_resize(ir, limbs[i], type, false),
                              i * lane_bits(ir, type_of(limbs[0])));
    whole = build(ir, LLVMOr, whole, placed);
  }
  return whole;
}

Type storage_type(Legalizer *legalizer, Type type) {
  if (legalizer->target->logical_spaces || !(illegalities_of(legalizer, type) & ILLEGAL_IN_MEMORY))
    return type;
  uint64_t size = LLVMTypeIsSized(type) ? allocated_size(legalizer->ir, type) : 0;
  if (size <= sizeof(uint64_t) && target_has_integer(legalizer->target, (unsigned)size * 8))
    return integer_type(legalizer->ir, (unsigned)size * 8);
  return LLVMArrayType2(legalizer->ir->i8, MAX(size, 1));
}
