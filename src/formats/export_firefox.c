// Writes a processed profile for the Firefox Profiler. The version is pinned: the profiler upgrades
// older ones, and refuses newer.
#include <inttypes.h>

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

static void put_category(struct tk_buffer *out, const char *lead, const char *name,
			 const char *color)
{
	static const char known[] =
		" blue brown darkgrey green lightblue lightgreen lightred magenta orange "
		"purple red transparent yellow ";
	TK_AUTO(free) char *word = tk_format(" %s ", color);
	tk_buffer_printf(out, "%s{", lead);
	tk_fx_put_member(out, "name", name);
	tk_fx_put_member(out, "color", strstr(known, word) && !strchr(color, ' ') ? color : "grey");
	tk_buffer_text(out, "\"subcategories\":[\"Other\"]}");
}

static void put_categories(struct tk_fx_writer *writer)
{
	const struct tk_profile *profile = writer->profile;
	for (size_t i = 0; i < profile->categories.count; i++)
		put_category(writer->out, i ? "," : "\"categories\":[",
			     tk_string(profile, profile->categories.items[i].name),
			     tk_string(profile, profile->categories.items[i].color));
	for (enum tk_state state = TK_READY; state <= TK_IDLE; state++)
		if (writer->state_categories[state] >= profile->categories.count)
			put_category(writer->out, ",", tk_state_categories[state],
				     state_colors[state]);
	tk_buffer_text(writer->out, "],");
}

static void put_time(struct tk_buffer *out, const char *key, int64_t ns)
{
	tk_buffer_printf(out, "\"%s\":", key);
	tk_fx_put_ms(out, ns);
	tk_buffer_byte(out, ',');
}

static void put_meta(struct tk_fx_writer *writer, const char *title)
{
	const struct tk_profile *profile = writer->profile;
	struct tk_buffer *out = writer->out;
	tk_buffer_printf(out, "\"meta\":{\"version\":%d,\"preprocessedProfileVersion\":%d,",
			 GECKO_VERSION, PROCESSED_VERSION);
	tk_fx_put_member(out, "product",
			 profile->command.i ? tk_string(profile, profile->command) : title);
	tk_fx_put_member(out, "importedFrom", "tokay");
	put_time(out, "interval", tk_fx_interval_ns(profile));
	put_time(out, "startTime", TK_MAX(profile->start_unix_ns, 0));
	put_categories(writer);
	tk_fx_put_schemas(writer);
	tk_buffer_text(
		out,
		"\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"µs\"},"
		"\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
		"\"keepProfileThreadOrder\":true,\"sourceCodeIsNotOnSearchfox\":true},");
}

// How many before it had each row's id. The Firefox Profiler would take such rows for one.
static uint32_t count_reuse(struct tk_map *seen, int64_t id)
{
	return ++*tk_map_slot(seen, (uint64_t)id);
}

static void put_id(struct tk_buffer *out, const char *key, int64_t id, uint32_t reuse)
{
	tk_buffer_printf(out, "\"%s\":\"%" PRId64, key, id);
	if (reuse)
		tk_buffer_printf(out, ".%u", reuse);
	tk_buffer_text(out, "\",");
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
	struct tk_buffer *out = writer->out;
	tk_buffer_byte(out, '{');
	tk_fx_put_member(out, "name", tk_string(profile, thread->name));
	tk_fx_put_member(out, "processName", tk_string(profile, process->name));
	put_id(out, "pid", process->pid, processes[thread->process].reuse);
	put_id(out, "tid", thread->tid, count_reuse(tids, thread->tid));
	put_time(out, "processStartupTime", process->start_ns);
	put_time(out, "registerTime", thread->start_ns);
	if (process->end_ns < profile->duration_ns)
		put_time(out, "processShutdownTime", process->end_ns);
	else
		tk_buffer_text(out, "\"processShutdownTime\":null,");
	if (thread->end_ns < profile->duration_ns)
		put_time(out, "unregisterTime", thread->end_ns);
	else
		tk_buffer_text(out, "\"unregisterTime\":null,");
	tk_fx_put_samples(writer, thread, step_ns);
	tk_fx_put_markers(writer, thread);
	tk_buffer_printf(out,
			 "\"isMainThread\":%s,\"processType\":\"default\",\"pausedRanges\":[]}",
			 processes[thread->process].thread == index ? "true" : "false");
}

static void put_counter(struct tk_fx_writer *writer, const struct tk_counter *counter,
			struct process_row process)
{
	struct tk_buffer *out = writer->out;
	const char *name = tk_string(writer->profile, counter->name),
		   *unit = tk_string(writer->profile, counter->unit);
	const struct tk_counter_point *points = counter->points.items;
	tk_buffer_byte(out, '{');
	tk_fx_put_member(out, "name", name);
	tk_fx_put_member(out, "description", name);
	tk_fx_put_member(out, "category", "Other");
	put_id(out, "pid", writer->profile->processes.items[counter->process].pid, process.reuse);
	tk_buffer_printf(out, "\"mainThreadIndex\":%u,\"samples\":{", process.thread);
	TK_FX_COLUMN(out, "time", i, counter->points.count, tk_fx_put_ms(out, points[i].time_ns));
	TK_FX_COLUMN(out, "count", i, counter->points.count,
		     tk_put_number(out, points[i].value - (i ? points[i - 1].value : 0)));
	tk_fx_put_length(out, counter->points.count);
	tk_buffer_text(out, "\"display\":{");
	tk_fx_put_member(out, "graphType", counter->cumulative ? "line-rate" : "line-accumulated");
	tk_fx_put_member(out, "label", name);
	tk_fx_put_member(out, "unit", unit);
	tk_buffer_printf(out,
			 "\"color\":\"orange\",\"markerSchemaLocation\":null,\"sortWeight\":50,"
			 "\"tooltipRows\":[{\"type\":\"value\",\"source\":\"%s\",\"format\":{"
			 "\"unit\":\"%s\"},"
			 "\"label\":\"%s\"}]}}",
			 counter->cumulative ? "count" : "accumulated",
			 strcmp(unit, "bytes") ? "number" : "bytes",
			 counter->cumulative ? "since the previous sample"
					     : "above the lowest value");
}

// A counter is drawn under a thread of its process.
static void put_counters(struct tk_fx_writer *writer, const struct process_row *processes)
{
	const char *lead = "";
	tk_buffer_text(writer->out, "\"counters\":[");
	for (size_t i = 0; i < writer->profile->counters.count; i++) {
		const struct tk_counter *counter = &writer->profile->counters.items[i];
		if (!counter->points.count || processes[counter->process].thread == TK_NONE)
			continue;
		tk_buffer_text(writer->out, lead);
		put_counter(writer, counter, processes[counter->process]);
		lead = ",";
	}
	tk_buffer_text(writer->out, "],");
}

static struct tokay_error *write_firefox(const struct tk_export *job, struct tk_buffer *out)
{
	const struct tk_profile *profile = job->profile;
	TK_AUTO(fx_writer) struct tk_fx_writer writer = {profile, out};
	TK_AUTO(free) struct process_row *processes = describe_processes(profile);
	TK_AUTO(map) struct tk_map tids = {0};
	int64_t step_ns = tk_fx_wait_step_ns(profile);
	choose_state_categories(&writer);

	tk_buffer_text(out, "{");
	TK_FX_COLUMN(out, "threads", i, profile->threads.count,
		     put_thread(&writer, i, processes, &tids, step_ns));
	put_counters(&writer, processes);
	put_meta(&writer, job->title);
	tk_fx_put_tables(&writer);
	tk_buffer_text(out, ",\"pages\":[]}\n");
	return NULL;
}

const struct tk_exporter tk_export_firefox = {
	.name = "firefox",
	.summary = "A processed profile, for the Firefox Profiler",
	.keeps_states = true,
	.write = write_firefox,
};
