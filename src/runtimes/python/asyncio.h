// Reads asyncio's tasks: their names, what each awaits, and which task awaits it.
//
// A task's frames are given innermost first, as in wire/managed.h. After its coroutines comes its
// name, as a label, and then the same for the task that awaits it, and so on, while there is room.
#pragma once

#include "runtimes/python/threads.h"

// What lies outside a coroutine that is running, if it is the outermost one of a task: from that
// task's name on. Returns the number of frames.
uint32_t tk_python_running_task(const struct tk_python_reader *reader,
				const struct tk_python_thread *thread, uint64_t coroutine,
				uint64_t *codes, uint32_t room);

// The frames of a task that is suspended. There are none if it is running or done.
uint32_t tk_python_suspended_task(const struct tk_python_reader *reader, uint64_t task,
				  uint64_t *codes, uint32_t room);

// Calls `visit` for each task in the process, while it gives true.
void tk_python_list_tasks(const struct tk_python_reader *reader,
			  bool (*visit)(void *context, uint64_t task), void *context);
