// Small internal functions that Ferry adds to a module, for rewrites that need control flow. They
// go to the end of the module, and are legalized in their turn like any other function.
#pragma once

#include "llvm/build.h"

typedef struct {
  const char *name;
  Value function;
} NamedHelper;

typedef VECTOR(NamedHelper) Helpers;

// Fills in a helper's body. The builder is in its empty entry block.
typedef void HelperBody(Ir *ir, Value function, const void *data);

// Calls the helper of this name and type, first defining it with `body` if it is new.
Value call_helper(Ir *ir, Helpers *helpers, const char *name, HelperBody *body, const void *data,
                  Type result, const Value *arguments, size_t count);

// Memory accesses that happen only if a condition holds.
Value build_load_if(Ir *ir, Helpers *helpers, Value condition, Value pointer, unsigned alignment,
                    Value otherwise);
void build_store_if(Ir *ir, Helpers *helpers, Value condition, Value value, Value pointer,
                    unsigned alignment);

// A select by branching, for types that the target can't select.
Value build_choice(Ir *ir, Helpers *helpers, Value condition, Value if_true, Value if_false);
