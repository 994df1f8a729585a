// Marks each pause in which the collector stops the world, with its cause.
#pragma once

void tk_jvm_gc_pauses_start(void);
