// Opens a URL in the user's browser.
#pragma once

#include "base/error.h"

// Whether there is a display, or $BROWSER is set.
bool tk_browser_is_available(void);

// Starts the first command of $BROWSER, or else xdg-open, and does not wait for it.
TK_MUST_USE struct tokay_error *tk_browser_open(const char *url);
