// The viewer's heap tracks. The page gets them as counters, which follow the profile's own.
#pragma once

#include "profile/profile.h"

// One for each process that has allocations.
typedef TK_ARRAY(struct tk_counter) tk_heap_tracks;

tk_heap_tracks tk_find_heap_tracks(const struct tk_profile *profile);
void tk_heap_tracks_release(tk_heap_tracks *tracks);
