// --focus-subtree, --focus-inverted and --merge-node, which name one node by its PATH.
#include "analysis/selector.h"
#include "analysis/transforms/transforms.h"
#include "base/hash.h"

// A path may repeat a few names many times, so each distinct name is looked up once.
struct name {
	const char *text;
	TK_ARRAY(uint32_t) functions;
};

struct path {
	char *text; // Cut into its names.
	TK_ARRAY(struct name) names;
	TK_ARRAY(uint32_t) steps; // Indexes of names.
	bool *mentioned;          // For each function, whether any step names it.
};

static void tk_auto_path(struct path *path)
{
	for (size_t i = 0; i < path->names.count; i++)
		free(path->names.items[i].functions.items);
	free(path->names.items);
	free(path->steps.items);
	free(path->text);
	free(path->mentioned);
}

char *tk_path_next_name(char **rest)
{
	char *name = *rest, *to = name, *from = name;
	for (; *from && *from != ';'; from++) {
		from += *from == '\\' && (from[1] == ';' || from[1] == '\\');
		*to++ = *from;
	}
	*rest = *from ? from + 1 : NULL;
	*to = '\0';
	return name;
}

static struct tokay_error *add_name(struct tk_stage *stage, struct path *path, const char *text)
{
	TK_AUTO(free) bool *selected = NULL;
	TK_TRY(tk_stage_select(stage, text, &selected));
	struct name name = {.text = text};
	for (uint32_t id = 0; id < stage->function_count; id++) {
		if (!selected[id])
			continue;
		TK_PUSH(name.functions, id);
		path->mentioned[id] = true;
	}
	TK_PUSH(path->names, name);
	return NULL;
}

static struct tokay_error *read_path(struct tk_stage *stage, const char *text, struct path *path)
{
	path->text = tk_strdup(text);
	path->mentioned = TK_NEW(bool, stage->function_count);
	TK_AUTO(index) struct tk_index index = {0};
	for (char *rest = path->text; rest;) {
		const char *name = tk_path_next_name(&rest);
		struct tk_probe probe = tk_index_probe(&index, tk_hash_bytes(name, strlen(name)));
		uint32_t step;
		bool known = false;
		while (!known && tk_index_next(&index, &probe, &step))
			// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a name is indexed.
			known = !strcmp(path->names.items[step].text, name);
		if (!known) {
			step = (uint32_t)path->names.count;
			tk_index_add(&index, &probe, step);
			TK_TRY(add_name(stage, path, name));
		}
		TK_PUSH(path->steps, step);
	}
	return NULL;
}

static bool is_step(const struct path *path, size_t step, uint32_t function)
{
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a path has a step.
	const struct name *name = &path->names.items[path->steps.items[step]];
	for (size_t i = 0; path->mentioned[function] && i < name->functions.count; i++)
		if (name->functions.items[i] == function)
			return true;
	return false;
}

// For each row, how many of the path's steps its stack begins with: all of them at the node itself,
// one more below it, and TK_NONE if it has left the path.
static uint32_t *follow(const struct tk_stage *stage, const struct path *path)
{
	struct tk_rows rows = stage->rows;
	uint32_t *progress = tk_stage_new_map(stage), length = (uint32_t)path->steps.count;
	for (uint32_t row = 0; row < rows.count; row++) {
		uint32_t done = rows.parent[row] == TK_NONE ? 0 : progress[rows.parent[row]];
		if (done == TK_NONE)
			progress[row] = TK_NONE;
		else if (done >= length)
			progress[row] = length + 1;
		else if (is_step(path, done, rows.function[row]))
			progress[row] = done + 1;
		else
			progress[row] = stage->hidden[rows.function[row]] ? done : TK_NONE;
	}
	return progress;
}

struct tokay_error *tk_focus_subtree(struct tk_stage *stage, const char *text)
{
	TK_AUTO(path) struct path path = {0};
	TK_TRY(read_path(stage, text, &path));
	struct tk_rows rows = stage->rows;
	uint32_t *map = follow(stage, &path), *parent = tk_stage_new_parents(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		map[row] = map[row] != TK_NONE && map[row] >= path.steps.count ? row : TK_NONE;
		parent[row] = tk_mapped(map, rows.parent[row]);
	}
	tk_stage_move(stage, map);
	return NULL;
}

struct tokay_error *tk_merge_node(struct tk_stage *stage, const char *text)
{
	TK_AUTO(path) struct path path = {0};
	TK_TRY(read_path(stage, text, &path));
	struct tk_rows rows = stage->rows;
	uint32_t *map = follow(stage, &path), *parent = tk_stage_new_parents(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		parent[row] = tk_mapped(map, rows.parent[row]);
		map[row] = map[row] == path.steps.count ? parent[row] : row;
	}
	tk_stage_move(stage, map);
	return NULL;
}

// The row of the path's last step, if the stack ends with the path, read outwards.
static uint32_t follow_outwards(const struct tk_stage *stage, const struct path *path,
				const uint32_t *stops, uint32_t row)
{
	size_t done = 0;
	for (row = stops[row]; row != TK_NONE; row = tk_mapped(stops, stage->rows.parent[row])) {
		uint32_t function = stage->rows.function[row];
		if (is_step(path, done, function)) {
			if (++done == path->steps.count)
				break;
		} else if (!stage->hidden[function]) {
			return TK_NONE;
		}
	}
	return row;
}

struct tokay_error *tk_focus_inverted(struct tk_stage *stage, const char *text)
{
	TK_AUTO(path) struct path path = {0};
	TK_TRY(read_path(stage, text, &path));
	struct tk_rows rows = stage->rows;
	// The nearest frame that can matter, so that no row walks a long run of hidden ones.
	TK_AUTO(free) uint32_t *stops = tk_stage_new_map(stage);
	uint32_t *map = tk_stage_new_map(stage);
	for (uint32_t row = 0; row < rows.count; row++) {
		uint32_t function = rows.function[row];
		if (stage->hidden[function] && !path.mentioned[function]) {
			stops[row] = tk_mapped(stops, rows.parent[row]);
			map[row] = tk_mapped(map, rows.parent[row]);
		} else {
			stops[row] = row;
			map[row] = follow_outwards(stage, &path, stops, row);
		}
	}
	tk_stage_move(stage, map);
	return NULL;
}
