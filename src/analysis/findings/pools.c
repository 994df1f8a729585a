// Finds the pool of the program's own whose workers wait longest for work.
#include "analysis/findings/survey.h"
#include "base/map.h"

// Workers wait for this much of their time if another thread is too slow to feed them, or for the
// next if there is nothing to do at all.
static const double STARVED_SHARE = 0.7;
static const double IDLE_SHARE = 0.9;
// A thread is busy if it runs, or wants to, for this much of the elapsed time.
static const double BUSY_SHARE = 0.7;

struct pool {
	uint32_t first_thread;
	uint32_t busiest_worker;
	uint32_t threads;
	double all_ns;
	double running_ns;
	double waiting_ns; // Idle, or blocked until another thread wakes it.
};

struct pools {
	TK_ARRAY(struct pool) list;
	uint32_t *of_thread;       // TK_NONE outside any.
	uint32_t *busiest_outside; // For each process, its busiest thread outside every pool.
};

static void tk_auto_pools(struct pools *pools)
{
	free(pools->list.items);
	free(pools->of_thread);
	free(pools->busiest_outside);
}

static double active_ns(const struct tk_survey *survey, uint32_t thread)
{
	return thread == TK_NONE ? 0
				 : survey->threads[thread].ns[TK_RUNNING] +
					   survey->threads[thread].ns[TK_READY];
}

static void add_worker(const struct tk_survey *survey, struct pool *pool, uint32_t thread)
{
	const double *ns = survey->threads[thread].ns;
	pool->threads++;
	pool->all_ns += tk_all_states_ns(ns);
	pool->running_ns += ns[TK_RUNNING];
	pool->waiting_ns += ns[TK_IDLE];
	if (ns[TK_RUNNING] > survey->threads[pool->busiest_worker].ns[TK_RUNNING])
		pool->busiest_worker = thread;
}

static void list_pools(const struct tk_survey *survey, struct pools *pools)
{
	const struct tk_profile *profile = survey->profile;
	pools->of_thread = TK_NEW(uint32_t, profile->threads.count);
	pools->busiest_outside = TK_NEW(uint32_t, profile->processes.count);
	memset(pools->busiest_outside, 0xff, profile->processes.count * sizeof(uint32_t));
	TK_AUTO(map) struct tk_map known = {0};
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		pools->of_thread[i] = TK_NONE;
		uint32_t *busiest = &pools->busiest_outside[thread->process];
		if (!thread->pool.i && active_ns(survey, i) > active_ns(survey, *busiest))
			*busiest = i;
		if (!thread->pool.i || !survey->selection->threads[i])
			continue;
		uint32_t *index =
			tk_map_slot(&known, (uint64_t)thread->process << 32 | thread->pool.i);
		if (*index >= pools->list.count) {
			*index = (uint32_t)pools->list.count;
			TK_PUSH(pools->list, {i, i});
		}
		pools->of_thread[i] = *index;
		add_worker(survey, &pools->list.items[*index], i);
	}
	for (size_t i = 0; pools->list.count && i < survey->waits.count; i++) {
		const struct tk_blocked_stack *wait = &survey->waits.items[i];
		if (wait->kind == TK_BLOCKED_ON_THREAD && pools->of_thread[wait->thread] != TK_NONE)
			pools->list.items[pools->of_thread[wait->thread]].waiting_ns +=
				wait->blocked_ns;
	}
}

// A runtime's own pools, such as a collector's or a compiler's, are idle in most healthy programs.
static bool runs_own_code(const struct tk_survey *survey, uint32_t thread)
{
	const struct tk_samples *samples = &survey->profile->threads.items[thread].samples;
	for (size_t row = 0; row < samples->count; row++)
		if (samples->stack[row].i != TK_NONE &&
		    survey->own_rows[samples->stack[row].i] != TK_NONE)
			return true;
	return false;
}

// The busy thread that could be feeding the pool, or TK_NONE.
static uint32_t feeder_of(const struct tk_survey *survey, const struct pools *pools,
			  const struct pool *pool)
{
	uint32_t thread =
		pools->busiest_outside[survey->profile->threads.items[pool->first_thread].process];
	return active_ns(survey, thread) >= BUSY_SHARE * survey->elapsed_ns ? thread : TK_NONE;
}

// 0 if the pool is not worth a finding.
static double score_of(const struct tk_survey *survey, const struct pools *pools,
		       const struct pool *pool)
{
	if (pool->threads < 2 || pool->waiting_ns < TK_NOTICEABLE_NS * pool->threads ||
	    pool->all_ns < survey->elapsed_ns)
		return 0;
	bool is_fed = feeder_of(survey, pools, pool) != TK_NONE;
	bool has_one_busy_worker =
		active_ns(survey, pool->busiest_worker) >= BUSY_SHARE * survey->elapsed_ns;
	double share = pool->waiting_ns / pool->all_ns;
	if (share < (is_fed || has_one_busy_worker ? STARVED_SHARE : IDLE_SHARE) ||
	    !runs_own_code(survey, pool->busiest_worker))
		return 0;
	return share * (is_fed || has_one_busy_worker ? 0.6 : 0.1);
}

// The pool's name, unless --threads would take that for something else than a part of a name.
static char *filter_for(const struct tk_survey *survey, const struct pools *pools, uint32_t index)
{
	const struct tk_thread *first =
		&survey->profile->threads.items[pools->list.items[index].first_thread];
	const char *name = tk_string(survey->profile, first->pool);
	if (!strpbrk(name, ",*?!:") && *name != ' ' && !survey->query.threads)
		return tk_strdup(name);
	TK_AUTO(buffer) struct tk_buffer list = {0};
	for (uint32_t i = 0; i < survey->profile->threads.count; i++)
		if (pools->of_thread[i] == index)
			tk_buffer_printf(&list, "%sindex:%u", list.size ? "," : "", i);
	return tk_strdup(tk_buffer_string(&list));
}

void tk_check_pools(struct tk_survey *survey)
{
	TK_AUTO(pools) struct pools pools = {0};
	list_pools(survey, &pools);
	uint32_t best = TK_NONE;
	double best_score = 0;
	for (uint32_t i = 0; i < pools.list.count; i++) {
		double score = score_of(survey, &pools, &pools.list.items[i]);
		if (score > best_score) {
			best = i;
			best_score = score;
		}
	}
	if (best == TK_NONE)
		return;

	const struct pool *pool = &pools.list.items[best];
	uint32_t feeder = feeder_of(survey, &pools, pool);
	struct tk_finding *finding = tk_add_finding(
		survey, feeder == TK_NONE ? TK_FINDING_IDLE_POOL : TK_FINDING_STARVED_POOL,
		"threads", best_score);
	finding->amount = pool->running_ns / survey->ns_per_unit;
	finding->whole = pool->all_ns / survey->ns_per_unit;
	finding->thread = pool->busiest_worker;
	finding->count = pool->threads;
	finding->pool.waiting = pool->waiting_ns / survey->ns_per_unit;
	finding->pool.busiest_worker =
		survey->threads[pool->busiest_worker].ns[TK_RUNNING] / survey->ns_per_unit;
	finding->pool.busy_thread = feeder;
	finding->pool.busy_share = tk_share_of_elapsed(survey, active_ns(survey, feeder));
	tk_set_threads(finding, filter_for(survey, &pools, best));
}
