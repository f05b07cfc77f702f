// What the files of the lifter share.
#pragma once

#include "lift/lift.h"
#include "mapping/builtins/encodings.h"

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
  DEFINED_SAMPLER, // a constant, which a call makes at each use
  DEFINED_MATRIX,  // likewise
  DEFINED_INPUT,   // a variable, which calls read at each use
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
    uint32_t parts;    // of a constant: how many constants it is, written out
    uint32_t last_phi; // of a label: the last phi that has a value for it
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
  bool is_folding;
  bool uses_matrices, uses_images, uses_doubles, uses_halves;
  struct DebugReader *debug; // NULL until there is debug information
  Words decorated_variables;
  Map member_decorations; // for each struct's id, its MemberDecoration list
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

Value value_of(Lifter *lifter, uint32_t id);
const TypeInfo *type_of(Lifter *lifter, uint32_t id); // the type that the id is
uint64_t number_of(Lifter *lifter, uint32_t id);      // of an integer constant

static inline Value value_at(Lifter *lifter, uint32_t index) {
  return value_of(lifter, word_at(lifter, index));
}

// The type of the value that an operand names.
const TypeInfo *type_at(Lifter *lifter, uint32_t index);

static inline const TypeInfo *result_type(Lifter *lifter) {
  return type_of(lifter, lifter->at->type);
}

// The result type of an instruction that may also have none, or a void one.
Type returned_type(Lifter *lifter);

// Operands that must be of some type. "Integers" and the like are scalars or vectors.
Value typed_at(Lifter *lifter, uint32_t index, Type type);
Value integers_at(Lifter *lifter, uint32_t index);
Value integer_at(Lifter *lifter, uint32_t index);
Value floats_at(Lifter *lifter, uint32_t index);
Value pointer_at(Lifter *lifter, uint32_t index);
const TypeInfo *sized(Lifter *lifter, const TypeInfo *type);

void define_value(Lifter *lifter, Value value, const TypeInfo *type);

const Annotation *decorations_of(Lifter *lifter, uint32_t id);
const Annotation *find_decoration(Lifter *lifter, uint32_t id, SpvDecoration decoration);
Slice linkage_name(const Annotation *linkage);
Slice shortened_name(const uint32_t *string);
Slice name_of_id(Lifter *lifter, uint32_t id);
void give_name(Lifter *lifter, Value value, uint32_t id);
unsigned checked_alignment(Lifter *lifter, uint64_t alignment);
unsigned decorated_alignment(Lifter *lifter, uint32_t id); // or 0

Handler lift_name, lift_decoration, lift_group_decoration;

// Makes the instruction at this offset the current one, until the next call.
const Instruction *move_to(Lifter *lifter, uint32_t offset);

// ---- budget.c ----------------------------------------------------------------------------------

// LLVM writes a constant out anew at each use.
enum { PARTS_PER_WORK = 64 };

void start_budget(Lifter *lifter);
void spend(Lifter *lifter, uint64_t work);
void pay_for_value(Lifter *lifter, Definition *definition);
void pay_for_attributes(Lifter *lifter, uint64_t changed, uint64_t parameters);

// ---- layout.c ----------------------------------------------------------------------------------

Handler lift_member_decoration, lift_group_member_decoration;

// Of the type that the current instruction declares. Refuses a layout that isn't LLVM's own.
void lift_type_decorations(Lifter *lifter, TypeInfo *type);

// ---- inputs.c ----------------------------------------------------------------------------------

// False if the current variable is an ordinary one. The initializer's id may be 0.
bool define_input(Lifter *lifter, const TypeInfo *pointer, uint32_t initializer);
Value read_input(Lifter *lifter, const Definition *variable);
Value input_address(Lifter *lifter, const Definition *variable);

// The current result is volatile if this operand is.
void inherit_volatility(Lifter *lifter, uint32_t index);

// A handler's result, for a pointer into the same object as the one that an operand names.
Value derived_pointer(Lifter *lifter, uint32_t base_at, Value pointer);

// ---- The other files ---------------------------------------------------------------------------

Handler *pure_handler(SpvOp opcode); // NULL unless the instruction can make a constant
void lift_instruction(Lifter *lifter);

Handler lift_abort, lift_fused, lift_freeze;
Handler lift_recoding, lift_intel_conversion, lift_assembly, lift_assembly_call, lift_masked_access;
// Adds the operands of those at `next` that continue the current instruction, and returns their
// end.
uint32_t join_continuations(Lifter *lifter, uint32_t next);

bool is_narrow_float(const TypeInfo *type);
Handler *matrix_handler(Lifter *lifter); // NULL unless the instruction computes with one

Handler lift_type, lift_forward_pointer;
unsigned space_of_storage(Lifter *lifter, uint32_t storage);

Handler lift_scalar_constant, lift_null, lift_composite_constant, lift_constant_operation;
Handler lift_constant_sampler, lift_pipe_storage, lift_function_pointer, lift_variable;
Value literal_number(Lifter *lifter, Type type, uint32_t index); // the words must be there
Value *members_at(Lifter *lifter, const TypeInfo *type, bool is_replicated);
Value build_filled_matrix(Lifter *lifter, Value element, Type type);
Value build_sampler(Lifter *lifter, Value bits, Type type);
void index_specializations(Lifter *lifter);
void check_specializations(Lifter *lifter);
void apply_linkage(Lifter *lifter, Value global, uint32_t id, bool is_defined);
void align_variables(Lifter *lifter);     // once every constant is defined
void keep_host_variables(Lifter *lifter); // once every global has its name

// One of LLVM's own lists, such as llvm.global_ctors. NULL if it would be empty.
Value add_appending_array(const Ir *ir, const char *name, Values entries);

Value function_of(Lifter *lifter, uint32_t id);
void lift_function(Lifter *lifter, uint32_t offset);
void verify_function(Lifter *lifter); // the one being built
void lift_entry_points(Lifter *lifter);
void merge_into_kernel(Value function);
void sort_recorded_strings(Lifter *lifter);
void describe_arguments(Lifter *lifter, Value kernel, uint32_t id);
void describe_module(Lifter *lifter);
bool has_parameter_attribute(Lifter *lifter, uint32_t id, SpvFunctionParameterAttribute which);
Words parameter_ids(Lifter *lifter, uint32_t function);
Value build_lifted_call(Lifter *lifter, Value function, const Value *arguments, size_t count);
// Of a pointer or of assembly, either of which may hold a barrier.
Value build_opaque_call(Ir *ir, Type type, Value callee, Value *arguments, unsigned count);
Handler lift_parameter, lift_call, lift_indirect_call;

void finish_phis(Lifter *lifter);
Handler lift_label, lift_phi, lift_branch, lift_conditional_branch, lift_switch;
Handler lift_return, lift_unreachable;

// Gives the instruction that has just been built the flags of the current one's FPFastMathMode.
Value with_fast_math(Lifter *lifter, Value value);
Handler lift_binary, lift_shift, lift_logical, lift_negation, lift_modulo;
Handler lift_integer_comparison, lift_float_comparison, lift_float_class, lift_any_or_all;
Handler lift_select, lift_extended, lift_bit_count, lift_bit_field, lift_scaling, lift_dot;
NameParts conversion_parts(Lifter *lifter); // of the current instruction
Handler lift_integer_dot, lift_conversion, lift_pointer_conversion, lift_bitcast, lift_hint;

Handler lift_construct, lift_extract, lift_insert, lift_shuffle, lift_dynamic_lane, lift_copy;
Handler lift_logical_copy, lift_matrix_operation;
Value build_members(Lifter *lifter, const TypeInfo *type, const Value *members);

Handler lift_load, lift_store, lift_memory_copy, lift_access_chain, lift_pointer_comparison;
Handler lift_lifetime, lift_size, lift_stack;
void finish_lifetimes(Lifter *lifter);

Handler lift_operation, lift_extended_instruction, lift_sampled_image, lift_image;
Value call_operation(Lifter *lifter, const Invoked *invoked);
