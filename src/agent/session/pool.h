// The pool of thread states, each with its signal stack and slot. It takes no lock, and maps memory
// only when more threads live at once than ever before.
#pragma once

#include "agent/session/thread.h"

// A state whose slot is mapped in this session, or NULL.
struct tk_agent_thread *tk_pool_take(void);
void tk_pool_give(struct tk_agent_thread *thread);

// Maps the slot of a state that was taken in an earlier session.
bool tk_pool_renew(struct tk_agent_thread *thread);

// Sets slots aside for another use than threads, in this session and all later ones.
bool tk_pool_reserve_slots(uint32_t count, uint32_t *first);
// Maps `size` bytes from the start of a slot, as tk_memory_map_more() does.
void *tk_pool_map_slots(uint32_t index, size_t size, void *place);

// For visiting every state ever made. The second may give NULL.
uint32_t tk_pool_size(void);
struct tk_agent_thread *tk_pool_at(uint32_t index);

// Returns all but `kept` to the pool. No other thread may be running.
void tk_pool_reset(const struct tk_agent_thread *kept);
