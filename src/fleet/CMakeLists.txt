tk_add_module(fleet USES tk_formats tk_report Threads::Threads ${CMAKE_DL_LIBS})
# Only its header: see curl.h.
pkg_check_modules(curl REQUIRED libcurl>=7.62)
target_include_directories(tk_fleet SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
