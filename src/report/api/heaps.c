// Makes the viewer's heap tracks.
#include "report/api/heaps.h"

#include "analysis/memory/history.h"

tk_heap_tracks tk_find_heap_tracks(const struct tk_profile *profile)
{
	tk_heap_tracks tracks = {0};
	if (!tk_profile_has_allocations(profile))
		return tracks;
	TK_AUTO(free) struct tk_counter *histories = tk_process_heap_histories(profile, TK_NONE);
	for (uint32_t process = 0; process < profile->processes.count; process++) {
		histories[process].process = process;
		if (histories[process].points.count)
			TK_PUSH(tracks, histories[process]);
	}
	return tracks;
}

void tk_heap_tracks_release(tk_heap_tracks *tracks)
{
	for (size_t i = 0; i < tracks->count; i++)
		free(tracks->items[i].points.items);
	TK_CLEAR(*tracks);
}
