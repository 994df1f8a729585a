// Which samples a query takes: its threads, states, range, value, --during and --outside.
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

struct tk_selection {
	const struct tk_profile *profile;
	uint32_t states; // A bit for each tk_state.
	uint32_t value;
	struct tk_span range;
	bool *threads;   // For each thread, whether --threads takes it.
	tk_spans *spans; // For each thread, the times taken; none if the thread is not.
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
	double share;  // How much of the whole sample it is; 1 unless clipped.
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
	const struct tk_span *first; // The first span that the current row can touch.
	const struct tk_span *next;
	const struct tk_span *end;
	size_t row;
	size_t end_row;
};

struct tk_pieces tk_selection_pieces(const struct tk_selection *selection, uint32_t thread);
bool tk_pieces_next(struct tk_pieces *pieces, struct tk_piece *out);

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
