// The options of `tokay record` that say what to record, and how.
#pragma once

#include "cli/command.h"
#include "record/recorder.h"

struct tk_record_settings {
	struct tk_record_options record;
	int64_t duration_ns; // 0 for no limit.
	int64_t served_pid;
	int64_t awaited_pid; // See cli/last_resort.h.
	const char *pids;    // With commas; NULL unless it attaches.
	bool waits_for_children;
	bool opens;
	bool views;
};

// It fills a struct tk_record_settings.
extern const struct tk_option_group tk_record_option_group;

// Refuses options that do not fit each other, or the command.
TK_MUST_USE struct tokay_error *tk_check_record_settings(const struct tk_invocation *call,
							 const struct tk_record_settings *settings);

// Attaches to each process in the value of --pid. With no `recorder`, it only checks the list.
TK_MUST_USE struct tokay_error *tk_attach_each(const char *pids, struct tk_recorder *recorder);
