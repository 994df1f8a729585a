tk_add_module(process USES tk_wire tk_hotspot tk_symbols)
