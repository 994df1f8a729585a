// The names that pprof and speedscope give to units of time.
#pragma once

#include <string.h>

#include "base/macros.h"

// 0 if `unit` is not a time.
TK_INLINE double tk_ns_per_time_unit(const char *unit)
{
	static const char *const names[] = {"nanoseconds", "microseconds", "milliseconds",
					    "seconds"};
	static const double ns[] = {1, 1e3, 1e6, 1e9};
	for (size_t i = 0; i < TK_COUNT(names); i++)
		if (!strcmp(unit, names[i]))
			return ns[i];
	return 0;
}
