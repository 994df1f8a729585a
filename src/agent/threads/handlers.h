// The agent's signal handlers.
#pragma once

#include <stdbool.h>

void tk_handlers_install(bool has_perf_timer);
