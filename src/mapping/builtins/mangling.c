#include "mapping/builtins/mangling.h"

#include "mapping/builtins/handles.h"

static const struct {
  const char *name, *code;
  unsigned bits;
} bases[] = {
    [BASE_UNKNOWN] = {"void", "v"},          [BASE_VOID] = {"void", "v"},
    [BASE_BOOL] = {"bool", "b", 1},          [BASE_CHAR] = {"char", "c", 8},
    [BASE_UCHAR] = {"uchar", "h", 8},        [BASE_SHORT] = {"short", "s", 16},
    [BASE_USHORT] = {"ushort", "t", 16},     [BASE_INT] = {"int", "i", 32},
    [BASE_UINT] = {"uint", "j", 32},         [BASE_LONG] = {"long", "l", 64},
    [BASE_ULONG] = {"ulong", "m", 64},       [BASE_HALF] = {"half", "Dh", 16},
    [BASE_FLOAT] = {"float", "f", 32},       [BASE_DOUBLE] = {"double", "d", 64},
    [BASE_BFLOAT] = {"bfloat", "DF16b", 16},
};

// What C++ front ends write for the same types.
static const struct {
  const char *code;
  Base base;
} other_codes[] = {{"a", BASE_CHAR},     {"x", BASE_LONG},          {"y", BASE_ULONG},
                   {"DF16_", BASE_HALF}, {"u6__bf16", BASE_BFLOAT}, {"z", BASE_UNKNOWN}};

static bool is_integer_base(Base base) {
  return base >= BASE_CHAR && base <= BASE_ULONG;
}

bool is_signed_base(Base base) {
  return is_integer_base(base) && (base - BASE_CHAR) % 2 == 0;
}

bool is_unsigned_base(Base base) {
  return is_integer_base(base) && !is_signed_base(base);
}

bool is_float_base(Base base) {
  return base >= BASE_HALF && base <= BASE_BFLOAT;
}

bool take_type_name(Slice *text, SourceType *type) {
  for (Base base = BASE_VOID; base < BASE_NAMED; base++) {
    if (slice_take(text, bases[base].name)) {
      *type = (SourceType){.base = base};
      slice_take_number(text, &type->lanes);
      return true;
    }
  }
  return false;
}

const char *type_name(Arena *arena, SourceType type) {
  if (type.base == BASE_NAMED)
    return arena_copy(arena, type.name.start, type.name.length);
  const char *name = bases[type.base].name;
  return type.lanes ? JOIN(arena, name, number_text(arena, type.lanes)) : name;
}

static Type scalar_type_of(const Ir *ir, Base base) {
  if (base == BASE_HALF || base == BASE_BFLOAT)
    return (base == BASE_HALF ? LLVMHalfTypeInContext : LLVMBFloatTypeInContext)(ir->context);
  if (is_float_base(base))
    return base == BASE_FLOAT ? ir->f32 : ir->f64;
  return bases[base].bits ? integer_type(ir, bases[base].bits) : NULL;
}

Type llvm_type_of(const Ir *ir, SourceType type) {
  if (type.base == BASE_NAMED)
    return handle_type_named(ir, type.name);
  Type scalar = scalar_type_of(ir, type.base);
  return scalar ? vector_or_scalar(scalar, type.lanes) : NULL;
}

SourceType source_type_of(const Ir *ir, Type type, bool is_signed) {
  if (is_handle(type))
    return (SourceType){.base = BASE_NAMED, .name = slice_of(handle_name(ir, type, AS_MANGLED))};
  SourceType source = {.lanes = is_vector(type) ? lane_count(type) : 0};
  unsigned bits = lane_bits(ir, type);
  for (Base base = BASE_BOOL; base < BASE_NAMED; base++)
    if (bases[base].bits == bits && scalar_type_of(ir, base) == lane_type(type) &&
        !(is_signed ? is_unsigned_base(base) : is_signed_base(base)))
      source.base = base;
  return source;
}

// ---- Demangling --------------------------------------------------------------------------------

typedef struct {
  Arena *arena;
  Slice rest;
  SourceTypes substitutions, template_arguments;
  unsigned depth;
} Demangler;

static bool take_type(Demangler *demangler, SourceType *type);

static bool take_name(Slice *rest, Slice *name) {
  uint32_t length;
  if (!slice_take_number(rest, &length) || length > rest->length)
    return false;
  *name = (Slice){rest->start, length};
  *rest = slice_from(*rest, length);
  return true;
}

static bool remember(Demangler *demangler, const SourceType *type) {
  PUSH(demangler->arena, &demangler->substitutions, *type);
  return true;
}

// "_" is the first of a list, "0_" the second, and so on in base 36. Old producers count
// differently, so a reference past the end is an unknown type rather than an error.
static bool take_reference(Slice *rest, const SourceTypes *list, SourceType *type) {
  Slice digits = slice_take_until(rest, '_');
  size_t index = 0;
  for (size_t i = 0; i < digits.length && index <= list->count; i++)
    index = index * 36 + (size_t)(digits.start[i] - (digits.start[i] >= 'A' ? 'A' - 10 : '0'));
  index += digits.length > 0;
  *type = index < list->count ? list->items[index] : (SourceType){0};
  return true;
}

static bool take_nested_name(Demangler *demangler, SourceType *type) {
  while (!slice_take(&demangler->rest, "E"))
    if (!take_type(demangler, type))
      return false;
  return true;
}

static bool take_pointer(Demangler *demangler, SourceType *type) {
  Slice *rest = &demangler->rest, vendor;
  unsigned qualifiers = 0, space = 0;
  size_t length_before = rest->length;
  for (;;) {
    if (slice_take(rest, "K"))
      qualifiers |= QUALIFIER_CONST;
    else if (slice_take(rest, "V"))
      qualifiers |= QUALIFIER_VOLATILE;
    else if (!slice_starts_with(*rest, "U7_Atomic") && slice_take(rest, "U") &&
             take_name(rest, &vendor))
      (void)(slice_take(&vendor, "AS") && slice_take_number(&vendor, &space));
    else if (!slice_take(rest, "r"))
      break;
  }
  bool is_qualified = rest->length != length_before;
  if (!take_type(demangler, type))
    return false;
  if (type->is_pointer)
    *type = (SourceType){0};
  type->qualifiers |= qualifiers;
  type->space |= space;
  if (is_qualified)
    remember(demangler, type);
  type->is_pointer = true;
  return remember(demangler, type);
}

static bool take_vector(Demangler *demangler, SourceType *type) {
  enum { MOST_LANES = 1 << 16 };
  uint32_t lanes;
  if (!slice_take_number(&demangler->rest, &lanes) || lanes > MOST_LANES ||
      !slice_take(&demangler->rest, "_") || !take_type(demangler, type))
    return false;
  type->lanes = lanes;
  return remember(demangler, type);
}

static bool take_base(Slice *rest, SourceType *type) {
  for (type->base = BASE_VOID; type->base < BASE_NAMED; type->base++)
    if (slice_take(rest, bases[type->base].code))
      return true;
  for (size_t i = 0; i < COUNT_OF(other_codes); i++) {
    type->base = other_codes[i].base;
    if (slice_take(rest, other_codes[i].code))
      return true;
  }
  return false;
}

static bool take_type_within_limit(Demangler *demangler, SourceType *type) {
  Slice *rest = &demangler->rest;
  if (slice_take(rest, "P") || slice_take(rest, "R"))
    return take_pointer(demangler, type);
  if (slice_take(rest, "Dv"))
    return take_vector(demangler, type);
  if (slice_take(rest, "U7_Atomic"))
    return take_type(demangler, type) && remember(demangler, type);
  if (slice_take(rest, "S"))
    return take_reference(rest, &demangler->substitutions, type);
  if (slice_take(rest, "T"))
    return take_reference(rest, &demangler->template_arguments, type) && remember(demangler, type);
  if (slice_take(rest, "N"))
    return take_nested_name(demangler, type);
  if (!take_name(rest, &type->name))
    return take_base(rest, type);
  type->base = BASE_NAMED;
  return remember(demangler, type);
}

static bool take_type(Demangler *demangler, SourceType *type) {
  *type = (SourceType){0};
  bool taken = ++demangler->depth <= DEEPEST_NESTING && take_type_within_limit(demangler, type);
  demangler->depth--;
  return taken;
}

// A template's arguments are followed by its result type.
static bool take_template_part(Demangler *demangler, SourceType *result) {
  SourceType type = {0};
  remember(demangler, &type);
  while (!slice_take(&demangler->rest, "E")) {
    if (!take_type(demangler, &type))
      return false;
    PUSH(demangler->arena, &demangler->template_arguments, type);
  }
  return take_type(demangler, result);
}

Demangled demangle(Arena *arena, Slice symbol) {
  Demangler demangler = {.arena = arena, .rest = symbol};
  Demangled result = {.is_mangled = true};
  if (!slice_take(&demangler.rest, "_Z") || !take_name(&demangler.rest, &result.name))
    return (Demangled){.name = symbol};
  if (slice_is(demangler.rest, "v") ||
      (slice_take(&demangler.rest, "I") && !take_template_part(&demangler, &result.result)))
    return result;
  for (SourceType type; take_type(&demangler, &type);)
    PUSH(arena, &result.parameters, type);
  return result;
}

// ---- Mangling ----------------------------------------------------------------------------------

// A type is spelled as up to four layers, outermost first: pointer, qualifiers, _Atomic, and the
// vector or name. Each layer with those inside it can be referred back to.
enum { LAYERS = 4 };

typedef struct {
  Arena *arena;
  Text text;
  VECTOR(const char *) substitutions;
} Mangler;

static bool refer_back(Mangler *mangler, const char *spelling) {
  static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  for (size_t i = 0; i < mangler->substitutions.count && i <= 36; i++) {
    if (strcmp(mangler->substitutions.items[i], spelling) == 0) {
      TEXT_ADD(mangler->arena, &mangler->text, "S", (char[2]){i ? digits[i - 1] : '\0'}, "_");
      return true;
    }
  }
  return false;
}

static void mangle_layers(Mangler *mangler, const char *const *layers, size_t count,
                          const char *base) {
  if (!count) {
    TEXT_ADD(mangler->arena, &mangler->text, base);
    return;
  }
  Text whole = {0};
  for (size_t i = 0; i < count; i++)
    TEXT_ADD(mangler->arena, &whole, layers[i]);
  if (refer_back(mangler, TEXT_ADD(mangler->arena, &whole, base)))
    return;
  TEXT_ADD(mangler->arena, &mangler->text, layers[0]);
  mangle_layers(mangler, layers + 1, count - 1, base);
  PUSH(mangler->arena, &mangler->substitutions, whole.items);
}

static const char *with_length(Arena *arena, Slice name) {
  return JOIN(arena, number_text(arena, name.length), arena_copy(arena, name.start, name.length));
}

static void mangle_type(Mangler *mangler, SourceType type, const char *atomic_qualifier) {
  Arena *arena = mangler->arena;
  const char *layers[LAYERS];
  size_t count = 0;
  if (type.is_pointer)
    layers[count++] = "P";
  if (type.space || type.qualifiers & (QUALIFIER_CONST | QUALIFIER_VOLATILE)) {
    Slice space = slice_of(JOIN(arena, "AS", number_text(arena, type.space)));
    layers[count++] = JOIN(arena, type.space ? JOIN(arena, "U", with_length(arena, space)) : "",
                           type.qualifiers & QUALIFIER_VOLATILE ? "V" : "",
                           type.qualifiers & QUALIFIER_CONST ? "K" : "");
  }
  if (type.qualifiers & QUALIFIER_ATOMIC && *atomic_qualifier)
    layers[count++] = atomic_qualifier;
  if (type.base == BASE_NAMED)
    layers[count++] = with_length(arena, type.name);
  else if (type.lanes)
    layers[count++] = JOIN(arena, "Dv", number_text(arena, type.lanes), "_");
  mangle_layers(mangler, layers, count, type.base == BASE_NAMED ? "" : bases[type.base].code);
}

const char *mangle(Arena *arena, const char *name, const SourceType *parameters, size_t count,
                   const char *atomic_qualifier) {
  Mangler mangler = {.arena = arena};
  TEXT_ADD(arena, &mangler.text, "_Z", number_text(arena, strlen(name)), name, count ? "" : "v");
  for (size_t i = 0; i < count; i++)
    mangle_type(&mangler, parameters[i], atomic_qualifier);
  return mangler.text.items;
}
