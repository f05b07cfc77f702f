// Variables that only a kernel can provide: those of each work-item, and local memory whose size is
// given at launch. The kernel passes their address down to the functions that use them.
#include "legalize/legalizer.h"
#include "llvm/references.h"
#include "llvm/signature.h"

typedef struct {
  Legalizer *legalizer;
  Ir *ir;
  const char *what;
  Values variables;
  uint64_t *offsets; // in one block of memory
  uint64_t size;
  unsigned alignment, space;
  Map blocks; // the block's address in each function
} Implicit;

static Functions functions_needing(Implicit *implicit) {
  Ir *ir = implicit->ir;
  Functions functions = {0};
  FOR_EACH (variable, &implicit->variables) {
    accessor_expand_constant_users(*variable);
    Values users = final_users(ir->scratch, *variable);
    FOR_EACH (user, &users) {
      if (LLVMIsAInstruction(*user))
        add_function(ir, &functions, function_around(*user));
      else if (!slice_starts_with(name_of(ir->at = *user), "llvm."))
        ir_refuse(ir, "an initializer can't hold the address of %s", implicit->what);
    }
  }
  ir->at = NULL;
  add_callers(implicit->legalizer, &functions);
  return functions;
}

static Value with_last_parameter(const Implicit *implicit, Value function) {
  Ir *ir = implicit->ir;
  Type type = LLVMGlobalGetValueType(function);
  Types types = parameter_types(ir->scratch, type);
  PUSH(ir->scratch, &types, pointer_type(ir, implicit->space));
  type = LLVMFunctionType(LLVMGetReturnType(type), types.items, (unsigned)types.count, false);
  function = retype_function(ir, function, type, (unsigned)types.count - 1);
  add_attribute(ir, function, (unsigned)types.count, ATTRIBUTE_ALIGN, implicit->alignment);
  return function;
}

static Value build_own_copies(const Implicit *implicit, Value kernel) {
  Ir *ir = implicit->ir;
  build_before(ir, first_code(kernel));
  Value block = build_entry_alloca(ir, LLVMArrayType2(ir->i8, implicit->size));
  LLVMSetAlignment(block, implicit->alignment);
  for (size_t i = 0; i < implicit->variables.count; i++) {
    Value initializer = LLVMGetInitializer(implicit->variables.items[i]);
    Value place = build_offset_by(ir, block, implicit->offsets[i]);
    unsigned alignment = alignment_at(implicit->alignment, implicit->offsets[i]);
    Value size = constant(ir->size_type, allocated_size(ir, type_of(initializer)));
    if (LLVMIsPoison(initializer))
      continue;
    if (!is_aggregate(type_of(initializer)))
      build_store(ir, initializer, place, alignment);
    else if (is_zero(initializer) || LLVMIsUndef(initializer))
      LLVMBuildMemSet(ir->builder, place, constant(ir->i8, 0), size, alignment);
    else
      LLVMBuildMemCpy(ir->builder, place, alignment,
                      add_constant_variable(ir, initializer, alignment), alignment, size);
  }
  return block;
}

// Another module couldn't pass the address, so a function that takes it is no export any more.
static void provide(Implicit *implicit, Values *functions) {
  Ir *ir = implicit->ir;
  bool has_kernel = false;
  FOR_EACH (function, functions)
    has_kernel |= is_kernel(*function);
  for (size_t i = 0; i < functions->count; i++) {
    Value function = ir->function = functions->items[i];
    if (is_kernel(function) && calls_of(ir->scratch, function).count)
      PUSH(ir->scratch, functions, uncalled_entry_point(implicit->legalizer, function));
    if ((!has_kernel && is_exported(function)) ||
        (implicit->legalizer->has_function_pointers && is_address_taken(function)))
      ir_refuse(ir, "only a kernel of the same module can provide %s; link the modules first",
                implicit->what);
    if (!is_kernel(function))
      LLVMSetLinkage(function, LLVMInternalLinkage);
    bool is_owner = is_kernel(function) && implicit->space == SPACE_PRIVATE;
    function = functions->items[i] = is_owner ? function : with_last_parameter(implicit, function);
    map_put(ir->scratch, &implicit->blocks, KEY(function),
            is_owner ? build_own_copies(implicit, function) : LLVMGetLastParam(function));
  }
}

static Value block_around(const Implicit *implicit, Value instruction) {
  return map_get(&implicit->blocks, KEY(function_around(instruction))).pointer;
}

static void pass_on(const Implicit *implicit, Value function) {
  Ir *ir = implicit->ir;
  Values calls = calls_of(ir->scratch, function);
  FOR_EACH (call, &calls) {
    unsigned count = LLVMGetNumArgOperands(*call);
    Values arguments = operands_of(ir->scratch, *call, count);
    ir_locate(ir, *call);
    if (!block_around(implicit, *call))
      refuse_call_type(ir, function);
    PUSH(ir->scratch, &arguments, block_around(implicit, *call));
    replace_call(ir, *call, arguments, count);
  }
}

static void replace_variable(const Implicit *implicit, Value variable, uint64_t offset) {
  Ir *ir = implicit->ir;
  Map addresses = {0};
  Values users = users_of(ir->scratch, variable), made = {0};
  FOR_EACH (user, &users) {
    if (!LLVMIsAInstruction(*user))
      continue;
    MapValue *address = map_place(ir->scratch, &addresses, KEY(function_around(*user)));
    if (!address->pointer) {
      Value block = block_around(implicit, *user), bytes = constant(ir->size_type, offset);
      build_before(ir, first_code(function_around(*user)));
      address->pointer = LLVMBuildGEP2(ir->builder, ir->i8, block, &bytes, 1, "");
      accessor_set_type(address->pointer, type_of(variable));
      PUSH(ir->scratch, &made, address->pointer);
    }
    replace_operand(*user, variable, address->pointer);
  }
  FOR_EACH (address, &made)
    if (address_space(variable) != implicit->space)
      move_to_private(ir, *address, "a thread-local variable is");
  LLVMReplaceAllUsesWith(variable, LLVMGetPoison(type_of(variable)));
  accessor_erase_global(variable);
}

static void pass_implicitly(Implicit *implicit) {
  Values functions = functions_needing(implicit).list;
  provide(implicit, &functions);
  FOR_EACH (function, &functions)
    if (!is_kernel(*function))
      pass_on(implicit, *function);
  for (size_t i = 0; i < implicit->variables.count; i++)
    replace_variable(implicit, implicit->variables.items[i], implicit->offsets[i]);
}

// All local memory without a size starts at one address, and so takes no room here.
static Implicit gather(Program *program, bool (*is_wanted)(Value), const char *what,
                       unsigned space) {
  Ir *ir = program->ir;
  Implicit implicit = {program->legalizer, ir, what, .alignment = 1, .space = space};
  FOR_EACH_GLOBAL (variable, ir->module)
    if (is_wanted(variable))
      PUSH(ir->scratch, &implicit.variables, variable);
  implicit.offsets = NEW_ARRAY(ir->scratch, uint64_t, implicit.variables.count);
  for (size_t i = 0; i < implicit.variables.count; i++) {
    input_load_all(program->input);
    Value variable = ir->at = implicit.variables.items[i];
    if (space == SPACE_PRIVATE && LLVMIsDeclaration(variable))
      ir_refuse(ir, "a thread-local variable must be defined in the module that uses it");
    illegalities_of(program->legalizer, LLVMGlobalGetValueType(variable));
    unsigned alignment = LLVMPreferredAlignmentOfGlobal(ir->layout, variable);
    implicit.alignment = MAX(implicit.alignment, alignment);
    implicit.offsets[i] = (implicit.size + alignment - 1) / alignment * alignment;
    implicit.size = implicit.offsets[i] + allocated_size(ir, LLVMGlobalGetValueType(variable));
  }
  return implicit;
}

static bool is_thread_local(Value variable) {
  return LLVMIsThreadLocal(variable);
}

static void remove_address_calls(Ir *ir) {
  FOR_EACH_FUNCTION (function, ir->module) {
    if (!slice_is(intrinsic_name(function), "threadlocal.address"))
      continue;
    Values calls = calls_of(ir->scratch, function);
    FOR_EACH (call, &calls)
      replace_instruction(ir, *call, operand(*call, 0));
  }
}

void provide_thread_locals(Program *program) {
  Implicit implicit = gather(program, is_thread_local, "a thread-local variable", SPACE_PRIVATE);
  if (!implicit.variables.count)
    return;
  remove_address_calls(program->ir);
  pass_implicitly(&implicit);
}

void provide_launch_memory(Program *program) {
  Implicit implicit = gather(program, is_launch_memory, "local memory without a size", SPACE_LOCAL);
  pass_implicitly(&implicit);
}
