// A library that is loaded during a recording, and starts a thread.
#include <pthread.h>

#include "support/work.h"

FRAME static void *plugin_work(void *unused)
{
	pthread_setname_np(pthread_self(), "plugin");
	printf("plugin_work %f\n", spin(250));
	return NULL;
}

void run_in_thread(void)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, plugin_work, NULL));
	pthread_join(thread, NULL);
}
