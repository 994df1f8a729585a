"""A report in the form that macOS's sample writes."""

REPORT = """\
Sampling process 42 for 1 second with 2 milliseconds of run time between samples
Analysis of sampling My App (pid 42) every 2 milliseconds
Process:         My App [42]
Path:            /Applications/My App.app/Contents/MacOS/My App
----

Call graph:
    100 Thread_71   DispatchQueue_1: com.apple.main-thread  (serial)
    + 100 main  (in My App) + 41  [0x10000b549]  main.m:12
    +   100 __CFRunLoopRun  (in CoreFoundation) + 1208  [0x18a2c4e1c]
    +     60 __CFRunLoopServiceMachPort  (in CoreFoundation) + 160  [0x18a2c6560]
    +     ! 60 mach_msg  (in libsystem_kernel.dylib) + 24  [0x18a19e1a4]
    +     !   60 mach_msg2_trap  (in libsystem_kernel.dylib) + 8  [0x18a19de34]
    +     40 -[View draw:]  (in My App) + 10,20  [0x10000c00a,0x10000c014]  View.m:7
    +       15 mach_msg2_trap  (in libsystem_kernel.dylib) + 8  [0x18a19de34]
    +       5 ???  (in My App Helper (GPU))  load address 0x200000000 + 0x3f2  [0x2000003f2]
    +       : 2 ???  (in <unknown binary>)  [0x344e2239cf47]
    100 Thread_72: worker 1
    + 100 operator+(A const&, A const&)  (in My App) + 4  [0x10000d004]
    +   70 __psynch_cvwait  (in libsystem_kernel.dylib) + 8  [0x18a1a15cc]
    100 Thread_73
      100 start_wqthread  (in libsystem_pthread.dylib) + 8  [0x18a1da0f0]
        100 __workq_kernreturn  (in libsystem_kernel.dylib) + 8  [0x18a19fa84]

Total number in stack (recursive counted multiple, when >=5):
        5       main  (in My App) + 41  [0x10000b549]

Binary Images:
       0x100000000 -        0x100003fff +My App (1.0) <4AF97FCF-4625-3F51-87A2-45C11F093B36> /x
"""


def seeds():
    return [REPORT.encode()]
