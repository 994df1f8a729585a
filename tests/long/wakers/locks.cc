// Waits in wait_NAME for each kind of lock, until another thread gets to the end of hold_NAME.
#include <atomic>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "support/work.h"

namespace store
{
std::mutex mutex, guard;
std::shared_mutex table;
std::condition_variable changed;
std::promise<void> promise;
std::atomic<int> flag;
bool is_set;
} // namespace store
using namespace store;

static void rest(std::latch &held)
{
	held.count_down();
	std::this_thread::sleep_for(std::chrono::milliseconds(300));
}

#define CASE(name, waits, holds)                            \
	extern "C" FRAME void wait_##name()                 \
	{                                                   \
		waits;                                      \
		STAY;                                       \
	}                                                   \
	extern "C" FRAME void hold_##name(std::latch &held) \
	{                                                   \
		{                                           \
			holds;                              \
		}                                           \
		STAY;                                       \
	}

CASE(mutex, std::lock_guard lock(mutex), std::lock_guard lock(mutex); rest(held))
CASE(rwlock, std::shared_lock lock(table), std::unique_lock lock(table); rest(held))
CASE(condvar, std::unique_lock lock(guard); changed.wait(lock, [] { return is_set; }), rest(held);
     guard.lock(); is_set = true; guard.unlock(); changed.notify_one())
CASE(future, promise.get_future().wait(), rest(held); promise.set_value())
CASE(atomic, flag.wait(0), rest(held); flag = 1; flag.notify_one())

static void run(void (*wait)(), void (*hold)(std::latch &))
{
	std::latch held(1);
	std::jthread holder(hold, std::ref(held));
	held.wait();
	wait();
}

int main()
{
	run(wait_mutex, hold_mutex);
	run(wait_rwlock, hold_rwlock);
	run(wait_condvar, hold_condvar);
	run(wait_future, hold_future);
	run(wait_atomic, hold_atomic);
}
