// The parts of cpu.h that are for AArch64.
#pragma once

enum {
	TK_RED_ZONE_BYTES = 0,
	TK_SMALLEST_SIGNAL_STACK_BYTES = 5120, // The kernel's MINSIGSTKSZ.
	TK_SA_RESTORER = 0x04000000,
	TK_CLONE_TLS_ARGUMENT = 3,
	TK_RELOCATION_CALL = R_AARCH64_JUMP_SLOT,
	TK_RELOCATION_COPY = R_AARCH64_COPY,
	TK_CLONE_CHILD_TID_ARGUMENT = 4,
};

// The registers at one of the program's system calls, as tk_syscall_entry stores them.
struct tk_syscall {
	long args[6];
	long number;     // Then its result.
	long others[25]; // x6 to x30.
	long flags;
	const struct tk_trampoline *trampoline;
	uintptr_t pc; // Just after the program's own instruction.
	uintptr_t sp;
};

#define TK_FIRST_GLIBC "GLIBC_2.17"
#define TK_AUDIT_ARCH AUDIT_ARCH_AARCH64

TK_INLINE long tk_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;
	register long x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;
	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

TK_INLINE bool tk_relocation_gives_address(uint32_t type)
{
	return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

TK_INLINE uintptr_t tk_stack_pointer(void)
{
	uintptr_t sp;
	__asm__ volatile("mov %0, sp" : "=r"(sp));
	return sp;
}

// A program cannot turn it on.
TK_INLINE void tk_check_alignment(const ucontext_t *context, bool as_interrupted)
{
}

// Permission overlays, which are its protection keys, are not handled.
TK_INLINE void tk_allow_all_keys(void)
{
}

TK_INLINE uintptr_t tk_context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.sp;
}

TK_INLINE uintptr_t tk_context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.pc;
}

uintptr_t tk_jump_buffer_sp(const struct __jmp_buf_tag *buffer);

TK_INLINE void tk_context_here(ucontext_t *context)
{
	mcontext_t *saved = &context->uc_mcontext;
	__builtin_memset(saved->regs, 0, sizeof saved->regs);
	__asm__ volatile(
		"adr x16, .; str x16, %0; mov x16, sp; str x16, %1; str x29, %2; str x30, %3"
		: "=m"(saved->pc), "=m"(saved->sp), "=m"(saved->regs[29]), "=m"(saved->regs[30])
		:
		: "x16");
}

// Enough to walk a stack from a frame that is still live.
struct tk_frame_registers {
	uintptr_t pc, sp, fp, lr;
};

TK_INLINE struct tk_frame_registers tk_frame_registers_here(void)
{
	struct tk_frame_registers here;
	__asm__ volatile(
		"adr x16, .; str x16, %0; mov x16, sp; str x16, %1; str x29, %2; str x30, %3"
		: "=m"(here.pc), "=m"(here.sp), "=m"(here.fp), "=m"(here.lr)
		:
		: "x16");
	return here;
}

TK_INLINE void tk_context_of_frame(const struct tk_frame_registers *frame, ucontext_t *context)
{
	mcontext_t *saved = &context->uc_mcontext;
	__builtin_memset(saved->regs, 0, sizeof saved->regs);
	saved->pc = frame->pc;
	saved->sp = frame->sp;
	saved->regs[29] = frame->fp;
	saved->regs[30] = frame->lr;
}

// The kernel passes a context only to a handler that was set with SA_SIGINFO.
TK_INLINE const ucontext_t *tk_context_passed_to_handler(const ucontext_t *context,
							 uintptr_t *handler, uint64_t *number)
{
	const mcontext_t *saved = &context->uc_mcontext;
	*handler = saved->pc;
	*number = saved->regs[0];
	bool fits = saved->regs[1] == saved->sp && saved->regs[2] == saved->sp + sizeof(siginfo_t);
	return fits ? (const ucontext_t *)saved->regs[2] : NULL;
}

// A page fault leaves no trace here.
TK_INLINE bool tk_context_left_fault(const ucontext_t *context,
				     const struct tk_unwind_module *(*module_at)(uint64_t))
{
	return false;
}

// A call that is to be made again is the next instruction. `module_at` finds the binary whose code
// may be read.
TK_INLINE bool tk_context_left_syscall(const ucontext_t *context,
				       const struct tk_unwind_module *(*module_at)(uint64_t))
{
	const uint32_t svc = 0xd4000001;
	uint64_t pc = context->uc_mcontext.pc, words;
	const struct tk_unwind_module *module = module_at(pc);
	return module && tk_window_read(&module->text, pc - 4, &words) &&
	       ((uint32_t)words == svc || words >> 32 == svc);
}
