// What the agent needs from the processor. Each has a cpu_NAME.h and a cpu_NAME.c.
#pragma once

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "agent/confinement.h"

#if defined(__x86_64__)
#include "agent/cpu_x86_64.h"
#else
#include "agent/cpu_aarch64.h"
#endif

// A system call that leaves errno alone, and that no library can interpose on. Fails with -errno,
// which is -EPERM if the program's seccomp filter would punish it.
#define tk_syscall(...) TK_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define TK_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                  \
	({                                                                                \
		tk_call_is_forbidden(number)                                              \
			? -EPERM                                                          \
			: tk_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), \
				      (long)(e), (long)(f));                              \
	})

// Calls `function` on the stack that ends at `top`.
void tk_call_on_stack(uintptr_t top, void (*function)(void *), void *argument);

typedef void tk_signal_handler(int number, siginfo_t *info, void *context);

// rt_sigaction's own structure, for the signal that libc will not let anyone handle.
struct tk_kernel_action {
	tk_signal_handler *handler;
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

// An action that runs `handler` on the alternate stack, with every signal blocked.
struct tk_kernel_action tk_kernel_action_for(tk_signal_handler *handler);

// Moves the signal frame of `context`, which ends at `frame_end`, to just below `stack_top`, and
// enters `handler` there as the kernel would have.
_Noreturn void tk_enter_handler_on(uintptr_t stack_top, uintptr_t frame_end,
				   tk_signal_handler *handler, int number, siginfo_t *info,
				   ucontext_t *context);
