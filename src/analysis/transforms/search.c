// --search. Keeps the samples in which every part of the text is found in some frame.
#include "analysis/transforms/transforms.h"
#include "base/casefold.h"
#include "base/map.h"
#include "base/trim.h"

enum {
	PARTS_PER_PASS = 8, // A bit for each, in a byte.
};

struct parts {
	const char *texts[PARTS_PER_PASS];
	unsigned count;
};

// Many functions share a file or a library, and a profile keeps each text once.
static uint8_t parts_in_place(const struct parts *parts, struct tk_buffer *scratch,
			      struct tk_map *known, const char *text)
{
	if (!*text)
		return 0;
	uint32_t *found = tk_map_slot(known, (uintptr_t)text);
	if (*found == TK_NONE) {
		*found = 0;
		text = tk_casefold(scratch, text);
		for (unsigned i = 0; i < parts->count; i++)
			*found |= (uint32_t) !!strstr(text, parts->texts[i]) << i;
	}
	return (uint8_t)*found;
}

// All the names are searched as one text: for a single name, starting a search is most of it.
static void find_in_names(const struct parts *parts, const struct tk_buffer *names,
			  const size_t *ends, uint8_t *found)
{
	for (unsigned i = 0; i < parts->count && names->size; i++) {
		size_t length = strlen(parts->texts[i]), from = 0, id = 0;
		for (const char *hit; (hit = memmem(names->data + from, names->size - from,
						    parts->texts[i], length));) {
			while (names->data + ends[id] <= hit)
				id++;
			found[id] |= (uint8_t)(1 << i);
			from = ends[id];
		}
	}
}

static uint8_t *parts_by_function(const struct tk_stage *stage, const struct parts *parts)
{
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	TK_AUTO(buffer) struct tk_buffer names = {0};
	TK_AUTO(map) struct tk_map known = {0};
	TK_AUTO(free) size_t *ends = TK_NEW(size_t, stage->function_count);
	uint8_t *found = TK_NEW(uint8_t, stage->function_count);
	for (uint32_t id = 0; id < stage->function_count; id++) {
		if (id >= stage->profile->funcs.rows.count && !stage->made[id])
			continue;
		struct tk_function function = tk_function(stage->profile, id);
		const char *name = tk_casefold(&scratch, function.name);
		tk_buffer_put(&names, name, scratch.size + 1);
		ends[id] = names.size;
		found[id] = parts_in_place(parts, &scratch, &known, function.file) |
			    parts_in_place(parts, &scratch, &known, function.library_name);
	}
	find_in_names(parts, &names, ends, found);
	return found;
}

static void keep_matches(struct tk_stage *stage, const struct parts *parts)
{
	struct tk_rows rows = stage->rows;
	TK_AUTO(free) uint8_t *in_function = parts_by_function(stage, parts);
	TK_AUTO(free) uint8_t *in_stack = tk_realloc(NULL, rows.count, 1);
	uint32_t *map = tk_stage_new_map(stage), all = (1U << parts->count) - 1;
	for (uint32_t row = 0; row < rows.count; row++) {
		uint8_t found = in_function[rows.function[row]];
		if (rows.parent[row] != TK_NONE)
			found |= in_stack[rows.parent[row]];
		in_stack[row] = found;
		map[row] = row | -(uint32_t)(found != all);
	}
	tk_stage_move(stage, map);
}

void tk_search(struct tk_stage *stage, const char *text)
{
	TK_AUTO(buffer) struct tk_buffer folded = {0};
	tk_casefold(&folded, text);
	for (char *rest = folded.data; rest;) {
		struct parts parts = {0};
		while (rest && parts.count < PARTS_PER_PASS) {
			const char *part = tk_trim(strsep(&rest, ","));
			if (*part)
				parts.texts[parts.count++] = part;
		}
		if (parts.count)
			keep_matches(stage, &parts);
	}
}
