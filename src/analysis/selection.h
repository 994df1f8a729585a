// Which samples a query takes: its threads, states, range, value, --during, --outside and
// --critical-path.
#pragma once

#include "analysis/query.h"
#include "profile/profile.h"

// The start is included, the end is not.
struct tk_span {
	int64_t start_ns;
	int64_t end_ns;
};

// Whether any moment of the marker lies in the span.
TK_INLINE bool tk_span_has_marker(struct tk_span span, const struct tk_marker *marker)
{
	return marker->start_ns < span.end_ns &&
	       (marker->start_ns >= span.start_ns || marker->end_ns > span.start_ns);
}

// In order, and apart.
typedef TK_ARRAY(struct tk_span) tk_spans;

// How many times the samples in a span count, by their state.
typedef double tk_state_factors[TK_STATE_COUNT];

struct tk_selection {
	const struct tk_profile *profile;
	uint32_t states; // A bit for each tk_state.
	uint32_t value;
	struct tk_span range;
	bool *threads;   // For each thread, whether --threads takes it.
	tk_spans *spans; // For each thread, the times taken; none if the thread is not.
	// These two are NULL without --critical-path. With it, `threads` has all that are on the
	// path.
	tk_state_factors **factors; // For each thread, and each of its spans.
	bool *path_starts;          // For each thread, whether it is one whose path this is.
	// What matched nothing, such as a thread filter. Show these to the user.
	TK_ARRAY(char *) warnings;
};

TK_MUST_USE struct tokay_error *tk_selection_create(const struct tk_profile *profile,
						    const struct tk_query *query,
						    struct tk_selection **out);
void tk_selection_destroy(struct tk_selection *selection);
TK_DEFINE_AUTO(selection, struct tk_selection)

// A selected sample, clipped. A wait that crosses several spans gives a piece for each.
struct tk_piece {
	size_t row; // In the thread's samples.
	struct tk_sample sample;
	// How much of the whole sample it is: 1 unless it is clipped, or on a critical path.
	double share;
	double weight; // That share of the selection's value.
};

// Visits one thread's pieces, in the order of its samples, with or without a stack:
//
//	struct tk_pieces pieces = tk_selection_pieces(selection, thread);
//	for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);)
struct tk_pieces {
	uint32_t states; // May be changed before the first step.
	uint32_t value;
	const struct tk_samples *samples;
	const struct tk_span *spans;
	tk_state_factors *factors;   // For each of those; may be NULL.
	const struct tk_span *first; // The first span that the current row can touch.
	const struct tk_span *next;
	const struct tk_span *end;
	size_t row;
	size_t end_row;
};

struct tk_pieces tk_selection_pieces(const struct tk_selection *selection, uint32_t thread);
// The same for any spans, whose `factors` may be NULL. Set the states and the value afterwards.
struct tk_pieces tk_pieces_within(const struct tk_samples *samples, const tk_spans *spans,
				  tk_state_factors *factors);
bool tk_pieces_next(struct tk_pieces *pieces, struct tk_piece *out);

// Whether the pieces are the rows from `row` to `end_row`, each running, whole and of weight 1.
TK_INLINE bool tk_pieces_are_rows(const struct tk_pieces *pieces)
{
	const struct tk_samples *samples = pieces->samples;
	return !samples->duration_ns && !samples->state && !samples->values[pieces->value] &&
	       pieces->end - pieces->first == 1 && !pieces->factors &&
	       pieces->states >> TK_RUNNING & 1;
}

// The first row that starts at `time_ns` or later.
size_t tk_samples_first_from(const struct tk_samples *samples, int64_t time_ns);

// Adds a thread's selected weight in each state, also in the states that are not selected.
void tk_selection_add_states(const struct tk_selection *selection, uint32_t thread,
			     double weights[TK_STATE_COUNT]);

// The time that 1 of the selection's value stands for; 0 if it is not a time.
TK_INLINE double tk_selection_ns_per_unit(const struct tk_selection *selection)
{
	return selection->profile->values.items[selection->value].ns_per_unit;
}

// A shallow copy that takes the first value which is a time, unless its own is one.
struct tk_selection tk_selection_timed(const struct tk_selection *selection);
// A thread's time in each state, within the selected times; 0 if no value is a time.
void tk_selection_times(const struct tk_selection *selection, uint32_t thread,
			double times_ns[TK_STATE_COUNT]);
