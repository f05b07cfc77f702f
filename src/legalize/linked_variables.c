// A linker joins an import and an export only if their types and alignments are equal. So a
// variable with linkage gets a legal type that depends on its declared type alone, and not on its
// initializer.
#include "legalize/legalizer.h"

typedef struct Reshaper Reshaper;

// The same bytes as a constant of another type, or NULL if there is none.
typedef Value Rule(Reshaper *reshaper, Value constant);

struct Reshaper {
  Legalizer *legalizer;
  Ir *ir;
  Rule *rule;
  Map known;
};

// The legalizer has bounded the depth of types.
static Value reshape(Reshaper *reshaper, Value constant) {
  Value known = map_get(&reshaper->known, KEY(constant)).pointer;
  if (!known) {
    known = reshaper->rule(reshaper, constant);
    map_put(reshaper->ir->scratch, &reshaper->known, KEY(constant), known);
  }
  return known;
}

static bool reshape_members(Reshaper *reshaper, Value constant, Values *members) {
  for (unsigned i = 0; i < member_count(type_of(constant)); i++) {
    PUSH(reshaper->ir->scratch, members, reshape(reshaper, LLVMGetAggregateElement(constant, i)));
    if (!LAST(members))
      return false;
  }
  return true;
}

static Value array_of(Values elements) {
  if (!elements.count)
    return NULL;
  FOR_EACH (element, &elements)
    if (type_of(*element) != type_of(elements.items[0]))
      return NULL;
  return LLVMConstArray2(type_of(elements.items[0]), elements.items, elements.count);
}

// For one that isn't empty.
static Value reshape_array(Reshaper *reshaper, Value array) {
  if (is_zero(array) || LLVMIsUndef(array)) {
    Value first = reshape(reshaper, LLVMGetAggregateElement(array, 0));
    Type type = first ? LLVMArrayType2(type_of(first), member_count(type_of(array))) : NULL;
    return !first ? NULL : is_zero(array) ? LLVMConstNull(type) : LLVMGetUndef(type);
  }
  Values elements = {0};
  return reshape_members(reshaper, array, &elements) ? array_of(elements) : NULL;
}

// ---- Arrays that clang has written as structs --------------------------------------------------

static bool is_array(Type type) {
  return is_kind(type, LLVMArrayTypeKind);
}

// To save space where an array ends in zeros, or where its elements have types of their own, clang
// gives it as a packed struct: elements and then an array of the rest, or two arrays.
static Value rejoined_array(Ir *ir, Type type, Values members) {
  if (!LLVMIsLiteralStruct(type) || !LLVMIsPackedStruct(type) || members.count < 2)
    return NULL;
  Type first = type_of(members.items[0]), last = type_of(LAST(&members));
  bool has_two_runs = members.count == 2 && is_array(member_type(type, 0)) &&
                      is_array(member_type(type, 1)) &&
                      member_type(first, 0) == member_type(last, 0);
  Values elements = {0};
  FOR_EACH (member, &members) {
    if (!has_two_runs && (member != &LAST(&members) || last == first || !is_array(last))) {
      PUSH(ir->scratch, &elements, *member);
      continue;
    }
    if (member_count(type_of(*member)) > SPIRV_MOST_OPERAND_WORDS)
      return NULL;
    for (unsigned i = 0; i < member_count(type_of(*member)); i++)
      PUSH(ir->scratch, &elements, LLVMGetAggregateElement(*member, i));
  }
  return array_of(elements);
}

// An array is aligned more strictly than a packed struct, which may move it.
static bool has_same_layout(const Ir *ir, Type old, Type new) {
  for (unsigned i = 0; i < member_count(old); i++)
    if (member_offset(ir, old, i) != member_offset(ir, new, i))
      return false;
  return allocated_size(ir, old) == allocated_size(ir, new);
}

static Value as_declared(Reshaper *reshaper, Value constant) {
  Ir *ir = reshaper->ir;
  Type type = type_of(constant);
  if (!is_aggregate(type) || !member_count(type) || LLVMIsAConstantDataSequential(constant) ||
      (is_struct(type) && !LLVMIsLiteralStruct(type)))
    return constant;
  if (is_array(type))
    return reshape_array(reshaper, constant);
  Values members = {0};
  reshape_members(reshaper, constant, &members);
  Value array = rejoined_array(ir, type, members);
  if (array)
    return array;
  Value whole = LLVMConstStructInContext(ir->context, members.items, (unsigned)members.count,
                                         LLVMIsPackedStruct(type));
  return has_same_layout(ir, type, type_of(whole)) ? whole : constant;
}

// ---- Illegal types -----------------------------------------------------------------------------

static Value zero_bytes(const Ir *ir, uint64_t count) {
  return LLVMConstNull(LLVMArrayType2(ir->i8, count));
}

// The members at the offsets that they have in the type, with bytes between them.
static Value packed_struct(Ir *ir, Type type, Values members) {
  Values pieces = {0};
  uint64_t end = 0;
  for (size_t i = 0; i <= members.count; i++) {
    uint64_t offset = i < members.count ? member_offset(ir, type, i) : allocated_size(ir, type);
    if (offset > end)
      PUSH(ir->scratch, &pieces, zero_bytes(ir, offset - end));
    end = offset + (i < members.count ? allocated_size(ir, member_type(type, i)) : 0);
    if (end > offset)
      PUSH(ir->scratch, &pieces, members.items[i]);
  }
  return LLVMConstStructInContext(ir->context, pieces.items, (unsigned)pieces.count, true);
}

static Value as_legal(Reshaper *reshaper, Value constant) {
  Legalizer *legalizer = reshaper->legalizer;
  Ir *ir = reshaper->ir;
  Type type = type_of(constant);
  bool is_legal = !illegalities_of(legalizer, type);
  if (is_legal && !needs_lowering(legalizer, constant))
    return constant;
  if (!allocated_size(ir, type))
    return zero_bytes(ir, 1);
  if (is_array(type))
    return reshape_array(reshaper, constant);
  if (is_pointer(type) || LLVMIsAConstantExpr(constant))
    return is_legal && !is_vector(type) ? legal_expression(legalizer, constant) : NULL;
  if (!is_struct(type) && !is_pointer(lane_type(type)))
    return is_legal ? NULL : bytes_of_numbers(legalizer, constant);
  Values members = {0};
  if (!reshape_members(reshaper, constant, &members))
    return NULL;
  return is_legal ? LLVMConstNamedStruct(type, members.items, (unsigned)members.count)
                  : packed_struct(ir, type, members);
}

Value linked_value(Legalizer *legalizer, Value variable) {
  Ir *ir = legalizer->ir;
  Type type = LLVMGlobalGetValueType(variable);
  illegalities_of(legalizer, type); // refuses one that nests too deeply
  if (has_local_linkage(variable) || !target_writes_spirv(legalizer->target) ||
      !LLVMTypeIsSized(type))
    return NULL;
  if (!alignment_of(variable))
    LLVMSetAlignment(variable, LLVMABIAlignmentOfType(ir->layout, type));
  Value value = LLVMIsDeclaration(variable) ? LLVMGetUndef(type) : LLVMGetInitializer(variable);
  bool is_undefined = LLVMIsUndef(value);
  value = reshape(&(Reshaper){legalizer, ir, as_declared}, value);
  value = reshape(&(Reshaper){legalizer, ir, as_legal}, value);
  if (!value || illegalities_of(legalizer, type_of(value)) || needs_lowering(legalizer, value))
    return NULL;
  return is_undefined ? LLVMGetUndef(type_of(value)) : value;
}
