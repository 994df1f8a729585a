// record --view: runs `tokay view` on the recording while that is made.
//
// The viewer is a process of its own, so that no query can hold the recorder up or end it. It is in
// its own session, so the Ctrl-C that ends the program leaves the page open. It ends with tokay.
#pragma once

#include "base/error.h"

// The hidden option of `tokay view` that makes it end when its standard input does.
#define TK_UNTIL_EOF_OPTION "until-eof"

// Zeroed, there is no viewer, and the functions below do nothing.
struct tk_live_view {
	bool started;
	int socket;
};

// Call it before tokay starts a thread or becomes a subreaper: the viewer must not be its child.
TK_MUST_USE struct tokay_error *tk_live_view_start(struct tk_live_view *view);
// Gives the viewer its file, once that exists. `path` is NULL if the recording goes to no file.
void tk_live_view_show(struct tk_live_view *view, const char *path);
// Returns after Ctrl-C or SIGTERM, or once the viewer has ended.
void tk_live_view_wait(const struct tk_live_view *view);

// Ends the viewer.
void tk_live_view_release(struct tk_live_view *view);
#define tk_auto_live_view tk_live_view_release
