// Turns waits into markers, for the formats that have markers and flows but no waits.
#pragma once

#include "profile/profile.h"

// Adds a marker "Wait" over each wait but a sleep. Where its waker is known, a flow leads from it
// to an instant "Wake" on that thread, with the waker's stack. The profile is finished, and stays
// so.
TK_MUST_USE struct tokay_error *tk_add_wait_markers(struct tk_profile *profile);
