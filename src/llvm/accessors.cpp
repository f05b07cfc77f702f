#include "llvm/accessors.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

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

char *accessor_open_bitcode(LLVMContextRef context, const char *bytes, size_t size, size_t index,
                            size_t *count, LLVMModuleRef *module) {
  auto modules = getBitcodeModuleList({{bytes, size}, ""});
  if (!modules || modules->empty())
    return modules ? message("it holds no module") : message(modules.takeError());
  *count = modules->size();
  auto opened = (*modules)[index].getLazyModule(*unwrap(context), false, false);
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

LLVMValueRef accessor_declare_intrinsic(LLVMModuleRef module, unsigned id, LLVMTypeRef type) {
  SmallVector<Type *> overloads;
  if (!Intrinsic::getIntrinsicSignature(id, unwrap<FunctionType>(type), overloads))
    return nullptr;
  return LLVMGetIntrinsicDeclaration(module, id, wrap(overloads.data()), overloads.size());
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

size_t accessor_link_modules(const LLVMModuleRef *modules, size_t count) {
  Linker linker(*unwrap(modules[0]));
  size_t index = 1;
  while (index < count && !linker.linkInModule(std::unique_ptr<Module>(unwrap(modules[index]))))
    index++;
  return index;
}

void accessor_invoke_to_call(LLVMValueRef invoke) {
  changeToCall(unwrap<InvokeInst>(invoke));
}

bool accessor_strip_debug_information(LLVMValueRef function) {
  return stripDebugInfo(*unwrap<Function>(function));
}

uint64_t accessor_upper_bound(LLVMValueRef value, LLVMValueRef instruction) {
  Instruction *place = unwrap<Instruction>(instruction);
  AssumptionCache assumptions(*place->getFunction());
  const DataLayout &layout = place->getModule()->getDataLayout();
  LazyValueInfo ranges(&assumptions, &layout);
  return std::min(
      ranges.getConstantRange(unwrap(value), place, false).getUnsignedMax().getLimitedValue(),
      computeKnownBits(unwrap(value), layout).getMaxValue().getLimitedValue());
}

const char *accessor_inline(LLVMValueRef call) {
  InlineFunctionInfo information;
  InlineResult result = InlineFunction(*unwrap<CallBase>(call), information, false, nullptr,
                                       /*InsertLifetime=*/false);
  return result.isSuccess() ? nullptr : result.getFailureReason();
}

bool accessor_is_promotable(LLVMValueRef alloca) {
  return isAllocaPromotable(unwrap<AllocaInst>(alloca));
}

void accessor_promote_accesses(LLVMValueRef *accesses, size_t count) {
  Instruction **first = unwrap<Instruction>(accesses, count);
  SmallVector<Instruction *> instructions(first, first + count);
  SSAUpdater updater;
  LoadAndStorePromoter(instructions, updater).run(instructions);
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

void accessor_set_mask(LLVMValueRef shuffle, const int *mask, size_t count) {
  unwrap<ShuffleVectorInst>(shuffle)->setShuffleMask({mask, count});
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

void accessor_set_indexed_type(LLVMValueRef address, LLVMTypeRef type) {
  auto *instruction = unwrap<GetElementPtrInst>(address);
  SmallVector<Value *> indexes(instruction->indices());
  instruction->setSourceElementType(unwrap(type));
  instruction->setResultElementType(GetElementPtrInst::getIndexedType(unwrap(type), indexes));
}

LLVMValueRef accessor_with_operands(LLVMValueRef expression, LLVMValueRef *operands, unsigned count,
                                    LLVMTypeRef type, LLVMTypeRef indexed_type) {
  auto *old = unwrap<ConstantExpr>(expression);
  ArrayRef<Constant *> parts(unwrap<Constant>(operands, count), count);
  // The general call would ignore a change of the indexed type alone.
  return wrap(indexed_type ? ConstantExpr::getGetElementPtr(
                                 unwrap(indexed_type), parts[0], parts.drop_front(),
                                 cast<GEPOperator>(old)->getNoWrapFlags())
                           : old->getWithOperands(parts, unwrap(type)));
}

LLVMValueRef accessor_retyped_assembly(LLVMValueRef assembly, LLVMTypeRef type) {
  auto *old = unwrap<InlineAsm>(assembly);
  return wrap(InlineAsm::get(unwrap<FunctionType>(type), old->getAsmString(),
                             old->getConstraintString(), old->hasSideEffects()));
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
  unwrap<GlobalValue>(global)->removeDeadConstantUsers();
  unwrap<GlobalValue>(global)->eraseFromParent();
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

LLVMBasicBlockRef accessor_outer_loop_header(const Loops *loops, LLVMBasicBlockRef header) {
  Loop *loop = loops->getLoopFor(unwrap(header))->getParentLoop();
  return wrap(loop ? loop->getHeader() : nullptr);
}

bool accessor_loop_contains(const Loops *loops, LLVMBasicBlockRef header, LLVMBasicBlockRef block) {
  return loops->getLoopFor(unwrap(header))->contains(unwrap(block));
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
