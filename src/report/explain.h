// What stands out in a profile, as text or as JSON.
#pragma once

#include "analysis/findings/findings.h"
#include "report/reports.h"

// `path` is the file that the findings' commands name.
void tk_report_explain(const struct tk_report *report, const struct tk_findings *findings,
		       const char *path);
