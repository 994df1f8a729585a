// The names that pprof and speedscope give to units of time.
#pragma once

#include <string.h>

#include "base/macros.h"

// 0 if `unit` is not a time.
TK_INLINE double tk_ns_per_time_unit(const char *unit)
{
	static const char *const names[] = {"nanoseconds", "microseconds", "milliseconds",
					    "seconds"};
	double ns = 1;
	for (size_t i = 0; i < TK_COUNT(names); i++, ns *= 1000)
		if (!strcmp(unit, names[i]))
			return ns;
	return 0;
}
