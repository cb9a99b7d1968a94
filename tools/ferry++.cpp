// ferry++: clang++ with C++20, Ferry's plugin, its headers and its library added.
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <vector>

int main(int argc, char** argv) try {
  const std::filesystem::path prefix =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const std::string library = prefix / "lib", plugin = library + "/libferry-plugin.so";

  // The user's flags come after these, and so win. What a step does not need draws no warning.
  std::vector<std::string> arguments{FERRY_CLANG,
                                     "--start-no-unused-arguments",
                                     "-std=c++20",
                                     "-DFERRY_PLUGIN",
                                     "-fplugin=" + plugin,
                                     "-fpass-plugin=" + plugin,
                                     "-isystem",
                                     prefix / "include",
                                     "--end-no-unused-arguments"};
  // With no input, as in `ferry++ -v`, or with a header to precompile, a library would make clang link.
  bool names_a_file = false, precompiles = false;
  for (const std::string_view argument : std::span(argv + 1, argv + argc)) {
    if (argument == "-static" || argument == "-static-pie" || argument == "-static-libgcc")
      throw std::invalid_argument(std::string(argument) +
                                  " cannot be used: kernels are loaded at run time, and their "
                                  "exceptions need the shared unwinder");
    const bool is_value = arguments.back().starts_with("-include") || arguments.back() == "-o";
    names_a_file |= !argument.starts_with("-") || argument == "-";
    precompiles |=
        argument.ends_with("c++-header") ||
        (!is_value && !argument.starts_with("-") && (argument.ends_with(".hpp") || argument.ends_with(".h")));
    if (argument == "-xc" || (argument == "c" && arguments.back() == "-x"))
      std::erase(arguments, "-std=c++20");
    arguments.emplace_back(argument);
  }
  if (names_a_file && !precompiles)
    arguments.insert(arguments.end(), {"--start-no-unused-arguments", "-L" + library, "-lferry", "-Xlinker",
                                       "-rpath", "-Xlinker", library, "--end-no-unused-arguments"});

  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(pointers[0], pointers.data());
  std::fprintf(stderr, "ferry++: %s could not be run: %s. Install clang 22.\n", pointers[0],
               std::strerror(errno));
  return 127;
} catch (const std::exception& problem) {
  std::fprintf(stderr, "ferry++: %s\n", problem.what());
  return 1;
}
