#include "front/front.h"
#include "llvm/metadata.h"

// SPIR 1.2 lists each kernel in !opencl.kernels, followed by nodes that start with their own name.
void upgrade_kernel_metadata(Ir *ir) {
  Values kernels = named_nodes(ir, ir->scratch, "opencl.kernels");
  FOR_EACH (node, &kernels) {
    Values entry = node_operands(ir->scratch, *node);
    Value kernel = entry.count && entry.items[0] ? LLVMIsAFunction(entry.items[0]) : NULL;
    if (!kernel)
      continue;
    LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
    for (size_t i = 1; i < entry.count; i++) {
      Values property = node_operands(ir->scratch, entry.items[i]);
      Slice name = node_string(property, 0);
      const char *key = arena_copy(ir->scratch, name.start, name.length);
      if (name.length && !attached_node(ir, kernel, key))
        attach_node(ir, kernel, key, make_node(ir, property.items + 1, property.count - 1));
    }
  }
}
