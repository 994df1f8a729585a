// Keeps tokay's promise to end as the command does, even if it runs out of memory or crashes.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Of `tokay record`, and hidden. It only waits for that child, and passes signals on.
#define TK_STAND_IN_OPTION "stand-in-for"

// Call it on the main thread, as soon as the command has been forked.
void tk_last_resort_arm(pid_t command);

// The signals of a flight recorder will still not be passed on, since they may kill the command.
void tk_last_resort_keep_signals(void);

// Call it before any child is reaped.
void tk_last_resort_note_exit(pid_t pid);

// A failure from now on costs nothing of the recording.
void tk_last_resort_note_complete(void);

// Until this is called, exit() counts as a failure.
void tk_last_resort_allow_exit(void);
