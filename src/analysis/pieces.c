// Visits the samples that a selection takes, and clips the waits.
#include "analysis/selection.h"
#include "base/search.h"

size_t tk_samples_first_from(const struct tk_samples *samples, int64_t time_ns)
{
	return TK_LOWER_BOUND(row, samples->count, samples->start_ns[row] < time_ns);
}

struct tk_pieces tk_pieces_within(const struct tk_samples *samples, const tk_spans *spans,
				  tk_state_factors *factors)
{
	struct tk_pieces pieces = {.samples = samples, .spans = spans->items, .factors = factors};
	if (!spans->count)
		return pieces;
	pieces.first = pieces.next = spans->items;
	pieces.end = spans->items + spans->count;
	// A wait that began at any earlier time may reach into the first span.
	if (!pieces.samples->duration_ns)
		pieces.row = tk_samples_first_from(pieces.samples, pieces.first->start_ns);
	pieces.end_row = tk_samples_first_from(pieces.samples, pieces.end[-1].end_ns);
	return pieces;
}

struct tk_pieces tk_selection_pieces(const struct tk_selection *selection, uint32_t thread)
{
	struct tk_pieces pieces = tk_pieces_within(
		&selection->profile->threads.items[thread].samples, &selection->spans[thread],
		selection->factors ? selection->factors[thread] : NULL);
	pieces.states = selection->states;
	pieces.value = selection->value;
	return pieces;
}

TK_INLINE bool next_piece(struct tk_pieces *pieces, struct tk_piece *out)
{
	for (; pieces->row < pieces->end_row; pieces->row++, pieces->next = pieces->first) {
		struct tk_sample sample = tk_sample_at(pieces->samples, pieces->row);
		if (!(pieces->states >> sample.state & 1))
			continue;
		// The last span ends after every row's start, so this stops there at the latest.
		while (pieces->first->end_ns <= sample.start_ns)
			pieces->next = ++pieces->first;

		const struct tk_span *span = pieces->next;
		int64_t end_ns = sample.start_ns + TK_MAX(sample.duration_ns, 1);
		if (span == pieces->end || span->start_ns >= end_ns)
			continue;
		*out = (struct tk_piece){.row = pieces->row, .sample = sample, .share = 1};
		if (sample.start_ns < span->start_ns || end_ns > span->end_ns) {
			out->sample.start_ns = TK_MAX(sample.start_ns, span->start_ns);
			out->sample.duration_ns =
				TK_MIN(end_ns, span->end_ns) - out->sample.start_ns;
			out->share = (double)out->sample.duration_ns / (double)sample.duration_ns;
		}
		if (pieces->factors)
			out->share *= pieces->factors[span - pieces->spans][sample.state];
		out->weight =
			out->share * tk_sample_value(pieces->samples, out->row, pieces->value);
		if (end_ns > span->end_ns) {
			pieces->next++;
		} else {
			pieces->row++;
			pieces->next = pieces->first;
		}
		return true;
	}
	return false;
}

bool tk_pieces_next(struct tk_pieces *pieces, struct tk_piece *out)
{
	while (next_piece(pieces, out))
		if (out->share)
			return true;
	return false;
}

struct tk_selection tk_selection_timed(const struct tk_selection *selection)
{
	struct tk_selection timed = *selection;
	for (uint32_t i = 0; !tk_selection_ns_per_unit(&timed) && i < timed.profile->values.count;
	     i++)
		timed.value = i;
	return timed;
}

void tk_selection_times(const struct tk_selection *selection, uint32_t thread,
			double times_ns[TK_STATE_COUNT])
{
	struct tk_selection timed = tk_selection_timed(selection);
	double weights[TK_STATE_COUNT] = {0};
	tk_selection_add_states(&timed, thread, weights);
	for (int state = 0; state < TK_STATE_COUNT; state++)
		times_ns[state] = weights[state] * tk_selection_ns_per_unit(&timed);
}
