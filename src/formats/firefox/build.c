// Builds the profile's processes, threads, samples and counters from a Firefox file.
#include "formats/firefox/build.h"

#include "base/hash.h"
#include "formats/firefox/cpu_states.h"
#include "formats/firefox/frames.h"
#include "formats/firefox/markers.h"
#include "formats/timeline/origin.h"
#include "formats/timeline/states.h"

struct builder {
	struct tk_fx_file *file;
	struct tk_profile *profile;
	const struct tk_json_value *meta;
	struct tk_fx_schemas schemas;
	struct tk_map process_by_pid;
	double cpu_ns_per_unit; // 0 if CPU use is not a time.
	uint32_t cpu_value;

	// Of the process being built.
	struct tk_fx_images images;
	const struct tk_json_value *process_meta;
	int64_t shift_ns;
};

static void add_categories(struct builder *builder)
{
	TK_JSON_EACH(category, tk_json_get(builder->meta, "categories"))
		TK_PUSH(builder->file->categories,
			tk_profile_category(builder->profile, tk_json_get_text(category, "name"),
					    tk_json_get_text(category, "color")));
}

// 0 if it is missing or absurd.
static int64_t ns_or_zero(double ms)
{
	int64_t ns = tk_import_ns(ms, TK_NS_PER_MS);
	return ns <= TK_MAX_TIME_NS ? ns : 0;
}

static void describe(struct builder *builder)
{
	struct tk_profile *profile = builder->profile;
	const char *command = tk_json_get_text(builder->meta, "arguments");
	profile->command =
		tk_intern(profile, *command ? command : tk_json_get_text(builder->meta, "product"));
	profile->interval_ns = TK_MAX(ns_or_zero(tk_json_get_number(builder->meta, "interval")), 0);
	profile->start_unix_ns = ns_or_zero(tk_json_get_number(builder->meta, "startTime"));
	const char *unit =
		tk_json_get_text(tk_json_get(builder->meta, "sampleUnits"), "threadCPUDelta");
	builder->cpu_ns_per_unit = !strcmp(unit, "ns") ? 1 : !strcmp(unit, "µs") ? 1e3 : 0;
}

// The value that a thread's weights measure.
static uint32_t weight_value(struct tk_profile *profile, const struct tk_fx_thread *thread)
{
	const char *name = "samples", *unit = "samples";
	double ns_per_unit = (double)profile->interval_ns;
	if (!strcmp(thread->weight_type, "tracing-ms")) {
		name = "time";
		unit = "milliseconds";
		ns_per_unit = TK_NS_PER_MS;
	} else if (!strcmp(thread->weight_type, "bytes")) {
		name = unit = "bytes";
		ns_per_unit = 0;
	}
	for (uint32_t i = 0; i < profile->values.count; i++)
		if (!strcmp(tk_string(profile, profile->values.items[i].name), name))
			return i;
	return tk_profile_add_value(profile, name, unit, ns_per_unit);
}

static void add_values(struct builder *builder)
{
	bool has_cpu = false;
	for (size_t i = 0; i < builder->file->processes.count; i++) {
		const struct tk_fx_process *process = builder->file->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++) {
			const struct tk_fx_thread *thread = process->threads.items[k];
			if (thread->samples.count)
				weight_value(builder->profile, thread);
			has_cpu |= !!thread->cpu_deltas;
		}
	}
	builder->cpu_value =
		has_cpu && builder->cpu_ns_per_unit && builder->profile->values.count
			? tk_profile_add_value(builder->profile, "cpu", "nanoseconds", 1)
			: TK_NONE;
}

// The first sample's CPU use is from before the profile.
static void place_values(struct builder *builder, struct tk_fx_thread *thread)
{
	struct tk_samples *samples = &thread->samples;
	TK_AUTO(free) double *weights = TK_TAKE(samples->values[TK_FX_WEIGHT]);
	if (!samples->count)
		return;
	uint32_t own = thread->weight_value = weight_value(builder->profile, thread);
	for (uint32_t value = 0; value < builder->profile->values.count; value++)
		samples->values[value] =
			value == own ? TK_TAKE(weights) : TK_NEW(double, samples->capacity);
	const double *cpu = builder->cpu_value == TK_NONE ? NULL : thread->cpu_deltas;
	for (size_t row = 1; cpu && row < samples->count; row++)
		samples->values[builder->cpu_value][row] =
			isnan(cpu[row]) ? 0 : cpu[row] * builder->cpu_ns_per_unit;
}

static struct tokay_error *place_stacks(struct tk_samples *samples, const struct tk_fx_code *code)
{
	for (size_t row = 0; row < samples->count; row++) {
		uint32_t *stack = &samples->stack[row].i;
		if (TK_LIKELY(*stack < code->stack_count))
			*stack += code->first_stack;
		else if (*stack != TK_NONE)
			return tk_error("sample %zu has the stack %u, which is not in the table",
					row, *stack);
	}
	return NULL;
}

// An id is a number, or a text such as "12", "12.1" (a reused id) or "34:12" (with its pid).
static int64_t id_of(const struct tk_json_value *id)
{
	const char *text = tk_json_as_text(id), *colon = strrchr(text, ':');
	double number = tk_json_as_number(id);
	return fabs(number) < 0x1p63 ? (int64_t)number
				     : strtoll(colon ? colon + 1 : text, NULL, 10);
}

static uint32_t *process_slot(struct builder *builder, const struct tk_json_value *pid)
{
	const char *text = tk_json_as_text(pid);
	bool plain = !text[strspn(text, "0123456789")];
	uint64_t key = plain ? (uint64_t)id_of(pid) : tk_hash_bytes(text, strlen(text));
	return tk_map_slot(&builder->process_by_pid, key);
}

static void set_lifetime(const struct builder *builder, double start_ms, double end_ms,
			 int64_t *start_ns, int64_t *end_ns)
{
	*start_ns = ns_or_zero(start_ms) + builder->shift_ns;
	*end_ns = ns_or_zero(end_ms) ? ns_or_zero(end_ms) + builder->shift_ns : TK_NO_TIME;
}

// A process is named by its main thread, which need not come first.
static uint32_t process_of(struct builder *builder, const struct tk_json_value *about, bool is_main)
{
	const struct tk_json_value *pid = tk_json_get(about, "pid");
	uint32_t *slot = process_slot(builder, pid);
	bool is_new = *slot == TK_NONE;
	if (is_new)
		*slot = tk_profile_add_process(builder->profile, id_of(pid), "");
	struct tk_process *process = &builder->profile->processes.items[*slot];
	const char *name = tk_json_get_text(about, "processName");
	if (*name && (is_new || is_main))
		process->name = tk_intern(builder->profile, name);
	else if (is_new)
		process->name = tk_intern(builder->profile, tk_json_get_text(about, "name"));
	if (is_new || is_main)
		set_lifetime(builder, tk_json_get_number(about, "processStartupTime"),
			     builder->file->processed
				     ? tk_json_get_number(about, "processShutdownTime")
				     : tk_json_get_number(builder->process_meta, "shutdownTime"),
			     &process->start_ns, &process->end_ns);
	return *slot;
}

static uint32_t add_thread(struct builder *builder, const struct tk_json_value *about)
{
	const char *name = tk_json_get_text(about, "name");
	int64_t tid = id_of(tk_json_get(about, "tid"));
	double said = tk_json_get_number(about, "isMainThread");
	bool is_main =
		isnan(said) ? !strcmp(name, "GeckoMain") || tid == id_of(tk_json_get(about, "pid"))
			    : said != 0;
	uint32_t index = tk_profile_add_thread(builder->profile,
					       process_of(builder, about, is_main), tid, name);
	struct tk_thread *thread = &builder->profile->threads.items[index];
	thread->main = is_main;
	set_lifetime(builder, tk_json_get_number(about, "registerTime"),
		     tk_json_get_number(about, "unregisterTime"), &thread->start_ns,
		     &thread->end_ns);
	return index;
}

static struct tokay_error *build_thread(struct builder *builder, struct tk_fx_thread *thread)
{
	struct tk_fx_file *file = builder->file;
	struct tk_fx_place place = {
		.thread = add_thread(builder, thread->about),
		.shift_ns = builder->shift_ns,
		.stacks = thread->code.stack_count ? &thread->code : &file->shared,
	};
	thread->index = place.thread;
	TK_TRY(tk_fx_build_frames(file, &builder->images, &thread->code));
	TK_TRY(place_stacks(&thread->samples, place.stacks));
	place_values(builder, thread);
	tk_shift_samples(&thread->samples, place.shift_ns);
	builder->profile->threads.items[place.thread].samples = thread->samples;
	thread->samples = (struct tk_samples){0};
	if (thread->has_allocations)
		tk_profile_warn(builder->profile, "allocation samples are left out");
	return tk_fx_build_markers(file, &builder->schemas, thread, place);
}

// Returns what one of the file's units is in the counter's.
static double describe_counter(const struct builder *builder, const struct tk_json_value *about,
			       struct tk_counter *counter)
{
	const struct tk_json_value *display = tk_json_get(about, "display");
	const char *category = tk_json_get_text(about, "category");
	const char *unit = tk_json_get_text(display, "unit");
	bool is_memory = !strcmp(category, "Memory");
	bool is_cpu =
		!strcmp(category, "CPU") && !strcmp(tk_json_get_text(about, "name"), "processCPU");
	if (is_cpu)
		unit = builder->cpu_ns_per_unit ? "nanoseconds" : "cycles";
	else if (!display && (is_memory || !strcmp(category, "Bandwidth")))
		unit = "bytes";
	else if (!display && !strcmp(category, "power"))
		unit = "pWh";
	counter->name = tk_intern(builder->profile, tk_json_get_text(about, "name"));
	counter->unit = tk_intern(builder->profile, *unit ? unit : "count");
	counter->cumulative =
		display ? !strcmp(tk_json_get_text(display, "graphType"), "line-rate") : !is_memory;
	return is_cpu && builder->cpu_ns_per_unit ? builder->cpu_ns_per_unit : 1;
}

static void build_counter(struct builder *builder, const struct tk_fx_counter *from,
			  uint32_t process)
{
	const struct tk_table *table = &from->samples;
	if (builder->file->processed)
		process = *process_slot(builder, tk_json_get(from->about, "pid"));
	if (!table->rows || process == TK_NONE)
		return;
	struct tk_counter counter = {.process = process};
	double scale = describe_counter(builder, from->about, &counter), time_ms = 0, value = 0;
	for (size_t row = 0; row < table->rows; row++) {
		time_ms = tk_table_column(table, TK_FX_COUNTER_TIME)
				  ? tk_table_column(table, TK_FX_COUNTER_TIME)[row]
				  : time_ms + tk_table_cell(table, TK_FX_COUNTER_TIME_DELTA, row);
		double change = tk_table_cell(table, TK_FX_COUNTER_CHANGE, row);
		value += isnan(change) ? 0 : change * scale;
		TK_PUSH(counter.points,
			{tk_import_ns(time_ms, TK_NS_PER_MS) + builder->shift_ns, value});
	}
	TK_PUSH(builder->profile->counters, counter);
}

static struct tokay_error *build_process(struct builder *builder,
					 const struct tk_fx_process *process)
{
	struct tk_profile *profile = builder->profile;
	tk_fx_images_release(&builder->images);
	tk_fx_images_load(&builder->images, builder->file, process);
	builder->process_meta = process->meta;
	builder->shift_ns = ns_or_zero(tk_json_get_number(process->meta, "startTime") -
				       tk_json_get_number(builder->meta, "startTime"));
	if (process == builder->file->processes.items[0])
		TK_TRY(tk_error_within(
			tk_fx_build_frames(builder->file, &builder->images, &builder->file->shared),
			"shared tables"));

	uint32_t owner = TK_NONE;
	for (size_t i = 0; i < process->threads.count; i++) {
		struct tk_fx_thread *thread = process->threads.items[i];
		size_t index = profile->threads.count;
		if (!thread->whole)
			continue;
		TK_TRY(tk_error_within(build_thread(builder, thread), "thread %zu (%.60s)", index,
				       tk_json_get_text(thread->about, "name")));
		owner = profile->threads.items[index].process;
	}
	for (size_t i = 0; i < process->counters.count; i++)
		build_counter(builder, process->counters.items[i], owner);
	return NULL;
}

struct tokay_error *tk_fx_build(struct tk_fx_file *file)
{
	struct builder builder = {file, file->profile, file->processes.items[0]->meta};
	describe(&builder);
	add_categories(&builder);
	add_values(&builder);
	tk_fx_schemas_load(&builder.schemas, file);
	struct tokay_error *error = NULL;
	for (size_t i = 0; !error && i < file->processes.count; i++)
		error = build_process(&builder, file->processes.items[i]);
	tk_fx_images_release(&builder.images);
	tk_fx_schemas_release(&builder.schemas);
	tk_map_release(&builder.process_by_pid);
	TK_TRY(error);

	tk_marker_log_settle(&file->log, file->profile);
	tk_states_from_categories(file->profile);
	// In a file that tokay exported, every wait has a category.
	if (strcmp(tk_json_get_text(builder.meta, "importedFrom"), "tokay") != 0)
		tk_fx_states_from_cpu(file, builder.cpu_ns_per_unit);
	int64_t origin_ns = 0;
	TK_TRY(tk_find_origin(file->profile, &origin_ns));
	tk_move_times(file->profile, origin_ns);
	tk_fx_move_time_fields(file->profile, origin_ns);
	return NULL;
}
