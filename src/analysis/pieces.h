// Visits a thread's selected samples in a tight loop, for the sums over millions of them.
#pragma once

#include "analysis/selection.h"

// The part of a sample that lies in one of the selection's spans.
typedef void tk_piece_visitor(void *context, const struct tk_piece *piece);

// Gives the same pieces as tk_pieces_next(). Pass a TK_INLINE visitor, and the compiler reads only
// the columns that it uses.
TK_INLINE void tk_pieces_visit(struct tk_pieces pieces, tk_piece_visitor *visit, void *context)
{
	const int64_t *starts_ns = pieces.samples->start_ns;
	const int64_t *durations_ns = pieces.samples->duration_ns;
	const tk_stack_id *stacks = pieces.samples->stack;
	const uint8_t *states = pieces.samples->state;
	const double *values = pieces.samples->values[pieces.value];
	if (!states && !(pieces.states >> TK_RUNNING & 1))
		return;
	for (size_t row = pieces.row; row < pieces.end_row; row++) {
		enum tk_state state = states ? (enum tk_state)states[row] : TK_RUNNING;
		if (!(pieces.states >> state & 1))
			continue;
		int64_t start_ns = starts_ns[row],
			duration_ns = durations_ns ? durations_ns[row] : 0;
		int64_t end_ns = start_ns + TK_MAX(duration_ns, (int64_t)1);
		double value = values ? values[row] : 1;
		// The last span ends after every row's start, so this stops there at the latest.
		while (pieces.first->end_ns <= start_ns)
			pieces.first++;
		const struct tk_span *span = pieces.first;
		if (TK_LIKELY(span->start_ns <= start_ns && end_ns <= span->end_ns)) {
			visit(context,
			      &(struct tk_piece){
				      row, {start_ns, duration_ns, stacks[row], state}, 1, value});
			continue;
		}
		for (; span < pieces.end && span->start_ns < end_ns; span++) {
			int64_t from_ns = TK_MAX(start_ns, span->start_ns);
			int64_t part_ns = TK_MIN(end_ns, span->end_ns) - from_ns;
			double share = (double)part_ns / (double)duration_ns;
			visit(context, &(struct tk_piece){row,
							  {from_ns, part_ns, stacks[row], state},
							  share,
							  share * value});
		}
	}
}
