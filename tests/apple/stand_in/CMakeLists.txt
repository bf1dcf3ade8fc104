add_library(stand_in STATIC
  buffer.mm device.mm dispatcher.mm encoder.mm foundation.mm library.mm queue.mm
  objc_blocks.cpp objc_lifetime.cpp objc_messages.cpp programs.cpp stand_in.cpp)
target_compile_options(stand_in PRIVATE -O1 $<$<COMPILE_LANGUAGE:OBJCXX>:-fobjc-arc>)
target_include_directories(stand_in PUBLIC .)
target_link_libraries(stand_in PUBLIC mk_cpu mk_runtime)

add_library(stand_in_python OBJECT python.cpp)
target_link_libraries(stand_in_python PRIVATE stand_in Python::Module)
