// Usage: plugin_host wait|ROUNDS LIBRARY...
//
// Loads, runs and unloads each library in turn. In each it waits for SIGUSR1, or it spins, going
// through the libraries ROUNDS times.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static sigset_t signals;

static void wait_for_signal(void)
{
	while (sigwaitinfo(&signals, NULL) < 0)
		continue;
}

static void spin(void)
{
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 100;)
		for (int i = 0; i < 100000; i++)
			__asm__ volatile("");
}

// Each library has a caller of its own, so that a stack tells which one it should name.
#define CALLER(name)                                                                             \
	__attribute__((noinline)) void name(void (*run)(void (*)(void)), void (*callback)(void)) \
	{                                                                                        \
		run(callback);                                                                   \
		__asm__ volatile("# " #name ::: "memory");                                       \
	}
CALLER(call_first)
CALLER(call_second)

int main(int argc, char **argv)
{
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	long rounds = strtol(argv[1], NULL, 10);
	void *last = NULL;
	int reused = 0;
	for (long round = 0; round < (rounds ? rounds : 1); round++) {
		for (int i = 2; i < argc; i++) {
			void *library = dlopen(argv[i], RTLD_NOW);
			void *run = library ? dlsym(library, "plugin_run") : NULL;
			if (!run)
				return 1;
			reused += run == last;
			last = run;
			(i % 2 ? call_second : call_first)(run, rounds ? spin : wait_for_signal);
			dlclose(library);
		}
	}
	printf("%s\n", reused ? "reused" : "never reused");
	return 0;
}
