// The reflection as JSON, with the names that ferry.h has.
#include "cli.h"

#include <stdio.h>

static const char *const contents[] = {
    [FERRY_VALUE] = "value",
    [FERRY_BUFFER] = "buffer",
    [FERRY_LOCAL_SIZE] = "local_size",
    [FERRY_IMAGE] = "image",
    [FERRY_SAMPLER] = "sampler",
    [FERRY_CHANNEL_ORDER] = "channel_order",
    [FERRY_CHANNEL_TYPE] = "channel_type",
    [FERRY_SAMPLER_MASK] = "sampler_mask",
    [FERRY_LITERAL_SAMPLER] = "literal_sampler",
    [FERRY_CONSTANT_DATA] = "constant_data",
    [FERRY_VARIABLE_DATA] = "variable_data",
    [FERRY_PRINTF_BUFFER] = "printf_buffer",
    [FERRY_DIMENSIONS] = "dimensions",
    [FERRY_GROUP_SIZE] = "group_size",
    [FERRY_GLOBAL_OFFSET] = "global_offset",
    [FERRY_GLOBAL_SIZE] = "global_size",
    [FERRY_ENQUEUED_GROUP_SIZE] = "enqueued_group_size",
    [FERRY_GROUP_COUNT] = "group_count",
    [FERRY_REGION_OFFSET] = "region_offset",
    [FERRY_REGION_GROUP_OFFSET] = "region_group_offset",
    [FERRY_RESOURCE] = "resource",
    [FERRY_PUSH_CONSTANTS] = "push_constants",
    [FERRY_SPECIALIZATION] = "specialization",
};

static const char *const passings[] = {
    [FERRY_DESCRIPTOR] = "descriptor",
    [FERRY_PUSH_CONSTANT] = "push_constant",
    [FERRY_BLOCK_MEMBER] = "block_member",
    [FERRY_SPEC_CONSTANT] = "spec_constant",
};

static const char *const roles[] = {
    [FERRY_KERNEL] = "kernel",
    [FERRY_INITIALIZER] = "initializer",
    [FERRY_FINALIZER] = "finalizer",
    [FERRY_SHADER] = "shader",
};

// A stream remembers its errors until it is closed.
#define PUT(...) (void)fprintf(json, __VA_ARGS__)

// Of the well-formed UTF-8 sequence of several bytes that starts here, or else 0.
static int sequence_length(const unsigned char *text) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  int length = *text >= 0xF8 ? 0 : *text >= 0xF0 ? 4 : *text >= 0xE0 ? 3 : *text >= 0xC0 ? 2 : 0;
  uint32_t code = *text & 0x7FU >> length;
  for (int i = 1; i < length; i++) {
    if (text[i] >> 6 != 2)
      return 0;
    code = code << 6 | (text[i] & 0x3FU);
  }
  return code < least[length] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0 : length;
}

// A byte that is no part of UTF-8 becomes a lone surrogate, from which a reader can recover it.
static void put_text(FILE *json, const char *key, const char *text) {
  PUT("\"%s\": \"", key);
  for (const unsigned char *next = (const unsigned char *)text; *next;) {
    int length = sequence_length(next);
    if (length)
      PUT("%.*s", length, (const char *)next);
    else if (*next < ' ' || *next > '~')
      PUT("\\u%04x", *next < 0x80 ? *next : 0xDC00U + *next);
    else
      PUT("%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
    next += length ? length : 1;
  }
  PUT("\"");
}

static void put_numbers(FILE *json, const char *key, const uint32_t *numbers, size_t count) {
  PUT("\"%s\": [", key);
  for (size_t i = 0; i < count; i++)
    PUT("%s%u", i ? ", " : "", numbers[i]);
  PUT("]");
}

static void put_bytes(FILE *json, const char *key, const unsigned char *bytes, size_t size) {
  PUT("\"%s\": \"", key);
  for (size_t i = 0; i < 2 * size; i++)
    (void)putc("0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15], json);
  PUT("\"");
}

static void begin_element(FILE *json, size_t index, int indent) {
  PUT("%s\n%*s{", index ? "," : "", indent, "");
}

static void put_argument(FILE *json, const FerryArgument *argument) {
  put_text(json, "name", argument->name);
  PUT(", ");
  put_text(json, "type_name", argument->type_name);
  PUT(", \"address_qualifier\": %u, \"access_qualifier\": %u, \"type_qualifier\": %u}",
      argument->address_qualifier, argument->access_qualifier, argument->type_qualifier);
}

// Only the fields that apply to it.
static void put_slot(FILE *json, const FerrySlot *slot) {
  PUT("\"content\": \"%s\"", contents[slot->content]);
  if (slot->content < FERRY_LITERAL_SAMPLER)
    PUT(", \"argument\": %u", slot->argument);
  if (slot->content == FERRY_LITERAL_SAMPLER)
    PUT(", \"sampler_mask\": %u", slot->sampler_mask);
  if (slot->name) {
    PUT(", ");
    put_text(json, "name", slot->name);
  }
  if (slot->content == FERRY_RESOURCE)
    PUT(", \"count\": %u", slot->count);
  PUT(", \"passing\": \"%s\"", passings[slot->passing]);
  if (slot->passing == FERRY_DESCRIPTOR || slot->passing == FERRY_BLOCK_MEMBER)
    PUT(", \"descriptor_type\": %u, \"set\": %u, \"binding\": %u", slot->descriptor_type, slot->set,
        slot->binding);
  if (slot->passing == FERRY_PUSH_CONSTANT || slot->passing == FERRY_BLOCK_MEMBER)
    PUT(", \"offset\": %u", slot->offset);
  if (slot->passing == FERRY_SPEC_CONSTANT)
    PUT(", \"spec_id\": %u", slot->spec_id);
  if (slot->passing != FERRY_DESCRIPTOR)
    PUT(", \"size\": %u", slot->size);
  PUT("}");
}

static void put_stage_variable(FILE *json, const FerryStageVariable *variable) {
  put_text(json, "name", variable->name);
  PUT(", \"is_output\": %s", variable->is_output ? "true" : "false");
  if (variable->location_count)
    PUT(", \"location\": %u, \"location_count\": %u, \"component\": %u", variable->location,
        variable->location_count, variable->component);
  else
    PUT(", \"builtin\": %u", variable->builtin);
  PUT(", \"is_float\": %s, \"bits\": %u, \"lanes\": %u}", variable->is_float ? "true" : "false",
      variable->bits, variable->lanes);
}

static void put_entry_point(FILE *json, const FerryEntryPoint *entry) {
  put_text(json, "name", entry->name);
  PUT(", \"role\": \"%s\", \"stage\": %u, ", roles[entry->role], entry->stage);
  put_text(json, "attributes", entry->attributes);
  PUT(",\n     ");
  put_numbers(json, "required_group_size", entry->required_group_size, 3);
  PUT(", \"required_subgroup_size\": %u, \"push_constant_size\": %u,\n     \"arguments\": [",
      entry->required_subgroup_size, entry->push_constant_size);
  for (size_t i = 0; i < entry->argument_count; i++) {
    begin_element(json, i, 7);
    put_argument(json, &entry->arguments[i]);
  }
  PUT("],\n     \"slots\": [");
  for (size_t i = 0; i < entry->slot_count; i++) {
    begin_element(json, i, 7);
    put_slot(json, &entry->slots[i]);
  }
  PUT("],\n     \"variables\": [");
  for (size_t i = 0; i < entry->variable_count; i++) {
    begin_element(json, i, 7);
    put_stage_variable(json, &entry->variables[i]);
  }
  PUT("]}");
}

static void put_variable(FILE *json, const FerryVariable *variable) {
  put_text(json, "name", variable->name);
  PUT(", \"offset\": %zu, \"size\": %zu}", variable->offset, variable->size);
}

static void put_format(FILE *json, const FerryFormat *format) {
  put_text(json, "text", format->text);
  PUT(", ");
  put_numbers(json, "argument_sizes", format->argument_sizes, format->argument_count);
  PUT("}");
}

Bytes reflection_as_json(const FerryReflection *reflection) {
  char *text;
  size_t size;
  FILE *json = open_memstream(&text, &size);
  if (!json)
    fail("out of memory");
  PUT("{\n  \"entry_points\": [");
  for (size_t i = 0; i < reflection->entry_point_count; i++) {
    begin_element(json, i, 4);
    put_entry_point(json, &reflection->entry_points[i]);
  }
  PUT("],\n  ");
  put_bytes(json, "constant_data", reflection->constant_data, reflection->constant_data_size);
  PUT(",\n  ");
  put_bytes(json, "variable_data", reflection->variable_data, reflection->variable_data_size);
  PUT(",\n  \"variables\": [");
  for (size_t i = 0; i < reflection->variable_count; i++) {
    begin_element(json, i, 4);
    put_variable(json, &reflection->variables[i]);
  }
  PUT("],\n  \"printf_buffer_size\": %u,\n  \"formats\": [", reflection->printf_buffer_size);
  for (size_t i = 0; i < reflection->format_count; i++) {
    begin_element(json, i, 4);
    put_format(json, &reflection->formats[i]);
  }
  PUT("]\n}\n");
  if (ferror(json) || fclose(json))
    fail("out of memory");
  return (Bytes){text, size};
}
