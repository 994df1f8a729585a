// Reads pprof's profile.proto into a profile.
//
// Its tables come in any order, so each gets a pass of its own, after those that it refers to.
#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "formats/importer.h"
#include "formats/pprof/drop_frames.h"
#include "formats/pprof/proto.h"
#include "formats/time_units.h"
#include "profile/difference.h"

// Where linkers put an executable that is not position-independent.
#define FIXED_LOAD_ADDRESS 0x400000

#define TOO_DEEP "has a stack that is deeper than the limit of 1000000 frames"

struct mapping {
	tk_library_id library;
	uint64_t bias;
};

struct function {
	struct tk_func func;
	bool dropped;
};

// A run of `frames`, from the innermost inlined call outwards.
struct location {
	size_t first;
	size_t count;
	// Whether "drop_frames" took its innermost frames, which the run then lacks. If it took
	// all, the run is whole: it is still shown at the root of a stack.
	bool cut;
	bool dropped;
};

struct labels {
	tk_string_id thread;
	int64_t pid;
	int64_t tid;
	enum tk_state state;
	bool base; // In a difference, the sample is from the profile that was subtracted.
};

struct reader {
	struct tk_profile *profile;
	const char *fault; // In the message being read.
	TK_ARRAY(tk_string_id) strings;
	size_t sample_types;
	uint32_t own_values; // One for each sample type, if there is room.
	int64_t period;
	struct tk_pprof_dropper dropper;

	// Each map goes from an id to a row of the array after it.
	struct tk_map mapping_ids;
	TK_ARRAY(struct mapping) mappings;
	struct tk_map function_ids;
	TK_ARRAY(struct function) functions;
	struct tk_map location_ids;
	TK_ARRAY(struct location) locations;
	TK_ARRAY(tk_frame_id) frames;

	struct tk_map processes;
	struct tk_map threads;
	TK_ARRAY(uint32_t) stack; // Rows of `locations`, leaf first.
};

static void tk_auto_reader(struct reader *reader)
{
	free(reader->strings.items);
	tk_pprof_dropper_release(&reader->dropper);
	tk_map_release(&reader->mapping_ids);
	free(reader->mappings.items);
	tk_map_release(&reader->function_ids);
	free(reader->functions.items);
	tk_map_release(&reader->location_ids);
	free(reader->locations.items);
	free(reader->frames.items);
	tk_map_release(&reader->processes);
	tk_map_release(&reader->threads);
	free(reader->stack.items);
}

static struct tk_proto_numbers numbers_in(struct reader *reader, struct tk_cursor message)
{
	struct tk_proto_numbers numbers;
	if (!tk_proto_read_numbers(message, &numbers))
		reader->fault = "is malformed";
	return numbers;
}

static tk_string_id string_at(struct reader *reader, uint64_t index)
{
	if (index < reader->strings.count)
		return reader->strings.items[index];
	reader->fault = "has an unknown string";
	return (tk_string_id){0};
}

static const char *text_at(struct reader *reader, uint64_t index)
{
	return tk_string(reader->profile, string_at(reader, index));
}

static uint32_t line_number(uint64_t number)
{
	return number <= UINT32_MAX ? (uint32_t)number : 0;
}

static void read_string(struct reader *reader, struct tk_cursor text)
{
	TK_PUSH(reader->strings, tk_strings_intern(&reader->profile->strings, (const char *)text.at,
						   tk_cursor_left(&text)));
}

static void read_sample_type(struct reader *reader, struct tk_cursor message)
{
	struct tk_proto_numbers type = numbers_in(reader, message);
	const char *name = text_at(reader, type.of[TK_PPROF_TYPE_NAME]);
	const char *unit = text_at(reader, type.of[TK_PPROF_TYPE_UNIT]);
	struct tk_profile *profile = reader->profile;
	bool samples = !strcmp(name, "samples") && !strcmp(unit, "count");
	double ns_per_unit = samples ? (double)profile->interval_ns : tk_ns_per_time_unit(unit);
	if (tk_profile_add_value(profile, name, samples ? "samples" : unit, ns_per_unit) == TK_NONE)
		tk_profile_warn(profile, "only the first %d sample types are kept", TK_MAX_VALUES);
	reader->own_values = (uint32_t)profile->values.count;
	reader->sample_types++;
}

static void read_period_type(struct reader *reader, struct tk_cursor message)
{
	const char *unit = text_at(reader, numbers_in(reader, message).of[TK_PPROF_TYPE_UNIT]);
	reader->profile->interval_ns =
		tk_import_ns((double)reader->period, tk_ns_per_time_unit(unit));
}

static void read_mapping(struct reader *reader, struct tk_cursor message)
{
	struct tk_proto_numbers numbers = numbers_in(reader, message);
	const char *path = text_at(reader, numbers.of[TK_PPROF_MAPPING_FILE]);
	struct tk_library library = {
		.name = tk_intern(reader->profile, tk_base_name(path)),
		.path = tk_intern(reader->profile, path),
		.build_id = string_at(reader, numbers.of[TK_PPROF_MAPPING_BUILD_ID]),
	};
	uint64_t bias = numbers.of[TK_PPROF_MAPPING_START] - numbers.of[TK_PPROF_MAPPING_OFFSET];
	struct mapping mapping = {.library = TK_NO_LIBRARY};
	if (*path)
		mapping =
			(struct mapping){tk_libraries_intern(&reader->profile->libraries, library),
					 bias == FIXED_LOAD_ADDRESS ? 0 : bias};
	*tk_map_slot(&reader->mapping_ids, numbers.of[TK_PPROF_ID]) =
		(uint32_t)reader->mappings.count;
	TK_PUSH(reader->mappings, mapping);
}

static void read_function(struct reader *reader, struct tk_cursor message)
{
	struct tk_proto_numbers numbers = numbers_in(reader, message);
	tk_string_id name = string_at(reader, numbers.of[TK_PPROF_FUNCTION_NAME]);
	struct tk_func func = {
		.name = name.i ? name
			       : string_at(reader, numbers.of[TK_PPROF_FUNCTION_SYSTEM_NAME]),
		.file = string_at(reader, numbers.of[TK_PPROF_FUNCTION_FILE]),
		.line = line_number(numbers.of[TK_PPROF_FUNCTION_LINE]),
	};
	*tk_map_slot(&reader->function_ids, numbers.of[TK_PPROF_ID]) =
		(uint32_t)reader->functions.count;
	bool dropped;
	TK_AUTO(error)
	struct tokay_error *error =
		tk_pprof_drops(&reader->dropper, tk_string(reader->profile, name), &dropped);
	if (error)
		reader->fault = "takes more than the limit of steps to match against drop_frames";
	TK_PUSH(reader->functions, {func, dropped});
}

// Leaves the frame bare if the function has no name. Returns whether the frame is to be dropped.
static bool read_line(struct reader *reader, struct tk_cursor message, struct tk_frame *frame)
{
	struct tk_proto_numbers line = numbers_in(reader, message);
	uint32_t function = tk_map_get(&reader->function_ids, line.of[TK_PPROF_LINE_FUNCTION]);
	if (function == TK_NONE && line.of[TK_PPROF_LINE_FUNCTION])
		reader->fault = "has an unknown function";
	if (function == TK_NONE || !reader->functions.items[function].func.name.i)
		return false;
	struct tk_func func = reader->functions.items[function].func;
	func.library = frame->library;
	frame->func = tk_funcs_intern(&reader->profile->funcs, func);
	frame->line = line_number(line.of[TK_PPROF_LINE_NUMBER]);
	return reader->functions.items[function].dropped;
}

static size_t count_fields(struct tk_cursor message, unsigned number)
{
	size_t count = 0;
	for (struct tk_proto_field field; tk_proto_next(&message, &field);)
		count += field.number == number;
	return count;
}

static void read_location(struct reader *reader, struct tk_cursor message)
{
	struct tk_proto_numbers numbers = numbers_in(reader, message);
	struct tk_frame bare = tk_frame_at(TK_NO_LIBRARY, numbers.of[TK_PPROF_LOCATION_ADDRESS]);
	uint32_t mapping = tk_map_get(&reader->mapping_ids, numbers.of[TK_PPROF_LOCATION_MAPPING]);
	if (mapping != TK_NONE) {
		bare.library = reader->mappings.items[mapping].library;
		bare.address -= bare.address ? reader->mappings.items[mapping].bias : 0;
	}

	size_t lines = count_fields(message, TK_PPROF_LOCATION_LINE);
	*tk_map_slot(&reader->location_ids, numbers.of[TK_PPROF_ID]) =
		(uint32_t)reader->locations.count;
	if (lines > TK_MAX_PPROF_INLINED_CALLS)
		reader->fault = "has more inlined calls than the limit of 1000";
	struct location location = {reader->frames.count, lines ? lines : 1};
	size_t dropped = 0; // Of its frames, from the innermost.
	if (!lines)
		TK_PUSH(reader->frames, tk_frames_intern(&reader->profile->frames, bare));
	for (struct tk_proto_field field; tk_proto_next(&message, &field);) {
		if (field.number != TK_PPROF_LOCATION_LINE)
			continue;
		struct tk_frame frame = bare;
		frame.inline_depth = (uint16_t)TK_MIN(--lines, (size_t)UINT16_MAX);
		if (read_line(reader, field.bytes, &frame))
			dropped = location.count - lines;
		if (!frame.address && frame.func.i != TK_NONE)
			frame.address = TK_NO_ADDRESS;
		TK_PUSH(reader->frames, tk_frames_intern(&reader->profile->frames, frame));
	}
	location.cut = dropped;
	location.dropped = dropped == location.count;
	if (!location.dropped) {
		location.first += dropped;
		location.count -= dropped;
	}
	TK_PUSH(reader->locations, location);
}

static void read_label(struct reader *reader, struct tk_cursor message, struct labels *labels)
{
	struct tk_proto_numbers label = numbers_in(reader, message);
	const char *key = text_at(reader, label.of[TK_PPROF_LABEL_KEY]);
	const char *text = text_at(reader, label.of[TK_PPROF_LABEL_TEXT]);
	int64_t number = *text ? strtoll(text, NULL, 10) : (int64_t)label.of[TK_PPROF_LABEL_NUMBER];
	if (!strcmp(key, "thread") || !strcmp(key, "thread name") || !strcmp(key, "thread_name"))
		labels->thread = tk_intern(reader->profile, text);
	else if (!strcmp(key, "tid") || !strcmp(key, "thread id") || !strcmp(key, "thread_id"))
		labels->tid = number;
	else if (!strcmp(key, "pid"))
		labels->pid = number;
	else if (!strcmp(key, "pprof::base"))
		labels->base = !strcmp(text, "true");
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (!strcmp(key, "thread state") && !strcmp(text, tk_state_names[state]))
			labels->state = (enum tk_state)state;
}

static struct tk_samples *samples_of(struct reader *reader, const struct labels *labels)
{
	struct tk_profile *profile = reader->profile;
	const char *name = labels->thread.i ? tk_string(profile, labels->thread) : "Program";
	uint32_t *process = tk_map_slot(&reader->processes, (uint64_t)labels->pid);
	if (*process == TK_NONE)
		*process = tk_profile_add_process(profile, labels->pid, name);
	uint64_t key = tk_hash_add(tk_hash_pair(*process, labels->thread.i), (uint64_t)labels->tid);
	uint32_t *thread = tk_map_slot(&reader->threads, key);
	if (*thread == TK_NONE)
		*thread = tk_profile_add_thread(profile, *process, labels->tid, name);
	return &profile->threads.items[*thread].samples;
}

static void push_location(struct reader *reader, uint64_t id)
{
	uint32_t row = tk_map_get(&reader->location_ids, id);
	if (row == TK_NONE)
		reader->fault = "has an unknown location";
	else if (reader->stack.count < TK_MAX_STACK_DEPTH)
		TK_PUSH(reader->stack, row);
	else
		reader->fault = TOO_DEEP;
}

// Empties the reader's stack. As in pprof, frames to be dropped stay if nothing else calls them.
static tk_stack_id build_stack(struct reader *reader)
{
	tk_stack_id stack = TK_NO_STACK;
	bool called = false;
	for (size_t depth = 0; reader->stack.count && !reader->fault;) {
		struct location location =
			reader->locations.items[reader->stack.items[--reader->stack.count]];
		if (called && location.dropped)
			break;
		for (size_t i = location.count; i--;)
			stack = tk_stacks_intern(&reader->profile->stacks, stack,
						 reader->frames.items[location.first + i]);
		if (called && location.cut)
			break;
		called |= !location.cut;
		if ((depth += location.count) > TK_MAX_STACK_DEPTH)
			reader->fault = TOO_DEEP;
	}
	reader->stack.count = 0;
	return stack;
}

// Gives each value a twin, which holds the profile that was subtracted.
static void add_base_values(struct tk_profile *profile)
{
	uint32_t count = (uint32_t)profile->values.count;
	for (uint32_t own = 0; own < count; own++) {
		struct tk_value value = profile->values.items[own];
		TK_AUTO(free)
		char *name = tk_format("%s" TK_BASE_SUFFIX, tk_string(profile, value.name));
		uint32_t base = tk_profile_add_value(profile, name, tk_string(profile, value.unit),
						     value.ns_per_unit);
		for (size_t i = 0; base != TK_NONE && i < profile->threads.count; i++)
			for (size_t row = 0; row < profile->threads.items[i].samples.count; row++)
				tk_samples_set_value(&profile->threads.items[i].samples, row, base,
						     0);
	}
}

static void read_sample(struct reader *reader, struct tk_cursor message)
{
	struct labels labels = {0};
	double values[TK_MAX_VALUES] = {0};
	size_t value_count = 0;
	for (struct tk_proto_field field; tk_proto_next(&message, &field);) {
		if (field.number == TK_PPROF_SAMPLE_LABEL)
			read_label(reader, field.bytes, &labels);
		while (field.number <= TK_PPROF_SAMPLE_VALUES && tk_cursor_left(&field.bytes) &&
		       !field.bytes.failed) {
			uint64_t number = tk_cursor_uleb(&field.bytes);
			if (field.number == TK_PPROF_SAMPLE_LOCATIONS)
				push_location(reader, number);
			else if (value_count++ < TK_MAX_VALUES)
				values[value_count - 1] = (double)(int64_t)number;
		}
		message.failed |= field.bytes.failed;
	}
	if (message.failed)
		reader->fault = "is malformed";
	else if (value_count != reader->sample_types)
		reader->fault = "does not have one value for each sample type";

	struct tk_profile *profile = reader->profile;
	uint32_t own = reader->own_values;
	if (labels.base && profile->values.count == own)
		add_base_values(profile);
	struct tk_sample sample = {.stack = build_stack(reader), .state = labels.state};
	struct tk_samples *samples = samples_of(reader, &labels);
	size_t row = tk_samples_add(samples, sample);
	for (uint32_t value = 0; value < own; value++)
		tk_samples_set_value(samples, row, value, values[value]);
	for (uint32_t value = own; value < profile->values.count; value++)
		tk_samples_set_value(samples, row, value,
				     labels.base ? fabs(values[value - own]) : 0);
}

static const struct pass {
	enum tk_pprof_field field;
	const char *noun;
	void (*read)(struct reader *reader, struct tk_cursor message);
} passes[] = {
	{TK_PPROF_PERIOD_TYPE, "period type", read_period_type},
	{TK_PPROF_SAMPLE_TYPE, "sample type", read_sample_type},
	{TK_PPROF_MAPPING, "mapping", read_mapping},
	{TK_PPROF_FUNCTION, "function", read_function},
	{TK_PPROF_LOCATION, "location", read_location},
	{TK_PPROF_SAMPLE, "sample", read_sample},
};

static struct tokay_error *run_pass(struct reader *reader, const struct pass *pass,
				    struct tk_cursor file)
{
	for (struct tk_proto_field field; tk_proto_next(&file, &field);) {
		if (field.number != pass->field)
			continue;
		pass->read(reader, field.bytes);
		if (reader->fault)
			return tk_error_at(&field.bytes, "a pprof %s %s", pass->noun,
					   reader->fault);
	}
	if (file.failed)
		return tk_error_at(&file, "the pprof profile is cut short or damaged");
	return NULL;
}

// As in pprof, it is the last unless the file says otherwise.
static void choose_default_value(struct reader *reader, uint64_t name_index)
{
	struct tk_profile *profile = reader->profile;
	tk_string_id name = string_at(reader, name_index);
	uint32_t value = 0;
	while (value + 1 < reader->own_values &&
	       (!name.i || profile->values.items[value].name.i != name.i))
		value++;
	profile->default_value = value;
}

static struct tokay_error *read_pprof(struct tk_input *in, struct tk_profile *profile)
{
	struct tk_cursor file;
	TK_TRY(tk_input_whole(in, &file));
	// The first pass says where a malformed file breaks.
	struct tk_proto_numbers top;
	tk_proto_read_numbers(file, &top);
	profile->timeless = true;
	profile->start_unix_ns = (int64_t)top.of[TK_PPROF_TIME_NANOS];
	profile->duration_ns = TK_MAX((int64_t)top.of[TK_PPROF_DURATION_NANOS], (int64_t)0);

	TK_AUTO(reader)
	struct reader reader = {.profile = profile,
				.period = TK_MAX((int64_t)top.of[TK_PPROF_PERIOD], (int64_t)0)};
	TK_TRY(run_pass(&reader, &(struct pass){TK_PPROF_STRING, "string", read_string}, file));
	if (top.of[TK_PPROF_DROP_FRAMES])
		tk_pprof_dropper_start(&reader.dropper, profile,
				       text_at(&reader, top.of[TK_PPROF_DROP_FRAMES]),
				       text_at(&reader, top.of[TK_PPROF_KEEP_FRAMES]));
	if (reader.fault)
		return tk_error("the pprof profile's drop_frames or keep_frames %s", reader.fault);
	for (size_t i = 0; i < TK_COUNT(passes); i++)
		TK_TRY(run_pass(&reader, &passes[i], file));
	choose_default_value(&reader, top.of[TK_PPROF_DEFAULT_SAMPLE_TYPE]);
	return NULL;
}

static bool is_delimited(uint64_t field)
{
	return field <= TK_PPROF_STRING || field == TK_PPROF_PERIOD_TYPE;
}

// The format has no magic number, so its first fields must have the right numbers and types.
static enum tk_match recognise(const char *head, size_t size)
{
	struct tk_cursor in = tk_cursor_over(head, size);
	struct tk_proto_numbers numbers;
	size_t messages = 0;
	for (struct tk_proto_field field; tk_proto_next(&in, &field);) {
		if (field.number < TK_PPROF_COMMENT &&
		    field.delimited != is_delimited(field.number))
			return TK_MATCH_NO;
		if (field.number == TK_PPROF_STRING || !is_delimited(field.number))
			continue;
		if (!tk_proto_read_numbers(field.bytes, &numbers))
			return TK_MATCH_NO;
		messages += numbers.of[1] != 0;
	}
	// Text could pass all that, but it has no byte 8: the tag of the varint that starts most
	// messages.
	return messages && memchr(head, 8, size) ? TK_MATCH_SURE : TK_MATCH_NO;
}

const struct tk_importer tk_import_pprof = {
	.name = "pprof",
	.recognise = recognise,
	.read = read_pprof,
};
