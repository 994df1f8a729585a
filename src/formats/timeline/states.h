// The Firefox Profiler has no thread states, so its files, and V8's, say them with categories.
#pragma once

#include "profile/profile.h"

// The category that stands for each state but running.
extern const char *const tk_state_categories[TK_STATE_COUNT];

// Gives each sample the state that its stack's category stands for. Every index must be sound.
void tk_states_from_categories(struct tk_profile *profile);
