// Brings a thread into a recording, and sees it out.
#include "agent/thread.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "agent/api/link.h"
#include "agent/clock.h"
#include "agent/events.h"
#include "agent/late.h"
#include "agent/maps.h"
#include "agent/modules.h"
#include "agent/pool.h"
#include "agent/signals/alternate_stack.h"
#include "agent/signals/tick.h"
#include "agent/stack.h"
#include "wire/program.h"

// The kernel leaves at least this much room below the main stack, in case its limit is raised.
#define LEAST_STACK_GAP ((uintptr_t)128 << 20)
#define MOST_STACK_GAP ((uintptr_t)16 << 30)

enum {
	// glibc's clone() puts two words on the new stack before the call, and takes them off
	// after.
	CLONE_ARGUMENT_BYTES = 16,
	USUAL_RING_BYTES = 128 << 10,
	// The frames from the outermost to a thread's own code.
	MAIN_ENTRY_DEPTH = 4,
	OTHER_ENTRY_DEPTH = 3,
};

__thread struct tk_agent_thread *tk_this_thread __attribute__((tls_model("initial-exec")));

_Atomic bool tk_threads_may_lack_own_tls;
_Atomic bool tk_had_confined_child;

static uintptr_t page_end(uintptr_t address)
{
	return (address | (TK_PAGE_BYTES - 1)) + 1;
}

// The kernel keeps its random bytes at the top of the main stack.
void tk_thread_find_main_stack(struct tk_agent_thread *thread)
{
	struct rlimit limit = {0};
	tk_syscall(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
	uintptr_t gap = TK_MIN(TK_MAX((uintptr_t)limit.rlim_cur, LEAST_STACK_GAP), MOST_STACK_GAP);
	thread->stack_high = page_end(getauxval(AT_RANDOM));
	thread->stack_low = thread->stack_high - gap;
	// The arguments and the environment count against the limit, and take at most a quarter.
	thread->stack_safe_low = thread->stack_high - TK_MIN((uintptr_t)limit.rlim_cur, gap) / 2;
}

void tk_thread_set_stack(struct tk_agent_thread *thread, uintptr_t low, uintptr_t high)
{
	thread->stack_low = low;
	thread->stack_high = high;
	// The program may have put a guard page of its own at the bottom.
	thread->stack_safe_low = high - (high - low) / 2;
	if (low)
		return;
	// It may be only a part of its mapping, of which nothing is sure but what the thread uses.
	struct tk_own_mapping mapping = tk_maps_find(high - 1);
	thread->stack_low = mapping.end ? mapping.start : high;
	thread->stack_safe_low = thread->stack_high =
		TK_MAX(TK_MIN(high + CLONE_ARGUMENT_BYTES, mapping.end), high);
}

// The thread that starts a recording need not be the main one. See complete_own() in late.c.
static void find_own_stack(struct tk_agent_thread *thread)
{
	tk_thread_find_main_stack(thread);
	if (tk_syscall(SYS_gettid) != tk_session.pid)
		thread->stack_low = thread->stack_safe_low = thread->stack_high =
			(uintptr_t)pthread_self();
}

static void read_name_of(pid_t tid, char name[TK_COMM_BYTES])
{
	char path[48];
	stpcpy(tk_put_decimal(stpcpy(path, "/proc/self/task/"), (unsigned)tid), "/comm");
	long fd = tk_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	long length = tk_syscall(SYS_read, fd, name, TK_COMM_BYTES);
	name[length > 0 ? length - 1 : 0] = 0;
	tk_syscall(SYS_close, fd);
}

// A thread starts by waiting for a CPU, which belongs to its life.
static uint64_t ready_so_far_ns(const struct tk_agent_thread *thread,
				const struct tk_thread_record *start)
{
	if (thread->tid != tk_session.pid && !thread->created_ns)
		return 0;
	if (thread->tid != tk_session.pid)
		return start->time_ns - TK_MIN(thread->created_ns + start->cpu_ns, start->time_ns);
	char line[64] = "";
	long fd = tk_syscall(SYS_openat, AT_FDCWD, "/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
	tk_syscall(SYS_read, fd, line, sizeof line - 1);
	tk_syscall(SYS_close, fd);
	uint64_t ready_ns = 0;
	for (const char *at = strchr(line, ' '); at && *++at >= '0';)
		ready_ns = ready_ns * 10 + (uint64_t)(*at - '0');
	return ready_ns;
}

static uint64_t count_own_sleeps(void)
{
	struct rusage usage = {0};
	return tk_syscall(SYS_getrusage, RUSAGE_THREAD, &usage) ? UINT64_MAX
								: (uint64_t)usage.ru_nvcsw;
}

static bool write_boundary(struct tk_agent_thread *thread, uint16_t kind, uint16_t flags)
{
	struct tk_slot *slot = thread->slot;
	struct tk_thread_record *record = tk_ring_write(&thread->samples, kind, sizeof *record);
	if (!record)
		return false;
	record->record.flags = flags;
	record->time_ns = tk_now_ns();
	record->cpu_ns = thread->cpu_ns = tk_clock_ns(tk_cpu_clock_of(thread->tid));
	record->events_head = slot->events.head;
	record->calls_head = slot->calls.head;
	if (kind == TK_RECORD_THREAD_END)
		record->sleeps = count_own_sleeps();
	else
		record->ready_ns = flags & TK_THREAD_ADOPTED ? 0 : ready_so_far_ns(thread, record);
	record->tid = thread->tid;
	if (!thread->must_join || kind == TK_RECORD_THREAD_END)
		tk_syscall(SYS_prctl, PR_GET_NAME, record->name);
	else
		read_name_of(thread->tid, record->name);
	tk_ring_publish(&slot->samples, &record->record);
	return true;
}

static void begin_sampling(struct tk_agent_thread *thread, bool adopted)
{
	thread->depth = thread->skipped = 0;
	thread->trap_rest = thread->tick_rest = (struct tk_rest){0};
	if (!tk_recording())
		return;
	if (tk_pool_renew(thread)) {
		tk_labels_begin(thread);
		tk_calls_begin(thread);
		thread->armed = write_boundary(thread, TK_RECORD_THREAD_START,
					       adopted ? TK_THREAD_ADOPTED : 0);
	}
	if (tk_session.shared->withdrawn)
		return;
	// An adopted thread may have ended since it was found.
	if ((!thread->armed || !tk_tick_start(thread)) && tk_clock_ns(tk_cpu_clock_of(thread->tid)))
		tk_session.shared->threads_missed++;
}

static void begin_sampling_self(struct tk_agent_thread *thread, bool adopted)
{
	thread->tid = (pid_t)tk_syscall(SYS_gettid);
	thread->writing_event = thread->must_join = false;
	begin_sampling(thread, adopted);
}

void tk_thread_lock(struct tk_agent_thread *thread)
{
	while (atomic_exchange(&thread->locked, true))
		tk_syscall(SYS_sched_yield);
}

void tk_thread_unlock(struct tk_agent_thread *thread)
{
	thread->locked = false;
}

void tk_thread_adopt(struct tk_agent_thread *thread)
{
	thread->must_join = thread->is_adopted = thread->lacks_perf = true;
	begin_sampling(thread, true);
	tk_link_describe(thread);
}

void tk_thread_detach(struct tk_agent_thread *thread)
{
	tk_thread_lock(thread);
	tk_tick_stop(thread);
	if (atomic_exchange(&thread->armed, false) && tk_recording())
		write_boundary(thread, TK_RECORD_THREAD_END, 0);
	if (thread->has_own_tls)
		tk_this_thread = NULL;
	thread->calls.idle = false;
	tk_late_note_end(thread->tid);
	thread->tid = 0;
	tk_thread_unlock(thread);
}

void tk_thread_take_as_own(struct tk_agent_thread *thread)
{
	thread->joined = true;
	if (thread->has_own_tls)
		tk_this_thread = thread;
}

void tk_thread_attach(struct tk_agent_thread *thread)
{
	uintptr_t low = thread->start.stack_low, high = thread->start.stack_high;
	tk_thread_set_stack(
		thread, low || !thread->stack_bytes ? low : page_end(high) - thread->stack_bytes,
		high);
	thread->entry_depth = 0;
	thread->is_adopted = false;
	tk_thread_take_as_own(thread);
	begin_sampling_self(thread, false);
	thread->starting = false;
}

void tk_thread_prepare_to_stop_growing(struct tk_agent_thread *thread)
{
	if (!thread || !thread->armed || !tk_recording())
		return;
	// The call may come from a handler that has interrupted a write.
	if (!thread->writing_event)
		tk_ring_writer_grow(&thread->events, USUAL_RING_BYTES);
	if (!thread->calls.writing)
		tk_ring_writer_grow(&thread->polls, USUAL_RING_BYTES);
	tk_labels_prepare_for_markers(thread);
}

static void send_entry(struct tk_agent_thread *thread)
{
	size_t size = thread->entry_depth * sizeof *thread->entry;
	struct tk_entry_record *record =
		size ? tk_event_begin(thread, TK_RECORD_ENTRY, sizeof *record + size) : NULL;
	if (!record)
		return;
	record->count = thread->entry_depth;
	for (uint32_t i = 0; i < thread->entry_depth; i++)
		record->codes[i] = tk_module_share_code(thread->entry[thread->entry_depth - 1 - i]);
	tk_event_end(thread, &record->record);
}

void tk_thread_attach_current(bool adopted)
{
	struct tk_agent_thread *thread = tk_thread_of_caller();
	if (!thread) {
		if (!(thread = tk_pool_take()))
			return;
		thread->entry_depth = 0;
		thread->has_own_tls = true;
		find_own_stack(thread);
		tk_signal_stack_install(thread);
		tk_thread_take_as_own(thread);
	}
	thread->lacks_perf = false;
	tk_link_bind_own(thread);
	begin_sampling_self(thread, adopted);
	tk_link_describe(thread);
	send_entry(thread);
}

void tk_thread_recall_entry(struct tk_agent_thread *thread, const ucontext_t *context)
{
	bool whole = false;
	uint32_t wanted = thread->tid == tk_session.pid ? MAIN_ENTRY_DEPTH : OTHER_ENTRY_DEPTH;
	uint32_t depth = 0;
	const uint64_t *codes =
		thread->entry_depth ? NULL : tk_labels_walk_bare(thread, context, &depth, &whole);
	if (whole && depth >= wanted) {
		memcpy(thread->entry, codes + depth - wanted, wanted * sizeof *thread->entry);
		thread->entry_depth = wanted;
	}
	if (!thread->writing_event)
		send_entry(thread);
}

void tk_thread_note_entry(const void *function)
{
	struct tk_agent_thread *thread = tk_this_thread;
	if (!thread || !tk_recording())
		return;
	ucontext_t context;
	tk_context_here(&context);
	bool whole;
	uint32_t callers = tk_stack_walk(thread, &context, thread->entry + 1, NULL,
					 TK_MAX_BASE_DEPTH - 1, &whole);
	thread->entry[0] = tk_stack_code_of((uintptr_t)function);
	thread->entry_depth = 1 + (whole ? callers : 0);
	send_entry(thread);
}

void tk_threads_note_end(void)
{
	for (uint32_t index = 0; index < tk_pool_size(); index++) {
		struct tk_agent_thread *thread = tk_pool_at(index);
		pid_t tid = thread && thread->armed ? thread->tid : 0;
		uint64_t cpu_ns = tid ? tk_clock_ns(tk_cpu_clock_of(tid)) : 0;
		if (!cpu_ns)
			continue;
		thread->slot->final_cpu_ns = cpu_ns;
		thread->slot->final_tid = tid;
	}
}

static void stop_timers(bool disarms)
{
	for (uint32_t index = 0; index < tk_pool_size(); index++) {
		struct tk_agent_thread *thread = tk_pool_at(index);
		if (!thread)
			continue;
		// One that is just starting may yet make its timer.
		for (int tries = 0; thread->starting && tries < 100000; tries++)
			tk_syscall(SYS_sched_yield);
		thread->armed &= !disarms;
		tk_tick_stop(thread);
	}
}

void tk_threads_stop_timers(void)
{
	stop_timers(false);
}

void tk_threads_disarm(void)
{
	stop_timers(true);
}

void tk_threads_forget_others(struct tk_agent_thread *own)
{
	tk_pool_reset(own);
	if (own)
		own->tid = (pid_t)tk_syscall(SYS_gettid);
}
