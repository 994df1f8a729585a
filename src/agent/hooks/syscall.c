// Times the polling calls that programs make through syscall().
#include "agent/system/hook.h"
#include "agent/threads/calls.h"
#include "wire/calls.h"

__attribute__((noinline)) static long time_poll(long number, long a, long b, long c, long d, long e,
						long f);

// This must end in a tail call: a child of clone has no frame of this function to return through.
TK_HOOK(long, syscall, (long number, long a, long b, long c, long d, long e, long f))
{
	if (tk_is_poll_call(number))
		return time_poll(number, a, b, c, d, e, f);
	return TK_REAL(syscall)(number, a, b, c, d, e, f);
}

// The hook jumps here, so this function's caller is the program.
static long time_poll(long number, long a, long b, long c, long d, long e, long f)
{
	return tk_poll_through_syscall(TK_REAL(syscall), (uintptr_t)__builtin_return_address(0),
				       (uintptr_t)__builtin_dwarf_cfa(),
				       (long[]){number, a, b, c, d, e, f});
}
