// Records a process that is already running, with the threads that it has. It works whether the
// agent was preloaded or comes by dlopen, and any number of times. One thread at a time may call
// it.
#pragma once

#include <sys/types.h>

#include "wire/settings.h"

enum tk_late_result {
	TK_LATE_STARTED,
	TK_LATE_BUSY, // Another recorder is at work on the process.
	TK_LATE_FAILED,
};

// With `follows_children`, the processes that it goes on to start are recorded too. The recording
// ends with tk_agent_stop(), or when the recorder lets go. Call tk_link_find_library() first.
enum tk_late_result tk_late_start(const struct tk_settings *settings, bool follows_children);

// Whether a recording is under way, and its recorder is still there. It makes system calls.
bool tk_recorder_is_there(void);
