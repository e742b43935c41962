#include "connectors/kafka/lookout.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

namespace penstock::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto look_interval = 1s;
constexpr int refresh_timeout_ms = 5000;
constexpr auto last_commit_timeout = 5s;
// Shorter than the quiet after which a partition that is caught up lets time move on.
constexpr Duration sighting_lifetime = 3 * one_second;

}  // namespace

Lookout::Sighting Lookout::look(Cluster& cluster, const std::vector<std::string>& topics) {
  Sighting sighting;
  for (const std::string& topic : topics) sighting.topics.push_back(cluster.describe(topic));
  sighting.ends = cluster.find_offsets(sighting.topics, RD_KAFKA_OFFSET_SPEC_LATEST);
  sighting.when = monotonic_ticks();
  return sighting;
}

Lookout::Lookout(Cluster& cluster, Client& fetcher, Sighting first, Outage& outage, const Surroundings& surroundings)
    : cluster_(cluster), fetcher_(fetcher), outage_(outage), surroundings_(surroundings) {
  for (const Topic& topic : first.topics) topics_.push_back(topic.name);
  status_.latest = std::make_shared<Sighting>(std::move(first));
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Lookout::~Lookout() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, last_commit_timeout,
                    [&] { return commits_done_ == commits_wanted_ || !status_.problem.empty(); });
}

Lookout::Status Lookout::status() {
  const std::scoped_lock lock(mutex_);
  if (status_.problem.empty() && monotonic_ticks() - status_.latest->when > sighting_lifetime) {
    return {status_.latest, "No broker answers"};
  }
  return status_;
}

void Lookout::commit(std::string group, std::vector<Offset> offsets) {
  const std::scoped_lock lock(mutex_);
  group_ = std::move(group);
  offsets_ = std::move(offsets);
  ++commits_wanted_;
  changed_.notify_all();
}

void Lookout::run(const std::stop_token& stop) {
  cluster_.cancel_by(stop);
  auto next_look = std::chrono::steady_clock::now() + look_interval;
  for (uint64_t seen = 0;;) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait_until(lock, stop, next_look, [&] { return commits_wanted_ != seen; });
      seen = commits_wanted_;
    }
    if (stop.stop_requested()) return;
    if (std::chrono::steady_clock::now() >= next_look) {
      fetcher_.take_problem();
      try {
        look_again();
      } catch (const Trouble& trouble) {
        if (stop.stop_requested()) return;
        outage_.report(trouble.what());
        const std::scoped_lock lock(mutex_);
        status_.problem = trouble.what();
        status_.lacks_topic |= trouble.code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
      }
      next_look = std::chrono::steady_clock::now() + look_interval;
    }
    send_commit();
    changed_.notify_all();
  }
}

void Lookout::look_again() {
  auto sighting = std::make_shared<Sighting>(look(cluster_, topics_));
  if (sighting->ends.size() != status().latest->ends.size()) {
    // The client that fetches would learn of new partitions only a minute later.
    for (const std::string& topic : topics_) {
      if (!fetcher_.metadata(topic, refresh_timeout_ms)) throw Trouble(RD_KAFKA_RESP_ERR__TIMED_OUT);
    }
  }
  outage_.end();
  const std::scoped_lock lock(mutex_);
  status_ = {std::move(sighting)};
}

void Lookout::send_commit() {
  std::unique_lock lock(mutex_);
  if (commits_done_ == commits_wanted_ || !status_.problem.empty()) return;
  const uint64_t number = commits_wanted_;
  const std::string group = group_;
  const std::vector<Offset> offsets = offsets_;
  lock.unlock();
  try {
    cluster_.set_group_offsets(group, offsets);
  } catch (const Trouble& trouble) {
    const bool has_members = trouble.code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID;
    if (!has_members && !trouble.is_denial()) return;
    if (!std::exchange(told_of_refusal_, true)) {
      surroundings_.notify({fmt::format("The group {} cannot show this job's progress: {}", group,
                                        has_members ? "other consumers are active in it" : trouble.what()),
                            {},
                            "No row is affected. Set 'group' to one that is this job's alone."});
    }
  }
  lock.lock();
  commits_done_ = number;
}

}  // namespace penstock::kafka
