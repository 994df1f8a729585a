// What the report commands share: their options, and the way from a file to a result.
#pragma once

#include "cli/load.h"
#include "cli/query_options.h"
#include "report/reports.h"

// The settings of these groups are a struct tk_report.
extern const struct tk_option_group tk_json_option;  // And --no-pager.
extern const struct tk_option_group tk_list_options; // --limit
extern const struct tk_option_group tk_tree_options; // --depth and --min-percent

// The values of --sort, as enum tk_cost_order numbers them.
extern const char *const tk_cost_orders[];

// How much text shows unless the user says otherwise. JSON shows all.
struct tk_text_limits {
	uint32_t rows;
	uint32_t depth;
	double min_percent;
};

struct tk_reporting {
	struct tk_report report;
	struct tk_query query;
	struct tk_profile *profile;
	struct tk_result *result;
	struct tk_pager *pager;
	bool lists_warnings; // Set beforehand, if the report itself has the profile's warnings.
};

// TK_AUTO(reporting) calls it.
void tk_reporting_release(struct tk_reporting *reporting);
#define tk_auto_reporting tk_reporting_release

// Reads the options, and loads the first operand.
TK_MUST_USE struct tokay_error *tk_reporting_open(struct tk_invocation *call,
						  struct tk_text_limits limits,
						  struct tk_reporting *out);
// The same, and runs the query.
TK_MUST_USE struct tokay_error *tk_reporting_run(struct tk_invocation *call,
						 struct tk_text_limits limits,
						 struct tk_reporting *out);
