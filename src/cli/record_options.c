// The options of `tokay record` that say what to record, and how.
#include "cli/record_options.h"

#include <sys/stat.h>

#include "base/nearest.h"
#include "base/units.h"
#include "cli/flight_options.h"
#include "cli/last_resort.h"
#include "process/clock.h"
#include "record/output/record_file.h"
#include "wire/heap.h"
#include "wire/request.h"

enum {
	OPTION_RATE = TK_FIRST_LONG_KEY,
	OPTION_DURATION,
	OPTION_PID,
	OPTION_THREADS,
	OPTION_JANK,
	OPTION_MEMORY,
	OPTION_MEMORY_INTERVAL,
	OPTION_EVENT,
	OPTION_NO_KERNEL_STACKS,
	OPTION_NO_WAKERS,
	OPTION_SAMPLER,
	OPTION_STACK_BYTES,
	OPTION_WAIT_CHILDREN,
	OPTION_NO_SCRIPT_FRAMES,
	OPTION_OPEN,
	OPTION_VIEW,
	OPTION_SERVE,
	OPTION_STAND_IN,

	MOST_RATE_HZ = 20000,
	USUAL_MEMORY_INTERVAL = 128 << 10,
	MOST_PID = 1 << 22,
	LEAST_STACK_BYTES = 1024,
	MOST_STACK_BYTES = 65528,
};

static const struct argp_option options[] = {
	{"output", 'o', "FILE", 0,
	 "Write to FILE (profile.tokay); an earlier one becomes FILE.old"},
	{"pid", OPTION_PID, "PID", 0,
	 "Attach to a running process, or several with commas, until Ctrl-C or its end"},
	{"rate", OPTION_RATE, "HZ", 0, "Samples for each second of a thread's CPU time (1000)"},
	{"duration", OPTION_DURATION, "T", 0, "Stop recording after T; the program runs on"},
	{"threads", OPTION_THREADS, "FILTER", 0,
	 "Record only these threads, and each process's main one"},
	{"jank", OPTION_JANK, "T", 0,
	 "Mark each turn of an event loop that takes T or more (50ms)"},
	{"memory", OPTION_MEMORY, NULL, 0, "Also sample allocations, and follow each to its free"},
	{"memory-interval", OPTION_MEMORY_INTERVAL, "SIZE", 0,
	 "As --memory, with one sample for every SIZE allocated on average (128K); 0 takes every "
	 "call"},
	{"event", OPTION_EVENT, "NAME[/N]", 0,
	 "Also sample a perf event, once in N, for --value: page-faults, or with a PMU cycles, "
	 "instructions, cache-misses or branch-misses"},
	{"no-wakers", OPTION_NO_WAKERS, NULL, 0, "Do not time waits, or record who ended them"},
	{"no-kernel-stacks", OPTION_NO_KERNEL_STACKS, NULL, 0,
	 "Do not add the kernel's frames to the agent's samples, even with the privilege for it"},
	{"sampler", OPTION_SAMPLER, "NAME", 0,
	 "auto, the best allowed for each process; inside (the agent, with perf events); tick (the "
	 "agent, with the kernel's tick alone); outside (perf events, with no agent); or ptrace, "
	 "which stops the threads of processes that have no agent"},
	{"stack-bytes", OPTION_STACK_BYTES, "N", 0,
	 "How much stack the outside sampler copies (32000)"},
	{"wait-children", OPTION_WAIT_CHILDREN, NULL, 0,
	 "Also wait for processes that outlive CMD"},
	{"no-script-frames", OPTION_NO_SCRIPT_FRAMES, NULL, 0,
	 "Record only the native frames of Node and Python"},
	{"open", OPTION_OPEN, NULL, 0, "Show the recording in the viewer afterwards"},
	{"view", OPTION_VIEW, NULL, 0, "Show the recording in the viewer while it is made"},
	{TK_HELPER_OPTION, OPTION_SERVE, "PID", OPTION_HIDDEN, "Be the helper of tokay_start()"},
	{TK_STAND_IN_OPTION, OPTION_STAND_IN, "PID", OPTION_HIDDEN,
	 "Wait for the command of a recorder that has failed"},
	{0},
};

static struct tokay_error *set_sampler(struct tk_record_settings *settings, const char *value)
{
	static const char *const names[] = {"auto", "inside", "tick", "outside", "ptrace", NULL};
	int choice;
	TK_TRY(tk_parse_choice(value, names, &choice));
	settings->record.sampler = (enum tk_sampler)choice;
	return NULL;
}

struct tokay_error *tk_attach_each(const char *pids, struct tk_recorder *recorder)
{
	TK_AUTO(free) char *copy = tk_strdup(pids);
	for (char *rest = copy, *word; (word = strsep(&rest, ",\n "));) {
		int64_t pid;
		TK_TRY(tk_parse_integer(word, 1, MOST_PID, &pid));
		if (recorder)
			TK_TRY(tk_recorder_attach(recorder, (pid_t)pid));
	}
	return NULL;
}

static struct tokay_error *set_option(void *context, const struct argp_option *option,
				      const char *value)
{
	struct tk_record_settings *settings = context;
	switch (option->key) {
	case 'o':
		settings->record.output = value;
		return NULL;
	case OPTION_RATE:
		return tk_parse_integer(value, 1, MOST_RATE_HZ, &settings->record.rate_hz);
	case OPTION_DURATION:
		return tk_parse_recording_length(option, value, &settings->duration_ns);
	case OPTION_PID:
		if (settings->pids)
			return tk_error_usage("give it once, with commas between several ids");
		settings->pids = value;
		return tk_attach_each(value, NULL);
	case OPTION_STACK_BYTES:
		return tk_parse_integer(value, LEAST_STACK_BYTES, MOST_STACK_BYTES,
					&settings->record.stack_bytes);
	case OPTION_THREADS:
		settings->record.threads = value;
		return NULL;
	case OPTION_JANK:
		TK_TRY(tk_parse_time(value, &settings->record.jank_ns));
		return settings->record.jank_ns >= TK_MS ? NULL
							 : tk_error_usage("it must be 1ms or more");
	case OPTION_MEMORY:
		if (!settings->record.records_memory)
			settings->record.memory_interval = USUAL_MEMORY_INTERVAL;
		settings->record.records_memory = true;
		return NULL;
	case OPTION_MEMORY_INTERVAL:
		settings->record.records_memory = true;
		TK_TRY(tk_parse_size(value, &settings->record.memory_interval));
		return settings->record.memory_interval <= TK_MOST_HEAP_INTERVAL
			       ? NULL
			       : tk_error_usage("it must be 1G or less");
	case OPTION_EVENT:
		return tk_choose_events(value, &settings->record.events);
	case OPTION_NO_KERNEL_STACKS:
		settings->record.no_kernel_stacks = true;
		return NULL;
	case OPTION_NO_WAKERS:
		settings->record.leaves_waits = true;
		return NULL;
	case OPTION_SAMPLER:
		return set_sampler(settings, value);
	case OPTION_SERVE:
		return tk_parse_integer(value, 1, INT32_MAX, &settings->served_pid);
	case OPTION_STAND_IN:
		return tk_parse_integer(value, 1, INT32_MAX, &settings->awaited_pid);
	case OPTION_NO_SCRIPT_FRAMES:
		settings->record.leaves_runtimes = true;
		return NULL;
	case OPTION_VIEW:
		settings->views = true;
		return NULL;
	case OPTION_WAIT_CHILDREN:
		settings->waits_for_children = true;
		return NULL;
	default:
		settings->opens = true;
		return NULL;
	}
}

const struct tk_option_group tk_record_option_group = {.options = options, .set = set_option};

static struct tokay_error *check_target(const struct tk_invocation *call,
					const struct tk_record_settings *settings)
{
	enum tk_sampler sampler = settings->record.sampler;
	if (!settings->pids == !call->operand_count)
		return tk_error_usage(settings->pids ? "give CMD or --pid, not both"
						     : "give a CMD to run, or --pid to attach");
	if (settings->pids && (sampler == TK_SAMPLER_INSIDE || sampler == TK_SAMPLER_TICK))
		return tk_error_usage("--sampler: a running process takes outside or ptrace");
	if (settings->record.records_memory && settings->pids)
		return tk_error_usage("--memory: a running process's allocator cannot be hooked "
				      "safely; start the program under `tokay record --memory`. "
				      "Without it, --pid still records the resident size");
	if (settings->record.records_memory && sampler == TK_SAMPLER_OUTSIDE)
		return tk_error_usage("--memory needs tokay's agent, which --sampler outside "
				      "leaves out");
	return NULL;
}

// The recording takes its name before CMD starts, so CMD would find it in place of its own file.
static struct tokay_error *check_output(const struct tk_invocation *call, const char *output)
{
	struct stat file, named;
	if (!output || stat(output, &file) || !tk_is_other_than_recording(output))
		return NULL;
	for (char **word = call->operands; *word; word++)
		if (!stat(*word, &named) && named.st_dev == file.st_dev &&
		    named.st_ino == file.st_ino)
			return tk_error_usage("%s is a file that the command uses; give -o another "
					      "name for the recording",
					      output);
	return NULL;
}

struct tokay_error *tk_check_record_settings(const struct tk_invocation *call,
					     const struct tk_record_settings *settings)
{
	TK_TRY(check_target(call, settings));
	return check_output(call, settings->record.output);
}
