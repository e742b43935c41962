#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "connectors/kafka/cluster.h"

namespace penstock::kafka {

// A source's thread for all that would make it wait: it looks at the topics each second, and commits group offsets.
class Lookout {
 public:
  struct Sighting {
    Duration when = 0;
    std::vector<Topic> topics;
    std::vector<Offset> ends;  // Of each partition, with open transactions.
  };
  struct Status {
    std::shared_ptr<const Sighting> latest;
    std::string problem;       // Empty unless that is out of date.
    bool lacks_topic = false;  // What is fetched next may be of a new topic with the old name.
  };

  // Asks the cluster now. Throws Trouble.
  static Sighting look(Cluster& cluster, const std::vector<std::string>& topics);

  // It has the cluster to itself, and clears away the events of the client that fetches.
  Lookout(Cluster& cluster, Client& fetcher, Sighting first, Outage& outage, const Surroundings& surroundings);
  // Waits a little for the last commit.
  ~Lookout();

  Status status();
  // Soon, and if it can: the offsets are only for other tools to see.
  void commit(std::string group, std::vector<Offset> offsets);

 private:
  void run(const std::stop_token& stop);
  void look_again();
  void send_commit();

  Cluster& cluster_;
  Client& fetcher_;
  Outage& outage_;
  const Surroundings& surroundings_;
  std::vector<std::string> topics_;
  bool told_of_refusal_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Status status_;
  std::string group_;
  std::vector<Offset> offsets_;
  uint64_t commits_wanted_ = 0;
  uint64_t commits_done_ = 0;
  std::jthread thread_;
};

}  // namespace penstock::kafka
