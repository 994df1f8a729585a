// Decides which threads to poll, and when.
//
// A thread that keeps starting new waits is polled as often as running threads are sampled, and any
// other every 10 ms. Polling slows down when the recorder has spent its budget of CPU time, and
// while the program keeps every CPU busy. In a large process, sleeping threads are not polled until
// the process's CPU clock shows that one of them has run.
#include <sched.h>
#include <sys/syscall.h>

#include "process/seccomp.h"
#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/sources/offcpu/offcpu.h"
#include "record/sources/offcpu/read_thread.h"
#include "record/sources/waits/blocked_call.h"
#include "record/system/recording_clock.h"

#define LONGEST_PAUSE_NS (10 * TK_MS)
// Rounds that are further apart than this were held up.
#define STALL_NS (400 * TK_MS)
// The most that a budget can hold. Each starts full.
#define BURST_NS (40 * TK_MS)
#define TIMESLICE_NS (300 * TK_US)
#define WAKE_UP_COST_NS (10 * TK_US)
// A thread with this much recent CPU time counts as busy.
#define BUSY_CPU_NS (20 * TK_MS)
#define LONGEST_UNREAD_NS (100 * TK_MS)
#define LOAD_PERIOD_NS (100 * TK_MS)

enum {
	// Each budget earns these shares of the time that passes and of the threads' CPU time.
	TIME_DIVISOR = 160,
	CPU_DIVISOR = 200,
	// A wait's end may be misplaced by this share of its length.
	WAIT_DIVISOR = 64,
	FEW_THREADS = 64,
	// With less than this share of one CPU left free, the machine is full.
	SPARE_DIVISOR = 3,
};

struct round {
	struct tk_recording *recording;
	bool forced;
	int64_t cpu_ns;   // The recorder's own clock, when a budget was last charged.
	int64_t pause_ns; // Until the next reading is wanted.
};

static bool can_afford(const struct round *round, struct tk_poll_budget *budget)
{
	int64_t now_ns = round->recording->now_ns;
	int64_t earned_ns = budget->earned_until_ns
				    ? (now_ns - budget->earned_until_ns) / TIME_DIVISOR
				    : BURST_NS;
	budget->left_ns = TK_MIN(budget->left_ns + earned_ns, BURST_NS);
	budget->earned_until_ns = now_ns;
	return budget->left_ns > 0 || round->forced;
}

// Charges the recorder's CPU time since the last call to `budget`, or with NULL to nothing.
static void pay(struct round *round, struct tk_poll_budget *budget)
{
	int64_t cpu_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	if (budget)
		budget->left_ns -= cpu_ns - round->cpu_ns;
	round->cpu_ns = cpu_ns;
}

static bool is_busy(const struct tk_recorded_thread *thread)
{
	return thread->tid == thread->process->pid || thread->polled->recent_cpu_ns > BUSY_CPU_NS ||
	       !thread->polled->waiting;
}

static int64_t pause_for(const struct tk_recording *recording,
			 const struct tk_polled_thread *polled)
{
	int64_t least_ns = TK_MAX(recording->interval_ns, TK_MS);
	int64_t most_ns = TK_MAX(least_ns, LONGEST_PAUSE_NS);
	int64_t age_ns = recording->now_ns - polled->changed_ns;
	if (polled->gone || polled->changed_ns - polled->untimed_wait_ns > TK_LIVELY_NS)
		return most_ns;
	return TK_MIN(TK_MAX(age_ns / WAIT_DIVISOR, least_ns), most_ns);
}

// The agent's shared memory shows that the thread is still in the call where it was last seen to
// wait, so /proc need not be read. A signal handler may run on top of that call, which the
// process's CPU clock will show.
static bool waits_on(const struct round *round, const struct tk_recorded_thread *thread)
{
	const struct tk_polled_thread *polled = thread->polled;
	return tk_last_reading(thread)->seen.timed_since_ns && !round->forced &&
	       thread->process->method == TK_METHOD_AGENT && thread->process->polled->clock &&
	       round->recording->now_ns - polled->read_ns < LONGEST_UNREAD_NS &&
	       polled->timed_start == tk_timed_wait_start(thread);
}

static bool is_due(const struct round *round, const struct tk_recorded_thread *thread)
{
	return !thread->polled->gone && thread->polled->read_ns < round->recording->now_ns &&
	       !waits_on(round, thread);
}

// Returns the CPU time that the thread has used since it was last polled.
static int64_t poll_thread(struct round *round, struct tk_recorded_thread *thread)
{
	struct tk_offcpu *poller = round->recording->offcpu;
	int64_t changed_ns = thread->polled->changed_ns;
	int64_t used_ns = tk_read_thread(round->recording, thread);
	thread->process->polled->some_woke |=
		thread->polled->gone || thread->polled->changed_ns - changed_ns > TK_LIVELY_NS;
	thread->polled->recent_cpu_ns += used_ns;
	poller->load.used_ns += used_ns;
	poller->busy.left_ns += used_ns / CPU_DIVISOR;
	poller->resting.left_ns += used_ns / CPU_DIVISOR;
	return used_ns;
}

#define FOR_EACH_THREAD(process, thread)                                                  \
	for (struct tk_recorded_thread **thread##_at = (process)->threads.items, *thread; \
	     thread##_at < (process)->threads.items + (process)->threads.count &&         \
	     (thread = *thread##_at);                                                     \
	     thread##_at++)

static void poll_new_threads(struct round *round, struct tk_recorded_process *process)
{
	FOR_EACH_THREAD(process, thread)
	{
		if (thread->polled->read_ns < 0 && !thread->polled->gone)
			poll_thread(round, thread);
	}
}

static void list_busy_threads(struct tk_recorded_process *process)
{
	process->polled->busy.count = 0;
	FOR_EACH_THREAD(process, thread)
	{
		if (!thread->polled->gone && is_busy(thread))
			TK_PUSH(process->polled->busy, thread);
	}
}

static void poll_busy_threads(struct round *round, struct tk_recorded_process *process)
{
	struct tk_recording *recording = round->recording;
	for (size_t i = 0; i < process->polled->busy.count; i++) {
		struct tk_recorded_thread *thread = process->polled->busy.items[i];
		if (is_due(round, thread))
			poll_thread(round, thread);
		round->pause_ns = TK_MIN(round->pause_ns, pause_for(recording, thread->polled));
	}
}

// Polls sleeping threads, the most recently active first, until they account for all of the
// process's CPU time.
static void poll_resting_threads(struct round *round, struct tk_recorded_process *process,
				 int64_t others_ns)
{
	struct tk_polled_process *polled = process->polled;
	int64_t now_ns = round->recording->now_ns;
	for (int64_t age_ns = TK_LIVELY_NS;; age_ns *= 8) {
		bool some_left = false;
		FOR_EACH_THREAD(process, thread)
		{
			if (polled->clock && others_ns <= polled->others_ns)
				return;
			if (thread->polled->gone || thread->polled->read_ns >= now_ns)
				continue;
			if (now_ns - thread->polled->changed_ns < age_ns)
				others_ns -= poll_thread(round, thread);
			else
				some_left = true;
		}
		if (!some_left)
			break;
	}
	polled->others_ns = TK_MAX(polled->others_ns, others_ns);
}

// The clock was read before the busy threads were polled, so one that ran meanwhile can only
// make the others' time seem less.
static void poll_the_rest(struct round *round, struct tk_recorded_process *process)
{
	struct tk_polled_process *polled = process->polled;
	int64_t others_ns = process->cpu.clock_ns;
	FOR_EACH_THREAD(process, thread)
	{
		others_ns -= (int64_t)thread->polled->counts.running_ns;
		round->pause_ns =
			TK_MIN(round->pause_ns, pause_for(round->recording, thread->polled));
	}
	if (!polled->clock || others_ns > polled->others_ns) {
		polled->active_ns = round->recording->now_ns;
		poll_resting_threads(round, process, others_ns);
	}
	// The process's clock can miss a thread that only went from one wait into another, so in a
	// small process all are polled.
	if (process->threads.count <= FEW_THREADS) {
		FOR_EACH_THREAD(process, thread)
		{
			if (is_due(round, thread))
				poll_thread(round, thread);
		}
	}
	polled->quiet_ns = round->recording->now_ns;
	list_busy_threads(process);
}

static void poll_changed_threads(struct round *round, struct tk_recorded_process *process)
{
	if (!process->polled->threads_changed)
		return;
	process->polled->threads_changed = false;
	poll_new_threads(round, process);
	list_busy_threads(process);
}

static void read_process_clock(struct round *round, struct tk_recorded_process *process)
{
	tk_offcpu_read_process_clock(process);
}

// Takes one step for every process, and charges its cost to `budget`, which may be NULL. Reading
// the recorder's own clock is a system call, so it is not done for each process.
static void for_each_process(struct round *round, struct tk_poll_budget *budget,
			     void (*step)(struct round *, struct tk_recorded_process *))
{
	const struct tk_recording *recording = round->recording;
	for (size_t i = 0; i < recording->processes.count; i++)
		if (recording->processes.items[i]->polled)
			step(round, recording->processes.items[i]);
	pay(round, budget);
}

// From Linux 6.12, a thread that asks for short timeslices on the CPU gets them sooner, though no
// more time in all. The program has been started by now, so it does not inherit this.
static void ask_for_short_timeslices(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} wanted = {0};
	if (tk_optional_syscall(SYS_sched_getattr, 0, &wanted, sizeof wanted, 0) ||
	    wanted.policy != SCHED_OTHER)
		return;
	wanted.runtime_ns = TIMESLICE_NS;
	tk_optional_syscall(SYS_sched_setattr, 0, &wanted, 0);
}

static void note_load(struct tk_load *load, int64_t now_ns)
{
	int64_t passed_ns = now_ns - load->since_ns;
	if (passed_ns < LOAD_PERIOD_NS)
		return;
	cpu_set_t cpus;
	bool is_full = !sched_getaffinity(0, sizeof cpus, &cpus) &&
		       CPU_COUNT(&cpus) * passed_ns - load->used_ns < passed_ns / SPARE_DIVISOR;
	*load = (struct tk_load){.since_ns = now_ns, .is_full = is_full};
}

static void note_round(struct tk_recording *recording)
{
	struct tk_offcpu *poller = recording->offcpu;
	if (!poller->round_ns)
		ask_for_short_timeslices();
	if (recording->now_ns - poller->round_ns > STALL_NS)
		tk_model_apply(recording, &(struct tk_event){TK_EVENT_STALL, recording->now_ns,
							     .stall_start_ns = poller->round_ns});
	poller->round_ns = recording->now_ns;
	note_load(&poller->load, recording->now_ns);
}

// One costly stack walk can empty a budget for longer than a whole wait lasts, and that wait's time
// would then go to another. So up to FEW_THREADS are polled every 10 ms whatever the budgets hold.
static bool is_overdue(const struct tk_recording *recording)
{
	int64_t pause_ns = TK_MAX(recording->interval_ns, LONGEST_PAUSE_NS);
	return tk_recording_thread_count(recording) <= FEW_THREADS &&
	       recording->now_ns - recording->offcpu->full_round_ns >= pause_ns - TK_MS;
}

void tk_offcpu_poll(struct tk_recording *recording, bool forced)
{
	struct tk_offcpu *poller = recording->offcpu;
	struct round round = {recording, forced,
			      .pause_ns = TK_MAX(recording->interval_ns, LONGEST_PAUSE_NS)};
	tk_recording_read_clock(recording);
	note_round(recording);
	// Every process gets its turn in a round, or none does.
	bool busy = can_afford(&round, &poller->busy) &&
		    (forced || recording->now_ns >= poller->due_ns);
	bool resting = busy && can_afford(&round, &poller->resting);
	if (is_overdue(recording)) {
		busy = resting = true;
		poller->busy.left_ns = TK_MAX(poller->busy.left_ns, -TK_MS);
		poller->resting.left_ns = TK_MAX(poller->resting.left_ns, -TK_MS);
	}
	if (resting)
		poller->full_round_ns = recording->now_ns;

	for_each_process(&round, NULL, poll_changed_threads);
	if (resting)
		for_each_process(&round, &poller->resting, read_process_clock);
	if (busy)
		for_each_process(&round, &poller->busy, poll_busy_threads);
	if (resting)
		for_each_process(&round, &poller->resting, poll_the_rest);

	if (busy)
		poller->eager = round.pause_ns < LONGEST_PAUSE_NS && !poller->load.is_full;
	if (busy && poller->eager)
		poller->busy.left_ns -= WAKE_UP_COST_NS;
	int64_t early_ns = poller->eager ? TK_MS / 2 : LONGEST_PAUSE_NS / 2;
	int64_t due_ns = recording->now_ns +
			 TK_MAX(round.pause_ns - early_ns, -poller->busy.left_ns * TIME_DIVISOR);
	poller->due_ns = busy ? due_ns : TK_MIN(poller->due_ns, due_ns);
}

int64_t tk_offcpu_due_ns(const struct tk_recording *recording)
{
	return recording->offcpu->eager ? recording->offcpu->due_ns : TK_MAX_TIME_NS;
}

int64_t tk_offcpu_last_ran_ns(const struct tk_recording *recording,
			      const struct tk_recorded_thread *thread)
{
	const struct tk_polled_thread *polled = thread->polled;
	return polled->waiting && !polled->gone ? polled->changed_ns : recording->now_ns;
}

bool tk_offcpu_take_wakings(struct tk_recorded_process *process)
{
	bool some_woke = process->polled && process->polled->some_woke;
	if (some_woke)
		process->polled->some_woke = false;
	return some_woke;
}

bool tk_offcpu_may_have_missed(const struct tk_recording *recording,
			       const struct tk_recorded_process *process)
{
	const struct tk_polled_process *polled = process->polled;
	return !polled || recording->now_ns - polled->quiet_ns > TK_LIVELY_NS ||
	       recording->now_ns - polled->active_ns < 4 * TK_LIVELY_NS;
}
