// Parses the records that the kernel writes for perf events, whether they come from a ring buffer
// or from a perf.data file. See perf_event_open(2) for their layouts.
//
// Nothing is copied: cursors and names point into the record's bytes. Each function returns false
// if the record is too short for what it should hold.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/cursor.h"

// Older kernel headers lack these.
enum {
	TK_PERF_FORMAT_LOST = 1 << 4,
	TK_PERF_RECORD_CALLCHAIN_DEFERRED = 22,
	TK_PERF_FIRST_TOOL_RECORD =
		64, // From here on, records are perf's own, and have no trailer.
};

// The fields of an event's `struct perf_event_attr` that decide how its records are laid out.
struct tk_perf_layout {
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	bool sample_id_all;
};

// What all records have in common. A field that the layout leaves out is 0, or -1 if it is a
// process, a thread or a CPU.
struct tk_perf_record {
	const struct tk_perf_layout *layout;
	uint32_t type;
	uint16_t misc;
	uint64_t event_id; // For an inherited event, that of the one that was opened.
	pid_t pid;         // Of the thread that was running.
	pid_t tid;
	int32_t cpu;
	uint64_t time_ns;
	struct tk_cursor body; // What follows the header, without the `sample_id` trailer.
};

// PERF_RECORD_SAMPLE
struct tk_perf_sample {
	uint64_t ip;
	uint64_t period;
	struct tk_cursor counters; // See tk_perf_next_counter().
	// Addresses, innermost first. The kernel finds the user's by frame pointers alone. In a
	// file, a chain may repeat its mark of context, which is PERF_CONTEXT_MAX or more.
	struct tk_cursor kernel_chain;
	struct tk_cursor user_chain;
	// Unless 0, the user's chain follows in the PERF_RECORD_CALLCHAIN_DEFERRED with this
	// cookie.
	uint64_t cookie;
	struct tk_cursor raw;      // A tracepoint's fields.
	struct tk_cursor branches; // Each is a `struct perf_branch_entry`; the latest is first.
	uint64_t abi;              // One of PERF_SAMPLE_REGS_ABI_*.
	uint64_t regs_mask;
	struct tk_cursor regs;  // A word for each bit of the mask.
	struct tk_cursor stack; // The bytes that were copied, from the stack pointer up.
};

// PERF_RECORD_MMAP and PERF_RECORD_MMAP2
struct tk_perf_mmap {
	pid_t pid;
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t device; // The major number is in the upper half. Both are 0 if not told.
	uint64_t inode;
	struct tk_cursor build_id; // Told in their place, if the event asks for that.
	uint32_t protection;       // 0 if not told.
	bool executable;
	const char *path;
};

// PERF_RECORD_COMM
struct tk_perf_comm {
	pid_t pid;
	pid_t tid;
	const char *name;
};

// PERF_RECORD_FORK and PERF_RECORD_EXIT
struct tk_perf_task {
	pid_t pid;
	pid_t parent_pid;
	pid_t tid;
	pid_t parent_tid;
};

// PERF_RECORD_KSYMBOL: code that the kernel has generated, such as a BPF program.
struct tk_perf_ksymbol {
	uint64_t address;
	uint32_t size;
	bool removed;
	const char *name;
};

// The event's id, which in a file of several events tells which layout to parse the record with.
// All events of a file keep it in the same place, so `layout` may be any one's.
uint64_t tk_perf_record_id(const struct tk_perf_layout *layout, struct tk_cursor bytes);

// `bytes` is one whole record, with its header. `layout` must outlive the result.
bool tk_perf_record_parse(const struct tk_perf_layout *layout, struct tk_cursor bytes,
			  struct tk_perf_record *out);

bool tk_perf_sample_parse(const struct tk_perf_record *record, struct tk_perf_sample *out);
bool tk_perf_mmap_parse(const struct tk_perf_record *record, struct tk_perf_mmap *out);
bool tk_perf_comm_parse(const struct tk_perf_record *record, struct tk_perf_comm *out);
bool tk_perf_task_parse(const struct tk_perf_record *record, struct tk_perf_task *out);
bool tk_perf_ksymbol_parse(const struct tk_perf_record *record, struct tk_perf_ksymbol *out);
// Sets only `cookie` and `user_chain`.
bool tk_perf_deferred_parse(const struct tk_perf_record *record, struct tk_perf_sample *out);

// The count in a PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES.
uint64_t tk_perf_lost_count(const struct tk_perf_record *record);

// Takes the next of a sample's `counters`: an event's id, and its total so far.
bool tk_perf_next_counter(const struct tk_perf_layout *layout, struct tk_cursor *counters,
			  uint64_t *id, uint64_t *value);

// Copies the record's body to `out`, and returns the size of the copy. A sample has room for all
// the stack that was asked for, however little there was; the copy leaves out the unused part.
size_t tk_perf_record_compact(const struct tk_perf_record *record, uint8_t *out);

TK_INLINE bool tk_perf_record_is_exec(const struct tk_perf_record *record)
{
	return record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

TK_INLINE unsigned tk_perf_record_cpu_mode(const struct tk_perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}
