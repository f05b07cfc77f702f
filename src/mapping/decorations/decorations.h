// How LLVM IR spells SPIR-V's decorations and loop controls, for both directions.
//
// A decoration is a node of its number and its operands, and a value carries a list of them.
// Annotations and cache controls are brought into that form before they are written.
#pragma once

#include "spirv/grammar.h"
#include "llvm/metadata.h"

#define DECORATIONS_KEY "spirv.Decorations"
#define PARAMETER_DECORATIONS_KEY "spirv.ParameterDecorations"
#define CACHE_CONTROLS_KEY "spirv.DecorationCacheControlINTEL"
#define MAX_ERROR_ATTRIBUTE "fpbuiltin-max-error"
#define GLOBAL_ANNOTATIONS "llvm.global.annotations"
#define ANNOTATION_SECTION "llvm.metadata"
#define REGISTER_ANNOTATION "__builtin_intel_fpga_reg"

// ---- nodes.c -----------------------------------------------------------------------------------

// A node that starts with itself, which keeps it apart from all others.
Value make_distinct_node(const Ir *ir, const Value *operands, size_t count);

bool lists_decoration(const Ir *ir, Value holder, SpvDecoration decoration);
void append_decorations(const Ir *ir, Value holder, Values decorations);

// An instruction for the same address, which can carry decorations that apply to its uses alone.
Value build_pointer_copy(Ir *ir, Value pointer, Type pointee);

// The two sides of a scoped alias relation.
typedef struct {
  const char *key;
  SpvMemoryAccessMask mask;
  SpvDecoration decoration;
} AliasRelation;

enum { ALIAS_RELATION_COUNT = 2 };
extern const AliasRelation alias_relations[ALIAS_RELATION_COUNT]; // in the order of their masks

typedef struct {
  const char *name; // after "llvm.loop."
  SpvLoopControlMask control;
  bool has_number;
} LoopHint;

// In the order of their controls. Of several for one control, the first that fits is written.
extern const LoopHint loop_hints[];
extern const size_t loop_hint_count;

// ---- annotations.c -----------------------------------------------------------------------------

// Whether a variable is there only for annotations to name.
bool is_annotation_text(Value global);

// The text that an annotation points to; empty if it is no constant string.
Slice annotation_text(Value pointer);

// The decorations that an annotation stands for. `arguments` may be NULL.
Values annotation_decorations(const Ir *ir, Slice text, Value arguments);
