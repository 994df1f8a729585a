// What a recording holds, in the few lines that end `tokay record`.
#include "report/summary.h"

#include <math.h>

#include "analysis/first_query.h"
#include "analysis/sampling.h"
#include "report/deadlocks.h"
#include "report/figures.h"
#include "report/heading.h"
#include "report/quality.h"
#include "report/top.h"

enum {
	HEAVIEST = 5,
	NOTICEABLE_NS = 10000000,
};

static void put_counts(const struct tk_report *report, const struct tk_profile *profile)
{
	struct tk_sampling sampling = tk_profile_sampling(profile);
	TK_AUTO(buffer) struct tk_buffer line = {0};
	tk_buffer_printf(&line, "%s of CPU time over %s: %s sample%s of %zu thread%s",
			 tk_time_figure(sampling.running_ns).text,
			 tk_time_figure((double)profile->duration_ns).text,
			 tk_count_figure((double)sampling.samples).text,
			 tk_plural((double)sampling.samples), sampling.threads,
			 tk_plural((double)sampling.threads));
	if (sampling.processes > 1)
		tk_buffer_printf(&line, " in %zu processes", sampling.processes);
	if (sampling.rate_hz)
		tk_buffer_printf(&line, " at %s Hz", tk_count_figure(round(sampling.rate_hz)).text);
	tk_put_line(report->out, report->style, TK_BOLD, "%s", tk_buffer_string(&line));
	TK_AUTO(free) char *low_rate = tk_explain_rate(profile, &sampling);
	if (low_rate)
		tk_put_line(report->out, report->style, TK_FAINT, "%s", low_rate);
	if (sampling.unsampled_ns >= NOTICEABLE_NS &&
	    sampling.unsampled_ns >= sampling.running_ns / 20)
		tk_put_line(report->out, report->style, TK_YELLOW,
			    "%s of the CPU time has no stack, and is shown as (unsampled).",
			    tk_time_figure(sampling.unsampled_ns).text);
	tk_put_losses(report, profile, "Missing");
}

void tk_report_summary(struct tk_buffer *out, const struct tk_profile *profile,
		       struct tk_style style)
{
	struct tk_report report = {.out = out, .style = style};
	put_counts(&report, profile);

	TK_AUTO(query) struct tk_query query = {0};
	tk_complete_first_query(profile, &query);
	TK_AUTO(result) struct tk_result *result = NULL;
	TK_AUTO(error)
	struct tokay_error *error = tk_result_create(profile, &query, &result);
	if (error)
		return;
	tk_costs costs = tk_result_costs(result, TK_ORDER_SELF);
	while (report.limit < HEAVIEST && report.limit < costs.count &&
	       costs.items[report.limit].self)
		report.limit++;
	tk_put_costs(&report, result, &costs);
	free(costs.items);
	tk_put_unnamed_warning(&report, result);
	tk_put_deadlocks(&report, profile);
}
