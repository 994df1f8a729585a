// Hashes for in-memory tables. They may change between versions, so never store one.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

TK_INLINE uint64_t tk_hash_u64(uint64_t value)
{
	value = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15;
	value = (value ^ (value >> 29)) * 0xbf58476d1ce4e5b9;
	return value ^ (value >> 32);
}

TK_INLINE uint64_t tk_hash_pair(uint32_t a, uint32_t b)
{
	return tk_hash_u64((uint64_t)a << 32 | b);
}

TK_INLINE uint64_t tk_hash_add(uint64_t hash, uint64_t value)
{
	return tk_hash_u64(hash * 0x100000001b3 + value);
}

uint64_t tk_hash_bytes(const void *data, size_t size);
