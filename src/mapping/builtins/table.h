// The OpenCL C builtins. One row relates a builtin to a SPIR-V operation, and is read both ways.
#pragma once

#include "mapping/builtins/mangling.h"
#include "spirv/grammar.h"

// A core instruction, an extended one, or the reading of a built-in variable.
typedef uint32_t Operation;
enum {
  OPERATION_CORE = 0 << 16,
  OPERATION_OPENCL = 1 << 16,
  OPERATION_VARIABLE = 2 << 16,
  OPERATION_GLSL = 3 << 16
};
#define GLSL(name) (OPERATION_GLSL | GLSLstd450##name)
#define OP(name) (OPERATION_CORE | SpvOp##name)
#define STD(name) (OPERATION_OPENCL | OpenCLstd_##name)
#define VARIABLE(name) (OPERATION_VARIABLE | SpvBuiltIn##name)

static inline uint32_t operation_set(Operation operation) {
  return operation & ~0xFFFFU;
}

static inline uint32_t operation_number(Operation operation) {
  return operation & 0xFFFFU;
}

// The entries of a set, and what follows "__spirv_" in their functions' names.
typedef struct {
  const char *prefix;
  const SpirvTable *entries;
} OperationSet;

extern const OperationSet operation_sets[4]; // by the upper half of an operation

static inline const SpirvEntry *operation_entry(Operation operation) {
  return spirv_find(operation_sets[operation >> 16].entries, operation_number(operation));
}

// A row of a table of consecutive operations.
typedef struct {
  Operation first, last;
  unsigned value;
} OperationRange;

// The first that covers the operation, or NULL.
const OperationRange *find_range(Operation operation, const OperationRange *ranges, size_t count);

static inline bool is_conversion(Operation operation) {
  return (operation >= OP(ConvertFToU) && operation <= OP(FConvert)) ||
         operation == OP(SatConvertSToU) || operation == OP(SatConvertUToS);
}

static inline bool is_float_atomic(Operation operation) {
  return operation == OP(AtomicFAddEXT) || operation == OP(AtomicFMinEXT) ||
         operation == OP(AtomicFMaxEXT);
}

static inline bool is_atomic_operation(Operation operation) {
  return (operation >= OP(AtomicLoad) && operation <= OP(AtomicXor)) ||
         is_float_atomic(operation) || operation == OP(AtomicFlagTestAndSet) ||
         operation == OP(AtomicFlagClear);
}

// Such an instruction ends its block.
static inline bool ends_invocation(Operation operation) {
  return operation == OP(AbortKHR) || operation == OP(Kill) || operation == OP(TerminateInvocation);
}

static inline bool lacks_doubles(Operation operation) {
  return operation >= GLSL(Radians) && operation <= GLSL(Log2);
}

// How one SPIR-V operand comes from the call.
typedef enum {
  STEP_END,
  STEP_ARGUMENT,
  STEP_SPLAT,    // the argument, with as many lanes as the result
  STEP_TRUTH,    // whether the argument isn't 0
  STEP_SIGN,     // whether the argument is negative
  STEP_NEGATED,  // minus the argument
  STEP_GATHER,   // the remaining arguments as one vector
  STEP_SCOPE,    // the argument's memory_scope; `value` if it is left out
  STEP_ORDER,    // the argument's memory_order, for the memory that argument 0 points to
  STEP_FENCE,    // the argument's fence flags, with the memory_order that follows if any
  STEP_CONSTANT, // `value`, which an instruction must have for the row to apply backwards
  STEP_IMPLIED,  // `value`; backwards, the builtin stands in for any value
  STEP_SIZE_ONE, // (size_t)1
  STEP_LANES,    // from the name, as are the next three
  STEP_ROUNDING,
  STEP_GROUP_OPERATION,
  STEP_BLOCK_BYTES,
} StepKind;

typedef struct {
  uint8_t kind, argument;
  uint16_t value;
} Step;

// How the call's result comes from the operation's.
typedef enum {
  RESULT_SAME,
  RESULT_TRUTH,       // true is 1 in a scalar and -1 in a lane
  RESULT_FENCE_FLAGS, // from memory semantics
  RESULT_CHANNEL_ORDER,
  RESULT_CHANNEL_TYPE,
} ResultStep;

// OpenCL's channel orders and types are SPIR-V's, counted from here.
static inline unsigned first_channel(ResultStep step) {
  return step == RESULT_CHANNEL_ORDER ? 0x10B0 : 0x10D0;
}

// clang's sampler bits: normalized coordinates, then the addressing mode, then the filter plus 1.
enum { SAMPLER_ADDRESSING_SHIFT = 1, SAMPLER_FILTER_SHIFT = 4 };

// Builtins that steps can't describe, and that have code in each direction.
typedef enum {
  FAMILY_REGULAR,
  FAMILY_COMPARE_EXCHANGE,
  FAMILY_IMAGE_READ,
  FAMILY_IMAGE_WRITE,
  FAMILY_IMAGE_SIZE,
  FAMILY_SAMPLER,
  FAMILY_NDRANGE,
  FAMILY_ENQUEUE,
  FAMILY_BLOCK_QUERY,
  FAMILY_COUNT
} Family;

// When a row is read backwards.
typedef enum { BACK_ALWAYS, BACK_NEVER, BACK_FOR_CL12 } Backwards;

// What FAMILY_IMAGE_SIZE asks for, as the value of its one step.
typedef enum { SIZE_WIDTH, SIZE_HEIGHT, SIZE_DEPTH, SIZE_LAYERS, SIZE_ALL } ImageSize;

enum { MOST_STEPS = 7 };

typedef struct {
  // A name that starts with "__" isn't mangled, nor is printf. These marks stand for parts of it:
  //   #  a lane count             ?  a lane count, or nothing for a scalar
  //   ~  a rounding mode          %  a result type with "_sat" and rounding mode if any
  //   @  "_explicit" or nothing   ^  "reduce", "scan_inclusive" or "scan_exclusive"
  //   $  the element of a block transfer, such as "_us", or nothing for uint
  const char *name;

  // The result and then each parameter, as in "f: f *s":
  //   f s u   float, signed or unsigned, in any width and lanes; F S U for vectors only
  //   i n     any integer, any number; both are signed when read backwards
  //   =       the number type of the previous parameter
  //   d w z   int, uint, size_t     r  a relational result     b  bool     v  void
  //   o c     memory_order, memory_scope
  //   m a e E q p P R   image, sampler, event, device event, queue, pipes in and out, reserve id
  //   *x      a pointer; between them K const, V volatile, A volatile _Atomic, G generic
  //   x?      may be left out       .  any further arguments
  const char *signature;

  Operation operation;
  Step steps[MOST_STEPS]; // none: the arguments as they are
  uint8_t result;         // ResultStep
  uint8_t family;         // Family
  uint8_t backwards;      // Backwards
} Builtin;

extern const Builtin builtins[];
extern const size_t builtin_count;

// LLVM intrinsics that are one operation, for those operands that legalization leaves them.
typedef struct {
  const char *name; // without "llvm."
  Operation operation;
  uint8_t arguments;        // a bit for each that the operation takes
  SpirvExtension extension; // that it needs, or EXTENSION_COUNT
  Operation glsl; // the one that does the same in a shader, or else stands in its expansion
} DirectIntrinsic;

const DirectIntrinsic *find_direct_intrinsic(Slice name);
