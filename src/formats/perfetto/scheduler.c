// Turns ftrace's context switches and wake-ups into the time that each thread spent in each state.
// They have no stacks, so each stretch is a sample with one frame, which says what the thread did.
#include "formats/perfetto/trace.h"

#define VALUE_NAME "sched"

enum {
	SWITCH_PREVIOUS_TID = 2,
	SWITCH_PREVIOUS_STATE = 4,
	SWITCH_NEXT_NAME = 5,
	SWITCH_NEXT_TID = 6,
	WAKE_UP_TID = 2,

	// Columns, in which each time is counted from the one before.
	COMPACT_SWITCH_TIME = 1,
	COMPACT_PREVIOUS_STATE = 2,
	COMPACT_NEXT_TID = 3,
	COMPACT_NAME = 5,
	COMPACT_NEXT_NAME = 6, // A row of COMPACT_NAME.
	COMPACT_WAKE_UP_TIME = 7,
	COMPACT_WAKE_UP_TID = 8,

	// The bits of sched_switch's prev_state. Those from 0x100 on differ among kernels; each has
	// one there that means "preempted".
	TASK_INTERRUPTIBLE = 0x1,
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_STOPPED = 0xc,
	TASK_GONE = 0x70, // Dead, a zombie, or parked.
	TASK_IDLE = 0x80,
	TASK_NO_LOAD = 0x400, // Before Linux 4.14, idle is this with TASK_UNINTERRUPTIBLE.
};

enum activity {
	UNKNOWN,
	RUNNING,
	PREEMPTED,
	WOKEN,
	SLEEPING,
	UNINTERRUPTIBLE,
	STOPPED,
	IDLE,
	ACTIVITY_COUNT,
};

static const struct {
	const char *name;
	enum tk_state state;
} activities[ACTIVITY_COUNT] = {
	[RUNNING] = {"(running)", TK_RUNNING},
	[PREEMPTED] = {"(preempted)", TK_READY},
	[WOKEN] = {"(woken)", TK_READY},
	[SLEEPING] = {"(sleeping)", TK_BLOCKED},
	[UNINTERRUPTIBLE] = {"(uninterruptible sleep)", TK_BLOCKED},
	[STOPPED] = {"(stopped)", TK_BLOCKED},
	[IDLE] = {"(idle kernel thread)", TK_IDLE},
};

enum event_kind {
	SWITCH,
	WAKE_UP,
	LOSS, // Events of this CPU are missing before the next.
};

struct tk_pf_sched_event {
	int64_t time_ns;
	uint32_t order; // In the file.
	uint32_t cpu;
	uint32_t tid;          // The thread that gets the CPU, or is woken.
	uint32_t previous_tid; // TK_NONE if the event does not say.
	uint8_t kind;
	uint8_t previous_activity;
};

static enum activity activity_after(uint64_t state)
{
	if (state & TASK_GONE)
		return UNKNOWN;
	if (state & TASK_STOPPED)
		return STOPPED;
	if (state & TASK_UNINTERRUPTIBLE)
		return state & TASK_NO_LOAD ? IDLE : UNINTERRUPTIBLE;
	if (state & TASK_INTERRUPTIBLE)
		return SLEEPING;
	return state & TASK_IDLE ? IDLE : PREEMPTED;
}

static void add_event(struct tk_pf_trace *trace, struct tk_pf_sched_event event)
{
	event.order = (uint32_t)trace->sched_events.count;
	if (event.time_ns < -TK_MAX_TIME_NS || event.time_ns > TK_MAX_TIME_NS) {
		trace->profile->quality.lost++;
		return;
	}
	if (event.kind == SWITCH)
		*tk_map_slot(&trace->last_switch_by_cpu, event.cpu) = event.order;
	TK_PUSH(trace->sched_events, event);
}

static void name_thread(struct tk_pf_trace *trace, uint64_t tid, tk_string_id name)
{
	if (tid && name.i)
		*tk_map_slot(&trace->name_by_tid, (uint32_t)tid) = name.i;
}

void tk_pf_read_switch(struct tk_pf_trace *trace, uint32_t cpu, int64_t time_ns,
		       struct tk_cursor message)
{
	struct tk_proto_numbers numbers = tk_proto_numbers_in(message, &trace->fault);
	name_thread(trace, numbers.of[SWITCH_NEXT_TID],
		    tk_pf_text(trace, tk_pf_get(trace, message, SWITCH_NEXT_NAME).bytes));
	add_event(trace,
		  (struct tk_pf_sched_event){
			  .time_ns = time_ns,
			  .cpu = cpu,
			  .tid = (uint32_t)numbers.of[SWITCH_NEXT_TID],
			  .previous_tid = (uint32_t)numbers.of[SWITCH_PREVIOUS_TID],
			  .kind = SWITCH,
			  .previous_activity = activity_after(numbers.of[SWITCH_PREVIOUS_STATE]),
		  });
}

static void add_wake_up(struct tk_pf_trace *trace, int64_t time_ns, uint64_t tid)
{
	add_event(trace,
		  (struct tk_pf_sched_event){time_ns, .tid = (uint32_t)tid, .kind = WAKE_UP});
}

void tk_pf_read_wake_up(struct tk_pf_trace *trace, int64_t time_ns, struct tk_cursor message)
{
	add_wake_up(trace, time_ns, tk_pf_get(trace, message, WAKE_UP_TID).value);
}

// The loss is placed right after the CPU's last switch, the last time that anything is known.
void tk_pf_note_lost_events(struct tk_pf_trace *trace, uint32_t cpu)
{
	uint32_t last = tk_map_get(&trace->last_switch_by_cpu, cpu);
	if (last != TK_NONE)
		add_event(trace, (struct tk_pf_sched_event){trace->sched_events.items[last].time_ns,
							    .cpu = cpu, .kind = LOSS});
}

static uint64_t next_cell(struct tk_pf_trace *trace, struct tk_cursor *column)
{
	uint64_t cell = 0;
	if (!tk_proto_next_varint(column, &trace->fault, &cell))
		tk_proto_fail(&trace->fault, *column, "the scheduler's columns differ in length");
	return cell;
}

void tk_pf_read_compact_sched(struct tk_pf_trace *trace, uint32_t cpu, uint64_t clock,
			      struct tk_cursor message)
{
	TK_ARRAY(tk_string_id) names = {0};
	struct tk_cursor columns[COMPACT_WAKE_UP_TID + 1] = {0};
	TK_PROTO_EACH(field, message, &trace->fault) {
		if (field.number == COMPACT_NAME)
			TK_PUSH(names, tk_pf_text(trace, field.bytes));
		else if (field.number < TK_COUNT(columns))
			columns[field.number] = field.bytes;
	}
	for (uint64_t time = 0;
	     tk_cursor_left(&columns[COMPACT_SWITCH_TIME]) && !trace->fault.message;) {
		time += next_cell(trace, &columns[COMPACT_SWITCH_TIME]);
		uint64_t tid = next_cell(trace, &columns[COMPACT_NEXT_TID]);
		uint64_t name = next_cell(trace, &columns[COMPACT_NEXT_NAME]);
		uint64_t state = next_cell(trace, &columns[COMPACT_PREVIOUS_STATE]);
		if (name < names.count)
			name_thread(trace, tid, names.items[name]);
		add_event(trace,
			  (struct tk_pf_sched_event){
				  .time_ns = tk_pf_clocks_convert(&trace->clocks, 0, clock, time),
				  .cpu = cpu,
				  .tid = (uint32_t)tid,
				  .previous_tid = TK_NONE,
				  .kind = SWITCH,
				  .previous_activity = activity_after(state),
			  });
	}
	for (uint64_t time = 0;
	     tk_cursor_left(&columns[COMPACT_WAKE_UP_TIME]) && !trace->fault.message;) {
		time += next_cell(trace, &columns[COMPACT_WAKE_UP_TIME]);
		add_wake_up(trace, tk_pf_clocks_convert(&trace->clocks, 0, clock, time),
			    next_cell(trace, &columns[COMPACT_WAKE_UP_TID]));
	}
	free(names.items);
}

static int compare_events(const void *a, const void *b)
{
	const struct tk_pf_sched_event *x = a, *y = b;
	if (x->time_ns != y->time_ns)
		return x->time_ns < y->time_ns ? -1 : 1;
	return x->order < y->order ? -1 : 1;
}

int64_t tk_pf_sort_sched_events(struct tk_pf_trace *trace)
{
	if (!trace->sched_events.count)
		return TK_NO_TIME;
	qsort(trace->sched_events.items, trace->sched_events.count,
	      sizeof *trace->sched_events.items, compare_events);
	return trace->sched_events.items->time_ns;
}

struct task {
	uint32_t thread;
	uint32_t cpu; // While it runs.
	enum activity activity;
	int64_t since_ns;
};

struct replay {
	struct tk_pf_trace *trace;
	uint32_t value;
	int64_t origin_ns;
	tk_stack_id stacks[ACTIVITY_COUNT];
	struct tk_map tid_by_cpu;
	struct tk_map task_by_tid;
	TK_ARRAY(struct task) tasks;
};

// NULL for an unknown thread, and for thread 0, which is every CPU's idle task.
static struct task *task_of(struct replay *replay, uint32_t tid)
{
	if (!tid || tid == TK_NONE)
		return NULL;
	uint32_t *row = tk_map_slot(&replay->task_by_tid, tid);
	if (*row == TK_NONE) {
		uint32_t pid = tk_map_get(&replay->trace->pid_by_tid, tid);
		*row = (uint32_t)replay->tasks.count;
		TK_PUSH(replay->tasks,
			{tk_pf_thread(replay->trace, (int32_t)(pid == TK_NONE ? tid : pid),
				      (int32_t)tid)});
	}
	return &replay->tasks.items[*row];
}

static void change_activity(struct replay *replay, struct task *task, enum activity next,
			    int64_t time_ns)
{
	if (task->activity && time_ns > task->since_ns) {
		struct tk_samples *samples =
			&replay->trace->profile->threads.items[task->thread].samples;
		struct tk_sample sample = {task->since_ns - replay->origin_ns,
					   time_ns - task->since_ns, replay->stacks[task->activity],
					   activities[task->activity].state};
		size_t row = tk_samples_add(samples, sample);
		for (uint32_t value = 0; value < replay->value; value++)
			tk_samples_set_value(samples, row, value, 0);
		tk_samples_set_value(samples, row, replay->value, (double)sample.duration_ns);
	}
	task->activity = next;
	task->since_ns = time_ns;
}

// For a CPU whose next switch is missing: how long its thread ran is not known.
static void forget_running(struct replay *replay, uint32_t cpu)
{
	uint32_t *tid = tk_map_slot(&replay->tid_by_cpu, cpu);
	struct task *task = task_of(replay, *tid);
	if (task && task->activity == RUNNING && task->cpu == cpu)
		task->activity = UNKNOWN;
	*tid = TK_NONE;
}

static void replay_switch(struct replay *replay, const struct tk_pf_sched_event *event)
{
	uint32_t tid = tk_map_get(&replay->tid_by_cpu, event->cpu);
	bool says_other = event->previous_tid != TK_NONE && event->previous_tid != tid;
	if (says_other)
		forget_running(replay, event->cpu);
	struct task *task = task_of(replay, says_other ? event->previous_tid : tid);
	if (task && says_other)
		task->activity = UNKNOWN; // The switch that ended its wait is missing.
	// A thread that moves at once may be seen on its next CPU first.
	if (task && (task->activity != RUNNING || task->cpu == event->cpu))
		change_activity(replay, task, event->previous_activity, event->time_ns);

	*tk_map_slot(&replay->tid_by_cpu, event->cpu) = event->tid;
	if ((task = task_of(replay, event->tid))) {
		change_activity(replay, task, RUNNING, event->time_ns);
		task->cpu = event->cpu;
	}
}

static void replay_event(struct replay *replay, const struct tk_pf_sched_event *event)
{
	struct task *task = event->kind == WAKE_UP ? task_of(replay, event->tid) : NULL;
	if (event->kind == SWITCH)
		replay_switch(replay, event);
	else if (event->kind == LOSS)
		forget_running(replay, event->cpu);
	else if (task && (!task->activity || activities[task->activity].state >= TK_BLOCKED))
		change_activity(replay, task, WOKEN, event->time_ns);
}

// The samples that the profile has already count for nothing in it. TK_NONE if there is no room.
static uint32_t add_value(struct tk_profile *profile)
{
	uint32_t value = tk_profile_add_value(profile, VALUE_NAME, "nanoseconds", 1);
	if (value == TK_NONE)
		tk_profile_warn(profile, "the scheduler's events are left out: there are too many "
					 "other values");
	else if (value)
		tk_profile_warn(profile, "for the time that threads spent in each state, pass "
					 "--value " VALUE_NAME " --state all");
	for (size_t i = 0; value != TK_NONE && i < profile->threads.count; i++) {
		struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++)
			tk_samples_set_value(samples, row, value, 0);
	}
	return value;
}

void tk_pf_add_thread_states(struct tk_pf_trace *trace, int64_t origin_ns)
{
	struct tk_profile *profile = trace->profile;
	size_t count = trace->sched_events.count;
	// Without switches, a woken thread would seem ready for ever.
	if (!trace->last_switch_by_cpu.entries.count)
		return;
	struct replay replay = {trace, add_value(profile), origin_ns};
	if (replay.value == TK_NONE)
		return;
	profile->timeless = false;
	for (enum activity i = RUNNING; i < ACTIVITY_COUNT; i++)
		replay.stacks[i] =
			tk_stacks_intern(&profile->stacks, TK_NO_STACK,
					 tk_profile_synthetic_frame(profile, activities[i].name));
	for (size_t i = 0; i < count; i++)
		replay_event(&replay, &trace->sched_events.items[i]);
	for (size_t i = 0; i < replay.tasks.count; i++)
		change_activity(&replay, &replay.tasks.items[i], UNKNOWN,
				trace->sched_events.items[count - 1].time_ns);
	tk_map_release(&replay.tid_by_cpu);
	tk_map_release(&replay.task_by_tid);
	free(replay.tasks.items);
}
