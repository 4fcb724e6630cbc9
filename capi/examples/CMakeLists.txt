# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(tidemark_examples C)
find_package(tidemark REQUIRED)

add_executable(pond pond.c)
target_link_libraries(pond tidemark::tidemark)

add_executable(pond_static pond.c)
target_link_libraries(pond_static tidemark::static)
