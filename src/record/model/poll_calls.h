// Takes in the calls of poll, select and epoll_wait that an agent has timed. Each is a wait, and
// may end a turn of an event loop.
#pragma once

#include "record/model/offcpu_thread.h"

struct tk_poll_call_start {
	tk_stack_id stack; // None if it was lost.
	int64_t sp;        // These two are as in struct tk_loop_calls.
	int64_t object;
	bool idle; // The program has said that the thread's waits are for work.
};

void tk_poll_calls_enter(struct tk_offcpu_thread *offcpu, struct tk_poll_call_start start,
			 int64_t time_ns);
void tk_poll_calls_leave(struct tk_offcpu_thread *offcpu, int64_t time_ns);
void tk_poll_calls_set_idle(struct tk_offcpu_thread *offcpu, bool idle, int64_t time_ns);

// Calls up to `time_ns` may have been lost, and so may the end of one that is under way. Readings
// must then explain its time.
void tk_poll_calls_abandon(struct tk_offcpu_thread *offcpu, int64_t time_ns);
// The same, only if a call is under way: a signal handler has jumped out of it, or waits inside it.
void tk_poll_calls_interrupt(struct tk_offcpu_thread *offcpu);

// The thread has begun to run another program.
void tk_poll_calls_restart(struct tk_offcpu_thread *offcpu, int64_t time_ns);
