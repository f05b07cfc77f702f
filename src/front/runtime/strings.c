// <string.h> and <ctype.h>, as far as optimizers and the templates of standard libraries call them.
#include "front/runtime/routine.h"

enum { FIRST, SECOND, THIRD };
enum { BOUNDED = 1, ENDS_AT_ZERO = 2, BACKWARD = 4, WIDE = 8, APPENDS = 16, GIVES_END = 32 };

// A search goes on until an element is `wanted`, differs from that of `other`, or is zero.
typedef struct {
  Value text, other, wanted;
  Value limit; // or NULL
  bool ends_at_zero, is_backward;
} Search;

typedef struct {
  Value index;          // the limit, if nothing was found
  Value found, against; // the elements there, or else zeros
} Match;

static Type element_type(const Routine *routine) {
  const Ir *ir = routine->ir;
  if (!(routine->variant & WIDE))
    return ir->i8;
  LLVMMetadataRef flag = LLVMGetModuleFlag(ir->module, "wchar_size", strlen("wchar_size"));
  uint64_t size = 0;
  constant_number(accessor_debug_constant(flag), &size);
  return size == 2 ? LLVMInt16TypeInContext(ir->context) : ir->i32;
}

static Value address_of(const Routine *routine, Value text, Value index) {
  return LLVMBuildGEP2(routine->ir->builder, element_type(routine), text, &index, 1, "");
}

static Value element_of(const Routine *routine, Value text, Value index) {
  return LLVMBuildLoad2(routine->ir->builder, element_type(routine),
                        address_of(routine, text, index), "");
}

static Value merged(Ir *ir, Value if_found, Block from, Value otherwise, Block head) {
  Value phi = build_phi(ir, if_found, from);
  add_incoming(phi, otherwise, head);
  return phi;
}

static Match build_search(const Routine *routine, Search search) {
  Ir *ir = routine->ir;
  Block before = LLVMGetInsertBlock(ir->builder), head = add_block(ir, routine->function);
  Block body = add_block(ir, routine->function), done = add_block(ir, routine->function);
  Value limit = search.limit ? search.limit : LLVMConstAllOnes(ir->size_type);
  LLVMBuildBr(ir->builder, head);
  build_at_end(ir, head);
  Value count = build_phi(ir, constant(ir->size_type, 0), before);
  LLVMBuildCondBr(ir->builder, build_compare(ir, LLVMIntEQ, count, limit), done, body);
  build_at_end(ir, body);
  Value next = build_with(ir, LLVMAdd, count, 1), zero = LLVMConstNull(element_type(routine));
  Value index = search.is_backward ? build(ir, LLVMSub, limit, next) : count;
  Value found = element_of(routine, search.text, index);
  Value against = search.other ? element_of(routine, search.other, index) : zero;
  Value stops = search.other
                    ? build_compare(ir, LLVMIntNE, found, against)
                    : build_compare(ir, LLVMIntEQ, found, search.wanted ? search.wanted : zero);
  if (search.ends_at_zero)
    stops = build(ir, LLVMOr, stops, build_compare(ir, LLVMIntEQ, found, zero));
  add_incoming(count, next, body);
  LLVMBuildCondBr(ir->builder, stops, done, head);
  build_at_end(ir, done);
  Match match = {merged(ir, index, body, limit, head)};
  match.found = merged(ir, found, body, zero, head);
  match.against = merged(ir, against, body, zero, head);
  return match;
}

static Value size_argument(const Routine *routine) {
  Ir *ir = routine->ir;
  return routine->variant & BOUNDED
             ? build_resize(ir, routine->arguments[routine->count - 1], ir->size_type, false)
             : NULL;
}

static Value length_of(const Routine *routine, Value text, Value limit) {
  return build_search(routine, (Search){text, .limit = limit}).index;
}

static Value as_pointer(const Routine *routine, Value pointer) {
  return LLVMBuildPointerCast(routine->ir->builder, pointer, routine->result, "");
}

static Value measure(const Routine *routine) {
  Value limit = size_argument(routine);
  return as_result(routine, length_of(routine, routine->arguments[FIRST], limit), false);
}

// Characters of 32 bits are compared signed, and the others unsigned.
static Value compare(const Routine *routine) {
  Ir *ir = routine->ir;
  Match match =
      build_search(routine, (Search){routine->arguments[FIRST], routine->arguments[SECOND],
                                     .limit = size_argument(routine),
                                     .ends_at_zero = routine->variant & ENDS_AT_ZERO});
  if (element_type(routine) == ir->i32)
    return build_overloaded(ir, "scmp", TYPES(routine->result, ir->i32),
                            VALUES(match.found, match.against));
  Value left = as_result(routine, match.found, false);
  return build(ir, LLVMSub, left, as_result(routine, match.against, false));
}

// A string's final zero can be found too.
static Value find(const Routine *routine) {
  Ir *ir = routine->ir;
  Value text = routine->arguments[FIRST], limit = size_argument(routine);
  if (!limit)
    limit = build_with(ir, LLVMAdd, length_of(routine, text, NULL), 1);
  Value wanted = build_resize(ir, routine->arguments[SECOND], element_type(routine), false);
  Match match = build_search(routine, (Search){text, .wanted = wanted, .limit = limit,
                                               .is_backward = routine->variant & BACKWARD});
  Value is_absent = build_compare(ir, LLVMIntEQ, match.index, limit);
  return build_select(ir, is_absent, LLVMConstNull(routine->result),
                      as_pointer(routine, address_of(routine, text, match.index)));
}

enum { IN_SET, OUTSIDE_SET, AT_TEXT };

// The first place in a string that fits the second argument so, or else the string's end.
static Value scan(const Routine *routine) {
  Ir *ir = routine->ir;
  Value text = routine->arguments[FIRST], pattern = routine->arguments[SECOND];
  Value length = length_of(routine, pattern, NULL);
  Block before = LLVMGetInsertBlock(ir->builder), head = add_block(ir, routine->function);
  LLVMBuildBr(ir->builder, head);
  build_at_end(ir, head);
  Value index = build_phi(ir, constant(ir->size_type, 0), before);
  Value element = element_of(routine, text, index);
  Search search = {pattern, .wanted = element, .limit = length};
  if (routine->variant == AT_TEXT)
    search.other = address_of(routine, text, index);
  Value fits = build_compare(ir, routine->variant == IN_SET ? LLVMIntNE : LLVMIntEQ,
                             build_search(routine, search).index, length);
  Value stops = build(ir, LLVMOr, fits, build_compare_with(ir, LLVMIntEQ, element, 0));
  add_incoming(index, build_with(ir, LLVMAdd, index, 1), LLVMGetInsertBlock(ir->builder));
  Block done = add_block(ir, routine->function);
  LLVMBuildCondBr(ir->builder, stops, done, head);
  build_at_end(ir, done);
  if (!is_pointer(routine->result))
    return as_result(routine, index, false);
  return build_select(ir, fits, as_pointer(routine, address_of(routine, text, index)),
                      LLVMConstNull(routine->result));
}

// `ranges` has the first and the last character of each, in the "C" locale.
static Value is_within(const Routine *routine, const char *ranges) {
  Ir *ir = routine->ir;
  Value result = constant(ir->i1, false);
  do {
    Value distance = build_with(ir, LLVMSub, routine->arguments[FIRST], (uint64_t)ranges[0]);
    result = build(ir, LLVMOr, result,
                   build_compare_with(ir, LLVMIntULE, distance, (uint64_t)(ranges[1] - ranges[0])));
  } while (*(ranges += 2));
  return result;
}

#define CLASSES                                                                                    \
  "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper "       \
  "isxdigit"

static Value test_character(const Routine *routine) {
  static const char *const ranges[] = {"09AZaz",   "AZaz",   "\t\t  ", "\0\x1F\x7F\x7F",
                                       "09",       "!~",     "az",     " ~",
                                       "!/:@[`{~", "\t\r  ", "AZ",     "09AFaf"};
  return as_result(routine, is_within(routine, ranges[slice_index_in(routine->name, CLASSES)]),
                   false);
}

static Value change_case(const Routine *routine) {
  Value letter = routine->arguments[FIRST];
  Value changes = is_within(routine, routine->variant ? "az" : "AZ");
  return build_select(routine->ir, changes, build_with(routine->ir, LLVMXor, letter, 'a' ^ 'A'),
                      letter);
}

static Value start_or_end(const Routine *routine, Value length) {
  Value start = routine->arguments[FIRST];
  return as_pointer(routine,
                    routine->variant & GIVES_END ? address_of(routine, start, length) : start);
}

// strncpy fills the rest of its room with zeros, and the others write one.
static Value copy_string(const Routine *routine) {
  Ir *ir = routine->ir;
  Value target = routine->arguments[FIRST], limit = size_argument(routine);
  if (routine->variant & APPENDS)
    target = address_of(routine, target, length_of(routine, target, NULL));
  Value length = length_of(routine, routine->arguments[SECOND], limit);
  LLVMBuildMemCpy(ir->builder, target, 1, routine->arguments[SECOND], 1, length);
  Value zeros = limit && !(routine->variant & APPENDS) ? build(ir, LLVMSub, limit, length)
                                                       : constant(ir->size_type, 1);
  LLVMBuildMemSet(ir->builder, address_of(routine, target, length), constant(ir->i8, 0), zeros, 1);
  return start_or_end(routine, length);
}

static Value copy_memory(const Routine *routine) {
  Value size = size_argument(routine);
  (routine->variant & BACKWARD ? LLVMBuildMemMove : LLVMBuildMemCpy)(
      routine->ir->builder, routine->arguments[FIRST], 1, routine->arguments[SECOND], 1, size);
  return start_or_end(routine, size);
}

static Value fill(const Routine *routine) {
  Ir *ir = routine->ir;
  bool has_value = routine->count > THIRD;
  Value byte =
      has_value ? build_resize(ir, routine->arguments[SECOND], ir->i8, false) : constant(ir->i8, 0);
  LLVMBuildMemSet(ir->builder, routine->arguments[FIRST], byte, size_argument(routine), 1);
  return has_value ? start_or_end(routine, NULL) : NULL;
}

const RoutineRow string_routines[] = {
    {"strlen", "ip", measure},
    {"strnlen", "ipi", measure, BOUNDED},
    {"wcslen", "ip", measure, WIDE},
    {"memcmp bcmp", "ippi", compare, BOUNDED},
    {"wmemcmp", "ippi", compare, BOUNDED | WIDE},
    {"strcmp", "ipp", compare, ENDS_AT_ZERO},
    {"strncmp", "ippi", compare, ENDS_AT_ZERO | BOUNDED},
    {"memchr", "ppii", find, BOUNDED},
    {"wmemchr", "ppii", find, BOUNDED | WIDE},
    {"memrchr", "ppii", find, BOUNDED | BACKWARD},
    {"strchr", "ppi", find},
    {"strrchr", "ppi", find, BACKWARD},
    {"strspn", "ipp", scan, OUTSIDE_SET},
    {"strcspn", "ipp", scan, IN_SET},
    {"strpbrk", "ppp", scan, IN_SET},
    {"strstr", "ppp", scan, AT_TEXT},
    {"strcpy", "ppp", copy_string},
    {"stpcpy", "ppp", copy_string, GIVES_END},
    {"strncpy", "pppi", copy_string, BOUNDED},
    {"stpncpy", "pppi", copy_string, BOUNDED | GIVES_END},
    {"strcat", "ppp", copy_string, APPENDS},
    {"strncat", "pppi", copy_string, APPENDS | BOUNDED},
    {"memcpy", "pppi", copy_memory, BOUNDED},
    {"mempcpy", "pppi", copy_memory, BOUNDED | GIVES_END},
    {"memmove", "pppi", copy_memory, BOUNDED | BACKWARD},
    {"memset", "ppii", fill, BOUNDED},
    {"bzero", "vpi", fill, BOUNDED},
    {CLASSES, "ii", test_character},
    {"tolower", "=i", change_case, false},
    {"toupper", "=i", change_case, true},
    {0},
};
