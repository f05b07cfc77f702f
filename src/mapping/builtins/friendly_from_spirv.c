// The "__spirv_" function that stands for an operation. The mangling is the Khronos translator's,
// which the libraries that define these functions follow.
#include "mapping/builtins/from_spirv.h"
#include "mapping/builtins/handles.h"

// SPIR-V's integers have no sign, so an operand is mangled as signed unless it is listed here.
static bool is_unsigned_operand(Operation operation, size_t index) {
  static const struct {
    Operation first, last;
    uint8_t operands; // a bit for each
  } ranges[] = {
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
      {OP(GroupNonUniformUMin), OP(GroupNonUniformUMin), 0x4},
      {OP(GroupNonUniformUMax), OP(GroupNonUniformUMax), 0x4},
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
  for (size_t i = 0; i < COUNT_OF(ranges) && index < 8; i++)
    if (operation >= ranges[i].first && operation <= ranges[i].last &&
        ranges[i].operands >> index & 1)
      return true;
  return strncmp(operation_entry(operation)->name, "u_", strlen("u_")) == 0;
}

// A pointer to a struct that is named for all of the handle's parameters.
static SourceType spelled_handle(const Ir *ir, Type handle) {
  Text name = {0};
  text_format(ir->scratch, &name, "__spirv_%s",
              LLVMGetTargetExtTypeName(handle) + strlen("spirv."));
  unsigned types = LLVMGetTargetExtTypeNumTypeParams(handle);
  unsigned numbers = LLVMGetTargetExtTypeNumIntParams(handle);
  text_format(ir->scratch, &name, "%s", types + numbers ? "_" : "");
  for (unsigned i = 0; i < types; i++) {
    Type type = LLVMGetTargetExtTypeTypeParam(handle, i);
    text_format(ir->scratch, &name, "_%s",
                type == ir->void_type ? "void"
                                      : type_name(ir->scratch, source_type_of(ir, type, true)));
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
  uint64_t mask;
  return (invoked->operation == OP(ImageRead) ||
          invoked->operation == OP(ImageSampleExplicitLod)) &&
         invoked->count > MASK && constant_number(invoked->operands[MASK].value, &mask) &&
         mask & SpvImageOperandsZeroExtendMask;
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
  Value *values = NEW_ARRAY(ir->scratch, Value, invoked->count);
  for (size_t i = 0; i < invoked->count; i++) {
    types[i] = spelled_operand(ir, invoked, i);
    values[i] = invoked->operands[i].value;
  }
  const char *symbol =
      mangle(ir->scratch, spelled_name(ir, invoked), types, invoked->count, INNER_POINTER);
  return call_symbol(ir, symbol, invoked->result, values, invoked->count, effects_of(invoked));
}
