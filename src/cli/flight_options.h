// The options of `tokay record` that make it a flight recorder, and the signals that steer it.
#pragma once

#include <signal.h>

#include "cli/command.h"
#include "record/recorder.h"

extern const struct tk_option_group tk_flight_option_group;

TK_MUST_USE struct tokay_error *tk_read_flight_options(struct tk_invocation *call,
						       struct tk_flight_options *out);

// TK_AUTO(flight_options) calls it.
void tk_flight_options_release(struct tk_flight_options *options);
#define tk_auto_flight_options tk_flight_options_release

// The signals that tokay keeps for itself with these options. The rest are the program's.
sigset_t tk_flight_signals(const struct tk_flight_options *options);

// Does what one of them asks. Any other number does nothing.
void tk_flight_obey(struct tk_recorder *recorder, int number);

// For --duration and --keep-last, where other tools take a bare number as seconds: says so if that
// was probably meant.
TK_MUST_USE struct tokay_error *tk_parse_recording_length(const struct argp_option *option,
							  const char *value, int64_t *out_ns);
