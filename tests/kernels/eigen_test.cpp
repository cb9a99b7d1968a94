#include "support/oracle.hpp"

#include <Eigen/Core>

using namespace support;

namespace {

#ifdef __x86_64__
constexpr lanes with_packets = lanes::vector;
#else
constexpr lanes with_packets = lanes::any; // Eigen's NEON intrinsics keep a kernel scalar
#endif

TEST(eigen, vectors_as_elements) {
  const auto points = noise<float>(1, 3 * items).reinterpret<Eigen::Vector3f>();
  Eigen::Matrix3f turn;
  turn << 0, -1, 0.5F, 1, 0, 0.25F, 2, 3, 1;
  EXPECT_EQ(check_values(
                ferry::shape(items),
                [=](index_t i) -> Eigen::Vector3f {
                  return turn * points[i] + points[i] * points[i].dot(points[0]);
                },
                with_packets),
            0);
}

TEST(eigen, types_that_use_vector_intrinsics) {
  const auto matrices = noise<float>(1, 16 * items).reinterpret<Eigen::Matrix4f>();
  const auto pairs = noise<double>(2, 2 * items).reinterpret<Eigen::Vector2d>();
  const Eigen::Vector4f v(1, -2, 0.5F, 3);
  EXPECT_EQ(check_values(
                ferry::shape(items),
                [=](index_t i) { return (matrices[i] * v).cwiseAbs().sum() + pairs[i].squaredNorm(); },
                with_packets),
            0);
}

} // namespace
