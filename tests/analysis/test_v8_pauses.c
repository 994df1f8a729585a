// GC pauses that are estimated from samples, on profiles with exact times.
#include "pictures.h"
#include "profile/v8_pauses.h"

#define MS INT64_C(1000000)
#define COLLECT "main _ZN2v88internal4Heap14CollectGarbageE"
#define MARK_COMPACT COLLECT " _ZN2v88internal20MarkCompactCollector14CollectGarbageE"

struct row {
	int start_ms;
	const char *stack;
	enum tk_state state;
	int duration_ms;
};

static void assert_pauses(const struct row *rows, size_t count, const char *expected)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	uint32_t index = add_thread(profile, "node", "");
	struct tk_thread *thread = &profile->threads.items[index];
	profile->interval_ns = MS;
	for (size_t i = 0; i < count; i++)
		tk_samples_add(&thread->samples,
			       (struct tk_sample){rows[i].start_ms * MS, rows[i].duration_ms * MS,
						  stack_of(profile, rows[i].stack), rows[i].state});
	tk_profile_estimate_v8_pauses(profile);
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (size_t i = 0; i < thread->markers.count; i++) {
		const struct tk_marker *marker = &thread->markers.items[i];
		tk_buffer_printf(&text, "%d-%d %s\n", (int)(marker->start_ns / MS),
				 (int)(marker->end_ns / MS), tk_string(profile, marker->text));
	}
	assert_string_equal(tk_buffer_string(&text), expected);
}

static void each_run_of_samples_in_the_collector_is_a_pause(void **state)
{
	const struct row rows[] = {
		{0, "main"},  {1, COLLECT}, {2, MARK_COMPACT},
		{3, COLLECT}, {4, "main"},  {5, COLLECT},
	};
	assert_pauses(rows, TK_COUNT(rows),
		      "1-4 Mark-Compact, estimated from samples\n5-6 estimated from samples\n");
}

static void time_off_the_cpu_neither_lengthens_nor_splits_a_pause(void **state)
{
	const struct row rows[] = {
		{0, MARK_COMPACT, TK_READY, 300}, {20, MARK_COMPACT},
		{21, "main", TK_READY, 9},        {30, MARK_COMPACT},
		{31, COLLECT, TK_BLOCKED, 100},   {50, "main"},
	};
	assert_pauses(rows, TK_COUNT(rows), "20-31 Mark-Compact, estimated from samples\n");
}

static void a_wait_outside_the_collector_ends_a_pause(void **state)
{
	const struct row rows[] = {{0, COLLECT}, {1, "main", TK_IDLE, 5000}, {5001, COLLECT}};
	assert_pauses(rows, TK_COUNT(rows),
		      "0-1 estimated from samples\n5001-5002 estimated from samples\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_run_of_samples_in_the_collector_is_a_pause),
		cmocka_unit_test(time_off_the_cpu_neither_lengthens_nor_splits_a_pause),
		cmocka_unit_test(a_wait_outside_the_collector_ends_a_pause),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
