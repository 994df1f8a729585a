// Turns JFR's events into samples, markers and counters.
#include "formats/jfr/events.h"

// Every event of the program's own is a marker too.
static const struct marker_kind {
	const char *event;
	const char *category;
	const char *color;
	const char *text_field;
} marker_kinds[] =
	{
		{"jdk.GarbageCollection", "GC", "orange", "cause"},
		{"jdk.GCPhasePause", "GC", "orange", "name"},
		{"jdk.JavaMonitorEnter", "Locks", "red", "monitorClass"},
		{"jdk.JavaMonitorWait", "Locks", "red", "monitorClass"},
		{"jdk.ThreadPark", "Locks", "red", "parkedClass"},
		{"jdk.VirtualThreadPinned", "Locks", "red", "pinnedReason"},
		{"profiler.NativeLock", "Locks", "red", ""},
		{"jdk.ThreadSleep", "Other", "grey", ""},
		{"jdk.SocketRead", "I/O", "lightblue", "address"},
		{"jdk.SocketWrite", "I/O", "lightblue", "address"},
		{"jdk.FileRead", "I/O", "lightblue", "path"},
		{"jdk.FileWrite", "I/O", "lightblue", "path"},
		{"jdk.FileForce", "I/O", "lightblue", "path"},
},
  own_event = {"", "Other", "grey", "message"};

static int64_t time_of(const struct tk_jfr_events *reader, struct tk_jfr_value event)
{
	const struct tk_jfr_chunk *chunk = event.chunk;
	uint64_t ticks = (uint64_t)tk_jfr_integer(tk_jfr_get(event, "startTime")) -
			 (uint64_t)chunk->start_ticks;
	return tk_import_ns((double)(int64_t)ticks * chunk->ns_per_tick +
				    (double)(chunk->start_unix_ns - reader->clock_start_ns),
			    1);
}

// False if the value is absent, which JFR writes as the least long, or has no text or number.
static bool make_field(struct tk_jfr_constants *constants, const struct tk_jfr_field *from,
		       struct tk_jfr_value value, struct tk_field *field)
{
	enum tk_jfr_kind kind = value.type->kind;
	int64_t integer = tk_jfr_integer(value);
	*field = (struct tk_field){.key = tk_intern(constants->profile, from->name)};
	if (kind == TK_JFR_STRUCT || kind == TK_JFR_STRING || kind == TK_JFR_BOOLEAN) {
		field->type = strcmp(from->name, "path") ? TK_FIELD_TEXT : TK_FIELD_PATH;
		field->text = kind == TK_JFR_BOOLEAN
				      ? tk_intern(constants->profile, integer ? "true" : "false")
				      : tk_jfr_text(constants, value);
		return field->text.i;
	}
	if (kind == TK_JFR_FLOAT || kind == TK_JFR_DOUBLE) {
		field->type = TK_FIELD_NUMBER;
		field->number = tk_jfr_real(value);
		return isfinite(field->number);
	}
	if (from->ns_per_unit) {
		field->type = TK_FIELD_DURATION;
		field->integer = tk_import_ns((double)integer, from->ns_per_unit);
		return field->integer <= TK_MAX_TIME_NS;
	}
	field->type = from->is_bytes ? TK_FIELD_BYTES : TK_FIELD_INTEGER;
	field->integer = integer;
	return integer != INT64_MIN;
}

static void add_fields(struct tk_jfr_constants *constants, struct tk_jfr_value event,
		       struct tk_thread *thread, struct tk_marker *marker)
{
	marker->first_field = (uint32_t)thread->fields.count;
	for (size_t i = 0; i < event.type->fields.count; i++) {
		const struct tk_jfr_field *from = &event.type->fields.items[i];
		struct tk_jfr_value value = tk_jfr_take(event.chunk, from, &event.at);
		bool is_common = !strcmp(from->name, "startTime") ||
				 !strcmp(from->name, "duration") ||
				 !strcmp(from->name, "eventThread");
		struct tk_field field;
		if (value.type && !is_common && make_field(constants, from, value, &field))
			TK_PUSH(thread->fields, field);
	}
	marker->field_count = (uint16_t)(thread->fields.count - marker->first_field);
}

static void read_marker(struct tk_jfr_events *reader, struct tk_jfr_value event, size_t row)
{
	const struct marker_kind *kind =
		row < TK_COUNT(marker_kinds) ? &marker_kinds[row] : &own_event;
	struct tk_jfr_constants *constants = &reader->constants;
	struct tk_profile *profile = constants->profile;
	int64_t duration_ns = tk_jfr_duration_ns(event, "duration");
	struct tk_marker marker = {
		.start_ns = time_of(reader, event),
		.end_ns = TK_NO_TIME,
		.name = tk_intern(profile,
				  *kind->event ? strchr(kind->event, '.') + 1 : event.type->name),
		.text = tk_jfr_text(constants, tk_jfr_get(event, kind->text_field)),
		.stack = tk_jfr_stack(constants, tk_jfr_get(event, "stackTrace")),
		.category = tk_profile_category(profile, kind->category, kind->color),
	};
	if (duration_ns)
		marker.end_ns = marker.start_ns + duration_ns;
	uint32_t index = tk_jfr_thread(constants, tk_jfr_get(event, "eventThread"));
	struct tk_thread *thread = &profile->threads.items[index];
	add_fields(constants, event, thread, &marker);
	TK_PUSH(thread->markers, marker);
}

static void read_heap(struct tk_jfr_events *reader, struct tk_jfr_value event, size_t unused)
{
	struct tk_profile *profile = reader->constants.profile;
	if (!profile->counters.count)
		TK_PUSH(profile->counters,
			{0, tk_intern(profile, "Java heap"), tk_intern(profile, "bytes")});
	TK_PUSH(profile->counters.items[0].points,
		{time_of(reader, event), (double)tk_jfr_integer(tk_jfr_get(event, "heapUsed"))});
}

static void read_description(struct tk_jfr_events *reader, struct tk_jfr_value event, size_t unused)
{
	struct tk_profile *profile = reader->constants.profile;
	struct tk_process *process = &profile->processes.items[0];
	process->pid = tk_jfr_integer(tk_jfr_get(event, "pid"));
	profile->command = process->command =
		tk_jfr_text(&reader->constants, tk_jfr_get(event, "javaArguments"));
}

static void read_loss(struct tk_jfr_events *reader, struct tk_jfr_value event, size_t unused)
{
	tk_profile_warn(reader->constants.profile,
			"the JVM could not keep up, and dropped some events");
}

static void read_setting(struct tk_jfr_events *reader, struct tk_jfr_value event, size_t unused)
{
	tk_jfr_settings_read(&reader->samples.settings, &reader->constants, event);
}

// An event may give both a sample and a marker.
struct handler {
	void (*read)(struct tk_jfr_events *reader, struct tk_jfr_value event, size_t kind);
	size_t kind;
	tk_jfr_sample_reader *read_sample;
};

static struct handler handler_of(const char *name)
{
	tk_jfr_sample_reader *read_sample = tk_jfr_sample_reader_of(name);
	for (size_t i = 0; i < TK_COUNT(marker_kinds); i++)
		if (!strcmp(name, marker_kinds[i].event))
			return (struct handler){read_marker, i, read_sample};
	if (!strcmp(name, "jdk.GCHeapSummary"))
		return (struct handler){read_heap};
	if (!strcmp(name, "jdk.JVMInformation"))
		return (struct handler){read_description};
	if (!strcmp(name, "jdk.DataLoss"))
		return (struct handler){read_loss};
	bool is_own = !read_sample && strncmp(name, "jdk.", 4) != 0;
	return (struct handler){is_own ? read_marker : NULL, SIZE_MAX, read_sample};
}

static struct handler settings_handler_of(const char *name)
{
	return (struct handler){strcmp(name, "jdk.ActiveSetting") ? NULL : read_setting};
}

static void run_pass(struct tk_jfr_events *reader, const struct tk_jfr_chunk *chunk,
		     struct tk_cursor events, struct handler (*choose)(const char *name))
{
	TK_AUTO(free) struct handler *handlers = TK_NEW(struct handler, chunk->types.count);
	for (size_t i = 0; i < chunk->types.count; i++)
		handlers[i] = choose(chunk->types.items[i].name);
	struct tk_cursor body;
	for (uint64_t id; tk_jfr_next_event(&events, &id, &body);) {
		uint32_t type =
			id > TK_JFR_POOL_EVENT ? tk_map_get(&chunk->type_by_id, id) : TK_NONE;
		if (type == TK_NONE)
			continue;
		struct tk_jfr_value event = {chunk, &chunk->types.items[type], body};
		if (handlers[type].read)
			handlers[type].read(reader, event, handlers[type].kind);
		if (handlers[type].read_sample)
			handlers[type].read_sample(&reader->samples, event, time_of(reader, event));
	}
}

// The settings decide what a sample means, and may come after it.
void tk_jfr_read_events(struct tk_jfr_events *reader, const struct tk_jfr_chunk *chunk,
			struct tk_cursor events)
{
	reader->samples.settings = (struct tk_jfr_settings){0};
	run_pass(reader, chunk, events, settings_handler_of);
	reader->constants.has_native_frames = reader->samples.settings.async_profiler;
	run_pass(reader, chunk, events, handler_of);
	tk_jfr_constants_end_chunk(&reader->constants);
}
