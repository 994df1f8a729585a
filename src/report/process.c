// How reports show a process.
#include "report/process.h"

#include <stdio.h>

#include "profile/process_labels.h"

// The file's numbers are Linux's, wherever it is read. WebAssembly has no <sys/wait.h>.
static uint32_t signal_of(const struct tk_process *process)
{
	return process->wait_status & 0x7f;
}

static uint32_t exit_code_of(const struct tk_process *process)
{
	return process->wait_status >> 8 & 0xff;
}

struct tk_figure tk_exit_figure(const struct tk_process *process)
{
	static const char *const signals[] =
		{
			NULL,     "HUP",  "INT",       "QUIT", "ILL",         "TRAP",
			"ABRT",   "BUS",  "FPE",       "KILL", "USR1",        "SEGV",
			"USR2",   "PIPE", "ALRM",      "TERM", [24] = "XCPU", "XFSZ",
			"VTALRM", "PROF", [29] = "IO", "PWR",  "SYS",
		};
	struct tk_figure figure = {0};
	uint32_t signal = signal_of(process);
	if (!process->has_wait_status)
		return figure;
	if (!signal)
		snprintf(figure.text, sizeof figure.text, "%u", exit_code_of(process));
	else if (signal < TK_COUNT(signals) && signals[signal])
		snprintf(figure.text, sizeof figure.text, "SIG%s", signals[signal]);
	else
		snprintf(figure.text, sizeof figure.text, "signal %u", signal);
	return figure;
}

static void put_optional(struct tk_json *json, const char *key, bool is_known, uint32_t number)
{
	if (is_known)
		tk_json_integer(json, key, number);
	else
		tk_json_text(json, key, NULL);
}

void tk_json_process(struct tk_json *json, const struct tk_profile *profile, uint32_t process)
{
	const struct tk_process *row = &profile->processes.items[process];
	tk_json_integer(json, "pid", row->pid);
	tk_json_integer(json, "parent_pid", row->parent_pid);
	tk_json_text(json, "name", tk_string(profile, row->name));
	tk_json_text(json, "label", tk_process_label(profile, process));
	tk_json_text(json, "command", tk_string(profile, row->command));
	tk_json_text(json, "title", row->title.i ? tk_string(profile, row->title) : NULL);
	tk_json_text(json, "sampler", tk_string(profile, row->sampler));
	tk_json_text(json, "no_agent_reason",
		     row->no_agent_reason.i ? tk_string(profile, row->no_agent_reason) : NULL);
	tk_json_ms(json, "start_ms", (double)row->start_ns);
	tk_json_ms(json, "end_ms", (double)row->end_ns);
	put_optional(json, "exit_code", row->has_wait_status && !signal_of(row), exit_code_of(row));
	put_optional(json, "signal", row->has_wait_status && signal_of(row), signal_of(row));
}
