// Variables that have no memory in LLVM IR, because calls make their values: the built-in
// variables, and those that hold a constant sampler. Where the address of one is used, a copy on
// the stack stands in for it.
#include "lift/functions.h"
#include "lift/globals.h"

// Producers also put these variables in global or constant memory, where the copy is not.
static const TypeInfo *stand_in_for(Lifter *lifter, const TypeInfo *pointer) {
  Type private_pointer = pointer_type(lifter->ir, SPACE_PRIVATE);
  if (pointer->llvm == private_pointer)
    return pointer;
  TypeInfo *stand_in = arena_copy(lifter->ir->arena, pointer, sizeof *pointer);
  stand_in->llvm = private_pointer;
  stand_in->is_stand_in = true;
  return stand_in;
}

// Some producers give only the name.
static Value builtin_number(Lifter *lifter, uint32_t id) {
  const Annotation *builtin = find_decoration(lifter, id, SpvDecorationBuiltIn);
  if (builtin)
    return constant_i32(lifter->ir, builtin->words[1]);
  const Annotation *linkage = find_decoration(lifter, id, SpvDecorationLinkageAttributes);
  const SpirvEntry *named = linkage ? builtin_variable_named(linkage_name(linkage)) : NULL;
  return named ? constant_i32(lifter->ir, named->value) : NULL;
}

bool define_input(Lifter *lifter, const TypeInfo *pointer, uint32_t initializer) {
  const Definition *sampler = definition_of(lifter, initializer);
  bool holds_sampler = sampler->kind == DEFINED_SAMPLER &&
                       LLVMGetPointerAddressSpace(pointer->llvm) == SPACE_CONSTANT;
  Value number = holds_sampler ? sampler->value : builtin_number(lifter, lifter->at->result);
  if (!number)
    return false;
  expect(lifter,
         holds_sampler ? pointer->element->opcode == SpvOpTypeSampler
                       : is_integer(lane_type(pointer->element->llvm)),
         "the variable's type doesn't suit what it holds");
  define_as(lifter, DEFINED_INPUT, number, stand_in_for(lifter, pointer));
  return true;
}

static Value load_builtin(Ir *ir, Operation operation, Type type) {
  const char *name = JOIN(ir->scratch, "__spirv_BuiltIn", operation_entry(operation)->name);
  Value global = LLVMGetNamedGlobal(ir->module, name);
  if (!global) {
    global = LLVMAddGlobalInAddressSpace(ir->module, type, name, SPACE_INPUT);
    LLVMSetGlobalConstant(global, true);
  }
  return build_load(ir, type, global, LLVMABIAlignmentOfType(ir->layout, type));
}

// A vector of three is read by dimension.
Value read_input(Lifter *lifter, const Definition *variable) {
  Ir *ir = lifter->ir;
  Type type = variable->type->element->llvm;
  if (variable->type->element->opcode == SpvOpTypeSampler)
    return build_sampler(lifter, variable->value, type);
  Invoked invoked = {OPERATION_VARIABLE | (uint32_t)LLVMConstIntGetZExtValue(variable->value),
                     type};
  if (lifter->options->has_builtin_globals && lifter->options->dialect == DIALECT_SPIRV)
    return load_builtin(ir, invoked.operation, type);
  if (lane_count(type) != 3)
    return call_operation(lifter, &invoked);
  Value lanes[3];
  Argument dimension;
  invoked = (Invoked){invoked.operation, lane_type(type), .operands = &dimension, .count = 1};
  for (unsigned i = 0; i < COUNT_OF(lanes); i++) {
    dimension = (Argument){constant_i32(ir, i)};
    lanes[i] = call_operation(lifter, &invoked);
  }
  return build_vector(ir, type, lanes);
}

// Filling the copy at each use keeps the calls where their results are wanted.
Value input_address(Lifter *lifter, const Definition *variable) {
  Ir *ir = lifter->ir;
  MapValue *copy = map_place(ir->scratch, &lifter->frame.inputs, KEY(variable));
  if (!copy->pointer)
    copy->pointer = build_entry_alloca(ir, variable->type->element->llvm);
  Value slot = copy->pointer;
  build_store(ir, read_input(lifter, variable), slot, alignment_of(slot));
  return slot;
}

void inherit_volatility(Lifter *lifter, uint32_t index) {
  bool is_volatile = definition_of(lifter, word_at(lifter, index))->is_volatile;
  definition_of(lifter, lifter->at->result)->is_volatile |= is_volatile;
}

Value derived_pointer(Lifter *lifter, uint32_t base_at, Value pointer) {
  const Definition *base = definition_of(lifter, word_at(lifter, base_at));
  inherit_volatility(lifter, base_at);
  if (!base->type->is_stand_in || type_of(pointer) != base->type->llvm ||
      result_type(lifter)->opcode != SpvOpTypePointer)
    return pointer;
  define_value(lifter, pointer, stand_in_for(lifter, result_type(lifter)));
  return NULL;
}
