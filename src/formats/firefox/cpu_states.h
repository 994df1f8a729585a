// Tells from a Firefox thread's CPU use which of its samples were waiting.
#pragma once

#include "formats/firefox/file.h"

// Firefox samples every thread at each tick, running or not, and only some waits have the category
// Idle. This marks as blocked the other samples that the thread's CPU use cannot account for.
// `ns_per_unit` is 0 if CPU use is not a time. Call it once the categories have given their states.
void tk_fx_states_from_cpu(const struct tk_fx_file *file, double ns_per_unit);
