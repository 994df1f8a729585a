// The tables of known loops and pools.
#include "profile/known_waits.h"

#include "base/glob.h"

// Names are globs, of mangled names. Distributions strip their libraries, so a rule counts frames
// up to a function that is exported, or asks only that no other code is on the way.

struct known_loop {
	const char *function;
	const char *wait;
	unsigned within; // Calls from the function to the wait, all in the function's library.
};

static const struct known_loop loops[] = {
	{"g_main_loop_run", "*poll*", 3},
	{"g_main_context_iteration", "*poll*", 3},
	{"g_main_context_iterate*", "*poll*", 2},
	{"event_base_loop", "*poll*", 2},
	{"uv_run", "*epoll*", 2},
	{"uv__io_poll", "*epoll*", 1},
	{"uv__io_poll", "syscall", 1},
	{"uv_run", "syscall", 2},
};

// A wait anywhere below one of these is for a job.
static const char *const job_waits[] = {
	// rayon_core::sleep::Sleep::sleep, in Rust's two manglings.
	"_ZN10rayon_core5sleep5Sleep5sleep*",
	"_R*10rayon_core5sleep*5Sleep5sleep*",
	"g_thread_pool_wait_for_new_*",
	// node::TaskQueue::BlockingPop, and the thread that waits for a debugger to be asked for.
	"_ZN4node9TaskQueue*11BlockingPop*",
	"_ZN4node9inspector*17StartIoThreadMain*",
	"java.util.concurrent.ThreadPoolExecutor.getTask",
	"java.util.concurrent.ForkJoinPool.awaitWork",
	"java.lang.ref.Reference.waitForReferencePendingList",
	"java.lang.ref.*ReferenceQueue.remove",
	"sun.nio.ch.*SelectorImpl.doSelect",
	"io.netty.channel.epoll.Native.epollWait*",
	"kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.park",
	"org.eclipse.jetty.util.thread.QueuedThreadPool$Runner.idleJobPoll",
};

// HotSpot's own threads wait for work in these, or in one of its locks that these call directly.
static const char *const vm_services[] = {
	"_ZN12CompileQueue3getE*",
	"_ZN8VMThread18wait_for_operationEv",
	"_ZN10GangWorker4loopEv",
	"_ZN12WorkerThread3runEv",
	"_ZN*Thread11run_serviceEv",
	"_ZN*G1*Thread*wait_for_*",
	"_ZN*Thread*_thread_entryE*",
	"_ZN15G1ServiceThread23sleep_before_next_cycleEv",
	"_ZN14NMethodSweeper12sweeper_loopEv",
	"_ZNK13WatcherThread5sleepEv",
	"_ZN2os11signal_waitEv",
};

static const char *const vm_locks[] = {
	"_ZN7Monitor*wait*",
	"_ZN*15PlatformMonitor4waitE*",
	"_ZN14PosixSemaphore4waitEv",
};

// A wait is also for a job in a thread, not the main one, that has nothing on its stack but the
// library and libc, and, unless `function` is NULL, that function.
struct known_pool {
	const char *library;
	const char *function;
};

static const struct known_pool pools[] = {
	{"libgomp*"},
	{"libomp*"},
	{"libiomp*"},
	{"libtbb*"},
	{"libglib-2*", "g_cond_wait*"},
	{"libuv*", "uv_cond_wait"},
	{"node", "uv_cond_wait"},
};

enum {
	// No known wait lies further below the function that marks it.
	NEAR_FRAMES = 24,
};

static const char *function_of(const struct tk_profile *profile, tk_stack_id stack)
{
	return tk_string(profile, tk_func(profile, tk_stack_frame(profile, stack)->func)->name);
}

static const char *library_of(const struct tk_profile *profile, tk_stack_id stack)
{
	tk_library_id library = tk_stack_frame(profile, stack)->library;
	return library.i == TK_NONE ? "" : tk_string(profile, tk_library(profile, library)->name);
}

static bool is_label(const struct tk_profile *profile, tk_stack_id stack)
{
	return tk_func(profile, tk_stack_frame(profile, stack)->func)->flags & TK_FUNC_LABEL;
}

static bool is_libc(const char *library)
{
	return tk_glob_matches("libc.so*", library) || tk_glob_matches("libpthread*", library);
}

#define FOR_EACH_CALLER(profile, stack, wait)                \
	for (tk_stack_id stack = (wait); stack.i != TK_NONE; \
	     stack = (profile)->stacks.parent[stack.i])

enum tk_loop_relation tk_known_loop(const struct tk_profile *profile, tk_stack_id wait)
{
	const char *called = "", *caller_library = NULL;
	bool one_library = true;
	unsigned calls = 0;
	enum tk_loop_relation relation = TK_LOOP_UNKNOWN;
	FOR_EACH_CALLER(profile, stack, wait)
	{
		const char *function = function_of(profile, stack);
		const char *library = library_of(profile, stack);
		if (is_label(profile, stack))
			continue;
		if (!caller_library && is_libc(library)) {
			called = function;
			calls = 1;
			continue;
		}
		caller_library = caller_library ? caller_library : library;
		one_library &= !strcmp(library, caller_library);
		for (const struct known_loop *loop = loops; loop < loops + TK_COUNT(loops);
		     loop++) {
			if (!tk_glob_matches(loop->function, function))
				continue;
			if (one_library && calls <= loop->within &&
			    tk_glob_matches(loop->wait, called))
				return TK_LOOP_OWN_WAIT;
			relation = TK_LOOP_HANDLER;
		}
		if (relation)
			break;
		calls += !tk_stack_frame(profile, stack)->inline_depth;
	}
	return relation;
}

static bool is_only_in(const struct tk_profile *profile, tk_stack_id wait,
		       const struct known_pool *pool)
{
	bool in_library = false, in_function = !pool->function;
	unsigned frames = 0;
	const char *library = "";
	FOR_EACH_CALLER(profile, stack, wait)
	{
		library = library_of(profile, stack);
		if (++frames > NEAR_FRAMES)
			return false;
		if (is_label(profile, stack) || is_libc(library))
			continue;
		if (!tk_glob_matches(pool->library, library))
			return false;
		in_library = true;
		in_function =
			in_function || tk_glob_matches(pool->function, function_of(profile, stack));
	}
	return in_library && in_function && is_libc(library);
}

static bool is_any(const char *const *globs, size_t count, const char *function)
{
	for (size_t i = 0; i < count; i++)
		if (tk_glob_matches(globs[i], function))
			return true;
	return false;
}

static bool is_vm_service_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	FOR_EACH_CALLER(profile, stack, wait)
	{
		const char *function = function_of(profile, stack);
		if (!is_libc(library_of(profile, stack)) &&
		    !is_any(vm_locks, TK_COUNT(vm_locks), function))
			return is_any(vm_services, TK_COUNT(vm_services), function);
	}
	return false;
}

bool tk_is_pool_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	unsigned frames = 0;
	FOR_EACH_CALLER(profile, stack, wait)
	{
		if (is_any(job_waits, TK_COUNT(job_waits), function_of(profile, stack)))
			return true;
		if (++frames == NEAR_FRAMES)
			break;
	}
	for (size_t i = 0; i < TK_COUNT(pools); i++)
		if (is_only_in(profile, wait, &pools[i]))
			return true;
	return is_vm_service_wait(profile, wait);
}
