// Writes pprof's profile.proto, with a sample for each thread, state and stack.
#include "base/map.h"
#include "base/text.h"
#include "formats/export.h"
#include "formats/pprof/columns.h"
#include "formats/pprof/proto.h"

// Ids in the file are rows plus one.
struct writer {
	const struct tk_profile *profile;
	struct tk_buffer *out;
	struct tk_buffer message;
	struct tk_buffer inner;
	struct tk_pprof_columns columns;
	struct tk_string_table strings;

	// A location is a frame with those inlined into it: here a row, whose parent is the frame
	// that it was inlined into.
	struct tk_stack_table locations;
	tk_stack_id *location_of; // By stack.
	tk_stack_id *caller_of;   // By stack: the stack of the next location outwards.
	bool *location_used;
	bool *func_used;
	uint64_t *library_end; // Past the highest address used; 0 if the library is not.
};

static void tk_auto_writer(struct writer *writer)
{
	tk_buffer_release(&writer->message);
	tk_buffer_release(&writer->inner);
	tk_arena_release(&writer->columns.texts);
	tk_strings_release(&writer->strings);
	tk_stacks_release(&writer->locations);
	free(writer->location_of);
	free(writer->caller_of);
	free(writer->location_used);
	free(writer->func_used);
	free(writer->library_end);
}

static void put_text(struct writer *writer, struct tk_buffer *out, unsigned field, const char *text)
{
	tk_proto_put_number(out, field, tk_strings_intern(&writer->strings, text, strlen(text)).i);
}

static void put_type(struct writer *writer, unsigned field, const char *name, const char *unit)
{
	put_text(writer, &writer->message, TK_PPROF_TYPE_NAME, name);
	put_text(writer, &writer->message, TK_PPROF_TYPE_UNIT, unit);
	tk_proto_put_message(writer->out, field, &writer->message);
}

static void put_description(struct writer *writer)
{
	const struct tk_profile *profile = writer->profile;
	const struct tk_pprof_columns *columns = &writer->columns;
	for (size_t i = 0; i < columns->count; i++)
		put_type(writer, TK_PPROF_SAMPLE_TYPE, columns->items[i].name,
			 columns->items[i].unit);
	put_text(writer, writer->out, TK_PPROF_DEFAULT_SAMPLE_TYPE,
		 columns->items[columns->shown].name);
	// pprof needs the type to merge or compare profiles, even without a period.
	put_type(writer, TK_PPROF_PERIOD_TYPE, columns->time_name, "nanoseconds");
	tk_proto_put_number(writer->out, TK_PPROF_PERIOD, (uint64_t)profile->interval_ns);
	tk_proto_put_number(writer->out, TK_PPROF_TIME_NANOS, (uint64_t)profile->start_unix_ns);
	tk_proto_put_number(writer->out, TK_PPROF_DURATION_NANOS, (uint64_t)profile->duration_ns);
	put_text(writer, writer->out, TK_PPROF_COMMENT, tk_string(profile, profile->command));
	for (size_t i = 0; i < profile->warnings.count; i++)
		put_text(writer, writer->out, TK_PPROF_COMMENT,
			 tk_string(profile, profile->warnings.items[i]));
}

static void find_locations(struct writer *writer)
{
	const struct tk_profile *profile = writer->profile;
	const struct tk_stack_table *stacks = &profile->stacks;
	writer->location_of = TK_NEW(tk_stack_id, stacks->count);
	writer->caller_of = TK_NEW(tk_stack_id, stacks->count);
	for (uint32_t row = 0; row < stacks->count; row++) {
		tk_stack_id parent = stacks->parent[row];
		const struct tk_frame *frame = tk_frame(profile, stacks->frame[row]);
		// A transform may have removed the frame that this one was inlined into.
		bool inlined =
			parent.i != TK_NONE &&
			frame->inline_depth > tk_stack_frame(profile, parent)->inline_depth &&
			frame->address == tk_stack_frame(profile, parent)->address &&
			frame->library.i == tk_stack_frame(profile, parent)->library.i;
		writer->location_of[row] = tk_stacks_intern(
			&writer->locations, inlined ? writer->location_of[parent.i] : TK_NO_STACK,
			stacks->frame[row]);
		writer->caller_of[row] = inlined ? writer->caller_of[parent.i] : parent;
	}
	writer->location_used = TK_NEW(bool, writer->locations.count);
}

// `text` is NULL for a number. pprof drops a label that is empty or 0.
static void put_label(struct writer *writer, const char *key, const char *text, int64_t number)
{
	if (text ? !*text : !number)
		return;
	put_text(writer, &writer->inner, TK_PPROF_LABEL_KEY, key);
	put_text(writer, &writer->inner, TK_PPROF_LABEL_TEXT, text ? text : "");
	tk_proto_put_number(&writer->inner, TK_PPROF_LABEL_NUMBER, (uint64_t)number);
	tk_proto_put_message(&writer->message, TK_PPROF_SAMPLE_LABEL, &writer->inner);
}

static void put_sample(struct writer *writer, const struct tk_thread *thread,
		       struct tk_sample sample, const double *sums)
{
	const struct tk_profile *profile = writer->profile;
	for (tk_stack_id stack = sample.stack; stack.i != TK_NONE;
	     stack = writer->caller_of[stack.i]) {
		writer->location_used[writer->location_of[stack.i].i] = true;
		tk_buffer_uleb(&writer->inner, writer->location_of[stack.i].i + 1);
	}
	tk_proto_put_message(&writer->message, TK_PPROF_SAMPLE_LOCATIONS, &writer->inner);
	for (size_t i = 0; i < writer->columns.count; i++) {
		struct tk_pprof_column *column = &writer->columns.items[i];
		tk_buffer_uleb(&writer->inner,
			       (uint64_t)tk_pprof_round(column, sums[column->value]));
	}
	tk_proto_put_message(&writer->message, TK_PPROF_SAMPLE_VALUES, &writer->inner);

	put_label(writer, "thread", tk_string(profile, thread->name), 0);
	put_label(writer, "tid", NULL, thread->tid);
	put_label(writer, "pid", NULL, profile->processes.items[thread->process].pid);
	if (strcmp(writer->columns.time_name, "cpu") != 0)
		put_label(writer, "thread state", tk_state_names[sample.state], 0);
	tk_proto_put_message(writer->out, TK_PPROF_SAMPLE, &writer->message);
}

static void put_thread(struct writer *writer, const struct tk_thread *thread)
{
	const struct tk_samples *samples = &thread->samples;
	size_t values = writer->profile->values.count;
	TK_AUTO(map) struct tk_map groups = {0}; // By state and stack, where its sums are.
	TK_ARRAY(double) sums = {0};
	TK_RESERVE(sums, TK_MAX_VALUES);
	for (size_t row = 0; row < samples->count; row++) {
		if (samples->stack[row].i == TK_NONE)
			continue;
		uint32_t *group =
			tk_map_slot(&groups, (uint64_t)tk_sample_state(samples, row) << 32 |
						     samples->stack[row].i);
		if (*group == TK_NONE)
			*group = (uint32_t)(groups.entries.count - 1);
		while (sums.count < groups.entries.count * values)
			TK_PUSH(sums, 0);
		for (uint32_t value = 0; value < values; value++)
			sums.items[*group * values + value] += tk_sample_value(samples, row, value);
	}
	for (size_t i = 0; i < groups.entries.count && !writer->out->sink_error; i++) {
		uint64_t key = groups.entries.items[i].key;
		struct tk_sample sample = {.stack = {(uint32_t)key},
					   .state = (enum tk_state)(key >> 32)};
		put_sample(writer, thread, sample, sums.items + i * values);
	}
	free(sums.items);
}

static void put_location(struct writer *writer, tk_stack_id location)
{
	const struct tk_profile *profile = writer->profile;
	const struct tk_frame *frame = tk_frame(profile, writer->locations.frame[location.i]);
	tk_library_id library = frame->library.i != TK_NONE
					? frame->library
					: tk_func(profile, frame->func)->library;
	uint64_t address = frame->address == TK_NO_ADDRESS ? 0 : frame->address;
	if (library.i != TK_NONE)
		writer->library_end[library.i] =
			TK_MAX(writer->library_end[library.i], address + 1);
	tk_proto_put_number(&writer->message, TK_PPROF_ID, location.i + 1);
	tk_proto_put_number(&writer->message, TK_PPROF_LOCATION_MAPPING, library.i + 1);
	tk_proto_put_number(&writer->message, TK_PPROF_LOCATION_ADDRESS, address);

	for (; location.i != TK_NONE; location = writer->locations.parent[location.i]) {
		frame = tk_frame(profile, writer->locations.frame[location.i]);
		writer->func_used[frame->func.i] = true;
		tk_proto_put_number(&writer->inner, TK_PPROF_LINE_FUNCTION, frame->func.i + 1);
		// pprof would take a line of another file for one of the function's own.
		if (!frame->file.i || frame->file.i == tk_func(profile, frame->func)->file.i)
			tk_proto_put_number(&writer->inner, TK_PPROF_LINE_NUMBER, frame->line);
		tk_proto_put_message(&writer->message, TK_PPROF_LOCATION_LINE, &writer->inner);
	}
	tk_proto_put_message(writer->out, TK_PPROF_LOCATION, &writer->message);
}

// Without a system name, pprof leaves the name as it is.
static void put_function(struct writer *writer, tk_func_id id)
{
	const struct tk_profile *profile = writer->profile;
	const struct tk_func *func = tk_func(profile, id);
	tk_proto_put_number(&writer->message, TK_PPROF_ID, id.i + 1);
	put_text(writer, &writer->message, TK_PPROF_FUNCTION_NAME, tk_string(profile, func->name));
	put_text(writer, &writer->message, TK_PPROF_FUNCTION_FILE, tk_string(profile, func->file));
	tk_proto_put_number(&writer->message, TK_PPROF_FUNCTION_LINE, func->line);
	tk_proto_put_message(writer->out, TK_PPROF_FUNCTION, &writer->message);
}

static void put_mapping(struct writer *writer, tk_library_id id)
{
	const struct tk_profile *profile = writer->profile;
	const struct tk_library *library = tk_library(profile, id);
	struct tk_buffer *message = &writer->message;
	tk_proto_put_number(message, TK_PPROF_ID, id.i + 1);
	tk_proto_put_number(message, TK_PPROF_MAPPING_LIMIT, writer->library_end[id.i]);
	put_text(writer, message, TK_PPROF_MAPPING_FILE,
		 tk_string(profile, library->path.i ? library->path : library->name));
	put_text(writer, message, TK_PPROF_MAPPING_BUILD_ID, tk_string(profile, library->build_id));
	tk_proto_put_number(message, TK_PPROF_MAPPING_HAS_FUNCTIONS, true);
	tk_proto_put_message(writer->out, TK_PPROF_MAPPING, message);
}

static bool is_program(const struct tk_profile *profile, tk_library_id id)
{
	const char *name = tk_string(profile, tk_library(profile, id)->name);
	return *name != '[' && !strstr(name, ".so");
}

// pprof names the profile after its first mapping.
static void put_mappings(struct writer *writer)
{
	for (int programs = 1; programs >= 0; programs--)
		for (tk_library_id id = {0}; id.i < writer->profile->libraries.rows.count; id.i++)
			if (writer->library_end[id.i] &&
			    is_program(writer->profile, id) == programs)
				put_mapping(writer, id);
}

// Readers may refuse a string that is not UTF-8.
static void put_string(struct writer *writer, const char *text)
{
	for (const char *end = text + strlen(text); text < end;)
		tk_put_utf8(&writer->message, tk_utf8_next(&text, end));
	tk_proto_put_message(writer->out, TK_PPROF_STRING, &writer->message);
}

static struct tokay_error *write_pprof(const struct tk_export *job, struct tk_buffer *out)
{
	const struct tk_profile *profile = job->profile;
	TK_AUTO(writer)
	struct writer writer = {
		.profile = profile,
		.out = out,
		.func_used = TK_NEW(bool, profile->funcs.rows.count),
		.library_end = TK_NEW(uint64_t, profile->libraries.rows.count),
	};
	TK_TRY(tk_pprof_choose_columns(profile, &writer.columns));
	put_description(&writer);
	find_locations(&writer);
	for (size_t i = 0; i < profile->threads.count; i++)
		put_thread(&writer, &profile->threads.items[i]);
	for (uint32_t row = 0; row < writer.locations.count; row++)
		if (writer.location_used[row])
			put_location(&writer, (tk_stack_id){row});
	for (uint32_t row = 0; row < profile->funcs.rows.count; row++)
		if (writer.func_used[row])
			put_function(&writer, (tk_func_id){row});
	put_mappings(&writer);
	for (size_t i = 0; i < writer.strings.texts.count; i++)
		put_string(&writer, writer.strings.texts.items[i]);
	return NULL;
}

const struct tk_exporter tk_export_pprof = {
	.name = "pprof",
	.summary = "For go tool pprof",
	.suffix = ".pb",
	.has_heap_values = true,
	.binary = true,
	.gzipped = true,
	.write = write_pprof,
};
