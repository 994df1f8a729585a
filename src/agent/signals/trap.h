// SIGTRAP, which the perf event raises after each period of user time.
#pragma once

#include <signal.h>

#include "base/macros.h"
#include "wire/perf_timer.h"

TK_INLINE bool tk_trap_is_sample(const siginfo_t *info)
{
	// si_perf_data, which libc does not name, follows the address.
	return info->si_code == TK_TRAP_PERF &&
	       ((const uint64_t *)&info->si_addr)[1] == TK_PERF_COOKIE;
}

// Installs the agent's handler.
void tk_trap_install(void);
