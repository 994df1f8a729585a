// heir MAIN_MS THREAD_MS: works on the main thread and then on another, which runs the program
// again for more work. It waits for a line before all that, and for the input's end after it.
#include <pthread.h>
#include <unistd.h>

#include "support/work.h"

FRAME static void work(const char *name, double ms)
{
	printf("%s %f\n", name, spin(ms));
	fflush(stdout);
}

static void meet(const char *word)
{
	char byte;
	fprintf(stderr, "%s\n", word);
	REQUIRE(read(0, &byte, 1) >= 0);
}

static void *take_over(void *ms)
{
	work("second", strtod(ms, NULL));
	REQUIRE(!execl("/proc/self/exe", "heir", NULL));
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		work("third", 300);
		meet("done");
		return 0;
	}
	meet("begun");
	work("first", strtod(argv[1], NULL));
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, take_over, argv[2]));
	return pthread_join(thread, NULL);
}
