// Runs a query in the special ways that butterflies and diffs need.
#pragma once

#include "analysis/sums.h"

struct tk_run_options {
	enum tk_measure measure;
	// If not NULL, a transform that names something absent leaves its error here, at its own
	// index, and does not fail.
	struct tokay_error **absences;
	const struct tk_transform *last; // Applied after the search, if not NULL.
};

TK_MUST_USE struct tokay_error *tk_analysis_run_with(struct tk_analysis *analysis,
						     const struct tk_query *query,
						     struct tk_run_options options,
						     struct tk_result **out);
