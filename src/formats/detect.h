// Tells a file's format by its content.
#pragma once

#include "formats/importer.h"

// Consumes only the comment lines above JSON. If the file is no profile, the error says what it
// looks like and what to do.
TK_MUST_USE struct tokay_error *tk_detect(struct tk_input *in, const struct tk_importer **out);
