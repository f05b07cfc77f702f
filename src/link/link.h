// Several inputs as one program, and a whole program as no more than its kernels reach.
#pragma once

#include "program/program.h"

typedef struct {
  const char *name; // NULL for a lone input that has none
  Slice bytes;      // LLVM IR, an archive or SPIR-V
} File;

// Fills an empty module from SPIR-V of any form.
typedef void SpirvReader(void *data, Slice spirv, LLVMModuleRef module);

typedef struct {
  const File *files;
  size_t count;
  SpirvReader *read_spirv;
  void *data;
} Files;

// Opens `input` on the files' one module, or else on all of them linked. An archive's member counts
// if it defines a kernel or a symbol that is missing.
void link_files(Input *input, const Options *options, Files files);

// ---- Passes on a whole program -----------------------------------------------------------------

// Afterwards all that is left is loaded, and reached from a kernel or a variable that a host can
// see. The module needn't be verified yet.
void prune_program(Program *program);

// Afterwards the functions that the options name are kernels, nothing else that the host can't see
// is exported, and an absent weak symbol is null.
void close_program(Program *program);

// Refuses what would be an import.
void check_undefined_symbols(Program *program);
