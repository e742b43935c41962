#pragma once

#include <memory>
#include <string>

#include "runtime/connector.h"

namespace penstock {

// Where the lines of rejected rows go. Only its owner can read it.
class RejectFile : public Connector {
 public:
  explicit RejectFile(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  // Makes the file now, instead of at the first line.
  virtual void create() = 0;
  virtual void write(std::string_view lines) = 0;
  // Ends the run, however it went. Returns whether there is a file.
  virtual bool close() = 0;

 private:
  std::string path_;
};

// One run's rejects, which appear whole when it ends.
std::unique_ptr<RejectFile> make_whole_reject_file(const Surroundings& surroundings, std::string path);
// Those of all the runs on a state folder. Recovery cuts off what came after the checkpoint, as it will come again.
// With no `path` they go into that folder, which may move.
std::unique_ptr<RejectFile> make_reject_log(const Surroundings& surroundings, const std::string& state_folder,
                                            const std::string& path);
std::string reject_log_in(const std::string& state_folder);

}  // namespace penstock
