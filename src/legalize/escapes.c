// Whether a function's address can pass to or from another module. This is Steensgaard's points-to
// analysis ("Points-to Analysis in Almost Linear Time"): each value has the class of what it may
// point to, a class has one for its contents, and every flow merges two classes. Fields aren't told
// apart, but pointers are told from integers, so that a size doesn't take its object with it.
#include "legalize/legalizer.h"

enum { POINTERS, INTEGERS, CONTENT_KINDS };

typedef struct Class {
  struct Class *parent;
  struct Class *contents[CONTENT_KINDS]; // of a function, its parameters and result
} Class;

typedef struct {
  Legalizer *legalizer;
  Ir *ir;
  Map classes;
  Class *foreign;
  Values constants; // that have a class, and whose operands have yet to be related to it
  Values suspects;  // indirect calls, and the functions whose address is taken
} Analysis;

static Class *root_of(Class *class) {
  for (; class->parent; class = class->parent)
    if (class->parent->parent)
      class->parent = class->parent->parent;
  return class;
}

// Either may be NULL, for a value that holds no address.
static void merge(Analysis *analysis, Class *first, Class *second) {
  VECTOR(Class *) pairs = {0};
  for (; first && second; first = pairs.count ? POP(&pairs) : NULL) {
    Class *kept = root_of(first), *joined = root_of(second);
    for (int kind = 0; kept != joined && kind < CONTENT_KINDS; kind++) {
      joined->parent = kept;
      if (!kept->contents[kind]) {
        kept->contents[kind] = joined->contents[kind];
      } else if (joined->contents[kind]) {
        PUSH(analysis->ir->scratch, &pairs, kept->contents[kind]);
        PUSH(analysis->ir->scratch, &pairs, joined->contents[kind]);
      }
    }
    second = pairs.count ? POP(&pairs) : NULL;
  }
}

static bool may_hold_address(const Ir *ir, Type type) {
  return is_aggregate(type) ||
         (!is_float(lane_type(type)) &&
          lane_bits(ir, type) * lane_count(type) >= lane_bits(ir, ir->size_type));
}

static Class *class_under(Analysis *analysis, const void *key) {
  MapValue *known = map_place(analysis->ir->scratch, &analysis->classes, KEY(key));
  if (!known->pointer)
    known->pointer = NEW(analysis->ir->scratch, Class);
  return known->pointer;
}

static Class *class_of(Analysis *analysis, Value value) {
  bool is_compound = LLVMIsConstant(value) && !LLVMIsAGlobalValue(value);
  if (!may_hold_address(analysis->ir, LLVMTypeOf(value)) || (is_compound && !operand_count(value)))
    return NULL;
  if (is_compound && !map_get(&analysis->classes, KEY(value)).pointer)
    PUSH(analysis->ir->scratch, &analysis->constants, value);
  return class_under(analysis, value);
}

static Class *result_of(Analysis *analysis, Value function) {
  return may_hold_address(analysis->ir, LLVMGetReturnType(LLVMGlobalGetValueType(function)))
             ? class_under(analysis, LLVMGetEntryBasicBlock(function))
             : NULL;
}

static Class *contents_of(Analysis *analysis, Value pointer, int kind) {
  Class *class = class_of(analysis, pointer);
  if (!class)
    return NULL;
  class = root_of(class);
  if (!class->contents[kind])
    class->contents[kind] = NEW(analysis->ir->scratch, Class);
  return class->contents[kind];
}

static void relate_access(Analysis *analysis, Value pointer, Value value) {
  int kind = is_integer(lane_type(LLVMTypeOf(value))) ? INTEGERS : POINTERS;
  merge(analysis, class_of(analysis, value), contents_of(analysis, pointer, kind));
}

static void relate_copy(Analysis *analysis, Value target, Value source) {
  for (int kind = 0; kind < CONTENT_KINDS; kind++)
    merge(analysis, contents_of(analysis, target, kind), contents_of(analysis, source, kind));
}

static void relate_operands(Analysis *analysis, Value user, unsigned count, Class *class) {
  for (unsigned i = 0; i < count; i++)
    merge(analysis, class, class_of(analysis, operand(user, i)));
}

static void relate_call(Analysis *analysis, Value call) {
  Value function = called_function(call), callee = LLVMGetCalledValue(call);
  unsigned count = LLVMGetNumArgOperands(call);
  if (function && classify(analysis->legalizer->callees, function)->kind != CALLEE_FUNCTION) {
    if (LLVMIsAMemIntrinsic(call) && !LLVMIsAMemSetInst(call))
      relate_copy(analysis, operand(call, 0), operand(call, 1));
    else if (is_pointer(LLVMTypeOf(call)) && count)
      relate_operands(analysis, call, 1, class_of(analysis, call));
  } else if (function && !LLVMIsDeclaration(function)) {
    merge(analysis, class_of(analysis, call), result_of(analysis, function));
    for (unsigned i = 0; i < MIN(count, LLVMCountParams(function)); i++)
      merge(analysis, class_of(analysis, operand(call, i)),
            class_of(analysis, LLVMGetParam(function, i)));
  } else {
    Class *passed = function ? analysis->foreign : contents_of(analysis, callee, POINTERS);
    merge(analysis, passed, class_of(analysis, call));
    relate_operands(analysis, call, count, passed);
    if (!function && !LLVMIsAInlineAsm(callee))
      PUSH(analysis->ir->scratch, &analysis->suspects, call);
  }
}

// An instruction or a constant.
static void relate(Analysis *analysis, Value value) {
  switch (opcode_of(value)) {
  case LLVMLoad:
    relate_access(analysis, operand(value, 0), value);
    break;
  case LLVMStore: // of a load, it is how the optimizer copies a few bytes of any type
    relate_access(analysis, operand(value, 1), operand(value, 0));
    if (LLVMIsALoadInst(operand(value, 0)) && class_of(analysis, operand(value, 0)))
      merge(analysis, contents_of(analysis, operand(value, 1), POINTERS),
            contents_of(analysis, operand(operand(value, 0), 0), POINTERS));
    break;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    relate_access(analysis, operand(value, 0), operand(value, operand_count(value) - 1));
    relate_access(analysis, operand(value, 0), value);
    break;
  case LLVMCall:
    relate_call(analysis, value);
    break;
  case LLVMRet:
    relate_operands(analysis, value, operand_count(value),
                    result_of(analysis, function_around(value)));
    break;
  case LLVMGetElementPtr:
  case LLVMAlloca:
    relate_operands(analysis, value, !LLVMIsAAllocaInst(value), class_of(analysis, value));
    break;
  case LLVMSub: // the distance between two addresses is none
    relate_operands(analysis, value, opcode_of(operand(value, 1)) != LLVMPtrToInt,
                    class_of(analysis, value));
    break;
  default:
    if (class_of(analysis, value))
      relate_operands(analysis, value, operand_count(value), class_of(analysis, value));
  }
}

static void relate_initializer(Analysis *analysis, Value global) {
  Values pending = {0};
  Map seen = {0};
  PUSH(analysis->ir->scratch, &pending, LLVMGetInitializer(global));
  while (pending.count) {
    Value constant = POP(&pending);
    if (!is_aggregate(LLVMTypeOf(constant)))
      relate_access(analysis, global, constant);
    else if (map_add(analysis->ir->scratch, &seen, KEY(constant)))
      for (unsigned i = 0; i < operand_count(constant); i++)
        PUSH(analysis->ir->scratch, &pending, operand(constant, i));
  }
}

static void relate_signature(Analysis *analysis, Value function, Class *class) {
  if (LLVMIsDeclaration(function)) {
    merge(analysis, class, analysis->foreign);
    return;
  }
  merge(analysis, class, result_of(analysis, function));
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    merge(analysis, class, class_of(analysis, LLVMGetParam(function, i)));
}

static void relate_function(Analysis *analysis, Value function) {
  if (is_address_taken(function)) {
    relate_signature(analysis, function, contents_of(analysis, function, POINTERS));
    PUSH(analysis->ir->scratch, &analysis->suspects, function);
  }
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      relate(analysis, instruction);
}

Value find_crossing_address(Legalizer *legalizer, Values boundary) {
  Ir *ir = legalizer->ir;
  Analysis analysis = {legalizer, ir, .foreign = NEW(ir->scratch, Class)};
  *analysis.foreign = (Class){NULL, {analysis.foreign, analysis.foreign}};
  FOR_EACH (symbol, &boundary) {
    if (LLVMIsAFunction(*symbol))
      relate_signature(&analysis, *symbol, analysis.foreign);
    else
      merge(&analysis, class_of(&analysis, *symbol), analysis.foreign);
  }
  FOR_EACH_GLOBAL (global, ir->module)
    if (LLVMGetInitializer(global) && !slice_starts_with(name_of(global), "llvm."))
      relate_initializer(&analysis, global);
  FOR_EACH_FUNCTION (function, ir->module)
    relate_function(&analysis, function);
  while (analysis.constants.count)
    relate(&analysis, POP(&analysis.constants));
  FOR_EACH (suspect, &analysis.suspects) {
    Class *address =
        class_of(&analysis, LLVMIsAFunction(*suspect) ? *suspect : LLVMGetCalledValue(*suspect));
    if (address && root_of(address) == root_of(analysis.foreign))
      return *suspect;
  }
  return NULL;
}
