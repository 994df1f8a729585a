// Opens the events that report tasks, and turns their records into the model's events.
#include "record/sources/perf/task_records.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "process/tasks.h"
#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/sources/perf/inherited_event.h"
#include "record/sources/proc/scan.h"
#include "record/system/recording_clock.h"

// What inheriting the events may cost the program: this much at once, and a share of the time.
#define COST_OF_AN_EVENT_NS (4 * TK_US)
#define BURST_NS (3 * TK_MS)

enum {
	TIME_DIVISOR = 500,
	RING_BYTES = 32 << 10,
};

struct tk_task_records {
	struct tk_inherited_event event;
	int64_t budget_ns;
	int64_t earned_until_ns;
};

void tk_task_records_close(struct tk_recording *recording)
{
	struct tk_task_records *records = TK_TAKE(recording->task_records);
	if (records)
		tk_inherited_event_close(&records->event);
	free(records);
}

bool tk_task_records_open(struct tk_recording *recording, pid_t pid)
{
	struct perf_event_attr attr = tk_perf_inherited_attr(PERF_COUNT_SW_DUMMY);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.exclude_kernel = attr.exclude_callchain_kernel = true;
	struct tk_inherited_event event = {0};
	if (!tk_inherited_event_open(&event, &attr, pid, RING_BYTES, RING_BYTES))
		return false;
	recording->task_records = TK_NEW(struct tk_task_records, 1);
	*recording->task_records = (struct tk_task_records){event, .budget_ns = BURST_NS};
	return true;
}

void tk_task_records_enable(struct tk_recording *recording)
{
	const struct tk_task_records *records = recording->task_records;
	for (size_t i = 0; records && i < records->event.fds.count; i++)
		ioctl(records->event.fds.items[i], PERF_EVENT_IOC_ENABLE, 0);
}

int64_t tk_task_records_ended_cpu_ns(const struct tk_recording *recording)
{
	const struct tk_task_records *records = recording->task_records;
	if (!records)
		return 0;
	int64_t sum_ns = 0;
	for (size_t i = 0; i < records->event.fds.count; i++) {
		uint64_t count_and_time[2];
		if (read(records->event.fds.items[i], count_and_time, sizeof count_and_time) > 0)
			sum_ns += (int64_t)count_and_time[1];
	}
	for (size_t i = 0; i < recording->processes.count; i++)
		sum_ns -= tk_read_process_clock(recording->processes.items[i]->pid);
	return sum_ns;
}

static void read_fork(struct tk_recording *recording, const struct tk_perf_record *record,
		      int64_t time_ns)
{
	struct tk_task_records *records = recording->task_records;
	struct tk_perf_task task;
	tk_perf_task_parse(record, &task);
	// Threads are reported by agents and by the perf sampler, or else found in /proc.
	if (task.tid != task.pid) {
		records->budget_ns -= (int64_t)records->event.fds.count * COST_OF_AN_EVENT_NS;
		tk_proc_scan_note_thread(recording);
		return;
	}
	struct tk_recorded_process *older = tk_process_find(recording, task.pid);
	if (older && older->task_records.saw_fork && older->exit_ns == TK_NO_TIME)
		older->exit_ns = TK_MIN(older->task_records.exit_ns, time_ns - TK_US);
	tk_model_apply(recording, &(struct tk_event){TK_EVENT_FORK, time_ns, task.pid, task.tid,
						     .fork = {task.parent_pid, task.parent_tid}});
	tk_process_find(recording, task.pid)->task_records.saw_fork = true;
}

static void read_exec(struct tk_recording *recording, struct tk_recorded_process *process,
		      const struct tk_perf_record *record, int64_t time_ns)
{
	// The new program's agent may have announced itself already, or be about to.
	if (process->image && time_ns > process->image_start_ns)
		process->task_records.exec_ns = time_ns;
	if (process->method != TK_METHOD_UNDECIDED)
		return;
	struct tk_perf_comm comm;
	tk_perf_comm_parse(record, &comm);
	struct tk_recorded_thread *main = tk_thread_find(process, process->pid);
	if (main && process->is_command)
		tk_thread_rename(recording, main, comm.name, true);
	else
		tk_model_apply(recording, &(struct tk_event){TK_EVENT_EXEC, time_ns, process->pid,
							     .exec.name = comm.name});
}

static void read_record(struct tk_recording *recording, const struct tk_perf_record *record)
{
	int64_t time_ns = tk_recording_time(recording, record->time_ns);
	if (record->type == PERF_RECORD_LOST) {
		tk_proc_scan_request(recording);
		return;
	}
	if (record->type == PERF_RECORD_FORK) {
		read_fork(recording, record, time_ns);
		return;
	}
	struct tk_recorded_process *process = tk_process_find(recording, record->pid);
	if (process && tk_perf_record_is_exec(record))
		read_exec(recording, process, record, time_ns);
	if (process && record->type == PERF_RECORD_EXIT) {
		process->task_records.exit_ns = time_ns;
		if (record->tid == record->pid)
			process->task_records.main_exit_ns = time_ns;
	}
}

void tk_task_records_gather(struct tk_recording *recording)
{
	if (recording->task_records)
		tk_perf_rings_gather(recording->task_records->event.rings);
}

void tk_task_records_apply(struct tk_recording *recording)
{
	struct tk_task_records *records = recording->task_records;
	if (!records)
		return;
	int64_t earned_ns = (recording->now_ns - records->earned_until_ns) / TIME_DIVISOR;
	records->budget_ns = TK_MIN(records->budget_ns + earned_ns, BURST_NS);
	records->earned_until_ns = recording->now_ns;
	for (struct tk_perf_record record; tk_perf_rings_next(records->event.rings, &record);)
		read_record(recording, &record);
	if (records->budget_ns >= 0)
		return;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	tk_perf_rings_gather(records->event.rings);
	for (struct tk_perf_record record; tk_perf_rings_next(records->event.rings, &record);)
		read_record(recording, &record);
	tk_task_records_close(recording);
	tk_proc_scan_request(recording);
}
