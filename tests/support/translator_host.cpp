// A user of LLVMSPIRVLib.h, for test_translator_library.py.
//
//   translator_host CALL INPUT [SETTING[=VALUE]]...
//
// Prints what the call gives, or its message with the status 1. Without a setting it takes the
// call's overload that has no options.
#include <LLVMSPIRVLib/LLVMSPIRVLib.h>

#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

#include <fstream>

using namespace SPIRV;

static const std::map<std::string, ExtensionID> extensions = {
#define EXT(name) {#name, ExtensionID::name},
#include <LLVMSPIRVLib/LLVMSPIRVExtensions.inc>
#undef EXT
};

// Sets `name` to `value`, and is true if it reads back as that.
#define SETTING(name, set, get, value)                                                             \
  if (setting == name)                                                                             \
  return options.set(value), options.get() == (value)

static bool apply_choice(TranslatorOpts &options, llvm::StringRef setting) {
  SETTING("mem2reg", setMemToRegEnabled, isSPIRVMemToRegEnabled, true);
  SETTING("contract-off", setFPContractMode, getFPContractMode, FPContractMode::Off);
  SETTING("contract-fast", setFPContractMode, getFPContractMode, FPContractMode::Fast);
  SETTING("no-mad", setReplaceLLVMFmulAddWithOpenCLMad, shouldReplaceLLVMFmulAddWithOpenCLMad,
          false);
  SETTING("opencl-set", setExtInst, getExtInst, ExtInst::OpenCL);
  SETTING("debug-legacy", setDebugInfoEIS, getDebugInfoEIS, DebugInfoEIS::SPIRV_Debug);
  SETTING("debug-100", setDebugInfoEIS, getDebugInfoEIS,
          DebugInfoEIS::NonSemantic_Shader_DebugInfo_100);
  SETTING("debug-200", setDebugInfoEIS, getDebugInfoEIS,
          DebugInfoEIS::NonSemantic_Shader_DebugInfo_200);
  SETTING("expressions", setAllowExtraDIExpressionsEnabled, allowExtraDIExpressions, true);
  SETTING("types", setPreserveOCLKernelArgTypeMetadataThroughString,
          shouldPreserveOCLKernelArgTypeMetadataThroughString, true);
  SETTING("auxiliary", setPreserveAuxData, preserveAuxData, true);
  SETTING("cl2", setDesiredBIsRepresentation, getDesiredBIsRepresentation,
          BIsRepresentation::OpenCL20);
  SETTING("friendly", setDesiredBIsRepresentation, getDesiredBIsRepresentation,
          BIsRepresentation::SPIRVFriendlyIR);
  SETTING("no-dialect", setDesiredBIsRepresentation, getDesiredBIsRepresentation,
          BIsRepresentation{3});
  SETTING("globals", setBuiltinFormat, getBuiltinFormat, BuiltinFormat::Global);
  SETTING("names", setGenKernelArgNameMDEnabled, isGenArgNameMDEnabled, true);
  SETTING("code-space", setEmitFunctionPtrAddrSpace, shouldEmitFunctionPtrAddrSpace, true);
  SETTING("exit", setErrorHandlingKind, getErrorHandlingKind, SPIRVDbgErrorHandlingKinds::Exit);
  if (setting == "enable-names")
    return options.enableGenArgNameMD(), options.isGenArgNameMDEnabled();
  if (setting == "all")
    return options.enableAllExtensions(),
           options.isAllowedToUseExtension(ExtensionID::SPV_KHR_linkonce_odr);
  return setting == "defaults";
}

static bool apply_setting(TranslatorOpts &options, llvm::StringRef setting) {
  auto [name, value] = setting.split('=');
  if (name == "version") {
    auto version = static_cast<VersionNumber>(std::stoul(value.str(), nullptr, 16));
    options = TranslatorOpts(version);
    return options.getMaxVersion() == version && options.isAllowedToUseVersion(version) &&
           !options.isAllowedToUseVersion(VersionNumber::MaximumVersion);
  }
  if (name == "map") {
    options = TranslatorOpts(VersionNumber::MaximumVersion,
                             {{ExtensionID::First, true},
                              {ExtensionID::SPV_KHR_float_controls2, std::nullopt},
                              {extensions.at(value.str()), true},
                              {ExtensionID::Last, true}});
    return !options.isAllowedToUseExtension(ExtensionID::SPV_KHR_float_controls2);
  }
  if (name == "allow" || name == "deny") {
    options.setAllowedToUseExtension(extensions.at(value.str()), name == "allow");
    return options.isAllowedToUseExtension(extensions.at(value.str())) == (name == "allow");
  }
  if (name == "intrinsics") {
    TranslatorOpts::ArgList prefixes;
    if (setting.contains('='))
      value.split(prefixes, ',');
    options.setSPIRVAllowUnknownIntrinsics(prefixes);
    return options.isSPIRVAllowUnknownIntrinsicsEnabled();
  }
  uint32_t id;
  if (name.getAsInteger(10, id))
    return apply_choice(options, setting);
  uint64_t bits = std::stoull(value.str(), nullptr, 0), found = 0;
  options.setSpecConst(id, bits);
  return options.getSpecializationConstant(id, found) && found == bits &&
         !options.getSpecializationConstant(~id, found);
}

static bool on_ir(llvm::StringRef call, const char *file, const TranslatorOpts *options,
                  std::string &message) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module = llvm::parseIRFile(file, diagnostic, context);
  std::ofstream closed;
  std::ostream &output = call == "write" ? std::cout : closed;
  if (call != "regularize")
    return options ? writeSpirv(module.get(), *options, output, message)
                   : writeSpirv(module.get(), output, message);
  bool done = options ? regularizeLlvmForSpirv(module.get(), message, *options)
                      : regularizeLlvmForSpirv(module.get(), message);
  if (done)
    llvm::outs() << *module;
  return done;
}

static bool read(std::istream &input, const TranslatorOpts *options, std::string &message) {
  llvm::LLVMContext context;
  llvm::Module *module = nullptr;
  bool done = options ? readSpirv(context, *options, input, module, message)
                      : readSpirv(context, input, module, message);
  if (module)
    llvm::outs() << *module;
  delete module;
  return done;
}

static bool list_constants(std::istream &input, const TranslatorOpts *options) {
  std::vector<llvm::SpecConstInfoTy> list;
  bool done = options ? getSpecConstInfo(input, *options, list) : getSpecConstInfo(input, list);
  for (const llvm::SpecConstInfoTy &each : list)
    std::cout << each.ID << ":" << each.Size << ":" << each.Type << " ";
  return done;
}

static bool run(llvm::StringRef call, const char *file, const TranslatorOpts *options,
                std::string &message) {
  std::ifstream input(file, std::ios::binary);
  if (call == "read")
    return read(input, options, message);
  if (call == "constants")
    return list_constants(input, options);
  if (call == "to-text" || call == "to-binary")
    return convertSpirv(input, std::cout, message, call != "to-text", call == "to-text");
  if (call == "is-binary")
    return isSpirvBinary({std::istreambuf_iterator<char>(input), {}});
  return on_ir(call, file, options, message);
}

int main(int count, char **arguments) {
  TranslatorOpts options;
  for (int i = 3; i < count; i++)
    if (!apply_setting(options, arguments[i])) {
      std::cerr << arguments[i] << " doesn't read back\n";
      return 2;
    }
  std::string message;
  bool done = run(arguments[1], arguments[2], count > 3 ? &options : nullptr, message);
  std::cerr << message;
  return !done;
}
