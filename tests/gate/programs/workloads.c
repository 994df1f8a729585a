// A fixed amount of work, of a second or two, for measuring how runs differ.
//
// Usage: workloads arithmetic|memory|threads GAIN. GAIN adds that many percent of the arithmetic to
// `parse`.
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "support/work.h"

enum {
	TABLE_WORDS = 8 << 20,
};

#define PHASE(name)                                         \
	static FRAME void name(long units)                  \
	{                                                   \
		uint64_t state = 1;                         \
		for (long i = 0; i < units * 40000; i++) {  \
			state = state * 3 + 1;              \
			__asm__ volatile("" : "+r"(state)); \
		}                                           \
	}

PHASE(parse)
PHASE(layout)
PHASE(paint)
PHASE(store)

static long gain;

static void *take_turns(void *pause)
{
	for (int turn = 0; turn < (pause ? 200 : 600); turn++) {
		parse(10 + gain);
		layout(45);
		paint(30);
		store(15);
		if (pause)
			usleep(1000);
	}
	return NULL;
}

// Its speed depends on what else uses the caches and the memory bus.
static FRAME uint64_t look_up(const uint64_t *table, uint64_t state)
{
	for (int i = 0; i < 20000; i++)
		state = state * 6364136223846793005 + 1 + table[(state >> 33) % TABLE_WORDS];
	return state;
}

static void use_memory(void)
{
	uint64_t *table = malloc(TABLE_WORDS * sizeof *table), state = 1;
	REQUIRE(table);
	memset(table, 1, TABLE_WORDS * sizeof *table);
	for (int turn = 0; turn < 300; turn++) {
		state = look_up(table, state);
		parse(10 + gain);
		layout(45);
	}
	free(table);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3);
	gain = strtol(argv[2], NULL, 10);
	if (!strcmp(argv[1], "memory")) {
		use_memory();
	} else if (!strcmp(argv[1], "threads")) {
		pthread_t threads[3];
		for (int i = 0; i < 3; i++)
			REQUIRE(!pthread_create(&threads[i], NULL, take_turns, argv));
		for (int i = 0; i < 3; i++)
			pthread_join(threads[i], NULL);
	} else {
		take_turns(NULL);
	}
}
