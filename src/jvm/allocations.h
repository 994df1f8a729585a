// With --memory, samples the objects that the program allocates, and follows each to its end.
#pragma once

void tk_jvm_allocations_start(void);
