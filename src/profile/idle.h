// Decides which of a recording's waits are idle (waits for work), and which turns of its event
// loops are jank. A turn is one iteration of a loop: the time from one wait's return to the next
// wait.
#pragma once

#include "profile/profile.h"

// Part of tk_profile_finish(), once frames have their names. Turns the waits of loops and known
// pools from blocked to idle, and the markers of profile/loop_calls.h into Jank markers.
// States that came from another tool, or were settled before, change only if `newly_named`.
void tk_profile_find_idle(struct tk_profile *profile, bool newly_named);
