// Turns JFR's events into samples, markers and counters.
#include "formats/jfr/events.h"

// Each is a value of its own, since they count different things. The first that occurs is the
// default.
static const struct sample_kind {
	const char *event;
	const char *value;
	const char *unit;
	const char *thread_field;
	const char *weight_field;
} sample_kinds[TK_JFR_SAMPLE_KINDS] = {
	{"jdk.ExecutionSample", "samples", "samples", "sampledThread"},
	{"jdk.CPUTimeSample", "cpu_samples", "samples", "eventThread"},
	{"jdk.NativeMethodSample", "native_samples", "samples", "sampledThread"},
	{"jdk.ObjectAllocationSample", "allocated", "bytes", "eventThread", "weight"},
};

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
		{"jdk.ThreadSleep", "Other", "grey", ""},
		{"jdk.SocketRead", "I/O", "lightblue", "address"},
		{"jdk.SocketWrite", "I/O", "lightblue", "address"},
		{"jdk.FileRead", "I/O", "lightblue", "path"},
		{"jdk.FileWrite", "I/O", "lightblue", "path"},
		{"jdk.FileForce", "I/O", "lightblue", "path"},
},
  own_event = {"", "Other", "grey", "message"};

static int64_t time_of(const struct tk_jfr_events *taker, struct tk_jfr_value event)
{
	const struct tk_jfr_chunk *chunk = event.chunk;
	uint64_t ticks = (uint64_t)tk_jfr_integer(tk_jfr_get(event, "startTime")) -
			 (uint64_t)chunk->start_ticks;
	return tk_import_ns((double)(int64_t)ticks * chunk->ns_per_tick +
				    (double)(chunk->start_unix_ns - taker->clock_start_ns),
			    1);
}

// The samples so far have none of a new value.
static uint32_t value_of(struct tk_jfr_events *taker, size_t kind)
{
	struct tk_profile *profile = taker->constants.profile;
	if (taker->value_plus_one[kind])
		return taker->value_plus_one[kind] - 1;
	uint32_t value =
		tk_profile_add_value(profile, sample_kinds[kind].value, sample_kinds[kind].unit, 0);
	for (size_t i = 0; i < profile->threads.count; i++)
		for (size_t row = 0; row < profile->threads.items[i].samples.count; row++)
			tk_samples_set_value(&profile->threads.items[i].samples, row, value, 0);
	taker->value_plus_one[kind] = value + 1;
	return value;
}

static void take_sample(struct tk_jfr_events *taker, struct tk_jfr_value event, size_t kind)
{
	struct tk_profile *profile = taker->constants.profile;
	const char *weight_field = sample_kinds[kind].weight_field;
	double weight = weight_field ? (double)tk_jfr_integer(tk_jfr_get(event, weight_field)) : 1;
	uint32_t own = value_of(taker, kind);
	uint32_t thread = tk_jfr_thread(&taker->constants,
					tk_jfr_get(event, sample_kinds[kind].thread_field));
	struct tk_sample sample = {
		.start_ns = time_of(taker, event),
		.stack = tk_jfr_stack(&taker->constants, tk_jfr_get(event, "stackTrace")),
	};
	if (sample.stack.i == TK_NONE)
		sample.stack =
			tk_stacks_intern(&profile->stacks, TK_NO_STACK,
					 tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	size_t row = tk_samples_add(samples, sample);
	for (uint32_t value = 0; value < profile->values.count; value++)
		tk_samples_set_value(samples, row, value, value == own ? weight : 0);
}

// False if the value is absent, as the least long stands for, or has no plain form.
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

static void take_marker(struct tk_jfr_events *taker, struct tk_jfr_value event, size_t row)
{
	const struct marker_kind *kind =
		row < TK_COUNT(marker_kinds) ? &marker_kinds[row] : &own_event;
	struct tk_jfr_constants *constants = &taker->constants;
	struct tk_profile *profile = constants->profile;
	int64_t ticks = tk_jfr_integer(tk_jfr_get(event, "duration"));
	struct tk_marker marker = {
		.start_ns = time_of(taker, event),
		.end_ns = TK_NO_TIME,
		.name = tk_intern(profile, event.type->name + (*kind->event ? strlen("jdk.") : 0)),
		.text = tk_jfr_text(constants, tk_jfr_get(event, kind->text_field)),
		.stack = tk_jfr_stack(constants, tk_jfr_get(event, "stackTrace")),
		.category = tk_profile_category(profile, kind->category, kind->color),
	};
	if (ticks > 0)
		marker.end_ns =
			marker.start_ns + tk_import_ns((double)ticks, event.chunk->ns_per_tick);
	uint32_t index = tk_jfr_thread(constants, tk_jfr_get(event, "eventThread"));
	struct tk_thread *thread = &profile->threads.items[index];
	add_fields(constants, event, thread, &marker);
	TK_PUSH(thread->markers, marker);
}

static void take_heap(struct tk_jfr_events *taker, struct tk_jfr_value event, size_t unused)
{
	struct tk_profile *profile = taker->constants.profile;
	if (!profile->counters.count)
		TK_PUSH(profile->counters,
			{0, tk_intern(profile, "Java heap"), tk_intern(profile, "bytes")});
	TK_PUSH(profile->counters.items[0].points,
		{time_of(taker, event), (double)tk_jfr_integer(tk_jfr_get(event, "heapUsed"))});
}

static void take_description(struct tk_jfr_events *taker, struct tk_jfr_value event, size_t unused)
{
	struct tk_profile *profile = taker->constants.profile;
	struct tk_process *process = &profile->processes.items[0];
	process->pid = tk_jfr_integer(tk_jfr_get(event, "pid"));
	profile->command = process->command =
		tk_jfr_text(&taker->constants, tk_jfr_get(event, "javaArguments"));
}

static void take_loss(struct tk_jfr_events *taker, struct tk_jfr_value event, size_t unused)
{
	tk_profile_warn(taker->constants.profile,
			"the JVM could not keep up, and dropped some events");
}

// The JVM spells a period "20 ms"; async-profiler gives its interval in bare nanoseconds.
static int64_t parse_period(const char *text)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {{"", 1}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
	char *unit;
	double amount = strtod(text, &unit);
	for (size_t i = 0; i < TK_COUNT(units); i++)
		if (!strcmp(unit + strspn(unit, " "), units[i].name) && amount > 0 && amount < 1e9)
			return tk_import_ns(amount, units[i].ns);
	return 0;
}

static void take_setting(struct tk_jfr_events *taker, struct tk_jfr_value event, size_t unused)
{
	struct tk_jfr_constants *constants = &taker->constants;
	uint32_t type = tk_map_get(&event.chunk->type_by_id,
				   (uint64_t)tk_jfr_integer(tk_jfr_get(event, "id")));
	for (size_t kind = 0; type != TK_NONE && kind < TK_JFR_SAMPLE_KINDS; kind++) {
		if (strcmp(event.chunk->types.items[type].name, sample_kinds[kind].event) != 0)
			continue;
		tk_string_id name = tk_jfr_text(constants, tk_jfr_get(event, "name"));
		tk_string_id value = tk_jfr_text(constants, tk_jfr_get(event, "value"));
		const char *setting = tk_string(constants->profile, name);
		int64_t period_ns = parse_period(tk_string(constants->profile, value));
		if (period_ns && (!strcmp(setting, "period") || !strcmp(setting, "interval") ||
				  !strcmp(setting, "throttle")))
			taker->period_ns[kind] = period_ns;
	}
}

struct handler {
	void (*take)(struct tk_jfr_events *taker, struct tk_jfr_value event, size_t kind);
	size_t kind;
};

static struct handler handler_of(const char *name)
{
	for (size_t i = 0; i < TK_COUNT(sample_kinds); i++)
		if (!strcmp(name, sample_kinds[i].event))
			return (struct handler){take_sample, i};
	for (size_t i = 0; i < TK_COUNT(marker_kinds); i++)
		if (!strcmp(name, marker_kinds[i].event))
			return (struct handler){take_marker, i};
	if (!strcmp(name, "jdk.GCHeapSummary"))
		return (struct handler){take_heap};
	if (!strcmp(name, "jdk.JVMInformation"))
		return (struct handler){take_description};
	if (!strcmp(name, "jdk.DataLoss"))
		return (struct handler){take_loss};
	if (!strcmp(name, "jdk.ActiveSetting"))
		return (struct handler){take_setting};
	return (struct handler){strncmp(name, "jdk.", 4) ? take_marker : NULL, SIZE_MAX};
}

void tk_jfr_take_events(struct tk_jfr_events *taker, const struct tk_jfr_chunk *chunk,
			struct tk_cursor events)
{
	TK_AUTO(free) struct handler *handlers = TK_NEW(struct handler, chunk->types.count);
	for (size_t i = 0; i < chunk->types.count; i++)
		handlers[i] = handler_of(chunk->types.items[i].name);
	struct tk_cursor body;
	for (uint64_t id; tk_jfr_next_event(&events, &id, &body);) {
		uint32_t type =
			id > TK_JFR_POOL_EVENT ? tk_map_get(&chunk->type_by_id, id) : TK_NONE;
		if (type != TK_NONE && handlers[type].take)
			handlers[type].take(
				taker,
				(struct tk_jfr_value){chunk, &chunk->types.items[type], body},
				handlers[type].kind);
	}
	tk_jfr_constants_end_chunk(&taker->constants);
}

void tk_jfr_end_events(struct tk_jfr_events *taker)
{
	struct tk_profile *profile = taker->constants.profile;
	for (size_t kind = TK_JFR_SAMPLE_KINDS; kind--;) {
		if (!taker->value_plus_one[kind])
			continue;
		profile->default_value = taker->value_plus_one[kind] - 1;
		profile->interval_ns = sample_kinds[kind].weight_field ? 0 : taker->period_ns[kind];
		profile->values.items[profile->default_value].ns_per_unit =
			(double)profile->interval_ns;
	}
}
