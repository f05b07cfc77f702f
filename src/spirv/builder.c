#include "spirv/builder.h"

void builder_init(Builder *builder, Job *job, const Target *target) {
  builder->arena = &job->arena;
  builder->bound = 1;
  builder->requirements.job = job;
  builder->requirements.target = target;
  builder->requirements.version = target->min_version;
}

// Returns the place of the operands.
static inline uint32_t *start_instruction(Builder *builder, Words *to, SpvOp opcode, size_t count) {
  if (count > SPIRV_MOST_OPERAND_WORDS)
    job_fail(builder->arena->job, FAULT_UNSUPPORTED,
             "Op%s would have %zu words, and SPIR-V allows an instruction 65535",
             spirv_find(&spirv_instructions, opcode)->name, count + 1);
  RESERVE(builder->arena, to, count + 1);
  uint32_t *words = to->items + to->count;
  words[0] = (uint32_t)(count + 1) << SpvWordCountShift | opcode;
  to->count += count + 1;
  return words + 1;
}

void builder_write(Builder *builder, Words *to, SpvOp opcode, const uint32_t *operands,
                   size_t count) {
  uint32_t *words = start_instruction(builder, to, opcode, count);
  for (size_t i = 0; i < count; i++)
    words[i] = operands[i];
  require_instruction(&builder->requirements, opcode, words, count);
}

void builder_write_result(Builder *builder, Words *to, SpvOp opcode, Id type, Id result,
                          const uint32_t *operands, size_t count) {
  size_t front = type ? 2 : 1;
  uint32_t *words = start_instruction(builder, to, opcode, front + count);
  words[0] = type;
  words[front - 1] = result;
  for (size_t i = 0; i < count; i++)
    words[front + i] = operands[i];
  require_instruction(&builder->requirements, opcode, words, front + count);
}

void builder_add(Builder *builder, Section section, SpvOp opcode, const uint32_t *operands,
                 size_t count) {
  builder_write(builder, &builder->sections[section], opcode, operands, count);
}

void spirv_append_string(Arena *arena, Words *words, Slice string) {
  size_t length = string.length ? strnlen(string.start, string.length) : 0;
  size_t count = length / sizeof(uint32_t) + 1;
  RESERVE(arena, words, count);
  words->items[words->count + count - 1] = 0;
  if (length)
    memcpy(words->items + words->count, string.start, length);
  words->count += count;
}

void builder_add_with_string(Builder *builder, Section section, SpvOp opcode,
                             const uint32_t *before, size_t before_count, Slice string,
                             const uint32_t *after, size_t after_count) {
  Words *operands = &builder->operands;
  operands->count = 0;
  words_append(builder->arena, operands, before, before_count);
  spirv_append_string(builder->arena, operands, string);
  words_append(builder->arena, operands, after, after_count);
  builder_add(builder, section, opcode, operands->items, operands->count);
}

Id builder_define(Builder *builder, SpvOp opcode, Id type, const uint32_t *operands, size_t count) {
  Id id = builder_new_id(builder);
  builder_write_result(builder, &builder->sections[SECTION_GLOBALS], opcode, type, id, operands,
                       count);
  return id;
}

// Constants that count up, and types made of them, get neighbouring entries in the map.
static uint64_t hash_instruction(SpvOp opcode, Id type, const uint32_t *operands, size_t count) {
  const uint64_t multiplier = 0xFF51AFD7ED558CCDU;
  uint64_t hash = PAIR_KEY(count ? type : 0, opcode) * multiplier;
  for (size_t i = 0; i + 1 < count; i++)
    hash = ((hash ^ hash >> 29) + operands[i]) * multiplier;
  uint64_t last = count ? operands[count - 1] : type;
  return (hash + (last << 4)) | 1;
}

// What doesn't fit one instruction goes on in those of SPV_INTEL_long_composites.
static Id define_long_composite(Builder *builder, SpvOp opcode, Id type, const uint32_t *operands,
                                size_t count) {
  size_t done = SPIRV_MOST_OPERAND_WORDS - 2;
  Id id = builder_define(builder, opcode, type, operands, done);
  for (; done < count; done += SPIRV_MOST_OPERAND_WORDS)
    builder_add(builder, SECTION_GLOBALS, spirv_continuation(opcode), operands + done,
                MIN(count - done, (size_t)SPIRV_MOST_OPERAND_WORDS));
  return id;
}

Id builder_intern(Builder *builder, SpvOp opcode, Id type, const uint32_t *operands, size_t count) {
  if (count > SPIRV_MOST_OPERAND_WORDS - 2 && type && spirv_continuation(opcode))
    return define_long_composite(builder, opcode, type, operands, count);
  const Words *globals = &builder->sections[SECTION_GLOBALS];
  size_t id_at = type ? 2 : 1;
  uint32_t first_word = (uint32_t)(id_at + 1 + count) << SpvWordCountShift | opcode;
  // Instructions with equal hashes take successive odd keys.
  for (uint64_t key = hash_instruction(opcode, type, operands, count);; key += 2) {
    MapValue *place = map_place(builder->arena, &builder->interned, key);
    if (!place->number) {
      place->number = globals->count + 1;
      return builder_define(builder, opcode, type, operands, count);
    }
    const uint32_t *words = globals->items + place->number - 1;
    if (words[0] == first_word && (!type || words[1] == type) &&
        (!count || memcmp(words + id_at + 1, operands, count * sizeof *operands) == 0))
      return words[id_at];
  }
}

Id builder_import(Builder *builder, const char *name) {
  Id id = builder_new_id(builder);
  builder_add_with_string(builder, SECTION_IMPORTS, SpvOpExtInstImport, WORDS(id), slice_of(name),
                          NO_WORDS);
  uint32_t *needed_before = builder->requirements.extension_needed_before;
  if (slice_starts_with(slice_of(name), "NonSemantic."))
    needed_before[EXTENSION_KHR_non_semantic_info] = SPIRV_VERSION(1, 6);
  return id;
}

void builder_name(Builder *builder, Id target, Slice name) {
  if (name.length && name.length / 4 + 2 <= SPIRV_MOST_OPERAND_WORDS)
    builder_add_with_string(builder, SECTION_NAMES, SpvOpName, WORDS(target), name, NO_WORDS);
}

void builder_decorate(Builder *builder, Id target, const uint32_t *decoration, size_t count) {
  Words *operands = &builder->operands;
  operands->count = 0;
  PUSH(builder->arena, operands, target);
  words_append(builder->arena, operands, decoration, count);
  builder_add(builder, SECTION_DECORATIONS, SpvOpDecorate, operands->items, operands->count);
}

static void write_requirements(Builder *builder, Words *module) {
  const Requirements *requirements = &builder->requirements;
  FOR_EACH (capability, &requirements->capabilities)
    *start_instruction(builder, module, SpvOpCapability, 1) = *capability;
  for (size_t i = 0; i < EXTENSION_COUNT; i++) {
    if (requirements->version >= requirements->extension_needed_before[i])
      continue;
    builder->operands.count = 0;
    spirv_append_string(builder->arena, &builder->operands, slice_of(spirv_extension_names[i]));
    builder_write(builder, module, SpvOpExtension, builder->operands.items,
                  builder->operands.count);
  }
}

Words builder_finish(Builder *builder) {
  enum { RESERVED = 0 };
  Words front = {0};
  words_append(builder->arena, &front,
               WORDS(SpvMagicNumber, builder->requirements.version,
                     builder->requirements.target->generator, builder->bound, RESERVED));
  write_requirements(builder, &front);
  for (Section section = 0; section < SECTION_DEFINITIONS; section++)
    words_append(builder->arena, &front, builder->sections[section].items,
                 builder->sections[section].count);

  // The definitions are most of the module, so the rest joins them in their buffer.
  Words module = builder->sections[SECTION_DEFINITIONS];
  words_insert(builder->arena, &module, 0, front);
  return module;
}
