// Gives addresses their names after their stacks were built.
//
// A recorder stores stacks of bare frames, which have only an address, at once, and learns their
// names later, so that reading debug files never delays a write. What it learns goes in
// `profile->namings`: for one bare frame, a run of rows that starts with the outer function (inline
// depth 0) and ends with the innermost inlined call. A later run for the same frame replaces an
// earlier one.
//
// A frame that already has a function may be named again in the same way. The frames that were
// inlined into it are then dropped.
#pragma once

#include "profile/profile.h"

// "library+0xSTART", for code that has no symbol. `library` may be none.
tk_func_id tk_profile_unnamed_func(struct tk_profile *profile, tk_library_id library,
				   uint64_t start);

bool tk_naming_starts_run(const struct tk_profile *profile, size_t row);

// Part of tk_profile_finish(). Rewrites the stacks with their named frames, and names the frames
// that are still bare by their own address.
void tk_profile_apply_namings(struct tk_profile *profile);

// After the stack table has been rebuilt: replaces each event's stack `s` with `moved[s]`.
void tk_profile_move_stacks(struct tk_profile *profile, const tk_stack_id *moved);
