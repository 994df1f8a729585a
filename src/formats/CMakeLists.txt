tk_add_module(formats USES tk_profile tk_store iberty Threads::Threads PACKAGES libisal libzstd zlib)
tk_add_table(tk_formats import)
tk_add_table(tk_formats export)
