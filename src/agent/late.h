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
// ends with tk_agent_stop(), or when the recorder lets go.
enum tk_late_result tk_late_start(const struct tk_settings *settings, bool follows_children);

// The thread has left the recording. It must not be adopted in its last moments.
void tk_late_note_end(pid_t tid);

// Whether a recording is under way, and its recorder is still there. It makes system calls.
bool tk_recorder_is_there(void);
