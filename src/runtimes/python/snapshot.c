// Lists a thread's frames, and checks that they were not changing.
#include "runtimes/python/snapshot.h"

#include "runtimes/python/frames.h"

enum {
	ATTEMPTS = 3
};

struct snapshot {
	uint64_t *words;
	size_t room;
	size_t count;
	bool differs; // From the words that were there.
};

TK_INLINE bool put(struct snapshot *snapshot, uint64_t word)
{
	if (snapshot->count == snapshot->room)
		return false;
	uint64_t *slot = &snapshot->words[snapshot->count];
	// Any line of the innermost function goes with the same callers.
	bool is_innermost = snapshot->count++ == TK_PYTHON_SNAPSHOT_FRAMES + 1;
	snapshot->differs |= is_innermost ? tk_managed_key_name(*slot) != tk_managed_key_name(word)
					  : *slot != word;
	*slot = word;
	return true;
}

TK_SIGSAFE static bool read_frames(struct tk_python_reader reader, uint64_t sp,
				   struct tk_python_kept *kept, struct snapshot *snapshot)
{
	struct tk_python_thread thread;
	snapshot->count = TK_PYTHON_SNAPSHOT_FRAMES;
	snapshot->differs = false;
	if (!tk_python_find_thread(&reader, sp, kept, &thread))
		return true;
	struct tk_python_frames frames;
	tk_python_frames_start(&frames, reader, &thread, kept, NULL);
	for (uint64_t word; (word = tk_python_next_group(&frames));)
		do
			if (!put(snapshot, word))
				return true;
		while ((word = tk_python_next_frame(&frames)));
	return !frames.failed;
}

TK_SIGSAFE size_t tk_python_take_snapshot(struct tk_runtime *runtime,
					  struct tk_process_memory *memory, uint64_t sp,
					  uint64_t *kept, uint64_t *words, size_t room)
{
	struct tk_python_reader reader = {(struct tk_python *)runtime, memory};
	struct tk_python_kept *own = (struct tk_python_kept *)kept;
	struct snapshot snapshot = {words, room};
	// Two readings in a row must agree.
	size_t last_count = 0;
	for (unsigned i = 0; i <= ATTEMPTS; i++) {
		memory->forget(memory);
		bool whole = read_frames(reader, sp, own, &snapshot);
		words[TK_PYTHON_SNAPSHOT_THREAD_NAME] = own->name;
		if (whole && snapshot.count == last_count && !snapshot.differs)
			return last_count;
		last_count = whole ? snapshot.count : 0;
	}
	return 0;
}
