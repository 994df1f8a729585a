// tokay record: runs a command, and records it and its children.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/first_query.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/fleet/continuous.h"
#include "cli/flight_options.h"
#include "cli/last_resort.h"
#include "cli/live_view.h"
#include "cli/load.h"
#include "cli/record_options.h"
#include "cli/terminal.h"
#include "cli/warnings.h"
#include "process/clock.h"
#include "record/command/child.h"
#include "record/model/no_samples.h"
#include "record/recorder.h"
#include "record/requests.h"
#include "record/serve.h"
#include "record/system/limits.h"
#include "report/summary.h"
#include "wire/message.h"

#define STATUS_PERIOD_NS (250 * TK_MS)
#define STRAGGLERS_NS (100 * TK_MS)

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
static bool has_targets(const struct tk_record_settings *settings,
			const struct tk_recording *recording)
{
	return recording->processes.count &&
	       (settings->waits_for_children || recording->processes.items[0]->attached);
}

static bool has_survivors(const struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++)
		if (!recording->processes.items[i]->gone)
			return true;
	return false;
}

// Helpers often end just after their parent, once they find their pipe to it closed.
static struct tokay_error *wait_for_stragglers(struct tk_recorder *recorder, struct tk_child *child)
{
	const struct tk_recording *recording = tk_recorder_recording(recorder);
	int64_t until_ns = recording->now_ns + STRAGGLERS_NS;
	tk_recorder_catch_up(recorder);
	while (has_survivors(recording) && recording->now_ns < until_ns) {
		tk_child_wait(child, tk_recorder_message_fd(recorder),
			      tk_recorder_pause_ms(recorder));
		TK_TRY(tk_recorder_step(recorder));
	}
	return NULL;
}

// Returns whether the file is complete. Whatever happens to it, the program runs to its end.
static bool record(struct tk_invocation *call, const struct tk_record_settings *settings,
		   struct tk_recorder *recorder, struct tk_child *child)
{
	const struct tk_recording *recording = tk_recorder_recording(recorder);
	if (settings->pids)
		tk_log(TK_LOG_NOTE, "attached to %s; Ctrl-C ends the recording", settings->pids);
	else if (!call->verbosity && tk_is_terminal(STDERR_FILENO) && !shows_live_status(call))
		tk_log(TK_LOG_NOTE, "recording to %s",
		       settings->record.output ? tk_recorder_shown_path(recorder) : "the fleet");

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
	if (ended && !settings->pids && !settings->waits_for_children)
		error = wait_for_stragglers(recorder, child);
	tk_print_status(NULL);
	if (!error)
		error = tk_recorder_finish(recorder, ended && !settings->pids);
	if (!error)
		tk_last_resort_note_complete();

	if (error)
		tk_log(TK_LOG_WARNING, "%s; the recording stops there", error->message);
	else if (!ended && !settings->pids)
		tk_log(TK_LOG_NOTE, "%s is complete; %s runs on",
		       settings->record.output ? tk_recorder_shown_path(recorder) : "the recording",
		       call->operands[0]);
	if (ended || settings->pids)
		return !error;
	while (!tk_child_wait(child, -1, -1))
		continue;
	if (!error && (error = tk_recorder_restore(recorder)))
		tk_log(TK_LOG_WARNING, "%s", error->message);
	return !error;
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
	const char *const commands[] = {
		tk_profile_has_allocations(profile) ? "Next: tokay memory "
						    : "Next: tokay explain ",
		tk_starts_with_runtime_folded(profile) ? ",  tokay tree --fold-runtime "
						       : ",  tokay tree ",
		"  or  tokay view "};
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

static void follow(void *recorder, const struct tk_message *program, bool expects_agent)
{
	tk_last_resort_arm(program->pid);
	tk_recorder_follow(recorder, program, expects_agent);
}

static void note_exit(void *recorder, pid_t pid, int64_t cpu_ns)
{
	tk_last_resort_note_exit(pid);
	tk_recorder_note_exit(recorder, pid, cpu_ns);
}

static struct tokay_error *start(const struct tk_record_settings *settings,
				 struct tk_recorder *recorder, struct tk_child *child)
{
	if (settings->pids)
		return tk_attach_each(settings->pids, recorder);
	struct tk_launch launch = {
		.settings = &tk_recorder_recording(recorder)->settings,
		.without_agent = settings->record.sampler == TK_SAMPLER_OUTSIDE,
		.forked = follow,
		.exited = note_exit,
		.context = recorder,
	};
	return tk_child_start(child, &launch);
}

static struct tokay_error *stand_in(struct tk_invocation *call, pid_t pid, sigset_t kept,
				    int *fatal_signal)
{
	TK_AUTO(child) struct tk_child *child = NULL;
	TK_TRY(tk_child_adopt(pid, &child));
	tk_child_keep_signals(child, kept);
	while (!tk_child_wait(child, -1, -1))
		continue;
	call->status = tk_child_status(child);
	*fatal_signal = tk_child_fatal_signal(child);
	return NULL;
}

static struct tokay_error *record_and_report(struct tk_invocation *call, int *fatal_signal)
{
	struct tk_message described;
	tk_message_set_command(&described, call->operands);
	struct tk_record_settings settings = {
		.record = {.output = "profile.tokay",
			   .command = described.command,
			   .rate_hz = 1000,
			   .on_request = tk_request_receive},
	};
	TK_TRY(tk_apply_options(call, &tk_record_option_group, &settings));
	TK_AUTO(flight_options) struct tk_flight_options flight = {0};
	TK_TRY(tk_read_flight_options(call, &flight));
	settings.record.flight = flight;
	sigset_t kept = tk_flight_signals(&flight);
	if (settings.awaited_pid)
		return stand_in(call, (pid_t)settings.awaited_pid, kept, fatal_signal);
	if (settings.served_pid && settings.record.records_memory)
		return tk_error_usage("--memory: a program that is running already cannot be "
				      "hooked safely; run it under `tokay record --memory`");
	if (settings.served_pid)
		return tk_serve(settings.record, (pid_t)settings.served_pid, settings.duration_ns);
	TK_TRY(tk_check_record_settings(call, &settings));
	settings.record.attaches = settings.pids;
	TK_AUTO(live_view) struct tk_live_view view = {0};
	if (settings.views)
		TK_TRY(tk_live_view_start(&view));
	TK_AUTO(continuous) struct tk_continuous continuous = {0};
	TK_TRY(tk_continuous_open(call, &settings.record, &continuous));

	TK_AUTO(child) struct tk_child *child = NULL;
	TK_AUTO(recorder) struct tk_recorder *recorder = NULL;
	TK_TRY(tk_child_create(call->operands, settings.waits_for_children, &child));
	tk_child_keep_signals(child, kept);
	if (!sigisemptyset(&kept))
		tk_last_resort_keep_signals();
	TK_TRY(tk_recorder_create(&settings.record, &recorder));
	const struct tk_recording *recording = tk_recorder_recording(recorder);
	struct tokay_error *error = start(&settings, recorder, child);
	bool complete = false;
	if (!error) {
		tk_recorder_begin(recorder);
		tk_live_view_show(&view, tk_recorder_path(recorder));
		complete = record(call, &settings, recorder, child);
	}
	call->status = settings.pids ? !complete : tk_child_status(child);
	*fatal_signal = tk_child_fatal_signal(child);
	tk_child_destroy(TK_TAKE(child));
	tk_continuous_release(&continuous);
	const char *path = tk_recorder_path(recorder);
	if (!complete || !path)
		return error;

	if (call->verbosity < 0)
		tk_cli_tell_warnings(recording->profile, tk_recorder_shown_path(recorder));
	else if ((error = summarise(call, path, tk_recorder_shown_path(recorder))))
		tk_log(TK_LOG_WARNING, "no summary: %s", error->message);
	tk_error_destroy(error);
	if (!recording->samples && !settings.record.records_memory) {
		TK_AUTO(free) char *cause = tk_explain_no_samples(recording);
		tk_log(TK_LOG_WARNING, "no samples: %s", cause);
	}
	tk_live_view_wait(&view);
	return settings.opens && !settings.views ? open_viewer(path) : NULL;
}

struct outcome {
	struct tk_invocation *call;
	struct tokay_error *error;
	int fatal_signal; // The command's.
};

static void run_on_stack(void *argument)
{
	struct outcome *outcome = argument;
	outcome->error = record_and_report(outcome->call, &outcome->fatal_signal);
}

static struct tokay_error *run(struct tk_invocation *call)
{
	struct outcome outcome = {call};
	tk_run_within_limits(run_on_stack, &outcome);
	tk_last_resort_allow_exit();
	if (outcome.fatal_signal && !outcome.error)
		tk_die_of_signal(outcome.fatal_signal);
	return outcome.error;
}

const struct tk_command tk_cmd_record = {
	.name = "record",
	.summary = "Record a command or a running process, with its threads and children",
	.description =
		"CMD needs no rebuild, and tokay no privilege. CMD keeps its terminal, streams "
		"and signals, and tokay ends as CMD does: with its status, or by its signal.",
	.operands = "[CMD...]",
	.operands_end_options = true,
	.groups = {&tk_record_option_group, &tk_flight_option_group, &tk_continuous_options,
		   &tk_spool_options, &tk_label_options, &tk_server_options},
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
