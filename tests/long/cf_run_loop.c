// Runs Apple's open-source CFRunLoop, from Swift's Foundation: cf_run_loop observed|plain
//
// A timer fires every 20 ms. One turn works for 120 ms, and one sleeps for 150 ms. A third works
// for 70 ms, runs a nested loop for 300 ms, and works for 80 ms more. With "observed", two
// observers tell tokay when the loop waits. It prints the start and end of each long "turn" as Unix
// times.
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>
#include <tokay.h>
#include <unistd.h>

#include "support/work.h"

enum {
	BEFORE_WAITING = 1 << 5,
	AFTER_WAITING = 1 << 6,
};

static void *foundation;
static void *mode;

// CoreFoundation's headers come only with Swift's compiler.
#define CF(result, name, ...) ((result(*)(__VA_ARGS__))symbol(#name))

static void *symbol(const char *name)
{
	void *found = dlsym(foundation, name);
	REQUIRE(found);
	return found;
}

#define LONG_TURN(...)                                                      \
	do {                                                                \
		double start_ms = clock_ms(CLOCK_REALTIME);                 \
		__VA_ARGS__;                                                \
		printf("turn %f %f\n", start_ms, clock_ms(CLOCK_REALTIME)); \
	} while (0)

static void run_for(double seconds)
{
	CF(int, CFRunLoopRunInMode, void *, double, bool)(mode, seconds, false);
}

FRAME static void lay_out(void)
{
	LONG_TURN(spin(120));
}

FRAME static void load_file(void)
{
	LONG_TURN(usleep(150 * 1000));
}

FRAME static void show_dialog(void)
{
	LONG_TURN(spin(70));
	run_for(0.3);
	LONG_TURN(spin(80));
}

static void tick(void *timer, void *info)
{
	static int turns;
	turns++;
	if (turns == 8)
		lay_out();
	else if (turns == 14)
		load_file();
	else if (turns == 20)
		show_dialog();
	else if (turns == 28)
		CF(void, CFRunLoopStop, void *)(CF(void *, CFRunLoopGetCurrent, void)());
	STAY;
}

static void observe(void *observer, unsigned long activity, void *info)
{
	if (activity == BEFORE_WAITING)
		tokay_idle_begin();
	else
		tokay_idle_end();
}

int main(int argc, char **argv)
{
	foundation = dlopen("libFoundation.so", RTLD_NOW);
	if (!foundation)
		fprintf(stderr, "%s\n", dlerror());
	REQUIRE(foundation && argc == 2);
	mode = *(void **)symbol("kCFRunLoopDefaultMode");
	void *loop = CF(void *, CFRunLoopGetCurrent, void)();
	void *timer = CF(void *, CFRunLoopTimerCreate, void *, double, double, unsigned long, long,
			 void *, void *)(NULL, CF(double, CFAbsoluteTimeGetCurrent, void)(), 0.02,
					 0, 0, tick, NULL);
	CF(void, CFRunLoopAddTimer, void *, void *, void *)(loop, timer, mode);
	for (unsigned long activity = BEFORE_WAITING;
	     !strcmp(argv[1], "observed") && activity <= AFTER_WAITING; activity *= 2) {
		void *observer = CF(void *, CFRunLoopObserverCreate, void *, unsigned long, bool,
				    long, void *, void *)(NULL, activity, true, 0, observe, NULL);
		CF(void, CFRunLoopAddObserver, void *, void *, void *)(loop, observer, mode);
	}
	run_for(600);
	return 0;
}
