// What the files of the legalizer share.
#pragma once

#include "legalize/legalize.h"
#include "legalize/soft_float.h"
#include "mapping/builtins/operations.h"

// What is wrong with a type.
enum {
  ILLEGAL_INTEGER = 1, // the scalar or its lanes; a float that is kept as an integer counts
  ILLEGAL_VECTOR = 2,
  ILLEGAL_AGGREGATE = 4,
  ILLEGAL_VALUE = ILLEGAL_INTEGER | ILLEGAL_VECTOR | ILLEGAL_AGGREGATE,
  ILLEGAL_IN_MEMORY = 8, // any of those, booleans, and layouts that a device would change
};

typedef struct Legalizer {
  Ir *ir;
  const Target *target;
  const Options *options;
  Callees *callees;
  Input *input;
  LLVMTargetDataRef device_layout;
  Map illegalities, coerced_types; // of types
  Map expansions;                  // of intrinsics
  Map coerced_functions;           // the function that replaces one with an illegal signature
  Map retyped;                     // functions with a byval or sret type that was illegal
  Map numbers;                     // of the functions whose address is taken
  Map first_callers;               // of dispatchers, for errors
  Map meeting_kernels;             // those that may trap and have barriers
  bool has_routed_calls, has_function_pointers, is_flat;
  bool has_logical_pointers; // so that memory stays as it is
  Values address_taken, dispatchers, replaced;
  Helpers helpers;
  struct Libclc *libclc;  // once it has been opened
  Map defined_operations; // by OpenCL.std operation: 2 if the module defines it, and else 1
  Map escapes;            // the ParameterUses of pointer parameters
  Map exchanges;          // the local array through which a work-group passes values of each type
  Map zeros;              // a constant of each length that is filled with them

  // Of the current function.
  unsigned found; // what is illegal about its values
  Map checked_constants, constant_extents, cycles;
  bool keeps_collectives; // of the work-group, for merge_barriers to find
  bool knows_cycles, has_freeze, has_long_branch, has_cache_controls;
} Legalizer;

// A lowering returns NULL if the instruction is fine. Otherwise it builds before the instruction,
// and returns the replacement, or the instruction itself if it changed that in place.
typedef Value Lowering(Legalizer *legalizer, Value instruction);

// The replacement of an instruction that has no result.
static inline Value nothing(const Legalizer *legalizer) {
  return LLVMGetPoison(legalizer->ir->i1);
}

// ---- types.c -----------------------------------------------------------------------------------

uint64_t examine_type(Legalizer *legalizer, Type type);

// Refuses the types that no device has, and those past a limit.
static inline unsigned illegalities_of(Legalizer *legalizer, Type type) {
  uint64_t entry = map_get(&legalizer->illegalities, KEY(type)).number;
  return (entry ? entry : examine_type(legalizer, type)) & (ILLEGAL_VALUE | ILLEGAL_IN_MEMORY);
}

// Whether the target has arithmetic on the type's lanes, which are integers.
static inline bool has_arithmetic(const Legalizer *legalizer, Type type) {
  return target_has_integer(legalizer->target, lane_bits(legalizer->ir, type));
}

static inline bool is_wide(const Legalizer *legalizer, Type type) {
  return lane_bits(legalizer->ir, type) > legalizer->target->widest_integer;
}

// fp128 and x86_fp80, which are kept as integers too.
static inline bool is_wide_float(Type type) {
  LLVMTypeKind kind = type_kind(lane_type(type));
  return kind == LLVMFP128TypeKind || kind == LLVMX86_FP80TypeKind;
}

// A half or double that the device lacks, which is kept as an integer too.
static inline bool is_emulated_float(const Legalizer *legalizer, Type type) {
  const Target *target = legalizer->target;
  if (!target->emulates_opencl)
    return false;
  LLVMTypeKind kind = type_kind(lane_type(type));
  return (kind == LLVMHalfTypeKind && !target_has(target, FEATURE_FLOAT16)) ||
         (kind == LLVMDoubleTypeKind && !target_has(target, FEATURE_FLOAT64));
}

// Whether arithmetic on these floats is Ferry's: through float, or for doubles on integers.
static inline bool lacks_float_arithmetic(const Legalizer *legalizer, Type type) {
  return is_bfloat(type) || is_emulated_float(legalizer, type);
}

// An integer is kept in this many limbs of this width, the lowest first, with zeros above it.
unsigned limb_bits(const Legalizer *legalizer, unsigned bits);
unsigned limb_count(const Legalizer *legalizer, unsigned bits);

// Between a value, or each of its lanes, and its limbs. Neither costs any code in the end.
Value build_limb(Legalizer *legalizer, Value value, unsigned index);
Value build_from_limbs(Legalizer *legalizer, Type type, const Value *limbs, unsigned count);

// A legal type that takes as much memory. Logical variables are given their shapes later.
Type storage_type(Legalizer *legalizer, Type type);

// ---- walk.c and the lowerings that it calls ----------------------------------------------------

void lower_operations(Legalizer *legalizer, Value function);

// Repeats an instruction that works lane by lane for each lane.
Value scalarize(Legalizer *legalizer, Value instruction);

// The same operation on other operands, giving `type`. An intrinsic is declared anew.
Value build_like(Ir *ir, Value instruction, Type type, const Value *operands);

// Without the callee of a call.
unsigned data_operand_count(Value instruction);

Lowering lower_integer_arithmetic, lower_integer_comparison, lower_switch, lower_select;
Lowering lower_lane_index, lower_pointer_cast, lower_bitcast;
Lowering lower_float_arithmetic, lower_float_resize, lower_integer_to_float, lower_float_to_integer;
Lowering lower_soft_double;
Lowering lower_alloca, lower_load, lower_store, lower_address;
Lowering lower_atomic_access, lower_atomic_update, lower_compare_exchange;
// Whether an alloca may run again while its address is around, judging by its own function alone.
bool may_need_fresh_memory(Legalizer *legalizer, Value alloca);

// Remembers what an alloca in a later function may have to know about this one.
void summarize_parameters(Legalizer *legalizer, Value function);

Lowering lower_call, lower_unreachable, note_freeze, note_length;

// Each lowering is for the instructions that its test accepts. The first is a call or a callbr.
bool is_empty_assembly(const Legalizer *legalizer, Value call);
bool computes_on_wide_float(Legalizer *legalizer, Value instruction, LLVMOpcode opcode);
Lowering lower_empty_assembly, lower_wide_float;

// An OpenCL.std operation on unsigned integers or floats, with the type of its first argument. NULL
// if the IR is for another back end, or is the library that defines the operation.
Value build_opencl_operation(Legalizer *legalizer, Operation operation, const Value *arguments,
                             size_t count);

// Of two unsigned integers of a legal type.
Value build_high_product(Legalizer *legalizer, Value left, Value right);

Value lower_operation_call(Legalizer *legalizer, Value call, const Callee *callee);
Value lower_image_operation(Legalizer *legalizer, Value instruction, Operation operation);
Value lower_float_atomic_builtin(Legalizer *legalizer, Value call, const Callee *callee);
Value lower_intrinsic(Legalizer *legalizer, Value call, const Callee *callee);

bool has_constant_indexes(Value address);

// LLVM's greatest alignment, which its optimizer gives to null, fits neither the C API nor SPIR-V.
static inline void limit_alignment(Value access) {
  if (!alignment_of(access))
    LLVMSetAlignment(access, 1U << 31);
}

// A part of what a load or store accesses, with its volatility and what is left of its alignment.
Value build_partial_load(Ir *ir, Value load, Type type, uint64_t offset);
Value build_partial_store(Ir *ir, Value store, Value value, uint64_t offset);

bool can_abort(const Legalizer *legalizer);

// Follow the walk, and are followed by another.
void merge_barriers(Legalizer *legalizer, Value kernel);
void split_long_branches(Ir *ir, Value function);

Value build_any_return(Ir *ir, Value function);

// Ends the function before this instruction, with no particular result.
void return_before(Legalizer *legalizer, Value instruction);

// Moves a rounded float one step where it lies on the wrong side of the exact value.
Value build_rounded(Ir *ir, Value nearest, Value is_above, Value is_below, Rounding rounding);
Value build_rounded_truncation(Ir *ir, Value value, Type type, Rounding rounding);

// ---- call_graph.c ------------------------------------------------------------------------------

// A set in the order of its making, in scratch memory.
typedef struct {
  Values list;
  Map set;
} Functions;

void add_function(const Ir *ir, Functions *functions, Value function);
void add_callers(Legalizer *legalizer, Functions *functions); // at any distance

// Afterwards the function has no others in this module.
Values direct_calls(Legalizer *legalizer, Value function);
bool is_address_taken(Value function);
bool is_exported(Value global);

// ---- indirect_calls.c --------------------------------------------------------------------------

Values indirect_calls(Ir *ir);

// Afterwards a function of the module is called only directly.
void route_indirect_calls(Legalizer *legalizer);

// ---- The steps on the whole module -------------------------------------------------------------

// Whether a constant holds something that only instructions, or a flat initializer, can express.
bool needs_lowering(Legalizer *legalizer, Value constant);

// The same value, from instructions that have yet to be lowered themselves.
Value build_constant(Legalizer *legalizer, Value constant);

// Initializers that the emitter can take: an address or an expression, and a number or vector.
Value legal_expression(Legalizer *legalizer, Value constant);
Value bytes_of_numbers(Legalizer *legalizer, Value constant);

// A variable's initializer, undefined for an import, in the type that every module gives it. NULL
// for a variable without linkage, and if the initializer can't have that type.
Value linked_value(Legalizer *legalizer, Value variable);

// The kernel, or if other functions call that, a new entry point in front of it.
Value uncalled_entry_point(Legalizer *legalizer, Value kernel);

// Changes a pointer's space, and that of the addresses that are computed from it. `what` starts the
// error for any use that needs the old one.
void move_to_private(Ir *ir, Value pointer, const char *what);

bool takes_any_address(const Ir *ir);
_Noreturn void refuse_call_type(Ir *ir, Value function);

// The number that stands for a function's address.
Value function_number(Legalizer *legalizer, Value function);
Value cast_function_number(Legalizer *legalizer, Value constant); // NULL unless it is such a cast
Value build_is_function(Legalizer *legalizer, Value address, Value function);
Value lower_indirect_call(Legalizer *legalizer, Value call);
void define_dispatcher(Legalizer *legalizer, Value dispatcher);
void retype_memory_attributes(Legalizer *legalizer, Value call);

// ---- The steps on types ------------------------------------------------------------------------

// The function itself if its signature is legal, and otherwise the one that takes coerced types.
Value coerced_function(Legalizer *legalizer, Value function);

// Whether a parameter or result stays as it is, though the target has no operations on its type.
bool keeps_whole(Legalizer *legalizer, Value function, Type type);

// Moves the body to the coerced function.
void coerce_types(Legalizer *legalizer, Value function);
void split_vectors(Legalizer *legalizer, Value function);
void split_integers(Legalizer *legalizer, Value function);
void remove_dead_code(Legalizer *legalizer, Value function);
void remove_frozen_poison(Legalizer *legalizer, Value function);

// ---- annotations.c -----------------------------------------------------------------------------

// Tells whether there are new instructions before this one.
bool move_cache_controls(Legalizer *legalizer, Value instruction);

// `replacement` may be NULL.
void warn_of_lost_decorations(const Ir *ir, Value instruction, Value replacement);
