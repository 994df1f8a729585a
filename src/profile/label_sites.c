// Moves labels to their place among inlined functions.
#include "profile/label_sites.h"

enum {
	// With more inlined functions and labels than this in one frame, a label stays innermost.
	MOST_FRAMES = 256,
};

tk_frame_id *tk_take_label_sites(struct tk_profile *profile)
{
	size_t count = profile->frames.rows.count;
	tk_frame_id *sites = NULL;
	for (uint32_t row = 0; row < count; row++) {
		struct tk_frame frame = profile->frames.rows.items[row];
		if (!tk_label_has_site(profile, (tk_frame_id){row}))
			continue;
		if (!sites)
			sites = memset(TK_NEW(tk_frame_id, 2 * count), 0xff,
				       2 * count * sizeof *sites);
		sites[row] = tk_frames_intern(&profile->frames,
					      tk_frame_at(frame.library, frame.address));
		profile->frames.rows.items[row].library = TK_NO_LIBRARY;
		profile->frames.rows.items[row].address = TK_NO_ADDRESS;
	}
	if (sites)
		tk_index_release(&profile->frames.index);
	return sites;
}

tk_stack_id tk_add_label_at_site(struct tk_profile *profile, tk_stack_id stack, tk_frame_id label,
				 const struct tk_naming *site, size_t count)
{
	// The rows of the physical frame (a function and those inlined in it), innermost first.
	struct tk_stack_table *stacks = &profile->stacks;
	tk_stack_id rows[MOST_FRAMES];
	size_t inside = 0, after_labels = SIZE_MAX;
	bool complete = false;
	for (tk_stack_id row = stack; !complete && row.i != TK_NONE && inside < MOST_FRAMES;
	     row = stacks->parent[row.i]) {
		bool is_label = tk_frame_is_label(profile, stacks->frame[row.i]);
		if (is_label)
			after_labels = TK_MIN(after_labels, inside);
		complete = !is_label && !tk_stack_frame(profile, row)->inline_depth;
		rows[inside++] = row;
	}
	if (!complete || !count)
		return tk_stacks_add(stacks, stack, label);

	size_t shared = 0;
	for (; inside && shared < count; inside--) {
		tk_frame_id frame = stacks->frame[rows[inside - 1].i];
		if (tk_frame_is_label(profile, frame))
			continue;
		if (tk_frame(profile, frame)->func.i !=
		    tk_frame(profile, site[shared].named)->func.i)
			break;
		shared++;
	}
	if (!shared && stacks->parent[rows[inside - 1].i].i == TK_NONE)
		inside = 0;
	inside = TK_MIN(inside, after_labels);

	stack = tk_stacks_add(stacks, inside ? stacks->parent[rows[inside - 1].i] : stack, label);
	while (inside--)
		stack = tk_stacks_add(stacks, stack, stacks->frame[rows[inside].i]);
	return stack;
}
