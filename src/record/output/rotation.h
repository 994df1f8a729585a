// Gives a recording fresh tables, so that they do not grow for as long as it lasts.
//
// Every string, library, function, frame and stack then has another id or none, and so has every
// process, thread and counter. Categories and values keep their numbers. Whatever holds an id from
// one of the recorder's steps to the next has a function that rotation.c calls, which forgets it or
// maps it to its new id with profile/copy.h.
#pragma once

#include "record/model/recording.h"

// Puts in the profile what is being held back, such as waits that still last, up to `now_ns`.
void tk_recording_flush(struct tk_recording *recording);

// Call it between two steps, when all events have been written and cleared.
void tk_recording_rotate(struct tk_recording *recording);
