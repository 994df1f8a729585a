// A GLib program with a slow handler, a stuck one, a nested loop, a slow source and a pool.
#include <glib.h>
#include <poll.h>

#include "waits/programs/timed.h"

static GMainLoop *loop;
static gboolean prepares_slowly;

FRAME static void slow_handler(void)
{
	spin(70);
}

FRAME static void stuck_handler(void)
{
	for (int i = 0; i < 4; i++)
		REQUIRE(!poll(NULL, 0, 25));
}

static gboolean quit(gpointer which)
{
	g_main_loop_quit(which);
	return G_SOURCE_REMOVE;
}

FRAME static void modal_handler(void)
{
	GMainLoop *nested = g_main_loop_new(NULL, FALSE);
	g_timeout_add(300, quit, nested);
	g_main_loop_run(nested);
	STAY;
}

FRAME static gboolean slow_prepare(GSource *source, gint *timeout_ms)
{
	if (prepares_slowly)
		spin(300);
	prepares_slowly = FALSE;
	*timeout_ms = -1;
	return FALSE;
}

FRAME static void job(gpointer data, gpointer unused)
{
	g_usleep(100 * 1000);
	STAY;
}

static gboolean step(gpointer unused)
{
	static int steps;
	switch (++steps) {
	case 1:
		slow_handler();
		break;
	case 2:
		stuck_handler();
		break;
	case 3:
		modal_handler();
		break;
	case 4:
		prepares_slowly = TRUE;
		break;
	case 6:
		return quit(loop);
	}
	g_timeout_add(100, step, NULL);
	return G_SOURCE_REMOVE;
}

int main(void)
{
	GThreadPool *pool = g_thread_pool_new(job, NULL, 2, TRUE, NULL);
	g_thread_pool_push(pool, pool, NULL);
	static GSourceFuncs functions = {.prepare = slow_prepare};
	g_source_attach(g_source_new(&functions, sizeof(GSource)), NULL);
	loop = g_main_loop_new(NULL, FALSE);
	g_timeout_add(100, step, NULL);
	g_main_loop_run(loop);
	return 0;
}
