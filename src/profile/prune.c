// Drops rows that nothing refers to.
#include "profile/prune.h"

void tk_profile_prune_frames(struct tk_profile *profile)
{
	struct tk_stack_table *stacks = &profile->stacks;
	struct tk_frame_table *frames = &profile->frames;
	// For each frame: first whether it is used, and later its new row.
	TK_AUTO(free) uint32_t *moved = TK_NEW(uint32_t, frames->rows.count);
	for (uint32_t row = 0; row < stacks->count; row++)
		moved[stacks->frame[row].i] = 1;
	for (size_t i = 0; i < profile->threads.count; i++)
		if (profile->threads.items[i].entry.i != TK_NONE)
			moved[profile->threads.items[i].entry.i] = 1;

	uint32_t kept = 0;
	for (size_t row = 0; row < frames->rows.count; row++) {
		if (!moved[row])
			continue;
		frames->rows.items[kept] = frames->rows.items[row];
		moved[row] = kept++;
	}
	frames->rows.count = kept;
	tk_index_release(&frames->index);

	for (uint32_t row = 0; row < stacks->count; row++)
		stacks->frame[row].i = moved[stacks->frame[row].i];
	tk_index_release(&stacks->index);
	for (size_t i = 0; i < profile->threads.count; i++) {
		tk_frame_id *entry = &profile->threads.items[i].entry;
		if (entry->i != TK_NONE)
			entry->i = moved[entry->i];
	}
}
