// Starts to sample the process's allocations.
#pragma once

// Call it for each new session, with the session's file, before the program runs on. It does
// nothing unless the recording is of memory too.
void tk_heap_begin(int fd);
