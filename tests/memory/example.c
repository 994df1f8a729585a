// Writes a recording whose memory is known exactly, to standard output. Its process runs for 1 s.
//
//	remember  leaks 1 MiB every 10 ms, times the argument if there is one
//	parse     holds 200 MiB from 300 to 400 ms
//	format    makes 1,000 blocks of 100 bytes that last 1 us; each sample stands for 2.5
//	reserve   maps 8 MiB from 0 to 200 ms
#include <stdio.h>

#include "store/store.h"

#define MS INT64_C(1000000)
#define MIB (UINT64_C(1) << 20)

enum {
	MALLOC,
	MMAP,
	FAULTS,
};

static tk_stack_id call(struct tk_profile *profile, tk_stack_id caller, const char *name)
{
	struct tk_func func = {tk_intern(profile, name), TK_NO_LIBRARY,
			       tk_intern(profile, "shop.c")};
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.line = 10 * frame.func.i + 7;
	return tk_stacks_intern(&profile->stacks, caller,
				tk_frames_intern(&profile->frames, frame));
}

static void add_main_thread(struct tk_profile *profile, struct tk_thread *thread, uint64_t leaked)
{
	tk_stack_id root = call(profile, TK_NO_STACK, "main"), serve = call(profile, root, "serve");
	tk_stack_id remember = call(profile, serve, "remember");
	thread->main = true;
	for (int64_t ms = 0; ms < 1000; ms += 10) {
		TK_PUSH(thread->stream_samples, {ms * MS, TK_NO_TIME, 0, leaked, 1, remember});
		TK_PUSH(thread->stream_samples, {ms * MS, TK_NO_TIME, 0, 256, 1, remember, FAULTS});
	}
	TK_PUSH(thread->stream_samples, {300 * MS, 400 * MS, 0, 200 * MIB, 1,
					 call(profile, call(profile, root, "load"), "parse")});
	TK_PUSH(thread->stream_samples,
		{0, 200 * MS, 0, 8 * MIB, 1, call(profile, root, "reserve"), MMAP});
	for (int64_t ms = 0; ms < 1000; ms++)
		tk_samples_add(&thread->samples, (struct tk_sample){ms * MS, 0, serve});
}

static void add_worker(struct tk_profile *profile, struct tk_thread *thread)
{
	tk_stack_id format = call(profile, call(profile, TK_NO_STACK, "work"), "format");
	for (int64_t ms = 500; ms < 900; ms++) {
		TK_PUSH(thread->stream_samples, {ms * MS, ms * MS + 1000, 0, 100, 2.5, format});
		tk_samples_add(&thread->samples, (struct tk_sample){ms * MS, 0, format});
	}
}

int main(int argc, char **argv)
{
	uint64_t leaked = (argc > 1 ? strtoull(argv[1], NULL, 10) : 1) * MIB;
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	profile->interval_ns = MS;
	profile->duration_ns = 1000 * MS;
	tk_profile_stream(profile, "malloc", TK_STREAM_HEAP, 256);
	tk_profile_stream(profile, "mmap", TK_STREAM_MAPPINGS, 256);
	tk_profile_stream(profile, "page-faults", TK_STREAM_EVENT, 0);
	tk_profile_add_process(profile, 100, "shop");
	profile->processes.items->sampler = tk_intern(profile, "perf");
	tk_profile_add_thread(profile, 0, 100, "main");
	tk_profile_add_thread(profile, 0, 101, "worker");
	add_main_thread(profile, &profile->threads.items[0], leaked);
	add_worker(profile, &profile->threads.items[1]);
	TK_PUSH(profile->counters, {.name = tk_intern(profile, "Resident memory"),
				    .unit = tk_intern(profile, "bytes")});
	for (int64_t ms = 0; ms <= 1000; ms += 50)
		TK_PUSH(profile->counters.items->points,
			{ms * MS,
			 (double)((ms == 350 ? 265 : 20) * MIB + leaked * (uint64_t)(ms / 10))});

	TK_AUTO(buffer) struct tk_buffer out = {0};
	return tk_profile_finish(profile) || tk_store_save(profile, TK_STORE_ZSTD, &out) ||
	       fwrite(out.data, 1, out.size, stdout) != out.size;
}
