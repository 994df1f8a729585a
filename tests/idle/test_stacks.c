// What finishing a recording decides from its stacks alone, on recordings made by hand.
#include "../check.h"
#include "profile/loop_calls.h"
#include "profile/prepare.h"

#define MS INT64_C(1000000)
#define THREAD "libc.so.6+0x1@libc.so.6 "

static struct tk_profile *recording(void)
{
	struct tk_profile *profile = tk_profile_create();
	profile->format = tk_intern(profile, "tokay");
	profile->interval_ns = MS;
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 1, "app"), 1, "app");
	profile->threads.items[0].main = true;
	profile->processes.items[0].end_ns = 1000 * MS;
	return profile;
}

// Words are NAME or NAME@LIBRARY, from the root. Each gets an address and a naming, as a recorder
// would give it.
static tk_stack_id stack_of(struct tk_profile *profile, const char *names)
{
	TK_AUTO(free) char *text = tk_strdup(names);
	tk_stack_id stack = TK_NO_STACK;
	for (char *rest = text; rest;) {
		char *library = strsep(&rest, " "), *name = strsep(&library, "@");
		struct tk_func func = {
			.name = tk_intern(profile, name),
			.library = tk_libraries_intern(
				&profile->libraries,
				(struct tk_library){tk_intern(profile, library ? library : "app")}),
			.flags = strstr(name, "+0x") ? TK_FUNC_UNNAMED : 0,
		};
		struct tk_frame frame = tk_frame_at(func.library, func.name.i);
		tk_frame_id bare = tk_frames_intern(&profile->frames, frame);
		frame.func = tk_funcs_intern(&profile->funcs, func);
		TK_PUSH(profile->namings, {bare, tk_frames_intern(&profile->frames, frame)});
		stack = tk_stacks_intern(&profile->stacks, stack, bare);
	}
	return stack;
}

static void add(struct tk_profile *profile, int from_ms, int to_ms, enum tk_state state,
		const char *names)
{
	struct tk_samples *samples = &profile->threads.items[0].samples;
	struct tk_sample sample = {from_ms * MS, (to_ms - from_ms) * MS, stack_of(profile, names),
				   state};
	tk_samples_set_value(samples, tk_samples_add(samples, sample), 0, to_ms - from_ms);
}

// A call that the agent timed.
static void add_call(struct tk_profile *profile, int from_ms, int to_ms, const char *names)
{
	add(profile, from_ms, to_ms, TK_BLOCKED, names);
	struct tk_loop_calls run = {
		from_ms * MS,           to_ms * MS,        stack_of(profile, names), .calls = 3,
		.gap_ns = from_ms * MS, .jank_ns = 50 * MS};
	tk_loop_calls_put(profile, &profile->threads.items[0], &run);
}

static const struct tk_thread *open_thread(struct tk_profile *profile)
{
	assert_succeeds(tk_profile_finish(profile));
	assert_succeeds(tk_profile_prepare(profile, NULL));
	return &profile->threads.items[0];
}

static void a_wait_is_named_for_the_call_and_keeps_its_state(void **state)
{
#define C "@libc.so.6"
	static const struct {
		const char *stack, *leaf;
		enum tk_state state;
	} cases[] = {
		{"main read" C " __syscall_cancel" C " __internal_syscall_cancel" C
		 " __syscall_cancel_arch" C,
		 "read", TK_BLOCKED},
		{"main read" C " libc.so.6+0x2" C " libc.so.6+0x3" C " libc.so.6+0x4" C, "read",
		 TK_BLOCKED},
		{"main qsort" C " libc.so.6+0x5" C, "libc.so.6+0x5", TK_BLOCKED},
		{THREAD
		 "_ZN4node12_GLOBAL__N_1L20PlatformWorkerThreadEPv@libnode uv_cond_wait@libuv "
		 "pthread_cond_wait" C " libc.so.6+0x2" C " libc.so.6+0x4" C,
		 "pthread_cond_wait", TK_IDLE},
		{THREAD "_ZN4node12_GLOBAL__N_1L20PlatformWorkerThreadEPv@libnode task@libnode "
			"uv_cond_wait@libuv pthread_cond_wait" C,
		 "pthread_cond_wait", TK_BLOCKED},
		{"_ZN5tokio7runtime7runtime7Runtime8block_on17h0E "
		 "_ZN5tokio7runtime7context19BlockingRegionGuard8block_on17h0E "
		 "_ZN3std6thread5local17LocalKey$LT$T$GT$8try_with17h0E "
		 "_ZN5tokio7runtime4park5Inner4park17h0E syscall" C,
		 "syscall", TK_IDLE},
		{"_ZN5tokio7runtime8blocking4pool5Inner3run17h0123456789abcdefE "
		 "_RNvMNtNtNtNtCs1_3std3sys4sync7condvar5futexNtB2_7Condvar12wait_timeout "
		 "syscall" C,
		 "syscall", TK_IDLE},
	};
	for (size_t i = 0; i < TK_COUNT(cases); i++) {
		TK_AUTO(profile) struct tk_profile *profile = recording();
		add(profile, 0, 100, TK_BLOCKED, cases[i].stack);
		struct tk_sample wait = tk_sample_at(&open_thread(profile)->samples, 0);
		tk_func_id leaf = tk_stack_frame(profile, wait.stack)->func;
		assert_string_equal(tk_string(profile, tk_func(profile, leaf)->name),
				    cases[i].leaf);
		assert_int_equal(wait.state, cases[i].state);
	}
}

static void a_workers_turn_ends_at_either_kind_of_park(void **state)
{
	// In each of Rust's manglings.
	static const char *const parks[] = {
		"_ZN5tokio7runtime9scheduler12multi_thread4park6Parker4park17h0123456789abcdefE",
		"_RNvMNtNtNtNtCs1_5tokio7runtime9scheduler12multi_thread4parkNtB2_6Parker4park"};
	for (size_t i = 0; i < TK_COUNT(parks); i++) {
		TK_AUTO(free) char *polls = tk_format("work %s epoll_wait" C, parks[i]);
		TK_AUTO(free) char *sleeps = tk_format("work %s syscall" C, parks[i]);
		TK_AUTO(profile) struct tk_profile *profile = recording();
		add_call(profile, 0, 100, polls);
		add(profile, 101, 500, TK_BLOCKED, sleeps);
		add(profile, 500, 510, TK_RUNNING, "work route");
		add(profile, 510, 580, TK_RUNNING, "work route hash memcpy" C);
		add(profile, 580, 900, TK_BLOCKED, sleeps);
		add_call(profile, 901, 1000, polls);
		const struct tk_thread *thread = open_thread(profile);
		assert_int_equal(thread->markers.count, 1);
		const struct tk_marker *jank = thread->markers.items;
		assert_true(jank->start_ns == 500 * MS && jank->end_ns == 580 * MS);
		assert_string_equal(tk_string(profile, jank->text), "hash, running");
		assert_int_equal(tk_sample_state(&thread->samples, 1), TK_IDLE);
	}
}

static void a_programs_own_marker_is_never_a_jank(void **state)
{
	static const char *const names[] = {TK_JANK_NAME, TK_LOOP_CALLS_NAME};
	for (size_t i = 0; i < TK_COUNT(names); i++) {
		TK_AUTO(profile) struct tk_profile *profile = recording();
		add_call(profile, 0, 1000, "main runtime.findRunnable runtime.futex");
		struct tk_marker *own = profile->threads.items[0].markers.items;
		own->name = tk_intern(profile, names[i]);
		own->kind = TK_MARKER_PLAIN;
		const struct tk_thread *thread = open_thread(profile);
		assert_int_equal(thread->markers.count, 1);
		assert_int_equal(thread->markers.items[0].text.i, 0);
		// No thread is idle during a jank.
		assert_int_equal(tk_sample_state(&thread->samples, 0), TK_IDLE);
	}
}

static void a_recording_that_ends_in_a_turn_has_an_unfinished_jank(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = recording();
	profile->processes.items[0].end_ns = TK_NO_TIME;
	add_call(profile, 0, 100, THREAD "main serve next_event wait_for_socket poll" C);
	add(profile, 100, 400, TK_RUNNING, THREAD "main serve spin");
	const struct tk_thread *thread = open_thread(profile);
	assert_int_equal(thread->markers.count, 1);
	assert_true(thread->markers.items[0].end_ns == 400 * MS);
	assert_string_equal(tk_string(profile, thread->markers.items[0].text),
			    "spin, running, unfinished");
}

#define COND " pthread_cond_wait" C

// What a recorder writes for a wait that it has seen this often by polling.
static void add_seen(struct tk_profile *profile, const char *names, int64_t source, int64_t calls)
{
	struct tk_loop_calls run = {
		0, 0, stack_of(profile, names), source, .calls = calls, .jank_ns = 50 * MS};
	tk_loop_calls_put(profile, &profile->threads.items[0], &run);
}

// Waits of 100 ms around a turn of 80 ms and one of 5 ms.
static struct tk_profile *waiting_in(const char *wait, const char *work, int64_t source,
				     int64_t calls)
{
	struct tk_profile *profile = recording();
	add_seen(profile, wait, source, calls);
	add(profile, 100, 200, TK_BLOCKED, wait);
	add(profile, 200, 280, TK_RUNNING, work);
	add(profile, 280, 380, TK_BLOCKED, wait);
	add(profile, 380, 385, TK_RUNNING, work);
	add(profile, 385, 485, TK_BLOCKED, wait);
	return profile;
}

// Destroys the profile.
static void assert_loop(struct tk_profile *made, enum tk_state state, size_t janks)
{
	TK_AUTO(profile) struct tk_profile *profile = made;
	const struct tk_thread *thread = open_thread(profile);
	assert_int_equal(tk_sample_state(&thread->samples, thread->samples.count - 1), state);
	assert_int_equal(thread->markers.count, janks);
	for (size_t i = 0; i < janks; i++)
		assert_true(thread->markers.items[i].start_ns == 200 * MS &&
			    thread->markers.items[i].end_ns == 280 * MS);
}

static void only_a_wait_for_work_on_a_condition_variable_is_idle(void **state)
{
	static const struct {
		const char *wait, *work;
		enum tk_state state;
	} cases[] = {
		{"main serve" COND, "main serve handle", TK_IDLE},
		{"main serve _ZN5Queue3popEv _ZNSt18condition_variable4waitE@libstdc++.so.6" COND,
		 "main serve handle", TK_IDLE},
		{"main produce _ZN5Queue4pushEi" COND, "main produce make", TK_BLOCKED},
		{"main run wait_for_result" COND, "main run prepare", TK_BLOCKED},
		{"main run a b c" COND, "main run prepare", TK_BLOCKED},
		{"main a b c d e f" COND, "main a b c d e f copy", TK_BLOCKED},
		{"main serve pthread_mutex_lock" C, "main serve handle", TK_BLOCKED},
		{"main take_gil@libpython3.so" COND, "main handle", TK_BLOCKED},
	};
	for (size_t i = 0; i < TK_COUNT(cases); i++)
		assert_loop(waiting_in(cases[i].wait, cases[i].work, TK_LOOP_FUTEX, 3),
			    cases[i].state, cases[i].state == TK_IDLE);
}

static void a_thread_that_makes_the_first_move_waits_for_results(void **state)
{
	struct tk_profile *works = waiting_in("main run" COND, "main run fill", TK_LOOP_FUTEX, 3);
	add(works, 50, 100, TK_RUNNING, "main run fill");
	assert_loop(works, TK_BLOCKED, 0);

	for (int signals = 0; signals < 2; signals++) {
		struct tk_profile *profile =
			waiting_in("main run" COND, "main run f", TK_LOOP_FUTEX, 3);
		tk_profile_add_thread(profile, 0, 2, "other");
		TK_PUSH(profile->wait_objects, {TK_WAIT_CONDVAR, .peer = TK_NONE});
		TK_PUSH(profile->threads.items[0].waits,
			{100 * MS, 200 * MS, .waker = 1, TK_NO_STACK});
		TK_PUSH(profile->threads.items[1].waits,
			{0, (signals ? 99 : 279) * MS, .waker = 0, TK_NO_STACK});
		assert_loop(profile, signals ? TK_BLOCKED : TK_IDLE, !signals);
	}
}

static void a_workers_jobs_are_no_janks(void **state)
{
	struct tk_profile *pool = waiting_in("work" COND, "work job", TK_LOOP_FUTEX, 3);
	tk_profile_add_thread(pool, 0, 2, "other");
	struct tk_samples *once = &pool->threads.items[1].samples;
	tk_samples_add(once, (struct tk_sample){0, MS, stack_of(pool, "work" COND), TK_BLOCKED});
	open_thread(pool);
	assert_int_equal(tk_sample_state(once, 0), TK_IDLE);
	assert_loop(pool, TK_IDLE, 0);

	struct tk_profile *alone = waiting_in("work" COND, "work job", TK_LOOP_FUTEX, 3);
	add(alone, 485, 600, TK_RUNNING, "work job");
	add(alone, 600, 700, TK_BLOCKED, "work" COND);
	assert_loop(alone, TK_IDLE, 0);
}

static void a_polled_loop_that_goes_round_without_sleeping_has_no_jank(void **state)
{
	const char *wait = "main serve epoll_wait" C;
	assert_loop(waiting_in(wait, "main serve handle", TK_LOOP_SEEN, 3), TK_IDLE, 1);
	assert_loop(waiting_in("runtime.findRunnable runtime.netpoll runtime.epollwait",
			       "main.work", TK_LOOP_SEEN, 3),
		    TK_IDLE, 0);
	struct tk_profile *woken = waiting_in(wait, "main serve handle", TK_LOOP_SEEN, 3);
	add(woken, 485, 600, TK_READY, wait);
	add(woken, 601, 700, TK_BLOCKED, wait);
	assert_loop(woken, TK_IDLE, 1);
	// The handlers alternate, or a sample falls in the call.
	static const char *const others[] = {"main serve reply", "main serve epoll_wait" C};
	for (size_t i = 0; i < TK_COUNT(others); i++) {
		struct tk_profile *profile = waiting_in(wait, "main serve handle", TK_LOOP_SEEN, 3);
		for (int at = 485; at < 685; at += 20) {
			add(profile, at, at + 19, TK_RUNNING, "main serve handle");
			add(profile, at + 19, at + 20, TK_RUNNING, others[i]);
		}
		add(profile, 685, 700, TK_BLOCKED, wait);
		assert_loop(profile, TK_IDLE, 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_is_named_for_the_call_and_keeps_its_state),
		cmocka_unit_test(a_workers_turn_ends_at_either_kind_of_park),
		cmocka_unit_test(a_programs_own_marker_is_never_a_jank),
		cmocka_unit_test(a_recording_that_ends_in_a_turn_has_an_unfinished_jank),
		cmocka_unit_test(only_a_wait_for_work_on_a_condition_variable_is_idle),
		cmocka_unit_test(a_thread_that_makes_the_first_move_waits_for_results),
		cmocka_unit_test(a_workers_jobs_are_no_janks),
		cmocka_unit_test(a_polled_loop_that_goes_round_without_sleeping_has_no_jank),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
