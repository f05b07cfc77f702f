// The calls of Khronos' LLVM/SPIR-V translator, for programs that were written against it. Each
// passes its arguments to one call of ferry.h, and returns false with a message if that fails.
#ifndef FERRY_LLVMSPIRVLIB_H
#define FERRY_LLVMSPIRVLIB_H

#include "LLVMSPIRVOpts.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <iostream>
#include <iterator>
#include <memory>
#include <vector>

namespace SPIRV {
inline namespace ferry_layer {
namespace ferry_detail {

using Options = std::unique_ptr<FerryOptions, decltype(&ferry_options_destroy)>;
using Result = std::unique_ptr<FerryResult, decltype(&ferry_result_destroy)>;

// Returns the result of `work` under these options; or null, and then `message` says why.
template <typename Work>
Result call(const TranslatorOpts &wanted, std::string &message, Work work) {
  Options options(ferry_options_create(), ferry_options_destroy);
  Result result(nullptr, ferry_result_destroy);
  if (const char *refusal = options ? wanted.copyTo(options.get()) : "out of memory") {
    message = refusal;
    return result;
  }
  result.reset(work(options.get()));
  if (const FerryError *error = ferry_result_error(result.get())) {
    message = error->text;
    result.reset();
  }
  return result;
}

inline TranslatorOpts with_all_extensions() {
  TranslatorOpts options;
  options.enableAllExtensions();
  return options;
}

inline std::string read_all(std::istream &input) {
  return {std::istreambuf_iterator<char>(input), {}};
}

inline llvm::StringRef bytes_of(const Result &result) {
  size_t size;
  const void *bytes = ferry_result_bytes(result.get(), &size);
  return {static_cast<const char *>(bytes), size};
}

inline bool write_all(llvm::StringRef bytes, std::ostream &output, std::string &message) {
  if (!output.write(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    message = "the output stream can't be written";
  return !output.fail();
}

} // namespace ferry_detail

// Whether the bytes start with SPIR-V's magic number, in the host's byte order.
inline bool isSpirvBinary(const std::string &bytes) {
  const uint32_t magic = 0x07230203;
  return bytes.compare(0, sizeof magic, reinterpret_cast<const char *>(&magic), sizeof magic) == 0;
}

// Between binary and .spt text. The input's form is told by its content.
inline bool convertSpirv(const std::string &input, std::string &output, std::string &message,
                         bool to_text) {
  auto result = ferry_detail::call({}, message, [&](FerryOptions *options) {
    ferry_options_set(options, "spirv-text", to_text ? "true" : "false");
    return ferry_convert_spirv(input.data(), input.size(), options);
  });
  if (result)
    output = ferry_detail::bytes_of(result).str();
  return result != nullptr;
}

inline bool convertSpirv(std::istream &input, std::ostream &output, std::string &message,
                         bool /*from_text*/, bool to_text) {
  std::string converted;
  return convertSpirv(ferry_detail::read_all(input), converted, message, to_text) &&
         ferry_detail::write_all(converted, output, message);
}

} // namespace ferry_layer
} // namespace SPIRV

// A call without options allows all extensions.
namespace llvm {
inline namespace ferry_layer {

// The module must pass LLVM's verifier, and is rewritten: see ferry_module_to_spirv.
inline bool writeSpirv(Module *module, const SPIRV::TranslatorOpts &wanted, std::ostream &output,
                       std::string &message) {
  auto result = SPIRV::ferry_detail::call(wanted, message, [&](FerryOptions *options) {
    return ferry_module_to_spirv(wrap(module), options);
  });
  return result &&
         SPIRV::ferry_detail::write_all(SPIRV::ferry_detail::bytes_of(result), output, message);
}

inline bool writeSpirv(Module *module, std::ostream &output, std::string &message) {
  return writeSpirv(module, SPIRV::ferry_detail::with_all_extensions(), output, message);
}

// The new module is the caller's to delete, and null after an error. The input may be untrusted.
inline bool readSpirv(LLVMContext &context, const SPIRV::TranslatorOpts &wanted,
                      std::istream &input, Module *&module, std::string &message) {
  std::string bytes = SPIRV::ferry_detail::read_all(input);
  LLVMModuleRef made = nullptr;
  SPIRV::ferry_detail::call(wanted, message, [&](FerryOptions *options) {
    return ferry_spirv_to_module(bytes.data(), bytes.size(), options, wrap(&context), &made);
  });
  module = unwrap(made);
  return module != nullptr;
}

inline bool readSpirv(LLVMContext &context, std::istream &input, Module *&module,
                      std::string &message) {
  return readSpirv(context, SPIRV::ferry_detail::with_all_extensions(), input, module, message);
}

struct SpecConstInfoTy {
  uint32_t ID;
  uint32_t Size;    // in bytes
  std::string Type; // such as "i1", "i32" or "f64"
};

// Appends the module's scalar specialization constants.
inline bool getSpecConstInfo(std::istream &input, std::vector<SpecConstInfoTy> &list) {
  std::string bytes = SPIRV::ferry_detail::read_all(input);
  SPIRV::ferry_detail::Result result(ferry_list_spec_constants(bytes.data(), bytes.size()),
                                     ferry_result_destroy);
  if (ferry_result_error(result.get()))
    return false;
  size_t count;
  const FerrySpecConstant *first = ferry_result_spec_constants(result.get(), &count);
  for (const FerrySpecConstant &each : ArrayRef<FerrySpecConstant>(first, count))
    list.push_back({each.id, each.size, (each.is_float ? "f" : "i") + std::to_string(each.bits)});
  return true;
}

inline bool getSpecConstInfo(std::istream &input, const SPIRV::TranslatorOpts & /*unused*/,
                             std::vector<SpecConstInfoTy> &list) {
  return getSpecConstInfo(input, list);
}

// Leaves only the types and operations that SPIR-V has: see ferry_legalize_module.
inline bool regularizeLlvmForSpirv(Module *module, std::string &message,
                                   const SPIRV::TranslatorOpts &wanted) {
  auto result = SPIRV::ferry_detail::call(wanted, message, [&](FerryOptions *options) {
    return ferry_legalize_module(wrap(module), options);
  });
  return result != nullptr;
}

inline bool regularizeLlvmForSpirv(Module *module, std::string &message) {
  return regularizeLlvmForSpirv(module, message, SPIRV::ferry_detail::with_all_extensions());
}

} // namespace ferry_layer
} // namespace llvm
#endif
