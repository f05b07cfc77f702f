#include "workloads.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char kernel[] =
    "target triple = \"spir64\"\n"
    "@table = addrspace(2) constant [3 x i24] [i24 1, i24 2, i24 3]\n"
    "declare spir_func i64 @_Z13get_global_idj(i32)\n"
    "define spir_kernel void @test(ptr addrspace(1) %out) {\n"
    "  %id = call spir_func i64 @_Z13get_global_idj(i32 0)\n"
    "  %length = call spir_func i32 @_Z20__spirv_SpecConstantii(i32 7, i32 5)\n"
    "  %odd = load <5 x i24>, ptr addrspace(1) %out\n"
    "  %sum = call i24 @llvm.vector.reduce.add(<5 x i24> %odd)\n"
    "  %place = getelementptr i24, ptr addrspace(1) %out, i64 %id\n"
    "  store i24 %sum, ptr addrspace(1) %place\n"
    "  call void @llvm.memmove(ptr addrspace(1) %out, ptr addrspace(2) @table, i32 %length, i1 0)\n"
    "  ret void\n"
    "}\n"
    "declare spir_func i32 @_Z20__spirv_SpecConstantii(i32, i32)\n";

static const char shader[] =
    "target triple = \"spirv-unknown-vulkan1.3-compute\"\n"
    "@shared = internal addrspace(3) global [64 x i32] undef\n"
    "define internal void @count(ptr addrspace(3) %place) {\n"
    "  atomicrmw add ptr addrspace(3) %place, i32 1 monotonic\n"
    "  ret void\n"
    "}\n"
    "define void @main() \"hlsl.numthreads\"=\"8,1,1\" \"hlsl.shader\"=\"compute\" {\n"
    "entry:\n"
    "  %id = call i32 @llvm.spv.thread.id(i32 0)\n"
    "  br label %loop\n"
    "loop:\n"
    "  %index = phi i32 [0, %entry], [%next, %loop]\n"
    "  %place = getelementptr i32, ptr addrspace(3) @shared, i32 %index\n"
    "  call void @count(ptr addrspace(3) %place)\n"
    "  %next = add i32 %index, 1\n"
    "  %goes_on = icmp ult i32 %next, %id\n"
    "  br i1 %goes_on, label %loop, label %end\n"
    "end:\n"
    "  ret void\n"
    "}\n";

#define DESCRIBED(body)                                                                            \
  "target triple = \"spir64\"\n"                                                                   \
  "define spir_kernel void @test(i32 %x) !dbg !3 {\n" body ", !dbg !4\n"                           \
  "    #dbg_value(i32 %x, !5, !DIExpression(), !4)\n"                                              \
  "  ret void, !dbg !4\n"                                                                          \
  "}\n"                                                                                            \
  "!llvm.module.flags = !{!0}\n"                                                                   \
  "!llvm.dbg.cu = !{!1}\n"                                                                         \
  "!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n"                                                \
  "!1 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !2, emissionKind: FullDebug)\n"    \
  "!2 = !DIFile(filename: \"test.cl\", directory: \"\")\n"                                         \
  "!3 = distinct !DISubprogram(name: \"test\", file: !2, unit: !1, spFlags: DISPFlagDefinition,\n" \
  "                            type: !DISubroutineType(types: !{null, !6}))\n"                     \
  "!4 = !DILocation(line: 12, column: 5, scope: !3)\n"                                             \
  "!5 = !DILocalVariable(name: \"x\", arg: 1, scope: !3, file: !2, type: !6)\n"                    \
  "!6 = !DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)\n"

static const char described[] = DESCRIBED("%y = add i32 %x, 1");
static const char unsupported[] = DESCRIBED("%y = sitofp i32 %x to fp128");

// With a pointer to a function, recursion, variable arguments, a thread-local variable, an
// initializer that leads back to itself, a landing pad, and a routine of C's library.
static const char program[] =
    "target triple = \"x86_64-unknown-linux-gnu\"\n"
    "@ring = global {ptr, ptr} {ptr @ring, ptr @descend}\n"
    "@own = thread_local global i64 1\n"
    "declare i64 @strlen(ptr)\n"
    "declare void @personality()\n"
    "define internal i64 @descend(ptr %text, ...) {\n"
    "  %next = load ptr, ptr getelementptr (ptr, ptr @ring, i32 1)\n"
    "  %length = call i64 @strlen(ptr %text)\n"
    "  %deeper = call i64 (ptr, ...) %next(ptr %text, i64 %length)\n"
    "  store i64 %deeper, ptr @own\n"
    "  ret i64 %length\n"
    "}\n"
    "define spir_kernel void @run(ptr %text) personality ptr @personality {\n"
    "  invoke i64 (ptr, ...) @descend(ptr %text) to label %done unwind label %pad\n"
    "done:\n"
    "  ret void\n"
    "pad:\n"
    "  landingpad {ptr, i32} cleanup\n"
    "  unreachable\n"
    "}\n";

// Links the program with an archive, whose one member is the input.
static FerryResult *link_program(const void *bytes, size_t size, const FerryOptions *options) {
  char archive[1 << 14];
  int header = snprintf(archive, sizeof archive, "!<arch>\n%-48s%-10zu`\n", "member/", size);
  if (size > sizeof archive - (size_t)header)
    abort();
  memcpy(archive + header, bytes, size);
  const FerryInput inputs[] = {{"program.ll", program, strlen(program)},
                               {"library.a", archive, (size_t)header + size}};
  return ferry_link_to_spirv(inputs, 2, options);
}

static FerryResult *module_to_spirv(const void *bytes, size_t size, const FerryOptions *options) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, size, "", false);
  LLVMModuleRef module;
  if (LLVMParseBitcodeInContext2(context, buffer, &module))
    abort();
  FerryResult *result = ferry_module_to_spirv(module, options);
  LLVMDisposeMemoryBuffer(buffer);
  LLVMContextDispose(context);
  return result;
}

static FerryResult *spirv_to_module(const void *bytes, size_t size, const FerryOptions *options) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module;
  FerryResult *result = ferry_spirv_to_module(bytes, size, options, context, &module);
  if (!module == !ferry_result_error(result))
    abort();
  LLVMContextDispose(context);
  return result;
}

static FerryResult *list_constants(const void *bytes, size_t size, const FerryOptions *options) {
  (void)options;
  return ferry_list_spec_constants(bytes, size);
}

FerryResult *run_workload(const Workload *workload) {
  return workload->translate(workload->input, workload->size, workload->options);
}

bool is_as_expected(const Workload *workload, const FerryResult *result) {
  const FerryError *error = ferry_result_error(result);
  const FerryError *expected_error = ferry_result_error(workload->expected);
  if (error || expected_error)
    return error && expected_error && strcmp(error->text, expected_error->text) == 0;
  size_t size, expected_size;
  const void *bytes = ferry_result_bytes(result, &size);
  const void *expected = ferry_result_bytes(workload->expected, &expected_size);
  return size == expected_size && (!size || memcmp(bytes, expected, size) == 0);
}

typedef struct {
  const void *start;
  size_t size;
} Bytes;

static Bytes text(const char *characters) {
  return (Bytes){characters, strlen(characters)};
}

// Returns the output. Only a workload whose name says so may fail.
static Bytes add(Workloads *all, const char *name, Translation *translate, Bytes input,
                 const char *option, const char *value) {
  Workload *workload = &all->items[all->count++];
  *workload = (Workload){name, translate, input.start, input.size, ferry_options_create()};
  if (ferry_options_set(workload->options, "spirv-tools-library", SPIRV_TOOLS_LIBRARY) ||
      (option && ferry_options_set(workload->options, option, value)))
    abort();
  workload->expected = run_workload(workload);
  const FerryError *error = ferry_result_error(workload->expected);
  if (!error != !strstr(name, "error")) {
    (void)fprintf(stderr, "%s: %s\n", name, error ? error->text : "no error");
    abort();
  }
  Bytes output;
  output.start = ferry_result_bytes(workload->expected, &output.size);
  return output;
}

static void add_linking(Workloads *all) {
  static const char length[] = "target triple = \"spir64\"\n"
                               "define spir_func i64 @strlen(ptr %text) { ret i64 0 }";
  Bytes spirv = add(all, "library", ferry_ir_to_spirv, text(length), NULL, NULL);
  Bytes bitcode = add(all, "library, as bitcode", ferry_legalize_ir, text(length), NULL, NULL);
  add(all, "program", ferry_ir_to_spirv, text(program), "mtriple", "spirv64");
  add(all, "linking SPIR-V", link_program, spirv, "mtriple", "spirv64");
  add(all, "linking bitcode", link_program, bitcode, "mtriple", "spirv64");
  add(all, "error in a whole program", link_program, bitcode, "whole-program", NULL);
}

static void add_text_forms(Workloads *all, Bytes spirv) {
  Bytes spt = add(all, "to .spt", ferry_convert_spirv, spirv, "spirv-text", NULL);
  add(all, "from .spt", ferry_convert_spirv, spt, NULL, NULL);
  add(all, "from llvm-spirv's .spt", ferry_convert_spirv,
      text("119734787 65536 393230 3 0\r\n2 Capability Kernel\r\n3 MemoryModel 2 2\r\n"
           "3 TypeFloat 2 32\r\n4 Constant 2 1 0\r\n"),
      NULL, NULL);
  Bytes assembly = add(all, "to assembly", ferry_convert_spirv, spirv, "filetype", "asm");
  add(all, "from assembly", ferry_convert_spirv, assembly, "validate", NULL);
  add(all, "error in assembly", ferry_convert_spirv, text("OpCapability None"), NULL, NULL);
  add(all, "report", ferry_report_spirv, spirv, NULL, NULL);
}

int create_workloads(void **state) {
  Workloads *all = *state = calloc(1, sizeof *all);
  if (!all)
    return -1;
  Bytes spirv = add(all, "kernel", ferry_ir_to_spirv, text(kernel), NULL, NULL);
  Bytes bitcode = add(all, "legalization", ferry_legalize_ir, text(kernel), NULL, NULL);
  add(all, "bitcode", ferry_ir_to_spirv, bitcode, "spirv-ext", "+all");
  add(all, "module", module_to_spirv, bitcode, NULL, NULL);
  if (LLVM_VERSION_MAJOR >= 22)
    add(all, "shader", ferry_ir_to_spirv, text(shader), NULL, NULL);
  Bytes debug = add(all, "debug information", ferry_ir_to_spirv, text(described), NULL, NULL);
  add(all, "error in IR", ferry_ir_to_spirv, text(unsupported), NULL, NULL);
  add(all, "reverse", ferry_spirv_to_ir, spirv, "spec-const", "7:i32:9");
  add(all, "reverse, to a module", spirv_to_module, spirv, "spirv-target-env", "SPV-IR");
  add(all, "reverse, with debug information", ferry_spirv_to_ir, debug, "S", NULL);
  add(all, "error in SPIR-V", spirv_to_module, (Bytes){spirv.start, spirv.size - 4}, NULL, NULL);
  add(all, "list of constants", list_constants, spirv, NULL, NULL);
  add_linking(all);
  add_text_forms(all, spirv);
  return 0;
}

int destroy_workloads(void **state) {
  Workloads *all = *state;
  for (size_t i = 0; i < all->count; i++) {
    ferry_result_destroy(all->items[i].expected);
    ferry_options_destroy(all->items[i].options);
  }
  free(all);
  return 0;
}
