// Follows each wait down the chain of wakers.
//
// The work is done in stretches. A stretch is a span of one thread that counts some number of
// times. Its waits are cut out of it, and each becomes a stretch of the waker, with a factor that
// gives it exactly the time that was cut out.
//
// Time off the CPU is measured by the clock, but running time is only sampled, and a short stretch
// may have no sample at all. So a stretch's running time is taken to be the rest of its length, and
// at the end the samples that did fall in a thread's stretches are scaled to the sum of these.
#include "analysis/waits/critical_path.h"

#include "analysis/process_tree.h"
#include "analysis/waits/span_sums.h"
#include "analysis/waits/time_sums.h"
#include "analysis/waits/wait_pieces.h"
#include "analysis/waits/wakers.h"

// A waker is not followed if it can account for less than this part of a wait.
static const double LEAST_USABLE = 0.01;

struct stretch {
	uint32_t thread;
	uint32_t depth; // How many waits lead to it from a chosen thread.
	struct tk_span span;
	double factor;
};

struct path_thread {
	bool summed; // The next two have been made.
	struct tk_time_sums ready;
	struct tk_time_sums asleep;
	size_t near_wait; // The last one that was looked up.
	uint32_t depth;   // Its place in the chain, if it is there.
	bool unsampled;   // No running sample falls in its stretches.
	struct tk_span_sums sums;
	tk_factored_spans taken; // Those sums, once they are complete.
	double borrowed_ns;      // The running time that its stretches stand for.
};

struct path {
	const struct tk_selection *selection;
	const struct tk_profile *profile;
	struct tk_wakers wakers;
	struct path_thread *threads;
	TK_ARRAY(struct stretch) pending;
	uint32_t *chain; // The threads that lead to the stretch in hand, a chosen one first.
};

void tk_choose_first_threads(const struct tk_profile *profile, bool *threads)
{
	TK_AUTO(free) uint32_t *parents = tk_find_parent_processes(profile);
	TK_AUTO(free) bool *first = TK_NEW(bool, profile->threads.count);
	bool any = false;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		any |= first[i] =
			thread->main && thread->tid && parents[thread->process] == TK_NONE;
	}
	if (any)
		memcpy(threads, first, profile->threads.count * sizeof *first);
}

static struct tk_span overlap(struct tk_span span, int64_t start_ns, int64_t end_ns)
{
	start_ns = TK_MAX(span.start_ns, start_ns);
	return (struct tk_span){start_ns, TK_MAX(start_ns, TK_MIN(span.end_ns, end_ns))};
}

static double length_ns(struct tk_span span)
{
	return (double)(span.end_ns - span.start_ns);
}

static struct path_thread *summed_thread(struct path *path, uint32_t index)
{
	struct path_thread *thread = &path->threads[index];
	uint32_t value = path->selection->value;
	if (!thread->summed) {
		thread->ready = tk_time_sums_of(path->profile, index, value, 1U << TK_READY);
		thread->asleep = tk_time_sums_of(path->profile, index, value, TK_ASLEEP_STATES);
		thread->summed = true;
	}
	return thread;
}

static double asleep_ns(struct path *path, uint32_t thread, struct tk_span span)
{
	return tk_time_within(&summed_thread(path, thread)->asleep, span);
}

static double off_cpu_ns(struct path *path, uint32_t thread, struct tk_span span)
{
	return tk_time_within(&summed_thread(path, thread)->ready, span) +
	       asleep_ns(path, thread, span);
}

// Whether the thread is among the chain's first `length`.
static bool is_in_chain(const struct path *path, uint32_t thread, uint32_t length)
{
	return thread != TK_NONE && path->threads[thread].depth < length &&
	       path->chain[path->threads[thread].depth] == thread;
}

// Two threads that wake each other cannot both be waiting, unless they are deadlocked. Where their
// waits seem to overlap, one row stands for a series of short ones, and the two took turns.
static bool took_turns(const struct path *path, const struct tk_wait *wait, uint32_t depth)
{
	return wait->outcome != TK_WAIT_UNFINISHED && is_in_chain(path, wait->waker, depth);
}

static size_t first_wait_in(struct path *path, struct stretch stretch)
{
	const struct tk_thread *thread = &path->profile->threads.items[stretch.thread];
	return TK_LOWER_BOUND_NEAR(i, path->threads[stretch.thread].near_wait, thread->waits.count,
				   thread->waits.items[i].samples_end_ns <= stretch.span.start_ns);
}

#define FOR_EACH_WAIT(row, path, thread, stretch)                                 \
	for (size_t row = first_wait_in(path, stretch);                           \
	     row < (thread)->waits.count &&                                       \
	     (thread)->waits.items[row].samples_start_ns < (stretch).span.end_ns; \
	     row++)

// Adds the stretch, with a factor that makes it stand for `wanted_ns`. Returns the part of that
// time which it does stand for.
static double borrow(struct path *path, struct stretch stretch, double wanted_ns)
{
	const struct tk_thread *thread = &path->profile->threads.items[stretch.thread];
	double whole_ns = length_ns(stretch.span);
	double known_ns = off_cpu_ns(path, stretch.thread, stretch.span);
	if (!path->threads[stretch.thread].unsampled)
		known_ns = TK_MAX(known_ns, whole_ns);
	double usable_ns = known_ns;
	FOR_EACH_WAIT(row, path, thread, stretch)
	{
		const struct tk_wait *wait = &thread->waits.items[row];
		if (took_turns(path, wait, stretch.depth))
			usable_ns -= asleep_ns(path, stretch.thread,
					       overlap(stretch.span, wait->samples_start_ns,
						       wait->samples_end_ns));
	}
	if (usable_ns <= LEAST_USABLE * whole_ns)
		return 0;
	double part = TK_MIN(known_ns / whole_ns, 1.0);
	stretch.factor = wanted_ns * part / usable_ns;
	TK_PUSH(path->pending, stretch);
	return part;
}

// Gives `wanted_ns` to the waker during `span`, and to whoever started the waker before that.
// Returns the part of it that stays with the waiter.
static double follow(struct path *path, uint32_t waker, uint32_t depth, struct tk_span span,
		     double wanted_ns)
{
	double whole_ns = length_ns(span), left_ns = whole_ns;
	for (; waker != TK_NONE && !is_in_chain(path, waker, depth) && span.start_ns < span.end_ns;
	     waker = tk_creator_of(&path->wakers, waker)) {
		const struct tk_thread *thread = &path->profile->threads.items[waker];
		struct tk_span alive = overlap(span, thread->start_ns, thread->end_ns);
		if (alive.start_ns < alive.end_ns)
			left_ns -= length_ns(alive) *
				   borrow(path, (struct stretch){waker, depth, alive},
					  wanted_ns * length_ns(alive) / whole_ns);
		span.end_ns = TK_MIN(span.end_ns, thread->start_ns);
	}
	return whole_ns ? TK_MAX(left_ns, 0.0) / whole_ns : 1;
}

// `asleep` is the part of the blocked and idle time that stays.
static void take(struct path *path, struct stretch stretch, struct tk_span span, double asleep)
{
	double factor = stretch.factor;
	double factors[TK_PATH_FACTORS] = {
		[TK_PATH_READY] = factor, [TK_PATH_ASLEEP] = factor * asleep};
	factors[stretch.depth ? TK_PATH_BORROWED : TK_PATH_OWN] = factor;
	tk_span_sums_add(&path->threads[stretch.thread].sums, span, factors);
}

static void cut_out_waits(struct path *path, struct stretch stretch)
{
	const struct tk_thread *thread = &path->profile->threads.items[stretch.thread];
	struct path_thread *own = &path->threads[stretch.thread];
	path->chain[own->depth = stretch.depth] = stretch.thread;
	if (stretch.depth && !own->unsampled)
		own->borrowed_ns += stretch.factor *
				    TK_MAX(length_ns(stretch.span) -
						   off_cpu_ns(path, stretch.thread, stretch.span),
					   0.0);

	int64_t done_ns = stretch.span.start_ns;
	FOR_EACH_WAIT(row, path, thread, stretch)
	{
		const struct tk_wait *wait = &thread->waits.items[row];
		uint32_t waker = tk_followed_thread(&path->wakers, stretch.thread, row);
		struct tk_span samples =
			overlap(stretch.span, wait->samples_start_ns, wait->samples_end_ns);
		double waited_ns = waker == TK_NONE ? 0 : asleep_ns(path, stretch.thread, samples);
		double stays = 1;
		if (took_turns(path, wait, stretch.depth))
			stays = 0;
		else if (waited_ns > 0)
			stays = follow(path, waker, stretch.depth + 1,
				       overlap(stretch.span, wait->start_ns, wait->end_ns),
				       stretch.factor * waited_ns);
		if (stays == 1)
			continue;
		take(path, stretch, (struct tk_span){done_ns, samples.start_ns}, 1);
		// Of a waker's wait that is replaced and has no gaps, nothing is left to count.
		if (stays || !stretch.depth || waited_ns < length_ns(samples) - 1 ||
		    tk_time_within(&own->ready, samples))
			take(path, stretch, samples, stays);
		done_ns = samples.end_ns;
	}
	take(path, stretch, (struct tk_span){done_ns, stretch.span.end_ns}, 1);
}

// The time itself or, if that lies in a wait, the wait's start.
static int64_t between_waits(const struct tk_thread *thread, int64_t time_ns)
{
	const struct tk_wait *wait = tk_wait_at(thread, TK_BLOCKED, time_ns);
	return wait ? wait->samples_start_ns : time_ns;
}

static void follow_part(struct path *path, uint32_t index, int64_t start_ns, int64_t end_ns)
{
	const struct tk_thread *thread = &path->profile->threads.items[index];
	const tk_spans *spans = &path->selection->spans[index];
	start_ns = between_waits(thread, start_ns);
	end_ns = between_waits(thread, end_ns);
	for (size_t k = TK_LOWER_BOUND(i, spans->count, spans->items[i].end_ns <= start_ns);
	     start_ns < end_ns && k < spans->count && spans->items[k].start_ns < end_ns; k++) {
		TK_PUSH(path->pending, {index, 0, overlap(spans->items[k], start_ns, end_ns), 1});
		while (path->pending.count)
			cut_out_waits(path, path->pending.items[--path->pending.count]);
	}
}

// The chosen threads often lead to the same wakers. They are followed together, through one short
// part of the recording after another, so that what they share stays in the processor's cache.
static void follow_chosen_threads(struct path *path)
{
	enum {
		WAITS_PER_PART = 2048
	};
	const struct tk_profile *profile = path->profile;
	TK_ARRAY(uint32_t) chosen = {0};
	size_t waits = 0;
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		waits += profile->threads.items[i].waits.count;
		if (path->selection->spans[i].count)
			TK_PUSH(chosen, i);
	}
	int64_t parts = (int64_t)(waits / (WAITS_PER_PART + chosen.count)) + 1;
	int64_t part_ns = profile->duration_ns / parts;
	for (int64_t part = 0; part < parts; part++)
		for (size_t i = 0; i < chosen.count; i++)
			follow_part(path, chosen.items[i], part ? part * part_ns : INT64_MIN,
				    part + 1 < parts ? (part + 1) * part_ns : INT64_MAX);
	free(chosen.items);
}

// The thread's running samples in its stretches, each times its factor.
static double sampled_ns(const struct path *path, uint32_t index)
{
	const tk_factored_spans *taken = &path->threads[index].taken;
	TK_AUTO(free) struct tk_span *spans = TK_NEW(struct tk_span, taken->count);
	TK_AUTO(free) tk_state_factors *factors = TK_NEW(tk_state_factors, taken->count);
	for (size_t i = 0; i < taken->count; i++) {
		spans[i] = taken->items[i].span;
		factors[i][TK_RUNNING] = taken->items[i].factors[TK_PATH_BORROWED];
	}
	struct tk_pieces pieces = tk_pieces_within(&path->profile->threads.items[index].samples,
						   &(tk_spans){spans, taken->count}, factors);
	pieces.states = 1U << TK_RUNNING;
	pieces.value = path->selection->value;
	double weight = 0;
	for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);)
		weight += piece.weight;
	return weight * tk_selection_ns_per_unit(path->selection);
}

// Sets each thread's scale for its borrowed running time. False if some thread has no sample to
// scale: it is then marked, so that the next attempt leaves that time with its waiters.
static bool find_path(struct path *path, double *scales)
{
	size_t count = path->profile->threads.count;
	for (size_t i = 0; i < count; i++) {
		struct path_thread *thread = &path->threads[i];
		TK_CLEAR(thread->taken);
		thread->borrowed_ns = 0;
	}
	follow_chosen_threads(path);
	bool settled = true;
	for (uint32_t i = 0; i < count; i++) {
		struct path_thread *thread = &path->threads[i];
		thread->taken = tk_span_sums_take(&thread->sums);
		double found_ns = thread->borrowed_ns > 0 ? sampled_ns(path, i) : 0;
		scales[i] = found_ns > 0 ? thread->borrowed_ns / found_ns : 0;
		// Less than a nanosecond is rounding.
		if (thread->borrowed_ns >= 1 && found_ns <= 0) {
			thread->unsampled = true;
			settled = false;
		}
	}
	return settled;
}

static void select_taken(struct tk_selection *selection, uint32_t thread,
			 const tk_factored_spans *taken, double scale)
{
	tk_spans *spans = &selection->spans[thread];
	selection->threads[thread] |= taken->count > 0;
	selection->factors[thread] = TK_NEW(tk_state_factors, taken->count);
	spans->count = 0;
	for (size_t i = 0; i < taken->count; i++) {
		const double *factors = taken->items[i].factors;
		double *out = selection->factors[thread][i];
		out[TK_RUNNING] = factors[TK_PATH_OWN] + scale * factors[TK_PATH_BORROWED];
		out[TK_READY] = factors[TK_PATH_READY];
		out[TK_BLOCKED] = out[TK_IDLE] = factors[TK_PATH_ASLEEP];
		TK_PUSH(*spans, taken->items[i].span);
	}
}

void tk_selection_follow_waits(struct tk_selection *selection)
{
	size_t count = selection->profile->threads.count;
	struct path path = {selection, selection->profile, tk_wakers_of(selection->profile),
			    TK_NEW(struct path_thread, count), .chain = TK_NEW(uint32_t, count)};
	TK_AUTO(free) double *scales = TK_NEW(double, count);
	while (!find_path(&path, scales))
		continue;

	selection->factors = TK_NEW(tk_state_factors *, count);
	selection->path_starts = TK_NEW(bool, count);
	for (uint32_t i = 0; i < count; i++) {
		struct path_thread *thread = &path.threads[i];
		selection->threads[i] = selection->path_starts[i] = selection->spans[i].count > 0;
		select_taken(selection, i, &thread->taken, scales[i]);
		free(thread->ready.steps.items);
		free(thread->asleep.steps.items);
		free(thread->taken.items);
	}
	tk_wakers_release(&path.wakers);
	free(path.threads);
	free(path.pending.items);
	free(path.chain);
}
