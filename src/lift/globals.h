// The steps for what lies outside functions.
#pragma once

#include "lift/lifter.h"

void index_specializations(Lifter *lifter);
void check_specializations(Lifter *lifter);
void start_folding(Lifter *lifter); // until `is_folding` is cleared
void apply_linkage(Lifter *lifter, Value global, uint32_t id, bool is_defined);
void align_variables(Lifter *lifter);     // once every constant is defined
void keep_host_variables(Lifter *lifter); // once every global has its name
void lift_entry_points(Lifter *lifter);
void merge_into_kernel(Value function);
void describe_arguments(Lifter *lifter, Value kernel, uint32_t id);
void describe_module(Lifter *lifter);

// One of LLVM's own lists, such as llvm.global_ctors. NULL if it would be empty.
Value add_appending_array(const Ir *ir, const char *name, Values entries);

// Of the type that the current instruction declares. Refuses a layout that isn't LLVM's own.
void lift_type_decorations(Lifter *lifter, TypeInfo *type);

// False if the current variable is an ordinary one. The initializer's id may be 0.
bool define_input(Lifter *lifter, const TypeInfo *pointer, uint32_t initializer);
