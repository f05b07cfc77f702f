// Brings a module's address spaces to SPIR's numbers. Address space 0 is private memory in SPIR,
// but most languages keep every address in it. Where it is used so it is flat, and becomes generic.
#include "front/front.h"
#include "llvm/nesting.h"

enum { AMD_STACK = 5, FIRST_OF_JULIA = 10, LAST_OF_JULIA = 13 };

typedef struct {
  Program *program;
  Ir *ir;
  Map seen; // constants and types
  Values pending;
  bool is_flat, has_julia_spaces;
  uint32_t stacks; // a bit for each space that has allocas
} Survey;

// ---- What shows that space 0 is flat -----------------------------------------------------------

static bool is_access(Value user, Value pointer) {
  if (LLVMIsALoadInst(user) || LLVMIsAStoreInst(user))
    return LLVMGetOrdering(user) == LLVMAtomicOrderingNotAtomic &&
           (LLVMIsALoadInst(user) || operand(user, 0) != pointer);
  Value callee = as_call(user) ? called_function(user) : NULL;
  return calls_intrinsic(user, "memcpy") ||
         (callee && LLVMIsDeclaration(callee) && slice_contains(name_of(callee), "printf"));
}

// Whether a variable's address goes nowhere but to accesses, so that no pointer has to hold it.
static bool is_only_accessed(Ir *ir, Value variable) {
  Values pending = {0};
  accessor_drop_dead_users(variable);
  PUSH(ir->scratch, &pending, variable);
  while (pending.count) {
    Value pointer = POP(&pending);
    FOR_EACH_USE (use, pointer) {
      Value user = LLVMGetUser(use);
      if (opcode_of(user) == LLVMGetElementPtr && is_pointer(type_of(user)))
        PUSH(ir->scratch, &pending, user);
      else if (!is_access(user, pointer))
        return false;
    }
  }
  return true;
}

static bool is_program_memory(Value variable) {
  return !slice_starts_with(name_of(variable), "llvm.") && !LLVMIsThreadLocal(variable) &&
         !builtin_variable_named(name_of(variable));
}

static bool is_shared_space(unsigned space) {
  return space != SPACE_PRIVATE && space != SPACE_GENERIC && space != SPACE_INPUT &&
         space != SPACE_CODE;
}

static bool mixes_spaces(Value cast) {
  Value source = strip_pointer_casts(cast);
  if (LLVMIsAFunction(source) || (LLVMIsAGlobalVariable(source) && !is_program_memory(source)))
    return false;
  unsigned from = address_space(source), to = address_space(cast);
  return from == SPACE_PRIVATE ? is_shared_space(to) : to == SPACE_PRIVATE && is_shared_space(from);
}

// Rounding an address up takes a few steps.
static bool is_stack_address(Value number, unsigned steps) {
  if (opcode_of(number) == LLVMPtrToInt)
    return address_space(operand(number, 0)) == SPACE_PRIVATE;
  bool is_derived = steps && (LLVMIsABinaryOperator(number) || LLVMIsACastInst(number));
  for (unsigned i = 0; is_derived && i < operand_count(number); i++)
    if (is_stack_address(operand(number, i), steps - 1))
      return true;
  return false;
}

static bool is_only_called(Value pointer) {
  FOR_EACH_USE (use, pointer)
    if (!as_call(LLVMGetUser(use)) || LLVMGetCalledValue(LLVMGetUser(use)) != pointer)
      return false;
  return true;
}

// A type is gone through once, so the answer has to count.
static bool holds_private_pointer(Survey *survey, Type type) {
  ir_check_depth(survey->ir, type_extent(survey->ir, type).depth);
  if (!is_aggregate(type) || !map_add(survey->ir->scratch, &survey->seen, KEY(type)))
    return lane_type(type) == pointer_type(survey->ir, SPACE_PRIVATE);
  for (uint64_t i = 0; i < (is_struct(type) ? member_count(type) : 1); i++)
    if (holds_private_pointer(survey, member_type(type, i)))
      return true;
  return false;
}

static bool lies_in_hosts_reach(Value pointer) {
  Value origin = strip_pointer_casts(pointer);
  return is_shared_space(address_space(origin)) && address_space(origin) != SPACE_LOCAL &&
         !(LLVMIsAGlobalVariable(origin) && !is_program_memory(origin));
}

static bool is_stack_of_private_pointers(Survey *survey, Value pointer) {
  Value memory = as_alloca(strip_pointer_casts(pointer));
  return memory && holds_private_pointer(survey, LLVMGetAllocatedType(memory));
}

// Whether what comes from outside a work-item's stack is taken for a pointer into it.
static bool moves_foreign_pointer(Survey *survey, Value instruction, LLVMOpcode opcode) {
  if (opcode == LLVMLoad || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg)
    return lies_in_hosts_reach(operand(instruction, 0)) && !is_only_called(instruction) &&
           holds_private_pointer(survey, type_of(instruction));
  if (opcode == LLVMStore) {
    Value memory = as_alloca(operand(instruction, 1));
    return memory && is_pointer(operand_type(instruction, 0)) &&
           is_shared_space(address_space(operand(instruction, 0))) &&
           LLVMGetAllocatedType(memory) == pointer_type(survey->ir, SPACE_PRIVATE);
  }
  return opcode == LLVMCall && LLVMIsAMemIntrinsic(instruction) &&
         !LLVMIsAMemSetInst(instruction) && !is_constant_value(operand(instruction, 1)) &&
         lies_in_hosts_reach(operand(instruction, 1)) &&
         is_stack_of_private_pointers(survey, operand(instruction, 0));
}

static void note_type(Survey *survey, Type type) {
  unsigned space = is_pointer(type) ? LLVMGetPointerAddressSpace(type) : 0;
  survey->has_julia_spaces |= space >= FIRST_OF_JULIA && space <= LAST_OF_JULIA;
}

static void note_constant(Survey *survey, Value constant) {
  PUSH(survey->ir->scratch, &survey->pending, constant);
  while (survey->pending.count) {
    Value part = POP(&survey->pending);
    if (LLVMIsAGlobalValue(part) || !operand_count(part) ||
        !map_add(survey->ir->scratch, &survey->seen, KEY(part)))
      continue;
    note_type(survey, type_of(part));
    survey->is_flat |= opcode_of(part) == LLVMAddrSpaceCast && mixes_spaces(part);
    survey->is_flat |= opcode_of(part) == LLVMIntToPtr && is_pointer(type_of(part)) &&
                       address_space(part) == SPACE_PRIVATE && opcode_of(operand(part, 0)) &&
                       !is_stack_address(operand(part, 0), 0);
    for (unsigned i = 0; i < operand_count(part); i++)
      PUSH(survey->ir->scratch, &survey->pending, operand(part, i));
  }
}

static void note_instruction(Survey *survey, Value instruction) {
  enum { LONGEST_CHAIN = 4 };
  LLVMOpcode opcode = instruction_opcode(instruction);
  Type type = type_of(instruction);
  bool is_private = is_pointer(type) && LLVMGetPointerAddressSpace(type) == SPACE_PRIVATE;
  note_type(survey, type);
  if (opcode == LLVMAddrSpaceCast)
    survey->is_flat |= mixes_spaces(instruction);
  else if (opcode == LLVMIntToPtr && is_private)
    survey->is_flat |= !is_stack_address(operand(instruction, 0), LONGEST_CHAIN);
  else if (opcode == LLVMAlloca)
    survey->stacks |= 1U << MIN(address_space(instruction), 31U);
  else
    survey->is_flat |= moves_foreign_pointer(survey, instruction, opcode);
  survey->program->has_variadic_code |= opcode == LLVMVAArg;
  // An annotation names its text as it likes.
  if (opcode == LLVMCall && LLVMIsAIntrinsicInst(instruction) && !LLVMIsAMemIntrinsic(instruction))
    return;
  for (unsigned i = 0, count = operand_count(instruction); i < count; i++)
    if (LLVMIsAConstantExpr(operand(instruction, i)))
      note_constant(survey, operand(instruction, i));
}

// What a host passes can't point to a work-item's stack.
static void note_signature(Survey *survey, Value function) {
  const Ir *ir = survey->ir;
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    Type type = type_of(LLVMGetParam(function, i));
    note_type(survey, type);
    LLVMAttributeRef held = function_attribute(ir, function, i + 1, ATTRIBUTE_BY_VALUE);
    held = held ? held : function_attribute(ir, function, i + 1, ATTRIBUTE_BY_REFERENCE);
    if (is_kernel(function) && (!held || survey->program->source == SOURCE_PLAIN))
      survey->is_flat |=
          holds_private_pointer(survey, held ? LLVMGetTypeAttributeValue(held) : type);
  }
}

// OpenCL C keeps its spaces apart, so its bodies needn't be read.
void survey_spaces(Program *program) {
  Ir *ir = program->ir;
  Survey survey = {program, ir};
  FOR_EACH_GLOBAL (variable, ir->module) {
    if (!is_program_memory(variable))
      continue;
    if (LLVMGetInitializer(variable))
      note_constant(&survey, LLVMGetInitializer(variable));
    if (address_space(variable) == SPACE_PRIVATE) {
      input_load_all(program->input);
      survey.is_flat |= !is_only_accessed(ir, variable);
    }
  }
  FOR_EACH_FUNCTION (function, ir->module) {
    bool is_plain = program->source == SOURCE_PLAIN;
    if ((is_plain || is_kernel(function)) && !LLVMIsDeclaration(function))
      note_signature(&survey, function);
    for (Block block = is_plain ? LLVMGetFirstBasicBlock(function) : NULL; block;
         block = LLVMGetNextBasicBlock(block))
      FOR_EACH_INSTRUCTION (instruction, block)
        note_instruction(&survey, instruction);
  }
  program->stacks = survey.stacks;
  if (survey.is_flat || survey.has_julia_spaces)
    add_space_pair(&program->spaces, SPACE_PRIVATE, SPACE_GENERIC);
  for (unsigned space = FIRST_OF_JULIA; survey.has_julia_spaces && space <= LAST_OF_JULIA; space++)
    add_space_pair(&program->spaces, space, SPACE_GENERIC);
  if (survey.stacks >> AMD_STACK & 1 || strstr(LLVMGetDataLayoutStr(ir->module), "-A5"))
    add_space_pair(&program->spaces, AMD_STACK, SPACE_PRIVATE);
}

// ---- The new numbers ---------------------------------------------------------------------------

// The user's word outranks the triple's, and that outranks the survey's.
static SpaceMap chosen_map(const Program *program) {
  const SpaceMap *stated = &program->options->spaces;
  SpaceMap map = program->architecture->spaces.count ? program->architecture->spaces
                 : stated->count                     ? (SpaceMap){0}
                                                     : program->spaces;
  for (unsigned i = 0; i < stated->count; i++) {
    unsigned own = stated->pairs[i].to;
    bool is_generic = mapped_space(stated, SPACE_GENERIC) == own;
    add_space_pair(&map, own, is_generic ? SPACE_GENERIC : stated->pairs[i].from);
  }
  if (stated->count && mapped_space(&map, SPACE_PRIVATE) == SPACE_PRIVATE)
    add_space_pair(&map, SPACE_PRIVATE, mapped_space(&program->spaces, SPACE_PRIVATE));
  return map;
}

// Allocas and new functions' pointers have to be in space 0, and pointers equally wide.
static void drop_spaces_from_layout(Program *program) {
  Ir *ir = program->ir;
  uint32_t resized = 0;
  for (unsigned space = 1; space <= SPACE_HOST_ONLY; space++)
    resized |= (uint32_t)(LLVMPointerSizeForAS(ir->layout, space) != LLVMPointerSize(ir->layout))
               << space;
  if (resized)
    check_pointer_width(program->input, ir, resized);
  Text kept = {0};
  for (Slice rest = slice_of(LLVMGetDataLayoutStr(ir->module)); rest.length;) {
    Slice part = slice_take_until(&rest, '-');
    bool is_of_space = slice_starts_with(part, "p") && !slice_starts_with(part, "p:") &&
                       !slice_starts_with(part, "p0:");
    if (!is_of_space && !slice_starts_with(part, "A") && !slice_starts_with(part, "ni"))
      text_format(ir->scratch, &kept, "%s%.*s", kept.count ? "-" : "", SLICE_FORMAT(part));
  }
  ir_set_layout(ir, kept.count ? kept.items : "");
}

// No variable is generic.
static AddressSpace home_of(Ir *ir, Value variable) {
  if (LLVMIsThreadLocal(variable))
    return SPACE_PRIVATE;
  bool is_table = is_program_memory(variable) && never_changes(variable) &&
                  has_local_linkage(variable) && is_only_accessed(ir, variable);
  return is_table ? SPACE_CONSTANT : SPACE_GLOBAL;
}

void settle_spaces(Program *program) {
  Ir *ir = program->ir;
  Remapping remapping = {ir, chosen_map(program), SPACE_PRIVATE};
  if (!remapping.map.count && program->stacks <= 1)
    return;
  for (unsigned space = 0; space < 32; space++)
    if (program->stacks >> space & 1 && is_shared_space(mapped_space(&remapping.map, space)))
      return; // for the legalizer to refuse the alloca
  input_load_all(program->input);
  drop_spaces_from_layout(program);
  FOR_EACH_GLOBAL (variable, ir->module)
    if (mapped_space(&remapping.map, address_space(variable)) == SPACE_GENERIC)
      map_put_number(ir->arena, &remapping.placed, KEY(variable), home_of(ir, variable) + 1);
  remap_spaces(&remapping);
  program->is_flat = mapped_space(&remapping.map, SPACE_PRIVATE) == SPACE_GENERIC;
}
