// Keeps SIGTRAP unblocked, while the program sees the mask that it asked for.
//
// A sample's signal that was really blocked would stay pending. It would then interrupt ppoll, come
// out of sigwait, or kill the next image after exec.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define TK_TRAP_BIT (UINT64_C(1) << (SIGTRAP - 1))

// From now on, the hooks keep SIGTRAP out of masks.
void tk_mask_enable(void);

// Takes over the calling thread's mask, in which SIGTRAP is to seem blocked if `blocked` or if it
// really is.
void tk_mask_adopt(bool blocked);

// The same from a handler, for the mask that the thread will go back to.
void tk_mask_adopt_saved(uint64_t *mask);

// Whether the program believes that the calling thread blocks SIGTRAP, now or when its real mask
// was `real`.
bool tk_mask_blocks_trap(void);
bool tk_mask_blocked_trap(uint64_t real);

// Makes the real mask what the program believes, for a new image to inherit, and leaves no sample
// pending. Returns whether tk_mask_adopt() must follow if the thread lives on.
bool tk_mask_hand_over(bool replaces_image);

// rt_sigprocmask, as the program sees it.
int tk_mask_change_directly(int how, const uint64_t *wanted, uint64_t *old);
