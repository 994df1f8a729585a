// Chooses how each process is sampled, and changes that whenever it has to.
//
// Every process is followed from its birth. An agent that announces itself takes over the sampling.
// Where none does, or it withdraws, perf events sample the process from outside, or ptrace if the
// user has asked for it. With neither, the process still has its threads, CPU totals and waits.
#pragma once

#include "record/model/recording.h"
#include "record/sources/agent/listener.h"

// Takes in a message from an agent, other than a request.
void tk_samplers_receive(struct tk_recording *recording, struct tk_delivery *delivery);

// The command has been forked, and is held before its exec. `program` describes it as a
// TK_MESSAGE_UNSAMPLED would.
void tk_samplers_follow_command(struct tk_recording *recording, const struct tk_message *program,
				bool expects_agent);

// Samples a process that is running already, and the children that it starts from now on.
TK_MUST_USE struct tokay_error *tk_samplers_attach(struct tk_recording *recording, pid_t id);

// Fails, with advice, unless perf events can sample from outside.
TK_MUST_USE struct tokay_error *tk_samplers_check_perf(struct tk_recording *recording);

// Perf events that were opened ahead of an exec have reported it.
void tk_samplers_note_exec(struct tk_recording *recording, struct tk_recorded_process *process,
			   int64_t time_ns);

// Finds a sampler for each process and thread that needs one. Call it when all sources are read.
void tk_samplers_review(struct tk_recording *recording);

// Warns of a process that has no stacks of running code, once. Call it now and then, and at the
// process's end: at first it may only be waiting for its agent.
void tk_samplers_warn(struct tk_recording *recording, struct tk_recorded_process *process);
