// What a recording holds, in the few lines that end `tokay record`.
#include "report/summary.h"

#include <math.h>

#include "analysis/census.h"
#include "report/figures.h"
#include "report/heading.h"
#include "report/top.h"

enum {
	HEAVIEST = 5,
};

static void put_counts(const struct tk_report *report, const struct tk_profile *profile)
{
	struct tk_census census = tk_profile_census(profile);
	TK_AUTO(buffer) struct tk_buffer line = {0};
	tk_buffer_printf(&line, "%s sample%s of %zu thread%s", tk_count_figure(census.taken).text,
			 tk_plural(census.taken), profile->threads.count,
			 tk_plural((double)profile->threads.count));
	if (profile->processes.count > 1)
		tk_buffer_printf(&line, " in %zu processes", profile->processes.count);
	tk_buffer_printf(&line, " over %s", tk_time_figure((double)profile->duration_ns).text);
	if (census.rate_hz)
		tk_buffer_printf(&line, ": %s of CPU time, sampled at %s Hz",
				 tk_time_figure(census.running_ns).text,
				 tk_count_figure(round(census.rate_hz)).text);
	tk_put_line(report->out, report->style, TK_BOLD, "%s", tk_buffer_string(&line));
	tk_put_losses(report, profile, "Not whole");
}

void tk_report_summary(struct tk_buffer *out, const struct tk_profile *profile,
		       struct tk_style style)
{
	struct tk_report report = {.out = out, .style = style};
	put_counts(&report, profile);

	TK_AUTO(result) struct tk_result *result = NULL;
	TK_AUTO(error)
	struct tokay_error *error = tk_result_create(profile, &(struct tk_query){0}, &result);
	if (error)
		return;
	tk_costs costs = tk_result_costs(result, TK_ORDER_SELF);
	while (report.limit < HEAVIEST && report.limit < costs.count &&
	       costs.items[report.limit].self)
		report.limit++;
	tk_put_costs(&report, result, &costs);
	free(costs.items);
}
