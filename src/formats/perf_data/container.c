// Finds the sections of a perf.data file.
//
// Build ids and symbols come after the samples, but are needed first. So a file that comes through
// a pipe, or packed, is first copied to a temporary file, unless it is small.
#include "formats/perf_data/container.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/write.h"
#include "formats/input/source.h"

enum {
	PIPE_HEADER_BYTES = 16,
	OLDEST_HEADER_BYTES = 72, // It has no features.
	MAX_IN_MEMORY_BYTES = 32 << 20,
	MAX_SECTION_BYTES = 1 << 30,
};

struct section {
	uint64_t offset;
	uint64_t size;
};

struct header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; // With the section of its ids.
	struct section attrs;
	struct section data;
	struct section unused;
	uint64_t features[TK_FEATURE_COUNT / 64];
};

struct file {
	struct tk_perfdata_metadata *metadata;
	struct tk_perfdata_handler *handler;
	int fd; // With -1, it is at `memory`.
	int temporary_fd;
	const char *memory;
	uint64_t size;
	uint64_t section_bytes; // Read so far.
	struct header header;
	bool cut;
};

static void tk_auto_file(struct file *file)
{
	tk_auto_close(&file->temporary_fd);
}

static struct tokay_error *copy_to_temporary_file(struct tk_input *in, struct file *file)
{
	const char *folder = getenv("TMPDIR") && *getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp";
	TK_AUTO(free) char *path = tk_format("%s/tokay-XXXXXX", folder);
	file->fd = file->temporary_fd = mkostemp(path, O_CLOEXEC);
	if (file->fd < 0)
		return tk_error_os(errno, folder, "cannot make a temporary copy");
	unlink(path);
	for (file->size = 0; tk_input_peek(in, 1); in->at = in->end) {
		TK_TRY(tk_error_within(tk_write_all(file->fd, in->at, tk_input_left(in)),
				       "its temporary copy in %s", folder));
		file->size += tk_input_left(in);
	}
	return NULL;
}

static struct tokay_error *make_seekable(struct tk_input *in, struct file *file)
{
	struct stat status;
	if (in->seekable_fd >= 0 && !fstat(in->seekable_fd, &status)) {
		file->fd = in->seekable_fd;
		file->size = (uint64_t)status.st_size;
		return NULL;
	}
	file->size = tk_input_peek(in, MAX_IN_MEMORY_BYTES);
	file->memory = in->at;
	return file->size < MAX_IN_MEMORY_BYTES ? NULL : copy_to_temporary_file(in, file);
}

static bool holds(const struct file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

// The file must hold it.
static struct tokay_error *read_at(const struct file *file, struct section part, void *out)
{
	if (file->fd < 0) {
		memcpy(out, file->memory + part.offset, part.size);
		return NULL;
	}
	ssize_t got = pread(file->fd, out, part.size, (off_t)part.offset);
	if (got < 0)
		return tk_error_os(errno, NULL, "cannot read");
	return (uint64_t)got < part.size ? tk_error("it shrank while it was being read") : NULL;
}

// Replaces the contents of `out`.
static struct tokay_error *read_section(struct file *file, struct section section, const char *what,
					struct tk_buffer *out)
{
	if (!holds(file, section))
		return tk_error("byte %" PRIu64 ": the file ends before %s", file->size, what);
	if (section.size > MAX_SECTION_BYTES)
		return tk_error("byte %" PRIu64 ": a section is larger than the limit of 1 GiB",
				section.offset);
	if ((file->section_bytes += section.size) > file->size)
		return tk_error("byte %" PRIu64 ": sections overlap", section.offset);
	out->size = 0;
	TK_TRY(read_at(file, section, tk_buffer_reserve(out, section.size)));
	out->size = section.size;
	return NULL;
}

static struct tokay_error *read_events(struct file *file)
{
	const struct header *header = &file->header;
	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section))
		return tk_error("byte 16: the size of an event's attributes is too small");
	TK_AUTO(buffer) struct tk_buffer attrs = {0}, ids = {0};
	TK_TRY(read_section(file, header->attrs, "its events are described", &attrs));
	for (struct tk_cursor in = tk_cursor_over(attrs.data, attrs.size);
	     tk_cursor_left(&in) >= header->attr_size;) {
		uint64_t offset = header->attrs.offset + tk_cursor_offset(&in);
		struct tk_cursor attr =
			tk_cursor_take(&in, header->attr_size - sizeof(struct section));
		struct section section = {.offset = tk_cursor_u64(&in)};
		section.size = tk_cursor_u64(&in);
		TK_TRY(read_section(file, section, "its events' ids", &ids));
		TK_TRY(tk_error_within(tk_perfdata_add_event(file->metadata, attr,
							     tk_cursor_over(ids.data, ids.size)),
				       "byte %" PRIu64, offset));
	}
	return NULL;
}

struct range {
	const struct file *file;
	struct section rest;
};

static size_t read_range(struct tk_input *in, char *to, size_t room)
{
	struct range *range = in->state;
	struct section part = {range->rest.offset, TK_MIN(range->rest.size, (uint64_t)room)};
	if ((in->error = read_at(range->file, part, to)))
		return 0;
	range->rest = (struct section){part.offset + part.size, range->rest.size - part.size};
	return part.size;
}

// Reads as much of the section as the file has.
static struct tokay_error *read_records(struct file *file, struct section section)
{
	static const struct tk_source source = {read_range, free};
	bool cut = !holds(file, section);
	file->cut |= cut;
	struct range *range = TK_NEW(struct range, 1);
	*range = (struct range){file, {TK_MIN(section.offset, file->size)}};
	range->rest.size = TK_MIN(section.size, file->size - range->rest.offset);
	TK_AUTO(input) struct tk_input *in = tk_input_create(&source, range, NULL);
	uint64_t unfinished = 0;
	TK_TRY(tk_perfdata_read_records(in, section.offset, file->metadata, file->handler,
					&unfinished));
	if (in->error)
		return TK_TAKE(in->error);
	return unfinished && !cut ? tk_error("byte %" PRIu64 ": a record runs past the end of its "
					     "section",
					     unfinished)
				  : NULL;
}

static bool has_feature(const struct header *header, unsigned feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

// After the data comes a table with the place of each feature that the header lists.
static struct tokay_error *read_features(struct file *file)
{
	TK_AUTO(buffer) struct tk_buffer bytes = {0};
	struct section row = {file->header.data.offset + file->header.data.size, sizeof row};
	for (unsigned feature = 0; feature < TK_FEATURE_COUNT; feature++) {
		if (!has_feature(&file->header, feature))
			continue;
		struct section section = {UINT64_MAX};
		if (holds(file, file->header.data) && holds(file, row))
			TK_TRY(read_at(file, row, &section));
		row.offset += sizeof row;
		bytes.size = 0;
		if (!holds(file, section))
			file->cut = true;
		else if (feature == TK_FEATURE_INIT_MAP) // The mappings at the start.
			TK_TRY(read_records(file, section));
		else if (tk_perfdata_uses_feature(feature))
			TK_TRY(read_section(file, section, "a feature section", &bytes));
		struct tokay_error *error = tk_perfdata_read_feature(
			file->metadata, feature, tk_cursor_over(bytes.data, bytes.size));
		if (error)
			return bytes.size ? tk_error_within(error, "byte %" PRIu64, section.offset)
					  : error;
	}
	return NULL;
}

static void warn_of_cut(struct tk_profile *profile, uint64_t offset, const char *how)
{
	profile->incomplete = true;
	tk_profile_warn(profile, "byte %" PRIu64 ": %s; what came before is shown", offset, how);
}

static struct tokay_error *read_file(struct file *file, uint64_t header_size)
{
	struct header *header = &file->header;
	struct section start = {0, TK_MIN(header_size, (uint64_t)sizeof *header)};
	if (header_size < OLDEST_HEADER_BYTES)
		return tk_error("byte 8: the header's size is too small");
	if (!holds(file, start))
		return tk_error("byte %" PRIu64 ": the file ends within its header", file->size);
	TK_TRY(read_at(file, start, header));
	file->metadata->by_simpleperf = header->features[TK_FEATURE_FILE / 64];
	TK_TRY(read_events(file));

	// perf writes the size of the data, and the features, only when it ends.
	bool unfinished = !header->data.size && file->size > header->data.offset;
	if (unfinished)
		header->data.size = UINT64_MAX;
	TK_TRY(read_features(file));
	TK_TRY(read_records(file, header->data));
	if (file->cut)
		warn_of_cut(file->metadata->profile, file->size,
			    unfinished ? "perf has not finished the file, or was killed"
				       : "the file is cut short");
	return NULL;
}

struct tokay_error *tk_perfdata_read(struct tk_input *in, struct tk_perfdata_metadata *metadata,
				     struct tk_perfdata_handler *handler)
{
	size_t size = tk_input_peek(in, PIPE_HEADER_BYTES);
	if (size < PIPE_HEADER_BYTES)
		return tk_error("byte %zu: the file ends within its header", size);
	uint64_t header_size;
	memcpy(&header_size, in->at + 8, sizeof header_size);
	if (header_size != PIPE_HEADER_BYTES) {
		TK_AUTO(file) struct file file = {metadata, handler, .fd = -1, .temporary_fd = -1};
		TK_TRY(make_seekable(in, &file));
		return read_file(&file, header_size);
	}
	in->at += PIPE_HEADER_BYTES;
	uint64_t unfinished = 0;
	TK_TRY(tk_perfdata_read_records(in, 0, metadata, handler, &unfinished));
	if (unfinished && !in->cut)
		warn_of_cut(metadata->profile, unfinished, "the stream ends within a record");
	return NULL;
}
