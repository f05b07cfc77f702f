#include "llvm/architectures.h"

// Julia marks the pointers that its collector follows by the spaces 10 to 13.
// clang-format off
#define FLAT(space) {space, SPACE_GENERIC}
#define JULIA FLAT(10), FLAT(11), FLAT(12), FLAT(13)
#define OF_CPU {5, {FLAT(0), JULIA}}
#define OF_GPU {8, {FLAT(0), JULIA, {4, SPACE_CONSTANT}, {5, SPACE_PRIVATE}, {6, SPACE_CONSTANT}}}

// The first row that fits applies.
static const Architecture architectures[] = {
    {"spirv32", MACHINE_SPIR, LIST_OF_SPIR},
    {"spirv64-amd", MACHINE_SPIR, LIST_OF_AMD_SPIRV},
    {"spirv64", MACHINE_SPIR, LIST_OF_SPIR},
    {"spirv", MACHINE_VULKAN, LIST_OF_SPIR},
    {"spir", MACHINE_SPIR, LIST_OF_SPIR},
    {"amdgcn", MACHINE_GPU, LIST_OF_AMDGCN, OF_GPU},
    {"nvptx", MACHINE_GPU, LIST_UNKNOWN, OF_GPU},
    {"x86_64-pc-windows", MACHINE_CPU, LIST_POINTER, OF_CPU},
    {"x86_64-w64", MACHINE_CPU, LIST_POINTER, OF_CPU},
    {"x86_64", MACHINE_CPU, LIST_SYSTEM_V, OF_CPU},
    {"arm64", MACHINE_CPU, LIST_POINTER, OF_CPU},
    {"aarch64-apple", MACHINE_CPU, LIST_POINTER, OF_CPU},
    {"aarch64-pc-windows", MACHINE_CPU, LIST_POINTER, OF_CPU},
    {"aarch64", MACHINE_CPU, LIST_AAPCS64, OF_CPU},
    {"riscv", MACHINE_CPU, LIST_POINTER, OF_CPU},
    {"wasm32", MACHINE_CPU, LIST_POINTER, OF_CPU},
    {"", MACHINE_CPU, LIST_UNKNOWN, OF_CPU},
};
// clang-format on

const Architecture *architecture_of(const char *triple) {
  const Architecture *row = architectures;
  while (*triple && !slice_starts_with(slice_of(triple), row->name))
    row++;
  return row;
}
