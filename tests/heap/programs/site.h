// For programs whose allocations are to be found by function.
#pragma once

// A function that keeps its name and its frame.
#define SITE __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static

// The compiler may drop an allocation whose result is not used.
#define KEEP(block) __asm__ volatile("" : : "r"(block) : "memory")
