// Makes unwind rows from Go's table of functions.
#include "process/go_rows.h"

#include <string.h>

#include "process/cpu.h"
#include "unwind/cpu.h"

static bool is_named(const struct tk_go_function *function, const char *one, const char *other)
{
	return !strcmp(function->name, one) || !strcmp(function->name, other);
}

bool tk_go_find_row(const struct tk_go_table *table, uint64_t address, struct tk_row *out)
{
	struct tk_go_function function;
	if (!tk_go_table_find(table, address, &function))
		return false;
	// Only the frame pointer leads from a thread's own stack back to its goroutine's.
	if (function.switches_stack && address != function.start)
		tk_cpu_frame_pointer_row(out);
	else
		tk_cpu_go_row(function.frame_bytes, out);
	// These two give up the goroutine, which may then run on elsewhere or be moved.
	if (function.outermost || is_named(&function, "runtime.mcall", "runtime.morestack"))
		tk_row_set(out, TK_REG_RETURN, TK_COLUMN_UNDEFINED, 0);
	// A signal's handler makes the interrupted instruction seem to call these.
	out->signal = is_named(&function, "runtime.asyncPreempt", "runtime.sigpanic");
	return true;
}
