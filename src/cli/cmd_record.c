// tokay record: runs a command, and records it and its children.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/nearest.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/flight_options.h"
#include "cli/load.h"
#include "cli/terminal.h"
#include "record/child.h"
#include "record/clock.h"
#include "record/recorder.h"
#include "record/serve.h"
#include "report/summary.h"
#include "wire/request.h"

#define STATUS_PERIOD_NS (250 * TK_MS)

enum {
	OPTION_RATE = TK_FIRST_LONG_KEY,
	OPTION_DURATION,
	OPTION_SAMPLER,
	OPTION_WAIT_CHILDREN,
	OPTION_OPEN,
	OPTION_SERVE,

	MOST_RATE_HZ = 20000,
};

static const struct argp_option options[] = {
	{"output", 'o', "FILE", 0,
	 "Write to FILE (profile.tokay); an earlier one becomes FILE.old"},
	{"rate", OPTION_RATE, "HZ", 0, "Samples for each second of a thread's CPU time (1000)"},
	{"duration", OPTION_DURATION, "T", 0, "Stop recording after T; the program runs on"},
	{"sampler", OPTION_SAMPLER, "NAME", 0,
	 "inside (perf events), tick (the kernel's tick alone) or auto, the best allowed"},
	{"wait-children", OPTION_WAIT_CHILDREN, NULL, 0,
	 "Also wait for processes that outlive CMD"},
	{"open", OPTION_OPEN, NULL, 0, "Show the recording in the viewer afterwards"},
	{TK_HELPER_OPTION, OPTION_SERVE, "PID", OPTION_HIDDEN, "Be the helper of tokay_start()"},
	{0},
};

struct settings {
	struct tk_record_options record;
	int64_t duration_ns; // 0 for no limit.
	int64_t served_pid;
	bool waits_for_children;
	bool opens;
};

static struct tokay_error *set_sampler(struct settings *settings, const char *value)
{
	static const char *const names[] = {"auto", "inside", "tick", NULL};
	int choice;
	TK_TRY(tk_parse_choice(value, names, &choice));
	settings->record.sampler = (enum tk_sampler)choice;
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
		TK_TRY(tk_parse_time(value, &settings->duration_ns));
		return settings->duration_ns ? NULL : tk_error_usage("it must be more than 0");
	case OPTION_SAMPLER:
		return set_sampler(settings, value);
	case OPTION_SERVE:
		return tk_parse_integer(value, 1, INT32_MAX, &settings->served_pid);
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
	       !tk_is_terminal(STDOUT_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static void show_status(const struct tk_recording *recording)
{
	char line[96];
	snprintf(line, sizeof line, "recording: %.0f s, %" PRIu64 " samples, %zu threads",
		 (double)recording->now_ns / TK_SECOND, recording->samples,
		 recording->profile->threads.count);
	tk_print_status(line);
}

// Returns whether the file is complete. Whatever happens to it, the program runs to its end.
static bool record(struct tk_invocation *call, const struct settings *settings,
		   struct tk_recorder *recorder, struct tk_child *child)
{
	const struct tk_recording *recording = tk_recorder_recording(recorder);
	if (!call->verbosity && tk_is_terminal(STDERR_FILENO) && !shows_live_status(call))
		tk_log(TK_LOG_NOTE, "recording to %s", settings->record.output);

	TK_AUTO(error) struct tokay_error *error = NULL;
	bool ended = false, expired = false;
	for (int64_t shown_ns = 0; !error && !expired;) {
		if ((ended = tk_child_wait(child, tk_recorder_pause_ms(recorder))))
			break;
		for (int number; (number = tk_child_take_signal(child));)
			tk_flight_obey(recorder, number);
		error = tk_recorder_step(recorder);
		expired = settings->duration_ns && recording->now_ns >= settings->duration_ns;
		if (recording->now_ns - shown_ns >= STATUS_PERIOD_NS && shows_live_status(call)) {
			show_status(recording);
			shown_ns = recording->now_ns;
		}
	}
	tk_print_status(NULL);
	if (!error)
		error = tk_recorder_finish(recorder, ended);

	if (error)
		tk_log(TK_LOG_WARNING, "%s; the recording stops there", error->message);
	else if (!ended)
		tk_log(TK_LOG_NOTE, "%s is complete; %s runs on", settings->record.output,
		       call->operands[0]);
	while (!ended)
		ended = tk_child_wait(child, -1);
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
	       : profile->processes.count ? "the program cannot take tokay's agent"
					  : "the program ended, or lost its environment, before "
					    "tokay's agent started");
}

static struct tokay_error *summarise(const struct tk_invocation *call, const char *path,
				     const char *shown_path)
{
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	TK_TRY(tk_cli_load(path, NULL, &profile));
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

	TK_AUTO(child) struct tk_child *child = NULL;
	TK_AUTO(recorder) struct tk_recorder *recorder = NULL;
	TK_TRY(tk_child_create(call->operands, settings.waits_for_children, &child));
	tk_child_keep_signals(child, tk_flight_signals(&flight));
	TK_TRY(tk_recorder_create(&settings.record, &recorder));
	const struct tk_recording *recording = tk_recorder_recording(recorder);
	struct tokay_error *error = tk_child_start(child, &recording->settings);
	bool complete = false;
	if (!error) {
		tk_recorder_begin(recorder);
		complete = record(call, &settings, recorder, child);
	}
	call->status = tk_child_status(child);
	tk_child_destroy(TK_TAKE(child));
	const char *path = tk_recorder_path(recorder);
	if (!complete || !path)
		return error;

	if (call->verbosity >= 0)
		TK_TRY(summarise(call, path, settings.record.output));
	if (!recording->samples)
		explain_no_samples(recording);
	return settings.opens ? open_viewer(path) : NULL;
}

const struct tk_command tk_cmd_record = {
	.name = "record",
	.summary = "Run a command and record it, with all its threads and children",
	.description =
		"CMD needs no rebuild, and tokay no privilege. CMD keeps its terminal, streams "
		"and signals, and tokay exits with its status.",
	.operands = "CMD...",
	.operands_end_options = true,
	.groups = {&own_options, &tk_flight_option_group},
	.examples = {{"tokay record -- sqlite3 db < work.sql", "Record into profile.tokay"},
		     {"tokay record -o build.tokay -- make -j8",
		      "A build, with every compiler in it"},
		     {"tokay record --duration 10s -- ./server", "Only the first ten seconds"}},
	.run = run,
};
