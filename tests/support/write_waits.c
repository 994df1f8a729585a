// Writes a recording of one second with known waits to standard output.
//
// The main thread waits for a lock, whose holder reads the output of gzip. Meanwhile one thread is
// busy with something else, one waits on a socket and a file, and two end in a deadlock.
#include <stdio.h>

#include "made_waits.h"
#include "store/store.h"

#define LOCK " pthread_mutex_lock@libc.so.6"
#define READ " read@libc.so.6"

static void add_chain(struct tk_profile *profile, uint32_t main, uint32_t holder, uint32_t gzip)
{
	uint32_t lock = made_object(profile, TK_WAIT_FUTEX, 0x1000, "_ZN2db5cacheE+0x28", NOBODY);
	spend(profile, main, 0, 100, TK_RUNNING, "main parse");
	wait_for(profile, main, 100, 800, "main save" LOCK, lock, holder,
		 "refresh pthread_mutex_unlock@libc.so.6");
	spend(profile, main, 800, 1000, TK_RUNNING, "main save");
	spend(profile, holder, 0, 200, TK_RUNNING, "refresh prepare");
	wait_for(profile, holder, 200, 600, "refresh" READ,
		 made_object(profile, TK_WAIT_PIPE, 7, "", gzip), gzip, "deflate write@libc.so.6");
	spend(profile, holder, 600, 800, TK_RUNNING, "refresh store");
	spend(profile, holder, 800, 1000, TK_RUNNING, "later");
	spend(profile, gzip, 0, 600, TK_RUNNING, "deflate");
}

static void add_deadlock(struct tk_profile *profile, uint32_t left, uint32_t right)
{
	spend(profile, left, 0, 850, TK_RUNNING, "debit");
	spend(profile, right, 0, 900, TK_RUNNING, "credit");
	wait_for(profile, left, 850, 1000, "debit" LOCK,
		 made_object(profile, TK_WAIT_MUTEX, 1, "savings", NOBODY), right, "")
		->end_ns = TK_NO_TIME;
	wait_for(profile, right, 900, 1000, "credit" LOCK,
		 made_object(profile, TK_WAIT_MUTEX, 2, "<b>checking</b>", NOBODY), left, "")
		->end_ns = TK_NO_TIME;
}

static void add_io(struct tk_profile *profile, uint32_t client)
{
	wait_for(profile, client, 0, 300, "fetch" READ,
		 made_object(profile, TK_WAIT_SOCKET, 8, "10.1.2.3:5000 -> 10.9.8.7:443", NOBODY),
		 NOBODY, "");
	wait_for(profile, client, 300, 350, "load" READ,
		 made_object(profile, TK_WAIT_FILE, 9, "/srv/payroll.csv", NOBODY), NOBODY, "");
	spend(profile, client, 350, 1000, TK_IDLE, "serve epoll_wait@libc.so.6");
}

int main(void)
{
	TK_AUTO(profile) struct tk_profile *profile = new_recording();
	uint32_t main = made_process(profile, "app", NOBODY, 0, 1000);
	uint32_t holder = made_thread(profile, "holder", 0, 1000);
	spend(profile, made_thread(profile, "bystander", 0, 1000), 0, 1000, TK_RUNNING, "spin");
	add_io(profile, made_thread(profile, "client", 0, 1000));
	uint32_t left = made_thread(profile, "left", 0, 1000);
	add_deadlock(profile, left, made_thread(profile, "right", 0, 1000));
	add_chain(profile, main, holder, made_process(profile, "gzip", main, 0, 600));

	TK_AUTO(buffer) struct tk_buffer out = {0};
	if (tk_profile_finish(profile) || tk_store_save(profile, TK_STORE_PLAIN, &out))
		return 1;
	return fwrite(out.data, 1, out.size, stdout) != out.size;
}
