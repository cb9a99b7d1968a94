ferry_add_test(errors EVERY_WIDTH SOURCES cancellation_test.cpp checks_test.cpp exits_test.cpp failures_test.cpp
               races_test.cpp rival_test.cpp)
