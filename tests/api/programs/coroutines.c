// Coroutines on small heap stacks, which move between two threads with labels open.
#include <pthread.h>
#include <tokay.h>
#include <ucontext.h>
#include <unistd.h>

#include "support/work.h"

enum {
	COROUTINES = 3,
	TURNS = 6,
	STACK_BYTES = 16 * 1024,
};

static struct coroutine {
	ucontext_t context;
	ucontext_t *scheduler;
} coroutines[COROUTINES];

FRAME static void yield(struct coroutine *self)
{
	swapcontext(&self->context, self->scheduler);
	STAY;
}

#define WORK(name)                   \
	FRAME static void name(void) \
	{                            \
		spin(12);            \
	}
WORK(red_work)
WORK(green_work)
WORK(plain_work)
WORK(scheduler_work)

FRAME static void red(void)
{
	TOKAY_LABEL("Red");
	for (;; yield(&coroutines[0]))
		red_work();
}

FRAME static void green(void)
{
	for (;;) {
		tokay_label_push("Green", NULL, NULL);
		green_work();
		yield(&coroutines[1]);
		green_work();
		tokay_label_pop();
	}
}

FRAME static void nap(void)
{
	usleep(20000);
	STAY;
}

FRAME static void plain(int a, int b, int c, int d, int e, int f, int g, int h)
{
	REQUIRE(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8);
	for (;; yield(&coroutines[2])) {
		plain_work();
		nap();
	}
}

FRAME static void *schedule(void *unused)
{
	TOKAY_LABEL("Scheduler");
	static __thread ucontext_t scheduler;
	for (int i = 0; i < COROUTINES; i++) {
		coroutines[i].scheduler = &scheduler;
		swapcontext(&scheduler, &coroutines[i].context);
	}
	scheduler_work();
	return NULL;
}

int main(void)
{
	void (*const functions[])(void) = {red, green, (void (*)(void))plain};
	for (int i = 0; i < COROUTINES; i++) {
		ucontext_t *context = &coroutines[i].context;
		getcontext(context);
		context->uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
		makecontext(context, functions[i], 8, 1, 2, 3, 4, 5, 6, 7, 8);
	}
	for (int turn = 0; turn < TURNS / 2; turn++) {
		pthread_t thread;
		schedule(NULL);
		REQUIRE(!pthread_create(&thread, NULL, schedule, NULL));
		pthread_join(thread, NULL);
	}
	return 0;
}
