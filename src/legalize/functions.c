// The memory that functions take by value or return.
#include "legalize/legalizer.h"

static void retype_parameter(Legalizer *legalizer, Value function, unsigned index,
                             Attribute which) {
  Ir *ir = legalizer->ir;
  LLVMAttributeRef attribute = function_attribute(ir, function, index, which);
  Type type = attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
  if (!type || !illegalities_of(legalizer, type) ||
      classify(legalizer->callees, function)->kind != CALLEE_FUNCTION)
    return;
  if (!function_attribute(ir, function, index, ATTRIBUTE_ALIGN))
    add_attribute(ir, function, index, ATTRIBUTE_ALIGN, LLVMABIAlignmentOfType(ir->layout, type));
  add_type_attribute(ir, function, index, which, storage_type(legalizer, type));
  map_add(ir->arena, &legalizer->retyped, KEY(function));
}

void retype_memory_attributes(Legalizer *legalizer, Value call) {
  static const Attribute copied[] = {ATTRIBUTE_BY_VALUE, ATTRIBUTE_STRUCT_RETURN, ATTRIBUTE_ALIGN};
  Value function = called_function(call);
  for (unsigned index = 1; index <= LLVMCountParams(function); index++) {
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
      LLVMAttributeRef attribute = function_attribute(legalizer->ir, function, index, copied[i]);
      if (attribute)
        LLVMAddCallSiteAttribute(call, index, attribute);
    }
  }
}

void legalize_passed_memory(Program *program) {
  Legalizer *legalizer = program->legalizer;
  Ir *ir = legalizer->ir;
  FOR_EACH_FUNCTION (function, ir->module) {
    ir->function = function;
    Types types = parameter_types(ir->scratch, LLVMGlobalGetValueType(function));
    for (unsigned i = 0; i < types.count; i++) {
      if (is_pointer(types.items[i])) {
        retype_parameter(legalizer, function, i + 1, ATTRIBUTE_BY_VALUE);
        retype_parameter(legalizer, function, i + 1, ATTRIBUTE_BY_REFERENCE);
        retype_parameter(legalizer, function, i + 1, ATTRIBUTE_STRUCT_RETURN);
      }
    }
    arena_reset(ir->scratch);
  }
  ir->function = NULL;
}
