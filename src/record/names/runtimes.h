// Applies what runtimes say about a process: the names of its threads, and warnings.
#pragma once

#include "process/runtimes.h"
#include "record/model/recording.h"

// The whole name of one of a runtime's own threads, given the kernel's short one, or else `name`.
// `room` may be used for it.
const char *tk_runtime_whole_name(const struct tk_recording *recording,
				  const struct tk_recorded_thread *thread, const char *name,
				  char room[64]);

void tk_warn_of_runtime(struct tk_recording *recording, const struct tk_recorded_process *process,
			const struct tk_runtime_kind *kind, const char *problem);

// For a walk from outside, made with `binaries`.
void tk_apply_runtime_findings(struct tk_recording *recording, struct tk_recorded_thread *thread,
			       struct tk_binaries *binaries,
			       const struct tk_runtime_findings *findings);

// Says so if the profile's stacks pass through an interpreter of Ruby, PHP or Lua.
void tk_warn_of_unread_languages(struct tk_profile *profile);
