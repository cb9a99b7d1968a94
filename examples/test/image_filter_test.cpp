// Runs the image_filter program on files made here, and reads what it writes.
#include "common/image_file.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace {

namespace fs = std::filesystem;
using example::image;
using testing::HasSubstr;

std::string contents(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// 16 x 32 pixels, with one value in every channel of the left half and another in the right.
image halves(int channels, std::uint8_t left, std::uint8_t right) {
  const image pixels(16, 32, channels);
  pixels.fill(left);
  pixels.section({0, 16, 0}, {16, 16, channels}).fill(right);
  return pixels;
}

class image_filter : public testing::Test {
protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "image filter XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
    fs::current_path(folder_);
    example::save_image("in.png", halves(3, 50, 200));
  }

  void TearDown() override {
    fs::current_path(fs::temp_directory_path());
    fs::remove_all(folder_);
  }

  static int run(const std::string& arguments) {
    const std::string command = "'" IMAGE_FILTER "' " + arguments + " 2>errors";
    return WEXITSTATUS(std::system(command.c_str())); // NOLINT(bugprone-command-processor)
  }

  static image filtered(const std::string& arguments, const char* output = "filtered.png") {
    EXPECT_EQ(run(arguments), 0) << contents("errors");
    return example::load_image(output);
  }

  static std::string refusal(const std::string& arguments) {
    EXPECT_THAT(run(arguments), testing::AnyOf(1, 2));
    return contents("errors");
  }

private:
  fs::path folder_;
};

TEST_F(image_filter, filters_a_step) {
  for (int channels : {1, 3}) {
    example::save_image("in.png", halves(channels, 50, 200));
    const image soft = filtered("in.png"), sharp = filtered("in.png -f sharpen"),
                rim = filtered("in.png -f EDGES");
    ASSERT_EQ(soft.shape(), ferry::shape(16, 32, channels));
    const int c = channels - 1;
    EXPECT_EQ(soft(8, 0, c), 50);
    EXPECT_EQ(soft(8, 15, c), 110);
    EXPECT_EQ(sharp(8, 31, c), 200);
    EXPECT_EQ(sharp(8, 17, c), 234);
    EXPECT_EQ(rim(8, 0, c), 0);
    EXPECT_GT(rim(8, 16, c), 200);
  }
}

TEST_F(image_filter, transparent_pixels_do_not_bleed) {
  for (int channels : {2, 4}) {
    example::save_image("in.png", halves(channels, 0, 255));
    const image soft = filtered("in.png");
    ASSERT_EQ(soft.extent(2), channels);
    EXPECT_EQ(soft(8, 15, 0), 255);
    EXPECT_EQ(soft(8, 15, channels - 1), 102);
  }
}

TEST_F(image_filter, follows_the_extension) {
  EXPECT_NEAR(filtered("in.png -o 'my photo.JPeG'", "my photo.JPeG")(8, 0, 0), 50, 3);
  EXPECT_TRUE(contents("my photo.JPeG").starts_with("\xff\xd8"));
  EXPECT_NEAR(filtered("'my photo.JPeG' -o out.PNG", "out.PNG")(8, 31, 0), 200, 3);
  EXPECT_TRUE(contents("out.PNG").starts_with("\x89PNG"));
}

TEST_F(image_filter, keeps_its_input) {
  const std::string before = contents("in.png");
  fs::create_symlink("in.png", "filtered.png");
  EXPECT_THAT(refusal("in.png"), HasSubstr("is the input"));
  EXPECT_THAT(refusal("in.png -o ./in.png"), HasSubstr("is the input"));
  EXPECT_EQ(contents("in.png"), before);
  EXPECT_EQ(filtered("in.png -o in.png --overwrite-input", "in.png")(8, 15, 0), 110);
}

TEST_F(image_filter, refuses_bad_input) {
  EXPECT_THAT(refusal("absent.png"), HasSubstr("cannot read 'absent.png': No such file"));
  EXPECT_THAT(refusal("."), HasSubstr("Is a directory"));
  std::ofstream("text.png") << "hello";
  EXPECT_THAT(refusal("text.png"), HasSubstr("not a PNG or JPEG"));
  for (const char* name : {"cut.png", "cut.jpg"}) {
    example::save_image(name, halves(3, 50, 200));
    fs::resize_file(name, fs::file_size(name) - 10);
    EXPECT_THAT(refusal(name), HasSubstr("truncated"));
  }
  EXPECT_THAT(refusal("in.png --sigma nan"), HasSubstr("not a number from 0.1 to 200"));
  EXPECT_FALSE(fs::exists("filtered.png"));
}

TEST_F(image_filter, refuses_bad_output) {
  EXPECT_THAT(refusal("in.png -o out.gif"), HasSubstr("must end in .png"));
  EXPECT_THAT(refusal("in.png -o absent/out.png"), HasSubstr("folder does not exist"));
  fs::create_directory("folder.png");
  EXPECT_THAT(refusal("in.png -o folder.png"), HasSubstr("cannot write 'folder.png'"));
}

TEST_F(image_filter, a_photo_is_turned_as_its_camera_asks) {
  example::save_image("flat.jpg", halves(3, 50, 200));
  // An EXIF segment whose one tag, the orientation, says "turn clockwise": the left half ends up on top.
  const std::string_view tag("\xff\xe1\0\x22"
                             "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0",
                             36);
  std::ofstream("turned.jpg", std::ios::binary) << contents("flat.jpg").insert(2, tag);
  const image shown = filtered("turned.jpg");
  EXPECT_EQ(shown.shape(), ferry::shape(32, 16, 3));
  EXPECT_NEAR(shown(2, 8, 0), 50, 3);
  EXPECT_NEAR(shown(29, 8, 0), 200, 3);
}

} // namespace
