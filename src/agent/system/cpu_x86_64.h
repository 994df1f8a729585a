// The parts of cpu.h that are for x86-64.
#pragma once

enum {
	TK_RED_ZONE_BYTES = 128,
	TK_SMALLEST_SIGNAL_STACK_BYTES = 2048, // The kernel's MINSIGSTKSZ.
	TK_SA_RESTORER = 0x04000000,
	TK_CLONE_CHILD_TID_ARGUMENT = 3,
	TK_CLONE_TLS_ARGUMENT = 4,
	TK_RELOCATION_CALL = R_X86_64_JUMP_SLOT,
	TK_RELOCATION_COPY = R_X86_64_COPY,
};

// The registers at one of the program's system calls, as tk_syscall_entry pushes them.
struct tk_syscall {
	long args[6];
	long number; // Then its result.
	long rbx, rbp, r12, r13, r14, r15;
	long flags;
	const struct tk_trampoline *trampoline;
	uintptr_t pc; // Just after the program's own instruction.
	uintptr_t sp;
};

#define TK_FIRST_GLIBC "GLIBC_2.2.5"
#define TK_AUDIT_ARCH AUDIT_ARCH_X86_64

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

TK_INLINE uintptr_t tk_context_pc(const ucontext_t *context)
{
	return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

// The kernel leaves the interrupted code's alignment check on in a handler, where any unaligned
// access would then kill the process. HotSpot turns it on for a moment as it starts.
TK_INLINE void tk_check_alignment(const ucontext_t *context, bool as_interrupted)
{
	const greg_t flag = 1 << 18;
	if (TK_UNLIKELY(context->uc_mcontext.gregs[REG_EFL] & flag))
		__asm__ volatile("lea -128(%%rsp), %%rsp; pushf; and %0, (%%rsp); or %1, (%%rsp);"
				 "popf; lea 128(%%rsp), %%rsp"
				 :
				 : "r"(~flag), "r"(as_interrupted ? flag : 0)
				 : "cc", "memory");
}

extern bool tk_has_protection_keys;

// A handler starts with every protection key denied, but a stack or code that it reads may have
// one. Returning from the handler puts the thread's own rights back.
TK_INLINE void tk_allow_all_keys(void)
{
	if (tk_has_protection_keys)
		__asm__ volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory");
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
	__builtin_memset(regs, 0, sizeof context->uc_mcontext.gregs);
	__asm__ volatile("lea 0(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1; mov %%rbp, %2"
			 : "=m"(regs[REG_RIP]), "=m"(regs[REG_RSP]), "=m"(regs[REG_RBP])
			 :
			 : "rax");
}

// Enough to walk a stack from a frame that is still live.
struct tk_frame_registers {
	uintptr_t pc, sp, fp;
};

TK_INLINE struct tk_frame_registers tk_frame_registers_here(void)
{
	struct tk_frame_registers here;
	__asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
			 : "=a"(here.pc), "=d"(here.sp), "=c"(here.fp));
	return here;
}

TK_INLINE void tk_context_of_frame(const struct tk_frame_registers *frame, ucontext_t *context)
{
	greg_t *regs = context->uc_mcontext.gregs;
	__builtin_memset(regs, 0, sizeof context->uc_mcontext.gregs);
	regs[REG_RIP] = (greg_t)frame->pc;
	regs[REG_RSP] = (greg_t)frame->sp;
	regs[REG_RBP] = (greg_t)frame->fp;
}

// If the registers are those with which the kernel starts a signal handler, the context that it
// passes, with the handler and its signal. Otherwise NULL.
TK_INLINE const ucontext_t *tk_context_passed_to_handler(const ucontext_t *context,
							 uintptr_t *handler, uint64_t *number)
{
	const greg_t *regs = context->uc_mcontext.gregs;
	const greg_t kernel_context_bytes = offsetof(ucontext_t, uc_sigmask) + 8;
	*handler = (uintptr_t)regs[REG_RIP];
	*number = (uint64_t)regs[REG_RDI];
	bool fits = regs[REG_RDX] == regs[REG_RSP] + 8 &&
		    regs[REG_RSI] == regs[REG_RDX] + kernel_context_bytes;
	return fits ? (const ucontext_t *)regs[REG_RDX] : NULL;
}

// Whether the interrupted thread was on its way out of a system call. `syscall` leaves its return
// address in rcx. A call that is to be made again is the next instruction.
TK_INLINE bool tk_context_left_syscall(const ucontext_t *context,
				       const struct tk_unwind_module *(*module_at)(uint64_t))
{
	const greg_t *regs = context->uc_mcontext.gregs;
	const greg_t syscall_bytes = 2;
	return regs[REG_RCX] == regs[REG_RIP] || regs[REG_RCX] == regs[REG_RIP] + syscall_bytes;
}

// The same for a page fault, which sets the resume flag. So does an interrupt in the middle of
// `rep movs` or `rep stos`, so those count only at the edge of a page. `module_at` finds the binary
// whose code may be read.
TK_INLINE bool tk_context_left_fault(const ucontext_t *context,
				     const struct tk_unwind_module *(*module_at)(uint64_t))
{
	const greg_t *regs = context->uc_mcontext.gregs;
	const greg_t resume_flag = 1 << 16, page_bytes = 4096, line_bytes = 64;
	if (!(regs[REG_EFL] & resume_flag))
		return false;
	const struct tk_unwind_module *module = module_at((uint64_t)regs[REG_RIP]);
	uint64_t code;
	if (!module || !tk_window_read(&module->text, (uint64_t)regs[REG_RIP], &code) ||
	    (code & 0xff) != 0xf3)
		return true;
	uint8_t opcode = (code >> 8 & 0xf0) == 0x40 ? code >> 16 & 0xfe : code >> 8 & 0xfe;
	bool moves = opcode == 0xa4, stores = opcode == 0xaa;
	return (!moves && !stores) || (regs[REG_RDI] + line_bytes) % page_bytes <= line_bytes ||
	       (moves && (regs[REG_RSI] + line_bytes) % page_bytes <= line_bytes);
}
