// `tokay record --push`: its options, and what they set up.
#pragma once

#include "cli/fleet/options.h"
#include "fleet/pusher.h"
#include "record/recorder.h"

// The command has these, and the spool's, the labels' and the server's.
extern const struct tk_option_group tk_continuous_options;

// Zeroed, nothing is pushed.
struct tk_continuous {
	struct tk_push_options push;
	struct tk_fleet *fleet;
	struct tk_spool *spool;
	struct tk_pusher *pusher;
};

// If --push was given, has the recorder cut parts and hand them on. It then writes no file, unless
// -o was given too.
TK_MUST_USE struct tokay_error *tk_continuous_open(const struct tk_invocation *call,
						   struct tk_record_options *record,
						   struct tk_continuous *out);

// Pushes what is left, and leaves it zeroed. TK_AUTO(continuous) calls it.
void tk_continuous_release(struct tk_continuous *continuous);
#define tk_auto_continuous tk_continuous_release
