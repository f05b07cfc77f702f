// llvm.trap ends the program, and SPIR-V can only return. So a function that may trap moves into a
// twin that takes the address of a flag. A trap sets the flag, and each caller that then finds it
// set returns too, up to the kernel. Only other modules still call the function itself.
#include "legalize/legalizer.h"
#include "mapping/builtins/operations.h"
#include "llvm/inline.h"
#include "llvm/metadata.h"
#include "llvm/signature.h"

#include <llvm-c/DebugInfo.h>

typedef struct {
  Legalizer *legalizer;
  Ir *ir;
  Map twins;   // of the functions that may trap
  Map flags;   // of each body: a twin's last parameter, or else a variable
  Map checked; // the set of calls after which the flag has to be looked at
} Traps;

Value build_any_return(Ir *ir, Value function) {
  Type result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  return LLVMBuildRet(ir->builder, result == ir->void_type ? NULL : LLVMGetUndef(result));
}

bool can_abort(const Legalizer *legalizer) {
  return target_prefers(legalizer->target, EXTENSION_KHR_abort);
}

void return_before(Legalizer *legalizer, Value instruction) {
  Block block = LLVMGetInstructionParent(instruction);
  accessor_split_block(instruction);
  Value branch = LLVMGetBasicBlockTerminator(block);
  build_before(legalizer->ir, branch);
  build_any_return(legalizer->ir, function_around(branch));
  LLVMInstructionEraseFromParent(branch);
}

// A function that should never return may now do so, and must not run into OpUnreachable.
Value lower_unreachable(Legalizer *legalizer, Value instruction) {
  Value previous = LLVMGetPreviousInstruction(instruction);
  if (!previous || !as_call(previous))
    return NULL;
  build_before(legalizer->ir, instruction);
  return build_any_return(legalizer->ir, function_around(instruction));
}

static Value declare_twin(Ir *ir, Value function) {
  static const Attribute kept[] = {ATTRIBUTE_ALWAYS_INLINE, ATTRIBUTE_NO_INLINE,
                                   ATTRIBUTE_CONVERGENT, ATTRIBUTE_NO_UNWIND};
  Type type = LLVMGlobalGetValueType(function);
  Types parameters = parameter_types(ir->scratch, type);
  PUSH(ir->scratch, &parameters, pointer_type(ir, SPACE_PRIVATE));
  Value twin = add_internal_function(
      ir, arena_format(ir->scratch, "%.*s.trapping", SLICE_FORMAT(name_of(function))),
      LLVMFunctionType(LLVMGetReturnType(type), parameters.items, (unsigned)parameters.count,
                       false));
  copy_parameter_attributes(ir, twin, function);
  for (size_t i = 0; i < COUNT_OF(kept); i++)
    if (function_attribute(ir, function, LLVMAttributeFunctionIndex, kept[i]))
      add_attribute(ir, twin, LLVMAttributeFunctionIndex, kept[i], 0);
  return twin;
}

// Other metadata describes the function to the outside, and so stays with it.
static void move_into_twin(Traps *traps, Value function) {
  Ir *ir = traps->ir;
  Value twin = declare_twin(ir, function);
  accessor_take_body(twin, function);
  if (LLVMGetSubprogram(function))
    LLVMSetSubprogram(twin, LLVMGetSubprogram(function));
  LLVMGlobalEraseMetadata(function, metadata_kind(ir, "dbg"));
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    LLVMReplaceAllUsesWith(LLVMGetParam(function, i), LLVMGetParam(twin, i));
  map_put(ir->scratch, &traps->twins, KEY(function), twin);
  map_put(ir->scratch, &traps->flags, KEY(twin), LLVMGetLastParam(twin));
}

static Value build_clear_flag(Ir *ir) {
  Value flag = LLVMBuildAlloca(ir->builder, ir->i32, "");
  LLVMBuildStore(ir->builder, constant_i32(ir, false), flag);
  return flag;
}

static Value flag_of(Traps *traps, Value function) {
  MapValue *flag = map_place(traps->ir->scratch, &traps->flags, KEY(function));
  if (!flag->pointer) {
    build_before(traps->ir, first_instruction(function));
    flag->pointer = build_clear_flag(traps->ir);
  }
  return flag->pointer;
}

static void set_flag_before(Traps *traps, Value trap) {
  Value flag = map_get(&traps->flags, KEY(function_around(trap))).pointer;
  build_before(traps->ir, trap);
  if (flag)
    LLVMBuildStore(traps->ir->builder, constant_i32(traps->ir, true), flag);
}

static void return_if_set(Ir *ir, Value flag, Value before) {
  Block block = LLVMGetInstructionParent(before), rest = accessor_split_block(before);
  Block stop = LLVMInsertBasicBlockInContext(ir->context, rest, "");
  Value branch = LLVMGetBasicBlockTerminator(block);
  build_before(ir, branch);
  Value is_set =
      build_compare_with(ir, LLVMIntNE, LLVMBuildLoad2(ir->builder, ir->i32, flag, ""), 0);
  LLVMBuildCondBr(ir->builder, is_set, stop, rest);
  LLVMInstructionEraseFromParent(branch);
  build_at_end(ir, stop);
  build_any_return(ir, function_around(before));
}

// Where `unreachable` follows the call, lower_unreachable returns anyway.
static void call_twin(Traps *traps, Value call, Value twin) {
  Ir *ir = traps->ir;
  Value flag = flag_of(traps, function_around(call)), next = next_in_block(call);
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  PUSH(ir->scratch, &arguments, flag);
  build_before(ir, call);
  Value twin_call = build_call(ir, twin, arguments.items, arguments.count);
  replace_instruction(ir, call, twin_call);
  if (!LLVMIsAUnreachableInst(next))
    map_add(ir->scratch, &traps->checked, KEY(twin_call));
}

// Last first, so that splitting a block moves each instruction once.
static void check_flags(Traps *traps, Value function) {
  Value twin = map_get(&traps->twins, KEY(function)).pointer, body = twin ? twin : function;
  Values instructions = instructions_of(traps->ir->scratch, body);
  while (instructions.count) {
    Value call = POP(&instructions);
    if (map_get(&traps->checked, KEY(call)).number)
      return_if_set(traps->ir, flag_of(traps, body), next_in_block(call));
  }
}

static void forward_to_twin(Ir *ir, Value function, Value twin) {
  build_at_end(ir, add_block(ir, function));
  Values arguments = parameters_of(ir->scratch, function);
  PUSH(ir->scratch, &arguments, build_clear_flag(ir));
  build_return(ir, build_call(ir, twin, arguments.items, arguments.count));
}

static void rewrite_calls(Traps *traps, Value function) {
  Value twin = map_get(&traps->twins, KEY(function)).pointer;
  Values calls = direct_calls(traps->legalizer, function);
  FOR_EACH (call, &calls) {
    if (twin)
      call_twin(traps, *call, twin);
    else
      set_flag_before(traps, *call);
  }
  if (twin)
    forward_to_twin(traps->ir, function, twin);
}

// The intrinsics, and then the functions that reach one.
static Functions trapping_functions(Legalizer *legalizer) {
  static const char *const names[] = {"llvm.trap", "llvm.ubsantrap"};
  Ir *ir = legalizer->ir;
  Functions functions = {0};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (LLVMGetNamedFunction(ir->module, names[i]))
      add_function(ir, &functions, LLVMGetNamedFunction(ir->module, names[i]));
  if (functions.list.count)
    input_load_all(legalizer->input);
  add_callers(legalizer, &functions);
  return functions;
}

static Functions synchronizing_functions(Legalizer *legalizer) {
  Ir *ir = legalizer->ir;
  Functions functions = {0};
  FOR_EACH_FUNCTION (function, ir->module) {
    Values calls = LLVMIsDeclaration(function) ? calls_of(ir->scratch, function) : (Values){0};
    FOR_EACH (call, &calls)
      if (is_work_group_call(legalizer->callees, *call))
        add_function(ir, &functions, function_around(*call));
  }
  add_callers(legalizer, &functions);
  return functions;
}

// merge_barriers needs all of a kernel's barriers in the kernel itself.
static void gather_barriers(Legalizer *legalizer, Functions trapping) {
  Ir *ir = legalizer->ir;
  Functions synchronizing = synchronizing_functions(legalizer);
  Inliner inliner = {ir, &synchronizing.set,
                     "a kernel that may trap can't reach a barrier through recursion"};
  Values kernels = {0};
  FOR_EACH (function, &synchronizing.list)
    if (is_kernel(*function) && map_get(&trapping.set, KEY(*function)).number)
      PUSH(ir->scratch, &kernels, uncalled_entry_point(legalizer, *function));
  FOR_EACH (kernel, &kernels)
    check_call_tree(&inliner, *kernel);
  FOR_EACH (kernel, &kernels) {
    inline_calls(&inliner, *kernel);
    map_add(ir->arena, &legalizer->meeting_kernels, KEY(*kernel));
  }
  ir->function = ir->at = NULL;
}

void propagate_traps(Program *program) {
  Legalizer *legalizer = program->legalizer;
  if (can_abort(legalizer))
    return;
  Functions trapping = trapping_functions(legalizer);
  if (trapping.list.count && target_writes_spirv(legalizer->target)) {
    gather_barriers(legalizer, trapping);
    trapping = trapping_functions(legalizer);
  }
  Traps traps = {legalizer, legalizer->ir};
  FOR_EACH (function, &trapping.list)
    if (!LLVMIsDeclaration(*function) && direct_calls(legalizer, *function).count)
      move_into_twin(&traps, *function);
  FOR_EACH (function, &trapping.list)
    rewrite_calls(&traps, *function);
  FOR_EACH (function, &trapping.list)
    check_flags(&traps, *function);
}
