// Moves labels to their place among inlined functions.
//
// A recorder knows only which physical frame holds a label, not which inlined function. So it gives
// the label's frame the address of the call that pushed it, the label's site, and has that address
// symbolized. The label then goes under the functions that its site and the physical frame have in
// common. If they have none, the function that pushed it has returned, and it goes under that
// function's caller.
#pragma once

#include "profile/profile.h"

// Returns, for each label frame, an address-only frame for its site, and none for other frames.
// NULL if no label has a site. It clears the labels' addresses. It may add frames, for which the
// result has rows too.
tk_frame_id *tk_take_label_sites(struct tk_profile *profile);

// Inserts `label` in `stack`, and returns the new stack. `site` points to the `count` namings of
// the label's site.
tk_stack_id tk_add_label_at_site(struct tk_profile *profile, tk_stack_id stack, tk_frame_id label,
				 const struct tk_naming *site, size_t count);

TK_INLINE bool tk_frame_is_label(const struct tk_profile *profile, tk_frame_id frame)
{
	tk_func_id func = tk_frame(profile, frame)->func;
	return func.i != TK_NONE && (tk_func(profile, func)->flags & TK_FUNC_LABEL);
}

TK_INLINE bool tk_label_has_site(const struct tk_profile *profile, tk_frame_id frame)
{
	return tk_frame(profile, frame)->library.i != TK_NONE &&
	       tk_frame(profile, frame)->address != TK_NO_ADDRESS &&
	       tk_frame_is_label(profile, frame);
}
