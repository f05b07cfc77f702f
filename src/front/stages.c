// What only some stages can do: share memory in a workgroup, take derivatives, and discard.
#include "front/front.h"
#include "mapping/builtins/images.h"
#include "mapping/builtins/operations.h"
#include "llvm/references.h"

const char *stage_name(SpvExecutionModel stage) {
  return stage == SpvExecutionModelVertex     ? "vertex"
         : stage == SpvExecutionModelFragment ? "pixel"
                                              : "compute";
}

static _Noreturn void refuse_in_stage(Ir *ir, const EntryPoint *entry, const char *what) {
  ir_refuse(ir, "a %s shader has no %s", stage_name(entry->stage), what);
}

static bool is_of_subgroup(Operation variable) {
  return variable == VARIABLE(SubgroupSize) || variable == VARIABLE(SubgroupLocalInvocationId) ||
         (variable >= VARIABLE(SubgroupEqMask) && variable <= VARIABLE(SubgroupLtMask));
}

static bool needs_workgroup(Program *program, Value call, Operation operation) {
  if (operation_set(operation) == OPERATION_VARIABLE)
    return builtin_variable_type(program->callees, operation_number(operation)) &&
           !is_of_subgroup(operation);
  bool is_barrier = operation == OP(ControlBarrier) || operation == OP(MemoryBarrier);
  for (unsigned i = 0; is_barrier && i + 1 < LLVMGetNumArgOperands(call); i++)
    if (constant_or(operand(call, i), 0) == SpvScopeWorkgroup)
      return true;
  return false;
}

// HLSL's rule: a group of one dimension has its quads in a row, and any other has them in squares.
static void choose_quads(Ir *ir, EntryPoint *entry) {
  const uint32_t *size = entry->group_size;
  bool is_linear = size[1] == 1 && size[2] == 1;
  if (is_linear ? size[0] % 4 : (size[0] | size[1]) % 2)
    ir_refuse(
        ir,
        "a derivative needs a group whose first two sizes are even, or one row of a multiple of 4");
  entry->derivative_mode = is_linear ? SpvExecutionModeDerivativeGroupLinearKHR
                                     : SpvExecutionModeDerivativeGroupQuadsKHR;
}

typedef struct {
  Values discards;
  bool sees_neighbours;
} Survey;

static void check_call(Program *program, EntryPoint *entry, Survey *survey, Value call,
                       Operation operation) {
  Ir *ir = program->ir;
  bool discards = operation == OP(DemoteToHelperInvocation) || operation == OP(Kill) ||
                  operation == OP(TerminateInvocation);
  if (entry->stage != SpvExecutionModelGLCompute && needs_workgroup(program, call, operation))
    refuse_in_stage(ir, entry, "workgroup");
  if (entry->stage != SpvExecutionModelFragment &&
      (discards || operation == OP(IsHelperInvocationEXT)))
    refuse_in_stage(ir, entry, "pixel to discard");
  if (entry->stage == SpvExecutionModelVertex && takes_derivatives(operation))
    refuse_in_stage(ir, entry, "derivatives");
  if (entry->stage == SpvExecutionModelGLCompute && takes_derivatives(operation))
    choose_quads(ir, entry);
  if (operation == OP(DemoteToHelperInvocation))
    PUSH(ir->scratch, &survey->discards, call);
  survey->sees_neighbours |=
      takes_derivatives(operation) || operation == OP(IsHelperInvocationEXT) ||
      (operation >= OP(GroupNonUniformElect) && operation <= OP(GroupNonUniformQuadSwap));
}

// A discarded pixel goes on as a helper, for its neighbours' derivatives. Where nothing can tell,
// it may as well end, and then the device needs no extension.
static void settle_discards(Program *program, EntryPoint *entry, const Survey *survey) {
  Ir *ir = program->ir;
  entry->demotes = survey->discards.count &&
                   (survey->sees_neighbours || program->target->min_version >= SPIRV_VERSION(1, 6));
  FOR_EACH (discard, &survey->discards) {
    build_before(ir, *discard);
    if (!entry->demotes)
      replace_instruction(ir, *discard,
                          build_operation(program->callees, OP(Kill), ir->void_type, NULL, 0));
  }
}

static void check_workgroup_memory(Program *program, Value variable) {
  Ir *ir = program->ir;
  Values users = final_users(ir->scratch, variable);
  FOR_EACH (user, &users) {
    const EntryPoint *entry = LLVMIsAInstruction(*user)
                                  ? entry_point_of(&program->interface, function_around(*user))
                                  : NULL;
    if (entry && entry->stage != SpvExecutionModelGLCompute) {
      ir_locate(ir, *user);
      refuse_in_stage(ir, entry, "groupshared memory");
    }
  }
}

// Declarations are few, and most modules have none that matters here.
static bool depends_on_stage(Program *program) {
  FOR_EACH_FUNCTION (function, program->ir->module) {
    const EntryPoint *entry = entry_point_of(&program->interface, function);
    Operation operation =
        LLVMIsDeclaration(function) ? classify(program->callees, function)->operation : 0;
    if (entry ? entry->stage != SpvExecutionModelGLCompute
              : takes_derivatives(operation) || ends_invocation(operation) ||
                    operation == OP(DemoteToHelperInvocation) ||
                    operation == OP(IsHelperInvocationEXT))
      return true;
  }
  return false;
}

void check_stages(Program *program) {
  Ir *ir = program->ir;
  if (!depends_on_stage(program))
    return;
  FOR_EACH_GLOBAL (global, ir->module)
    if (address_space(global) == SPACE_LOCAL)
      check_workgroup_memory(program, global);
  FOR_EACH_FUNCTION (function, ir->module) {
    EntryPoint *entry = entry_point_of(&program->interface, ir->function = function);
    Survey survey = {0};
    if (!entry)
      continue;
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (call, block)
        check_call(program, entry, &survey, ir->at = call,
                   classify_call(program->callees, call)->operation);
    ir->at = NULL;
    settle_discards(program, entry, &survey);
  }
}

// ---- Helpers -----------------------------------------------------------------------------------

static Value build_is_helper(Program *program, EntryPoint *entry) {
  Ir *ir = program->ir;
  if (entry->demotes)
    return build_operation(program->callees, OP(IsHelperInvocationEXT), ir->i1, NULL, 0);
  StageVariable helper = {"", false, SpvBuiltInHelperInvocation, NO_LOCATION, .type = ir->i1};
  return build_operation(program->callees, OP(Load), ir->i1,
                         VALUES(stage_variable_index(ir, entry, helper)));
}

void release_helpers(Program *program) {
  Ir *ir = program->ir;
  EntryPoint *entry = entry_point_of(&program->interface, ir->function);
  if (!entry || entry->stage != SpvExecutionModelFragment)
    return;
  Values instructions = instructions_of(ir->scratch, ir->function);
  FOR_EACH (exchange, &instructions) {
    if (!LLVMIsAAtomicCmpXchgInst(*exchange))
      continue;
    build_before(ir, next_in_block(*exchange));
    Value stand_in = LLVMBuildFreeze(ir->builder, LLVMGetPoison(type_of(*exchange)), "");
    Value is_helper = build_is_helper(program, entry), expected = operand(*exchange, 1);
    Value found = build_select(ir, is_helper, expected, build_member(ir, stand_in, 0));
    LLVMReplaceAllUsesWith(*exchange,
                           build_pair(ir, found, build_compare(ir, LLVMIntEQ, found, expected)));
    replace_instruction(ir, stand_in, *exchange);
  }
}
