// LLVM IR to LLVM IR, until only the target's types and operations are left.
#pragma once

#include "program/program.h"

enum { WIDEST_INTEGER = 32768, LONGEST_VECTOR = 4096 };

// ---- Passes on the module ----------------------------------------------------------------------

// Afterwards frem and llvm.fma are left only where they needn't be exact.
void make_arithmetic_exact(Program *program);

void replace_aliases(Program *program);

// Comes before those below.
void start_legalizer(Program *program);

// Comes before all that folds constants, as inlining does, since that ignores decorations.
void lower_decorated_conversions(Program *program);

// Decides whether a function's address is a real one or a number.
void choose_function_addresses(Program *program);

// Where it is a number, makes each indirect call choose among the functions that can reach it.
void resolve_indirect_calls(Program *program);

void remove_recursion(Program *program);

// The same for functions that aren't recursive, so that inlining copies none of them. Whatever lies
// on a path of calls between two of them must be among them.
void merge_functions(Program *program, Values functions);

// Afterwards kernels provide the variables of each work-item, and local memory without a size.
void provide_thread_locals(Program *program);
void provide_launch_memory(Program *program);

// Afterwards a generic pointer is one whose address space can't be told.
void infer_spaces(Program *program);

// Afterwards only kernels have more parameters than every consumer takes.
void shorten_signatures(Program *program);

// Afterwards each kernel takes only what a driver can pass.
void legalize_entry_points(Program *program);

// Afterwards kernels store what local variables have as initializers.
void initialize_local_memory(Program *program);

// Where the target can't abort, makes the callers of a function that traps return as well.
void propagate_traps(Program *program);

// Afterwards variables, and the memory that byval and sret stand for, have legal types.
void legalize_globals(Program *program);
void legalize_passed_memory(Program *program);

// Takes from the target the integers that the source doesn't have, for another round of
// legalize_function that leaves memory as it is.
void forbid_stray_integers(Program *program);

void remove_replaced_functions(Program *program);

// ---- Passes on a function ----------------------------------------------------------------------

void promote_to_registers(Program *program);

// Gives an alloca whose count is provably small the most that it can have.
void bound_allocas(Program *program);

// A function that is legal already costs one walk. Otherwise these follow one another:
//  1. The walk lowers operations to plainer ones at their original types, and visits what it made.
//  2. Aggregates, arguments and results of illegal types are coerced to legal ones, for which
//     another function may take this one's place.
//  3. Vectors become shorter vectors or lanes.
//  4. Integers become wider integers or limbs.
// Each step may leave work for those after it, and never for those before.
void legalize_function(Program *program);

// Afterwards each intrinsic, comparison and remainder is one that Vulkan has.
void lower_to_glsl(Program *program);

// The bytes that a getelementptr adds; constant if its indexes are.
Value build_address_offset(Ir *ir, Value address);

// What an atomicrmw or a cmpxchg stores if it finds `old`. Only for the second is there a
// `matches`.
Value build_stored_value(Ir *ir, Value atomic, Value old, Value *matches);
