// Each pointer that has to be a number gets a twin, an integer that is computed as the pointer is.
#include "logical/numbering.h"

#include "legalize/legalize.h"
#include "logical/resources.h"
#include "mapping/builtins/operations.h"
#include "program/address_map.h"
#include "llvm/flow.h"

enum { LEAST_ALIGNMENT = 16, BUFFER_ALIGNMENT = 256, LARGEST_LOCAL_ARGUMENT = 1 << 20 };

typedef struct {
  Program *program;
  Ir *ir;
  Numbering *numbering;
  Map twins;    // of pointers
  Map extents;  // the Exposed of each variable that has a number
  Value anchor; // before which the numbers of variables are computed
  uint64_t private_size;
  Exposed *last_buffer;
} Numberer;

// ---- The numbers of variables ------------------------------------------------------------------

// One past the end of a variable is not the start of the next.
static uint64_t reserve(Numberer *numberer, Range range, uint64_t *used, Value variable,
                        uint64_t size) {
  const Target *target = numberer->program->target;
  uint64_t start = range_start(target, range);
  uint64_t address = round_up(start + *used, MAX(alignment_of(variable), LEAST_ALIGNMENT));
  *used = address - start + size + 1;
  if (size >= range_size(target, range) || *used > range_size(target, range))
    ir_refuse(
        numberer->ir, "on Vulkan the %s memory whose addresses are used has a limit of %u MiB",
        range == RANGE_LOCAL ? "local" : "private", (unsigned)(range_size(target, range) >> 20));
  return address;
}

// With 64 bits there is room for the largest that a descriptor can have.
static Value size_of_buffer(Numberer *numberer, Exposed *buffer) {
  Ir *ir = numberer->ir;
  if (!buffer->size && ir->size_type == ir->i64)
    buffer->size = constant(ir->i64, UINT64_C(1) << 33);
  if (buffer->size)
    return buffer->size;
  Value words = build_operation(numberer->program->callees, OP(ArrayLength), ir->i32,
                                VALUES(buffer->variable, constant_i32(ir, 0)));
  Value bytes =
      build_with(ir, LLVMOr, build_with(ir, LLVMMul, words, WORD_BYTES), BUFFER_ALIGNMENT - 1);
  return buffer->size = build_with(ir, LLVMAdd, bytes, BUFFER_ALIGNMENT + 1);
}

static void number_buffer(Numberer *numberer, Exposed *buffer) {
  Ir *ir = numberer->ir;
  Exposed *last = numberer->last_buffer;
  buffer->start =
      last ? build(ir, LLVMAdd, last->start, size_of_buffer(numberer, last))
           : constant(ir->size_type, range_start(numberer->program->target, RANGE_BUFFERS));
  numberer->last_buffer = buffer;
}

static void number_fixed(Numberer *numberer, Exposed *extent, const Storage *bound) {
  Ir *ir = numberer->ir;
  Value variable = extent->variable;
  uint64_t size = bound && bound->sizing == SIZED_BY_HOST ? LARGEST_LOCAL_ARGUMENT
                  : bound && bound->address               ? bound->room
                                                          : allocated_size(ir, held_type(variable));
  uint64_t start = bound ? bound->address : 0;
  if (address_space(variable) == SPACE_LOCAL) {
    Numbering *shared = numberer->numbering;
    MapValue *known = map_place(ir->arena, &shared->locals, KEY(variable));
    if (!known->number)
      known->number = reserve(numberer, RANGE_LOCAL, &shared->local_size, variable, size);
    start = known->number;
  } else if (!start) {
    start = reserve(numberer, RANGE_PRIVATE, &numberer->private_size, variable, size);
  }
  extent->start = constant(ir->size_type, start);
  extent->size = constant(ir->size_type, size);
}

// Moves the builder.
static Exposed *extent_of(Numberer *numberer, Value variable) {
  Ir *ir = numberer->ir;
  Exposed *extent = map_record(ir->scratch, &numberer->extents, KEY(variable), sizeof(Exposed));
  build_before(ir, numberer->anchor);
  if (extent->variable)
    return extent;
  extent->variable = variable;
  const Storage *bound = bound_storage(&numberer->program->interface, variable);
  if (bound && bound->is_untyped && !bound->address)
    number_buffer(numberer, extent);
  else
    number_fixed(numberer, extent, bound);
  return extent;
}

// ---- Twins -------------------------------------------------------------------------------------

// Of what has been visited, or needn't be. Moves the builder.
static Value twin_of(Numberer *numberer, Value pointer) {
  if (LLVMIsAGlobalVariable(pointer) || as_alloca(pointer))
    return extent_of(numberer, pointer)->start;
  if (is_constant_value(pointer))
    return number_of_constant(numberer->ir, pointer);
  Value twin = map_get(&numberer->twins, KEY(pointer)).pointer;
  if (!twin)
    ir_refuse(numberer->ir, "on Vulkan this pointer can't be traced to any memory");
  return twin;
}

static Value build_twin(Numberer *numberer, Value pointer) {
  Ir *ir = numberer->ir;
  LLVMOpcode opcode = instruction_opcode(pointer);
  bool is_select = opcode == LLVMSelect;
  Value first = opcode == LLVMPHI || opcode == LLVMIntToPtr
                    ? NULL
                    : twin_of(numberer, operand(pointer, is_select));
  Value second = is_select ? twin_of(numberer, operand(pointer, 2)) : NULL;
  build_before(ir, pointer);
  switch (opcode) {
  case LLVMPHI:
    return LLVMBuildPhi(ir->builder, ir->size_type, "");
  case LLVMIntToPtr:
    return build_resize(ir, operand(pointer, 0), ir->size_type, false);
  case LLVMSelect:
    return build_select(ir, operand(pointer, 0), first, second);
  case LLVMGetElementPtr:
    return build(ir, LLVMAdd, first, build_address_offset(ir, pointer));
  default:
    return first;
  }
}

static void finish_phi(Numberer *numberer, Value phi) {
  Value twin = twin_of(numberer, phi);
  for (unsigned i = 0; i < operand_count(phi); i++)
    add_incoming(twin, twin_of(numberer, operand(phi, i)), LLVMGetIncomingBlock(phi, i));
}

// ---- Their uses --------------------------------------------------------------------------------

static bool is_difference(Program *program, Value instruction) {
  return classify_call(program->callees, instruction)->operation == OP(PtrDiff);
}

// A bit for each operand that the instruction needs as a number.
static unsigned numbered_operands(Program *program, const Exposure *exposure, Value instruction) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  int accessed = accessed_operand(instruction);
  if (accessed >= 0)
    return sources_of(exposure, operand(instruction, (unsigned)accessed)) > FROM_VARIABLE
               ? 1U << accessed
               : 0;
  if (opcode == LLVMICmp)
    return is_pointer(operand_type(instruction, 0)) ? 3 : 0;
  if (opcode == LLVMCall && is_difference(program, instruction))
    return (sources_of(exposure, operand(instruction, 0)) |
            sources_of(exposure, operand(instruction, 1))) > FROM_VARIABLE
               ? 3
               : 0;
  return opcode == LLVMPtrToInt || opcode == LLVMPtrToAddr;
}

static void use_twins(Numberer *numberer, const Exposure *exposure, Value user, unsigned operands) {
  Ir *ir = numberer->ir;
  unsigned index = operands == 2;
  Value pointer = operand(ir->at = user, index), first = twin_of(numberer, pointer);
  Value second = operands == 3 ? twin_of(numberer, operand(user, 1)) : NULL;
  build_before(ir, user);
  if (accessed_operand(user) >= 0) {
    unsigned space =
        sources_of(exposure, pointer) == FROM_DEVICE ? SPACE_ADDRESS : address_space(pointer);
    Value number = is_constant_value(first) ? LLVMBuildFreeze(ir->builder, first, "") : first;
    LLVMSetOperand(user, index,
                   LLVMBuildIntToPtr(ir->builder, number, pointer_type(ir, space), ""));
    return;
  }
  Value result = LLVMIsAICmpInst(user)
                     ? build_compare(ir, LLVMGetICmpPredicate(user), first, second)
                 : second ? build(ir, LLVMSub, first, second)
                          : first;
  LLVMReplaceAllUsesWith(user, build_resize(ir, result, type_of(user), second != NULL));
}

// The pointers that these need, at any distance.
static Map needed_twins(Program *program, const Exposure *exposure, Values users) {
  Arena *scratch = program->ir->scratch;
  Map needed = {0};
  Values pending = {0};
  FOR_EACH (user, &users)
    for (unsigned i = 0; i < 2; i++)
      if (numbered_operands(program, exposure, *user) >> i & 1)
        PUSH(scratch, &pending, operand(*user, i));
  while (pending.count) {
    Value pointer = POP(&pending);
    if (!is_pointer(type_of(pointer)) ||
        !(derives_pointer(pointer) || LLVMIsAIntToPtrInst(pointer)) ||
        !map_add(scratch, &needed, KEY(pointer)))
      continue;
    for (unsigned i = 0; i < operand_count(pointer); i++)
      PUSH(scratch, &pending, operand(pointer, i));
  }
  return needed;
}

// A twin may be a ptrtoint that is replaced later, so all are made before any is used.
static void build_twins(Numberer *numberer, Value function, const Map *needed) {
  Ir *ir = numberer->ir;
  Values phis = {0};
  Blocks blocks = reverse_postorder(ir, function);
  FOR_EACH (block, &blocks) {
    FOR_EACH_INSTRUCTION (pointer, *block) {
      if (!map_get(needed, KEY(pointer)).number)
        continue;
      Value twin = build_twin(numberer, ir->at = pointer);
      if (LLVMIsAPtrToIntInst(twin) || opcode_of(twin) == LLVMPtrToAddr)
        twin = LLVMBuildFreeze(ir->builder, twin, "");
      map_put(ir->scratch, &numberer->twins, KEY(pointer), twin);
      if (LLVMIsAPHINode(pointer))
        PUSH(ir->scratch, &phis, pointer);
    }
  }
  FOR_EACH (phi, &phis)
    finish_phi(numberer, *phi);
}

Exposures number_pointers(Program *program, Numbering *numbering, Value function) {
  Ir *ir = program->ir;
  Exposure exposure = find_exposure(program, function);
  Values users = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (numbered_operands(program, &exposure, instruction))
        PUSH(ir->scratch, &users, instruction);
  build_before(ir, first_code(function));
  Numberer numberer = {program, ir, numbering,
                       .anchor = LLVMBuildFreeze(ir->builder, constant_i32(ir, 0), "")};
  Map needed = needed_twins(program, &exposure, users);
  build_twins(&numberer, function, &needed);
  FOR_EACH (user, &users)
    use_twins(&numberer, &exposure, *user, numbered_operands(program, &exposure, *user));
  FOR_EACH (exposed, &exposure.exposed) {
    Exposed *extent = extent_of(&numberer, exposed->variable);
    exposed->start = extent->start;
    exposed->size = extent->size ? extent->size : size_of_buffer(&numberer, extent);
  }
  ir->at = NULL;
  return exposure.exposed;
}
