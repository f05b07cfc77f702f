// The decorations of types and of their members. They come before the types, and wait for them.
#include "lift/budget.h"
#include "lift/globals.h"
#include "lift/handlers.h"

typedef struct MemberDecoration {
  const struct MemberDecoration *next;
  uint32_t member;
  const uint32_t *words; // the decoration and its operands
  uint32_t count;
} MemberDecoration;

static void remember(Lifter *lifter, uint32_t type, MemberDecoration decoration) {
  Arena *arena = lifter->ir->arena;
  MapValue *list = map_place(arena, &lifter->member_decorations, id_key(lifter->parser, type));
  decoration.next = list->pointer;
  list->pointer = arena_copy(arena, &decoration, sizeof decoration);
}

Value lift_member_decoration(Lifter *lifter) {
  enum { STRUCT, MEMBER, DECORATION };
  remember(lifter, word_at(lifter, STRUCT),
           (MemberDecoration){NULL, word_at(lifter, MEMBER), lifter->at->operands + DECORATION,
                              lifter->at->count - DECORATION});
  return NULL;
}

Value lift_group_member_decoration(Lifter *lifter) {
  const Annotation *group = definition_of(lifter, word_at(lifter, 0))->annotations;
  for (uint32_t i = 1; i < lifter->at->count; i += 2) {
    for (const Annotation *shared = group; shared; shared = shared->next) {
      spend(lifter, 1);
      remember(lifter, word_at(lifter, i),
               (MemberDecoration){NULL, word_at(lifter, i + 1), shared->words, shared->count});
    }
  }
  return NULL;
}

static void require_layout(Lifter *lifter, bool is_natural, uint32_t decoration) {
  if (!is_natural)
    refuse(lifter, "the decoration %s gives the type another layout than a kernel's",
           spirv_enumerant(KIND_Decoration, decoration)->name);
}

static bool has_size(const Lifter *lifter, const TypeInfo *type, uint64_t size) {
  return type && type->is_sized && allocated_size(lifter->ir, type->llvm) == size;
}

static const TypeInfo *column_of(const TypeInfo *type) {
  while (is_kind(type->llvm, LLVMArrayTypeKind))
    type = type->element;
  return type;
}

// What has no meaning in LLVM IR goes with the member's addresses.
static void index_by_member(Lifter *lifter, Type type, const MemberDecoration *decoration) {
  Arena *arena = lifter->ir->arena;
  MapValue *members = map_place(arena, &lifter->decorated_members, KEY(type));
  if (!members->pointer)
    members->pointer = NEW(arena, Map);
  MapValue *list = map_place(arena, members->pointer, id_key(lifter->parser, decoration->member));
  Annotation annotation = {list->pointer, decoration->words, decoration->count};
  list->pointer = arena_copy(arena, &annotation, sizeof annotation);
}

static void decorate_member(Lifter *lifter, TypeInfo *type, const MemberDecoration *decoration) {
  const uint32_t *words = decoration->words;
  uint32_t member = decoration->member;
  expect(lifter, type->opcode == SpvOpTypeStruct && member < type->count,
         "the type has no member %u to decorate", member);
  switch (words[0]) {
  case SpvDecorationOffset:
    require_layout(lifter, LLVMOffsetOfElement(lifter->ir->layout, type->llvm, member) == words[1],
                   words[0]);
    break;
  case SpvDecorationMatrixStride:
    require_layout(lifter, has_size(lifter, column_of(type->members[member]), words[1]), words[0]);
    break;
  case SpvDecorationRowMajor:
  case SpvDecorationOffsetIdEXT:
    require_layout(lifter, false, words[0]);
    break;
  case SpvDecorationBuiltIn:
    refuse(lifter, "a kernel's built-in variable can't be a member of a struct");
  case SpvDecorationVolatile:
    type->holds_volatile = true;
    break;
  case SpvDecorationColMajor:
    break;
  default:
    index_by_member(lifter, type->llvm, decoration);
  }
}

void lift_type_decorations(Lifter *lifter, TypeInfo *type) {
  uint32_t id = lifter->at->result;
  const Annotation *stride = find_decoration(lifter, id, SpvDecorationArrayStride);
  require_layout(lifter, !stride || has_size(lifter, type->element, stride->words[1]),
                 SpvDecorationArrayStride);
  require_layout(lifter, !find_decoration(lifter, id, SpvDecorationArrayStrideIdEXT),
                 SpvDecorationArrayStrideIdEXT);
  const MemberDecoration *decoration =
      map_get(&lifter->member_decorations, id_key(lifter->parser, id)).pointer;
  // The list is in reverse, and each member's is to be so too.
  VECTOR(const MemberDecoration *) pending = {0};
  for (; decoration; decoration = decoration->next)
    PUSH(lifter->ir->scratch, &pending, decoration);
  while (pending.count)
    decorate_member(lifter, type, POP(&pending));
}
