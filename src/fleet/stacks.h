// Stacks in the tables `stacks` and `frames`.
//
// A stack's hash covers its frames' hashes from the root. Its row holds only its last frames, and
// the hash of the stack above them, so deep stacks share what they have in common.
#pragma once

#include "fleet/dictionary.h"
#include "profile/profile.h"

struct tk_stack_dictionaries {
	struct tk_dictionary stacks;
	struct tk_dictionary frames;
};

// Adds the rows for the stacks that samples use. Returns the hash of every stack, for the caller to
// free.
uint64_t *tk_stacks_encode(struct tk_stack_dictionaries *to, const struct tk_profile *profile);

// Puts the stacks whose hashes are in `wanted` in the profile, and sets each hash's value to its
// row there.
TK_MUST_USE struct tokay_error *tk_stacks_fetch(struct tk_fleet *fleet, struct tk_map *wanted,
						struct tk_profile *profile);
