// Threads that are named at their start, named late, and never named. It also moves some bytes.
#include <pthread.h>
#include <string.h>

#include "timed.h"

enum {
	MOVED_BYTES = 32 << 20
};

FRAME static void *style(void *name)
{
	pthread_setname_np(pthread_self(), name);
	spin(40);
	return NULL;
}

FRAME static void *named_late(void *name)
{
	REQUIRE(!usleep(700 * 1000));
	return style(name);
}

FRAME static void *unnamed(void *unused)
{
	spin(40);
	return NULL;
}

int main(void)
{
	char *bytes = memset(malloc(MOVED_BYTES), 1, MOVED_BYTES);
	REQUIRE(read(open("/dev/zero", O_RDONLY), bytes, MOVED_BYTES) == MOVED_BYTES);
	REQUIRE(write(open("/dev/null", O_WRONLY), bytes, MOVED_BYTES / 2) == MOVED_BYTES / 2);

	pthread_t threads[5];
	pthread_create(&threads[0], NULL, style, "Style#1");
	pthread_create(&threads[1], NULL, named_late, "Style#2");
	pthread_create(&threads[2], NULL, style, "other");
	pthread_create(&threads[3], NULL, unnamed, NULL);
	pthread_create(&threads[4], NULL, unnamed, NULL);
	for (int i = 0; i < 5; i++)
		pthread_join(threads[i], NULL);
	pthread_create(&threads[0], NULL, style, "Style#3");
	pthread_join(threads[0], NULL);
	free(bytes);
	return 0;
}
