// Times waits for condition variables, semaphores, threads and time.
//
// These calls are cancellation points, where glibc must find its own instructions as it left them.
// So they are hooked by name, and not where they enter the kernel.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "agent/stacks/runtimes.h"
#include "agent/system/hook.h"
#include "agent/system/symbols.h"
#include "agent/waits/waits.h"

// What is left of pthread_cond_wait after it has waited for its mutex is shorter than this.
#define SHORTEST_HAND_OVER_NS UINT64_C(2000)

// Returns whether the observer is to be told of its end.
TK_INLINE bool begin_outer(struct tk_timed_wait *wait, const void *function,
			   enum tk_waited_type type, const void *object)
{
	const struct tk_wait_observer *observer = tk_wait_observer;
	struct tk_waited on = {type, .id = (uintptr_t)object};
	uint64_t start_ns = 0;
	bool is_observed = TK_UNLIKELY(observer) &&
			   observer->before(&on, &start_ns, (uintptr_t)__builtin_return_address(0));
	struct tk_agent_thread *thread = tk_waits_thread();
	if (thread && start_ns)
		tk_wait_begin_at(wait, thread, function, on, start_ns);
	else
		tk_wait_begin(wait, thread, function, on);
	if (wait->thread)
		wait->thread->waits.outer = *wait;
	return is_observed;
}

TK_INLINE void end_outer(struct tk_timed_wait *wait, int error, bool is_observed)
{
	bool goes_on = is_observed && tk_wait_observer->after(error);
	if (!wait->thread)
		return;
	// Otherwise syscalls/wakes.c has ended it.
	bool is_open = wait->thread->waits.outer.thread;
	wait->thread->waits.outer.thread = NULL;
	tk_wait_note_error(wait, error);
	// A thread that wants Python's GIL waits for 5 ms at a time, and no wake ends those waits.
	if (error == ETIMEDOUT)
		wait->on.holder = tk_runtimes_lock_holder((const void *)wait->on.id);
	tk_wait_end(wait, !is_open || goes_on ? TK_DID_NOT_SLEEP
			  : error             ? TK_SHORTEST_SLEEP_NS
					      : SHORTEST_HAND_OVER_NS);
}

// The condition variables of before glibc 2.3.2 are another type under the same names.
#define CONDVAR_HOOK(name, version, other_version, parameters, arguments)                \
	TK_HOOK_VERSIONS(int, name, version, other_version, parameters)                  \
	{                                                                                \
		struct tk_timed_wait wait;                                               \
		bool is_observed =                                                       \
			begin_outer(&wait, TK_REAL(name), TK_WAITED_CONDVAR, condition); \
		int error = TK_REAL(name) arguments;                                     \
		end_outer(&wait, error, is_observed);                                    \
		return error;                                                            \
	}

CONDVAR_HOOK(pthread_cond_wait, "GLIBC_2.3.2", "GLIBC_2.17",
	     (pthread_cond_t * condition, pthread_mutex_t *mutex), (condition, mutex))
CONDVAR_HOOK(pthread_cond_timedwait, "GLIBC_2.3.2", "GLIBC_2.17",
	     (pthread_cond_t * condition, pthread_mutex_t *mutex, const struct timespec *deadline),
	     (condition, mutex, deadline))
CONDVAR_HOOK(pthread_cond_clockwait, "GLIBC_2.30", "GLIBC_2.34",
	     (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t clock,
	      const struct timespec *deadline),
	     (condition, mutex, clock, deadline))

// A semaphore starts with its value. While that is above 0, the call is passed on by a jump.
#define SEMAPHORE_HOOK(name, version, parameters, arguments)                               \
	TK_HOOK_VERSIONS(int, name, version, "GLIBC_2.34", parameters)                     \
	{                                                                                  \
		if (TK_LIKELY(__atomic_load_n((int *)semaphore, __ATOMIC_RELAXED)))        \
			return TK_REAL(name) arguments;                                    \
		struct tk_timed_wait wait;                                                 \
		bool is_observed =                                                         \
			begin_outer(&wait, TK_REAL(name), TK_WAITED_SEMAPHORE, semaphore); \
		int result = TK_REAL(name) arguments;                                      \
		end_outer(&wait, result ? errno : 0, is_observed);                         \
		return result;                                                             \
	}

SEMAPHORE_HOOK(sem_wait, TK_FIRST_GLIBC, (sem_t * semaphore), (semaphore))
SEMAPHORE_HOOK(sem_timedwait, TK_FIRST_GLIBC, (sem_t * semaphore, const struct timespec *deadline),
	       (semaphore, deadline))
SEMAPHORE_HOOK(sem_clockwait, "GLIBC_2.30",
	       (sem_t * semaphore, clockid_t clock, const struct timespec *deadline),
	       (semaphore, clock, deadline))

static int (*_Atomic get_cpu_clock)(pthread_t, clockid_t *);

// Looking it up takes the loader's lock, which a thread that is being joined may hold.
__attribute__((constructor)) static void find_get_cpu_clock(void)
{
	get_cpu_clock = tk_symbol_next("pthread_getcpuclockid");
}

TK_HOOK_VERSIONS(int, pthread_join, TK_FIRST_GLIBC, "GLIBC_2.34", (pthread_t joined, void **result))
{
	struct tk_agent_thread *thread = tk_waits_thread();
	clockid_t clock = 0;
	bool lives = thread && get_cpu_clock && !get_cpu_clock(joined, &clock);
	struct tk_timed_wait wait;
	tk_wait_begin(
		&wait, lives ? thread : NULL, TK_REAL(pthread_join),
		(struct tk_waited){TK_WAITED_THREAD, .id = (uint64_t)tk_tid_of_cpu_clock(clock)});
	int error = TK_REAL(pthread_join)(joined, result);
	tk_wait_end(&wait, error ? TK_DID_NOT_SLEEP : TK_SHORTEST_SLEEP_NS);
	return error;
}

// Each of these gives 0 unless it was interrupted or refused.
#define SLEEP_HOOK(type, name, parameters, arguments)                  \
	TK_HOOK(type, name, parameters)                                \
	{                                                              \
		struct tk_timed_wait wait;                             \
		tk_wait_begin(&wait, tk_waits_thread(), TK_REAL(name), \
			      (struct tk_waited){TK_WAITED_TIMER});    \
		type result = TK_REAL(name) arguments;                 \
		tk_wait_note_error(&wait, result ? EINTR : ETIMEDOUT); \
		tk_wait_end(&wait, TK_SHORTEST_SLEEP_NS);              \
		return result;                                         \
	}

SLEEP_HOOK(int, nanosleep, (const struct timespec *length, struct timespec *left), (length, left))
SLEEP_HOOK(int, clock_nanosleep,
	   (clockid_t clock, int flags, const struct timespec *time, struct timespec *left),
	   (clock, flags, time, left))
SLEEP_HOOK(int, usleep, (useconds_t length_us), (length_us))
SLEEP_HOOK(unsigned, sleep, (unsigned length_s), (length_s))
