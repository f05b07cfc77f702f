#include "mapping/builtins/operations.h"
#include "mapping/decorations/decorations.h"
#include "optimize/optimize.h"
#include "llvm/metadata.h"

#define ON_FUNCTION LLVMAttributeFunctionIndex

static unsigned convention_of(Value function) {
  bool is_special = function && (is_kernel(function) || LLVMGetIntrinsicID(function));
  return is_special ? LLVMGetFunctionCallConv(function) : LLVMSPIRFUNCCallConv;
}

void unify_conventions(Ir *ir) {
  FOR_EACH_FUNCTION (function, ir->module) {
    LLVMSetFunctionCallConv(function, convention_of(function));
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (as_call(instruction))
          LLVMSetInstructionCallConv(instruction, convention_of(called_function(instruction)));
  }
}

static bool is_unoptimized(const Ir *ir, Value function) {
  return function_attribute(ir, function, ON_FUNCTION, ATTRIBUTE_OPTIMIZE_NONE);
}

static void remove_attribute(const Ir *ir, Value function, Attribute which) {
  LLVMRemoveEnumAttributeAtIndex(function, ON_FUNCTION, ir->attribute_kinds[which]);
}

void forget_front_end_level(const Ir *ir) {
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function) && !has_local_linkage(function) &&
        !is_unoptimized(ir, function) &&
        !function_attribute(ir, function, ON_FUNCTION, ATTRIBUTE_ALWAYS_INLINE))
      return;
  FOR_EACH_FUNCTION (function, ir->module) {
    if (is_unoptimized(ir, function)) {
      remove_attribute(ir, function, ATTRIBUTE_OPTIMIZE_NONE);
      remove_attribute(ir, function, ATTRIBUTE_NO_INLINE);
    }
  }
}

// An invocation may become a helper midway.
static bool only_computes(Program *program, Value function) {
  const Callee *callee = classify(program->callees, function);
  if (callee->kind == CALLEE_FUNCTION || callee->intrinsic.length ||
      callee->operation == (OPERATION_VARIABLE | SpvBuiltInHelperInvocation))
    return false;
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (is_pointer(type_of(LLVMGetParam(function, i))))
      return false;
  return is_pure_on_numbers(callee->operation);
}

void describe_declarations(Program *program) {
  Ir *ir = program->ir;
  FOR_EACH_FUNCTION (function, ir->module) {
    if (!LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function))
      continue;
    if (!only_computes(program, function)) {
      add_attribute(ir, function, ON_FUNCTION, ATTRIBUTE_CONVERGENT, 0);
      continue;
    }
    remove_attribute(ir, function, ATTRIBUTE_CONVERGENT);
    add_attribute(ir, function, ON_FUNCTION, ATTRIBUTE_MEMORY, 0);
    add_attribute(ir, function, ON_FUNCTION, ATTRIBUTE_NO_UNWIND, 0);
    add_attribute(ir, function, ON_FUNCTION, ATTRIBUTE_WILL_RETURN, 0);
  }
}

// Returns whether the call is convergent afterwards. One through a pointer may reach a barrier.
static bool describe_call(Program *program, Value call) {
  const Ir *ir = program->ir;
  Value callee = called_function(call);
  unsigned kind = ir->attribute_kinds[ATTRIBUTE_CONVERGENT];
  if (!callee)
    LLVMAddCallSiteAttribute(call, ON_FUNCTION, LLVMCreateEnumAttribute(ir->context, kind, 0));
  else if (!LLVMGetNumOperandBundles(call) && only_computes(program, callee))
    LLVMRemoveCallSiteEnumAttribute(call, ON_FUNCTION, kind);
  return call_attribute(ir, call, ON_FUNCTION, ATTRIBUTE_CONVERGENT) ||
         function_attribute(ir, callee, ON_FUNCTION, ATTRIBUTE_CONVERGENT);
}

void describe_calls(Program *program, Value function) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (as_call(instruction) && describe_call(program, instruction))
        add_attribute(program->ir, function, ON_FUNCTION, ATTRIBUTE_CONVERGENT, 0);
}

static bool has_foreign_meaning(const Ir *ir, Value function) {
  static const char float_control[] = "VCFloatControl";
  unsigned decorations = metadata_kind(ir, DECORATIONS_KEY);
  unsigned cache_controls = metadata_kind(ir, CACHE_CONTROLS_KEY);
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (node_of_kind(instruction, decorations) || node_of_kind(instruction, cache_controls))
        return true;
  return LLVMGetStringAttributeAtIndex(function, ON_FUNCTION, float_control,
                                       sizeof float_control - 1);
}

static bool has_odd_lanes(Type type) {
  unsigned bits =
      is_vector(type) && is_integer(lane_type(type)) ? LLVMGetIntTypeWidth(lane_type(type)) : 0;
  return bits & (bits - 1);
}

// LLVM's passes may make a bitcast of a constant such as <4 x i40>, and then fold it wrongly.
static bool uses_odd_lanes(Value function) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (has_odd_lanes(type_of(instruction)) ||
          (operand_count(instruction) && has_odd_lanes(operand_type(instruction, 0))))
        return true;
  return false;
}

bool may_optimize(const Ir *ir, Value function) {
  return !is_unoptimized(ir, function) && !has_foreign_meaning(ir, function) &&
         !uses_odd_lanes(function);
}

static bool divides_floats(const Ir *ir, Value instruction) {
  return instruction_opcode(instruction) == LLVMFDiv && lane_type(type_of(instruction)) == ir->f32;
}

// A division of doubles or a power may turn into one of floats, whose accuracy is then unstated.
static bool may_become_division(Value instruction) {
  return calls_intrinsic(instruction, "pow") || calls_intrinsic(instruction, "powi") ||
         (instruction_opcode(instruction) == LLVMFDiv &&
          is_kind(lane_type(type_of(instruction)), LLVMDoubleTypeKind));
}

Value common_accuracy(const Ir *ir) {
  Value common = NULL;
  FOR_EACH_FUNCTION (function, ir->module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block) {
        if (may_become_division(instruction))
          return NULL;
        if (!divides_floats(ir, instruction))
          continue;
        Value accuracy = attached_node(ir, instruction, "fpmath");
        if (!accuracy || (common && accuracy != common))
          return NULL;
        common = accuracy;
      }
  return common;
}

void restore_accuracy(const Ir *ir, Value function, Value accuracy) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (divides_floats(ir, instruction))
        attach_node(ir, instruction, "fpmath", accuracy);
}

bool has_directed_rounding(const Ir *ir) {
  Values listed = named_nodes(ir, ir->scratch, "spirv.ExecutionMode");
  FOR_EACH (node, &listed) {
    uint64_t mode = node_number(node_operands(ir->scratch, *node), 1, 0);
    if (mode == SpvExecutionModeRoundingModeRTZ || mode == SpvExecutionModeRoundingModeRTPINTEL ||
        mode == SpvExecutionModeRoundingModeRTNINTEL)
      return true;
  }
  return false;
}
