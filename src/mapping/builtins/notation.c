#include "mapping/builtins/notation.h"

#include "mapping/builtins/handles.h"

const char *const rounding_suffixes[] = {
    [SpvFPRoundingModeRTE] = "_rte",
    [SpvFPRoundingModeRTZ] = "_rtz",
    [SpvFPRoundingModeRTP] = "_rtp",
    [SpvFPRoundingModeRTN] = "_rtn",
};

static const char *const group_operations[] = {
    [SpvGroupOperationReduce] = "reduce",
    [SpvGroupOperationInclusiveScan] = "scan_inclusive",
    [SpvGroupOperationExclusiveScan] = "scan_exclusive",
};

// For 8, 16, 32 and 64 bits.
static const char *const block_elements[] = {"_uc", "_us", "_ui", "_ul"};

static bool take_one_of(Slice *text, const char *const *words, size_t count, unsigned *index) {
  for (unsigned i = 0; i < count; i++) {
    if (slice_take(text, words[i])) {
      *index = i;
      return true;
    }
  }
  return false;
}

bool take_rounding_suffix(Slice *text, NameParts *parts) {
  if (!take_one_of(text, rounding_suffixes, COUNT_OF(rounding_suffixes), &parts->rounding))
    return false;
  parts->is_rounded = true;
  return true;
}

static bool take_mark(char mark, Slice *name, NameParts *parts) {
  unsigned element = 2;
  switch (mark) {
  case '#':
    return slice_take_number(name, &parts->type.lanes);
  case '?':
    slice_take_number(name, &parts->type.lanes);
    return true;
  case '~':
    return take_rounding_suffix(name, parts);
  case '%':
    if (!take_type_name(name, &parts->type))
      return false;
    parts->saturates = slice_take(name, "_sat");
    take_rounding_suffix(name, parts);
    return true;
  case '@':
    slice_take(name, "_explicit");
    return true;
  case '^':
    return take_one_of(name, group_operations, COUNT_OF(group_operations), &parts->group_operation);
  case '$':
    take_one_of(name, block_elements, COUNT_OF(block_elements), &element);
    parts->element_bits = 8U << element;
    return true;
  default:
    if (!name->length || name->start[0] != mark)
      return false;
    *name = slice_from(*name, 1);
    return true;
  }
}

bool name_matches(const char *pattern, Slice name, NameParts *parts) {
  *parts = (NameParts){0};
  for (; *pattern; pattern++)
    if (!take_mark(*pattern, &name, parts))
      return false;
  return !name.length;
}

static const char *mark_text(Arena *arena, char mark, const NameParts *parts) {
  const char *rounding = parts->is_rounded ? rounding_suffixes[parts->rounding] : "";
  switch (mark) {
  case '#':
  case '?':
    return parts->type.lanes ? number_text(arena, parts->type.lanes) : "";
  case '~':
    return rounding;
  case '%':
    return JOIN(arena, type_name(arena, parts->type), parts->saturates ? "_sat" : "", rounding);
  case '@':
    return "_explicit";
  case '^':
    return group_operations[parts->group_operation];
  case '$':
    return parts->element_bits ? block_elements[__builtin_ctz(parts->element_bits / 8)] : "";
  default:
    return NULL;
  }
}

const char *name_from_parts(Arena *arena, const char *pattern, const NameParts *parts) {
  Text name = {0};
  for (; *pattern; pattern++) {
    const char *text = mark_text(arena, *pattern, parts);
    text_append(arena, &name, text ? text : pattern, text ? strlen(text) : 1);
  }
  return name.items;
}

bool row_is_mangled(const Builtin *row) {
  return row->name[0] != '_' && row->operation != STD(Printf);
}

static Slot read_slot(Slice text) {
  Slot slot = {.is_pointer = slice_take(&text, "*"), .is_optional = slice_take_suffix(&text, "?")};
  slot.is_generic = slice_take(&text, "G");
  if (slice_take(&text, "K"))
    slot.qualifiers = QUALIFIER_CONST;
  else if (slice_take(&text, "V"))
    slot.qualifiers = QUALIFIER_VOLATILE;
  else if (slice_take(&text, "A"))
    slot.qualifiers = QUALIFIER_VOLATILE | QUALIFIER_ATOMIC;
  slot.letter = text.start[0];
  return slot;
}

Signature read_signature(const Builtin *row) {
  Slice text = slice_of(row->signature);
  Signature signature = {.result = read_slot(slice_take_until(&text, ':'))};
  signature.is_variadic = slice_take_suffix(&text, " .");
  slice_take(&text, " ");
  while (text.length)
    signature.parameters[signature.count++] = read_slot(slice_take_until(&text, ' '));
  return signature;
}

bool is_handle_letter(char letter) {
  return strchr("maeEqpPR", letter) != NULL;
}

Type letter_handle_type(const Ir *ir, char letter) {
  static const SpvOp opcodes[] = {
      ['a'] = SpvOpTypeSampler, ['e'] = SpvOpTypeEvent, ['E'] = SpvOpTypeDeviceEvent,
      ['q'] = SpvOpTypeQueue,   ['p'] = SpvOpTypePipe,  ['R'] = SpvOpTypeReserveId,
  };
  if (letter == 'P')
    return handle_type(ir, SpvOpTypePipe, NULL, &(unsigned){SpvAccessQualifierWriteOnly}, 1);
  size_t index = (unsigned char)letter;
  return index < COUNT_OF(opcodes) && opcodes[index] ? plain_handle_type(ir, opcodes[index]) : NULL;
}

bool letter_allows(char letter, SourceType type) {
  bool is_signed = is_signed_base(type.base), is_unsigned = is_unsigned_base(type.base);
  if (strchr("FSU", letter) && !type.lanes)
    return false;
  if (strchr("fF", letter))
    return is_float_base(type.base);
  if (strchr("sS", letter))
    return is_signed;
  if (strchr("uU", letter))
    return is_unsigned;
  if (strchr("idwz", letter))
    return is_signed || is_unsigned;
  return letter != 'n' || is_signed || is_unsigned || is_float_base(type.base);
}
