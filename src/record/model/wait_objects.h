// Gives each object that threads wait on one row of the profile.
#pragma once

#include "profile/copy.h"

// Zeroed, it is empty.
struct tk_wait_objects {
	struct tk_index index;
};

// The row of an equal object, which is added if there is none.
uint32_t tk_wait_object_intern(struct tk_wait_objects *objects, struct tk_profile *profile,
			       struct tk_wait_object object);

// The row of the same object with `peer`, unless it has a peer already.
uint32_t tk_wait_object_with_peer(struct tk_wait_objects *objects, struct tk_profile *profile,
				  uint32_t row, uint32_t peer);

// Gives `object` the process and address of the one in `row`.
TK_INLINE void tk_wait_object_take_place(const struct tk_profile *profile, uint32_t row,
					 struct tk_wait_object *object)
{
	object->process = profile->wait_objects.items[row].process;
	object->address = profile->wait_objects.items[row].address;
}

// For a new segment, whose index starts empty. See record/output/rotation.h.
uint32_t tk_wait_object_copy(struct tk_wait_objects *objects, struct tk_copier *copier,
			     uint32_t row);

// A thread's row in the new segment. TK_NONE if it is that already, or the thread is left behind.
TK_INLINE uint32_t tk_copied_thread(const struct tk_copier *copier, uint32_t row)
{
	return row < copier->thread_rows.count ? copier->thread_rows.items[row] : TK_NONE;
}
