// Lists of events for the recorder's model.
//
// Times are in milliseconds. Threads 10 to 19 are process 10's, and so on.
#pragma once

#include "process/clock.h"
#include "record/model/events.h"
#include "record/model/tasks.h"

#define EVENT(kind, ms, id, ...)                                  \
	{                                                         \
		kind, (ms)*TK_MS, (id) / 10 * 10, id, __VA_ARGS__ \
	}
#define FORK(ms, id, parent) EVENT(TK_EVENT_FORK, ms, id, .fork = {(parent) / 10 * 10, parent})
#define EXEC(ms, id, ...) EVENT(TK_EVENT_EXEC, ms, id, .exec = {__VA_ARGS__})
#define EXIT(ms, id) EVENT(TK_EVENT_THREAD_EXIT, ms, id)

#define APPLY(recording, ...)                                    \
	do {                                                     \
		const struct tk_event events[] = {__VA_ARGS__};  \
		for (size_t i = 0; i < TK_COUNT(events); i++) {  \
			(recording)->now_ns = events[i].time_ns; \
			tk_model_apply(recording, &events[i]);   \
		}                                                \
	} while (0)

static inline void on_process(struct tk_recording *recording, struct tk_recorded_process *process)
{
}

static inline void on_program(struct tk_recording *recording, struct tk_recorded_process *process,
			      int64_t time_ns)
{
}

static inline void on_thread(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
}

static inline const char *same_name(const struct tk_recording *recording,
				    const struct tk_recorded_thread *thread, const char *name,
				    char room[64])
{
	return name;
}

// A recording at 1 kHz, with a tick of 4 ms and no sources.
static inline void begin_model(struct tk_recording *recording)
{
	static const struct tk_task_hooks hooks = {on_process, on_program, on_process,
						   on_thread,  on_thread,  same_name};
	tk_model_begin(recording, &hooks, TK_MS, 50 * TK_MS);
	recording->settings.perf_period_ns = TK_MS;
	recording->tick_ns = 4 * TK_MS;
}

static inline void end_processes(struct tk_recording *recording)
{
	while (recording->processes.count)
		tk_process_end(recording, recording->processes.items[0], recording->now_ns);
}
