#include "mapping/properties/table.h"

#include <stdlib.h>

#define MODE(name) ON_KERNEL, SpvExecutionMode##name
#define DECORATION(holders, name) holders, SpvDecoration##name

const Property properties[] = {
    {"reqd_work_group_size", MODE(LocalSize), FORM_SIZES, 3},
    {"reqd_work_group_size", MODE(LocalSizeId), FORM_BY_ID, 3},
    {"work_group_size_hint", MODE(LocalSizeHint), FORM_SIZES, 3},
    {"work_group_size_hint", MODE(LocalSizeHintId), FORM_BY_ID, 3},
    {"intel_reqd_sub_group_size", MODE(SubgroupSize), FORM_SIZES, 1},

    // SPV_INTEL_kernel_attributes
    {"max_work_group_size", MODE(MaxWorkgroupSizeINTEL), FORM_SIZES, 3},
    {"max_global_work_dim", MODE(MaxWorkDimINTEL), FORM_NUMBERS, 1},
    {"no_global_work_offset", MODE(NoGlobalOffsetINTEL), FORM_NUMBERS, 0},
    {"num_simd_work_items", MODE(NumSIMDWorkitemsINTEL), FORM_SIZES, 1},
    {"scheduler_target_fmax_mhz", MODE(SchedulerTargetFmaxMhzINTEL), FORM_NUMBERS, 1},
    {"ip_interface", MODE(StreamingInterfaceINTEL), FORM_WORDS, 1, "streaming",
     "stall_free_return"},
    {"ip_interface", MODE(RegisterMapInterfaceINTEL), FORM_WORDS, 1, "csr", "wait_for_done_write"},

    // SPV_INTEL_fpga_cluster_attributes, loop_fuse, fpga_dsp_control and
    // fpga_invocation_pipelining_attributes
    {"stall_enable", DECORATION(ON_FUNCTION, StallEnableINTEL), FORM_POSITIVE, 0},
    {"stall_free", DECORATION(ON_FUNCTION, StallFreeINTEL), FORM_POSITIVE, 0},
    {"loop_fuse", DECORATION(ON_FUNCTION, FuseLoopsInFunctionINTEL), FORM_NUMBERS, 2},
    {"prefer_dsp", DECORATION(ON_FUNCTION, MathOpDSPModeINTEL), FORM_NUMBERS, 2,
     .other = "propagate_dsp_preference"},
    {"initiation_interval", DECORATION(ON_FUNCTION, InitiationIntervalINTEL), FORM_POSITIVE, 1},
    {"max_concurrency", DECORATION(ON_FUNCTION, MaxConcurrencyINTEL), FORM_NUMBERS, 1},
    {"pipeline_kernel", DECORATION(ON_FUNCTION, PipelineEnableINTEL), FORM_NUMBERS, 1},
    {"disable_loop_pipelining", DECORATION(ON_FUNCTION, PipelineEnableINTEL), FORM_OPPOSITE, 1},

    // SPV_INTEL_function_pointers
    {"referenced-indirectly", DECORATION(ON_FUNCTION, ReferencedIndirectlyINTEL), FORM_ATTRIBUTE,
     0},

    // SPV_INTEL_vector_compute
    {"VCSLMSize", MODE(SharedLocalMemorySizeINTEL), FORM_ATTRIBUTE, 1},
    {"VCNamedBarrierCount", MODE(NamedBarrierCountINTEL), FORM_ATTRIBUTE, 1},
    {"VCFunction", DECORATION(ON_FUNCTION, VectorComputeFunctionINTEL), FORM_ATTRIBUTE, 0},
    {"VCStackCall", DECORATION(ON_FUNCTION, StackCallINTEL), FORM_ATTRIBUTE, 0},
    {"VCCallable", DECORATION(ON_FUNCTION, VectorComputeCallableFunctionINTEL), FORM_ATTRIBUTE, 0},
    {"VCSIMTCall", DECORATION(ON_FUNCTION, SIMTCallINTEL), FORM_ATTRIBUTE, 1},
    {"VCArgumentIOKind", DECORATION(ON_PARAMETER, FuncParamIOKindINTEL), FORM_ATTRIBUTE, 1},
    {"VCMediaBlockIO", DECORATION(ON_PARAMETER, MediaBlockIOINTEL), FORM_ATTRIBUTE, 0},
    {"VCSingleElementVector",
     DECORATION(ON_RESULT | ON_PARAMETER | ON_VARIABLE, SingleElementVectorINTEL), FORM_ATTRIBUTE,
     0, "0"},
    {"VCGlobalVariable", DECORATION(ON_VARIABLE, VectorComputeVariableINTEL), FORM_ATTRIBUTE, 0},
    {"VCByteOffset", DECORATION(ON_VARIABLE, GlobalVariableOffsetINTEL), FORM_ATTRIBUTE, 1},
    {"VCVolatile", DECORATION(ON_VARIABLE, Volatile), FORM_QUALIFIER, 0},
};

const Property *find_property(unsigned holders, uint32_t value) {
  for (const Property *row = properties; row < properties + PROPERTY_COUNT; row++)
    if (row->holders & holders && row->value == value)
      return row;
  return NULL;
}

uint32_t attribute_number(LLVMAttributeRef attribute) {
  return (uint32_t)strtoul(LLVMGetStringAttributeValue(attribute, &(unsigned){0}), NULL, 0);
}

#define ROUNDING(name) SpvDecorationFunctionRoundingModeINTEL, SpvFPRoundingMode##name
#define OPERATION(name) SpvDecorationFunctionFloatingPointModeINTEL, SpvFPOperationMode##name
#define DENORMALS(name) SpvDecorationFunctionDenormModeINTEL, SpvFPDenormMode##name

const FloatControl float_controls[] = {
    {0x30, 0x00, 0, SpvExecutionModeRoundingModeRTE, ROUNDING(RTE)},
    {0x30, 0x10, 0, SpvExecutionModeRoundingModeRTPINTEL, ROUNDING(RTP)},
    {0x30, 0x20, 0, SpvExecutionModeRoundingModeRTNINTEL, ROUNDING(RTN)},
    {0x30, 0x30, 0, SpvExecutionModeRoundingModeRTZ, ROUNDING(RTZ)},
    {0x1, 0x0, 0, SpvExecutionModeFloatingPointModeIEEEINTEL, OPERATION(IEEE)},
    {0x1, 0x1, 0, SpvExecutionModeFloatingPointModeALTINTEL, OPERATION(ALT)},
    {0x40, 0x00, 64, SpvExecutionModeDenormFlushToZero, DENORMALS(FlushToZero)},
    {0x40, 0x40, 64, SpvExecutionModeDenormPreserve, DENORMALS(Preserve)},
    {0x80, 0x00, 32, SpvExecutionModeDenormFlushToZero, DENORMALS(FlushToZero)},
    {0x80, 0x80, 32, SpvExecutionModeDenormPreserve, DENORMALS(Preserve)},
    {0x400, 0x000, 16, SpvExecutionModeDenormFlushToZero, DENORMALS(FlushToZero)},
    {0x400, 0x400, 16, SpvExecutionModeDenormPreserve, DENORMALS(Preserve)},
};

const FloatControl *float_control_of_mode(uint32_t mode) {
  for (const FloatControl *row = float_controls; row < float_controls + FLOAT_CONTROL_COUNT; row++)
    if (row->mode == mode)
      return row;
  return NULL;
}

// OpenCL rounds to nearest and follows IEEE 754 unless told otherwise.
bool changes_results(uint32_t mode) {
  return float_control_of_mode(mode) && mode != SpvExecutionModeRoundingModeRTE &&
         mode != SpvExecutionModeFloatingPointModeIEEEINTEL;
}

bool is_float_control(uint32_t decoration) {
  for (const FloatControl *row = float_controls; row < float_controls + FLOAT_CONTROL_COUNT; row++)
    if (row->decoration == decoration)
      return true;
  return false;
}
