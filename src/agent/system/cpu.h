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

#include "unwind/target.h"

// Marks code that runs in place of one of the program's system calls: see syscalls/interceptors.h.
// It uses little stack, no vector register and no libc. A test reads the section and checks that,
// so its helpers are TK_INTERCEPT or TK_INLINE too.
#define TK_INTERCEPT __attribute__((section("tk_intercept")))

struct tk_trampoline;

#if defined(__x86_64__)
#include "agent/system/cpu_x86_64.h"
#else
#include "agent/system/cpu_aarch64.h"
#endif

// Makes the call that the program asked for, and returns its result.
TK_INLINE long tk_syscall_result_of(const struct tk_syscall *call)
{
	const long *args = call->args;
	return tk_syscall6(call->number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

// The same, keeping the result for the program.
TK_INLINE long tk_syscall_make(struct tk_syscall *call)
{
	return call->number = tk_syscall_result_of(call);
}

// The same for fork, clone and clone3. A child with a copy of the memory returns too, on this
// stack, with the stack that it was given in `call`. A thread calls `begin` instead, on the stack
// at `sp`.
long tk_syscall_clone(struct tk_syscall *call, void (*begin)(void *argument, uintptr_t sp),
		      void *argument);

// Where trampolines lead. It saves the registers, and calls tk_syscall_dispatch().
void tk_syscall_entry(void);

// Goes back to the program from a call that has been made. `call` is on the current stack.
_Noreturn void tk_syscall_leave(struct tk_syscall *call);

// Fills in enough of `context` to walk the stack of the call's maker.
void tk_context_of_syscall(const struct tk_syscall *call, ucontext_t *context);

// Calls `function` on the stack that ends at `top`, or with 0 on this one, and keeps every register
// that an interceptor must.
void tk_call_keeping_registers(uintptr_t top, void (*function)(void *), void *argument);

typedef void tk_signal_handler(int number, siginfo_t *info, void *context);

// rt_sigaction's own structure.
struct tk_kernel_action {
	tk_signal_handler *handler;
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

void tk_return_from_signal(void);

// An action that runs `handler` on the alternate stack, with every signal blocked.
TK_INLINE struct tk_kernel_action tk_kernel_action_for(tk_signal_handler *handler)
{
	return (struct tk_kernel_action){
		.handler = handler,
		.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | TK_SA_RESTORER,
		.restorer = tk_return_from_signal,
		.mask = UINT64_MAX,
	};
}

// Sets the calling thread's signal mask, and jumps to `handler` with the first three arguments.
void tk_set_mask_and_enter(int number, siginfo_t *info, ucontext_t *context,
			   tk_signal_handler *handler, uint64_t mask);

// The same after moving the signal frame of `context`, which ends at `frame_end`, to just below
// `stack_top`. The handler starts there as if the kernel had entered it.
_Noreturn void tk_enter_handler_on(uintptr_t stack_top, uintptr_t frame_end, int number,
				   siginfo_t *info, ucontext_t *context, tk_signal_handler *handler,
				   uint64_t mask);
