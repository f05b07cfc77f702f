// Which pointers are numbers, and which variables such a pointer may lead to: those whose address
// has become a number.
#include "logical/numbering.h"
#include "logical/resources.h"

int accessed_operand(Value instruction) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  return opcode == LLVMStore                                                            ? 1
         : opcode == LLVMLoad || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg ? 0
                                                                                        : -1;
}

bool derives_pointer(Value instruction) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  return (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast ||
          opcode == LLVMFreeze || opcode == LLVMPHI || opcode == LLVMSelect) &&
         is_pointer(type_of(instruction));
}

static bool is_variable(Value value) {
  return LLVMIsAGlobalVariable(value) || as_alloca(value);
}

// ---- Sources -----------------------------------------------------------------------------------

unsigned sources_of(const Exposure *exposure, Value pointer) {
  if (is_variable(pointer))
    return FROM_VARIABLE;
  if (LLVMIsAIntToPtrInst(pointer))
    return address_space(pointer) == SPACE_ADDRESS ? FROM_DEVICE : FROM_INTEGER;
  if (LLVMIsAConstantExpr(pointer))
    return FROM_INTEGER;
  return (unsigned)map_get(&exposure->sources, KEY(pointer)).number;
}

static void add_sources(Ir *ir, Exposure *exposure, Values *pending, Value user, unsigned sources) {
  MapValue *known = map_place(ir->scratch, &exposure->sources, KEY(user));
  if (sources & ~known->number)
    PUSH(ir->scratch, pending, user);
  known->number |= sources;
}

static void find_sources(Ir *ir, Exposure *exposure, Values instructions) {
  Values pending = {0};
  FOR_EACH (instruction, &instructions)
    for (unsigned i = 0; derives_pointer(*instruction) && i < operand_count(*instruction); i++)
      if (is_pointer(operand_type(*instruction, i)))
        add_sources(ir, exposure, &pending, *instruction,
                    sources_of(exposure, operand(*instruction, i)));
  while (pending.count) {
    Value pointer = POP(&pending);
    FOR_EACH_USE (use, pointer)
      if (derives_pointer(LLVMGetUser(use)))
        add_sources(ir, exposure, &pending, LLVMGetUser(use), sources_of(exposure, pointer));
  }
}

// Whether an access through it has to choose among variables by its number.
static bool is_mixed(const Exposure *exposure, Value pointer) {
  return sources_of(exposure, pointer) > FROM_DEVICE;
}

// ---- Exposed variables -------------------------------------------------------------------------

typedef struct {
  Ir *ir;
  Map seen;
  Values variables, conversions;
} Search;

// Goes back from a pointer to the variables, and the conversions from integers, that it may be.
static void search_from(Search *search, Value start) {
  Arena *scratch = search->ir->scratch;
  Values pending = {0};
  for (Value pointer = start; pointer; pointer = pending.count ? POP(&pending) : NULL) {
    if (!is_pointer(type_of(pointer)) || !map_add(scratch, &search->seen, KEY(pointer)))
      continue;
    if (is_variable(pointer))
      PUSH(scratch, &search->variables, pointer);
    if (LLVMIsAIntToPtrInst(pointer))
      PUSH(scratch, &search->conversions, pointer);
    for (unsigned i = 0; derives_pointer(pointer) && i < operand_count(pointer); i++)
      PUSH(scratch, &pending, operand(pointer, i));
  }
}

// A byref argument's copy is private, whichever space its kernel says. Constant memory is global
// memory to some producers.
static uint32_t spaces_of(Value variable) {
  uint32_t spaces = space_bit(address_space(variable));
  FOR_EACH_USE (use, variable)
    if (LLVMIsAAddrSpaceCastInst(LLVMGetUser(use)))
      spaces |= space_bit(address_space(LLVMGetUser(use)));
  const uint32_t global =
      space_bit(SPACE_GLOBAL) | space_bit(SPACE_DEVICE_ONLY) | space_bit(SPACE_HOST_ONLY);
  return spaces & global ? spaces | global : spaces;
}

static uint64_t alloca_size(Ir *ir, Value alloca) {
  if (!as_constant_int(operand(ir->at = alloca, 0)))
    ir_refuse(ir, "on Vulkan the stack has a fixed size");
  return MAX(allocated_size(ir, LLVMGetAllocatedType(alloca)), 1);
}

static Exposed merge_allocas(Ir *ir, Exposure *exposure, Values allocas) {
  Exposed merged = {allocas.items[0], spaces_of(allocas.items[0])};
  if (allocas.count == 1)
    return merged;
  build_before(ir, first_instruction(ir->function));
  merged.variable = LLVMBuildAlloca(ir->builder, ir->i8, "stack");
  uint64_t size = 0;
  FOR_EACH (alloca, &allocas) {
    unsigned alignment = alignment_of(*alloca);
    Value offset = constant(ir->size_type, size = round_up(size, MAX(alignment, WORD_BYTES)));
    size += alloca_size(ir, *alloca);
    merged.spaces |= spaces_of(*alloca);
    LLVMSetAlignment(merged.variable, MAX(alignment_of(merged.variable), alignment));
    build_before(ir, first_code(ir->function));
    Value address = LLVMBuildGEP2(ir->builder, ir->i8, merged.variable, &offset, 1, "");
    map_put_number(ir->scratch, &exposure->sources, KEY(address), FROM_VARIABLE);
    LLVMReplaceAllUsesWith(*alloca, address);
  }
  accessor_set_allocated_type(merged.variable, LLVMArrayType2(ir->i8, size));
  return merged;
}

// Another function, or an initializer, may have exposed the module's data.
static void list_exposed(Program *program, Exposure *exposure, Values variables, uint32_t spaces) {
  Ir *ir = program->ir;
  const Storage *data[] = {program->interface.constants, program->interface.variables};
  Values allocas = {0};
  FOR_EACH (variable, &variables) {
    const Storage *bound = bound_storage(&program->interface, *variable);
    Exposed exposed = {*variable, spaces_of(*variable)};
    if ((bound && bound->address) || !(spaces & (exposed.spaces | space_bit(SPACE_GENERIC))))
      continue;
    if (as_alloca(*variable))
      PUSH(ir->scratch, &allocas, *variable);
    else
      PUSH(ir->scratch, &exposure->exposed, exposed);
  }
  for (size_t i = 0; i < COUNT_OF(data); i++)
    if (data[i] && data[i]->spaces)
      PUSH(ir->scratch, &exposure->exposed, (Exposed){data[i]->original, data[i]->spaces});
  if (allocas.count)
    PUSH(ir->scratch, &exposure->exposed, merge_allocas(ir, exposure, allocas));
}

// ---- Pointers that the host has made -----------------------------------------------------------

static bool is_hosts(const Program *program, Value pointer) {
  Search search = {program->ir};
  search_from(&search, pointer);
  FOR_EACH (variable, &search.variables) {
    const Storage *storage = bound_storage(&program->interface, *variable);
    if (!storage || !is_block(storage) || storage->address)
      return false;
  }
  return search.variables.count;
}

// What a value is computed from, as far as a short search shows.
enum { MADE_OF_ADDRESS = 1, MADE_OF_HOSTS = 2, MADE_OF_OTHER = 4 };

static unsigned makings_of(const Program *program, Value start) {
  enum { LONGEST_SEARCH = 64 };
  Arena *scratch = program->ir->scratch;
  Values found = {0};
  Map seen = {0};
  unsigned makings = 0;
  PUSH(scratch, &found, start);
  for (size_t at = 0; at < found.count; at++) {
    Value value = found.items[at];
    if (LLVMIsAPtrToIntInst(value) || is_variable(value))
      makings |= MADE_OF_ADDRESS;
    else if (LLVMIsALoadInst(value))
      makings |= is_hosts(program, operand(value, 0)) ? MADE_OF_HOSTS : MADE_OF_OTHER;
    else if (at > LONGEST_SEARCH || accessed_operand(value) >= 0)
      makings |= MADE_OF_OTHER;
    else if (LLVMIsAInstruction(value) && !LLVMIsAICmpInst(value))
      for (unsigned i = 0; i < (LLVMIsAGetElementPtrInst(value) ? 1 : operand_count(value)); i++)
        if (map_add(scratch, &seen, KEY(operand(value, i))))
          PUSH(scratch, &found, operand(value, i));
  }
  return makings;
}

static bool stores_addresses_for_host(const Program *program, Values instructions) {
  FOR_EACH (instruction, &instructions) {
    int address = accessed_operand(*instruction);
    Value stored = address < 0 || LLVMIsALoadInst(*instruction)
                       ? NULL
                       : operand(*instruction, address ? 0 : operand_count(*instruction) - 1);
    if (stored && makings_of(program, stored) & MADE_OF_ADDRESS &&
        !as_alloca(strip_pointer_casts(operand(*instruction, (unsigned)address))))
      return true;
  }
  return false;
}

static bool has_candidate(const Exposure *exposure, unsigned space) {
  FOR_EACH (exposed, &exposure->exposed)
    if (may_lead_to(exposed, space))
      return true;
  return false;
}

// A descriptor has no address, so all that such a pointer can be is one that this kernel stored.
static void check_arrivals(Program *program, const Exposure *exposure, Values accesses,
                           Values instructions) {
  Ir *ir = program->ir;
  Search search = {ir};
  bool is_checked = false;
  FOR_EACH (access, &accesses) {
    Value pointer = operand(*access, (unsigned)accessed_operand(*access));
    unsigned space = address_space(pointer), makings = makings_of(program, pointer);
    if (space == SPACE_PRIVATE || space == SPACE_LOCAL || !makings)
      continue;
    bool arrives = false;
    search_from(&search, pointer);
    while (search.conversions.count && !is_checked)
      arrives |= makings_of(program, POP(&search.conversions)) == MADE_OF_HOSTS;
    is_checked |= arrives;
    ir->at = *access;
    if (!has_candidate(exposure, space) ||
        (arrives && !stores_addresses_for_host(program, instructions)))
      ir_refuse(ir, "a pointer that arrives inside a buffer or an argument needs "
                    "--buffers=addresses");
  }
  ir->at = NULL;
}

Exposure find_exposure(Program *program, Value function) {
  Ir *ir = program->ir;
  Exposure exposure = {0};
  Values instructions = instructions_of(ir->scratch, function), accesses = {0};
  find_sources(ir, &exposure, instructions);
  Search search = {ir};
  uint32_t spaces = 0;
  FOR_EACH (instruction, &instructions) {
    int index = accessed_operand(*instruction);
    Value pointer = index < 0 ? NULL : operand(*instruction, (unsigned)index);
    if (pointer && is_mixed(&exposure, pointer)) {
      PUSH(ir->scratch, &accesses, *instruction);
      spaces |= space_bit(address_space(pointer));
      search_from(&search, pointer);
    } else if (LLVMIsAPtrToIntInst(*instruction) || opcode_of(*instruction) == LLVMPtrToAddr) {
      search_from(&search, operand(*instruction, 0));
    }
  }
  if (accesses.count)
    list_exposed(program, &exposure, search.variables, spaces);
  if (!program->target->has_device_addresses)
    check_arrivals(program, &exposure, accesses, instructions);
  return exposure;
}
