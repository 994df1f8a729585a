// The viewer's files, which the build puts inside the binary.
#include "server/assets.h"

#include <string.h>

#define EMBED(symbol, file)                                                     \
	__asm__(".pushsection .rodata\n"                                        \
		"tk_" #symbol ": .incbin \"" TOKAY_ASSET_FOLDER "/" file "\"\n" \
		"tk_" #symbol "_end: .byte 0\n"                                 \
		".popsection");                                                 \
	extern const char tk_##symbol[] __attribute__((visibility("hidden")));  \
	extern const char tk_##symbol##_end[] __attribute__((visibility("hidden")))

#ifdef TOKAY_HAS_PAGE
EMBED(page, "index.html");
EMBED(script, "viewer.js");
EMBED(style, "viewer.css");
EMBED(icon, "icon.svg");
#endif
#ifdef TOKAY_HAS_WASM
EMBED(engine, "engine.wasm");
#endif

static const struct tk_asset assets[] = {
#ifdef TOKAY_HAS_PAGE
	{"index.html", "text/html; charset=utf-8", tk_page, tk_page_end},
	{"viewer.js", "text/javascript; charset=utf-8", tk_script, tk_script_end},
	{"viewer.css", "text/css; charset=utf-8", tk_style, tk_style_end},
	{"icon.svg", "image/svg+xml", tk_icon, tk_icon_end},
#endif
#ifdef TOKAY_HAS_WASM
	{"engine.wasm", "application/wasm", tk_engine, tk_engine_end},
#endif
	{0},
};

const struct tk_asset *tk_asset(const char *name)
{
	for (const struct tk_asset *asset = assets; asset->name; asset++)
		if (!strcmp(asset->name, name))
			return asset;
	return NULL;
}
