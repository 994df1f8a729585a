// One recording of this process, from tk_session_start() to tk_session_stop(), fork or exec.
#pragma once

#include <sys/types.h>

#include "wire/settings.h"
#include "wire/shared.h"

struct tk_session {
	// Points to a page that fork wipes, so that a child, however it was made, is not recording
	// until it starts a session of its own, and can never write to its parent's rings.
	_Atomic bool *recording;
	// Mapped at the same address in every session, and never unmapped, so a thread that is late
	// to see a stop does no harm.
	struct tk_shared *shared;
	uint32_t number; // Counts the sessions, from 1.
	uint32_t slot_count;
	pid_t pid;
	uint64_t image;

	_Atomic bool is_late;     // There may be threads that the agent did not see start.
	_Atomic bool is_adopting; // It is looking for them right now.
	bool follows_exec;        // Programs that this one starts are to be recorded too.
	struct tk_settings settings;
	const char *agent_path;
	char *const *argv;
};

extern struct tk_session tk_session;

TK_INLINE bool tk_recording(void)
{
	return atomic_load_explicit(tk_session.recording, memory_order_acquire);
}

// False in a child of vfork, which shares its parent's memory and must change none of it, and in a
// child of raw clone. Makes a system call.
bool tk_session_owns_process(void);

// Begins to record the calling thread, and those that it goes on to create. With `adopted`, the CPU
// time that it has used so far is left out. False if there is no recorder, or no memory for it.
bool tk_session_start(const struct tk_settings *settings, bool adopted);
void tk_session_stop(void);

// Maps the slot with this number, at `address` unless that is NULL. `previous` is the slot before
// it, or NULL if that is not mapped in this session. Returns NULL on failure.
struct tk_slot *tk_session_map_slot(uint32_t index, struct tk_slot *address,
				    struct tk_slot *previous);
