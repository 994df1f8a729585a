// Writes a marker for each stop-the-world pause of the collector, with its cause.
#pragma once

void tk_jvm_gc_pauses_start(void);
