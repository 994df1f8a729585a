// SIGTRAP, which the perf event raises after each period of user time.
#pragma once

#include <signal.h>

#include "base/macros.h"
#include "wire/message.h"
#include "wire/perf_timer.h"

TK_INLINE bool tk_trap_is_sample(const siginfo_t *info)
{
	// si_perf_data, which libc does not name, follows the address.
	return info->si_code == TK_TRAP_PERF &&
	       ((const uint64_t *)&info->si_addr)[1] == TK_PERF_COOKIE;
}

// Asks the recorder to close the perf event, and waits. Returns whether it is known to have ended.
bool tk_trap_timer_close(void);

// Sends a message, and keeps errno. False if this thread may not, or the recorder cannot be
// reached.
bool tk_tell_recorder(struct tk_message *message);

// Has the recorder read the session's flags now. False if it cannot be reached.
bool tk_wake_recorder(void);
