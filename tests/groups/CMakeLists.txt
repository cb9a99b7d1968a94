ferry_add_test(groups EVERY_WIDTH SOURCES barriers_test.cpp collectives_test.cpp errors_test.cpp lanes_test.cpp
               launch_test.cpp shared_test.cpp)
