tk_add_module(stacks USES tk_process Threads::Threads)
