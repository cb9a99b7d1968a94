// Builds kernels with ferry++ and runs them.
#pragma once

#include "tree.hpp"

#include <filesystem>

namespace fuzz {

/// The -O level that a seed's kernel is built with.
inline int level_of(std::uint64_t seed) { return static_cast<int>(seed % 3); }

std::string flags_for(int level);

/// A file that registers the kernels with the harness, by their seeds or else by their positions.
std::string batch_source(const std::vector<kernel>& kernels, bool by_seed);

/// One file with the harness and the kernel in it, under the comment `heading`.
std::string standalone_source(const kernel& k, const std::string& heading);

void write_file(const std::filesystem::path& path, const std::string& text);

struct failure {
  std::uint64_t number;
  std::string details;
};

struct batch_result {
  bool skipped = false;
  std::vector<failure> failures;
  std::string summary;
};

/// A temporary folder that holds the batch that was built last.
class workshop {
public:
  workshop();
  ~workshop();
  workshop(const workshop&) = delete;
  workshop& operator=(const workshop&) = delete;

  /// Gives the compiler's complaint, or nothing.
  std::string build(const std::string& source, int level) const;
  batch_result run(const std::string& cpu, bool stop_at_first) const;

private:
  std::filesystem::path folder_;
};

} // namespace fuzz
