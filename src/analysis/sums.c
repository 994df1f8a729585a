// Sums the selected samples for each distinct stack.
#include "analysis/sums.h"

#include <math.h>

#include "analysis/memory/view.h"
#include "analysis/pieces.h"
#include "analysis/recording.h"

enum {
	AHEAD = 48, // Rows, by which a sum is fetched early.
	BATCH_ROWS = 256,
};

// The value that says how many samples a row of a profile without times stands for, or TK_NONE.
static uint32_t counting_value(const struct tk_profile *profile)
{
	for (uint32_t i = 0; profile->timeless && i < profile->values.count; i++) {
		const char *unit = tk_string(profile, profile->values.items[i].unit);
		if (!strcmp(unit, "samples") || !strcmp(unit, "count"))
			return i;
	}
	return TK_NONE;
}

// Waits and "(unsampled)" time are read from a clock. They count as one observation for each
// sampling interval that they last.
static bool is_timed_by_clock(const struct tk_profile *profile, struct tk_sample sample)
{
	return sample.state != TK_RUNNING ||
	       tk_func(profile, tk_stack_frame(profile, sample.stack)->func)->flags &
		       TK_FUNC_SYNTHETIC;
}

// Any other sample is one observation however much it weighs, unless the file says that its row
// holds several.
static double variance_of(const struct tk_selection *selection, const struct tk_piece *piece,
			  const struct tk_samples *samples, uint32_t counter)
{
	const struct tk_profile *profile = selection->profile;
	if (tk_stream_view_of(profile))
		return tk_sample_value(samples, piece->row, TK_VIEW_VARIANCE);
	double count = 1;
	if (counter != TK_NONE)
		count = tk_sample_value(samples, piece->row, counter);
	else if (profile->interval_ns && is_timed_by_clock(profile, piece->sample))
		count = piece->weight * tk_selection_ns_per_unit(selection) /
			(double)profile->interval_ns;
	return piece->weight * piece->weight / fmax(fabs(count), 1);
}

double tk_piece_variance(const struct tk_selection *selection, const struct tk_piece *piece,
			 const struct tk_samples *samples)
{
	return variance_of(selection, piece, samples, counting_value(selection->profile));
}

// The sums are too many for the processor's cache, so that of a later sample is fetched early.
TK_INLINE void fetch_ahead(const double *of_stack, const tk_stack_id *stacks, size_t row,
			   size_t end)
{
	if (row + AHEAD < end && stacks[row + AHEAD].i != TK_NONE)
		__builtin_prefetch(&of_stack[stacks[row + AHEAD].i], 1);
}

struct listed_sums {
	struct tk_sums *sums;
	const tk_stack_id *stacks;
	size_t end_row;
};

// Whether a stack is new is unpredictable, so it is always written.
TK_INLINE void add_and_list(void *context, const struct tk_piece *piece)
{
	struct listed_sums *listed = context;
	struct tk_sums *sums = listed->sums;
	uint32_t stack = piece->sample.stack.i;
	fetch_ahead(sums->of_stack, listed->stacks, piece->row, listed->end_row);
	if (stack == TK_NONE)
		return;
	TK_RESERVE(sums->touched, sums->touched.count + 1);
	sums->touched.items[sums->touched.count] = stack;
	sums->touched.count += !sums->of_stack[stack];
	sums->of_stack[stack] += piece->weight;
}

void tk_sums_add(struct tk_sums *sums, uint32_t thread, uint32_t states)
{
	const struct tk_profile *profile = sums->selection->profile;
	if (!sums->of_stack)
		sums->of_stack = TK_NEW(double, profile->stacks.count);
	uint32_t counter = counting_value(profile);
	struct tk_pieces pieces = tk_selection_pieces(sums->selection, thread);
	pieces.states &= states;
	if (sums->measure == TK_MEASURE_WEIGHT) {
		tk_pieces_visit(pieces, add_and_list,
				&(struct listed_sums){sums, pieces.samples->stack, pieces.end_row});
		return;
	}
	for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);) {
		uint32_t stack = piece.sample.stack.i;
		if (stack == TK_NONE || !piece.weight)
			continue;
		if (!sums->of_stack[stack])
			TK_PUSH(sums->touched, stack);
		sums->of_stack[stack] +=
			variance_of(sums->selection, &piece, pieces.samples, counter);
	}
}

void tk_sums_take(struct tk_sums *sums, tk_leaves *out)
{
	for (size_t i = 0; i < sums->touched.count; i++) {
		uint32_t stack = sums->touched.items[i];
		if (sums->of_stack[stack])
			TK_PUSH(*out, {stack, {stack}, sums->of_stack[stack]});
		sums->of_stack[stack] = 0;
	}
	sums->touched.count = 0;
}

void tk_sums_release(struct tk_sums *sums)
{
	free(TK_TAKE(sums->of_stack));
	TK_CLEAR(sums->touched);
}

struct stack_sums {
	double *of_stack;
	uint32_t *running_of_stack; // NULL if they are not counted.
	uint32_t spare_stack;       // The item of both that a sample without a stack adds 0 to.
	const struct tk_samples *samples;
	const double *values;
	uint32_t thread;
	uint32_t states;
	// Nearly all samples are running, and a sum of their own can stay in a register.
	double running;
	struct tk_by_products *more;
};

TK_INLINE void add_to_stack(void *context, const struct tk_piece *piece)
{
	struct stack_sums *sums = context;
	struct tk_sample sample = piece->sample;
	if (sample.state == TK_RUNNING)
		sums->running += piece->weight;
	else
		sums->more->threads[sums->thread][sample.state] += piece->weight;
	if (!(sums->states >> sample.state & 1)) {
		TK_PUSH(sums->more->left_out,
			{sums->thread, sample.stack, sample.state, piece->weight});
		return;
	}
	fetch_ahead(sums->of_stack, sums->samples->stack, piece->row, sums->samples->count);
	if (sample.stack.i == TK_NONE)
		return;
	sums->of_stack[sample.stack.i] += piece->weight;
	if (sums->running_of_stack)
		sums->running_of_stack[sample.stack.i] +=
			sample.state == TK_RUNNING && piece->weight != 0;
}

// Nearly all of a recording's rows are running points with a stack. This flags the others, and
// gives them a weight of 0 for now. Which a row is cannot be predicted, so the loop has no branch,
// and becomes vector code.
TK_INLINE void weigh_running_points(const struct stack_sums *sums, size_t first, size_t count,
				    double *restrict weights, uint8_t *restrict is_other)
{
	const uint8_t *states = sums->samples->state + first;
	const int64_t *durations_ns = sums->samples->duration_ns + first;
	const tk_stack_id *stacks = sums->samples->stack + first;
	const double *values = sums->values + first;
	for (size_t i = 0; i < count; i++) {
		uint32_t lasts =
			(uint32_t)durations_ns[i] | (uint32_t)((uint64_t)durations_ns[i] >> 32);
		int32_t flag = (states[i] | lasts | (stacks[i].i == TK_NONE)) != 0;
		is_other[i] = (uint8_t)flag;
		weights[i] = values[i] * (1 - flag);
	}
}

// Inlined, this would be short of registers.
__attribute__((noinline)) static void add_running_points(struct stack_sums *sums, size_t first,
							 size_t count, const double *weights)
{
	const tk_stack_id *stacks = sums->samples->stack + first;
	size_t left = sums->samples->count - first - count, ahead = TK_MIN(left, (size_t)AHEAD);
	double *of_stack = sums->of_stack, running = sums->running;
	uint32_t *counts = sums->running_of_stack, spare = sums->spare_stack;
	for (size_t i = 0; i < count; i++) {
		uint32_t stack = TK_MIN(stacks[i].i, spare),
			 later = TK_MIN(stacks[i + ahead].i, spare);
		__builtin_prefetch(of_stack + later, 1);
		__builtin_prefetch(counts + later, 1);
		of_stack[stack] += weights[i];
		counts[stack] += fabs(weights[i]) > 0;
		running += weights[i];
	}
	sums->running = running;
}

static void add_run(void *context, const struct tk_pieces *pieces, size_t first, size_t end_row)
{
	struct stack_sums *sums = context;
	const struct tk_samples *samples = sums->samples;
	for (; first < end_row; first += BATCH_ROWS) {
		double weights[BATCH_ROWS];
		uint8_t is_other[BATCH_ROWS];
		size_t count = TK_MIN(end_row - first, (size_t)BATCH_ROWS), others[BATCH_ROWS],
		       found = 0;
		if (count == BATCH_ROWS) // The compiler needs a constant count.
			weigh_running_points(sums, first, BATCH_ROWS, weights, is_other);
		else
			weigh_running_points(sums, first, count, weights, is_other);
		for (const uint8_t *at = is_other;
		     (at = memchr(at, 1, (size_t)(is_other + count - at))); at++) {
			others[found] = first + (size_t)(at - is_other);
			__builtin_prefetch(&samples->start_ns[others[found++]]);
		}
		add_running_points(sums, first, count, weights);
		for (size_t i = 0; i < found; i++) {
			size_t row = others[i];
			struct tk_piece whole = {row, tk_sample_at(samples, row), 1,
						 sums->values[row]};
			if (whole.sample.start_ns + whole.sample.duration_ns >
			    pieces->first->end_ns)
				tk_visit_lasting(pieces, whole, add_to_stack, sums);
			else
				add_to_stack(sums, &whole);
		}
	}
}

// Unlike tk_sums_add(), this keeps no list of the stacks that it touches.
static void add_weights(struct stack_sums sums, const struct tk_selection *selection)
{
	struct tk_pieces pieces = tk_selection_pieces(selection, sums.thread);
	const struct tk_samples *samples = pieces.samples;
	const tk_stack_id *stacks = samples->stack;
	sums.samples = samples;
	sums.values = samples->values[pieces.value];
	if (tk_pieces_are_rows(&pieces) && !sums.running_of_stack) {
		for (size_t row = pieces.row; row < pieces.end_row; row++) {
			fetch_ahead(sums.of_stack, stacks, row, pieces.end_row);
			if (stacks[row].i != TK_NONE)
				sums.of_stack[stacks[row].i]++;
		}
		sums.running = (double)(pieces.end_row - pieces.row);
	} else {
		bool has_runs = samples->state && samples->duration_ns && sums.values &&
				sums.running_of_stack && pieces.states >> TK_RUNNING & 1;
		pieces.states = TK_ALL_STATES;
		tk_pieces_visit_runs(pieces, has_runs ? add_run : NULL, add_to_stack, &sums);
	}
	sums.more->threads[sums.thread][TK_RUNNING] = sums.running;
}

struct stack_range {
	uint32_t first;
	uint32_t end;
	size_t samples;
};

static void include_stacks(struct stack_range *range, struct tk_pieces pieces)
{
	const tk_stack_id *stacks = pieces.samples->stack;
	uint32_t first = range->first, end = range->end;
	for (size_t row = pieces.row; row < pieces.end_row; row++) {
		first = TK_MIN(first, stacks[row].i);
		end = TK_MAX(end, stacks[row].i + 1); // 0 for none.
	}
	*range = (struct stack_range){first, end, range->samples + pieces.end_row - pieces.row};
}

// The stacks that the samples may have. Many files give each thread its own part of the table.
static struct stack_range sampled_stacks(const struct tk_selection *selection)
{
	const struct tk_profile *profile = selection->profile;
	struct stack_range range = {0, profile->stacks.count};
	size_t all = 0;
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		struct tk_pieces pieces = tk_selection_pieces(selection, thread);
		range.samples += pieces.end_row - pieces.row;
		all += pieces.samples->count;
	}
	if (range.samples > all / 2)
		return range;
	range = (struct stack_range){TK_NONE};
	for (uint32_t thread = 0; thread < profile->threads.count; thread++)
		include_stacks(&range, tk_selection_pieces(selection, thread));
	range.first = TK_MIN(range.first, range.end);
	return range;
}

// Zeroed only within the range, and in one spare item after it.
static void *new_column(struct stack_range range, size_t item_size)
{
	char *items = tk_realloc(NULL, (size_t)range.end + 1, item_size);
	memset(items + range.first * item_size, 0,
	       (range.end - range.first + (size_t)1) * item_size);
	return items;
}

// Whether a stack was sampled is unpredictable, so every leaf is written and only some are kept.
static void list_leaves(const double *of_stack, struct stack_range range, tk_leaves *out)
{
	size_t count = out->count;
	TK_RESERVE(*out, count + TK_MIN(range.samples, (size_t)(range.end - range.first)) + 1);
	struct tk_leaf *leaves = out->items;
	for (uint32_t stack = range.first; stack < range.end; stack++) {
		leaves[count] = (struct tk_leaf){stack, {stack}, of_stack[stack]};
		count += of_stack[stack] != 0;
	}
	out->count = count;
}

static struct stack_sums start_sums(const struct tk_selection *selection, struct stack_range range,
				    struct tk_by_products *out)
{
	const struct tk_profile *profile = selection->profile;
	*out = (struct tk_by_products){tk_alloc(profile->threads.count, sizeof *out->threads)};
	return (struct stack_sums){
		.of_stack = new_column(range, sizeof(double)),
		.running_of_stack =
			tk_is_recording(profile) ? new_column(range, sizeof(uint32_t)) : NULL,
		.spare_stack = range.end,
		.states = selection->states,
		.more = out,
	};
}

static void tk_auto_stack_sums(struct stack_sums *sums)
{
	free(sums->of_stack);
	free(sums->running_of_stack);
}

static void list_counts(const struct stack_sums *sums, const struct tk_leaf *leaves, size_t count)
{
	if (!sums->running_of_stack || !count)
		return;
	TK_RESERVE(sums->more->running, sums->more->running.count + count);
	struct tk_stack_count *counts = sums->more->running.items + sums->more->running.count;
	for (size_t i = 0; i < count; i++)
		counts[i] = (struct tk_stack_count){leaves[i].stack,
						    sums->running_of_stack[leaves[i].stack.i]};
	sums->more->running.count += count;
}

tk_leaves tk_sum_stacks_and_more(const struct tk_selection *selection, struct tk_by_products *out)
{
	struct stack_range range = sampled_stacks(selection);
	TK_AUTO(stack_sums) struct stack_sums sums = start_sums(selection, range, out);
	for (; sums.thread < selection->profile->threads.count; sums.thread++)
		add_weights(sums, selection);
	tk_leaves leaves = {0};
	list_leaves(sums.of_stack, range, &leaves);
	list_counts(&sums, leaves.items, leaves.count);
	return leaves;
}

// Takes a group's sums from the range that its stacks lie in, and leaves zeros.
static void take_range(struct stack_sums *sums, struct stack_range range, tk_leaves *leaves)
{
	size_t first = leaves->count, length = range.end - range.first;
	list_leaves(sums->of_stack, range, leaves);
	list_counts(sums, leaves->items + first, leaves->count - first);
	memset(sums->of_stack + range.first, 0, length * sizeof *sums->of_stack);
	if (sums->running_of_stack)
		memset(sums->running_of_stack + range.first, 0, length * sizeof(uint32_t));
}

// The same for one thread whose stacks lie far apart.
static void take_scattered(struct stack_sums *sums, struct tk_pieces pieces, tk_leaves *leaves)
{
	for (size_t row = pieces.row; row < pieces.end_row; row++) {
		tk_stack_id stack = pieces.samples->stack[row];
		if (stack.i == TK_NONE)
			continue;
		if (sums->of_stack[stack.i]) {
			TK_PUSH(*leaves, {stack.i, stack, sums->of_stack[stack.i]});
			list_counts(sums, &leaves->items[leaves->count - 1], 1);
		}
		sums->of_stack[stack.i] = 0;
		if (sums->running_of_stack)
			sums->running_of_stack[stack.i] = 0;
	}
}

tk_leaves tk_sum_groups(const struct tk_selection *selection, struct tk_thread_groups groups,
			size_t *ends, struct tk_by_products *out)
{
	enum {
		MOST_STACKS_PER_SAMPLE = 8, // To scan.
	};
	struct stack_range all = sampled_stacks(selection);
	TK_AUTO(stack_sums) struct stack_sums sums = start_sums(selection, all, out);
	tk_leaves leaves = {0};
	for (size_t group = 0, first = 0; group < groups.count; first = groups.ends[group++]) {
		struct stack_range range = {TK_NONE};
		for (size_t i = first; i < groups.ends[group]; i++) {
			sums.thread = groups.threads[i];
			include_stacks(&range, tk_selection_pieces(selection, sums.thread));
			add_weights(sums, selection);
		}
		range.first = TK_MIN(range.first, range.end);
		if ((range.end - range.first) / MOST_STACKS_PER_SAMPLE <= range.samples)
			take_range(&sums, range, &leaves);
		else
			for (size_t i = first; i < groups.ends[group]; i++)
				take_scattered(&sums,
					       tk_selection_pieces(selection, groups.threads[i]),
					       &leaves);
		ends[group] = leaves.count;
	}
	return leaves;
}

void tk_by_products_release(struct tk_by_products *by_products)
{
	free(TK_TAKE(by_products->threads));
	TK_CLEAR(by_products->left_out);
	TK_CLEAR(by_products->running);
}

tk_leaves tk_sum_stacks(const struct tk_selection *selection, enum tk_measure measure)
{
	if (measure == TK_MEASURE_WEIGHT) {
		struct tk_by_products unused;
		tk_leaves leaves = tk_sum_stacks_and_more(selection, &unused);
		tk_by_products_release(&unused);
		return leaves;
	}
	struct stack_range range = sampled_stacks(selection);
	TK_AUTO(sums) struct tk_sums sums = {selection, measure, new_column(range, sizeof(double))};
	for (uint32_t thread = 0; thread < selection->profile->threads.count; thread++)
		tk_sums_add(&sums, thread, TK_ALL_STATES);
	tk_leaves leaves = {0};
	list_leaves(sums.of_stack, range, &leaves);
	return leaves;
}
