// printf, as records in a buffer that the host formats. ferry.h gives their form.
#include "front/literals.h"
#include "launch/binder.h"
#include "llvm/helper.h"

typedef struct {
  Program *program;
  Ir *ir;
  VECTOR(FerryFormat) formats;
  Map strings; // one more than the index of each text that a %s prints
} Recorder;

static Value add_format(Recorder *recorder, Slice text, Words sizes) {
  Ir *ir = recorder->ir;
  PUSH(ir->arena, &recorder->formats,
       (FerryFormat){arena_copy(ir->arena, text.start, text.length), sizes.items, sizes.count});
  return constant_i32(ir, recorder->formats.count - 1);
}

static Value string_index(Recorder *recorder, Slice text) {
  Ir *ir = recorder->ir;
  uint64_t key = KEY(LLVMConstStringInContext2(ir->context, text.start, text.length, false));
  if (!map_get(&recorder->strings, key).pointer)
    map_put(ir->arena, &recorder->strings, key, add_format(recorder, text, (Words){0}));
  return map_get(&recorder->strings, key).pointer;
}

static Literals literals_of(Ir *ir, Value pointer) {
  Literals literals = is_pointer(type_of(pointer)) ? find_literals(ir, pointer) : (Literals){0};
  if (!literals.count)
    ir_refuse(ir, "on Vulkan the format of printf and the strings that it prints must be literals");
  return literals;
}

static Value build_string(Recorder *recorder, Value pointer) {
  Ir *ir = recorder->ir;
  Literals literals = literals_of(ir, pointer);
  Value place = build_literal_index(ir, pointer, literals);
  Value index = string_index(recorder, literals.items[0].text);
  for (size_t i = 1; i < literals.count; i++) {
    Value is_it = build_compare_with(ir, LLVMIntEQ, place, i);
    index = build_select(ir, is_it, string_index(recorder, literals.items[i].text), index);
  }
  return index;
}

// As C promotes it, if the front end hasn't.
static Value build_number(Ir *ir, Value value) {
  Type type = type_of(value);
  if (is_pointer(type))
    return build_bits(ir, value);
  if (!is_integer(lane_type(type)) && !is_float(lane_type(type)))
    ir_refuse(ir, "printf can't print a value of the type '%s'", ir_type_text(ir, type));
  if (is_vector(type) || lane_bits(ir, type) >= 32)
    return value;
  return is_float(type) ? build_cast(ir, LLVMFPExt, value, ir->f32)
                        : build_resize(ir, value, ir->i32, false);
}

static uint32_t recorded_size(const Ir *ir, Value field) {
  return (uint32_t)round_up(allocated_size(ir, type_of(field)), WORD_BYTES);
}

// clvk drops the records that follow a format without a conversion, so that is printed as a string.
static Values build_record(Recorder *recorder, Value call) {
  Ir *ir = recorder->ir;
  Values fields = operands_of(ir->scratch, call, LLVMGetNumArgOperands(call));
  Literals formats = literals_of(ir, fields.items[0]);
  if (formats.count > 1)
    ir_refuse(ir, "on Vulkan a call of printf can't choose among so many formats");
  Slice format = formats.items[0].text;
  if (!memchr(format.start, '%', format.length)) {
    fields.count = 1;
    PUSH(ir->scratch, &fields, fields.items[0]);
    format = slice_of("%s");
  }
  const bool *is_string = printed_strings(ir, format, fields);
  Words sizes = {0};
  for (size_t i = 1; i < fields.count; i++) {
    Value *field = &fields.items[i];
    *field = is_string[i] ? build_string(recorder, *field) : build_number(ir, *field);
    PUSH(ir->arena, &sizes, recorded_size(ir, *field));
  }
  fields.items[0] = add_format(recorder, format, sizes);
  return fields;
}

static Value buffer_of(Program *program) {
  Ir *ir = program->ir;
  Interface *interface = &program->interface;
  if (!interface->printf_buffer)
    interface->printf_buffer = add_module_buffer(program, "printf");
  reflection_of(program)->printf_buffer_size = program->options->printf_buffer_size;
  if (program->options->printf_buffer_size < WORD_BYTES)
    ir_refuse(ir, "printf needs a --printf-buffer-size of at least 4 bytes");
  return interface->printf_buffer->original;
}

// The first record that doesn't fit keeps its index, from which the host sees that it is cut off.
static Value record_call(Recorder *recorder, Helpers *helpers, Value call) {
  Ir *ir = recorder->ir;
  Values fields = build_record(recorder, call);
  Value buffer = buffer_of(recorder->program);
  uint32_t capacity = recorder->program->options->printf_buffer_size / WORD_BYTES - 1, words = 0;
  FOR_EACH (field, &fields)
    words += recorded_size(ir, *field) / WORD_BYTES;
  Value start = LLVMBuildAtomicRMW(ir->builder, LLVMAtomicRMWBinOpAdd, buffer,
                                   constant_i32(ir, words), LLVMAtomicOrderingMonotonic, false);
  Value begins = build_compare_with(ir, LLVMIntULT, start, capacity);
  Value fits = build_compare_with(ir, LLVMIntULT, start, capacity + 1 - MIN(words, capacity + 1));
  Value record = LLVMBuildGEP2(ir->builder, ir->i32, buffer, &start, 1, "");
  uint64_t offset = WORD_BYTES;
  FOR_EACH (field, &fields) {
    build_store_if(ir, helpers, field == fields.items ? begins : fits, *field,
                   build_offset_by(ir, record, offset), WORD_BYTES);
    offset += recorded_size(ir, *field);
  }
  return build_resize(ir, build_not(ir, fits), type_of(call), true);
}

void record_printing(Program *program) {
  Ir *ir = program->ir;
  Recorder recorder = {program, ir};
  Helpers helpers = {0};
  FOR_EACH_FUNCTION (function, ir->module) {
    if (!LLVMIsDeclaration(function) ||
        classify(program->callees, function)->operation != STD(Printf))
      continue;
    Values calls = calls_of(ir->scratch, function);
    while (calls.count) {
      Value call = POP(&calls);
      ir_locate(ir, call);
      if (!LLVMGetNumArgOperands(call) || !is_integer(type_of(call)))
        ir_reject(ir, "printf takes a format, and gives an integer");
      build_before(ir, call);
      replace_instruction(ir, call, record_call(&recorder, &helpers, call));
    }
  }
  reflection_of(program)->formats = recorder.formats.items;
  reflection_of(program)->format_count = recorder.formats.count;
}
