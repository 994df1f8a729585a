// Adds up spans that may overlap, each with a few factors.
#pragma once

#include "analysis/selection.h"
#include "base/map.h"

// The parts of a thread's time. Each counts some number of times towards a critical path.
enum {
	TK_PATH_OWN,      // Its running time, as a chosen thread.
	TK_PATH_BORROWED, // Its running time, in place of other threads' waits.
	TK_PATH_READY,
	TK_PATH_ASLEEP,
	TK_PATH_FACTORS,
};

struct tk_span_edge {
	int64_t time_ns;
	double changes[TK_PATH_FACTORS];
	int32_t terms[TK_PATH_FACTORS]; // The spans with that factor that start here, less those
					// that end.
};

// Zeroed, it is empty. Its memory follows the number of distinct edges.
struct tk_span_sums {
	struct tk_map rows;
	TK_ARRAY(struct tk_span_edge) edges;
};

void tk_span_sums_add(struct tk_span_sums *sums, struct tk_span span,
		      const double factors[TK_PATH_FACTORS]);

struct tk_factored_span {
	struct tk_span span;
	double factors[TK_PATH_FACTORS];
};

// In order, and apart. Release it with free().
typedef TK_ARRAY(struct tk_factored_span) tk_factored_spans;

// Each span has the sums of the factors of those that covered it. This leaves `sums` empty.
tk_factored_spans tk_span_sums_take(struct tk_span_sums *sums);
