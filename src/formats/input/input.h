// The bytes of a file, a pipe or a block of memory, as a stream: unpacked if they are gzip or zstd,
// and turned into UTF-8 if they start with a byte order mark.
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "formats/input/expansion.h"

struct tk_input {
	// The bytes in the window. A reader consumes them by moving `at`, and may change those that
	// it has consumed. `*end` is a zero byte.
	char *at;
	char *end;

	// Why the stream stopped before its end. tk_open() reports both, so readers need not.
	struct tokay_error *error; // It cannot be read, or is damaged.
	struct tokay_error *cut;   // The packed data ends early; what came before is sound.

	struct timespec modified; // When the file was last written; zero for a pipe or memory.

	// For pread(), if this is a regular file that is read as it is, from its start; otherwise
	// -1.
	int seekable_fd;
	const char *const *symbol_dirs; // As in struct tk_open_options.

	// The rest is private.
	char *window;
	size_t capacity;
	uint64_t window_offset;
	uint64_t size_hint;
	bool ended;
	bool held;
	bool cr_ends_lines;
	struct tk_expansion expansion;
	const struct tk_source *source;
	void *state;
	struct tk_input *below;
};

// `path` may be "-", for standard input. Errors do not name the file.
TK_MUST_USE struct tokay_error *tk_input_open(const char *path, struct tk_input **out);
// `data` must outlive the input.
struct tk_input *tk_input_over(const void *data, size_t size);
void tk_input_destroy(struct tk_input *in);
TK_DEFINE_AUTO(input, struct tk_input)

// Reads more bytes into the window, which may move. False at the end of the stream.
bool tk_input_fill(struct tk_input *in);

// Reads until the window has `size` bytes, or the stream ends. Returns how many it has.
size_t tk_input_peek(struct tk_input *in, size_t size);

// Reads all the rest, and gives a cursor over it, which lasts as long as the input.
TK_MUST_USE struct tokay_error *tk_input_whole(struct tk_input *in, struct tk_cursor *out);

// Keeps what is consumed from the start of the stream, until tk_input_rewind() goes back there.
void tk_input_hold(struct tk_input *in);
void tk_input_rewind(struct tk_input *in);

// From here on, each CR reads as LF.
void tk_input_end_lines_at_cr(struct tk_input *in);

// How much has been read of the file itself, before any unpacking.
uint64_t tk_input_file_bytes(const struct tk_input *in);

// Says that the stream is compressed data, to which a much lower limit on unpacking applies.
TK_INLINE void tk_input_expect_compressed(struct tk_input *in)
{
	in->expansion.nested = true;
}

// Whether the file is gzip or zstd.
bool tk_input_is_packed(const struct tk_input *in);

TK_INLINE size_t tk_input_left(const struct tk_input *in)
{
	return (size_t)(in->end - in->at);
}

// Of `at`, in the unpacked stream.
TK_INLINE uint64_t tk_input_offset(const struct tk_input *in)
{
	return in->window_offset + (uint64_t)(in->at - in->window);
}

// The offset of `at` that an error should give.
uint64_t tk_input_error_offset(const struct tk_input *in);
