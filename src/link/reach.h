// What a program's roots lead to. Only a function that is reached has its body read.
#pragma once

#include "program/options.h"
#include "llvm/ir.h"

// A zeroed one has reached nothing.
typedef struct {
  Map reached;
  Values pending;
} Reach;

static inline bool is_reached(const Reach *reach, Value global) {
  return map_get(&reach->reached, KEY(global)).number;
}

void add_reached(Arena *arena, Reach *reach, Value constant);

// Each global that has been reached, once; then NULL. The caller loads it, and follows it.
Value next_reached(Arena *arena, Reach *reach);
void follow_references(Arena *arena, Reach *reach, Value global);

// Functions, variables, aliases and ifuncs.
Values globals_of(Arena *arena, LLVMModuleRef module);

// The definitions that are kernels or shaders, or that the options make kernels of.
Values entry_points_of(Arena *arena, LLVMModuleRef module, const Options *options);

// Those, the variables that a host can see, and the lists of constructors and destructors.
void add_roots(Arena *arena, Reach *reach, LLVMModuleRef module, const Options *options);

bool is_visible_to_host(Value global);

// Afterwards the module has no body that is left to be loaded, and none must be asked for.
void remove_unreached(Arena *arena, Reach *reach, LLVMModuleRef module);
