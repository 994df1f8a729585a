// Works under labels, used well and badly. The argument names the case.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <tokay.h>
#include <unistd.h>

#include "support/work.h"

#define WORK(name)                   \
	FRAME static void name(void) \
	{                            \
		spin(40);            \
	}

WORK(measure)
WORK(decode)
WORK(fetch)
WORK(after)

FRAME static void layout(void)
{
	TOKAY_LABEL_IN("Reflow", "Layout");
	TOKAY_LABEL("Inner");
	measure();
}

FRAME static void load(const char *page)
{
	char text[32];
	snprintf(text, sizeof text, "%s", page);
	TOKAY_LABEL_TEXT("Load", "Network", text);
	memset(text, 'x', sizeof text - 1);
	STAY;
	fetch();
}

static inline __attribute__((always_inline)) void named(const char *name)
{
	TOKAY_LABEL(name);
	decode();
}

FRAME static void depths(void)
{
	TOKAY_LABEL("Frame");
	layout();
	load("a.html");
	load("b.html");
	named("one");
	named("two");
}

FRAME static void begin_phase(void)
{
	TOKAY_LABEL("Beginning");
	tokay_label_push("Phase", NULL, "2");
}

FRAME static void end_phase(void)
{
	tokay_label_pop();
	STAY;
}

FRAME static void apart(void)
{
	begin_phase();
	layout();
	end_phase();
	after();
	STAY;
}

FRAME static void unbalanced(void)
{
	tokay_label_pop();
	tokay_scope_leave(NULL);
	tokay_scope_enter_site(NULL, NULL);
	TOKAY_LABEL("Kept");
	for (int i = 0; i < 1000; i++)
		tokay_label_pop();
	measure();
	tokay_label_push(NULL, NULL, NULL);
	decode();
	tokay_label_pop();

	char name[2000] = "";
	for (size_t i = 0; i < sizeof name - 2; i += 2)
		memcpy(name + i, "é", 3);
	tokay_label_push(name, name, name);
	fetch();
	tokay_label_pop();
}

FRAME static void nest(int depth)
{
	TOKAY_LABEL("Level");
	depth ? nest(depth - 1) : measure();
}

FRAME static void overflow(void)
{
	tokay_label_push("Outer", NULL, NULL);
	nest(1000);
	for (int i = 0; i < 1000; i++)
		tokay_label_push("Many", NULL, NULL);
	for (int i = 0; i < 1000; i++)
		tokay_label_pop();
	after();
	tokay_label_pop();
}

static jmp_buf target;

FRAME static void give_up(void)
{
	TOKAY_LABEL("Abandoned");
	tokay_label_push("Never popped", NULL, NULL);
	longjmp(target, 1);
}

FRAME static void descend(int depth)
{
	volatile char room[64] = "";
	depth ? descend(depth - 1 + room[0]) : after();
	STAY;
}

FRAME static void jump(void)
{
	TOKAY_LABEL("Kept");
	for (volatile int i = 0; i < 1000; i++)
		if (!setjmp(target))
			give_up();
	descend(3);
}

static void on_signal(int number)
{
	TOKAY_LABEL("Handler");
	measure();
}

FRAME static void in_handler(void)
{
	stack_t stack = {.ss_sp = malloc(65536), .ss_size = 65536};
	REQUIRE(!sigaltstack(&stack, NULL));
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK},
		  NULL);
	TOKAY_LABEL("Raising");
	raise(SIGUSR1);
}

FRAME static void forked(void)
{
	TOKAY_LABEL("Both");
	if (!fork()) {
		tokay_thread_register("child");
		TOKAY_LABEL("Child");
		decode();
		_exit(0);
	}
	measure();
	wait(NULL);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

FRAME static void *hold_up(void *unused)
{
	TOKAY_LABEL_IN("Queue", "Sync");
	pthread_mutex_lock(&lock);
	return NULL;
}

FRAME static void waits(void)
{
	pthread_t thread;
	pthread_mutex_lock(&lock);
	REQUIRE(!pthread_create(&thread, NULL, hold_up, NULL));
	for (int i = 0; i < 2; i++) {
		TOKAY_LABEL_TEXT("Nap", NULL, i ? "second" : "first");
		usleep(200000);
	}
	pthread_mutex_unlock(&lock);
	pthread_join(thread, NULL);
}

FRAME static void recurring(void)
{
	for (int i = 0; i < 2; i++) {
		usleep(i * 700000);
		after();
		TOKAY_LABEL("Again");
		decode();
	}
}

FRAME static void rest(void)
{
	usleep(150000);
	STAY;
}

FRAME static void stall(void)
{
	usleep(150000);
	STAY;
}

FRAME static void idle(void)
{
	tokay_idle_end();
	for (int i = 0; i < 2; i++) {
		tokay_idle_begin();
		tokay_idle_begin();
		measure();
		rest();
		tokay_idle_end();
		spin(30);
		stall();
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {{"depths", depths},      {"apart", apart}, {"unbalanced", unbalanced},
		     {"overflow", overflow},  {"jump", jump},   {"fork", forked},
		     {"handler", in_handler}, {"waits", waits}, {"idle", idle},
		     {"recurring", recurring}};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		if (!strcmp(argv[1], cases[i].name))
			cases[i].run();
	return 0;
}
