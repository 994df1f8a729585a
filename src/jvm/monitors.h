// Writes markers for contended monitors, and tells jvm/waits.h which monitor each thread waits for.
#pragma once

void tk_jvm_monitors_start(void);
