// Built-in variables that the module declares itself, as SYCL and vk::ext_builtin_input do.
#include "front/front.h"
#include "mapping/builtins/operations.h"
#include "mapping/decorations/decorations.h"

const SpirvEntry *builtin_of(const Ir *ir, Value global) {
  Values listed = node_operands(ir->scratch, attached_node(ir, global, DECORATIONS_KEY));
  FOR_EACH (node, &listed) {
    Values fields = node_operands(ir->scratch, *node);
    if (node_number(fields, 0, 0) == SpvDecorationBuiltIn)
      return spirv_enumerant(KIND_BuiltIn, (uint32_t)node_number(fields, 1, SpvBuiltInMax));
  }
  return builtin_variable_named(name_of(global));
}

static Value build_copy(Callees *callees, Value global, const SpirvEntry *builtin) {
  Ir *ir = callees->ir;
  Type type = LLVMGlobalGetValueType(global);
  if (!is_integer(lane_type(type)))
    ir_refuse(ir, "the built-in variable %s must be of integers", builtin->name);
  build_before(ir, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(ir->function)));
  Value slot = LLVMBuildAlloca(ir->builder, type, "");
  LLVMBuildStore(ir->builder,
                 build_operation(callees, OPERATION_VARIABLE | builtin->value, type, NULL, 0),
                 slot);
  return LLVMBuildPointerCast(ir->builder, slot, type_of(global), "");
}

static void use_copies(Callees *callees, Value global, const SpirvEntry *builtin) {
  Ir *ir = callees->ir;
  accessor_expand_constant_users(global);
  Values users = {0};
  FOR_EACH_USE (use, global)
    if (LLVMIsAInstruction(LLVMGetUser(use)))
      PUSH(ir->scratch, &users, LLVMGetUser(use));
  Map copies = {0}; // by function
  FOR_EACH (user, &users) {
    ir->function = function_around(ir->at = *user);
    MapValue *copy = map_place(ir->scratch, &copies, KEY(ir->function));
    if (!copy->pointer)
      copy->pointer = build_copy(callees, global, builtin);
    replace_operand(*user, global, copy->pointer);
  }
}

static bool is_usable(const Callees *callees, Value global, const SpirvEntry *builtin) {
  Type prescribed = builtin_variable_type(callees, builtin->value);
  return !is_logical(callees->target, address_space(global)) &&
         builtin_variable_named(name_of(global)) &&
         (!prescribed || prescribed == LLVMGlobalGetValueType(global));
}

void copy_builtin_inputs(Program *program) {
  Callees *callees = program->callees;
  Ir *ir = callees->ir;
  FOR_EACH_GLOBAL (global, ir->module) {
    const SpirvEntry *builtin = LLVMIsDeclaration(global) ? builtin_of(ir, global) : NULL;
    if (builtin && !is_usable(callees, global, builtin)) {
      input_load_all(program->input);
      use_copies(callees, global, builtin);
    }
  }
  ir->function = ir->at = NULL;
}
