// One recording of this process, from its start to its stop, or to fork or exec.
#pragma once

#include <sys/types.h>

#include "agent/system/confinement.h"
#include "agent/system/memory.h"
#include "wire/settings.h"
#include "wire/shared.h"

struct tk_session {
	// Points to a page that fork wipes where the kernel can, so that even a child that the
	// agent did not see made never writes to its parent's rings.
	_Atomic bool *recording;
	// Mapped at the same address in every session, and never unmapped, so a thread that is late
	// to see a stop does no harm.
	struct tk_shared *shared;
	struct tk_slot *first_slot; // Its first page, from which the others are mapped.
	uint32_t number;            // Counts the sessions, from 1.
	uint32_t slot_count;
	uint32_t heap_levels; // See wire/heap.h.
	pid_t pid;
	uint64_t image;

	_Atomic bool is_late;        // There may be threads that the agent did not see start.
	_Atomic bool is_adopting;    // It is looking for them right now.
	_Atomic bool has_perf_timer; // Until the recorder is known to have closed it.
	bool follows_exec;           // Programs that this one starts are to be recorded too.
	struct tk_settings settings;
	const char *agent_path;
	char *const *argv;
};

extern struct tk_session tk_session;

// While it is false, the program's system calls go straight to the kernel.
extern _Atomic bool tk_intercepting;

TK_INLINE bool tk_recording(void)
{
	return atomic_load_explicit(tk_session.recording, memory_order_acquire);
}

// Some other process may have been started in this one's memory, as by vfork, or with a copy of it
// that the agent has not prepared.
extern _Atomic bool tk_memory_may_be_shared;

// False in a child of vfork, which shares its parent's memory and must change none of it. It may
// make a system call.
TK_INLINE bool tk_session_owns_process(void)
{
	if (tk_intercepting && !tk_memory_may_be_shared)
		return true;
	return tk_call_is_forbidden(SYS_getpid) ? tk_recording()
						: tk_syscall(SYS_getpid) == tk_session.pid;
}

// Maps the memory of a new session, and returns its descriptor, or -1.
int tk_session_open(void);

// Maps a part of that file. Unless `place` is NULL, the new mapping replaces the one there.
void *tk_session_map(void *place, int fd, size_t offset, size_t size);

// Tells the recorder of the session, and returns whether it is recording. Without shared memory, it
// can only say that the process goes without the agent, for that `obstacle`. It adds the program's
// file to `fds`, which stay the caller's.
bool tk_session_announce(int *fds, enum tk_obstacle obstacle);

// Where the program's file can be opened.
const char *tk_session_program_path(void);
