// Building LLVM IR at the builder's position. Everything works on scalars and vectors alike, and
// folds what is constant or has no effect, so callers need no special cases for those.
#pragma once

#include "llvm/ir.h"

// ---- Constants: the same in every lane, and cut to the lane's width ----------------------------

Value constant(Type type, uint64_t value);
Value constant_signed(Type type, int64_t value);
Value constant_float(Type type, double value);
Value constant_bit_range(Ir *ir, Type type, unsigned from, unsigned to); // ones in [from, to)

static inline Value constant_like(Value other, uint64_t value) {
  return constant(type_of(other), value);
}

static inline Value constant_i32(const Ir *ir, uint64_t value) {
  return constant(ir->i32, value);
}

// ---- Position and replacement ------------------------------------------------------------------

// New instructions go before this one, and take its source location.
void build_before(Ir *ir, Value instruction);
void build_at_end(Ir *ir, Block block);
Block add_block(Ir *ir, Value function);

// Gives the uses of an instruction to `replacement`, if it has a result, and erases it.
void replace_instruction(Ir *ir, Value instruction, Value replacement);

// Wherever the user has `old`.
void replace_operand(Value user, Value old, Value replacement);

// ---- Operations --------------------------------------------------------------------------------

Value build(Ir *ir, LLVMOpcode opcode, Value left, Value right);
Value build_with(Ir *ir, LLVMOpcode opcode, Value left, uint64_t right);
Value build_not(Ir *ir, Value value);
Value build_negate(Ir *ir, Value value);
Value build_negate_if(Ir *ir, Value condition, Value value);
Value build_compare(Ir *ir, LLVMIntPredicate predicate, Value left, Value right);
Value build_compare_with(Ir *ir, LLVMIntPredicate predicate, Value left, uint64_t right);
Value build_compare_floats(Ir *ir, LLVMRealPredicate predicate, Value left, Value right);
Value build_is_negative(Ir *ir, Value value);
Value build_select(Ir *ir, Value condition, Value if_true, Value if_false);

Value build_cast(Ir *ir, LLVMOpcode opcode, Value value, Type type);
Value build_bitcast(Ir *ir, Value value, Type type); // also between pointers and integers
Value build_bits(Ir *ir, Value value);               // as integers of the same shape
Value build_resize(Ir *ir, Value value, Type type, bool is_signed);
Value build_resize_lanes(Ir *ir, Value value, unsigned bits, bool is_signed);
Value build_space_cast(Ir *ir, Value pointer, unsigned space);

// A scalar counts as a vector of one lane.
Value build_lane(Ir *ir, Value vector, unsigned index);
Value build_vector(Ir *ir, Type type, const Value *lanes);
Value build_splat(Ir *ir, Value value, Type shape); // a vector is left as it is
Value build_shuffle(Ir *ir, Value first, Value second, const int *mask, unsigned count);

Value build_member(Ir *ir, Value aggregate, unsigned index);
Value build_aggregate(Ir *ir, Type type, const Value *members, size_t count);
Value build_pair(Ir *ir, Value first, Value second);

Value build_offset(Ir *ir, Value pointer, Value bytes);
Value build_offset_by(Ir *ir, Value pointer, uint64_t bytes);
Value build_load(Ir *ir, Type type, Value pointer, unsigned alignment);
Value build_store(Ir *ir, Value value, Value pointer, unsigned alignment);
Value build_entry_alloca(Ir *ir, Type type); // in the function that holds the position

// The same value, after a trip through memory that no optimizer can see into.
Value build_volatile_copy(Ir *ir, Value value);

Value build_phi(Ir *ir, Value first, Block from);
void add_incoming(Value phi, Value value, Block from);
void build_return(Ir *ir, Value value); // which may be a call without a result

Value build_call(Ir *ir, Value function, const Value *arguments, size_t count);
Value build_call_as(Ir *ir, Type type, Value function, const Value *arguments, size_t count);

Type type_of_call(Ir *ir, Type result, const Value *arguments, size_t count);

Value add_internal_function(Ir *ir, const char *name, Type type);
Value add_constant_variable(Ir *ir, Value initializer, unsigned alignment); // in constant memory

// The function of this name, whatever its type; else a new declaration of this type.
Value external_function(Ir *ir, const char *name, Type type);

// Calls `name`, declaring it if need be. The arguments give its parameter types.
Value build_external_call(Ir *ir, const char *name, Type result, const Value *arguments,
                          size_t count);

// `name` lacks "llvm.". The first form is overloaded on the type of the first argument.
Value build_intrinsic(Ir *ir, const char *name, const Value *arguments, size_t count);
Value build_overloaded(Ir *ir, const char *name, const Type *overloads, size_t overload_count,
                       const Value *arguments, size_t count);

// Copies fast-math flags, if both values can have them, and returns `to`.
Value copy_fast_math(Value to, Value from);

static inline uint64_t round_up(uint64_t size, uint64_t step) {
  return (size + step - 1) / step * step;
}

// The alignment that is left at `offset` bytes from an aligned address.
static inline unsigned alignment_at(unsigned alignment, uint64_t offset) {
  uint64_t both = alignment | offset;
  return (unsigned)(both & -both);
}
