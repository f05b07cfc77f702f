// The order of work. A survey finds where each id is defined; then come the module-level
// instructions, the functions' declarations, the entry points, and each body in turn.
#include "lift/budget.h"
#include "lift/debug/debug.h"
#include "lift/decorations.h"
#include "lift/functions.h"
#include "lift/globals.h"
#include "lift/handlers.h"
#include "lift/properties.h"
#include "llvm/input.h"
#include "llvm/signature.h"

#include <llvm-c/Analysis.h>

// An id that is named twice as an entry point counts as called, which gives each its own kernel.
static void note_reference(Lifter *lifter, const Instruction *at, Map *entered) {
  if (at->opcode == SpvOpFunctionCall || at->opcode == SpvOpConstantFunctionPointerINTEL)
    definition_of(lifter, at->operands[0])->is_called = true;
  else if (at->opcode == SpvOpEntryPoint &&
           !map_add(lifter->ir->scratch, entered, id_key(lifter->parser, at->operands[1])))
    definition_of(lifter, at->operands[1])->is_called = true;
}

// Returns the offset of OpMemoryModel.
static uint32_t survey(Lifter *lifter) {
  Parser *parser = lifter->parser;
  uint32_t memory_model = 0;
  bool is_in_function = false;
  Map entered = {0};
  lifter->globals_end = parser->count;
  for (Instruction *at = &parser->at; parser_next(parser, at);) {
    uint32_t offset = at->offset;
    if (at->result) {
      Definition *definition = definition_of(lifter, at->result);
      expect(lifter, !definition->offset, "%%%u is defined twice", at->result);
      definition->offset = offset;
    }
    note_reference(lifter, at, &entered);
    if (at->opcode == SpvOpMemoryModel)
      memory_model = offset;
    if (at->opcode == SpvOpFunction) {
      expect(lifter, !is_in_function, "the function before this one has no end");
      lifter->globals_end = MIN(lifter->globals_end, offset);
      PUSH(lifter->ir->arena, &lifter->function_offsets, offset);
    }
    expect(lifter,
           is_in_function || offset <= lifter->globals_end || at->opcode == SpvOpFunction ||
               at->opcode == SpvOpLine || at->opcode == SpvOpNoLine || at->opcode == SpvOpExtInst,
           "the instruction is between functions");
    is_in_function =
        at->opcode == SpvOpFunction || (is_in_function && at->opcode != SpvOpFunctionEnd);
  }
  expect(lifter, memory_model, "the module has no OpMemoryModel");
  return memory_model;
}

static void set_target(Lifter *lifter) {
  uint32_t addressing = word_at(lifter, 0);
  if (addressing != SpvAddressingModelPhysical32 && addressing != SpvAddressingModelPhysical64)
    refuse(lifter, "the module has logical addressing, as a shader does; only kernels can be read");
  bool is_64 = addressing == SpvAddressingModelPhysical64;
  LLVMSetTarget(lifter->ir->module, is_64 ? "spir64-unknown-unknown" : "spir-unknown-unknown");
  ir_set_layout(lifter->ir, standard_layout(is_64 ? 64 : 32));
}

// The translator exports each kernel's code under the kernel's own name, which the kernel keeps.
static void link_function(Lifter *lifter, uint32_t offset) {
  uint32_t id = move_to(lifter, offset)->result;
  Value function = function_of(lifter, id);
  const Annotation *linkage = find_decoration(lifter, id, SpvDecorationLinkageAttributes);
  Value namesake =
      linkage ? LLVMGetNamedFunction(lifter->ir->module, linkage_name(linkage).start) : NULL;
  bool is_defined = has_body(lifter);
  expect(lifter, is_defined || (linkage && !is_kernel(function)),
         "the function has no body, and isn't imported");
  if (LLVMGetIntrinsicID(function))
    return;
  lift_function_decorations(lifter, function, id);
  if (is_kernel(function))
    return;
  if (namesake && is_kernel(namesake) && is_defined) {
    LLVMSetLinkage(function, LLVMInternalLinkage);
    PUSH(lifter->ir->arena, &lifter->kernel_bodies, function);
  } else {
    apply_linkage(lifter, function, id, is_defined);
  }
  arena_reset(lifter->ir->scratch);
}

// `function` is NULL for the whole module. The verifier reports every error, and goes through all
// globals for each that it prints.
static _Noreturn void reject_malformed(Lifter *lifter, Value function, uint32_t words) {
  char *report = NULL;
  if ((uint64_t)words * lifter->dense_count < UINT64_C(1) << 30)
    report = function ? accessor_verify_function(function)
                      : accessor_verify_module(lifter->ir->module, NULL);
  reject(lifter, "the %s is malformed: %s", function ? "function" : "module",
         report ? verifier_summary(lifter->ir->job, report) : "LLVM's verifier rejects it");
}

void verify_function(Lifter *lifter) {
  const Frame *frame = &lifter->frame;
  if (LLVMVerifyFunction(frame->function, LLVMReturnStatusAction))
    reject_malformed(lifter, frame->function, frame->end - frame->start);
}

static void verify_module(Lifter *lifter, uint32_t words) {
  if (LLVMVerifyModule(lifter->ir->module, LLVMReturnStatusAction, NULL))
    reject_malformed(lifter, NULL, words);
}

static void renumber_spaces(Ir *ir, const SpaceMap *map) {
  unsigned stack = mapped_space(map, SPACE_PRIVATE);
  ir_set_layout(ir, arena_format(ir->arena, "%s-A%u-G%u", LLVMGetDataLayoutStr(ir->module), stack,
                                 mapped_space(map, SPACE_GLOBAL)));
  remap_spaces(&(Remapping){ir, *map, stack});
  for (Value function = LLVMGetFirstFunction(ir->module), next; function; function = next) {
    next = LLVMGetNextFunction(function);
    if (is_leftover(function) || (LLVMGetIntrinsicID(function) && !LLVMGetFirstUse(function)))
      LLVMDeleteFunction(function);
  }
}

void lift_module(Ir *ir, Parser *parser, const LiftOptions *options) {
  Lifter *lifter = NEW(ir->arena, Lifter);
  lifter->ir = ir;
  lifter->parser = parser;
  lifter->options = options;
  // A module may claim any bound, but can't define more ids than it has words.
  lifter->dense_count = MAX(MIN(parser->bound, parser->count), 1);
  lifter->dense = NEW_ARRAY(ir->arena, Definition, lifter->dense_count);
  start_budget(lifter);
  namer_init(&lifter->namer, ir, options->dialect, options->atomic_qualifier);
  lifter->namer.spaces = &options->spaces;
  index_specializations(lifter);
  move_to(lifter, survey(lifter));
  set_target(lifter);

  for (uint32_t offset = SPIRV_HEADER_WORDS; offset < lifter->globals_end;) {
    offset = join_continuations(lifter, instruction_end(parser, move_to(lifter, offset)));
    lift_instruction(lifter);
    arena_reset(ir->scratch);
  }
  align_variables(lifter);
  parser->at = (Instruction){0};
  check_specializations(lifter);
  verify_module(lifter, lifter->globals_end); // which has no bodies yet

  FOR_EACH (offset, &lifter->function_offsets) {
    function_of(lifter, move_to(lifter, *offset)->result);
    arena_reset(ir->scratch);
  }
  lift_global_decorations(lifter);
  lift_entry_points(lifter);
  FOR_EACH (offset, &lifter->function_offsets)
    link_function(lifter, *offset);
  FOR_EACH (offset, &lifter->function_offsets)
    lift_function(lifter, *offset);
  if (lifter->folding_function)
    LLVMDeleteFunction(lifter->folding_function);
  if (options->keeps_auxiliary_data)
    lift_auxiliary_data(lifter);
  if (lifter->debug)
    attach_debug_information(lifter);
  finish_annotations(lifter);
  FOR_EACH (function, &lifter->kernel_bodies)
    merge_into_kernel(*function);
  FOR_EACH (id, &lifter->local_names)
    give_name(lifter, definition_of(lifter, *id)->value, *id);
  keep_host_variables(lifter);
  describe_module(lifter);
  parser->at = (Instruction){0};
  // Some of LLVM's rules for them span functions, such as that none has its address taken.
  if (lifter->imports_intrinsics)
    verify_module(lifter, parser->count);
  if (options->spaces.count)
    renumber_spaces(ir, &options->spaces);
  // LLVM's writer, whose tables set the peak, can then use this memory.
  arena_release(ir->arena, lifter->dense, lifter->dense_count * sizeof(Definition));
}
