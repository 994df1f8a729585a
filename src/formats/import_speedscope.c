// Reads speedscope's own JSON into a profile. Each of its profiles becomes a thread.
//
// The frames may come after the stacks that use them, so they keep the file's numbers.
#include "formats/importer.h"
#include "formats/json/tree.h"
#include "formats/script_files.h"
#include "formats/time_units.h"
#include "formats/timeline/origin.h"

// A stack and its weight. Where the weight is a time, it lasts that long from `at`.
struct slice {
	tk_stack_id stack;
	double at;
	double weight;
};

// One of the file's profiles, whose keys may come in any order.
struct part {
	tk_string_id name;
	tk_string_id unit;
	double start;
	double end;
	bool sampled;
	TK_ARRAY(struct slice) slices;
	TK_ARRAY(double) weights;
	tk_stack_id open; // After the last event.
	double last_at;
};

static void tk_auto_part(struct part *part)
{
	free(part->slices.items);
	free(part->weights.items);
}

static uint32_t positive(double number)
{
	uint32_t index = tk_import_index(number, TK_NONE);
	return index == TK_NONE ? 0 : index;
}

static void read_frame(struct tk_json_reader *json, struct tk_profile *profile)
{
	TK_AUTO(arena) struct tk_arena arena = {0};
	const struct tk_json_value *value = tk_json_tree(json, &arena);
	const char *file = tk_json_get_text(value, "file");
	uint32_t line = positive(tk_json_get_number(value, "line"));
	// With a column it is the place of the definition; py-spy and rbspy give the running line.
	bool definition = !isnan(tk_json_get_number(value, "col"));
	struct tk_func func = {
		.name = tk_intern(profile, tk_json_get_text(value, "name")),
		.library = TK_NO_LIBRARY,
		.file = tk_intern(profile, file),
		.line = definition ? line : 0,
		.column = positive(tk_json_get_number(value, "col")),
		.flags = tk_is_script_file((struct tk_slice){file, strchr(file, 0)})
				 ? TK_FUNC_MANAGED
				 : 0,
	};
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.line = definition ? 0 : line;
	tk_frames_add(&profile->frames, frame);
}

static void read_shared(struct tk_json_reader *json, struct tk_profile *profile)
{
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "frames"))
			for (tk_json_read_array(json); tk_json_item(json);)
				read_frame(json, profile);
		else
			tk_json_skip(json);
	}
}

static tk_frame_id frame_number(struct tk_json_reader *json, double number)
{
	tk_frame_id frame = {tk_import_index(number, TK_NONE)};
	if (frame.i == TK_NONE)
		tk_json_fail(json, "expected the number of a frame");
	return frame;
}

static void read_samples(struct tk_json_reader *json, struct tk_profile *profile, struct part *part)
{
	part->sampled = true;
	for (tk_json_read_array(json); tk_json_item(json);) {
		tk_stack_id stack = TK_NO_STACK;
		for (tk_json_read_array(json); tk_json_item(json);)
			stack = tk_stacks_intern(&profile->stacks, stack,
						 frame_number(json, tk_json_read_number(json)));
		TK_PUSH(part->slices, {.stack = stack});
	}
}

static void advance(struct part *part, double at)
{
	if (part->open.i != TK_NONE && at > part->last_at)
		TK_PUSH(part->slices, {part->open, part->last_at, at - part->last_at});
	part->last_at = at;
}

static void read_event(struct tk_json_reader *json, struct tk_stack_table *stacks,
		       struct part *part)
{
	double at = NAN, number = NAN;
	bool opens = false, closes = false;
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "at")) {
			at = tk_json_read_number(json);
		} else if (tk_json_is(json, "frame")) {
			number = tk_json_read_number(json);
		} else if (tk_json_is(json, "type")) {
			tk_json_read_string(json);
			opens = tk_json_is(json, "O");
			closes = tk_json_is(json, "C");
		} else {
			tk_json_skip(json);
		}
	}
	tk_frame_id frame = frame_number(json, number);
	if (!(at >= part->last_at))
		tk_json_fail(json, "an event has no time, or one before that of the last");
	advance(part, at);
	if (opens)
		part->open = tk_stacks_intern(stacks, part->open, frame);
	else if (closes && part->open.i != TK_NONE && stacks->frame[part->open.i].i == frame.i)
		part->open = stacks->parent[part->open.i];
	else
		tk_json_fail(json, "an event neither opens a frame nor closes the innermost one");
}

static void read_part(struct tk_json_reader *json, struct tk_profile *profile, struct part *part)
{
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "name"))
			part->name = tk_import_string(json, profile);
		else if (tk_json_is(json, "unit"))
			part->unit = tk_import_string(json, profile);
		else if (tk_json_is(json, "startValue"))
			part->start = tk_json_read_number(json);
		else if (tk_json_is(json, "endValue"))
			part->end = tk_json_read_number(json);
		else if (tk_json_is(json, "samples"))
			read_samples(json, profile, part);
		else if (tk_json_is(json, "weights"))
			for (tk_json_read_array(json); tk_json_item(json);)
				TK_PUSH(part->weights, tk_json_read_number(json));
		else if (tk_json_is(json, "events"))
			for (tk_json_read_array(json); tk_json_item(json);)
				read_event(json, &profile->stacks, part);
		else
			tk_json_skip(json);
	}
}

static void lay_out_samples(struct tk_json_reader *json, struct part *part)
{
	if (part->weights.count != part->slices.count) {
		tk_json_fail(json, "a profile has %zu samples but %zu weights", part->slices.count,
			     part->weights.count);
		return;
	}
	double at = isnan(part->start) ? 0 : part->start;
	for (size_t i = 0; i < part->slices.count; i++) {
		part->slices.items[i].at = at;
		part->slices.items[i].weight = part->weights.items[i];
		at += fabs(part->weights.items[i]);
	}
}

static void clear_value(struct tk_samples *samples, uint32_t value)
{
	for (size_t row = 0; row < samples->count; row++)
		tk_samples_set_value(samples, row, value, 0);
}

// Times are converted to the first profile's unit, so the values are time, bytes and samples.
static uint32_t find_value(struct tk_profile *profile, const char *unit)
{
	double ns_per_unit = tk_ns_per_time_unit(unit);
	const char *name = ns_per_unit ? "time" : !strcmp(unit, "bytes") ? "bytes" : "samples";
	for (uint32_t value = 0; value < profile->values.count; value++)
		if (!strcmp(tk_string(profile, profile->values.items[value].name), name))
			return value;
	uint32_t value =
		tk_profile_add_value(profile, name, ns_per_unit ? unit : name, ns_per_unit);
	for (size_t i = 0; i < profile->threads.count; i++)
		clear_value(&profile->threads.items[i].samples, value);
	if (value)
		tk_profile_warn(profile, "some threads are measured in %s, which --value %s shows",
				unit, name);
	return value;
}

// py-spy calls a thread `Thread 13566 "name"`.
static int64_t tid_in(const char *name)
{
	return !strncmp(name, "Thread ", 7) ? strtoll(name + 7, NULL, 0) : 0;
}

static void add_thread(struct tk_profile *profile, const struct part *part)
{
	const char *name = part->name.i ? tk_string(profile, part->name) : "Program";
	double ns_per_unit = tk_ns_per_time_unit(tk_string(profile, part->unit));
	uint32_t own = find_value(profile, tk_string(profile, part->unit));
	double scale = ns_per_unit ? ns_per_unit / profile->values.items[own].ns_per_unit : 1;
	profile->timeless &= !ns_per_unit;

	uint32_t thread = tk_profile_add_thread(profile, 0, tid_in(name), name);
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	for (size_t i = 0; i < part->slices.count; i++) {
		const struct slice *slice = &part->slices.items[i];
		struct tk_sample sample = {.start_ns = tk_import_ns(slice->at, ns_per_unit),
					   .duration_ns =
						   tk_import_ns(fabs(slice->weight), ns_per_unit),
					   .stack = slice->stack};
		tk_samples_set_value(samples, tk_samples_add(samples, sample), own,
				     slice->weight * scale);
	}
	for (uint32_t value = 0; value < profile->values.count; value++)
		if (value != own)
			clear_value(samples, value);
}

static void read_profile(struct tk_json_reader *json, struct tk_profile *profile)
{
	TK_AUTO(part) struct part part = {.open = TK_NO_STACK, .end = NAN, .last_at = -INFINITY};
	read_part(json, profile, &part);
	if (part.sampled)
		lay_out_samples(json, &part);
	else
		advance(&part, part.end);
	if (!json->error && part.open.i != TK_NONE)
		tk_profile_warn(
			profile,
			"some frames are never closed; they run to the end of their profile");
	if (!json->error)
		add_thread(profile, &part);
}

static struct tokay_error *read_speedscope(struct tk_json_reader *json, struct tk_profile *profile)
{
	bool has_profiles = false;
	profile->timeless = true;
	tk_profile_add_process(profile, 0, "Program");
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "shared")) {
			read_shared(json, profile);
		} else if (tk_json_is(json, "profiles")) {
			has_profiles = true;
			for (tk_json_read_array(json); tk_json_item(json);)
				read_profile(json, profile);
		} else {
			tk_json_skip(json);
		}
	}
	TK_TRY(tk_move_to_origin(profile));
	return has_profiles ? NULL
			    : tk_error("looks like a speedscope file, but has no \"profiles\"");
}

const struct tk_importer tk_import_speedscope = {
	.name = "speedscope",
	.json_keys = (const char *const[]){"profiles", "activeProfileIndex", "exporter", NULL},
	.read_json = read_speedscope,
};
