// Follows the threads that the program creates and renames.
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <threads.h>

#include "agent/session/events.h"
#include "agent/session/pool.h"
#include "agent/system/clock.h"
#include "agent/system/hook.h"
#include "agent/system/symbols.h"
#include "agent/threads/entry.h"
#include "agent/threads/join.h"

// This ends in a tail call, so the program's routine has the same caller and stack space as without
// the agent.
static void *enter_thread(void *state)
{
	struct tk_agent_thread *thread = state;
	void *(*routine)(void *) = thread->routine;
	void *argument = thread->argument;
	// The agent has withdrawn since, and did not see the thread made.
	if (tk_this_thread != thread)
		tk_pool_give(thread);
	tk_thread_note_entry(routine);
	return routine(argument);
}

// Reserves the state that syscalls/clone.c will give the new thread, and notes in it the start
// routine and the stack size, which the clone system call does not show.
__attribute__((noinline)) static struct tk_agent_thread *
prepare_thread(const pthread_attr_t *attributes, void *routine, void *argument)
{
	struct tk_agent_thread *creator = tk_session.is_late ? tk_join_now() : tk_this_thread;
	bool wanted = creator && !creator->prepared && tk_threads_are_wanted();
	struct tk_agent_thread *thread = wanted ? tk_pool_take() : NULL;
	if (!thread)
		return NULL;
	thread->created_ns = tk_now_ns();
	thread->routine = routine;
	thread->argument = argument;
	pthread_attr_t defaults;
	pthread_attr_init(&defaults);
	TK_LIBC(pthread_attr_getstacksize)
	(attributes ? attributes : &defaults, &thread->stack_bytes);
	return creator->prepared = thread;
}

static int finish_creation(struct tk_agent_thread *thread, int failure)
{
	if (!thread)
		return failure;
	// glibc may fail after the thread has started, which then gives its state back itself.
	if (tk_this_thread->prepared && failure)
		tk_pool_give(thread);
	tk_this_thread->prepared = NULL;
	return failure;
}

TK_HOOK(int, pthread_create,
	(pthread_t * out, const pthread_attr_t *attributes, void *(*routine)(void *),
	 void *argument))
{
	if (!TK_REAL(pthread_create))
		return EAGAIN;
	struct tk_agent_thread *thread = prepare_thread(attributes, routine, argument);
	return finish_creation(thread, TK_REAL(pthread_create)(out, attributes,
							       thread ? enter_thread : routine,
							       thread ? thread : argument));
}

// A C11 routine returns an int, in the register that enter_thread passes on.
TK_HOOK(int, thrd_create, (thrd_t * out, void *routine, void *argument))
{
	if (!TK_REAL(thrd_create))
		return thrd_error;
	struct tk_agent_thread *thread = prepare_thread(NULL, routine, argument);
	return finish_creation(thread, TK_REAL(thrd_create)(out, thread ? enter_thread : routine,
							    thread ? thread : argument));
}

static void note_name(pid_t tid, const char *name)
{
	struct tk_rename_record *record =
		tk_event_begin(tk_calling_thread(), TK_RECORD_RENAME, sizeof *record);
	if (!record)
		return;
	record->tid = tid;
	memset(record->name, 0, sizeof record->name);
	memcpy(record->name, name, strnlen(name, sizeof record->name - 1));
	tk_event_end(tk_this_thread, &record->record);
}

TK_HOOK(int, pthread_setname_np, (pthread_t thread, const char *name))
{
	if (!TK_REAL(pthread_setname_np))
		return ENOSYS;
	clockid_t clock;
	bool alive = !TK_LIBC(pthread_getcpuclockid)(thread, &clock);
	int failure = TK_REAL(pthread_setname_np)(thread, name);
	if (alive && !failure)
		note_name(tk_tid_of_cpu_clock(clock), name);
	return failure;
}

TK_HOOK(int, prctl,
	(int option, unsigned long a, unsigned long b, unsigned long c, unsigned long d))
{
	int result = TK_REAL(prctl)(option, a, b, c, d);
	if (option == PR_SET_NAME && !result && !tk_call_is_forbidden(SYS_gettid))
		note_name((pid_t)tk_syscall(SYS_gettid), (const char *)a);
	return result;
}
