// Afterwards no aggregate, parameter or result has an illegal type. Such a value is coerced to a
// legal one: an integer promoted or as an array of limbs, a vector as an array of lanes, and an
// aggregate member by member.
#include "legalize/split.h"
#include "llvm/metadata.h"
#include "llvm/signature.h"

static bool is_legal(Legalizer *legalizer, Type type) {
  return !(illegalities_of(legalizer, type) & ILLEGAL_VALUE);
}

static Type coerced_type(Legalizer *legalizer, Type type);

static Type new_coerced_type(Legalizer *legalizer, Type type) {
  Ir *ir = legalizer->ir;
  if (!is_aggregate(type) && !is_vector(type)) {
    unsigned bits = lane_bits(ir, type), count = limb_count(legalizer, bits);
    Type limb = integer_type(ir, limb_bits(legalizer, bits));
    return count > 1 ? LLVMArrayType2(limb, count) : limb;
  }
  uint64_t count = member_count(type);
  if (count && !is_struct(type))
    return LLVMArrayType2(coerced_type(legalizer, member_type(type, 0)), count);
  Type *members = NEW_ARRAY(ir->scratch, Type, count);
  for (uint64_t i = 0; i < count; i++)
    members[i] = coerced_type(legalizer, member_type(type, i));
  return LLVMStructTypeInContext(ir->context, members, (unsigned)count, false);
}

static Type coerced_type(Legalizer *legalizer, Type type) {
  if (is_legal(legalizer, type))
    return type;
  Type coerced = map_get(&legalizer->coerced_types, KEY(type)).pointer;
  if (!coerced) {
    coerced = new_coerced_type(legalizer, type);
    map_put(legalizer->ir->arena, &legalizer->coerced_types, KEY(type), coerced);
  }
  return coerced;
}

static Value pack(Legalizer *legalizer, Value value) {
  Ir *ir = legalizer->ir;
  Type type = type_of(value), coerced = coerced_type(legalizer, type);
  if (coerced == type)
    return value;
  if (is_zero(value) || LLVMIsUndef(value))
    return is_zero(value) ? LLVMConstNull(coerced) : LLVMGetUndef(coerced);
  if (!is_aggregate(coerced))
    return build_limb(legalizer, build_bits(ir, value), 0);
  if (is_float(type))
    return pack(legalizer, build_bits(ir, value));
  Values members = new_parts(ir, member_count(coerced));
  for (unsigned i = 0; i < members.count; i++)
    members.items[i] = is_integer(type)  ? build_limb(legalizer, value, i)
                       : is_vector(type) ? pack(legalizer, build_lane(ir, value, i))
                                         : pack(legalizer, build_member(ir, value, i));
  return build_aggregate(ir, coerced, members.items, members.count);
}

static Value unpack(Legalizer *legalizer, Value value, Type type) {
  Ir *ir = legalizer->ir;
  Type coerced = type_of(value);
  if (coerced == type)
    return value;
  if (!is_aggregate(coerced))
    return build_bitcast(ir, build_resize(ir, value, integer_like(ir, type), false), type);
  if (is_float(type))
    return build_bitcast(ir, unpack(legalizer, value, integer_like(ir, type)), type);
  Values members = new_parts(ir, member_count(coerced));
  for (unsigned i = 0; i < members.count; i++) {
    Value member = build_member(ir, value, i);
    members.items[i] = is_integer(type) ? member : unpack(legalizer, member, member_type(type, i));
  }
  if (is_integer(type))
    return build_from_limbs(legalizer, type, members.items, (unsigned)members.count);
  return is_vector(type) ? build_vector(ir, type, members.items)
                         : build_aggregate(ir, type, members.items, members.count);
}

static bool splits(Legalizer *legalizer, Type type) {
  return illegalities_of(legalizer, type) & ILLEGAL_AGGREGATE;
}

static Values split(Legalizer *legalizer, Value whole) {
  return one_part(legalizer->ir, pack(legalizer, whole));
}

static Value join(Legalizer *legalizer, Type type, Values parts) {
  return unpack(legalizer, parts.items[0], type);
}

// An aggregate keeps its coerced type throughout; a scalar or vector is converted at each use.
static Value coerce(Splitter *splitter, Value value) {
  return pack(splitter->legalizer, parts_of(splitter, value).items[0]);
}

static Values received(Splitter *splitter, Value coerced, Type type) {
  Legalizer *legalizer = splitter->legalizer;
  return one_part(splitter->ir,
                  splits(legalizer, type) ? coerced : unpack(legalizer, coerced, type));
}

// Intel's vector compiler knows a function by its signature, with vectors of any length.
bool keeps_whole(Legalizer *legalizer, Value function, Type type) {
  return target_prefers(legalizer->target, EXTENSION_INTEL_vector_compute) && is_vector(type) &&
         !is_pointer(lane_type(type)) && is_legal(legalizer, lane_type(type)) &&
         !has_local_linkage(function);
}

static Type passed_type(Legalizer *legalizer, Value function, Type type) {
  return is_legal(legalizer, type) || (function && keeps_whole(legalizer, function, type))
             ? type
             : coerced_type(legalizer, type);
}

// `function` is NULL for a call through a pointer.
static Type legal_signature(Legalizer *legalizer, Value function, Type type) {
  Types parameters = parameter_types(legalizer->ir->scratch, type);
  FOR_EACH (parameter, &parameters)
    *parameter = passed_type(legalizer, function, *parameter);
  return LLVMFunctionType(passed_type(legalizer, function, LLVMGetReturnType(type)),
                          parameters.items, (unsigned)parameters.count, LLVMIsFunctionVarArg(type));
}

// An intrinsic that is imported has the signature that its name implies.
Value coerced_function(Legalizer *legalizer, Value function) {
  Ir *ir = legalizer->ir;
  MapValue known = map_get(&legalizer->coerced_functions, KEY(function));
  if (known.pointer)
    return known.pointer;
  const Callee *callee = classify(legalizer->callees, function);
  Type type = LLVMGlobalGetValueType(function);
  Value twin = function;
  if (callee->kind == CALLEE_FUNCTION && !slice_starts_with(name_of(function), "llvm.")) {
    Type legal = legal_signature(legalizer, function, type);
    if (legal != type) {
      twin = redeclare_function(ir, function, legal);
      map_put(ir->arena, &legalizer->callees->known, KEY(twin), (Callee *)callee);
      PUSH(ir->arena, &legalizer->replaced, function);
    }
  }
  map_put(ir->arena, &legalizer->coerced_functions, KEY(function), twin);
  return twin;
}

static bool rewrite_call(Splitter *splitter, Value call, Values *result) {
  Ir *ir = splitter->ir;
  Value callee = LLVMGetCalledValue(call);
  Type own = LLVMGetCalledFunctionType(call), type = own;
  if (LLVMIsAFunction(callee) && coerced_function(splitter->legalizer, callee) != callee) {
    callee = coerced_function(splitter->legalizer, callee);
    type = LLVMGlobalGetValueType(callee);
  } else if (!LLVMIsAFunction(callee) && !LLVMIsAInlineAsm(callee)) {
    type = legal_signature(splitter->legalizer, NULL, own);
  }
  if (type == own)
    return false;
  Value twin = LLVMInstructionClone(call);
  Types parameters = parameter_types(ir->scratch, type);
  for (unsigned i = 0; i < parameters.count; i++)
    if (parameters.items[i] != operand_type(call, i))
      LLVMSetOperand(twin, i, coerce(splitter, operand(call, i)));
  LLVMInsertIntoBuilder(ir->builder, twin);
  LLVMSetMetadata(twin, metadata_kind(ir, "range"), NULL);
  retype_call(ir, twin, callee, LLVMGetReturnType(type));
  *result = received(splitter, twin, type_of(call));
  return true;
}

// The depth of the path is that of the type, which is bounded.
static Value insert_member(Ir *ir, Value aggregate, Value member, const unsigned *path,
                           unsigned length) {
  if (length > 1)
    member = insert_member(ir, build_member(ir, aggregate, *path), member, path + 1, length - 1);
  return LLVMBuildInsertValue(ir->builder, aggregate, member, *path, "");
}

static bool rewrite(Splitter *splitter, Value instruction, Values *result) {
  Ir *ir = splitter->ir;
  Value value;
  switch (instruction_opcode(instruction)) {
  case LLVMCall:
    return rewrite_call(splitter, instruction, result);
  case LLVMRet:
    if (!operand_count(instruction) ||
        operand_type(instruction, 0) ==
            LLVMGetReturnType(LLVMGlobalGetValueType(function_around(instruction))))
      return false;
    build_return(ir, coerce(splitter, operand(instruction, 0)));
    return true;
  case LLVMFreeze:
    value = LLVMBuildFreeze(ir->builder, coerce(splitter, operand(instruction, 0)), "");
    break;
  case LLVMExtractValue:
    value = coerce(splitter, operand(instruction, 0));
    for (unsigned i = 0; i < LLVMGetNumIndices(instruction); i++)
      value = build_member(ir, value, LLVMGetIndices(instruction)[i]);
    break;
  case LLVMInsertValue:
    value = coerce(splitter, operand(instruction, 0));
    value = insert_member(ir, value, coerce(splitter, operand(instruction, 1)),
                          LLVMGetIndices(instruction), LLVMGetNumIndices(instruction));
    break;
  default:
    return false;
  }
  *result = received(splitter, value, type_of(instruction));
  return true;
}

void coerce_types(Legalizer *legalizer, Value function) {
  static const SplitRules rules = {splits, split, join, rewrite};
  Splitter splitter = start_splitting(legalizer, &rules);
  Value twin = coerced_function(legalizer, function);
  if (twin != function) {
    move_body(twin, function);
    build_before(legalizer->ir, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(twin)));
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
      Value parameter = LLVMGetParam(function, i);
      Values parts = received(&splitter, LLVMGetParam(twin, i), type_of(parameter));
      if (splits(legalizer, type_of(parameter)))
        set_parts(&splitter, parameter, parts);
      else
        LLVMReplaceAllUsesWith(parameter, parts.items[0]);
    }
  }
  split_function(&splitter, twin);
}
