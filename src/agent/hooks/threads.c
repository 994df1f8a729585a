// Follows the threads that the program creates and renames.
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <threads.h>

#include "agent/clock.h"
#include "agent/events.h"
#include "agent/hooks/hook.h"
#include "agent/join.h"
#include "agent/pool.h"
#include "agent/signals/mask.h"
#include "agent/signals/tick.h"

// The last call is a jump, so the program's routine has the caller and the room that it expects.
static void *enter_thread(void *state)
{
	struct tk_agent_thread *thread = state;
	void *(*routine)(void *) = thread->routine;
	void *argument = thread->argument;
	tk_thread_attach(thread);
	tk_mask_adopt(thread->trap_blocked);
	tk_thread_note_entry(routine);
	return routine(argument);
}

__attribute__((noinline)) static struct tk_agent_thread *
prepare_thread(const pthread_attr_t *attributes, void *routine, void *argument)
{
	bool wanted = tk_recording() && !tk_session.shared->stopped;
	struct tk_agent_thread *thread = wanted ? tk_pool_take() : NULL;
	if (!thread)
		return NULL;
	// The new thread inherits its creator's perf event, if that has one.
	const struct tk_agent_thread *creator = tk_session.is_late ? tk_join_now() : tk_this_thread;
	thread->lacks_perf = creator ? creator->lacks_perf : tk_session.is_late;
	thread->starting = true;
	thread->created_ns = tk_now_ns();
	thread->routine = routine;
	thread->argument = argument;

	pthread_attr_t defaults;
	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ? attributes : &defaults, &thread->stack_bytes);
	sigset_t own_mask;
	bool inherits_mask = !attributes || pthread_attr_getsigmask_np(attributes, &own_mask);
	thread->trap_blocked = inherits_mask && tk_mask_blocks_trap();
	return thread;
}

static int finish_creation(struct tk_agent_thread *thread, int failure)
{
	if (thread && failure)
		tk_pool_give(thread);
	tk_tick_keep_handler();
	return failure;
}

TK_HOOK(int, pthread_create,
	(pthread_t * out, const pthread_attr_t *attributes, void *(*routine)(void *),
	 void *argument))
{
	struct tk_agent_thread *thread = prepare_thread(attributes, routine, argument);
	return finish_creation(thread, TK_REAL(pthread_create)(out, attributes,
							       thread ? enter_thread : routine,
							       thread ? thread : argument));
}

// A C11 routine returns an int, in the register that enter_thread passes on.
TK_HOOK(int, thrd_create, (thrd_t * out, void *routine, void *argument))
{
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
	clockid_t clock;
	bool alive = !pthread_getcpuclockid(thread, &clock);
	int failure = TK_REAL(pthread_setname_np)(thread, name);
	if (alive && !failure)
		note_name(tk_tid_of_cpu_clock(clock), name);
	return failure;
}

TK_HOOK(int, prctl,
	(int option, unsigned long a, unsigned long b, unsigned long c, unsigned long d))
{
	tk_confinement_note_prctl(option, a, b);
	int result = TK_REAL(prctl)(option, a, b, c, d);
	if (option == PR_SET_NAME && !result)
		note_name((pid_t)tk_syscall(SYS_gettid), (const char *)a);
	return result;
}
