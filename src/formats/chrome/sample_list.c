// Reads the "samples" and "stackFrames" that a Chrome trace may have beside its events.
#include "formats/chrome/sample_list.h"

#include "base/text.h"
#include "formats/firefox/location.h"

void tk_trace_samples_release(struct tk_trace_samples *list)
{
	tk_v8_data_release(&list->frames);
	free(list->samples.items);
}

// A frame's id is a string as a key, and a string or a number anywhere else. TK_NONE if it is null.
static uint32_t read_node_id(struct tk_json_reader *json, struct tk_profile *profile)
{
	if (tk_json_peek(json) == TK_JSON_STRING)
		return tk_import_string(json, profile).i;
	double number = tk_json_numeric(json);
	if (isnan(number))
		return TK_NONE;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	tk_put_number(&text, number);
	return tk_intern(profile, tk_buffer_string(&text)).i;
}

static void read_sample(struct tk_trace_samples *list, struct tk_json_reader *json,
			struct tk_trace_tracks *tracks, struct tk_profile *profile)
{
	struct tk_trace_event where = {0};
	struct tk_trace_sample sample = {TK_MAX_TIME_NS + 1, 1, TK_NONE};
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "pid"))
			where.pid = tk_trace_read_id(json, profile);
		else if (tk_json_is(json, "tid"))
			where.tid = tk_trace_read_id(json, profile);
		else if (tk_json_is(json, "ts"))
			sample.time_ns = tk_import_ns(tk_trace_read_number(json), TK_NS_PER_US);
		else if (tk_json_is(json, "weight"))
			sample.weight = tk_trace_read_number(json);
		else if (tk_json_is(json, "sf"))
			sample.node = read_node_id(json, profile);
		else
			tk_json_skip(json);
	}
	if (json->error)
		return;
	if (sample.time_ns > TK_MAX_TIME_NS || sample.node == TK_NONE) {
		profile->quality.lost++;
		tk_profile_warn(profile, "samples that have no time or no stack are left out");
		return;
	}
	sample.weight = fabs(sample.weight) <= 1e100 ? sample.weight : 1;
	sample.thread = tk_trace_thread_of(tracks, &where);
	TK_PUSH(list->samples, sample);
}

void tk_trace_samples_read(struct tk_trace_samples *list, struct tk_json_reader *json,
			   struct tk_trace_tracks *tracks, struct tk_profile *profile)
{
	for (tk_json_read_array(json); tk_json_item(json);)
		read_sample(list, json, tracks, profile);
}

// Hermes names a function "NAME(URL:LINE:COLUMN)", where the line is the one that was running.
static struct tk_frame script_frame(struct tk_profile *profile, const char *name)
{
	const char *open = strchr(name, '(');
	TK_AUTO(free)
	char *spaced = open ? tk_format("%.*s %s", (int)(open - name), name, open) : NULL;
	struct tk_location location = tk_location_parse(profile, spaced ? spaced : "");
	if (location.kind != TK_LOCATION_SCRIPT)
		location.func = (struct tk_func){.name = tk_intern(profile, name),
						 .library = TK_NO_LIBRARY,
						 .flags = TK_FUNC_MANAGED};
	uint32_t line = location.func.line;
	location.func.line = location.func.column = 0;
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, location.func));
	frame.line = line;
	return frame;
}

static tk_frame_id frame_of(struct tk_profile *profile, tk_string_id name, tk_string_id category)
{
	const char *kind = tk_string(profile, category);
	struct tk_func func = {.name = name.i ? name : tk_intern(profile, "(anonymous)"),
			       .library = TK_NO_LIBRARY};
	struct tk_frame frame = strcmp(kind, "JavaScript")
					? tk_frame_of(tk_funcs_intern(&profile->funcs, func))
					: script_frame(profile, tk_string(profile, func.name));
	if (*kind)
		frame.category = tk_profile_category(profile, kind, "grey");
	return tk_frames_intern(&profile->frames, frame);
}

static void read_frame(struct tk_trace_samples *list, struct tk_json_reader *json,
		       struct tk_profile *profile)
{
	uint32_t id = tk_strings_intern(&profile->strings, json->text, json->length).i;
	uint32_t parent = TK_NONE;
	tk_string_id name = {0}, category = {0};
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "name"))
			name = tk_import_string(json, profile);
		else if (tk_json_is(json, "category"))
			category = tk_import_string(json, profile);
		else if (tk_json_is(json, "parent"))
			parent = read_node_id(json, profile);
		else
			tk_json_skip(json);
	}
	if (json->error)
		return;
	TK_PUSH(list->frames.nodes, {id, frame_of(profile, name, category)});
	if (parent != TK_NONE)
		TK_PUSH(list->frames.edges, {parent, id});
}

void tk_trace_frames_read(struct tk_trace_samples *list, struct tk_json_reader *json,
			  struct tk_profile *profile)
{
	for (tk_json_read_object(json); tk_json_key(json);)
		read_frame(list, json, profile);
}

// A sample need not name its process. It then belongs to the thread of that tid that does.
void tk_trace_samples_claim_threads(struct tk_trace_samples *list, struct tk_trace_tracks *tracks)
{
	TK_AUTO(map) struct tk_map with_pid = {0};
	for (uint32_t row = 0; list->samples.count && row < tracks->threads.count; row++)
		if (tracks->processes.items[tracks->threads.items[row].process].pid.key)
			*tk_map_slot(&with_pid, tracks->threads.items[row].tid.key) = row;
	for (size_t i = 0; i < list->samples.count; i++) {
		uint32_t *row = &list->samples.items[i].thread;
		const struct tk_trace_thread *own = &tracks->threads.items[*row];
		uint32_t other = tk_map_get(&with_pid, own->tid.key);
		if (!tracks->processes.items[own->process].pid.key && other != TK_NONE)
			*row = other;
		tk_trace_mark_sampled(tracks, *row);
	}
}

static struct tokay_error *fill_runs(const struct tk_trace_samples *list,
				     struct tk_profile *profile, struct tk_samples *runs)
{
	TK_AUTO(v8_tree) struct tk_v8_tree tree = {profile};
	tk_v8_tree_add(&tree, &list->frames, (struct tk_v8_part){.to = tk_v8_mark(&list->frames)});
	for (size_t i = 0; i < list->samples.count; i++) {
		const struct tk_trace_sample *from = &list->samples.items[i];
		struct tk_sample sample = {.start_ns = from->time_ns};
		TK_AUTO(error)
		struct tokay_error *cycle = tk_v8_tree_stack(&tree, from->node, &sample.stack);
		if (cycle)
			return tk_error("the stack frame '%.40s' has callers that form a cycle",
					tk_string(profile, (tk_string_id){from->node}));
		struct tk_samples *run = &runs[from->thread];
		tk_samples_set_value(run, tk_samples_add(run, sample), TK_CHROME_WEIGHT,
				     from->weight);
	}
	return NULL;
}

struct tokay_error *tk_trace_samples_build(const struct tk_trace_samples *list,
					   const struct tk_trace_tracks *tracks,
					   struct tk_chrome_intervals *intervals,
					   struct tk_profile *profile)
{
	if (!list->samples.count)
		return NULL;
	TK_AUTO(free) struct tk_samples *runs = TK_NEW(struct tk_samples, tracks->threads.count);
	struct tokay_error *error = fill_runs(list, profile, runs);
	for (size_t row = 0; row < tracks->threads.count; row++)
		if (runs[row].count)
			tk_chrome_add_run(
				intervals, &runs[row], runs[row].start_ns[0], TK_NO_TIME,
				&profile->threads.items[tracks->threads.items[row].index].samples);
	return error;
}
