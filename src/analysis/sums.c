// Sums the selected samples for each distinct stack.
#include "analysis/sums.h"

#include <math.h>

#include "analysis/memory/view.h"
#include "analysis/pieces.h"
#include "analysis/recording.h"

enum {
	AHEAD = 48, // Rows, by which a sum is fetched early.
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

// Does what add_to_stack() does, in a third of the instructions, for nearly every row of a
// recording: a running point with a stack and a weight. Inlined, it would be short of registers.
__attribute__((noinline)) static size_t add_running_points(void *context, size_t row,
							   size_t end_row)
{
	struct stack_sums *sums = context;
	const uint8_t *states = sums->samples->state;
	const int64_t *durations_ns = sums->samples->duration_ns;
	const tk_stack_id *stacks = sums->samples->stack;
	const double *values = sums->values;
	double *of_stack = sums->of_stack, running = sums->running;
	uint32_t *counts = sums->running_of_stack;
	for (end_row = TK_MIN(end_row, sums->samples->count - AHEAD); row < end_row; row++) {
		uint32_t stack = stacks[row].i;
		double weight = values[row];
		if ((states[row] | durations_ns[row]) || stack == TK_NONE || !(weight > 0))
			break;
		uint32_t later = stacks[row + AHEAD].i == TK_NONE ? stack : stacks[row + AHEAD].i;
		__builtin_prefetch(of_stack + later, 1);
		__builtin_prefetch(counts + later, 1);
		of_stack[stack] += weight;
		counts[stack]++;
		running += weight;
	}
	sums->running = running;
	return row;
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
				sums.running_of_stack && samples->count > AHEAD &&
				pieces.states >> TK_RUNNING & 1;
		pieces.states = TK_ALL_STATES;
		tk_pieces_visit_runs(pieces, has_runs ? add_running_points : NULL, add_to_stack,
				     &sums);
	}
	sums.more->threads[sums.thread][TK_RUNNING] = sums.running;
}

struct stack_range {
	uint32_t first;
	uint32_t end;
	size_t samples;
};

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
	uint32_t first = TK_NONE, end = 0;
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		struct tk_pieces pieces = tk_selection_pieces(selection, thread);
		const tk_stack_id *stacks = pieces.samples->stack;
		for (size_t row = pieces.row; row < pieces.end_row; row++) {
			first = TK_MIN(first, stacks[row].i);
			end = TK_MAX(end, stacks[row].i + 1); // 0 for none.
		}
	}
	return (struct stack_range){TK_MIN(first, end), end, range.samples};
}

// Zeroed only within the range.
static void *new_column(struct stack_range range, size_t item_size)
{
	char *items = tk_realloc(NULL, range.end, item_size);
	memset(items + range.first * item_size, 0, (range.end - range.first) * item_size);
	return items;
}

// Whether a stack was sampled is unpredictable, so every leaf is written and only some are kept.
static tk_leaves leaves_of(const double *of_stack, struct stack_range range)
{
	size_t most = TK_MIN(range.samples, (size_t)(range.end - range.first)) + 1, count = 0;
	struct tk_leaf *leaves = tk_realloc(NULL, most, sizeof *leaves);
	for (uint32_t stack = range.first; stack < range.end; stack++) {
		leaves[count] = (struct tk_leaf){stack, {stack}, of_stack[stack]};
		count += of_stack[stack] != 0;
	}
	return (tk_leaves){leaves, count, most};
}

tk_leaves tk_sum_stacks_and_more(const struct tk_selection *selection, struct tk_by_products *out)
{
	const struct tk_profile *profile = selection->profile;
	struct stack_range range = sampled_stacks(selection);
	TK_AUTO(free) double *of_stack = new_column(range, sizeof *of_stack);
	TK_AUTO(free)
	uint32_t *running = tk_is_recording(profile) ? new_column(range, sizeof *running) : NULL;
	*out = (struct tk_by_products){tk_alloc(profile->threads.count, sizeof *out->threads)};
	for (uint32_t thread = 0; thread < profile->threads.count; thread++)
		add_weights((struct stack_sums){of_stack, running, .thread = thread,
						.states = selection->states, .more = out},
			    selection);
	tk_leaves leaves = leaves_of(of_stack, range);
	TK_RESERVE(out->running, running ? leaves.count : 0);
	for (size_t i = 0; running && i < leaves.count; i++)
		TK_PUSH(out->running, {leaves.items[i].stack, running[leaves.items[i].stack.i]});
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
	return leaves_of(sums.of_stack, range);
}
