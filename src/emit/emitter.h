// What the files of the emitter share.
#pragma once

#include "emit/emit.h"
#include "llvm/build.h"

typedef struct Emitter Emitter;

// A SPIR-V value. A pointer's type may differ from what its LLVM type would give, in pointee and
// even in storage class, so each use converts it to what it needs.
typedef struct {
  Id id, type;
} Operand;

// The pointee of an untyped pointer.
#define UNTYPED UINT32_MAX

// LLVM fuses a product into a sum only if both say so. A call tree with all three of these may
// have a pair that doesn't.
enum { USES_PRODUCT = 1, USES_SUM = 2, USES_EXACTLY = 4, RULES_OUT_CONTRACTION = 7 };

// A function or a module-level variable.
typedef struct Symbol {
  Operand self;     // the type is a variable's pointer type, or a function's result type
  Id function_type; // 0 until the first call or the definition has settled the pointees
  Words parameters; // their types
  VECTOR(struct Symbol *) uses;
  const struct Symbol *visitor; // the last symbol whose uses or call tree took this one in
  const struct Symbol *last_user;
  bool is_variable, is_started, is_called, is_intrinsic;
  uint8_t float_uses;
  bool is_exact;            // a kernel whose execution modes rule it out
  unsigned defaulted_types; // of a kernel: a bit for each kind with an FPFastMathDefault
} Symbol;

// A stretch of one section, or of ids.
typedef struct {
  size_t start, end;
} Span;

typedef struct {
  Symbol *symbol;
  SpvExecutionModel stage;
  Slice name;
  Id first_parameter;
  Span names, decorations; // of the parameters
  Span modes, properties;  // the second are its own decorations
  const FerryEntryPoint *reflection;
} Kernel;

// The function or initializer being written. Everything here is in scratch memory.
typedef struct {
  Symbol *symbol;
  const EntryPoint *entry; // or NULL
  Map values;              // Operand of each LLVM value, and BlockInfo of each reachable block
  Map casts;               // from a pointer and a type to the block and id of its conversion
  Map classes;             // PointerClass index of each pointer
  VECTOR(struct PointerClass) class_list;
  Map phi_inputs; // the PhiInput array of each phi of pointers
  Map detours;    // the label between a switch and a target that it has several times
  Map buffers;    // the variable through which misaligned values of each type are copied
  VECTOR(struct PhiPatch) patches;
  Words spare_merges; // labels of blocks that exist only to be named by a loop
  Words *code;        // where instructions go; NULL in an initializer, where they become constants
  Id label;           // of the current block; 0 in the prologue
  size_t variable_count;
  LLVMMetadataRef nontemporal_node;
  bool knows_nontemporal_node;
  bool has_aborted; // which ends the block before its terminator
} Body;

struct Emitter {
  Ir *ir;
  const Target *target;
  Callees *callees;
  const Options *options;
  const Program *program;
  Builder builder;
  Requirements *requirements;
  Map types, pointer_types, pointer_parts, constants, symbols, builtin_variables;
  VECTOR(Kernel) kernels;
  Values mentioned;    // functions, in the order that their signatures were settled
  Map specializations; // by number and type, and the set of their ids
  Map checked_calls;   // the last CheckedCall of each Callee
  Id instruction_set;
  Span variable_ids; // that are still free
  bool has_untyped_pointers;
  bool has_half_type, carries_no_wrap;
  unsigned nontemporal_kind, loop_kind;
  struct DebugWriter *debug;  // NULL if the module has no debug information
  Map coherent_blocks;        // of each type that is accessed at a device address
  Values workgroup_variables; // of a fixed size
  bool has_float_controls2, has_fast_math_defaults;
  struct {
    Id set;
    Map strings;
    Words records;
  } auxiliary;
  struct Decorator *decorator;
  Body body;
  Words variables, prologue; // what goes before a function's code, kept for their capacity
};

static inline uint64_t pack_operand(Operand operand) {
  return PAIR_KEY(operand.type, operand.id);
}

static inline Operand unpack_operand(uint64_t packed) {
  return (Operand){(Id)packed, (Id)(packed >> 32)};
}

// Refuses a module that a consumer would be free to turn down.
static inline void check_limit(Emitter *emitter, uint64_t count, unsigned limit, const char *what) {
  if (count > limit)
    ir_refuse(emitter->ir, "SPIR-V has a limit of %u %s", limit, what);
}

// Of a hint that the target can't carry: the warning says what would let it.
void warn_of_dropped(Emitter *emitter, SpirvKind kind, uint32_t value);

// ---- types.c -----------------------------------------------------------------------------------

// Kept beside a type's id: whether it holds a half, and a bit for the alignment of each part.
#define HOLDS_HALF (UINT64_C(1) << 32)
enum { ALIGNMENTS_SHIFT = 33 };

// The slow halves of type_entry and pointer_type_id, for the first mention of a type.
uint64_t define_type(Emitter *emitter, Type type);
Id define_pointer_type(Emitter *emitter, SpvStorageClass storage, Id pointee);

static inline uint64_t type_entry(Emitter *emitter, Type type) {
  uint64_t entry = map_get(&emitter->types, KEY(type)).number;
  return entry ? entry : define_type(emitter, type);
}

// Pointers in the type point to bytes.
static inline Id type_id(Emitter *emitter, Type type) {
  return (Id)type_entry(emitter, type);
}

// What OpenCL's environment lets a consumer assume of a pointer to the type.
static inline unsigned natural_alignment(Emitter *emitter, Type type) {
  uint32_t alignments = (uint32_t)(type_entry(emitter, type) >> ALIGNMENTS_SHIFT);
  return 1U << (31 - __builtin_clz(alignments | 1));
}

// For the type of a value. Halves that stay behind pointers need only Float16Buffer, which every
// device has.
static inline Id value_type_id(Emitter *emitter, Type type) {
  uint64_t entry = type_entry(emitter, type);
  if (entry & HOLDS_HALF)
    require_capability(emitter->requirements, SpvCapabilityFloat16);
  return (Id)entry;
}

static inline Id pointer_type_id(Emitter *emitter, SpvStorageClass storage, Id pointee) {
  Id id = (Id)map_get(&emitter->pointer_types, PAIR_KEY(storage, pointee)).number;
  return id ? id : define_pointer_type(emitter, storage, pointee);
}

// 0 if the type is no pointer.
static inline Id pointee_of(const Emitter *emitter, Id type) {
  return (Id)map_get(&emitter->pointer_parts, type).number;
}

static inline SpvStorageClass storage_of(const Emitter *emitter, Id pointer_type) {
  return (SpvStorageClass)(map_get(&emitter->pointer_parts, pointer_type).number >> 32);
}

Id vector_type_id(Emitter *emitter, Id lane, uint64_t count);
Id any_pointee(Emitter *emitter); // bytes, or UNTYPED
SpvStorageClass storage_of_space(Emitter *emitter, unsigned space);

// The class through which atomics and builtins can write to memory of this one.
SpvStorageClass writable_storage(Emitter *emitter, SpvStorageClass storage);

// ---- values.c ----------------------------------------------------------------------------------

Operand constant_operand(Emitter *emitter, Value constant);
Id integer_id(Emitter *emitter, uint32_t value);

static inline Operand operand_of(Emitter *emitter, Value value) {
  uint64_t known = as_constant_int(value) ? 0 : map_get(&emitter->body.values, KEY(value)).number;
  return known ? unpack_operand(known) : constant_operand(emitter, value);
}

// The id of a value whose type, if it is a pointer, doesn't matter.
static inline Id id_of(Emitter *emitter, Value value) {
  return operand_of(emitter, value).id;
}

// The id of a value as this type, and as the one that type_id gives it. Only pointers can differ.
Id id_as(Emitter *emitter, Value value, Id type);
Id plain_id_of(Emitter *emitter, Value value);

// The one way to get a pointer of another type: with another pointee, in the storage class of an
// address space, or both.
Operand pointer_to(Emitter *emitter, Value pointer, Id pointee);
Operand pointer_in(Emitter *emitter, Value pointer, unsigned space);
Operand pointer_as(Emitter *emitter, Value pointer, Id type);

// Append to the current code, with and without a result.
Operand emit_value(Emitter *emitter, SpvOp opcode, Id type, const uint32_t *operands, size_t count);
void emit_effect(Emitter *emitter, SpvOp opcode, const uint32_t *operands, size_t count);

Operand emit_as_type(Emitter *emitter, Operand value, Id type); // by a bitcast, if need be

// An empty list with room for `capacity` calls of add_word.
Words *scratch_words(Emitter *emitter, size_t capacity);

static inline void add_word(Words *words, uint32_t word) {
  words->items[words->count++] = word;
}

// ---- globals.c ---------------------------------------------------------------------------------

Symbol *symbol_of(Emitter *emitter, Value global);
void note_use(Emitter *emitter, Symbol *symbol);
Symbol *variable_symbol(Emitter *emitter, Value global); // defined by the time it returns
void reserve_variable_ids(Emitter *emitter);
Symbol *builtin_variable(Emitter *emitter, SpvBuiltIn builtin, Type type);
void emit_linkage(Emitter *emitter, Value global, Id id, bool is_import);

// ---- function.c, kernels.c ---------------------------------------------------------------------

// Settles a function's signature if this is its first mention. `call` may be NULL.
Symbol *function_symbol(Emitter *emitter, Value function, Value call);
void emit_imports(Emitter *emitter);

const KernelArgument *kernel_argument(const Emitter *emitter, Value kernel, unsigned index);
void describe_kernel_parameter(Emitter *emitter, Value kernel, unsigned index, Id id);
void emit_entry_point(Emitter *emitter, const Kernel *kernel);
