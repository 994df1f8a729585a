// `tokay memory`, as text or as JSON.
#pragma once

#include "analysis/memory/summary.h"
#include "report/reports.h"

// `path` is the profile's, for the commands that it suggests.
void tk_report_memory(const struct tk_report *report, const struct tk_memory_summary *summary,
		      const char *path);

void tk_json_memory(const struct tk_report *report, const struct tk_memory_summary *summary);
