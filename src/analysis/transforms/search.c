// --search. Keeps the samples in which every part of the text is found in some frame.
#include "analysis/transforms/transforms.h"
#include "base/casefold.h"
#include "base/trim.h"

enum {
	PARTS_PER_PASS = 8, // A bit for each, in a byte.
};

struct parts {
	const char *texts[PARTS_PER_PASS];
	unsigned count;
};

static uint8_t parts_in(const struct parts *parts, struct tk_buffer *scratch, const char *text)
{
	if (!*text)
		return 0;
	text = tk_casefold(scratch, text);
	uint8_t found = 0;
	for (unsigned i = 0; i < parts->count; i++)
		found |= (uint8_t)(!!strstr(text, parts->texts[i]) << i);
	return found;
}

static uint8_t *parts_by_function(const struct tk_stage *stage, const struct parts *parts)
{
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	uint8_t *found = TK_NEW(uint8_t, stage->function_count);
	for (uint32_t id = 0; id < stage->function_count; id++) {
		if (id >= stage->profile->funcs.rows.count && !stage->made[id])
			continue;
		struct tk_function function = tk_function(stage->profile, id);
		found[id] = parts_in(parts, &scratch, function.name) |
			    parts_in(parts, &scratch, function.file) |
			    parts_in(parts, &scratch, function.library_name);
	}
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
