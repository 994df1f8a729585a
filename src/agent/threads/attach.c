// Brings a thread into a recording, and sees it out.
#include "agent/threads/attach.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "agent/session/events.h"
#include "agent/session/pool.h"
#include "agent/signals/alternate_stack.h"
#include "agent/signals/tick.h"
#include "agent/stacks/labels.h"
#include "agent/system/clock.h"
#include "agent/system/read_text.h"
#include "agent/threads/calls.h"
#include "agent/threads/entry.h"
#include "agent/threads/library.h"
#include "agent/threads/markers.h"
#include "wire/program.h"

enum {
	USUAL_RING_BYTES = 128 << 10,
};

static _Atomic pid_t just_ended[1024];

bool tk_thread_has_just_ended(pid_t tid)
{
	return just_ended[(size_t)tid % TK_COUNT(just_ended)] == tid;
}

void tk_threads_forget_ended(void)
{
	for (size_t i = 0; i < TK_COUNT(just_ended); i++)
		just_ended[i] = 0;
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
	tk_read_text(path, name, TK_COMM_BYTES);
	name[strcspn(name, "\n")] = 0;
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
	tk_read_text("/proc/self/schedstat", line, sizeof line);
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
	// A thread that is just starting has used only microseconds, which its next reading counts.
	thread->cpu_ns = thread->starting ? 0 : tk_clock_ns(tk_cpu_clock_of(thread->tid));
	record->cpu_ns = thread->cpu_ns;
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
	thread->trap_backoff = thread->tick_backoff = (struct tk_backoff){0};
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
	// Its allocations are sampled even after a withdrawal, which another thread may cause.
	if (tk_session.settings.records_memory)
		tk_thread_prepare_to_stop_growing(thread);
}

// Tells a new recorder what the thread has told libtokay so far, through the caller's ring.
static void describe(struct tk_agent_thread *thread)
{
	const struct tk_labels *labels = thread->labels.of[TK_LABELS_OF_PROGRAM];
	if (!labels)
		return;
	const struct tk_program_thread *own =
		(const void *)((const char *)labels - offsetof(struct tk_program_thread, labels));
	tk_name_thread(thread->tid, own->name);
	if (thread == tk_this_thread)
		tk_calls_set_idle(thread, own->idle);
}

void tk_thread_adopt(struct tk_agent_thread *thread)
{
	thread->must_join = thread->is_adopted = thread->lacks_perf = true;
	begin_sampling(thread, true);
	describe(thread);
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
	if (tk_session.is_adopting)
		just_ended[(size_t)thread->tid % TK_COUNT(just_ended)] = thread->tid;
	thread->tid = 0;
	tk_thread_unlock(thread);
}

void tk_thread_attach(struct tk_agent_thread *thread)
{
	uintptr_t low = thread->start.stack_low, high = thread->start.stack_high;
	tk_thread_set_stack(
		thread, low || !thread->stack_bytes ? low : tk_page_end(high) - thread->stack_bytes,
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
	describe(thread);
	tk_thread_send_entry(thread);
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
