// Decorations that the module spells out as metadata. The grammar says what their operands are and
// what they need; a hint that the target can't carry is dropped with a warning.
#include "emit/decorations.h"
#include "mapping/decorations/decorations.h"

// What is decorated, as far as that decides which decorations may stand on it.
typedef enum { SUBJECT_VARIABLE, SUBJECT_POINTER_PARAMETER, SUBJECT_OTHER } Subject;

enum { TARGET, DECORATION, FIRST_OPERAND }; // the operands of OpDecorate

// An enumerant that has no extension of its own comes with its capability's.
static const char *extension_for(const SpirvEntry *entry) {
  if (!entry->extensions.count && entry->capabilities.count)
    entry = spirv_enumerant(KIND_Capability, entry->capabilities.items[0]);
  return entry->extensions.count ? spirv_extension_names[entry->extensions.items[0]] : NULL;
}

void warn_of_dropped(Emitter *emitter, SpirvKind kind, uint32_t value) {
  const SpirvEntry *entry = spirv_enumerant(kind, value);
  const char *what = kind == KIND_ExecutionMode ? "execution mode"
                     : kind == KIND_LoopControl ? "loop control"
                                                : "decoration";
  if (entry->version != SPIRV_NO_VERSION && entry->version > emitter->target->max_version)
    ir_warn(emitter->ir, "the %s %s is dropped, since it needs SPIR-V %u.%u", what, entry->name,
            SPIRV_VERSION_FORMAT(entry->version));
  else if (extension_for(entry) && !requirements_allow(emitter->requirements, entry))
    ir_warn(emitter->ir, "the %s %s is dropped, since it needs --spirv-ext=+%s", what, entry->name,
            extension_for(entry));
  else
    ir_warn(emitter->ir, "the %s %s is dropped, since it can't be written there", what,
            entry->name);
}

Decorator *start_decorator(Emitter *emitter) {
  const Ir *ir = emitter->ir;
  Decorator *decorator = NEW(ir->arena, Decorator);
  decorator->precision_kind = metadata_kind(ir, "fpmath");
  for (size_t i = 0; i < ALIAS_RELATION_COUNT; i++)
    decorator->alias_kinds[i] = metadata_kind(ir, alias_relations[i].key);
  decorator->has_aliasing = target_allows(emitter->target, EXTENSION_INTEL_memory_access_aliasing);
  decorator->has_max_error = target_allows(emitter->target, EXTENSION_INTEL_fp_max_error);
  return decorator;
}

// Legalization may have given the function the first decorations in the module.
void start_decorating_function(Emitter *emitter) {
  if (emitter->decorator->known_kinds != emitter->ir->metadata_kinds->count) {
    emitter->decorator->known_kinds = emitter->ir->metadata_kinds->count;
    emitter->decorator->decorations_kind = metadata_kind(emitter->ir, DECORATIONS_KEY);
  }
}

// How many operands tell apart the decorations of this kind that one id may have.
static size_t distinguishing_words(uint32_t decoration, size_t count) {
  if (decoration == SpvDecorationUserSemantic || decoration == SpvDecorationFuncParamAttr)
    return count;
  bool is_per_level = decoration == SpvDecorationCacheControlLoadINTEL ||
                      decoration == SpvDecorationCacheControlStoreINTEL;
  return FIRST_OPERAND + (is_per_level || is_float_control(decoration));
}

// The entry for the decoration that this one would repeat. Equal hashes take successive odd keys.
static MapValue *written_place(Emitter *emitter, const uint32_t *operands, size_t count) {
  const uint64_t multiplier = 0xFF51AFD7ED558CCDU;
  const uint32_t *section = emitter->builder.sections[SECTION_DECORATIONS].items;
  size_t length = distinguishing_words(operands[DECORATION], count);
  uint64_t hash = 0;
  for (size_t i = 0; i < length; i++)
    hash = ((hash ^ hash >> 29) + operands[i]) * multiplier;
  for (uint64_t key = hash | 1;; key += 2) {
    MapValue *place = map_place(emitter->ir->arena, &emitter->decorator->written, key);
    if (!place->number || (section[place->number - 1] >> SpvWordCountShift > length &&
                           !memcmp(section + place->number, operands, length * sizeof *operands)))
      return place;
  }
}

static void index_written(Emitter *emitter) {
  const Words *section = &emitter->builder.sections[SECTION_DECORATIONS];
  for (size_t *at = &emitter->decorator->indexed; *at < section->count;) {
    uint32_t first = section->items[*at], opcode = first & SpvOpCodeMask;
    if (opcode == SpvOpDecorate || opcode == SpvOpDecorateId || opcode == SpvOpDecorateString)
      written_place(emitter, section->items + *at + 1, (first >> SpvWordCountShift) - 1)->number =
          *at + 1;
    *at += first >> SpvWordCountShift;
  }
}

// Few OpenCL runtimes know the extensions that brought later versions' decorations to shaders.
static bool is_within_reach(const Target *target, const SpirvEntry *entry) {
  if (entry->version <= target->max_version || entry->version == SPIRV_NO_VERSION)
    return true;
  for (size_t i = 0; i < entry->extensions.count; i++)
    if (target->extensions[entry->extensions.items[i]] == PERMIT_BY_NAME)
      return true;
  return false;
}

// Without one of these a program computes something else.
static bool is_required(uint32_t decoration) {
  return is_float_control(decoration) || decoration == SpvDecorationFPRoundingMode ||
         decoration == SpvDecorationSaturatedConversion ||
         decoration == SpvDecorationSaturatedToLargestFloat8NormalConversionEXT;
}

// What the IR itself has said stands, except for the floating-point mode.
void decorate_if_allowed(Emitter *emitter, SpvOp opcode, const uint32_t *operands, size_t count) {
  const SpirvEntry *entry = spirv_enumerant(KIND_Decoration, operands[DECORATION]);
  bool is_allowed = requirements_allow(emitter->requirements, entry) &&
                    is_within_reach(emitter->target, entry) &&
                    is_within_reach(emitter->target, spirv_find(&spirv_instructions, opcode)) &&
                    count <= SPIRV_MOST_OPERAND_WORDS;
  if (!is_allowed && !is_required(entry->value)) {
    warn_of_dropped(emitter, KIND_Decoration, entry->value);
    return;
  }
  index_written(emitter);
  size_t earlier = written_place(emitter, operands, count)->number;
  if (!earlier) {
    builder_add(&emitter->builder, SECTION_DECORATIONS, opcode, operands, count);
  } else if (entry->value == SpvDecorationFPFastMathMode) {
    require_instruction(emitter->requirements, opcode, operands, count);
    emitter->builder.sections[SECTION_DECORATIONS].items[earlier + FIRST_OPERAND] =
        operands[FIRST_OPERAND];
  }
}

static bool may_stand_on(uint64_t decoration, Subject subject) {
  switch (decoration) {
  case SpvDecorationRestrict:
  case SpvDecorationAliased:
  case SpvDecorationVolatile:
  case SpvDecorationCoherent:
  case SpvDecorationNonWritable:
  case SpvDecorationNonReadable:
    return subject != SUBJECT_OTHER;
  case SpvDecorationConstant:
    return subject == SUBJECT_VARIABLE;
  case SpvDecorationSpecId: // these are for types and constants
  case SpvDecorationCPacked:
    return false;
  default:
    return true;
  }
}

static bool is_for_members(uint64_t decoration) {
  return decoration == SpvDecorationRowMajor || decoration == SpvDecorationColMajor ||
         decoration == SpvDecorationMatrixStride || decoration == SpvDecorationOffsetIdEXT;
}

static bool follows_from_ir(uint64_t decoration) {
  return decoration == SpvDecorationBuiltIn || decoration == SpvDecorationNoSignedWrap ||
         decoration == SpvDecorationNoUnsignedWrap || decoration == SpvDecorationAliasScopeINTEL ||
         decoration == SpvDecorationNoAliasINTEL;
}

// NULL if the decoration is left out. Nothing tells whether an unknown one is a mere hint.
static const SpirvEntry *decoration_to_write(Emitter *emitter, uint64_t number, Subject subject) {
  if (number > UINT32_MAX)
    ir_reject(emitter->ir, "a decoration in metadata must start with its number");
  const SpirvEntry *entry = spirv_enumerant(KIND_Decoration, (uint32_t)number);
  if (!entry)
    ir_refuse(emitter->ir, "%u is no SPIR-V decoration that Ferry knows", (uint32_t)number);
  if (is_for_members(number))
    ir_reject(emitter->ir, "the decoration %s is for the members of a struct", entry->name);
  if (follows_from_ir(number))
    return NULL;
  if (!emitter->target->takes_annotations && is_required(entry->value))
    ir_refuse(emitter->ir, "a shader can't have the decoration %s", entry->name);
  if (emitter->target->takes_annotations && may_stand_on(number, subject) &&
      (requirements_allow(emitter->requirements, entry) || is_required(entry->value)))
    return entry;
  warn_of_dropped(emitter, KIND_Decoration, entry->value);
  return NULL;
}

static bool allows_operand(const Emitter *emitter, SpirvKind kind, uint32_t value) {
  if (spirv_kinds[kind].category == SPIRV_CHOICE)
    return requirements_allow_enumerant(emitter->requirements, kind, value);
  for (; spirv_kinds[kind].category == SPIRV_MASK && value; value &= value - 1)
    if (!requirements_allow_enumerant(emitter->requirements, kind, value & -value))
      return false;
  return true;
}

static uint32_t float_word(double value) {
  float single = (float)value;
  uint32_t word;
  memcpy(&word, &single, sizeof word);
  return word;
}

static bool read_literal(SpirvKind kind, Value field, uint32_t *word) {
  if (field && kind == KIND_LiteralFloat && LLVMIsAConstantFP(field) && is_float(type_of(field))) {
    *word = float_word(LLVMConstRealGetDouble(field, &(LLVMBool){0}));
    return true;
  }
  uint64_t number = constant_or(field, UINT64_MAX);
  *word = (uint32_t)number;
  return number <= UINT32_MAX;
}

// Operands beyond those of the grammar are ignored, since front ends give flags a value.
static void write_decoration(Emitter *emitter, Id id, Subject subject, Value node) {
  Ir *ir = emitter->ir;
  Values fields = node_operands(ir->scratch, node);
  const SpirvEntry *entry =
      decoration_to_write(emitter, node_number(fields, 0, UINT64_MAX), subject);
  if (!entry)
    return;
  Words operands = {0};
  words_append(ir->scratch, &operands, WORDS(id, entry->value));
  SpvOp opcode = SpvOpDecorate;
  SpirvCursor cursor;
  spirv_cursor_start(&cursor, entry->operands);
  for (size_t i = 1; i < fields.count; i++) {
    SpirvKind kind = spirv_cursor_next(&cursor);
    uint32_t word;
    if (kind == KIND_COUNT)
      break;
    if (kind == KIND_LiteralString && fields.items[i] && LLVMIsAMDString(fields.items[i])) {
      spirv_append_string(ir->scratch, &operands, node_string(fields, i));
      continue;
    }
    if (kind == KIND_LiteralString || !read_literal(kind, fields.items[i], &word))
      ir_reject(ir, "operand %zu of the decoration %s in metadata is no %s", i, entry->name,
                kind == KIND_LiteralString ? "string" : "32-bit number");
    if (kind == KIND_FPFastMathMode && word & SpvFPFastMathModeAllowTransformMask)
      word |= SpvFPFastMathModeAllowContractMask | SpvFPFastMathModeAllowReassocMask; // implied
    if (!allows_operand(emitter, kind, word) && !is_required(entry->value)) {
      warn_of_dropped(emitter, KIND_Decoration, entry->value);
      return;
    }
    if (spirv_is_enumeration(kind))
      spirv_cursor_choose(&cursor, kind, word);
    if (spirv_kinds[kind].category == SPIRV_ID) {
      opcode = SpvOpDecorateId;
      word = integer_id(emitter, word);
    }
    PUSH(ir->scratch, &operands, word);
  }
  if (!spirv_cursor_may_end(&cursor))
    ir_reject(ir, "the decoration %s in metadata lacks an operand", entry->name);
  decorate_if_allowed(emitter, opcode, operands.items, operands.count);
}

static void write_list(Emitter *emitter, Id id, Subject subject, Value list) {
  Values nodes = node_operands(emitter->ir->scratch, list);
  FOR_EACH (node, &nodes)
    write_decoration(emitter, id, subject, *node);
}

bool has_decorations(const Emitter *emitter, Value global) {
  return attached_node(emitter->ir, global, DECORATIONS_KEY) != NULL;
}

void decorate_global(Emitter *emitter, Value global, Id id) {
  write_list(emitter, id, LLVMIsAFunction(global) ? SUBJECT_OTHER : SUBJECT_VARIABLE,
             attached_node(emitter->ir, global, DECORATIONS_KEY));
}

void decorate_parameters(Emitter *emitter, Value function, Id first) {
  Values lists = node_operands(emitter->ir->scratch,
                               attached_node(emitter->ir, function, PARAMETER_DECORATIONS_KEY));
  for (unsigned i = 0; i < MIN(lists.count, LLVMCountParams(function)); i++)
    write_list(emitter, first + i,
               is_pointer(type_of(LLVMGetParam(function, i))) ? SUBJECT_POINTER_PARAMETER
                                                              : SUBJECT_OTHER,
               lists.items[i]);
}

static void decorate_max_error(Emitter *emitter, Value instruction, Id id) {
  LLVMAttributeRef attribute =
      as_call(instruction)
          ? LLVMGetCallSiteStringAttribute(instruction, LLVMAttributeFunctionIndex,
                                           MAX_ERROR_ATTRIBUTE, strlen(MAX_ERROR_ATTRIBUTE))
          : NULL;
  uint32_t word;
  if (attribute) {
    unsigned length;
    const char *text = LLVMGetStringAttributeValue(attribute, &length);
    double error = slice_decimal((Slice){text, length});
    if (!(error >= 0))
      return;
    word = float_word(error);
  } else {
    Values bound = node_operands(emitter->ir->scratch,
                                 LLVMGetMetadata(instruction, emitter->decorator->precision_kind));
    if (!bound.count || !read_literal(KIND_LiteralFloat, bound.items[0], &word))
      return;
  }
  decorate_if_allowed(emitter, SpvOpDecorate,
                      WORDS(id, SpvDecorationFPMaxErrorDecorationINTEL, word));
}

// Core SPIR-V has the decoration for conversions alone.
static void require_rounded_arithmetic(Emitter *emitter, Value instruction) {
  Operation operation = classify_call(emitter->callees, instruction)->operation;
  if (instruction_opcode(instruction) == LLVMFDiv || operation == STD(Sqrt))
    require_capability(emitter->requirements, SpvCapabilityRoundedDivideSqrtINTEL);
  else if (!is_conversion(operation))
    ir_refuse(emitter->ir, "only a conversion, a quotient or a square root can be decorated "
                           "FPRoundingMode; llvm.experimental.constrained.* rounds the rest");
}

void decorate_instruction(Emitter *emitter, Value instruction, Id id) {
  const Decorator *decorator = emitter->decorator;
  if (decorator->has_max_error)
    decorate_max_error(emitter, instruction, id);
  if (!LLVMHasMetadata(instruction))
    return;
  if (decorator->has_aliasing)
    decorate_aliasing(emitter, instruction, id);
  Value list = node_of_kind(instruction, decorator->decorations_kind);
  LLVMOpcode opcode = instruction_opcode(instruction);
  bool converts_floats = opcode >= LLVMFPToUI && opcode <= LLVMFPExt;
  if (list && !converts_floats &&
      lists_decoration(emitter->ir, instruction, SpvDecorationFPRoundingMode))
    require_rounded_arithmetic(emitter, instruction);
  if (list)
    write_list(emitter, id,
               as_alloca(instruction) && as_constant_int(operand(instruction, 0)) ? SUBJECT_VARIABLE
                                                                                  : SUBJECT_OTHER,
               list);
}

void emit_global_annotations(Emitter *emitter) {
  enum { SUBJECT, TEXT, FILE_NAME, LINE, ARGUMENTS };
  Ir *ir = emitter->ir;
  Value table = LLVMGetNamedGlobal(ir->module, GLOBAL_ANNOTATIONS);
  if (table && !emitter->target->takes_annotations) {
    warn_of_dropped(emitter, KIND_Decoration, SpvDecorationUserSemantic);
    return;
  }
  Value entries = table ? LLVMGetInitializer(table) : NULL;
  for (unsigned i = 0; entries && LLVMIsAConstantArray(entries) && i < operand_count(entries);
       i++) {
    Value entry = operand(entries, i);
    if (!LLVMIsAConstantStruct(entry) || operand_count(entry) <= TEXT)
      continue;
    Value global = strip_pointer_casts(operand(entry, SUBJECT));
    const Symbol *symbol = LLVMIsAGlobalVariable(global)
                               ? variable_symbol(emitter, global)
                               : map_get(&emitter->symbols, KEY(global)).pointer;
    if (!symbol || !symbol->self.id)
      continue;
    Values nodes = annotation_decorations(ir, annotation_text(operand(entry, TEXT)),
                                          LLVMGetAggregateElement(entry, ARGUMENTS));
    FOR_EACH (node, &nodes)
      write_decoration(emitter, symbol->self.id,
                       symbol->is_variable ? SUBJECT_VARIABLE : SUBJECT_OTHER, *node);
    arena_reset(ir->scratch);
  }
}
