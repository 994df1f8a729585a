// Brings a thread into a recording, and sees it out.
#include "agent/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "agent/api/link.h"
#include "agent/clock.h"
#include "agent/events.h"
#include "agent/late.h"
#include "agent/modules.h"
#include "agent/pool.h"
#include "agent/signals/alternate_stack.h"
#include "agent/signals/tick.h"
#include "agent/stack.h"

// The kernel leaves at least this much room below the main stack, in case its limit is raised.
#define LEAST_STACK_GAP ((uintptr_t)128 << 20)
#define MOST_STACK_GAP ((uintptr_t)16 << 30)

enum {
	KEYS_IN_DESCRIPTOR = 32,
	// The frames from the outermost to a thread's own code.
	MAIN_ENTRY_DEPTH = 4,
	OTHER_ENTRY_DEPTH = 3,
};

__thread struct tk_agent_thread *tk_this_thread __attribute__((tls_model("initial-exec")));

static pthread_key_t exit_key;
static bool has_exit_key;

static uintptr_t page_end(uintptr_t address)
{
	return (address | (TK_PAGE_BYTES - 1)) + 1;
}

// The kernel keeps its random bytes at the top of the main stack.
void tk_thread_find_main_stack(struct tk_agent_thread *thread)
{
	struct rlimit limit = {0};
	getrlimit(RLIMIT_STACK, &limit);
	uintptr_t gap = TK_MIN(TK_MAX((uintptr_t)limit.rlim_cur, LEAST_STACK_GAP), MOST_STACK_GAP);
	thread->stack_high = page_end(getauxval(AT_RANDOM));
	thread->stack_low = thread->stack_high - gap;
	// The arguments and the environment count against the limit, and take at most a quarter.
	thread->stack_safe_low = thread->stack_high - TK_MIN((uintptr_t)limit.rlim_cur, gap) / 2;
}

// glibc keeps a thread's descriptor at the top of its stack. pthread_getattr_np would be exact, but
// it allocates, and so would give every thread a malloc arena.
static void find_stack(struct tk_agent_thread *thread)
{
	uintptr_t sp = tk_stack_pointer();
	if (!thread->stack_bytes) {
		tk_thread_find_main_stack(thread);
		if (sp >= thread->stack_low && sp < thread->stack_high)
			return;
	}
	thread->stack_high = (uintptr_t)pthread_self();
	thread->stack_low = page_end(thread->stack_high) - thread->stack_bytes;
	// The program may have put a guard page of its own at the bottom.
	thread->stack_safe_low = thread->stack_high - thread->stack_bytes / 2;
}

static void read_name_of(pid_t tid, char name[TK_COMM_BYTES])
{
	char path[48];
	snprintf(path, sizeof path, "/proc/self/task/%d/comm", tid);
	long fd = tk_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	long length = tk_syscall(SYS_read, fd, name, TK_COMM_BYTES);
	name[length > 0 ? length - 1 : 0] = 0;
	tk_syscall(SYS_close, fd);
}

// A thread starts by waiting for a CPU, which belongs to its life.
static uint64_t ready_so_far_ns(const struct tk_agent_thread *thread,
				const struct tk_thread_record *start)
{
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
	struct tk_thread_record *record = tk_ring_reserve(
		&slot->samples, slot->sample_data, TK_SAMPLE_RING_BYTES, kind, sizeof *record);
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
	if (thread == tk_this_thread)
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
	thread->must_join = thread->lacks_perf = true;
	begin_sampling(thread, true);
	tk_link_describe(thread);
}

static void detach(void *value)
{
	struct tk_agent_thread *thread = value;
	// Asking for further rounds lets the program's own destructors be sampled.
	if (++thread->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS &&
	    !pthread_setspecific(exit_key, thread))
		return;
	tk_thread_lock(thread);
	if (tk_recording())
		tk_tick_stop(thread);
	if (atomic_exchange(&thread->armed, false) && tk_recording())
		write_boundary(thread, TK_RECORD_THREAD_END, 0);
	tk_this_thread = NULL;
	thread->calls.idle = false;
	bool is_free = tk_signal_stack_remove(thread);
	tk_late_note_end(thread->tid);
	thread->tid = 0;
	tk_thread_unlock(thread);
	if (is_free)
		tk_pool_give(thread);
}

void tk_thread_take_as_own(struct tk_agent_thread *thread)
{
	thread->exit_rounds = 0;
	thread->joined = true;
	tk_this_thread = thread;
	// For a later key, libc would allocate. The recorder then finds the thread's end by itself.
	if (has_exit_key && exit_key < KEYS_IN_DESCRIPTOR)
		pthread_setspecific(exit_key, thread);
}

static void take_over(struct tk_agent_thread *thread)
{
	thread->exit_rounds = thread->entry_depth = 0;
	find_stack(thread);
	tk_signal_stack_install(thread);
	thread->joined = true;
	tk_this_thread = thread;
	if (has_exit_key)
		pthread_setspecific(exit_key, thread);
}

void tk_thread_attach(struct tk_agent_thread *thread)
{
	take_over(thread);
	begin_sampling_self(thread, false);
	thread->starting = false;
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
	if (!has_exit_key)
		has_exit_key = !pthread_key_create(&exit_key, detach);
	struct tk_agent_thread *thread = tk_this_thread;
	if (!thread) {
		if (!(thread = tk_pool_take()))
			return;
		thread->stack_bytes = 0;
		take_over(thread);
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
	uint32_t depth = thread->entry_depth ? 0
					     : tk_stack_walk(thread, context, thread->spare_stack,
							     NULL, TK_MAX_DEPTH, &whole);
	if (whole && depth >= wanted) {
		memcpy(thread->entry, thread->spare_stack + depth - wanted,
		       wanted * sizeof *thread->entry);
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

void tk_threads_stop_timers(void)
{
	for (uint32_t index = 0; index < tk_pool_size(); index++) {
		struct tk_agent_thread *thread = tk_pool_at(index);
		if (!thread)
			continue;
		thread->armed = false;
		tk_tick_stop(thread);
	}
}

void tk_threads_forget_others(void)
{
	tk_pool_reset(tk_this_thread);
	if (tk_this_thread)
		tk_this_thread->tid = (pid_t)tk_syscall(SYS_gettid);
}
