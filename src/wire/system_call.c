// The agent defines this function itself, so this file is linked only into tokay and libtokay.
#include "wire/system_call.h"

#include <unistd.h>

long tk_wire_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	return syscall(number, a, b, c, d, e, f);
}
