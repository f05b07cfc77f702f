// A call on its way to being one instruction, and the checks that keep that instruction valid.
#pragma once

#include "emit/emitter.h"
#include "mapping/builtins/patterns.h"

// What is known of the calls of one function at one type, which have passed the check.
typedef struct {
  Type type;
  OperandForm *forms; // of the arguments; all zeros for an operation without a pattern
  bool is_special;    // its operands have rules beyond their types
} CheckedCall;

typedef struct {
  Emitter *emitter;
  Ir *ir;
  Value call;
  const Callee *callee;
  Operation operation;
  const SpirvEntry *entry;
  Values arguments;
  size_t first;       // the index in the call of the first of them
  Type result;        // of the instruction, which the call may return through a pointer
  Value result_place; // in that case
  const CheckedCall *checked;
} Invocation;

static inline Type argument_type(const Invocation *invocation, size_t index) {
  return type_of(invocation->arguments.items[index]);
}

// UINT64_MAX if the argument is missing, or is no constant.
static inline uint64_t number_at(const Invocation *invocation, size_t index) {
  Values arguments = invocation->arguments;
  return index < arguments.count ? constant_or(arguments.items[index], UINT64_MAX) : UINT64_MAX;
}

static inline bool is_untyped_chain(Operation operation) {
  return operation == OP(UntypedAccessChainKHR) || operation == OP(UntypedInBoundsAccessChainKHR);
}

// ---- signatures.c ------------------------------------------------------------------------------

// Rejects a call whose types the instruction doesn't take. Each distinct call is examined once.
const CheckedCall *check_types(Emitter *emitter, const Invocation *invocation);

_Noreturn void reject_argument(const Invocation *invocation, size_t index);
_Noreturn void reject_result(const Invocation *invocation);

// ---- operands.c --------------------------------------------------------------------------------

// The pointer with the pointee and in a storage class that the instruction takes.
Operand pointer_operand(Emitter *emitter, const Invocation *invocation, size_t index);

Id scope_operand(Emitter *emitter, const Invocation *invocation, size_t index);
Id semantics_operand(Emitter *emitter, const Invocation *invocation, size_t index);
void check_memory_operands(const Invocation *invocation, size_t index, uint32_t mask);

// The type of the instruction's result, which for a pointer or a sampled image isn't the call's.
Id invocation_type_id(Emitter *emitter, const Invocation *invocation);

// The rules that relate operands to one another or to their values. The count has been checked.
void check_special_operands(const Invocation *invocation);

// ---- image_operands.c --------------------------------------------------------------------------

void check_image_operands(const Invocation *invocation);
