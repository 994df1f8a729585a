// Writes a processed profile for the Firefox Profiler. The version is pinned: the profiler upgrades
// older ones, and refuses newer.
#include <inttypes.h>

#include "analysis/memory/values.h"
#include "formats/export.h"
#include "formats/firefox/export/writer.h"
#include "formats/timeline/states.h"

enum {
	PROCESSED_VERSION = 70,
	GECKO_VERSION = 34,
};

static const char *const state_colors[TK_STATE_COUNT] = {
	[TK_READY] = "brown", [TK_BLOCKED] = "lightblue", [TK_IDLE] = "transparent"};

static void tk_auto_fx_writer(struct tk_fx_writer *writer)
{
	tk_strings_release(&writer->strings);
	free(writer->frames.items);
	free(writer->heaps);
	free(writer->wait_stacks.items);
	free(writer->schemas.items);
	tk_map_release(&writer->frame_rows);
	tk_map_release(&writer->wait_stack_rows);
	tk_map_release(&writer->schema_rows);
}

// A state takes the profile's category of its name, or else one after the profile's own.
static void choose_state_categories(struct tk_fx_writer *writer)
{
	const struct tk_profile *profile = writer->profile;
	uint32_t next = (uint32_t)profile->categories.count;
	for (enum tk_state state = TK_READY; state <= TK_IDLE; state++) {
		uint32_t row = 0;
		while (row < profile->categories.count &&
		       strcmp(tk_string(profile, profile->categories.items[row].name),
			      tk_state_categories[state]) != 0)
			row++;
		writer->state_categories[state] = row < profile->categories.count ? row : next++;
	}
}

static void put_category(struct tk_json *json, const char *name, const char *color)
{
	static const char known[] =
		" blue brown darkgrey green lightblue lightgreen lightred magenta orange "
		"purple red transparent yellow ";
	TK_AUTO(free) char *word = tk_format(" %s ", color);
	tk_json_object(json, NULL);
	tk_json_text(json, "name", name);
	tk_json_text(json, "color", strstr(known, word) && !strchr(color, ' ') ? color : "grey");
	TK_FX_COLUMN(json, "subcategories", i, 1, tk_json_text(json, NULL, "Other"));
	tk_json_end_object(json);
}

static void put_categories(struct tk_fx_writer *writer)
{
	const struct tk_profile *profile = writer->profile;
	tk_json_array(writer->json, "categories");
	for (size_t i = 0; i < profile->categories.count; i++)
		put_category(writer->json, tk_string(profile, profile->categories.items[i].name),
			     tk_string(profile, profile->categories.items[i].color));
	for (enum tk_state state = TK_READY; state <= TK_IDLE; state++)
		if (writer->state_categories[state] >= profile->categories.count)
			put_category(writer->json, tk_state_categories[state], state_colors[state]);
	tk_json_end_array(writer->json);
}

// Null for what lives to the profile's end.
static void put_end(struct tk_fx_writer *writer, const char *key, int64_t end_ns)
{
	if (end_ns < writer->profile->duration_ns)
		tk_fx_put_ms(writer->json, key, end_ns);
	else
		tk_fx_put_null(writer->json, key);
}

static void put_meta(struct tk_fx_writer *writer, const char *title)
{
	const struct tk_profile *profile = writer->profile;
	struct tk_json *json = writer->json;
	tk_json_object(json, "meta");
	tk_json_integer(json, "version", GECKO_VERSION);
	tk_json_integer(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	tk_json_text(json, "product",
		     profile->command.i ? tk_string(profile, profile->command) : title);
	tk_json_text(json, "importedFrom", "tokay");
	tk_fx_put_ms(json, "interval", tk_fx_interval_ns(profile));
	tk_fx_put_ms(json, "startTime", TK_MAX(profile->start_unix_ns, 0));
	put_categories(writer);
	tk_fx_put_schemas(writer);
	tk_json_object(json, "sampleUnits");
	tk_json_text(json, "time", "ms");
	tk_json_text(json, "eventDelay", "ms");
	tk_json_text(json, "threadCPUDelta", "µs");
	tk_json_end_object(json);
	tk_json_integer(json, "processType", 0);
	tk_json_integer(json, "stackwalk", 1);
	tk_json_bool(json, "symbolicated", true);
	tk_json_bool(json, "keepProfileThreadOrder", true);
	tk_json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	tk_json_end_object(json);
}

// How many earlier rows had this pid or tid. The Firefox Profiler would take them all for one.
static uint32_t count_reuse(struct tk_map *seen, int64_t id)
{
	return ++*tk_map_slot(seen, (uint64_t)id);
}

static void put_id(struct tk_json *json, const char *key, int64_t id, uint32_t reuse)
{
	TK_AUTO(free)
	char *text = reuse ? tk_format("%" PRId64 ".%u", id, reuse) : tk_format("%" PRId64, id);
	tk_json_text(json, key, text);
}

struct process_row {
	uint32_t reuse;
	uint32_t thread; // Its main thread, or else its first; TK_NONE if it has none.
};

static struct process_row *describe_processes(const struct tk_profile *profile)
{
	TK_AUTO(map) struct tk_map pids = {0};
	struct process_row *rows = TK_NEW(struct process_row, profile->processes.count);
	for (size_t i = 0; i < profile->processes.count; i++)
		rows[i] = (struct process_row){count_reuse(&pids, profile->processes.items[i].pid),
					       TK_NONE};
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		uint32_t *thread = &rows[profile->threads.items[i].process].thread;
		if (*thread == TK_NONE ||
		    (profile->threads.items[i].main && !profile->threads.items[*thread].main))
			*thread = i;
	}
	return rows;
}

static void put_thread(struct tk_fx_writer *writer, size_t index,
		       const struct process_row *processes, struct tk_map *tids, int64_t step_ns)
{
	const struct tk_profile *profile = writer->profile;
	const struct tk_thread *thread = &profile->threads.items[index];
	const struct tk_process *process = &profile->processes.items[thread->process];
	struct tk_json *json = writer->json;
	tk_json_object(json, NULL);
	tk_json_text(json, "name", tk_string(profile, thread->name));
	tk_json_text(json, "processName", tk_string(profile, process->name));
	put_id(json, "pid", process->pid, processes[thread->process].reuse);
	put_id(json, "tid", thread->tid, count_reuse(tids, thread->tid));
	tk_fx_put_ms(json, "processStartupTime", process->start_ns);
	tk_fx_put_ms(json, "registerTime", thread->start_ns);
	put_end(writer, "processShutdownTime", process->end_ns);
	put_end(writer, "unregisterTime", thread->end_ns);
	tk_fx_put_samples(writer, thread, step_ns);
	tk_fx_put_markers(writer, thread);
	tk_fx_put_allocations(writer, thread, writer->heaps[thread->process]);
	tk_json_bool(json, "isMainThread", processes[thread->process].thread == index);
	tk_json_text(json, "processType", "default");
	tk_fx_put_empty_array(json, "pausedRanges");
	tk_json_end_object(json);
}

static void put_tooltip_row(struct tk_json *json, const struct tk_counter *counter,
			    const char *unit)
{
	tk_json_object(json, NULL);
	tk_json_text(json, "type", "value");
	tk_json_text(json, "source", counter->cumulative ? "count" : "accumulated");
	tk_json_object(json, "format");
	tk_json_text(json, "unit", strcmp(unit, "bytes") ? "number" : "bytes");
	tk_json_end_object(json);
	tk_json_text(json, "label",
		     counter->cumulative ? "since the previous sample" : "above the lowest value");
	tk_json_end_object(json);
}

static void put_counter(struct tk_fx_writer *writer, const struct tk_counter *counter,
			struct process_row process)
{
	struct tk_json *json = writer->json;
	const char *name = tk_string(writer->profile, counter->name),
		   *unit = tk_string(writer->profile, counter->unit);
	const struct tk_counter_point *points = counter->points.items;
	tk_json_object(json, NULL);
	tk_json_text(json, "name", name);
	tk_json_text(json, "description", name);
	tk_json_text(json, "category", "Other");
	put_id(json, "pid", writer->profile->processes.items[counter->process].pid, process.reuse);
	tk_json_integer(json, "mainThreadIndex", process.thread);
	tk_json_object(json, "samples");
	TK_FX_COLUMN(json, "time", i, counter->points.count,
		     tk_fx_put_ms(json, NULL, points[i].time_ns));
	TK_FX_COLUMN(json, "count", i, counter->points.count,
		     tk_json_number(json, NULL, points[i].value - (i ? points[i - 1].value : 0)));
	tk_fx_end_table(json, counter->points.count);
	tk_json_object(json, "display");
	tk_json_text(json, "graphType", counter->cumulative ? "line-rate" : "line-accumulated");
	tk_json_text(json, "label", name);
	tk_json_text(json, "unit", unit);
	tk_json_text(json, "color", "orange");
	tk_fx_put_null(json, "markerSchemaLocation");
	tk_json_integer(json, "sortWeight", 50);
	TK_FX_COLUMN(json, "tooltipRows", i, 1, put_tooltip_row(json, counter, unit));
	tk_json_end_object(json);
	tk_json_end_object(json);
}

// A counter is drawn under a thread of its process.
static void put_counters(struct tk_fx_writer *writer, const struct process_row *processes)
{
	tk_json_array(writer->json, "counters");
	for (size_t i = 0; i < writer->profile->counters.count; i++) {
		const struct tk_counter *counter = &writer->profile->counters.items[i];
		if (!counter->points.count || processes[counter->process].thread == TK_NONE)
			continue;
		put_counter(writer, counter, processes[counter->process]);
	}
	tk_json_end_array(writer->json);
}

static struct tokay_error *write_firefox(const struct tk_export *job, struct tk_buffer *out)
{
	const struct tk_profile *profile = job->profile;
	struct tk_json *json = &(struct tk_json){.out = out};
	TK_AUTO(fx_writer) struct tk_fx_writer writer = {profile, json};
	TK_AUTO(free) struct process_row *processes = describe_processes(profile);
	TK_AUTO(map) struct tk_map tids = {0};
	int64_t step_ns = tk_fx_wait_step_ns(profile);
	choose_state_categories(&writer);
	writer.heaps = tk_counted_heaps(profile, TK_NONE);

	tk_json_object(json, NULL);
	TK_FX_COLUMN(json, "threads", i, profile->threads.count,
		     put_thread(&writer, i, processes, &tids, step_ns));
	put_counters(&writer, processes);
	put_meta(&writer, job->title);
	tk_fx_put_tables(&writer);
	tk_fx_put_empty_array(json, "pages");
	tk_json_end_object(json);
	tk_buffer_byte(out, '\n');
	return NULL;
}

const struct tk_exporter tk_export_firefox = {
	.name = "firefox",
	.summary = "A processed profile, for the Firefox Profiler",
	.keeps_states = true,
	.marks_waits = true,
	.write = write_firefox,
};
