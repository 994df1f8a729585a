// Gives the recorder's model lists of events, and checks the CPU time in the profile exactly.
#include "../check.h"
#include "../support/model_events.h"
#include "base/buffer.h"
#include "record/model/reconcile.h"
#include "record/model/samples.h"

#define RUNS(ms, id) EVENT(TK_EVENT_SWITCH_IN, ms, id)
#define STOPS(ms, id) EVENT(TK_EVENT_SWITCH_OUT, ms, id)
#define SAMPLE(ms, id, ...) EVENT(TK_EVENT_SAMPLE, ms, id, .sample = {__VA_ARGS__})
#define BY_PERF(ms, id) SAMPLE(ms, id, TK_TIMER_PERF, .most_ns = TK_MS)
#define BY_AGENT(ms, id) SAMPLE(ms, id, TK_TIMER_AGENT_PERF, .periods = 1)
#define TICK(ms, id, kind, clock_ms, ...) \
	SAMPLE(ms, id, TK_TIMER_##kind##_TICK, .clock_ns = (clock_ms)*TK_MS, __VA_ARGS__)

// Process 10 has begun to run "main".
static int set_up(void **state)
{
	struct tk_recording *recording = *state = TK_NEW(struct tk_recording, 1);
	begin_model(recording);
	// Every sample has stack 0.
	tk_stacks_intern(&recording->profile->stacks, TK_NO_STACK,
			 tk_profile_synthetic_frame(recording->profile, "work"));
	APPLY(recording, FORK(0, 10, 1), EXEC(0, 10, "main"));
	return 0;
}

static int tear_down(void **state)
{
	struct tk_recording *recording = *state;
	tk_model_release(recording);
	free(recording);
	return 0;
}

static void read_clock(struct tk_recording *recording, pid_t tid, int64_t clock_ms)
{
	tk_thread_note_cpu(recording,
			   tk_thread_find(tk_process_find(recording, tid / 10 * 10), tid),
			   (uint64_t)(clock_ms * TK_MS));
}

static void end(struct tk_recording *recording, pid_t pid, int64_t time_ms)
{
	recording->now_ns = time_ms * TK_MS;
	tk_process_end(recording, tk_process_find(recording, pid), recording->now_ns);
}

// Ends the recording. Each line is a thread: its id, name, and sampled + unsampled milliseconds.
static void assert_threads(struct tk_recording *recording, const char *expected)
{
	end_processes(recording);
	const struct tk_profile *profile = recording->profile;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		double sums[2] = {0};
		for (size_t row = 0; row < thread->samples.count; row++)
			if (tk_sample_state(&thread->samples, row) == TK_RUNNING)
				sums[thread->samples.stack[row].i != 0] +=
					tk_sample_value(&thread->samples, row, 0);
		tk_buffer_printf(&text, "%d %s %g+%g\n", (int)thread->tid,
				 tk_string(profile, thread->name), sums[0], sums[1]);
	}
	assert_string_equal(tk_buffer_string(&text), expected);
}

static void context_switches_give_the_time_that_samples_miss(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, RUNS(1, 10), BY_PERF(2, 10), FORK(2, 11, 10), STOPS(4, 10), RUNS(5, 11),
	      EXIT(8, 11), RUNS(9, 10), BY_PERF(10, 10), EXIT(11, 10));
	assert_threads(recording, "10 main 2+3\n11 main 0+3\n");
}

static void time_in_a_gap_is_not_guessed(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, RUNS(0, 10), BY_PERF(1, 10), {TK_EVENT_GAP}, STOPS(50, 10), RUNS(60, 10),
	      EXIT(62, 10));
	assert_threads(recording, "10 main 1+2\n");
}

static void the_clock_takes_stolen_time_out_of_context_switches(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, RUNS(0, 10),
	      SAMPLE(50, 10, TK_TIMER_PERF, .clock_ns = 6 * TK_MS, 4 * TK_MS, TK_MS), EXIT(50, 10));
	assert_threads(recording, "10 main 1+9\n");
}

static void a_kernel_tick_gets_the_time_that_the_agents_perf_event_missed(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, BY_AGENT(1, 10), BY_AGENT(2, 10), TICK(8, 10, KERNEL, 8));
	assert_threads(recording, "10 main 8+0\n");
}

static void a_late_tick_stands_for_those_missed_only_if_the_thread_stayed_awake(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, FORK(0, 11, 10), TICK(20, 10, LONE, 12, .stayed_awake = true),
	      TICK(20, 11, LONE, 12));
	assert_threads(recording, "10 main 12+0\n11 main 4.5+7.5\n");
}

static void a_short_threads_sample_stands_for_no_more_than_its_life(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, FORK(0, 11, 10),
	      SAMPLE(1, 11, TK_TIMER_AGENT_PERF, .clock_ns = 250 * TK_US, .periods = 1),
	      EXIT(1, 11));
	assert_threads(recording, "10 main 0+0\n11 main 0.25+0\n");
}

static void a_thread_may_change_sources(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, BY_AGENT(1, 10), BY_AGENT(2, 10));
	read_clock(recording, 10, 5);
	APPLY(recording, BY_PERF(6, 10), BY_PERF(7, 10),
	      SAMPLE(9, 10, TK_TIMER_PTRACE, .clock_ns = 9 * TK_MS, .most_ns = 2 * TK_MS));
	assert_threads(recording, "10 main 6+3\n");
}

static void two_sources_may_report_one_fork(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, FORK(1, 20, 10), RUNS(1, 20), EXEC(2, 20, "child"), EXIT(3, 20),
	      FORK(1, 20, 10));
	assert_int_equal(recording->profile->processes.count, 2);
	assert_threads(recording, "10 main 0+0\n20 child 0+2\n");
}

static void an_id_may_be_used_again_at_once(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, FORK(1, 20, 10), RUNS(1, 20), EXIT(3, 20), FORK(4, 20, 10), RUNS(4, 20),
	      EXIT(9, 20));
	assert_int_equal(recording->profile->processes.count, 3);
	assert_threads(recording, "10 main 0+0\n20 main 0+2\n20 main 0+5\n");
}

static void another_threads_exec_keeps_each_clock_apart(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, FORK(0, 11, 10));
	read_clock(recording, 10, 3);
	read_clock(recording, 11, 7);
	APPLY(recording, EXEC(10, 10, "next", true, 7 * TK_MS));
	read_clock(recording, 10, 12);
	assert_threads(recording, "10 main 0+3\n11 main 0+7\n10 next 0+5\n");
}

static void a_processs_clock_shows_the_threads_that_were_missed(void **state)
{
	struct tk_recording *recording = *state;
	struct tk_recorded_process *process = tk_process_find(recording, 10);
	tk_process_set_method(recording, process, TK_METHOD_TOTALS, NULL);
	read_clock(recording, 10, 20);
	process->cpu.clock_ns = 50 * TK_MS;
	tk_reconcile_process(recording, process, 60 * TK_MS);
	recording->paused = true;
	process->cpu.clock_ns = 500 * TK_MS;
	tk_reconcile_process(recording, process, 600 * TK_MS);
	recording->paused = false;
	process->cpu.clock_ns = 510 * TK_MS;
	end(recording, 10, 700);
	assert_int_equal(recording->profile->quality.missed_ns, 40 * TK_MS);
	assert_threads(recording, "10 main 0+20\n0 (short-lived threads) 0+40\n");
}

static void the_reaped_total_shows_the_processes_that_were_missed(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, FORK(1, 20, 10), RUNS(1, 20), EXIT(31, 20));
	end(recording, 20, 31);
	tk_reconcile_family(recording, (struct tk_kernel_totals){32 * TK_MS}, false);
	assert_int_equal(recording->profile->quality.missed_ns, 0);
	tk_reconcile_family(recording, (struct tk_kernel_totals){35 * TK_MS}, false);
	assert_int_equal(recording->profile->quality.missed_ns, 5 * TK_MS);
	tk_reconcile_family(recording, (struct tk_kernel_totals){100 * TK_MS}, false);
	tk_reconcile_family(recording, (struct tk_kernel_totals){300 * TK_MS}, true);
	tk_reconcile_family(recording, (struct tk_kernel_totals){0}, false);
	tk_reconcile_family(recording, (struct tk_kernel_totals){315 * TK_MS}, false);
	assert_int_equal(recording->profile->quality.missed_ns, 85 * TK_MS);
	assert_threads(recording, "10 main 0+0\n20 main 0+30\n0 (unattributed) 0+85\n");
}

static void time_on_a_cpu_counts_only_for_processes_that_were_not_sampled(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, FORK(1, 20, 10));
	end(recording, 20, 16);
	tk_reconcile_family(recording, (struct tk_kernel_totals){.on_cpu_ns = TK_SECOND}, false);
	assert_threads(recording, "10 main 0+0\n20 main 0+0\n0 (unattributed) 0+15\n");
}

static void a_warning_names_three_programs(void **state)
{
	struct tk_recording *recording = *state;
	struct tk_recorded_process *process = tk_process_find(recording, 10);
	for (const char *name = "aabcdefa"; *name; name++) {
		tk_process_set_command(recording, process, (char[]){*name, 0});
		tk_warn_of_process(recording, process, "is odd");
	}
	const struct tk_profile *profile = recording->profile;
	assert_int_equal(profile->warnings.count, 4);
	assert_string_equal(tk_string(profile, profile->warnings.items[2]), "c is odd");
	assert_threads(recording, "10 main 0+0\n");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static void a_polled_counter_has_a_point_on_each_side_of_a_change(void **state)
{
#define POLL(ms, now, earlier)          \
	EVENT(TK_EVENT_COUNTER, ms, 10, \
	      .counter = {1, "bytes read", "bytes", true, now, true, earlier, ((ms)-50) * TK_MS})
	struct tk_recording *recording = *state;
	APPLY(recording, POLL(50, 0, 0), POLL(100, 7, 0), POLL(150, 9, 7), POLL(200, 9, 9),
	      POLL(250, 12, 9));
	static const int expected[][2] = {{50, 0}, {100, 7}, {150, 9}, {200, 9}, {250, 12}};
	assert_int_equal(recording->profile->counters.count, 1);
	const struct tk_counter *counter = &recording->profile->counters.items[0];
	assert_int_equal(counter->points.count, TK_COUNT(expected));
	for (size_t i = 0; i < TK_COUNT(expected); i++) {
		assert_int_equal(counter->points.items[i].time_ns, expected[i][0] * TK_MS);
		assert_int_equal(counter->points.items[i].value, expected[i][1]);
	}
	tk_process_end(recording, tk_process_find(recording, 10), 250 * TK_MS);
}

static void a_title_keeps_the_words_that_stay(void **state)
{
	struct tk_recording *recording = *state;
	APPLY(recording, EVENT(TK_EVENT_TITLE, 1, 10, .title = {"db: ann shop idle"}),
	      EVENT(TK_EVENT_TITLE, 2, 10, .title = {"db: ann shop UPDATE"}));
	const struct tk_profile *profile = recording->profile;
	assert_string_equal(tk_string(profile, profile->processes.items[0].title), "db: ann shop");
	tk_process_end(recording, tk_process_find(recording, 10), 2 * TK_MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(context_switches_give_the_time_that_samples_miss),
		CASE(time_in_a_gap_is_not_guessed),
		CASE(the_clock_takes_stolen_time_out_of_context_switches),
		CASE(a_kernel_tick_gets_the_time_that_the_agents_perf_event_missed),
		CASE(a_late_tick_stands_for_those_missed_only_if_the_thread_stayed_awake),
		CASE(a_short_threads_sample_stands_for_no_more_than_its_life),
		CASE(a_thread_may_change_sources),
		CASE(two_sources_may_report_one_fork),
		CASE(an_id_may_be_used_again_at_once),
		CASE(another_threads_exec_keeps_each_clock_apart),
		CASE(a_processs_clock_shows_the_threads_that_were_missed),
		CASE(the_reaped_total_shows_the_processes_that_were_missed),
		CASE(time_on_a_cpu_counts_only_for_processes_that_were_not_sampled),
		CASE(a_polled_counter_has_a_point_on_each_side_of_a_change),
		CASE(a_title_keeps_the_words_that_stay),
		CASE(a_warning_names_three_programs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
