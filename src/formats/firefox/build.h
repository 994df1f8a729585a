// Builds the profile from a Firefox file that has been read, and whose version is known.
#pragma once

#include "formats/firefox/file.h"

TK_MUST_USE struct tokay_error *tk_fx_build(struct tk_fx_file *file);
