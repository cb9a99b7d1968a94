#include "ferry/commands.hpp"
#include "ferry/offline.hpp"
#include "runtime/compiler_library.hpp"

#include <cstdio>
#include <filesystem>
#include <fstream>

namespace ferry::tool {
namespace {

using namespace detail;

/// "blur.cpp-31" for "src/blur.cpp:31". A functor's name is its type.
std::string file_stem(std::string_view kernel_name) {
  constexpr std::size_t longest = 100;
  std::string stem;
  for (const char letter : kernel_name.substr(kernel_name.rfind('/') + 1, longest))
    if (std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || (letter == '.' && !stem.empty()))
      stem += letter;
    else if (!stem.empty() && stem.back() != '-')
      stem += '-';
  return stem.empty() ? "kernel" : stem;
}

void write(const compile_result& compiled, const std::filesystem::path& path) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream out(path, std::ios::binary);
  if (!(out << compiled.code).flush()) throw std::runtime_error(path.string() + ": " + std::strerror(errno));
  std::printf("%s: %s\n", compiled.name.c_str(), path.c_str());
}

} // namespace

void emit(const std::string& program, const std::string& target_name, const std::string& folder) {
  const target wanted(target_name);
  const program_file file(program);
  std::map<std::string, int> uses;
  for (const listed_kernel& listed : file.kernels()) {
    std::string stem = file_stem(listed.map->name);
    if (const int use = ++uses[stem]; use > 1) stem += "+" + std::to_string(use);
    for_each_request(file, listed, wanted, launches::usual, [&](compile_request& request, const stage& code) {
      request.assembly = true;
      const compile_result compiled = compile(request, wanted.name);
      if (wanted.gpu && compiled.on_host)
        std::printf("%s: no file, since it runs on the CPU: %s\n", code.name,
                    compiled.exits.front().cause.c_str());
      else
        write(compiled,
              std::filesystem::path(folder) / (stem + (&code == listed.map ? "" : "-op") + wanted.extension));
    });
  }
}

} // namespace ferry::tool
