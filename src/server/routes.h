// What the server has at each path: the viewer, or one profile for the Firefox Profiler.
#pragma once

#include "server/server.h"

// The page's files, and api/ENDPOINT. Its context is a struct tk_api.
tk_http_handler tk_route_viewer;

// A profile in the Firefox Profiler's format. Its context is a struct tk_buffer that holds it.
tk_http_handler tk_route_firefox;
// The page of the Firefox Profiler that fetches it from this server. Free it.
char *tk_firefox_url(const struct tk_server *server);
