// Has a running JVM load the agent, through HotSpot's attach mechanism.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "wire/settings.h"

bool tk_process_has_jvm(pid_t pid);

// Once it succeeds, the agent's first message is waiting. An error says why the JVM cannot take it.
TK_MUST_USE struct tokay_error *tk_jvm_attach(pid_t pid, const struct tk_settings *settings);
