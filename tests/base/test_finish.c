// Finishing a profile: names, categories, order, quality and the checks.
#include <math.h>

#include "../check.h"
#include "base/buffer.h"
#include "profile/profile.h"

static struct tk_profile *profile;
static struct tk_thread *thread;
static tk_library_id library;

static int set_up(void **state)
{
	profile = tk_profile_create();
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 1, "app"), 1, "main");
	thread = &profile->threads.items[0];
	library = tk_libraries_add(&profile->libraries,
				   (struct tk_library){.name = tk_intern(profile, "libx.so")});
	return 0;
}

static int tear_down(void **state)
{
	tk_profile_destroy(profile);
	return 0;
}

static tk_frame_id named(const char *name, uint16_t inline_depth)
{
	struct tk_func func = {.name = tk_intern(profile, name), .library = library};
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.inline_depth = inline_depth;
	return tk_frames_intern(&profile->frames, frame);
}

static tk_frame_id bare(uint64_t address)
{
	return tk_frames_intern(&profile->frames, tk_frame_at(library, address));
}

static void name_as(tk_frame_id frame, const char *name, uint16_t inline_depth)
{
	TK_PUSH(profile->namings, {frame, named(name, inline_depth)});
}

static tk_stack_id add_sample(tk_frame_id outer, tk_frame_id inner)
{
	tk_stack_id stack = tk_stacks_intern(&profile->stacks, TK_NO_STACK, outer);
	stack = tk_stacks_intern(&profile->stacks, stack, inner);
	tk_samples_add(&thread->samples, (struct tk_sample){.stack = stack});
	return stack;
}

static const char *frame_name(tk_frame_id frame)
{
	return tk_string(profile, tk_func(profile, tk_frame(profile, frame)->func)->name);
}

// `expected` starts with the innermost frame.
static void assert_stack(tk_stack_id stack, const char *expected)
{
	TK_AUTO(buffer) struct tk_buffer names = {0};
	for (; stack.i != TK_NONE; stack = profile->stacks.parent[stack.i])
		tk_buffer_printf(&names, "%s%s", names.size ? " < " : "",
				 frame_name(profile->stacks.frame[stack.i]));
	assert_string_equal(tk_buffer_string(&names), expected);
}

static void addresses_become_their_functions_and_inlined_calls(void **state)
{
	tk_stack_id stack = add_sample(bare(0x10), bare(0x20));
	TK_PUSH(thread->markers,
		{.end_ns = TK_NO_TIME, .stack = stack, .category = TK_NO_CATEGORY});
	thread->entry = bare(0x10);
	name_as(bare(0x10), "main", 0);
	name_as(bare(0x10), "parse", 1);
	assert_succeeds(tk_profile_finish(profile));
	assert_stack(thread->samples.stack[0], "libx.so+0x20 < parse < main");
	assert_stack(thread->markers.items[0].stack, "libx.so+0x20 < parse < main");
	assert_string_equal(frame_name(thread->entry), "main");
}

static void a_later_naming_replaces_an_earlier_one(void **state)
{
	add_sample(bare(0x10), named("leaf", 0));
	name_as(bare(0x10), "guess", 0);
	name_as(bare(0x10), "guessed inline", 1);
	name_as(bare(0x10), "main", 0);
	name_as(bare(0x10), "parse", 1);
	assert_succeeds(tk_profile_finish(profile));
	assert_stack(thread->samples.stack[0], "leaf < parse < main");

	name_as(named("main", 0), "start", 0);
	assert_succeeds(tk_profile_finish(profile));
	assert_stack(thread->samples.stack[0], "leaf < start");
}

static void cut_and_unnamed_samples_are_counted_once(void **state)
{
	add_sample(named("main", 0), named("work", 0));
	add_sample(tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME), named("work", 0));
	add_sample(bare(1), bare(2));
	add_sample(bare(1), named("work", 0));
	tk_samples_add(&thread->samples, (struct tk_sample){.stack = TK_NO_STACK});
	for (int time = 0; time < 2; time++) {
		assert_succeeds(tk_profile_finish(profile));
		assert_int_equal(profile->quality.truncated, 1);
		assert_int_equal(profile->quality.unnamed, 2);
	}
}

static void a_frame_without_a_category_takes_its_callers(void **state)
{
	uint8_t layout = tk_profile_category(profile, "Layout", "purple");
	tk_frame_id reflow = named("reflow", 0);
	profile->frames.rows.items[reflow.i].category = layout;
	tk_stack_id inside = add_sample(reflow, named("memcpy", 0));
	tk_stack_id outside = add_sample(named("main", 0), named("memcpy", 0));
	assert_succeeds(tk_profile_finish(profile));
	assert_int_equal(profile->stacks.category[inside.i], layout);
	uint8_t other = profile->stacks.category[outside.i];
	assert_string_equal(tk_string(profile, profile->categories.items[other].name), "Other");
}

static void a_full_table_of_categories_has_room_for_the_default(void **state)
{
	for (int i = 0; i < 300; i++) {
		TK_AUTO(free) char *name = tk_format("%d", i);
		assert_int_equal(tk_profile_category(profile, name, "red"),
				 i < 254 ? i : TK_NO_CATEGORY);
	}
	assert_succeeds(tk_profile_finish(profile));
	assert_int_equal(profile->default_category, 254);
	assert_succeeds(tk_profile_finish(profile));
}

static void events_are_ordered_and_end_the_profile(void **state)
{
	const int64_t spans[][2] = {{20, 30}, {10, TK_NO_TIME}, {10, 15}, {10, 40}};
	for (size_t i = 0; i < TK_COUNT(spans); i++)
		TK_PUSH(thread->markers, {.start_ns = spans[i][0],
					  .end_ns = spans[i][1],
					  .stack = TK_NO_STACK,
					  .category = TK_NO_CATEGORY});
	tk_samples_add(&thread->samples, (struct tk_sample){50, 0, TK_NO_STACK});
	tk_samples_add(&thread->samples, (struct tk_sample){5, 95, TK_NO_STACK, TK_BLOCKED});
	assert_succeeds(tk_profile_finish(profile));
	for (size_t i = 0; i < TK_COUNT(spans); i++)
		assert_int_equal(thread->markers.items[i].end_ns, spans[3 - i][1]);
	assert_int_equal(thread->samples.start_ns[0], 5);
	assert_int_equal(profile->duration_ns, 100);
	assert_int_equal(thread->end_ns, 100);
}

static void a_warning_is_kept_once(void **state)
{
	tk_profile_warn(profile, "%s", "main");
	tk_profile_warn(profile, "line %d", 1);
	tk_profile_warn(profile, "line 1");
	assert_int_equal(profile->warnings.count, 2);
}

#define assert_refused(place, wrong, message)                      \
	do {                                                       \
		__auto_type right = (place);                       \
		(place) = (wrong);                                 \
		assert_fails(tk_profile_finish(profile), message); \
		(place) = right;                                   \
	} while (0)

static void f6_a_bad_index_time_or_value_is_refused_by_its_row(void **state)
{
	add_sample(named("main", 0), named("work", 0));
	struct tk_samples *samples = &thread->samples;
	tk_samples_set_duration(samples, 0, 1);
	tk_samples_set_value(samples, 0, 0, 2);
	struct tk_frame *frame = &profile->frames.rows.items[1];

	assert_refused(profile->stacks.parent[0].i, 1,
		       "stack 0 has a parent that does not precede it");
	assert_refused(profile->stacks.parent[1].i, 1,
		       "stack 1 has a parent that does not precede it");
	assert_refused(profile->stacks.frame[1].i, 2, "stack 1 has an unknown frame");
	assert_refused(frame->func.i, 2, "frame 1 has an unknown function");
	assert_refused(frame->category, 0, "frame 1 has an unknown category");
	assert_refused(profile->funcs.rows.items[0].name.i, 99, "function 0 has an unknown string");
	assert_refused(thread->process, 1, "thread 0 has an unknown process");
	assert_refused(samples->stack[0].i, 2, "thread 0: sample 0 has an unknown stack");
	assert_refused(samples->start_ns[0], INT64_MAX,
		       "thread 0: sample 0 has a time out of range");
	assert_refused(samples->duration_ns[0], -1,
		       "thread 0: sample 0 has a duration out of range");
	assert_refused(samples->values[0][0], NAN, "thread 0: sample 0 has a value out of range");
	assert_succeeds(tk_profile_finish(profile));
}

#define with_profile(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_profile(addresses_become_their_functions_and_inlined_calls),
		with_profile(a_later_naming_replaces_an_earlier_one),
		with_profile(cut_and_unnamed_samples_are_counted_once),
		with_profile(a_frame_without_a_category_takes_its_callers),
		with_profile(a_full_table_of_categories_has_room_for_the_default),
		with_profile(events_are_ordered_and_end_the_profile),
		with_profile(a_warning_is_kept_once),
		with_profile(f6_a_bad_index_time_or_value_is_refused_by_its_row),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
