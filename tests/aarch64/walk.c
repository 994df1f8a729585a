// Walks its own stack from a timer's signal, wherever that lands, and checks each walk against the
// return addresses that the functions themselves have noted. Prints what it found for each scene.
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "aarch64/calls.h"
#include "unwind/own_process.h"

enum {
	WALKS = 300,
	// Frames that no function notes: those of libc and the loader at either end, and the
	// innermost.
	MOST_UNNOTED = 16,
};

volatile uint64_t noted[64];
volatile unsigned noted_count;

static struct tk_unwind_target *target;
static const struct tk_unwind_module *(*find_loaded)(struct tk_unwind_target *, uint64_t);
static struct tk_unwind_module signal_return;
static volatile unsigned walks, cut, wrong;
static volatile bool is_signed;

// The emulator keeps the return from a signal in a page of its own, where a kernel has the vDSO.
static const struct tk_unwind_module *find_module(struct tk_unwind_target *own, uint64_t address)
{
	bool inside = address >= signal_return.start && address < signal_return.end;
	return inside ? &signal_return : find_loaded(own, address);
}

static void check(int number, siginfo_t *info, void *context)
{
	uint64_t back = RETURN_ADDRESS;
	signal_return = (struct tk_unwind_module){back - 4, back + 8,
						  .text = {back, back + 8, (const uint8_t *)back}};
	struct tk_regs regs;
	tk_regs_from_context(context, &regs);
	is_signed |= regs.value[TK_REG_RETURN] != tk_strip_signature(regs.value[TK_REG_RETURN]);

	struct tk_walk walk;
	tk_walk_start(&walk, target, &regs);
	unsigned left = noted_count, frames = 0;
	for (; tk_walk_next(&walk); frames++)
		left -= left && (walk.frame_key + 1 == noted[left - 1] ||
				 walk.frame_key == noted[left - 1]);
	walks++;
	if (walk.end != TK_WALK_OUTERMOST)
		cut++;
	else if (left || frames > noted_count + MOST_UNNOTED)
		wrong++;
}

FRAME static void leaf(void)
{
	for (int i = 0; i < 3; i++)
		STAY;
}

FRAME static void in_libc(void)
{
	ENTER;
	static char text[64] = "12345";
	leaf();
	volatile long number = strtol(text, NULL, 10) + (long)strlen(text);
	(void)number;
	LEAVE;
}

FRAME static void large_frame(void)
{
	ENTER;
	volatile char room[70000];
	room[noted_count] = 0;
	in_libc();
	LEAVE;
}

FRAME static void growing_frame(void)
{
	ENTER;
	volatile char *room = alloca(16 * noted_count);
	*room = 0;
	large_frame();
	LEAVE;
}

static void repeat(void (*function)(void))
{
	while (walks < WALKS)
		function();
}

FRAME static void with_tables(void)
{
	ENTER;
	repeat(growing_frame);
	LEAVE;
}

FRAME static void through_tableless(void)
{
	ENTER;
	without_tables(in_libc);
	LEAVE;
}

FRAME static void with_no_tables(void)
{
	ENTER;
	repeat(through_tableless);
	LEAVE;
}

FRAME static void handle(int number)
{
	ENTER;
	with_tables();
	LEAVE;
}

FRAME static void in_a_handler(void)
{
	ENTER;
	raise(SIGUSR1);
	LEAVE;
}

// Its frame pointer is all that leads out: it leaves by a jump that could go anywhere.
void opaque(void (*function)(void));
__asm__(".text\nopaque:\n"
	"stp x29, x30, [sp, #-48]!\nmov x29, sp\nblr x0\nb 1f\n"
	"2: ldp x29, x30, [sp], #48\nret\n1: adr x1, 2b\nbr x1\n");

static void set_timer(long period_us)
{
	struct timeval period = {.tv_usec = period_us};
	setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

static void timed(void (*scene)(void))
{
	target = own_process_scan();
	if (target->find_module != find_module)
		find_loaded = target->find_module;
	target->find_module = find_module;
	sigset_t alarm;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
	scene();
	pthread_sigmask(SIG_BLOCK, &alarm, NULL);
}

FRAME static void timed_with_tables(void)
{
	ENTER;
	timed(with_tables);
	LEAVE;
}

static void *run_thread(void *unused)
{
	timed_with_tables();
	return NULL;
}

static void in_a_thread(void)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, run_thread, NULL) && !pthread_join(thread, NULL));
}

static void in_a_coroutine(void)
{
	static char stack[1 << 20];
	ucontext_t outside, inside;
	REQUIRE(!getcontext(&inside));
	inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
	inside.uc_link = &outside;
	makecontext(&inside, timed_with_tables, 0);
	REQUIRE(!swapcontext(&outside, &inside));
}

FRAME static void by_frame_pointer(void)
{
	ENTER;
	opaque(timed_with_tables);
	LEAVE;
}

static void report(const char *scene)
{
	printf("%s %u %u %u\n", scene, walks, cut, wrong);
	walks = cut = wrong = 0;
}

int main(void)
{
	sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = check, .sa_flags = SA_SIGINFO},
		  NULL);
	signal(SIGUSR1, handle);
	timed(leaf);
	set_timer(2000);
	timed(with_tables);
	report("tables");
	timed(with_no_tables);
	report("no-tables");
	timed(in_a_handler);
	report("handler");
	in_a_thread();
	report("thread");
	in_a_coroutine();
	report("coroutine");
	by_frame_pointer();
	report("frame-pointer");
	printf("signed %d\n", is_signed);
}
