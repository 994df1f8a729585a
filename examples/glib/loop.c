// Tells tokay when a GLib loop is about to wait, and when it has woken up.
//
// tokay finds GLib's own waits by itself. The same two callbacks serve any loop that it does not
// know, and a label may be pushed in one and popped in the other.
//
//	cc -O2 -g loop.c $(pkg-config --cflags --libs tokay glib-2.0) -o loop
//	tokay record ./loop && tokay markers profile.tokay && tokay threads profile.tokay
#include <glib.h>
#include <tokay.h>

static gboolean about_to_wait(GSource *source, gint *timeout_ms)
{
	tokay_label_push("Between frames", NULL, NULL);
	tokay_idle_begin();
	return FALSE;
}

static gboolean woke_up(GSource *source)
{
	tokay_idle_end();
	tokay_label_pop();
	return FALSE;
}

// With the highest priority, GLib calls both in every turn.
static void observe(GMainContext *context)
{
	static GSourceFuncs callbacks = {.prepare = about_to_wait, .check = woke_up};
	GSource *source = g_source_new(&callbacks, sizeof *source);
	g_source_set_priority(source, G_MININT);
	g_source_attach(source, context);
	g_source_unref(source);
}

static void paint(gint64 length_ms)
{
	TOKAY_LABEL_IN("Paint", "Graphics");
	for (gint64 end_us = g_get_monotonic_time() + length_ms * 1000;
	     g_get_monotonic_time() < end_us;)
		continue;
}

// The fourth frame is slow, and becomes a Jank marker.
static gboolean on_frame(gpointer loop)
{
	static int frame;
	paint(++frame == 4 ? 300 : 1);
	if (frame == 8)
		g_main_loop_quit(loop);
	return G_SOURCE_CONTINUE;
}

int main(void)
{
	GMainLoop *loop = g_main_loop_new(NULL, FALSE);
	observe(NULL);
	g_timeout_add(50, on_frame, loop);
	g_main_loop_run(loop);
	g_main_loop_unref(loop);
	return 0;
}
