// Which generated code lay at which address, and when.
#include "symbols/jit_map.h"

#include <search.h>

#include "symbols/jit_names.h"

struct code {
	uint64_t start;
	uint64_t end;
	int64_t from_ns;
	int64_t until_ns;
	uint64_t profile; // The map's `profile` when `frame` was interned.
	tk_frame_id frame;
	char name[];
};

struct tk_jit_map {
	void *live;                       // A tsearch() tree of code that does not overlap.
	TK_ARRAY(struct code *) replaced; // Oldest first.
	size_t aged;                      // How many were there at the last tk_jit_map_age().
	int64_t last_replaced_ns;
	uint64_t profile;
};

struct tk_jit_map *tk_jit_map_create(void)
{
	struct tk_jit_map *map = TK_NEW(struct tk_jit_map, 1);
	map->profile = 1;
	map->last_replaced_ns = INT64_MIN;
	return map;
}

void tk_jit_map_destroy(struct tk_jit_map *map)
{
	if (!map)
		return;
	tdestroy(map->live, free);
	for (size_t i = 0; i < map->replaced.count; i++)
		free(map->replaced.items[i]);
	free(map->replaced.items);
	free(map);
}

static int compare(const void *a, const void *b)
{
	const struct code *x = a, *y = b;
	return (x->start >= y->end) - (x->end <= y->start);
}

static struct code *find_live(const struct tk_jit_map *map, uint64_t start, uint64_t end)
{
	struct code **node = tfind(&(struct code){start, end}, &map->live, compare);
	return node ? *node : NULL;
}

static void replace(struct tk_jit_map *map, struct code *code, int64_t time_ns)
{
	tdelete(code, &map->live, compare);
	code->until_ns = time_ns;
	map->last_replaced_ns = TK_MAX(map->last_replaced_ns, time_ns);
	TK_PUSH(map->replaced, code);
}

void tk_jit_map_add(struct tk_jit_map *map, uint64_t start, uint64_t end, const char *name,
		    struct tk_arrival arrival)
{
	struct code *old = find_live(map, start, end);
	if (old && old->start == start && old->end == end && !strcmp(old->name, name))
		return;
	struct code *code = tk_alloc(1, sizeof *code + strlen(name) + 1);
	*code = (struct code){start, end, old ? arrival.latest_ns : INT64_MIN, INT64_MAX};
	memcpy(code->name, name, strlen(name));
	for (; old; old = find_live(map, start, end))
		replace(map, old, arrival.earliest_ns);
	if (!tsearch(code, &map->live, compare))
		tk_out_of_memory();
}

void tk_jit_map_age(struct tk_jit_map *map)
{
	struct code **replaced = map->replaced.items;
	for (size_t i = 0; i < map->aged; i++)
		free(replaced[i]);
	map->replaced.count -= map->aged;
	if (map->aged)
		memmove(replaced, replaced + map->aged, map->replaced.count * sizeof(void *));
	map->aged = map->replaced.count;
}

bool tk_jit_map_is_empty(const struct tk_jit_map *map)
{
	return !map->live && !map->replaced.count;
}

static struct code *find(const struct tk_jit_map *map, uint64_t address, int64_t time_ns)
{
	struct code *code = NULL;
	for (size_t i = 0; !code && time_ns < map->last_replaced_ns && i < map->replaced.count;
	     i++) {
		struct code *old = map->replaced.items[i];
		if (address >= old->start && address < old->end && time_ns < old->until_ns)
			code = old;
	}
	if (!code && address < UINT64_MAX)
		code = find_live(map, address, address + 1);
	return code && time_ns >= code->from_ns ? code : NULL;
}

tk_frame_id tk_jit_map_frame(struct tk_jit_map *map, struct tk_profile *profile, uint64_t address,
			     int64_t time_ns)
{
	struct code *code = find(map, address, time_ns);
	if (!code)
		return TK_NO_FRAME;
	if (code->profile != map->profile)
		code->frame = tk_jit_name_frame(profile, code->name);
	code->profile = map->profile;
	return code->frame;
}

void tk_jit_map_change_profile(struct tk_jit_map *map)
{
	map->profile++;
}
