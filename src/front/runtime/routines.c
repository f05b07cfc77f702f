// Finds the routine for each declaration, and deals with those that end the program.
#include "front/runtime/routine.h"
#include "llvm/operators.h"
#include "llvm/references.h"
#include "llvm/signature.h"

static Value do_nothing(const Routine *routine) {
  return routine->result == routine->ir->void_type ? NULL : LLVMGetUndef(routine->result);
}

static Value end_program(const Routine *routine) {
  build_overloaded(routine->ir, "trap", NULL, 0, NULL, 0);
  return do_nothing(routine);
}

static const RoutineRow ending_routines = {
    "abort __assert_fail __assert_rtn __stack_chk_fail __cxa_pure_virtual __cxa_deleted_virtual "
    "_ZSt9terminatev _ZSt21__glibcxx_assert_failPKciS0_S0_",
    "*", end_program};

// An exception that nothing catches ends the program.
static const RoutineRow library_throw = {"", "*", end_program};

// The program's own operator that the library's would come to, or NULL. Drops what that one
// doesn't take from `arguments`.
static Value replaced_operator(Ir *ir, Slice name, Values *arguments) {
  for (PlainerOperator next; (next = plainer_operator(ir->scratch, name)).name;) {
    name = slice_of(next.name);
    if (next.drops_size && arguments->count > 1)
      arguments->items[1] = POP(arguments);
    Value function = LLVMGetNamedFunction(ir->module, next.name);
    if (function && !LLVMIsDeclaration(function))
      return function;
  }
  return NULL;
}

// Without a heap, a new that doesn't throw gives null, and only null is deleted. Virtual
// destructors and std::stable_sort name these.
static Value forward_operator(const Routine *routine) {
  Ir *ir = routine->ir;
  Values arguments = parameters_of(ir->scratch, routine->function);
  Value own = replaced_operator(ir, routine->name, &arguments);
  if (!own)
    return routine->result == ir->void_type ? NULL : LLVMConstNull(routine->result);
  Type type = type_of_call(ir, routine->result, arguments.items, arguments.count);
  if (!can_adapt_call(ir, type, routine->result != ir->void_type, own))
    ir_reject(ir, "'%s' doesn't have the type that its name says", name_of(own).start);
  return build_adapted_call(ir, own, arguments, routine->result);
}

static const RoutineRow heap_operator = {"", "*", forward_operator};

static bool is_heap_operator(Ir *ir, Value function) {
  Slice name = name_of(function);
  Type result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  if (slice_starts_with(name, "_ZdlPv") || slice_starts_with(name, "_ZdaPv"))
    return result == ir->void_type;
  return is_pointer(result) && plainer_operator(ir->scratch, name).name &&
         (slice_contains(name, "nothrow") || replaced_operator(ir, name, &(Values){0}));
}

static bool is_library_throw(Slice name) {
  uint32_t length;
  if (slice_index_in(name, "__cxa_bad_typeid __cxa_bad_cast __cxa_throw_bad_array_new_length") >= 0)
    return true;
  return slice_take(&name, "_ZSt") && slice_take_number(&name, &length) &&
         slice_starts_with(name, "__throw_");
}

static void check_no_throw(Program *program, Value function) {
  Slice name = name_of(function);
  if (slice_index_in(name, "__cxa_throw __cxa_rethrow _Unwind_RaiseException") < 0 &&
      !(program->catches_exceptions && is_library_throw(name)))
    return;
  input_load_all(program->input);
  Values users = final_users(program->ir->scratch, function);
  if (!users.count)
    return;
  ir_locate(program->ir, users.items[0]);
  ir_refuse(program->ir, "a device has no exceptions, and this throws one");
}

static bool has_form(const Ir *ir, char letter, Type type, Type first) {
  bool is_real = is_float(type) && lane_bits(ir, type) <= 64 && !is_kind(type, LLVMBFloatTypeKind);
  switch (letter) {
  case 'v':
    return type == ir->void_type;
  case 'i':
    return is_integer(type) && type != ir->i1;
  case 'p':
    return is_pointer(type);
  case 'f':
    return is_real;
  case 'h':
    return lane_bits(ir, type) == 16 && !is_vector(type);
  case '2':
    return is_float(first) && LLVMTypeIsSized(type) && !is_kind(type, LLVMScalableVectorTypeKind) &&
           allocated_size(ir, type) == 2 * allocated_size(ir, first);
  default:
    return type == first;
  }
}

static bool has_signature(const Ir *ir, Value function, const char *signature) {
  Type type = LLVMGlobalGetValueType(function);
  Types parameters = parameter_types(ir->scratch, type);
  if (*signature == '*' || LLVMIsFunctionVarArg(type) || strlen(signature) != parameters.count + 1)
    return *signature == '*';
  Type first = parameters.items[parameters.count > 1 && is_pointer(parameters.items[0])];
  for (size_t i = 0; i < parameters.count; i++)
    if (!has_form(ir, signature[i + 1], parameters.items[i], first))
      return false;
  return has_form(ir, *signature, LLVMGetReturnType(type), first);
}

static const RoutineRow *row_in(const Ir *ir, const RoutineRow *row, Value function, Slice name) {
  for (; row->names; row++)
    if (slice_index_in(name, row->names) >= 0 && has_signature(ir, function, row->signature))
      return row;
  return NULL;
}

static const RoutineRow *row_of(const Ir *ir, Value function, Slice *name) {
  static const RoutineRow *const tables[] = {string_routines, arithmetic_routines, complex_routines,
                                             math_routines};
  if (slice_starts_with(*name, "_Z") && !slice_starts_with(*name, "_ZSt"))
    return NULL;
  if (slice_index_in(*name, ending_routines.names) >= 0)
    return &ending_routines;
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    const RoutineRow *row = row_in(ir, tables[i], function, *name);
    if (row)
      return row;
  }
  if (is_library_throw(*name))
    return &library_throw;
  if (slice_is(*name, "lgammaf_r"))
    *name = slice_of("lgamma_r");
  else if (!slice_take_suffix(name, "f") && !slice_take_suffix(name, "l"))
    return NULL;
  return row_in(ir, math_routines, function, *name);
}

static void define_routine(Program *program, Value function, const RoutineRow *row, Slice name) {
  Ir *ir = program->ir;
  Values arguments = parameters_of(ir->scratch, function);
  Type type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMGlobalClearMetadata(function); // which may describe a declaration
  build_at_end(ir, add_block(ir, function));
  Value result = row->body(&(Routine){program, ir, function, arguments.items, arguments.count, type,
                                      name, row->variant});
  LLVMBuildRet(ir->builder, type == ir->void_type ? NULL : result);
  // A driver's optimizer knows these names, and may make such a loop a call of the function itself.
  set_name(function, JOIN(ir->scratch, "ferry.", name_of(function).start));
}

// Only dynamic_cast and catch look into the classes of type information, at exit there is one
// library, and std::nothrow is a tag.
static void define_placeholders(Ir *ir) {
  FOR_EACH_GLOBAL (variable, ir->module) {
    Slice name = name_of(variable);
    if (!LLVMIsDeclaration(variable) || !LLVMTypeIsSized(LLVMGlobalGetValueType(variable)) ||
        !(slice_starts_with(name, "_ZTVN10__cxxabiv1") ||
          slice_index_in(name, "__dso_handle _ZSt7nothrow") >= 0))
      continue;
    LLVMSetInitializer(variable, LLVMConstNull(LLVMGlobalGetValueType(variable)));
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    LLVMSetGlobalConstant(variable, true);
  }
}

void define_routines(Program *program) {
  Ir *ir = program->ir;
  bool is_whole = program->options->is_whole_program;
  if (is_whole)
    define_placeholders(ir);
  FOR_EACH_FUNCTION (function, ir->module) {
    Slice name = name_of(function);
    if (!LLVMIsDeclaration(function) || slice_starts_with(name, "llvm.") ||
        slice_starts_with(name, "__spirv_"))
      continue;
    check_no_throw(program, function);
    const RoutineRow *row =
        is_whole && is_heap_operator(ir, function) ? &heap_operator : row_of(ir, function, &name);
    if (row && (program->input->is_streamed || LLVMGetFirstUse(function)) &&
        classify(program->callees, function)->kind == CALLEE_FUNCTION)
      define_routine(program, function, row, name);
  }
}
