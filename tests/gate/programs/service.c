// Does some work in a thread, in one of several ways. The argument says which.
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "support/work.h"

#define WORK(name)                        \
	static FRAME void name(double ms) \
	{                                 \
		spin(ms);                 \
	}

WORK(decode)
WORK(decode_v2)
WORK(decode_header)
WORK(render)

static FRAME void fetch(void)
{
	usleep(800 * 1000);
	STAY;
}

static FRAME void *serve(void *way)
{
	if (!strcmp(way, "renamed")) {
		decode_v2(150);
	} else if (!strcmp(way, "inlined")) {
		spin(150);
	} else if (!strcmp(way, "split")) {
		decode_header(75);
		decode(75);
	} else {
		decode(!strcmp(way, "slower") ? 350 : 150);
	}
	if (!strcmp(way, "sleeps"))
		fetch();
	render(100);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	REQUIRE(argc == 2 && !pthread_create(&thread, NULL, serve, argv[1]));
	return pthread_join(thread, NULL);
}
