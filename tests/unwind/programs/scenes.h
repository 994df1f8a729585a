// Code that is hard to unwind, for a test to interrupt.
#pragma once

// Called first in each signal handler.
extern void (*scenes_on_signal)(void);

// Sets up signal handlers and stacks.
void scenes_prepare(void);

// Runs once through every scene that has correct unwind tables or none.
void scenes_play(void);
