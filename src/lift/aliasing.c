// The scopes of SPV_INTEL_memory_access_aliasing, each made when it is first used.
#include "lift/budget.h"
#include "lift/decorations.h"
#include "mapping/decorations/decorations.h"

static Value declared_node(Lifter *lifter, uint32_t id, SpvOp opcode) {
  const Ir *ir = lifter->ir;
  Definition *definition = definition_of(lifter, id);
  expect(lifter, defining_opcode(lifter, id) == opcode, "%%%u is not the result of Op%s", id,
         spirv_find(&spirv_instructions, opcode)->name);
  Instruction declaration = parser_decode(lifter->parser, definition->offset);
  if (opcode == SpvOpAliasScopeListDeclINTEL) // LLVM verifies a list at each use
    spend(lifter, declaration.count / 4);
  if (definition->value)
    return definition->value;
  if (opcode == SpvOpAliasDomainDeclINTEL)
    return definition->value = make_distinct_node(ir, NULL, 0);
  if (opcode == SpvOpAliasScopeDeclINTEL)
    return definition->value = make_distinct_node(
               ir,
               VALUES(declared_node(lifter, declaration.operands[0], SpvOpAliasDomainDeclINTEL)));
  Values scopes = {0};
  for (uint32_t i = 0; i < declaration.count; i++)
    PUSH(ir->scratch, &scopes,
         declared_node(lifter, declaration.operands[i], SpvOpAliasScopeDeclINTEL));
  return definition->value = make_node(ir, scopes.items, scopes.count);
}

void attach_scopes(Lifter *lifter, Value instruction, const char *key, uint32_t list) {
  attach_node(lifter->ir, instruction, key,
              declared_node(lifter, list, SpvOpAliasScopeListDeclINTEL));
}
