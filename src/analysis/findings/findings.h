// Finds what stands out in a profile, for `tokay explain`.
#pragma once

#include "analysis/findings/finding.h"

// Of `query`, this heeds only the threads, the range, --during and --outside, and how names are
// shown. The findings' queries keep those. `analysis` must outlive the findings.
TK_MUST_USE struct tokay_error *tk_findings_create(struct tk_analysis *analysis,
						   const struct tk_query *query,
						   struct tk_findings **out);
void tk_findings_destroy(struct tk_findings *findings);
TK_DEFINE_AUTO(findings, struct tk_findings)

// "hot_code", "wait" and so on.
extern const char *const tk_finding_names[TK_FINDING_KINDS];
