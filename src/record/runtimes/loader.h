// Some runtimes can be asked to load the agent into a process that is running already. Each has a
// folder here, whose file loader_NAME.c defines `tk_loader_NAME`.
#pragma once

#include "base/error.h"
#include "process/mappings.h"
#include "runtimes/runtime.h"
#include "wire/settings.h"

struct tk_agent_loader {
	const struct tk_runtime_kind *kind; // It has a `file_prefix`.
	const char *gains;                  // As in "sampled from outside, without its markers".
	// `binary` is the one of the process's `mappings` that holds the runtime. Once this
	// succeeds, the agent's first message is waiting.
	struct tokay_error *(*load)(pid_t pid, const tk_mapping_list *mappings,
				    const struct tk_mapping *binary,
				    const struct tk_settings *settings);
};

// Sets `*out` to the loader for the process's runtime, or to NULL if there is none. An error says
// why that runtime cannot take the agent.
TK_MUST_USE struct tokay_error *tk_load_agent(pid_t pid, const struct tk_settings *settings,
					      const struct tk_agent_loader **out);
