// What the agent needs from the processor. cpu_x86_64.c has the rest.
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

enum {
	TK_RED_ZONE_BYTES = 128,
};

#define TK_AUDIT_ARCH AUDIT_ARCH_X86_64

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

TK_INLINE long tk_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

TK_INLINE bool tk_relocation_gives_address(uint32_t type)
{
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

TK_INLINE uintptr_t tk_stack_pointer(void)
{
	uintptr_t sp;
	__asm__ volatile("mov %%rsp, %0" : "=r"(sp));
	return sp;
}

TK_INLINE uintptr_t tk_context_sp(const ucontext_t *context)
{
	return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

// glibc keeps it scrambled with a secret of the thread's.
TK_INLINE uintptr_t tk_jump_buffer_sp(const struct __jmp_buf_tag *buffer)
{
	uintptr_t sp = (uintptr_t)buffer->__jmpbuf[6];
	__asm__("ror $17, %0; xor %%fs:0x30, %0" : "+r"(sp));
	return sp;
}

// Fills in enough of `context` to walk the caller's stack.
TK_INLINE void tk_context_here(ucontext_t *context)
{
	greg_t *regs = context->uc_mcontext.gregs;
	__asm__ volatile("lea 0(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1; mov %%rbp, %2"
			 : "=m"(regs[REG_RIP]), "=m"(regs[REG_RSP]), "=m"(regs[REG_RBP])
			 :
			 : "rax");
}

// Whether the interrupted thread was on its way out of a system call or a page fault. `syscall`
// leaves its return address in rcx, and a fault sets the resume flag.
TK_INLINE bool tk_context_left_kernel(const ucontext_t *context)
{
	const greg_t *regs = context->uc_mcontext.gregs;
	const greg_t resume_flag = 1 << 16, syscall_bytes = 2;
	return regs[REG_RCX] == regs[REG_RIP] || regs[REG_RCX] == regs[REG_RIP] + syscall_bytes ||
	       (regs[REG_EFL] & resume_flag);
}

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
