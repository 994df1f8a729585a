// What the hooks that start programs have in common.
#pragma once

#include <stddef.h>

// The room that tk_settings_inject() needs for `envp`, or 0 if the new program is not to be
// followed, or the stack cannot take that room and `other_stack_bytes` more.
size_t tk_exec_room(char *const *envp, size_t other_stack_bytes);
