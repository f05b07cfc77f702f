// A caller puts its variable arguments in a buffer on its stack, and passes that last. The buffer
// and the va_list have the form of the machine that the IR was made for. Only x86-64 has registers
// left, which the buffer starts with: clang aligns some structs on its stack, and not in those.
#include "front/front.h"
#include "llvm/nesting.h"
#include "llvm/signature.h"

typedef struct {
  unsigned size, cursor; // of a va_list, where 0 stands for a pointer's; and where the cursor is
  unsigned counters_at;
  uint32_t counters[2]; // where the integer registers end in the buffer, and then the others
  bool copies_memory;   // a byval argument lies in the buffer itself
  unsigned packing;     // unless 0, the alignment of every argument
} ListForm;

static const ListForm forms[] = {
    [LIST_OF_AMDGCN] = {.packing = 4},
    [LIST_SYSTEM_V] = {24, 8, 0, {48, 176}, true},
    [LIST_AAPCS64] = {32, 0, 24, {0, 0}},
    [LIST_UNKNOWN] = {0},
};

static unsigned slot_size(const Ir *ir) {
  return lane_bits(ir, ir->size_type) / 8;
}

static unsigned alignment_in_buffer(Ir *ir, const ListForm *form, Type type) {
  ir_check_depth(ir, type_extent(ir, type).depth);
  if (!LLVMTypeIsSized(type) || is_kind(type, LLVMTargetExtTypeKind) ||
      is_kind(type, LLVMScalableVectorTypeKind))
    ir_refuse(ir, "a variable argument can't have the type %s", ir_type_text(ir, type));
  return form->packing ? form->packing
                       : MAX(LLVMABIAlignmentOfType(ir->layout, type), slot_size(ir));
}

// ---- Registers, by System V's ABI for x86-64 ---------------------------------------------------

enum { INTEGER_CLASS, VECTOR_CLASS, VECTOR_REGISTER = 16, REGISTERS_AT = 16 };

// The bytes of registers that a value takes, or 0 if it goes on the stack.
static unsigned register_bytes(const Ir *ir, const ListForm *form, Type type, unsigned *class) {
  *class = is_integer(type) || is_pointer(type) ? INTEGER_CLASS : VECTOR_CLASS;
  if (!form->counters[*class] || is_aggregate(type) || is_kind(type, LLVMX86_FP80TypeKind) ||
      !LLVMTypeIsSized(type) || allocated_size(ir, type) > VECTOR_REGISTER)
    return 0;
  return *class == VECTOR_CLASS ? VECTOR_REGISTER : (unsigned)round_up(allocated_size(ir, type), 8);
}

// `next` has the offset of each class's first free one.
static bool take_register(const Ir *ir, const ListForm *form, uint32_t *next, Type type,
                          uint64_t *offset) {
  unsigned class, bytes = register_bytes(ir, form, type, &class);
  if (!bytes || next[class] + bytes > form->counters[class])
    return false;
  *offset = next[class];
  next[class] += bytes;
  return true;
}

// ---- Callers -----------------------------------------------------------------------------------

// Tells where the argument ends.
static uint64_t put_argument(Ir *ir, const ListForm *form, Value call, unsigned index, Value buffer,
                             uint64_t offset) {
  Value value = operand(call, index);
  LLVMAttributeRef copied = call_attribute(ir, call, index + 1, ATTRIBUTE_BY_VALUE);
  Type held = copied ? LLVMGetTypeAttributeValue(copied) : NULL;
  Type type = held && form->copies_memory ? held : type_of(value);
  unsigned stated = held ? argument_alignment(ir, call, index) : 1;
  unsigned alignment = MAX(alignment_in_buffer(ir, form, type), type == held ? stated : 1);
  LLVMSetAlignment(buffer, MAX(alignment_of(buffer), alignment));
  offset = round_up(offset, alignment);
  Value slot = build_offset_by(ir, buffer, offset);
  if (held) {
    Value copy = type == held ? slot : build_entry_alloca(ir, held);
    if (copy != slot)
      LLVMSetAlignment(copy, MAX(alignment_of(copy), stated));
    LLVMBuildMemCpy(ir->builder, copy, stated, value, stated,
                    constant(ir->size_type, allocated_size(ir, held)));
    value = type == held ? NULL : LLVMBuildPointerCast(ir->builder, copy, type, "");
  }
  if (value)
    build_store(ir, value, slot, alignment);
  return offset + allocated_size(ir, type);
}

static void pass_buffer(Ir *ir, const ListForm *form, Value call) {
  unsigned fixed = LLVMCountParamTypes(LLVMGetCalledFunctionType(call));
  ir_locate(ir, call);
  build_before(ir, call);
  Values arguments = operands_of(ir->scratch, call, fixed);
  // A thunk passes its own variable arguments on, which are in its last parameter by now.
  if (LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail &&
      LLVMCountParams(ir->function) == fixed + 1) {
    PUSH(ir->scratch, &arguments, LLVMGetLastParam(ir->function));
    replace_call(ir, call, arguments, fixed);
    return;
  }
  Value buffer = build_entry_alloca(ir, ir->i8);
  uint32_t next[] = {0, form->counters[INTEGER_CLASS]};
  uint64_t size = form->counters[VECTOR_CLASS], offset;
  LLVMSetAlignment(buffer, size ? VECTOR_REGISTER : 1);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    bool is_in_register = !call_attribute(ir, call, i + 1, ATTRIBUTE_BY_VALUE) &&
                          take_register(ir, form, next, operand_type(call, i), &offset);
    if (i >= fixed && is_in_register)
      build_store(ir, operand(call, i), build_offset_by(ir, buffer, offset), slot_size(ir));
    else if (i >= fixed)
      size = put_argument(ir, form, call, i, buffer, size);
  }
  accessor_set_allocated_type(buffer,
                              LLVMArrayType2(ir->i8, round_up(MAX(size, 1), slot_size(ir))));
  PUSH(ir->scratch, &arguments, buffer);
  replace_call(ir, call, arguments, fixed);
}

// ---- Callees -----------------------------------------------------------------------------------

static void start_list(Ir *ir, const ListForm *form, Value list, Value buffer) {
  uint32_t next[] = {0, form->counters[INTEGER_CLASS]};
  for (unsigned i = 0; i + 1 < LLVMCountParams(ir->function); i++)
    if (!function_attribute(ir, ir->function, i + 1, ATTRIBUTE_BY_VALUE))
      take_register(ir, form, next, type_of(LLVMGetParam(ir->function, i)), &(uint64_t){0});
  Value stack = build_offset_by(ir, buffer, form->counters[VECTOR_CLASS]);
  build_store(ir, stack, build_offset_by(ir, list, form->cursor), slot_size(ir));
  if (form->counters[VECTOR_CLASS])
    build_store(ir, buffer, build_offset_by(ir, list, REGISTERS_AT), slot_size(ir));
  for (uint64_t i = 0; form->size && i < COUNT_OF(form->counters); i++) {
    Value counter = build_offset_by(ir, list, form->counters_at + sizeof(uint32_t) * i);
    build_store(ir, constant_i32(ir, next[i]), counter, sizeof(uint32_t));
  }
}

static Value take_argument(Ir *ir, const ListForm *form, Value list, Type type) {
  unsigned alignment = alignment_in_buffer(ir, form, type);
  unsigned step = MIN(alignment, slot_size(ir));
  Value place = build_offset_by(ir, list, form->cursor);
  Value cursor = build_load(ir, pointer_type(ir, SPACE_PRIVATE), place, slot_size(ir));
  Value unmoved = cursor;
  if (alignment > slot_size(ir))
    cursor = build_offset(
        ir, cursor,
        build_with(ir, LLVMAnd, build_negate(ir, build_bits(ir, cursor)), alignment - 1));
  Value moved = build_offset_by(ir, cursor, round_up(allocated_size(ir, type), step));
  unsigned class, bytes = register_bytes(ir, form, type, &class);
  if (bytes) {
    Value counter = build_offset_by(ir, list, form->counters_at + sizeof(uint32_t) * class);
    Value next = build_load(ir, ir->i32, counter, sizeof(uint32_t));
    Value fits = build_compare_with(ir, LLVMIntULE, next, form->counters[class] - bytes);
    Value registers =
        build_load(ir, type_of(cursor), build_offset_by(ir, list, REGISTERS_AT), slot_size(ir));
    build_store(ir, build_select(ir, fits, build_with(ir, LLVMAdd, next, bytes), next), counter,
                sizeof(uint32_t));
    cursor = build_select(ir, fits, build_offset(ir, registers, next), cursor);
    moved = build_select(ir, fits, unmoved, moved);
  }
  build_store(ir, moved, place, slot_size(ir));
  return build_load(ir, type, cursor, step);
}

static void lower_list_operation(Program *program, const ListForm *form, Value instruction) {
  Ir *ir = program->ir;
  bool starts = calls_intrinsic(instruction, "va_start");
  bool takes = LLVMIsAVAArgInst(instruction), copies = calls_intrinsic(instruction, "va_copy");
  if (!starts && !takes && !copies && !calls_intrinsic(instruction, "va_end"))
    return;
  ir_locate(ir, instruction);
  if (program->architecture->list == LIST_UNKNOWN)
    ir_refuse(ir, "Ferry doesn't know the va_list of the machine that this was compiled for");
  if (program->architecture->list == LIST_OF_AMD_SPIRV &&
      type_of(instruction) == pointer_type(ir, SPACE_PRIVATE))
    ir_refuse(ir, "for this triple, clang doesn't pass a struct as va_arg reads it; pass its "
                  "address");
  build_before(ir, instruction);
  Value list = operand(instruction, 0), result = NULL;
  if (starts && (!LLVMCountParams(ir->function) ||
                 type_of(LLVMGetLastParam(ir->function)) != pointer_type(ir, SPACE_PRIVATE)))
    ir_reject(ir, "the function takes no variable arguments");
  if (starts)
    start_list(ir, form, list, LLVMGetLastParam(ir->function));
  else if (takes)
    result = take_argument(ir, form, list, type_of(instruction));
  else if (copies)
    LLVMBuildMemCpy(ir->builder, list, slot_size(ir), operand(instruction, 1), slot_size(ir),
                    constant(ir->size_type, MAX(form->size, slot_size(ir))));
  replace_instruction(ir, instruction, result);
}

// ---- The module --------------------------------------------------------------------------------

// C's `void f();` declares a function of unknown parameters as `(...)`, and is no evidence.
static bool is_variadic(Program *program, Value function) {
  return LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) && !is_kernel(function) &&
         (!LLVMIsDeclaration(function) || LLVMCountParams(function)) &&
         classify(program->callees, function)->kind == CALLEE_FUNCTION;
}

static bool needs_buffer(const Map *variadic, Value call) {
  if (!as_call(call) || !LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call)))
    return false;
  Value callee = called_function(call);
  return callee ? map_get(variadic, KEY(callee)).number
                : !LLVMIsAInlineAsm(LLVMGetCalledValue(call));
}

static void lower_variadics_of(Program *program, Values functions) {
  Ir *ir = program->ir;
  const ListForm *form = &forms[program->architecture->list];
  Map variadic = {0};
  FOR_EACH (function, &functions) {
    fitting_calls(ir, *function);
    Type type = LLVMGlobalGetValueType(*function);
    Types types = parameter_types(ir->scratch, type);
    PUSH(ir->scratch, &types, pointer_type(ir, SPACE_PRIVATE));
    type = LLVMFunctionType(LLVMGetReturnType(type), types.items, (unsigned)types.count, false);
    map_add(ir->arena, &variadic,
            KEY(retype_function(ir, *function, type, (unsigned)types.count - 1)));
  }
  FOR_EACH_FUNCTION (function, ir->module) {
    Values instructions = instructions_of(ir->scratch, function);
    FOR_EACH (instruction, &instructions) {
      if (needs_buffer(&variadic, *instruction))
        pass_buffer(ir, form, *instruction);
      else
        lower_list_operation(program, form, *instruction);
    }
    arena_reset(ir->scratch);
  }
}

// A function that only takes a va_list may be the one that reads it, but not in OpenCL C.
void lower_variadics(Program *program) {
  Values functions = {0};
  FOR_EACH_FUNCTION (function, program->ir->module) {
    program->has_variadic_code |= slice_starts_with(name_of(function), "llvm.va_");
    if (is_variadic(program, function))
      PUSH(program->ir->arena, &functions, function);
  }
  if (!functions.count && !program->has_variadic_code)
    return;
  input_load_all(program->input);
  lower_variadics_of(program, functions);
}
