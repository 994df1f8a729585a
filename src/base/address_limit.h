// Tells whether `ulimit -v` leaves room only for what tokay cannot do without.
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

#include "base/macros.h"

TK_INLINE bool tk_address_space_is_scarce(void)
{
	struct rlimit limit;
	return !getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur < 48 << 20;
}
