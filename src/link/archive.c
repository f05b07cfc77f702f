#include "link/archive.h"

#define MAGIC "!<arch>\n"
#define THIN_MAGIC "!<thin>\n"

enum { NAME_LENGTH = 16, SIZE_AT = 48, SIZE_LENGTH = 10, END_AT = 58, HEADER_LENGTH = 60 };

bool is_archive(Slice bytes) {
  return slice_starts_with(bytes, MAGIC) || slice_starts_with(bytes, THIN_MAGIC);
}

static void expect(Job *job, bool holds) {
  if (!holds)
    job_fail(job, FAULT_INVALID, "the archive is damaged or truncated");
}

// GNU's long names are in the member "//", and BSD's at the start of the member itself.
static void read_long_name(Job *job, ArchiveMember *member, Slice long_names) {
  Slice field = member->name;
  uint32_t number;
  if (slice_take(&field, "#1/") && slice_take_number(&field, &number)) {
    expect(job, number <= member->bytes.length);
    member->name = (Slice){member->bytes.start, strnlen(member->bytes.start, number)};
    member->bytes = slice_from(member->bytes, number);
  } else if (slice_take(&field, "/") && slice_take_number(&field, &number)) {
    expect(job, number <= long_names.length);
    Slice rest = slice_from(long_names, number);
    member->name = slice_take_until(&rest, '\n');
  }
}

ArchiveMembers read_archive(Job *job, Slice bytes) {
  if (!slice_take(&bytes, MAGIC))
    job_fail(job, FAULT_UNSUPPORTED, "a thin archive only names its members; give those as inputs");
  ArchiveMembers members = {0};
  Slice long_names = {"", 0};
  while (bytes.length) {
    uint32_t size = 0;
    expect(job, bytes.length >= HEADER_LENGTH &&
                    slice_starts_with(slice_from(bytes, END_AT), "`\n") &&
                    slice_take_number(&(Slice){bytes.start + SIZE_AT, SIZE_LENGTH}, &size) &&
                    size <= bytes.length - HEADER_LENGTH);
    ArchiveMember member = {{bytes.start, NAME_LENGTH}, {bytes.start + HEADER_LENGTH, size}};
    bytes = slice_from(bytes, MIN(HEADER_LENGTH + (size_t)size + size % 2, bytes.length));
    while (slice_take_suffix(&member.name, " ")) {
    }
    if (slice_is(member.name, "//"))
      long_names = member.bytes;
    read_long_name(job, &member, long_names);
    slice_take_suffix(&member.name, "/");
    PUSH(&job->arena, &members, member);
  }
  return members;
}
