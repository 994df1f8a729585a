// tokay record: runs a command, and records it and its children.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/nearest.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/fleet/continuous.h"
#include "cli/flight_options.h"
#include "cli/load.h"
#include "cli/terminal.h"
#include "cli/warnings.h"
#include "record/child.h"
#include "record/clock.h"
#include "record/record_file.h"
#include "record/recorder.h"
#include "record/serve.h"
#include "report/summary.h"
#include "wire/request.h"

#define STATUS_PERIOD_NS (250 * TK_MS)

enum {
	OPTION_RATE = TK_FIRST_LONG_KEY,
	OPTION_DURATION,
	OPTION_PID,
	OPTION_THREADS,
	OPTION_JANK,
	OPTION_SAMPLER,
	OPTION_STACK_BYTES,
	OPTION_WAIT_CHILDREN,
	OPTION_NO_SCRIPT_FRAMES,
	OPTION_OPEN,
	OPTION_SERVE,

	MOST_RATE_HZ = 20000,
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
	{"sampler", OPTION_SAMPLER, "NAME", 0,
	 "auto, the best allowed for each process; inside (the agent, with perf events); tick (the "
	 "agent, with the kernel's tick alone); outside (perf events, with no agent); or ptrace, "
	 "which stops the threads of processes that have no agent"},
	{"stack-bytes", OPTION_STACK_BYTES, "N", 0,
	 "How much stack the outside sampler copies (32000)"},
	{"wait-children", OPTION_WAIT_CHILDREN, NULL, 0,
	 "Also wait for processes that outlive CMD"},
	{"no-script-frames", OPTION_NO_SCRIPT_FRAMES, NULL, 0,
	 "Do not make Node and Python name their functions"},
	{"open", OPTION_OPEN, NULL, 0, "Show the recording in the viewer afterwards"},
	{TK_HELPER_OPTION, OPTION_SERVE, "PID", OPTION_HIDDEN, "Be the helper of tokay_start()"},
	{0},
};

struct settings {
	struct tk_record_options record;
	int64_t duration_ns; // 0 for no limit.
	int64_t served_pid;
	const char *pids; // With commas; NULL unless it attaches.
	bool waits_for_children;
	bool opens;
};

static struct tokay_error *set_sampler(struct settings *settings, const char *value)
{
	static const char *const names[] = {"auto", "inside", "tick", "outside", "ptrace", NULL};
	int choice;
	TK_TRY(tk_parse_choice(value, names, &choice));
	settings->record.sampler = (enum tk_sampler)choice;
	return NULL;
}

// With no `recorder`, it only checks the list.
static struct tokay_error *attach_each(const char *pids, struct tk_recorder *recorder)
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
	struct settings *settings = context;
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
		return attach_each(value, NULL);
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
	case OPTION_SAMPLER:
		return set_sampler(settings, value);
	case OPTION_SERVE:
		return tk_parse_integer(value, 1, INT32_MAX, &settings->served_pid);
	case OPTION_NO_SCRIPT_FRAMES:
		settings->record.leaves_runtimes = true;
		return NULL;
	case OPTION_WAIT_CHILDREN:
		settings->waits_for_children = true;
		return NULL;
	default:
		settings->opens = true;
		return NULL;
	}
}

static const struct tk_option_group own_options = {.options = options, .set = set_option};

// A line that redraws itself would garble the output of a program that shares the terminal.
static bool shows_live_status(const struct tk_invocation *call)
{
	return !call->verbosity && tk_is_terminal(STDERR_FILENO) &&
	       (!call->operand_count || !tk_is_terminal(STDOUT_FILENO)) &&
	       tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static void show_status(const struct tk_recording *recording)
{
	char line[96];
	snprintf(line, sizeof line, "recording: %.0f s, %" PRIu64 " samples, %zu threads",
		 (double)recording->now_ns / TK_SECOND, recording->samples,
		 recording->profile->threads.count);
	tk_print_status(line);
}

// Those that were attached to come first, since they are the oldest.
static bool has_targets(const struct settings *settings, const struct tk_recording *recording)
{
	return recording->processes.count &&
	       (settings->waits_for_children || recording->processes.items[0]->attached);
}

// Returns whether the file is complete. Whatever happens to it, the program runs to its end.
static bool record(struct tk_invocation *call, const struct settings *settings,
		   struct tk_recorder *recorder, struct tk_child *child)
{
	const struct tk_recording *recording = tk_recorder_recording(recorder);
	if (settings->pids)
		tk_log(TK_LOG_NOTE, "attached to %s; Ctrl-C ends the recording", settings->pids);
	else if (!call->verbosity && tk_is_terminal(STDERR_FILENO) && !shows_live_status(call))
		tk_log(TK_LOG_NOTE, "recording to %s",
		       settings->record.output ? settings->record.output : "the fleet");

	TK_AUTO(error) struct tokay_error *error = NULL;
	bool ended = false, expired = false;
	for (int64_t shown_ns = 0; !error && !expired;) {
		if ((ended = tk_child_wait(child, tk_recorder_message_fd(recorder),
					   tk_recorder_pause_ms(recorder))))
			break;
		for (int number; (number = tk_child_take_signal(child));)
			tk_flight_obey(recorder, number);
		error = tk_recorder_step(recorder);
		expired = settings->duration_ns && recording->now_ns >= settings->duration_ns;
		expired |= settings->pids && !has_targets(settings, recording);
		if (recording->now_ns - shown_ns >= STATUS_PERIOD_NS && shows_live_status(call)) {
			show_status(recording);
			shown_ns = recording->now_ns;
		}
	}
	tk_print_status(NULL);
	if (!error)
		error = tk_recorder_finish(recorder, ended && !settings->pids);

	if (error)
		tk_log(TK_LOG_WARNING, "%s; the recording stops there", error->message);
	else if (!ended && !settings->pids)
		tk_log(TK_LOG_NOTE, "%s is complete; %s runs on",
		       settings->record.output ? settings->record.output : "the recording",
		       call->operands[0]);
	while (!ended && !settings->pids)
		ended = tk_child_wait(child, -1, -1);
	return !error;
}

static void explain_no_samples(const struct tk_recording *recording)
{
	const struct tk_profile *profile = recording->profile;
	bool had_agent = false;
	for (size_t i = 0; i < profile->processes.count; i++)
		had_agent |= profile->processes.items[i].sampler.i != 0;
	tk_log(TK_LOG_WARNING, "no samples: %s",
	       recording->paused ? "the recording was paused; SIGUSR1 to tokay resumes it"
	       : had_agent
		       ? "the program used too little CPU time; give it more work, or raise --rate"
	       : profile->processes.count
		       ? "the program has no agent, and could not be sampled from outside"
		       : "the program ended, or lost its environment, before "
			 "tokay's agent started");
}

static struct tokay_error *summarise(const struct tk_invocation *call, const char *path,
				     const char *shown_path)
{
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	TK_TRY(tk_cli_load_silently(path, NULL, &profile));
	tk_cli_tell_warnings(profile, shown_path);
	TK_AUTO(buffer) struct tk_buffer out = tk_stderr_buffer();
	struct tk_style style = {tk_terminal_colour(STDERR_FILENO),
				 tk_terminal_width(STDERR_FILENO)};
	tk_report_summary(&out, profile, style);

	struct tk_message quoted;
	tk_message_set_command(&quoted, (char *[]){(char *)shown_path, NULL});
	static const char *const commands[] = {"Next: tokay tree ", "  or  tokay view "};
	for (size_t i = 0; i < TK_COUNT(commands); i++) {
		tk_buffer_text(&out, commands[i]);
		tk_put_terminal_text(&out, quoted.command);
	}
	tk_buffer_byte(&out, '\n');
	return tk_buffer_flush(&out);
}

static struct tokay_error *open_viewer(const char *path)
{
	execv("/proc/self/exe", (char *[]){"tokay", "view", "--", (char *)path, NULL});
	return tk_error_os(errno, NULL, "cannot start the viewer");
}

static struct tokay_error *check_target(const struct tk_invocation *call,
					const struct settings *settings)
{
	enum tk_sampler sampler = settings->record.sampler;
	if (!settings->pids == !call->operand_count)
		return tk_error_usage(settings->pids ? "give CMD or --pid, not both"
						     : "give a CMD to run, or --pid to attach");
	if (settings->pids && (sampler == TK_SAMPLER_INSIDE || sampler == TK_SAMPLER_TICK))
		return tk_error_usage("--sampler: a running process takes outside or ptrace");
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

static void receive(void *recorder)
{
	tk_recorder_receive(recorder);
}

static struct tokay_error *start(const struct settings *settings, struct tk_recorder *recorder,
				 struct tk_child *child)
{
	if (settings->pids)
		return attach_each(settings->pids, recorder);
	struct tk_launch launch = {
		.settings = &tk_recorder_recording(recorder)->settings,
		.without_agent = settings->record.sampler == TK_SAMPLER_OUTSIDE,
		.announced = receive,
		.context = recorder,
	};
	return tk_child_start(child, &launch);
}

static struct tokay_error *run(struct tk_invocation *call)
{
	struct tk_message described;
	tk_message_set_command(&described, call->operands);
	struct settings settings = {
		.record = {.output = "profile.tokay",
			   .command = described.command,
			   .rate_hz = 1000},
	};
	TK_TRY(tk_apply_options(call, &own_options, &settings));
	TK_AUTO(flight_options) struct tk_flight_options flight = {0};
	TK_TRY(tk_read_flight_options(call, &flight));
	settings.record.flight = flight;
	if (settings.served_pid)
		return tk_serve(settings.record, (pid_t)settings.served_pid, settings.duration_ns);
	TK_TRY(check_target(call, &settings));
	TK_TRY(check_output(call, settings.record.output));
	settings.record.attaches = settings.pids;
	TK_AUTO(continuous) struct tk_continuous continuous = {0};
	TK_TRY(tk_continuous_open(call, &settings.record, &continuous));

	TK_AUTO(child) struct tk_child *child = NULL;
	TK_AUTO(recorder) struct tk_recorder *recorder = NULL;
	TK_TRY(tk_child_create(call->operands, settings.waits_for_children, &child));
	tk_child_keep_signals(child, tk_flight_signals(&flight));
	TK_TRY(tk_recorder_create(&settings.record, &recorder));
	const struct tk_recording *recording = tk_recorder_recording(recorder);
	struct tokay_error *error = start(&settings, recorder, child);
	bool complete = false;
	if (!error) {
		tk_recorder_begin(recorder);
		complete = record(call, &settings, recorder, child);
	}
	call->status = settings.pids ? !complete : tk_child_status(child);
	tk_child_destroy(TK_TAKE(child));
	tk_continuous_release(&continuous);
	const char *path = tk_recorder_path(recorder);
	if (!complete || !path)
		return error;

	if (call->verbosity >= 0)
		TK_TRY(summarise(call, path, settings.record.output));
	else
		tk_cli_tell_warnings(recording->profile, settings.record.output);
	if (!recording->samples)
		explain_no_samples(recording);
	return settings.opens ? open_viewer(path) : NULL;
}

const struct tk_command tk_cmd_record = {
	.name = "record",
	.summary = "Record a command or a running process, with its threads and children",
	.description =
		"CMD needs no rebuild, and tokay no privilege. CMD keeps its terminal, streams "
		"and signals, and tokay exits with its status.",
	.operands = "[CMD...]",
	.operands_end_options = true,
	.groups = {&own_options, &tk_flight_option_group, &tk_continuous_options, &tk_spool_options,
		   &tk_label_options, &tk_server_options},
	.examples = {{"tokay record -- sqlite3 db < work.sql", "Record into profile.tokay"},
		     {"tokay record -o build.tokay -- make -j8",
		      "A build, with every compiler in it"},
		     {"tokay record --duration 10s -- ./server", "Only the first ten seconds"},
		     {"tokay record --pid 4242 --duration 30s",
		      "Half a minute of a running process"},
		     {"tokay record --push --every 5m --rate 100 --tag service=api -- ./server",
		      "Continuous profiling, into a fleet"}},
	.run = run,
};
