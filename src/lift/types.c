#include "lift/globals.h"
#include "lift/handlers.h"
#include "mapping/builtins/handles.h"
#include "mapping/spaces.h"

// In bytes: far more than any device's memory, and few enough for LLVM to count their bits.
#define HEAVIEST_TYPE (UINT64_C(1) << 48)
enum { WIDEST_LIFTED_INTEGER = 4096, LONGEST_LIFTED_VECTOR = 1024, BULKY_ARRAY = 64 };
enum { MOST_HANDLE_PARAMETERS = 16 };

unsigned space_of_storage(Lifter *lifter, uint32_t storage) {
  unsigned space = space_of_class(storage);
  if (space > SPACE_CODE)
    refuse(lifter, "a kernel has no storage class %s",
           spirv_enumerant(KIND_StorageClass, storage)->name);
  // An input is read through a copy on the stack.
  bool is_private =
      space == SPACE_INPUT || (space == SPACE_CODE && !lifter->options->has_code_space);
  return is_private ? SPACE_PRIVATE : space;
}

static void read_integer(Lifter *lifter, TypeInfo *type) {
  uint32_t bits = word_at(lifter, 0);
  expect(lifter, bits >= 2, "an integer needs at least two bits");
  if (bits > WIDEST_LIFTED_INTEGER)
    refuse(lifter, "an integer is wider than the limit of %d bits", WIDEST_LIFTED_INTEGER);
  type->llvm = integer_type(lifter->ir, bits);
  type->encoding = find_encoding(SpvOpTypeInt, bits, PLAIN_ENCODING);
}

static void read_float(Lifter *lifter, TypeInfo *type) {
  const Ir *ir = lifter->ir;
  uint32_t bits = word_at(lifter, 0);
  expect(lifter, bits == 16 || bits == 32 || bits == 64 || lifter->at->count > 1,
         "there is no float of %u bits", bits);
  type->encoding = find_encoding(SpvOpTypeFloat, bits,
                                 lifter->at->count > 1 ? word_at(lifter, 1) : PLAIN_ENCODING);
  if (lifter->at->count == 1)
    type->llvm = bits == 16 ? LLVMHalfTypeInContext(ir->context) : bits == 32 ? ir->f32 : ir->f64;
  else if (bits == 16 && word_at(lifter, 1) == SpvFPEncodingBFloat16KHR)
    type->llvm = LLVMBFloatTypeInContext(ir->context);
  else if (type->encoding && bits < 16)
    type->llvm = integer_type(ir, bits);
  else
    refuse(lifter, "LLVM has no type for this encoding of floats");
  lifter->uses_doubles |= bits == 64;
  lifter->uses_halves |= bits == 16;
}

static void take_member(Lifter *lifter, TypeInfo *type, const TypeInfo *member, uint64_t times) {
  uint64_t weight;
  // Rounding up leaves room for any padding.
  uint64_t each =
      sized(lifter, member)->weight + LLVMABIAlignmentOfType(lifter->ir->layout, member->llvm);
  if (__builtin_mul_overflow(each, times, &weight) || weight > HEAVIEST_TYPE ||
      (type->weight += weight) > HEAVIEST_TYPE)
    refuse(lifter, "a type is larger than any device's memory");
  type->holds_image |= member->holds_image;
  type->holds_volatile |= member->holds_volatile;
  type->depth = MAX(type->depth, member->depth + 1);
  ir_check_depth(lifter->ir, type->depth);
}

static void read_vector(Lifter *lifter, TypeInfo *type) {
  type->element = type_info_of(lifter, word_at(lifter, 0));
  type->count =
      type->opcode == SpvOpTypeVector ? word_at(lifter, 1) : number_of(lifter, word_at(lifter, 1));
  type->opcode = SpvOpTypeVector;
  SpvOp lane = type->element->opcode;
  expect(lifter,
         lane == SpvOpTypeBool || lane == SpvOpTypeInt || lane == SpvOpTypeFloat ||
             lane == SpvOpTypePointer,
         "a vector's lanes must be booleans, numbers or pointers");
  expect(lifter, type->count, "a vector needs at least one lane");
  if (type->count > LONGEST_LIFTED_VECTOR)
    refuse(lifter, "a vector is longer than the limit of %d lanes", LONGEST_LIFTED_VECTOR);
  type->llvm = LLVMVectorType(type->element->llvm, (unsigned)type->count);
}

static void read_array(Lifter *lifter, TypeInfo *type) {
  type->element = type_info_of(lifter, word_at(lifter, 0));
  if (type->opcode == SpvOpTypeArray && lifter->options->keeps_specializations &&
      definition_of(lifter, word_at(lifter, 1))->kind == DEFINED_COMPUTED) {
    expect(lifter, type_at(lifter, 1)->opcode == SpvOpTypeInt, "an array's length is no integer");
    type->computed_length = word_at(lifter, 1);
  } else if (type->opcode == SpvOpTypeArray) {
    type->count = number_of(lifter, word_at(lifter, 1));
  } else if (type->opcode == SpvOpTypeMatrix) {
    type->count = word_at(lifter, 1);
    expect(lifter, type->element->opcode == SpvOpTypeVector && type->count >= 2,
           "a matrix needs at least two columns, which are vectors");
  }
  take_member(lifter, type, type->element, type->count);
  type->is_bulky = type->count > BULKY_ARRAY || type->element->is_bulky;
  type->llvm = LLVMArrayType2(type->element->llvm, type->count);
}

static Type *read_members(Lifter *lifter, TypeInfo *type, uint32_t first) {
  type->count = lifter->at->count - first;
  type->members = NEW_ARRAY(lifter->ir->arena, const TypeInfo *, type->count);
  Type *members = NEW_ARRAY(lifter->ir->scratch, Type, type->count);
  for (uint32_t i = 0; i < type->count; i++) {
    type->members[i] = sized(lifter, type_info_of(lifter, word_at(lifter, first + i)));
    members[i] = type->members[i]->llvm;
  }
  return members;
}

static Type named_struct(Lifter *lifter, Slice name) {
  return LLVMStructCreateNamed(
      lifter->ir->context,
      name.length ? arena_copy(lifter->ir->scratch, name.start, name.length) : "structtype");
}

static void read_struct(Lifter *lifter, TypeInfo *type) {
  uint32_t id = lifter->at->result;
  Type *members = read_members(lifter, type, 0);
  type->is_bulky = type->count > BULKY_ARRAY;
  for (uint32_t i = 0; i < type->count; i++) {
    take_member(lifter, type, type->members[i], 1);
    type->is_bulky |= type->members[i]->is_bulky;
  }
  type->llvm = named_struct(lifter, name_of_id(lifter, id));
  LLVMStructSetBody(type->llvm, members, (unsigned)type->count,
                    find_decoration(lifter, id, SpvDecorationCPacked) != NULL);
}

static void read_function_type(Lifter *lifter, TypeInfo *type) {
  type->element = type_info_of(lifter, word_at(lifter, 0));
  if (type->element->opcode != SpvOpTypeVoid)
    sized(lifter, type->element);
  Type *parameters = read_members(lifter, type, 1);
  type->llvm = LLVMFunctionType(type->element->llvm, parameters, (unsigned)type->count, false);
}

static bool is_plain(const TypeInfo *type) {
  return type->opcode >= SpvOpTypeVoid && type->opcode <= SpvOpTypeVector;
}

// Any other type is a target type, with the types among its operands and then the numbers.
static Type read_handle(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Types types = {0};
  Words numbers = {0};
  OperandReader reader;
  start_operands(&reader, lifter->parser, lifter->at);
  for (OperandWords operand; next_operand(&reader, &operand);) {
    uint32_t word = operand.words[0];
    if (operand.kind == KIND_IdResult)
      continue;
    if (spirv_kinds[operand.kind].category != SPIRV_ID)
      PUSH(ir->scratch, &numbers, word);
    else if (definition_of(lifter, word)->kind != DEFINED_TYPE)
      PUSH(ir->scratch, &numbers, (uint32_t)number_of(lifter, word));
    else if (!is_plain(type_info_of(lifter, word)))
      refuse(lifter, "the type's parameter must be a plain one");
    else
      PUSH(ir->scratch, &types, type_info_of(lifter, word)->llvm);
  }
  if (types.count + numbers.count > MOST_HANDLE_PARAMETERS)
    refuse(lifter, "a type has more than the limit of %d parameters", MOST_HANDLE_PARAMETERS);
  if (lifter->at->opcode == SpvOpTypeImage && numbers.count < IMAGE_FIELDS)
    PUSH(ir->scratch, &numbers, SpvAccessQualifierReadOnly);
  return LLVMTargetExtTypeInContext(
      ir->context, arena_format(ir->scratch, "spirv.%s", lifter->at->entry->name + strlen("Type")),
      types.items, (unsigned)types.count, numbers.items, (unsigned)numbers.count);
}

// A runtime's OpenCL C library has handles as pointers.
static void represent_handle(Lifter *lifter, TypeInfo *type) {
  static const struct {
    SpvOp opcode;
    AddressSpace space;
  } pointers[] = {
      {SpvOpTypeImage, SPACE_GLOBAL},  {SpvOpTypeSampledImage, SPACE_GLOBAL},
      {SpvOpTypePipe, SPACE_GLOBAL},   {SpvOpTypeSampler, SPACE_CONSTANT},
      {SpvOpTypeEvent, SPACE_PRIVATE}, {SpvOpTypeDeviceEvent, SPACE_PRIVATE},
      {SpvOpTypeQueue, SPACE_PRIVATE}, {SpvOpTypeReserveId, SPACE_PRIVATE},
  };
  type->llvm = type->handle;
  for (size_t i = 0; i < COUNT_OF(pointers) && lifter->options->dialect != DIALECT_SPIRV; i++)
    if (pointers[i].opcode == type->opcode)
      type->llvm = pointer_type(lifter->ir, pointers[i].space);
  type->holds_image = type->opcode == SpvOpTypeImage;
  lifter->uses_images |= type->holds_image;
}

static void read_type(Lifter *lifter, TypeInfo *type) {
  Ir *ir = lifter->ir;
  switch (type->opcode) {
  case SpvOpTypeVoid:
  case SpvOpTypeBool:
    type->llvm = type->opcode == SpvOpTypeVoid ? ir->void_type : ir->i1;
    break;
  case SpvOpTypeInt:
    read_integer(lifter, type);
    break;
  case SpvOpTypeFloat:
    read_float(lifter, type);
    break;
  case SpvOpTypeVector:
  case SpvOpTypeVectorIdEXT:
    read_vector(lifter, type);
    break;
  case SpvOpTypeArray:
  case SpvOpTypeRuntimeArray:
  case SpvOpTypeMatrix:
    read_array(lifter, type);
    break;
  case SpvOpTypeStruct:
    read_struct(lifter, type);
    break;
  case SpvOpTypeOpaque:
    type->llvm = named_struct(lifter, shortened_name(lifter->at->operands));
    break;
  case SpvOpTypePipeStorage:
    type->llvm = pointer_type(ir, SPACE_GLOBAL);
    break;
  case SpvOpTypeFunction:
    read_function_type(lifter, type);
    break;
  case SpvOpTypeSampledImage:
    type->element = type_info_of(lifter, word_at(lifter, 0));
    expect(lifter, type->element->opcode == SpvOpTypeImage, "only an image can be sampled");
    type->handle = image_type_as(ir, type->element->handle, type->opcode);
    break;
  default:
    type->handle = read_handle(lifter);
    lifter->uses_matrices |=
        type->opcode == SpvOpTypeCooperativeMatrixKHR || type->opcode == SpvOpTypeJointMatrixINTEL;
    if (type->opcode == SpvOpTypeCooperativeMatrixKHR)
      type->encoding = type_info_of(lifter, word_at(lifter, 0))->encoding;
    break;
  }
}

// Pointers are opaque in LLVM, so one that is declared ahead is whole but for its pointee.
static TypeInfo *define_pointer(Lifter *lifter, uint32_t id, uint32_t storage) {
  Definition *definition = definition_of(lifter, id);
  Type llvm = pointer_type(lifter->ir, space_of_storage(lifter, storage));
  if (!definition->kind) {
    TypeInfo *type = NEW(lifter->ir->arena, TypeInfo);
    *type = (TypeInfo){SpvOpTypePointer, llvm, .weight = sizeof(uint64_t), .is_sized = true};
    definition->type = type;
    definition->kind = DEFINED_TYPE;
  }
  expect(lifter,
         definition->kind == DEFINED_TYPE && definition->type->opcode == SpvOpTypePointer &&
             definition->type->llvm == llvm,
         "%%%u is not the pointer type that was declared", id);
  return (TypeInfo *)definition->type;
}

Value lift_forward_pointer(Lifter *lifter) {
  expect(lifter, defining_opcode(lifter, word_at(lifter, 0)) == SpvOpTypePointer,
         "%%%u is never defined as a pointer type", word_at(lifter, 0));
  define_pointer(lifter, word_at(lifter, 0), word_at(lifter, 1));
  return NULL;
}

Value lift_type(Lifter *lifter) {
  const Instruction *at = lifter->at;
  expect(lifter, at->result && !at->type, "the instruction is out of place");
  if (at->opcode == SpvOpTypePointer || at->opcode == SpvOpTypeUntypedPointerKHR) {
    const TypeInfo *pointee =
        at->opcode == SpvOpTypePointer ? type_info_of(lifter, word_at(lifter, 1)) : NULL;
    TypeInfo *pointer = define_pointer(lifter, at->result, word_at(lifter, 0));
    pointer->element = pointee;
    lift_type_decorations(lifter, pointer);
    return NULL;
  }
  TypeInfo *type = NEW(lifter->ir->arena, TypeInfo);
  type->opcode = at->opcode;
  read_type(lifter, type);
  if (type->handle)
    represent_handle(lifter, type);
  type->is_sized = !type->computed_length && (type->depth || LLVMTypeIsSized(type->llvm));
  if (type->is_sized && !type->depth)
    type->weight = allocated_size(lifter->ir, type->llvm);
  lift_type_decorations(lifter, type);
  return define_as(lifter, DEFINED_TYPE, NULL, type);
}
