// Says why a recording has no samples of running code.
#pragma once

#include "record/model/recording.h"

// A clause for the user, once all processes have ended. Free it.
char *tk_explain_no_samples(const struct tk_recording *recording);
