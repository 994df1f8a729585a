// Puts the hooks in force in a process that did not preload the agent. They then stay for good.
#pragma once

void tk_hooks_redirect(void);
