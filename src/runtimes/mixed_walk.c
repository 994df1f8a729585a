// Chains the runtimes' parts of a walk, so that each takes its frames from the one inside it.
#include "runtimes/mixed_walk.h"

TK_SIGSAFE static bool add_part(struct tk_mixed_walk *mixed, unsigned index,
				const struct tk_runtime_thread *thread, struct tk_runtime *runtime,
				struct tk_kept_words *kept)
{
	struct tk_runtime_walk *part = &mixed->parts[index].part;
	*part = (struct tk_runtime_walk){.runtime = runtime,
					 .walk = mixed->walk,
					 .inner = mixed->outermost,
					 .thread = thread,
					 .kept = kept->of[index]};
	bool started = runtime->kind->start(part);
	if (started)
		mixed->outermost = part;
	return started;
}

TK_SIGSAFE void tk_mixed_walk_start(struct tk_mixed_walk *mixed, struct tk_walk *walk,
				    const struct tk_runtime_thread *thread,
				    struct tk_runtime *const runtimes[TK_MAX_RUNTIMES],
				    struct tk_kept_words *kept)
{
	mixed->walk = walk;
	mixed->outermost = NULL;
	// Only one runtime can take the unwinder's place.
	for (unsigned i = 0; i < TK_MAX_RUNTIMES; i++)
		if (runtimes[i] && !runtimes[i]->kind->only_inserts &&
		    add_part(mixed, i, thread, runtimes[i], kept))
			break;
	for (unsigned i = 0; i < TK_MAX_RUNTIMES; i++)
		if (runtimes[i] && runtimes[i]->kind->only_inserts)
			add_part(mixed, i, thread, runtimes[i], kept);
}

TK_SIGSAFE bool tk_mixed_walk_rescue(struct tk_mixed_walk *mixed)
{
	if (mixed->walk->end == TK_WALK_OUTERMOST)
		return false;
	for (struct tk_runtime_walk *part = mixed->outermost; part; part = part->inner)
		if (part->runtime->kind->rescue && part->runtime->kind->rescue(part))
			return mixed->outermost->runtime->kind->next(mixed->outermost);
	return false;
}
