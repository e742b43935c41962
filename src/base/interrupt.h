#pragma once

// The request to stop that Ctrl-C or SIGTERM makes. A second signal ends the process at once.
namespace penstock {

// Also makes a closed pipe and a file past its size limit into write errors instead of signals.
void catch_interrupts();
bool stop_requested();
// Throws an Error once a stop was requested, unless a GentleStop exists.
void throw_if_interrupted();

// For a live job, which looks for the request itself and then ends in good order.
class GentleStop {
 public:
  GentleStop();
  GentleStop(const GentleStop&) = delete;
  GentleStop& operator=(const GentleStop&) = delete;
  ~GentleStop();
};

// Makes a thread that waits in a read or write return from it with an Error, if that thread is waiting now.
void wake_from_blocking_call(unsigned long thread);
// Whether the calling thread was woken that way, or a stop was requested.
bool blocking_call_abandoned();

}  // namespace penstock
