// Archives in the formats of GNU's and BSD's ar.
#pragma once

#include "support/slice.h"
#include "support/vector.h"

typedef struct {
  Slice name, bytes;
} ArchiveMember;

typedef VECTOR(ArchiveMember) ArchiveMembers;

bool is_archive(Slice bytes);

// The tables of symbols are among them. The slices point into the archive.
ArchiveMembers read_archive(Job *job, Slice bytes);
