#include "link/layouts.h"

#include "llvm/nesting.h"

// The type whose size or members an instruction depends on.
static Type laid_out_type(Value value) {
  switch (opcode_of(value)) {
  case LLVMAlloca:
    return LLVMGetAllocatedType(value);
  case LLVMGetElementPtr:
    return LLVMGetGEPSourceElementType(value);
  case LLVMStore:
    return operand_type(value, 0);
  default:
    return type_of(value);
  }
}

static void add_type(Ir *ir, Map *seen, Types *types, Type type) {
  if (!map_add(ir->scratch, seen, KEY(type)))
    return;
  ir_check_depth(ir, type_extent(ir, type).depth);
  if (LLVMTypeIsSized(type) && !is_kind(type, LLVMScalableVectorTypeKind))
    PUSH(ir->scratch, types, type);
}

const char *layout_difference(Job *job, LLVMModuleRef module, LLVMModuleRef model) {
  const char *own = LLVMGetDataLayoutStr(module), *other = LLVMGetDataLayoutStr(model);
  if (!*own || !*other || strcmp(own, other) == 0)
    return NULL;
  Ir ir;
  ir_init(&ir, job, module);
  LLVMTargetDataRef wanted = LLVMGetModuleDataLayout(model);
  if (LLVMByteOrder(wanted) != LLVMByteOrder(ir.layout))
    return "their byte orders differ";
  Map seen = {0};
  Types types = {0};
  add_type(&ir, &seen, &types, pointer_type(&ir, 0));
  FOR_EACH_GLOBAL (variable, module)
    add_type(&ir, &seen, &types, LLVMGlobalGetValueType(variable));
  FOR_EACH_FUNCTION (function, module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        add_type(&ir, &seen, &types, laid_out_type(instruction));
  while (types.count) {
    Type type = POP(&types);
    bool is_same = LLVMABISizeOfType(wanted, type) == allocated_size(&ir, type);
    for (unsigned i = 0; is_aggregate(type) && i < (is_struct(type) ? member_count(type) : 1);
         i++) {
      is_same &= !i || LLVMOffsetOfElement(wanted, type, i) == member_offset(&ir, type, i);
      add_type(&ir, &seen, &types, member_type(type, i));
    }
    if (!is_same)
      return JOIN(ir.arena, "their data layouts differ on ", ir_type_text(&ir, type));
  }
  return NULL;
}
