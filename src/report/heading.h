// What reports share: the lines that say what was counted, and a function's fields.
#pragma once

#include "report/grid.h"
#include "report/json.h"
#include "report/reports.h"

// " in 2 of 5 threads from 1.00 s until 2.00 s"
void tk_describe_threads(struct tk_buffer *line, const struct tk_selection *selection);

// After `lead`, the total, the time in the states left out, and anything lost or truncated.
void tk_put_scope(const struct tk_report *report, const struct tk_result *result, double total,
		  const char *lead);
// The same, and a blank line.
void tk_put_heading(const struct tk_report *report, const struct tk_result *result, double total);
// A line about what was lost or truncated, if anything was. It starts with `lead`.
void tk_put_losses(const struct tk_report *report, const struct tk_profile *profile,
		   const char *lead);

// Closing lines that say what the report's limits hid, if anything.
void tk_put_hidden_branches(const struct tk_report *report, size_t too_small, size_t too_deep);
void tk_put_hidden_rows(const struct tk_report *report, size_t rows, const char *what);

// A closing line that names the libraries without symbols and the remedy, if they cost much.
void tk_put_unnamed_warning(const struct tk_report *report, const struct tk_result *result);

// The same facts, as fields.
void tk_json_heading(struct tk_json *json, const struct tk_result *result, double total);
// Opens the report's object with them. tk_json_close_report() ends it, and its line.
struct tk_json tk_json_open_report(const struct tk_report *report, const struct tk_result *result,
				   double total);
void tk_json_close_report(struct tk_json *json);
void tk_json_quality(struct tk_json *json, const struct tk_profile *profile);
// "running_ms" and so on, for each of the `states`.
void tk_json_times(struct tk_json *json, uint32_t states, const double times_ns[TK_STATE_COUNT]);

void tk_json_function(struct tk_json *json, struct tk_function function, const char *category);

// A marker's field, as an object with "key", "type" and "value".
void tk_json_field(struct tk_json *json, const struct tk_profile *profile,
		   const struct tk_field *field);

const char *tk_category_name(const struct tk_profile *profile, uint8_t category);
const char *tk_category_ink(const struct tk_profile *profile, uint8_t category);

// Two cells: a share of `whole`, and the amount. Both are blank for 0.
void tk_grid_cost(struct tk_grid *grid, const struct tk_selection *selection, double amount,
		  double whole);
// One cell: the function's library or file, or the id of what --by added, which needs `profile`.
void tk_grid_place(struct tk_grid *grid, const struct tk_profile *profile,
		   struct tk_function function);
// The same, after "inlined" or "partly inlined" where the flags of enum tk_inlining say so.
void tk_grid_inlined_place(struct tk_grid *grid, const struct tk_profile *profile,
			   struct tk_function function, uint8_t inlining);
