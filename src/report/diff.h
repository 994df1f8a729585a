// The report of `tokay diff --fail-above`.
#pragma once

#include "analysis/gate.h"
#include "report/reports.h"

// The outcome of --fail-above.
struct tk_gate_view {
	double limit_percent;
	struct tk_regression regression;
};

// tk_report_diff(), with the outcome of --fail-above unless `gate` is NULL.
void tk_report_gate(const struct tk_report *report, const struct tk_diff_view *view,
		    const struct tk_gate_view *gate);

// "parse rose by 12% of the total, which is over 5%". Free it.
char *tk_describe_regression(const struct tk_diff *diff, const struct tk_gate_view *gate);
