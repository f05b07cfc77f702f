// UserSemantic on variables and functions, and FPGA registers, as LLVM's annotations.
#include "lift/budget.h"
#include "lift/decorations.h"
#include "lift/globals.h"
#include "lift/handlers.h"
#include "mapping/decorations/decorations.h"

enum { SUBJECT, TEXT, FILE_NAME, LINE, ARGUMENTS, FIELD_COUNT };

// The variable has no name, so that it can't take one that the module needs.
static Value text_variable(Lifter *lifter, Slice text) {
  const Ir *ir = lifter->ir;
  Value characters = LLVMConstStringInContext2(ir->context, text.start, text.length, false);
  MapValue *place = map_place(ir->arena, &lifter->annotation_texts, KEY(characters));
  if (!place->pointer) {
    Value variable = place->pointer =
        LLVMAddGlobalInAddressSpace(ir->module, type_of(characters), "", SPACE_GLOBAL);
    LLVMSetInitializer(variable, characters);
    LLVMSetGlobalConstant(variable, true);
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(variable, LLVMGlobalUnnamedAddr);
    LLVMSetSection(variable, ANNOTATION_SECTION);
  }
  return place->pointer;
}

static void fill_fields(Lifter *lifter, Value subject, Slice text, Value fields[FIELD_COUNT]) {
  fields[SUBJECT] = subject;
  fields[TEXT] = text_variable(lifter, text);
  fields[FILE_NAME] = fields[ARGUMENTS] = LLVMConstNull(type_of(fields[TEXT]));
  fields[LINE] = constant_i32(lifter->ir, 0);
}

static Value build_annotation(Lifter *lifter, const char *intrinsic, Value subject, Slice text) {
  Value fields[FIELD_COUNT];
  fill_fields(lifter, subject, text, fields);
  return build_overloaded(lifter->ir, intrinsic, TYPES(type_of(subject), type_of(fields[TEXT])),
                          fields, is_integer(type_of(subject)) ? ARGUMENTS : FIELD_COUNT);
}

bool annotate_with(Lifter *lifter, Value holder, Slice text) {
  Ir *ir = lifter->ir;
  if (as_alloca(holder)) {
    build_annotation(lifter, "var.annotation", holder, text);
  } else if (LLVMIsAGlobalValue(holder)) {
    Value fields[FIELD_COUNT];
    spend(lifter, name_of(holder).length / PARTS_PER_WORK);
    fill_fields(lifter, LLVMConstPointerCast(holder, pointer_type(ir, SPACE_GENERIC)), text,
                fields);
    PUSH(ir->arena, &lifter->global_annotations,
         LLVMConstStructInContext(ir->context, fields, FIELD_COUNT, false));
  }
  return as_alloca(holder) || LLVMIsAGlobalValue(holder);
}

void finish_annotations(Lifter *lifter) {
  Value table = add_appending_array(lifter->ir, GLOBAL_ANNOTATIONS, lifter->global_annotations);
  if (table)
    LLVMSetSection(table, ANNOTATION_SECTION);
}

// Only integers and pointers can be annotated; any other value goes through a builtin.
Value lift_register(Lifter *lifter) {
  SpvOp type = result_type(lifter)->opcode;
  if (type != SpvOpTypeInt && type != SpvOpTypePointer)
    return lift_operation(lifter);
  return build_annotation(lifter, type == SpvOpTypeInt ? "annotation" : "ptr.annotation",
                          typed_at(lifter, 0, result_type(lifter)->llvm),
                          slice_of(REGISTER_ANNOTATION));
}
