// Which code lifts each instruction, and where the instruction may stand.
#include "lift/handlers.h"
#include "lift/debug/debug.h"
#include "lift/decorations.h"
#include "mapping/debug/tables.h"
#include "mapping/properties/auxiliary.h"

enum { IN_MODULE = 1, BETWEEN_BLOCKS = 2, IN_BLOCK = 4, ANYWHERE = 7, PURE = 8 | IN_BLOCK };

static Value ignore(Lifter *lifter) {
  return lifter->at->result ? define_as(lifter, DEFINED_OTHER, NULL, NULL) : NULL;
}

// These are looked at once the functions are declared.
static Value remember(Lifter *lifter) {
  SpvOp opcode = lifter->at->opcode;
  Words *list = opcode == SpvOpEntryPoint        ? &lifter->entry_points
                : opcode == SpvOpSourceExtension ? &lifter->source_extensions
                                                 : &lifter->execution_modes;
  PUSH(lifter->ir->arena, list, lifter->at->offset);
  return NULL;
}

static Value lift_string(Lifter *lifter) {
  const char *text = (const char *)lifter->at->operands;
  if (slice_starts_with(slice_of(text), "kernel_arg_"))
    PUSH(lifter->ir->arena, &lifter->recorded, text);
  return ignore(lifter);
}

static Value lift_selection_control(Lifter *lifter) {
  if (word_at(lifter, 1))
    ir_warn(lifter->ir, "LLVM has no hints like Flatten and DontFlatten, so they are dropped");
  return NULL;
}

static Value lift_source(Lifter *lifter) {
  lifter->source_offset = lifter->at->offset;
  return NULL;
}

static Value lift_import(Lifter *lifter) {
  Slice name = instruction_string(lifter->parser, lifter->at, &(uint32_t){0});
  bool has_no_meaning = slice_starts_with(name, "NonSemantic.") ||
                        slice_index_in(name, "OpenCL.DebugInfo.100 SPIRV.debug DebugInfo") >= 0;
  if (!has_no_meaning && !slice_is(name, "OpenCL.std"))
    refuse(lifter, "the instruction set '%.*s' is not one that kernels use", SLICE_FORMAT(name));
  DebugSet set = definition_of(lifter, lifter->at->result)->debug_set = debug_set_named(name);
  if (slice_is(name, AUXILIARY_SET) && !lifter->options->keeps_auxiliary_data)
    ir_warn(lifter->ir, "the auxiliary data is dropped without --spirv-preserve-auxdata");
  else if (has_no_meaning && !slice_is(name, AUXILIARY_SET) && set == DEBUG_SET_NONE)
    ir_warn(lifter->ir, "the instructions of the set '%.*s' are dropped", SLICE_FORMAT(name));
  return define_as(lifter, has_no_meaning ? DEFINED_IGNORED_SET : DEFINED_OPENCL_SET, NULL, NULL);
}

typedef struct {
  SpvOp first, last;
  Handler *handler;
  unsigned places;
} Row;

#define ONE(name) SpvOp##name, SpvOp##name
#define RANGE(first, last) SpvOp##first, SpvOp##last

// Any other type is a handle, and any other instruction in a block is a builtin.
static const Row rows[] = {
    {ONE(Nop), ignore, ANYWHERE},
    {ONE(Line), lift_debug_instruction, ANYWHERE},
    {ONE(NoLine), lift_debug_instruction, ANYWHERE},
    {ONE(Capability), ignore, IN_MODULE},
    {ONE(Extension), ignore, IN_MODULE},
    {ONE(MemoryModel), ignore, IN_MODULE},
    {ONE(SourceContinued), ignore, IN_MODULE},
    {ONE(ModuleProcessed), ignore, IN_MODULE},
    {ONE(MemberName), ignore, IN_MODULE},
    {ONE(MemberDecorate), lift_member_decoration, IN_MODULE},
    {ONE(MemberDecorateString), lift_member_decoration, IN_MODULE},
    {ONE(GroupMemberDecorate), lift_group_member_decoration, IN_MODULE},
    {ONE(DecorationGroup), ignore, IN_MODULE},
    {RANGE(AliasDomainDeclINTEL, AliasScopeListDeclINTEL), ignore, IN_MODULE},
    {ONE(SelectionMerge), lift_selection_control, IN_BLOCK},
    {ONE(LoopControlINTEL), lift_loop_control, IN_BLOCK},
    {ONE(Source), lift_source, IN_MODULE},
    {ONE(SourceExtension), remember, IN_MODULE},
    {ONE(String), lift_string, IN_MODULE},
    {RANGE(EntryPoint, ExecutionMode), remember, IN_MODULE},
    {ONE(ExecutionModeId), remember, IN_MODULE},
    {ONE(ExtInstImport), lift_import, IN_MODULE},
    {ONE(ExtInst), lift_extended_instruction, ANYWHERE},
    {ONE(ExtInstWithForwardRefsKHR), lift_extended_instruction, ANYWHERE},
    {ONE(Name), lift_name, IN_MODULE},
    {ONE(Decorate), lift_decoration, IN_MODULE},
    {ONE(DecorateId), lift_decoration, IN_MODULE},
    {ONE(DecorateString), lift_decoration, IN_MODULE},
    {ONE(GroupDecorate), lift_group_decoration, IN_MODULE},
    {ONE(TypeForwardPointer), lift_forward_pointer, IN_MODULE},

    {ONE(Undef), lift_null, ANYWHERE},
    {ONE(PoisonKHR), lift_null, ANYWHERE},
    {ONE(FreezeKHR), lift_freeze, IN_BLOCK},
    {ONE(ConstantNull), lift_null, IN_MODULE},
    {RANGE(ConstantTrue, Constant), lift_scalar_constant, IN_MODULE},
    {RANGE(SpecConstantTrue, SpecConstant), lift_scalar_constant, IN_MODULE},
    {ONE(ConstantComposite), lift_composite_constant, IN_MODULE},
    {ONE(SpecConstantComposite), lift_composite_constant, IN_MODULE},
    {RANGE(ConstantCompositeReplicateEXT, SpecConstantCompositeReplicateEXT),
     lift_composite_constant, IN_MODULE},
    {ONE(SpecConstantOp), lift_constant_operation, IN_MODULE},
    {ONE(ConstantSampler), lift_constant_sampler, IN_MODULE},
    {ONE(ConstantPipeStorage), lift_pipe_storage, IN_MODULE},
    {ONE(ConstantFunctionPointerINTEL), lift_function_pointer, IN_MODULE},
    {ONE(Variable), lift_variable, IN_MODULE | IN_BLOCK},
    {ONE(UntypedVariableKHR), lift_variable, IN_MODULE | IN_BLOCK},

    {ONE(FunctionParameter), lift_parameter, BETWEEN_BLOCKS},
    {ONE(Label), lift_label, BETWEEN_BLOCKS | IN_BLOCK},
    {ONE(Phi), lift_phi, IN_BLOCK},
    {ONE(LoopMerge), lift_loop_control, IN_BLOCK},
    {ONE(Branch), lift_branch, IN_BLOCK},
    {ONE(BranchConditional), lift_conditional_branch, IN_BLOCK},
    {ONE(Switch), lift_switch, IN_BLOCK},
    {RANGE(Return, ReturnValue), lift_return, IN_BLOCK},
    {ONE(Unreachable), lift_unreachable, IN_BLOCK},
    {ONE(AbortKHR), lift_abort, IN_BLOCK},
    {ONE(FunctionCall), lift_call, IN_BLOCK},
    {ONE(FunctionPointerCallINTEL), lift_indirect_call, IN_BLOCK},

    {ONE(AsmTargetINTEL), ignore, IN_MODULE},
    {ONE(AsmINTEL), lift_assembly, IN_MODULE},
    {ONE(AsmCallINTEL), lift_assembly_call, IN_BLOCK},
    {RANGE(MaskedGatherINTEL, MaskedScatterINTEL), lift_masked_access, IN_BLOCK},
    {ONE(Load), lift_load, IN_BLOCK},
    {ONE(Store), lift_store, IN_BLOCK},
    {RANGE(CopyMemory, CopyMemorySized), lift_memory_copy, IN_BLOCK},
    {RANGE(AccessChain, PtrAccessChain), lift_access_chain, PURE},
    {ONE(InBoundsPtrAccessChain), lift_access_chain, PURE},
    {RANGE(UntypedAccessChainKHR, UntypedInBoundsAccessChainKHR), lift_access_chain, PURE},
    {RANGE(UntypedPtrAccessChainKHR, UntypedInBoundsPtrAccessChainKHR), lift_access_chain, PURE},
    {RANGE(PtrEqual, PtrDiff), lift_pointer_comparison, IN_BLOCK},
    {RANGE(LifetimeStart, LifetimeStop), lift_lifetime, IN_BLOCK},
    {ONE(SizeOf), lift_size, IN_MODULE | PURE},
    {ONE(CooperativeMatrixLengthKHR), lift_operation, PURE},
    {RANGE(VariableLengthArrayINTEL, RestoreMemoryINTEL), lift_stack, IN_BLOCK},

    {RANGE(VectorExtractDynamic, VectorInsertDynamic), lift_dynamic_lane, PURE},
    {ONE(VectorShuffle), lift_shuffle, PURE},
    {ONE(CompositeConstruct), lift_construct, IN_BLOCK},
    {ONE(CompositeConstructReplicateEXT), lift_construct, IN_BLOCK},
    {ONE(CompositeExtract), lift_extract, PURE},
    {ONE(CompositeInsert), lift_insert, PURE},
    {ONE(CopyObject), lift_copy, IN_BLOCK},
    {ONE(FPGARegALTERA), lift_register, IN_BLOCK},
    {ONE(CopyLogical), lift_logical_copy, IN_BLOCK},
    {ONE(SampledImage), lift_sampled_image, IN_BLOCK},
    {ONE(Image), lift_image, IN_BLOCK},

    {RANGE(ConvertFToU, FConvert), lift_conversion, PURE},
    {RANGE(SatConvertSToU, SatConvertUToS), lift_conversion, IN_BLOCK},
    {ONE(ConvertPtrToU), lift_pointer_conversion, PURE},
    {RANGE(ConvertUToPtr, GenericCastToPtr), lift_pointer_conversion, PURE},
    {ONE(PtrCastToCrossWorkgroupINTEL), lift_pointer_conversion, PURE},
    {ONE(CrossWorkgroupCastToPtrINTEL), lift_pointer_conversion, PURE},
    {ONE(Bitcast), lift_bitcast, PURE},
    {RANGE(ClampConvertFToFINTEL, ClampStochasticRoundFToSINTEL), lift_intel_conversion, IN_BLOCK},
    {ONE(ClampConvertFToSINTEL), lift_intel_conversion, IN_BLOCK},

    {RANGE(SNegate, FNegate), lift_negation, PURE},
    {ONE(Not), lift_negation, PURE},
    {ONE(LogicalNot), lift_negation, PURE},
    {RANGE(IAdd, SRem), lift_binary, PURE},
    {ONE(FRem), lift_binary, PURE},
    {RANGE(BitwiseOr, BitwiseAnd), lift_binary, PURE},
    {ONE(SMod), lift_modulo, PURE},
    {ONE(FMod), lift_modulo, PURE},
    {ONE(VectorTimesScalar), lift_scaling, IN_BLOCK},
    {ONE(Transpose), lift_matrix_operation, IN_BLOCK},
    {RANGE(MatrixTimesScalar, OuterProduct), lift_matrix_operation, IN_BLOCK},
    {ONE(FmaKHR), lift_fused, IN_BLOCK},
    {ONE(Dot), lift_dot, IN_BLOCK},
    {RANGE(SDot, SUDotAccSat), lift_integer_dot, IN_BLOCK},
    {RANGE(IAddCarry, SMulExtended), lift_extended, IN_BLOCK},
    {RANGE(Any, All), lift_any_or_all, IN_BLOCK},
    {RANGE(IsNan, SignBitSet), lift_float_class, IN_BLOCK},
    {RANGE(LessOrGreater, Unordered), lift_float_comparison, IN_BLOCK},
    {RANGE(LogicalEqual, LogicalAnd), lift_logical, PURE},
    {ONE(Select), lift_select, PURE},
    {RANGE(IEqual, SLessThanEqual), lift_integer_comparison, PURE},
    {RANGE(FOrdEqual, FUnordGreaterThanEqual), lift_float_comparison, PURE},
    {RANGE(ShiftRightLogical, ShiftLeftLogical), lift_shift, PURE},
    {RANGE(BitFieldInsert, BitFieldUExtract), lift_bit_field, IN_BLOCK},
    {RANGE(BitReverse, BitCount), lift_bit_count, IN_BLOCK},
    {RANGE(AssumeTrueKHR, ExpectKHR), lift_hint, IN_BLOCK},
    {ONE(ArithmeticFenceEXT), lift_hint, IN_BLOCK},
};

static const Row *search_rows(const SpirvEntry *entry) {
  static const Row type_row = {.handler = lift_type, .places = IN_MODULE};
  static const Row operation_row = {.handler = lift_operation, .places = IN_BLOCK};
  for (size_t i = 0; i < COUNT_OF(rows); i++)
    if (entry->value >= rows[i].first && entry->value <= rows[i].last)
      return &rows[i];
  return strncmp(entry->name, "Type", strlen("Type")) == 0 ? &type_row : &operation_row;
}

Handler *pure_handler(const SpirvEntry *entry) {
  const Row *row = search_rows(entry);
  return (row->places & PURE) == PURE ? row->handler : NULL;
}

void lift_instruction(Lifter *lifter) {
  const Instruction *at = lifter->at;
  const void **known = &lifter->rows[at->opcode];
  if (!*known)
    *known = search_rows(at->entry);
  const Row *row = *known;
  unsigned place = lifter->frame.block      ? IN_BLOCK
                   : lifter->frame.function ? BETWEEN_BLOCKS
                                            : IN_MODULE;
  expect(lifter, row->places & place,
         "the instruction is out of place, or is not one that kernels use");
  Handler *special = lifter->uses_matrices ? matrix_handler(lifter) : NULL;
  Value result = (special ? special : row->handler)(lifter);
  if (!result || !at->type)
    return;
  if (definition_of(lifter, at->result)->annotations || lifter->decorated_members.count)
    result = lift_result_decorations(lifter, result);
  define_value(lifter, result, result_type(lifter));
}
