// Writes one HTML file that holds the viewer, the engine as WebAssembly, and the profile.
//
// All but the title and the view goes in as base64, so no name can break out of its element.
#define ZLIB_CONST
#include <zlib.h>

#include "base/base64.h"
#include "base/text.h"
#include "formats/export.h"
#include "server/assets.h"
#include "store/store.h"

enum {
	GZIP_WINDOW_BITS = 16 + MAX_WBITS,
	MEMORY_LEVEL = 8,
	// Higher levels take several times as long, for a few percent.
	LEVEL = 3,
	STEP_BYTES = 1 << 20,
	// The page turns the base64 into one string, and Chromium's are at most 512 MB.
	MOST_PACKED_BYTES = 380 << 20,
	// The page refuses data that unpacks to more than this plus so many times its size.
	FREE_UNPACKED_BYTES = 256 << 20,
	MOST_UNPACKED_PER_BYTE = 100,
};

static void gzip(const char *data, size_t size, struct tk_buffer *out)
{
	z_stream stream = {.next_in = (const Bytef *)data};
	if (deflateInit2(&stream, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY))
		tk_out_of_memory();
	for (int status = Z_OK; status != Z_STREAM_END;
	     out->size += STEP_BYTES - stream.avail_out) {
		size_t left = size - (size_t)((const char *)stream.next_in - data);
		stream.avail_in = (uInt)TK_MIN(left, (size_t)STEP_BYTES);
		stream.next_out = (Bytef *)tk_buffer_reserve(out, STEP_BYTES);
		stream.avail_out = STEP_BYTES;
		status = deflate(&stream, stream.avail_in == left ? Z_FINISH : Z_NO_FLUSH);
	}
	deflateEnd(&stream);
}

static struct tokay_error *put_packed(struct tk_buffer *out, const char *id, const char *data,
				      size_t size)
{
	TK_AUTO(buffer) struct tk_buffer packed = {0};
	gzip(data, size, &packed);
	if (packed.size > MOST_PACKED_BYTES ||
	    size > FREE_UNPACKED_BYTES + (size_t)MOST_UNPACKED_PER_BYTE * packed.size)
		return tk_error("the profile is too large for a page; export a part of it with "
				"--threads or "
				"--range");
	tk_buffer_printf(out, "<script type=\"application/gzip\" id=\"%s\">", id);
	tk_put_base64(out, packed.data, packed.size);
	tk_buffer_text(out, "</script>\n");
	return NULL;
}

static void put_linked(struct tk_buffer *out, const char *before, const char *name,
		       const char *after)
{
	const struct tk_asset *asset = tk_asset(name);
	tk_buffer_printf(out, "%s=\"data:", before);
	for (const char *at = asset->type; *at; at++)
		if (*at != ' ')
			tk_buffer_byte(out, (uint8_t)*at);
	tk_buffer_text(out, ";base64,");
	tk_put_base64(out, asset->data, tk_asset_size(asset));
	tk_buffer_printf(out, "\"%s\n", after);
}

static struct tokay_error *write_html(const struct tk_export *job, struct tk_buffer *out)
{
	const struct tk_asset *engine = tk_asset("engine.wasm");
	if (!engine || !tk_asset("viewer.js"))
		return tk_error(
			"this tokay was built without %s; run `./dev deps` and build it again",
			engine ? "Node" : "a WebAssembly toolchain");
	TK_AUTO(buffer) struct tk_buffer recording = {0};
	tk_buffer_put(&recording, job->title, strlen(job->title) + 1);
	TK_TRY(tk_store_save(job->profile, TK_STORE_PLAIN, &recording));

	tk_buffer_text(out,
		       "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		       "script-src data: 'wasm-unsafe-eval'; style-src data:; img-src data:; "
		       "base-uri 'none'; form-action 'none'\">\n"
		       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		       "<meta name=\"color-scheme\" content=\"light dark\">\n<title>");
	tk_put_xml_text(out, job->title);
	tk_buffer_text(out, "</title>\n");
	if (job->view) {
		tk_buffer_text(out, "<meta name=\"tokay-view\" content=\"");
		tk_put_xml_text(out, job->view);
		tk_buffer_text(out, "\">\n");
	}
	put_linked(out, "<link rel=\"icon\" href", "icon.svg", ">");
	put_linked(out, "<link rel=\"stylesheet\" href", "viewer.css", ">");
	tk_buffer_text(out, "<div id=\"app\"></div>\n");
	TK_TRY(put_packed(out, "tokay-engine", engine->data, tk_asset_size(engine)));
	TK_TRY(put_packed(out, "tokay-recording", recording.data, recording.size));
	put_linked(out, "<script src", "viewer.js", "></script>");
	tk_buffer_text(out, "</html>\n");
	return NULL;
}

const struct tk_exporter tk_export_html = {
	.name = "html",
	.summary = "The whole viewer in one file, which needs no network",
	.suffix = ".html",
	.keeps_states = true,
	.write = write_html,
};
