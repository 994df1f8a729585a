// Finds the calls in which the program's own code is blocked for a large part of its time.
//
// Most blocked time is harmless: a parent waits for its child, and a helper thread for a job. So a
// wait counts only if it is for a lock, or holds up a thread that has work to do.
#include "analysis/findings/survey.h"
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

static bool holds_up_work(const struct tk_survey *survey, const struct tk_wait *wait, bool stalled)
{
	const struct tk_thread *thread = &survey->profile->threads.items[wait->thread];
	const double *ns = survey->threads[wait->thread].ns;
	bool works = ns[TK_RUNNING] >= WORKING_SHARE * tk_all_states_ns(ns);
	switch (wait->kind) {
	case TK_WAIT_LOCK:
		return true;
	case TK_WAIT_EXIT:
		return false;
	case TK_WAIT_THREAD:
		// While a CPU is busy, the thread that is waited for is the thing to look at.
		return !thread->pool.i && (works || (stalled && thread->main)) &&
		       survey->ns[TK_RUNNING] + survey->ns[TK_READY] <
			       BUSY_CPUS * survey->elapsed_ns;
	default:
		return works || stalled;
	}
}

// The waits that count, of one function in one call.
struct site {
	const struct tk_wait *wait;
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
		const struct tk_wait *wait = &survey->waits.items[i];
		if (wait->function == TK_NONE || !holds_up_work(survey, wait, stalled))
			continue;
		uint32_t *index = tk_map_slot(&known, (uint64_t)wait->function << 32 | wait->call);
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
	double weight = site->wait->kind == TK_WAIT_THREAD ? 0.5 : 1;
	return weight * TK_MIN(of_elapsed, site->blocked_ns / site->threads_ns);
}

// For each thread, its blocked time that the finding's transforms keep.
static double *blocked_by_thread(const struct tk_survey *survey, const struct tk_wait *site)
{
	TK_AUTO(free) bool *is_call = TK_NEW(bool, survey->profile->funcs.rows.count);
	TK_AUTO(free) bool *has_call = NULL;
	if (site->call != TK_NONE) {
		is_call[site->call] = true;
		has_call = tk_rows_containing(survey->rows, is_call);
	}
	double *blocked_ns = TK_NEW(double, survey->profile->threads.count);
	for (size_t i = 0; i < survey->waits.count; i++) {
		const struct tk_wait *wait = &survey->waits.items[i];
		if (wait->function == site->function && (!has_call || has_call[wait->stack]))
			blocked_ns[wait->thread] += wait->blocked_ns;
	}
	return blocked_ns;
}

// Threads with no work may wait in the same place. Then the query names those that do have work.
static void add_threads(const struct tk_survey *survey, const struct tk_wait *site,
			struct tk_finding *finding)
{
	TK_AUTO(free) double *blocked_ns = blocked_by_thread(survey, site);
	TK_AUTO(buffer) struct tk_buffer filter = {0};
	bool stalled = is_stalled(survey), any_left_out = false;
	for (uint32_t i = 0; i < survey->profile->threads.count; i++) {
		if (!blocked_ns[i])
			continue;
		if (!holds_up_work(survey, &(struct tk_wait){i, .kind = site->kind}, stalled)) {
			any_left_out = true;
			continue;
		}
		finding->amount += blocked_ns[i] / survey->ns_per_unit;
		finding->whole += tk_all_states_ns(survey->threads[i].ns) / survey->ns_per_unit;
		finding->count++;
		tk_buffer_printf(&filter, "%sindex:%u", filter.size ? "," : "", i);
	}
	if (any_left_out)
		tk_set_threads(finding, tk_strdup(tk_buffer_string(&filter)));
}

static void report(struct tk_survey *survey, const struct tk_wait *wait, double score)
{
	struct tk_finding *finding = tk_add_finding(survey, TK_FINDING_WAIT, "tree", score);
	finding->function = wait->function;
	finding->thread = wait->thread;
	finding->wait.kind = wait->kind;
	finding->wait.call = wait->call;
	add_threads(survey, wait, finding);
	tk_leaves leaves = {0};
	bool stalled = is_stalled(survey);
	for (size_t i = 0; i < survey->waits.count; i++) {
		const struct tk_wait *each = &survey->waits.items[i];
		if (each->call == wait->call && holds_up_work(survey, each, stalled))
			TK_PUSH(leaves, {each->stack, {each->stack}, each->blocked_ns});
	}
	tk_add_callers(survey, finding, leaves);
	finding->query.states = 1U << TK_BLOCKED;
	tk_add_transform(survey, finding, TK_INNERMOST, wait->function);
	if (wait->call != TK_NONE)
		tk_add_transform(survey, finding, TK_FOCUS_CALLERS, wait->call);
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
