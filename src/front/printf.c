// C's printf, puts and putchar as OpenCL's printf, which wants its format and the strings for %s to
// be literals in constant memory, and has fewer length modifiers.
#include "front/front.h"
#include "front/literals.h"
#include "mapping/builtins/operations.h"

typedef struct {
  Program *program;
  Ir *ir;
  Map copies; // the variable that holds each text
} Printer;

// How the formats that a call may have use an argument.
enum { AS_STRING = 1, AS_OTHER = 2 };

// ---- Formats -----------------------------------------------------------------------------------

static Slice take_all_of(Slice *text, const char *characters) {
  Slice taken = {text->start, 0};
  while (taken.length < text->length && strchr(characters, text->start[taken.length]))
    taken.length++;
  *text = slice_from(*text, taken.length);
  return taken;
}

// The modifiers whose width C leaves to the platform follow the argument, which has that width.
static Slice opencl_modifier(const Ir *ir, Slice modifier, Value argument) {
  if (slice_index_in(modifier, "l ll j z t") < 0)
    return modifier;
  Type type = type_of(argument);
  return type == ir->i64 ? slice_of("l") : type == ir->i32 ? slice_of("") : modifier;
}

// Also notes in `uses` how each argument is printed.
static Slice opencl_format(Ir *ir, Slice format, Values arguments, uint8_t *uses) {
  Text result = {0};
  for (size_t next = 1; format.length;) {
    const char *start = format.start;
    slice_take_until(&format, '%');
    Slice options = take_all_of(&format, "-+ #0123456789.*v");
    text_append(ir->scratch, &result, start, (size_t)(format.start - start));
    for (size_t i = 0; i < options.length; i++)
      next += options.start[i] == '*';
    Slice modifier = take_all_of(&format, "hljztL");
    Slice conversion = {format.start, format.length > 0};
    format = slice_from(format, conversion.length);
    if (conversion.length && *conversion.start != '%' && next < arguments.count) {
      uses[next] |= *conversion.start == 's' && !modifier.length ? AS_STRING : AS_OTHER;
      modifier = opencl_modifier(ir, modifier, arguments.items[next++]);
    }
    text_append(ir->scratch, &result, modifier.start, modifier.length);
    text_append(ir->scratch, &result, conversion.start, conversion.length);
  }
  return (Slice){result.count ? result.items : "", result.count};
}

bool *printed_strings(Ir *ir, Slice format, Values arguments) {
  uint8_t *uses = NEW_ARRAY(ir->scratch, uint8_t, arguments.count);
  bool *strings = NEW_ARRAY(ir->scratch, bool, arguments.count);
  opencl_format(ir, format, arguments, uses);
  for (size_t i = 0; i < arguments.count; i++)
    strings[i] = uses[i] == AS_STRING;
  return strings;
}

// ---- Copies ------------------------------------------------------------------------------------

static Value copy_of(Printer *printer, Slice text) {
  Ir *ir = printer->ir;
  Value bytes = LLVMConstStringInContext2(ir->context, text.start, text.length, false);
  MapValue *known = map_place(ir->arena, &printer->copies, KEY(bytes));
  if (!known->pointer)
    known->pointer = add_constant_variable(ir, bytes, 1);
  return known->pointer;
}

Value build_literal_index(Ir *ir, Value pointer, Literals literals) {
  Value index = constant_i32(ir, 0);
  for (size_t i = 1; i < literals.count; i++) {
    Value address = build_offset_by(ir, literals.items[i].variable, literals.items[i].offset);
    address = build_space_cast(ir, address, address_space(pointer));
    Value is_it = build_compare(ir, LLVMIntEQ, pointer, address);
    index = build_select(ir, is_it, constant_i32(ir, i), index);
  }
  return index;
}

static Value build_selected_copy(Printer *printer, Value index, Literals literals) {
  Value copy = copy_of(printer, literals.items[0].text);
  for (size_t i = 1; i < literals.count; i++) {
    Value is_it = build_compare_with(printer->ir, LLVMIntEQ, index, i);
    copy = build_select(printer->ir, is_it, copy_of(printer, literals.items[i].text), copy);
  }
  return copy;
}

static Value build_printf(Printer *printer, const Value *arguments, size_t count) {
  return build_operation(printer->program->callees, STD(Printf), printer->ir->i32, arguments,
                         count);
}

// The digits of the variant's number choose a literal for each argument that has any.
static Value build_variant(Printer *printer, Values arguments, const Literals *choices,
                           size_t variant) {
  for (size_t i = arguments.count; i--;) {
    if (choices[i].count) {
      arguments.items[i] = copy_of(printer, choices[i].items[variant % choices[i].count].text);
      variant /= choices[i].count;
    }
  }
  return build_printf(printer, arguments.items, arguments.count);
}

// Drivers read the literals as they compile a call, so each combination gets a call of its own.
// Arguments that would make too many are selected as the kernel runs.
static Value build_variants(Printer *printer, Value call, Values arguments, Literals *choices) {
  enum { MOST_VARIANTS = 256 };
  Ir *ir = printer->ir;
  Value variant = constant_i32(ir, 0);
  size_t count = 1;
  for (size_t i = 0; i < arguments.count; i++) {
    Value index = build_literal_index(ir, arguments.items[i], choices[i]);
    if (count * choices[i].count > MOST_VARIANTS) {
      arguments.items[i] = build_selected_copy(printer, index, choices[i]);
      choices[i].count = 0;
    } else if (choices[i].count) {
      variant = build(ir, LLVMAdd, build_with(ir, LLVMMul, variant, choices[i].count), index);
      count *= choices[i].count;
    }
  }
  if (count == 1)
    return build_variant(printer, arguments, choices, 0);
  Block before = LLVMGetInstructionParent(call), after = accessor_split_block(call);
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
  build_before(ir, call);
  Value status = LLVMBuildPhi(ir->builder, ir->i32, ""), jump = NULL;
  for (size_t i = 0; i < count; i++) {
    Block block = LLVMInsertBasicBlockInContext(ir->context, after, "");
    LLVMPositionBuilderAtEnd(ir->builder, before);
    if (jump)
      LLVMAddCase(jump, constant_i32(ir, i), block);
    else
      jump = LLVMBuildSwitch(ir->builder, variant, block, (unsigned)count);
    LLVMPositionBuilderAtEnd(ir->builder, block);
    add_incoming(status, build_variant(printer, arguments, choices, i), block);
    LLVMBuildBr(ir->builder, after);
  }
  return status;
}

// ---- Calls, each giving its replacement or NULL ------------------------------------------------

static bool allows_any_space(const Printer *printer) {
  const Target *target = printer->program->target;
  return target_prefers(target, EXTENSION_EXT_relaxed_printf_string_address_space) &&
         !target->emulates_opencl;
}

static bool may_stay(const Printer *printer, Value string) {
  return allows_any_space(printer) ||
         (address_space(string) == SPACE_CONSTANT && is_constant_value(string));
}

static Value settle_printf(Printer *printer, Value call, Values arguments) {
  Ir *ir = printer->ir;
  Literals *choices = NEW_ARRAY(ir->scratch, Literals, arguments.count);
  uint8_t *uses = NEW_ARRAY(ir->scratch, uint8_t, arguments.count);
  Literals formats = find_literals(ir, arguments.items[0]);
  bool changes = formats.count && !may_stay(printer, arguments.items[0]);
  FOR_EACH (format, &formats) {
    Slice text = opencl_format(ir, format->text, arguments, uses);
    changes |= !slice_equals(text, format->text);
    format->text = text;
  }
  if (changes)
    choices[0] = formats;
  for (size_t i = 1; i < arguments.count; i++) {
    Value string = arguments.items[i];
    if (uses[i] == AS_STRING && is_pointer(type_of(string)) && !may_stay(printer, string))
      choices[i] = find_literals(ir, string);
    changes |= choices[i].count > 0;
  }
  return changes ? build_variants(printer, call, arguments, choices) : NULL;
}

// OpenCL's results, 0 and -1, are among those that C allows.
static Value lower_puts(Printer *printer, Value call) {
  Value arguments[] = {copy_of(printer, slice_of("%s\n")), operand(call, 0)};
  Literals choices[] = {{0}, find_literals(printer->ir, arguments[1])};
  if (!choices[1].count && !allows_any_space(printer))
    return NULL;
  return build_variants(printer, call, (Values){arguments, COUNT_OF(arguments)}, choices);
}

static Value lower_putchar(Printer *printer, Value character) {
  Ir *ir = printer->ir;
  Value byte = build_with(ir, LLVMAnd, character, UINT8_MAX);
  Value status = build_printf(printer, VALUES(copy_of(printer, slice_of("%c")), byte));
  return build_select(ir, build_is_negative(ir, status), status, byte);
}

static Value lower_print(Printer *printer, Value call, Slice name) {
  Ir *ir = printer->ir;
  Values arguments = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  if (!arguments.count || type_of(call) != ir->i32)
    return NULL;
  Value first = arguments.items[0];
  if (slice_is(name, "putchar"))
    return type_of(first) == ir->i32 ? lower_putchar(printer, first) : NULL;
  if (!is_pointer(type_of(first)))
    return NULL;
  return slice_is(name, "puts") ? lower_puts(printer, call)
                                : settle_printf(printer, call, arguments);
}

static bool prints(Program *program, Value function) {
  Slice name = name_of(function);
  return LLVMIsDeclaration(function) &&
         (slice_is(name, "puts") || slice_is(name, "putchar") ||
          (slice_contains(name, "printf") &&
           classify(program->callees, function)->operation == STD(Printf)));
}

void settle_printing(Program *program) {
  Ir *ir = program->ir;
  Printer printer = {program, ir};
  Values calls = {0};
  FOR_EACH_FUNCTION (function, ir->module) {
    if (!prints(program, function))
      continue;
    input_load_all(program->input);
    Values own = calls_of(ir->scratch, function);
    FOR_EACH (call, &own)
      PUSH(ir->arena, &calls, *call);
  }
  FOR_EACH (call, &calls) {
    arena_reset(ir->scratch);
    ir_locate(ir, *call);
    build_before(ir, *call);
    Value replacement = lower_print(&printer, *call, name_of(called_function(*call)));
    if (replacement)
      replace_instruction(ir, *call, replacement);
  }
}
