// The handler of each kind of instruction, for the table in handlers.c.
#pragma once

#include "lift/lifter.h"

Handler *pure_handler(const SpirvEntry *entry); // NULL unless the instruction can make a constant
Handler *matrix_handler(Lifter *lifter);        // NULL unless the instruction computes with one
void lift_instruction(Lifter *lifter);

// Adds the operands of those at `next` that continue the current instruction, and returns their
// end.
uint32_t join_continuations(Lifter *lifter, uint32_t next);

Handler lift_name, lift_decoration, lift_group_decoration;
Handler lift_member_decoration, lift_group_member_decoration;
Handler lift_abort, lift_fused, lift_freeze;
Handler lift_recoding, lift_intel_conversion, lift_assembly, lift_assembly_call, lift_masked_access;
Handler lift_type, lift_forward_pointer;
Handler lift_scalar_constant, lift_null, lift_composite_constant, lift_constant_operation;
Handler lift_constant_sampler, lift_pipe_storage, lift_function_pointer, lift_variable;
Handler lift_parameter, lift_call, lift_indirect_call;
Handler lift_label, lift_phi, lift_branch, lift_conditional_branch, lift_switch;
Handler lift_return, lift_unreachable;
Handler lift_binary, lift_shift, lift_logical, lift_negation, lift_modulo;
Handler lift_integer_comparison, lift_float_comparison, lift_float_class, lift_any_or_all;
Handler lift_select, lift_extended, lift_bit_count, lift_bit_field, lift_scaling, lift_dot;
Handler lift_integer_dot, lift_conversion, lift_pointer_conversion, lift_bitcast, lift_hint;
Handler lift_construct, lift_extract, lift_insert, lift_shuffle, lift_dynamic_lane, lift_copy;
Handler lift_logical_copy, lift_matrix_operation;
Handler lift_load, lift_store, lift_memory_copy, lift_access_chain, lift_pointer_comparison;
Handler lift_lifetime, lift_size, lift_stack;
Handler lift_operation, lift_extended_instruction, lift_sampled_image, lift_image;
