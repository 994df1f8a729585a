// Keeps memory at hand for queries. Each one on a large profile takes and frees tens of megabytes,
// and getting those from the kernel anew takes several times as long as the query itself.
#pragma once

#include "base/heap.h"
#include "profile/profile.h"

// Makes malloc() keep what is freed, and sets aside the room that queries on this profile will
// want. Call it before any other thread starts.
struct tk_heap_reserve tk_heap_reserve_for(const struct tk_profile *profile);

// Has the kernel supply the pages now. Other threads may be using them meanwhile.
void tk_heap_warm(struct tk_heap_reserve reserve);
