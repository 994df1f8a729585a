// Signal frames on x86-64.
#include "agent/system/cpu.h"

#if defined(__x86_64__)

#include <cpuid.h>
#include <string.h>

enum {
	// The saved vector registers must keep this alignment.
	XSAVE_ALIGNMENT = 64,
};

bool tk_has_protection_keys;
bool tk_has_xsave;

// Before the constructor that starts a recording.
__attribute__((constructor(101))) static void ask_processor(void)
{
	unsigned a, b, c, d;
	__cpuid(1, a, b, c, d);
	tk_has_xsave = c & bit_OSXSAVE;
	// Every processor that has XSAVE has this leaf too.
	if (tk_has_xsave)
		__cpuid_count(7, 0, a, b, c, d);
	tk_has_protection_keys = tk_has_xsave && c & bit_OSPKE;
}

// Debuggers and unwinders know a signal frame by exactly these two instructions.
__asm__(".pushsection .text\n"
	"nop\n"
	".globl tk_return_from_signal\n"
	".hidden tk_return_from_signal\n"
	".type tk_return_from_signal, @function\n"
	"tk_return_from_signal:\n"
	"movq $15, %rax\n"
	"syscall\n"
	".size tk_return_from_signal, . - tk_return_from_signal\n"
	".popsection\n");

void tk_context_of_syscall(const struct tk_syscall *call, ucontext_t *context)
{
	greg_t *regs = context->uc_mcontext.gregs;
	memset(regs, 0, sizeof context->uc_mcontext.gregs);
	regs[REG_RIP] = (greg_t)call->pc;
	regs[REG_RSP] = (greg_t)call->sp;
	regs[REG_RBP] = call->rbp;
}

void tk_enter_handler_on(uintptr_t stack_top, uintptr_t frame_end, int number, siginfo_t *info,
			 ucontext_t *context, tk_signal_handler *handler, uint64_t mask)
{
	// The frame starts with the handler's return address.
	char *frame = (char *)context - sizeof(void *);
	uintptr_t shift = (stack_top - frame_end) & ~(uintptr_t)(XSAVE_ALIGNMENT - 1);
	char *moved = (char *)((uintptr_t)frame + shift);
	ucontext_t *moved_context = (ucontext_t *)((uintptr_t)context + shift);
	if (context->uc_mcontext.fpregs)
		context->uc_mcontext.fpregs =
			(fpregset_t)((uintptr_t)context->uc_mcontext.fpregs + shift);
	memcpy(moved, frame, frame_end - (uintptr_t)frame);
	tk_check_alignment(context, true);

	register uint64_t r8 __asm__("r8") = mask;
	__asm__ volatile("mov %0, %%rsp; jmp tk_set_mask_and_enter"
			 :
			 : "r"(moved), "D"(number), "S"((uintptr_t)info + shift),
			   "d"(moved_context), "c"(handler), "r"(r8)
			 : "memory");
	__builtin_unreachable();
}

#endif
