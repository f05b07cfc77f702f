// bench_floor IN.bc [OUT.bc]: LLVM's share of a translation, and nothing else. It starts, reads the
// whole module and verifies it. Given OUT.bc it writes the module too, which approximates the share
// in the reverse direction: reading bitcode there stands in for building the same module.
#include "common.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  if (argc != 2 && argc != 3)
    fail("usage: bench_floor IN.bc [OUT.bc]");
  LLVMModuleRef module = read_bitcode(LLVMContextCreate(), read_file(argv[1]));
  verify(module);
  if (argc == 3 && LLVMWriteBitcodeToFile(module, argv[2]))
    fail("the output can't be written");
  _Exit(EXIT_SUCCESS); // as the command does
}
