// Puts each thread's waits in order, and joins the objects that are the same.
#include "profile/waits.h"

#include "base/hash.h"
#include "profile/profile.h"

const char *const tk_wait_kind_names[TK_WAIT_KINDS] = {
	[TK_WAIT_OTHER] = "other",     [TK_WAIT_FUTEX] = "futex",
	[TK_WAIT_MUTEX] = "mutex",     [TK_WAIT_RWLOCK] = "rwlock",
	[TK_WAIT_CONDVAR] = "condvar", [TK_WAIT_SEMAPHORE] = "semaphore",
	[TK_WAIT_FILE] = "file",       [TK_WAIT_PIPE] = "pipe",
	[TK_WAIT_SOCKET] = "socket",   [TK_WAIT_CHILD] = "child",
	[TK_WAIT_THREAD] = "thread",   [TK_WAIT_TIMER] = "timer",
	[TK_WAIT_MONITOR] = "monitor", [TK_WAIT_JAVA_LOCK] = "lock",
	[TK_WAIT_POLL] = "poll",
};

static bool is_same(const struct tk_wait_object *a, const struct tk_wait_object *b)
{
	return a->kind == b->kind && a->process == b->process && a->address == b->address &&
	       a->name.i == b->name.i;
}

// Merges equal objects, since each segment lists its own. Returns the new row of each.
static uint32_t *join_objects(struct tk_profile *profile)
{
	struct tk_wait_object *objects = profile->wait_objects.items;
	uint32_t *moved = TK_NEW(uint32_t, profile->wait_objects.count);
	TK_AUTO(index) struct tk_index index = {0};
	uint32_t kept = 0;
	for (size_t i = 0; i < profile->wait_objects.count; i++) {
		struct tk_wait_object object = objects[i];
		if (object.kind >= TK_WAIT_KINDS)
			object.kind = TK_WAIT_OTHER;
		struct tk_probe probe = tk_index_probe(
			&index,
			tk_hash_add(tk_hash_pair(object.process, object.name.i), object.address));
		moved[i] = kept;
		for (uint32_t row; moved[i] == kept && tk_index_next(&index, &probe, &row);)
			if (is_same(&objects[row], &object))
				moved[i] = row;
		if (moved[i] == kept) {
			tk_index_add(&index, &probe, kept);
			objects[kept++] = object;
		} else if (object.peer != TK_NONE) {
			objects[moved[i]].peer = object.peer;
		}
	}
	profile->wait_objects.count = kept;
	return moved;
}

struct place {
	int64_t start_ns;
	size_t row;
};

static int compare_places(const void *a, const void *b)
{
	const struct place *x = a, *y = b;
	if (x->start_ns != y->start_ns)
		return x->start_ns < y->start_ns ? -1 : 1;
	return (x->row > y->row) - (x->row < y->row);
}

// Waits that start together keep their order.
static void sort_waits(struct tk_thread *thread)
{
	TK_AUTO(free) struct tk_wait *old = NULL;
	size_t count = thread->waits.count, ordered = 1;
	while (ordered < count &&
	       thread->waits.items[ordered - 1].start_ns <= thread->waits.items[ordered].start_ns)
		ordered++;
	if (ordered >= count)
		return;
	old = thread->waits.items;
	TK_AUTO(free) struct place *places = TK_NEW(struct place, count);
	for (size_t row = 0; row < count; row++)
		places[row] = (struct place){old[row].start_ns, row};
	qsort(places, count, sizeof *places, compare_places);
	thread->waits.items = TK_NEW(struct tk_wait, count);
	thread->waits.capacity = count;
	for (size_t row = 0; row < count; row++)
		thread->waits.items[row] = old[places[row].row];
}

static void forget_waker(struct tk_wait *wait)
{
	wait->waker = TK_NONE;
	wait->waker_stack = TK_NO_STACK;
}

static void settle_thread(struct tk_thread *thread, const uint32_t *objects)
{
	sort_waits(thread);
	struct tk_wait *waits = thread->waits.items;
	size_t kept = 0, count = thread->waits.count;
	for (size_t row = 0; row < count; row++) {
		struct tk_wait wait = waits[row];
		bool last = row + 1 == count;
		if (!last && waits[row + 1].start_ns == wait.start_ns)
			continue;
		wait.object = objects[wait.object];
		if (wait.end_ns == TK_NO_TIME) {
			wait.end_ns = TK_MAX(wait.start_ns, thread->end_ns);
			wait.outcome = TK_WAIT_UNFINISHED;
		}
		// The thread went on, so the wait did end, in some way that was not recorded.
		if (wait.outcome >= TK_WAIT_OUTCOMES ||
		    (!last && wait.outcome == TK_WAIT_UNFINISHED)) {
			wait.outcome = TK_WAIT_ENDED;
			wait.count = 0;
			forget_waker(&wait);
		}
		if (!last)
			wait.end_ns = TK_MIN(wait.end_ns, waits[row + 1].start_ns);
		wait.samples_start_ns = wait.start_ns;
		wait.samples_end_ns = wait.end_ns;
		waits[kept++] = wait;
	}
	thread->waits.count = kept;
}

// Shares the time between `start_ns` and `end_ns` among the waits from `first` up to `end`.
static void stretch_waits(struct tk_thread *thread, size_t first, size_t end, int64_t start_ns,
			  int64_t end_ns)
{
	struct tk_wait *waits = thread->waits.items;
	if (first)
		start_ns = TK_MAX(start_ns, waits[first - 1].samples_end_ns);
	if (end < thread->waits.count)
		end_ns = TK_MIN(end_ns, waits[end].samples_start_ns);
	waits[first].samples_start_ns = TK_MIN(waits[first].samples_start_ns, start_ns);
	waits[end - 1].samples_end_ns = TK_MAX(waits[end - 1].samples_end_ns, end_ns);
	for (struct tk_wait *wait = waits + first; wait + 1 < waits + end; wait++)
		wait->samples_end_ns = wait[1].samples_start_ns =
			(wait->samples_end_ns + wait[1].samples_start_ns) / 2;
}

// Decides which waits each blocked or idle sample belongs to. A sample has one stack, and so is in
// one call. If waits cover at least half of its time, they get all of it.
static void match_samples(const struct tk_profile *profile, struct tk_thread *thread)
{
	const struct tk_samples *samples = &thread->samples;
	const struct tk_wait *waits = thread->waits.items;
	double ns_per_unit = profile->values.items[0].ns_per_unit;
	size_t first = 0, count = thread->waits.count;
	int64_t done_ns = TK_NO_TIME;
	for (size_t row = 0; first < count && samples->state && row < samples->count; row++) {
		if (samples->state[row] < TK_BLOCKED)
			continue;
		// Where samples overlap, the earlier one decides.
		int64_t start_ns = TK_MAX(samples->start_ns[row], done_ns);
		int64_t end_ns = samples->start_ns[row] + tk_sample_duration_ns(samples, row);
		if (end_ns <= start_ns)
			continue;
		done_ns = end_ns;
		while (first < count && waits[first].end_ns <= start_ns)
			first++;
		size_t end = first;
		int64_t explained_ns = 0;
		for (; end < count && waits[end].start_ns < end_ns; end++)
			explained_ns += TK_MIN(waits[end].end_ns, end_ns) -
					TK_MAX(waits[end].start_ns, start_ns);
		if (end > first && ns_per_unit &&
		    2 * (double)explained_ns >= tk_sample_value(samples, row, 0) * ns_per_unit)
			stretch_waits(thread, first, end, start_ns, end_ns);
	}
}

void tk_profile_settle_waits(struct tk_profile *profile)
{
	TK_AUTO(free) uint32_t *objects = join_objects(profile);
	for (size_t i = 0; i < profile->threads.count; i++) {
		settle_thread(&profile->threads.items[i], objects);
		match_samples(profile, &profile->threads.items[i]);
	}
}

void tk_profile_move_wakers(struct tk_profile *profile, const uint32_t *moved)
{
	for (size_t i = 0; i < profile->wait_objects.count; i++) {
		struct tk_wait_object *object = &profile->wait_objects.items[i];
		if (object->peer != TK_NONE)
			object->peer = moved[object->peer];
	}
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		for (size_t row = 0; row < thread->waits.count; row++) {
			struct tk_wait *wait = &thread->waits.items[row];
			if (wait->waker != TK_NONE)
				wait->waker = moved[wait->waker];
			if (wait->waker == TK_NONE)
				forget_waker(wait);
		}
	}
}
