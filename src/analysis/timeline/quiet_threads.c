// Finds the threads that have so little to show that a timeline starts with them hidden.
#include "analysis/timeline/quiet_threads.h"

#include <math.h>

// A thread is quiet if it ran for under LEAST_SHARE of the busiest thread's time, or for under both
// BRIEF_SHARE of that and BRIEF_NS.
static const double LEAST_SHARE = 0.001;
static const double BRIEF_SHARE = 0.02;
static const double BRIEF_NS = 10e6;
// Where no thread runs for this long, as in a deadlock, the blocked threads are shown too.
static const double LITTLE_WORK_NS = 50e6;

struct times {
	double ns[TK_STATE_COUNT];
};

static bool has_work(const struct tk_thread *thread, const struct times *times, double busiest_ns)
{
	double least_ns = fmax(LEAST_SHARE * busiest_ns, fmin(BRIEF_SHARE * busiest_ns, BRIEF_NS));
	return thread->markers.count || times->ns[TK_RUNNING] > least_ns ||
	       (busiest_ns < LITTLE_WORK_NS && times->ns[TK_BLOCKED] > 0);
}

bool *tk_quiet_threads(const struct tk_timeline *timeline)
{
	const struct tk_profile *profile = timeline->profile;
	const struct tk_thread *threads = profile->threads.items;
	TK_AUTO(free) struct times *times = TK_NEW(struct times, profile->threads.count);
	double busiest_ns = 0;
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		tk_timeline_add_states(timeline, i, times[i].ns);
		busiest_ns = fmax(busiest_ns, times[i].ns[TK_RUNNING]);
	}
	bool *quiet = TK_NEW(bool, profile->threads.count);
	TK_AUTO(free) bool *working = TK_NEW(bool, profile->processes.count);
	for (size_t i = 0; i < profile->threads.count; i++) {
		quiet[i] = !has_work(&threads[i], &times[i], busiest_ns);
		working[threads[i].process] |= !quiet[i];
	}
	// A main thread that only waits for the others is shown with them.
	for (size_t i = 0; i < profile->threads.count; i++)
		if (threads[i].main && threads[i].samples.count &&
		    (!i || working[threads[i].process]))
			quiet[i] = false;
	return quiet;
}
