#include "legalize/opencl/opencl.h"

static Emulation *const emulations[] = {
    emulate_atomic,          emulate_barrier,    emulate_pointer_operation,
    emulate_group_operation, emulate_arithmetic,
};

Value emulate_operation(Legalizer *legalizer, Value call, const Callee *callee) {
  Value replacement = NULL;
  for (size_t i = 0; i < COUNT_OF(emulations) && !replacement; i++)
    replacement = emulations[i](legalizer, call, callee);
  return replacement;
}
