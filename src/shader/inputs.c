// Built-in variables that the module declares itself, as vk::ext_builtin_input does.
#include "decorations/decorations.h"
#include "shader/operations.h"

static const SpirvEntry *builtin_of(const Ir *ir, Value global) {
  Values listed = node_operands(ir->scratch, attached_node(ir, global, DECORATIONS_KEY));
  FOR_EACH (node, &listed) {
    Values fields = node_operands(ir->scratch, *node);
    if (node_number(fields, 0, 0) == SpvDecorationBuiltIn)
      return spirv_enumerant(KIND_BuiltIn, (uint32_t)node_number(fields, 1, SpvBuiltInMax));
  }
  return builtin_variable_named(name_of(global));
}

// Vulkan has every number of a compute shader in 32 bits.
static Value build_copy(Shader *shader, Value global, const SpirvEntry *builtin) {
  Ir *ir = shader->ir;
  Type type = LLVMGlobalGetValueType(global);
  if (!is_integer(lane_type(type)))
    ir_refuse(ir, "the built-in variable %s must be of integers", builtin->name);
  build_before(ir, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(ir->function)));
  Value slot = LLVMBuildAlloca(ir->builder, type, "");
  Value value = build_operation(shader, OPERATION_VARIABLE | builtin->value,
                                shaped_like(type, ir->i32), NULL, 0);
  LLVMBuildStore(ir->builder, build_resize(ir, value, type, false), slot);
  return LLVMBuildPointerCast(ir->builder, slot, LLVMTypeOf(global), "");
}

static void use_copies(Shader *shader, Value global, const SpirvEntry *builtin) {
  Ir *ir = shader->ir;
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
      copy->pointer = build_copy(shader, global, builtin);
    replace_operand(*user, global, copy->pointer);
  }
}

void copy_builtin_inputs(Shader *shader) {
  Ir *ir = shader->ir;
  FOR_EACH_GLOBAL (global, ir->module) {
    const SpirvEntry *builtin = LLVMIsDeclaration(global) ? builtin_of(ir, global) : NULL;
    if (builtin)
      use_copies(shader, global, builtin);
  }
  ir->function = ir->at = NULL;
}
