// How the frames of a runtime (the JVM, Python, V8) travel: as frame keys in a module of their own,
// which point into a table of names.
//
// A name is written once, before the first code that uses it, so a function keeps its name after
// its runtime has freed it, and after the process has died.
#pragma once

#include "wire/records.h"

enum {
	TK_MANAGED_MODULE = 0x3ff00,
	TK_NAMES_BYTES = 16 << 20,
	TK_NAME_ALIGNMENT = 8,     // A name's number is its offset in the table, in these units.
	TK_NAME_PART_BYTES = 1024, // A longer text is cut.
	TK_MAX_INLINED = 64,
	TK_MANAGED_LINE_BITS = 17,
	TK_MAX_RUNTIMES = 4,
	TK_RUNTIME_VERSION_BYTES = 16,
	TK_RUNTIME_NOTICE_BYTES = 192,
};

// Names that are in no table.
enum {
	TK_NAME_UNKNOWN,
	TK_NAME_NO_ROOM,
	TK_NAME_TORN, // Stands for a whole stack that changed while it was read.
	TK_FIXED_NAMES,
};

enum tk_name_kind {
	TK_NAME_FUNCTION = 1, // Written in the runtime's language.
	TK_NAME_PYTHON,       // The same in Python. The recorder adds what the program's files say.
	TK_NAME_OLD_PYTHON,   // Before 3.11, when its name lacks its class.
	TK_NAME_JAVA,         // A method. The recorder adds its jar.
	TK_NAME_LABEL,        // What the program calls a piece of its work, such as a task.
	TK_NAME_STUB,         // Code that the runtime has for itself, such as its interpreter.
	TK_NAME_SYNTHETIC,    // No code at all, such as "(unwalkable: stub)".
	TK_NAME_PLACE,        // A line and column in `function` that do not fit in a frame key.
	TK_NAME_SOURCE_MAP,   // A script's. Its `line` is an enum tk_source_map_form.
};

enum tk_source_map_form {
	TK_SOURCE_MAP_URL,  // The text is its URL, or empty if the script names none.
	TK_SOURCE_MAP_JSON, // The text is the end of the map, and `link` has what comes before.
	TK_SOURCE_MAP_IN_SCRIPT, // It is inline, but was too large to copy.
};

// An entry of the table. Its texts are UTF-8, and follow one another with no terminator.
struct tk_name {
	uint16_t kind;
	uint16_t name_size;
	uint16_t file_size;
	uint16_t library_size;
	uint32_t line; // Lines and columns count from 1; 0 is unknown.
	uint32_t column;
	union {
		uint64_t function;
		uint64_t link; // In a function: its script's source map, or 0.
	};
	char texts[];
};

// What the agent tells the recorder about one runtime in its process.
struct tk_shared_runtime {
	_Atomic uint32_t is_set; // Set after the rest.
	char version[TK_RUNTIME_VERSION_BYTES];
	char problem[TK_RUNTIME_NOTICE_BYTES]; // Why it has only native frames, or empty.
	uint64_t lock_address;                 // As in struct tk_runtime_lock.
	uint64_t lock_size;
};

struct tk_shared_runtimes {
	// The table of names takes the place of some threads' slots. This is the first, plus 1.
	_Atomic uint32_t names_slot;
	_Atomic int32_t main_tid; // The runtime's main thread, if it is not the process's.
	struct tk_shared_runtime each[TK_MAX_RUNTIMES]; // In the order of tk_runtime_kinds.
};

// `line` must fit in TK_MANAGED_LINE_BITS. The depth of inlining may also be added afterwards.
TK_INLINE uint64_t tk_managed_key(uint32_t name, uint32_t line, unsigned inline_depth)
{
	return tk_frame_key_base(TK_MANAGED_MODULE) |
	       ((uint64_t)name << TK_MANAGED_LINE_BITS | line) * TK_MAX_INLINED | inline_depth;
}

TK_INLINE bool tk_frame_key_is_managed(uint64_t frame_key)
{
	return frame_key - tk_frame_key_address(frame_key) == tk_frame_key_base(TK_MANAGED_MODULE);
}

TK_INLINE uint32_t tk_managed_key_name(uint64_t frame_key)
{
	return (uint32_t)(tk_frame_key_address(frame_key) / TK_MAX_INLINED >> TK_MANAGED_LINE_BITS);
}

TK_INLINE uint32_t tk_managed_key_line(uint64_t frame_key)
{
	return frame_key / TK_MAX_INLINED % (1 << TK_MANAGED_LINE_BITS);
}

TK_INLINE uint16_t tk_managed_key_inline_depth(uint64_t frame_key)
{
	return frame_key % TK_MAX_INLINED;
}
