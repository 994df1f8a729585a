// Shares out the time between each two looks at a thread.
#include "record/model/offcpu_time.h"

#include <string.h>

#include "process/clock.h"

// How far the counts may be off, for a thread that is not waiting and for one that is.
#define RUNNING_SLACK_NS (10 * TK_MS)
#define WAITING_SLACK_NS (200 * TK_US)
// A brief wait that was seen stands for those like it that were not, this far around, or where
// looks are rare, for this many.
#define NEARBY_NS (100 * TK_MS)
#define NEARBY_WINDOWS 16
// Scattered time is gathered into samples of at most this length, across gaps no longer than this.
#define LONGEST_SCATTER_NS (10 * TK_MS)
#define SMALL_GAP_NS (100 * TK_US)
// A shorter call has not slept.
#define SHORTEST_SLEEP_NS (20 * TK_US)

// The time from one look to the next.
struct window {
	struct tk_offcpu_time *account;
	const struct tk_reading *from;
	const struct tk_reading *to;
	size_t first_call;   // The first that ends after `from`.
	size_t next_brief;   // The first brief wait from `to` on, or the count of looks.
	size_t latest[2];    // One past the newest sample of time asleep, and of time ready.
	tk_stack_id woke_in; // A wait that ended in the window; may be none.
};

static bool is_waiting(const struct tk_reading *look)
{
	return look->wait.i != TK_NONE;
}

static bool same_wait(const struct tk_reading *a, const struct tk_reading *b)
{
	return is_waiting(a) && a->wait.i == b->wait.i && a->turns == b->turns;
}

void tk_offcpu_time_open(struct tk_offcpu_time *account, int64_t start_ns)
{
	struct tk_reading start = {.time_ns = start_ns, .wait = TK_NO_STACK, .ran = TK_NO_STACK};
	*account = (struct tk_offcpu_time){.square_ns = start_ns, .brief = start};
	TK_PUSH(account->looks, start);
}

void tk_offcpu_time_release(struct tk_offcpu_time *account)
{
	TK_CLEAR(account->looks);
	TK_CLEAR(account->calls);
	TK_CLEAR(account->samples);
}

void tk_offcpu_time_add(struct tk_offcpu_time *account, struct tk_reading look)
{
	struct tk_reading *last = tk_offcpu_time_last(account);
	if (look.time_ns <= last->time_ns)
		return;
	look.queued_ns = look.stayed_runnable ? TK_MAX(look.asleep_ns - last->asleep_ns, 0) : 0;
	look.asleep_ns -= look.queued_ns;
	account->sleeps_explained += is_waiting(&look) && !same_wait(last, &look);
	if (account->looks.count > 1 && same_wait(last - 1, last) && same_wait(last, &look))
		*last = look;
	else
		TK_PUSH(account->looks, look);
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
	struct tk_offcpu_time *account = window->account;
	if (weight_ns <= 0)
		return;
	struct tk_weighed_sample added = {sample, weight_ns};
	size_t *latest = &window->latest[sample.state == TK_READY];
	if (*latest && joins(&account->samples.items[*latest - 1], &added)) {
		struct tk_weighed_sample *last = &account->samples.items[*latest - 1];
		last->sample.duration_ns =
			sample.start_ns + sample.duration_ns - last->sample.start_ns;
		last->weight_ns += weight_ns;
		return;
	}
	TK_PUSH(account->samples, added);
	*latest = account->samples.count;
}

static int64_t owed_ns(const struct window *window)
{
	return window->to->asleep_ns - window->account->asleep_paid_ns;
}

static void pay(struct window *window, struct tk_sample sample, int64_t weight_ns)
{
	weight_ns = TK_MAX(weight_ns, INT64_C(0));
	emit(window, sample, weight_ns);
	window->account->asleep_paid_ns += weight_ns;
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
	const struct tk_offcpu_time *account = window->account;
	bool starts = at < account->calls.count &&
		      account->calls.items[at].start_ns < window->to->time_ns;
	return starts ? &account->calls.items[at] : NULL;
}

#define FOR_EACH_CALL(window, calls)                                                            \
	for (const struct tk_timed_calls *calls = call_in(window, (window)->first_call); calls; \
	     calls = call_in(window, (size_t)(calls - (window)->account->calls.items) + 1))

// Whether the look saw a wait that the agent has not timed.
static bool is_witness(const struct tk_offcpu_time *account, const struct tk_reading *look)
{
	if (!is_waiting(look) || !look->polls)
		return is_waiting(look);
	size_t low = 0;
	for (size_t high = account->calls.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (account->calls.items[middle].start_ns <= look->time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	// A look's time is read after the look, by when the call may have returned.
	return !low || account->calls.items[low - 1].end_ns < look->time_ns - TK_MS;
}

static bool is_brief(const struct tk_offcpu_time *account, const struct tk_reading *look)
{
	return look > account->looks.items && look < tk_offcpu_time_last(account) &&
	       !same_wait(look - 1, look) && !same_wait(look, look + 1) && !look->idle &&
	       is_witness(account, look);
}

static const struct tk_reading *nearest_brief_wait(struct window *window)
{
	struct tk_offcpu_time *account = window->account;
	const struct tk_reading *looks = account->looks.items;
	window->next_brief = TK_MAX(window->next_brief, (size_t)(window->to - looks));
	while (window->next_brief < account->looks.count &&
	       !is_brief(account, &looks[window->next_brief]))
		window->next_brief++;

	int64_t back_ns = is_waiting(&account->brief)
				  ? window->from->time_ns - account->brief.time_ns
				  : INT64_MAX;
	int64_t ahead_ns = window->next_brief < account->looks.count
				   ? looks[window->next_brief].time_ns - window->to->time_ns
				   : INT64_MAX;
	int64_t length_ns = window->to->time_ns - window->from->time_ns;
	if (TK_MIN(back_ns, ahead_ns) > TK_MAX(NEARBY_NS, NEARBY_WINDOWS * length_ns))
		return NULL;
	return back_ns <= ahead_ns ? &account->brief : &looks[window->next_brief];
}

// A call's time includes some on the CPU, and some ready after waking. If the thread also waits
// elsewhere, the calls must not take that much from those waits.
static void pay_calls(struct window *window, bool waits_elsewhere)
{
	int64_t inside_ns = 0, wakings = 0;
	int64_t all_ready_ns = window->to->ready_ns - window->from->ready_ns;
	FOR_EACH_CALL(window, calls)
	{
		inside_ns += clip(window, *calls).inside_ns;
		if (calls->end_ns > window->to->time_ns)
			continue;
		wakings += TK_MIN(calls->inside_ns / SHORTEST_SLEEP_NS, (int64_t)calls->count);
		if (calls->inside_ns >= all_ready_ns / 2)
			window->woke_in = calls->stack;
	}
	window->account->sleeps_explained += (uint64_t)wakings;
	int64_t turns = (int64_t)(window->to->turns - window->from->turns);
	int64_t ready_ns = waits_elsewhere && turns > 0
				   ? share(all_ready_ns, TK_MIN(wakings, turns), turns)
				   : 0;
	int64_t amount_ns = TK_MIN(owed_ns(window), inside_ns - ready_ns);
	FOR_EACH_CALL(window, calls)
	{
		struct tk_timed_calls part = clip(window, *calls);
		if (amount_ns <= 0 || !part.inside_ns)
			continue;
		int64_t weight_ns = share(amount_ns, part.inside_ns, inside_ns);
		pay(window, wait_sample(part.stack, part.idle, part.start_ns, part.end_ns),
		    weight_ns);
		amount_ns -= weight_ns;
		inside_ns -= part.inside_ns;
	}
}

// The waits at the window's two ends get the time next to them.
static void pay_witnesses(struct window *window, bool first, bool second)
{
	const struct tk_reading *from = window->from, *to = window->to;
	int64_t length_ns = to->time_ns - from->time_ns;
	int64_t amount_ns = TK_MIN(owed_ns(window), length_ns);
	if (amount_ns <= 0 || (!first && !second))
		return;
	int64_t first_ns = !second ? amount_ns : !first ? 0 : share(amount_ns, 1, 2);
	int64_t second_ns = amount_ns - first_ns;

	// If it woke more than once, it is not known where in the window the time lies.
	bool scattered = to->turns - from->turns > 1 && !from->idle && !to->idle;
	int64_t middle_ns = from->time_ns + share(length_ns, first_ns, amount_ns);
	pay(window,
	    wait_sample(from->wait, from->idle, from->time_ns,
			scattered ? middle_ns : from->time_ns + first_ns),
	    first_ns);
	pay(window,
	    wait_sample(to->wait, to->idle, scattered ? middle_ns : to->time_ns - second_ns,
			to->time_ns),
	    second_ns);
}

static tk_stack_id running_stack(const struct window *window)
{
	return window->to->ran.i != TK_NONE ? window->to->ran : window->account->unsampled;
}

// A thread that never slept has lost the time to interrupts or a hypervisor, while it wanted a CPU.
static void pay_rest(struct window *window, const struct tk_reading *brief, int64_t slack_ns)
{
	struct tk_offcpu_time *account = window->account;
	const struct tk_reading *to = window->to;
	int64_t amount_ns = owed_ns(window);
	int64_t start_ns = TK_MAX(TK_MIN(account->square_ns, to->time_ns - amount_ns), INT64_C(0));
	bool may_have_slept = start_ns < account->missed_until_ns;
	struct tk_sample sample = wait_sample(account->unsampled, false, start_ns, to->time_ns);

	if (brief && may_have_slept && to->turns != window->from->turns) {
		sample.stack = brief->wait;
	} else if (amount_ns <= slack_ns) {
		if (amount_ns <= WAITING_SLACK_NS)
			account->square_ns = to->time_ns;
		return;
	} else if (!may_have_slept) {
		sample.stack = running_stack(window);
		sample.state = TK_READY;
	}
	pay(window, sample, amount_ns);
	account->square_ns = to->time_ns;
}

// The kernel counts ready time when it is over, so it may reach back beyond the window.
static void pay_ready(struct window *window)
{
	struct tk_offcpu_time *account = window->account;
	const struct tk_reading *from = window->from, *to = window->to;
	// Time that was wrongly taken for sleep, and is written already, cannot be paid twice.
	int64_t amount_ns =
		to->ready_ns - account->ready_paid_ns + TK_MIN(owed_ns(window), INT64_C(0));
	if (amount_ns <= 0)
		return;
	int64_t start_ns = TK_MAX(TK_MIN(from->time_ns, to->time_ns - amount_ns), INT64_C(0));
	tk_stack_id stack = window->woke_in.i != TK_NONE ? window->woke_in : running_stack(window);
	emit(window, (struct tk_sample){start_ns, to->time_ns - start_ns, stack, TK_READY},
	     amount_ns);
	account->ready_paid_ns += amount_ns;
}

static void settle_window(struct window *window, int64_t slack_ns)
{
	struct tk_offcpu_time *account = window->account;
	const struct tk_reading *from = window->from, *to = window->to;
	while (window->first_call < account->calls.count &&
	       account->calls.items[window->first_call].end_ns <= from->time_ns)
		window->first_call++;
	if (is_brief(account, from))
		account->brief = *from;

	bool first = is_witness(account, from), second = is_witness(account, to);
	const struct tk_reading *brief = nearest_brief_wait(window);
	// A thread that is woken goes on looking the same until it gets a CPU.
	if (first)
		window->woke_in = from->wait;
	pay_calls(window, first || second || brief);
	// Two looks that are far apart by accident stand for nothing in between.
	bool blind = to->after_stall && to->turns - from->turns + (first && second) > 1;
	if (blind) {
		account->missed_until_ns = TK_MAX(account->missed_until_ns, to->time_ns);
		account->blind_ns += TK_MAX(owed_ns(window) - RUNNING_SLACK_NS, INT64_C(0));
	} else {
		pay_witnesses(window, first, second);
	}
	pay_rest(window, blind ? NULL : brief, slack_ns);
	pay_ready(window);
	if (to->turns != from->turns)
		window->woke_in = TK_NO_STACK;
}

// Puts a look at `time_ns` into a wait that spans it.
static void split_wait(struct tk_offcpu_time *account, int64_t time_ns)
{
	size_t at = account->looks.count - 1;
	while (at && account->looks.items[at - 1].time_ns > time_ns)
		at--;
	struct tk_reading look = account->looks.items[at];
	if (!at || look.time_ns <= time_ns || !same_wait(&account->looks.items[at - 1], &look))
		return;
	TK_PUSH(account->looks, look);
	struct tk_reading *place = &account->looks.items[at];
	memmove(place + 1, place, (account->looks.count - 1 - at) * sizeof *place);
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

// How much of the time that seems asleep at `look` may be a wait for a CPU. The kernel adds such a
// wait to its count only when the thread gets the CPU.
static int64_t slack_at(const struct tk_offcpu_time *account, const struct tk_reading *look)
{
	if (is_waiting(look))
		return WAITING_SLACK_NS;
	const struct tk_reading *next = look, *last = tk_offcpu_time_last(account);
	while (next < last && next->turns == look->turns)
		next++;
	return TK_MAX(RUNNING_SLACK_NS, next->ready_ns - look->ready_ns);
}

static void settle(struct tk_offcpu_time *account, int64_t until_ns, bool closing)
{
	struct tk_reading *looks = account->looks.items, *last = tk_offcpu_time_last(account);
	for (struct tk_reading *look = last; look > looks; look--)
		look[-1].asleep_ns = TK_MIN(look[-1].asleep_ns, look->asleep_ns);
	if (account->sleeps > account->sleeps_explained)
		account->missed_until_ns = last->time_ns;
	account->sleeps_explained = account->sleeps;

	struct window window = {.account = account, .from = looks, .woke_in = TK_NO_STACK};
	for (; window.from < last && window.from[1].time_ns <= until_ns; window.from++) {
		window.to = window.from + 1;
		settle_window(&window,
			      closing && window.to == last ? 0 : slack_at(account, window.to));
	}
	DROP_FIRST(account->looks, (size_t)(window.from - looks));
	DROP_FIRST(account->calls, window.first_call);
}

void tk_offcpu_time_settle(struct tk_offcpu_time *account, int64_t until_ns)
{
	split_wait(account, until_ns);
	settle(account, until_ns, false);
}

void tk_offcpu_time_close(struct tk_offcpu_time *account, int64_t end_ns, int64_t off_cpu_ns,
			  struct tk_stall stall)
{
	split_wait(account, end_ns - TK_US);
	// Time asleep never falls, so a look after the end limits it.
	int64_t most_asleep_ns = INT64_MAX;
	for (; account->looks.count > 1 && tk_offcpu_time_last(account)->time_ns >= end_ns;
	     account->looks.count--)
		most_asleep_ns = TK_MIN(most_asleep_ns, tk_offcpu_time_last(account)->asleep_ns);
	struct tk_reading end = *tk_offcpu_time_last(account);
	end.after_stall = tk_stall_fills(stall, end.time_ns, end_ns);
	end.time_ns = TK_MAX(end_ns, end.time_ns);
	end.ready_ns = TK_MAX(end.ready_ns + end.queued_ns, off_cpu_ns - most_asleep_ns);
	end.ready_ns = TK_MIN(TK_MAX(end.ready_ns, account->least_ready_ns), off_cpu_ns);
	end.asleep_ns = off_cpu_ns - end.ready_ns;
	end.turns += 1 + (end.after_stall && account->sleeps > account->sleeps_explained);
	end.wait = TK_NO_STACK;
	TK_PUSH(account->looks, end);
	settle(account, end.time_ns, true);
}
