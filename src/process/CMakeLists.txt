tk_add_module(process USES tk_wire tk_runtimes tk_symbols tk_perf Threads::Threads)
