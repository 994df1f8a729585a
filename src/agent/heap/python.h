// Samples the objects that CPython's own allocator serves.
#pragma once

// Does nothing unless the process has a CPython that has yet to start.
void tk_python_hooks_install(void);
