cmake_minimum_required(VERSION 3.22)
project(pages CXX)

find_package(tokay 0.1 REQUIRED)
add_executable(pages pages.cc)
target_link_libraries(pages PRIVATE tokay::tokay)
