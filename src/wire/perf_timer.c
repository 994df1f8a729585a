// Opens the perf event that times samples.
#include "wire/perf_timer.h"

#include <linux/perf_event.h>
#include <unistd.h>

#include "wire/system_call.h"

int tk_perf_timer_open(uint64_t period_ns)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER7,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = period_ns,
		.disabled = 1,
		// A signal raised in the kernel would interrupt the system call under way.
		.exclude_kernel = 1,
		.exclude_hv = 1,
		// An event for each thread would cost far more at every context switch.
		.inherit = 1,
		.inherit_thread = 1,
		.remove_on_exec = 1,
		.sigtrap = 1,
		.sig_data = TK_PERF_COOKIE,
	};
	return (int)tk_system_call(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
