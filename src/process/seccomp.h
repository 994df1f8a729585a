// Keeps tokay from making a system call for which a seccomp filter that it has inherited would kill
// it. systemd's SystemCallFilter= does that by default.
#pragma once

#include <errno.h>
#include <sys/types.h>
#include <unistd.h>

#include "wire/agent_calls.h"

// Which of the agent's calls, and of those that tokay can do without, the filters forbid. The first
// use may wait for a child, so make it before anything else waits for children.
const struct tk_call_set *tk_seccomp_forbidden_calls(void);

// Like syscall(), for a call that tokay can do without. It fails with EPERM if it is forbidden.
#define tk_optional_syscall(number, ...)                                              \
	(tk_call_set_has(tk_seccomp_forbidden_calls(), number) ? (errno = EPERM, -1L) \
							       : syscall(number, __VA_ARGS__))

// Whether a thread of that process has more filters than tokay. Only root could read them.
bool tk_seccomp_confines_more(pid_t pid);
