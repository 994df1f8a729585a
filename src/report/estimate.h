// What reports say about a value that comes from sampled allocations or perf events.
#pragma once

#include "analysis/memory/sites.h"
#include "report/figures.h"
#include "report/reports.h"

// "±4%", or nothing if the amount is exact to the digits that are shown.
struct tk_figure tk_error_figure(struct tk_stream_total estimate);

// "1,234" if the count of blocks is exact, and otherwise "~1,200".
struct tk_figure tk_blocks_figure(struct tk_stream_total estimate);

// The lines of a heading that say what the value means with this range, and which heaps it leaves
// out. Nothing unless the result's value is from a stream.
void tk_put_stream_notes(const struct tk_report *report, const struct tk_result *result);

// When the peak of a result with --value peak was. TK_NO_TIME if there is no one such moment.
int64_t tk_result_peak_ns(const struct tk_result *result);
