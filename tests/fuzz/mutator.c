// Changes a module by words and whole instructions. Most changes to bytes stop at the parser; these
// keep the instructions' lengths right, and so reach the lifter.
#define SPV_ENABLE_UTILITY_CODE
#include "fuzzer.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

// spirv.h defines it inline, and leaves the external definition to its user.
extern inline void SpvHasResultAndType(SpvOp opcode, bool *has_result, bool *has_type); // NOLINT

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
enum { BOUND = 3, HEADER_WORDS = 5, MOST_WORDS = 1 << 14 };

typedef struct {
  uint32_t words[MOST_WORDS], starts[MOST_WORDS];
  uint32_t count, capacity, instruction_count;
  uint64_t random;
} Module;

// Knuth's linear congruential generator.
static uint32_t below(Module *module, uint32_t bound) {
  module->random = module->random * 6364136223846793005U + 1442695040888963407U;
  return bound ? (uint32_t)(module->random >> 33) % bound : 0;
}

static uint32_t length_of(const uint32_t *instruction) {
  return *instruction >> SpvWordCountShift;
}

static uint32_t opcode_of(const uint32_t *instruction) {
  return *instruction & SpvOpCodeMask;
}

static bool find_instructions(Module *module) {
  uint32_t at = HEADER_WORDS;
  module->instruction_count = 0;
  for (; at < module->count && length_of(module->words + at); at += length_of(module->words + at))
    module->starts[module->instruction_count++] = at;
  return at == module->count && module->instruction_count;
}

static uint32_t *any_instruction(Module *module) {
  return module->words + module->starts[below(module, module->instruction_count)];
}

// The word of the result's id, or NULL.
static uint32_t *result_of(uint32_t *instruction) {
  bool has_result, has_type;
  SpvHasResultAndType(opcode_of(instruction), &has_result, &has_type);
  return has_result && length_of(instruction) > 1U + has_type ? instruction + 1 + has_type : NULL;
}

// Any word but the first and the result; the first if there is no other.
static uint32_t *any_operand(Module *module, uint32_t *instruction) {
  uint32_t *last = instruction + length_of(instruction) - 1;
  uint32_t *word = last - below(module, length_of(instruction) - 1);
  return word == result_of(instruction) ? last : word;
}

static bool make_room(Module *module, uint32_t *at, uint32_t count) {
  if (module->count + count > module->capacity)
    return false;
  memmove(at + count, at, (size_t)(module->words + module->count - at) * sizeof *at);
  module->count += count;
  return true;
}

static void remove_words(Module *module, uint32_t *at, uint32_t count) {
  module->count -= count;
  memmove(at, at + count, (size_t)(module->words + module->count - at) * sizeof *at);
}

static void use_telling_number(Module *module, uint32_t *instruction) {
  uint32_t power = 1U << below(module, 32);
  const uint32_t numbers[] = {below(module, 8), below(module, 200), power,
                              power - 1,        power + 1,          ~0U};
  *any_operand(module, instruction) = numbers[below(module, COUNT_OF(numbers))];
}

static void nudge_operand(Module *module, uint32_t *instruction) {
  *any_operand(module, instruction) += below(module, 9) - 4;
}

static void use_any_id(Module *module, uint32_t *instruction) {
  *any_operand(module, instruction) = below(module, module->words[BOUND]);
}

// What the same kind of instruction has in this place is likely to be the right kind of thing.
static void borrow_operand(Module *module, uint32_t *instruction) {
  size_t index = (size_t)(any_operand(module, instruction) - instruction);
  for (int tries = 0; tries < 64; tries++) {
    const uint32_t *other = any_instruction(module);
    if (opcode_of(other) == opcode_of(instruction) && index && index < length_of(other))
      instruction[index] = other[index];
  }
}

static void use_earlier_result(Module *module, uint32_t *instruction) {
  for (int tries = 0; tries < 16; tries++) {
    const uint32_t *result = result_of(any_instruction(module));
    if (result && result < instruction) {
      *any_operand(module, instruction) = *result;
      return;
    }
  }
}

static void change_opcode(Module *module, uint32_t *instruction) {
  const uint32_t opcodes[] = {opcode_of(instruction) + below(module, 9) - 4, below(module, 404),
                              below(module, 404), 4400 + below(module, 2100)};
  *instruction =
      (*instruction & ~SpvOpCodeMask) | (opcodes[below(module, COUNT_OF(opcodes))] & SpvOpCodeMask);
}

static void add_operand(Module *module, uint32_t *instruction) {
  uint32_t *end = instruction + length_of(instruction);
  if (!make_room(module, end, 1))
    return;
  *end = below(module, 2) ? end[-1] : below(module, module->words[BOUND]);
  *instruction += 1U << SpvWordCountShift;
}

static void drop_operand(Module *module, uint32_t *instruction) {
  if (length_of(instruction) < 2)
    return;
  remove_words(module, instruction + length_of(instruction) - 1, 1);
  *instruction -= 1U << SpvWordCountShift;
}

static void drop_instruction(Module *module, uint32_t *instruction) {
  remove_words(module, instruction, length_of(instruction));
}

// Returns the copy, which has a result of its own, or NULL.
static uint32_t *insert_copy(Module *module, uint32_t *at, const uint32_t *instruction) {
  uint32_t length = length_of(instruction);
  if (!make_room(module, at, length))
    return NULL;
  memcpy(at, instruction < at ? instruction : instruction + length, length * sizeof *at);
  if (result_of(at))
    *result_of(at) = module->words[BOUND]++;
  return at;
}

static void copy_elsewhere(Module *module, uint32_t *instruction) {
  insert_copy(module, any_instruction(module), instruction);
}

// Each copy takes the result of the one before, which builds deep and repeated structures.
static void grow_chain(Module *module, uint32_t *instruction) {
  size_t index = (size_t)(any_operand(module, instruction) - instruction);
  uint32_t replaced = instruction[index];
  for (uint32_t left = 1U << below(module, 8); left && index && result_of(instruction); left--) {
    uint32_t *copy = insert_copy(module, instruction + length_of(instruction), instruction);
    if (!copy)
      return;
    uint32_t previous = *result_of(instruction);
    for (uint32_t *word = result_of(copy) + 1; word < copy + length_of(copy); word++)
      *word = *word == replaced ? previous : *word;
    replaced = previous;
    instruction = copy;
  }
}

// Decorations must come before what they decorate, and nothing minds if they are first of all.
static void decorate(Module *module, uint32_t *instruction) {
  const uint32_t *result = result_of(instruction);
  uint32_t length = 3 + below(module, 2);
  const uint32_t words[] = {length << SpvWordCountShift | SpvOpDecorate, result ? *result : 1,
                            below(module, 48), below(module, 9)};
  if (make_room(module, module->words + HEADER_WORDS, length))
    memcpy(module->words + HEADER_WORDS, words, length * sizeof *words);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
  static void (*const changes[])(Module *, uint32_t *) = {
      use_telling_number, use_telling_number, nudge_operand, nudge_operand,    use_any_id,
      borrow_operand,     use_earlier_result, change_opcode, change_opcode,    add_operand,
      drop_operand,       copy_elsewhere,     grow_chain,    drop_instruction, decorate};
  static Module module;
  module.random = seed;
  module.count = (uint32_t)(size / sizeof(uint32_t));
  module.capacity = capacity < sizeof module.words ? capacity / sizeof(uint32_t) : MOST_WORDS;
  if (module.count > module.capacity || !below(&module, 16))
    return LLVMFuzzerMutate(bytes, size, capacity);
  memcpy(module.words, bytes, module.count * sizeof(uint32_t));
  if (!find_instructions(&module))
    return LLVMFuzzerMutate(bytes, size, capacity);
  do
    changes[below(&module, COUNT_OF(changes))](&module, any_instruction(&module));
  while (!below(&module, 4) && find_instructions(&module));
  memcpy(bytes, module.words, module.count * sizeof(uint32_t));
  return module.count * sizeof(uint32_t);
}
