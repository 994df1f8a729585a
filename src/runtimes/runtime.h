// The one interface to runtimes that have frames of their own, such as the JVM, Python and V8.
//
// A runtime is a folder, whose file runtime_NAME.c defines `tk_runtime_NAME` (see kinds.h). It says
// how to recognise the runtime, and how to walk its frames among the native ones. The same code
// serves the agent, which walks its own thread, and the recorder, which walks another process's. So
// all of it must be fit for a signal handler: TK_SIGSAFE, with no lock and no allocation.
#pragma once

#include "runtimes/names.h"
#include "unwind/walk.h"

enum {
	TK_RUNTIME_WALK_BYTES = 2048,
	TK_RUNTIME_THREAD_WORDS = 4,
};

// A process's memory.
struct tk_process_memory {
	// Copies through the kernel, so any address will do. If some of it is not mapped, it gives
	// false and zeros. In the agent it is a system call each time. The recorder keeps what it
	// has read until the walk ends, or until `forget`.
	bool (*read)(struct tk_process_memory *memory, uint64_t address, void *out, size_t size);
	void (*forget)(struct tk_process_memory *memory);
	bool is_own; // It is this process's, so what is known to be mapped can simply be loaded.
};

// A loaded executable or library.
struct tk_runtime_binary {
	uint64_t start; // Of its code.
	uint64_t end;
	uint64_t bias;
	uint64_t dynamic;      // The address of its dynamic section.
	uint64_t key_offset;   // As in struct tk_unwind_module.
	uint64_t eh_frame_hdr; // Its address, or 0.
	uint64_t image_start;  // Of all its segments.
	uint64_t image_end;
	uint64_t constants_start; // Of the segment with `eh_frame_hdr`, which has .rodata too.
	uint64_t constants_end;
	char file_name[64]; // Without its folder; may be cut, or empty.
};

// A lock that a runtime builds from others, as Python does its GIL.
struct tk_runtime_lock {
	uint64_t address;
	uint64_t size; // Of all that its waiters wait on. 0 if there is no such lock.
};

// One runtime in one process. Each kind's own struct begins with it, and starts out zeroed and
// aligned to a page. Only the pages in use cost anything. In the agent all threads share it, and it
// outlives fork; the numbers of names stay valid there.
struct tk_runtime {
	const struct tk_runtime_kind *kind;
	struct tk_process_memory *memory;
	struct tk_names *names;
	struct tk_runtime_binary binary;
	// `open` sets these two.
	char version[TK_RUNTIME_VERSION_BYTES];
	char problem[TK_RUNTIME_NOTICE_BYTES]; // Ends the warning "... but no Python frames: ".
	struct tk_runtime_lock lock;           // `open` may set it.
};

// What `take_snapshot` read of a thread, soon after one of perf's samples.
struct tk_runtime_snapshot {
	const uint64_t *words;
	size_t count; // 0 if it failed.
	bool is_late; // The thread ran between the sample and the snapshot.
};

// The thread to be walked.
struct tk_runtime_thread {
	const struct tk_regs *regs; // A waiting thread has few: see `known`.
	int32_t tid;                // As the walker sees it, which may be another namespace's id.
	// The thread has run on since `regs` and a part of its stack were copied, as with perf's
	// samples. What the runtime says of it now is of another moment.
	bool has_moved_on;
	uint64_t now_ns;                            // On CLOCK_MONOTONIC. Set only in the recorder.
	const struct tk_runtime_snapshot *snapshot; // NULL if none was tried for.
};

// One runtime's part in one walk. Each kind's own struct, of up to TK_RUNTIME_WALK_BYTES, begins
// with it. The rest of that struct is not zeroed.
struct tk_runtime_walk {
	struct tk_runtime *runtime;
	struct tk_walk *walk;
	struct tk_runtime_walk *inner; // Another runtime's part, or NULL.
	const struct tk_runtime_thread *thread;
	// TK_RUNTIME_THREAD_WORDS for the runtime to keep from one walk of this thread to the next.
	// They start as zeros. In the recorder they may be those of an earlier thread with that id.
	uint64_t *kept;
	// The runtime sets this if it finds that the stack changed while it was read. All its
	// frames are then replaced by one that says so, under which the time is counted.
	bool torn;
	// It left out native frames, which were of an earlier moment than its snapshot.
	bool lacks_native_frames;
	// It may set this to the number of a name, which then becomes the thread's.
	uint32_t thread_name;
};

enum tk_runtime_state {
	TK_RUNTIME_LATER, // It has yet to start. `open` is called again before a later walk.
	TK_RUNTIME_READY,
	TK_RUNTIME_UNSUPPORTED, // The user gets a warning, which ends in `problem`.
};

// One of a runtime's own threads, whose name is longer than the 15 bytes that the kernel keeps.
struct tk_long_thread_name {
	const char *name;
	bool numbered; // Each such thread appends the lowest number that is free.
};

// Gets the frames of a suspended task, innermost first, and the number of tasks that it stands for.
typedef void tk_task_visitor(void *context, const uint64_t *frame_keys, size_t count, double tasks);

struct tk_runtime_kind {
	const char *name;     // As in "the JVM in process 7 has native frames, but no Java frames".
	const char *language; // "Java" there.
	// A binary that exports this symbol holds the runtime. Each is looked at when a walk first
	// comes to it.
	const char *symbol;
	// Unless NULL, a binary whose file's name begins so is looked at by the recorder even
	// before that, for a stack that begins in generated code.
	const char *file_prefix;
	size_t size; // Of its struct that begins with struct tk_runtime.
	// It only adds frames beside native ones, as Python does, and never takes the unwinder's
	// place. Its `inner` may then be a runtime that does.
	bool only_inserts;
	bool is_script; // --no-script-frames turns it off.
	// The agent does not look for it: a hook calls tk_runtimes_open, outside any handler.
	bool is_opened_by_hook;
	// Unless NULL, a warning for walks of a thread that `has_moved_on`. It follows the
	// process's name.
	const char *late_walk_warning;
	const struct tk_long_thread_name *long_thread_names; // Ends in a NULL name. May be NULL.

	// One thread at a time calls it.
	enum tk_runtime_state (*open)(struct tk_runtime *runtime);
	// Begins a walk. With false, the runtime has no part in this one.
	bool (*start)(struct tk_runtime_walk *part);
	// Moves on to the next frame, innermost first, as tk_walk_next does, and gets native frames
	// from tk_runtime_walk_inner. For a frame of its own it sets `code`, `sp` and `cfa` in
	// `part->walk`, and clears `foreign`. Frames that share a native frame get stack addresses
	// one byte apart, rising, so that labels find their places among them. After generated
	// code, tk_walk_resume hands the stack back to the unwinder. To give up, it sets `end`, and
	// clears `quick_size`.
	bool (*next)(struct tk_runtime_walk *part);
	// Unless NULL, it is called when `next` has given false short of the outermost frame. With
	// true, it has found a way on, and `next` is called again.
	bool (*rescue)(struct tk_runtime_walk *part);
	// For a runtime whose frames are not on the stack that perf copies; otherwise NULL. The
	// recorder calls it as soon as a sample arrives, on several threads at once, each with its
	// own `memory` and `kept`. It fills `words`, and returns their number, or 0.
	size_t (*take_snapshot)(struct tk_runtime *runtime, struct tk_process_memory *memory,
				uint64_t sp, uint64_t *kept, uint64_t *words, size_t room);

	// For a runtime that sets `lock`: its name, and the id of the thread that holds it now, in
	// the process's own namespace, or 0.
	const char *lock_name;
	int32_t (*find_lock_holder)(struct tk_runtime *runtime);

	// Unless NULL, the recorder calls it now and then to sample the tasks that are on no
	// thread. If there are many, `random` picks some. Their time goes to a made-up thread of
	// that name.
	void (*sample_tasks)(struct tk_runtime *runtime, uint64_t random, tk_task_visitor *visit,
			     void *context);
	const char *tasks_thread_name;
};

TK_INLINE bool tk_runtime_walk_inner(struct tk_runtime_walk *part)
{
	return part->inner ? part->inner->runtime->kind->next(part->inner)
			   : tk_walk_next(part->walk);
}

// For an address that may be any number at all.
TK_INLINE bool tk_runtime_read(struct tk_runtime *runtime, uint64_t address, void *out, size_t size)
{
	return runtime->memory->read(runtime->memory, address, out, size);
}

// For memory that is known to be mapped: in the agent a wrong address would kill the program.
TK_INLINE bool tk_runtime_load(struct tk_runtime *runtime, uint64_t address, void *out, size_t size)
{
	if (!runtime->memory->is_own)
		return tk_runtime_read(runtime, address, out, size);
	__builtin_memcpy(out, (const void *)address, size);
	return true;
}

// Sets the addresses of a binary from its program headers, and zeroes the rest.
void tk_runtime_binary_describe(struct tk_runtime_binary *binary, const Elf64_Phdr *headers,
				size_t count, uint64_t bias);

// The address of a symbol that a binary exports, or 0. In the agent it makes no system call.
uint64_t tk_exported_symbol(struct tk_process_memory *memory,
			    const struct tk_runtime_binary *binary, const char *name);
uint64_t tk_exported_symbol_with_size(struct tk_process_memory *memory,
				      const struct tk_runtime_binary *binary, const char *name,
				      uint64_t *size);

TK_INLINE uint64_t tk_runtime_symbol(struct tk_runtime *runtime, const char *name)
{
	return tk_exported_symbol(runtime->memory, &runtime->binary, name);
}

// These append to a string in a buffer of `size` bytes, such as `problem`, and cut it to fit.
void tk_runtime_append(char *buffer, size_t size, const char *text);
void tk_runtime_append_number(char *buffer, size_t size, uint64_t number);
