// A libuv program with a slow handler, a stuck one, a slow prepare handle and a job for its pool.
#include <poll.h>
#include <stdbool.h>
#include <uv.h>

#include "waits/programs/timed.h"

static bool prepares_slowly;

FRAME static void slow_handler(void)
{
	spin(70);
}

// It lies higher in the stack than the loop's own wait, which has a large buffer.
FRAME static void stuck_handler(void)
{
	for (int i = 0; i < 4; i++)
		REQUIRE(!poll(NULL, 0, 25));
}

FRAME static void slow_prepare(uv_prepare_t *handle)
{
	if (prepares_slowly)
		spin(300);
	prepares_slowly = false;
}

FRAME static void job(uv_work_t *request)
{
	uv_sleep(100);
	STAY;
}

static void step(uv_timer_t *timer)
{
	static int steps;
	if (++steps == 1)
		slow_handler();
	if (steps == 2)
		stuck_handler();
	prepares_slowly = steps == 3;
	uv_update_time(timer->loop);
	if (steps < 6)
		uv_timer_start(timer, step, 100, 0);
}

int main(void)
{
	uv_loop_t *loop = uv_default_loop();
	uv_work_t request;
	uv_queue_work(loop, &request, job, NULL);
	uv_prepare_t prepare;
	uv_prepare_init(loop, &prepare);
	uv_prepare_start(&prepare, slow_prepare);
	uv_unref((uv_handle_t *)&prepare);
	uv_timer_t timer;
	uv_timer_init(loop, &timer);
	uv_update_time(loop);
	uv_timer_start(&timer, step, 100, 0);
	return uv_run(loop, UV_RUN_DEFAULT);
}
