// Ferry's options, under the names that users of Khronos' translator know. TranslatorOpts only
// remembers what it is told; each call of LLVMSPIRVLib.h hands that to ferry_options_set.
#ifndef FERRY_LLVMSPIRVOPTS_H
#define FERRY_LLVMSPIRVOPTS_H

#include "ferry.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace SPIRV {
// Keeps these symbols apart from those of a real translator in the same process.
inline namespace ferry_layer {

// As a module's header has them. PoCL's build reads the last line as text.
enum class VersionNumber : uint32_t {
  SPIRV_1_0 = 0x10000,
  SPIRV_1_1 = 0x10100,
  SPIRV_1_2 = 0x10200,
  SPIRV_1_3 = 0x10300,
  SPIRV_1_4 = 0x10400,
  SPIRV_1_5 = 0x10500,
  SPIRV_1_6 = 0x10600,
  MinimumVersion = SPIRV_1_0,
  MaximumVersion = SPIRV_1_6
};

enum class ExtensionID : uint32_t {
  First,
#define EXT(name) name,
#include "LLVMSPIRVExtensions.inc"
#undef EXT
  Last
};

enum class ExtInst : uint32_t { None, OpenCL };
enum class BIsRepresentation : uint32_t { OpenCL12, OpenCL20, SPIRVFriendlyIR };
enum class BuiltinFormat : uint32_t { Function, Global };
enum class FPContractMode : uint32_t { On, Off, Fast };
enum class DebugInfoEIS : uint32_t {
  SPIRV_Debug,
  OpenCL_DebugInfo_100,
  NonSemantic_Shader_DebugInfo_100,
  NonSemantic_Shader_DebugInfo_200
};
enum class SPIRVDbgErrorHandlingKinds { Abort, Exit, Ignore };

class TranslatorOpts {
public:
  using ExtensionsStatusMap = std::map<ExtensionID, std::optional<bool>>;
  using ArgList = llvm::SmallVector<llvm::StringRef, 4>;

  TranslatorOpts() = default;
  TranslatorOpts(VersionNumber newest, ExtensionsStatusMap statuses = {})
      : max_version(newest), extensions(std::move(statuses)) {}

  // ---- Limits on what is written, and on what is read
  // --------------------------------------------

  VersionNumber getMaxVersion() const { return max_version; }
  bool isAllowedToUseVersion(VersionNumber version) const { return version <= max_version; }

  void setAllowedToUseExtension(ExtensionID id, bool on = true) { extensions[id] = on; }
  bool isAllowedToUseExtension(ExtensionID id) const {
    auto found = extensions.find(id);
    return found == extensions.end() ? all_extensions : found->second.value_or(all_extensions);
  }

  // As "+all" does, this lifts the denials so far, and keeps what has been allowed by name.
  void enableAllExtensions() {
    all_extensions = true;
    for (auto &status : extensions)
      if (status.second == false)
        status.second.reset();
  }

  // ---- LLVM IR to SPIR-V
  // -------------------------------------------------------------------------

  void setMemToRegEnabled(bool on) { mem2reg = on; }
  bool isSPIRVMemToRegEnabled() const { return mem2reg; }

  void setFPContractMode(FPContractMode mode) { contraction = mode; }
  FPContractMode getFPContractMode() const { return contraction; }

  // Either of these two asks for mad.
  void setReplaceLLVMFmulAddWithOpenCLMad(bool on) { mad = on; }
  bool shouldReplaceLLVMFmulAddWithOpenCLMad() const { return mad; }
  void setExtInst(ExtInst set) { instruction_set = set; }
  ExtInst getExtInst() const { return instruction_set; }

  void setDebugInfoEIS(DebugInfoEIS set) { debug_set = set; }
  DebugInfoEIS getDebugInfoEIS() const { return debug_set; }

  void setAllowExtraDIExpressionsEnabled(bool on) { extra_expressions = on; }
  bool allowExtraDIExpressions() const { return extra_expressions; }

  void setPreserveOCLKernelArgTypeMetadataThroughString(bool on) { argument_types = on; }
  bool shouldPreserveOCLKernelArgTypeMetadataThroughString() const { return argument_types; }

  // An empty prefix matches every intrinsic.
  void setSPIRVAllowUnknownIntrinsics(const ArgList &prefixes) {
    intrinsics.emplace();
    for (llvm::StringRef prefix : prefixes)
      *intrinsics += prefix.str() + ",";
  }
  bool isSPIRVAllowUnknownIntrinsicsEnabled() const { return intrinsics.has_value(); }

  // ---- SPIR-V to LLVM IR
  // -------------------------------------------------------------------------

  void setDesiredBIsRepresentation(BIsRepresentation form) { dialect = form; }
  BIsRepresentation getDesiredBIsRepresentation() const { return dialect; }

  void setBuiltinFormat(BuiltinFormat format) { builtin_format = format; }
  BuiltinFormat getBuiltinFormat() const { return builtin_format; }

  void enableGenArgNameMD() { argument_names = true; }
  void setGenKernelArgNameMDEnabled(bool on) { argument_names = on; }
  bool isGenArgNameMDEnabled() const { return argument_names; }

  void setEmitFunctionPtrAddrSpace(bool on) { code_space = on; }
  bool shouldEmitFunctionPtrAddrSpace() const { return code_space; }

  // See ferry_options_offer_spec_constant.
  void setSpecConst(uint32_t id, uint64_t bits) { constants[id] = bits; }
  bool getSpecializationConstant(uint32_t id, uint64_t &bits) const {
    auto found = constants.find(id);
    if (found != constants.end())
      bits = found->second;
    return found != constants.end();
  }

  // ---- Both directions
  // ---------------------------------------------------------------------------

  void setPreserveAuxData(bool on) { auxiliary_data = on; }
  bool preserveAuxData() const { return auxiliary_data; }

  // Whatever the kind, an error is returned: Ferry never ends the process.
  void setErrorHandlingKind(SPIRVDbgErrorHandlingKinds kind) { error_handling = kind; }
  SPIRVDbgErrorHandlingKinds getErrorHandlingKind() const { return error_handling; }

  // ---- Ferry's own
  // -------------------------------------------------------------------------------

  // Returns as ferry_options_set does.
  const char *copyTo(FerryOptions *options) const {
    const std::pair<const char *, std::string> settings[] = {
        {"spirv-max-version", version_name()},
        {"spirv-ext", extension_list()},
        {"limit-input", "true"},
        {"spirv-mem2reg", pick(mem2reg)},
        {"spirv-fp-contract", pick(contraction, {"on", "off", "fast"})},
        {"spirv-replace-fmuladd-with-ocl-mad", pick(mad || instruction_set == ExtInst::OpenCL)},
        {"spirv-debug-info-version", pick(debug_set, {"legacy", "ocl-100", "nonsemantic-shader-100",
                                                      "nonsemantic-shader-200"})},
        {"spirv-allow-extra-diexpressions", pick(extra_expressions)},
        {"preserve-ocl-kernel-arg-type-metadata-through-string", pick(argument_types)},
        {"spirv-target-env", pick(dialect, {"CL1.2", "CL2.0", "SPV-IR"})},
        {"spirv-builtin-format", pick(builtin_format, {"function", "global"})},
        {"spirv-gen-kernel-arg-name-md", pick(argument_names)},
        {"spirv-emit-function-ptr-addr-space", pick(code_space)},
        {"spirv-preserve-auxdata", pick(auxiliary_data)},
    };
    for (const auto &[name, value] : settings)
      if (const char *refusal = ferry_options_set(options, name, value.c_str()))
        return refusal;
    for (const auto &[id, bits] : constants)
      if (const char *refusal = ferry_options_offer_spec_constant(options, id, bits))
        return refusal;
    return intrinsics && !intrinsics->empty()
               ? ferry_options_set(options, "spirv-allow-unknown-intrinsics", intrinsics->c_str())
               : nullptr;
  }

private:
  // A value that is no enumerator gets a name that Ferry refuses.
  template <typename Choice>
  static const char *pick(Choice choice,
                          std::initializer_list<const char *> names = {"false", "true"}) {
    auto index = static_cast<size_t>(choice);
    return index < names.size() ? names.begin()[index] : "?";
  }

  std::string version_name() const {
    auto number = static_cast<uint32_t>(max_version);
    return std::to_string(number >> 16) + "." + std::to_string(number >> 8 & 0xFF);
  }

  // First and Last name no extension, but a loop from one to the other may have set them.
  std::string extension_list() const {
    static const char *const names[] = {
        "",
#define EXT(name) #name,
#include "LLVMSPIRVExtensions.inc"
#undef EXT
    };
    std::string list = all_extensions ? "+all," : "";
    for (const auto &[id, status] : extensions)
      if (status && id > ExtensionID::First && id < ExtensionID::Last)
        list.append(*status ? "+" : "-").append(names[static_cast<size_t>(id)]).append(",");
    return list;
  }

  VersionNumber max_version = VersionNumber::MaximumVersion;
  ExtensionsStatusMap extensions;
  bool all_extensions = false;
  bool mem2reg = false, mad = true, extra_expressions = false, argument_types = false;
  bool argument_names = false, code_space = false, auxiliary_data = false;
  FPContractMode contraction = FPContractMode::On;
  ExtInst instruction_set = ExtInst::None;
  DebugInfoEIS debug_set = DebugInfoEIS::OpenCL_DebugInfo_100;
  BIsRepresentation dialect = BIsRepresentation::OpenCL12;
  BuiltinFormat builtin_format = BuiltinFormat::Function;
  SPIRVDbgErrorHandlingKinds error_handling = SPIRVDbgErrorHandlingKinds::Ignore;
  std::optional<std::string> intrinsics; // prefixes, each with a comma after it
  std::map<uint32_t, uint64_t> constants;
};

} // namespace ferry_layer
} // namespace SPIRV
#endif
