// The binaries loaded in this process. The agent sees the loader map and unmap each.
//
// A module's number never comes to mean another file or address, so neither cached rules nor the
// recorder's names can go stale.
#pragma once

#include "agent/patch/patch.h"
#include "agent/system/elf_view.h"
#include "wire/shared.h"

struct tk_module {
	// It spans only the code: the kernel may map another binary between the program's or the
	// loader's segments.
	struct tk_unwind_module unwind;
	uintptr_t first_page; // Of all its segments.
	uintptr_t end;
	uint32_t number;
	_Atomic bool is_loaded;
	enum tk_module_kind kind;
	uint64_t identity; // Of its file; 0 if that is not known.
	uintptr_t bias;
	struct tk_trampolines trampolines;
	enum {
		TK_COMPILER_UNCHECKED,
		TK_COMPILER_KNOWN,
		TK_COMPILER_UNKNOWN,
	} compiler;                // See lifecycle/code.c.
	_Atomic bool was_searched; // For runtimes: see stacks/runtimes.h.
	_Atomic uint32_t readers;  // Walks that are reading a runtime in it.
	bool is_go; // Go's runtime calls sigaltstack where the agent cannot intercept it.
	uint32_t build_id_size;
	uint8_t build_id[TK_MAX_BUILD_ID_BYTES];
	uint32_t path_offset;
	uint32_t path_size;
	uint64_t seen_ns;
	_Atomic uint32_t shared_in_session;
};

// Adds a binary that is loaded at `bias`, and says whether its number is new. NULL if there is no
// room. Call it with signals blocked.
struct tk_module *tk_modules_add(const struct tk_elf_view *view, uintptr_t bias,
				 enum tk_module_kind kind, const char *path, uint64_t identity,
				 bool *is_new);

// Whether a binary that is loaded at `bias` has been added.
bool tk_modules_have(uintptr_t bias);

// The loader is about to unmap from this address on.
void tk_modules_remove(uintptr_t address);

// Whether any of that memory is the code of a binary that has been patched.
bool tk_modules_are_patched_in(uintptr_t start, size_t size);

// Call it in a child of fork.
void tk_modules_note_fork(void);

// The module whose code holds `address` right now, or NULL.
struct tk_module *tk_module_find(uintptr_t address);

// The same, made known to the recorder. This and the next are safe in a handler.
const struct tk_unwind_module *tk_module_at(uintptr_t address);

// `pc`, or if that is in a trampoline, the place in its binary that it stands for.
uintptr_t tk_modules_original_pc(uintptr_t pc);

// The name by which the loader knows it, without its folder, cut to fit.
void tk_module_file_name(const struct tk_module *module, char *out, size_t size);

// The module of a frame key, or NULL.
struct tk_module *tk_module_of_frame_key(uint64_t frame_key);

// Makes sure that this session's recorder can read a frame key from an earlier session. Returns it.
uint64_t tk_module_share_frame_key(uint64_t frame_key);

// The frame key of the agent's own address 0.
uint64_t tk_modules_own_base(void);

// Counts the calls of dlclose that are under way.
extern _Atomic uint32_t tk_unloads_under_way;
// Counts the modules that have been removed. Another may then come to have the same addresses.
extern _Atomic uint32_t tk_modules_unloaded;
