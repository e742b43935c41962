#include "runtime/threads.h"

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/interrupt.h"

namespace penstock {

void run_threads(unsigned count, const std::function<void()>& work, const std::function<void()>& stop,
                 const std::function<void()>& tick) {
  std::mutex mutex;
  std::condition_variable changed;
  std::exception_ptr failure;
  size_t finished = 0;
  const auto guarded = [&](const std::function<void()>& action) {
    try {
      action();
    } catch (...) {
      {
        const std::scoped_lock lock(mutex);
        if (!failure) failure = std::current_exception();
      }
      stop();
    }
  };

  std::vector<std::jthread> threads;
  guarded([&] {
    while (threads.size() < count) {
      threads.emplace_back([&] {
        guarded(work);
        const std::scoped_lock lock(mutex);
        ++finished;
        changed.notify_one();
      });
    }
  });
  for (;;) {
    {
      std::unique_lock lock(mutex);
      if (changed.wait_for(lock, std::chrono::milliseconds(100), [&] { return finished == threads.size(); })) break;
      for (std::jthread& thread : threads) {
        if (failure) wake_from_blocking_call(thread.native_handle());
      }
    }
    guarded(throw_if_interrupted);
    guarded(tick);
  }
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace penstock
