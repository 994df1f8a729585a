// Reads one digit of base64. It allocates nothing, so a signal handler may use it.
#pragma once

#include <stdint.h>

#include "base/macros.h"

// Its value, or -1 for any other character.
TK_INLINE int tk_base64_digit(uint32_t character)
{
	if (character - 'A' < 26)
		return (int)(character - 'A');
	if (character - 'a' < 26)
		return (int)(character - 'a') + 26;
	if (character - '0' < 10)
		return (int)(character - '0') + 52;
	return character == '+' ? 62 : character == '/' ? 63 : -1;
}
