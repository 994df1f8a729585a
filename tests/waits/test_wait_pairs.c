// Gives the recorder lists of waits and wakes, and checks who it says ended each wait.
#include "../check.h"
#include "process/clock.h"
#include "record/model/polled_waits.h"

enum {
	THREADS = 6,
	KEY = 4096,
	NOBODY = -1,
};

struct fixture {
	struct tk_profile *profile;
	struct tk_wait_pairs pairs;
};

static int set_up(void **state)
{
	struct fixture *f = *state = TK_NEW(struct fixture, 1);
	f->profile = tk_profile_create();
	uint32_t process = tk_profile_add_process(f->profile, 1, "program");
	for (int i = 0; i < THREADS; i++)
		tk_profile_add_thread(f->profile, process, i + 1, "thread");
	tk_wait_object_intern(
		&f->pairs.objects, f->profile,
		(struct tk_wait_object){TK_WAIT_FUTEX, process, KEY, .peer = TK_NONE});
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;
	tk_wait_pairs_release(&f->pairs);
	tk_profile_destroy(f->profile);
	free(f);
	return 0;
}

static struct tk_wait_target target(enum tk_wake_rule rule)
{
	return (struct tk_wait_target){KEY, 0, TK_NONE, (uint8_t)rule};
}

// Times are in milliseconds.
static struct tk_ended_wait *waits(struct fixture *f, uint32_t thread, enum tk_wake_rule rule,
				   int64_t start, int64_t end)
{
	struct tk_wait row = {start * TK_MS, end * TK_MS, .count = 1};
	tk_wait_pairs_add_wait(&f->pairs, (struct tk_ended_wait){row, thread, target(rule),
								 row.start_ns, row.end_ns});
	return &f->pairs.waits.items[f->pairs.waits.count - 1];
}

static struct tk_seen_wake *wakes(struct fixture *f, uint32_t thread, int64_t time, uint32_t count)
{
	tk_wait_pairs_add_wake(
		&f->pairs, f->profile,
		(struct tk_seen_wake){KEY, time * TK_MS, thread, TK_NO_STACK, count});
	return &f->pairs.wakes.items[f->pairs.wakes.count - 1];
}

static const struct tk_wait *only_wait(struct fixture *f, uint32_t thread)
{
	tk_wait_pairs_flush(&f->pairs, f->profile, 10 * TK_SECOND);
	assert_int_equal(f->profile->threads.items[thread].waits.count, 1);
	return f->profile->threads.items[thread].waits.items;
}

#define assert_waker(f, thread, expected) \
	assert_int_equal((int)only_wait(f, thread)->waker, expected)

// The first waiter is slow to get a CPU, so both wakes lie inside its wait.
static void waiters_are_woken_in_the_order_in_which_they_came(void **state)
{
	waits(*state, 1, TK_BY_FUTEX, 20, 61);
	waits(*state, 0, TK_BY_FUTEX, 10, 70);
	wakes(*state, 3, 60, 1);
	wakes(*state, 2, 50, 1);
	assert_waker(*state, 0, 2);
	assert_waker(*state, 1, 3);
}

static void a_wake_ends_no_more_waits_than_the_kernel_counted(void **state)
{
	for (uint32_t thread = 0; thread < 3; thread++)
		waits(*state, thread, TK_BY_FUTEX, 10 + thread, 60);
	wakes(*state, 4, 40, 1);
	wakes(*state, 4, 40, 0)->corrects = true;
	wakes(*state, 5, 50, 1);
	wakes(*state, 5, 50, 2)->corrects = true;
	assert_waker(*state, 0, 5);
	assert_waker(*state, 1, 5);
	assert_waker(*state, 2, NOBODY);
}

static void a_bystander_is_never_named(void **state)
{
	waits(*state, 0, TK_BY_FUTEX, 10, 60);
	waits(*state, 1, TK_BY_FUTEX, 100, 160)->row.outcome = TK_WAIT_TIMED_OUT;
	waits(*state, 2, TK_BY_SIGNAL, 200, 900);
	wakes(*state, 3, 9, 1);
	wakes(*state, 3, 61, 1);
	wakes(*state, 4, 30, 1)->key = KEY + 4;
	wakes(*state, 4, 150, 1);
	wakes(*state, 5, 300, 1);
	for (uint32_t thread = 0; thread < 3; thread++)
		assert_waker(*state, thread, NOBODY);
}

static void a_wake_may_be_read_before_or_after_its_wait(void **state)
{
	struct fixture *f = *state;
	wakes(f, 2, 50, 1);
	tk_wait_pairs_flush(&f->pairs, f->profile, 100 * TK_MS);
	waits(f, 0, TK_BY_FUTEX, 10, 150);
	waits(f, 1, TK_BY_FUTEX, 160, 250);
	tk_wait_pairs_flush(&f->pairs, f->profile, 200 * TK_MS);
	wakes(f, 3, 249, 1);
	assert_waker(f, 0, 2);
	assert_waker(f, 1, 3);
	assert_int_equal(f->pairs.wakes.count, 0);
}

static void a_stack_stands_only_for_the_same_threads_wakes_near_it(void **state)
{
	waits(*state, 0, TK_BY_FUTEX, 48, 51);
	waits(*state, 1, TK_BY_FUTEX, 100, 151);
	wakes(*state, 2, 45, 1)->stack.i = 7;
	wakes(*state, 3, 52, 1)->stack.i = 8;
	wakes(*state, 2, 50, 1);
	wakes(*state, 2, 150, 1);
	assert_int_equal(only_wait(*state, 0)->waker_stack.i, 7);
	assert_int_equal(only_wait(*state, 1)->waker_stack.i, TK_NONE);
}

// The thread runs for 10 ms, and then sleeps until 400 ms.
static void a_polled_wait_is_saved_while_it_lasts_and_again_when_it_ends(void **state)
{
	struct fixture *f = *state;
	struct tk_offcpu_time offcpu;
	tk_offcpu_time_open(&offcpu, 0);
	struct tk_polled_waits polled = {0};
	for (int64_t ms = 20; ms <= 410; ms += 10) {
		struct tk_reading reading = {
			ms * TK_MS,     0,           (TK_MIN(ms, 400) - 10) * TK_MS,
			1 + (ms > 400), TK_NO_STACK, TK_NO_STACK};
		if (ms <= 400) {
			reading.wait.i = 1;
			reading.seen.target = target(TK_BY_FUTEX);
		}
		tk_offcpu_time_add(&offcpu, reading);
		if (ms % 100 == 0) {
			tk_offcpu_time_settle(&offcpu, (ms - 50) * TK_MS);
			tk_polled_waits_flush(&polled, &offcpu, &f->pairs, f->profile);
		}
	}
	assert_int_equal(only_wait(f, 0)->end_ns, TK_NO_TIME);
	assert_int_equal(only_wait(f, 0)->start_ns, 10 * TK_MS);
	f->profile->threads.items[0].waits.count = 0;
	wakes(f, 1, 401, 1);
	tk_offcpu_time_close(&offcpu, 450 * TK_MS, 390 * TK_MS, (struct tk_stall){0});
	tk_polled_waits_close(&polled, &offcpu, &f->pairs, TK_LAST_UNFINISHED);
	assert_waker(f, 0, 1);
	assert_int_equal(only_wait(f, 0)->start_ns, 10 * TK_MS);
	assert_int_equal(only_wait(f, 0)->end_ns, 400 * TK_MS);
	tk_offcpu_time_release(&offcpu);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(waiters_are_woken_in_the_order_in_which_they_came),
		TEST(a_wake_ends_no_more_waits_than_the_kernel_counted),
		TEST(a_bystander_is_never_named),
		TEST(a_wake_may_be_read_before_or_after_its_wait),
		TEST(a_stack_stands_only_for_the_same_threads_wakes_near_it),
		TEST(a_polled_wait_is_saved_while_it_lasts_and_again_when_it_ends),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
