// How text reports look where they are shown.
#pragma once

#include <stdbool.h>

struct tk_style {
	bool color;
	unsigned width; // In columns; 0 if lines may be of any length.
};
