// Writes one wait, for the answers that have one.
#pragma once

#include "report/api/view.h"

// One of the thread's waits, or null for NULL.
void tk_api_put_wait(struct tk_json *json, const char *key, const struct tk_profile *profile,
		     uint32_t thread, const struct tk_wait *wait);
