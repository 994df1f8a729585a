// The registers of x86-64, as perf events and ptrace give them.
#include "process/cpu.h"

#if defined(__x86_64__)

#include <asm/perf_regs.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

enum {
	// The kernel's own results, which have a call made again.
	ERESTARTSYS = 512,
	ERESTARTNOHAND = 514,
	ERESTART_RESTARTBLOCK = 516,

	CODE_SEGMENT_64 = 0x33,
	SYS_CLOSE_32 = 6,
};

const char tk_cpu_name[] = "x86_64";

uint64_t tk_perf_regs_mask(void)
{
	return ((UINT64_C(2) << PERF_REG_X86_IP) - 1) | UINT64_C(0xff) << PERF_REG_X86_R8;
}

void tk_regs_from_perf(struct tk_cursor in, uint64_t mask, struct tk_regs *out)
{
	static const uint8_t dwarf_numbers[] = {0, 3, 2, 1, 4, 5, 6, 7};
	*out = (struct tk_regs){0};
	for (; mask; mask &= mask - 1) {
		unsigned number = (unsigned)__builtin_ctzll(mask);
		uint64_t value = tk_cursor_u64(&in);
		if (number < TK_COUNT(dwarf_numbers))
			tk_regs_set(out, dwarf_numbers[number], value);
		else if (number == PERF_REG_X86_IP)
			out->pc = value;
		else if (number >= PERF_REG_X86_R8 && number <= PERF_REG_X86_R15)
			tk_regs_set(out, 8 + number - PERF_REG_X86_R8, value);
	}
}

void tk_cpu_go_row(uint32_t frame_bytes, struct tk_row *out)
{
	*out = (struct tk_row){.cfa_register = TK_REG_SP, .cfa_operand = frame_bytes + 8L};
	tk_row_set(out, TK_REG_RETURN, TK_COLUMN_AT_OFFSET, -8);
	if (frame_bytes)
		tk_row_set(out, TK_REG_FP, TK_COLUMN_AT_OFFSET, -16);
}

static bool is_wait(long call)
{
	static const long waits[] = {
		SYS_futex,      SYS_poll,        SYS_ppoll,          SYS_select,
		SYS_pselect6,   SYS_epoll_wait,  SYS_epoll_pwait,    SYS_epoll_pwait2,
		SYS_nanosleep,  SYS_wait4,       SYS_waitid,         SYS_clock_nanosleep,
		SYS_pause,      SYS_sched_yield, SYS_rt_sigsuspend,  SYS_rt_sigtimedwait,
		SYS_semtimedop, SYS_semop,       SYS_restart_syscall};
	for (size_t i = 0; i < TK_COUNT(waits); i++)
		if (waits[i] == call)
			return true;
	return false;
}

bool tk_cpu_can_undo_stops(void)
{
	return true;
}

bool tk_cpu_inspect_stop(pid_t tid, struct tk_stopped_thread *out)
{
	struct user_regs_struct r;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &r))
		return false;
	*out = (struct tk_stopped_thread){.regs.pc = r.rip, .native = r.cs == CODE_SEGMENT_64};
	const uint64_t values[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
				   r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
	for (unsigned i = 0; i < TK_COUNT(values); i++)
		tk_regs_set(&out->regs, i, values[i]);

	long call = (long)r.orig_rax, result = out->native ? (long)r.rax : (int32_t)r.rax;
	if (call < 0)
		return true;
	out->waiting = result == -EINTR || (out->native && is_wait(call)) ||
		       (result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK);
	// close has given up its descriptor by then, and the number may be another's.
	if (result == -EINTR && call != (out->native ? SYS_close : SYS_CLOSE_32))
		ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax),
		       -(long)ERESTARTNOHAND);
	return true;
}

#endif
