#include "mapping/properties/attributes.h"

const ParameterAttribute parameter_attributes[PARAMETER_ATTRIBUTE_COUNT] = {
    {ATTRIBUTE_ZERO_EXTEND, SpvFunctionParameterAttributeZext},
    {ATTRIBUTE_SIGN_EXTEND, SpvFunctionParameterAttributeSext},
    {ATTRIBUTE_BY_VALUE, SpvFunctionParameterAttributeByVal, true},
    {ATTRIBUTE_STRUCT_RETURN, SpvFunctionParameterAttributeSret, true},
    {ATTRIBUTE_NO_ALIAS, SpvFunctionParameterAttributeNoAlias},
    {ATTRIBUTE_NO_CAPTURE, SpvFunctionParameterAttributeNoCapture},
    {ATTRIBUTE_CAPTURES, SpvFunctionParameterAttributeNoCapture},
    {ATTRIBUTE_READ_ONLY, SpvFunctionParameterAttributeNoWrite},
    {ATTRIBUTE_READ_NONE, SpvFunctionParameterAttributeNoReadWrite},
};

static const struct {
  LLVMFastMathFlags flags;
  SpvFPFastMathModeMask mode;
} fast_math[] = {
    {LLVMFastMathNoNaNs, SpvFPFastMathModeNotNaNMask},
    {LLVMFastMathNoInfs, SpvFPFastMathModeNotInfMask},
    {LLVMFastMathNoSignedZeros, SpvFPFastMathModeNSZMask},
    {LLVMFastMathAllowReciprocal, SpvFPFastMathModeAllowRecipMask},
    {LLVMFastMathAllowContract, SpvFPFastMathModeAllowContractMask},
    {LLVMFastMathAllowReassoc, SpvFPFastMathModeAllowReassocMask},
    {LLVMFastMathAll, SpvFPFastMathModeFastMask},
};

// Together with all the others, AllowTransform is what Fast was.
uint32_t fast_math_to_spirv(LLVMFastMathFlags flags) {
  uint32_t mode = flags == LLVMFastMathAll ? SpvFPFastMathModeAllowTransformMask : 0;
  for (size_t i = 0; flags && i < COUNT_OF(fast_math); i++)
    if ((flags & fast_math[i].flags) == fast_math[i].flags)
      mode |= fast_math[i].mode;
  return mode;
}

LLVMFastMathFlags fast_math_from_spirv(uint32_t mode) {
  LLVMFastMathFlags flags = mode & SpvFPFastMathModeAllowTransformMask ? LLVMFastMathApproxFunc : 0;
  for (size_t i = 0; i < COUNT_OF(fast_math); i++)
    flags |= mode & fast_math[i].mode ? fast_math[i].flags : 0;
  return flags == LLVMFastMathAll ? flags : flags & ~(unsigned)LLVMFastMathApproxFunc;
}

// From OpIEqual on.
static const uint8_t predicates[] = {
    LLVMIntEQ,   LLVMIntNE,   LLVMIntUGT,  LLVMIntSGT,  LLVMIntUGE,  LLVMIntSGE,
    LLVMIntULT,  LLVMIntSLT,  LLVMIntULE,  LLVMIntSLE,  LLVMRealOEQ, LLVMRealUEQ,
    LLVMRealONE, LLVMRealUNE, LLVMRealOLT, LLVMRealULT, LLVMRealOGT, LLVMRealUGT,
    LLVMRealOLE, LLVMRealULE, LLVMRealOGE, LLVMRealUGE};

SpvOp predicate_to_spirv(unsigned predicate) {
  for (unsigned i = 0; i < COUNT_OF(predicates); i++)
    if (predicates[i] == predicate)
      return SpvOpIEqual + i;
  return predicate == LLVMRealORD ? SpvOpOrdered : SpvOpUnordered;
}

unsigned predicate_from_spirv(SpvOp opcode) {
  if (opcode >= SpvOpIEqual)
    return predicates[opcode - SpvOpIEqual];
  return opcode == SpvOpOrdered     ? LLVMRealORD
         : opcode == SpvOpUnordered ? LLVMRealUNO
                                    : LLVMRealONE;
}
