// The decoders that may lie between a file and its reader: gzip, zstd, and UTF-16 or UTF-32.
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/alloc.h"
#include "formats/input/input.h"
#include "formats/input/limits.h"
#include "formats/input/source.h"

#define GZIP_MAGIC "\x1f\x8b"
#define STARTS_WITH(in, magic) starts_with(in, magic, sizeof(magic) - 1)

static bool starts_with(struct tk_input *in, const char *magic, size_t size)
{
	return tk_input_peek(in, size) >= size && !memcmp(in->at, magic, size);
}

static size_t stop_cut(struct tk_input *in, const char *kind)
{
	in->cut = tk_error("the %s data is cut short at byte %" PRIu64, kind,
			   tk_input_offset(in->below) + tk_input_left(in->below));
	return 0;
}

static size_t stop_damaged(struct tk_input *in, const char *kind, const char *cause)
{
	in->error = tk_error("the %s data is damaged near byte %" PRIu64 ": %s", kind,
			     tk_input_offset(in->below), cause);
	return 0;
}

// ISA-L mishandles a header that arrives in pieces, so first read enough for any likely header.
static void start_gzip_member(struct inflate_state *gzip, struct tk_input *packed)
{
	tk_input_peek(packed, 72 * 1024);
	isal_inflate_init(gzip);
	gzip->crc_flag = ISAL_GZIP;
}

// Tapes and some copying tools pad a file with zeros.
static bool skip_padding(struct tk_input *packed)
{
	while (tk_input_peek(packed, 1) && !*packed->at)
		packed->at++;
	return tk_input_left(packed);
}

static size_t read_gzip(struct tk_input *in, char *to, size_t room)
{
	struct inflate_state *gzip = in->state;
	struct tk_input *packed = in->below;
	for (;;) {
		if (gzip->block_state == ISAL_BLOCK_FINISH) {
			if (!skip_padding(packed))
				return 0;
			if (!STARTS_WITH(packed, GZIP_MAGIC))
				return stop_damaged(in, "gzip", "something else follows its end");
			start_gzip_member(gzip, packed);
		}
		bool starved = !tk_input_peek(packed, 1);
		gzip->next_in = (uint8_t *)packed->at;
		gzip->avail_in = (uint32_t)tk_input_left(packed);
		gzip->next_out = (uint8_t *)to;
		gzip->avail_out = (uint32_t)TK_MIN(room, (size_t)INT32_MAX);
		int result = isal_inflate(gzip);
		packed->at = packed->end - gzip->avail_in;
		if (result < 0)
			return stop_damaged(in, "gzip",
					    result == ISAL_INCORRECT_CHECKSUM
						    ? "its checksum is wrong"
						    : "it cannot be unpacked");
		if (gzip->next_out > (uint8_t *)to)
			return (size_t)(gzip->next_out - (uint8_t *)to);
		if (starved && gzip->block_state != ISAL_BLOCK_FINISH)
			return stop_cut(in, "gzip");
	}
}

static struct tk_input *over_gzip(struct tk_input *packed)
{
	static const struct tk_source source = {read_gzip, free, TK_MAX_UNPACKED_RATIO};
	struct inflate_state *gzip = TK_NEW(struct inflate_state, 1);
	start_gzip_member(gzip, packed);
	return tk_input_create(&source, gzip, packed);
}

struct zstd_state {
	ZSTD_DCtx *context;
	bool between_frames;
};

static size_t read_zstd(struct tk_input *in, char *to, size_t room)
{
	struct zstd_state *zstd = in->state;
	for (;;) {
		bool starved = !tk_input_peek(in->below, 1);
		if (starved && zstd->between_frames)
			return 0;
		ZSTD_inBuffer from = {in->below->at, tk_input_left(in->below)};
		ZSTD_outBuffer out = {to, room};
		size_t result = ZSTD_decompressStream(zstd->context, &out, &from);
		in->below->at += from.pos;
		if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
			in->error =
				tk_error("the zstd data has a window over the limit of 128 MiB; "
					 "unpack it: zstd -dc --long=31 FILE | tokay top -");
			return 0;
		}
		if (ZSTD_isError(result))
			return stop_damaged(in, "zstd", ZSTD_getErrorName(result));
		zstd->between_frames = !result;
		if (out.pos)
			return out.pos;
		if (starved && result)
			return stop_cut(in, "zstd");
	}
}

static void close_zstd(void *state)
{
	ZSTD_freeDCtx(((struct zstd_state *)state)->context);
	free(state);
}

static struct tk_input *over_zstd(struct tk_input *packed)
{
	static const struct tk_source source = {read_zstd, close_zstd, TK_MAX_ZSTD_RATIO};
	struct zstd_state *zstd = TK_NEW(struct zstd_state, 1);
	zstd->context = ZSTD_createDCtx();
	if (!zstd->context)
		tk_out_of_memory();
	return tk_input_create(&source, zstd, packed);
}

static size_t read_wide_text(struct tk_input *in, char *to, size_t room)
{
	struct tk_input *wide = in->below;
	size_t left = tk_input_peek(wide, 4), unused = room;
	if (!left)
		return 0;
	bool failed = iconv(in->state, &wide->at, &left, &to, &unused) == (size_t)-1;
	if (failed && unused == room)
		return errno == EINVAL ? stop_cut(in, "Unicode")
				       : stop_damaged(in, "Unicode", "no such character");
	return room - unused;
}

static void close_wide_text(void *state)
{
	iconv_close(state);
}

static struct tk_input *over_wide_text(struct tk_input *wide, const char *encoding)
{
	static const struct tk_source source = {read_wide_text, close_wide_text};
	iconv_t converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)converter != -1)
		return tk_input_create(&source, converter, wide);
	if (!wide->error)
		wide->error = tk_error("is %s, which this system cannot convert", encoding);
	wide->ended = true;
	wide->at = wide->end;
	return wide;
}

static bool starts_zstd(struct tk_input *in)
{
	// pzstd starts with a skippable frame.
	return STARTS_WITH(in, "\x28\xb5\x2f\xfd") || STARTS_WITH(in, "\x50\x2a\x4d\x18");
}

static struct tk_input *unpack(struct tk_input *in)
{
	for (int layer = 0; layer < TK_MAX_PACKING_LAYERS; layer++) {
		bool gzip = STARTS_WITH(in, GZIP_MAGIC);
		if (!gzip && !starts_zstd(in))
			break;
		tk_input_expect_compressed(in);
		in = gzip ? over_gzip(in) : over_zstd(in);
	}
	return in;
}

static struct tk_input *convert_to_utf8(struct tk_input *in)
{
	if (STARTS_WITH(in, "\xff\xfe\0\0") || STARTS_WITH(in, "\0\0\xfe\xff"))
		return over_wide_text(in, "UTF-32");
	if (STARTS_WITH(in, "\xff\xfe") || STARTS_WITH(in, "\xfe\xff"))
		return over_wide_text(in, "UTF-16");
	// Remove a UTF-8 byte order mark from the window, so that a rewind does not find it again.
	if (STARTS_WITH(in, "\xef\xbb\xbf")) {
		in->window_offset += 3;
		in->end -= 3;
		memmove(in->at, in->at + 3, tk_input_left(in) + 1);
	}
	return in;
}

struct tk_input *tk_input_decode(struct tk_input *in)
{
	in = convert_to_utf8(unpack(in));
	tk_expansion_start(&in->expansion);
	return in;
}
