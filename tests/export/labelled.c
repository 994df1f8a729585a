// A program with a little of everything that an export must keep.
#include <poll.h>
#include <pthread.h>
#include <tokay.h>

#include "support/work.h"

static FRAME void query(void)
{
	spin(70);
}

static FRAME void draw(void)
{
	spin(20);
}

static void *work(void *unused)
{
	draw();
	return NULL;
}

int main(void)
{
	pthread_t workers[2];
	for (int i = 0; i < 2; i++)
		REQUIRE(!pthread_create(&workers[i], NULL, work, NULL));
	for (int turn = 0; turn < 6; turn++) {
		poll(NULL, 0, 5);
		if (turn == 3) {
			TOKAY_LABEL_IN("load the user", "Database");
			query();
		}
	}
	tokay_mark_with(&(struct tokay_marker){.name = "Jank", .flags = TOKAY_MARKER_STACK});
	for (int i = 0; i < 2; i++)
		pthread_join(workers[i], NULL);
}
