// Examines the machine, one finding at a time.
#include "record/checkup.h"

#include <errno.h>
#include <inttypes.h>

#include "process/clock.h"
#include "process/tasks.h"
#include "record/sources/perf/events.h"
#include "record/system/capabilities.h"
#include "record/system/wait_access.h"

// Takes `text`.
static void add(struct tk_checkup *checkup, const char *name, char *text, const char *advice)
{
	TK_PUSH(checkup->findings, {name, text, advice ? tk_strdup(advice) : NULL});
}

static void check_agent(struct tk_checkup *checkup)
{
	TK_AUTO(error) struct tokay_error *error = tk_find_agent(&checkup->agent);
	checkup->can_record = !error;
	add(checkup, "Agent", tk_strdup(error ? error->message : checkup->agent),
	    error ? "Install tokay again, and keep its bin and lib folders side by side." : NULL);
}

static void check_proc(struct tk_checkup *checkup)
{
	TK_AUTO(error) struct tokay_error *error = tk_check_proc();
	if (!error)
		return;
	add(checkup, "Processes", tk_format("tokay cannot record here: %s.", error->message),
	    "Mount /proc for this pid namespace.");
	checkup->can_record = false;
}

static void check_timers(struct tk_checkup *checkup)
{
	enum tk_perf_access access = tk_perf_access();
	int64_t tick_hz = TK_SECOND / tk_kernel_tick_ns();
	checkup->sampler = access ? "tick" : "inside";
	char *text =
		access ? tk_format("Sampled at the kernel's tick, %" PRId64
				   " Hz at most, because %s.",
				   tick_hz, tk_perf_access_reason(access))
		       : tk_format("Perf events sample user code at any rate, and the kernel's "
				   "tick (%" PRId64 " Hz) samples time in the kernel.",
				   tick_hz);
	TK_AUTO(free)
	char *advice =
		access ? tk_format("For any rate, %s.", tk_perf_access_remedy(access)) : NULL;
	add(checkup, "Running threads", text, advice);
}

static void check_outside(struct tk_checkup *checkup)
{
	static const char name[] = "Running processes, and static, musl and Go programs";
	struct tk_sampling_events *events = tk_perf_events_create(TK_MS, TK_USUAL_STACK_BYTES);
	if (!events) {
		enum tk_perf_access access = tk_perf_access_of_errno(errno);
		TK_AUTO(free)
		char *advice =
			tk_format("For their stacks, %s. Or pass --sampler ptrace, which stops "
				  "running threads and can cut a large read or write short. It "
				  "needs the same access as the stacks of waiting threads.",
				  tk_perf_access_remedy(access));
		add(checkup, name,
		    tk_format("These get waits and CPU totals, but no stacks of running code, "
			      "because %s.",
			      tk_perf_access_reason(access)),
		    advice);
		return;
	}
	add(checkup, name,
	    tk_format(
		    "Sampled from outside, by perf events. %s",
		    tk_perf_events_see_kernel(events)
			    ? "The kernel's frames join their stacks."
			    : "Their time in the kernel is counted, but has stacks only for root, "
			      "or with kernel.perf_event_paranoid at 1."),
	    NULL);
	tk_perf_events_destroy(events);
}

static void check_names(struct tk_checkup *checkup)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	add(checkup, "Names",
	    urls && *urls
		    ? tk_format("From each file, from /usr/lib/debug, and from %s", urls)
		    : tk_strdup("From each file, and from /usr/lib/debug. Set DEBUGINFOD_URLS to "
				"download the names of stripped programs too."),
	    NULL);
}

struct tk_checkup tk_checkup_run(void)
{
	struct tk_checkup checkup = {0};
	check_agent(&checkup);
	check_proc(&checkup);
	check_timers(&checkup);
	check_outside(&checkup);
	if (tk_proc_is_own()) {
		struct tk_wait_access waits = tk_wait_access();
		add(&checkup, "Waiting threads", tk_strdup(waits.text), waits.advice);
	}
	check_names(&checkup);
	return checkup;
}

void tk_checkup_release(struct tk_checkup *checkup)
{
	for (size_t i = 0; i < checkup->findings.count; i++) {
		free(checkup->findings.items[i].text);
		free(checkup->findings.items[i].advice);
	}
	free(checkup->findings.items);
	free(checkup->agent);
}
