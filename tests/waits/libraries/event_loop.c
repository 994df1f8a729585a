// A libevent loop that waits only once, as that of a worker with no clients does.
#include <event2/event.h>
#include <poll.h>

#include "waits/programs/timed.h"

FRAME static void stuck_handler(evutil_socket_t fd, short events, void *context)
{
	for (int i = 0; i < 4; i++)
		REQUIRE(!poll(NULL, 0, 25));
}

int main(void)
{
	struct event_base *base = event_base_new();
	struct timeval delay = {.tv_usec = 300000};
	REQUIRE(!event_base_once(base, -1, EV_TIMEOUT, stuck_handler, NULL, &delay));
	return event_base_loop(base, EVLOOP_ONCE);
}
