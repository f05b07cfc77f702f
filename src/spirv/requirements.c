#include "spirv/requirements.h"

static const SpirvEntry *capability_entry(uint32_t capability) {
  return spirv_enumerant(KIND_Capability, capability);
}

static bool implies(uint32_t capability, uint32_t other) {
  const SpirvNumbers *implied = &capability_entry(capability)->capabilities;
  for (size_t i = 0; capability != other && i < implied->count; i++)
    if (implies(implied->items[i], other))
      return true;
  return capability == other;
}

bool requirements_declare(const Requirements *requirements, SpvCapability capability) {
  FOR_EACH (declared, &requirements->capabilities)
    if (implies(*declared, capability))
      return true;
  return false;
}

// The entry's extension that the user allows most firmly, or else its first.
static SpirvExtension best_extension(const Target *target, const SpirvEntry *entry) {
  SpirvExtension best = entry->extensions.items[0];
  for (size_t i = 1; i < entry->extensions.count; i++)
    if (target->extensions[entry->extensions.items[i]] > target->extensions[best])
      best = entry->extensions.items[i];
  return best;
}

static Permit extension_permit(const Target *target, const SpirvEntry *entry) {
  return entry->extensions.count ? target->extensions[best_extension(target, entry)] : PERMIT_NO;
}

// An entry with neither a version nor an extension comes with its capability.
static bool is_provided(const Target *target, const SpirvEntry *entry) {
  return entry->version <= target->max_version || extension_permit(target, entry) != PERMIT_NO ||
         (entry->version == SPIRV_NO_VERSION && !entry->extensions.count);
}

// Kernels and shaders don't mix: the one that a module declares first rules the other out.
static bool suits_flavour(const Requirements *requirements, uint32_t capability) {
  bool is_kernel = requirements_declare(requirements, SpvCapabilityKernel);
  return !implies(capability, is_kernel ? SpvCapabilityShader : SpvCapabilityKernel);
}

// Of the capabilities that would enable the entry: one that is declared, else one that is allowed,
// else one to name in the error. NULL if all are of the other flavour.
static const SpirvEntry *best_capability(const Requirements *requirements,
                                         const SpirvEntry *entry) {
  for (size_t i = 0; i < entry->capabilities.count; i++)
    if (requirements_declare(requirements, entry->capabilities.items[i]))
      return capability_entry(entry->capabilities.items[i]);
  const SpirvEntry *fallback = NULL;
  for (size_t i = 0; i < entry->capabilities.count; i++) {
    const SpirvEntry *capability = capability_entry(entry->capabilities.items[i]);
    if (!suits_flavour(requirements, capability->value))
      continue;
    if (is_provided(requirements->target, capability))
      return capability;
    fallback = fallback ? fallback : capability;
  }
  return fallback;
}

bool requirements_allow(const Requirements *requirements, const SpirvEntry *entry) {
  if (!entry || !is_provided(requirements->target, entry))
    return false;
  const SpirvEntry *capability = best_capability(requirements, entry);
  return !entry->capabilities.count ||
         (capability && is_provided(requirements->target, capability));
}

bool requirements_allow_enumerant(const Requirements *requirements, SpirvKind kind,
                                  uint32_t value) {
  const SpirvEntry *entry = spirv_enumerant(kind, value);
  if (entry && kind == KIND_Capability)
    return is_provided(requirements->target, entry) && suits_flavour(requirements, value);
  return requirements_allow(requirements, entry);
}

void require_version(Requirements *requirements, uint32_t version, const char *feature) {
  if (version > requirements->target->max_version)
    job_fail(requirements->job, FAULT_UNSUPPORTED,
             "%s needs SPIR-V %u.%u, but --spirv-max-version or the triple stops at %u.%u", feature,
             SPIRV_VERSION_FORMAT(version),
             SPIRV_VERSION_FORMAT(requirements->target->max_version));
  requirements->version = MAX(requirements->version, version);
}

static void use_extension(Requirements *requirements, SpirvExtension extension, uint32_t core_since,
                          const char *feature) {
  if (!target_allows(requirements->target, extension))
    job_fail(requirements->job, FAULT_UNSUPPORTED, "%s needs --spirv-ext=+%s", feature,
             spirv_extension_names[extension]);
  uint32_t *needed_before = &requirements->extension_needed_before[extension];
  *needed_before = MAX(*needed_before, core_since);
}

void require_extension(Requirements *requirements, SpirvExtension extension, const char *feature) {
  use_extension(requirements, extension, SPIRV_NO_VERSION, feature);
}

static void require_provider(Requirements *requirements, const SpirvEntry *entry,
                             const char *feature) {
  const Target *target = requirements->target;
  if (entry->version <= requirements->version)
    return;
  bool has_version = entry->version <= target->max_version;
  if (entry->extensions.count &&
      (!has_version || extension_permit(target, entry) == PERMIT_BY_NAME))
    use_extension(requirements, best_extension(target, entry), entry->version, feature);
  else if (entry->version != SPIRV_NO_VERSION)
    require_version(requirements, entry->version, feature);
}

static void declare(Requirements *requirements, const SpirvEntry *capability, const char *feature) {
  FOR_EACH (declared, &requirements->capabilities)
    if (*declared == capability->value)
      return;
  require_provider(requirements, capability, feature);
  PUSH(&requirements->job->arena, &requirements->capabilities, capability->value);
}

void require_capability(Requirements *requirements, SpvCapability capability) {
  const SpirvEntry *entry = capability_entry(capability);
  declare(requirements, entry, entry->name);
}

static void require_entry(Requirements *requirements, const SpirvEntry *entry) {
  if (entry->capabilities.count) {
    const SpirvEntry *capability = best_capability(requirements, entry);
    if (!capability)
      job_fail(requirements->job, FAULT_UNSUPPORTED, "%s is not available to this kind of module",
               entry->name);
    declare(requirements, capability, entry->name);
    // The grammar doesn't list a later extension that opens the entry to a capability of its own.
    if (entry->version == SPIRV_NO_VERSION && !is_provided(requirements->target, entry))
      return;
    // Nor does it always repeat the extension of a capability that became core with the entry.
    if (entry->version == capability->version && !is_provided(requirements->target, entry))
      return;
  }
  require_provider(requirements, entry, entry->name);
}

static void require_enumerant(Requirements *requirements, SpirvKind kind, uint32_t value) {
  const SpirvEntry *entry = spirv_enumerant(kind, value);
  if (!entry)
    job_fail(requirements->job, FAULT_INVALID, "%u is not a SPIR-V %s", value,
             spirv_kinds[kind].name);
  require_entry(requirements, entry);
}

static void require_operand(Requirements *requirements, SpirvKind kind, uint32_t value) {
  if (spirv_kinds[kind].category == SPIRV_CHOICE)
    require_enumerant(requirements, kind, value);
  else
    for (uint32_t bits = value; bits; bits &= bits - 1)
      require_enumerant(requirements, kind, bits & -bits);
}

// Tells how many of the operands are enumerants.
static size_t require_operands(Requirements *requirements, const SpirvEntry *instruction,
                               const uint32_t *operands, size_t count) {
  size_t enumerants = 0;
  SpirvCursor cursor;
  spirv_cursor_start(&cursor, instruction->operands);
  for (size_t at = 0; at < count; at++) {
    SpirvKind kind = spirv_cursor_next(&cursor);
    if (kind == KIND_COUNT)
      break;
    if (kind == KIND_LiteralString) {
      while (operands[at] >> 24)
        at++;
    } else if (spirv_is_enumeration(kind)) {
      require_operand(requirements, kind, operands[at]);
      spirv_cursor_choose(&cursor, kind, operands[at]);
      enumerants++;
    }
  }
  return enumerants;
}

static uint8_t state_of(const SpirvEntry *instruction) {
  uint8_t state = OPCODE_NOTED;
  bool is_in_place = true; // every operand so far is one word
  for (size_t i = 0; i < instruction->operands.count; i++) {
    SpirvOperand operand = instruction->operands.items[i];
    if (spirv_is_enumeration(operand.kind))
      state = state == OPCODE_NOTED && is_in_place ? (uint8_t)(OPCODE_CHOOSES_AT + i)
                                                   : OPCODE_IRREGULAR;
    is_in_place &= operand.quantifier == SPIRV_ONE && operand.kind != KIND_LiteralString;
  }
  return state;
}

void require_instruction_slowly(Requirements *requirements, SpvOp opcode, const uint32_t *operands,
                                size_t count) {
  const SpirvEntry *instruction = spirv_find(&spirv_instructions, opcode);
  uint8_t *state = &requirements->opcodes[opcode];
  if (*state == OPCODE_UNSEEN) {
    require_entry(requirements, instruction);
    *state = state_of(instruction);
  }
  if (*state != OPCODE_NOTED && require_operands(requirements, instruction, operands, count) == 1 &&
      *state >= OPCODE_CHOOSES_AT) {
    uint32_t word = operands[*state - OPCODE_CHOOSES_AT];
    *remembered_choice(requirements, opcode, word) = PAIR_KEY(opcode, word);
  }
}
