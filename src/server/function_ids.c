// Keeps each function's id the same from one reading of a growing recording to the next.
#include "server/function_ids.h"

#include "base/hash.h"
#include "profile/packages.h"

enum {
	// A flight recorder of a program that generates code would add rows without end. Past this
	// many unused ones, all functions get new ids.
	MOST_UNUSED_ROWS = 500000,
};

void tk_function_ids_release(struct tk_function_ids *ids)
{
	tk_map_release(&ids->by_hash);
}

static uint64_t add_text(uint64_t hash, const struct tk_profile *profile, tk_string_id id)
{
	const char *text = tk_string(profile, id);
	return tk_hash_add(hash, tk_hash_bytes(text, strlen(text)));
}

static uint64_t hash_of(const struct tk_profile *profile, const struct tk_func *func)
{
	uint64_t hash = tk_hash_add(tk_hash_pair(func->line, func->column), func->distinction);
	hash = add_text(add_text(hash, profile, func->name), profile, func->file);
	if (func->library.i == TK_NONE)
		return hash;
	return add_text(hash, profile, tk_library(profile, func->library)->name);
}

void tk_keep_function_ids(struct tk_function_ids *ids, const struct tk_profile *previous,
			  struct tk_profile *profile)
{
	size_t count = profile->funcs.rows.count;
	if (ids->by_hash.entries.count > count + MOST_UNUSED_ROWS)
		tk_map_release(&ids->by_hash);
	size_t known = ids->by_hash.entries.count;
	TK_AUTO(free) bool *taken = TK_NEW(bool, known + count);
	TK_AUTO(free) uint32_t *new_ids = TK_NEW(uint32_t, count);
	struct tk_func *rows = TK_NEW(struct tk_func, known + count);
	for (size_t i = 0; i < count; i++) {
		// Functions with one hash take that hash and those after it, in their order.
		uint64_t hash = hash_of(profile, &profile->funcs.rows.items[i]);
		do {
			uint32_t *id = tk_map_slot(&ids->by_hash, hash++);
			if (*id == TK_NONE)
				*id = (uint32_t)ids->by_hash.entries.count - 1;
			new_ids[i] = *id;
		} while (taken[new_ids[i]]);
		taken[new_ids[i]] = true;
		rows[new_ids[i]] = profile->funcs.rows.items[i];
	}
	for (size_t id = 0; id < known; id++)
		if (!taken[id])
			rows[id] = (struct tk_func){
				tk_intern(profile,
					  tk_string(previous, previous->funcs.rows.items[id].name)),
				TK_NO_LIBRARY};

	free(profile->funcs.rows.items);
	profile->funcs.rows.items = rows;
	profile->funcs.rows.count = ids->by_hash.entries.count;
	profile->funcs.rows.capacity = known + count;
	for (size_t i = 0; i < profile->frames.rows.count; i++) {
		tk_func_id *func = &profile->frames.rows.items[i].func;
		if (func->i != TK_NONE)
			func->i = new_ids[func->i];
	}
	tk_index_release(&profile->funcs.index);
	tk_index_release(&profile->frames.index);
	tk_profile_find_packages(profile);
}
