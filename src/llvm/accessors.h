// What LLVM's C API can't reach, or reaches only in some versions. This header and the C++
// files are the only places that test LLVM's version.
#pragma once

#include "llvm/debug_node.h"
#include "llvm/passes.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Enumerators that older versions never produce.
#if LLVM_VERSION_MAJOR < 20
#define LLVMAtomicRMWBinOpUSubCond 17
#define LLVMAtomicRMWBinOpUSubSat 18
#endif
#if LLVM_VERSION_MAJOR < 21
#define LLVMAtomicRMWBinOpFMaximum 19
#define LLVMAtomicRMWBinOpFMinimum 20
#endif
#if LLVM_VERSION_MAJOR < 22
#define LLVMPtrToAddr 69
#endif

enum { MASKED_ALIGNMENT_IS_ARGUMENT = LLVM_VERSION_MAJOR < 22 }; // and later an attribute

// ---- Reading -----------------------------------------------------------------------------------

// Unlike the C API's readers these neither print nor abort on a broken module. Messages are NULL on
// success, and are otherwise for LLVMDisposeMessage.

// `text[size]` must be zero.
char *accessor_parse_text(LLVMModuleRef module, const char *text, size_t size, unsigned *line,
                          unsigned *column);

// Reads all but the bodies of one of the file's `count` modules. The bytes must outlive it.
char *accessor_open_bitcode(LLVMContextRef context, const char *bytes, size_t size, size_t index,
                            size_t *count, LLVMModuleRef *module);
char *accessor_load_function(LLVMValueRef function);
char *accessor_finish_loading(LLVMModuleRef module);
void accessor_drop_body(LLVMValueRef function);

// The "LLVM22.1.8" that bitcode starts with, or an empty string; for LLVMDisposeMessage.
char *accessor_bitcode_producer(const char *bytes, size_t size);

// Faults in debug information are reported through the flag alone.
char *accessor_verify_module(LLVMModuleRef module, bool *debug_info_is_broken);
char *accessor_verify_function(LLVMValueRef function);

// ---- Looking -----------------------------------------------------------------------------------

// A node of an instruction, function or variable, without the value or copy that the C API makes.
LLVMMetadataRef accessor_attachment(LLVMValueRef holder, unsigned kind);
bool accessor_has_attachments(LLVMValueRef global);

// The node that holds just this constant, or NULL if the context has none.
LLVMMetadataRef accessor_existing_node(LLVMValueRef constant);

// Least significant word first.
const uint64_t *accessor_integer_words(LLVMValueRef constant);
uint64_t accessor_float_bits(LLVMValueRef constant);
const char *accessor_raw_elements(LLVMValueRef constant_data, size_t *size);

const char *accessor_intrinsic_name(unsigned id, size_t *length); // without type suffixes

// Under the name that this type gives it. NULL if the intrinsic can't have the type.
LLVMValueRef accessor_declare_intrinsic(LLVMModuleRef module, unsigned id, LLVMTypeRef type);
const char *accessor_sync_scope(LLVMValueRef atomic, size_t *length);
LLVMBasicBlockRef accessor_incoming_block(LLVMUseRef use_by_phi);
LLVMValueRef accessor_case_value(LLVMValueRef switch_instruction, unsigned index);

// ---- LLVM's own transformations, which the C API offers only by linking every pass -------------

bool accessor_suits_assembly(LLVMTypeRef function_type, const char *constraints, size_t length);

// Moves the others into the first, up to one that fails, whose index is returned; else `count`.
size_t accessor_link_modules(const LLVMModuleRef *modules, size_t count);

void accessor_invoke_to_call(LLVMValueRef invoke);
bool accessor_strip_debug_information(LLVMValueRef function); // tells whether it had any

// The most that an integer can be, unsigned, where the instruction is.
uint64_t accessor_upper_bound(LLVMValueRef value, LLVMValueRef instruction);

// NULL, or the reason why the call is still there.
const char *accessor_inline(LLVMValueRef call);
bool accessor_is_promotable(LLVMValueRef alloca);
void accessor_promote_accesses(LLVMValueRef *accesses, size_t count); // all of one variable
void accessor_demote_uses(LLVMValueRef instruction);                  // to loads from a variable
void accessor_remove_unreachable_blocks(LLVMValueRef function);
LLVMValueRef accessor_simplify(LLVMValueRef instruction, LLVMTargetDataRef layout); // or NULL
void accessor_expand_constant_users(LLVMValueRef constant); // into instructions
unsigned accessor_known_trailing_zeros(LLVMValueRef value, LLVMTargetDataRef layout);

// What a load at an offset into the constant would give, or NULL.
LLVMValueRef accessor_load_constant(LLVMValueRef constant, LLVMTypeRef type, uint64_t offset,
                                    LLVMTargetDataRef layout);

// A copy of a call, not yet in a block, that names a convergence token.
LLVMValueRef accessor_with_token(LLVMValueRef call, LLVMValueRef token);

typedef struct Loops Loops;
Loops *accessor_find_loops(LLVMValueRef function);
void accessor_dispose_loops(void *loops);

// The header of the innermost natural loop around a block, or NULL.
LLVMBasicBlockRef accessor_loop_header(const Loops *loops, LLVMBasicBlockRef block);
LLVMBasicBlockRef accessor_outer_loop_header(const Loops *loops, LLVMBasicBlockRef header);
bool accessor_loop_contains(const Loops *loops, LLVMBasicBlockRef header, LLVMBasicBlockRef block);

// ---- Changing ----------------------------------------------------------------------------------

void accessor_drop_poison_flags(LLVMValueRef instruction); // nsw, inbounds, nnan and the like
void accessor_set_mask(LLVMValueRef shuffle, const int *mask, size_t count);
void accessor_set_sync_scope(LLVMValueRef atomic, const char *name, size_t length);

// A new instruction, not yet in a block, that computes the constant expression.
LLVMValueRef accessor_as_instruction(LLVMValueRef expression);

// A copy of a call, not yet in a block, without its operand bundles.
LLVMValueRef accessor_without_bundles(LLVMValueRef call);

// Moves the instruction and those after it to a new block, which the old one then branches to.
LLVMBasicBlockRef accessor_split_block(LLVMValueRef instruction);

void accessor_clear_attributes(LLVMValueRef function_or_call, unsigned index);
void accessor_erase_global(LLVMValueRef global);

// Change a type in place; the caller brings the users along.
void accessor_set_type(LLVMValueRef value, LLVMTypeRef type);
void accessor_set_allocated_type(LLVMValueRef alloca, LLVMTypeRef type);
void accessor_set_indexed_type(LLVMValueRef address, LLVMTypeRef type);
void accessor_set_callee(LLVMValueRef call, LLVMTypeRef function_type, LLVMValueRef callee);

// The like of a constant expression or of assembly, with other types.
LLVMValueRef accessor_with_operands(LLVMValueRef expression, LLVMValueRef *operands, unsigned count,
                                    LLVMTypeRef type, LLVMTypeRef indexed_type);
LLVMValueRef accessor_retyped_assembly(LLVMValueRef assembly, LLVMTypeRef type);

// Between two functions or two variables: name, attributes, alignment, metadata and the like.
void accessor_take_identity(LLVMValueRef to, LLVMValueRef from);
void accessor_take_body(LLVMValueRef to, LLVMValueRef from);

// Forgets the constant expressions over a global that nothing uses any more.
void accessor_drop_dead_users(LLVMValueRef global);

// ---- Debug information -------------------------------------------------------------------------

// NULL reads as a node of no kind. The links of a node to be made must be of the right kinds.
void accessor_fill_debug_node(DebugRef reference, DebugNode *node);
static inline DebugNode accessor_read_debug_node(DebugRef reference) {
  DebugNode node;
  accessor_fill_debug_node(reference, &node);
  return node;
}
DebugRef accessor_make_debug_node(LLVMContextRef context, const DebugNode *fields);

// Gives a unit, a composite type or a subprogram's definition the links that may lead back to it.
void accessor_complete_debug_node(DebugRef node, const DebugNode *given);

// All four take NULL and any other metadata, for which they return nothing.
unsigned accessor_link_count(DebugRef node);
DebugRef accessor_link(DebugRef node, unsigned index);
const char *accessor_debug_string(DebugRef string, size_t *length);
LLVMValueRef accessor_debug_constant(DebugRef constant);

const uint64_t *accessor_expression_words(DebugRef expression, size_t *count);
DebugRef accessor_make_expression(LLVMContextRef context, const uint64_t *words, size_t count);
bool accessor_expression_is_valid(DebugRef expression);
bool accessor_expression_fragment(DebugRef expression, uint64_t *offset, uint64_t *size);
DebugRef accessor_narrow_expression(DebugRef expression, unsigned offset, unsigned size); // or NULL
uint64_t accessor_variable_size(DebugRef variable); // in bits; 0 if unknown
void accessor_describe_global(LLVMValueRef variable, DebugRef global);

// Before LLVM 21 a module may have calls of intrinsics instead of records.
void accessor_use_debug_records(LLVMModuleRef module);

// Steps through the records before an instruction, from NULL to NULL.
LLVMDbgRecordRef accessor_next_record(LLVMValueRef instruction, LLVMDbgRecordRef previous,
                                      DebugRecord *record);
void accessor_add_record(LLVMValueRef instruction, const DebugRecord *record); // after the others
void accessor_erase_record(LLVMDbgRecordRef record);

// ---- Attributes of functions and variables alike -----------------------------------------------

// NULL past the last.
LLVMAttributeRef accessor_attribute_at(LLVMValueRef global, unsigned index);
LLVMAttributeRef accessor_string_attribute(LLVMValueRef global, const char *name); // or NULL

// `index` is LLVM's, for a function, its result or a parameter.
bool accessor_has_string_attributes(LLVMValueRef function, unsigned index);

// As textual IR spells it; for LLVMDisposeMessage.
char *accessor_attribute_text(LLVMAttributeRef attribute);

// Adds one of LLVM's own if that has the name and takes no argument, and otherwise a string.
void accessor_add_attribute(LLVMValueRef global, const char *name, const char *value);

typedef struct {
  const char *start;
  size_t length;
} KindName;

// Tells how many kinds of metadata the context knows, and names as many as there is room for.
size_t accessor_metadata_kinds(LLVMContextRef context, KindName *found, size_t room);

#ifdef __cplusplus
}
#endif
