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
}

bool tk_android_method_waits(const char *name)
{
	for (size_t i = 0; i < TK_COUNT(waiting_methods); i++)
		if (tk_glob_matches(waiting_methods[i], name))
			return true;
	return false;
}

static enum tk_state find_state(const struct tk_profile *profile, tk_stack_id wait)
{
	bool below_java = false;
	tk_stack_id stack = wait;
	for (int i = 0; i < NEAR_FRAMES && stack.i != TK_NONE; i++) {
		const struct tk_func *func = tk_func(profile, tk_stack_frame(profile, stack)->func);
		for (size_t k = 0; k < TK_COUNT(deciding_frames); k++)
			if (tk_glob_matches(deciding_frames[k].function,
					    tk_string(profile, func->name)))
				return below_java ? TK_BLOCKED : deciding_frames[k].state;
		below_java |= func->flags & TK_FUNC_MANAGED &&
			      !tk_android_method_waits(tk_string(profile, func->name));
		stack = profile->stacks.parent[stack.i];
	}
	return TK_BLOCKED;
}

enum tk_state tk_android_wait_state(struct tk_android_waits *waits,
				    const struct tk_profile *profile, tk_stack_id stack)
{
	uint32_t *state = tk_map_slot(&waits->state_by_stack, stack.i);
	if (*state == TK_NONE)
		*state = tk_is_pool_wait(profile, stack) ? TK_IDLE : find_state(profile, stack);
	return (enum tk_state)(*state);
}
