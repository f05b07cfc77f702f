// Instructions and parameters change their types in place. Constants can't, and are made anew.
#include "llvm/spaces.h"

#include "llvm/build.h"
#include "llvm/nesting.h"
#include "llvm/signature.h"

typedef struct {
  const Remapping *remapping;
  Ir *ir;
  Map types, constants;
  Map casts; // that stand for the current function's stack memory
} Mapper;

unsigned mapped_space(const SpaceMap *map, unsigned space) {
  for (unsigned i = map->count; i--;)
    if (map->pairs[i].from == space)
      return map->pairs[i].to;
  return space;
}

// ---- Types and constants, whose nesting is bounded before they are gone through ----------------

static Type map_type(Mapper *mapper, Type type);

static Type map_struct(Mapper *mapper, Type type) {
  Ir *ir = mapper->ir;
  unsigned count = LLVMCountStructElementTypes(type);
  Type *members = NEW_ARRAY(ir->scratch, Type, count);
  bool is_same = true;
  for (unsigned i = 0; i < count; i++) {
    members[i] = map_type(mapper, member_type(type, i));
    is_same &= members[i] == member_type(type, i);
  }
  if (is_same)
    return type;
  if (LLVMIsLiteralStruct(type))
    return LLVMStructTypeInContext(ir->context, members, count, LLVMIsPackedStruct(type));
  const char *name = LLVMGetStructName(type);
  Type twin = LLVMStructCreateNamed(ir->context, name ? name : "");
  LLVMStructSetBody(twin, members, count, LLVMIsPackedStruct(type));
  return twin;
}

static Type map_target_type(Mapper *mapper, Type type) {
  Ir *ir = mapper->ir;
  Types types = {0};
  Words numbers = {0};
  for (unsigned i = 0; i < LLVMGetTargetExtTypeNumTypeParams(type); i++)
    PUSH(ir->scratch, &types, map_type(mapper, LLVMGetTargetExtTypeTypeParam(type, i)));
  for (unsigned i = 0; i < LLVMGetTargetExtTypeNumIntParams(type); i++)
    PUSH(ir->scratch, &numbers, LLVMGetTargetExtTypeIntParam(type, i));
  Type other = mapper->remapping->map_handle(ir, type, types);
  return other ? other
               : LLVMTargetExtTypeInContext(ir->context, LLVMGetTargetExtTypeName(type),
                                            types.items, (unsigned)types.count, numbers.items,
                                            (unsigned)numbers.count);
}

static Type new_type(Mapper *mapper, Type type) {
  switch (type_kind(type)) {
  case LLVMPointerTypeKind:
    return pointer_type(mapper->ir,
                        mapped_space(&mapper->remapping->map, LLVMGetPointerAddressSpace(type)));
  case LLVMVectorTypeKind:
    return shaped_like(type, map_type(mapper, lane_type(type)));
  case LLVMArrayTypeKind:
    return LLVMArrayType2(map_type(mapper, member_type(type, 0)), member_count(type));
  case LLVMStructTypeKind:
    return map_struct(mapper, type);
  case LLVMTargetExtTypeKind:
    return mapper->remapping->map_handle ? map_target_type(mapper, type) : type;
  default:
    return type;
  }
}

static Type map_type(Mapper *mapper, Type type) {
  Type mapped = map_get(&mapper->types, KEY(type)).pointer;
  if (!mapped) {
    ir_check_depth(mapper->ir, type_extent(mapper->ir, type).depth);
    mapped = new_type(mapper, type);
    map_put(mapper->ir->arena, &mapper->types, KEY(type), mapped);
  }
  return mapped;
}

static Value map_constant(Mapper *mapper, Value constant, unsigned depth);

static Value new_constant(Mapper *mapper, Value constant, unsigned depth) {
  Ir *ir = mapper->ir;
  Type type = map_type(mapper, type_of(constant));
  if (LLVMIsAGlobalValue(constant))
    return LLVMConstPointerCast(constant, type);
  if (LLVMIsUndef(constant))
    return LLVMIsPoison(constant) ? LLVMGetPoison(type) : LLVMGetUndef(type);
  if (is_zero(constant))
    return LLVMConstNull(type);
  LLVMOpcode opcode = opcode_of(constant);
  if (!operand_count(constant) || (!opcode && is_pointer(type)))
    return constant;
  Values parts = operands_of(ir->scratch, constant, operand_count(constant));
  FOR_EACH (part, &parts)
    *part = map_constant(mapper, *part, depth + 1);
  unsigned count = (unsigned)parts.count;
  if (opcode == LLVMAddrSpaceCast)
    return LLVMConstPointerCast(parts.items[0], type);
  if (opcode)
    return accessor_with_operands(constant, parts.items, count, type,
                                  opcode == LLVMGetElementPtr
                                      ? map_type(mapper, LLVMGetGEPSourceElementType(constant))
                                      : NULL);
  return is_struct(type)   ? LLVMConstNamedStruct(type, parts.items, count)
         : is_vector(type) ? LLVMConstVector(parts.items, count)
                           : LLVMConstArray2(member_type(type, 0), parts.items, count);
}

static Value map_constant(Mapper *mapper, Value constant, unsigned depth) {
  Value mapped =
      as_constant_int(constant) ? constant : map_get(&mapper->constants, KEY(constant)).pointer;
  if (!mapped) {
    ir_check_depth(mapper->ir, depth);
    mapped = new_constant(mapper, constant, depth);
    map_put(mapper->ir->arena, &mapper->constants, KEY(constant), mapped);
  }
  return mapped;
}

// ---- Signatures --------------------------------------------------------------------------------

// A call has its function's too.
static LLVMAttributeRef attribute_of(const Ir *ir, Value holder, unsigned index, Attribute which) {
  return (LLVMIsAFunction(holder) ? function_attribute : call_attribute)(ir, holder, index + 1,
                                                                         which);
}

// `holder` is the function or the call.
static Type map_signature(Mapper *mapper, Value holder, Type type) {
  Ir *ir = mapper->ir;
  Types parameters = parameter_types(ir->scratch, type);
  for (unsigned i = 0; i < parameters.count; i++)
    parameters.items[i] = attribute_of(ir, holder, i, ATTRIBUTE_BY_VALUE)
                              ? pointer_type(ir, mapper->remapping->stack)
                              : map_type(mapper, parameters.items[i]);
  return LLVMFunctionType(map_type(mapper, LLVMGetReturnType(type)), parameters.items,
                          (unsigned)parameters.count, LLVMIsFunctionVarArg(type));
}

static void map_attributes(Mapper *mapper, Value holder, unsigned index) {
  static const Attribute typed[] = {ATTRIBUTE_BY_VALUE, ATTRIBUTE_BY_REFERENCE,
                                    ATTRIBUTE_STRUCT_RETURN};
  Ir *ir = mapper->ir;
  for (size_t i = 0; i < COUNT_OF(typed); i++) {
    LLVMAttributeRef found =
        (LLVMIsAFunction(holder) ? LLVMGetEnumAttributeAtIndex : LLVMGetCallSiteEnumAttribute)(
            holder, index + 1, ir->attribute_kinds[typed[i]]);
    if (found)
      (LLVMIsAFunction(holder) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(
          holder, index + 1,
          LLVMCreateTypeAttribute(ir->context, ir->attribute_kinds[typed[i]],
                                  map_type(mapper, LLVMGetTypeAttributeValue(found))));
  }
}

static Value map_declaration(Mapper *mapper, Value function) {
  Type type = map_signature(mapper, function, LLVMGlobalGetValueType(function));
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    map_attributes(mapper, function, i);
  return type == LLVMGlobalGetValueType(function)
             ? function
             : retype_function(mapper->ir, function, type, LLVMCountParams(function));
}

// ---- Instructions ------------------------------------------------------------------------------

void redeclare_callee(Ir *ir, Value call) {
  Value callee = LLVMGetCalledValue(call);
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  Type type = type_of_call(ir, type_of(call), arguments.items, arguments.count);
  Value twin = LLVMIsAInlineAsm(callee)
                   ? accessor_retyped_assembly(callee, type)
                   : accessor_declare_intrinsic(ir->module, LLVMGetIntrinsicID(callee), type);
  accessor_set_callee(call, type, twin ? twin : callee);
}

// The callee's own copy has to come from the stack.
static Value stack_argument(Mapper *mapper, Value call, unsigned index, Type type) {
  Ir *ir = mapper->ir;
  Value given = operand(call, index);
  if (address_space(strip_pointer_casts(given)) == mapper->remapping->stack)
    return strip_pointer_casts(given);
  build_before(ir, call);
  unsigned alignment = argument_alignment(ir, call, index);
  Value copy = build_entry_alloca(ir, type);
  LLVMSetAlignment(copy, MAX(alignment, alignment_of(copy)));
  LLVMBuildMemCpy(ir->builder, copy, alignment, given, 1,
                  constant(ir->size_type, allocated_size(ir, type)));
  return copy;
}

static void map_call(Mapper *mapper, Value call) {
  Ir *ir = mapper->ir;
  Value callee = LLVMGetCalledValue(call);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    map_attributes(mapper, call, i);
    LLVMAttributeRef copied = attribute_of(ir, call, i, ATTRIBUTE_BY_VALUE);
    if (copied)
      LLVMSetOperand(call, i, stack_argument(mapper, call, i, LLVMGetTypeAttributeValue(copied)));
    else if (slice_starts_with(intrinsic_name(called_function(call)), "lifetime."))
      LLVMSetOperand(call, i, strip_pointer_casts(operand(call, i)));
  }
  Type own = LLVMGetCalledFunctionType(call), type = map_signature(mapper, call, own);
  if (type != own && (LLVMIsAInlineAsm(callee) || intrinsic_name(called_function(call)).length))
    redeclare_callee(ir, call);
  else
    accessor_set_callee(call, type, callee);
}

static void map_operands(Mapper *mapper, Value instruction) {
  unsigned count = operand_count(instruction);
  if (as_call(instruction) && called_function(instruction))
    count--;
  for (unsigned i = 0; i < count; i++) {
    Value value = operand(instruction, i);
    Value mapped = is_constant_value(value) ? map_constant(mapper, value, 0)
                                            : map_get(&mapper->casts, KEY(value)).pointer;
    if (mapped && mapped != value)
      LLVMSetOperand(instruction, i, mapped);
  }
}

static void cast_stack_memory(Mapper *mapper, Value memory, Type type, Value before) {
  build_before(mapper->ir, before);
  if (type_of(memory) != type)
    map_put(mapper->ir->scratch, &mapper->casts, KEY(memory),
            LLVMBuildAddrSpaceCast(mapper->ir->builder, memory, type, ""));
}

static void map_own_types(Mapper *mapper, Value instruction, Value first) {
  Type type = map_type(mapper, type_of(instruction));
  accessor_set_type(instruction, type);
  if (LLVMIsAGetElementPtrInst(instruction))
    accessor_set_indexed_type(instruction,
                              map_type(mapper, LLVMGetGEPSourceElementType(instruction)));
  if (!as_alloca(instruction))
    return;
  accessor_set_allocated_type(instruction, map_type(mapper, LLVMGetAllocatedType(instruction)));
  accessor_set_type(instruction, pointer_type(mapper->ir, mapper->remapping->stack));
  cast_stack_memory(mapper, instruction, type, first ? first : next_in_block(instruction));
}

// `old_type` is what the function had.
static void map_body(Mapper *mapper, Value function, Type old_type) {
  Ir *ir = mapper->ir;
  Values instructions = instructions_of(ir->scratch, ir->function = function);
  Value first = first_code(function);
  Types parameters = parameter_types(ir->scratch, old_type);
  mapper->casts = (Map){0};
  for (unsigned i = 0; i < parameters.count; i++)
    cast_stack_memory(mapper, LLVMGetParam(function, i), map_type(mapper, parameters.items[i]),
                      first);
  FOR_EACH (instruction, &instructions) {
    first = *instruction == first ? NULL : first; // the leading allocas stay together
    map_own_types(mapper, ir->at = *instruction, first);
  }
  FOR_EACH (instruction, &instructions)
    map_operands(mapper, ir->at = *instruction);
  FOR_EACH (instruction, &instructions) {
    if (as_call(ir->at = *instruction))
      map_call(mapper, *instruction);
    else if (LLVMIsAAddrSpaceCastInst(*instruction) && operand(*instruction, 0) != *instruction &&
             operand_type(*instruction, 0) == type_of(*instruction))
      replace_instruction(ir, *instruction, operand(*instruction, 0));
  }
  ir->function = ir->at = NULL;
}

// ---- The module --------------------------------------------------------------------------------

typedef struct {
  Value old, twin;
  Type old_type;
} Replacement;

static Value map_variable(Mapper *mapper, Value variable) {
  Ir *ir = mapper->ir;
  Type type = map_type(mapper, LLVMGlobalGetValueType(ir->at = variable));
  Type pointer = map_type(mapper, type_of(variable));
  uint64_t placed = map_get(&mapper->remapping->placed, KEY(variable)).number;
  Value twin = LLVMAddGlobalInAddressSpace(
      ir->module, type, "", placed ? (unsigned)placed - 1 : LLVMGetPointerAddressSpace(pointer));
  accessor_take_identity(twin, variable);
  LLVMSetGlobalConstant(twin, LLVMIsGlobalConstant(variable));
  map_put(ir->arena, &mapper->constants, KEY(variable), LLVMConstPointerCast(twin, pointer));
  return twin;
}

// Only metadata still names the old variable.
static void retire_variable(Replacement variable) {
  accessor_drop_dead_users(variable.old);
  accessor_set_type(variable.old, type_of(variable.twin));
  LLVMReplaceAllUsesWith(variable.old, variable.twin);
  LLVMDeleteGlobal(variable.old);
}

void remap_spaces(const Remapping *remapping) {
  Ir *ir = remapping->ir;
  Mapper mapper = {remapping, ir};
  VECTOR(Replacement) variables = {0}, functions = {0};
  FOR_EACH_GLOBAL (variable, ir->module)
    PUSH(ir->arena, &variables, (Replacement){variable});
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMGetIntrinsicID(function))
      PUSH(ir->arena, &functions, (Replacement){function, NULL, LLVMGlobalGetValueType(function)});
  FOR_EACH (function, &functions)
    function->twin = map_declaration(&mapper, function->old);
  FOR_EACH (variable, &variables)
    variable->twin = map_variable(&mapper, variable->old);
  FOR_EACH (variable, &variables) {
    Value initializer = LLVMGetInitializer(variable->old);
    ir->at = variable->twin;
    LLVMSetInitializer(variable->twin, initializer ? map_constant(&mapper, initializer, 0) : NULL);
    LLVMSetInitializer(variable->old, NULL);
  }
  FOR_EACH (function, &functions) {
    if (!LLVMIsDeclaration(function->twin))
      map_body(&mapper, function->twin, function->old_type);
    arena_reset(ir->scratch);
  }
  FOR_EACH (variable, &variables)
    retire_variable(*variable);
  ir->at = NULL;
}
