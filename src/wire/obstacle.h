// Why the agent does not sample a process. The recorder then samples it from outside.
#pragma once

#include <stdint.h>

enum tk_obstacle {
	TK_OBSTACLE_NONE,
	// Found before exec, so the agent is never loaded.
	TK_OBSTACLE_NOT_RUNNABLE, // exec will fail.
	TK_OBSTACLE_UNREADABLE,
	TK_OBSTACLE_STATIC,
	TK_OBSTACLE_OTHER_CPU,
	TK_OBSTACLE_OTHER_LIBC,
	TK_OBSTACLE_PRIVILEGED,
	TK_OBSTACLE_GO,
	TK_OBSTACLE_SANITIZER,
	TK_OBSTACLE_AGENT_HIDDEN,
	TK_OBSTACLE_LARGE_PAGES,
	TK_OBSTACLE_LOADER_REPORTS, // As for ldd: the loader would list the agent.
	TK_OBSTACLE_OTHER_RECORDER,
	// Found by an agent that is loaded, which then withdraws.
	TK_OBSTACLE_NO_RESOURCES,
	TK_OBSTACLE_SECCOMP,
	TK_OBSTACLE_SYSCALL_DISPATCH,
	TK_OBSTACLE_TRACED,
	TK_OBSTACLE_OWN_SYSTEM_CALLS,
	TK_OBSTACLE_GENERATED_CODE,
	TK_OBSTACLE_READ_ONLY_CODE,
	TK_OBSTACLE_COUNT,
};

// A clause such as "it is statically linked". `obstacle` may be any number.
const char *tk_obstacle_reason(uint32_t obstacle);
