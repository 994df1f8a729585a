// The registers of AArch64, as perf events and ptrace give them.
#include "process/cpu.h"

#if defined(__aarch64__)

#include <asm/perf_regs.h>

const char tk_cpu_name[] = "aarch64";

uint64_t tk_perf_regs_mask(void)
{
	return (UINT64_C(2) << PERF_REG_ARM64_PC) - 1;
}

// perf numbers them as DWARF does.
void tk_regs_from_perf(struct tk_cursor in, uint64_t mask, struct tk_regs *out)
{
	*out = (struct tk_regs){0};
	for (; mask; mask &= mask - 1) {
		unsigned number = (unsigned)__builtin_ctzll(mask);
		uint64_t value = tk_cursor_u64(&in);
		if (number < TK_REG_PC)
			tk_regs_set(out, number, value);
		else if (number == TK_REG_PC)
			out->pc = value;
	}
}

// Go keeps the return address at the bottom of a frame, and the frame pointer just below that.
void tk_cpu_go_row(uint32_t frame_bytes, struct tk_row *out)
{
	*out = (struct tk_row){.cfa_register = TK_REG_SP, .cfa_operand = frame_bytes};
	if (!frame_bytes)
		return;
	tk_row_set(out, TK_REG_RETURN, TK_COLUMN_AT_OFFSET, -(int64_t)frame_bytes);
	tk_row_set(out, TK_REG_FP, TK_COLUMN_AT_OFFSET, -(int64_t)frame_bytes - 8);
}

// By the time of a stop, the kernel has put a call's result in the place of its first argument.
bool tk_cpu_can_undo_stops(void)
{
	return false;
}

bool tk_cpu_inspect_stop(pid_t tid, struct tk_stopped_thread *out)
{
	return false;
}

#endif
