// Says how sure an estimate is, and what it counts.
#include "report/estimate.h"

#include <math.h>
#include <stdio.h>

#include "analysis/counter_stats.h"
#include "analysis/memory/view.h"

struct tk_figure tk_error_figure(struct tk_stream_total estimate)
{
	struct tk_figure figure = {0};
	double percent = 100 * tk_estimate_error(estimate) / fabs(estimate.amount);
	// Less than this does not show in an amount's three digits.
	if (estimate.amount && percent >= 0.05)
		snprintf(figure.text, sizeof figure.text, "±%.*f%%", percent < 0.95,
			 fmin(percent, 999));
	return figure;
}

struct tk_figure tk_blocks_figure(struct tk_stream_total estimate)
{
	if (estimate.variance < 1)
		return tk_count_figure(round(estimate.blocks));
	double unit = pow(10, fmax(floor(log10(estimate.blocks)) - 1, 0));
	struct tk_figure figure;
	snprintf(figure.text, sizeof figure.text, "~%.30s",
		 tk_count_figure(round(estimate.blocks / unit) * unit).text);
	return figure;
}

int64_t tk_result_peak_ns(const struct tk_result *result)
{
	const struct tk_stream_view *view = tk_stream_view_of(result->profile);
	if (!view || view->meter.value.measure != TK_PEAK)
		return TK_NO_TIME;
	int64_t peak_ns = TK_NO_TIME;
	for (size_t t = 0; t < view->profile.threads.count; t++) {
		const struct tk_thread *thread = &view->profile.threads.items[t];
		if (!thread->samples.count)
			continue;
		if (peak_ns != TK_NO_TIME && peak_ns != view->meter.peak_ns[thread->process])
			return TK_NO_TIME;
		peak_ns = view->meter.peak_ns[thread->process];
	}
	return peak_ns < 0 ? TK_NO_TIME : peak_ns;
}

static void put_heaps_left_out(const struct tk_report *report, const struct tk_result *result,
			       const struct tk_stream_view *view)
{
	const struct tk_profile *source = view->profile.source;
	TK_AUTO(free) bool *selected = tk_selected_processes(result->selection);
	TK_AUTO(free) uint64_t *sampled = tk_sampled_streams(source);
	uint64_t left_out = 0;
	for (size_t i = 0; i < source->processes.count; i++)
		left_out |= selected[i] ? sampled[i] & ~view->meter.streams[i] : 0;
	TK_AUTO(buffer) struct tk_buffer list = {0};
	for (uint32_t i = 0; i < source->streams.count; i++)
		if (left_out >> i & 1 && tk_stream_is_memory(&source->streams.items[i]))
			tk_buffer_printf(&list, "%s%s:%s", list.size ? ", " : "", view->name,
					 tk_string(source, source->streams.items[i].name));
	if (list.size)
		tk_put_line(report->out, report->style, TK_FAINT,
			    "Left out: the heaps that a runtime or pool takes its memory from. "
			    "--value shows them as %s.",
			    tk_buffer_string(&list));
}

void tk_put_stream_notes(const struct tk_report *report, const struct tk_result *result)
{
	const struct tk_stream_view *view = tk_stream_view_of(result->profile);
	if (!view)
		return;
	enum tk_stream_measure measure = view->meter.value.measure;
	if ((measure == TK_LIVE || measure == TK_LIVE_BLOCKS) && view->meter.start_ns > 0)
		tk_put_line(report->out, report->style, TK_FAINT,
			    "This is what was allocated in the range and not freed by its end.");
	int64_t peak_ns = tk_result_peak_ns(result);
	if (peak_ns != TK_NO_TIME)
		tk_put_line(report->out, report->style, TK_FAINT, "The peak is at %s.",
			    tk_time_figure((double)peak_ns).text);
	if (view->meter.value.stream == TK_NONE)
		put_heaps_left_out(report, result, view);
}
