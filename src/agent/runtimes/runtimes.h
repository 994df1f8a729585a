// Makes Node and Python say what their code is, without a flag or variable that the program sees.
#pragma once

// Each does nothing in any other program. Call them just before main.
void tk_python_prepare(char *const *argv);

// Call it in a child of fork.
void tk_python_note_fork(void);
