// Variables whose type or initializer is illegal become packed runs of bytes and addresses, with
// everything at the offset that it had.
#include "legalize/legalizer.h"
#include "mapping/decorations/decorations.h"
#include "llvm/signature.h"

enum { LONGEST_RUN = 32768, SHORTEST_GAP = 64, MOST_PIECES = 4096 };

typedef struct {
  Legalizer *legalizer;
  Values pieces;
  Text run;     // bytes that aren't a piece yet
  uint64_t end; // the offset after those
} Flattening;

static void end_run(Flattening *flat) {
  Ir *ir = flat->legalizer->ir;
  for (size_t at = 0; at < flat->run.count; at += LONGEST_RUN)
    PUSH(ir->scratch, &flat->pieces,
         LLVMConstStringInContext2(ir->context, flat->run.items + at,
                                   MIN(flat->run.count - at, (size_t)LONGEST_RUN), true));
  flat->run.count = 0;
}

static void add_piece(Flattening *flat, Value piece) {
  end_run(flat);
  PUSH(flat->legalizer->ir->scratch, &flat->pieces, piece);
  flat->end += allocated_size(flat->legalizer->ir, type_of(piece));
}

static void add_bytes(Flattening *flat, const void *bytes, size_t size) {
  text_append(flat->legalizer->ir->scratch, &flat->run, bytes, size);
  flat->end += size;
}

static void pad_to(Flattening *flat, uint64_t offset) {
  static const char zeros[SHORTEST_GAP];
  uint64_t gap = offset - flat->end;
  if (gap < SHORTEST_GAP)
    add_bytes(flat, zeros, gap);
  else
    add_piece(flat, LLVMConstNull(LLVMArrayType2(flat->legalizer->ir->i8, gap)));
}

// The builder only folds here. needs_lowering has bounded the depth.
Value legal_expression(Legalizer *legalizer, Value constant) {
  Ir *ir = legalizer->ir;
  if (!needs_lowering(legalizer, constant))
    return constant;
  if (LLVMIsAFunction(constant))
    return build_constant(legalizer, constant);
  Value number = cast_function_number(legalizer, constant);
  if (number)
    return number;
  LLVMOpcode opcode = opcode_of(constant);
  Value first = legal_expression(legalizer, operand(constant, 0));
  Type type = type_of(constant);
  if (opcode == LLVMGetElementPtr && is_pointer(type) && has_constant_indexes(constant))
    return build_offset(ir, first, build_address_offset(ir, constant));
  if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMXor)
    return LLVMBuildBinOp(ir->builder, opcode, first,
                          legal_expression(legalizer, operand(constant, 1)), "");
  if (operand_count(constant) > 1 || (illegalities_of(legalizer, type) && type != ir->size_type))
    ir_refuse(ir, "SPIR-V can't compute this initializer from an address");
  return LLVMBuildCast(ir->builder, opcode, first, type, "");
}

static void put_bits(Value number, unsigned bits, uint8_t *bytes, uint64_t at) {
  const uint64_t *words = accessor_integer_words(number);
  for (unsigned bit = 0; bit < bits; bit++)
    bytes[(at + bit) / 8] |= (uint8_t)((words[bit / 64] >> bit % 64 & 1) << (at + bit) % 8);
}

// Lanes lie bit against bit, whatever their width.
static void add_numbers(Flattening *flat, Value constant) {
  Ir *ir = flat->legalizer->ir;
  Type type = type_of(constant);
  uint64_t size = LLVMStoreSizeOfType(ir->layout, type);
  uint8_t *bytes = arena_allocate(ir->scratch, size, 1);
  for (unsigned i = 0; i < lane_count(type); i++) {
    Value lane = is_vector(type) ? LLVMGetAggregateElement(constant, i) : constant;
    if (LLVMIsAConstantExpr(lane))
      ir_refuse(ir, "SPIR-V can't compute this initializer from an address");
    if (!LLVMIsUndef(lane))
      put_bits(build_bits(ir, lane), lane_bits(ir, type), bytes, (uint64_t)i * lane_bits(ir, type));
  }
  add_bytes(flat, bytes, size);
}

Value bytes_of_numbers(Legalizer *legalizer, Value constant) {
  Ir *ir = legalizer->ir;
  Flattening flat = {.legalizer = legalizer};
  add_numbers(&flat, constant);
  while (flat.end < allocated_size(ir, type_of(constant)))
    add_bytes(&flat, "", 1);
  return LLVMConstStringInContext2(ir->context, flat.run.items, flat.run.count, true);
}

static void flatten(Flattening *flat, Value constant, uint64_t offset) {
  Ir *ir = flat->legalizer->ir;
  Type type = type_of(constant);
  if (is_zero(constant) || LLVMIsUndef(constant))
    return;
  pad_to(flat, offset);
  if (LLVMIsAConstantDataSequential(constant)) {
    size_t size;
    const char *bytes = accessor_raw_elements(constant, &size);
    add_bytes(flat, bytes, size);
  } else if (is_pointer(type) || LLVMIsAConstantExpr(constant)) {
    add_piece(flat, legal_expression(flat->legalizer, constant));
  } else if (is_aggregate(type) || is_pointer(lane_type(type))) {
    for (unsigned i = 0; i < member_count(type); i++)
      flatten(flat, LLVMGetAggregateElement(constant, i), offset + member_offset(ir, type, i));
  } else {
    add_numbers(flat, constant);
  }
}

static Value joined(Ir *ir, Value *pieces, size_t count) {
  for (; count > MOST_PIECES; count = (count + MOST_PIECES - 1) / MOST_PIECES)
    for (size_t at = 0; at < count; at += MOST_PIECES)
      pieces[at / MOST_PIECES] = joined(ir, pieces + at, MIN(count - at, (size_t)MOST_PIECES));
  return count == 1 ? pieces[0]
                    : LLVMConstStructInContext(ir->context, pieces, (unsigned)count, true);
}

static Value flat_initializer(Legalizer *legalizer, Value initializer) {
  Type type = type_of(initializer);
  if (LLVMIsUndef(initializer))
    return LLVMGetUndef(storage_type(legalizer, type));
  Flattening flat = {.legalizer = legalizer};
  flatten(&flat, initializer, 0);
  pad_to(&flat, MAX(allocated_size(legalizer->ir, type), 1));
  end_run(&flat);
  return joined(legalizer->ir, flat.pieces.items, flat.pieces.count);
}

static void legalize_variable(Legalizer *legalizer, Value global) {
  Ir *ir = legalizer->ir;
  Type type = LLVMGlobalGetValueType(global);
  Value initializer = LLVMGetInitializer(global), linked = linked_value(legalizer, global);
  if ((!linked || type_of(linked) == type) && !illegalities_of(legalizer, type) &&
      !(initializer && needs_lowering(legalizer, initializer)))
    return;
  if (linked || initializer)
    initializer = linked ? linked : flat_initializer(legalizer, initializer);
  Value twin = LLVMAddGlobalInAddressSpace(
      ir->module, initializer ? type_of(initializer) : storage_type(legalizer, type), "",
      address_space(global));
  accessor_take_identity(twin, global);
  LLVMSetGlobalConstant(twin, LLVMIsGlobalConstant(global));
  LLVMSetInitializer(twin, LLVMIsDeclaration(global) ? NULL : initializer);
  if (!alignment_of(twin) && LLVMTypeIsSized(type))
    LLVMSetAlignment(twin, LLVMPreferredAlignmentOfType(ir->layout, type));
  LLVMReplaceAllUsesWith(global, twin);
  ir->at = NULL;
  LLVMDeleteGlobal(global);
}

// SPIR-V exports an id under one name, so an exported alias of a function becomes a function.
static void export_alias(Ir *ir, Value alias, Value function) {
  Slice name = name_of(alias);
  const char *kept = arena_copy(ir->scratch, name.start, name.length);
  LLVMSetValueName2(alias, "", 0);
  LLVMSetLinkage(define_forwarder(ir, kept, function), LLVMGetLinkage(alias));
}

// A variable has one name too, which an alias may give it if it has no other.
static void export_variable(Ir *ir, Value alias, Value target) {
  Slice name = name_of(alias);
  const char *kept = arena_copy(ir->scratch, name.start, name.length);
  if (!LLVMIsAGlobalVariable(target) || !has_local_linkage(target)) {
    ir_warn(ir, "the alias '%s' is not exported, since SPIR-V gives a variable only one name",
            kept);
    return;
  }
  LLVMSetValueName2(alias, "", 0);
  LLVMSetValueName2(target, kept, name.length);
  LLVMSetLinkage(target, LLVMGetLinkage(alias));
}

void replace_aliases(Program *program) {
  Ir *ir = program->ir;
  for (Value alias; (alias = LLVMGetFirstGlobalAlias(ir->module));) {
    Value target = LLVMAliasGetAliasee(alias);
    while (LLVMIsAGlobalAlias(target))
      target = LLVMAliasGetAliasee(target);
    if (LLVMIsAFunction(target) && !has_local_linkage(alias))
      export_alias(ir, alias, target);
    else if (!has_local_linkage(alias))
      export_variable(ir, alias, target);
    LLVMReplaceAllUsesWith(alias, target);
    accessor_erase_global(alias);
  }
  if (LLVMGetFirstGlobalIFunc(ir->module))
    ir_refuse(ir, "a device has no loader to resolve an ifunc");
}

void legalize_globals(Program *program) {
  Legalizer *legalizer = program->legalizer;
  Ir *ir = legalizer->ir;
  Values globals = {0};
  FOR_EACH_GLOBAL (global, ir->module)
    PUSH(ir->arena, &globals, global);
  FOR_EACH (global, &globals) {
    ir->at = *global;
    arena_reset(ir->scratch);
    legalizer->checked_constants = legalizer->constant_extents = (Map){0};
    Slice name = name_of(*global);
    if ((slice_is(name, "llvm.global_ctors") || slice_is(name, "llvm.global_dtors")) &&
        member_count(LLVMGlobalGetValueType(*global)))
      ir_refuse(ir, "nothing would run the constructors or destructors of global variables");
    if (!is_logical(legalizer->target, address_space(*global)) &&
        !slice_starts_with(name, "llvm.") && !builtin_variable_named(name) &&
        !(legalizer->target->takes_annotations && is_annotation_text(*global)))
      legalize_variable(legalizer, *global);
  }
  ir->at = NULL;
}
