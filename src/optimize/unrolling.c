// LLVM unrolls a loop as many times as its hint says, whatever memory that takes.
#include "optimize/optimize.h"

#include "llvm/metadata.h"

enum { MOST_COPIES = 1 << 16 }; // of instructions, in one function

static uint64_t asked_count(const Ir *ir, Block latch) {
  Value node = attached_node(ir, LLVMGetBasicBlockTerminator(latch), "llvm.loop");
  Values hints = node_operands(ir->scratch, node);
  FOR_EACH (hint, &hints) {
    Values fields = node_operands(ir->scratch, *hint);
    if (slice_is(node_string(fields, 0), "llvm.loop.unroll.count"))
      return node_number(fields, 1, UINT64_MAX);
  }
  return 0;
}

// By the loops' headers.
static Map asked_counts(const Ir *ir, Blocks latches, const Loops *loops) {
  Map counts = {0};
  FOR_EACH (latch, &latches) {
    Block header = accessor_loop_header(loops, *latch);
    MapValue *known = header ? map_place(ir->scratch, &counts, KEY(header)) : NULL;
    if (known)
      known->number = MAX(known->number, asked_count(ir, *latch));
  }
  return counts;
}

bool asks_for_vast_unrolling(const Ir *ir, Value function) {
  Blocks latches = {0};
  FOR_EACH_BLOCK (block, function)
    if (asked_count(ir, block) > 1)
      PUSH(ir->scratch, &latches, block);
  if (!latches.count)
    return false;
  Loops *loops = accessor_find_loops(function);
  job_defer(ir->job, accessor_dispose_loops, loops);
  Map counts = asked_counts(ir, latches, loops);
  double copies = 0; // a product of counts may exceed any integer
  FOR_EACH_BLOCK (block, function) {
    double factor = 1;
    for (Block header = accessor_loop_header(loops, block); header;
         header = accessor_outer_loop_header(loops, header))
      factor *= (double)MAX(map_get(&counts, KEY(header)).number, 1);
    FOR_EACH_INSTRUCTION (instruction, block)
      copies += factor - 1;
  }
  return copies > MOST_COPIES;
}
