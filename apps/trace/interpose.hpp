#pragma once

#include <dlfcn.h>

#define HATMPI_EXPORT extern "C" __attribute__((visibility("default")))

// Open MPI's three Fortran bindings call PMPI_*, so one definition takes both names and serves
// every language. A PMPI tool that is loaded before this library keeps working for the same reason.
#define HATMPI_WRAP(name, ...)                                                     \
  HATMPI_EXPORT int MPI_##name(__VA_ARGS__) __attribute__((alias("PMPI_" #name))); \
  HATMPI_EXPORT int PMPI_##name(__VA_ARGS__)

// Open MPI's own function.
#define HATMPI_REAL(name)                                                          \
  ([] {                                                                            \
    static const auto real =                                                       \
        reinterpret_cast<decltype(&PMPI_##name)>(dlsym(RTLD_NEXT, "PMPI_" #name)); \
    return real;                                                                   \
  }())

// For wrappers that look at no argument: each is an integer or a pointer, and there are at most 13.
#define HATMPI_WORDS                                                                        \
  void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, \
      void *k, void *l, void *m
#define HATMPI_PASS_WORDS a, b, c, d, e, f, g, h, i, j, k, l, m
