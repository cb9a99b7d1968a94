#include "common/image_file.hpp"

#include <libexif/exif-data.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>

namespace example {
namespace {

constexpr std::string_view png_start = "\x89PNG\r\n\x1a\n", jpeg_start = "\xff\xd8\xff";

[[noreturn]] void fail(const char* verb, const std::string& path, const std::string& why) {
  throw std::runtime_error(std::string("cannot ") + verb + " '" + path + "': " + why);
}

std::string read_image_file(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) fail("read", path, std::strerror(errno));
  std::string bytes;
  char chunk[1 << 16];
  do {
    bytes.append(chunk, std::fread(chunk, 1, sizeof chunk, file.get()));
    if (std::ferror(file.get())) fail("read", path, std::strerror(errno));
    if (!bytes.starts_with(png_start) && !bytes.starts_with(jpeg_start))
      fail("read", path, "it is not a PNG or JPEG image");
    if (bytes.size() > INT_MAX) fail("read", path, "it is larger than 2 GB");
  } while (!std::feof(file.get()));
  return bytes;
}

/// stb fills in what is missing from some files that are cut short, so look for the end marker.
bool has_end_marker(std::string_view bytes) {
  if (bytes.starts_with(png_start)) return bytes.rfind("IEND\xae\x42\x60\x82") != bytes.npos;
  // Segments before the first scan may hold a thumbnail, which has an end marker of its own.
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(bytes[i]); };
  std::size_t at = 2;
  while (at + 3 < bytes.size() && byte(at) == 0xff && byte(at + 1) != 0xda)
    at += byte(at + 1) == 0xff ? 1 : 2 + byte(at + 2) * 256 + byte(at + 3);
  return bytes.find("\xff\xd9", at) != bytes.npos;
}

/// Cameras store the sensor's rows as they are, with an EXIF tag from 1 to 8 that says how to show them.
int orientation_of(std::string_view bytes) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> tags(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()),
      exif_data_unref);
  const ExifEntry* tag = tags ? exif_content_get_entry(tags->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  return tag && tag->size >= 2 ? exif_get_short(tag->data, exif_data_get_byte_order(tags.get())) : 1;
}

image upright(const image& stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const auto [h, w, channels] = stored.shape();
  const bool transposed = orientation >= 5;
  const bool right_to_left = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool bottom_up = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  image shown(transposed ? w : h, transposed ? h : w, channels);
  for (ferry::index_t y = 0; y < h; ++y)
    for (ferry::index_t x = 0; x < w; ++x)
      std::copy_n(&stored(bottom_up ? h - 1 - y : y, right_to_left ? w - 1 - x : x, 0), channels,
                  transposed ? &shown(x, y, 0) : &shown(y, x, 0));
  return shown;
}

bool names_png(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (extension != ".png" && extension != ".jpg" && extension != ".jpeg")
    fail("write", path, "the name must end in .png, .jpg or .jpeg");
  return extension == ".png";
}

std::string encode(const std::string& path, const image& pixels) {
  const auto [h, w, channels] = pixels.shape();
  const bool png = names_png(path);
  if (!png && std::max(h, w) > 65535) fail("write", path, "a JPEG has at most 65535 pixels a side");
  std::string bytes;
  const auto append = [](void* target, void* data, int size) {
    static_cast<std::string*>(target)->append(static_cast<const char*>(data), size);
  };
  const auto values = pixels.read();
  const int encoded = png ? stbi_write_png_to_func(append, &bytes, w, h, channels, values.data(), 0)
                          : stbi_write_jpg_to_func(append, &bytes, w, h, channels, values.data(), 95);
  if (!encoded) fail("write", path, "the image is too large to encode");
  return bytes;
}

} // namespace

image load_image(const std::string& path) {
  const std::string bytes = read_image_file(path);
  if (!has_end_marker(bytes)) fail("read", path, "the file is truncated");
  int w = 0, h = 0, channels = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()), static_cast<int>(bytes.size()),
                            &w, &h, &channels, 0),
      stbi_image_free);
  if (!pixels) {
    const char* reason = stbi_failure_reason();
    fail("read", path, std::string("the image is damaged or unsupported (") + (reason ? reason : "?") + ")");
  }
  if (stbi_is_16_bit_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                                 static_cast<int>(bytes.size())))
    std::fprintf(stderr, "'%s' has 16 bits a channel; only the upper 8 are used\n", path.c_str());
  return upright(image(pixels.get(), h, w, channels), orientation_of(bytes));
}

void check_output_name(const std::string& path) {
  names_png(path);
  std::error_code ignored;
  if (!std::filesystem::is_directory(std::filesystem::absolute(path).parent_path(), ignored))
    fail("write", path, "its folder does not exist");
}

void save_image(const std::string& path, const image& pixels) {
  const std::string bytes = encode(path, pixels);
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (!file) fail("write", path, std::strerror(errno));
  const bool whole = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  if (std::fclose(file) != 0 || !whole) fail("write", path, std::strerror(errno));
  std::printf("Saved %s\n", std::filesystem::absolute(path).c_str());
}

void save_image(const std::string& path, const ferry::array<rgb, 2>& pixels) {
  const auto [h, w] = pixels.shape();
  save_image(path, pixels.reinterpret<std::uint8_t>().reshape(h, w, sizeof(rgb)));
}

} // namespace example
