#include "inspect.hpp"

int main(int argc, char** argv) try {
  show_kernels(inspector(argc, argv));
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 1;
}
