// Signal frames on AArch64.
#include "agent/system/cpu.h"

#if defined(__aarch64__)

#include <string.h>

enum {
	JUMP_BUFFER_SP = 13,
};

// Debuggers and unwinders know a signal frame by exactly these two instructions.
__asm__(".pushsection .text\n"
	".balign 4\n"
	"nop\n"
	".globl tk_return_from_signal\n"
	".hidden tk_return_from_signal\n"
	".type tk_return_from_signal, %function\n"
	"tk_return_from_signal:\n"
	"mov x8, #139\n"
	"svc #0\n"
	".size tk_return_from_signal, . - tk_return_from_signal\n"
	".popsection\n");

void tk_context_of_syscall(const struct tk_syscall *call, ucontext_t *context)
{
	mcontext_t *saved = &context->uc_mcontext;
	memcpy(saved->regs, call->args, sizeof call->args);
	memcpy(saved->regs + TK_COUNT(call->args), call->others, sizeof call->others);
	saved->pc = call->pc;
	saved->sp = call->sp;
}

// glibc keeps it scrambled with a secret of the process's, which a buffer of our own gives away.
uintptr_t tk_jump_buffer_sp(const struct __jmp_buf_tag *buffer)
{
	jmp_buf own;
	_setjmp(own);
	return buffer->__jmpbuf[JUMP_BUFFER_SP] ^ own->__jmpbuf[JUMP_BUFFER_SP] ^
	       tk_stack_pointer();
}

// Vector registers that do not fit in the context lie after it, where one of its records points.
static void move_extra_records(ucontext_t *context, uintptr_t shift)
{
	struct _aarch64_ctx *record = (struct _aarch64_ctx *)context->uc_mcontext.__reserved;
	while (record->magic && record->magic != EXTRA_MAGIC)
		record = (struct _aarch64_ctx *)((char *)record + record->size);
	if (record->magic)
		((struct extra_context *)record)->datap += shift;
}

void tk_enter_handler_on(uintptr_t stack_top, uintptr_t frame_end, int number, siginfo_t *info,
			 ucontext_t *context, tk_signal_handler *handler, uint64_t mask)
{
	char *frame = (char *)context - sizeof(siginfo_t);
	uintptr_t shift = (stack_top - frame_end) & ~(uintptr_t)15;
	ucontext_t *moved_context = (ucontext_t *)((uintptr_t)context + shift);
	move_extra_records(context, shift);
	memcpy((char *)((uintptr_t)frame + shift), frame, frame_end - (uintptr_t)frame);

	// The saved frame pointer and link register lie side by side, and so make a frame record.
	register long x0 __asm__("x0") = number;
	register uintptr_t x1 __asm__("x1") = (uintptr_t)frame + shift;
	register ucontext_t *x2 __asm__("x2") = moved_context;
	register tk_signal_handler *x3 __asm__("x3") = handler;
	register uint64_t x4 __asm__("x4") = mask;
	register void *x5 __asm__("x5") = &moved_context->uc_mcontext.regs[29];
	register void (*x6)(void) __asm__("x6") = tk_return_from_signal;
	__asm__ volatile("mov sp, x1; mov x29, x5; mov x30, x6; b tk_set_mask_and_enter"
			 :
			 : "r"(x0), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x6)
			 : "memory");
	__builtin_unreachable();
}

#endif
