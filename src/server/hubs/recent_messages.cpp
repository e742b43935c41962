#include "server/hubs/recent_messages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "connectors/hub/report.h"

namespace penstock::server {
namespace {

constexpr size_t largest_answer = size_t{8} << 20;

class Newest {
 public:
  explicit Newest(size_t limit) : limit_(limit) {}

  void offer(uint32_t partition, const Message& message) {
    const Age age(message.time, message.offset, partition);
    if (age < newest_dropped_) return;
    text_.clear();
    hub::append_as_json(text_, partition, message);
    kept_.emplace(age, text_.view());
    size_ += text_.size();
    while (kept_.size() > limit_ || (size_ > largest_answer && kept_.size() > 1)) {
      const auto oldest = kept_.extract(kept_.begin());
      newest_dropped_ = oldest.key();
      size_ -= oldest.mapped().size();
    }
  }

  std::string json() const {
    return fmt::format("[{}]", fmt::join(kept_ | std::views::reverse | std::views::values, ","));
  }

 private:
  using Age = std::tuple<Time, uint64_t, uint32_t>;

  size_t limit_;
  std::map<Age, std::string> kept_;
  size_t size_ = 0;
  Age newest_dropped_;
  Buffer text_;
};

}  // namespace

std::string recent_messages(const hub::Topic& topic, size_t limit) {
  Newest newest(limit);
  Buffer bytes;
  std::vector<Message> messages;
  for (uint32_t partition = 0; partition < topic.settings.partitions; ++partition) {
    hub::LogReader reader(local_file_system(), topic.log_folder(partition));
    const hub::LogExtent extent = reader.extent();
    reader.seek(extent.end_offset - std::min<uint64_t>(limit, extent.end_offset - extent.first_offset));
    while (const auto stretch = reader.next(hub::MessageBatch::usual_size, extent.end_offset)) {
      stretch->read(bytes, messages, hub::Stretch::Times::appended);
      for (const Message& message : messages) newest.offer(partition, message);
    }
  }
  return newest.json();
}

}  // namespace penstock::server
