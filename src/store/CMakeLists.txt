tk_add_module(store USES tk_profile PACKAGES libzstd)
# Opening a file is a few loops over columns, which -O2 does not vectorise.
target_compile_options(tk_store PRIVATE $<$<CONFIG:Release>:-O3>)
