// The words for each reason why the agent does not sample a process.
#include "wire/obstacle.h"

const char *tk_obstacle_reason(uint32_t obstacle)
{
	static const char *const reasons[TK_OBSTACLE_COUNT] = {
		[TK_OBSTACLE_UNREADABLE] = "its file cannot be read",
		[TK_OBSTACLE_STATIC] = "it is statically linked",
		[TK_OBSTACLE_OTHER_CPU] = "it is for another kind of processor, or 32-bit",
		[TK_OBSTACLE_OTHER_LIBC] = "it does not use glibc 2.28 or later",
		[TK_OBSTACLE_PRIVILEGED] = "it gains privileges when it starts",
		[TK_OBSTACLE_GO] = "it is a Go program, whose runtime keeps signals to itself",
		[TK_OBSTACLE_SANITIZER] = "it is built with a sanitizer",
		[TK_OBSTACLE_AGENT_HIDDEN] =
			"its user, root folder or sandbox does not let it load tokay's agent",
		[TK_OBSTACLE_LARGE_PAGES] = "the kernel's pages are larger than 4 KB",
		[TK_OBSTACLE_LOADER_REPORTS] = "its loader was asked to report on its libraries",
		[TK_OBSTACLE_OTHER_RECORDER] = "it has the agent of another tokay",
		[TK_OBSTACLE_NO_RESOURCES] = "a resource limit leaves no room for tokay's agent",
		[TK_OBSTACLE_SECCOMP] = "its seccomp filter forbids what tokay's agent needs",
		[TK_OBSTACLE_SYSCALL_DISPATCH] =
			"it handles its own system calls (syscall user dispatch)",
		[TK_OBSTACLE_TRACED] = "a debugger or tracer would see tokay's signals",
		[TK_OBSTACLE_OWN_SYSTEM_CALLS] =
			"it makes system calls that tokay's agent cannot intercept",
		[TK_OBSTACLE_GENERATED_CODE] =
			"it generates code, whose system calls tokay's agent cannot intercept",
		[TK_OBSTACLE_READ_ONLY_CODE] =
			"a security policy keeps tokay's agent from intercepting its system calls",
	};
	return obstacle < TK_OBSTACLE_COUNT && reasons[obstacle] ? reasons[obstacle]
								 : "its file could not be found";
}
