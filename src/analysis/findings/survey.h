// What the checks behind the findings share. Each check is one file, and adds what it finds.
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/sums.h"
#include "analysis/totals.h"

// The blocked time of one thread in one stack.
struct tk_blocked_stack {
	uint32_t thread;
	uint32_t stack;
	double blocked_ns;
	enum tk_blocking_kind kind;
	uint32_t function; // The innermost of the program's own, or TK_NONE.
	uint32_t call;     // The function that it calls, or else the innermost one; may be TK_NONE.
};

struct tk_survey {
	struct tk_findings *findings;
	struct tk_analysis *analysis;
	const struct tk_profile *profile;
	const struct tk_selection *selection;
	const struct tk_rows *rows; // The profile's stacks, untransformed.
	const uint32_t *own_rows;   // See tk_find_own_rows().
	struct tk_query query;      // What each finding's query starts from.

	double ns_per_unit; // 0 if the value is not a time; then every time below is 0 too.
	double elapsed_ns;  // 0 if the profile has no times.
	double ns[TK_STATE_COUNT];
	struct tk_thread_totals *threads;
	TK_ARRAY(struct tk_blocked_stack) waits; // In order of thread.
};

TK_INLINE double tk_all_states_ns(const double ns[TK_STATE_COUNT])
{
	return ns[TK_RUNNING] + ns[TK_READY] + ns[TK_BLOCKED] + ns[TK_IDLE];
}

// The innermost function of the program's own, or TK_NONE.
TK_INLINE uint32_t tk_own_function(const struct tk_survey *survey, uint32_t stack)
{
	uint32_t row = survey->own_rows[stack];
	return row == TK_NONE ? TK_NONE : survey->rows->function[row];
}

// The part of the elapsed time that `ns` comes to, at most 1. It is 1 if there are no times.
double tk_share_of_elapsed(const struct tk_survey *survey, double ns);

// The new finding lasts until the next is added.
struct tk_finding *tk_add_finding(struct tk_survey *survey, enum tk_finding_kind kind,
				  const char *report, double score);
// Appends a transform to the finding's query, with a short text that selects the function.
void tk_add_transform(const struct tk_survey *survey, struct tk_finding *finding,
		      enum tk_transform_kind kind, uint32_t function);
// Replaces the --threads of the finding's query, and takes the text over.
void tk_set_threads(struct tk_finding *finding, char *filter);

// `leaves` holds the stacks behind the finding, and may hold others. This takes it over.
void tk_add_callers(const struct tk_survey *survey, struct tk_finding *finding, tk_leaves leaves);

void tk_list_waits(struct tk_survey *survey);

void tk_check_hot_code(struct tk_survey *survey);
void tk_check_deadlocks(struct tk_survey *survey);
void tk_check_waits(struct tk_survey *survey);
void tk_check_jank(struct tk_survey *survey);
void tk_check_memory(struct tk_survey *survey);
void tk_check_pools(struct tk_survey *survey);
void tk_check_ready(struct tk_survey *survey);
