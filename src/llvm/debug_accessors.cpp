// The accessors of debug information.
#include "llvm/accessors.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

// The node if it is of this class, which then gives the record its kind.
template <class Class> static Class *match(Metadata *metadata, DebugNode &fields, DebugKind kind) {
  Class *node = dyn_cast_or_null<Class>(metadata);
  if (node)
    fields.kind = kind;
  return node;
}

static uint64_t flag(bool is_set, uint64_t bit) {
  return is_set ? bit : 0;
}

static void read_type(Metadata *metadata, DebugNode &fields) {
  if (auto *node = match<DIBasicType>(metadata, fields, NODE_BASIC_TYPE))
    fields.numbers[DI_ENCODING] = node->getEncoding();
  if (auto *node = match<DISubroutineType>(metadata, fields, NODE_SIGNATURE))
    fields.links[DI_ELEMENTS] = wrap(node->getRawTypeArray());
  if (auto *node = match<DIStringType>(metadata, fields, NODE_STRING_TYPE)) {
    fields.links[DI_COUNT] = wrap(node->getRawStringLength());
    fields.links[DI_LOCATION] = wrap(node->getRawStringLocationExp());
    if (node->getRawStringLengthExp())
      fields.links[DI_COUNT] = wrap(node->getRawStringLengthExp());
  }
  if (auto *node = match<DIDerivedType>(metadata, fields, NODE_DERIVED_TYPE)) {
    fields.links[DI_TYPE] = wrap(node->getRawBaseType());
    fields.links[DI_VALUE] = wrap(node->getRawExtraData());
    fields.links[DI_ENTITY] = wrap(node->getRawExtraData());
    fields.numbers[DI_SPACE] = node->getDWARFAddressSpace().value_or(~0U) + 1;
  }
  if (auto *node = match<DICompositeType>(metadata, fields, NODE_COMPOSITE_TYPE)) {
    fields.links[DI_TYPE] = wrap(node->getRawBaseType());
    fields.links[DI_ELEMENTS] = wrap(node->getRawElements());
    fields.links[DI_PARAMETERS] = wrap(node->getRawTemplateParams());
    fields.links[DI_LINKAGE_NAME] = wrap(node->getRawIdentifier());
    fields.links[DI_LOCATION] = wrap(node->getRawDataLocation());
    fields.links[DI_RANK] = wrap(node->getRawRank());
    fields.links[DI_ASSOCIATED] = wrap(node->getRawAssociated());
    fields.links[DI_ALLOCATED] = wrap(node->getRawAllocated());
  }
  if (auto *node = dyn_cast_or_null<DIType>(metadata)) {
    fields.links[DI_NAME] = wrap(node->getRawName());
    fields.links[DI_SCOPE] = wrap(node->getRawScope());
    fields.numbers[DI_LINE] = node->getLine();
    fields.numbers[DI_FLAGS] = node->getFlags();
    fields.numbers[DI_SIZE] = node->getSizeInBits();
    fields.numbers[DI_OFFSET] = node->getOffsetInBits();
    fields.numbers[DI_ALIGNMENT] = node->getAlignInBits();
  }
}

static void read_scope(Metadata *metadata, DebugNode &fields) {
  if (auto *node = match<DIFile>(metadata, fields, NODE_FILE)) {
    fields.links[DI_NAME] = wrap(node->getRawFilename());
    fields.links[DI_DIRECTORY] = wrap(node->getRawDirectory());
  }
  if (auto *node = match<DINamespace>(metadata, fields, NODE_NAMESPACE)) {
    fields.links[DI_NAME] = wrap(node->getRawName());
    fields.links[DI_SCOPE] = wrap(node->getRawScope());
  }
  if (auto *node = match<DICommonBlock>(metadata, fields, NODE_BLOCK_FILE))
    fields.links[DI_SCOPE] = wrap(node->getRawScope());
  if (auto *node = match<DILexicalBlockBase>(metadata, fields, NODE_BLOCK_FILE))
    fields.links[DI_SCOPE] = wrap(node->getRawScope());
  if (auto *node = match<DILexicalBlock>(metadata, fields, NODE_BLOCK)) {
    fields.numbers[DI_LINE] = node->getLine();
    fields.numbers[DI_COLUMN] = node->getColumn();
  }
  if (auto *node = match<DIModule>(metadata, fields, NODE_MODULE)) {
    fields.links[DI_NAME] = wrap(node->getRawName());
    fields.links[DI_SCOPE] = wrap(node->getRawScope());
    fields.links[DI_TEXT] = wrap(node->getRawConfigurationMacros());
    fields.links[DI_INCLUDE_PATH] = wrap(node->getRawIncludePath());
    fields.links[DI_API_NOTES] = wrap(node->getRawAPINotesFile());
    fields.numbers[DI_LINE] = node->getLineNo();
    fields.numbers[DI_ARGUMENT] = node->getIsDecl();
  }
  if (auto *node = match<DISubprogram>(metadata, fields, NODE_SUBPROGRAM)) {
    fields.links[DI_NAME] = wrap(node->getRawName());
    fields.links[DI_LINKAGE_NAME] = wrap(node->getRawLinkageName());
    fields.links[DI_SCOPE] = wrap(node->getRawScope());
    fields.links[DI_TYPE] = wrap(node->getRawType());
    fields.links[DI_UNIT] = wrap(node->getRawUnit());
    fields.links[DI_DECLARATION] = wrap(node->getRawDeclaration());
    fields.links[DI_PARAMETERS] = wrap(node->getRawTemplateParams());
    fields.links[DI_RETAINED] = wrap(node->getRawRetainedNodes());
    fields.numbers[DI_LINE] = node->getLine();
    fields.numbers[DI_SCOPE_LINE] = node->getScopeLine();
    fields.numbers[DI_FLAGS] = node->getFlags() | flag(node->isLocalToUnit(), DI_IS_LOCAL) |
                               flag(node->isDefinition(), DI_IS_DEFINITION) |
                               flag(node->isOptimized(), DI_IS_OPTIMIZED);
  }
  if (auto *node = match<DICompileUnit>(metadata, fields, NODE_UNIT)) {
    fields.links[DI_PRODUCER] = wrap(node->getRawProducer());
    fields.links[DI_SPLIT_NAME] = wrap(node->getRawSplitDebugFilename());
    fields.links[DI_ELEMENTS] = wrap(node->getRawMacros());
    fields.links[DI_ENUMS] = wrap(node->getRawEnumTypes());
    fields.links[DI_RETAINED] = wrap(node->getRawRetainedTypes());
    fields.links[DI_GLOBALS] = wrap(node->getRawGlobalVariables());
    fields.links[DI_IMPORTS] = wrap(node->getRawImportedEntities());
    fields.numbers[DI_SPLIT_ID] = node->getDWOId();
    fields.numbers[DI_LINES_ONLY] = node->getEmissionKind() == DICompileUnit::LineTablesOnly;
#if LLVM_VERSION_MAJOR >= 22
    if (!node->getSourceLanguage().hasVersionedName())
      fields.numbers[DI_LANGUAGE] = node->getSourceLanguage().getName();
#else
    fields.numbers[DI_LANGUAGE] = node->getSourceLanguage();
#endif
  }
  if (auto *node = dyn_cast_or_null<DIScope>(metadata))
    fields.links[DI_FILE] = wrap(node->getRawFile());
}

static void read_variable(Metadata *metadata, DebugNode &fields) {
  if (auto *node = match<DIGlobalVariableExpression>(metadata, fields, NODE_GLOBAL)) {
    fields.links[DI_LOCATION] = wrap(node->getRawExpression());
    metadata = node->getRawVariable();
  }
  if (auto *node = dyn_cast_or_null<DIGlobalVariable>(metadata)) {
    fields.links[DI_LINKAGE_NAME] = wrap(node->getRawLinkageName());
    fields.links[DI_DECLARATION] = wrap(node->getRawStaticDataMemberDeclaration());
    fields.numbers[DI_FLAGS] =
        flag(node->isLocalToUnit(), DI_IS_LOCAL) | flag(node->isDefinition(), DI_IS_DEFINITION);
  }
  if (auto *node = match<DILocalVariable>(metadata, fields, NODE_LOCAL)) {
    fields.numbers[DI_ARGUMENT] = node->getArg();
    fields.numbers[DI_FLAGS] = node->getFlags();
  }
  if (auto *node = dyn_cast_or_null<DIVariable>(metadata)) {
    fields.links[DI_NAME] = wrap(node->getRawName());
    fields.links[DI_SCOPE] = wrap(node->getRawScope());
    fields.links[DI_FILE] = wrap(node->getRawFile());
    fields.links[DI_TYPE] = wrap(node->getRawType());
    fields.numbers[DI_TAG] = node->getTag();
    fields.numbers[DI_LINE] = node->getLine();
    fields.numbers[DI_ALIGNMENT] = node->getAlignInBits();
  }
}

void accessor_fill_debug_node(DebugRef reference, DebugNode *filled) {
  Metadata *metadata = unwrap(reference);
  DebugNode &fields = *filled;
  memset(filled, 0, sizeof fields);
  if (auto *node = match<DILocation>(metadata, fields, NODE_LOCATION)) {
    fields.links[DI_SCOPE] = wrap(node->getRawScope());
    fields.links[DI_INLINED_AT] = wrap(node->getRawInlinedAt());
    fields.numbers[DI_LINE] = node->getLine();
    fields.numbers[DI_COLUMN] = node->getColumn();
    // The verifier lets the scope and its file be any metadata, which getFile takes on trust.
    if (auto *scope = dyn_cast_or_null<DIScope>(node->getRawScope()))
      fields.links[DI_FILE] = wrap(dyn_cast_or_null<DIFile>(scope->getRawFile()));
    return;
  }
  if (auto *node = dyn_cast_or_null<DINode>(metadata))
    fields.numbers[DI_TAG] = node->getTag();
  read_type(metadata, fields);
  read_scope(metadata, fields);
  read_variable(metadata, fields);
  match<DIExpression>(metadata, fields, NODE_EXPRESSION);
  if (auto *node = match<DITemplateParameter>(metadata, fields, NODE_TYPE_PARAMETER)) {
    fields.links[DI_NAME] = wrap(node->getRawName());
    fields.links[DI_TYPE] = wrap(node->getRawType());
  }
  if (auto *node = match<DITemplateValueParameter>(metadata, fields, NODE_VALUE_PARAMETER))
    fields.links[DI_VALUE] = wrap(node->getValue());
  if (auto *node = match<DISubrange>(metadata, fields, NODE_SUBRANGE)) {
    fields.links[DI_COUNT] = wrap(node->getRawCountNode());
    fields.links[DI_STRIDE] = wrap(node->getRawStride());
    fields.links[DI_LOWER_BOUND] = wrap(node->getRawLowerBound());
    fields.links[DI_UPPER_BOUND] = wrap(node->getRawUpperBound());
  }
  if (auto *node = match<DIEnumerator>(metadata, fields, NODE_ENUMERATOR)) {
    fields.links[DI_NAME] = wrap(node->getRawName());
    fields.numbers[DI_FLAGS] = flag(node->isUnsigned(), DI_IS_UNSIGNED);
    fields.links[DI_VALUE] =
        wrap(ConstantAsMetadata::get(ConstantInt::get(node->getContext(), node->getValue())));
  }
  if (auto *node = match<DIImportedEntity>(metadata, fields, NODE_IMPORT)) {
    fields.links[DI_NAME] = wrap(node->getRawName());
    fields.links[DI_SCOPE] = wrap(node->getRawScope());
    fields.links[DI_FILE] = wrap(node->getRawFile());
    fields.links[DI_ENTITY] = wrap(node->getRawEntity());
    fields.numbers[DI_LINE] = node->getLine();
  }
  if (auto *node = match<DIMacroFile>(metadata, fields, NODE_MACRO_FILE)) {
    fields.links[DI_FILE] = wrap(node->getRawFile());
    fields.links[DI_ELEMENTS] = wrap(node->getRawElements());
  }
  if (auto *node = match<DIMacro>(metadata, fields, NODE_MACRO)) {
    fields.links[DI_NAME] = wrap(node->getRawName());
    fields.links[DI_TEXT] = wrap(node->getRawValue());
    fields.numbers[DI_TAG] = node->getMacinfoType();
    fields.numbers[DI_LINE] = node->getLine();
  }
}

// The fields of the node that is being made.
#define NUMBER(field) fields.numbers[DI_##field]
#define LINK(field) unwrap(fields.links[DI_##field])
#define LINK_AS(Type, field) cast_or_null<Type>(LINK(field))
#define TEXT(field) LINK_AS(MDString, field)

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
  StringRef text = string_of(dyn_cast_or_null<MDString>(unwrap(string)));
  *length = text.size();
  return text.data();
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
  if (fragment) {
    *offset = fragment->OffsetInBits;
    *size = fragment->SizeInBits;
  }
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
