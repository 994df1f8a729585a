tk_add_module(process USES tk_wire tk_hotspot tk_symbols tk_perf Threads::Threads)
