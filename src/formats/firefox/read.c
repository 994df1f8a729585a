// Walks the JSON of a Gecko or processed file, and keeps what the profile will need.
#include "formats/firefox/file.h"
#include "formats/firefox/read_samples.h"

enum {
	// Firefox nests processes one level deep.
	MAX_PROCESS_LEVELS = 8,
};

struct reader {
	struct tk_fx_file *file;
	struct tk_json_reader *json;
	struct tk_table scratch;
};

static const struct tk_table_layout frame_layout = {{"location", "relevantForJS", "line",
						     "category", "func", "address", "lib",
						     "inlineDepth", "flags"}};
static const struct tk_table_layout func_layout = {{"name", "isJS", "relevantForJS", "resource",
						    "fileName", "source", "lineNumber",
						    "columnNumber", "flags"}};
static const struct tk_table_layout resource_layout = {{"name", "type", "lib"}};
static const struct tk_table_layout source_layout = {{"filename"}};
static const struct tk_table_layout counter_layout = {{"time", "timeDeltas", "count"}};

static void *allocate(struct reader *reader, size_t size)
{
	return tk_arena_alloc(&reader->file->arena, size);
}

static struct tk_json_value *new_object(struct reader *reader)
{
	struct tk_json_value *object = allocate(reader, sizeof *object);
	object->type = TK_JSON_OBJECT;
	return object;
}

// Adds the current member to `about`, unless it is a large one that nothing reads.
static void read_about(struct reader *reader, struct tk_json_value *about)
{
	struct tk_json_reader *json = reader->json;
	bool wanted = tk_json_is(json, "display");
	const char *key = tk_arena_strndup(&reader->file->arena, json->text, json->length);
	if (!wanted && tk_json_peek(json) >= TK_JSON_ARRAY) {
		tk_json_skip(json);
		return;
	}
	struct tk_json_value *member = tk_json_tree(json, &reader->file->arena);
	member->key = key;
	member->next = about->children;
	about->children = member;
}

// Enters the next value if it is an object, and otherwise steps over it.
static bool enter_object(struct tk_json_reader *json)
{
	bool is_object = tk_json_peek(json) == TK_JSON_OBJECT;
	if (is_object)
		tk_json_read_object(json);
	else
		tk_json_skip(json);
	return is_object;
}

static void read_strings(struct reader *reader, struct tk_fx_code *code)
{
	struct tk_json_reader *json = reader->json;
	for (tk_json_read_array(json); tk_json_item(json);) {
		tk_json_read_string(json);
		TK_PUSH(code->strings,
			tk_strings_intern(&reader->file->strings, json->text, json->length));
	}
}

static bool read_code(struct reader *reader, struct tk_fx_code *code)
{
	struct tk_json_reader *json = reader->json;
	if (tk_json_is(json, "stringTable") || tk_json_is(json, "stringArray"))
		read_strings(reader, code);
	else if (tk_json_is(json, "stackTable"))
		tk_fx_read_stacks(reader->file, code, &reader->scratch, json);
	else if (tk_json_is(json, "frameTable"))
		tk_table_read(&code->frames, json, &frame_layout, NULL);
	else if (tk_json_is(json, "funcTable"))
		tk_table_read(&code->funcs, json, &func_layout, NULL);
	else if (tk_json_is(json, "resourceTable"))
		tk_table_read(&code->resources, json, &resource_layout, NULL);
	else if (tk_json_is(json, "sources"))
		tk_table_read(&code->sources, json, &source_layout, NULL);
	else
		return false;
	return true;
}

// Gecko has a thread of one sample here; a processed file has {"stack": N}.
static uint32_t read_marker_stack(struct reader *reader)
{
	struct tk_json_reader *json = reader->json;
	double stack = NAN;
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "samples"))
			stack = tk_fx_read_one_stack(&reader->scratch, json);
		else if (tk_json_is(json, "stack"))
			stack = tk_json_numeric(json);
		else
			tk_json_skip(json);
	}
	return tk_import_index(stack, TK_NONE);
}

static double read_payload(void *context, struct tk_json_reader *json)
{
	struct reader *reader = context;
	struct tk_fx_file *file = reader->file;
	struct tk_fx_payload payload = {.stack = TK_NONE, .first_field = file->log.fields.count};
	for (tk_json_read_object(json); tk_json_key(json);) {
		bool is_stack = tk_json_is(json, "stack") || tk_json_is(json, "cause");
		bool is_type = tk_json_is(json, "type");
		tk_string_id key =
			tk_strings_intern(&file->profile->strings, json->text, json->length);
		if (is_type && tk_json_peek(json) == TK_JSON_STRING)
			payload.type = tk_import_string(json, file->profile);
		else if (is_stack && tk_json_peek(json) == TK_JSON_OBJECT)
			payload.stack = read_marker_stack(reader);
		else
			tk_marker_log_read_field(&file->log, json, file->profile, key);
	}
	payload.field_count = file->log.fields.count - payload.first_field;
	TK_PUSH(file->payloads, payload);
	return (double)(file->payloads.count - 1);
}

static void read_thread(struct reader *reader, struct tk_fx_process *process)
{
	static const struct tk_table_layout marker_layout = {
		{"name", "startTime", "endTime", "phase", "category", "data", "time"},
		.read_object = read_payload,
	};
	struct tk_json_reader *json = reader->json;
	struct tk_fx_thread *thread = allocate(reader, sizeof *thread);
	thread->about = new_object(reader);
	thread->weight_type = "";
	TK_PUSH(process->threads, thread);
	while (tk_json_key(json)) {
		if (tk_json_is(json, "samples")) {
			tk_fx_read_samples(reader->file, thread, &reader->scratch, json);
		} else if (tk_json_is(json, "markers")) {
			tk_table_read(&thread->markers, json, &marker_layout, reader);
		} else if (tk_json_is(json, "jsAllocations") ||
			   tk_json_is(json, "nativeAllocations")) {
			thread->has_allocations |= tk_json_peek(json) == TK_JSON_OBJECT;
			tk_json_skip(json);
		} else if (!read_code(reader, &thread->code)) {
			read_about(reader, thread->about);
		}
	}
	thread->whole = !json->error;
}

static void read_sample_group(struct tk_json_reader *json, struct tk_fx_counter *counter)
{
	for (tk_json_read_object(json); tk_json_key(json);) {
		if (tk_json_is(json, "samples") && !counter->samples.rows)
			tk_table_read(&counter->samples, json, &counter_layout, NULL);
		else
			tk_json_skip(json);
	}
}

// Old files keep a counter's samples in a group, or in a list of one group.
static void read_sample_groups(struct tk_json_reader *json, struct tk_fx_counter *counter)
{
	if (tk_json_peek(json) == TK_JSON_OBJECT)
		read_sample_group(json, counter);
	else
		for (tk_json_read_array(json); tk_json_item(json);)
			read_sample_group(json, counter);
}

static void read_counter(struct reader *reader, struct tk_fx_process *process)
{
	struct tk_json_reader *json = reader->json;
	struct tk_fx_counter *counter = allocate(reader, sizeof *counter);
	counter->about = new_object(reader);
	TK_PUSH(process->counters, counter);
	while (tk_json_key(json)) {
		if (tk_json_is(json, "samples"))
			tk_table_read(&counter->samples, json, &counter_layout, NULL);
		else if (tk_json_is(json, "sample_groups") || tk_json_is(json, "sampleGroups"))
			read_sample_groups(json, counter);
		else
			read_about(reader, counter->about);
	}
	if (json->error)
		tk_table_release(&counter->samples);
}

static void read_each(struct reader *reader, struct tk_fx_process *process,
		      void (*read_one)(struct reader *, struct tk_fx_process *))
{
	for (tk_json_read_array(reader->json); tk_json_item(reader->json);)
		if (enter_object(reader->json))
			read_one(reader, process);
}

static void read_shared(struct reader *reader)
{
	for (tk_json_read_object(reader->json); tk_json_key(reader->json);)
		if (!read_code(reader, &reader->file->shared))
			tk_json_skip(reader->json);
	reader->file->shared_is_cut = reader->json->error;
}

static const struct tk_json_value *read_whole_tree(struct reader *reader)
{
	const struct tk_json_value *value = tk_json_tree(reader->json, &reader->file->arena);
	return reader->json->error ? NULL : value;
}

static void read_process_member(struct reader *reader, struct tk_fx_process *process)
{
	struct tk_json_reader *json = reader->json;
	if (tk_json_is(json, "meta"))
		process->meta = read_whole_tree(reader);
	else if (tk_json_is(json, "libs"))
		process->libs = read_whole_tree(reader);
	else if (tk_json_is(json, "sources"))
		process->sources = read_whole_tree(reader);
	else if (tk_json_is(json, "threads"))
		read_each(reader, process, read_thread);
	else if (tk_json_is(json, "counters"))
		read_each(reader, process, read_counter);
	else if (tk_json_is(json, "shared"))
		read_shared(reader);
	else
		tk_json_skip(json);
}

static struct tk_fx_process *add_process(struct reader *reader)
{
	struct tk_fx_process *process = allocate(reader, sizeof *process);
	TK_PUSH(reader->file->processes, process);
	return process;
}

// Reads the members of an object that has been entered.
// NOLINTNEXTLINE(misc-no-recursion): `level` bounds it.
static void read_process(struct reader *reader, struct tk_fx_process *process, int level)
{
	struct tk_json_reader *json = reader->json;
	if (level > MAX_PROCESS_LEVELS)
		tk_json_fail(json, "processes nest deeper than the limit of %d levels",
			     MAX_PROCESS_LEVELS);
	while (tk_json_key(json)) {
		if (tk_json_is(json, "processes")) {
			for (tk_json_read_array(json); tk_json_item(json);)
				if (enter_object(json))
					read_process(reader, add_process(reader), level + 1);
		} else if (!level && tk_json_is(json, "profile")) {
			reader->file->from_devtools = true;
			if (enter_object(json))
				read_process(reader, process, 1);
		} else {
			read_process_member(reader, process);
		}
	}
}

void tk_fx_read(struct tk_fx_file *file, struct tk_json_reader *json)
{
	struct reader reader = {file, json};
	tk_json_read_object(json);
	read_process(&reader, add_process(&reader), 0);
	tk_table_release(&reader.scratch);
}

static void release_code(struct tk_fx_code *code)
{
	free(code->strings.items);
	tk_table_release(&code->frames);
	tk_table_release(&code->funcs);
	tk_table_release(&code->resources);
	tk_table_release(&code->sources);
}

static void release_process(struct tk_fx_process *process)
{
	for (size_t i = 0; i < process->threads.count; i++) {
		struct tk_fx_thread *thread = process->threads.items[i];
		release_code(&thread->code);
		tk_samples_release(&thread->samples);
		tk_table_release(&thread->markers);
		free(thread->cpu_deltas);
		free(thread->janks.items);
	}
	for (size_t i = 0; i < process->counters.count; i++)
		tk_table_release(&process->counters.items[i]->samples);
	free(process->threads.items);
	free(process->counters.items);
}

void tk_fx_file_release(struct tk_fx_file *file)
{
	for (size_t i = 0; i < file->processes.count; i++)
		release_process(file->processes.items[i]);
	free(file->processes.items);
	release_code(&file->shared);
	free(file->payloads.items);
	free(file->categories.items);
	tk_marker_log_release(&file->log);
	tk_strings_release(&file->strings);
	tk_arena_release(&file->arena);
}
