// The functions in which macOS's threads wait.
#include "formats/macos/waits.h"

#include "base/glob.h"

enum {
	// Kernel frames and system call stubs lie between a wait and the function that explains it.
	NEAR_FRAMES = 32,
};

// Calls that may also do much work, such as read and open, are not here.
static const char *const waiting_calls[] = {
	"mach_msg*_trap",
	"mach_wait_until",
	"semaphore_*wait*_trap",
	"__psynch_*wait",
	"__psynch_rw_*lock",
	"__ulock_wait*",
	"__semwait_signal*",
	"__workq_kernreturn",
	"sem_wait",
	"kevent",
	"kevent64",
	"kevent_id",
	"kevent_qos",
	"poll",
	"__select*",
	"select$*",
	"__pselect*",
	"__accept*",
	"__wait4*",
	"waitid",
	"__sigsuspend*",
	"__sigwait",
};

// Each waits for work when it makes a system call itself. A call to any other code is a handler's.
static const char *const idle_callers[] = {
	"__CFRunLoopServiceMachPort",
	"__CFRunLoopRun",
	"CFRunLoopRunSpecific", // Old releases have the two above inlined.
	"_dispatch_mgr_*",
	"_dispatch_sig_thread",
	"_dispatch_sigsuspend",
	"uv__io_poll",
};

static bool is_any(const char *const *globs, size_t count, const char *function)
{
	for (size_t i = 0; i < count; i++)
		if (tk_glob_matches(globs[i], function))
			return true;
	return false;
}

enum tk_state tk_macos_state_in(const char *function)
{
	if (!strcmp(function, "swtch_pri") || !strcmp(function, "syscall_thread_switch"))
		return TK_READY;
	return is_any(waiting_calls, TK_COUNT(waiting_calls), function) &&
			       strcmp(function, "__psynch_rw_unlock") != 0
		       ? TK_BLOCKED
		       : TK_RUNNING;
}

// A frame has a category at this point only if it is the kernel's.
static bool is_in_system_call(const struct tk_profile *profile, const struct tk_frame *frame)
{
	if (frame->category != TK_NO_CATEGORY)
		return true;
	if (frame->library.i == TK_NONE)
		return tk_glob_matches("mach_msg*",
				       tk_string(profile, tk_func(profile, frame->func)->name));
	const char *library = tk_string(profile, tk_library(profile, frame->library)->name);
	return !strcmp(library, "libsystem_kernel.dylib") || !strcmp(library, "libSystem.B.dylib");
}

bool tk_macos_is_idle(const struct tk_profile *profile, tk_stack_id stack)
{
	for (int i = 0; i < NEAR_FRAMES && stack.i != TK_NONE; i++) {
		const struct tk_frame *frame = tk_stack_frame(profile, stack);
		const char *function = tk_string(profile, tk_func(profile, frame->func)->name);
		if (!strcmp(function, "__workq_kernreturn"))
			return true;
		if (!is_in_system_call(profile, frame))
			return is_any(idle_callers, TK_COUNT(idle_callers), function);
		stack = profile->stacks.parent[stack.i];
	}
	return false;
}
