#include "api/text.h"

#include "spirv/layout.h"
#include "spirv/report.h"
#include "spirv/spt.h"
#include "spirv/tools.h"

static Slice bytes_of(const uint32_t *words, size_t count) {
  return (Slice){(const char *)words, count * sizeof *words};
}

static void parse_words(FerryResult *result, Words words) {
  parser_open(&result->parser, &result->job, bytes_of(words.items, words.count));
}

static SpirvForm parse_source(FerryResult *result) {
  Slice source = result->source;
  if (slice_starts_with(source, "\xFF\xFE") || slice_starts_with(source, "\xFE\xFF"))
    job_fail(&result->job, FAULT_INVALID, "the input is UTF-16 text; save it as UTF-8");
  SpirvForm form = spirv_form_of(source);
  if (form == FORM_BINARY) {
    parser_open(&result->parser, &result->job, source);
    return form;
  }
  text_input_open(&result->text, &result->job, source);
  parse_words(result, form == FORM_SPT
                          ? spt_read(&result->text)
                          : spirv_tools_assemble(result->options.tools_library, &result->text));
  return form;
}

static void validate_if_asked(FerryResult *result) {
  if (result->options.validates)
    spirv_tools_validate(result->options.tools_library, &result->parser);
}

static void write_parsed_module(FerryResult *result) {
  Parser *parser = &result->parser;
  validate_if_asked(result);
  FerrySpirvForm form = result->options.spirv_form;
  result->output = form == FERRY_SPIRV_BINARY ? bytes_of(parser->words, parser->count)
                   : form == FERRY_SPIRV_SPT
                       ? spt_write(parser)
                       : spirv_tools_disassemble(result->options.tools_library, parser);
  result->is_spirv = form == FERRY_SPIRV_BINARY;
}

void open_spirv_input(FerryResult *result) {
  parse_source(result);
  validate_if_asked(result);
}

void set_spirv_output(FerryResult *result, Words words) {
  if (result->options.validates || result->options.spirv_form != FERRY_SPIRV_BINARY) {
    parse_words(result, words);
    write_parsed_module(result);
  } else {
    result->output = bytes_of(words.items, words.count);
    result->is_spirv = true;
  }
}

void refuse_spirv_text(FerryResult *result) {
  if (spirv_form_of(result->source) != FORM_BINARY)
    job_fail(&result->job, FAULT_INVALID,
             "the input is SPIR-V as text, not LLVM IR; -r translates that, and -to-binary "
             "converts it");
}

// Ferry's own modules, whose generator is 0, come back from .spt word for word.
static void convert(void *argument) {
  FerryResult *result = argument;
  Parser *parser = &result->parser;
  if (parse_source(result) == FORM_SPT && parser->generator)
    parse_words(result, lay_out_as_translator(parser));
  write_parsed_module(result);
  if (result->output.start == result->source.start) // which the caller may free
    result->output.start =
        arena_copy(&result->job.arena, result->output.start, result->output.length);
}

static void report(void *argument) {
  FerryResult *result = argument;
  open_spirv_input(result);
  result->output = spirv_report(&result->parser);
}

FerryResult *ferry_convert_spirv(const void *bytes, size_t size, const FerryOptions *options) {
  return result_run(result_create(options, bytes, size), convert);
}

FerryResult *ferry_report_spirv(const void *bytes, size_t size, const FerryOptions *options) {
  return result_run(result_create(options, bytes, size), report);
}

FerrySpirvForm ferry_options_spirv_form(const FerryOptions *options) {
  return options ? options->spirv_form : FERRY_SPIRV_BINARY;
}
