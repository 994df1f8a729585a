// Gives the accounting of off-CPU time lists of observations, and checks its sums exactly.
#include "../check.h"
#include "process/clock.h"
#include "record/model/offcpu_time.h"

#define UNSAMPLED ((tk_stack_id){0})
#define SLEEP ((tk_stack_id){1})
#define NO_STALL ((struct tk_stall){0})

// What /proc showed at one time, in milliseconds.
struct reading {
	int64_t time, running, ready;
	uint64_t timeslices;
	bool waits;
};

static struct tk_offcpu_time observe(const struct reading *readings, size_t count)
{
	struct tk_offcpu_time offcpu;
	tk_offcpu_time_open(&offcpu, 0);
	offcpu.unsampled = UNSAMPLED;
	for (const struct reading *at = readings; at < readings + count; at++)
		tk_offcpu_time_add(
			&offcpu,
			(struct tk_reading){
				.time_ns = at->time * TK_MS,
				.ready_ns = at->ready * TK_MS,
				.asleep_ns = (at->time - at->running - at->ready) * TK_MS,
				.timeslices = at->timeslices,
				.wait = at->waits ? SLEEP : TK_NO_STACK,
				.ran = TK_NO_STACK,
				.stayed_runnable = at > readings && !at->waits && !at[-1].waits &&
						   at->timeslices == at[-1].timeslices &&
						   at->running == at[-1].running,
			});
	return offcpu;
}

static void assert_states(struct tk_offcpu_time *offcpu, int64_t end_ms, int64_t running_ms,
			  int64_t ready_ms, int64_t blocked_ms)
{
	tk_offcpu_time_close(offcpu, end_ms * TK_MS, (end_ms - running_ms) * TK_MS, NO_STALL);
	int64_t sums_ns[TK_STATE_COUNT] = {0};
	for (size_t i = 0; i < offcpu->samples.count; i++)
		sums_ns[offcpu->samples.items[i].sample.state] +=
			offcpu->samples.items[i].weight_ns;
	assert_int_equal(sums_ns[TK_READY], ready_ms * TK_MS);
	assert_int_equal(sums_ns[TK_BLOCKED], blocked_ms * TK_MS);
	tk_offcpu_time_release(offcpu);
}

static void a_sleep_that_was_seen_is_blocked(void **state)
{
	const struct reading readings[] = {
		{10, 5, 0, 1, true}, {100, 5, 0, 1, true}, {110, 10, 2, 2}};
	struct tk_offcpu_time offcpu = observe(readings, TK_COUNT(readings));
	offcpu.sleeps = 1;
	assert_states(&offcpu, 120, 20, 2, 98);
}

static void a_sleep_that_was_missed_is_blocked(void **state)
{
	const struct reading readings[] = {{10, 10, 0, 1}, {60, 15, 5, 2}};
	struct tk_offcpu_time offcpu = observe(readings, TK_COUNT(readings));
	offcpu.sleeps = 1;
	assert_states(&offcpu, 70, 25, 5, 40);
}

// In the cases that follow, the thread slept once, for no time to speak of. The kernel counts a
// wait for a CPU only when it is over, so until then it seems like more sleep.
static void a_last_wait_for_the_cpu_is_ready(void **state)
{
	const struct reading readings[] = {{10, 10, 0, 1}, {20, 10, 0, 1}, {50, 10, 0, 1}};
	struct tk_offcpu_time offcpu = observe(readings, TK_COUNT(readings));
	offcpu.sleeps = 1;
	assert_states(&offcpu, 53, 13, 40, 0);
}

static void a_reading_after_the_end_still_counts(void **state)
{
	const struct reading readings[] = {{40, 10, 0, 1}, {60, 20, 40, 2}};
	struct tk_offcpu_time offcpu = observe(readings, TK_COUNT(readings));
	offcpu.sleeps = 1;
	assert_states(&offcpu, 55, 15, 40, 0);
}

static void a_thread_that_is_always_seen_in_the_queue_is_ready(void **state)
{
	const struct reading readings[] = {
		{30, 5, 0, 1}, {85, 10, 50, 2}, {140, 15, 100, 3}, {195, 20, 150, 4}};
	struct tk_offcpu_time offcpu = observe(readings, TK_COUNT(readings));
	offcpu.sleeps = 1;
	tk_offcpu_time_settle(&offcpu, 140 * TK_MS);
	tk_offcpu_time_add(&offcpu, (struct tk_reading){225 * TK_MS, 200 * TK_MS, 0, 5, TK_NO_STACK,
							TK_NO_STACK});
	assert_states(&offcpu, 230, 30, 200, 0);
}

// The first call is woken at once, and then waits 50 ms for a CPU. The recorder sees neither begin.
static void time_after_a_wake_is_not_taken_from_another_wait(void **state)
{
	struct reading readings[] = {{.time = 300, .running = 0, .ready = 50, .timeslices = 3}};
	struct tk_offcpu_time offcpu = observe(readings, TK_COUNT(readings));
	tk_offcpu_time_add_calls(
		&offcpu, (struct tk_timed_calls){60 * TK_MS, 300 * TK_MS, 240 * TK_MS, 1, {2}});
	tk_offcpu_time_add_calls(&offcpu, (struct tk_timed_calls){0, 60 * TK_MS, 60 * TK_MS, 1,
								  SLEEP, .woken_ns = 10 * TK_MS});
	tk_offcpu_time_settle(&offcpu, 300 * TK_MS);
	assert_int_equal(offcpu.samples.items[0].weight_ns, 10 * TK_MS);
	assert_int_equal(offcpu.samples.items[1].weight_ns, 240 * TK_MS);
	tk_offcpu_time_release(&offcpu);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(time_after_a_wake_is_not_taken_from_another_wait),
		cmocka_unit_test(a_sleep_that_was_seen_is_blocked),
		cmocka_unit_test(a_sleep_that_was_missed_is_blocked),
		cmocka_unit_test(a_last_wait_for_the_cpu_is_ready),
		cmocka_unit_test(a_reading_after_the_end_still_counts),
		cmocka_unit_test(a_thread_that_is_always_seen_in_the_queue_is_ready),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
