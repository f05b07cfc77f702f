// Annotations and cache controls become lists of decorations on the values that they are about.
#include "legalize/intrinsics/expansion.h"
#include "mapping/decorations/decorations.h"

void warn_of_lost_decorations(const Ir *ir, Value instruction, Value replacement) {
  if (LLVMHasMetadata(instruction) && attached_node(ir, instruction, DECORATIONS_KEY) &&
      !(replacement && LLVMIsAInstruction(replacement) &&
        attached_node(ir, replacement, DECORATIONS_KEY)))
    ir_warn(ir, "an instruction that the target lacks loses its " DECORATIONS_KEY);
}

// What the pointer is used as, so that no conversion has to come between it and the access.
static Type accessed_type(Legalizer *legalizer, Value user, Value pointer) {
  Type type = NULL;
  Value function = as_call(user) ? called_function(user) : NULL;
  if (LLVMIsALoadInst(user) || LLVMIsAAtomicRMWInst(user))
    type = type_of(user);
  else if (LLVMIsAStoreInst(user) && operand(user, 1) == pointer)
    type = operand_type(user, 0);
  else if (LLVMIsAGetElementPtrInst(user))
    type = LLVMGetGEPSourceElementType(user);
  for (unsigned i = 0; function && !type && i < LLVMGetNumArgOperands(user); i++)
    if (operand(user, i) == pointer)
      type = callee_pointee(classify(legalizer->callees, function), i);
  return type && LLVMTypeIsSized(type) && !illegalities_of(legalizer, type) ? type
                                                                            : legalizer->ir->i8;
}

static bool has_one_use(Value value) {
  LLVMUseRef use = LLVMGetFirstUse(value);
  return use && !LLVMGetNextUse(use);
}

// One copy takes all the decorations of a use.
static Value decorated_copy(Ir *ir, Value pointer, Type pointee, Values decorations) {
  bool is_copy = LLVMIsAGetElementPtrInst(pointer) && has_one_use(pointer) &&
                 operand_count(pointer) == 2 && is_zero(operand(pointer, 1)) &&
                 attached_node(ir, pointer, DECORATIONS_KEY);
  Value copy = is_copy ? pointer : build_pointer_copy(ir, pointer, pointee);
  append_decorations(ir, copy, decorations);
  return copy;
}

// The last operand of each control is the index of the pointer among the instruction's operands.
bool move_cache_controls(Legalizer *legalizer, Value instruction) {
  Ir *ir = legalizer->ir;
  Values controls = node_operands(ir->scratch, attached_node(ir, instruction, CACHE_CONTROLS_KEY));
  if (!controls.count || LLVMIsAPHINode(instruction) || !target_writes_spirv(legalizer->target))
    return false;
  if (!target_allows(legalizer->target, EXTENSION_INTEL_cache_controls)) {
    ir_warn(ir, "cache controls are dropped, since they need a kernel and "
                "--spirv-ext=+SPV_INTEL_cache_controls");
    return false;
  }
  attach_node(ir, instruction, CACHE_CONTROLS_KEY, NULL);
  build_before(ir, instruction);
  FOR_EACH (control, &controls) {
    Values fields = node_operands(ir->scratch, *control);
    uint64_t index = node_number(fields, fields.count - 1, UINT64_MAX);
    if (fields.count != 4 || index >= data_operand_count(instruction) ||
        !is_pointer(operand_type(instruction, (unsigned)index)))
      ir_reject(ir, "a control in " CACHE_CONTROLS_KEY " must have a decoration, a level, a policy "
                    "and the index of a pointer operand");
    Value pointer = operand(instruction, (unsigned)index);
    Value decoration = make_node(ir, fields.items, fields.count - 1);
    LLVMSetOperand(instruction, (unsigned)index,
                   decorated_copy(ir, pointer, accessed_type(legalizer, instruction, pointer),
                                  (Values){&decoration, 1, 1}));
  }
  return true;
}

static bool is_about_accesses(const Ir *ir, Values decorations) {
  FOR_EACH (decoration, &decorations) {
    uint64_t number = node_number(node_operands(ir->scratch, *decoration), 0, 0);
    if ((number >= SpvDecorationBurstCoalesceALTERA && number <= SpvDecorationPrefetchALTERA) ||
        number == SpvDecorationLatencyControlLabelALTERA ||
        number == SpvDecorationLatencyControlConstraintALTERA ||
        number == SpvDecorationCacheControlLoadINTEL ||
        number == SpvDecorationCacheControlStoreINTEL)
      return true;
  }
  return false;
}

// The type that the annotated pointer is used as, behind any further annotations.
static Type annotated_type(Legalizer *legalizer, Value call) {
  enum { LONGEST_CHAIN = 16 };
  for (unsigned i = 0; i < LONGEST_CHAIN && LLVMGetFirstUse(call); i++) {
    Value user = LLVMGetUser(LLVMGetFirstUse(call));
    Value function = as_call(user) ? called_function(user) : NULL;
    if (!function || !slice_is(intrinsic_name(function), "ptr.annotation"))
      return accessed_type(legalizer, user, call);
    call = user;
  }
  return legalizer->ir->i8;
}

static Value in_register(const Use *use, Value value) {
  const Target *target = use->legalizer->target;
  if ((!target_allows(target, EXTENSION_INTEL_fpga_reg) &&
       !target_allows(target, EXTENSION_ALTERA_fpga_reg)) ||
      use->type != type_of(value) || illegalities_of(use->legalizer, use->type)) {
    ir_warn(use->ir, "the hint " REGISTER_ANNOTATION " is dropped, since it needs a type that the "
                     "target has and --spirv-ext=+SPV_INTEL_fpga_reg");
    return value;
  }
  Value held = build_opencl_operation(use->legalizer, OP(FPGARegALTERA), &value, 1);
  return held ? held : value;
}

static Value annotated(const Use *use) {
  enum { SUBJECT, TEXT, FILE_NAME, LINE, ARGUMENTS };
  Ir *ir = use->ir;
  Value subject = use->arguments[SUBJECT];
  Slice text = annotation_text(use->arguments[TEXT]);
  if (slice_is(text, REGISTER_ANNOTATION))
    return in_register(use, subject);
  Values decorations =
      annotation_decorations(ir, text, use->count > ARGUMENTS ? use->arguments[ARGUMENTS] : NULL);
  if (!decorations.count)
    return subject;
  if (!is_pointer(type_of(subject))) {
    if (LLVMIsAInstruction(subject))
      append_decorations(ir, subject, decorations);
    return subject;
  }
  Value variable = as_alloca(strip_pointer_casts(subject));
  if (variable && (use->type == ir->void_type || !is_about_accesses(ir, decorations))) {
    append_decorations(ir, variable, decorations);
    return subject;
  }
  return decorated_copy(ir, subject, annotated_type(use->legalizer, use->call), decorations);
}

Value expand_annotation(const Use *use) {
  if (!use->legalizer->target->takes_annotations)
    ir_warn(use->ir, "annotations are dropped, since only a kernel's SPIR-V can have them");
  Value value = use->legalizer->target->takes_annotations ? annotated(use) : use->arguments[0];
  return use->type == use->ir->void_type ? nothing(use->legalizer) : value;
}
