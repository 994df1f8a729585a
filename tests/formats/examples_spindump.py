"""Reports in the forms that macOS's spindump writes."""

import re

HEADER = """\
Date/Time:        2024-01-01 10:00:00.000 +0000
Report Version:   35.1

Command:          App
Path:             /Applications/App.app/Contents/MacOS/App
Steps:            10 (100ms sampling interval)

"""
TIMELINE = (
    HEADER
    + """\
Timeline format: stacks are sorted chronologically

Heaviest stack for the main thread of the target process:
  10  main + 9 (main.swift:3,1 in App + 100) [0x100000064]

Process:          App [42] [unique pid 9]
Num samples:      10 (1-10)

  Thread 0x2a    DispatchQueue "com.apple.main-thread"(1)    10 samples (1-10)    priority 47
  <process frontmost, thread QoS user interactive>
  10  main + 9 (main.swift:3,1 in App + 100) [0x100000064] 1-10
    4   __CFRunLoopServiceMachPort + 160 (CoreFoundation + 521) [0x18a2c6560] 1-4
      4   mach_msg2_trap + 8 (libsystem_kernel.dylib + 3636) [0x18a19de34] 1-4
       *4   ipc_mqueue_receive_continue + 0 (kernel + 12702) [0xffffff80002eb19e] 1-4
    3   static App.parse(_:) + 35 (App + 200) [0x1000000c8] (running) 6-8
      1   ??? (App Helper (GPU) + 4096) [0x200001000] (runnable) 7
    <process not frontmost>
    2   __psynch_mutexwait + 8 (libsystem_kernel.dylib + 1) [0x18a190001] 9-10
     *2   psynch_mtxcontinue + 0 (pthread + 9) [0xffffff8003753c15] (blocked by turnstile \
waiting for App [42] thread 0x2b) 9-10

  Thread 0x2b    Thread name "worker"    10 samples (1-10)    priority 31 (base 31)
 *10  ??? [0xffffff8000001234] (running, p-core) 1-10

  Binary Images:
           0x100000000 -        0x100003fff  App <E0D79DBE-2CB7-367E-A1C6-6788D7CECB3C>  /App


Process:          other [43]

  Thread 0x30    10 samples (1-10)    priority 31 (base 31)
  10  <truncated backtrace> 1-10
    10  read + 8 (libsystem_kernel.dylib + 5) [0x18a190005] 1-10

  Binary Images:
"""
)
HEAVY = re.sub(r"(?m)(?<=[\])>]) [\d-]+$", "", TIMELINE).replace("Timeline format", "Heavy format")
MICROSTACKSHOTS = (
    HEADER.replace(" (100ms sampling interval)", "")
    + """\
Powerstats for:   App [42]
Num samples:      10 (100%)
Power Source:     0 samples on Battery, 10 samples on AC
  10  main + 9 (App + 100) [0x100000064]
    7   hash + 1 (App + 300) [0x10000012c]
      2   <Kernel mode>

  Binary Images:
"""
)


def seeds():
    return [report.encode() for report in (TIMELINE, HEAVY, MICROSTACKSHOTS)]
