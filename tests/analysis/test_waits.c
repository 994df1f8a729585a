// Objects, wakers, critical paths and deadlocks, on recordings made by hand.
#include "../support/made_waits.h"
#include "analysis/extract.h"
#include "analysis/waits/deadlocks.h"
#include "analysis/waits/wait_stats.h"
#include "pictures.h"
#include "profile/merge.h"
#include "profile/wait_labels.h"

#define LOCK "pthread_mutex_lock@libc.so.6"
#define UNLOCK "pthread_mutex_unlock@libc.so.6"

// main waits for a lock whose holder reads a child's output. A third thread is busy throughout.
static struct tk_profile *chain(void)
{
	struct tk_profile *profile = new_recording();
	uint32_t main = made_process(profile, "app", NOBODY, 0, 100);
	uint32_t holder = made_thread(profile, "holder", 0, 100);
	uint32_t bystander = made_thread(profile, "bystander", 0, 100);
	uint32_t child = made_process(profile, "gzip", main, 0, 60);
	uint32_t lock = made_object(profile, TK_WAIT_FUTEX, 0x1000, "", NOBODY);
	uint32_t pipe = made_object(profile, TK_WAIT_PIPE, 7, "", child);
	spend(profile, main, 0, 10, TK_RUNNING, "main parse");
	wait_for(profile, main, 10, 80, "main save " LOCK, lock, holder, "refresh " UNLOCK);
	spend(profile, main, 80, 100, TK_RUNNING, "main save");
	spend(profile, holder, 0, 20, TK_RUNNING, "refresh prepare");
	wait_for(profile, holder, 20, 60, "refresh read@libc.so.6", pipe, child, "deflate");
	spend(profile, holder, 60, 80, TK_RUNNING, "refresh store");
	spend(profile, holder, 80, 100, TK_RUNNING, "later");
	spend(profile, bystander, 0, 100, TK_RUNNING, "spin");
	spend(profile, child, 0, 60, TK_RUNNING, "deflate");
	return opened(profile);
}

static void put_parties(struct tk_buffer *out, const struct tk_profile *profile, const char *role,
			const tk_wait_parties *parties)
{
	for (size_t i = 0; i < parties->count; i++) {
		const struct tk_wait_party *party = &parties->items[i];
		tk_buffer_printf(out, "  %s %s %s %g\n", role,
				 tk_string(profile, profile->threads.items[party->thread].name),
				 party->function == TK_NONE
					 ? "-"
					 : tk_function(profile, party->function).name,
				 party->ns / MS);
	}
}

// An object's numbers are its time, count, median and p99.
static void assert_waits(const struct tk_profile *profile, const char *flags, const char *expected)
{
	TK_AUTO(query) struct tk_query query = {0};
	TK_AUTO(result) struct tk_result *result = NULL;
	assert_succeeds(read_flags(flags, &query));
	assert_succeeds(tk_query_take_waits(&query));
	assert_succeeds(tk_result_create(profile, &query, &result));
	TK_AUTO(wait_stats) tk_wait_stats stats = tk_wait_stats_of(result);
	TK_AUTO(buffer) struct tk_buffer out = {0};
	for (size_t i = 0; i < stats.count; i++) {
		const struct tk_object_waits *waits = &stats.items[i];
		tk_buffer_printf(
			&out, "%s %s %g %d%s %g %g\n", tk_wait_kind_of(profile, waits->object),
			tk_function(profile, tk_wait_function(profile, waits->object)).name,
			waits->ns / MS, (int)waits->count, waits->polled ? "+" : "",
			waits->median_ns / MS, waits->p99_ns / MS);
		put_parties(&out, profile, "waiter", &waits->waiters);
		put_parties(&out, profile, "waker", &waits->wakers);
	}
	assert_picture(tk_buffer_string(&out), expected);
}

#define CHAIN_LOCK                                       \
	"mutex 0x1000 (first used by save) 70 1 70 70\n" \
	"  waiter app save 70\n"                         \
	"  waker holder refresh 70\n"
#define CHAIN_PIPE                                       \
	"pipe pipe:[7] with gzip (pid 103) 40 1 40 40\n" \
	"  waiter holder refresh 40\n"                   \
	"  waker gzip deflate 40\n"

static void objects_are_ranked_with_their_waiters_and_wakers(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = chain();
	assert_waits(profile, "", CHAIN_LOCK CHAIN_PIPE);
	assert_waits(profile, "--focus save", CHAIN_LOCK);
	assert_waits(profile, "--threads holder --range 50:",
		     "pipe pipe:[7] with gzip (pid 103) 10 1 40 40\n"
		     "  waiter holder refresh 10\n"
		     "  waker gzip deflate 10\n");
	assert_waits(profile, "--state idle", "");
}

static void a_series_counts_as_its_waits_and_the_rest_has_no_object(void **state)
{
	struct tk_profile *made = new_recording();
	uint32_t main = made_process(made, "app", NOBODY, 0, 200);
	uint32_t lock = made_object(made, TK_WAIT_MUTEX, 1, "table", NOBODY);
	struct tk_wait *series = wait_for(made, main, 0, 98, "put", lock, NOBODY, "");
	series->count = 98;
	series->length_ns = MS;
	wait_for(made, main, 100, 120, "put", lock, NOBODY, "");
	// Polling has put this one's sample a little too early.
	wait_for(made, main, 130, 160, "get", lock, NOBODY, "")->start_ns += 2 * MS;
	spend(made, main, 170, 200, TK_BLOCKED, "nap");
	TK_AUTO(profile) struct tk_profile *profile = opened(made);
	assert_waits(profile, "",
		     "mutex table 148 100 1 20\n"
		     "  waiter app put 118\n"
		     "  waiter app get 30\n"
		     "unknown (unknown object) 30 0 0 0\n"
		     "  waiter app nap 30\n");
}

static void by_wait_puts_the_object_above_each_stack(void **state)
{
	struct tk_profile *made = new_recording();
	uint32_t main = made_process(made, "app", NOBODY, 0, 100);
	wait_for(made, main, 0, 50, "get", made_object(made, TK_WAIT_MUTEX, 1, "a", NOBODY), NOBODY,
		 "")
		->end_ns = 30 * MS;
	TK_PUSH(made->threads.items[main].waits,
		{30 * MS, 50 * MS, 0, 1, made_object(made, TK_WAIT_MUTEX, 2, "b", NOBODY), NOBODY,
		 TK_NO_STACK});
	spend(made, main, 50, 60, TK_BLOCKED, "nap");
	spend(made, main, 60, 100, TK_RUNNING, "work");
	TK_AUTO(profile) struct tk_profile *profile = opened(made);
	const char *waits = "a 30 0\n"
			    "  get 30 30\n"
			    "b 20 0\n"
			    "  get 20 20\n"
			    "(unknown object) 10 0\n"
			    "  nap 10 10\n";
	assert_tree_of(profile, "--by wait", waits);
	assert_tree_of(profile, "--by wait --state all --focus work",
		       "(not waiting) 40 0\n"
		       "  work 40 40\n");

	TK_AUTO(result) struct tk_result *result = NULL;
	assert_succeeds(tk_result_create(profile, &(struct tk_query){.by = TK_BY_WAIT}, &result));
	TK_AUTO(profile) struct tk_profile *exported = tk_result_extract(result);
	assert_tree_of(exported, "--state all", waits);
}

static void the_critical_path_goes_down_the_chain(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = chain();
	assert_tree_of(profile, "--critical-path",
		       "deflate 40 40\n"
		       "main 30 0\n"
		       "  save 20 20\n"
		       "  parse 10 10\n"
		       "refresh 30 0\n"
		       "  store 20 20\n"
		       "  prepare 10 10\n");
	assert_tree_of(profile, "--critical-path --range 50:70 --by thread",
		       "gzip 10 0\n"
		       "  deflate 10 10\n"
		       "holder 10 0\n"
		       "  refresh 10 0\n"
		       "    store 10 10\n");
	// Both threads wait for the child, so it counts twice.
	assert_tree_of(profile, "--critical-path --threads app,holder --range 20:60",
		       "deflate 80 80\n");
}

// Two slots. `link` needs `slow`; the short jobs end in between, and hold nothing up.
static void a_build_leads_to_its_longest_chain(void **state)
{
	struct tk_profile *made = new_recording();
	uint32_t make = made_process(made, "make", NOBODY, 0, 100);
	static const struct {
		const char *name;
		int from, to;
	} jobs[] = {{"short1", 0, 20}, {"short2", 20, 45}, {"slow", 0, 70}, {"link", 70, 100}};
	uint32_t any = made_object(made, TK_WAIT_CHILD, 0, "", NOBODY);
	for (size_t i = 0; i < TK_COUNT(jobs); i++) {
		uint32_t job = made_process(made, jobs[i].name, make, jobs[i].from, jobs[i].to);
		spend(made, job, jobs[i].from, jobs[i].to, TK_RUNNING, jobs[i].name);
		wait_for(made, make, i ? jobs[i - 1].to : 0, jobs[i].to, "reap", any, job, "");
	}
	TK_AUTO(profile) struct tk_profile *profile = opened(made);
	assert_tree_of(profile, "--critical-path", "slow 70 70\nlink 30 30\n");
}

// sh -c 'first; second' | reader
static void before_a_waker_was_born_the_path_goes_to_its_parent(void **state)
{
	struct tk_profile *made = new_recording();
	uint32_t reader = made_process(made, "reader", NOBODY, 0, 100);
	uint32_t shell = made_process(made, "sh", reader, 10, 100);
	uint32_t first = made_process(made, "first", shell, 10, 70);
	uint32_t second = made_process(made, "second", shell, 70, 100);
	wait_for(made, reader, 0, 100, "read", made_object(made, TK_WAIT_PIPE, 1, "", second),
		 second, "");
	wait_for(made, shell, 10, 70, "reap", made_object(made, TK_WAIT_CHILD, 102, "", first),
		 first, "");
	spend(made, first, 10, 70, TK_RUNNING, "first");
	spend(made, second, 70, 100, TK_RUNNING, "second");
	TK_AUTO(profile) struct tk_profile *profile = opened(made);
	assert_tree_of(profile, "--critical-path", "first 60 60\nsecond 30 30\nread 10 10\n");
}

static void threads_that_take_turns_lead_to_each_others_work(void **state)
{
	struct tk_profile *made = new_recording();
	made_process(made, "client", NOBODY, 0, 100);
	made_process(made, "server", NOBODY, 0, 100);
	uint32_t socket = made_object(made, TK_WAIT_SOCKET, 1, "", NOBODY);
	for (uint32_t thread = 0; thread < 2; thread++) {
		int busy = thread ? 75 : 25;
		wait_for(made, thread, 0, 100, "recv", socket, !thread, "")->count = 1000;
		tk_samples_set_value(&made->threads.items[thread].samples, 0, 0, 100 - busy);
		spend(made, thread, 0, busy, TK_RUNNING, thread ? "answer" : "ask");
	}
	TK_AUTO(profile) struct tk_profile *profile = opened(made);
	assert_tree_of(profile, "--critical-path --threads client", "answer 75 75\nask 25 25\n");
}

static void thousands_of_hand_overs_count_each_holder_once_for_each_thread(void **state)
{
	enum {
		THREADS = 3,
		TURNS = 9000,
	};
	struct tk_profile *made = new_recording();
	for (int i = 0; i < THREADS; i++)
		made_process(made, "app", NOBODY, 0, TURNS);
	uint32_t lock = made_object(made, TK_WAIT_MUTEX, 1, "a", NOBODY);
	for (int turn = 0; turn < TURNS; turn++) {
		if (turn)
			wait_for(made, turn % THREADS, TK_MAX(turn - THREADS + 1, 0), turn, "lock",
				 lock, (turn - 1) % THREADS, "");
		spend(made, turn % THREADS, turn, turn + 1, TK_RUNNING, "update");
	}
	TK_AUTO(profile) struct tk_profile *profile = opened(made);
	assert_tree_of(profile, "--critical-path --range :8000", "update 24000 24000\n");
}

static void a_waker_that_no_sample_caught_replaces_nothing(void **state)
{
	struct tk_profile *made = new_recording();
	uint32_t main = made_process(made, "app", NOBODY, 0, 10);
	uint32_t holder = made_thread(made, "holder", 0, 10);
	wait_for(made, main, 4, 6, "get", made_object(made, TK_WAIT_MUTEX, 1, "a", NOBODY), holder,
		 "");
	spend(made, holder, 0, 4, TK_RUNNING, "unrelated");
	spend(made, holder, 5, 6, TK_BLOCKED, "nap");
	TK_AUTO(profile) struct tk_profile *profile = opened(made);
	assert_tree_of(profile, "--critical-path", "get 1 1\nnap 1 1\n");
}

static void a_cycle_of_unfinished_waits_is_a_deadlock(void **state)
{
	for (int ends = 0; ends < 2; ends++) {
		struct tk_profile *made = new_recording();
		uint32_t main = made_process(made, "app", NOBODY, 0, 100);
		uint32_t left = made_thread(made, "left", 0, 100);
		uint32_t right = made_thread(made, "right", 0, 100);
		uint32_t a = made_object(made, TK_WAIT_MUTEX, 1, "a", NOBODY);
		uint32_t b = made_object(made, TK_WAIT_MUTEX, 2, "b", NOBODY);
		uint32_t join = made_object(made, TK_WAIT_THREAD, 101, "", left);
		wait_for(made, main, 0, 100, "main", join, NOBODY, "")->end_ns = TK_NO_TIME;
		wait_for(made, left, 10, 100, "debit " LOCK, b, right, "")->end_ns = TK_NO_TIME;
		wait_for(made, right, 30, 100, "credit " LOCK, a, left, "")->end_ns =
			ends ? 100 * MS : TK_NO_TIME;
		TK_AUTO(profile) struct tk_profile *profile = opened(made);
		TK_AUTO(deadlocks) tk_deadlocks found = tk_find_deadlocks(profile);
		assert_int_equal(found.count, !ends);
		if (ends)
			continue;
		const struct tk_deadlock_step *steps = found.items->steps.items;
		assert_true(found.items->start_ns == 30 * MS && found.items->steps.count == 2);
		assert_true(steps[0].thread == left && steps[0].object == b);
		assert_true(steps[1].thread == right && steps[1].object == a);
		assert_string_equal(tk_function(profile, steps[1].function).name, "credit");
		assert_tree_of(profile,
			       "--critical-path --threads left --range 30: --collapse credit",
			       "credit 70 70\n");
	}
}

static void waits_survive_extracting_and_merging(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = chain();
	TK_AUTO(result) struct tk_result *result = NULL;
	struct tk_query query = {.threads = "app,holder", .states = TK_ALL_STATES};
	assert_succeeds(tk_result_create(profile, &query, &result));
	TK_AUTO(profile) struct tk_profile *part = opened(tk_result_extract(result));
	assert_waits(part, "",
		     CHAIN_LOCK "pipe pipe:[7] with gzip (pid 103) 40 1 40 40\n"
				"  waiter holder refresh 40\n");

	TK_AUTO(merger) struct tk_merger *merger = tk_merger_create();
	TK_AUTO(profile) struct tk_profile *both = NULL;
	assert_succeeds(tk_merger_add(merger, part, "part"));
	assert_succeeds(tk_merger_add(merger, profile, "whole"));
	assert_succeeds(tk_merger_finish(merger, &both));
	assert_waits(opened(both), "--threads index:2,index:3", CHAIN_LOCK CHAIN_PIPE);
	assert_tree_of(both, "--critical-path --threads index:2 --range 20:60", "deflate 40 40\n");
}

static void during_takes_another_threads_markers(void **state)
{
	struct tk_profile *made = new_recording();
	uint32_t main = made_process(made, "app", NOBODY, 0, 100);
	spend(made, main, 0, 100, TK_RUNNING, "work");
	static const struct {
		const char *thread, *marker;
		int from, to;
	} marked[] = {{"gc1", "GC", 20, 40}, {"gc2", "GC", 10, 25}, {"mail", "a@b", 0, 5}};
	for (size_t i = 0; i < TK_COUNT(marked); i++) {
		uint32_t thread = made_thread(made, marked[i].thread, 0, 100);
		TK_PUSH(made->threads.items[thread].markers,
			{marked[i].from * MS, marked[i].to * MS, tk_intern(made, marked[i].marker),
			 .stack = TK_NO_STACK, .category = TK_NO_CATEGORY});
	}
	TK_AUTO(profile) struct tk_profile *profile = opened(made);
	assert_tree_of(profile, "--during GC", "");
	assert_tree_of(profile, "--during GC@gc1", "work 20 20\n");
	assert_tree_of(profile, "--during GC@*", "work 30 30\n");
	assert_tree_of(profile, "--during GC<16ms@*", "work 15 15\n");
	assert_tree_of(profile, "--during GC@*<16ms", "work 15 15\n");
	assert_tree_of(profile, "--outside GC@gc*", "work 70 70\n");
	assert_tree_of(profile, "--during a@b", "");
	assert_tree_of(profile, "--during a@b@mail", "work 5 5\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(objects_are_ranked_with_their_waiters_and_wakers),
		cmocka_unit_test(a_series_counts_as_its_waits_and_the_rest_has_no_object),
		cmocka_unit_test(by_wait_puts_the_object_above_each_stack),
		cmocka_unit_test(the_critical_path_goes_down_the_chain),
		cmocka_unit_test(a_build_leads_to_its_longest_chain),
		cmocka_unit_test(before_a_waker_was_born_the_path_goes_to_its_parent),
		cmocka_unit_test(threads_that_take_turns_lead_to_each_others_work),
		cmocka_unit_test(thousands_of_hand_overs_count_each_holder_once_for_each_thread),
		cmocka_unit_test(a_waker_that_no_sample_caught_replaces_nothing),
		cmocka_unit_test(a_cycle_of_unfinished_waits_is_a_deadlock),
		cmocka_unit_test(waits_survive_extracting_and_merging),
		cmocka_unit_test(during_takes_another_threads_markers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
