#include "mapping/builtins/encodings.h"

static const Encoding encodings[] = {
    {"FP16", 16, SpvOpTypeFloat, PLAIN_ENCODING},
    {"FP32", 32, SpvOpTypeFloat, PLAIN_ENCODING},
    {"FP64", 64, SpvOpTypeFloat, PLAIN_ENCODING},
    {"BF16", 16, SpvOpTypeFloat, SpvFPEncodingBFloat16KHR},
    {"E4M3", 8, SpvOpTypeFloat, SpvFPEncodingFloat8E4M3EXT},
    {"E5M2", 8, SpvOpTypeFloat, SpvFPEncodingFloat8E5M2EXT},
    {"E2M1", 4, SpvOpTypeFloat, SpvFPEncodingFloat4E2M1EXT},
    {"E2M1", 4, SpvOpTypeFloat, SpvFPEncodingFloat4E2M1INTEL},
    {"Int4", 4, SpvOpTypeInt, PLAIN_ENCODING},
    {"Int8", 8, SpvOpTypeInt, PLAIN_ENCODING},
};

static const Encoding *take_encoding(Slice *name) {
  for (size_t i = 0; i < COUNT_OF(encodings); i++)
    if (slice_take(name, encodings[i].name))
      return &encodings[i];
  return NULL;
}

// SPV_INTEL_float4 has a number of its own for the same encoding.
static const Encoding *intels_twin(const Encoding *encoding) {
  return encoding->encoding == SpvFPEncodingFloat4E2M1EXT
             ? find_encoding(SpvOpTypeFloat, 4, SpvFPEncodingFloat4E2M1INTEL)
             : encoding;
}

Recoding recoding_named(Slice name) {
  Recoding recoding = {0};
  if (!slice_take(&name, "__builtin_spirv_"))
    return recoding;
  recoding.clamps = slice_take(&name, "Clamp");
  recoding.is_stochastic = slice_take(&name, "StochasticRound");
  const Encoding *from =
      recoding.is_stochastic || slice_take(&name, "Convert") ? take_encoding(&name) : NULL;
  const Encoding *to = from && slice_take(&name, "To") ? take_encoding(&name) : NULL;
  if (!to || to == from)
    return recoding;
  bool is_intel = slice_take(&name, "INTEL") && !recoding.clamps && !recoding.is_stochastic;
  recoding.from = is_intel ? intels_twin(from) : from;
  recoding.to = is_intel ? intels_twin(to) : to;
  return recoding;
}

static bool is_intels(const Encoding *encoding) {
  return encoding->opcode == SpvOpTypeInt || encoding->encoding == SpvFPEncodingFloat4E2M1INTEL;
}

const char *recoding_name(Arena *arena, Recoding recoding) {
  bool is_intel = recoding.clamps || recoding.is_stochastic || is_intels(recoding.from) ||
                  is_intels(recoding.to);
  return arena_format(arena, "__builtin_spirv_%s%s%sTo%s%s", recoding.clamps ? "Clamp" : "",
                      recoding.is_stochastic ? "StochasticRound" : "Convert", recoding.from->name,
                      recoding.to->name, is_intel ? "INTEL" : "EXT");
}

const Encoding *find_encoding(SpvOp opcode, unsigned bits, uint32_t encoding) {
  for (const Encoding *row = encodings; row < encodings + COUNT_OF(encodings); row++)
    if (row->opcode == opcode && row->bits == bits && row->encoding == encoding)
      return row;
  return NULL;
}
