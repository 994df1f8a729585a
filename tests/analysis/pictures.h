// Profiles and call trees as text pictures.
//
// In a picture of stacks, a column is a sample, root on top, and sample N is taken at N ms. A name
// may be followed by @LIBRARY and [CATEGORY]; one that ends in .js is managed. In a picture of a
// tree the numbers are total and self.
#pragma once

#include "../check.h"
#include "analysis/costs.h"

// A finished profile of one thread. Its value "samples" stands for 1 ms.
struct tk_profile *profile_of(const char *picture);
// The same, unfinished and with no thread.
struct tk_profile *empty_profile(void);
// The index of a new thread with these samples. The profile must be finished again.
uint32_t add_thread(struct tk_profile *profile, const char *name, const char *picture);
// `names` are separated by spaces.
tk_stack_id stack_of(struct tk_profile *profile, const char *names);

// `flags` are as on the command line, where no value has a space.
TK_MUST_USE struct tokay_error *read_flags(const char *flags, struct tk_query *query);

// Runs of spaces after a line's indent count as one.
void assert_picture(const char *actual, const char *expected);
void assert_tree_of(const struct tk_profile *profile, const char *flags, const char *expected);
void assert_tree(const char *stacks, const char *flags, const char *expected);
void assert_top(const char *stacks, const char *flags, const char *expected);
void assert_refused(const char *stacks, const char *flags, const char *message);

uint32_t random_below(uint64_t *seed, uint32_t limit);
