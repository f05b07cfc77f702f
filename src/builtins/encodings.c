#include "builtins/encodings.h"

static const Encoding encodings[] = {
    {"FP16", 16, SpvOpTypeFloat, PLAIN_ENCODING},
    {"FP32", 32, SpvOpTypeFloat, PLAIN_ENCODING},
    {"FP64", 64, SpvOpTypeFloat, PLAIN_ENCODING},
    {"BF16", 16, SpvOpTypeFloat, SpvFPEncodingBFloat16KHR},
    {"E4M3", 8, SpvOpTypeFloat, SpvFPEncodingFloat8E4M3EXT},
    {"E5M2", 8, SpvOpTypeFloat, SpvFPEncodingFloat8E5M2EXT},
    {"E2M1", 4, SpvOpTypeFloat, SPIRV_FLOAT4_E2M1},
    {"Int4", 4, SpvOpTypeInt, PLAIN_ENCODING},
};

static const Encoding *take_encoding(Slice *name) {
  for (size_t i = 0; i < COUNT_OF(encodings); i++)
    if (slice_take(name, encodings[i].name))
      return &encodings[i];
  return NULL;
}

Recoding recoding_named(Slice name) {
  Recoding recoding = {0};
  if (!slice_take(&name, "__builtin_spirv_"))
    return recoding;
  recoding.clamps = slice_take(&name, "Clamp");
  const Encoding *from = slice_take(&name, "Convert") ? take_encoding(&name) : NULL;
  recoding.to = from && slice_take(&name, "To") ? take_encoding(&name) : NULL;
  recoding.from = recoding.to && recoding.to != from ? from : NULL;
  return recoding;
}

const char *recoding_name(Arena *arena, Recoding recoding) {
  bool is_intel = recoding.clamps || recoding.from->opcode != recoding.to->opcode;
  return arena_format(arena, "__builtin_spirv_%sConvert%sTo%s%s", recoding.clamps ? "Clamp" : "",
                      recoding.from->name, recoding.to->name, is_intel ? "INTEL" : "EXT");
}

const Encoding *find_encoding(SpvOp opcode, unsigned bits, uint32_t encoding) {
  for (const Encoding *row = encodings; row < encodings + COUNT_OF(encodings); row++)
    if (row->opcode == opcode && row->bits == bits && row->encoding == encoding)
      return row;
  return NULL;
}
