// Writes noise, seeded by argv[1], over the memory that it shares with tokay, and goes on working,
// waiting, starting threads and loading a library.
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>

#include "support/work.h"

static unsigned seed;

static void scribble(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	for (char line[512]; fgets(line, sizeof line, maps);) {
		char *rest, *start = (char *)strtoul(line, &rest, 16);
		size_t size = strtoul(rest + 1, NULL, 16) - (size_t)start;
		if (!strstr(line, "/memfd:tokay"))
			continue;
		// Headers come first, and then the part of a ring that is in use.
		for (size_t reach = 256; reach <= size; reach *= 4)
			for (int i = 0; i < 4; i++)
				start[(size_t)rand_r(&seed) % reach] = (char)rand_r(&seed);
	}
	fclose(maps);
}

static void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	void *library = dlopen("./libfirst.so", RTLD_NOW);
	((void (*)(double))dlsym(library, "enter"))(2);
	dlclose(library);
	poll(NULL, 0, 1);
	return NULL;
}

int main(int argc, char **argv)
{
	seed = (unsigned)strtoul(argv[1], NULL, 10);
	for (int round = 0; round < 25; round++) {
		pthread_t thread;
		REQUIRE(!pthread_create(&thread, NULL, work, NULL));
		scribble();
		work(NULL);
		pthread_join(thread, NULL);
	}
	return puts("finished") < 0;
}
