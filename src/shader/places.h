// Where pointers and handles lead, as integers: which root, which member of its descriptor array,
// and how many bytes into that. Integers can be merged and stored where logical pointers can't.
#pragma once

#include "shader/shader.h"

// Where tracing ends. Only a member of a constant buffer is less than a whole storage.
typedef struct {
  Storage *storage;
  unsigned number;            // from 1
  uint64_t start;             // of a member
  const Shape *seen, *actual; // a member as LLVM lays it out, and as the buffer does
} Root;

// Places that may flow into one another, and so may lead to any of the same roots.
typedef struct Web {
  struct Web *parent;
  VECTOR(Root *) roots;
} Web;

typedef struct {
  Web *web;
  Value root; // its number; 0 for a null or undefined pointer
  Value descriptor;
  Offset offset;
  bool is_merged; // so that the descriptor may differ between invocations
} Place;

// A load, store, atomic or question of size.
typedef struct {
  Value instruction;
  const Place *place;
  bool loads_place;
} Access;

typedef struct {
  Shader *shader;
  Map places; // of pointers and handles
  Map roots;  // of storages and constant buffer members
  Map stored; // the webs of what passes through memory: all pointers, and each type of handle
  unsigned root_count;
  VECTOR(Access) accesses; // in the order of their blocks' instructions
} Tracer;

// Afterwards only the accesses need pointers or handles.
void trace_places(Tracer *tracer, Value function);

Web *whole_web(Web *web);

// An access to one root.
typedef struct {
  Shader *shader;
  Value instruction;
  const Root *root;
  const Place *place;
} Visit;

// Makes the storage flat if the access doesn't fit its shape.
void plan_access(const Visit *visit);

// Returns what stands for the instruction's result, if it has one.
Value build_access(const Visit *visit);
Value build_image_access(const Visit *visit);

// The getelementptr from a storage's variable, through its descriptor array if it is one.
Value build_chain(const Visit *visit, Values indexes);

// A copy of the visit's atomic that goes through `pointer`.
Value build_atomic_at(const Visit *visit, Value pointer);

Type accessed_type(Value instruction);
bool is_atomic_access(Value instruction);
