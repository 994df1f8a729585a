// Recognises the waits of well-known event loops, schedulers and thread pools by their stacks.
#include "profile/known_waits.h"

#include <ctype.h>
#include <strings.h>

#include "base/glob.h"

// The names are globs, and match mangled names. Distributions strip their libraries, so a rule can
// rely only on exported functions. It then limits the number of frames between that function and
// the wait, or the libraries that they may be in.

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
	{"CFRunLoopRunSpecific", "*poll*", 3},
	{"uv_run", "*epoll*", 2},
	{"uv__io_poll", "*epoll*", 1},
	{"uv__io_poll", "syscall", 1},
	{"uv_run", "syscall", 2},
};

// Build tools poll for their commands to end. They are blocked there, and have no turns.
static const char *const build_tools[] = {"make", "gmake", "ninja"};

// These run a loop of their own until one command has ended, while the program's loop stands still.
static const char *const synchronous_calls[] = {"_ZN4node17SyncProcessRunner*", "spawnSync"};

// A wait anywhere below one of these is a scheduler's, between two turns. The globs for Rust fit
// both of its manglings.
static const char *const scheduler_waits[] = {
	"_*5tokio7runtime*6Parker4park*",
	"_*5tokio7runtime*7Context4park*",
	"_*5tokio7runtime*7Context1?park_*",
	"_*5tokio7runtime2io*6Driver4turn*",
};

// A wait anywhere below one of these is for a job.
static const char *const job_waits[] = {
	// rayon_core::sleep::Sleep::sleep, in Rust's two manglings.
	"_ZN10rayon_core5sleep5Sleep5sleep*",
	"_R*10rayon_core5sleep*5Sleep5sleep*",
	"g_thread_pool_wait_for_new_*",
	// node::TaskQueue::BlockingPop, and the thread that waits for the signal that starts the
	// inspector.
	"_ZN4node9TaskQueue*11BlockingPop*",
	"_ZN4node9inspector*17StartIoThreadMain*",
	"runtime.findRunnable",
	"runtime.findrunnable",
	"runtime.startlockedm",
	"runtime.exitsyscall0",
	"runtime.sysmon",
	"runtime.templateThread",
	"os/signal.signal_recv",
	"java.util.concurrent.ThreadPoolExecutor.getTask",
	"org.apache.tomcat.util.threads.ThreadPoolExecutor.getTask",
	"java.util.concurrent.ForkJoinPool.awaitWork",
	"java.lang.ref.Reference.waitForReferencePendingList",
	"java.lang.ref.*ReferenceQueue.remove",
	"sun.nio.ch.*SelectorImpl.doSelect",
	"io.netty.channel.epoll.Native.epollWait*",
	"kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.park",
	"org.eclipse.jetty.util.thread.QueuedThreadPool$Runner.idleJobPoll",
};

// These wait for a job, and also run it. So a wait is for a job only if nothing but libc and
// `wait_helpers` lies between one of them and the wait.
static const char *const worker_loops[] = {
	"_ZN4node*20PlatformWorkerThread*",
	"_*5tokio7runtime8blocking4pool*5Inner3run*",
	"_*5tokio7runtime7runtime*7Runtime*8block_on*",
	// HotSpot's own threads.
	"_Z19wait_init_completedv",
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

static const char *const wait_helpers[] = {
	"uv_cond_wait",
	"_*3std3sys*futex*",
	"_*3std4sync*7Condvar*",
	"_*parking_lot*",
	"_*5tokio7runtime4park*",
	"_*5tokio7runtime*11MultiThread*8block_on*",
	"_*5tokio7runtime7context*8block_on*",
	"_*3std6thread5local*LocalKey*with*",
	"_ZN7Monitor*wait*",
	"_ZN*15PlatformMonitor4waitE*",
	"_ZN14PosixSemaphore4waitEv",
};

// A wait is also for a job if the thread is not the main one, and its stack has only frames of
// `library` and libc. Unless `function` is NULL, that function must be among them.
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

// The same for Python and Java: the worker's function, and the one that it calls to wait. NULL
// stands for native code.
struct managed_worker {
	const char *function;
	const char *file;
	const char *callee;
};

static const struct managed_worker managed_workers[] = {
	{"_worker", "*/concurrent/futures/thread.py"},
	{"_process_worker", "*/concurrent/futures/process.py", "Queue.get"},
	{"_ExecutorManagerThread.run", "*/concurrent/futures/process.py",
	 "*.wait_result_broken_or_wakeup"},
	{"Queue._feed", "*/multiprocessing/queues.py", "Condition.wait"},
	{"worker", "*/multiprocessing/pool.py", "SimpleQueue.get"},
	{"java.util.TimerThread.mainLoop", "*", "java.lang.Object.wait"},
	{"java.util.concurrent.DelayScheduler.loop", "*", "*.park*"},
};

enum {
	// The most frames that lie between a known function and its wait.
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

bool tk_is_in_libc(const struct tk_profile *profile, tk_stack_id stack)
{
	return is_libc(library_of(profile, stack));
}

bool tk_lacks_stack(const struct tk_profile *profile, tk_stack_id stack)
{
	return stack.i == TK_NONE ||
	       tk_func(profile, tk_stack_frame(profile, stack)->func)->flags & TK_FUNC_SYNTHETIC;
}

static bool is_any(const char *const *globs, size_t count, const char *function)
{
	for (size_t i = 0; i < count; i++)
		if (tk_glob_matches(globs[i], function))
			return true;
	return false;
}

#define FOR_EACH_CALLER(profile, stack, wait)                \
	for (tk_stack_id stack = (wait); stack.i != TK_NONE; \
	     stack = (profile)->stacks.parent[stack.i])

static bool is_near_any(const struct tk_profile *profile, tk_stack_id wait,
			const char *const *globs, size_t count)
{
	unsigned frames = 0;
	FOR_EACH_CALLER(profile, stack, wait)
	{
		if (is_any(globs, count, function_of(profile, stack)))
			return true;
		if (++frames == NEAR_FRAMES)
			break;
	}
	return false;
}

bool tk_is_scheduler_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	return is_near_any(profile, wait, scheduler_waits, TK_COUNT(scheduler_waits));
}

bool tk_is_lock_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	static const char *const locks[] = {"pthread_mutex_lock", "pthread_rwlock_??lock"};
	return is_near_any(profile, wait, locks, TK_COUNT(locks));
}

bool tk_is_condition_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	static const char *const waits[] = {"*pthread_cond_*wait*", "g_cond_wait*",
					    "_*Condvar*wait*"};
	static const char *const runtimes[] = {"libjvm*", "libpython*", "python*", "libnode*",
					       "node",    "libruby*",   "libv8*"};
	if (!is_near_any(profile, wait, waits, TK_COUNT(waits)))
		return false;
	FOR_EACH_CALLER(profile, stack, wait)
	{
		if (tk_func(profile, tk_stack_frame(profile, stack)->func)->flags &
			    TK_FUNC_MANAGED ||
		    is_any(runtimes, TK_COUNT(runtimes), library_of(profile, stack)))
			return false;
	}
	return true;
}

bool tk_is_in_wait_library(const struct tk_profile *profile, tk_stack_id stack)
{
	static const char *const libraries[] = {"libstdc++*", "libc++*", "libtokay-agent*"};
	static const char *const functions[] = {
		"_ZNSt*condition_variable*",
		"_ZNSt*__condvar*",
		"__gthread_cond_*",
		"g_cond_wait*",
		"uv_cond_*wait",
		"_*3std3sys*",
		"_*Condvar*wait*",
		"_*parking_lot*",
	};
	return tk_is_in_libc(profile, stack) ||
	       is_any(libraries, TK_COUNT(libraries), library_of(profile, stack)) ||
	       is_any(functions, TK_COUNT(functions), function_of(profile, stack));
}

// A word of a name starts at a capital, or after anything that is not a letter.
static bool has_word(const char *name, const char *word)
{
	size_t length = strlen(word);
	for (const char *at = name; *at; at++)
		if (!strncasecmp(at, word, length) && !islower((uint8_t)at[length]) &&
		    (at == name || !isalpha((uint8_t)at[-1]) || isupper((uint8_t)*at)))
			return true;
	return false;
}

bool tk_is_named_for_other_wait(const struct tk_profile *profile, tk_stack_id stack)
{
	static const char *const words[] = {
		"push",       "put",      "send",    "enqueue", "submit",  "future", "result",
		"reply",      "join",     "flush",   "drain",   "barrier", "latch",  "lock",
		"completion", "response", "acquire", "done",    "room",    "space",  "full",
	};
	const char *name = function_of(profile, stack);
	for (size_t i = 0; i < TK_COUNT(words) && !tk_is_in_wait_library(profile, stack); i++)
		if (has_word(name, words[i]))
			return true;
	return false;
}

bool tk_is_go_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	static const char *const netpoll[] = {"runtime.netpoll"};
	return is_near_any(profile, wait, netpoll, TK_COUNT(netpoll));
}

bool tk_is_scheduler_thread(const struct tk_profile *profile, const struct tk_thread *thread)
{
	static const char *const names[] = {"tokio-runtime-w*", "tokio-rt-worker"};
	return is_any(names, TK_COUNT(names), tk_string(profile, thread->name));
}

// Rust makes its futex calls through libc's syscall().
bool tk_is_nameless_futex_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	tk_stack_id caller = profile->stacks.parent[wait.i];
	return caller.i != TK_NONE && !strcmp(function_of(profile, wait), "syscall") &&
	       tk_func(profile, tk_stack_frame(profile, caller)->func)->flags & TK_FUNC_UNNAMED;
}

enum tk_loop_relation tk_known_loop(const struct tk_profile *profile, tk_stack_id wait)
{
	if (tk_is_scheduler_wait(profile, wait))
		return TK_LOOP_OWN_WAIT;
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
		if (!caller_library && (is_any(build_tools, TK_COUNT(build_tools), library) ||
					!strcmp(function, "jobserver_acquire")))
			return TK_LOOP_NEVER;
		caller_library = caller_library ? caller_library : library;
		one_library &= !strcmp(library, caller_library);
		for (const struct known_loop *loop = loops; loop < loops + TK_COUNT(loops);
		     loop++) {
			if (!tk_glob_matches(loop->function, function))
				continue;
			if (one_library && calls <= loop->within &&
			    tk_glob_matches(loop->wait, called))
				return is_near_any(profile, wait, synchronous_calls,
						   TK_COUNT(synchronous_calls))
					       ? TK_LOOP_NEVER
					       : TK_LOOP_OWN_WAIT;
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

static bool is_worker_loop_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	FOR_EACH_CALLER(profile, stack, wait)
	{
		const char *function = function_of(profile, stack);
		if (is_any(worker_loops, TK_COUNT(worker_loops), function))
			return true;
		// A helper that was inlined may have only its short name.
		if (!tk_is_in_libc(profile, stack) &&
		    !tk_stack_frame(profile, stack)->inline_depth &&
		    !is_any(wait_helpers, TK_COUNT(wait_helpers), function))
			break;
	}
	return false;
}

static bool is_managed_worker(const struct tk_profile *profile, const struct tk_func *func,
			      const char *callee)
{
	for (size_t i = 0; i < TK_COUNT(managed_workers); i++) {
		const struct managed_worker *worker = &managed_workers[i];
		if (!strcmp(worker->function, tk_string(profile, func->name)) &&
		    tk_glob_matches(worker->file, tk_string(profile, func->file)) &&
		    (worker->callee ? callee && tk_glob_matches(worker->callee, callee) : !callee))
			return true;
	}
	return false;
}

// Where Python's own functions are not in the stacks, a thread other than the main one that waits
// in SimpleQueue.get is taken for an executor's.
static bool is_managed_worker_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	const char *callee = NULL;
	bool in_queue = false, on_condition = false, root_in_libc = false;
	FOR_EACH_CALLER(profile, stack, wait)
	{
		const struct tk_func *func = tk_func(profile, tk_stack_frame(profile, stack)->func);
		const char *function = tk_string(profile, func->name);
		// Python waits for its interpreter lock on a condition variable.
		if (on_condition && tk_glob_matches("*Py*Eval_*", function))
			return false;
		on_condition |= !callee && !strcmp(function, "pthread_cond_timedwait");
		in_queue |= tk_glob_matches("_queue.*", library_of(profile, stack)) ||
			    tk_glob_matches("_queue_SimpleQueue_get*", function);
		root_in_libc = tk_is_in_libc(profile, stack);
		if (!(func->flags & TK_FUNC_MANAGED))
			continue;
		if (is_managed_worker(profile, func, callee))
			return true;
		callee = function;
	}
	return in_queue && !callee && root_in_libc;
}

bool tk_is_pool_wait(const struct tk_profile *profile, tk_stack_id wait)
{
	for (size_t i = 0; i < TK_COUNT(pools); i++)
		if (is_only_in(profile, wait, &pools[i]))
			return true;
	return is_near_any(profile, wait, job_waits, TK_COUNT(job_waits)) ||
	       is_worker_loop_wait(profile, wait) || is_managed_worker_wait(profile, wait);
}
