// The shape of memory: where its numbers lie, and how an access chain reaches them.
#pragma once

#include "program/storage.h"
#include "llvm/build.h"

enum { WORD_BYTES = 4 };

// NULL if the type holds something that has no place in such memory, such as a pointer, or nothing.
// `is_tight` gives a vector of three lanes the room of three, as constant buffers do.
const Shape *shape_of(Ir *ir, Type type, bool is_tight);

// The elements of a structured buffer lie as HLSL has them, with no gap after three lanes.
uint64_t element_stride(const Ir *ir, Type element);
const Shape *buffer_shape(Ir *ir, Type content);

// An array of words of `unit` bytes that covers `size` bytes, or any number if that is 0. Uniform
// arrays need 16-byte elements, so those are vectors.
const Shape *flat_shape(Ir *ir, uint64_t size, unsigned unit, bool is_uniform);

// An array of short rows of words, whose constants fit in instructions.
const Shape *table_shape(Ir *ir, uint64_t size, unsigned unit);

// A struct that holds just this.
const Shape *block_shape(Ir *ir, const Shape *content);

// By Vulkan's "Offset and Stride Assignment", without the scalar layout feature.
bool is_valid_layout(const Shape *shape, bool is_uniform);

// The constant of this shape that has the bytes of another.
Value reshape_constant(Ir *ir, Value constant, const Shape *shape);

// A byte offset: a constant plus multiples of 32-bit values.
enum { MOST_TERMS = 4 };

typedef struct {
  int64_t constant;
  struct {
    Value value;
    int64_t scale;
  } terms[MOST_TERMS];
  unsigned count;
} Offset;

void add_scaled(Ir *ir, Offset *offset, Value index, int64_t scale);
Value build_offset_value(Ir *ir, const Offset *offset);

// Which element of an array the offset is in. What is left of it is the offset within that.
Value take_index(Ir *ir, Offset *offset, int64_t stride);

// A power of two that the offset is known to be a multiple of, up to `most`.
unsigned offset_alignment(const Ir *ir, const Offset *offset, unsigned most);

typedef struct {
  const Shape *shape; // where it ends
  Offset rest;        // within that
  uint64_t room;      // around that, up to whatever comes next
  Values indexes;
  bool may_be_padding; // a run-time index may lead there
} Path;

// Goes down to the number at the offset, or stops at a vector of type `wanted` that starts there.
// False if that lies in padding, or if which member of a struct it is in depends on run-time
// values.
bool descend(Ir *ir, Path *path, Type wanted);

// The same place in another shape of the same type.
Offset translate_offset(Ir *ir, Offset offset, const Shape *from, const Shape *to);
