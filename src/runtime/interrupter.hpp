#pragma once

#include "runtime/signal.hpp"

namespace ferry::detail {

/// While it lives, cancels a launch when its timeout passes or its stop token is signalled.
class interrupter {
public:
  interrupter(launch_signal& signal, const options& chosen);
  interrupter(const interrupter&) = delete;
  ~interrupter();

  static bool needed(const options& chosen);

private:
  struct on_stop {
    launch_signal& signal;
    void operator()() const { signal.cancel(launch_signal::cause::stop_token); }
  };

  launch_signal& signal_;
  std::stop_callback<on_stop> callback_;
  bool timed_ = false;
};

} // namespace ferry::detail
