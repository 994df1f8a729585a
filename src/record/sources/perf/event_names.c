// Reads the names of perf events.
#include "record/sources/perf/event_names.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/nearest.h"
#include "base/units.h"

// The periods give about a thousand samples a second in code that is full of the event. They are
// primes, so that they do not keep in step with a loop.
static const struct tk_chosen_event known[] = {
	{"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 251},
	{"minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, 251},
	{"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 7},
	{"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 3000017},
	{"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 6000011},
	{"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, 100003},
	{"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 30011},
	{"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 1000003},
	{"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 30011},
};

static struct tokay_error *choose(char *word, struct tk_chosen_events *events)
{
	const char *names[TK_COUNT(known) + 1] = {0};
	for (size_t i = 0; i < TK_COUNT(known); i++)
		names[i] = known[i].name;
	int choice;
	TK_TRY(tk_parse_choice(strsep(&word, "/"), names, &choice));
	int64_t period = (int64_t)known[choice].period;
	if (word)
		TK_TRY(tk_parse_integer(word, 1, INT64_C(1) << 40, &period));
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].name == known[choice].name)
			return tk_error_usage("%s is given twice", known[choice].name);
	if (events->count == TK_MOST_CHOSEN_EVENTS)
		return tk_error_usage("give at most %d events", TK_MOST_CHOSEN_EVENTS);
	events->items[events->count] = known[choice];
	events->items[events->count++].period = (uint64_t)period;
	return NULL;
}

struct tokay_error *tk_choose_events(const char *text, struct tk_chosen_events *events)
{
	TK_AUTO(free) char *copy = tk_strdup(text);
	for (char *rest = copy; rest;)
		TK_TRY(choose(strsep(&rest, ","), events));
	return NULL;
}
