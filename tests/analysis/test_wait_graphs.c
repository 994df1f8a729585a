// Properties of the critical path and of the sums by object, over generated graphs of waits.
#include <math.h>

#include "../support/made_waits.h"
#include "analysis/totals.h"
#include "analysis/waits/wait_stats.h"
#include "pictures.h"

enum {
	SEEDS = 400,
	MOST_THREADS = 8,
	STEPS = 60, // Of a millisecond each.
};

// What one thread does in one step.
struct step {
	enum tk_state state;
	uint32_t waker; // Of the wait that it is in, or NOBODY.
};

struct graph {
	uint32_t threads;
	struct step steps[MOST_THREADS][STEPS];
	struct tk_profile *profile;
};

// Whether `from` is, or waits for, `to` in any of these steps.
static bool leads_to(const struct graph *graph, uint32_t from, uint32_t to, int start, int end)
{
	for (int at = start; at < end; at++)
		for (uint32_t thread = from; thread != NOBODY;
		     thread = graph->steps[thread][at].waker)
			if (thread == to)
				return true;
	return false;
}

// Gives the thread runs, waits for a CPU, and waits that any thread or none ends.
static void fill_thread(struct graph *graph, uint32_t thread, uint64_t *seed)
{
	struct tk_profile *profile = graph->profile;
	for (int start = 0, end; start < STEPS; start = end) {
		end = start + 1 + (int)random_below(seed, 15);
		end = TK_MIN(end, STEPS);
		struct step step = {(enum tk_state)random_below(seed, TK_STATE_COUNT),
				    random_below(seed, graph->threads + 1)};
		if (step.state < TK_BLOCKED || step.waker == graph->threads ||
		    leads_to(graph, step.waker, thread, start, end))
			step.waker = NOBODY;
		for (int at = start; at < end; at++)
			graph->steps[thread][at] = step;
		spend(profile, thread, start, end, step.state, "f");
		if (step.waker != NOBODY || (step.state >= TK_BLOCKED && random_below(seed, 2)))
			TK_PUSH(profile->threads.items[thread].waits,
				{start * MS, end * MS, 0, 1, random_below(seed, 3), step.waker,
				 TK_NO_STACK});
	}
}

static void make_graph(struct graph *graph, uint64_t *seed)
{
	*graph = (struct graph){2 + random_below(seed, MOST_THREADS - 1),
				.profile = new_recording()};
	for (uint32_t thread = 0; thread < graph->threads; thread++) {
		if (!thread || random_below(seed, 2))
			made_process(graph->profile, "p", NOBODY, 0, STEPS);
		else
			made_thread(graph->profile, "t", 0, STEPS);
		for (int at = 0; at < STEPS; at++)
			graph->steps[thread][at].waker = NOBODY;
	}
	for (uint64_t object = 1; object <= 3; object++)
		made_object(graph->profile, TK_WAIT_MUTEX, object, "", NOBODY);
	for (uint32_t thread = 0; thread < graph->threads; thread++)
		fill_thread(graph, thread, seed);
}

// Some threads, and some range or markers. Says which steps of which threads it takes.
static struct tk_query make_query(struct graph *graph, uint64_t *seed,
				  bool taken[MOST_THREADS][STEPS])
{
	int start = (int)random_below(seed, STEPS / 2), end = STEPS - (int)random_below(seed, 20);
	struct tk_query query = {.has_range = true,
				 .start_ns = start * MS,
				 .end_ns = end * MS,
				 .states = TK_ALL_STATES};
	bool during = random_below(seed, 2);
	if (during)
		assert_succeeds(tk_query_set(&query, "during", "request"));
	TK_AUTO(buffer) struct tk_buffer filter = {0};
	for (uint32_t thread = 0; thread < graph->threads; thread++) {
		bool chosen = !thread || !random_below(seed, 3);
		int from = (int)random_below(seed, STEPS),
		    to = from + 1 + (int)random_below(seed, 30);
		TK_PUSH(graph->profile->threads.items[thread].markers,
			{from * MS, to * MS, tk_intern(graph->profile, "request"),
			 .stack = TK_NO_STACK, .category = TK_NO_CATEGORY});
		if (chosen)
			tk_buffer_printf(&filter, "%sindex:%u", thread ? "," : "", thread);
		for (int at = 0; at < STEPS; at++)
			taken[thread][at] = chosen && at >= start && at < end &&
					    (!during || (at >= from && at < to));
	}
	assert_succeeds(tk_query_set(&query, "threads", tk_buffer_string(&filter)));
	return query;
}

static void assert_near(double actual, double expected, uint64_t seed)
{
	if (fabs(actual - expected) > 1e-5)
		fail_msg("seed %d: %.9f is not %.9f", (int)seed, actual, expected);
}

static struct tk_result *run(const struct tk_profile *profile, const struct tk_query *query)
{
	struct tk_result *result = NULL;
	assert_succeeds(tk_result_create(profile, query, &result));
	return result;
}

// Every thread gets just the steps in which some chosen thread's chain of waits ends at it. So the
// total is the chosen threads' wall time, and a bystander gets nothing.
static void the_path_is_that_of_following_each_step_by_hand(void **state)
{
	for (uint64_t first = 1; first <= SEEDS; first++) {
		uint64_t seed = first;
		struct graph graph;
		bool taken[MOST_THREADS][STEPS];
		make_graph(&graph, &seed);
		TK_AUTO(query) struct tk_query query = make_query(&graph, &seed, taken);
		query.critical_path = true;
		TK_AUTO(profile) struct tk_profile *profile = opened(graph.profile);

		double expected[MOST_THREADS][TK_STATE_COUNT] = {0}, wall = 0;
		for (uint32_t thread = 0; thread < graph.threads; thread++) {
			for (int at = 0; at < STEPS; at++) {
				uint32_t last = thread;
				while (graph.steps[last][at].waker != NOBODY)
					last = graph.steps[last][at].waker;
				expected[last][graph.steps[last][at].state] += taken[thread][at];
				wall += taken[thread][at];
			}
		}
		TK_AUTO(result) struct tk_result *result = run(profile, &query);
		assert_near(result->total, wall, first);
		for (uint32_t thread = 0; thread < graph.threads; thread++) {
			struct tk_thread_totals found =
				tk_thread_totals(result->selection, result, thread);
			for (int i = 0; i < TK_STATE_COUNT; i++) {
				assert_near(found.ns[i] / MS, expected[thread][i], first);
				assert_true(expected[thread][i] || !found.ns[i]);
			}
		}
	}
}

// As a real recording is: samples are uneven or missing, the ends of waits are off, rows stand for
// series, threads start late, and wakers may form cycles. The last thread wakes nobody.
static void roughen(struct graph *graph, uint64_t *seed)
{
	for (uint32_t i = 0; i < graph->threads; i++) {
		struct tk_thread *thread = &graph->profile->threads.items[i];
		thread->start_ns = random_below(seed, 4) ? 0 : random_below(seed, STEPS) * MS;
		struct tk_samples *samples = &thread->samples;
		for (size_t row = 0; row < samples->count; row++) {
			samples->start_ns[row] += random_below(seed, MS);
			tk_samples_set_value(samples, row, 0,
					     tk_sample_value(samples, row, 0) *
						     random_below(seed, 4) / 2);
		}
		for (size_t row = 0; row < thread->waits.count; row++) {
			struct tk_wait *wait = &thread->waits.items[row];
			wait->start_ns += random_below(seed, MS);
			wait->count = random_below(seed, 3);
			wait->waker = random_below(seed, graph->threads - 1);
			if (!random_below(seed, 8))
				wait->end_ns = TK_NO_TIME;
		}
	}
}

static void totals_hold_however_rough_the_recording(void **state)
{
	for (uint64_t first = 1; first <= SEEDS; first++) {
		uint64_t seed = first;
		struct graph graph;
		bool taken[MOST_THREADS][STEPS];
		make_graph(&graph, &seed);
		roughen(&graph, &seed);
		TK_AUTO(query) struct tk_query query = make_query(&graph, &seed, taken);
		TK_AUTO(profile) struct tk_profile *profile = opened(graph.profile);
		TK_AUTO(result) struct tk_result *plain = run(profile, &query);
		query.critical_path = true;
		TK_AUTO(result) struct tk_result *path = run(profile, &query);
		assert_near(path->total, plain->total, first);
		uint32_t last = graph.threads - 1;
		assert_true(plain->selection->threads[last] || !path->selection->threads[last]);

		query.critical_path = random_below(&seed, 2);
		assert_succeeds(tk_query_take_waits(&query));
		TK_AUTO(result) struct tk_result *asleep = run(profile, &query);
		query.by = TK_BY_WAIT;
		TK_AUTO(result) struct tk_result *grouped = run(profile, &query);
		assert_near(grouped->total, asleep->total, first);
		TK_AUTO(wait_stats) tk_wait_stats stats = tk_wait_stats_of(asleep);
		double ns = 0;
		for (size_t i = 0; i < stats.count; i++) {
			const struct tk_object_waits *waits = &stats.items[i];
			double ended_ns = 0;
			for (size_t k = 0; k < waits->wakers.count; k++)
				ended_ns += waits->wakers.items[k].ns;
			for (int outcome = 0; outcome < TK_WAIT_OUTCOMES; outcome++)
				ended_ns += waits->without_waker_ns[outcome];
			assert_near(ended_ns / MS, waits->ns / MS, first);
			ns += waits->ns;
		}
		assert_near(ns / MS, asleep->total, first);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_path_is_that_of_following_each_step_by_hand),
		cmocka_unit_test(totals_hold_however_rough_the_recording),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
