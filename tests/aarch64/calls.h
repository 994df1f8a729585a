// Lets functions note their return addresses, as an oracle for walks.
#pragma once

#include "support/work.h"

extern volatile uint64_t noted[64];
extern volatile unsigned noted_count;

// The compiler takes the signature off.
#define RETURN_ADDRESS ((uint64_t)__builtin_return_address(0))
#define ENTER (noted[noted_count] = RETURN_ADDRESS, noted_count++)
#define LEAVE noted_count--

void without_tables(void (*function)(void));
