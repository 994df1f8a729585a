// The ptrace sampler's thread. It shares nothing with the recorder but its two lists, so a stopped
// thread never waits for the recorder.
#include "record/sources/ptrace/tracer.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "process/clock.h"
#include "process/cpu.h"
#include "process/seccomp.h"
#include "process/tasks.h"
#include "record/system/helper_thread.h"
#include "unwind/backoff.h"

// A thread that sleeps uninterruptibly stops only once it wakes.
enum {
	PATIENCE_AT_END_S = 2
};
#define DISMISSED (-1)

typedef TK_ARRAY(struct tk_traced_thread) thread_list;

struct space {
	pid_t pid;
	struct tk_address_space *space;
	bool wanted;
};

struct tk_tracer {
	pthread_t thread;
	bool has_thread;
	int64_t period_ns;
	struct sigaction child_action;
	struct tk_traces taken;     // The caller's.
	_Atomic pid_t awaited_main; // The main thread that it waits for, or 0, or DISMISSED.

	pthread_mutex_t lock; // Of these three.
	thread_list watched;
	struct tk_traces found;
	bool stopping;

	// The thread's.
	thread_list round;
	struct tk_binaries *binaries;
	TK_ARRAY(struct space) spaces;
	struct tk_remote_stack stack;
	uint64_t longest_walk_ns; // In this round.
	struct tk_backoff backoff;
};

static struct space *space_of(struct tk_tracer *tracer, pid_t pid)
{
	for (size_t i = 0; i < tracer->spaces.count; i++)
		if (tracer->spaces.items[i].pid == pid)
			return &tracer->spaces.items[i];
	TK_PUSH(tracer->spaces, {pid, tk_address_space_create(tracer->binaries, pid)});
	return &tracer->spaces.items[tracer->spaces.count - 1];
}

static void drop_unwanted_spaces(struct tk_tracer *tracer)
{
	size_t kept = 0;
	for (size_t i = 0; i < tracer->spaces.count; i++) {
		struct space space = tracer->spaces.items[i];
		if (space.wanted)
			tracer->spaces.items[kept++] = (struct space){space.pid, space.space};
		else
			tk_address_space_destroy(space.space);
	}
	tracer->spaces.count = kept;
}

struct tk_binaries *tk_tracer_binaries(const struct tk_tracer *tracer)
{
	return tracer->binaries;
}

static void deliver(struct tk_tracer *tracer, struct tk_traced_sample sample)
{
	pthread_mutex_lock(&tracer->lock);
	sample.first_frame = tracer->found.frame_keys.count;
	for (size_t i = 0; i < sample.frame_count; i++)
		TK_PUSH(tracer->found.frame_keys, tracer->stack.frames.items[i].frame_key);
	TK_PUSH(tracer->found.samples, sample);
	pthread_mutex_unlock(&tracer->lock);
}

// This leaves out the recorder's children, as long as this thread does not trace them.
static bool peek(idtype_t type, pid_t tid, siginfo_t *info, int flags)
{
	info->si_pid = 0;
	return !waitid(type, (id_t)tid, info, flags | WEXITED | WNOWAIT | __WALL | __WNOTHREAD);
}

// exec may change the thread's id, and the kernel would not end a wait for the old one.
static bool await_news(struct tk_traced_thread *thread, siginfo_t *info)
{
	while (peek(P_ALL, 0, info, 0)) {
		if (info->si_pid == thread->tid)
			return true;
		if (!peek(P_PID, thread->tid, info, WNOHANG) &&
		    !peek(P_PID, thread->tid = thread->pid, info, WNOHANG))
			break;
		if (info->si_pid)
			return true;
		// The news was of a child that the recorder has yet to collect.
		nanosleep(&(struct timespec){0, 50 * TK_US}, NULL);
	}
	return false;
}

// Waits for the thread to stop, and returns whether it did.
static bool await_stop(struct tk_tracer *tracer, struct tk_traced_thread *thread, siginfo_t *info)
{
	atomic_store(&tracer->awaited_main, thread->tid == thread->pid ? thread->pid : 0);
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	bool has_news = await_news(thread, info);
	if (atomic_exchange(&tracer->awaited_main, 0) == DISMISSED)
		pthread_exit(NULL);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	if (!has_news)
		return false;
	if (info->si_code == CLD_TRAPPED)
		return true;
	// Its parent learns of its end only after its tracer has, unless those are one process.
	struct tk_task task;
	if (thread->tid != thread->pid || !tk_task_read(thread->pid, thread->pid, &task) ||
	    task.parent != getpid())
		waitid(P_PID, (id_t)thread->tid, info, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
	return false;
}

// Fills in the sample from a stopped thread, and returns whether it was running.
static bool inspect(struct tk_tracer *tracer, const struct tk_schedstat *before,
		    struct tk_traced_sample *sample)
{
	pid_t tid = sample->thread.tid;
	struct tk_stopped_thread stopped;
	if (!tk_cpu_inspect_stop(tid, &stopped))
		return false;
	struct tk_schedstat now = tk_read_schedstat(tid);
	// It was only ready, having just woken, and its CPU time went elsewhere.
	if (stopped.waiting && now.turns != before->turns)
		return false;
	struct tk_remote_stack *stack = &tracer->stack;
	stack->frames.count = 0;
	uint64_t start_ns = (uint64_t)tk_monotonic_ns();
	if (stopped.native)
		tk_remote_stack_walk(stack, space_of(tracer, sample->thread.pid)->space, tid,
				     &stopped.regs);
	else
		TK_PUSH(stack->frames, {.frame_key = stopped.regs.pc});
	sample->time_ns = (uint64_t)tk_monotonic_ns();
	tracer->longest_walk_ns = TK_MAX(tracer->longest_walk_ns, sample->time_ns - start_ns);
	sample->cpu_ns = now.running_ns;
	sample->native = stopped.native;
	sample->whole = stopped.native && stack->whole;
	sample->findings = stopped.native ? stack->findings : (struct tk_runtime_findings){0};
	sample->frame_count = stack->frames.count;
	return true;
}

static bool is_running(struct tk_traced_thread thread)
{
	struct tk_task task;
	return tk_task_read(thread.pid, thread.tid, &task) && task.state == 'R' && !task.ending;
}

static void sample_thread(struct tk_tracer *tracer, struct tk_traced_thread thread,
			  int64_t since_ns)
{
	struct tk_traced_sample sample = {.thread = thread, .since_ns = since_ns};
	if (!is_running(thread))
		return;
	struct tk_schedstat before = tk_read_schedstat(thread.tid);
	// An interrupt can be lost in exec, so that stops the thread too.
	if (tk_optional_syscall(SYS_ptrace, (long)PTRACE_SEIZE, (long)thread.tid, NULL,
				(long)PTRACE_O_TRACEEXEC)) {
		sample.failure = errno;
		if (is_running(thread))
			deliver(tracer, sample);
		return;
	}
	// Seizing a thread that is in exec takes until that has given it the main thread's id.
	if (ptrace(PTRACE_INTERRUPT, thread.tid, NULL, NULL))
		ptrace(PTRACE_INTERRUPT, thread.pid, NULL, NULL);
	bool sampled = false;
	// Only SIGKILL ends a stop, and then the thread's end is still to be passed on.
	for (siginfo_t info; await_stop(tracer, &sample.thread, &info);) {
		int event = info.si_status >> 8;
		sampled = event != PTRACE_EVENT_EXEC && inspect(tracer, &before, &sample);
		// The kernel takes no request under a changed id until this stop is collected.
		if (event == PTRACE_EVENT_EXEC)
			waitid(P_PID, (id_t)thread.pid, &info,
			       WSTOPPED | WNOHANG | __WALL | __WNOTHREAD);
		// It may have stopped for a signal of its own first.
		long signal = event ? 0 : info.si_status;
		if (!ptrace(PTRACE_DETACH, sample.thread.tid, NULL, signal))
			break;
	}
	if (sampled)
		deliver(tracer, sample);
}

static bool begin_round(struct tk_tracer *tracer)
{
	pthread_mutex_lock(&tracer->lock);
	tracer->round.count = 0;
	for (size_t i = 0; i < tracer->watched.count; i++)
		TK_PUSH(tracer->round, tracer->watched.items[i]);
	bool stopping = tracer->stopping;
	pthread_mutex_unlock(&tracer->lock);
	return !stopping;
}

// However long the round took, the program is left alone for a while.
static void rest_after_round(struct tk_tracer *tracer, int64_t start_ns)
{
	int64_t now_ns = tk_monotonic_ns();
	if (tracer->longest_walk_ns)
		tk_backoff_after_walk(&tracer->backoff, tracer->longest_walk_ns, (uint64_t)now_ns);
	tracer->longest_walk_ns = 0;
	int64_t until_ns = TK_MAX(start_ns + tracer->period_ns, (int64_t)tracer->backoff.until_ns);
	int64_t rest_ns = TK_MAX(until_ns - now_ns, tracer->period_ns / 2);
	nanosleep(&(struct timespec){rest_ns / TK_SECOND, rest_ns % TK_SECOND}, NULL);
}

static void *trace(void *argument)
{
	struct tk_tracer *tracer = argument;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	for (int64_t last_ns = tk_monotonic_ns(); begin_round(tracer);) {
		int64_t start_ns = tk_monotonic_ns();
		for (size_t i = 0; i < tracer->round.count; i++) {
			struct tk_traced_thread thread = tracer->round.items[i];
			if (!i || thread.pid != tracer->round.items[i - 1].pid)
				space_of(tracer, thread.pid)->wanted = true;
			sample_thread(tracer, thread, start_ns - last_ns);
		}
		drop_unwanted_spaces(tracer);
		last_ns = start_ns;
		rest_after_round(tracer, start_ns);
	}
	return NULL;
}

static void release_traces(struct tk_traces *traces)
{
	free(traces->samples.items);
	free(traces->frame_keys.items);
}

static void release(struct tk_tracer *tracer)
{
	sigaction(SIGCHLD, &tracer->child_action, NULL);
	for (size_t i = 0; i < tracer->spaces.count; i++)
		tk_address_space_destroy(tracer->spaces.items[i].space);
	release_traces(&tracer->found);
	release_traces(&tracer->taken);
	tk_remote_stack_release(&tracer->stack);
	tk_binaries_destroy(tracer->binaries);
	pthread_mutex_destroy(&tracer->lock);
	free(tracer->spaces.items);
	free(tracer->watched.items);
	free(tracer->round.items);
	free(tracer);
}

static bool start_thread(struct tk_tracer *tracer)
{
	atomic_store(&tracer->awaited_main, 0);
	tracer->has_thread = tk_helper_thread_start("tokay-tracer", trace, tracer, &tracer->thread);
	return tracer->has_thread;
}

// A main thread that exits as it is seized gives no news while its process lives, and cannot be
// detached. The kernel lets go of it when its tracer ends.
static void replace_stuck_thread(struct tk_tracer *tracer)
{
	pid_t pid = atomic_load(&tracer->awaited_main);
	struct tk_task task;
	if (pid && tk_task_read(pid, pid, &task) && task.state == 'Z' &&
	    atomic_compare_exchange_strong(&tracer->awaited_main, &pid, DISMISSED)) {
		pthread_cancel(tracer->thread);
		pthread_join(tracer->thread, NULL);
		tracer->has_thread = false;
	}
	if (!tracer->has_thread)
		start_thread(tracer);
}

bool tk_tracer_can_stop_threads(void)
{
	pid_t pid = fork();
	if (!pid)
		for (;;)
			pause();
	if (pid < 0)
		return true;
	// A refusal is told for each process, when it is tried.
	siginfo_t info = {0};
	bool works = tk_optional_syscall(SYS_ptrace, (long)PTRACE_SEIZE, (long)pid, NULL, NULL) ||
		     (!ptrace(PTRACE_INTERRUPT, pid, NULL, NULL) && peek(P_PID, pid, &info, 0) &&
		      info.si_code == CLD_TRAPPED);
	kill(pid, SIGKILL);
	for (int status; waitpid(pid, &status, 0) == pid && WIFSTOPPED(status);)
		continue;
	return works;
}

struct tk_tracer *tk_tracer_create(int64_t period_ns)
{
	struct tk_tracer *tracer = TK_NEW(struct tk_tracer, 1);
	tracer->period_ns = period_ns;
	tracer->binaries = tk_binaries_create();
	pthread_mutex_init(&tracer->lock, NULL);
	// Otherwise every sample would wake the recorder.
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP},
		  &tracer->child_action);
	if (start_thread(tracer))
		return tracer;
	release(tracer);
	return NULL;
}

void tk_tracer_destroy(struct tk_tracer *tracer)
{
	if (!tracer)
		return;
	pthread_mutex_lock(&tracer->lock);
	tracer->stopping = true;
	pthread_mutex_unlock(&tracer->lock);
	// When the thread ends, the kernel lets go of whatever it traces.
	struct timespec deadline;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += PATIENCE_AT_END_S;
	if (tracer->has_thread && pthread_timedjoin_np(tracer->thread, NULL, &deadline)) {
		pthread_cancel(tracer->thread);
		pthread_join(tracer->thread, NULL);
	}
	release(tracer);
}

void tk_tracer_watch(struct tk_tracer *tracer, const struct tk_traced_thread *threads, size_t count)
{
	replace_stuck_thread(tracer);
	pthread_mutex_lock(&tracer->lock);
	tracer->watched.count = 0;
	for (size_t i = 0; i < count; i++)
		TK_PUSH(tracer->watched, threads[i]);
	pthread_mutex_unlock(&tracer->lock);
}

const struct tk_traces *tk_tracer_take(struct tk_tracer *tracer)
{
	struct tk_traces spare = tracer->taken;
	spare.samples.count = spare.frame_keys.count = 0;
	pthread_mutex_lock(&tracer->lock);
	tracer->taken = tracer->found;
	tracer->found = spare;
	pthread_mutex_unlock(&tracer->lock);
	return &tracer->taken;
}
