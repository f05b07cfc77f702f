#include "llvm/passes.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/MemoryDependenceAnalysis.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/DeadStoreElimination.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/GVN.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Scalar/TailRecursionElimination.h>
#if LLVM_VERSION_MAJOR >= 20
#include <llvm/Analysis/LastRunTrackingAnalysis.h>
#endif

using namespace llvm;

template <typename... Analyses, typename Manager> static void provide(Manager &manager) {
  (manager.registerPass([] { return Analyses(); }), ...);
}

static LoopUnrollPass unrolling(int level, bool is_partial = false) {
  return LoopUnrollPass(
      LoopUnrollOptions(level).setPartial(is_partial).setRuntime(false).setPeeling(false));
}

static void add(FunctionPassManager &passes, LlvmPass pass) {
  switch (pass) {
  case PASS_SROA:
    return passes.addPass(SROAPass(SROAOptions::PreserveCFG));
  case PASS_EARLY_CSE:
    return passes.addPass(EarlyCSEPass());
  case PASS_INSTCOMBINE:
    return passes.addPass(InstCombinePass());
  case PASS_SIMPLIFY_CFG:
    return passes.addPass(SimplifyCFGPass());
  case PASS_ADCE:
    return passes.addPass(ADCEPass());
  case PASS_LOOP_ROTATE:
    return passes.addPass(createFunctionToLoopPassAdaptor(LoopRotatePass()));
  case PASS_LICM:
    return passes.addPass(
        createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()), /*UseMemorySSA=*/true));
  case PASS_UNROLL:
    return passes.addPass(unrolling(2));
  case PASS_UNROLL_LONG:
    return passes.addPass(unrolling(3));
  case PASS_UNROLL_PARTLY:
    return passes.addPass(unrolling(2, true));
  case PASS_GVN:
    return passes.addPass(GVNPass());
  case PASS_DSE:
    return passes.addPass(DSEPass());
  }
}

template <typename Pass>
static void run(Pass pass, LLVMValueRef function, FunctionAnalysisManager &&analyses = {}) {
  provide<AAManager, AssumptionAnalysis, DominatorTreeAnalysis, OptimizationRemarkEmitterAnalysis,
          PassInstrumentationAnalysis, PostDominatorTreeAnalysis, TargetIRAnalysis,
          TargetLibraryAnalysis>(analyses);
  pass.run(*unwrap<Function>(function), analyses);
}

void accessor_promote_variables(LLVMValueRef function) {
  run(SROAPass(SROAOptions::PreserveCFG), function);
}

// With a profile the pass would ask for more analyses.
void accessor_remove_tail_recursion(LLVMValueRef function) {
  unwrap<Function>(function)->setMetadata(LLVMContext::MD_prof, nullptr);
  run(TailCallElimPass(), function);
}

static AAManager alias_analyses() {
  AAManager aliases;
  aliases.registerFunctionAnalysis<BasicAA>();
  aliases.registerFunctionAnalysis<ScopedNoAliasAA>();
  aliases.registerFunctionAnalysis<TypeBasedAA>();
  return aliases;
}

static TargetLibraryAnalysis no_library() {
  TargetLibraryInfoImpl library((Triple()));
  library.disableAllFunctions();
  return {std::move(library)};
}

void accessor_run_passes(LLVMValueRef function, const LlvmPass *passes, size_t count) {
  ModuleAnalysisManager of_module;
  LoopAnalysisManager of_loops;
  FunctionAnalysisManager analyses;
  provide<PassInstrumentationAnalysis>(of_loops);
  of_loops.registerPass([&] { return FunctionAnalysisManagerLoopProxy(analyses); });
  analyses.registerPass([&] { return LoopAnalysisManagerFunctionProxy(of_loops); });
  analyses.registerPass([&] { return ModuleAnalysisManagerFunctionProxy(of_module); });
  analyses.registerPass(alias_analyses);
  analyses.registerPass(no_library);
  provide<BasicAA, BlockFrequencyAnalysis, BranchProbabilityAnalysis, LoopAnalysis,
          MemoryDependenceAnalysis, MemorySSAAnalysis, ScalarEvolutionAnalysis, ScopedNoAliasAA,
          TypeBasedAA>(analyses);
#if LLVM_VERSION_MAJOR >= 20
  provide<LastRunTrackingAnalysis>(analyses);
#endif
  FunctionPassManager manager;
  for (LlvmPass pass : ArrayRef(passes, count))
    add(manager, pass);
  run(std::move(manager), function, std::move(analyses));
}
