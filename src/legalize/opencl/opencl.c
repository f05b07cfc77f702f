#include "legalize/opencl/opencl.h"

Value emulate_operation(Legalizer *legalizer, Value call, const Callee *callee) {
  (void)legalizer;
  (void)call;
  (void)callee;
  return NULL;
}
