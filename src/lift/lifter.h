// What the files of the lifter share.
#pragma once

#include "lift/lift.h"

// A SPIR-V type, which knows more than its LLVM type does.
typedef struct TypeInfo {
  SpvOp opcode;
  Type llvm;
  Type handle;                     // the target type of a handle, whatever `llvm` is
  const struct TypeInfo *element;  // also a pointer's pointee and a function's result; may be NULL
  const struct TypeInfo **members; // also a function's parameters
  const Encoding *encoding;        // of a number or a cooperative matrix, if builtins convert it
  uint64_t count;                  // of members, elements or lanes
  uint64_t weight;                 // a bound on both its bytes and its scalars
  uint32_t computed_length;        // the id of an array's, which only a stack variable may have
  uint16_t depth;
  bool is_sized;
  bool is_bulky;       // a null constant of it would take much memory to spell out
  bool holds_image;    // and so has no null
  bool holds_volatile; // as a member, at any depth
  bool is_stand_in;    // a pointer to the stack, whatever storage class the module gives it
} TypeInfo;

typedef enum {
  DEFINED_NOT_YET,
  DEFINED_OTHER,
  DEFINED_TYPE,
  DEFINED_VALUE,
  DEFINED_FUNCTION,
  DEFINED_BLOCK,
  DEFINED_ASSEMBLY,
  DEFINED_COMPUTED, // a constant, which instructions compute in each block that uses it
  DEFINED_SAMPLER,  // a constant, which a call makes at each use
  DEFINED_MATRIX,   // likewise
  DEFINED_INPUT,    // a variable, which calls read at each use
  DEFINED_OPENCL_SET,
  DEFINED_IGNORED_SET,
} DefinitionKind;

typedef struct Annotation {
  const struct Annotation *next;
  const uint32_t *words; // the decoration and its operands
  uint32_t count;
  uint32_t place; // in the list, counted from its end
} Annotation;

// What an id stands for.
typedef struct {
  union {
    Value value;
    Block block;
  };
  const TypeInfo *type;
  const Annotation *annotations;
  uint32_t offset;      // of the instruction that defines it; 0 if none does
  uint32_t name_offset; // of its OpName
  union {
    uint32_t parts;     // of a constant: how many constants it is, written out
    uint32_t last_phi;  // of a label: the last phi that has a value for it
    uint32_t debug_set; // of an ignored instruction set
  };
  uint8_t kind;     // DefinitionKind
  bool is_volatile; // of a pointer
  bool is_called;
} Definition;

// The function being built. Everything here is in scratch memory.
typedef struct {
  Value function;
  const TypeInfo *type;
  uint32_t start, end; // offsets
  unsigned parameters_seen;
  Block block;      // NULL between blocks
  Words phis;       // their offsets
  Map edges;        // for a block that may have several to one target, how many it has to each
  Map loops;        // the hints of each header
  Map samplers;     // of each sampled image
  Map inputs;       // the stack copy of each whose address is used
  Map copies;       // of the instructions of computed constants, the latest of each
  uint32_t label;   // of the current or last block
  Values lifetimes; // the calls that mark them
  bool lacks_lifetime_start, is_all_volatile;
  size_t missing_blocks; // that have been branched to, but not reached
} Frame;

typedef struct {
  Ir *ir;
  Parser *parser;
  const LiftOptions *options;
  const Instruction *at;
  Namer namer;
  Definition *dense; // of the ids below `dense_count`
  uint32_t dense_count;
  Map sparse;
  uint64_t budget; // of work that the input's size doesn't bound by itself
  Map extents;     // of the constants that have been measured
  uint32_t globals_end;
  Words function_offsets, entry_points, execution_modes, source_extensions;
  VECTOR(const char *) recorded; // the strings that describe kernels' arguments
  Words local_names;    // ids of globals that are named last, so that nothing else loses its name
  Values kernel_bodies; // functions that are exported under a kernel's name
  uint32_t source_offset;
  Map specializations;
  Value folding_function; // the function in which constant operations are folded
  Map placeholders;       // of that function, each with the id that it stands for
  bool is_folding;
  bool imports_intrinsics;
  bool uses_matrices, uses_images, uses_doubles, uses_halves;
  struct DebugReader *debug; // NULL until there is debug information
  Words decorated_variables;
  Map member_decorations; // for each struct's id, its MemberDecorations
  Map decorated_members;  // for each struct, a map from a member to its Annotation list
  Map annotation_texts;
  Values global_annotations;
  Frame frame;
  const void *rows[SPIRV_OPCODE_BOUND]; // of handlers.c, found as they are needed
} Lifter;

// Returns the result, whose type the caller checks; NULL if the handler has seen to that itself.
typedef Value Handler(Lifter *lifter);

#define reject(lifter, ...) ir_reject((lifter)->ir, __VA_ARGS__)
#define refuse(lifter, ...) ir_refuse((lifter)->ir, __VA_ARGS__)
#define expect(lifter, condition, ...) ((condition) ? (void)0 : reject(lifter, __VA_ARGS__))

// ---- definitions.c -----------------------------------------------------------------------------

Definition *sparse_definition(Lifter *lifter, uint32_t id);

static inline Definition *definition_of(Lifter *lifter, uint32_t id) {
  return id < lifter->dense_count ? &lifter->dense[id] : sparse_definition(lifter, id);
}

// Operands of the current instruction, counted after its result.
static inline uint32_t word_at(Lifter *lifter, uint32_t index) {
  expect(lifter, index < lifter->at->count, "the instruction lacks an operand");
  return lifter->at->operands[index];
}

// Of the instruction that defines an id: its opcode or SpvOpNop, and the text of one that is known
// to be an OpString or an OpExtInstImport.
SpvOp defining_opcode(Lifter *lifter, uint32_t id);
const char *defining_text(Lifter *lifter, uint32_t id);

Value value_if(Lifter *lifter, uint32_t id, DefinitionKind kind); // NULL if it is of another
Value value_of(Lifter *lifter, uint32_t id);
const TypeInfo *type_info_of(Lifter *lifter, uint32_t id); // the type that the id is
uint64_t number_of(Lifter *lifter, uint32_t id);           // of an integer constant

static inline Value value_at(Lifter *lifter, uint32_t index) {
  return value_of(lifter, word_at(lifter, index));
}

// The type of the value that an operand names.
const TypeInfo *type_at(Lifter *lifter, uint32_t index);

static inline const TypeInfo *result_type(Lifter *lifter) {
  return type_info_of(lifter, lifter->at->type);
}

// The result type of an instruction that may also have none, or a void one.
Type returned_type(Lifter *lifter);

// Operands that must be of some type. "Integers" and the like are scalars or vectors.
Value typed_at(Lifter *lifter, uint32_t index, Type type);
Value integers_at(Lifter *lifter, uint32_t index);
Value integer_at(Lifter *lifter, uint32_t index);
Value booleans_at(Lifter *lifter, uint32_t index);
Value floats_at(Lifter *lifter, uint32_t index);
Value pointer_at(Lifter *lifter, uint32_t index);
const TypeInfo *sized(Lifter *lifter, const TypeInfo *type);

// Of the current instruction's result. The first returns NULL, for its handler to return.
Value define_as(Lifter *lifter, DefinitionKind kind, Value value, const TypeInfo *type);
void define_value(Lifter *lifter, Value value, const TypeInfo *type);

const Annotation *decorations_of(Lifter *lifter, uint32_t id);
const Annotation *find_decoration(Lifter *lifter, uint32_t id, SpvDecoration decoration);
Slice linkage_name(const Annotation *linkage);
Slice shortened_name(const uint32_t *string);
Slice name_of_id(Lifter *lifter, uint32_t id);
void give_name(Lifter *lifter, Value value, uint32_t id);
unsigned checked_alignment(Lifter *lifter, uint64_t alignment);
unsigned decorated_alignment(Lifter *lifter, uint32_t id); // or 0

// Makes the instruction at this offset the current one, until the next call.
const Instruction *move_to(Lifter *lifter, uint32_t offset);

// ---- Values that several handlers make ----------------------------------------------------------

Value read_input(Lifter *lifter, const Definition *variable);
Value input_address(Lifter *lifter, const Definition *variable);

// In the folding function, for a sampler, a matrix or a built-in variable.
Value build_placeholder(Lifter *lifter, uint32_t id);
Value build_computed(Lifter *lifter, Value computed); // a copy of an instruction of that function

// The current result is volatile if this operand is.
void inherit_volatility(Lifter *lifter, uint32_t index);

// A handler's result, for a pointer into the same object as the one that an operand names.
Value derived_pointer(Lifter *lifter, uint32_t base_at, Value pointer);

bool is_narrow_float(const TypeInfo *type);

unsigned space_of_storage(Lifter *lifter, uint32_t storage);

Value literal_number(Lifter *lifter, Type type, uint32_t index); // the words must be there
Value *members_at(Lifter *lifter, const TypeInfo *type, bool is_replicated);
Value build_filled_matrix(Lifter *lifter, Value element, Type type);
Value build_sampler(Lifter *lifter, Value bits, Type type);

// Gives the instruction that has just been built the flags of the current one's FPFastMathMode.
Value with_fast_math(Lifter *lifter, Value value);
NameParts conversion_parts(Lifter *lifter); // of the current instruction

Value build_with_member(Ir *ir, Value composite, unsigned index, Value member);
Value build_members(Lifter *lifter, const TypeInfo *type, const Value *members);
Value copied_logically(Lifter *lifter, Value value, const TypeInfo *type);
