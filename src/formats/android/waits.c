// The functions in which Android's threads wait.
#include "formats/android/waits.h"

#include "base/glob.h"
#include "profile/known_waits.h"

enum {
	// Kernel and ART frames may lie between a wait and the function that explains it.
	NEAR_FRAMES = 32,
};

static const char *const waiting_methods[] = {
	"android.os.MessageQueue.nativePollOnce",
	"java.lang.Object.wait",
	"libcore.io.Linux.poll",
	"java.lang.Thread.sleep*",
	"java.lang.Thread.parkFor$",
	"java.util.concurrent.locks.LockSupport.park*",
	"sun.misc.Unsafe.park",
	"jdk.internal.misc.Unsafe.park",
};

// The innermost frame that fits one of these decides. A Looper and a Binder thread run their
// handlers from inside the function that waits, so a wait in a handler must not count as idle.
// Nor does one below any Java method but those above.
static const struct {
	const char *function;
	enum tk_state state;
} deciding_frames[] = {
	{"android.os.MessageQueue.nativePollOnce", TK_IDLE},
	{"android::Looper::pollInner*", TK_IDLE},
	{"android::Looper::pollOnce*", TK_IDLE},
	{"*::handleEvent(*", TK_BLOCKED},
	{"*::handleMessage(*", TK_BLOCKED},
	{"android::IPCThreadState::getAndExecuteCommand*", TK_IDLE},
	{"android::IPCThreadState::joinThreadPool*", TK_IDLE},
	{"android::IPCThreadState::executeCommand*", TK_BLOCKED},
	{"android::AsyncWorker::run*", TK_IDLE},
	{"kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.run*", TK_IDLE},
	{"kotlinx.coroutines.DefaultExecutor.run", TK_IDLE},
	{"java.util.TimerThread.mainLoop", TK_IDLE},
	{"art::*ThreadPool::GetTask*", TK_IDLE},
	{"art::gc::TaskProcessor::GetTask*", TK_IDLE},
	{"art::SignalCatcher::WaitForSignal*", TK_IDLE},
	{"java.lang.Daemons$FinalizerWatchdogDaemon.sleep*", TK_IDLE},
	{"java.lang.Daemons$ReferenceQueueDaemon.run*", TK_IDLE},
};

void tk_android_waits_release(struct tk_android_waits *waits)
{
	tk_map_release(&waits->state_by_stack);
	tk_map_release(&waits->role_by_func);
}

bool tk_android_method_waits(const char *name)
{
	for (size_t i = 0; i < TK_COUNT(waiting_methods); i++)
		if (tk_glob_matches(waiting_methods[i], name))
			return true;
	return false;
}

// What a frame in the function says of a wait below it.
enum role {
	ROLE_NONE,
	ROLE_WAITING_METHOD,
	ROLE_OTHER_METHOD,
	ROLE_IDLE,
	ROLE_BLOCKED,
};

static enum role find_role(const struct tk_profile *profile, const struct tk_func *func)
{
	const char *name = tk_string(profile, func->name);
	for (size_t i = 0; i < TK_COUNT(deciding_frames); i++)
		if (tk_glob_matches(deciding_frames[i].function, name))
			return deciding_frames[i].state == TK_IDLE ? ROLE_IDLE : ROLE_BLOCKED;
	if (!(func->flags & TK_FUNC_MANAGED))
		return ROLE_NONE;
	return tk_android_method_waits(name) ? ROLE_WAITING_METHOD : ROLE_OTHER_METHOD;
}

static enum tk_state find_state(struct tk_android_waits *waits, const struct tk_profile *profile,
				tk_stack_id wait)
{
	tk_stack_id stack = wait;
	for (int i = 0; i < NEAR_FRAMES && stack.i != TK_NONE; i++) {
		tk_func_id func = tk_stack_frame(profile, stack)->func;
		uint32_t *role = tk_map_slot(&waits->role_by_func, func.i);
		if (*role == TK_NONE)
			*role = find_role(profile, tk_func(profile, func));
		if (*role == ROLE_IDLE)
			return TK_IDLE;
		// A thread that stops in the middle of an ordinary method has not asked to wait.
		if (*role == ROLE_OTHER_METHOD && !i)
			return TK_BLOCKED;
		if (*role == ROLE_BLOCKED || *role == ROLE_OTHER_METHOD)
			break;
		stack = profile->stacks.parent[stack.i];
	}
	return tk_is_pool_wait(profile, wait) ? TK_IDLE : TK_BLOCKED;
}

enum tk_state tk_android_wait_state(struct tk_android_waits *waits,
				    const struct tk_profile *profile, tk_stack_id stack)
{
	uint32_t *state = tk_map_slot(&waits->state_by_stack, stack.i);
	if (*state == TK_NONE)
		*state = find_state(waits, profile, stack);
	return (enum tk_state)(*state);
}
