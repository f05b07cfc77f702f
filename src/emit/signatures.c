// The types that each operation takes and gives, by the "Instructions" of the specifications of
// SPIR-V, OpenCL.std, GLSL.std.450 and the extensions. The grammar knows only how many there are.
#include "emit/invocation.h"
#include "mapping/builtins/handles.h"

// A pattern has a word for the result and then for each operand; the last word repeats. A leading
// '!' says that check_special_operands has more rules.
//   -  void     .  anything else     =  the result's type     ^  the previous operand's type
//   f i b       float, integer, boolean;  F  any float, bfloat too
//   n s         number, number or boolean;  N  any number
//   w g e       i32, 32-bit float, the result's lane type
//   j k         an integer as wide, or half as wide, as the result's lanes
// These have as many lanes as the result, unless a second character follows:
//   1 to 4      so many;  +  a vector;  <  at most 4;  x  3 or 4;  ?  any number;  0  a matrix
//   %Name       a handle of OpTypeName, with a pipe's access after it
//   *           a pointer, with a letter for its storage and one for its pointee
// Storage is A any, R readable, W writable, G generic or C global. The pointee becomes
//   = e w       as above                  h y E D  half, bytes, events, device events
//   a digit     that operand's type       l        the first operand's lane type
//   _           what its name says        t        the same, but never untyped
//   ^           the same as the last one  .        anything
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

    ONE(OP(GroupAsyncCopy), "!%Event i1 *Wt *W^ i1 i1 %Event"),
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
    ONE(OP(CooperativeMatrixLengthKHR), "w1 %CooperativeMatrixKHR"),
    ONE(OP(ReadClockKHR), "!i i1"),
    ONE(OP(SubgroupShuffleINTEL), "s = w1"), ONE(OP(SubgroupShuffleXorINTEL), "s = w1"),
    CORE(SubgroupShuffleDownINTEL, SubgroupShuffleUpINTEL, "s = = w1"),
    ONE(OP(SubgroupBlockReadINTEL), "n *A_"),
    ONE(OP(SubgroupBlockWriteINTEL), "- *A_ n?"),
    ONE(OP(SubgroupImageBlockReadINTEL), "n %Image w2"),
    ONE(OP(SubgroupImageBlockWriteINTEL), "- %Image w2 n?"),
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
    ONE(STD(Vloadn), "!N+ i1 *Re i1"),
    ONE(STD(Vstoren), "- N+ i1 *Wl"),
    ONE(STD(Vload_half), "f1 i1 *Rh"),
    ONE(STD(Vload_halfn), "!f+ i1 *Rh i1"), ONE(STD(Vloada_halfn), "!f+ i1 *Rh i1"),
    OPENCL(Vstore_half, Vstore_half_r, "!- f1 i1 *Wh i1"),
    OPENCL(Vstore_halfn, Vstorea_halfn_r, "!- f+ i1 *Wh i1"),
    ONE(STD(Shuffle), "!N+ e+ j"),
    ONE(STD(Shuffle2), "!N+ e+ ^ j"),
    ONE(STD(Printf), "w1 *Ry ."),
    ONE(STD(Prefetch), "!- *Ct i1"),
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

enum { FIRST_EXTENSION_OPCODE = 4096 };

static const char *pattern_of(Operation operation) {
  for (const Row *row = rows; row < rows + COUNT_OF(rows); row++)
    if (operation >= row->first && operation <= row->last)
      return row->pattern;
  return NULL;
}

static bool is_extension(Operation operation) {
  return operation_set(operation) == OPERATION_CORE && operation >= FIRST_EXTENSION_OPCODE;
}

typedef struct {
  Type lane;
  unsigned lanes; // 0 for a cooperative matrix
} Lanes;

// SPV_KHR_cooperative_matrix opens conversions and the basic arithmetic to its matrices.
static Lanes lanes_of(Operation operation, Type type) {
  bool takes_matrices =
      (operation >= OP(ConvertFToU) && operation <= OP(FConvert)) ||
      (operation >= OP(Bitcast) && operation <= OP(FDiv)) || operation == OP(MatrixTimesScalar) ||
      operation == OP(VectorExtractDynamic) || operation == OP(VectorInsertDynamic) ||
      (operation >= OP(ConvertFToBF16INTEL) && is_extension(operation));
  if (takes_matrices && is_handle(type) && LLVMGetTargetExtTypeNumTypeParams(type) &&
      strstr(LLVMGetTargetExtTypeName(type), "Matrix"))
    return (Lanes){LLVMGetTargetExtTypeTypeParam(type, 0), 0};
  return (Lanes){lane_type(type), lane_count(type)};
}

static bool lane_fits(const Ir *ir, char letter, Type lane, Type result) {
  bool is_whole = is_integer(lane) && lane != ir->i1;
  bool is_real = is_float(lane) && !is_kind(lane, LLVMBFloatTypeKind);
  switch (letter) {
  case 'f':
    return is_real;
  case 'F':
    return is_float(lane);
  case 'i':
    return is_whole;
  case 'n':
    return is_whole || is_real;
  case 'N':
    return is_whole || is_float(lane);
  case 's':
    return is_integer(lane) || is_real;
  case 'j':
  case 'k':
    return is_whole && lane_bits(ir, lane) << (letter == 'k') == lane_bits(ir, result);
  default:
    return lane == (letter == 'b'   ? ir->i1
                    : letter == 'w' ? ir->i32
                    : letter == 'g' ? ir->f32
                                    : result);
  }
}

static bool count_fits(char letter, Type type, unsigned lanes, unsigned of_result) {
  if (lanes == 1 && is_vector(type))
    return false;
  switch (letter) {
  case '\0':
    return lanes == of_result;
  case '?':
    return true;
  case '+':
    return lanes != 1;
  case '<':
    return lanes <= 4;
  case 'x':
    return lanes == 3 || lanes == 4;
  default:
    return lanes == (unsigned)(letter - '0');
  }
}

static bool handle_fits(Slice name, Type type) {
  SpvOp opcode = handle_opcode(type);
  uint32_t access;
  if (opcode == SpvOpNop ||
      !slice_take(&name, spirv_find(&spirv_instructions, opcode)->name + strlen("Type")))
    return false;
  return !name.length || (slice_take_number(&name, &access) && handle_number(type, 0) == access);
}

static OperandForm form_of(Slice word) {
  char letters[3] = {0};
  memcpy(letters, word.start, MIN(word.length, sizeof letters));
  return (OperandForm){letters[0], letters[1], letters[2]};
}

static bool fits(const Ir *ir, const Invocation *invocation, Slice word, Type type, Type previous) {
  OperandForm form = form_of(word);
  switch (form.kind) {
  case '-':
  case '.':
    return (type == ir->void_type) == (form.kind == '-');
  case '=':
    return type == invocation->result;
  case '^':
    return type == previous;
  case '*':
    return is_pointer(type);
  case '%':
    return handle_fits(slice_from(word, 1), type);
  default: {
    Lanes given = lanes_of(invocation->callee->operation, type);
    Lanes result = lanes_of(invocation->callee->operation, invocation->result);
    return lane_fits(ir, form.kind, given.lane, result.lane) &&
           count_fits(form.detail, type, given.lanes, result.lanes);
  }
  }
}

void reject_argument(Ir *ir, const Invocation *invocation, size_t index) {
  ir_reject(ir, "operand %zu of %s can't have the type '%s' here", index + 1,
            invocation->entry->name, ir_type_text(ir, argument_type(invocation, index)));
}

void reject_result(Ir *ir, const Invocation *invocation) {
  ir_reject(ir, "the result of %s can't have the type '%s' here", invocation->entry->name,
            ir_type_text(ir, invocation->result));
}

static void match(Ir *ir, const Invocation *invocation, Slice pattern, CheckedCall *checked) {
  checked->is_special = slice_take(&pattern, "!");
  Slice word = slice_take_until(&pattern, ' ');
  if (!fits(ir, invocation, word, invocation->result, NULL))
    reject_result(ir, invocation);
  word = slice_of(".");
  for (size_t i = 0; i < invocation->arguments.count; i++) {
    if (pattern.length)
      word = slice_take_until(&pattern, ' ');
    if (!fits(ir, invocation, word, argument_type(invocation, i),
              i ? argument_type(invocation, i - 1) : NULL))
      reject_argument(ir, invocation, i);
    checked->forms[i] = form_of(word);
  }
}

const CheckedCall *check_types(Emitter *emitter, const Invocation *invocation) {
  Ir *ir = emitter->ir;
  Type type = LLVMGetCalledFunctionType(invocation->call);
  const CheckedCall *known = map_get(&emitter->checked_calls, KEY(invocation->callee)).pointer;
  // The type tells neither what is returned through a pointer, nor the variable arguments.
  if (known && known->type == type)
    return known;
  Operation operation = invocation->callee->operation;
  bool is_settled = !invocation->first && !LLVMIsFunctionVarArg(type) &&
                    invocation->arguments.count <= LLVMCountParamTypes(type);
  Arena *arena = is_settled ? ir->arena : ir->scratch;
  CheckedCall *checked = NEW(arena, CheckedCall);
  checked->type = type;
  checked->forms = NEW_ARRAY(arena, OperandForm, invocation->arguments.count);
  const char *pattern = pattern_of(operation);
  if (pattern)
    match(ir, invocation, slice_of(pattern), checked);
  else if (!is_extension(operation))
    ir_refuse(ir, "a call can't stand for the instruction %s", invocation->entry->name);
  if (is_settled)
    map_put(ir->arena, &emitter->checked_calls, KEY(invocation->callee), checked);
  return checked;
}
