// A module on its way through the passes, which api/pipeline.c lists.
#pragma once

#include "mapping/builtins/callee.h"
#include "program/interface.h"
#include "program/options.h"
#include "spirv/builder.h"
#include "llvm/architectures.h"
#include "llvm/input.h"

typedef enum { GOAL_SPIRV, GOAL_LEGAL_IR, GOAL_REGIONS } Goal;

// Plain IR, from any other language, has OpenCL's builtins but may break OpenCL C's rules.
typedef enum { SOURCE_OPENCL, SOURCE_PLAIN, SOURCE_HLSL } Source;

// The metadata of a branch or switch whose one operand is an SpvSelectionControlMask.
#define SELECTION_CONTROL_KEY "spirv.SelectionControl"

// What a header block declares. Both blocks are in the function, though perhaps unreachable.
typedef struct {
  Block merge;
  Block continue_target; // NULL for a selection
  Value hints;           // a loop's !llvm.loop, a selection's SELECTION_CONTROL_KEY, or NULL
} Construct;

// In scratch memory.
typedef struct {
  Blocks order;   // every block of the function, in an order that SPIR-V accepts
  Map constructs; // the Construct of each header
} Structure;

typedef struct {
  Goal goal;
  const Options *options;
  Input *input;
  Ir *ir; // a pass on functions works on its `function`, and may put another there
  Callees *callees;

  // From the front end.
  Source source;
  const Architecture *architecture; // that the IR was made for
  SpaceMap spaces;                  // to SPIR's, as far as the module itself shows them
  uint32_t stacks;                  // a bit for each space in which it has allocas
  bool has_variadic_code, had_invokes, catches_exceptions;
  bool is_flat; // its generic pointers stand for those of a language without address spaces
  Target *target;
  Interface interface;
  unsigned integer_widths; // the sum of those that the source has, where they are optional
  bool has_non_uniform_index;
  uint32_t device_spaces; // a bit for each address space whose pointers are all device addresses

  // From making pointers logical.
  Map storages;            // of each new variable
  bool has_computed_index; // of a descriptor, or into push constants
  bool has_stray_integers; // of a width that the source doesn't have

  Structure structure; // of the current function, where the target needs it
  struct Legalizer *legalizer;
  struct Emitter *emitter;

  Words words; // the output, for GOAL_SPIRV
  Text text;   // and for GOAL_REGIONS
} Program;
