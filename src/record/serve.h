// Records as the helper of a program that called tokay_start().
#pragma once

#include "record/recorder.h"

// Returns when the program stops the recording or ends, or after `duration_ns` unless that is 0.
// An empty `output` means memory. Only a failure to start is an error: later ones go to the
// program.
TK_MUST_USE struct tokay_error *tk_serve(struct tk_record_options options, pid_t program,
					 int64_t duration_ns);
