// A kernel's pointers as numbers, which is how they are compared, kept in memory and passed to a
// function that stays. A variable gets its number from program/address_map.h, and a device address
// is its own.
#pragma once

#include "logical/logical.h"

// Afterwards a pointer is made by a variable or an inttoptr, goes through offsets, casts, selects
// and phis, and ends in an access, a comparison or a ptrtoint. The first step replaces functions.
void pass_pointers_as_integers(Program *program);
void keep_pointers_as_integers(Program *program, Value function);

Value number_of_constant(Ir *ir, Value pointer); // that is made of no variable

// A variable whose address has become an integer, and so may come back in any pointer.
typedef struct {
  Value variable;
  uint32_t spaces; // a bit for each address space of such a pointer, but for the generic one
  Value start, size;
} Exposed;

typedef VECTOR(Exposed) Exposures;

// What is kept from function to function.
typedef struct {
  Map locals; // the number of each local variable
  uint64_t local_size;
} Numbering;

// Afterwards there is no comparison of pointers and no ptrtoint, and only an access uses an
// inttoptr: of SPACE_ADDRESS if it is known to be a device address. The result is in scratch
// memory.
Exposures number_pointers(Program *program, Numbering *numbering, Value function);

static inline bool may_lead_to(const Exposed *exposed, unsigned space) {
  return space != SPACE_ADDRESS && (space == SPACE_GENERIC || exposed->spaces & space_bit(space));
}

static inline bool may_be_device_address(const Target *target, unsigned space) {
  return target->has_device_addresses && space != SPACE_PRIVATE && space != SPACE_LOCAL;
}

// ---- exposure.c --------------------------------------------------------------------------------

// Where a pointer may come from.
enum { FROM_VARIABLE = 1, FROM_DEVICE = 2, FROM_INTEGER = 4 };

typedef struct {
  Map sources;       // of each instruction that gives a pointer
  Exposures exposed; // without their numbers; none if no access could lead to them
} Exposure;

// Also makes one variable of all the private ones that are exposed, so that an access has few to
// choose among, and refuses a pointer that only the host could have made.
Exposure find_exposure(Program *program, Value function);

unsigned sources_of(const Exposure *exposure, Value pointer);

// The operand that an access goes through, or -1.
int accessed_operand(Value instruction);

// Whether the instruction's pointer is made of those among its operands.
bool derives_pointer(Value instruction);
