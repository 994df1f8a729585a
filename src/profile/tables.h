// The tables that all threads share: strings, libraries, functions, frames and stacks.
//
// Rows are only ever appended. An `_add` function always appends; an `_intern` function returns an
// equal row if there is one. The two may be mixed: an index is built only when it is first needed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/index.h"

#define TK_NONE UINT32_MAX

// One-field structs make the compiler refuse a frame where a stack belongs.
typedef struct {
	uint32_t i; // 0 is the empty string, which also stands for "none".
} tk_string_id;
typedef struct {
	uint32_t i;
} tk_library_id;
typedef struct {
	uint32_t i;
} tk_func_id;
typedef struct {
	uint32_t i;
} tk_frame_id;
typedef struct {
	uint32_t i;
} tk_stack_id;

#define TK_NO_LIBRARY ((tk_library_id){TK_NONE})
#define TK_NO_FUNC ((tk_func_id){TK_NONE})
#define TK_NO_FRAME ((tk_frame_id){TK_NONE})
#define TK_NO_STACK ((tk_stack_id){TK_NONE})
#define TK_NO_ADDRESS UINT64_MAX
#define TK_NO_CATEGORY UINT8_MAX

// Equal strings have equal ids. They end in a zero byte, never move, and may be any bytes.
struct tk_string_table {
	TK_ARRAY(const char *) texts;
	struct tk_arena bytes;
	struct tk_index index;
};

// Where code comes from: a binary, a script's origin, a jar.
struct tk_library {
	tk_string_id name; // As the profile names it.
	tk_string_id path;
	tk_string_id build_id; // Lower-case hexadecimal.
	bool managed;          // Holds scripts, not machine code.
	// Its frames' addresses are offsets in its file, which was not there to convert them.
	bool file_offsets;
};

struct tk_library_table {
	TK_ARRAY(struct tk_library) rows;
	struct tk_index index;
};

enum tk_func_flag {
	TK_FUNC_MANAGED = 1 << 0,   // Java, JavaScript or Python.
	TK_FUNC_BOTH = 1 << 1,      // Native, but shown with managed frames too.
	TK_FUNC_LABEL = 1 << 2,     // Pushed by the program; not code.
	TK_FUNC_UNNAMED = 1 << 3,   // Has no symbol: the name is made from its address.
	TK_FUNC_SYNTHETIC = 1 << 4, // Made up by tokay, as "(truncated)" is.
};

// Every field is part of a function's identity.
struct tk_func {
	tk_string_id name;
	tk_library_id library;
	tk_string_id file;
	uint32_t line; // Of the definition. Lines and columns count from 1; 0 is unknown.
	uint32_t column;
	uint32_t flags;
	uint64_t distinction; // Tells apart functions that are otherwise alike; usually 0.
};

struct tk_func_table {
	TK_ARRAY(struct tk_func) rows;
	struct tk_index index;
};

// A place in a function. Every field is part of its identity.
struct tk_frame {
	// An ELF virtual address in `library`, less one if it is a return address.
	uint64_t address;
	tk_library_id library;
	tk_func_id func;   // None only for a bare address, until the profile is finished.
	tk_string_id file; // Of `line`, where that is not the function's own.
	uint32_t line;
	uint16_t inline_depth; // Above 0 if inlined into the frame before it.
	uint8_t category;      // TK_NO_CATEGORY takes the caller's.
};

struct tk_frame_table {
	TK_ARRAY(struct tk_frame) rows;
	struct tk_index index;
};

// Parents precede children, so a transform is one forward pass. Two rows may be equal.
struct tk_stack_table {
	tk_stack_id *parent;
	tk_frame_id *frame;
	uint8_t *category; // Set when the profile is finished.
	uint32_t count;
	uint32_t capacity;
	struct tk_index index;
};

// A frame with nothing but its function.
TK_INLINE struct tk_frame tk_frame_of(tk_func_id func)
{
	return (struct tk_frame){.address = TK_NO_ADDRESS,
				 .library = TK_NO_LIBRARY,
				 .func = func,
				 .category = TK_NO_CATEGORY};
}

// An address that has no function yet. See profile/naming.h.
TK_INLINE struct tk_frame tk_frame_at(tk_library_id library, uint64_t address)
{
	struct tk_frame frame = tk_frame_of(TK_NO_FUNC);
	frame.library = library;
	frame.address = address;
	return frame;
}

// The text ends at a zero byte, if it has one.
tk_string_id tk_strings_intern(struct tk_string_table *table, const char *text, size_t length);
bool tk_strings_find(const struct tk_string_table *table, const char *text, tk_string_id *out);
void tk_strings_release(struct tk_string_table *table);

tk_library_id tk_libraries_add(struct tk_library_table *table, struct tk_library library);
tk_library_id tk_libraries_intern(struct tk_library_table *table, struct tk_library library);

tk_func_id tk_funcs_add(struct tk_func_table *table, struct tk_func func);
tk_func_id tk_funcs_intern(struct tk_func_table *table, struct tk_func func);

tk_frame_id tk_frames_add(struct tk_frame_table *table, struct tk_frame frame);
tk_frame_id tk_frames_intern(struct tk_frame_table *table, struct tk_frame frame);

// Makes room for `count` rows in all.
void tk_stacks_reserve(struct tk_stack_table *table, size_t count);
tk_stack_id tk_stacks_add(struct tk_stack_table *table, tk_stack_id parent, tk_frame_id frame);
tk_stack_id tk_stacks_intern(struct tk_stack_table *table, tk_stack_id parent, tk_frame_id frame);
void tk_stacks_release(struct tk_stack_table *table);
