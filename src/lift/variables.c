// Variables, and the linkage of variables and functions.
#include "lift/lifter.h"

static const Annotation *linkage_of(Lifter *lifter, uint32_t id, SpvLinkageType *type) {
  const Annotation *linkage = find_decoration(lifter, id, SpvDecorationLinkageAttributes);
  *type = linkage ? linkage->words[linkage->count - 1] : SpvLinkageTypeMax;
  return linkage;
}

void apply_linkage(Lifter *lifter, Value global, uint32_t id, bool is_defined) {
  SpvLinkageType type;
  const Annotation *linkage = linkage_of(lifter, id, &type);
  if (!linkage) {
    LLVMSetLinkage(global, LLVMInternalLinkage);
    PUSH(lifter->ir->arena, &lifter->local_names, id);
    return;
  }
  Slice name = slice_of((const char *)(linkage->words + 1));
  expect(lifter, !slice_starts_with(name, "llvm."), "names that start with 'llvm.' are LLVM's own");
  LLVMSetValueName2(global, name.start, name.length);
  expect(lifter, slice_equals(name_of(global), name), "two symbols are named '%.*s'",
         SLICE_FORMAT(name));
  if (is_defined && type != SpvLinkageTypeExport)
    LLVMSetLinkage(global, type == SpvLinkageTypeImport        ? LLVMAvailableExternallyLinkage
                           : type == SpvLinkageTypeLinkOnceODR ? LLVMLinkOnceODRLinkage
                                                               : LLVMWeakAnyLinkage);
}

static Value stack_variable(Lifter *lifter, Type type, Value initializer) {
  Ir *ir = lifter->ir;
  bool is_in_entry = lifter->frame.block == LLVMGetEntryBasicBlock(lifter->frame.function);
  Value slot = is_in_entry ? LLVMBuildAlloca(ir->builder, type, "") : build_entry_alloca(ir, type);
  unsigned alignment = decorated_alignment(lifter, lifter->at->result);
  if (alignment)
    LLVMSetAlignment(slot, alignment);
  if (initializer)
    build_store(ir, initializer, slot, LLVMGetAlignment(slot));
  return slot;
}

static Value global_variable(Lifter *lifter, Type type, Value initializer, unsigned space) {
  uint32_t id = lifter->at->result;
  SpvLinkageType linkage;
  linkage_of(lifter, id, &linkage);
  if (!initializer && linkage != SpvLinkageTypeImport)
    initializer = space == SPACE_LOCAL ? LLVMGetUndef(type) : LLVMConstNull(type);
  Value global = LLVMAddGlobalInAddressSpace(lifter->ir->module, type, "", space);
  LLVMSetInitializer(global, initializer);
  LLVMSetGlobalConstant(global, space == SPACE_CONSTANT ||
                                    find_decoration(lifter, id, SpvDecorationConstant));
  LLVMSetAlignment(global, decorated_alignment(lifter, id));
  apply_linkage(lifter, global, id, initializer != NULL);
  return global;
}

static Value builtin_variable(Lifter *lifter, const TypeInfo *pointer) {
  Definition *definition = definition_of(lifter, lifter->at->result);
  const Annotation *builtin = find_decoration(lifter, lifter->at->result, SpvDecorationBuiltIn);
  expect(lifter, builtin && !lifter->frame.function, "an input must be a built-in variable");
  expect(lifter, is_integer(lane_type(sized(lifter, pointer->element)->llvm)),
         "a built-in variable must hold integers");
  definition->type = pointer;
  definition->value = constant_i32(lifter->ir, builtin->words[1]);
  definition->kind = DEFINED_BUILTIN;
  return NULL;
}

// An untyped variable names its type after the storage class.
Value lift_variable(Lifter *lifter) {
  const TypeInfo *pointer = result_type(lifter);
  uint32_t storage = word_at(lifter, 0),
           initializer_at = lifter->at->opcode == SpvOpVariable ? 1 : 2;
  unsigned space = space_of_storage(lifter, storage);
  expect(lifter,
         pointer->opcode == SpvOpTypePointer && pointer->llvm == pointer_type(lifter->ir, space),
         "a variable's type must be a pointer to its storage class");
  if (initializer_at == 2) {
    TypeInfo *typed = NEW(lifter->ir->arena, TypeInfo);
    *typed = *pointer;
    typed->element = type_of(lifter, word_at(lifter, 1));
    pointer = typed;
  }
  if (storage == SpvStorageClassInput)
    return builtin_variable(lifter, pointer);
  Type type = sized(lifter, pointer->element)->llvm;
  Value initializer =
      initializer_at < lifter->at->count ? typed_at(lifter, initializer_at, type) : NULL;
  expect(lifter, (storage == SpvStorageClassFunction) == (lifter->frame.function != NULL),
         "variables are in a function if, and only if, their storage class is Function");
  return lifter->frame.function ? stack_variable(lifter, type, initializer)
                                : global_variable(lifter, type, initializer, space);
}
