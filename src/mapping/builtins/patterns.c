#include "mapping/builtins/patterns.h"

#include "mapping/builtins/handles.h"

typedef struct {
  Operation first, last;
  const char *pattern;
} Row;

// clang-format off
#define ONE(operation, pattern) {operation, operation, pattern}
#define CORE(first, last, pattern) {OP(first), OP(last), pattern}
#define OPENCL(first, last, pattern) {STD(first), STD(last), pattern}
#define SHADING(first, last, pattern) {GLSL(first), GLSL(last), pattern}
#define PACKET "w1 w1"
#define BLOCK ". *Ay w1"

// The first row that covers an operation applies, so exceptions come before their range.
static const Row rows[] = {
    ONE(OP(Nop), "-"),
    ONE(OP(Undef), "."),
    ONE(OP(ConstantSampler), "%Sampler i1"),
    ONE(OP(Load), ". *R= i1"),
    ONE(OP(Store), "- *W1 . i1"),
    ONE(OP(CopyMemory), "- *Wt *R^ i1"),
    ONE(OP(CopyMemorySized), "- *W_ *R_ i1"),
    ONE(OP(GenericPtrMemSemantics), "w1 *G_"),
    ONE(OP(VectorExtractDynamic), "N1 e+ i1"),
    ONE(OP(VectorInsertDynamic), "N+ = e1 i1"),
    ONE(OP(CompositeConstruct), "!. ."),
    ONE(OP(CopyObject), ". ="),
    ONE(OP(SampledImage), "!%SampledImage %Image %Sampler"),
    ONE(OP(ImageSampleExplicitLod), "!n4 %SampledImage n? i1 n?"),
    ONE(OP(ImageRead), "!n %Image n? i1 n?"),
    ONE(OP(ImageWrite), "!- %Image n? n? i1 n?"),
    ONE(OP(Image), "!%Image %SampledImage"),
    ONE(OP(ImageQuerySizeLod), "!i %Image w1"),
    ONE(OP(ImageQuerySize), "!i %Image"),
    CORE(ImageQueryFormat, ImageQueryOrder, "i1 %Image"),
    CORE(ImageQueryLevels, ImageQuerySamples, "!i1 %Image"),

    CORE(ConvertFToU, ConvertFToS, "i F"),
    CORE(ConvertSToF, ConvertUToF, "F i"),
    CORE(UConvert, SConvert, "!i i"),
    ONE(OP(FConvert), "!F F"),
    ONE(OP(QuantizeToF16), "g ="),
    ONE(OP(ConvertPtrToU), "i1 *A_"),
    CORE(SatConvertSToU, SatConvertUToS, "i i"),
    ONE(OP(ConvertUToPtr), "*A i1"),
    ONE(OP(PtrCastToGeneric), "!*G *W."),
    CORE(GenericCastToPtr, GenericCastToPtrExplicit, "!*W *G. i1"),
    ONE(OP(Bitcast), "!N N?"),

    ONE(OP(FNegate), "f ="), ONE(OP(FAdd), "f ="), ONE(OP(FSub), "f ="), ONE(OP(FMul), "f ="),
    ONE(OP(FDiv), "f ="), CORE(FRem, FMod, "f ="),
    CORE(SNegate, SMod, "i ="),
    ONE(OP(VectorTimesScalar), "f+ = e1"),
    ONE(OP(MatrixTimesScalar), "N0 = e1"),
    ONE(OP(Dot), "F1 e+ ^"),
    CORE(IAddCarry, SMulExtended, "!. i? ^"),
    CORE(Any, All, "!b1 s+"),
    CORE(IsNan, Unordered, "b f ^"),
    CORE(LogicalEqual, LogicalNot, "b ="),
    ONE(OP(Select), "s b ="),
    CORE(IEqual, SLessThanEqual, "b i ^"),
    CORE(FOrdEqual, FUnordGreaterThanEqual, "b f ^"),
    CORE(ShiftRightLogical, ShiftLeftLogical, "i = i"),
    CORE(BitwiseOr, Not, "i ="),
    ONE(OP(BitFieldInsert), "i = = i1"),
    CORE(BitFieldSExtract, BitReverse, "i = i1"),
    ONE(OP(BitCount), "i i"),
    CORE(DPdx, FwidthCoarse, "g ="),
    ONE(OP(Kill), "-"),

    CORE(ControlBarrier, MemoryBarrier, "- i1"),
    ONE(OP(AtomicLoad), "N1 *W= i1"),
    ONE(OP(AtomicStore), "- *W3 i1 i1 N1"),
    ONE(OP(AtomicExchange), "!N *W= i1 i1 ="),
    CORE(AtomicCompareExchange, AtomicCompareExchangeWeak, "i1 *W= i1 i1 i1 ="),
    CORE(AtomicIIncrement, AtomicXor, "i1 *W= i1 i1 ="),
    ONE(OP(AtomicFlagTestAndSet), "b1 *Ww i1"),
    ONE(OP(AtomicFlagClear), "- *Ww i1"),
    CORE(AtomicFMinEXT, AtomicFMaxEXT, "!f *W= i1 i1 ="),
    ONE(OP(AtomicFAddEXT), "!f *W= i1 i1 ="),

    ONE(OP(GroupAsyncCopy), "!%Event i1 *Wt *W^ z1 z1 %Event"),
    ONE(OP(GroupWaitEvents), "- i1 w1 *AE"),
    CORE(GroupAll, GroupAny, "b1 i1 b1"),
    ONE(OP(GroupBroadcast), "s i1 = i<"),
    CORE(GroupFAdd, GroupFMin, "f i1 i1 ="), ONE(OP(GroupFMax), "f i1 i1 ="),
    CORE(GroupIAdd, GroupSMax, "i i1 i1 ="),
    ONE(OP(GroupFMulKHR), "f i1 i1 ="),
    CORE(GroupIMulKHR, GroupBitwiseXorKHR, "i i1 i1 ="),
    CORE(GroupLogicalAndKHR, GroupLogicalXorKHR, "s i1 i1 ="),
    CORE(GroupNonUniformElect, GroupNonUniformAny, "b1 i1 b1"),
    ONE(OP(GroupNonUniformAllEqual), "b1 i1 s?"),
    ONE(OP(GroupNonUniformBallot), "w4 i1 b1"),
    CORE(GroupNonUniformInverseBallot, GroupNonUniformBallotBitExtract, "b1 i1 w4 i1"),
    ONE(OP(GroupNonUniformBallotBitCount), "i1 i1 i1 w4"),
    CORE(GroupNonUniformBallotFindLSB, GroupNonUniformBallotFindMSB, "i1 i1 w4"),
    CORE(GroupNonUniformBroadcast, GroupNonUniformShuffleDown, "s i1 = i1"),
#define REDUCTION(first, last, lane) \
  CORE(GroupNonUniform##first, GroupNonUniform##last, "!" lane " i1 i1 = i?")
    REDUCTION(FAdd, FAdd, "f"), REDUCTION(FMul, FMul, "f"), REDUCTION(FMin, FMin, "f"),
    REDUCTION(FMax, FMax, "f"), REDUCTION(IAdd, BitwiseXor, "i"),
    REDUCTION(LogicalAnd, LogicalXor, "b"),
    CORE(GroupNonUniformQuadBroadcast, GroupNonUniformQuadSwap, "!s i1 = i1"),
    ONE(OP(GroupNonUniformRotateKHR), "!s i1 = i1"),

#define PIPE(Verb, pipe)                                                                           \
  ONE(OP(Verb##Pipe), "w1 " pipe " *Gt " PACKET),                                                  \
  ONE(OP(Reserved##Verb##Pipe), "w1 " pipe " %ReserveId w1 *Gt " PACKET),                          \
  ONE(OP(Reserve##Verb##PipePackets), "%ReserveId " pipe " w1 " PACKET),                           \
  ONE(OP(Commit##Verb##Pipe), "- " pipe " %ReserveId " PACKET),                                    \
  ONE(OP(GroupReserve##Verb##PipePackets), "%ReserveId i1 " pipe " w1 " PACKET),                   \
  ONE(OP(GroupCommit##Verb##Pipe), "- i1 " pipe " %ReserveId " PACKET)
    PIPE(Read, "%Pipe0"), PIPE(Write, "%Pipe1"),
    ONE(OP(IsValidReserveId), "b1 %ReserveId"),
    CORE(GetNumPipePackets, GetMaxPipePackets, "!w1 %Pipe " PACKET),
    ONE(OP(ConstantPipeStorage), "%PipeStorage i1"),
    ONE(OP(CreatePipeFromPipeStorage), "%Pipe %PipeStorage"),

    ONE(OP(EnqueueMarker), "w1 %Queue w1 *AD"),
    ONE(OP(EnqueueKernel), "w1 %Queue w1 . w1 *AD *AD " BLOCK " w1 ."),
    CORE(GetKernelNDrangeSubGroupCount, GetKernelNDrangeMaxSubGroupSize, "w1 . " BLOCK),
    CORE(GetKernelWorkGroupSize, GetKernelPreferredWorkGroupSizeMultiple, "w1 " BLOCK),
    ONE(OP(GetKernelLocalSizeForSubgroupCount), "w1 w1 " BLOCK),
    ONE(OP(GetKernelMaxNumSubgroups), "w1 " BLOCK),
    CORE(RetainEvent, ReleaseEvent, "- %DeviceEvent"),
    ONE(OP(CreateUserEvent), "%DeviceEvent"),
    ONE(OP(IsValidEvent), "b1 %DeviceEvent"),
    CORE(SetUserEventStatus, CaptureEventProfilingInfo, "- %DeviceEvent w1 *A_"),
    ONE(OP(GetDefaultQueue), "%Queue"),
    ONE(OP(BuildNDRange), ". . ^"),
    ONE(OP(SizeOf), "w1 *At"),
    ONE(OP(NamedBarrierInitialize), "%NamedBarrier w1"),
    ONE(OP(MemoryNamedBarrier), "- %NamedBarrier i1"),
    CORE(PtrEqual, PtrNotEqual, "b1 *A. ^"),
    ONE(OP(PtrDiff), "i1 *At ^"),

    // Extensions. Those without a row are taken as they come.
    CORE(UntypedAccessChainKHR, UntypedInBoundsAccessChainKHR, "!*A %CooperativeMatrixKHR *A_ i1"),
    ONE(OP(FmaKHR), "f ="),
    CORE(SDot, SUDot, "!i1 i? ^ i1"),
    CORE(SDotAccSat, SUDotAccSat, "!i1 i? ^ = i1"),
    ONE(OP(CooperativeMatrixLoadKHR), "!%CooperativeMatrixKHR *W_ w1 i1"),
    ONE(OP(CooperativeMatrixStoreKHR), "!- *W_ %CooperativeMatrixKHR w1 i1"),
    ONE(OP(CooperativeMatrixMulAddKHR), "!%CooperativeMatrixKHR %CooperativeMatrixKHR "
                                        "%CooperativeMatrixKHR %CooperativeMatrixKHR i1"),
    ONE(OP(CooperativeMatrixLengthKHR), "i1 %CooperativeMatrixKHR"),
    ONE(OP(ReadClockKHR), "!i i1"),
    ONE(OP(SubgroupShuffleINTEL), "s = w1"), ONE(OP(SubgroupShuffleXorINTEL), "s = w1"),
    CORE(SubgroupShuffleDownINTEL, SubgroupShuffleUpINTEL, "s = = w1"),
    ONE(OP(SubgroupBlockReadINTEL), "n *A_"),
    ONE(OP(SubgroupBlockWriteINTEL), "- *A_ n?"),
    ONE(OP(SubgroupImageBlockReadINTEL), "n %Image w2"),
    ONE(OP(SubgroupImageBlockWriteINTEL), "- %Image w2 n?"),
    ONE(OP(TerminateInvocation), "-"), ONE(OP(DemoteToHelperInvocation), "-"),
    ONE(OP(IsHelperInvocationEXT), "b1"),
    ONE(OP(AbortKHR), "!- ."),
    ONE(OP(AssumeTrueKHR), "- b1"),
    ONE(OP(ExpectKHR), "s ="),
    ONE(OP(ArithmeticFenceEXT), "F ="),
    ONE(OP(ConvertFToBF16INTEL), "!i g"),
    ONE(OP(ConvertBF16ToFINTEL), "!g i"),
    ONE(OP(RoundFToTF32INTEL), "g ="),
    CORE(ControlBarrierArriveINTEL, ControlBarrierWaitINTEL, "- i1"),
    ONE(OP(BitwiseFunctionINTEL), "i = = = w1"),
    ONE(OP(PredicatedLoadINTEL), "N *R= b1 = i1"),
    ONE(OP(PredicatedStoreINTEL), "- *W1 N? b1 i1"),

    ONE(STD(Fract), "F = *W="), ONE(STD(Modf), "F = *W="), ONE(STD(Sincos), "F = *W="),
    ONE(STD(Frexp), "F = *Ww"), ONE(STD(Lgamma_r), "F = *Ww"), ONE(STD(Remquo), "F = = *Ww"),
    ONE(STD(Ldexp), "F = w"), ONE(STD(Pown), "F = w"), ONE(STD(Rootn), "F = w"),
    ONE(STD(Ilogb), "w F"),
    ONE(STD(Nan), "F j"),
    OPENCL(Acos, Sign, "F ="),
    ONE(STD(Cross), "Fx ="),
    ONE(STD(Normalize), "F< ="), ONE(STD(Fast_normalize), "F< ="),
    OPENCL(Distance, Fast_length, "F1 e< ^"),
    OPENCL(U_Upsample, S_Upsample, "i k ^"),
    OPENCL(SMad24, UMul24, "w ="),
    OPENCL(SAbs, Popcount, "i ="), OPENCL(UAbs, UMad_hi, "i ="),
    ONE(STD(Vloadn), "!N+ z1 *Re i1"),
    ONE(STD(Vstoren), "- N+ z1 *Wl"),
    ONE(STD(Vload_half), "f1 z1 *Rh"),
    ONE(STD(Vload_halfn), "!f+ z1 *Rh i1"), ONE(STD(Vloada_halfn), "!f+ z1 *Rh i1"),
    OPENCL(Vstore_half, Vstore_half_r, "!- f1 z1 *Wh i1"),
    OPENCL(Vstore_halfn, Vstorea_halfn_r, "!- f+ z1 *Wh i1"),
    ONE(STD(Shuffle), "!N+ e+ j"),
    ONE(STD(Shuffle2), "!N+ e+ ^ j"),
    ONE(STD(Printf), "w1 *Ry ."),
    ONE(STD(Prefetch), "!- *Ct z1"),
    ONE(STD(Bitselect), "N ="),
    ONE(STD(Select), "N = = j"),

    ONE(GLSL(SAbs), "i ="), ONE(GLSL(SSign), "i ="),
    SHADING(Radians, Log2, "!f ="),
    SHADING(Round, InverseSqrt, "f ="),
    ONE(GLSL(FMin), "f ="), ONE(GLSL(FMax), "f ="), ONE(GLSL(FClamp), "f ="),
    SHADING(UMin, SClamp, "i ="),
    ONE(GLSL(FMix), "f ="), SHADING(Step, Fma, "f ="), SHADING(NMin, NClamp, "f ="),
    ONE(GLSL(ModfStruct), "!. f?"), ONE(GLSL(FrexpStruct), "!. f?"),
    ONE(GLSL(Ldexp), "f = i"),
    SHADING(PackSnorm4x8, PackUnorm4x8, "w1 g4"),
    SHADING(PackSnorm2x16, PackHalf2x16, "w1 g2"),
    ONE(GLSL(PackDouble2x32), "f1 w2"),
    SHADING(UnpackSnorm2x16, UnpackHalf2x16, "g2 w1"),
    SHADING(UnpackSnorm4x8, UnpackUnorm4x8, "g4 w1"),
    ONE(GLSL(UnpackDouble2x32), "w2 f1"),
    SHADING(Length, Distance, "f1 e? ^"),
    ONE(GLSL(Cross), "f3 ="),
    SHADING(Normalize, Reflect, "f ="),
    ONE(GLSL(Refract), "f = = f1"),
    ONE(GLSL(FindILsb), "i j"),
    SHADING(FindSMsb, FindUMsb, "w w"),
};
// clang-format on

const char *pattern_of(Operation operation) {
  for (const Row *row = rows; row < rows + COUNT_OF(rows); row++)
    if (operation >= row->first && operation <= row->last)
      return row->pattern;
  return NULL;
}

Slice operand_word(const char *pattern, size_t index) {
  Slice rest = slice_of(pattern), word = slice_of(".");
  slice_take_until(&rest, ' ');
  for (size_t i = 0; i <= index && rest.length; i++)
    word = slice_take_until(&rest, ' ');
  return word;
}

OperandForm form_of(Slice word) {
  char letters[3] = {0};
  memcpy(letters, word.start, MIN(word.length, sizeof letters));
  return (OperandForm){letters[0], letters[1], letters[2]};
}

Type implied_pointee(const Ir *ir, OperandForm form, Type result, Values operands) {
  size_t other = (size_t)(form.pointee - '0');
  switch (form.pointee) {
  case '=':
    return result;
  case 'e':
    return lane_type(result);
  case 'w':
    return shaped_like(result, ir->i32);
  case 'h':
    return LLVMHalfTypeInContext(ir->context);
  case 'y':
    return ir->i8;
  case 'E':
  case 'D':
    return plain_handle_type(ir, form.pointee == 'E' ? SpvOpTypeEvent : SpvOpTypeDeviceEvent);
  case 'l':
    return lane_type(type_of(operands.items[0]));
  default:
    return other <= 9 && other < operands.count ? type_of(operands.items[other]) : NULL;
  }
}
