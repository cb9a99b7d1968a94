#include "untuned/kernels.hpp"

#include <ferry/ferry.hpp>

namespace bench::untuned {
namespace {

struct with_ferry {
  template <class T>
  static auto make(const buffer<T>& values, auto... extents) {
    return ferry::array(values.data(), extents...);
  }
  static void loop(int n, const auto& body) { ferry::for_each(n, body); }
  static void loop(int h, int w, const auto& body) { ferry::for_each({h, w}, body); }
};

const registration rows = all_rows<with_ferry>();

} // namespace
} // namespace bench::untuned
