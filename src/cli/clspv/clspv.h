// What the files of ferry-clspv share.
#pragma once

#include "../cli.h"

// Ends with NULL, as a command's arguments do.
typedef struct {
  const char **items;
  size_t count;
} Words;

typedef enum { FORMAT_SPIRV, FORMAT_BITCODE, FORMAT_TEXT } Format;
typedef enum { LANGUAGE_BY_EXTENSION, LANGUAGE_OPENCL, LANGUAGE_IR } Language;

typedef struct {
  Words inputs, clang_flags;
  const char *output;
  const char *features; // OpenCL C 3.0's, with commas between; NULL if none are listed
  unsigned format, language;
  unsigned version; // of OpenCL: 120, 200 or 300
  bool is_64_bit, has_images, has_halves, has_doubles, has_dot_products;
  FerryOptions *options;
} Compilation;

void append(Words *words, const char *word);

// The two in one string that lasts as long as the process.
char *joined(const char *first, const char *second);

// Exits after --help or --version.
Compilation read_flags(int count, char **arguments);

// Runs clang, and fails if that does. It takes `text` if the path is NULL.
Bytes compile_source(const Compilation *compilation, const char *path, const char *text);

// Bitcode for a source file, which no pass has seen yet.
Bytes source_to_ir(const Compilation *compilation, const char *path);

Bytes link_to_ir(const FerryInput *inputs, size_t count, Format format);
