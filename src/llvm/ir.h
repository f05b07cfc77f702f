// A module under translation, and short ways to ask LLVM about its values and types.
#pragma once

#include "support/map.h"
#include "support/slice.h"
#include "support/vector.h"
#include "llvm/accessors.h"
#include "llvm/getters.h"

#include <llvm-c/Target.h>

typedef LLVMValueRef Value;
typedef LLVMTypeRef Type;
typedef LLVMBasicBlockRef Block;
typedef VECTOR(Value) Values;
typedef VECTOR(Type) Types;
typedef VECTOR(Block) Blocks;

// Types and constants may nest this deep; everything that recurses over them relies on it.
enum { DEEPEST_NESTING = 255 };

typedef enum {
  SPACE_PRIVATE,
  SPACE_GLOBAL,
  SPACE_CONSTANT,
  SPACE_LOCAL,
  SPACE_GENERIC,
  SPACE_DEVICE_ONLY,
  SPACE_HOST_ONLY,
  SPACE_INPUT,
  SPACE_CODE = 9,
  SPACE_INVOCATION, // a shader's static variables
  SPACE_BUFFER,
  SPACE_UNIFORM,
  SPACE_PUSH_CONSTANT,
  SPACE_ADDRESS, // memory that a Vulkan device reaches by its address
} AddressSpace;

typedef enum {
  ATTRIBUTE_ALIGN,
  ATTRIBUTE_ALWAYS_INLINE,
  ATTRIBUTE_BY_REFERENCE,
  ATTRIBUTE_BY_VALUE,
  ATTRIBUTE_CAPTURES,
  ATTRIBUTE_CONVERGENT,
  ATTRIBUTE_DEREFERENCEABLE,
  ATTRIBUTE_MEMORY,
  ATTRIBUTE_NO_ALIAS,
  ATTRIBUTE_NO_CAPTURE,
  ATTRIBUTE_NO_INLINE,
  ATTRIBUTE_NO_UNDEF,
  ATTRIBUTE_NO_UNWIND,
  ATTRIBUTE_OPTIMIZE_NONE,
  ATTRIBUTE_READ_NONE,
  ATTRIBUTE_READ_ONLY,
  ATTRIBUTE_SIGN_EXTEND,
  ATTRIBUTE_STRUCT_RETURN,
  ATTRIBUTE_WILL_RETURN,
  ATTRIBUTE_ZERO_EXTEND,
  ATTRIBUTE_COUNT
} Attribute;

typedef VECTOR(KindName) KindNames;

typedef struct {
  Job *job;
  Arena *arena, *scratch;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMTargetDataRef layout;
  LLVMBuilderRef builder;
  Type i1, i8, i16, i32, i64, f32, f64, void_type;
  Type size_type; // as wide as a pointer
  unsigned attribute_kinds[ATTRIBUTE_COUNT];
  KindNames *metadata_kinds; // those that the context knows, by number
  Map type_extents;          // of nesting.c
  Value function, at;        // where work is going on, for locating errors; either may be NULL
} Ir;

void ir_init(Ir *ir, Job *job, LLVMModuleRef module);
void ir_read_metadata_kinds(const Ir *ir);
void ir_set_layout(Ir *ir, const char *layout);

// How an OpenCL device lays types out.
const char *standard_layout(unsigned pointer_bits);

#define ir_refuse(ir, ...) job_fail((ir)->job, FAULT_UNSUPPORTED, __VA_ARGS__)
#define ir_reject(ir, ...) job_fail((ir)->job, FAULT_INVALID, __VA_ARGS__)
#define ir_warn(ir, ...) job_warn((ir)->job, ir_function_name(ir), __VA_ARGS__)

// Has the next error name this instruction, function or variable.
void ir_locate(Ir *ir, Value value);

// Of the function in which work is going on, or NULL.
const char *ir_function_name(const Ir *ir);

// Has the job dispose of a message from LLVM.
const char *job_own_message(Job *job, char *message);
const char *ir_type_text(Ir *ir, Type type);
void ir_check_depth(Ir *ir, unsigned depth);

#define FOR_EACH_FUNCTION(function, module)                                                        \
  for (Value function = LLVMGetFirstFunction(module); function;                                    \
       (function) = LLVMGetNextFunction(function))
#define FOR_EACH_GLOBAL(global, module)                                                            \
  for (Value global = LLVMGetFirstGlobal(module); global; (global) = LLVMGetNextGlobal(global))
#define FOR_EACH_BLOCK(block, function)                                                            \
  for (Block block = LLVMGetFirstBasicBlock(function); block;                                      \
       (block) = LLVMGetNextBasicBlock(block))
#define FOR_EACH_INSTRUCTION(instruction, block)                                                   \
  for (Value instruction = LLVMGetFirstInstruction(block); instruction;                            \
       (instruction) = next_in_block(instruction))
#define FOR_EACH_USE(use, value)                                                                   \
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; (use) = LLVMGetNextUse(use))

// The pointer and count of a list of values or types.
#define VALUES(...) (Value[]){__VA_ARGS__}, sizeof((Value[]){__VA_ARGS__}) / sizeof(Value)
#define TYPES(...) (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}) / sizeof(Type)

// ---- Types -------------------------------------------------------------------------------------

static inline bool is_kind(Type type, LLVMTypeKind kind) {
  return type_kind(type) == kind;
}

static inline bool is_integer(Type type) {
  return is_kind(type, LLVMIntegerTypeKind);
}

static inline bool is_pointer(Type type) {
  return is_kind(type, LLVMPointerTypeKind);
}

static inline bool is_vector(Type type) {
  return is_kind(type, LLVMVectorTypeKind);
}

static inline bool is_struct(Type type) {
  return is_kind(type, LLVMStructTypeKind);
}

static inline bool is_aggregate(Type type) {
  return is_struct(type) || is_kind(type, LLVMArrayTypeKind);
}

// The type of a vector's lanes, or else the type itself.
static inline Type lane_type(Type type) {
  return is_vector(type) ? LLVMGetElementType(type) : type;
}

static inline unsigned lane_count(Type type) {
  return is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

static inline bool is_boolean(const Ir *ir, Type type) {
  return lane_type(type) == ir->i1;
}

static inline bool is_bfloat(Type type) {
  return is_kind(lane_type(type), LLVMBFloatTypeKind);
}

// `lane` with as many lanes as `shape` has.
static inline Type shaped_like(Type shape, Type lane) {
  return is_vector(shape) ? LLVMVectorType(lane, LLVMGetVectorSize(shape)) : lane;
}

static inline Type vector_or_scalar(Type lane, unsigned lanes) {
  return lanes > 1 ? LLVMVectorType(lane, lanes) : lane;
}

static inline Type integer_type(const Ir *ir, unsigned bits) {
  return LLVMIntTypeInContext(ir->context, bits);
}

static inline Type pointer_type(const Ir *ir, unsigned space) {
  return LLVMPointerTypeInContext(ir->context, space);
}

bool is_float(Type type);                    // a scalar of any floating-point format
unsigned lane_bits(const Ir *ir, Type type); // of a scalar, or of one lane of a vector
Type integer_like(const Ir *ir, Type type);  // integers of the same lane width and count
uint64_t member_count(Type type);            // of a struct, array or vector
Type member_type(Type type, uint64_t index); // likewise
uint64_t member_offset(const Ir *ir, Type type, uint64_t index);
Types parameter_types(Arena *arena, Type function_type);

// The fields of an IEEE float of at most 64 bits; the masks are for its bits as an integer.
typedef struct {
  unsigned fraction_bits, exponent_bits;
  uint64_t bias, fraction_mask, infinity, sign;
} FloatFormat;

FloatFormat float_format(const Ir *ir, Type type);

static inline uint64_t allocated_size(const Ir *ir, Type type) {
  return LLVMABISizeOfType(ir->layout, type);
}

// ---- Values ------------------------------------------------------------------------------------

static inline Type operand_type(Value user, unsigned index) {
  return type_of(operand(user, index));
}

static inline unsigned address_space(Value pointer) {
  return LLVMGetPointerAddressSpace(lane_type(type_of(pointer)));
}

// For sets of address spaces, in which the last bit stands for all from there on.
static inline uint32_t space_bit(unsigned space) {
  return 1U << MIN(space, 31U);
}

static inline bool is_zero(Value value) {
  return LLVMIsNull(value);
}

static inline Slice name_of(Value value) {
  Slice name;
  name.start = LLVMGetValueName2(value, &name.length);
  return name;
}

static inline bool is_kernel(Value function) {
  return LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

// SPIR's, or that of a GPU's own back end.
static inline bool has_kernel_convention(Value function) {
  unsigned convention = LLVMGetFunctionCallConv(function);
  return is_kernel(function) || convention == LLVMPTXKernelCallConv ||
         convention == LLVMAMDGPUKERNELCallConv;
}

static inline void set_name(Value value, const char *name) {
  LLVMSetValueName2(value, name, strlen(name));
}

// The same for all values of one name in a context, which has to be the job's own.
static inline uint64_t name_key(Value value) {
  Slice name = name_of(value);
  return KEY(LLVMMDStringInContext2(LLVMGetTypeContext(type_of(value)), name.start, name.length));
}

static inline Value function_around(Value instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

static inline Value first_instruction(Value function) {
  return LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
}

// The first instruction after a function's leading variables.
Value first_code(Value function);

// Of an instruction or a constant expression; 0 for any other value.
LLVMOpcode opcode_of(Value value);

// Whether the value is an integer constant that fits 64 bits unsigned, and if so which.
bool constant_number(Value value, uint64_t *number);

static inline uint64_t constant_or(Value value, uint64_t otherwise) {
  constant_number(value, &otherwise);
  return otherwise;
}

// The value if it is an integer constant of at most 64 bits, and otherwise NULL.
static inline Value short_integer(Value value) {
  bool is_number = as_constant_int(value) && is_integer(type_of(value));
  return is_number && LLVMGetIntTypeWidth(type_of(value)) <= 64 ? value : NULL;
}

static inline uint64_t extended_number(Value integer, bool is_signed) {
  return is_signed ? (uint64_t)LLVMConstIntGetSExtValue(integer)
                   : LLVMConstIntGetZExtValue(integer);
}

// The function that a call names directly, or NULL.
Value called_function(Value call);

// The intrinsic's name without "llvm." and type suffixes; empty for any other function.
Slice intrinsic_name(Value function);

bool calls_intrinsic(Value instruction, const char *name);

// Of an alloca or a global.
static inline Type held_type(Value variable) {
  return (as_alloca(variable) ? LLVMGetAllocatedType : LLVMGlobalGetValueType)(variable);
}

// The host may fill a constant that is externally initialized.
static inline bool never_changes(Value variable) {
  return LLVMIsGlobalConstant(variable) && !LLVMIsExternallyInitialized(variable);
}

// What is inside structs of one member.
Type unwrapped(Type type);

// HIP's and CUDA's `extern __shared__`: local memory whose size is given at launch.
bool is_launch_memory(Value variable);

void make_declaration(Value function);
bool has_local_linkage(Value global);
Value strip_pointer_casts(Value pointer);
Values operands_of(Arena *arena, Value user, unsigned count); // the first `count`
Values users_of(Arena *arena, Value value);                   // each once
Values calls_of(Arena *arena, Value function);
Values instructions_of(Arena *arena, Value function);
Values parameters_of(Arena *arena, Value function);

// `index` is LLVM's: LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex, or a parameter from 1.
LLVMAttributeRef function_attribute(const Ir *ir, Value function, unsigned index, Attribute which);
LLVMAttributeRef call_attribute(const Ir *ir, Value call, unsigned index, Attribute which);
void add_attribute(const Ir *ir, Value function, unsigned index, Attribute which, uint64_t value);
void add_type_attribute(const Ir *ir, Value function, unsigned index, Attribute which, Type type);

// The alignment that a call promises for an argument, at least 1.
unsigned argument_alignment(const Ir *ir, Value call, unsigned index);
