// Variables, and the linkage of variables and functions.
#include "lift/budget.h"
#include "lift/globals.h"
#include "lift/handlers.h"
#include "lift/properties.h"
#include "mapping/decorations/decorations.h"

static SpvLinkageType linkage_type(const Annotation *linkage) {
  return linkage ? linkage->words[linkage->count - 1] : SpvLinkageTypeMax;
}

void apply_linkage(Lifter *lifter, Value global, uint32_t id, bool is_defined) {
  const Annotation *linkage = find_decoration(lifter, id, SpvDecorationLinkageAttributes);
  SpvLinkageType type = linkage_type(linkage);
  if (!linkage) {
    LLVMSetLinkage(global, LLVMInternalLinkage);
    PUSH(lifter->ir->arena, &lifter->local_names, id);
    return;
  }
  Slice name = linkage_name(linkage);
  bool is_foreign =
      LLVMIsAFunction(global) && !is_defined && !LLVMLookupIntrinsicID(name.start, name.length);
  expect(lifter, !slice_starts_with(name, "llvm.") || is_foreign,
         "names that start with 'llvm.' are LLVM's own");
  lifter->imports_intrinsics |= slice_starts_with(name, "llvm.");
  LLVMSetValueName2(global, name.start, name.length);
  expect(lifter, slice_equals(name_of(global), name), "two symbols are named '%.*s'",
         SLICE_FORMAT(name));
  // Other modules may import a LinkOnceODR definition, and LLVM discards an unused linkonce_odr.
  if (is_defined && type != SpvLinkageTypeExport)
    LLVMSetLinkage(global, type == SpvLinkageTypeImport        ? LLVMAvailableExternallyLinkage
                           : type == SpvLinkageTypeLinkOnceODR ? LLVMWeakODRLinkage
                                                               : LLVMWeakAnyLinkage);
}

Value add_appending_array(const Ir *ir, const char *name, Values entries) {
  if (!entries.count)
    return NULL;
  Value array = LLVMConstArray2(type_of(entries.items[0]), entries.items, entries.count);
  Value list = LLVMAddGlobal(ir->module, type_of(array), name);
  LLVMSetInitializer(list, array);
  LLVMSetLinkage(list, LLVMAppendingLinkage);
  return list;
}

// A bit each for reading and writing. The draft's decoration counts as both.
static uint32_t host_access(Lifter *lifter, uint32_t id) {
  const Annotation *access = find_decoration(lifter, id, SpvDecorationHostAccessINTEL);
  if (access)
    return access->words[1];
  return find_decoration(lifter, id, SpvDecorationDraftHostAccessINTEL)
             ? SpvHostAccessQualifierReadWriteINTEL
             : SpvHostAccessQualifierNoneINTEL;
}

// UniformConstant is read-only to kernels alone. Unless a variable there is also decorated
// Constant, whoever knows its name may fill it.
static void set_mutability(Lifter *lifter, Value global, uint32_t id) {
  bool is_read_only = address_space(global) == SPACE_CONSTANT;
  bool is_constant = find_decoration(lifter, id, SpvDecorationConstant);
  bool is_named = find_decoration(lifter, id, SpvDecorationLinkageAttributes);
  LLVMSetGlobalConstant(global, is_read_only || is_constant);
  LLVMSetExternallyInitialized(global,
                               LLVMGetInitializer(global) &&
                                   ((is_read_only && is_named && !is_constant) ||
                                    host_access(lifter, id) & SpvHostAccessQualifierWriteINTEL));
}

static Value stack_variable(Lifter *lifter, Type type, Value initializer) {
  Ir *ir = lifter->ir;
  bool is_in_entry = lifter->frame.block == LLVMGetEntryBasicBlock(lifter->frame.function);
  Value slot = is_in_entry ? LLVMBuildAlloca(ir->builder, type, "") : build_entry_alloca(ir, type);
  unsigned alignment = decorated_alignment(lifter, lifter->at->result);
  if (alignment)
    LLVMSetAlignment(slot, alignment);
  if (initializer)
    build_store(ir, initializer, slot, alignment_of(slot));
  return slot;
}

static Value specialized_array(Lifter *lifter, const TypeInfo *array) {
  Value length = value_of(lifter, array->computed_length);
  Value slot = LLVMBuildArrayAlloca(lifter->ir->builder, array->element->llvm, length, "");
  unsigned alignment = decorated_alignment(lifter, lifter->at->result);
  if (alignment)
    LLVMSetAlignment(slot, alignment);
  return slot;
}

static Value global_variable(Lifter *lifter, const TypeInfo *held, Value initializer,
                             unsigned space) {
  Type type = held->llvm;
  uint32_t id = lifter->at->result;
  SpvLinkageType linkage =
      linkage_type(find_decoration(lifter, id, SpvDecorationLinkageAttributes));
  if (!initializer && linkage != SpvLinkageTypeImport)
    initializer =
        space == SPACE_LOCAL || held->holds_image ? LLVMGetUndef(type) : LLVMConstNull(type);
  Value global = LLVMAddGlobalInAddressSpace(lifter->ir->module, type, "", space);
  LLVMSetInitializer(global, initializer);
  // LLVM folds the low bits of an address by its alignment, which an AlignmentId may give later.
  bool is_pending = find_decoration(lifter, id, SpvDecorationAlignmentId);
  LLVMSetAlignment(global, is_pending ? 1 : decorated_alignment(lifter, id));
  set_mutability(lifter, global, id);
  apply_linkage(lifter, global, id, initializer != NULL);
  lift_properties(lifter, ON_VARIABLE, global, 0, id);
  if (definition_of(lifter, id)->annotations)
    PUSH(lifter->ir->arena, &lifter->decorated_variables, id);
  return global;
}

// An AlignmentId may name a constant that comes after the variable.
void align_variables(Lifter *lifter) {
  FOR_EACH (id, &lifter->decorated_variables) {
    const Definition *definition = definition_of(lifter, *id);
    move_to(lifter, definition->offset);
    LLVMSetAlignment(definition->value, decorated_alignment(lifter, *id));
  }
}

// The optimizer would remove a variable without linkage that only the host reads. LLVM's list of
// what to keep takes only variables that have names.
void keep_host_variables(Lifter *lifter) {
  Ir *ir = lifter->ir;
  Values kept = {0};
  FOR_EACH (id, &lifter->decorated_variables) {
    Value global = definition_of(lifter, *id)->value;
    if (LLVMGetLinkage(global) != LLVMInternalLinkage || !host_access(lifter, *id))
      continue;
    if (!name_of(global).length)
      LLVMSetValueName2(global, "host_variable", strlen("host_variable"));
    PUSH(ir->scratch, &kept, LLVMConstPointerCast(global, pointer_type(ir, SPACE_GENERIC)));
  }
  Value list = add_appending_array(ir, "llvm.compiler.used", kept);
  if (list)
    LLVMSetSection(list, ANNOTATION_SECTION);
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
    TypeInfo *typed = arena_copy(lifter->ir->arena, pointer, sizeof *pointer);
    typed->element = type_info_of(lifter, word_at(lifter, 1));
    pointer = typed;
  }
  uint32_t initializer_id =
      initializer_at < lifter->at->count ? word_at(lifter, initializer_at) : 0;
  expect(lifter, (storage == SpvStorageClassFunction) == (lifter->frame.function != NULL),
         "variables are in a function if, and only if, their storage class is Function");
  if (lifter->frame.function && !initializer_id && pointer->element &&
      pointer->element->computed_length)
    return specialized_array(lifter, pointer->element);
  const TypeInfo *held = sized(lifter, pointer->element);
  Type type = held->llvm;
  if (!lifter->frame.function && define_input(lifter, pointer, initializer_id))
    return NULL;
  expect(lifter, storage != SpvStorageClassInput, "an input must be a built-in variable");
  Value initializer = initializer_id ? typed_at(lifter, initializer_at, type) : NULL;
  if (lifter->frame.function)
    return stack_variable(lifter, type, initializer);
  spend(lifter, definition_of(lifter, initializer_id)->parts / PARTS_PER_WORK);
  return global_variable(lifter, held, initializer, space);
}

// The runtime finds a pipe's packet size, packet alignment and capacity at its address.
Value lift_pipe_storage(Lifter *lifter) {
  Ir *ir = lifter->ir;
  expect(lifter, result_type(lifter)->opcode == SpvOpTypePipeStorage,
         "the constant's type is not pipe storage");
  Value fields[3];
  for (uint32_t i = 0; i < COUNT_OF(fields); i++)
    fields[i] = constant_i32(ir, word_at(lifter, i));
  Value contents = LLVMConstStructInContext(ir->context, fields, COUNT_OF(fields), false);
  Value global = LLVMAddGlobalInAddressSpace(ir->module, type_of(contents), "", SPACE_GLOBAL);
  LLVMSetInitializer(global, contents);
  apply_linkage(lifter, global, lifter->at->result, true);
  return global;
}
