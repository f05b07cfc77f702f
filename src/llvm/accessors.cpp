#include "llvm/accessors.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

static char *message(const std::string &text) {
  return LLVMCreateMessage(text.c_str());
}

static char *message(Error error) {
  return error ? message(toString(std::move(error))) : nullptr;
}

static const char *characters(StringRef text, size_t *length) {
  *length = text.size();
  return text.data();
}

LLVMTypeRef accessor_type_of(LLVMValueRef value) {
  return wrap(unwrap(value)->getType());
}

LLVMOpcode accessor_opcode(LLVMValueRef value) {
  static constexpr uint8_t opcodes[] = {
      0,
#define HANDLE_INST(number, name, Class) LLVM##name,
#include <llvm/IR/Instruction.def>
  };
  return LLVMOpcode(
      isa<Instruction>(unwrap(value)) ? opcodes[unwrap<Instruction>(value)->getOpcode()] : 0);
}

LLVMTypeKind accessor_type_kind(LLVMTypeRef type) {
  switch (unwrap(type)->getTypeID()) {
  case Type::IntegerTyID:
    return LLVMIntegerTypeKind;
  case Type::PointerTyID:
    return LLVMPointerTypeKind;
  case Type::FloatTyID:
    return LLVMFloatTypeKind;
  case Type::FixedVectorTyID:
    return LLVMVectorTypeKind;
  default:
    return LLVMGetTypeKind(type);
  }
}

LLVMValueRef accessor_operand(LLVMValueRef user, unsigned index) {
  return isa<MetadataAsValue>(unwrap(user)) ? LLVMGetOperand(user, index)
                                            : wrap(unwrap<User>(user)->getOperand(index));
}

int accessor_operand_count(LLVMValueRef user) {
  return isa<MetadataAsValue>(unwrap(user)) ? LLVMGetNumOperands(user)
                                            : int(unwrap<User>(user)->getNumOperands());
}

LLVMValueRef accessor_next_instruction(LLVMValueRef instruction) {
  return wrap(unwrap<Instruction>(instruction)->getNextNode());
}

LLVMBool accessor_has_metadata(LLVMValueRef instruction) {
  return unwrap<Instruction>(instruction)->hasMetadata();
}

unsigned accessor_address_space(LLVMTypeRef pointer) {
  return unwrap<PointerType>(pointer)->getAddressSpace();
}

unsigned accessor_integer_width(LLVMTypeRef integer) {
  return unwrap<IntegerType>(integer)->getBitWidth();
}

LLVMValueRef accessor_called_value(LLVMValueRef call) {
  return wrap(unwrap<CallBase>(call)->getCalledOperand());
}

LLVMBool accessor_is_constant(LLVMValueRef value) {
  return isa<Constant>(unwrap(value));
}

LLVMBool accessor_is_undefined(LLVMValueRef value) {
  return isa<UndefValue>(unwrap(value));
}

unsigned accessor_alignment(LLVMValueRef value) {
  return isa<LoadInst, StoreInst>(unwrap(value))
             ? unsigned(getLoadStoreAlignment(unwrap(value)).value())
             : LLVMGetAlignment(value);
}

LLVMAtomicOrdering accessor_ordering(LLVMValueRef access) {
  if (auto *load = dyn_cast<LoadInst>(unwrap(access)))
    return LLVMAtomicOrdering(load->getOrdering());
  if (auto *store = dyn_cast<StoreInst>(unwrap(access)))
    return LLVMAtomicOrdering(store->getOrdering());
  return LLVMGetOrdering(access);
}

LLVMBool accessor_is_volatile(LLVMValueRef access) {
  if (auto *load = dyn_cast<LoadInst>(unwrap(access)))
    return load->isVolatile();
  if (auto *store = dyn_cast<StoreInst>(unwrap(access)))
    return store->isVolatile();
  return LLVMGetVolatile(access);
}

LLVMTypeRef accessor_source_type(LLVMValueRef address) {
  auto *instruction = dyn_cast<GetElementPtrInst>(unwrap(address));
  return instruction ? wrap(instruction->getSourceElementType())
                     : LLVMGetGEPSourceElementType(address);
}

LLVMTypeRef accessor_allocated_type(LLVMValueRef alloca) {
  return wrap(unwrap<AllocaInst>(alloca)->getAllocatedType());
}

#define DEFINE_CAST(Class)                                                                         \
  LLVMValueRef accessor_as_##Class(LLVMValueRef value) {                                           \
    return wrap(static_cast<Value *>(dyn_cast_or_null<Class>(unwrap(value))));                     \
  }
FOR_EACH_BUSY_CLASS(DEFINE_CAST)

char *accessor_parse_text(LLVMModuleRef module, const char *text, size_t size, unsigned *line,
                          unsigned *column) {
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer({text, size}), SMLoc());
  sources.setDiagHandler([](const SMDiagnostic &, void *) {});
  SMDiagnostic error;
  LLParser parser({text, size}, sources, error, unwrap(module), nullptr,
                  unwrap(module)->getContext());
  if (!parser.Run(/*UpgradeDebugInfo=*/false))
    return nullptr;
  *line = error.getLineNo();
  *column = error.getColumnNo() + 1;
  return message(error.getMessage().str());
}

char *accessor_open_bitcode(LLVMContextRef context, const char *bytes, size_t size,
                            LLVMModuleRef *module) {
  auto opened = getLazyBitcodeModule({{bytes, size}, ""}, *unwrap(context));
  if (!opened)
    return message(opened.takeError());
  *module = wrap(opened->release());
  return message(unwrap(*module)->materializeMetadata());
}

char *accessor_load_function(LLVMValueRef function) {
  return message(unwrap<Function>(function)->materialize());
}

char *accessor_finish_loading(LLVMModuleRef module) {
  return message(unwrap(module)->materializeAll());
}

void accessor_drop_body(LLVMValueRef function) {
  unwrap<Function>(function)->dropAllReferences();
}

char *accessor_bitcode_producer(const char *bytes, size_t size) {
  return message(expectedToOptional(getBitcodeProducerString({{bytes, size}, ""})).value_or(""));
}

char *accessor_verify_module(LLVMModuleRef module, bool *debug_info_is_broken) {
  std::string report;
  raw_string_ostream stream(report);
  return verifyModule(*unwrap(module), &stream, debug_info_is_broken) ? message(report) : nullptr;
}

char *accessor_verify_function(LLVMValueRef function) {
  std::string report;
  raw_string_ostream stream(report);
  return verifyFunction(*unwrap<Function>(function), &stream) ? message(report) : nullptr;
}

LLVMMetadataRef accessor_attachment(LLVMValueRef holder, unsigned kind) {
  return wrap(isa<Instruction>(unwrap(holder)) ? unwrap<Instruction>(holder)->getMetadata(kind)
                                               : unwrap<GlobalObject>(holder)->getMetadata(kind));
}

bool accessor_has_attachments(LLVMValueRef global) {
  return unwrap<GlobalObject>(global)->hasMetadata();
}

LLVMMetadataRef accessor_existing_node(LLVMValueRef constant) {
  Metadata *operand = ConstantAsMetadata::get(unwrap<Constant>(constant));
  return wrap(MDTuple::getIfExists(unwrap(constant)->getContext(), operand));
}

const uint64_t *accessor_integer_words(LLVMValueRef constant) {
  return unwrap<ConstantInt>(constant)->getValue().getRawData();
}

uint64_t accessor_float_bits(LLVMValueRef constant) {
  return *unwrap<ConstantFP>(constant)->getValueAPF().bitcastToAPInt().getRawData();
}

const char *accessor_raw_elements(LLVMValueRef constant_data, size_t *size) {
  return characters(unwrap<ConstantDataSequential>(constant_data)->getRawDataValues(), size);
}

const char *accessor_intrinsic_name(unsigned id, size_t *length) {
  return characters(Intrinsic::getBaseName(id), length);
}

const char *accessor_sync_scope(LLVMValueRef atomic, size_t *length) {
  SmallVector<StringRef> names;
  unwrap(atomic)->getContext().getSyncScopeNames(names);
  auto scope = getAtomicSyncScopeID(unwrap<Instruction>(atomic));
  return characters(names[scope.value_or(SyncScope::System)], length);
}

LLVMValueRef accessor_case_value(LLVMValueRef switch_instruction, unsigned index) {
  return wrap((unwrap<SwitchInst>(switch_instruction)->case_begin() + index)->getCaseValue());
}

bool accessor_suits_assembly(LLVMTypeRef function_type, const char *constraints, size_t length) {
  return !errorToBool(
      InlineAsm::verify(unwrap<FunctionType>(function_type), {constraints, length}));
}

const char *accessor_inline(LLVMValueRef call) {
  InlineFunctionInfo information;
  InlineResult result = InlineFunction(*unwrap<CallBase>(call), information, false, nullptr,
                                       /*InsertLifetime=*/false);
  return result.isSuccess() ? nullptr : result.getFailureReason();
}

void accessor_promote_variables(LLVMValueRef function) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return AssumptionAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  SROAPass(SROAOptions::PreserveCFG).run(*unwrap<Function>(function), analyses);
}

void accessor_demote_phi(LLVMValueRef phi) {
  DemotePHIToStack(unwrap<PHINode>(phi));
}

void accessor_demote_uses(LLVMValueRef instruction) {
  DemoteRegToStack(*unwrap<Instruction>(instruction));
}

LLVMBasicBlockRef accessor_incoming_block(LLVMUseRef use_by_phi) {
  return wrap(cast<PHINode>(unwrap(use_by_phi)->getUser())->getIncomingBlock(*unwrap(use_by_phi)));
}

void accessor_remove_unreachable_blocks(LLVMValueRef function) {
  EliminateUnreachableBlocks(*unwrap<Function>(function));
}

LLVMValueRef accessor_simplify(LLVMValueRef instruction, LLVMTargetDataRef layout) {
  return wrap(simplifyInstruction(unwrap<Instruction>(instruction), *unwrap(layout)));
}

void accessor_expand_constant_users(LLVMValueRef constant) {
  convertUsersOfConstantsToInstructions({unwrap<Constant>(constant)});
}

unsigned accessor_known_trailing_zeros(LLVMValueRef value, LLVMTargetDataRef layout) {
  return computeKnownBits(unwrap(value), *unwrap(layout)).countMinTrailingZeros();
}

LLVMValueRef accessor_load_constant(LLVMValueRef constant, LLVMTypeRef type, uint64_t offset,
                                    LLVMTargetDataRef layout) {
  return wrap(ConstantFoldLoadFromConst(unwrap<Constant>(constant), unwrap(type), APInt(64, offset),
                                        *unwrap(layout)));
}

LLVMValueRef accessor_with_token(LLVMValueRef call, LLVMValueRef token) {
  return wrap(
      CallBase::Create(unwrap<CallBase>(call), OperandBundleDef("convergencectrl", unwrap(token))));
}

void accessor_drop_poison_flags(LLVMValueRef instruction) {
  unwrap<Instruction>(instruction)->dropPoisonGeneratingFlags();
}

void accessor_set_sync_scope(LLVMValueRef atomic, const char *name, size_t length) {
  SyncScope::ID scope = unwrap(atomic)->getContext().getOrInsertSyncScopeID({name, length});
#if LLVM_VERSION_MAJOR >= 20
  setAtomicSyncScopeID(unwrap<Instruction>(atomic), scope);
#else
  if (auto *load = dyn_cast<LoadInst>(unwrap(atomic)))
    load->setSyncScopeID(scope);
  else if (auto *store = dyn_cast<StoreInst>(unwrap(atomic)))
    store->setSyncScopeID(scope);
  else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(unwrap(atomic)))
    exchange->setSyncScopeID(scope);
  else
    unwrap<AtomicRMWInst>(atomic)->setSyncScopeID(scope);
#endif
}

LLVMValueRef accessor_as_instruction(LLVMValueRef expression) {
  return wrap(unwrap<ConstantExpr>(expression)->getAsInstruction());
}

void accessor_set_type(LLVMValueRef value, LLVMTypeRef type) {
  unwrap(value)->mutateType(unwrap(type));
}

void accessor_set_allocated_type(LLVMValueRef alloca, LLVMTypeRef type) {
  unwrap<AllocaInst>(alloca)->setAllocatedType(unwrap(type));
}

void accessor_set_callee(LLVMValueRef call, LLVMTypeRef function_type, LLVMValueRef callee) {
  unwrap<CallInst>(call)->mutateFunctionType(unwrap<FunctionType>(function_type));
  unwrap<CallInst>(call)->setCalledOperand(unwrap(callee));
}

void accessor_take_identity(LLVMValueRef to, LLVMValueRef from) {
  unwrap(to)->takeName(unwrap(from));
  unwrap<GlobalObject>(to)->setLinkage(unwrap<GlobalObject>(from)->getLinkage());
  unwrap<GlobalObject>(to)->setComdat(unwrap<GlobalObject>(from)->getComdat());
  unwrap<GlobalObject>(to)->copyMetadata(unwrap<GlobalObject>(from), 0);
  if (auto *function = dyn_cast<Function>(unwrap(to)))
    function->copyAttributesFrom(unwrap<Function>(from));
  else
    unwrap<GlobalVariable>(to)->copyAttributesFrom(unwrap<GlobalVariable>(from));
}

void accessor_take_body(LLVMValueRef to, LLVMValueRef from) {
  Function *function = unwrap<Function>(to);
  function->splice(function->begin(), unwrap<Function>(from));
}

void accessor_drop_dead_users(LLVMValueRef global) {
  unwrap<Constant>(global)->removeDeadConstantUsers();
}

LLVMValueRef accessor_without_bundles(LLVMValueRef call) {
  return wrap(CallBase::Create(unwrap<CallBase>(call), {}));
}

LLVMBasicBlockRef accessor_split_block(LLVMValueRef instruction) {
  Instruction *first = unwrap<Instruction>(instruction);
  return wrap(first->getParent()->splitBasicBlock(first));
}

void accessor_clear_attributes(LLVMValueRef function_or_call, unsigned index) {
  LLVMContext &context = unwrap(function_or_call)->getContext();
  if (auto *function = dyn_cast<Function>(unwrap(function_or_call))) {
    function->setAttributes(function->getAttributes().removeAttributesAtIndex(context, index));
  } else {
    auto *call = unwrap<CallBase>(function_or_call);
    call->setAttributes(call->getAttributes().removeAttributesAtIndex(context, index));
  }
}

void accessor_erase_global(LLVMValueRef global) {
  unwrap<GlobalValue>(global)->eraseFromParent();
}

// ---- Debug information -------------------------------------------------------------------------

#define NUMBER(field) fields.numbers[DI_##field]
#define READ(field, getter) fields.links[DI_##field] = wrap(node->getRaw##getter())
#define LINK(field) unwrap(fields.links[DI_##field])
#define LINK_AS(Type, field) cast_or_null<Type>(LINK(field))
#define TEXT(field) LINK_AS(MDString, field)
#define CASE(Type, KIND)                                                                           \
  if (auto *node = dyn_cast_or_null<Type>(metadata); node && (fields.kind = NODE_##KIND))

static uint64_t flag(bool is_set, uint64_t bit) {
  return is_set ? bit : 0;
}

static void read_type(Metadata *metadata, DebugNode &fields) {
  CASE(DIBasicType, BASIC_TYPE) NUMBER(ENCODING) = node->getEncoding();
  CASE(DISubroutineType, SIGNATURE) READ(ELEMENTS, TypeArray);
  CASE(DIStringType, STRING_TYPE) {
    READ(COUNT, StringLength), READ(LOCATION, StringLocationExp);
    if (node->getRawStringLengthExp())
      READ(COUNT, StringLengthExp);
  }
  CASE(DIDerivedType, DERIVED_TYPE) {
    READ(TYPE, BaseType), READ(VALUE, ExtraData), READ(ENTITY, ExtraData);
    NUMBER(SPACE) = node->getDWARFAddressSpace().value_or(~0U) + 1;
  }
  CASE(DICompositeType, COMPOSITE_TYPE) {
    READ(TYPE, BaseType), READ(ELEMENTS, Elements), READ(PARAMETERS, TemplateParams);
    READ(LINKAGE_NAME, Identifier), READ(LOCATION, DataLocation), READ(RANK, Rank);
    READ(ASSOCIATED, Associated), READ(ALLOCATED, Allocated);
  }
  if (auto *node = dyn_cast_or_null<DIType>(metadata)) {
    READ(NAME, Name), READ(SCOPE, Scope);
    NUMBER(LINE) = node->getLine(), NUMBER(FLAGS) = node->getFlags();
    NUMBER(SIZE) = node->getSizeInBits(), NUMBER(OFFSET) = node->getOffsetInBits();
    NUMBER(ALIGNMENT) = node->getAlignInBits();
  }
}

static void read_scope(Metadata *metadata, DebugNode &fields) {
  CASE(DIFile, FILE) READ(NAME, Filename), READ(DIRECTORY, Directory);
  CASE(DINamespace, NAMESPACE) READ(NAME, Name), READ(SCOPE, Scope);
  CASE(DILexicalBlockFile, BLOCK_FILE) READ(SCOPE, Scope);
  CASE(DICommonBlock, BLOCK_FILE) READ(SCOPE, Scope);
  CASE(DILexicalBlock, BLOCK) {
    READ(SCOPE, Scope), NUMBER(LINE) = node->getLine(), NUMBER(COLUMN) = node->getColumn();
  }
  CASE(DIModule, MODULE) {
    READ(NAME, Name), READ(SCOPE, Scope), READ(TEXT, ConfigurationMacros);
    READ(INCLUDE_PATH, IncludePath), READ(API_NOTES, APINotesFile);
    NUMBER(LINE) = node->getLineNo(), NUMBER(ARGUMENT) = node->getIsDecl();
  }
  CASE(DISubprogram, SUBPROGRAM) {
    READ(NAME, Name), READ(LINKAGE_NAME, LinkageName), READ(SCOPE, Scope), READ(TYPE, Type);
    READ(UNIT, Unit), READ(DECLARATION, Declaration), READ(PARAMETERS, TemplateParams);
    READ(RETAINED, RetainedNodes);
    NUMBER(LINE) = node->getLine(), NUMBER(SCOPE_LINE) = node->getScopeLine();
    NUMBER(FLAGS) = node->getFlags() | flag(node->isLocalToUnit(), DI_IS_LOCAL) |
                    flag(node->isDefinition(), DI_IS_DEFINITION) |
                    flag(node->isOptimized(), DI_IS_OPTIMIZED);
  }
  CASE(DICompileUnit, UNIT) {
    READ(PRODUCER, Producer), READ(SPLIT_NAME, SplitDebugFilename), READ(ELEMENTS, Macros);
    READ(ENUMS, EnumTypes), READ(RETAINED, RetainedTypes), READ(GLOBALS, GlobalVariables);
    READ(IMPORTS, ImportedEntities), NUMBER(SPLIT_ID) = node->getDWOId();
    NUMBER(LINES_ONLY) = node->getEmissionKind() == DICompileUnit::LineTablesOnly;
#if LLVM_VERSION_MAJOR >= 22
    if (!node->getSourceLanguage().hasVersionedName())
      NUMBER(LANGUAGE) = node->getSourceLanguage().getName();
#else
    NUMBER(LANGUAGE) = node->getSourceLanguage();
#endif
  }
  if (auto *node = dyn_cast_or_null<DIScope>(metadata))
    READ(FILE, File);
}

static void read_variable(Metadata *metadata, DebugNode &fields) {
  CASE(DIGlobalVariableExpression, GLOBAL) {
    READ(LOCATION, Expression);
    metadata = node->getRawVariable();
  }
  if (auto *node = dyn_cast_or_null<DIGlobalVariable>(metadata)) {
    READ(LINKAGE_NAME, LinkageName), READ(DECLARATION, StaticDataMemberDeclaration);
    NUMBER(FLAGS) =
        flag(node->isLocalToUnit(), DI_IS_LOCAL) | flag(node->isDefinition(), DI_IS_DEFINITION);
  }
  CASE(DILocalVariable, LOCAL) NUMBER(ARGUMENT) = node->getArg(), NUMBER(FLAGS) = node->getFlags();
  if (auto *node = dyn_cast_or_null<DIVariable>(metadata)) {
    READ(NAME, Name), READ(SCOPE, Scope), READ(FILE, File), READ(TYPE, Type);
    NUMBER(TAG) = node->getTag(), NUMBER(LINE) = node->getLine();
    NUMBER(ALIGNMENT) = node->getAlignInBits();
  }
}

DebugNode accessor_read_debug_node(DebugRef reference) {
  Metadata *metadata = unwrap(reference);
  DebugNode fields = {};
  CASE(DILocation, LOCATION) {
    READ(SCOPE, Scope), READ(INLINED_AT, InlinedAt);
    NUMBER(LINE) = node->getLine(), NUMBER(COLUMN) = node->getColumn();
    fields.links[DI_FILE] = wrap(node->getFile());
    return fields;
  }
  if (auto *node = dyn_cast_or_null<DINode>(metadata))
    NUMBER(TAG) = node->getTag();
  read_type(metadata, fields), read_scope(metadata, fields), read_variable(metadata, fields);
  CASE(DIExpression, EXPRESSION) return fields;
  CASE(DITemplateTypeParameter, TYPE_PARAMETER) READ(NAME, Name), READ(TYPE, Type);
  CASE(DITemplateValueParameter, VALUE_PARAMETER) {
    READ(NAME, Name), READ(TYPE, Type);
    fields.links[DI_VALUE] = wrap(node->getValue());
  }
  CASE(DISubrange, SUBRANGE) {
    READ(COUNT, CountNode), READ(STRIDE, Stride);
    READ(LOWER_BOUND, LowerBound), READ(UPPER_BOUND, UpperBound);
  }
  CASE(DIEnumerator, ENUMERATOR) {
    READ(NAME, Name), NUMBER(FLAGS) = flag(node->isUnsigned(), DI_IS_UNSIGNED);
    fields.links[DI_VALUE] =
        wrap(ConstantAsMetadata::get(ConstantInt::get(node->getContext(), node->getValue())));
  }
  CASE(DIImportedEntity, IMPORT) {
    READ(NAME, Name), READ(SCOPE, Scope), READ(FILE, File), READ(ENTITY, Entity);
    NUMBER(LINE) = node->getLine();
  }
  CASE(DIMacroFile, MACRO_FILE) READ(FILE, File), READ(ELEMENTS, Elements);
  CASE(DIMacro, MACRO) {
    READ(NAME, Name), READ(TEXT, Value);
    NUMBER(TAG) = node->getMacinfoType(), NUMBER(LINE) = node->getLine();
  }
  return fields;
}

static StringRef string_of(MDString *string) {
  return string ? string->getString() : "";
}

static Metadata *make_type(LLVMContext &context, const DebugNode &fields) {
  auto flags = DINode::DIFlags(uint32_t(NUMBER(FLAGS)));
  StringRef name = string_of(TEXT(NAME));
  std::optional<unsigned> space;
  switch (fields.kind) {
  case NODE_BASIC_TYPE:
    return DIBasicType::get(context, NUMBER(TAG), name, NUMBER(SIZE), uint32_t(NUMBER(ALIGNMENT)),
                            unsigned(NUMBER(ENCODING)), flags);
  case NODE_SIGNATURE:
    return DISubroutineType::get(context, flags, 0, LINK(ELEMENTS));
  case NODE_STRING_TYPE: {
    Metadata *computed = dyn_cast_or_null<DIExpression>(LINK(COUNT));
    return DIStringType::get(context, NUMBER(TAG), name, computed ? nullptr : LINK(COUNT), computed,
                             LINK(LOCATION), NUMBER(SIZE), 0, 0);
  }
  case NODE_DERIVED_TYPE:
    if (NUMBER(SPACE))
      space = NUMBER(SPACE) - 1;
    return DIDerivedType::get(context, NUMBER(TAG), name, LINK_AS(DIFile, FILE), NUMBER(LINE),
                              LINK_AS(DIScope, SCOPE), LINK_AS(DIType, TYPE), NUMBER(SIZE),
                              NUMBER(ALIGNMENT), NUMBER(OFFSET), space, std::nullopt, flags,
                              LINK(ENTITY) ? LINK(ENTITY) : LINK(VALUE));
  default:
    return DICompositeType::getDistinct(
        context, NUMBER(TAG), name, LINK_AS(DIFile, FILE), NUMBER(LINE), LINK_AS(DIScope, SCOPE),
        LINK_AS(DIType, TYPE), NUMBER(SIZE), NUMBER(ALIGNMENT), uint64_t(0), flags,
        LINK_AS(MDTuple, ELEMENTS), 0,
#if LLVM_VERSION_MAJOR >= 21
        std::nullopt,
#endif
        nullptr, nullptr, string_of(TEXT(LINKAGE_NAME)), nullptr, LINK(LOCATION), LINK(ASSOCIATED),
        LINK(ALLOCATED), LINK(RANK));
  }
}

static Metadata *make_subprogram(LLVMContext &context, const DebugNode &fields) {
  bool is_definition = NUMBER(FLAGS) & DI_IS_DEFINITION;
  TempDISubprogram node = DISubprogram::getTemporary(
      context, LINK(SCOPE), TEXT(NAME), TEXT(LINKAGE_NAME), LINK(FILE), NUMBER(LINE), LINK(TYPE),
      NUMBER(SCOPE_LINE), nullptr, 0, 0, DINode::DIFlags(uint32_t(NUMBER(FLAGS))),
      DISubprogram::toSPFlags(NUMBER(FLAGS) & DI_IS_LOCAL, is_definition,
                              NUMBER(FLAGS) & DI_IS_OPTIMIZED),
      LINK(UNIT), LINK(PARAMETERS), LINK(DECLARATION));
  return is_definition ? MDNode::replaceWithDistinct(std::move(node))
                       : MDNode::replaceWithUniqued(std::move(node));
}

static Metadata *make_node(LLVMContext &context, const DebugNode &fields) {
  switch (fields.kind) {
  case NODE_FILE:
    return DIFile::get(context, TEXT(NAME), TEXT(DIRECTORY));
  case NODE_UNIT:
    return DICompileUnit::getDistinct(
        context, uint16_t(NUMBER(LANGUAGE)), LINK(FILE), TEXT(PRODUCER),
        NUMBER(FLAGS) & DI_IS_OPTIMIZED, nullptr, 0, nullptr,
        NUMBER(LINES_ONLY) ? DICompileUnit::LineTablesOnly : DICompileUnit::FullDebug, nullptr,
        nullptr, nullptr, nullptr, nullptr, 0, false, false,
        unsigned(DICompileUnit::DebugNameTableKind::None), false, nullptr, nullptr);
  case NODE_SUBRANGE:
    return DISubrange::get(context, LINK(COUNT), LINK(LOWER_BOUND), LINK(UPPER_BOUND),
                           LINK(STRIDE));
  case NODE_ENUMERATOR:
    return DIEnumerator::get(context, mdconst::extract<ConstantInt>(LINK(VALUE))->getValue(),
                             NUMBER(FLAGS) & DI_IS_UNSIGNED, TEXT(NAME));
  case NODE_TYPE_PARAMETER:
    return DITemplateTypeParameter::get(context, TEXT(NAME), LINK(TYPE), false);
  case NODE_VALUE_PARAMETER:
    return DITemplateValueParameter::get(context, NUMBER(TAG), TEXT(NAME), LINK(TYPE), false,
                                         LINK(VALUE));
  case NODE_SUBPROGRAM:
    return make_subprogram(context, fields);
  case NODE_BLOCK:
    return DILexicalBlock::getDistinct(context, LINK(SCOPE), LINK(FILE), NUMBER(LINE),
                                       NUMBER(COLUMN));
  case NODE_BLOCK_FILE:
    return DILexicalBlockFile::get(context, LINK(SCOPE), LINK(FILE), 0);
  case NODE_NAMESPACE:
    return DINamespace::get(context, LINK(SCOPE), TEXT(NAME), false);
  case NODE_MODULE:
    return DIModule::get(context, LINK(FILE), LINK(SCOPE), TEXT(NAME), TEXT(TEXT),
                         TEXT(INCLUDE_PATH), TEXT(API_NOTES), NUMBER(LINE), NUMBER(ARGUMENT));
  case NODE_GLOBAL:
    return DIGlobalVariableExpression::get(
        context,
        DIGlobalVariable::getDistinct(context, LINK(SCOPE), TEXT(NAME), TEXT(LINKAGE_NAME),
                                      LINK(FILE), NUMBER(LINE), LINK(TYPE),
                                      NUMBER(FLAGS) & DI_IS_LOCAL, NUMBER(FLAGS) & DI_IS_DEFINITION,
                                      LINK(DECLARATION), nullptr, NUMBER(ALIGNMENT), nullptr),
        LINK(LOCATION));
  case NODE_LOCAL:
    return DILocalVariable::get(
        context, LINK(SCOPE), TEXT(NAME), LINK(FILE), NUMBER(LINE), LINK(TYPE), NUMBER(ARGUMENT),
        DINode::DIFlags(uint32_t(NUMBER(FLAGS))), NUMBER(ALIGNMENT), nullptr);
  case NODE_IMPORT:
    return DIImportedEntity::get(context, NUMBER(TAG), LINK(SCOPE), LINK(ENTITY), LINK(FILE),
                                 NUMBER(LINE), TEXT(NAME));
  case NODE_MACRO:
    return DIMacro::get(context, NUMBER(TAG), NUMBER(LINE), TEXT(NAME), TEXT(TEXT));
  case NODE_LOCATION:
    return DILocation::getDistinct(context, NUMBER(LINE), NUMBER(COLUMN), LINK(SCOPE),
                                   LINK(INLINED_AT));
  default:
    return make_type(context, fields);
  }
}

DebugRef accessor_make_debug_node(LLVMContextRef context, const DebugNode *fields) {
  return wrap(make_node(*unwrap(context), *fields));
}

void accessor_complete_debug_node(DebugRef node, const DebugNode *given) {
  enum { SUBPROGRAM_PARAMETERS = 9 }; // an operand that has no setter
  const DebugNode &fields = *given;
  if (auto *type = dyn_cast<DICompositeType>(unwrap(node))) {
    type->replaceElements(LINK_AS(MDTuple, ELEMENTS));
    type->replaceTemplateParams(LINK_AS(MDTuple, PARAMETERS));
  } else if (auto *subprogram = dyn_cast<DISubprogram>(unwrap(node))) {
    subprogram->replaceType(LINK_AS(DISubroutineType, TYPE));
    subprogram->replaceRetainedNodes(LINK_AS(MDTuple, RETAINED));
    if (subprogram->getRawTemplateParams())
      subprogram->replaceOperandWith(SUBPROGRAM_PARAMETERS, LINK(PARAMETERS));
  } else if (auto *unit = dyn_cast<DICompileUnit>(unwrap(node))) {
    unit->replaceEnumTypes(LINK_AS(MDTuple, ENUMS));
    unit->replaceRetainedTypes(LINK_AS(MDTuple, RETAINED));
    unit->replaceGlobalVariables(LINK_AS(MDTuple, GLOBALS));
    unit->replaceImportedEntities(LINK_AS(MDTuple, IMPORTS));
    unit->replaceMacros(LINK_AS(MDTuple, ELEMENTS));
  }
}

unsigned accessor_link_count(DebugRef node) {
  auto *known = dyn_cast_or_null<MDNode>(unwrap(node));
  return known ? known->getNumOperands() : 0;
}

DebugRef accessor_link(DebugRef node, unsigned index) {
  return index < accessor_link_count(node) ? wrap(unwrap<MDNode>(node)->getOperand(index).get())
                                           : nullptr;
}

const char *accessor_debug_string(DebugRef string, size_t *length) {
  return characters(string_of(dyn_cast_or_null<MDString>(unwrap(string))), length);
}

LLVMValueRef accessor_debug_constant(DebugRef constant) {
  return wrap(mdconst::dyn_extract_or_null<Constant>(unwrap(constant)));
}

const uint64_t *accessor_expression_words(DebugRef expression, size_t *count) {
  *count = unwrap<DIExpression>(expression)->getNumElements();
  return unwrap<DIExpression>(expression)->elements_begin();
}

DebugRef accessor_make_expression(LLVMContextRef context, const uint64_t *words, size_t count) {
  return wrap(DIExpression::get(*unwrap(context), {words, count}));
}

bool accessor_expression_is_valid(DebugRef expression) {
  return unwrap<DIExpression>(expression)->isValid();
}

bool accessor_expression_fragment(DebugRef expression, uint64_t *offset, uint64_t *size) {
  auto fragment = unwrap<DIExpression>(expression)->getFragmentInfo();
  if (fragment)
    *offset = fragment->OffsetInBits, *size = fragment->SizeInBits;
  return fragment.has_value();
}

DebugRef accessor_narrow_expression(DebugRef expression, unsigned offset, unsigned size) {
  return wrap(DIExpression::createFragmentExpression(unwrap<DIExpression>(expression), offset, size)
                  .value_or(nullptr));
}

uint64_t accessor_variable_size(DebugRef variable) {
  return unwrap<DIVariable>(variable)->getSizeInBits().value_or(0);
}

void accessor_describe_global(LLVMValueRef variable, DebugRef global) {
  unwrap<GlobalVariable>(variable)->addDebugInfo(unwrap<DIGlobalVariableExpression>(global));
}

void accessor_use_debug_records([[maybe_unused]] LLVMModuleRef module) {
#if LLVM_VERSION_MAJOR < 21
  unwrap(module)->setIsNewDbgInfoFormat(true);
#endif
}

LLVMDbgRecordRef accessor_next_record(LLVMValueRef instruction, LLVMDbgRecordRef previous,
                                      DebugRecord *record) {
  auto all = unwrap<Instruction>(instruction)->getDbgRecordRange();
  for (auto at = previous ? std::next(unwrap(previous)->getIterator()) : all.begin();
       at != all.end(); ++at) {
    if (auto *found = dyn_cast<DbgVariableRecord>(&*at)) {
      *record = {found->getNumVariableLocationOps() == 1 ? wrap(found->getVariableLocationOp(0))
                                                         : nullptr,
                 wrap(found->getVariable()), wrap(found->getExpression()),
                 wrap(found->getDebugLoc().get()), found->isDbgDeclare()};
      return wrap(&*at);
    }
  }
  return nullptr;
}

void accessor_add_record(LLVMValueRef instruction, const DebugRecord *record) {
  using Kind = DbgVariableRecord::LocationType;
  auto *added = new DbgVariableRecord(
      ValueAsMetadata::get(unwrap(record->value)), unwrap<DILocalVariable>(record->variable),
      unwrap<DIExpression>(record->expression), unwrap<DILocation>(record->location),
      record->is_address ? Kind::Declare : Kind::Value);
  Instruction *next = unwrap<Instruction>(instruction);
  next->getParent()->insertDbgRecordBefore(added, next->getIterator());
}

void accessor_erase_record(LLVMDbgRecordRef record) {
  unwrap(record)->eraseFromParent();
}

struct Loops : LoopInfo {
  using LoopInfo::LoopInfo;
};

Loops *accessor_find_loops(LLVMValueRef function) {
  return new Loops(DominatorTree(*unwrap<Function>(function)));
}

void accessor_dispose_loops(void *loops) {
  delete static_cast<Loops *>(loops);
}

LLVMBasicBlockRef accessor_loop_header(const Loops *loops, LLVMBasicBlockRef block) {
  Loop *loop = loops->getLoopFor(unwrap(block));
  return wrap(loop ? loop->getHeader() : nullptr);
}

bool accessor_loop_contains(const Loops *loops, LLVMBasicBlockRef header, LLVMBasicBlockRef block) {
  return loops->getLoopFor(unwrap(header))->contains(unwrap(block));
}

struct Dominators : DominatorTree {};

Dominators *accessor_create_dominators() {
  return new Dominators;
}

void accessor_dispose_dominators(void *dominators) {
  delete static_cast<Dominators *>(dominators);
}

void accessor_find_dominators(Dominators *dominators, LLVMValueRef function) {
  dominators->recalculate(*unwrap<Function>(function));
}

bool accessor_dominates(const Dominators *dominators, LLVMBasicBlockRef a, LLVMBasicBlockRef b) {
  return dominators->dominates(unwrap(a), unwrap(b));
}

// LLVM sorts them last.
bool accessor_has_string_attributes(LLVMValueRef function, unsigned index) {
  AttributeSet set = unwrap<Function>(function)->getAttributes().getAttributes(index);
  return set.hasAttributes() && set.end()[-1].isStringAttribute();
}

static AttributeSet attributes_of(LLVMValueRef global) {
  if (auto *function = dyn_cast<Function>(unwrap(global)))
    return function->getAttributes().getFnAttrs();
  return unwrap<GlobalVariable>(global)->getAttributes();
}

LLVMAttributeRef accessor_attribute_at(LLVMValueRef global, unsigned index) {
  AttributeSet attributes = attributes_of(global);
  return index < attributes.getNumAttributes() ? wrap(attributes.begin()[index]) : nullptr;
}

LLVMAttributeRef accessor_string_attribute(LLVMValueRef global, const char *name) {
  return wrap(attributes_of(global).getAttribute(name));
}

char *accessor_attribute_text(LLVMAttributeRef attribute) {
  return LLVMCreateMessage(unwrap(attribute).getAsString().c_str());
}

void accessor_add_attribute(LLVMValueRef global, const char *name, const char *value) {
  LLVMContext &context = unwrap(global)->getContext();
  Attribute::AttrKind kind = Attribute::getAttrKindFromName(name);
  Attribute attribute = !*value && Attribute::isEnumAttrKind(kind)
                            ? Attribute::get(context, kind)
                            : Attribute::get(context, name, value);
  if (auto *function = dyn_cast<Function>(unwrap(global)))
    function->addFnAttr(attribute);
  else
    unwrap<GlobalVariable>(global)->setAttributes(
        attributes_of(global).addAttributes(context, AttributeSet::get(context, {attribute})));
}

size_t accessor_metadata_kinds(LLVMContextRef context, KindName *found, size_t room) {
  SmallVector<StringRef, 64> names;
  unwrap(context)->getMDKindNames(names);
  transform(ArrayRef(names).take_front(room), found,
            [](StringRef name) { return KindName{name.data(), name.size()}; });
  return names.size();
}
