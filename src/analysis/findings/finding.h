// What a finding of `tokay explain` holds.
#pragma once

#include "analysis/callers.h"

// Anything shorter is too little to report.
#define TK_NOTICEABLE_NS 50e6

// For each kind, what `amount` and `whole` are.
enum tk_finding_kind {
	TK_FINDING_HOT_CODE, // A function with the platform code that it calls; all running.
	TK_FINDING_WAIT,     // Time blocked in one call; all the time of the threads that make it.
	TK_FINDING_JANK,     // The longest jank; all janks.
	TK_FINDING_MEMORY,   // Growth of resident memory; the size that it reached.
	TK_FINDING_STARVED_POOL, // A pool's running time while one other thread is busy; all its
				 // time.
	TK_FINDING_IDLE_POOL,    // The same, where no thread is busy.
	TK_FINDING_READY,        // Time ready to run; time ready or running.
	TK_FINDING_DEADLOCK,     // Its threads' blocked time since it began; the same.
	TK_FINDING_KINDS,
};

enum tk_blocking_kind {
	TK_BLOCKED_ON_IO, // Or anything else that is not known to be one of these.
	TK_BLOCKED_ON_LOCK,
	TK_BLOCKED_ON_SLEEP,
	TK_BLOCKED_ON_THREAD, // On a condition variable, a semaphore or the like.
	TK_BLOCKED_ON_EXIT,   // For a thread or child to end, or for a signal.
};

struct tk_finding {
	enum tk_finding_kind kind;
	double score; // For ranking: roughly the part of the elapsed time that is at stake.
	// Bytes for memory; otherwise in the unit of tk_findings.value.
	double amount;
	double whole;

	// The command that shows the amount, such as "tree", and its query.
	const char *report;
	struct tk_query query;

	// What it is about; TK_NONE for what does not apply.
	uint32_t function;
	struct tk_callers callers; // For most of it.
	uint32_t thread;           // Of several, the one with the largest part.
	uint32_t process;
	uint32_t count;      // Of threads; for a jank, of janks.
	struct tk_span span; // Of a jank, or of the growth.

	union {
		struct {
			double self;
		} hot_code;
		struct {
			enum tk_blocking_kind kind;
			uint32_t call; // The function that it waits in; TK_NONE if there is no one
				       // such.
			// What most of the time was spent waiting on, and who ended most of that.
			// Each is TK_NONE if it is not known.
			uint32_t object;
			uint32_t waker;
			uint32_t waker_function;
			uint32_t waker_count; // Of threads with that one's name.
			double on_object;     // The part of `amount` that each accounts for.
			double by_waker;
		} wait;
		struct {
			uint32_t index; // Among tk_find_deadlocks().
		} deadlock;
		struct {
			double culprit;      // The part of it that `function` takes.
			enum tk_state state; // What most of that part was spent in.
		} jank;
		struct {
			double live; // Allocated in the span, and not freed in it.
			double held; // The part of that from `function`.
		} memory;
		struct {
			double waiting;        // For work.
			double busiest_worker; // Its running time.
			uint32_t busy_thread;  // Outside the pool, or TK_NONE.
			double busy_share;     // Of its time, from 0 to 1.
		} pool;
	};
};

struct tk_findings {
	const struct tk_profile *profile;
	uint32_t value;
	TK_ARRAY(struct tk_finding) list; // The highest score first.

	// What was examined, for when little or nothing stands out.
	struct tk_result *running;
	double own;       // The part of its total that has a function of the program's own.
	uint32_t hottest; // Of those functions, or TK_NONE.
	double hottest_amount;
	bool has_waits;  // The profile has states other than running.
	bool has_memory; // It has a counter of resident memory.
};
