// How libtokay and the agent find each other in a process. Either may be loaded first, and they may
// come from different installations, so neither uses the other unless the versions agree.
#pragma once

#include <sys/types.h>
#include <tokay.h>

#include "wire/labels.h"
#include "wire/settings.h"

#define TK_LIBRARY_SONAME "libtokay.so.0"
#define TK_AGENT_FILE "libtokay-agent.so"

enum {
	// Raise it with every change to this file, labels.h, message.h, request.h or settings.h.
	TK_LINK_VERSION = 4,
};

// What libtokay keeps for a thread that has used it. These are reused, and never freed.
struct tk_program_thread {
	struct tk_program_thread *older; // In the list of all.
	struct tk_program_thread *_Atomic next_free;
	_Atomic pid_t tid; // 0 while it is free.
	_Atomic bool idle;
	const char *_Atomic name; // NULL if it is not registered.
	char *long_name;
	size_t long_name_bytes;
	char short_name[128];
	struct tk_labels labels;
	char error[2048];
};

struct tk_agent_calls {
	void (*bind)(struct tk_program_thread *thread); // NULL once it is given up.
	void (*name_thread)(pid_t tid, const char *name);
	void (*set_idle)(bool idle);
	void (*mark_name)(const char *name);
	void (*mark)(const struct tokay_marker *marker, uintptr_t caller_sp);
	uint64_t (*open_span)(const struct tokay_marker *marker, uintptr_t caller_sp);
	void (*close_span)(uint64_t span);
	void (*count)(const char *name, const char *unit, bool cumulative, double value);
	bool (*is_recording)(void);
	void (*allocate)(struct tokay_heap *heap, const void *block, size_t size,
			 uintptr_t caller_sp);
	void (*free)(struct tokay_heap *heap, const void *block);
	void (*free_range)(struct tokay_heap *heap, const void *start, size_t size);

	// These are for the whole process, and for one thread at a time.
	bool (*start)(const struct tk_settings *settings);
	void (*stop)(void);
	const struct tk_settings *(*recorder)(void); // NULL if none is at work on the process.
};

struct tk_link {
	uint32_t version;
	struct tk_program_thread *(*own_thread)(bool creates); // The caller's, or NULL.
	const struct tk_agent_calls *_Atomic agent;
	struct tk_program_thread *_Atomic newest_thread;
};

// libtokay exports the first, and the agent the second, which fills in `agent`.
struct tk_link *tokay_private_link(void);
void tokay_agent_connect(struct tk_link *link);
