// Marks each wait for a monitor that another thread holds.
#pragma once

void tk_jvm_monitors_start(void);
