// A recording's deadlocks, for its summary and for `tokay info`.
#pragma once

#include "report/json.h"
#include "report/reports.h"

// Each after a blank line, with a line for each thread of its cycle.
void tk_put_deadlocks(const struct tk_report *report, const struct tk_profile *profile);

// The cycle of one of them, as the rest of a sentence.
void tk_describe_deadlock(struct tk_buffer *out, const struct tk_profile *profile, size_t index);

// As the array "deadlocks".
void tk_json_deadlocks(struct tk_json *json, const struct tk_profile *profile);
