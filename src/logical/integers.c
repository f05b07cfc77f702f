// Pointers in memory, in aggregates and in signatures become integers of the same size.
#include "legalize/legalize.h"
#include "logical/numbering.h"
#include "llvm/signature.h"

typedef struct {
  Ir *ir;
  Map types;
} Retyper;

// Legalization has bounded the nesting, and left no vector of pointers.
static Type without_pointers(Retyper *retyper, Type type) {
  Ir *ir = retyper->ir;
  if (!is_aggregate(type))
    return is_pointer(type) ? ir->size_type : type;
  Type known = map_get(&retyper->types, KEY(type)).pointer;
  if (known)
    return known;
  uint64_t count = is_struct(type) ? member_count(type) : 1;
  Type *members = NEW_ARRAY(ir->scratch, Type, count);
  bool differs = false;
  for (uint64_t i = 0; i < count; i++) {
    members[i] = without_pointers(retyper, member_type(type, i));
    differs |= members[i] != member_type(type, i);
  }
  known = !differs          ? type
          : is_struct(type) ? LLVMStructTypeInContext(ir->context, members, (unsigned)count,
                                                      LLVMIsPackedStruct(type))
                            : LLVMArrayType2(members[0], member_count(type));
  map_put(ir->scratch, &retyper->types, KEY(type), known);
  return known;
}

// No constant holds a variable's address any more.
static Value integer_constant(Retyper *retyper, Value constant) {
  Ir *ir = retyper->ir;
  Type old = type_of(constant), type = without_pointers(retyper, old);
  if (type == old)
    return constant;
  if (is_zero(constant) || LLVMIsUndef(constant))
    return is_zero(constant) ? LLVMConstNull(type) : LLVMGetUndef(type);
  if (is_pointer(old))
    return number_of_constant(ir, constant);
  Value *members = NEW_ARRAY(ir->scratch, Value, member_count(old));
  for (unsigned i = 0; i < member_count(old); i++)
    members[i] = integer_constant(retyper, LLVMGetAggregateElement(constant, i));
  return is_struct(type) ? LLVMConstNamedStruct(type, members, (unsigned)member_count(type))
                         : LLVMConstArray2(member_type(type, 0), members, member_count(type));
}

Value number_of_constant(Ir *ir, Value pointer) {
  switch (opcode_of(pointer)) {
  case LLVMIntToPtr:
    return build_resize(ir, operand(pointer, 0), ir->size_type, false);
  case LLVMGetElementPtr: {
    Value base = number_of_constant(ir, operand(pointer, 0));
    return build(ir, LLVMAdd, base, build_address_offset(ir, pointer));
  }
  case LLVMAddrSpaceCast:
  case LLVMBitCast:
    return number_of_constant(ir, operand(pointer, 0));
  default:
    return LLVMConstNull(ir->size_type);
  }
}

// Its users get an inttoptr, at the builder's position.
static void give_integer(Ir *ir, Value value, unsigned space) {
  Value stand_in = LLVMBuildFreeze(ir->builder, LLVMGetPoison(ir->size_type), "");
  Value pointer = LLVMBuildIntToPtr(ir->builder, stand_in, pointer_type(ir, space), "");
  LLVMReplaceAllUsesWith(value, build_space_cast(ir, pointer, address_space(value)));
  accessor_set_type(value, ir->size_type);
  replace_instruction(ir, stand_in, value);
}

// The builder would fold a cast of a variable into a constant.
static void take_integer(Ir *ir, Value user, unsigned index) {
  build_before(ir, user);
  Value pointer = LLVMBuildFreeze(ir->builder, operand(user, index), "");
  LLVMSetOperand(user, index, LLVMBuildPtrToInt(ir->builder, pointer, ir->size_type, ""));
}

// What one function passes to another that stays is a device address.
static void pass_as_integers(Ir *ir, Value function) {
  Retyper retyper = {ir};
  Type old = LLVMGlobalGetValueType(function);
  Values parameters = parameters_of(ir->scratch, function);
  build_before(ir, first_code(function));
  FOR_EACH (parameter, &parameters)
    if (is_pointer(type_of(*parameter)))
      give_integer(ir, *parameter, SPACE_ADDRESS);
  Type type = type_of_call(ir, without_pointers(&retyper, LLVMGetReturnType(old)), parameters.items,
                           parameters.count);
  if (type == old)
    return;
  Value twin = retype_function(ir, function, type, (unsigned)parameters.count);
  Values calls = calls_of(ir->scratch, twin);
  FOR_EACH (call, &calls) {
    for (unsigned i = 0; i < parameters.count; i++)
      if (is_pointer(operand_type(*call, i)))
        take_integer(ir, *call, i);
    build_before(ir, next_in_block(*call));
    if (is_pointer(type_of(*call)))
      give_integer(ir, *call, SPACE_ADDRESS);
    accessor_set_callee(*call, type, twin);
  }
}

void pass_pointers_as_integers(Program *program) {
  Ir *ir = program->ir;
  for (Value function = LLVMGetLastFunction(ir->module); function;
       function = LLVMGetPreviousFunction(function))
    if (!LLVMIsDeclaration(function) && program->device_spaces)
      pass_as_integers(ir, function);
}

static bool holds_operand(LLVMOpcode opcode, unsigned index) {
  return opcode == LLVMRet || opcode == LLVMInsertValue || (opcode == LLVMStore && !index);
}

void keep_pointers_as_integers(Program *program, Value function) {
  Ir *ir = program->ir;
  Retyper retyper = {ir};
  Values instructions = instructions_of(ir->scratch, function);
  FOR_EACH (each, &instructions) {
    Value instruction = ir->at = *each;
    LLVMOpcode opcode = instruction_opcode(instruction);
    for (unsigned i = 0, count = operand_count(instruction); i < count; i++) {
      Value given = operand(instruction, i);
      if (is_aggregate(type_of(given)) && is_constant_value(given))
        LLVMSetOperand(instruction, i, integer_constant(&retyper, given));
      else if (is_pointer(type_of(given)) && holds_operand(opcode, i))
        take_integer(ir, instruction, i);
    }
    Type type = type_of(instruction);
    if (is_aggregate(type)) {
      accessor_set_type(instruction, without_pointers(&retyper, type));
    } else if (is_pointer(type) && (opcode == LLVMLoad || opcode == LLVMExtractValue)) {
      build_before(ir, next_in_block(instruction));
      give_integer(ir, instruction, address_space(instruction));
    }
  }
  ir->at = NULL;
}
