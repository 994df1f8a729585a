// Fills the table of names that wire/managed.h describes. It takes no lock, and may run in a signal
// handler. Each call hashes its texts, so a runtime caches the frame keys that it gets.
//
//	struct tk_name_draft draft;
//	tk_name_begin(&draft, TK_NAME_FUNCTION, first_line, 0);
//	tk_name_append(&draft, TK_NAME_TEXT, "Parser.parse", 12);
//	tk_name_append(&draft, TK_NAME_FILE, "/srv/app.py", 11);
//	uint64_t code = tk_names_frame_key(names, tk_names_add(names, &draft), line, 0);
#pragma once

#include <stdatomic.h>

#include "wire/managed.h"

enum {
	TK_NAME_BUCKETS = 1 << 18,
};

// Several runtimes and processes may share one. Zero it, and set `table`.
struct tk_names {
	uint64_t *table; // Of TK_NAMES_BYTES.
	_Atomic uint32_t used;
	_Atomic uint32_t buckets[TK_NAME_BUCKETS];
};

// It takes 3 KB of stack, so keep it in a function that is not inlined into the walk.
struct tk_name_draft {
	union {
		struct tk_name name;
		uint64_t words[(sizeof(struct tk_name) + 3 * TK_NAME_PART_BYTES) / 8 + 1];
	};
};

// The parts must be written in this order. Any but the first may be left out.
enum tk_name_part {
	TK_NAME_TEXT,
	TK_NAME_FILE,
	TK_NAME_LIBRARY, // Such as "[jvm]" for a stub.
};

void tk_name_begin(struct tk_name_draft *draft, enum tk_name_kind kind, uint32_t line,
		   uint32_t column);

// Makes a part longer by up to `*size` bytes, which the caller is to fill in, and lowers `*size` to
// what has room.
char *tk_name_extend(struct tk_name_draft *draft, enum tk_name_part part, size_t *size);

void tk_name_append(struct tk_name_draft *draft, enum tk_name_part part, const char *text,
		    size_t size);
void tk_name_append_string(struct tk_name_draft *draft, enum tk_name_part part, const char *text);
// Appends a Unicode code point as UTF-8.
void tk_name_append_character(struct tk_name_draft *draft, enum tk_name_part part, uint32_t point);

// The name's number, or TK_NAME_NO_ROOM.
uint32_t tk_names_add(struct tk_names *names, struct tk_name_draft *draft);

// The same for a name with no file. `library` may be empty.
uint32_t tk_names_add_plain(struct tk_names *names, enum tk_name_kind kind, const char *text,
			    const char *library);

// The code for a place in a function. A column costs an entry, so give 0 unless it is needed.
uint64_t tk_names_frame_key(struct tk_names *names, uint32_t function, uint32_t line,
			    uint32_t column);

// Copies an entry, and returns its texts. NULL, with a zeroed entry, if there is none. The table
// may be NULL, or have been overwritten by the profiled program.
const char *tk_names_read(const uint64_t *table, uint64_t number, struct tk_name *out);
