#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/server.h"

namespace penstock::server {

// Workers that send sample events to topics. Those that were running go on when the server starts again.
class Generators final : public Service {
 public:
  explicit Generators(Server& server);
  ~Generators() override;

  Json list(const Workspace& workspace);
  // `request` is the body of `startGenerator`. Returns the generator as it is listed.
  Json add(const Workspace& workspace, const Json& request);
  // These return once no more events can come. The first says whether there was such a generator.
  bool remove(const Workspace& workspace, const std::string& id);
  void remove_those_of(const Workspace& workspace, const std::string& topic);

  void start() override;
  void wind_down() override;
  void deleting_workspace(const Workspace& workspace) override;

 private:
  class Running;

  void launch(const Workspace& workspace, const Json& generator, std::optional<Duration> duration);
  size_t end_workers(const Json& generators);

  Server& server_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Running>> workers_;
};

}  // namespace penstock::server
