// The decorations of types and of their members. They come before the types, and wait for them.
#include "lift/budget.h"
#include "lift/globals.h"
#include "lift/handlers.h"

typedef struct {
  uint32_t member;
  Annotation annotation;
} MemberDecoration;

typedef VECTOR(MemberDecoration) MemberDecorations;

// The operands at `index` are a struct and one of its members.
static void remember(Lifter *lifter, uint32_t index, Annotation annotation) {
  Arena *arena = lifter->ir->arena;
  uint64_t key = id_key(lifter->parser, word_at(lifter, index));
  MemberDecorations *list = map_record(arena, &lifter->member_decorations, key, sizeof *list);
  PUSH(arena, list, (MemberDecoration){word_at(lifter, index + 1), annotation});
}

Value lift_member_decoration(Lifter *lifter) {
  remember(lifter, 0, (Annotation){NULL, lifter->at->operands + 2, lifter->at->count - 2});
  return NULL;
}

Value lift_group_member_decoration(Lifter *lifter) {
  const Annotation *group = definition_of(lifter, word_at(lifter, 0))->annotations;
  for (uint32_t i = 1; i < lifter->at->count; i += 2) {
    for (const Annotation *shared = group; shared; shared = shared->next) {
      spend(lifter, 1);
      remember(lifter, i, *shared);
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
static void index_by_member(Lifter *lifter, Type type, MemberDecoration decoration) {
  Arena *arena = lifter->ir->arena;
  Map *members = map_record(arena, &lifter->decorated_members, KEY(type), sizeof(Map));
  MapValue *list = map_place(arena, members, id_key(lifter->parser, decoration.member));
  decoration.annotation.next = list->pointer;
  list->pointer = arena_copy(arena, &decoration.annotation, sizeof(Annotation));
}

static void decorate_member(Lifter *lifter, TypeInfo *type, const MemberDecoration *decoration) {
  const uint32_t *words = decoration->annotation.words;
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
    index_by_member(lifter, type->llvm, *decoration);
  }
}

void lift_type_decorations(Lifter *lifter, TypeInfo *type) {
  uint32_t id = lifter->at->result;
  const Annotation *stride = find_decoration(lifter, id, SpvDecorationArrayStride);
  require_layout(lifter, !stride || has_size(lifter, type->element, stride->words[1]),
                 SpvDecorationArrayStride);
  require_layout(lifter, !find_decoration(lifter, id, SpvDecorationArrayStrideIdEXT),
                 SpvDecorationArrayStrideIdEXT);
  const MemberDecorations *list =
      map_get(&lifter->member_decorations, id_key(lifter->parser, id)).pointer;
  for (size_t i = 0; list && i < list->count; i++)
    decorate_member(lifter, type, &list->items[i]);
}
