// Sums the selected waits by object, and each object's by waiter and by waker.
#include "analysis/waits/wait_stats.h"

#include "analysis/own_code.h"
#include "analysis/waits/wait_pieces.h"
#include "base/map.h"

// One thread's time in one stack, as a waiter or as a waker.
struct share {
	uint32_t thread;
	tk_stack_id stack;
	double ns;
};

struct shares {
	struct tk_map rows;
	TK_ARRAY(struct share) all;
};

struct length {
	int64_t ns;
	uint32_t count;
};

// What is collected for one object.
struct tally {
	struct tk_object_waits sums;
	struct shares waiters;
	struct shares wakers;
	TK_ARRAY(struct length) lengths;
	double longest_ns;
};

struct collector {
	const struct tk_result *result;
	const struct tk_profile *profile;
	uint32_t *tally_of; // For each object, and last for none: one more than its tally's index.
	TK_ARRAY(struct tally) tallies;
	uint32_t *own_rows; // See tk_find_own_rows().
};

struct tokay_error *tk_query_take_waits(struct tk_query *query)
{
	query->states = query->states ? query->states & TK_ASLEEP_STATES : TK_ASLEEP_STATES;
	return query->states ? NULL : tk_error_usage("--state: a wait is blocked or idle");
}

const char *tk_wait_kind_of(const struct tk_profile *profile, uint32_t object)
{
	return object == TK_NONE ? "unknown"
				 : tk_wait_kind_names[profile->wait_objects.items[object].kind];
}

static struct tally *tally_of(struct collector *collector, uint32_t object)
{
	uint32_t *number =
		&collector
			 ->tally_of[TK_MIN((size_t)object, collector->profile->wait_objects.count)];
	if (!*number) {
		TK_PUSH(collector->tallies, {{.object = object, .longest_thread = TK_NONE}});
		*number = (uint32_t)collector->tallies.count;
	}
	return &collector->tallies.items[*number - 1];
}

static void add_share(struct shares *shares, struct share share)
{
	uint32_t *row = tk_map_slot(&shares->rows, (uint64_t)share.thread << 32 | share.stack.i);
	if (*row < shares->all.count) {
		shares->all.items[*row].ns += share.ns;
		return;
	}
	*row = (uint32_t)shares->all.count;
	TK_PUSH(shares->all, share);
}

// `ns` is the selected part of its time.
static void add_wait(struct tally *tally, const struct tk_wait *wait, double ns)
{
	TK_PUSH(tally->lengths, {wait->length_ns ? wait->length_ns : wait->end_ns - wait->start_ns,
				 TK_MAX(wait->count, 1U)});
	tally->sums.count += TK_MAX(wait->count, 1U);
	tally->sums.polled |= !wait->count && wait->outcome != TK_WAIT_UNFINISHED;
	tally->sums.unfinished_ns += wait->outcome == TK_WAIT_UNFINISHED ? ns : 0;
	if (wait->waker == TK_NONE)
		tally->sums.without_waker_ns[wait->outcome] += ns;
	else if (ns)
		add_share(&tally->wakers, (struct share){wait->waker, wait->waker_stack, ns});
}

// A wait can be so short that no sample lies in it. It then counts only if the query has no need
// of its stack.
static void add_waits(struct collector *collector, uint32_t index, const double *kept_ns,
		      const bool *has_sample)
{
	const struct tk_selection *selection = collector->result->selection;
	const struct tk_thread *thread = &collector->profile->threads.items[index];
	const struct tk_span *span = selection->spans[index].items;
	const struct tk_span *end = span + selection->spans[index].count;
	bool needs_samples = collector->result->row_of_stack || selection->factors;
	for (size_t row = 0; row < thread->waits.count; row++) {
		const struct tk_wait *wait = &thread->waits.items[row];
		while (span < end && span->end_ns <= wait->start_ns)
			span++;
		bool is_within = span < end && span->start_ns <= wait->start_ns;
		if (!kept_ns[row] && (has_sample[row] || needs_samples || !is_within))
			continue;
		struct tally *tally = tally_of(collector, wait->object);
		add_wait(tally, wait, kept_ns[row]);
		if (kept_ns[row] > tally->longest_ns) {
			tally->longest_ns = kept_ns[row];
			tally->sums.longest_thread = index;
			tally->sums.longest_wait = row;
		}
	}
}

static void add_thread(struct collector *collector, uint32_t index)
{
	const struct tk_selection *selection = collector->result->selection;
	const struct tk_thread *thread = &collector->profile->threads.items[index];
	if (!thread->samples.state || !selection->spans[index].count)
		return;
	TK_AUTO(free) double *kept_ns = TK_NEW(double, thread->waits.count);
	TK_AUTO(free) bool *has_sample = TK_NEW(bool, thread->waits.count);
	struct tk_wait_pieces pieces = tk_wait_pieces(selection, index);
	pieces.pieces.states = TK_ASLEEP_STATES;
	const struct tk_wait *wait;
	for (struct tk_piece piece; tk_wait_pieces_next(&pieces, &piece, &wait);) {
		if (wait)
			has_sample[wait - thread->waits.items] = true;
		double ns = piece.weight * tk_selection_ns_per_unit(selection);
		if (!ns || !(selection->states >> piece.sample.state & 1) ||
		    tk_result_row(collector->result, piece.sample.stack) == TK_NONE)
			continue;
		struct tally *tally = tally_of(collector, wait ? wait->object : TK_NONE);
		tally->sums.ns += ns;
		tally->sums.idle_ns += piece.sample.state == TK_IDLE ? ns : 0;
		add_share(&tally->waiters, (struct share){index, piece.sample.stack, ns});
		if (wait)
			kept_ns[wait - thread->waits.items] += ns;
		else
			tally->sums.without_waker_ns[TK_WAIT_ENDED] += ns;
	}
	add_waits(collector, index, kept_ns, has_sample);
}

// The query's filters choose waiters. A waker whose stack they drop keeps it as it was recorded.
static uint32_t own_function(const struct collector *collector, tk_stack_id stack)
{
	uint32_t row = tk_result_row(collector->result, stack);
	if (row == TK_NONE)
		return tk_own_function_of(collector->profile, stack);
	row = collector->own_rows[row];
	return row == TK_NONE ? row : collector->result->rows.function[row];
}

static int compare_shares(const void *a, const void *b)
{
	const struct share *x = a, *y = b;
	if (x->ns != y->ns)
		return x->ns > y->ns ? -1 : 1;
	if (x->thread != y->thread)
		return x->thread < y->thread ? -1 : 1;
	return (x->stack.i > y->stack.i) - (x->stack.i < y->stack.i);
}

static int compare_parties(const void *a, const void *b)
{
	const struct tk_wait_party *x = a, *y = b;
	return compare_shares(&(struct share){x->thread, x->stack, x->ns},
			      &(struct share){y->thread, y->stack, y->ns});
}

// Releases the shares.
static tk_wait_parties make_parties(struct collector *collector, struct shares *shares)
{
	tk_wait_parties parties = {0};
	TK_AUTO(map) struct tk_map by_name = {0};
	TK_AUTO(map) struct tk_map counted = {0};
	if (shares->all.count)
		qsort(shares->all.items, shares->all.count, sizeof *shares->all.items,
		      compare_shares);
	for (size_t i = 0; i < shares->all.count; i++) {
		struct share share = shares->all.items[i];
		uint32_t function = own_function(collector, share.stack);
		uint64_t name = collector->profile->threads.items[share.thread].name.i;
		uint32_t *row = tk_map_slot(&by_name, name << 32 | function);
		if (*row >= parties.count) {
			*row = (uint32_t)parties.count;
			TK_PUSH(parties, {share.thread, 0, function, share.stack});
		}
		uint32_t *seen = tk_map_slot(&counted, (uint64_t)*row << 32 | share.thread);
		parties.items[*row].thread_count += *seen == TK_NONE;
		parties.items[*row].ns += share.ns;
		*seen = 0;
	}
	if (parties.count)
		qsort(parties.items, parties.count, sizeof *parties.items, compare_parties);
	tk_map_release(&shares->rows);
	free(shares->all.items);
	return parties;
}

static int compare_lengths(const void *a, const void *b)
{
	const struct length *x = a, *y = b;
	return (x->ns > y->ns) - (x->ns < y->ns);
}

// The ranks are those of the markers' figures.
static void measure(struct tally *tally)
{
	uint64_t count = tally->sums.count, passed = 0;
	if (!count)
		return;
	const struct length *length = tally->lengths.items;
	qsort(tally->lengths.items, tally->lengths.count, sizeof *length, compare_lengths);
	const uint64_t ranks[] = {(count - 1) / 2, count / 2, count - 1 - count / 100};
	double at_rank[TK_COUNT(ranks)];
	for (size_t i = 0; i < TK_COUNT(ranks); i++) {
		for (; passed + length->count <= ranks[i]; length++)
			passed += length->count;
		at_rank[i] = (double)length->ns;
	}
	tally->sums.median_ns = (at_rank[0] + at_rank[1]) / 2;
	tally->sums.p99_ns = at_rank[2];
}

static int compare_objects(const void *a, const void *b)
{
	const struct tk_object_waits *x = a, *y = b;
	if (x->ns != y->ns)
		return x->ns > y->ns ? -1 : 1;
	return (x->object > y->object) - (x->object < y->object);
}

tk_wait_stats tk_wait_stats_of(const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	struct collector collector = {result, profile,
				      TK_NEW(uint32_t, profile->wait_objects.count + 1)};
	for (uint32_t i = 0; i < profile->threads.count; i++)
		add_thread(&collector, i);
	if (collector.tallies.count)
		collector.own_rows = tk_find_own_rows(profile, &result->rows, NULL);

	tk_wait_stats stats = {0};
	for (size_t i = 0; i < collector.tallies.count; i++) {
		struct tally *tally = &collector.tallies.items[i];
		// Without time, it has no waiters or wakers either.
		if (tally->waiters.all.count) {
			measure(tally);
			tally->sums.waiters = make_parties(&collector, &tally->waiters);
			tally->sums.wakers = make_parties(&collector, &tally->wakers);
			TK_PUSH(stats, tally->sums);
		}
		free(tally->lengths.items);
	}
	if (stats.count)
		qsort(stats.items, stats.count, sizeof *stats.items, compare_objects);
	free(collector.tally_of);
	free(collector.tallies.items);
	free(collector.own_rows);
	return stats;
}

void tk_wait_stats_release(tk_wait_stats *stats)
{
	for (size_t i = 0; i < stats->count; i++) {
		free(stats->items[i].waiters.items);
		free(stats->items[i].wakers.items);
	}
	TK_CLEAR(*stats);
}
