// Gives the recorder's model lists of states, waits and wakes, and checks the profile exactly.
#include "../check.h"
#include "../support/model_events.h"
#include "base/buffer.h"
#include "record/model/samples.h"

// The rows of the stacks, in the order in which set_up() makes them.
enum {
	LOCK,
	UNLOCK,
	POLL,
	READ,
};

enum {
	KEY = 4096,
};

#define THE_LOCK ((struct tk_wait_target){KEY, .awaited = TK_NONE, .rule = TK_BY_FUTEX})
// What /proc shows, with the scheduler's counts so far.
#define STATE(ms, id, where, ready_ms, turns, ...)                             \
	EVENT(TK_EVENT_STATE, ms, id,                                          \
	      .state = &(struct tk_thread_state){.ready_ns = (ready_ms)*TK_MS, \
						 .timeslices = (turns),        \
						 .wait = {where},              \
						 __VA_ARGS__})
#define STILL_WAITING(ms, id) EVENT(TK_EVENT_STILL_WAITING, ms, id)
#define WAITED(from_ms, ms, id, ...)            \
	EVENT(TK_EVENT_WAIT, ms, id,            \
	      .wait = &(struct tk_logged_wait){ \
		      (from_ms)*TK_MS, (from_ms)*TK_MS, {LOCK}, THE_LOCK, __VA_ARGS__})
#define WAKES(ms, id) EVENT(TK_EVENT_WAKE, ms, id, .wake = {KEY, {UNLOCK}, 1})
#define POLLS(ms, id) EVENT(TK_EVENT_POLL_ENTER, ms, id, .poll = {{POLL}, 8, 1})
#define POLLED(ms, id) EVENT(TK_EVENT_POLL_LEAVE, ms, id)
#define SLEPT(ms, id, times) EVENT(TK_EVENT_SLEEP_COUNT, ms, id, .sleeps = {times, true})

// Process 10 has the threads 10, 11 and 12.
static int set_up(void **state)
{
	struct tk_recording *recording = *state = TK_NEW(struct tk_recording, 1);
	begin_model(recording);
	static const char *const names[] = {"lock", "unlock", "poll", "read"};
	for (size_t i = 0; i < TK_COUNT(names); i++)
		tk_synthetic_stack(recording->profile, TK_NO_STACK, names[i]);
	tk_wait_object_intern(&recording->pairs->objects, recording->profile,
			      (struct tk_wait_object){TK_WAIT_MUTEX, .peer = TK_NONE});
	APPLY(recording, FORK(0, 10, 1), EXEC(0, 10, "main"), FORK(0, 11, 10), FORK(0, 12, 10));
	return 0;
}

static int tear_down(void **state)
{
	tk_model_release(*state);
	free(*state);
	return 0;
}

static const char *leaf_of(const struct tk_profile *profile, tk_stack_id stack)
{
	return tk_string(profile, tk_func(profile, tk_stack_frame(profile, stack)->func)->name);
}

// Ends the recording. The lines are thread 11's time by state and stack, and then its waits.
static void assert_waiter(struct tk_recording *recording, const char *expected)
{
	end_processes(recording);
	tk_model_flush(recording, recording->now_ns, recording->now_ns);
	const struct tk_profile *profile = recording->profile;
	const struct tk_thread *thread = &profile->threads.items[1];
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (uint32_t cell = 0; cell < TK_STATE_COUNT * profile->stacks.count; cell++) {
		enum tk_state state = cell / profile->stacks.count;
		tk_stack_id stack = {cell % profile->stacks.count};
		double ms = 0;
		for (size_t row = 0; row < thread->samples.count; row++)
			if (tk_sample_state(&thread->samples, row) == state &&
			    thread->samples.stack[row].i == stack.i)
				ms += tk_sample_value(&thread->samples, row, 0);
		if (ms)
			tk_buffer_printf(&text, "%s %s %g\n", tk_state_names[state],
					 leaf_of(profile, stack), ms);
	}
	for (size_t i = 0; i < thread->waits.count; i++) {
		const struct tk_wait *wait = &thread->waits.items[i];
		tk_buffer_printf(&text, "%d-%d", (int)(wait->start_ns / TK_MS),
				 (int)(wait->end_ns / TK_MS));
		if (wait->waker != TK_NONE)
			tk_buffer_printf(&text, " by %d in %s",
					 (int)profile->threads.items[wait->waker].tid,
					 leaf_of(profile, wait->waker_stack));
		tk_buffer_text(&text, wait->outcome == TK_WAIT_TIMED_OUT ? " timed out\n" : "\n");
	}
	assert_string_equal(tk_buffer_string(&text), expected);
}

static void each_wait_has_its_own_waker(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, WAKES(30, 10), WAITED(0, 30, 11), WAKES(80, 12), WAITED(30, 80, 11),
	      SLEPT(80, 11, 2), EXIT(80, 11));
	assert_waiter(recording, "blocked lock 80\n0-30 by 10 in unlock\n30-80 by 12 in unlock\n");
}

static void a_wait_that_timed_out_has_no_waker(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, WAKES(20, 10), WAITED(0, 40, 11, .timed_out = true), SLEPT(40, 11, 1),
	      EXIT(40, 11));
	assert_waiter(recording, "blocked lock 40\n0-40 timed out\n");
}

static void the_time_from_a_wake_to_running_is_ready(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, WAKES(30, 10), WAITED(0, 37, 11), STATE(37, 11, TK_NONE, 7, 1),
	      SLEPT(37, 11, 1), EXIT(37, 11));
	assert_waiter(recording, "ready lock 7\nblocked lock 30\n0-37 by 10 in unlock\n");
}

static void that_holds_for_a_thread_that_exits_before_it_is_polled_again(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, STATE(10, 11, LOCK, 0, 1, .polls = true), WAKES(30, 10), WAITED(0, 37, 11),
	      SLEPT(37, 11, 1), EXIT(37, 11));
	assert_waiter(recording, "ready lock 7\nblocked lock 30\n0-37 by 10 in unlock\n");
}

static void polling_explains_the_time_between_timed_calls(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, POLLS(0, 11), POLLED(20, 11), STATE(30, 11, READ, 0, 2),
	      STILL_WAITING(60, 11), POLLS(60, 11), POLLED(65, 11), SLEPT(65, 11, 3), EXIT(65, 11));
	assert_waiter(recording, "blocked poll 25\nblocked read 40\n");
}

static void a_call_whose_end_was_lost_claims_no_time(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, POLLS(0, 11), EVENT(TK_EVENT_POLLS_LOST, 50, 11), POLLS(50, 11),
	      POLLED(60, 11), SLEPT(60, 11, 4), EXIT(60, 11));
	assert_waiter(recording, "blocked poll 10\nblocked (unsampled) 50\n");
}

static void time_in_which_the_recorder_was_held_up_is_not_guessed(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, STATE(10, 11, READ, 0, 1),
	      {TK_EVENT_STALL, 510 * TK_MS, .stall_start_ns = 10 * TK_MS},
	      STATE(510, 11, LOCK, 0, 5), STILL_WAITING(530, 11), SLEPT(530, 11, 5), EXIT(530, 11));
	assert_waiter(recording, "blocked lock 20\nblocked read 10\nblocked (unsampled) 500\n");
	assert_int_equal(recording->profile->warnings.count, 1);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_wait_has_its_own_waker),
		TEST(a_wait_that_timed_out_has_no_waker),
		TEST(the_time_from_a_wake_to_running_is_ready),
		TEST(that_holds_for_a_thread_that_exits_before_it_is_polled_again),
		TEST(polling_explains_the_time_between_timed_calls),
		TEST(a_call_whose_end_was_lost_claims_no_time),
		TEST(time_in_which_the_recorder_was_held_up_is_not_guessed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
