// Reads the JSON of V8's CPU profiles.
#include "formats/chrome/v8.h"
#include "formats/firefox/location.h"
#include "formats/json/tree.h"

enum {
	OTHER,
	IDLE,
	SCRIPT,
	COLLECTOR,
	NATIVE
};

enum {
	NODES_PER_ARENA = 64,
};

void tk_v8_add_categories(struct tk_profile *profile)
{
	tk_profile_category(profile, "Other", "grey");
	tk_profile_category(profile, "Idle", "transparent");
	tk_profile_category(profile, "JavaScript", "yellow");
	tk_profile_category(profile, "GC / CC", "orange");
	tk_profile_category(profile, "Native", "blue");
	profile->categories.items[COLLECTOR].platform = true;
	profile->categories.items[NATIVE].platform = true;
}

void tk_v8_data_release(struct tk_v8_data *data)
{
	free(data->nodes.items);
	free(data->edges.items);
	free(data->lines.items);
	free(data->samples.items);
	free(data->deltas_us.items);
}

struct tk_v8_mark tk_v8_mark(const struct tk_v8_data *data)
{
	return (struct tk_v8_mark){data->nodes.count, data->edges.count, data->samples.count,
				   data->deltas_us.count};
}

static uint8_t category_of(const char *name, bool has_place)
{
	if (!strcmp(name, "(root)") || !strcmp(name, "(program)"))
		return OTHER;
	if (!strcmp(name, "(idle)"))
		return IDLE;
	if (!strcmp(name, "(garbage collector)"))
		return COLLECTOR;
	return has_place ? SCRIPT : NATIVE;
}

// `first` is the number that the file gives to a first line or column.
static uint32_t position(const struct tk_json_value *call, const char *key, int first)
{
	uint32_t number = tk_import_index(tk_json_get_number(call, key) + 1 - first, TK_NONE);
	return number == TK_NONE ? 0 : number;
}

tk_frame_id tk_v8_frame(struct tk_profile *profile, const struct tk_json_value *call, int first)
{
	const char *name = tk_json_get_text(call, "functionName");
	const char *url = tk_json_get_text(call, "url");
	struct tk_func func = {
		.name = tk_intern(profile, *name ? name : "(anonymous)"),
		.library = TK_NO_LIBRARY,
		.line = position(call, "lineNumber", first),
		.column = position(call, "columnNumber", first),
	};
	uint8_t category = category_of(name, *url || func.line);
	if (category == SCRIPT) {
		func.flags = TK_FUNC_MANAGED;
		func.file = tk_intern(profile, url);
		func.library = tk_script_library(profile, *url ? url : "<unknown>");
	} else if (category == NATIVE) {
		func.flags = TK_FUNC_BOTH;
	}
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.category = category;
	return tk_frames_intern(&profile->frames, frame);
}

static uint32_t id_of(const struct tk_json_value *node)
{
	bool whole = node && node->type == TK_JSON_OBJECT;
	return tk_import_index(tk_json_as_number(whole ? tk_json_get(node, "id") : node), TK_NONE);
}

static void add_lines(struct tk_v8_data *data, const struct tk_json_value *node)
{
	uint64_t sum = 0;
	TK_JSON_EACH(entry, tk_json_get(node, "positionTicks")) {
		uint32_t ticks = tk_import_index(tk_json_get_number(entry, "ticks"), TK_NONE);
		if (ticks && ticks != TK_NONE)
			TK_PUSH(data->lines, {position(entry, "line", 1), sum += ticks});
	}
}

static void add_node(struct tk_v8_data *data, struct tk_json_reader *json,
		     struct tk_profile *profile, const struct tk_json_value *node)
{
	// The oldest form has no callFrame, and counts lines from 1.
	const struct tk_json_value *call = tk_json_get(node, "callFrame");
	uint32_t id = id_of(node), parent = id_of(tk_json_get(node, "parent"));
	if (id == TK_NONE || !(call || tk_json_get(node, "functionName")))
		tk_json_fail(json,
			     "this is JSON, but not a CPU profile: a node lacks its \"id\" or "
			     "its \"callFrame\"");
	if (json->error)
		return;
	size_t first_line = data->lines.count;
	add_lines(data, node);
	TK_PUSH(data->nodes, {id, tk_v8_frame(profile, call ? call : node, !call),
			      tk_json_get_number(node, "hitCount"), (uint32_t)first_line,
			      (uint32_t)(data->lines.count - first_line)});
	if (parent != TK_NONE)
		TK_PUSH(data->edges, {parent, id});
	TK_JSON_EACH(child, tk_json_get(node, "children"))
		TK_PUSH(data->edges, {id, id_of(child)});
}

static void read_nodes(struct tk_v8_data *data, struct tk_json_reader *json,
		       struct tk_profile *profile)
{
	TK_AUTO(arena) struct tk_arena arena = {0};
	for (tk_json_read_array(json); tk_json_item(json);) {
		add_node(data, json, profile, tk_json_tree(json, &arena));
		if (data->nodes.count % NODES_PER_ARENA == 0)
			tk_arena_release(&arena);
	}
}

// The oldest form nests its nodes.
static void read_head(struct tk_v8_data *data, struct tk_json_reader *json,
		      struct tk_profile *profile)
{
	TK_AUTO(arena) struct tk_arena arena = {0};
	TK_ARRAY(const struct tk_json_value *) queue = {0};
	TK_PUSH(queue, tk_json_tree(json, &arena));
	for (size_t next = 0; next < queue.count && !json->error; next++) {
		add_node(data, json, profile, queue.items[next]);
		TK_JSON_EACH(child, tk_json_get(queue.items[next], "children"))
			TK_PUSH(queue, child);
	}
	free(queue.items);
}

static void read_samples(struct tk_v8_data *data, struct tk_json_reader *json)
{
	for (tk_json_read_array(json); tk_json_item(json);) {
		double id = tk_json_read_number(json);
		if (!json->error)
			TK_PUSH(data->samples, tk_import_index(id, TK_NONE));
	}
}

static void read_times(struct tk_v8_data *data, struct tk_json_reader *json, bool absolute)
{
	double last_us = 0;
	data->absolute_times = absolute;
	for (tk_json_read_array(json); tk_json_item(json);) {
		double time_us = tk_json_read_number(json);
		if (!json->error)
			TK_PUSH(data->deltas_us, time_us - last_us);
		last_us = absolute ? time_us : 0;
	}
}

bool tk_v8_read_member(struct tk_v8_data *data, struct tk_json_reader *json,
		       struct tk_profile *profile)
{
	if (tk_json_is(json, "nodes"))
		read_nodes(data, json, profile);
	else if (tk_json_is(json, "head"))
		read_head(data, json, profile);
	else if (tk_json_is(json, "samples"))
		read_samples(data, json);
	else if (tk_json_is(json, "timeDeltas") || tk_json_is(json, "timestamps"))
		read_times(data, json, tk_json_is(json, "timestamps"));
	else if (tk_json_is(json, "startTime"))
		data->start_us = tk_json_numeric(json);
	else if (tk_json_is(json, "endTime"))
		data->end_us = tk_json_numeric(json);
	else
		return false;
	return true;
}
