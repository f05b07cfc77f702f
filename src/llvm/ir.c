#include "llvm/ir.h"

#include <llvm-c/Comdat.h>

static const char *const attribute_names[ATTRIBUTE_COUNT] = {
    [ATTRIBUTE_ALIGN] = "align",
    [ATTRIBUTE_ALWAYS_INLINE] = "alwaysinline",
    [ATTRIBUTE_BY_REFERENCE] = "byref",
    [ATTRIBUTE_BY_VALUE] = "byval",
    [ATTRIBUTE_CAPTURES] = "captures",
    [ATTRIBUTE_CONVERGENT] = "convergent",
    [ATTRIBUTE_DEREFERENCEABLE] = "dereferenceable",
    [ATTRIBUTE_MEMORY] = "memory",
    [ATTRIBUTE_NO_ALIAS] = "noalias",
    [ATTRIBUTE_NO_CAPTURE] = "nocapture",
    [ATTRIBUTE_NO_INLINE] = "noinline",
    [ATTRIBUTE_NO_UNDEF] = "noundef",
    [ATTRIBUTE_NO_UNWIND] = "nounwind",
    [ATTRIBUTE_OPTIMIZE_NONE] = "optnone",
    [ATTRIBUTE_READ_NONE] = "readnone",
    [ATTRIBUTE_READ_ONLY] = "readonly",
    [ATTRIBUTE_SIGN_EXTEND] = "signext",
    [ATTRIBUTE_STRUCT_RETURN] = "sret",
    [ATTRIBUTE_WILL_RETURN] = "willreturn",
    [ATTRIBUTE_ZERO_EXTEND] = "zeroext",
};

static void dispose_builder(void *builder) {
  LLVMDisposeBuilder(builder);
}

static void dispose_message(void *message) {
  LLVMDisposeMessage(message);
}

void ir_init(Ir *ir, Job *job, LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  *ir = (Ir){.job = job,
             .arena = &job->arena,
             .scratch = &job->scratch,
             .context = context,
             .module = module,
             .layout = LLVMGetModuleDataLayout(module),
             .builder = LLVMCreateBuilderInContext(context),
             .i1 = LLVMInt1TypeInContext(context),
             .i8 = LLVMInt8TypeInContext(context),
             .i16 = LLVMInt16TypeInContext(context),
             .i32 = LLVMInt32TypeInContext(context),
             .i64 = LLVMInt64TypeInContext(context),
             .f32 = LLVMFloatTypeInContext(context),
             .f64 = LLVMDoubleTypeInContext(context),
             .void_type = LLVMVoidTypeInContext(context)};
  job_defer(job, dispose_builder, ir->builder);
  ir->size_type = LLVMIntPtrTypeInContext(context, ir->layout);
  ir->metadata_kinds = NEW(ir->arena, KindNames);
  ir_read_metadata_kinds(ir);
  for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
    ir->attribute_kinds[i] =
        LLVMGetEnumAttributeKindForName(attribute_names[i], strlen(attribute_names[i]));
}

void ir_read_metadata_kinds(const Ir *ir) {
  enum { USUAL_COUNT = 96 };
  KindNames *kinds = ir->metadata_kinds;
  size_t count = USUAL_COUNT;
  do {
    kinds->count = 0;
    RESERVE(ir->arena, kinds, count);
    kinds->count = count = accessor_metadata_kinds(ir->context, kinds->items, kinds->capacity);
  } while (count > kinds->capacity);
}

void ir_set_layout(Ir *ir, const char *layout) {
  LLVMSetDataLayout(ir->module, layout);
  ir->size_type = LLVMIntPtrTypeInContext(ir->context, ir->layout);
}

const char *standard_layout(unsigned pointer_bits) {
#define VECTORS "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
  return pointer_bits == 64 ? "e-i64:64-" VECTORS "-G1" : "e-p:32:32-i64:64-" VECTORS "-G1";
}

const char *job_own_message(Job *job, char *message) {
  if (message)
    job_defer(job, dispose_message, message);
  return message;
}

const char *ir_type_text(Ir *ir, Type type) {
  return job_own_message(ir->job, LLVMPrintTypeToString(type));
}

void ir_locate(Ir *ir, Value value) {
  ir->function = LLVMIsAInstruction(value) ? function_around(value) : NULL;
  ir->at = value;
}

const char *ir_function_name(const Ir *ir) {
  return ir->function ? name_of(ir->function).start : NULL;
}

void ir_check_depth(Ir *ir, unsigned depth) {
  if (depth > DEEPEST_NESTING)
    ir_refuse(ir, "a type or constant nests deeper than the limit of %d levels", DEEPEST_NESTING);
}

static unsigned float_bits(Type type) {
  static const uint8_t bits[] = {
      [LLVMHalfTypeKind] = 16,     [LLVMBFloatTypeKind] = 16, [LLVMFloatTypeKind] = 32,
      [LLVMDoubleTypeKind] = 64,   [LLVMFP128TypeKind] = 128, [LLVMPPC_FP128TypeKind] = 128,
      [LLVMX86_FP80TypeKind] = 80,
  };
  LLVMTypeKind kind = type_kind(type);
  return kind < COUNT_OF(bits) ? bits[kind] : 0;
}

bool is_float(Type type) {
  return float_bits(type) != 0;
}

unsigned lane_bits(const Ir *ir, Type type) {
  Type lane = lane_type(type);
  if (is_pointer(lane))
    lane = ir->size_type;
  return is_integer(lane) ? LLVMGetIntTypeWidth(lane) : float_bits(lane);
}

Type integer_like(const Ir *ir, Type type) {
  return shaped_like(type, integer_type(ir, lane_bits(ir, type)));
}

uint64_t member_count(Type type) {
  if (is_struct(type))
    return LLVMCountStructElementTypes(type);
  return is_vector(type) ? LLVMGetVectorSize(type) : LLVMGetArrayLength2(type);
}

Type member_type(Type type, uint64_t index) {
  return is_struct(type) ? LLVMStructGetTypeAtIndex(type, (unsigned)index)
                         : LLVMGetElementType(type);
}

uint64_t member_offset(const Ir *ir, Type type, uint64_t index) {
  return is_struct(type) ? LLVMOffsetOfElement(ir->layout, type, (unsigned)index)
                         : index * allocated_size(ir, LLVMGetElementType(type));
}

Types parameter_types(Arena *arena, Type function_type) {
  size_t count = LLVMCountParamTypes(function_type);
  Types types = {NEW_ARRAY(arena, Type, count), count, count};
  LLVMGetParamTypes(function_type, types.items);
  return types;
}

LLVMOpcode opcode_of(Value value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : instruction_opcode(value);
}

bool constant_number(Value value, uint64_t *number) {
  if (!value || !as_constant_int(value) || !is_integer(type_of(value)))
    return false;
  const uint64_t *words = accessor_integer_words(value);
  for (unsigned i = 1; i * 64 < LLVMGetIntTypeWidth(type_of(value)); i++)
    if (words[i])
      return false;
  *number = words[0];
  return true;
}

Value called_function(Value call) {
  return LLVMIsAFunction(LLVMGetCalledValue(call));
}

Slice intrinsic_name(Value function) {
  Slice name = {"", 0};
  unsigned id = function ? LLVMGetIntrinsicID(function) : 0;
  if (id)
    name.start = accessor_intrinsic_name(id, &name.length);
  slice_take(&name, "llvm.");
  return name;
}

bool calls_intrinsic(Value instruction, const char *name) {
  Value function = as_call(instruction) ? called_function(instruction) : NULL;
  return function && LLVMGetIntrinsicID(function) && slice_is(intrinsic_name(function), name);
}

Type unwrapped(Type type) {
  for (unsigned depth = 0; depth < DEEPEST_NESTING && is_struct(type) && member_count(type) == 1;
       depth++)
    type = member_type(type, 0);
  return type;
}

bool is_launch_memory(Value variable) {
  Type type = unwrapped(LLVMGlobalGetValueType(variable));
  return address_space(variable) == SPACE_LOCAL && is_kind(type, LLVMArrayTypeKind) &&
         !member_count(type);
}

void make_declaration(Value function) {
  accessor_drop_body(function);
  LLVMSetLinkage(function, LLVMExternalLinkage);
  LLVMSetComdat(function, NULL);
}

bool has_local_linkage(Value global) {
  LLVMLinkage linkage = LLVMGetLinkage(global);
  return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

Value strip_pointer_casts(Value pointer) {
  while (opcode_of(pointer) == LLVMAddrSpaceCast || opcode_of(pointer) == LLVMBitCast)
    pointer = operand(pointer, 0);
  return pointer;
}

Values operands_of(Arena *arena, Value user, unsigned count) {
  Values values = {NEW_ARRAY(arena, Value, count), count, count};
  for (unsigned i = 0; i < count; i++)
    values.items[i] = operand(user, i);
  return values;
}

LLVMAttributeRef function_attribute(const Ir *ir, Value function, unsigned index, Attribute which) {
  unsigned kind = ir->attribute_kinds[which];
  return kind ? LLVMGetEnumAttributeAtIndex(function, index, kind) : NULL;
}

LLVMAttributeRef call_attribute(const Ir *ir, Value call, unsigned index, Attribute which) {
  unsigned kind = ir->attribute_kinds[which];
  LLVMAttributeRef own = kind ? LLVMGetCallSiteEnumAttribute(call, index, kind) : NULL;
  Value callee = called_function(call);
  return own || !callee ? own : function_attribute(ir, callee, index, which);
}

void add_attribute(const Ir *ir, Value function, unsigned index, Attribute which, uint64_t value) {
  LLVMAddAttributeAtIndex(function, index,
                          LLVMCreateEnumAttribute(ir->context, ir->attribute_kinds[which], value));
}

void add_type_attribute(const Ir *ir, Value function, unsigned index, Attribute which, Type type) {
  LLVMAddAttributeAtIndex(function, index,
                          LLVMCreateTypeAttribute(ir->context, ir->attribute_kinds[which], type));
}

unsigned argument_alignment(const Ir *ir, Value call, unsigned index) {
  LLVMAttributeRef alignment = call_attribute(ir, call, index + 1, ATTRIBUTE_ALIGN);
  return alignment ? (unsigned)MIN(LLVMGetEnumAttributeValue(alignment), 1U << 31) : 1;
}

Value first_code(Value function) {
  Value first = first_instruction(function);
  while (as_alloca(first))
    first = next_in_block(first);
  return first;
}

Values users_of(Arena *arena, Value value) {
  Values users = {0};
  Map seen = {0};
  FOR_EACH_USE (use, value)
    if (map_add(arena, &seen, KEY(LLVMGetUser(use))))
      PUSH(arena, &users, LLVMGetUser(use));
  return users;
}

Values calls_of(Arena *arena, Value function) {
  Values calls = {0};
  FOR_EACH_USE (use, function) {
    Value call = as_call(LLVMGetUser(use));
    // The callee is the last operand, and may be an argument too.
    if (call && LLVMGetOperandUse(call, operand_count(call) - 1) == use)
      PUSH(arena, &calls, call);
  }
  return calls;
}

Values instructions_of(Arena *arena, Value function) {
  Values instructions = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      PUSH(arena, &instructions, instruction);
  return instructions;
}

Values parameters_of(Arena *arena, Value function) {
  size_t count = LLVMCountParams(function);
  Values values = {NEW_ARRAY(arena, Value, count), count, count};
  LLVMGetParams(function, values.items);
  return values;
}

FloatFormat float_format(const Ir *ir, Type type) {
  unsigned width = lane_bits(ir, type), bits = MAX(width, 16U); // no float is narrower
  unsigned exponent = bits == 64 ? 11 : is_kind(lane_type(type), LLVMHalfTypeKind) ? 5 : 8;
  unsigned fraction = bits - 1 - exponent;
  uint64_t sign = UINT64_C(1) << (bits - 1), fraction_mask = (UINT64_C(1) << fraction) - 1;
  return (FloatFormat){.fraction_bits = fraction,
                       .exponent_bits = exponent,
                       .bias = (UINT64_C(1) << (exponent - 1)) - 1,
                       .fraction_mask = fraction_mask,
                       .infinity = sign - 1 - fraction_mask,
                       .sign = sign};
}
