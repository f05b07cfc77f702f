// The "__spirv_" function that stands for an operation. The mangling is the Khronos translator's,
// which the libraries that define these functions follow.
#include "mapping/builtins/from_spirv.h"
#include "mapping/builtins/handles.h"

// SPIR-V's integers have no sign, so an operand is mangled as signed unless it is listed here.
static bool is_unsigned_operand(Operation operation, size_t index) {
  static const OperationRange ranges[] = {
      // with a bit for each operand
      {OP(ConvertUToF), OP(UConvert), 0x1},
      {OP(SatConvertUToS), OP(SatConvertUToS), 0x1},
      {OP(AtomicUMin), OP(AtomicUMin), 0x9},
      {OP(AtomicUMax), OP(AtomicUMax), 0x9},
      {OP(GroupUMin), OP(GroupUMin), 0x4},
      {OP(GroupUMax), OP(GroupUMax), 0x4},
      {OP(GroupNonUniformBroadcast), OP(GroupNonUniformBroadcast), 0x4},
      {OP(GroupNonUniformInverseBallot), OP(GroupNonUniformBallotBitExtract), 0x6},
      {OP(GroupNonUniformBallotBitCount), OP(GroupNonUniformBallotBitCount), 0x4},
      {OP(GroupNonUniformBallotFindLSB), OP(GroupNonUniformBallotFindMSB), 0x2},
      {OP(GroupNonUniformShuffle), OP(GroupNonUniformShuffleDown), 0x4},
      {OP(GroupNonUniformUMin), OP(GroupNonUniformUMin), 0xC},
      {OP(GroupNonUniformUMax), OP(GroupNonUniformUMax), 0xC},
      {OP(GroupNonUniformIAdd), OP(GroupNonUniformLogicalXor), 0x8},
      {OP(GroupNonUniformRotateKHR), OP(GroupNonUniformRotateKHR), 0x8},
      {OP(SubgroupShuffleINTEL), OP(SubgroupShuffleINTEL), 0x2},
      {OP(SubgroupShuffleDownINTEL), OP(SubgroupShuffleUpINTEL), 0x4},
      {OP(SubgroupShuffleXorINTEL), OP(SubgroupShuffleXorINTEL), 0x2},
      {OP(SubgroupBlockReadINTEL), OP(SubgroupBlockWriteINTEL), 0x3},
      {OP(SubgroupImageBlockWriteINTEL), OP(SubgroupImageBlockWriteINTEL), 0x4},
      {OP(ConvertHandleToImageINTEL), OP(ConvertHandleToSampledImageINTEL), 0x1},
      {STD(S_Upsample), STD(S_Upsample), 0x2},
  };
  const OperationRange *range = find_range(operation, ranges, COUNT_OF(ranges));
  if (range)
    return index < 8 && range->value >> index & 1;
  return strncmp(operation_entry(operation)->name, "u_", strlen("u_")) == 0;
}

// A pointer to a struct that is named for all of the handle's parameters.
static SourceType spelled_handle(const Ir *ir, Type handle) {
  Text name = {0};
  unsigned types = LLVMGetTargetExtTypeNumTypeParams(handle);
  unsigned numbers = LLVMGetTargetExtTypeNumIntParams(handle);
  TEXT_ADD(ir->scratch, &name, "__spirv_", LLVMGetTargetExtTypeName(handle) + strlen("spirv."),
           types + numbers ? "_" : "");
  for (unsigned i = 0; i < types; i++) {
    SourceType type = source_type_of(ir, LLVMGetTargetExtTypeTypeParam(handle, i), true);
    TEXT_ADD(ir->scratch, &name, "_", type_name(ir->scratch, type));
  }
  for (unsigned i = 0; i < numbers; i++)
    text_format(ir->scratch, &name, "_%u", handle_number(handle, i));
  unsigned space = handle_opcode(handle) == SpvOpTypeSampler ? SPACE_CONSTANT : SPACE_PRIVATE;
  return (SourceType){.base = BASE_NAMED,
                      .name = slice_of(name.items),
                      .is_pointer = true,
                      .space = types + numbers ? SPACE_GLOBAL : space};
}

// A pointer to a handle has a second "P" in the place where _Atomic would be.
#define INNER_POINTER "P"

static SourceType spelled_operand(const Ir *ir, const Invoked *invoked, size_t index) {
  Argument argument = invoked->operands[index];
  if (argument.handle)
    return spelled_handle(ir, argument.handle);
  SourceType type =
      source_type_of_argument(ir, argument, !is_unsigned_operand(invoked->operation, index));
  if (argument.pointee && is_handle(argument.pointee)) {
    type.name = spelled_handle(ir, argument.pointee).name;
    type.qualifiers = QUALIFIER_ATOMIC;
  } else if (type.is_pointer && invoked->operation == OP(SubgroupBlockReadINTEL)) {
    type.qualifiers = QUALIFIER_CONST;
  }
  return type;
}

static bool reads_unsigned_texels(const Invoked *invoked) {
  enum { MASK = 2 };
  return (invoked->operation == OP(ImageRead) ||
          invoked->operation == OP(ImageSampleExplicitLod)) &&
         invoked->count > MASK &&
         constant_or(invoked->operands[MASK].value, 0) & SpvImageOperandsZeroExtendMask;
}

// Where the operands don't tell which kind of handle is made, the name has to.
static const char *spelled_name(const Ir *ir, const Invoked *invoked) {
  if (reads_unsigned_texels(invoked))
    return arena_format(ir->scratch, "__spirv_%s_R%s", operation_entry(invoked->operation)->name,
                        type_name(ir->scratch, source_type_of(ir, invoked->result, false)));
  NameParts parts = invoked->parts;
  parts.saturates &= invoked->operation <= OP(FConvert);
  const char *name = operation_name(ir, invoked->operation, invoked->result, &parts);
  if (!is_handle(invoked->result) || (invoked->count && invoked->operands[0].handle))
    return name;
  SourceType made = spelled_handle(ir, invoked->result);
  if (made.space != SPACE_GLOBAL)
    return name;
  return arena_format(ir->scratch, "%s_RPU3AS%u%zu%s", name, made.space, made.name.length,
                      made.name.start);
}

Value build_spirv_call(Namer *namer, const Invoked *invoked) {
  Ir *ir = namer->ir;
  SourceType *types = NEW_ARRAY(ir->scratch, SourceType, invoked->count);
  for (size_t i = 0; i < invoked->count; i++)
    types[i] = spelled_operand(ir, invoked, i);
  const char *symbol =
      builtin_symbol(namer, spelled_name(ir, invoked), types, invoked->count, INNER_POINTER);
  return call_symbol(ir, symbol, invoked->result, values_of(ir, invoked).items, invoked->count,
                     effects_of(invoked));
}
