#include "api/text.h"

#include "spirv/text.h"

static Slice bytes_of(const uint32_t *words, size_t count) {
  return (Slice){(const char *)words, count * sizeof *words};
}

static void parse_words(Translation *translation, Words words) {
  parser_open(&translation->parser, translation->job, bytes_of(words.items, words.count));
}

static SpirvForm parse_source(Translation *translation) {
  Slice source = translation->source;
  if (slice_starts_with(source, "\xFF\xFE") || slice_starts_with(source, "\xFE\xFF"))
    job_fail(translation->job, FAULT_INVALID, "the input is UTF-16 text; save it as UTF-8");
  SpirvForm form = spirv_form_of(source);
  if (form == FORM_BINARY) {
    parser_open(&translation->parser, translation->job, source);
    return form;
  }
  text_input_open(&translation->text, translation->job, source);
  parse_words(translation,
              form == FORM_SPT
                  ? spt_read(&translation->text)
                  : spirv_tools_assemble(translation->options.tools_library, &translation->text));
  return form;
}

static void validate_if_asked(Translation *translation) {
  if (translation->options.validates)
    spirv_tools_validate(translation->options.tools_library, &translation->parser);
}

static void write_parsed_module(Translation *translation) {
  Parser *parser = &translation->parser;
  validate_if_asked(translation);
  FerrySpirvForm form = translation->options.spirv_form;
  translation->result->output =
      form == FERRY_SPIRV_BINARY ? bytes_of(parser->words, parser->count)
      : form == FERRY_SPIRV_SPT
          ? spt_write(parser)
          : spirv_tools_disassemble(translation->options.tools_library, parser);
  translation->result->is_spirv = form == FERRY_SPIRV_BINARY;
}

void open_spirv_input(Translation *translation) {
  parse_source(translation);
  validate_if_asked(translation);
}

void set_spirv_output(Translation *translation, Words words) {
  if (translation->options.validates || translation->options.spirv_form != FERRY_SPIRV_BINARY) {
    parse_words(translation, words);
    write_parsed_module(translation);
  } else {
    translation->result->output = bytes_of(words.items, words.count);
    translation->result->is_spirv = true;
  }
}

// Ferry's own modules, whose generator is 0, come back from .spt word for word.
static void convert(Translation *translation) {
  Parser *parser = &translation->parser;
  if (parse_source(translation) == FORM_SPT && parser->generator)
    parse_words(translation, lay_out_as_translator(parser));
  write_parsed_module(translation);
  if (translation->result->output.start == translation->source.start) // which the caller may free
    translation->result->output.start =
        arena_copy(&translation->job->arena, translation->result->output.start,
                   translation->result->output.length);
}

static void report(Translation *translation) {
  open_spirv_input(translation);
  translation->result->output = spirv_report(&translation->parser);
}

FerryResult *ferry_convert_spirv(const void *bytes, size_t size, const FerryOptions *options) {
  return run_translation(convert, options, (Slice){bytes, size}, NULL);
}

FerryResult *ferry_report_spirv(const void *bytes, size_t size, const FerryOptions *options) {
  return run_translation(report, options, (Slice){bytes, size}, NULL);
}

FerrySpirvForm ferry_options_spirv_form(const FerryOptions *options) {
  return options ? options->spirv_form : FERRY_SPIRV_BINARY;
}
