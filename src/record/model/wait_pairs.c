// Chooses among the wakes that have a wait's key and fall inside it.
//
// The kernel wakes waiters in the order in which they began to wait. So waits are taken in that
// order, and each claims the first wake that earlier ones have not used up.
#include "record/model/wait_pairs.h"

#include <string.h>
#include <sys/wait.h>

#include "base/map.h"
#include "base/search.h"
#include "process/clock.h"
#include "wire/waits.h"

// A woken thread may wait this long for a CPU before its wait is seen to end.
#define KEPT_NS (400 * TK_MS)
// A wake is timed before its call, and an exit before the kernel's work on it. Either may therefore
// seem to precede the wait that it ends.
#define FUTEX_LEAD_NS (100 * TK_US)
#define CALL_LEAD_NS (10 * TK_MS)
// A read is timed after its call, and the exit of a killed process when it is noticed.
#define READ_LAG_NS TK_MS
#define EXIT_LAG_NS (50 * TK_MS)
// A signal may have been ignored, and a closed descriptor may have had a copy. Neither is taken to
// have ended a wait that went on for longer than this.
#define SIGNAL_REACH_NS (100 * TK_MS)
#define CLOSE_REACH_NS (20 * TK_MS)
// A thread that wakes one object very often logs only some of its stacks, each of which stands for
// the wakes this near to it.
#define STACK_REACH_NS (10 * TK_MS)
// A thread that ends this near to its process was ended by it.
#define TOGETHER_NS (50 * TK_MS)

enum {
	MOST_WAKES = 2 << 20,
	MOST_STEPS = 4096,
};

void tk_wait_pairs_release(struct tk_wait_pairs *pairs)
{
	tk_index_release(&pairs->objects.index);
	TK_CLEAR(pairs->wakes);
	TK_CLEAR(pairs->waits);
}

void tk_wait_pairs_add_wake(struct tk_wait_pairs *pairs, struct tk_profile *profile,
			    struct tk_seen_wake wake)
{
	pairs->latest[tk_hash_u64(wake.key) % TK_COUNT(pairs->latest)] = wake;
	if (pairs->wakes.count < MOST_WAKES)
		TK_PUSH(pairs->wakes, wake);
	else
		profile->quality.lost_waits++;
}

int64_t tk_wait_pairs_last_wake_ns(const struct tk_wait_pairs *pairs, struct tk_wait_target target,
				   int64_t from_ns, int64_t until_ns)
{
	int64_t last_ns = 0;
	for (uint64_t word = 0; word <= target.more_words; word++) {
		uint64_t key = target.key + 4 * word;
		const struct tk_seen_wake *wake =
			&pairs->latest[tk_hash_u64(key) % TK_COUNT(pairs->latest)];
		if (wake->key == key && wake->count)
			last_ns = TK_MAX(last_ns, wake->time_ns);
	}
	return last_ns >= from_ns && last_ns <= until_ns ? last_ns : 0;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_wakes(const void *first, const void *second)
{
	const struct tk_seen_wake *a = first, *b = second;
	if (a->key != b->key)
		return ORDER(a->key, b->key);
	if (a->time_ns != b->time_ns)
		return ORDER(a->time_ns, b->time_ns);
	return a->thread != b->thread ? ORDER(a->thread, b->thread) : a->corrects - b->corrects;
}

static int compare_waits(const void *first, const void *second)
{
	const struct tk_ended_wait *a = first, *b = second;
	return a->from_ns != b->from_ns ? ORDER(a->from_ns, b->from_ns)
					: ORDER(a->until_ns, b->until_ns);
}

// Brings the wakes that some wait may need to the front, in order, and returns their number. A busy
// server writes to many sockets on which no recorded thread waits.
static size_t sort_wanted_wakes(struct tk_wait_pairs *pairs)
{
	TK_AUTO(map) struct tk_map wanted = {0};
	for (size_t i = 0; i < pairs->waits.count; i++) {
		uint64_t key = pairs->waits.items[i].target.key;
		*tk_map_slot(&wanted, (key - 16) / 64) = 0;
		*tk_map_slot(&wanted, (key + 16) / 64) = 0;
	}
	struct tk_seen_wake *wakes = pairs->wakes.items;
	size_t count = 0;
	for (size_t i = 0; i < pairs->wakes.count; i++) {
		if (tk_map_get(&wanted, wakes[i].key / 64) == TK_NONE)
			continue;
		struct tk_seen_wake wake = wakes[i];
		wakes[i] = wakes[count];
		wakes[count++] = wake;
	}
	if (count)
		qsort(wakes, count, sizeof *wakes, compare_wakes);
	for (size_t i = 0; i < count; i++) {
		struct tk_seen_wake *wake = &wakes[i];
		if (!wake->corrects)
			continue;
		if (i && wake[-1].key == wake->key && wake[-1].time_ns == wake->time_ns &&
		    wake[-1].thread == wake->thread)
			wake[-1].count = wake->count;
		*wake = (struct tk_seen_wake){wake->key, wake->time_ns, wake->thread, TK_NO_STACK};
	}
	return count;
}

// The first sorted wake that is not before this key and time.
static struct tk_seen_wake *wake_from(const struct tk_wait_pairs *pairs, uint64_t key,
				      int64_t time_ns)
{
	struct tk_seen_wake *wakes = pairs->wakes.items;
	return wakes + TK_LOWER_BOUND(i, pairs->sorted_wakes,
				      wakes[i].key != key ? wakes[i].key < key
							  : wakes[i].time_ns < time_ns);
}

struct search {
	const struct tk_wait_pairs *pairs;
	uint64_t key;
	uint8_t more_words;
	uint32_t waiter;
	bool takes_used; // One write or read can end several waits.
};

// The first or last wake between two times that can have ended the wait, or NULL.
static struct tk_seen_wake *find(struct search search, int64_t from_ns, int64_t to_ns, bool last)
{
	struct tk_seen_wake *best = NULL;
	for (uint64_t word = 0; from_ns <= to_ns && word <= search.more_words; word++) {
		uint64_t key = search.key + 4 * word;
		struct tk_seen_wake *first = wake_from(search.pairs, key, from_ns);
		ptrdiff_t count = wake_from(search.pairs, key, to_ns + 1) - first;
		for (ptrdiff_t step = 0; step < TK_MIN(count, (ptrdiff_t)MOST_STEPS); step++) {
			struct tk_seen_wake *wake = first + (last ? count - 1 - step : step);
			if (wake->thread == search.waiter || !(wake->count || search.takes_used))
				continue;
			if (!best || (wake->time_ns > best->time_ns) == last)
				best = wake;
			break;
		}
	}
	return best;
}

static struct tk_seen_wake *find_for_stream(struct search search, const struct tk_ended_wait *wait)
{
	bool wants_room = wait->target.rule == TK_BY_ROOM;
	int64_t from_ns = wait->from_ns, until_ns = wait->until_ns;
	struct tk_seen_wake *wake = wants_room ? NULL : find(search, from_ns, until_ns, false);
	search.takes_used = true;
	if (!wake)
		wake = wants_room ? find(search, from_ns, until_ns + READ_LAG_NS, true)
				  : find(search, from_ns - CALL_LEAD_NS, until_ns, true);
	if (wake || !wait->is_hung_up)
		return wake;
	search.key += TK_STREAM_CLOSE - (wants_room ? TK_STREAM_ROOM : TK_STREAM_DATA);
	return find(search, TK_MAX(from_ns, until_ns - CLOSE_REACH_NS), until_ns, true);
}

static struct tk_seen_wake *find_waker(const struct tk_wait_pairs *pairs,
				       const struct tk_ended_wait *wait)
{
	struct search search = {pairs, wait->target.key, wait->target.more_words, wait->thread};
	int64_t from_ns = wait->from_ns, until_ns = wait->until_ns;
	struct tk_seen_wake *wake;
	switch (wait->target.rule) {
	case TK_BY_FUTEX:
		// A wake that comes sooner may have gone to a short wait that has no record.
		wake = find(search, from_ns + TK_LONG_WAIT_NS, until_ns, false);
		return wake ? wake : find(search, from_ns - FUTEX_LEAD_NS, until_ns, true);
	case TK_BY_DATA:
	case TK_BY_ROOM:
		return find_for_stream(search, wait);
	case TK_BY_SIGNAL:
	case TK_BY_ANY_CHILD:
		if (wait->target.rule == TK_BY_SIGNAL)
			from_ns = TK_MAX(from_ns, until_ns - SIGNAL_REACH_NS);
		wake = find(search, from_ns, until_ns, false);
		return wake ? wake : find(search, from_ns - CALL_LEAD_NS, from_ns, true);
	case TK_BY_EXIT:
		search.takes_used = true;
		return find(search, from_ns - KEPT_NS, until_ns + EXIT_LAG_NS, true);
	default:
		return NULL;
	}
}

static tk_stack_id stack_of(const struct tk_wait_pairs *pairs, const struct tk_seen_wake *wake)
{
	const struct tk_seen_wake *first =
		wake_from(pairs, wake->key, wake->time_ns - STACK_REACH_NS);
	const struct tk_seen_wake *end =
		wake_from(pairs, wake->key, wake->time_ns + STACK_REACH_NS);
	for (ptrdiff_t step = 0; step < MOST_STEPS && (step <= wake - first || step < end - wake);
	     step++) {
		const struct tk_seen_wake *near[] = {step <= wake - first ? wake - step : wake,
						     step < end - wake ? wake + step : wake};
		for (size_t i = 0; i < TK_COUNT(near); i++)
			if (near[i]->thread == wake->thread && near[i]->stack.i != TK_NONE)
				return near[i]->stack;
	}
	return TK_NO_STACK;
}

static bool is_unfinished(const struct tk_profile *profile, const struct tk_ended_wait *wait)
{
	const struct tk_thread *thread = &profile->threads.items[wait->thread];
	const struct tk_process *process = &profile->processes.items[thread->process];
	if (wait->last != TK_LAST_UNSURE)
		return wait->last == TK_LAST_UNFINISHED;
	// A process has no status if it outlived the recording.
	return process->end_ns != TK_NO_TIME && process->end_ns - thread->end_ns < TOGETHER_NS &&
	       (!process->has_wait_status || WIFSIGNALED((int)process->wait_status));
}

static void set_waker(struct tk_wait_pairs *pairs, struct tk_profile *profile,
		      struct tk_ended_wait *wait, struct tk_seen_wake *wake)
{
	wake->count -= wake->count > 0;
	wait->row.waker = wake->thread;
	wait->row.waker_stack = stack_of(pairs, wake);
	struct tk_wait_object object = profile->wait_objects.items[wait->row.object];
	if (wait->target.rule == TK_BY_SIGNAL && wake->is_exit) {
		struct tk_wait_object any_child = {TK_WAIT_CHILD, .peer = TK_NONE};
		any_child.process = profile->threads.items[wait->thread].process;
		if (object.kind == TK_WAIT_OTHER || object.kind == TK_WAIT_POLL)
			wait->row.object =
				tk_wait_object_intern(&pairs->objects, profile, any_child);
	} else if (wait->target.rule != TK_BY_SIGNAL && object.address &&
		   (object.kind == TK_WAIT_PIPE || object.kind == TK_WAIT_SOCKET ||
		    object.kind == TK_WAIT_CHILD || object.kind == TK_WAIT_THREAD)) {
		wait->row.object = tk_wait_object_with_peer(&pairs->objects, profile,
							    wait->row.object, wake->thread);
	}
}

static void add_to_profile(struct tk_wait_pairs *pairs, struct tk_profile *profile,
			   struct tk_ended_wait *wait)
{
	wait->row.object = wait->target.object;
	wait->row.waker = TK_NONE;
	wait->row.waker_stack = TK_NO_STACK;
	struct tk_seen_wake *wake = NULL;
	if (is_unfinished(profile, wait)) {
		wait->row.end_ns = TK_NO_TIME;
		wait->row.waker = wait->target.awaited;
	} else if (wait->row.outcome == TK_WAIT_ENDED && !wait->target.is_held &&
		   (wake = find_waker(pairs, wait))) {
		set_waker(pairs, profile, wait, wake);
	} else if (wait->target.is_held ||
		   (wait->row.outcome == TK_WAIT_ENDED && wait->trusts_awaited)) {
		wait->row.waker = wait->target.awaited;
	}
	TK_PUSH(profile->threads.items[wait->thread].waits, wait->row);
}

// A wait that ended later may still have been woken by then, and ahead of the others.
static bool is_due(const struct tk_wait_pairs *pairs, const struct tk_ended_wait *wait,
		   int64_t until_ns)
{
	if (wait->until_ns <= until_ns)
		return true;
	struct search search = {pairs, wait->target.key, wait->target.more_words, wait->thread};
	return wait->target.rule == TK_BY_FUTEX && wait->last == TK_NOT_LAST &&
	       find(search, wait->from_ns + TK_LONG_WAIT_NS, until_ns, false);
}

void tk_wait_pairs_flush(struct tk_wait_pairs *pairs, struct tk_profile *profile, int64_t until_ns)
{
	pairs->sorted_wakes = sort_wanted_wakes(pairs);
	struct tk_ended_wait *waits = pairs->waits.items;
	if (pairs->waits.count)
		qsort(waits, pairs->waits.count, sizeof *waits, compare_waits);
	size_t kept = 0;
	for (size_t i = 0; i < pairs->waits.count; i++) {
		if (is_due(pairs, &waits[i], until_ns))
			add_to_profile(pairs, profile, &waits[i]);
		else
			waits[kept++] = waits[i];
	}
	pairs->waits.count = kept;

	kept = 0;
	for (size_t i = 0; i < pairs->wakes.count; i++)
		if (pairs->wakes.items[i].time_ns >= until_ns - KEPT_NS)
			pairs->wakes.items[kept++] = pairs->wakes.items[i];
	pairs->wakes.count = kept;
}

void tk_wait_pairs_remap_target(struct tk_wait_pairs *pairs, struct tk_wait_target *target,
				struct tk_copier *copier)
{
	if (target->rule == TK_NO_TARGET)
		return;
	target->object = tk_wait_object_copy(&pairs->objects, copier, target->object);
	target->awaited = tk_copied_thread(copier, target->awaited);
}

void tk_wait_pairs_remap(struct tk_wait_pairs *pairs, struct tk_copier *copier)
{
	tk_index_release(&pairs->objects.index);
	size_t kept = 0;
	for (size_t i = 0; i < pairs->wakes.count; i++) {
		struct tk_seen_wake wake = pairs->wakes.items[i];
		if ((wake.thread = tk_copied_thread(copier, wake.thread)) == TK_NONE)
			continue;
		wake.stack = tk_copy_stack(copier, wake.stack);
		pairs->wakes.items[kept++] = wake;
	}
	pairs->wakes.count = kept;

	kept = 0;
	for (size_t i = 0; i < pairs->waits.count; i++) {
		struct tk_ended_wait wait = pairs->waits.items[i];
		if ((wait.thread = tk_copied_thread(copier, wait.thread)) == TK_NONE)
			continue;
		tk_wait_pairs_remap_target(pairs, &wait.target, copier);
		pairs->waits.items[kept++] = wait;
	}
	pairs->waits.count = kept;
}
