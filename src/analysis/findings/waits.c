// Finds the calls in which the program's own code is blocked for a large part of its time.
//
// Most blocked time is harmless: a parent waits for its child, and a helper thread for a job. So a
// wait counts only if it is for a lock, or holds up a thread that has work to do.
#include "analysis/findings/survey.h"
#include "analysis/waits/wait_stats.h"
#include "base/map.h"

enum {
	MOST_FINDINGS = 2,
};

static const double LEAST_SHARE_OF_THREADS = 0.2;
static const double LEAST_SHARE_OF_ELAPSED = 0.1;
// A thread has work to do if it runs for this much of its time.
static const double WORKING_SHARE = 0.02;
// Below this much of one CPU, the program as a whole is stalled; above the next, it is busy.
static const double STALLED_CPUS = 0.2;
static const double BUSY_CPUS = 0.8;

// A program whose event loop waits for work is not stalled, whatever its other threads wait for.
static bool is_stalled(const struct tk_survey *survey)
{
	for (size_t i = 0; i < survey->profile->threads.count; i++)
		if (survey->profile->threads.items[i].main &&
		    survey->threads[i].ns[TK_IDLE] > survey->elapsed_ns / 2)
			return false;
	return survey->ns[TK_RUNNING] < STALLED_CPUS * survey->elapsed_ns;
}

static bool holds_up_work(const struct tk_survey *survey, const struct tk_blocked_stack *wait,
			  bool stalled)
{
	const struct tk_thread *thread = &survey->profile->threads.items[wait->thread];
	const double *ns = survey->threads[wait->thread].ns;
	bool works = ns[TK_RUNNING] >= WORKING_SHARE * tk_all_states_ns(ns);
	switch (wait->kind) {
	case TK_BLOCKED_ON_LOCK:
		return true;
	case TK_BLOCKED_ON_EXIT:
		return false;
	case TK_BLOCKED_ON_THREAD:
		// While a CPU is busy, the thread that is waited for is the thing to look at.
		return !thread->pool.i && (works || (stalled && thread->main)) &&
		       survey->ns[TK_RUNNING] + survey->ns[TK_READY] <
			       BUSY_CPUS * survey->elapsed_ns;
	default:
		return works || stalled;
	}
}

// Without a function of the program's own, as under an interpreter whose frames have no names, only
// a main thread's wait is known not to be one of the runtime's own.
static bool counts(const struct tk_survey *survey, const struct tk_blocked_stack *wait,
		   bool stalled)
{
	if (wait->function == TK_NONE &&
	    (wait->call == TK_NONE || wait->kind == TK_BLOCKED_ON_THREAD ||
	     !survey->profile->threads.items[wait->thread].main))
		return false;
	return holds_up_work(survey, wait, stalled);
}

// A runtime may take one lock through several calls, so a function's lock waits are one site.
static uint64_t site_key(const struct tk_blocked_stack *wait)
{
	bool any_call = wait->kind == TK_BLOCKED_ON_LOCK && wait->function != TK_NONE;
	return (uint64_t)wait->function << 32 | (any_call ? TK_NONE - 1 : wait->call);
}

// The waits that count, of one function in one call.
struct site {
	const struct tk_blocked_stack *wait; // The longest.
	double blocked_ns;
	double threads_ns; // All the time of those threads.
	uint32_t last_thread;
};

typedef TK_ARRAY(struct site) sites;

static sites list_sites(const struct tk_survey *survey)
{
	sites list = {0};
	TK_AUTO(map) struct tk_map known = {0};
	bool stalled = is_stalled(survey);
	for (size_t i = 0; i < survey->waits.count; i++) {
		const struct tk_blocked_stack *wait = &survey->waits.items[i];
		if (!counts(survey, wait, stalled))
			continue;
		uint32_t *index = tk_map_slot(&known, site_key(wait));
		if (*index >= list.count) {
			*index = (uint32_t)list.count;
			TK_PUSH(list, {wait, .last_thread = TK_NONE});
		}
		struct site *site = &list.items[*index];
		site->wait = wait->blocked_ns > site->wait->blocked_ns ? wait : site->wait;
		site->blocked_ns += wait->blocked_ns;
		if (site->last_thread != wait->thread)
			site->threads_ns += tk_all_states_ns(survey->threads[wait->thread].ns);
		site->last_thread = wait->thread;
	}
	return list;
}

// 0 if the site is not worth a finding.
static double score_of(const struct tk_survey *survey, const struct site *site)
{
	double of_elapsed = tk_share_of_elapsed(survey, site->blocked_ns);
	if (site->blocked_ns < TK_NOTICEABLE_NS || of_elapsed < LEAST_SHARE_OF_ELAPSED ||
	    site->blocked_ns < LEAST_SHARE_OF_THREADS * site->threads_ns)
		return 0;
	// A wait for another thread is only a symptom of what that thread does.
	double weight = site->wait->kind == TK_BLOCKED_ON_THREAD ? 0.5 : 1;
	return weight * TK_MIN(of_elapsed, site->blocked_ns / site->threads_ns);
}

// Whether the query must name the call, because the function also waits elsewhere.
static bool must_name_call(const struct tk_survey *survey, const struct tk_blocked_stack *site)
{
	bool elsewhere = site->function == TK_NONE;
	for (size_t i = 0; i < survey->waits.count && !elsewhere; i++)
		elsewhere = survey->waits.items[i].function == site->function &&
			    site_key(&survey->waits.items[i]) != site_key(site);
	return elsewhere && site->call != TK_NONE;
}

// Takes the finding's figures from the waits that its transforms keep. Threads with no work may
// wait in the same place; then the query names those that do have work.
static void add_figures(const struct tk_survey *survey, const struct tk_blocked_stack *site,
			const bool *has_call, struct tk_finding *finding)
{
	TK_AUTO(buffer) struct tk_buffer filter = {0};
	tk_leaves leaves = {0};
	bool stalled = is_stalled(survey), any_left_out = false;
	uint32_t last_thread = TK_NONE;
	for (size_t i = 0; i < survey->waits.count; i++) {
		const struct tk_blocked_stack *wait = &survey->waits.items[i];
		if ((site->function != TK_NONE && wait->function != site->function) ||
		    (has_call && !has_call[wait->stack]))
			continue;
		struct tk_blocked_stack same_site = *site;
		same_site.thread = wait->thread;
		if (!counts(survey, &same_site, stalled)) {
			any_left_out = true;
			continue;
		}
		finding->amount += wait->blocked_ns / survey->ns_per_unit;
		TK_PUSH(leaves, {wait->stack, {wait->stack}, wait->blocked_ns});
		if (wait->call != site->call && !has_call)
			finding->wait.call = TK_NONE;
		if (wait->thread == last_thread)
			continue;
		last_thread = wait->thread;
		finding->whole +=
			tk_all_states_ns(survey->threads[last_thread].ns) / survey->ns_per_unit;
		finding->count++;
		tk_buffer_printf(&filter, "%sindex:%u", filter.size ? "," : "", last_thread);
	}
	if (any_left_out)
		tk_set_threads(finding, tk_strdup(tk_buffer_string(&filter)));
	tk_add_callers(survey, finding, leaves);
}

// The first rows that `tokay waits` gives for the finding's query.
static void add_object(const struct tk_survey *survey, struct tk_finding *finding)
{
	finding->wait.object = finding->wait.waker = finding->wait.waker_function = TK_NONE;
	if (!survey->profile->wait_objects.count)
		return;
	TK_AUTO(result) struct tk_result *result = NULL;
	TK_AUTO(error)
	struct tokay_error *error = tk_analysis_run(survey->analysis, &finding->query, &result);
	if (error)
		return;
	TK_AUTO(wait_stats) tk_wait_stats stats = tk_wait_stats_of(result);
	const struct tk_object_waits *waits = stats.items, *end = waits + stats.count;
	waits += waits < end && waits->object == TK_NONE;
	if (waits == end)
		return;
	finding->wait.object = waits->object;
	finding->wait.on_object = waits->ns / survey->ns_per_unit;
	if (!waits->wakers.count)
		return;
	struct tk_wait_party waker = waits->wakers.items[0];
	finding->wait.waker = waker.thread;
	finding->wait.waker_function = waker.function;
	finding->wait.waker_count = waker.thread_count;
	finding->wait.by_waker = waker.ns / survey->ns_per_unit;
}

static void report(struct tk_survey *survey, const struct tk_blocked_stack *site, double score)
{
	struct tk_finding *finding = tk_add_finding(survey, TK_FINDING_WAIT, "tree", score);
	finding->function = site->function;
	finding->thread = site->thread;
	finding->wait.kind = site->kind;
	finding->wait.call = site->call;
	finding->query.states = 1U << TK_BLOCKED;
	if (site->function != TK_NONE)
		tk_add_transform(survey, finding, TK_INNERMOST, site->function);
	TK_AUTO(free) bool *has_call = NULL;
	if (must_name_call(survey, site)) {
		tk_add_transform(survey, finding, TK_FOCUS_CALLERS, site->call);
		TK_AUTO(free) bool *is_call = TK_NEW(bool, survey->profile->funcs.rows.count);
		is_call[site->call] = true;
		has_call = tk_rows_containing(survey->rows, is_call);
	}
	add_figures(survey, site, has_call, finding);
	add_object(survey, finding);
}

void tk_check_waits(struct tk_survey *survey)
{
	sites list = list_sites(survey);
	for (int found = 0; found < MOST_FINDINGS; found++) {
		struct site *best = NULL;
		for (size_t i = 0; i < list.count; i++)
			if (score_of(survey, &list.items[i]) > (best ? score_of(survey, best) : 0))
				best = &list.items[i];
		if (!best)
			break;
		report(survey, best->wait, score_of(survey, best));
		best->blocked_ns = 0;
	}
	free(list.items);
}
