#include "harness/contestant.hpp"

int main(int argc, char** argv) { return bench::run_contestant(argc, argv); }
