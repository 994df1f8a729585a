// Times libtokay's calls in turn with their peers. Each line is a name and the seconds that one
// call took in one round. With "flood", it writes markers without a pause instead, and with
// "steady" at two million a second.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <tokay.h>
#include <unistd.h>

void empty_push(void *scope, void *site);
void empty_pop(void *scope);

enum {
	// A batch is short, so that few are preempted, and its markers fit in the ring.
	CALLS = 4000,
	THREADS = 20,
	DRAIN_US = 25000,
	FLOOD_MARKERS = 10000000,
	STEADY_PER_SECOND = 2000000,
	BURST_MARKERS = 100,
};

static double seconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define BATCH(name, ...)                                                   \
	__attribute__((noinline, aligned(64))) static void name(int calls) \
	{                                                                  \
		for (int i = 0; i < calls; i++) {                          \
			__VA_ARGS__;                                       \
		}                                                          \
	}

static struct tokay_counter counter = {"queue"};

BATCH(empty_calls, char scope = 0; empty_push(&scope, &counter); empty_pop(&scope))
BATCH(label, TOKAY_LABEL("Reflow"))
BATCH(label_with_text, TOKAY_LABEL_TEXT("Load", "Network", "https://example.invalid/a.html"))
BATCH(push_and_pop, tokay_label_push("Reflow", NULL, NULL); tokay_label_pop())
BATCH(read_clock, struct timespec now; clock_gettime(CLOCK_MONOTONIC, &now))
BATCH(marker, tokay_mark("first paint"))
BATCH(span, TOKAY_SPAN("request"))
BATCH(count, tokay_counter_add(&counter, 1))

static void time_batch(const char *name, void (*batch)(int calls))
{
	batch(CALLS / 4);
	double start = seconds_on(CLOCK_MONOTONIC);
	batch(CALLS);
	printf("%s %g\n", name, (seconds_on(CLOCK_MONOTONIC) - start) / CALLS);
}

static void *do_nothing(void *unused)
{
	return NULL;
}

static void *register_once(void *total)
{
	double start = seconds_on(CLOCK_MONOTONIC);
	tokay_thread_register("A worker with a rather long name#1");
	tokay_thread_unregister();
	*(double *)total += seconds_on(CLOCK_MONOTONIC) - start;
	return NULL;
}

// Returns the CPU time of each, which does not count the wait for a busy machine.
static double run_threads(void *(*routine)(void *), void *argument)
{
	double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
	for (int i = 0; i < THREADS; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, routine, argument) || pthread_join(thread, NULL))
			exit(1);
	}
	return (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start) / THREADS;
}

#define TIME(batch) time_batch(#batch, batch)

static void run_round(void)
{
	TIME(empty_calls);
	TIME(label);
	TIME(label_with_text);
	TIME(push_and_pop);
	TIME(read_clock);
	TIME(marker);
	usleep(DRAIN_US);
	TIME(span);
	usleep(DRAIN_US);
	TIME(count);
	usleep(DRAIN_US);
	double registering = 0;
	printf("create %g\n", run_threads(do_nothing, NULL));
	run_threads(register_once, &registering);
	printf("register %g\n", registering / THREADS);
}

static long sleeps(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void flood(void)
{
	long sleeps_before = sleeps();
	double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	marker(FLOOD_MARKERS);
	double each = (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) / FLOOD_MARKERS;
	printf("sleeps %ld\nmarker %g\nwritten %d\n", sleeps() - sleeps_before, each,
	       FLOOD_MARKERS);
}

static void steady(void)
{
	double start = seconds_on(CLOCK_MONOTONIC);
	for (int written = 0; written < FLOOD_MARKERS; written += BURST_MARKERS) {
		while (seconds_on(CLOCK_MONOTONIC) - start < (double)written / STEADY_PER_SECOND)
			;
		marker(BURST_MARKERS);
	}
	printf("seconds %g\nwritten %d\n", seconds_on(CLOCK_MONOTONIC) - start, FLOOD_MARKERS);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "flood"))
		flood();
	else if (argc == 2 && !strcmp(argv[1], "steady"))
		steady();
	else
		for (long rounds = argc == 2 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--)
			run_round();
	return 0;
}
