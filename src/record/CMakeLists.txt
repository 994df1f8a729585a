tk_add_module(record USES tk_wire tk_hotspot tk_symbols tk_store Threads::Threads)
add_dependencies(tk_record tokay-agent)
