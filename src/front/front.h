// The front ends: passes that bring the ways in which producers say the same thing to one dialect,
// and fill in the Interface.
#pragma once

#include "program/program.h"

// Settles the source and the target. Afterwards the module has a data layout whose pointers are as
// wide as the triple says.
void read_triple(Program *program);

// Afterwards each symbol is one that SPIR-V's linkage can express.
void settle_linkage(Program *program);

// Afterwards calls read the built-in variables that can't be used as the module declares them.
void copy_builtin_inputs(Program *program);

// Afterwards the only llvm.spv intrinsics that the target has a meaning for are those on resources,
// and only llvm.sideeffect and the convergence intrinsics name a token that structure depends on.
void lower_spv_intrinsics(Program *program);

// ---- OpenCL, and plain IR ----------------------------------------------------------------------

// Afterwards each kernel has the kernel calling convention and carries its own metadata.
void upgrade_kernel_metadata(Program *program);

// Afterwards images, samplers and other handles have target types, rather than being the pointers
// and integers that clang used before version 17.
void upgrade_handles(Program *program);

// Afterwards the constructors and destructors of globals are kernels with an execution mode, and no
// initializer leads back to its own variable.
void convert_constructors(Program *program);
#define INITIALIZER_NAME "ferry.initializer"

// Afterwards each invoke is a call.
void remove_landing_pads(Program *program);

// Afterwards atomics guard the initialization of C++'s local statics.
void lower_static_guards(Program *program);

// Finds out how the module uses address spaces, for settle_spaces, after which they are SPIR's.
void survey_spaces(Program *program);
void settle_spaces(Program *program);

// Afterwards only builtins take variable arguments.
void lower_variadics(Program *program);

// Defines the routines of C's library and of compiler-rt that the module only declares.
void define_routines(Program *program);

// Afterwards there is no llvm.fpbuiltin, but operations that are as accurate as it asked.
void lower_fpbuiltins(Program *program);

// Afterwards the literals that are printed are in constant memory, and in OpenCL's notation.
void settle_printing(Program *program);

// On each function, since bitcode keeps a kernel's metadata with its body.
void read_kernel(Program *program);

// ---- HLSL --------------------------------------------------------------------------------------

// Afterwards only entry points and a library's exports are defined, nothing calls a definition, and
// variables are registers where they can be.
void read_hlsl(Program *program);

// Afterwards there is no vk::SpirvType.
void replace_inline_types(Program *program);

// Afterwards entry points load their inputs and store their outputs whole.
void copy_stage_variables(Program *program);

// Refuses what an entry point's stage can't do, and settles its derivatives and discards.
void check_stages(Program *program);

// A helper invocation's atomics do nothing, so it would retry one for ever. Afterwards it succeeds.
void release_helpers(Program *program);

// Notes the widths of integers that the source has, and of floats that must keep special values.
void survey_features(Program *program);

// The widths of floats whose NaNs, infinities or signed zeros the instruction has to keep.
unsigned preserved_widths(const Ir *ir, Value instruction);

// ---- Between these files -----------------------------------------------------------------------

// Refuses the code that would mean something else since the pointers of `spaces`, a bit for each,
// have changed their width.
void check_pointer_width(Input *input, Ir *ir, uint32_t spaces);

// The functions that run before the constructors and before the destructors, or NULL.
Value break_initializer_cycles(Program *program);
Value define_exit(Program *program);

// With the modes that !spirv.ExecutionMode lists for it.
EntryPoint *add_entry_point(Program *program, Value function, SpvExecutionModel stage);

// By its decoration or its name; NULL for any other variable.
const SpirvEntry *builtin_of(const Ir *ir, Value global);

// As HLSL has it.
const char *stage_name(SpvExecutionModel stage);

// Adds the variable unless it is a built-in one that the entry point has already.
Value stage_variable_index(Ir *ir, EntryPoint *entry, StageVariable variable);

Slice argument_type_name(const Ir *ir, Value kernel, unsigned index);
