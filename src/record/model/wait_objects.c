// Rows that have been written cannot change, so an object that gains a peer gets a second row. The
// two are joined when the file is opened.
#include "record/model/wait_objects.h"

#include "base/hash.h"

uint32_t tk_wait_object_intern(struct tk_wait_objects *objects, struct tk_profile *profile,
			       struct tk_wait_object object)
{
	uint64_t hash = tk_hash_add(tk_hash_pair(object.process, object.name.i), object.address);
	struct tk_probe probe = tk_index_probe(&objects->index, hash);
	for (uint32_t row; tk_index_next(&objects->index, &probe, &row);) {
		const struct tk_wait_object *known = &profile->wait_objects.items[row];
		if (known->kind == object.kind && known->process == object.process &&
		    known->address == object.address && known->name.i == object.name.i &&
		    (known->peer == TK_NONE) == (object.peer == TK_NONE))
			return row;
	}
	uint32_t row = (uint32_t)profile->wait_objects.count;
	tk_index_add(&objects->index, &probe, row);
	TK_PUSH(profile->wait_objects, object);
	return row;
}

uint32_t tk_wait_object_with_peer(struct tk_wait_objects *objects, struct tk_profile *profile,
				  uint32_t row, uint32_t peer)
{
	struct tk_wait_object object = profile->wait_objects.items[row];
	if (object.peer != TK_NONE || peer == TK_NONE)
		return row;
	object.peer = peer;
	return tk_wait_object_intern(objects, profile, object);
}

uint32_t tk_wait_object_copy(struct tk_wait_objects *objects, struct tk_copier *copier,
			     uint32_t row)
{
	struct tk_wait_object object = copier->from->wait_objects.items[row];
	if (object.process != TK_NONE)
		object.process = copier->process_rows.items[object.process];
	object.peer = tk_copied_thread(copier, object.peer);
	object.name = tk_copy_string(copier, object.name);
	return tk_wait_object_intern(objects, copier->to, object);
}
