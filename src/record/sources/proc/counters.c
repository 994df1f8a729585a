// Reads a process's counters from its CPU clock and from /proc.
#include "record/sources/proc/counters.h"

#include "process/clock.h"
#include "process/proc_files.h"

#define PERIOD_NS (50 * TK_MS)

enum kind {
	CPU,
	RESIDENT,
	READ,
	WRITTEN,
	KINDS,
};

static const struct {
	const char *name;
	const char *unit;
	bool cumulative;
} kinds[KINDS] = {
	[CPU] = {"CPU time", "nanoseconds", true},
	[RESIDENT] = {"Resident memory", "bytes", false},
	[READ] = {"Bytes read", "bytes", true},
	[WRITTEN] = {"Bytes written", "bytes", true},
};

struct series {
	uint32_t row; // TK_NONE until it has a point.
	int64_t value;
	int64_t point_ns; // Of its last point.
};

struct tk_process_counters {
	clockid_t clock;
	int io_fd; // Kept, since it cannot be opened once the process has exited.
	int64_t polled_ns;
	struct series series[KINDS];
};

static int64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	return found ? strtoll(found + strlen(label), NULL, 10) : -1;
}

// What cannot be read is negative. A process that has not run has changed nothing.
static void read_values(const struct tk_recorded_process *process, int64_t values[KINDS])
{
	const struct tk_process_counters *counters = process->counters;
	int64_t cpu_ns = counters->clock ? tk_read_clock_ns(counters->clock) / TK_US * TK_US : 0;
	for (int kind = 0; kind < KINDS; kind++)
		values[kind] = -1;
	if (!cpu_ns || cpu_ns == counters->series[CPU].value)
		return;
	values[CPU] = cpu_ns;

	char text[256];
	tk_read_process_file(process->pid, "statm", text, sizeof text);
	int64_t pages = number_after(text, " ");
	values[RESIDENT] = pages > 0 ? pages * sysconf(_SC_PAGESIZE) : -1;
	if (counters->io_fd >= 0)
		tk_reread_text(counters->io_fd, text, sizeof text);
	else
		tk_read_process_file(process->pid, "io", text, sizeof text);
	values[READ] = number_after(text, "rchar:");
	values[WRITTEN] = number_after(text, "wchar:");
}

static void add_point(struct tk_profile *profile, struct series *series, int64_t time_ns)
{
	TK_PUSH(profile->counters.items[series->row].points, {time_ns, (double)series->value});
	series->point_ns = time_ns;
}

static void poll_at(struct tk_recording *recording, struct tk_recorded_process *process,
		    int64_t time_ns)
{
	struct tk_profile *profile = recording->profile;
	struct tk_process_counters *counters = process->counters;
	int64_t values[KINDS];
	read_values(process, values);
	for (int kind = 0; kind < KINDS; kind++) {
		struct series *series = &counters->series[kind];
		if (values[kind] < 0 || values[kind] == series->value)
			continue;
		if (series->row == TK_NONE) {
			series->row = (uint32_t)profile->counters.count;
			TK_PUSH(profile->counters, {.process = process->row,
						    .name = tk_intern(profile, kinds[kind].name),
						    .unit = tk_intern(profile, kinds[kind].unit),
						    .cumulative = kinds[kind].cumulative});
		}
		// It had its old value until the last poll.
		if (series->value >= 0 && series->point_ns < counters->polled_ns)
			add_point(profile, series, counters->polled_ns);
		series->value = values[kind];
		add_point(profile, series, time_ns);
	}
	counters->polled_ns = time_ns;
}

// A process that is older than the recording has its first reading as its base.
static void begin(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_process_counters *counters = TK_NEW(struct tk_process_counters, 1);
	process->counters = counters;
	if (clock_getcpuclockid(process->pid, &counters->clock))
		counters->clock = 0;
	// It has a pidfd only while there are descriptors to spare.
	counters->io_fd = process->pid_fd < 0 ? -1 : tk_open_process_file(process->pid, "io");
	counters->polled_ns = tk_process_row(recording, process)->start_ns;
	bool is_new = !process->is_older;
	for (int kind = 0; kind < KINDS; kind++)
		counters->series[kind] = (struct series){TK_NONE, is_new ? 0 : -1, -1};
	poll_at(recording, process, recording->now_ns);
}

bool tk_process_counters_poll(struct tk_recording *recording, struct tk_recorded_process *process)
{
	int64_t before_ns = process->counters ? process->counters->series[CPU].value : 0;
	if (!process->counters && process->threads.count)
		begin(recording, process);
	else if (process->counters && recording->now_ns - process->counters->polled_ns >= PERIOD_NS)
		poll_at(recording, process, recording->now_ns);
	return process->counters && process->counters->series[CPU].value != before_ns;
}

void tk_process_counters_end(struct tk_recording *recording, struct tk_recorded_process *process,
			     int64_t time_ns)
{
	if (!process->counters)
		return;
	poll_at(recording, process, TK_MAX(time_ns, process->counters->polled_ns));
	tk_auto_close(&process->counters->io_fd);
	free(TK_TAKE(process->counters));
}

// Each segment gets a point of its own, in case those before it are dropped.
void tk_process_counters_remap(struct tk_recorded_process *process, const struct tk_copier *copier)
{
	for (int kind = 0; process->counters && kind < KINDS; kind++) {
		struct series *series = &process->counters->series[kind];
		if ((series->row = tk_carry_counter(copier, series->row)) != TK_NONE)
			add_point(copier->to, series, process->counters->polled_ns);
	}
}
