// Brings functions over from libclc's bitcode, which is opened on first use in the module's
// context. Only the bodies that are reached are read. They become internal functions at the
// module's end, which the walk then legalizes, and no name in the module is looked up or taken.
#include "embedded_libclc.h"
#include "legalize/opencl/arithmetic.h"
#include "link/reach.h"
#include "llvm/signature.h"

// libclc keeps even `fabs` out of line. A body of up to this many instructions is inlined.
enum { LONGEST_INLINED = 12, MOST_INLINED_CALLS = 4096 };

typedef struct Libclc {
  Legalizer *legalizer;
  Ir *ir;
  const char *name; // for errors
  LLVMMemoryBufferRef file;
  LLVMModuleRef module;
  Map counterparts; // in our module, of the library's globals
  Reach reach;      // what has been read and verified
  Values pending;   // our functions whose bodies still refer to the library
} Libclc;

// After an error our module may still refer to it.
static void close_library(void *argument) {
  Libclc *library = argument;
  if (library->module) {
    FOR_EACH_FUNCTION (function, library->module)
      LLVMReplaceAllUsesWith(function, LLVMGetPoison(type_of(function)));
    FOR_EACH_GLOBAL (variable, library->module)
      LLVMReplaceAllUsesWith(variable, LLVMGetPoison(type_of(variable)));
    LLVMDisposeModule(library->module);
  }
  if (library->file)
    LLVMDisposeMemoryBuffer(library->file);
}

static _Noreturn void refuse_library(const Libclc *library, const char *reason) {
  ir_refuse(library->ir,
            "%s can't serve as libclc (%s); name a clspv64--.bc from LLVM %d with --libclc",
            library->name, reason, LLVM_VERSION_MAJOR);
}

static void check(const Libclc *library, char *message) {
  if (message)
    refuse_library(library, verifier_summary(library->ir->job, message));
}

static Slice library_bytes(Libclc *library, const char *wanted) {
  const char *path = library->legalizer->options->libclc;
  library->name = *path ? path : "the built-in copy";
  if (!*path && sizeof embedded_libclc == 1)
    ir_refuse(library->ir,
              "%s needs libclc, which this build lacks; name its clspv64--.bc with --libclc",
              wanted);
  if (!*path)
    return (Slice){embedded_libclc, sizeof embedded_libclc - 1};
  char *message = NULL;
  LLVMCreateMemoryBufferWithContentsOfFile(path, &library->file, &message);
  check(library, message);
  return (Slice){LLVMGetBufferStart(library->file), LLVMGetBufferSize(library->file)};
}

static Libclc *open_library(Legalizer *legalizer, const char *wanted) {
  Ir *ir = legalizer->ir;
  Libclc *library = NEW(ir->arena, Libclc);
  *library = (Libclc){legalizer, ir};
  job_defer(ir->job, close_library, library);
  Slice bytes = library_bytes(library, wanted);
  if (!is_bitcode(bytes))
    refuse_library(library, "it isn't bitcode");
  if (producer_version(ir->job, bytes) > LLVM_VERSION_MAJOR)
    refuse_library(library, "it comes from a newer LLVM");
  size_t count;
  check(library,
        accessor_open_bitcode(ir->context, bytes.start, bytes.length, 0, &count, &library->module));
  return library;
}

static bool is_in_library(const Libclc *library, Value value) {
  return value && LLVMIsAGlobalValue(value) && LLVMGetGlobalParent(value) == library->module;
}

// All that it reaches comes first, since the verifier minds a use from another module.
static void read_bodies(Libclc *library, Value function) {
  Arena *arena = library->ir->arena;
  add_reached(arena, &library->reach, function);
  for (Value global; (global = next_reached(arena, &library->reach));) {
    if (LLVMIsAFunction(global) && !LLVMIsDeclaration(global)) {
      check(library, accessor_load_function(global));
      accessor_strip_debug_information(global);
      check(library, accessor_verify_function(global));
    }
    follow_references(arena, &library->reach, global);
  }
}

// ---- Fused sums --------------------------------------------------------------------------------

// The upper half of the digits, rounded, so that the rest has no more.
static Value upper_digits(Ir *ir, Value value) {
  uint64_t last = UINT64_C(1) << (float_format(ir, type_of(value)).fraction_bits + 2) / 2;
  Value bits = build_with(ir, LLVMAdd, build_bits(ir, value), last / 2);
  return build_bitcast(ir, build_with(ir, LLVMAnd, bits, -last), type_of(value));
}

// Dekker's product and Knuth's sum give the errors of both roundings. Where those aren't numbers,
// or are zero and might change a zero's sign, the plain result stands.
static void define_close_fma(Ir *ir, Value function, const void *data) {
  (void)data;
  Value x = LLVMGetParam(function, 0), y = LLVMGetParam(function, 1), z = LLVMGetParam(function, 2);
  Value halves[2][2], product = build(ir, LLVMFMul, x, y);
  for (unsigned i = 0; i < 2; i++) {
    halves[i][0] = upper_digits(ir, LLVMGetParam(function, i));
    halves[i][1] = build(ir, LLVMFSub, LLVMGetParam(function, i), halves[i][0]);
  }
  Value error = LLVMBuildFNeg(ir->builder, product, "");
  for (unsigned i = 0; i < 4; i++)
    error = build(ir, LLVMFAdd, error, build(ir, LLVMFMul, halves[0][i / 2], halves[1][i % 2]));
  Value sum = build(ir, LLVMFAdd, product, z), added = build(ir, LLVMFSub, sum, product);
  Value lost = build(ir, LLVMFSub, product, build(ir, LLVMFSub, sum, added));
  lost = build(ir, LLVMFAdd, lost, build(ir, LLVMFSub, z, added));
  error = build(ir, LLVMFAdd, error, lost);
  Value matters = build_compare_floats(ir, LLVMRealONE, error, LLVMConstNull(type_of(x)));
  build_return(ir, build_select(ir, matters, build(ir, LLVMFAdd, sum, error), sum));
}

Value build_close_fma(Legalizer *legalizer, Value x, Value y, Value z) {
  Type type = type_of(x);
  if (is_vector(type) || has_fused_instruction(legalizer) || is_emulated_float(legalizer, type))
    return build_intrinsic(legalizer->ir, "fma", VALUES(x, y, z));
  return call_helper(legalizer->ir, &legalizer->helpers, "close_fma", define_close_fma, NULL, type,
                     VALUES(x, y, z));
}

// ---- Adopting a body ---------------------------------------------------------------------------

static bool takes_pointer(Value function) {
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (is_pointer(type_of(LLVMGetParam(function, i))))
      return true;
  return false;
}

// One whose body has been moved is a declaration by now.
static bool is_inlined(const Libclc *library, Value function) {
  if (!is_in_library(library, function) || LLVMIsDeclaration(function))
    return false;
  return takes_pointer(function) ||
         instructions_of(library->ir->scratch, function).count <= LONGEST_INLINED;
}

static void inline_small_calls(Libclc *library, Value function) {
  for (size_t done = 0, before = SIZE_MAX; done != before;) {
    before = done;
    Values instructions = instructions_of(library->ir->scratch, function);
    FOR_EACH (call, &instructions) {
      if (!as_call(*call) || !is_inlined(library, called_function(*call)))
        continue;
      const char *failure =
          ++done > MOST_INLINED_CALLS ? "it is recursive" : accessor_inline(*call);
      if (failure)
        refuse_library(library, failure);
    }
  }
}

static Value adopt_function(Libclc *library, Value function) {
  Ir *ir = library->ir;
  Type type = LLVMGlobalGetValueType(function);
  Slice name = demangle(ir->scratch, name_of(function)).name;
  unsigned id = LLVMGetIntrinsicID(function);
  Value twin = id ? accessor_declare_intrinsic(ir->module, id, type) : NULL;
  if (twin)
    return twin;
  if (LLVMIsDeclaration(function))
    refuse_library(library, arena_format(ir->scratch, "it lacks %.*s", SLICE_FORMAT(name)));
  slice_take(&name, "__clc_");
  twin =
      add_internal_function(ir, arena_format(ir->scratch, "libclc.%.*s", SLICE_FORMAT(name)), type);
  move_body(twin, function);
  LLVMGlobalClearMetadata(twin);
  PUSH(ir->arena, &library->pending, twin);
  return twin;
}

// Of numbers or vectors of them, and so without an address.
static bool is_table(Value constant) {
  for (unsigned i = 0; i < operand_count(constant); i++)
    if (operand_count(operand(constant, i)) || LLVMIsAGlobalValue(operand(constant, i)))
      return false;
  return is_kind(type_of(constant), LLVMArrayTypeKind);
}

static Value adopt_table(const Libclc *library, Value variable) {
  Value numbers = LLVMIsAGlobalVariable(variable) ? LLVMGetInitializer(variable) : NULL;
  if (!numbers || !is_table(numbers) || address_space(variable) != SPACE_CONSTANT)
    refuse_library(library, "it has a variable that is no table of numbers");
  Ir *ir = library->ir;
  return add_constant_variable(ir, numbers, LLVMABIAlignmentOfType(ir->layout, type_of(numbers)));
}

static void redirect_operands(Libclc *library, Value instruction) {
  for (unsigned i = 0; i < operand_count(instruction); i++) {
    Value global = operand(instruction, i);
    if (LLVMIsAConstantExpr(global))
      refuse_library(library, "it has a constant expression");
    if (!is_in_library(library, global))
      continue;
    Value twin = map_get(&library->counterparts, KEY(global)).pointer;
    if (!twin) {
      twin =
          LLVMIsAFunction(global) ? adopt_function(library, global) : adopt_table(library, global);
      map_put(library->ir->arena, &library->counterparts, KEY(global), twin);
    }
    LLVMSetOperand(instruction, i, twin);
  }
}

// The library's indexes are widened for 64-bit pointers, and the device may lack such integers.
static void narrow_indexes(Ir *ir, Value address) {
  for (unsigned i = 1; i < operand_count(address); i++) {
    Value index = operand(address, i);
    if (as_constant_int(index))
      LLVMSetOperand(address, i, build_resize(ir, index, ir->i32, true));
    if ((!LLVMIsASExtInst(index) && !LLVMIsAZExtInst(index)) || operand_type(index, 0) != ir->i32)
      continue;
    LLVMSetOperand(address, i, operand(index, 0));
    if (!LLVMGetFirstUse(index))
      LLVMInstructionEraseFromParent(index);
  }
}

// The library leaves mul_hi to the compiler, and takes the native reciprocal of a double for exact.
static Value adapted(Libclc *library, Value instruction) {
  Ir *ir = library->ir;
  LLVMOpcode opcode = instruction_opcode(instruction);
  Value function = opcode == LLVMCall ? called_function(instruction) : NULL;
  Values arguments = operands_of(ir->scratch, instruction, data_operand_count(instruction));
  if (opcode == LLVMGetElementPtr)
    narrow_indexes(ir, instruction);
  if (opcode == LLVMFDiv)
    LLVMSetFastMathFlags(instruction, LLVMFastMathNone);
  if (function && slice_is(name_of(function), "_Z12__clc_mul_hijj"))
    return build_operation(library->legalizer->callees, STD(UMul_hi), type_of(instruction),
                           arguments.items, arguments.count);
  if (!slice_is(intrinsic_name(function), "fma"))
    return NULL;
  return build_close_fma(library->legalizer, arguments.items[0], arguments.items[1],
                         arguments.items[2]);
}

static void adopt_body(Libclc *library, Value function) {
  Ir *ir = library->ir;
  inline_small_calls(library, function);
  accessor_promote_variables(function);
  FOR_EACH_BLOCK (block, function) {
    for (Value at = LLVMGetFirstInstruction(block), next; at; at = next) {
      build_before(ir, at);
      Value replacement = adapted(library, at);
      next = next_in_block(at);
      if (replacement)
        replace_instruction(ir, at, replacement);
      else
        redirect_operands(library, at);
    }
  }
}

// ---- Calls -------------------------------------------------------------------------------------

typedef struct {
  Legalizer *legalizer;
  const char *name;
  Type second;
} Request;

static Value find_function(Libclc *library, const Request *request, Values arguments, Type result) {
  Ir *ir = library->ir;
  SourceType *types = NEW_ARRAY(ir->scratch, SourceType, arguments.count);
  for (size_t i = 0; i < arguments.count; i++) {
    Type type = type_of(arguments.items[i]);
    types[i] = source_type_of(ir, is_pointer(type) ? request->second : type, true);
    types[i].is_pointer = is_pointer(type);
  }
  const char *symbol = mangle(ir->scratch, request->name, types, arguments.count, "");
  Value function = LLVMGetNamedFunction(library->module, symbol);
  if (!function || LLVMGlobalGetValueType(function) !=
                       type_of_call(ir, result, arguments.items, arguments.count))
    refuse_library(library, arena_format(ir->scratch, "it lacks %s", symbol));
  read_bodies(library, function);
  return function;
}

// The second result's variable is the entry's own, so that no function has to take a pointer.
static void define_entry(Ir *ir, Value function, const void *data) {
  const Request *request = data;
  Legalizer *legalizer = request->legalizer;
  if (!legalizer->libclc)
    legalizer->libclc = open_library(legalizer, request->name);
  Libclc *library = legalizer->libclc;
  Values arguments = parameters_of(ir->scratch, function);
  if (request->second)
    PUSH(ir->scratch, &arguments, LLVMBuildAlloca(ir->builder, request->second, ""));
  Value callee = find_function(library, request, arguments, type_of(arguments.items[0]));
  Value result = build_call(ir, callee, arguments.items, arguments.count);
  if (request->second)
    result =
        build_pair(ir, result, LLVMBuildLoad2(ir->builder, request->second, LAST(&arguments), ""));
  build_return(ir, result);
  for (adopt_body(library, function); library->pending.count;)
    adopt_body(library, POP(&library->pending));
}

Value call_libclc(Legalizer *legalizer, const char *name, Type second, const Value *arguments,
                  size_t count) {
  Ir *ir = legalizer->ir;
  Type result = type_of(arguments[0]);
  if (second)
    result = LLVMStructTypeInContext(ir->context, TYPES(result, second), false);
  return call_helper(ir, &legalizer->helpers, arena_format(ir->scratch, "libclc.%s", name),
                     define_entry, &(Request){legalizer, name, second}, result, arguments, count);
}
