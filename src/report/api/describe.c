// All that the page needs to know about the profiles before it asks for any samples.
#include "base/text.h"
#include "report/api/shapes.h"

// A thread has nothing to show if it ran for less than the first part of the busiest one's time, or
// both briefly and for less than the second.
static const double LEAST_SHARE = 0.001;
static const double BRIEF_SHARE = 0.02;
static const double BRIEF_NS = 10e6;
static const double LITTLE_WORK_NS = 50e6;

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
	tk_json_bool(json, "complete", !profile->incomplete);
	tk_json_bool(json, "has_managed", has_managed_code(profile));
	int64_t samples = 0;
	for (size_t i = 0; i < profile->threads.count; i++)
		samples += (int64_t)profile->threads.items[i].samples.count;
	tk_json_integer(json, "samples", samples);

	tk_json_object(json, "quality");
	tk_json_number(json, "lost", (double)profile->quality.lost);
	tk_json_number(json, "lost_markers", (double)profile->quality.lost_markers);
	tk_json_number(json, "truncated", (double)profile->quality.truncated);
	tk_json_number(json, "unnamed", (double)profile->quality.unnamed);
	tk_json_end_object(json);
	tk_json_array(json, "warnings");
	for (size_t i = 0; i < profile->warnings.count; i++)
		put_string(json, NULL, profile, profile->warnings.items[i]);
	tk_json_end_array(json);
}

static void put_values_and_categories(struct tk_json *json, const struct tk_profile *profile)
{
	tk_json_array(json, "values");
	for (size_t i = 0; i < profile->values.count; i++) {
		tk_json_object(json, NULL);
		put_string(json, "name", profile, profile->values.items[i].name);
		put_string(json, "unit", profile, profile->values.items[i].unit);
		tk_json_end_object(json);
	}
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
}

static void put_processes_and_counters(struct tk_json *json, const struct tk_profile *profile)
{
	tk_json_array(json, "processes");
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct tk_process *process = &profile->processes.items[i];
		tk_json_object(json, NULL);
		tk_json_integer(json, "pid", process->pid);
		put_string(json, "name", profile, process->name);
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
	tk_json_end_array(json);
}

static bool in_one_pool(const struct tk_thread *a, const struct tk_thread *b)
{
	return a->pool.i && a->pool.i == b->pool.i && a->process == b->process;
}

// Returns each thread's pool, or TK_NONE. Free it.
static uint32_t *put_pools(struct tk_json *json, const struct tk_profile *profile)
{
	const struct tk_thread *threads = profile->threads.items;
	uint32_t *pools = TK_NEW(uint32_t, profile->threads.count), count = 0;
	memset(pools, 0xff, profile->threads.count * sizeof *pools);
	tk_json_array(json, "pools");
	for (size_t first = 0; first < profile->threads.count; first++) {
		if (!threads[first].pool.i || pools[first] != TK_NONE)
			continue;
		for (size_t i = first + 1; i < profile->threads.count; i++)
			if (in_one_pool(&threads[first], &threads[i]))
				pools[first] = pools[i] = count;
		if (pools[first] == TK_NONE)
			continue;
		tk_json_object(json, NULL);
		put_string(json, "name", profile, threads[first].pool);
		tk_json_integer(json, "process", threads[first].process);
		tk_json_array(json, "threads");
		for (size_t i = first; i < profile->threads.count; i++)
			if (pools[i] == count)
				tk_json_integer(json, NULL, (int64_t)i);
		tk_json_end_array(json);
		tk_json_end_object(json);
		count++;
	}
	tk_json_end_array(json);
	return pools;
}

static void put_thread(struct tk_json *json, const struct tk_profile *profile,
		       const struct tk_thread *thread, tk_string_id jank)
{
	int64_t janks = 0;
	for (size_t i = 0; i < thread->markers.count; i++)
		janks += thread->markers.items[i].name.i == jank.i;
	put_string(json, "name", profile, thread->name);
	tk_json_integer(json, "tid", thread->tid);
	tk_json_integer(json, "process", thread->process);
	tk_json_bool(json, "main", thread->main);
	tk_api_put_lifetime(json, thread->start_ns, thread->end_ns);
	tk_json_integer(json, "samples", (int64_t)thread->samples.count);
	tk_json_integer(json, "markers", (int64_t)thread->markers.count);
	tk_json_integer(json, "janks", janks);
}

struct times {
	double ns[TK_STATE_COUNT];
};

// Where nothing runs, as in a deadlock, the waits are what there is to see.
static bool has_work(const struct tk_thread *thread, const struct times *times, double busiest_ns)
{
	double least_ns = fmax(LEAST_SHARE * busiest_ns, fmin(BRIEF_SHARE * busiest_ns, BRIEF_NS));
	return thread->markers.count || times->ns[TK_RUNNING] > least_ns ||
	       (busiest_ns < LITTLE_WORK_NS && times->ns[TK_BLOCKED] > 0);
}

// A main thread that only waits for the others is shown with them. Free the result.
static bool *find_quiet(const struct tk_profile *profile, const struct times *times)
{
	const struct tk_thread *threads = profile->threads.items;
	double busiest_ns = 0;
	for (size_t i = 0; i < profile->threads.count; i++)
		busiest_ns = fmax(busiest_ns, times[i].ns[TK_RUNNING]);
	bool *quiet = TK_NEW(bool, profile->threads.count);
	TK_AUTO(free) bool *working = TK_NEW(bool, profile->processes.count);
	for (size_t i = 0; i < profile->threads.count; i++) {
		quiet[i] = !has_work(&threads[i], &times[i], busiest_ns);
		working[threads[i].process] |= !quiet[i];
	}
	for (size_t i = 0; i < profile->threads.count; i++)
		if (threads[i].main && threads[i].samples.count &&
		    (!i || working[threads[i].process]))
			quiet[i] = false;
	return quiet;
}

static void put_threads(struct tk_json *json, const struct tk_api_file *file)
{
	const struct tk_profile *profile = file->profile;
	TK_AUTO(free) struct times *times = TK_NEW(struct times, profile->threads.count);
	for (uint32_t i = 0; i < profile->threads.count; i++)
		tk_timeline_add_states(file->timeline, i, times[i].ns);
	TK_AUTO(free) bool *quiet = find_quiet(profile, times);

	TK_AUTO(free) uint32_t *pools = put_pools(json, profile);
	tk_string_id jank = tk_api_jank_name(profile);
	tk_json_array(json, "threads");
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		tk_json_object(json, NULL);
		put_thread(json, profile, thread, jank);
		tk_api_put_index(json, "pool", pools[i]);
		tk_api_put_state_times(json, "state_ms", times[i].ns);
		tk_json_bool(json, "quiet", quiet[i]);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

static void put_option(void *context, const char *name, const char *value)
{
	struct tk_json *json = context;
	tk_json_array(json, NULL);
	tk_json_text(json, NULL, name);
	tk_json_text(json, NULL, value ? value : "");
	tk_json_end_array(json);
}

// The page reads the range and the states, so they have one spelling.
static void put_first_query(struct tk_json *json, struct tk_query query)
{
	TK_AUTO(buffer) struct tk_buffer range = {0};
	TK_AUTO(buffer) struct tk_buffer states = {0};
	tk_json_array(json, "query");
	if (query.has_range) {
		if (query.start_ns != -TK_MAX_TIME_NS)
			tk_api_put_time(&(struct tk_json){&range}, NULL, query.start_ns);
		tk_buffer_byte(&range, ':');
		if (query.end_ns != TK_MAX_TIME_NS)
			tk_api_put_time(&(struct tk_json){&range}, NULL, query.end_ns);
		put_option(json, "range", tk_buffer_string(&range));
	}
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (query.states & 1U << state)
			tk_buffer_printf(&states, "%s%s", states.size ? "," : "",
					 tk_state_names[state]);
	if (states.size)
		put_option(json, "state", tk_buffer_string(&states));
	query.has_range = false;
	query.states = 0;
	tk_query_visit(&query, put_option, json);
	tk_json_end_array(json);
}

static struct tokay_error *put_first_threads(struct tk_json *json, const struct tk_profile *profile,
					     char *filter)
{
	if (!filter) {
		tk_json_text(json, NULL, NULL);
		return NULL;
	}
	TK_AUTO(selection) struct tk_selection *selection = NULL;
	TK_TRY(tk_selection_create(profile, &(struct tk_query){.threads = filter}, &selection));
	tk_json_array(json, NULL);
	for (size_t i = 0; i < profile->threads.count; i++)
		if (selection->threads[i])
			tk_json_integer(json, NULL, (int64_t)i);
	tk_json_end_array(json);
	return NULL;
}

struct tokay_error *tk_api_describe(struct tk_api *api, const struct tk_request *request,
				    struct tk_json *json)
{
	tk_json_object(json, NULL);
	tk_json_text(json, "version", api->version);
	tk_json_array(json, "profiles");
	for (const struct tk_api_file *file = api->files; file < api->files + api->file_count;
	     file++) {
		tk_json_object(json, NULL);
		tk_json_text(json, "file", file->name);
		put_facts(json, file->profile);
		put_values_and_categories(json, file->profile);
		put_processes_and_counters(json, file->profile);
		put_threads(json, file);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	put_first_query(json, api->first_query);
	tk_json_array(json, "threads");
	for (uint32_t i = 0; i < api->file_count; i++)
		TK_TRY(put_first_threads(json, api->files[i].profile, api->first_query.threads));
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}
