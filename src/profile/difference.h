// A profile that holds the difference of two others, as `pprof -diff_base` writes.
#pragma once

// Beside each value NAME, such a profile has the value NAME:base: the profile that was subtracted.
#define TK_BASE_SUFFIX ":base"
