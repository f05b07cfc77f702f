// Module-level variables, each defined when it is first needed and after those that it points to.
#include "emit/decorations.h"
#include "emit/logical.h"

Symbol *symbol_of(Emitter *emitter, Value global) {
  MapValue *place = map_place(emitter->ir->arena, &emitter->symbols, KEY(global));
  if (!place->pointer)
    place->pointer = NEW(emitter->ir->arena, Symbol);
  return place->pointer;
}

void note_use(Emitter *emitter, Symbol *symbol) {
  Symbol *user = emitter->body.symbol;
  if (symbol->last_user != user)
    PUSH(emitter->ir->arena, &user->uses, symbol);
  symbol->last_user = user;
}

static SpvLinkageType linkage_of(const Emitter *emitter, Value global) {
  LLVMLinkage linkage = LLVMGetLinkage(global);
  bool may_repeat = linkage == LLVMLinkOnceODRLinkage || linkage == LLVMWeakODRLinkage;
  if ((linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage) &&
      target_prefers(emitter->target, EXTENSION_AMD_weak_linkage))
    return SpvLinkageTypeWeakAMD;
  return may_repeat && target_allows(emitter->target, EXTENSION_KHR_linkonce_odr)
             ? SpvLinkageTypeLinkOnceODR
             : SpvLinkageTypeExport;
}

void emit_linkage(Emitter *emitter, Value global, Id id, bool is_import) {
  Slice name = name_of(global);
  slice_take(&name, "\1"); // LLVM's mark for a name that is final
  builder_name(&emitter->builder, id, name);
  if (!is_import && (has_local_linkage(global) || !name.length ||
                     LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage))
    return;
  if (memchr(name.start, '\0', name.length))
    ir_refuse(emitter->ir, "SPIR-V can't link by a name that holds a zero byte");
  builder_add_with_string(&emitter->builder, SECTION_DECORATIONS, SpvOpDecorate,
                          WORDS(id, SpvDecorationLinkageAttributes), name,
                          WORDS(is_import ? SpvLinkageTypeImport : linkage_of(emitter, global)));
}

// Intel's GPU compiler, at least in version 1.0.12504, reads an entry point's interface as if it
// were instructions, and passes over an id only if its upper half, the word count, is zero. So the
// first ids are kept for variables, however late in a large module they are first needed.
void reserve_variable_ids(Emitter *emitter) {
  enum { BUILT_IN_VARIABLES = 32 };
  Builder *builder = &emitter->builder;
  emitter->variable_ids.start = builder->bound;
  builder->bound += BUILT_IN_VARIABLES;
  FOR_EACH_GLOBAL (global, emitter->ir->module)
    builder->bound += builder->bound < UINT16_MAX;
  emitter->variable_ids.end = builder->bound;
}

static Id define_with_low_id(Emitter *emitter, Id type, const uint32_t *operands, size_t count) {
  Builder *builder = &emitter->builder;
  Span *left = &emitter->variable_ids;
  Id id = left->start < left->end ? (Id)left->start++ : builder_new_id(builder);
  builder_write_result(builder, &builder->sections[SECTION_GLOBALS], SpvOpVariable, type, id,
                       operands, count);
  return id;
}

Symbol *builtin_variable(Emitter *emitter, SpvBuiltIn builtin, Type type) {
  Builder *builder = &emitter->builder;
  Id pointer = pointer_type_id(emitter, SpvStorageClassInput, type_id(emitter, type));
  // A pixel shader's integers have to be flat, and no other stage's may be.
  bool is_flat = emitter->body.entry && emitter->body.entry->stage == SpvExecutionModelFragment;
  MapValue *place = map_place(emitter->ir->arena, &emitter->builtin_variables,
                              PAIR_KEY(2 * builtin + is_flat, pointer));
  if (place->pointer)
    return place->pointer;
  Symbol *symbol = place->pointer = NEW(emitter->ir->arena, Symbol);
  Id id = define_with_low_id(emitter, pointer, WORDS(SpvStorageClassInput));
  *symbol = (Symbol){.self = {id, pointer}, .is_variable = true};
  const char *name = spirv_enumerant(KIND_BuiltIn, builtin)->name;
  builder_name(builder, id, slice_of(JOIN(emitter->ir->scratch, "__spirv_BuiltIn", name)));
  builder_decorate(builder, id, WORDS(SpvDecorationBuiltIn, builtin));
  if (emitter->target->takes_annotations || is_flat)
    builder_decorate(builder, id, WORDS(is_flat ? SpvDecorationFlat : SpvDecorationConstant));
  return symbol;
}

// No variable can be private to a function or generic, so those go to constant or global memory.
// The front end has left a private one only if no pointer has to hold its address.
static SpvStorageClass storage_of_variable(Emitter *emitter, Value global) {
  unsigned space = address_space(global);
  // Consumers fold loads from constant memory into its initializer.
  if (space == SPACE_CONSTANT && LLVMIsExternallyInitialized(global) && !has_local_linkage(global))
    return SpvStorageClassCrossWorkgroup;
  if (space != SPACE_PRIVATE && space != SPACE_GENERIC)
    return storage_of_space(emitter, space);
  return space == SPACE_PRIVATE && never_changes(global) ? SpvStorageClassUniformConstant
                                                         : SpvStorageClassCrossWorkgroup;
}

static void define_variable(Emitter *emitter, Value global, Symbol *symbol) {
  Builder *builder = &emitter->builder;
  SpvStorageClass storage = storage_of_variable(emitter, global);
  if (storage == SpvStorageClassInput && !LLVMIsDeclaration(global))
    ir_refuse(emitter->ir, "a module can't define a variable in the address space of inputs");
  Id type = pointer_type_id(emitter, storage, type_id(emitter, LLVMGlobalGetValueType(global)));
  Value initializer = LLVMGetInitializer(global);
  uint32_t operands[2] = {storage};
  // Constant memory can't go without an initializer.
  if (initializer && LLVMIsUndef(initializer))
    initializer =
        storage == SpvStorageClassUniformConstant ? LLVMConstNull(type_of(initializer)) : NULL;
  if (initializer) {
    Body outer = emitter->body;
    emitter->body = (Body){.symbol = symbol};
    operands[1] = plain_id_of(emitter, initializer);
    emitter->body = outer;
  }
  Id id = define_with_low_id(emitter, type, operands, initializer ? 2 : 1);
  symbol->self = (Operand){id, type};
  symbol->is_variable = true;
  emit_linkage(emitter, global, id, LLVMIsDeclaration(global));
  if (never_changes(global))
    builder_decorate(builder, id, WORDS(SpvDecorationConstant));
  if (alignment_of(global))
    builder_decorate(builder, id, WORDS(SpvDecorationAlignment, alignment_of(global)));
  decorate_global(emitter, global, id);
}

// Pushes the variables that an initializer points to and that have yet to be defined.
static void push_targets(Emitter *emitter, Value initializer, Values *stack) {
  Values pending = {0};
  Map seen = {0};
  PUSH(emitter->ir->scratch, &pending, initializer);
  while (pending.count) {
    Value constant = POP(&pending);
    if (LLVMIsAGlobalVariable(constant) && !symbol_of(emitter, constant)->self.id) {
      if (symbol_of(emitter, constant)->is_started)
        ir_refuse(emitter->ir, "the initializer leads back to its own variable");
      PUSH(emitter->ir->scratch, stack, constant);
    }
    for (unsigned i = 0; !LLVMIsAGlobalValue(constant) && i < operand_count(constant); i++)
      if (map_add(emitter->ir->scratch, &seen, KEY(operand(constant, i))))
        PUSH(emitter->ir->scratch, &pending, operand(constant, i));
  }
}

Symbol *variable_symbol(Emitter *emitter, Value global) {
  Symbol *wanted = symbol_of(emitter, global);
  if (wanted->self.id)
    return wanted;
  if (is_logical(emitter->target, address_space(global))) {
    wanted->self = define_logical_variable(emitter, global);
    wanted->is_variable = true;
    return wanted;
  }
  const SpirvEntry *builtin = builtin_variable_named(name_of(global));
  if (builtin)
    return builtin_variable(emitter, builtin->value, LLVMGlobalGetValueType(global));

  Value at = emitter->ir->at;
  Values stack = {0};
  PUSH(emitter->ir->scratch, &stack, global);
  while (stack.count) {
    Value next = emitter->ir->at = LAST(&stack);
    Symbol *symbol = symbol_of(emitter, next);
    if (!symbol->is_started && LLVMGetInitializer(next)) {
      symbol->is_started = true;
      push_targets(emitter, LLVMGetInitializer(next), &stack);
      continue;
    }
    if (!symbol->self.id)
      define_variable(emitter, next, symbol);
    stack.count--;
  }
  emitter->ir->at = at;
  return wanted;
}
