// PNG and JPEG files, through stb. Failures are std::runtime_errors that name the file.
#pragma once

#include "common/colour.hpp"

#include <ferry/array.hpp>

#include <string>

namespace example {

/// Indexed by row, column and channel. The channels are grey or RGB, and then perhaps alpha.
using image = ferry::array<std::uint8_t, 3>;

/// The picture as a viewer shows it, with 8 bits a channel. A colour profile is not applied.
image load_image(const std::string& path);

/// Throws unless the name ends in .png, .jpg or .jpeg and its folder exists. Call it before long work.
void check_output_name(const std::string& path);

/// Writes the format that the extension names, and says where. JPEG drops alpha.
void save_image(const std::string& path, const image& pixels);
void save_image(const std::string& path, const ferry::array<rgb, 2>& pixels);

} // namespace example
