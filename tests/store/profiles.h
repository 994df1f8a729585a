// Seeded random profiles, and a way to compare two profiles.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "store/store.h"

uint64_t random_below(uint64_t *seed, uint64_t limit);

// Adds up to `size` rows to every table and changes some threads, as a recorder does between two
// flushes. It leaves the profile unfinished.
void grow_profile(struct tk_profile *profile, uint64_t *seed, size_t size);

// Everything that a finished profile means, as text in which no row number appears.
char *describe_profile(const struct tk_profile *profile);

void assert_success(struct tokay_error *error);
void assert_same_profile(const struct tk_profile *a, const struct tk_profile *b, uint64_t seed);
size_t count_samples(const struct tk_profile *profile);

// A sink whose context points to a descriptor.
struct tokay_error *write_to_fd(void *context, const void *data, size_t size);
