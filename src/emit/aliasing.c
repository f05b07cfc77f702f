// Scoped alias information, as SPV_INTEL_memory_access_aliasing has it.
#include "emit/decorations.h"
#include "mapping/decorations/decorations.h"

// Declares a list of scopes, a scope or a domain. Returns 0 for one that says nothing.
static Id declaration_of(Emitter *emitter, Value node, SpvOp opcode) {
  enum { SCOPE_DOMAIN = 1 };
  Arena *scratch = emitter->ir->scratch;
  Map *declarations = &emitter->decorator->alias_declarations;
  uint64_t key = KEY(node) + (opcode - SpvOpAliasDomainDeclINTEL);
  Id id = node ? (Id)map_get(declarations, key).number : 0;
  if (id || !node)
    return id;
  Values members = node_operands(scratch, node);
  Words *operands = scratch_words(emitter, members.count);
  if (opcode == SpvOpAliasScopeDeclINTEL && members.count > SCOPE_DOMAIN)
    add_word(operands,
             declaration_of(emitter, members.items[SCOPE_DOMAIN], SpvOpAliasDomainDeclINTEL));
  for (size_t i = 0; opcode == SpvOpAliasScopeListDeclINTEL && i < members.count; i++)
    add_word(operands, declaration_of(emitter, members.items[i], SpvOpAliasScopeDeclINTEL));
  FOR_EACH (member, operands)
    if (!*member)
      return 0;
  if ((!operands->count && opcode != SpvOpAliasDomainDeclINTEL) ||
      operands->count >= SPIRV_MOST_OPERAND_WORDS)
    return 0;
  Builder *builder = &emitter->builder;
  id = builder_new_id(builder);
  builder_write_result(builder, &builder->sections[SECTION_ALIASING], opcode, 0, id,
                       operands->items, operands->count);
  map_put_number(emitter->ir->arena, declarations, key, id);
  return id;
}

static Id scope_list(Emitter *emitter, Value instruction, size_t relation) {
  return declaration_of(emitter,
                        LLVMGetMetadata(instruction, emitter->decorator->alias_kinds[relation]),
                        SpvOpAliasScopeListDeclINTEL);
}

size_t add_alias_operands(Emitter *emitter, Value access, uint32_t *mask, uint32_t *end) {
  if (!emitter->decorator->has_aliasing || !LLVMHasMetadata(access))
    return 0;
  size_t count = 0;
  for (size_t i = 0; i < ALIAS_RELATION_COUNT; i++) {
    Id list = scope_list(emitter, access, i);
    if (list) {
      *mask |= alias_relations[i].mask;
      end[count++] = list;
    }
  }
  return count;
}

// Calls and atomics have no memory operands, and are decorated instead.
void decorate_aliasing(Emitter *emitter, Value instruction, Id id) {
  if (emitter->target->max_version < SPIRV_VERSION(1, 2) ||
      (LLVMIsALoadInst(instruction) &&
       LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic) ||
      LLVMIsAAtomicCmpXchgInst(instruction))
    return;
  for (size_t i = 0; i < ALIAS_RELATION_COUNT; i++) {
    Id list = scope_list(emitter, instruction, i);
    if (list)
      decorate_if_allowed(emitter, SpvOpDecorateId, WORDS(id, alias_relations[i].decoration, list));
  }
}
