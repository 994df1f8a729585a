// A result's processes, pools and threads as a tree, with the time of each.
#pragma once

#include "analysis/cpu_modes.h"
#include "analysis/totals.h"

// The first four are the states, as enum tk_state numbers them.
enum tk_thread_order {
	TK_THREADS_BY_TOTAL = TK_STATE_COUNT,
	TK_THREADS_BY_NAME,
	TK_THREADS_BY_START, // Only in this order are processes put under their parents.
	TK_THREAD_ORDERS,
};

enum tk_outline_kind {
	TK_OUTLINE_PROCESS,
	TK_OUTLINE_POOL,
	TK_OUTLINE_THREAD,
};

// Links are indexes of rows. Row 0 is above the processes, so 0 also means none.
struct tk_outline_row {
	enum tk_outline_kind kind;
	const char *name;
	uint32_t process;
	uint32_t thread;  // The first that it holds; TK_NONE if it holds none.
	uint32_t threads; // How many. A process's times and threads leave out its children's.
	struct tk_thread_totals times;
	bool has_modes; // The profile tells user time from kernel time.
	struct tk_mode_times modes;
	uint32_t parent;
	uint32_t first_child;
	uint32_t next;
};

// Release it with free(outline.items).
typedef TK_ARRAY(struct tk_outline_row) tk_outline;

// The rows are sorted, and so are each row's children. Pools and threads come before processes.
tk_outline tk_make_outline(const struct tk_result *result, enum tk_thread_order order);
