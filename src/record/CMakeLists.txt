tk_add_module(record USES tk_wire tk_unwind tk_symbols tk_store Threads::Threads)
add_dependencies(tk_record tokay-agent)
