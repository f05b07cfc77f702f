// Where pointers and handles lead, as integers: which root, which member of its descriptor array,
// and how many bytes into that. Integers can be merged and stored where logical pointers can't.
#pragma once

#include "logical/layout.h"
#include "logical/numbering.h"

// Where tracing ends. Only a member of a constant buffer is less than a whole storage.
typedef struct {
  Storage *storage;
  unsigned number;            // from 1
  uint64_t start;             // of a member
  const Shape *seen, *actual; // a member as LLVM lays it out, and as the buffer does
} Root;

// A node of the graph along which pointers flow: a root, a merge, or all of memory.
typedef struct Origin {
  VECTOR(struct Origin *) successors;
  VECTOR(Root *) roots; // that flow into it, once tracing is finished; kept where it is accessed
  Root *some_root;
  unsigned visitor; // the number of the last root that has
  bool is_accessed;
} Origin;

typedef struct {
  Origin *origin;
  Value root; // its number; 0 for a null or undefined pointer
  Value descriptor;
  Offset offset;
  Value address; // if the pointer is a number that may be a device address; else NULL
} Place;

// A load, store, atomic, question of size, or operation on an image.
typedef struct {
  Value instruction;
  const Place *place, *sampler; // the second is NULL unless the access samples
  bool loads_place;
} Access;

typedef struct {
  Program *program;
  Map places; // of pointers and handles
  Map roots;  // of storages and constant buffer members
  Map stored; // the origins of what passes through memory: all pointers, and each type of handle
  VECTOR(Origin *) sources; // of the roots, in the order of their numbers
  VECTOR(Access) accesses;  // in the order of their blocks' instructions
  Exposures exposed;        // of the current function
} Tracer;

// Afterwards only the accesses need pointers or handles.
void trace_places(Tracer *tracer, Value function);

// After the last function, gives each access's origin its roots.
void finish_tracing(Tracer *tracer);

// An access to one root.
typedef struct {
  Program *program;
  Value instruction;
  const Root *root;
  const Place *place;
  const Root *sampler_root; // or NULL
  const Place *sampler;
} Visit;

// Makes the storage flat if the access doesn't fit its shape.
void plan_access(const Visit *visit);

// Returns what stands for the instruction's result, if it has one.
Value build_access(const Visit *visit);
Value build_image_access(const Visit *visit);

// For a call that is one of SPIR-V's instructions on images.
bool is_image_operation(Program *program, Value instruction);
void plan_image_operation(const Visit *visit);
Value build_image_operation(const Visit *visit);

// The getelementptr from a storage's variable, through its descriptor array if it is one.
Value build_chain(const Visit *visit, Values indexes);

// A copy of the visit's atomic that goes through `pointer`.
Value build_atomic_at(const Visit *visit, Value pointer);

Type accessed_type(Value instruction);
bool is_atomic_access(Value instruction);

// read_only.c
void find_read_only_buffers(const Tracer *tracer);
