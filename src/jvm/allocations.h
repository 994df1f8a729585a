// With --memory, samples the objects that the program allocates, and records when each is
// collected.
#pragma once

void tk_jvm_allocations_start(void);
