// All that the page needs to know about the profiles before it asks for any samples.
#include "analysis/memory/values.h"
#include "analysis/process_tree.h"
#include "analysis/sampling.h"
#include "analysis/timeline/quiet_threads.h"
#include "profile/process_labels.h"
#include "report/api/shapes.h"
#include "report/deadlocks.h"
#include "report/heading.h"
#include "report/process.h"
#include "report/quality.h"

static void put_string(struct tk_json *json, const char *key, const struct tk_profile *profile,
		       tk_string_id id)
{
	tk_json_text(json, key, tk_string(profile, id));
}

static bool has_managed_code(const struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->funcs.rows.count; i++)
		if (profile->funcs.rows.items[i].flags & TK_FUNC_MANAGED)
			return true;
	return false;
}

static void put_facts(struct tk_json *json, const struct tk_profile *profile)
{
	put_string(json, "format", profile, profile->format);
	put_string(json, "command", profile, profile->command);
	put_string(json, "host", profile, profile->host);
	tk_api_put_time(json, "start_unix_ms",
			profile->start_unix_ns ? profile->start_unix_ns : TK_NO_TIME);
	tk_api_put_time(json, "duration_ms", profile->duration_ns);
	tk_api_put_time(json, "interval_ms", profile->interval_ns);
	tk_json_bool(json, "timeless", profile->timeless);
	tk_json_bool(json, "has_managed", has_managed_code(profile));
	tk_json_bool(json, "has_waits", profile->wait_objects.count);
	tk_json_deadlocks(json, profile);
	tk_json_quality(json, profile);

	struct tk_sampling sampling = tk_profile_sampling(profile);
	tk_json_number(json, "samples", (double)sampling.samples);
	tk_json_number(json, "stacks", (double)sampling.stacks);
	tk_json_number(json, "markers", (double)sampling.markers);
	tk_json_number(json, "thread_count", (double)sampling.threads);
	tk_json_number(json, "process_count", (double)sampling.processes);
	tk_json_number(json, "rate_hz", sampling.rate_hz);
	TK_AUTO(free) char *rate_note = tk_explain_rate(profile, &sampling);
	TK_AUTO(free) char *unnamed_note = tk_explain_unnamed(profile);
	tk_json_text(json, "rate_note", rate_note);
	tk_json_text(json, "unnamed_note", unnamed_note);
	tk_json_array(json, "warnings");
	for (size_t i = 0; i < profile->warnings.count; i++)
		put_string(json, NULL, profile, profile->warnings.items[i]);
	tk_json_end_array(json);
}

static struct tokay_error *put_default_states(struct tk_json *json,
					      const struct tk_profile *profile,
					      const struct tk_value *value)
{
	TK_AUTO(free) char *name = tk_strdup(tk_string(profile, value->name));
	TK_AUTO(selection) struct tk_selection *selection = NULL;
	TK_TRY(tk_selection_create(profile, &(struct tk_query){.value = name}, &selection));
	tk_json_array(json, "states");
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (selection->states >> state & 1)
			tk_json_text(json, NULL, tk_state_names[state]);
	tk_json_end_array(json);
	return NULL;
}

static void put_stream_values(struct tk_json *json, const struct tk_profile *profile)
{
	size_t heaps = 0;
	for (size_t i = 0; i < profile->streams.count; i++)
		heaps += tk_stream_is_memory(&profile->streams.items[i]);
	tk_stream_values values = tk_list_stream_values(profile, heaps > 1);
	for (size_t i = 0; i < values.count; i++) {
		TK_AUTO(free) char *name = tk_stream_value_name(profile, values.items[i]);
		tk_json_object(json, NULL);
		tk_json_text(json, "name", name);
		tk_json_text(json, "unit", tk_stream_value_unit(values.items[i]));
		tk_json_array(json, "states");
		tk_json_text(json, NULL, tk_state_names[TK_RUNNING]);
		tk_json_end_array(json);
		tk_json_bool(json, "heap", values.items[i].measure != TK_EVENTS);
		tk_json_end_object(json);
	}
	free(values.items);
}

static struct tokay_error *put_values_and_categories(struct tk_json *json,
						     const struct tk_profile *profile)
{
	tk_json_array(json, "values");
	for (size_t i = 0; i < profile->values.count; i++) {
		tk_json_object(json, NULL);
		put_string(json, "name", profile, profile->values.items[i].name);
		put_string(json, "unit", profile, profile->values.items[i].unit);
		TK_TRY(put_default_states(json, profile, &profile->values.items[i]));
		tk_json_end_object(json);
	}
	put_stream_values(json, profile);
	tk_json_end_array(json);
	tk_json_integer(json, "default_value", profile->default_value);

	tk_json_array(json, "categories");
	for (size_t i = 0; i < profile->categories.count; i++) {
		tk_json_object(json, NULL);
		put_string(json, "name", profile, profile->categories.items[i].name);
		put_string(json, "color", profile, profile->categories.items[i].color);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	return NULL;
}

static void put_processes_and_counters(struct tk_json *json, const struct tk_api_file *file)
{
	const struct tk_profile *profile = file->profile;
	TK_AUTO(free) uint32_t *parents = tk_find_parent_processes(profile);
	tk_json_array(json, "processes");
	for (uint32_t i = 0; i < profile->processes.count; i++) {
		const struct tk_process *process = &profile->processes.items[i];
		tk_json_object(json, NULL);
		tk_json_integer(json, "pid", process->pid);
		tk_json_text(json, "name", tk_process_label(profile, i));
		tk_api_put_index(json, "parent", parents[i]);
		tk_json_text(json, "exit", tk_exit_figure(process).text);
		put_string(json, "command", profile, process->command);
		put_string(json, "sampler", profile, process->sampler);
		tk_api_put_lifetime(json, process->start_ns, process->end_ns);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);

	tk_json_array(json, "counters");
	for (size_t i = 0; i < profile->counters.count; i++) {
		const struct tk_counter *counter = &profile->counters.items[i];
		tk_json_object(json, NULL);
		put_string(json, "name", profile, counter->name);
		put_string(json, "unit", profile, counter->unit);
		tk_json_integer(json, "process", counter->process);
		tk_json_bool(json, "cumulative", counter->cumulative);
		tk_json_end_object(json);
	}
	for (size_t i = 0; i < file->heaps.count; i++) {
		tk_json_object(json, NULL);
		tk_json_text(json, "name", "Heap");
		tk_json_text(json, "unit", "bytes");
		tk_json_integer(json, "process", file->heaps.items[i].process);
		tk_json_bool(json, "cumulative", false);
		tk_json_bool(json, "heap", true);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

// Returns each thread's pool, or TK_NONE. Free it.
static uint32_t *put_pools(struct tk_json *json, const struct tk_profile *profile)
{
	const struct tk_thread *threads = profile->threads.items;
	size_t count = profile->threads.count;
	// Links each thread to the next of its pool.
	TK_AUTO(free) uint32_t *next = TK_NEW(uint32_t, count);
	TK_AUTO(map) struct tk_map firsts = {0};
	uint32_t *pools = TK_NEW(uint32_t, count), pool = 0;
	for (uint32_t i = (uint32_t)count; i--;) {
		uint32_t *first = tk_map_slot(&firsts, (uint64_t)threads[i].process << 32 |
							       threads[i].pool.i);
		next[i] = threads[i].pool.i ? *first : TK_NONE;
		*first = i;
		pools[i] = TK_NONE;
	}
	tk_json_array(json, "pools");
	for (uint32_t first = 0; first < count; first++) {
		if (next[first] == TK_NONE || pools[first] != TK_NONE)
			continue;
		tk_json_object(json, NULL);
		put_string(json, "name", profile, threads[first].pool);
		tk_json_integer(json, "process", threads[first].process);
		tk_json_array(json, "threads");
		for (uint32_t i = first; i != TK_NONE; i = next[i]) {
			pools[i] = pool;
			tk_json_integer(json, NULL, i);
		}
		tk_json_end_array(json);
		tk_json_end_object(json);
		pool++;
	}
	tk_json_end_array(json);
	return pools;
}

static void put_thread(struct tk_json *json, const struct tk_profile *profile,
		       const struct tk_thread *thread)
{
	int64_t janks = 0;
	for (size_t i = 0; i < thread->markers.count; i++)
		janks += thread->markers.items[i].kind == TK_MARKER_JANK;
	put_string(json, "name", profile, thread->name);
	TK_AUTO(free) char *earlier = tk_strdup(tk_string(profile, thread->earlier_names));
	tk_json_array(json, "earlier_names");
	for (char *rest = earlier; rest && *rest;)
		tk_json_text(json, NULL, strsep(&rest, "\n"));
	tk_json_end_array(json);
	tk_json_integer(json, "tid", thread->tid);
	tk_json_integer(json, "process", thread->process);
	tk_json_bool(json, "main", thread->main);
	tk_json_bool(json, "placeholder", tk_is_placeholder_thread(profile, thread));
	tk_api_put_lifetime(json, thread->start_ns, thread->end_ns);
	tk_json_integer(json, "markers", (int64_t)thread->markers.count);
	tk_json_integer(json, "janks", janks);
}

static struct tokay_error *put_threads(struct tk_json *json, const struct tk_api_file *file)
{
	const struct tk_profile *profile = file->profile;
	TK_AUTO(selection) struct tk_selection *all = NULL;
	TK_TRY(tk_selection_create(profile, &(struct tk_query){0}, &all));
	TK_AUTO(free) bool *quiet = tk_quiet_threads(file->timeline);
	TK_AUTO(free) uint32_t *pools = put_pools(json, profile);
	double sums_ns[TK_STATE_COUNT] = {0};
	tk_json_array(json, "threads");
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread_totals totals = tk_thread_totals(all, NULL, i);
		for (int state = 0; state < TK_STATE_COUNT; state++)
			sums_ns[state] += totals.ns[state];
		tk_json_object(json, NULL);
		put_thread(json, profile, &profile->threads.items[i]);
		tk_api_put_index(json, "pool", pools[i]);
		tk_api_put_state_times(json, "state_ms", totals.ns);
		tk_json_bool(json, "quiet", quiet[i]);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	tk_api_put_state_times(json, "state_ms", sums_ns);
	return NULL;
}

static void put_generation(struct tk_json *json, const struct tk_api *api)
{
	tk_json_bool(json, "live", api->live);
	tk_json_integer(json, "generation", api->generation);
}

struct tokay_error *tk_api_poll(struct tk_api *api, const struct tk_request *request,
				struct tk_json *json)
{
	api->live = api->live && api->refresh(api->refresh_context, api);
	tk_json_object(json, NULL);
	put_generation(json, api);
	tk_json_end_object(json);
	return NULL;
}

struct tokay_error *tk_api_describe(struct tk_api *api, const struct tk_request *request,
				    struct tk_json *json)
{
	tk_json_object(json, NULL);
	tk_json_text(json, "version", api->version);
	put_generation(json, api);
	tk_json_array(json, "profiles");
	for (const struct tk_api_file *file = api->files; file < api->files + api->file_count;
	     file++) {
		tk_json_object(json, NULL);
		tk_json_text(json, "file", file->name);
		put_facts(json, file->profile);
		TK_TRY(put_values_and_categories(json, file->profile));
		put_processes_and_counters(json, file);
		TK_TRY(put_threads(json, file));
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	tk_api_put_query(json, "query", api->first_query);
	tk_json_array(json, "threads");
	for (uint32_t i = 0; i < api->file_count; i++)
		TK_TRY(tk_api_put_threads(json, NULL, api->files[i].profile,
					  api->first_query.threads));
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}
