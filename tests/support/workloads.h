// One translation of each kind that the library offers, for tests that repeat them under stress.
#pragma once

#include <ferry.h>
#include <stdbool.h>

typedef FerryResult *Translation(const void *bytes, size_t size, const FerryOptions *options);

typedef struct {
  const char *name;
  Translation *translate;
  const void *input;
  size_t size;
  FerryOptions *options;
  FerryResult *expected; // of an undisturbed run
} Workload;

enum { MOST_WORKLOADS = 32 };

typedef struct {
  Workload items[MOST_WORKLOADS];
  size_t count;
} Workloads;

// A fixture for cmocka, whose state is Workloads.
int create_workloads(void **state);
int destroy_workloads(void **state);

FerryResult *run_workload(const Workload *workload);

// Whether the output, or the error, is that of the undisturbed run.
bool is_as_expected(const Workload *workload, const FerryResult *result);
