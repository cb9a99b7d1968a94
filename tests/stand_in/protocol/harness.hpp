// A back end's library on top of the stand-in. The command line names both, so each test serves CUDA and HIP.
#pragma once

#include "common/gpu_driver.hpp"
#include "stand_in/emulator/failure.hpp"

#include <ferry/error.hpp>

#include <gmock/gmock.h>

#include <functional>

namespace protocol {

using namespace ferry::detail;
using stand_in::code;
using testing::AllOf;
using testing::HasSubstr;

bool is_hip();

/// The text for the vendor under test.
inline const char* either(const char* cuda, const char* hip) { return is_hip() ? hip : cuda; }

/// The stand-in's file name.
std::string driver_file();

/// Discovers devices once the library in `folder`, or none, has taken the driver's name.
discovery discover_in(const std::string& folder);
discovery discover();

void* find_in_stand_in(const char* symbol);

/// Calls the driver as a user would.
template <class... Arguments>
int call_driver(const char* symbol, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(find_in_stand_in(symbol))(arguments...);
}

/// `stand_in_fail` and `stand_in_count`.
void plan_failure(const char* symbol, int nth, int code);
std::int64_t count(const char* what);

/// The counts of all live objects.
std::vector<std::int64_t> live_objects();

/// Runs `body` in a new process, for what a process can do only once. The test must not have discovered yet.
/// The process must print what `output` matches.
void in_new_process(const std::function<void()>& body, const char* output = "");

template <class Error = ferry::device_error, class... Texts>
auto throws(Texts... parts) {
  return testing::ThrowsMessage<Error>(AllOf(HasSubstr(parts)...));
}

/// Wraps IR as the compiler would. `body` is that of an entry "k", which has the given parameters. It may use
/// `%thread`, `%group` and the 1024 bytes of `@shared`. BARRIER is an instruction, and SHUFFLE_DOWN(%v) the
/// value of the next lane.
std::string image_of(const std::string& parameters, const std::string& body,
                     const char* architecture = nullptr);

/// The first device, with a stream.
class bench {
public:
  explicit bench(gpu_device& on = *discover().devices.at(0)) : device(on), stream(on.make_stream()) {}
  bench(const bench&) = delete;
  ~bench();

  /// Freed with the bench.
  device_address allocate(std::size_t bytes);

  template <class T>
  device_address holding(const std::vector<T>& values) {
    const device_address to = allocate(values.size() * sizeof(T));
    stream->upload(to, values.data(), values.size() * sizeof(T));
    return to;
  }

  template <class T>
  std::vector<T> read(device_address from, std::size_t size) {
    std::vector<T> values(size);
    stream->download(values.data(), from, size * sizeof(T));
    stream->finish();
    return values;
  }

  /// Takes the arguments of `image_of`.
  const gpu_module& load(const std::string& parameters, const std::string& body);

  void launch(const gpu_module& code, std::uint32_t groups, std::uint32_t group_size,
              const std::vector<device_address>& buffers, const std::vector<std::uint64_t>& words = {}) {
    stream->launch({code, 0, groups, group_size, buffers, words});
  }

  /// Gives the calling thread the device's context, so that it may call the driver.
  void enter() const;

  gpu_device& device;
  std::unique_ptr<gpu_stream> stream;

private:
  std::vector<void*> buffers_;
  std::vector<std::unique_ptr<gpu_module>> modules_;
};

using bytes = std::vector<std::uint8_t>;
bytes random_bytes(std::size_t size, unsigned seed);

} // namespace protocol
