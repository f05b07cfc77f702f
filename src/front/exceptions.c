// Nothing unwinds on a device. So an invoke is a call, unless the program expects to catch.
#include "front/front.h"
#include "llvm/build.h"

static bool rethrows(Block block) {
  FOR_EACH_INSTRUCTION (instruction, block)
    if ((as_call(instruction) || LLVMIsAInvokeInst(instruction)) &&
        slice_is(name_of(LLVMGetCalledValue(instruction)), "__cxa_rethrow"))
      return true;
  return false;
}

// Containers clean up by `catch (...) { ...; throw; }`, which lets no program go on.
static bool always_rethrows(Ir *ir, Block pad) {
  enum { MOST_BLOCKS = 64 };
  Blocks pending = {0};
  Map seen = {0};
  bool has_rethrow = false;
  for (Block block = pad; block; block = pending.count ? POP(&pending) : NULL) {
    Value end = LLVMGetBasicBlockTerminator(block);
    if (rethrows(block)) {
      has_rethrow = true;
      continue;
    }
    unsigned count = LLVMIsAInvokeInst(end) ? 1 : LLVMGetNumSuccessors(end);
    if (seen.count > MOST_BLOCKS || (!count && !LLVMIsAResumeInst(end)))
      return false;
    for (unsigned i = 0; i < count; i++)
      if (map_add(ir->scratch, &seen, KEY(LLVMGetSuccessor(end, i))))
        PUSH(ir->scratch, &pending, LLVMGetSuccessor(end, i));
  }
  return has_rethrow;
}

// clang's landing pad for `noexcept` catches everything, only to terminate.
static bool catches(Block block) {
  Value pad = NULL;
  FOR_EACH_INSTRUCTION (instruction, block) {
    Value callee = as_call(instruction) ? called_function(instruction) : NULL;
    if (callee && slice_index_in(name_of(callee), "__clang_call_terminate _ZSt9terminatev") >= 0)
      return false;
    if (LLVMIsACatchSwitchInst(instruction))
      return true;
    pad = pad ? pad : LLVMIsALandingPadInst(instruction);
  }
  for (unsigned i = 0; pad && i < LLVMGetNumClauses(pad); i++)
    if (is_pointer(type_of(LLVMGetClause(pad, i)))) // and no filter
      return true;
  return false;
}

static bool may_throw_elsewhere(const Ir *ir, Value invoke) {
  Value callee = called_function(invoke);
  return callee && LLVMIsDeclaration(callee) &&
         !call_attribute(ir, invoke, LLVMAttributeFunctionIndex, ATTRIBUTE_NO_UNWIND);
}

static void remove_invokes(Program *program, Value function) {
  Ir *ir = program->ir;
  input_load(program->input, ir->function = function);
  FOR_EACH_BLOCK (block, function) {
    Value invoke = ir->at = LLVMIsAInvokeInst(LLVMGetBasicBlockTerminator(block));
    if (!invoke)
      continue;
    if (catches(LLVMGetUnwindDest(invoke)) && !always_rethrows(ir, LLVMGetUnwindDest(invoke))) {
      program->catches_exceptions = true;
      if (may_throw_elsewhere(ir, invoke) && !program->options->is_whole_program &&
          classify(program->callees, called_function(invoke))->kind == CALLEE_FUNCTION)
        ir_refuse(ir, "a device has no exceptions, and this would catch one from another module");
    }
    ir->at = NULL;
    accessor_invoke_to_call(invoke);
  }
  accessor_remove_unreachable_blocks(function);
  LLVMSetPersonalityFn(function, NULL);
  program->had_invokes = true;
}

// Headers throw std::bad_variant_access and its like themselves, where other faults are calls of
// std::__throw_*. Making one has no effect, so the program may end where that starts.
static Value start_of_library_throw(Value call) {
  enum { OBJECT, TYPE };
  if (LLVMGetNumArgOperands(call) <= TYPE)
    return NULL;
  Slice type = name_of(strip_pointer_casts(operand(call, TYPE)));
  Value start = as_call(strip_pointer_casts(operand(call, OBJECT)));
  Value allocator = start ? called_function(start) : NULL;
  return slice_starts_with(type, "_ZTISt") && slice_contains(type, "bad_") && allocator &&
                 slice_is(name_of(allocator), "__cxa_allocate_exception")
             ? start
             : NULL;
}

static void trap_at_library_throws(Program *program) {
  Ir *ir = program->ir;
  Value thrower = LLVMGetNamedFunction(ir->module, "__cxa_throw");
  if (!thrower || !LLVMIsDeclaration(thrower) || program->catches_exceptions)
    return;
  input_load_all(program->input);
  Values calls = calls_of(ir->scratch, thrower), changed = {0};
  Map seen = {0};
  FOR_EACH (call, &calls) {
    Value start = start_of_library_throw(*call);
    if (!start)
      continue;
    Block block = LLVMGetInstructionParent(start);
    accessor_split_block(start);
    Value branch = LLVMGetBasicBlockTerminator(block);
    build_before(ir, branch);
    build_overloaded(ir, "trap", NULL, 0, NULL, 0);
    LLVMBuildUnreachable(ir->builder);
    LLVMInstructionEraseFromParent(branch);
    if (map_add(ir->scratch, &seen, KEY(function_around(start))))
      PUSH(ir->scratch, &changed, function_around(start));
  }
  FOR_EACH (function, &changed)
    accessor_remove_unreachable_blocks(*function);
  program->had_invokes |= changed.count > 0;
}

void remove_landing_pads(Program *program) {
  FOR_EACH_FUNCTION (function, program->ir->module)
    if (LLVMHasPersonalityFn(function))
      remove_invokes(program, function);
  trap_at_library_throws(program);
  program->callees->known = (Map){0}; // since pruning may follow
}
