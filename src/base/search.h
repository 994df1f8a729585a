// Binary search.
#pragma once

#include <stddef.h>

// The first `index` below `count` for which the expression `is_before` is false, or else `count`.
// The expression must be true for some first part of the indexes, and false for the rest:
//
//	size_t first = TK_LOWER_BOUND(i, count, times_ns[i] < time_ns);
#define TK_LOWER_BOUND(index, count, is_before)                         \
	({                                                              \
		size_t tk_low = 0, tk_high = (count);                   \
		while (tk_low < tk_high) {                              \
			size_t index = tk_low + (tk_high - tk_low) / 2; \
			if (is_before)                                  \
				tk_low = (index) + 1;                   \
			else                                            \
				tk_high = (index);                      \
		}                                                       \
		tk_low;                                                 \
	})
