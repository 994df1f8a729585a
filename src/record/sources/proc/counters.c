// Reads a process's counters from its CPU clock and from /proc.
#include "record/sources/proc/counters.h"

#include "process/clock.h"
#include "process/proc_files.h"
#include "record/model/events.h"
#include "record/system/recording_clock.h"

#define PERIOD_NS (50 * TK_MS)

enum {
	MOST_TRIES = 3,
};

enum kind {
	CPU,
	RESIDENT,
	READ,
	WRITTEN,
	KINDS,
};

static const struct tk_counter_reading kinds[KINDS] = {
	[CPU] = {.name = "CPU time", .unit = "nanoseconds", .cumulative = true},
	[RESIDENT] = {.name = "Resident memory", .unit = "bytes"},
	[READ] = {.name = "Bytes read", .unit = "bytes", .cumulative = true},
	[WRITTEN] = {.name = "Bytes written", .unit = "bytes", .cumulative = true},
};

struct tk_polled_counters {
	clockid_t clock;
	int io_fd; // Kept, since it cannot be opened once the process has exited.
	int64_t polled_ns;
	int64_t values[KINDS]; // As last read; -1 if they have not been.
};

static int64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	return found ? strtoll(found + strlen(label), NULL, 10) : -1;
}

// Also gives the time of the reading. If the recorder is preempted between the two, the process
// would seem to use more CPU time than has passed, so it reads again.
static int64_t read_cpu_clock(const struct tk_recording *recording, clockid_t clock,
			      int64_t *time_ns)
{
	for (int tries = 1;; tries++) {
		*time_ns = tk_recording_elapsed_ns(recording);
		int64_t cpu_ns = clock ? tk_read_clock_ns(clock) / TK_US * TK_US : 0;
		if (tries == MOST_TRIES || tk_recording_elapsed_ns(recording) - *time_ns < TK_MS)
			return cpu_ns;
	}
}

// What cannot be read is negative. A process that has not run has changed nothing.
static void read_values(const struct tk_recorded_process *process, int64_t cpu_ns,
			int64_t values[KINDS])
{
	const struct tk_polled_counters *counters = process->polled_counters;
	for (int kind = 0; kind < KINDS; kind++)
		values[kind] = -1;
	if (!cpu_ns || cpu_ns == counters->values[CPU])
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

// `end_ns` is when the recording of the process ended, or TK_NO_TIME.
static void poll_counters(struct tk_recording *recording, struct tk_recorded_process *process,
			  int64_t end_ns)
{
	struct tk_polled_counters *counters = process->polled_counters;
	int64_t time_ns, values[KINDS];
	read_values(process, read_cpu_clock(recording, counters->clock, &time_ns), values);
	if (end_ns != TK_NO_TIME)
		time_ns = TK_MAX(end_ns, counters->polled_ns);
	for (int kind = 0; kind < KINDS; kind++) {
		if (values[kind] < 0)
			continue;
		struct tk_counter_reading reading = kinds[kind];
		reading.id = (uint64_t)kind;
		reading.value = (double)values[kind];
		reading.is_polled = true;
		reading.before = (double)counters->values[kind];
		reading.before_ns = counters->polled_ns;
		tk_model_apply(recording,
			       &(struct tk_event){TK_EVENT_COUNTER, time_ns, .process = process,
						  .counter = reading});
		counters->values[kind] = values[kind];
	}
	counters->polled_ns = time_ns;
}

// A process that is older than the recording has its first reading as its base.
static void begin(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_polled_counters *counters = TK_NEW(struct tk_polled_counters, 1);
	process->polled_counters = counters;
	if (clock_getcpuclockid(process->pid, &counters->clock))
		counters->clock = 0;
	// It has a pidfd only while there are descriptors to spare.
	counters->io_fd = process->pid_fd < 0 ? -1 : tk_open_process_file(process->pid, "io");
	counters->polled_ns = tk_process_start_ns(recording, process);
	bool is_new = !process->is_older;
	for (int kind = 0; kind < KINDS; kind++)
		counters->values[kind] = is_new ? 0 : -1;
	poll_counters(recording, process, TK_NO_TIME);
}

bool tk_process_counters_poll(struct tk_recording *recording, struct tk_recorded_process *process)
{
	int64_t before_ns = process->polled_counters ? process->polled_counters->values[CPU] : 0;
	if (!process->polled_counters && process->threads.count)
		begin(recording, process);
	else if (process->polled_counters &&
		 recording->now_ns - process->polled_counters->polled_ns >= PERIOD_NS)
		poll_counters(recording, process, TK_NO_TIME);
	return process->polled_counters && process->polled_counters->values[CPU] != before_ns;
}

void tk_process_counters_end(struct tk_recording *recording, struct tk_recorded_process *process,
			     int64_t time_ns)
{
	if (!process->polled_counters)
		return;
	poll_counters(recording, process, time_ns);
	tk_auto_close(&process->polled_counters->io_fd);
	free(TK_TAKE(process->polled_counters));
}
