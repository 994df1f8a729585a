// Notices when an agent stops sampling, and makes it stop when a debugger would see its signals.
#pragma once

#include "record/sources/agent/image.h"

// Returns the enum tk_obstacle for which the agent has withdrawn, until that is confirmed; or 0. If
// the agent has only given up its perf event, this closes that, and its ticks then serve alone.
uint32_t tk_agent_check_withdrawal(struct tk_image *image);
// Closes the agent's perf events, and lets it go on.
void tk_agent_confirm_withdrawal(struct tk_image *image);

// The process's tracer, or 0. Call it in each round; it reads /proc only now and then.
pid_t tk_agent_poll_tracer(const struct tk_recording *recording,
			   const struct tk_recorded_process *process);
// `has_other_sampler` says that the process can be sampled from outside.
void tk_agent_yield_to_tracer(struct tk_image *image, pid_t tracer, bool has_other_sampler);

// Whether the process has called exec with no word from its agent. Call it in each round; it reads
// /proc only when the process has used CPU time and given no sample.
bool tk_agent_has_vanished(const struct tk_recording *recording,
			   const struct tk_recorded_process *process);
