// Keeps a window over a stream, and reads files and memory into it.
#include "formats/input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "formats/input/limits.h"
#include "formats/input/source.h"

enum {
	// Small enough to stay in the cache between a decoder and a parser.
	WINDOW_BYTES = 128 * 1024,
};

struct tk_input *tk_input_create(const struct tk_source *source, void *state,
				 struct tk_input *below)
{
	struct tk_input *in = TK_NEW(struct tk_input, 1);
	*in = (struct tk_input){
		.source = source, .state = state, .below = below, .seekable_fd = -1};
	if (below)
		in->modified = below->modified;
	in->capacity = WINDOW_BYTES;
	in->at = in->end = in->window = tk_realloc(NULL, in->capacity + 1, 1);
	*in->end = 0;
	return in;
}

void tk_input_destroy(struct tk_input *in)
{
	while (in) {
		struct tk_input *below = in->below;
		in->source->close(in->state);
		tk_error_destroy(in->error);
		tk_error_destroy(in->cut);
		free(in->window);
		free(in);
		in = below;
	}
}

static void resize_window(struct tk_input *in, size_t capacity)
{
	size_t at = (size_t)(in->at - in->window), end = (size_t)(in->end - in->window);
	in->capacity = capacity;
	TK_RESIZE(in->window, capacity + 1);
	in->at = in->window + at;
	in->end = in->window + end;
}

static size_t make_room(struct tk_input *in)
{
	if (!in->held && in->at > in->window) {
		size_t left = tk_input_left(in);
		in->window_offset = tk_input_offset(in);
		in->at = memmove(in->window, in->at, left);
		in->end = in->at + left;
	}
	size_t used = (size_t)(in->end - in->window);
	if (in->capacity - used < WINDOW_BYTES / 4)
		resize_window(in, 2 * in->capacity);
	return in->capacity - used;
}

static struct tokay_error *check_expansion(struct tk_input *in)
{
	struct tk_expansion_state now = {
		.packed = tk_input_file_bytes(in),
		.unpacked = tk_input_offset(in) + tk_input_left(in),
		.held = (uint64_t)(in->end - (in->held ? in->window : in->at)),
		.window_bytes = in->capacity,
		.max_ratio = in->source->max_ratio,
	};
	for (const struct tk_input *layer = in->below; layer; layer = layer->below)
		now.max_ratio = TK_MAX(now.max_ratio, layer->source->max_ratio);
	return tk_expansion_check(&in->expansion, now);
}

// If the layer below failed or was cut short, its error replaces any that this layer then had.
static void inherit_stop(struct tk_input *in)
{
	struct tk_input *below = in->below;
	if (!below || !(below->error || below->cut))
		return;
	tk_error_destroy(in->error);
	tk_error_destroy(in->cut);
	in->error = TK_TAKE(below->error);
	in->cut = TK_TAKE(below->cut);
}

static void replace_crs(char *at, const char *end)
{
	while ((at = memchr(at, '\r', (size_t)(end - at))))
		*at++ = '\n';
}

void tk_input_end_lines_at_cr(struct tk_input *in)
{
	in->cr_ends_lines = true;
	replace_crs(in->at, in->end);
}

bool tk_input_fill(struct tk_input *in)
{
	if (!in->ended && !in->error && tk_input_is_packed(in))
		in->error = check_expansion(in);
	if (in->ended || in->error) {
		in->ended = true;
		return false;
	}
	size_t room = make_room(in);
	size_t size = in->source->read(in, in->end, room);
	if (in->cr_ends_lines)
		replace_crs(in->end, in->end + size);
	in->end += size;
	*in->end = 0;
	in->ended = !size;
	if (in->ended)
		inherit_stop(in);
	return !in->ended;
}

size_t tk_input_peek(struct tk_input *in, size_t size)
{
	while (tk_input_left(in) < size && tk_input_fill(in))
		continue;
	return tk_input_left(in);
}

struct tokay_error *tk_input_whole(struct tk_input *in, struct tk_cursor *out)
{
	bool fits = in->size_hint <= TK_MAX_WHOLE_BYTES;
	if (fits && in->size_hint > in->capacity)
		resize_window(in, in->size_hint + WINDOW_BYTES);
	if (!fits || tk_input_peek(in, TK_MAX_WHOLE_BYTES + 1) > TK_MAX_WHOLE_BYTES)
		return tk_error("is larger than the limit of %d GiB for this format",
				(int)(TK_MAX_WHOLE_BYTES >> 30));
	*out = tk_cursor_over(in->at, tk_input_left(in));
	return in->error ? tk_error("%s", in->error->message) : NULL;
}

void tk_input_hold(struct tk_input *in)
{
	in->held = true;
}

void tk_input_rewind(struct tk_input *in)
{
	in->held = false;
	in->at = in->window;
}

bool tk_input_is_packed(const struct tk_input *in)
{
	while (in && !in->source->max_ratio)
		in = in->below;
	return in;
}

uint64_t tk_input_error_offset(const struct tk_input *in)
{
	uint64_t offset = tk_input_offset(in);
	return in->source->file_offset_of ? in->source->file_offset_of(in, offset) : offset;
}

uint64_t tk_input_file_bytes(const struct tk_input *in)
{
	if (!in->below)
		return tk_input_offset(in) + tk_input_left(in);
	while (in->below)
		in = in->below;
	return tk_input_offset(in);
}

static size_t read_file(struct tk_input *in, char *to, size_t room)
{
	ssize_t size = TEMP_FAILURE_RETRY(read(*(int *)in->state, to, room));
	if (size < 0)
		in->error = tk_error_os(errno, NULL, "cannot read");
	return size < 0 ? 0 : (size_t)size;
}

static void close_file(void *state)
{
	close(*(int *)state);
	free(state);
}

struct tokay_error *tk_input_open(const char *path, struct tk_input **out)
{
	static const struct tk_source file = {read_file, close_file};
	TK_AUTO(close)
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC)
				   : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return tk_error_os(errno, NULL, "cannot open");
	if (S_ISDIR(status.st_mode))
		return tk_error("is a directory, not a profile; name a file in it");
	if (isatty(fd))
		return tk_error("is a terminal; name a profile, or pipe one in");

	int *state = TK_NEW(int, 1);
	*state = fd;
	fd = -1;
	struct tk_input *in = tk_input_create(&file, state, NULL);
	if (S_ISREG(status.st_mode)) {
		in->size_hint = (uint64_t)status.st_size;
		in->modified = status.st_mtim;
		in->seekable_fd = lseek(*state, 0, SEEK_CUR) ? -1 : *state;
	}
	*out = tk_input_decode(in);
	return NULL;
}

static size_t read_memory(struct tk_input *in, char *to, size_t room)
{
	size_t size = TK_MIN(room, tk_cursor_left(in->state));
	if (size)
		memcpy(to, tk_cursor_bytes(in->state, size), size);
	return size;
}

struct tk_input *tk_input_over(const void *data, size_t size)
{
	static const struct tk_source memory = {read_memory, free};
	struct tk_cursor *state = TK_NEW(struct tk_cursor, 1);
	*state = tk_cursor_over(data, size);
	struct tk_input *in = tk_input_create(&memory, state, NULL);
	in->size_hint = size;
	return tk_input_decode(in);
}
