// SPIR-V has no forward references among constants. So where initializers lead back to their own
// variables, a constructor stores the addresses that close the cycle.
#include "front/front.h"
#include "llvm/build.h"
#include "llvm/nesting.h"
#include "llvm/references.h"

typedef struct {
  Ir *ir;
  Map cyclic; // the constants that hold an address in the current cycle
  Value variable;
} Patcher;

static void mark_cyclic(Patcher *patcher, Values cycle) {
  Values pending = {0};
  FOR_EACH (variable, &cycle) {
    map_add(patcher->ir->scratch, &patcher->cyclic, KEY(*variable));
    PUSH(patcher->ir->scratch, &pending, *variable);
  }
  while (pending.count) {
    FOR_EACH_USE (use, POP(&pending)) {
      Value user = LLVMGetUser(use);
      if (is_constant_value(user) && !LLVMIsAGlobalValue(user) &&
          map_add(patcher->ir->scratch, &patcher->cyclic, KEY(user)))
        PUSH(patcher->ir->scratch, &pending, user);
    }
  }
}

// The constant with zeros in place of what is stored. Its type's nesting has been bounded.
static Value without_addresses(Patcher *patcher, Value constant, uint64_t offset) {
  Ir *ir = patcher->ir;
  Type type = type_of(constant);
  if (!map_get(&patcher->cyclic, KEY(constant)).number)
    return constant;
  if (!is_aggregate(type)) {
    build_store(ir, constant, build_offset_by(ir, patcher->variable, offset),
                alignment_at(alignment_of(patcher->variable), offset));
    return LLVMConstNull(type);
  }
  Values members = operands_of(ir->scratch, constant, operand_count(constant));
  for (size_t i = 0; i < members.count; i++)
    members.items[i] =
        without_addresses(patcher, members.items[i], offset + member_offset(ir, type, i));
  return is_struct(type) ? LLVMConstNamedStruct(type, members.items, (unsigned)members.count)
                         : LLVMConstArray2(member_type(type, 0), members.items, members.count);
}

// Constant memory can't be written, even once.
static Value writable_variable(Program *program, Value variable) {
  Ir *ir = program->ir;
  LLVMSetGlobalConstant(variable, false);
  if (!alignment_of(variable))
    LLVMSetAlignment(variable, LLVMPreferredAlignmentOfGlobal(ir->layout, variable));
  if (address_space(variable) != SPACE_CONSTANT)
    return variable;
  input_load_all(program->input);
  Value twin =
      LLVMAddGlobalInAddressSpace(ir->module, LLVMGlobalGetValueType(variable), "", SPACE_GLOBAL);
  accessor_take_identity(twin, variable);
  LLVMSetInitializer(twin, LLVMGetInitializer(variable));
  LLVMReplaceAllUsesWith(variable, LLVMConstPointerCast(twin, type_of(variable)));
  accessor_erase_global(variable);
  return twin;
}

// A kernel gives local and thread-local memory its values, by stores.
static Values in_program_memory(Program *program, Values cycle) {
  Ir *ir = program->ir;
  Values variables = {0};
  FOR_EACH (variable, &cycle) {
    if (address_space(*variable) == SPACE_LOCAL || LLVMIsThreadLocal(*variable))
      continue;
    Type type = LLVMGlobalGetValueType(ir->at = *variable);
    ir_check_depth(ir, type_extent(ir, type).depth);
    ir->at = NULL;
    PUSH(ir->scratch, &variables, writable_variable(program, *variable));
  }
  return variables;
}

Value break_initializer_cycles(Program *program) {
  Ir *ir = program->ir;
  Cycles cycles = initializer_cycles(ir);
  Value function = NULL;
  FOR_EACH (cycle, &cycles) {
    Values variables = in_program_memory(program, *cycle);
    if (variables.count && !function) {
      function = add_internal_function(ir, "ferry.relocate",
                                       LLVMFunctionType(ir->void_type, NULL, 0, false));
      build_at_end(ir, add_block(ir, function));
    }
    Patcher patcher = {ir};
    mark_cyclic(&patcher, variables);
    FOR_EACH (variable, &variables) {
      patcher.variable = *variable;
      LLVMSetInitializer(*variable, without_addresses(&patcher, LLVMGetInitializer(*variable), 0));
    }
  }
  if (function)
    LLVMBuildRetVoid(ir->builder);
  return function;
}
