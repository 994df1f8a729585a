// Reads what libtokay keeps for each thread.
#include "agent/threads/library.h"

#include "agent/stacks/labels.h"

struct tk_link *_Atomic tk_library;

struct tk_program_thread *tk_link_newest_thread(void)
{
	return tk_library ? tk_library->newest_thread : NULL;
}

struct tk_labels *tk_link_own_labels(bool creates)
{
	struct tk_program_thread *own = tk_library ? tk_library->own_thread(creates) : NULL;
	return own ? &own->labels : NULL;
}

void tk_link_bind_own(struct tk_agent_thread *thread)
{
	tk_labels_bind(thread, TK_LABELS_OF_PROGRAM, tk_link_own_labels(false));
}
