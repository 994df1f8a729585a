// Visits a thread's selected samples in a tight loop, for the sums over millions of them.
#pragma once

#include "analysis/selection.h"
#include "base/search.h"

// The part of a sample that lies in one of the selection's spans.
typedef void tk_piece_visitor(void *context, const struct tk_piece *piece);

// Takes all the pieces of the rows from `row` to `end_row`, which start in the span
// `pieces->first`.
typedef void tk_run_visitor(void *context, const struct tk_pieces *pieces, size_t row,
			    size_t end_row);

enum {
	TK_SHORTEST_RUN = 16, // Fewer rows are visited sooner one by one.
};

// The first row from `row` on that starts at `time_ns` or later, or else `end_row`. It is usually
// near, so the search widens from there.
TK_INLINE size_t tk_first_row_from(const int64_t *starts_ns, size_t row, size_t end_row,
				   int64_t time_ns)
{
	size_t reach = 8;
	for (; reach < end_row - row && starts_ns[row + reach] < time_ns; reach *= 2)
		row += reach;
	return row + TK_LOWER_BOUND(i, TK_MIN(reach, end_row - row), starts_ns[row + i] < time_ns);
}

// A sample with a duration has a piece in each span that it crosses, from `pieces->first` on.
TK_INLINE void tk_visit_lasting(const struct tk_pieces *pieces, struct tk_piece whole,
				tk_piece_visitor *visit, void *context)
{
	int64_t end_ns = whole.sample.start_ns + whole.sample.duration_ns;
	for (const struct tk_span *span = pieces->first;
	     span < pieces->end && span->start_ns < end_ns; span++) {
		struct tk_piece piece = whole;
		piece.sample.start_ns = TK_MAX(whole.sample.start_ns, span->start_ns);
		piece.sample.duration_ns = TK_MIN(end_ns, span->end_ns) - piece.sample.start_ns;
		piece.share = (double)piece.sample.duration_ns / (double)whole.sample.duration_ns;
		piece.weight *= piece.share;
		visit(context, &piece);
	}
}

// As tk_pieces_visit(), but gives long runs of rows to `visit_run`, unless that is NULL.
TK_INLINE void tk_pieces_visit_runs(struct tk_pieces pieces, tk_run_visitor *visit_run,
				    tk_piece_visitor *visit, void *context)
{
	const struct tk_samples samples = {.start_ns = pieces.samples->start_ns,
					   .stack = pieces.samples->stack,
					   .duration_ns = pieces.samples->duration_ns,
					   .state = pieces.samples->state,
					   .values = {pieces.samples->values[pieces.value]}};
	if (!samples.state && !(pieces.states >> TK_RUNNING & 1))
		return;
	if (TK_UNLIKELY(pieces.factors)) {
		// A copy, so that the loops below can keep `pieces` in registers.
		struct tk_pieces rest = pieces;
		for (struct tk_piece piece; tk_pieces_next(&rest, &piece);)
			visit(context, &piece);
		return;
	}
	for (size_t row = pieces.row; row < pieces.end_row; pieces.first++) {
		// The rows before `inside` start before the span, and those before `after` in it.
		struct tk_span span = *pieces.first;
		size_t inside =
			tk_first_row_from(samples.start_ns, row, pieces.end_row, span.start_ns);
		size_t after =
			tk_first_row_from(samples.start_ns, inside, pieces.end_row, span.end_ns);
		for (; samples.duration_ns && row < inside; row++)
			if (samples.duration_ns[row] &&
			    pieces.states >> tk_sample_state(&samples, row) & 1)
				tk_visit_lasting(
					&pieces,
					(struct tk_piece){row, tk_sample_at(&samples, row), 1,
							  tk_sample_value(&samples, row, 0)},
					visit, context);
		bool may_clip = samples.duration_ns && span.end_ns < TK_MAX_TIME_NS;
		if (visit_run && after - inside >= TK_SHORTEST_RUN) {
			struct tk_pieces rest = pieces;
			visit_run(context, &rest, inside, after);
			inside = after;
		}
		for (row = inside; row < after; row++) {
			if (!(pieces.states >> tk_sample_state(&samples, row) & 1))
				continue;
			struct tk_piece whole = {row, tk_sample_at(&samples, row), 1,
						 tk_sample_value(&samples, row, 0)};
			if (TK_UNLIKELY(may_clip && samples.duration_ns[row]))
				tk_visit_lasting(&pieces, whole, visit, context);
			else
				visit(context, &whole);
		}
	}
}

// Gives the same pieces as tk_pieces_next(), and reads a column only where it must. Pass a
// TK_INLINE visitor, and the same holds for the fields that it uses.
TK_INLINE void tk_pieces_visit(struct tk_pieces pieces, tk_piece_visitor *visit, void *context)
{
	tk_pieces_visit_runs(pieces, NULL, visit, context);
}
