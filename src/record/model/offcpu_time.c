// Shares out the time between each two readings of a thread.
#include "record/model/offcpu_time.h"

#include <string.h>

#include "base/search.h"
#include "process/clock.h"

// How far the counts may be off, for a thread that is not waiting and for one that is.
#define RUNNING_SLACK_NS (10 * TK_MS)
#define WAITING_SLACK_NS (200 * TK_US)
// A brief wait that was seen also stands for unseen ones this far before and after it. Where
// readings are rare, the distance is this many of the gaps between them.
#define NEARBY_NS (100 * TK_MS)
#define NEARBY_WINDOWS 16
// Scattered time is gathered into samples of at most this length, across gaps no longer than this.
#define LONGEST_SCATTER_NS (10 * TK_MS)
#define SMALL_GAP_NS (100 * TK_US)
// A shorter call has not slept.
#define SHORTEST_SLEEP_NS (20 * TK_US)

// The time from one reading to the next.
struct window {
	struct tk_offcpu_time *offcpu;
	const struct tk_reading *from;
	const struct tk_reading *to;
	size_t first_call;   // The first that ends after `from`.
	size_t next_brief;   // The first brief wait from `to` on, or the count of readings.
	size_t latest[2];    // One past the newest sample of time asleep, and of time ready.
	tk_stack_id woke_in; // A wait that ended in the window; may be none.
};

static bool is_waiting(const struct tk_reading *reading)
{
	return reading->wait.i != TK_NONE;
}

static bool same_wait(const struct tk_reading *a, const struct tk_reading *b)
{
	return is_waiting(a) && a->wait.i == b->wait.i && a->timeslices == b->timeslices;
}

void tk_offcpu_time_open(struct tk_offcpu_time *offcpu, int64_t start_ns)
{
	struct tk_reading start = {.time_ns = start_ns, .wait = TK_NO_STACK, .ran = TK_NO_STACK};
	*offcpu = (struct tk_offcpu_time){.balanced_ns = start_ns, .brief = start};
	TK_PUSH(offcpu->readings, start);
}

void tk_offcpu_time_release(struct tk_offcpu_time *offcpu)
{
	TK_CLEAR(offcpu->readings);
	TK_CLEAR(offcpu->calls);
	TK_CLEAR(offcpu->samples);
	TK_CLEAR(offcpu->spans);
}

void tk_offcpu_time_add(struct tk_offcpu_time *offcpu, struct tk_reading reading)
{
	struct tk_reading *last = tk_offcpu_time_last(offcpu);
	if (reading.time_ns <= last->time_ns)
		return;
	reading.queued_ns =
		reading.stayed_runnable ? TK_MAX(reading.asleep_ns - last->asleep_ns, 0) : 0;
	reading.asleep_ns -= reading.queued_ns;
	offcpu->sleeps_explained += is_waiting(&reading) && !same_wait(last, &reading);
	if (offcpu->readings.count > 1 && same_wait(last - 1, last) && same_wait(last, &reading))
		*last = reading;
	else
		TK_PUSH(offcpu->readings, reading);
}

void tk_offcpu_time_add_calls(struct tk_offcpu_time *offcpu, struct tk_timed_calls calls)
{
	size_t count = offcpu->calls.count, at = count;
	while (at && offcpu->calls.items[at - 1].start_ns >= calls.end_ns)
		at--;
	if (at && offcpu->calls.items[at - 1].end_ns > calls.start_ns)
		return;
	TK_PUSH(offcpu->calls, calls);
	struct tk_timed_calls *place = &offcpu->calls.items[at];
	memmove(place + 1, place, (count - at) * sizeof *place);
	*place = calls;
}

static bool joins(const struct tk_weighed_sample *earlier, const struct tk_weighed_sample *later)
{
	const struct tk_sample *a = &earlier->sample, *b = &later->sample;
	int64_t gap_ns = b->start_ns - (a->start_ns + a->duration_ns);
	int64_t span_ns = b->start_ns + b->duration_ns - a->start_ns;
	int64_t holes_ns = span_ns - earlier->weight_ns - later->weight_ns;
	if (a->stack.i != b->stack.i || a->state != b->state || gap_ns < 0 || gap_ns > SMALL_GAP_NS)
		return false;
	return holes_ns <= SMALL_GAP_NS || span_ns <= LONGEST_SCATTER_NS;
}

static void emit(struct window *window, struct tk_sample sample, int64_t weight_ns)
{
	struct tk_offcpu_time *offcpu = window->offcpu;
	if (weight_ns <= 0)
		return;
	struct tk_weighed_sample added = {sample, weight_ns};
	size_t *latest = &window->latest[sample.state == TK_READY];
	if (*latest && joins(&offcpu->samples.items[*latest - 1], &added)) {
		struct tk_weighed_sample *last = &offcpu->samples.items[*latest - 1];
		last->sample.duration_ns =
			sample.start_ns + sample.duration_ns - last->sample.start_ns;
		last->weight_ns += weight_ns;
		return;
	}
	TK_PUSH(offcpu->samples, added);
	*latest = offcpu->samples.count;
}

static int64_t uncharged_ns(const struct window *window)
{
	return window->to->asleep_ns - window->offcpu->asleep_charged_ns;
}

static void charge_sleep(struct window *window, struct tk_sample sample, int64_t weight_ns)
{
	weight_ns = TK_MAX(weight_ns, INT64_C(0));
	emit(window, sample, weight_ns);
	window->offcpu->asleep_charged_ns += weight_ns;
}

static struct tk_sample wait_sample(tk_stack_id stack, bool idle, int64_t start_ns, int64_t end_ns)
{
	return (struct tk_sample){start_ns, end_ns - start_ns, stack, idle ? TK_IDLE : TK_BLOCKED};
}

static int64_t share(int64_t amount_ns, int64_t part, int64_t whole)
{
	return (int64_t)((double)amount_ns * (double)part / (double)whole) / TK_US * TK_US;
}

// The part of `calls` that lies in the window.
static struct tk_timed_calls clip(const struct window *window, struct tk_timed_calls calls)
{
	int64_t start_ns = TK_MAX(calls.start_ns, window->from->time_ns);
	int64_t end_ns = TK_MIN(calls.end_ns, window->to->time_ns);
	calls.inside_ns =
		calls.count == 1 || end_ns == start_ns
			? end_ns - start_ns
			: share(calls.inside_ns, end_ns - start_ns, calls.end_ns - calls.start_ns);
	// A signal handler that has interrupted the call, or jumped out of it, waits elsewhere.
	const struct tk_reading *to = window->to;
	if (is_waiting(to) && !to->polls && calls.count == 1 &&
	    calls.start_ns < to->time_ns - TK_MS && calls.end_ns > to->time_ns &&
	    (!is_waiting(window->from) || !window->from->polls))
		calls.inside_ns = 0;
	calls.start_ns = start_ns;
	calls.end_ns = end_ns;
	return calls;
}

// NULL past the last that starts before the window's end.
static const struct tk_timed_calls *call_in(const struct window *window, size_t at)
{
	const struct tk_offcpu_time *offcpu = window->offcpu;
	bool starts =
		at < offcpu->calls.count && offcpu->calls.items[at].start_ns < window->to->time_ns;
	return starts ? &offcpu->calls.items[at] : NULL;
}

#define FOR_EACH_CALL(window, calls)                                                            \
	for (const struct tk_timed_calls *calls = call_in(window, (window)->first_call); calls; \
	     calls = call_in(window, (size_t)(calls - (window)->offcpu->calls.items) + 1))

// Whether the reading saw a wait that the agent has not timed.
static bool saw_untimed_wait(const struct tk_offcpu_time *offcpu, const struct tk_reading *reading)
{
	if (!is_waiting(reading) || !reading->polls)
		return is_waiting(reading);
	size_t low = TK_LOWER_BOUND(i, offcpu->calls.count,
				    offcpu->calls.items[i].start_ns <= reading->time_ns);
	// A reading is timed after it is taken, by when the call may have returned.
	return !low || offcpu->calls.items[low - 1].end_ns < reading->time_ns - TK_MS;
}

static bool is_brief(const struct tk_offcpu_time *offcpu, const struct tk_reading *reading)
{
	return reading > offcpu->readings.items && reading < tk_offcpu_time_last(offcpu) &&
	       !same_wait(reading - 1, reading) && !same_wait(reading, reading + 1) &&
	       !reading->idle && saw_untimed_wait(offcpu, reading);
}

static const struct tk_reading *nearest_brief_wait(struct window *window)
{
	struct tk_offcpu_time *offcpu = window->offcpu;
	const struct tk_reading *readings = offcpu->readings.items;
	window->next_brief = TK_MAX(window->next_brief, (size_t)(window->to - readings));
	while (window->next_brief < offcpu->readings.count &&
	       !is_brief(offcpu, &readings[window->next_brief]))
		window->next_brief++;

	int64_t back_ns = is_waiting(&offcpu->brief) ? window->from->time_ns - offcpu->brief.time_ns
						     : INT64_MAX;
	int64_t ahead_ns = window->next_brief < offcpu->readings.count
				   ? readings[window->next_brief].time_ns - window->to->time_ns
				   : INT64_MAX;
	int64_t length_ns = window->to->time_ns - window->from->time_ns;
	if (TK_MIN(back_ns, ahead_ns) > TK_MAX(NEARBY_NS, NEARBY_WINDOWS * length_ns))
		return NULL;
	return back_ns <= ahead_ns ? &offcpu->brief : &readings[window->next_brief];
}

// How much of a call that has been clipped came after it was woken.
static int64_t after_waking_ns(struct tk_timed_calls part)
{
	int64_t late_ns = part.woken_ns ? part.end_ns - TK_MAX(part.woken_ns, part.start_ns) : 0;
	return TK_MIN(TK_MAX(late_ns, INT64_C(0)), part.inside_ns);
}

// A call's time includes some on the CPU, and some ready after waking. If the thread also waits
// elsewhere, the calls must not take that much from those waits. With `only_after`, its one other
// wait began after the last call, and can have no more time than has passed since.
static void charge_calls(struct window *window, bool waits_elsewhere, bool only_after)
{
	int64_t inside_ns = 0, late_ns = 0, wakings = 0, last_end_ns = 0;
	int64_t all_ready_ns = window->to->ready_ns - window->from->ready_ns;
	FOR_EACH_CALL(window, calls)
	{
		inside_ns += clip(window, *calls).inside_ns;
		late_ns += after_waking_ns(clip(window, *calls));
		last_end_ns = clip(window, *calls).end_ns;
		if (calls->end_ns > window->to->time_ns)
			continue;
		wakings += TK_MIN(calls->inside_ns / SHORTEST_SLEEP_NS, (int64_t)calls->count);
		if (calls->inside_ns >= all_ready_ns / 2)
			window->woke_in = calls->stack;
	}
	window->offcpu->sleeps_explained += (uint64_t)wakings;
	int64_t timeslices = (int64_t)(window->to->timeslices - window->from->timeslices);
	int64_t ready_ns = waits_elsewhere && timeslices > 0
				   ? share(all_ready_ns, TK_MIN(wakings, timeslices), timeslices)
				   : 0;
	if (waits_elsewhere)
		ready_ns = TK_MAX(ready_ns, TK_MIN(late_ns, all_ready_ns));
	if (only_after) {
		int64_t least_ns = uncharged_ns(window) - (window->to->time_ns - last_end_ns);
		ready_ns = TK_MIN(ready_ns, TK_MAX(inside_ns - least_ns, INT64_C(0)));
	}
	int64_t amount_ns = TK_MIN(uncharged_ns(window), inside_ns - ready_ns);
	// What was not sleep comes first out of the time after a known wake.
	int64_t cut_ns = TK_MIN(late_ns, inside_ns - amount_ns);
	inside_ns -= cut_ns;
	FOR_EACH_CALL(window, calls)
	{
		struct tk_timed_calls part = clip(window, *calls);
		int64_t own_late_ns = after_waking_ns(part);
		int64_t own_cut_ns = own_late_ns ? share(cut_ns, own_late_ns, late_ns) : 0;
		part.inside_ns -= own_cut_ns;
		cut_ns -= own_cut_ns;
		late_ns -= own_late_ns;
		if (amount_ns <= 0 || part.inside_ns <= 0 || inside_ns <= 0)
			continue;
		int64_t weight_ns = share(amount_ns, part.inside_ns, inside_ns);
		charge_sleep(window, wait_sample(part.stack, part.idle, part.start_ns, part.end_ns),
			     weight_ns);
		amount_ns -= weight_ns;
		inside_ns -= part.inside_ns;
	}
}

// Narrows the sample of a wait that `reading` saw, to keep it clear of the timed calls. They have
// objects of their own. It stays at least `least_ns` long.
static struct tk_sample narrow(const struct window *window, const struct tk_reading *reading,
			       struct tk_sample sample, int64_t least_ns)
{
	int64_t start_ns = sample.start_ns, end_ns = start_ns + sample.duration_ns;
	int64_t spare_ns = TK_MAX(sample.duration_ns - least_ns, INT64_C(0));
	int64_t from_ns = TK_MAX(start_ns, reading->seen.timed_since_ns), to_ns = end_ns;
	FOR_EACH_CALL(window, calls)
	{
		from_ns = TK_MAX(from_ns, calls->end_ns);
		to_ns = TK_MIN(to_ns, calls->start_ns);
	}
	if (reading == window->to)
		start_ns = TK_MIN(from_ns, start_ns + spare_ns);
	else
		end_ns = TK_MAX(to_ns, end_ns - spare_ns);
	sample.start_ns = start_ns;
	sample.duration_ns = end_ns - start_ns;
	return sample;
}

// Notes that the time of a sample went to the wait that `reading` saw.
static void add_span(struct window *window, const struct tk_reading *reading,
		     struct tk_sample sample)
{
	sample = narrow(window, reading, sample, 0);
	int64_t start_ns = sample.start_ns, end_ns = start_ns + sample.duration_ns;
	const struct tk_reading *from = window->from, *to = window->to;
	bool is_scattered =
		to->timeslices - from->timeslices > 1 || (reading != from && reading != to);
	if (reading->seen.target.rule != TK_NO_TARGET)
		TK_PUSH(window->offcpu->spans, {reading->seen, reading->timeslices, start_ns,
						end_ns, from->time_ns, to->time_ns, is_scattered});
}

// The waits at the window's two ends get the time next to them.
static void charge_seen_waits(struct window *window, bool first, bool second)
{
	const struct tk_reading *from = window->from, *to = window->to;
	int64_t length_ns = to->time_ns - from->time_ns;
	int64_t amount_ns = TK_MIN(uncharged_ns(window), length_ns);
	// The wake that ended the first wait lies in this window, even if none of its time does.
	if (amount_ns <= 0 && first)
		add_span(window, from, (struct tk_sample){from->time_ns});
	if (amount_ns <= 0 || (!first && !second))
		return;
	int64_t first_ns = !second ? amount_ns : !first ? 0 : share(amount_ns, 1, 2);
	int64_t second_ns = amount_ns - first_ns;

	// If it woke more than once, it is not known where in the window the time lies.
	bool scattered = to->timeslices - from->timeslices > 1 && !from->idle && !to->idle;
	int64_t middle_ns = from->time_ns + share(length_ns, first_ns, amount_ns);
	struct tk_sample before = wait_sample(from->wait, from->idle, from->time_ns,
					      scattered ? middle_ns : from->time_ns + first_ns);
	struct tk_sample after = wait_sample(
		to->wait, to->idle, scattered ? middle_ns : to->time_ns - second_ns, to->time_ns);
	charge_sleep(window, narrow(window, from, before, first_ns), first_ns);
	charge_sleep(window, narrow(window, to, after, second_ns), second_ns);
	if (first)
		add_span(window, from, before);
	if (second)
		add_span(window, to, after);
}

static tk_stack_id running_stack(const struct window *window)
{
	return window->to->ran.i != TK_NONE ? window->to->ran : window->offcpu->unsampled;
}

// A thread that never slept has lost the time to interrupts or a hypervisor, while it wanted a CPU.
static void charge_rest(struct window *window, const struct tk_reading *brief, int64_t slack_ns)
{
	struct tk_offcpu_time *offcpu = window->offcpu;
	const struct tk_reading *to = window->to;
	int64_t amount_ns = uncharged_ns(window);
	int64_t start_ns = TK_MAX(TK_MIN(offcpu->balanced_ns, to->time_ns - amount_ns), INT64_C(0));
	bool may_have_slept = start_ns < offcpu->missed_until_ns;
	struct tk_sample sample = wait_sample(offcpu->unsampled, false, start_ns, to->time_ns);

	if (brief && may_have_slept && to->timeslices != window->from->timeslices) {
		sample.stack = brief->wait;
		if (amount_ns > 0 && !brief->seen.timed_since_ns)
			add_span(window, brief, sample);
	} else if (amount_ns <= slack_ns) {
		if (amount_ns <= WAITING_SLACK_NS)
			offcpu->balanced_ns = to->time_ns;
		return;
	} else if (!may_have_slept) {
		sample.stack = running_stack(window);
		sample.state = TK_READY;
	}
	charge_sleep(window, sample, amount_ns);
	offcpu->balanced_ns = to->time_ns;
}

// The kernel counts ready time when it is over, so it may reach back beyond the window.
static void charge_ready(struct window *window)
{
	struct tk_offcpu_time *offcpu = window->offcpu;
	const struct tk_reading *from = window->from, *to = window->to;
	// Time that was wrongly taken for sleep, and is written already, cannot be charged twice.
	int64_t amount_ns =
		to->ready_ns - offcpu->ready_charged_ns + TK_MIN(uncharged_ns(window), INT64_C(0));
	if (amount_ns <= 0)
		return;
	int64_t start_ns = TK_MAX(TK_MIN(from->time_ns, to->time_ns - amount_ns), INT64_C(0));
	tk_stack_id stack = window->woke_in.i != TK_NONE ? window->woke_in : running_stack(window);
	emit(window, (struct tk_sample){start_ns, to->time_ns - start_ns, stack, TK_READY},
	     amount_ns);
	offcpu->ready_charged_ns += amount_ns;
}

static void settle_window(struct window *window, int64_t slack_ns)
{
	struct tk_offcpu_time *offcpu = window->offcpu;
	const struct tk_reading *from = window->from, *to = window->to;
	while (window->first_call < offcpu->calls.count &&
	       offcpu->calls.items[window->first_call].end_ns <= from->time_ns)
		window->first_call++;
	if (is_brief(offcpu, from))
		offcpu->brief = *from;

	bool first = saw_untimed_wait(offcpu, from), second = saw_untimed_wait(offcpu, to);
	const struct tk_reading *brief = nearest_brief_wait(window);
	// A thread that is woken keeps the stack of its wait until it gets a CPU.
	if (first)
		window->woke_in = from->wait;
	charge_calls(window, first || second || brief, second && !first && !brief);
	// If the recorder was held up between two readings, their stacks say nothing of that time.
	bool blind = to->after_stall && to->timeslices - from->timeslices + (first && second) > 1;
	if (blind) {
		offcpu->missed_until_ns = TK_MAX(offcpu->missed_until_ns, to->time_ns);
		offcpu->blind_ns += TK_MAX(uncharged_ns(window) - RUNNING_SLACK_NS, INT64_C(0));
	} else {
		charge_seen_waits(window, first, second);
	}
	charge_rest(window, blind ? NULL : brief, slack_ns);
	charge_ready(window);
	if (to->timeslices != from->timeslices)
		window->woke_in = TK_NO_STACK;
}

// Puts a reading at `time_ns` into a wait that spans it.
static void split_wait(struct tk_offcpu_time *offcpu, int64_t time_ns)
{
	size_t at = offcpu->readings.count - 1;
	while (at && offcpu->readings.items[at - 1].time_ns > time_ns)
		at--;
	struct tk_reading reading = offcpu->readings.items[at];
	if (!at || reading.time_ns <= time_ns ||
	    !same_wait(&offcpu->readings.items[at - 1], &reading))
		return;
	TK_PUSH(offcpu->readings, reading);
	struct tk_reading *place = &offcpu->readings.items[at];
	memmove(place + 1, place, (offcpu->readings.count - 1 - at) * sizeof *place);
	place->asleep_ns =
		TK_MIN(place[-1].asleep_ns + (time_ns - place[-1].time_ns), place->asleep_ns);
	place->time_ns = time_ns;
}

#define DROP_FIRST(array, dropped)                                        \
	do {                                                              \
		(array).count -= (dropped);                               \
		if (dropped)                                              \
			memmove((array).items, (array).items + (dropped), \
				(array).count * sizeof *(array).items);   \
	} while (0)

// How much of the time that seems asleep at `reading` may be a wait for a CPU. The kernel adds such
// a wait to its count only when the thread gets the CPU.
static int64_t slack_at(const struct tk_offcpu_time *offcpu, const struct tk_reading *reading)
{
	if (is_waiting(reading))
		return WAITING_SLACK_NS;
	const struct tk_reading *next = reading, *last = tk_offcpu_time_last(offcpu);
	while (next < last && next->timeslices == reading->timeslices)
		next++;
	return TK_MAX(RUNNING_SLACK_NS, next->ready_ns - reading->ready_ns);
}

static void settle(struct tk_offcpu_time *offcpu, int64_t until_ns, bool closing)
{
	struct tk_reading *readings = offcpu->readings.items, *last = tk_offcpu_time_last(offcpu);
	for (struct tk_reading *reading = last; reading > readings; reading--)
		reading[-1].asleep_ns = TK_MIN(reading[-1].asleep_ns, reading->asleep_ns);
	if (offcpu->sleeps > offcpu->sleeps_explained)
		offcpu->missed_until_ns = last->time_ns;
	offcpu->sleeps_explained = offcpu->sleeps;

	struct window window = {.offcpu = offcpu, .from = readings, .woke_in = TK_NO_STACK};
	for (; window.from < last && window.from[1].time_ns <= until_ns; window.from++) {
		window.to = window.from + 1;
		settle_window(&window,
			      closing && window.to == last ? 0 : slack_at(offcpu, window.to));
	}
	DROP_FIRST(offcpu->readings, (size_t)(window.from - readings));
	DROP_FIRST(offcpu->calls, window.first_call);
}

void tk_offcpu_time_settle(struct tk_offcpu_time *offcpu, int64_t until_ns)
{
	split_wait(offcpu, until_ns);
	settle(offcpu, until_ns, false);
}

// The time from being woken to running, in the calls that ended after `since_ns`. The kernel counts
// it only when it is over, so a reading of that time does not have it.
static int64_t waking_since_ns(const struct tk_offcpu_time *offcpu, int64_t since_ns)
{
	int64_t sum_ns = 0;
	for (size_t i = offcpu->calls.count; i-- && offcpu->calls.items[i].end_ns > since_ns;)
		sum_ns += after_waking_ns(offcpu->calls.items[i]);
	return sum_ns / TK_US * TK_US;
}

void tk_offcpu_time_close(struct tk_offcpu_time *offcpu, int64_t end_ns, int64_t off_cpu_ns,
			  struct tk_stall stall)
{
	split_wait(offcpu, end_ns - TK_US);
	// Time asleep never falls, so a reading after the end limits it.
	int64_t most_asleep_ns = INT64_MAX / 2;
	for (; offcpu->readings.count > 1 && tk_offcpu_time_last(offcpu)->time_ns >= end_ns;
	     offcpu->readings.count--)
		most_asleep_ns = TK_MIN(most_asleep_ns, tk_offcpu_time_last(offcpu)->asleep_ns);
	struct tk_reading end = *tk_offcpu_time_last(offcpu);
	int64_t uncounted_ns = TK_MAX(end.queued_ns, waking_since_ns(offcpu, end.time_ns));
	end.after_stall = tk_stall_fills(stall, end.time_ns, end_ns);
	end.time_ns = TK_MAX(end_ns, end.time_ns);
	end.ready_ns = TK_MAX(end.ready_ns + uncounted_ns, off_cpu_ns - most_asleep_ns);
	end.ready_ns = TK_MIN(TK_MAX(end.ready_ns, offcpu->least_ready_ns), off_cpu_ns);
	end.asleep_ns = off_cpu_ns - end.ready_ns;
	end.timeslices += 1 + (end.after_stall && offcpu->sleeps > offcpu->sleeps_explained);
	end.wait = TK_NO_STACK;
	end.seen = (struct tk_seen_wait){0};
	TK_PUSH(offcpu->readings, end);
	settle(offcpu, end.time_ns, true);
}
