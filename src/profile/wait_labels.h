// Gives each object that threads waited on the name that reports use.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

// Sets each object's `label`: its symbol, path, addresses or class, or else what is known of it, as
// in "0x55d0c8 (first used by push)" and "cc1 parse.c (pid 81)". A futex that its waiters' stacks
// show to be a mutex, say, gets that kind. The profile has its categories and process labels.
void tk_profile_label_waits(struct tk_profile *profile);

// The label, or else the name. It may be empty.
TK_INLINE const char *tk_wait_label(const struct tk_profile *profile, uint32_t object)
{
	const struct tk_wait_object *row = &profile->wait_objects.items[object];
	return tk_string(profile, row->label.i ? row->label : row->name);
}

// The label after the kind, as in "mutex cache_lock", unless the label says the kind already.
void tk_put_wait_object(struct tk_buffer *out, const struct tk_profile *profile, uint32_t object);
