#include "link/reach.h"

#include "mapping/decorations/decorations.h"
#include "llvm/operators.h"

void add_reached(Arena *arena, Reach *reach, Value constant) {
  if ((LLVMIsAGlobalValue(constant) || operand_count(constant)) &&
      map_add(arena, &reach->reached, KEY(constant)))
    PUSH(arena, &reach->pending, constant);
}

static void add_operands(Arena *arena, Reach *reach, Value user) {
  for (unsigned i = 0, count = operand_count(user); i < count; i++) {
    Value used = operand(user, i);
    if (used && is_constant_value(used))
      add_reached(arena, reach, used);
  }
}

Value next_reached(Arena *arena, Reach *reach) {
  while (reach->pending.count) {
    Value constant = POP(&reach->pending);
    if (LLVMIsAGlobalValue(constant))
      return constant;
    add_operands(arena, reach, constant);
  }
  return NULL;
}

// The body that Ferry gives an operator new or delete calls a plainer one, which the program may
// define, in any module.
static void add_plainer_operator(Arena *arena, Reach *reach, Value declared) {
  const char *name = plainer_operator(arena, name_of(declared)).name;
  if (!name)
    return;
  LLVMModuleRef module = LLVMGetGlobalParent(declared);
  Value plainer = LLVMGetNamedFunction(module, name);
  add_reached(arena, reach,
              plainer ? plainer : LLVMAddFunction(module, name, LLVMGlobalGetValueType(declared)));
}

void follow_references(Arena *arena, Reach *reach, Value global) {
  add_operands(arena, reach, global);
  if (LLVMIsAFunction(global) && LLVMIsDeclaration(global))
    add_plainer_operator(arena, reach, global);
  if (LLVMIsAFunction(global))
    FOR_EACH_BLOCK (block, global)
      FOR_EACH_INSTRUCTION (instruction, block)
        add_operands(arena, reach, instruction);
}

Values globals_of(Arena *arena, LLVMModuleRef module) {
  Values globals = {0};
  FOR_EACH_FUNCTION (function, module)
    PUSH(arena, &globals, function);
  FOR_EACH_GLOBAL (variable, module)
    PUSH(arena, &globals, variable);
  for (Value alias = LLVMGetFirstGlobalAlias(module); alias; alias = LLVMGetNextGlobalAlias(alias))
    PUSH(arena, &globals, alias);
  for (Value ifunc = LLVMGetFirstGlobalIFunc(module); ifunc; ifunc = LLVMGetNextGlobalIFunc(ifunc))
    PUSH(arena, &globals, ifunc);
  return globals;
}

// ---- Roots -------------------------------------------------------------------------------------

static void add_if_defined(Arena *arena, Values *functions, Value global) {
  if (global && !LLVMIsDeclaration(global))
    PUSH(arena, functions, global);
}

Values entry_points_of(Arena *arena, LLVMModuleRef module, const Options *options) {
  Values found = {0};
  FOR_EACH_FUNCTION (function, module)
    if (has_kernel_convention(function) || accessor_string_attribute(function, "hlsl.shader"))
      add_if_defined(arena, &found, function);
  Values listed = named_nodes(&(Ir){.module = module}, arena, "opencl.kernels");
  FOR_EACH (node, &listed) {
    Values entry = node_operands(arena, *node);
    add_if_defined(arena, &found, entry.count ? LLVMIsAFunction(entry.items[0]) : NULL);
  }
  FOR_EACH_KERNEL_NAME(name, options) {
    add_if_defined(arena, &found, LLVMGetNamedFunction(module, name));
    add_if_defined(arena, &found, LLVMGetNamedGlobalAlias(module, name, strlen(name)));
  }
  return found;
}

// OpenCL gives a host no way to constant or local memory, and C++ none to a table of methods or to
// what a compiler may discard.
bool is_visible_to_host(Value global) {
  if (!LLVMIsAGlobalVariable(global) || LLVMIsDeclaration(global) || LLVMIsThreadLocal(global) ||
      slice_starts_with(name_of(global), "llvm."))
    return false;
  if (accessor_string_attribute(global, "sycl-unique-id"))
    return true;
  unsigned space = address_space(global);
  LLVMLinkage linkage = LLVMGetLinkage(global);
  if (has_local_linkage(global) || space == SPACE_LOCAL ||
      linkage == LLVMAvailableExternallyLinkage)
    return false;
  bool is_discardable = linkage == LLVMLinkOnceAnyLinkage || linkage == LLVMLinkOnceODRLinkage;
  return LLVMIsExternallyInitialized(global) ||
         (space != SPACE_CONSTANT && !is_discardable &&
          !(LLVMIsGlobalConstant(global) && LLVMGetUnnamedAddress(global)));
}

void add_roots(Arena *arena, Reach *reach, LLVMModuleRef module, const Options *options) {
  Values entry_points = entry_points_of(arena, module, options);
  FOR_EACH (entry_point, &entry_points)
    add_reached(arena, reach, *entry_point);
  FOR_EACH_GLOBAL (variable, module)
    if (is_visible_to_host(variable) ||
        slice_index_in(name_of(variable), "llvm.global_ctors llvm.global_dtors") >= 0)
      add_reached(arena, reach, variable);
}

// ---- Removing the rest -------------------------------------------------------------------------

// An annotation keeps nothing alive but its own text.
static void keep_annotations(Arena *arena, Reach *reach, LLVMModuleRef module) {
  Value list = LLVMGetNamedGlobal(module, GLOBAL_ANNOTATIONS);
  Value entries = list ? LLVMIsAConstantArray(LLVMGetInitializer(list)) : NULL;
  Values kept = {0};
  for (unsigned i = 0; entries && i < operand_count(entries); i++) {
    Value entry = operand(entries, i);
    if (operand_count(entry) && is_reached(reach, strip_pointer_casts(operand(entry, 0))))
      PUSH(arena, &kept, entry);
  }
  if (!kept.count)
    return;
  entries = LLVMConstArray2(type_of(kept.items[0]), kept.items, kept.count);
  Value twin = LLVMAddGlobalInAddressSpace(module, type_of(entries), "", address_space(list));
  accessor_take_identity(twin, list);
  LLVMSetInitializer(twin, entries);
  add_reached(arena, reach, twin);
  for (Value global; (global = next_reached(arena, reach));) {
    if (LLVMIsAFunction(global)) // an argument of an annotation, whose body hasn't been read
      make_declaration(global);
    follow_references(arena, reach, global);
  }
}

// The reader keeps a list of the intrinsics that it has upgraded, so those stay.
void remove_unreached(Arena *arena, Reach *reach, LLVMModuleRef module) {
  keep_annotations(arena, reach, module);
  Values globals = globals_of(arena, module), dead = {0};
  FOR_EACH (global, &globals)
    if (!is_reached(reach, *global) &&
        !(LLVMIsAFunction(*global) && slice_starts_with(name_of(*global), "llvm.")))
      PUSH(arena, &dead, *global);
  FOR_EACH (global, &dead) {
    if (LLVMIsAFunction(*global))
      accessor_drop_body(*global);
    else if (LLVMIsAGlobalVariable(*global))
      LLVMSetInitializer(*global, NULL);
    else
      LLVMSetOperand(*global, 0, LLVMGetPoison(type_of(*global)));
  }
  FOR_EACH (global, &dead)
    accessor_erase_global(*global);
}
