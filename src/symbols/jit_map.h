// Which generated code lay at which address, and when.
#pragma once

#include "profile/profile.h"

struct tk_jit_map;

struct tk_jit_map *tk_jit_map_create(void);
void tk_jit_map_destroy(struct tk_jit_map *map);
TK_DEFINE_AUTO(jit_map, struct tk_jit_map)

// The earliest and the latest time at which the code may have been generated.
struct tk_arrival {
	int64_t earliest_ns;
	int64_t latest_ns;
};

// Adds code, which replaces any that it overlaps. If it overlaps none, it also names earlier
// samples. Calls must come in order of time.
void tk_jit_map_add(struct tk_jit_map *map, uint64_t start, uint64_t end, const char *name,
		    struct tk_arrival arrival);

// Frees the code that was replaced before the previous call.
void tk_jit_map_age(struct tk_jit_map *map);

bool tk_jit_map_is_empty(const struct tk_jit_map *map);

// The frame for the code at that address and time; none if that is unknown, or in doubt.
tk_frame_id tk_jit_map_frame(struct tk_jit_map *map, struct tk_profile *profile, uint64_t address,
			     int64_t time_ns);

// Forgets its cached frames. Call it before passing another profile to tk_jit_map_frame.
void tk_jit_map_change_profile(struct tk_jit_map *map);
