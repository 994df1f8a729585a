// Ranks the objects that threads waited on, with who waited and who ended the waits.
#pragma once

#include "analysis/result.h"

// The threads of one name, in one function.
struct tk_wait_party {
	uint32_t thread;       // The one with most of the time.
	uint32_t thread_count; // Of that name.
	uint32_t function;     // The innermost that is not platform code, or TK_NONE.
	tk_stack_id stack;     // The one with most of the time; may be none.
	double ns;
};

// The largest first.
typedef TK_ARRAY(struct tk_wait_party) tk_wait_parties;

struct tk_object_waits {
	uint32_t object; // TK_NONE stands for all the time whose object was not recorded.
	double ns;
	double idle_ns; // The rest is blocked.
	uint64_t count;
	bool polled; // Some waits were seen only by polling, so there may have been more.
	// Of the whole waits, also where the selection takes only a part.
	double median_ns;
	double p99_ns;
	tk_wait_parties waiters;
	tk_wait_parties wakers;
	// The time of the waits that no recorded thread ended, by enum tk_wait_outcome.
	double without_waker_ns[TK_WAIT_OUTCOMES];
	double unfinished_ns; // In waits that never ended. Their "waker" is who they waited for.
	// The wait with most of the selected time. The thread is TK_NONE if there is none.
	uint32_t longest_thread;
	size_t longest_wait;
};

// The largest first.
typedef TK_ARRAY(struct tk_object_waits) tk_wait_stats;

// Reports list these after the others: idle threads wait far longer, and it matters far less.
TK_INLINE bool tk_is_mostly_idle(const struct tk_object_waits *waits)
{
	return waits->idle_ns > waits->ns / 2;
}

// Makes the query take blocked and idle time, or those of the two that it names. Fails if it names
// neither.
TK_MUST_USE struct tokay_error *tk_query_take_waits(struct tk_query *query);

// Of the result's blocked and idle time. Empty if its value is not a time.
tk_wait_stats tk_wait_stats_of(const struct tk_result *result);
// TK_AUTO(wait_stats) calls it.
void tk_wait_stats_release(tk_wait_stats *stats);
#define tk_auto_wait_stats tk_wait_stats_release

// The object's kind as reports spell it, which is "unknown" for TK_NONE.
const char *tk_wait_kind_of(const struct tk_profile *profile, uint32_t object);
