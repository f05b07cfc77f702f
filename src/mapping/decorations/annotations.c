// The strings of LLVM's annotations. One that consists of groups such as {5826:"MLAB"} or
// {numbanks:4} is a list of decorations, and any other is a UserSemantic.
#include "mapping/decorations/decorations.h"
#include "llvm/build.h"

typedef struct {
  const Ir *ir;
  Values decorations;
  uint32_t access_flags, cache_size; // of {params:...} and {cache-size:...}
} Reading;

static Value initializer_behind(Value pointer) {
  Value global = pointer ? LLVMIsAGlobalVariable(strip_pointer_casts(pointer)) : NULL;
  return global ? LLVMGetInitializer(global) : NULL;
}

bool is_annotation_text(Value global) {
  const char *section = LLVMGetSection(global);
  return has_local_linkage(global) && section && slice_is(slice_of(section), ANNOTATION_SECTION);
}

Slice annotation_text(Value pointer) {
  Value text = initializer_behind(pointer);
  if (!text || !LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text))
    return slice_of("");
  size_t size;
  const char *start = LLVMGetAsString(text, &size);
  return (Slice){start, strnlen(start, size)};
}

static void add(Reading *reading, const Value *operands, size_t count) {
  PUSH(reading->ir->scratch, &reading->decorations, make_node(reading->ir, operands, count));
}

// Whether the text is a decimal number and nothing else.
static bool read_number(Slice text, uint32_t *number) {
  bool is_negative = slice_take(&text, "-");
  if (!slice_take_number(&text, number) || text.length)
    return false;
  *number = is_negative ? -*number : *number;
  return true;
}

// Returns what stands before the first of the separators outside quotes, and drops it.
static Slice take_unquoted_until(Slice *text, const char *separators) {
  size_t length = 0;
  for (bool is_quoted = false; length < text->length; length++) {
    is_quoted ^= text->start[length] == '"';
    if (!is_quoted && strchr(separators, text->start[length]))
      break;
  }
  Slice taken = {text->start, length};
  *text = slice_from(*text, length);
  return taken;
}

// Quotes may enclose one operand, or several numbers at once.
static bool add_operand(const Ir *ir, SpirvCursor *cursor, Slice text, Values *operands) {
  if (slice_take(&text, "\"") && !slice_take_suffix(&text, "\""))
    return false;
  do {
    SpirvKind kind = spirv_cursor_next(cursor);
    uint32_t number;
    if (kind == KIND_COUNT)
      return false;
    if (kind == KIND_LiteralString) {
      PUSH(ir->scratch, operands, make_string(ir, text));
      return true;
    }
    Slice digits = slice_take_until(&text, ',');
    while (slice_take(&digits, " "))
      continue;
    if (!read_number(digits, &number) ||
        (spirv_is_enumeration(kind) && !spirv_cursor_choose(cursor, kind, number)))
      return false;
    PUSH(ir->scratch, operands, constant_i32(ir, number));
  } while (text.length);
  return true;
}

static bool add_decoration(Reading *reading, uint32_t number, Slice text, const char *separators) {
  const Ir *ir = reading->ir;
  const SpirvEntry *entry = spirv_enumerant(KIND_Decoration, number);
  if (!entry)
    return false;
  SpirvCursor cursor;
  spirv_cursor_start(&cursor, entry->operands);
  Values operands = {0};
  PUSH(ir->scratch, &operands, constant_i32(ir, number));
  // Front ends give a value even to decorations that take none.
  for (; text.length && entry->operands.count; text = slice_from(text, text.length > 0))
    if (!add_operand(ir, &cursor, take_unquoted_until(&text, separators), &operands))
      return false;
  if (!spirv_cursor_may_end(&cursor))
    return false;
  add(reading, operands.items, operands.count);
  return true;
}

static bool add_named(Reading *reading, Slice name, Slice operands) {
  static const struct {
    const char *name;
    SpvDecoration decoration;
  } names[] = {
      {"register", SpvDecorationRegisterALTERA},
      {"memory", SpvDecorationMemoryALTERA},
      {"numbanks", SpvDecorationNumbanksALTERA},
      {"bankwidth", SpvDecorationBankwidthALTERA},
      {"private_copies", SpvDecorationMaxPrivateCopiesALTERA},
      {"max_replicates", SpvDecorationMaxReplicatesALTERA},
      {"simple_dual_port", SpvDecorationSimpleDualPortALTERA},
      {"true_dual_port", SpvDecorationTrueDualPortALTERA},
      {"merge", SpvDecorationMergeALTERA},
      {"bank_bits", SpvDecorationBankBitsALTERA},
      {"force_pow2_depth", SpvDecorationForcePow2DepthALTERA},
      {"stride_size", SpvDecorationStridesizeALTERA},
      {"word_size", SpvDecorationWordsizeALTERA},
  };
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (slice_is(name, names[i].name))
      return add_decoration(reading, names[i].decoration, operands, ",:");
  bool is_single = slice_is(operands, "1");
  SpvDecoration pump = is_single ? SpvDecorationSinglepumpALTERA : SpvDecorationDoublepumpALTERA;
  if (slice_is(name, "pump") && (is_single || slice_is(operands, "2")))
    return add_decoration(reading, pump, operands, ",");
  if (slice_is(name, "params"))
    return read_number(operands, &reading->access_flags);
  if (slice_is(name, "cache-size"))
    return read_number(operands, &reading->cache_size);
  return slice_is(name, "sizeinfo"); // which repeats what the type says
}

static void add_access_flags(Reading *reading) {
  enum { BURSTS = 1, HAS_CACHE = 2, NOT_COALESCED = 4, PREFETCHES = 8 };
  const Ir *ir = reading->ir;
  if (reading->access_flags & BURSTS)
    add(reading, VALUES(constant_i32(ir, SpvDecorationBurstCoalesceALTERA)));
  if (reading->access_flags & HAS_CACHE)
    add(reading, VALUES(constant_i32(ir, SpvDecorationCacheSizeALTERA),
                        constant_i32(ir, reading->cache_size)));
  if (reading->access_flags & NOT_COALESCED)
    add(reading, VALUES(constant_i32(ir, SpvDecorationDontStaticallyCoalesceALTERA)));
  if (reading->access_flags & PREFETCHES)
    add(reading, VALUES(constant_i32(ir, SpvDecorationPrefetchALTERA), constant_i32(ir, 0)));
}

static bool add_group(Reading *reading, Slice group) {
  Slice name = slice_take_until(&group, ':');
  uint32_t number;
  return read_number(name, &number) ? add_decoration(reading, number, group, ",")
                                    : add_named(reading, name, group);
}

// The integers among the arguments follow the text, as in "name: 1, 2".
static Slice with_arguments(const Ir *ir, Slice text, Value arguments) {
  Text whole = {0};
  text_append(ir->scratch, &whole, text.start, text.length);
  uint64_t count =
      arguments && is_struct(type_of(arguments)) ? member_count(type_of(arguments)) : 0;
  for (unsigned i = 0; i < count; i++) {
    Value argument = short_integer(LLVMGetAggregateElement(arguments, i));
    if (argument)
      text_format(ir->scratch, &whole, "%s %lld", whole.count == text.length ? ":" : ",",
                  (long long)extended_number(argument, type_of(argument) != ir->i1));
  }
  return (Slice){whole.items, whole.count};
}

// Groups that mean nothing here, and any text among them, make up the UserSemantic.
Values annotation_decorations(const Ir *ir, Slice text, Value arguments) {
  Reading reading = {.ir = ir};
  Text rest = {0};
  while (text.length) {
    Slice after = text;
    bool is_group = slice_take(&after, "{");
    Slice group = is_group ? take_unquoted_until(&after, "}") : text;
    if (!is_group || !slice_take(&after, "}")) {
      text_append(ir->scratch, &rest, text.start, text.length);
      break;
    }
    if (!add_group(&reading, group))
      text_append(ir->scratch, &rest, text.start, text.length - after.length);
    text = after;
  }
  add_access_flags(&reading);
  if (rest.count) {
    Slice semantic =
        with_arguments(ir, (Slice){rest.items, rest.count}, initializer_behind(arguments));
    add(&reading, VALUES(constant_i32(ir, SpvDecorationUserSemantic), make_string(ir, semantic)));
  }
  return reading.decorations;
}
