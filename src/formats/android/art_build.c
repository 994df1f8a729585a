// Turns an ART trace's entries and exits into samples.
//
// Between two events a thread's stack does not change. The CPU clock says how much of that stretch
// it ran, and the rest of the wall clock's time it waited. The trace does not say which came first,
// so both samples cover the whole stretch.
#include "formats/android/art_trace.h"
#include "formats/android/waits.h"
#include "profile/naming.h"

// dmtracedump's name for time outside any method.
#define TOP_LEVEL_NAME "(toplevel)"
#define LAST_STACK_NAME "Last stack"
#define NS_PER_US 1000

struct call {
	uint32_t method;
	tk_stack_id stack;
};

struct builder {
	struct tk_art_trace *trace;
	struct tk_profile *profile;
	struct tk_android_waits waits;
	size_t stray_exits;

	// The rest is for the thread at hand.
	struct tk_thread *thread;
	TK_ARRAY(struct call) calls; // Outermost first.
	uint32_t *open_calls;        // For each method, how many of `calls` are its own.
	int64_t now_ns;
	// The two clocks are not read at one instant, so the CPU clock can run ahead of the wall
	// clock. The next waits are made shorter by as much.
	int64_t cpu_lead_ns;
};

static void push_call(struct builder *builder, uint32_t method, tk_stack_id stack)
{
	TK_PUSH(builder->calls, {method, stack});
	builder->open_calls[method]++;
}

static uint32_t pop_call(struct builder *builder)
{
	uint32_t method = builder->calls.items[--builder->calls.count].method;
	builder->open_calls[method]--;
	return method;
}

static tk_stack_id current_stack(const struct builder *builder)
{
	size_t depth = builder->calls.count;
	return depth ? builder->calls.items[depth - 1].stack : TK_NO_STACK;
}

static void enter(struct builder *builder, uint32_t method)
{
	push_call(builder, method,
		  tk_stacks_intern(&builder->profile->stacks, current_stack(builder),
				   builder->trace->methods.items[method].frame));
}

// Also ends the calls above the method, whose own exits are missing. False if it is not open.
static bool leave(struct builder *builder, uint32_t method)
{
	if (!builder->open_calls[method])
		return false;
	while (builder->calls.count && pop_call(builder) != method)
		continue;
	return true;
}

static void leave_all(struct builder *builder)
{
	while (builder->calls.count)
		pop_call(builder);
}

// Tracing starts in the middle of a program, so an exit from an empty stack shows a call that had
// been open from the start.
static void enter_earlier_calls(struct builder *builder, const struct tk_art_thread *thread)
{
	TK_ARRAY(uint32_t) earlier = {0}; // Innermost first.
	for (size_t i = 0; i < thread->events.count; i++) {
		const struct tk_art_event *event = &thread->events.items[i];
		if (!event->is_exit)
			push_call(builder, event->method, TK_NO_STACK);
		else if (!leave(builder, event->method) && !builder->calls.count)
			TK_PUSH(earlier, event->method);
	}
	leave_all(builder);
	while (earlier.count)
		enter(builder, earlier.items[--earlier.count]);
	free(earlier.items);
}

// 0 for a clock that went back. One that wrapped is still right.
static int64_t elapsed_ns(uint32_t from_us, uint32_t to_us)
{
	uint32_t us = to_us - from_us;
	return us > INT32_MAX ? 0 : (int64_t)us * NS_PER_US;
}

static void add_sample(struct builder *builder, struct tk_sample sample, int64_t weight_ns)
{
	if (!weight_ns)
		return;
	struct tk_samples *samples = &builder->thread->samples;
	tk_samples_set_value(samples, tk_samples_add(samples, sample), 0, (double)weight_ns);
}

static bool ends_in_wait(const struct tk_profile *profile, tk_stack_id stack)
{
	return tk_android_method_waits(
		tk_string(profile, tk_func(profile, tk_stack_frame(profile, stack)->func)->name));
}

static void add_stretch(struct builder *builder, int64_t wall_ns, int64_t cpu_ns)
{
	if (!wall_ns && !cpu_ns)
		return;
	struct tk_profile *profile = builder->profile;
	// Without a duration it would pass for one tick of a sampling timer.
	struct tk_sample sample = {builder->now_ns, TK_MAX(wall_ns, (int64_t)1),
				   current_stack(builder), TK_RUNNING};
	if (builder->trace->clock == TK_ART_CLOCK_CPU)
		sample.start_ns = sample.duration_ns = 0;
	if (!builder->calls.count)
		sample.stack =
			tk_stacks_intern(&profile->stacks, TK_NO_STACK,
					 tk_profile_synthetic_frame(profile, TOP_LEVEL_NAME));
	if (builder->trace->clock == TK_ART_CLOCK_WALL && ends_in_wait(profile, sample.stack))
		cpu_ns = 0;
	add_sample(builder, sample, cpu_ns);

	int64_t wait_ns = wall_ns - cpu_ns - builder->cpu_lead_ns;
	builder->cpu_lead_ns = TK_MAX(-wait_ns, (int64_t)0);
	if (wait_ns > 0) {
		sample.state = builder->calls.count ? tk_android_wait_state(&builder->waits,
									    profile, sample.stack)
						    : TK_IDLE;
		add_sample(builder, sample, wait_ns);
	}
	builder->now_ns += wall_ns;
}

// The trace does not say whether the thread ran, waited or ended after its last event, so that time
// counts nowhere. A marker shows where the thread was left.
static void mark_last_stack(struct builder *builder)
{
	struct tk_profile *profile = builder->profile;
	tk_stack_id stack = current_stack(builder);
	if (stack.i == TK_NONE || profile->timeless || profile->incomplete ||
	    builder->trace->elapsed_ns <= builder->now_ns)
		return;
	TK_PUSH(builder->thread->markers,
		{.start_ns = builder->now_ns,
		 .end_ns = builder->trace->elapsed_ns,
		 .name = tk_intern(profile, LAST_STACK_NAME),
		 .text = tk_func(profile, tk_stack_frame(profile, stack)->func)->name,
		 .stack = stack,
		 .category = TK_NO_CATEGORY});
}

static void replay(struct builder *builder, const struct tk_art_thread *thread)
{
	if (!thread->events.count)
		return;
	enter_earlier_calls(builder, thread);
	const struct tk_art_event *last = thread->events.items;
	builder->now_ns = (int64_t)last->wall_us * NS_PER_US;
	builder->cpu_lead_ns = 0;
	for (size_t i = 0; i < thread->events.count; i++) {
		const struct tk_art_event *event = &thread->events.items[i];
		add_stretch(builder, elapsed_ns(last->wall_us, event->wall_us),
			    elapsed_ns(last->cpu_us, event->cpu_us));
		if (event->is_exit)
			builder->stray_exits += !leave(builder, event->method);
		else
			enter(builder, event->method);
		last = event;
	}
	mark_last_stack(builder);
	leave_all(builder);
}

static void add_thread(struct builder *builder, struct tk_art_thread *thread, bool is_main)
{
	struct tk_profile *profile = builder->profile;
	uint32_t index = tk_profile_add_thread(profile, 0, thread->id,
					       thread->name.i ? tk_string(profile, thread->name)
							      : "(unnamed)");
	builder->thread = &profile->threads.items[index];
	builder->thread->main = is_main;
	replay(builder, thread);
	TK_CLEAR(thread->events);
}

static void name_unknown_methods(struct tk_art_trace *trace, struct tk_profile *profile)
{
	for (size_t i = 0; i < trace->methods.count; i++) {
		struct tk_art_method *method = &trace->methods.items[i];
		if (method->frame.i == TK_NONE)
			method->frame = tk_frames_intern(
				&profile->frames, tk_frame_of(tk_profile_unnamed_func(
							  profile, TK_NO_LIBRARY, method->id)));
	}
}

void tk_art_build(struct tk_art_trace *trace, struct tk_profile *profile)
{
	profile->timeless = trace->clock == TK_ART_CLOCK_CPU;
	profile->duration_ns = profile->timeless ? 0 : trace->elapsed_ns;
	tk_profile_add_value(profile, "time", "nanoseconds", 1);
	tk_profile_add_process(profile, trace->pid, "ART");
	name_unknown_methods(trace, profile);

	struct builder builder = {trace, profile,
				  .open_calls = TK_NEW(uint32_t, trace->methods.count)};
	tk_string_id main_name = tk_intern(profile, "main");
	for (int is_main = 1; is_main >= 0; is_main--)
		for (size_t i = 0; i < trace->threads.count; i++)
			if ((trace->threads.items[i].name.i == main_name.i) == is_main)
				add_thread(&builder, &trace->threads.items[i], is_main);

	if (trace->clock == TK_ART_CLOCK_WALL)
		tk_profile_warn(profile, "the trace has no CPU clock, so only the time in methods "
					 "such as Object.wait is known to be waiting; the rest is "
					 "shown as running");
	if (builder.stray_exits)
		tk_profile_warn(profile,
				"exits from methods that were not entered are left out: %zu",
				builder.stray_exits);
	tk_android_waits_release(&builder.waits);
	free(builder.calls.items);
	free(builder.open_calls);
}
