// Signal frames on x86-64.
#include "agent/cpu.h"

#if defined(__x86_64__)

#include <string.h>
#include <sys/platform/x86.h>

enum {
	HAS_RESTORER = 0x04000000,
	// The saved vector registers must keep this alignment.
	XSAVE_ALIGNMENT = 64,
};

bool tk_has_protection_keys;

// Before the constructor that starts a recording.
__attribute__((constructor(101))) static void ask_processor(void)
{
	tk_has_protection_keys = CPU_FEATURE_PRESENT(OSPKE);
}

// Debuggers and unwinders know a signal frame by exactly these two instructions.
void tk_return_from_signal(void);
__asm__(".pushsection .text\n"
	"nop\n"
	".hidden tk_return_from_signal\n"
	".type tk_return_from_signal, @function\n"
	"tk_return_from_signal:\n"
	"movq $15, %rax\n"
	"syscall\n"
	".size tk_return_from_signal, . - tk_return_from_signal\n"
	".popsection\n");

__asm__(".pushsection .text\n"
	".globl tk_call_on_stack\n"
	".hidden tk_call_on_stack\n"
	".type tk_call_on_stack, @function\n"
	"tk_call_on_stack:\n"
	"push %rbp\n"
	"mov %rsp, %rbp\n"
	"and $-16, %rdi\n"
	"mov %rdi, %rsp\n"
	"mov %rdx, %rdi\n"
	"call *%rsi\n"
	"leave\n"
	"ret\n"
	".size tk_call_on_stack, . - tk_call_on_stack\n"
	".popsection\n");

struct tk_kernel_action tk_kernel_action_for(tk_signal_handler *handler)
{
	return (struct tk_kernel_action){
		.handler = handler,
		.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER,
		.restorer = tk_return_from_signal,
		.mask = UINT64_MAX,
	};
}

void tk_enter_handler_on(uintptr_t stack_top, uintptr_t frame_end, tk_signal_handler *handler,
			 int number, siginfo_t *info, ucontext_t *context)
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

	__asm__ volatile("mov %0, %%rsp; xor %%eax, %%eax; jmp *%1"
			 :
			 : "r"(moved), "c"(handler), "D"(number), "S"((uintptr_t)info + shift),
			   "d"(moved_context)
			 : "rax", "memory");
	__builtin_unreachable();
}

#endif
