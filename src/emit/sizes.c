// Where SPIR-V wants size_t. The IR may have another width, as when -mtriple has changed that of
// pointers.
#include "emit/instructions.h"

Operand emit_resized(Emitter *emitter, Operand number, Type type) {
  Id wanted = type_id(emitter, type);
  return number.type == wanted ? number
                               : emit_value(emitter, SpvOpUConvert, wanted, WORDS(number.id));
}

bool is_size_operand(Operation operation, size_t index) {
  static const struct {
    Operation operation;
    uint8_t operands; // a bit for each
  } rows[] = {
      {STD(Vloadn), 1},         {STD(Vload_half), 1},      {STD(Vload_halfn), 1},
      {STD(Vloada_halfn), 1},   {STD(Vstoren), 2},         {STD(Vstore_half), 2},
      {STD(Vstore_half_r), 2},  {STD(Vstore_halfn), 2},    {STD(Vstore_halfn_r), 2},
      {STD(Vstorea_halfn), 2},  {STD(Vstorea_halfn_r), 2}, {STD(Prefetch), 2},
      {OP(GroupAsyncCopy), 24},
  };
  for (size_t i = 0; i < COUNT_OF(rows); i++)
    if (rows[i].operation == operation)
      return index < 8 && rows[i].operands >> index & 1;
  return false;
}
