// Finds whether threads spend much of their time waiting for a CPU.
#include "analysis/findings/survey.h"

static const double LEAST_SHARE = 0.25; // Of the time ready or running.
static const double LEAST_SHARE_OF_ELAPSED = 0.1;

void tk_check_ready(struct tk_survey *survey)
{
	double ready_ns = survey->ns[TK_READY], active_ns = ready_ns + survey->ns[TK_RUNNING];
	if (ready_ns < TK_NOTICEABLE_NS || ready_ns < LEAST_SHARE * active_ns ||
	    tk_share_of_elapsed(survey, ready_ns) < LEAST_SHARE_OF_ELAPSED)
		return;
	double score = ready_ns / active_ns * tk_share_of_elapsed(survey, active_ns);
	struct tk_finding *finding = tk_add_finding(survey, TK_FINDING_READY, "threads", score);
	finding->amount = ready_ns / survey->ns_per_unit;
	finding->whole = active_ns / survey->ns_per_unit;
	finding->query.states = 1U << TK_READY;
	finding->thread = 0;
	for (uint32_t i = 0; i < survey->profile->threads.count; i++) {
		double ns = survey->threads[i].ns[TK_READY];
		finding->count += ns > 0;
		if (ns > survey->threads[finding->thread].ns[TK_READY])
			finding->thread = i;
	}
}
