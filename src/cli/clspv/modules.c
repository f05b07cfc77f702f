// The LLVM IR between clang and Ferry: what is added to it, what is dropped, and linking to IR.
#include "clspv.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <string.h>

// clang only declares these.
static const char dot_products[] =
    "#define DEFINE(Result, name) Result __attribute__((overloadable)) name\n"
    "#define BOTH_SIGNS(define) define(char4, short2, int) define(uchar4, ushort2, uint)\n"
    "#define DOTS(Bytes, Shorts, Sum)                                                    \\\n"
    "  DEFINE(Sum, arm_dot)(Bytes a, Bytes b) {                                          \\\n"
    "    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                           \\\n"
    "  }                                                                                 \\\n"
    "  DEFINE(Sum, arm_dot_acc)(Bytes a, Bytes b, Sum c) {                               \\\n"
    "    return (uint)c + arm_dot(a, b);                                                 \\\n"
    "  }                                                                                 \\\n"
    "  DEFINE(Sum, arm_dot_acc)(Shorts a, Shorts b, Sum c) {                             \\\n"
    "    return c + (uint)a.x * b.x + (uint)a.y * b.y;                                   \\\n"
    "  }                                                                                 \\\n"
    "  DEFINE(Sum, arm_dot_acc_sat)(Bytes a, Bytes b, Sum c) {                           \\\n"
    "    return add_sat(c, arm_dot(a, b));                                               \\\n"
    "  }\n"
    "BOTH_SIGNS(DOTS)\n";

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *unused) {
  (void)unused;
  if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    fail("%s", LLVMGetDiagInfoDescription(diagnostic));
}

static LLVMContextRef new_context(void) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, on_diagnostic, NULL);
  return context;
}

static LLVMModuleRef parse(LLVMContextRef context, FerryInput input) {
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(input.bytes, input.size, input.name);
  LLVMModuleRef module;
  char *complaint;
  if (LLVMParseIRInContext(context, buffer, &module, &complaint))
    fail("%.*s", (int)strcspn(complaint, "\n"), complaint);
  return module;
}

static Bytes as_bitcode(LLVMModuleRef module) {
  LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
  return (Bytes){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

static const char *name_of(LLVMValueRef value) {
  size_t length;
  return LLVMGetValueName2(value, &length);
}

static void link_in(LLVMModuleRef module, LLVMModuleRef other, const char *name) {
  if (LLVMPointerSize(LLVMGetModuleDataLayout(module)) !=
      LLVMPointerSize(LLVMGetModuleDataLayout(other)))
    fail("%s: its pointers have another width than those of the first input", name);
  if (LLVMLinkModules2(module, other))
    fail("%s: can't be linked", name);
}

static bool calls_dot_product(LLVMModuleRef module) {
  for (LLVMValueRef it = LLVMGetFirstFunction(module); it; it = LLVMGetNextFunction(it))
    if (LLVMIsDeclaration(it) && strstr(name_of(it), "arm_dot"))
      return true;
  return false;
}

static void add_dot_products(const Compilation *compilation, LLVMModuleRef module) {
  const char *name = "Arm's dot products";
  LLVMModuleRef library = parse(LLVMGetModuleContext(module),
                                as_input(name, compile_source(compilation, NULL, dot_products)));
  for (LLVMValueRef it = LLVMGetFirstFunction(library); it; it = LLVMGetNextFunction(it))
    if (!LLVMIsDeclaration(it))
      LLVMSetLinkage(it, LLVMLinkOnceODRLinkage);
  link_in(module, library, name);
}

Bytes source_to_ir(const Compilation *compilation, const char *path) {
  Bytes bitcode = compile_source(compilation, path, NULL);
  if (!compilation->has_dot_products)
    return bitcode;
  LLVMModuleRef module = parse(new_context(), as_input(path, bitcode));
  if (calls_dot_product(module))
    add_dot_products(compilation, module);
  return as_bitcode(module);
}

Bytes link_to_ir(const FerryInput *inputs, size_t count, Format format) {
  LLVMContextRef context = new_context();
  LLVMModuleRef linked = NULL;
  for (const FerryInput *input = inputs; input < inputs + count; input++) {
    LLVMModuleRef module = parse(context, *input);
    char *complaint;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &complaint))
      fail("%s: not valid LLVM IR: %.*s", input->name, (int)strcspn(complaint, "\n"), complaint);
    if (linked)
      link_in(linked, module, input->name);
    else
      linked = module;
  }
  if (format == FORMAT_BITCODE)
    return as_bitcode(linked);
  const char *text = LLVMPrintModuleToString(linked);
  return (Bytes){text, strlen(text)};
}
