// Tells managed code from native code where a format gives only the name of its source file.
#pragma once

#include "formats/input/slice.h"

TK_INLINE bool tk_is_script_file(struct tk_slice file)
{
	static const char *const endings[] = {".py",  ".rb", ".js",   ".mjs",
					      ".cjs", ".ts", ".java", ".kt"};
	for (size_t i = 0; i < TK_COUNT(endings); i++)
		if (tk_slice_ends_with(file, endings[i]))
			return true;
	// Python's name for a module that is built into the interpreter.
	return tk_slice_starts_with(file, "<frozen ");
}
