#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "connectors/syslog/framer.h"

namespace penstock {
namespace {

using Flaw = SyslogFramer::Flaw;
using Frames = std::vector<std::pair<std::string, Flaw>>;

constexpr size_t max_size = 20;

Frames frames_of(std::string_view bytes, size_t piece_size, bool ended_by_sender = true) {
  Frames frames;
  const SyslogFramer::Take take = [&](std::string_view message, Flaw flaw) { frames.emplace_back(message, flaw); };
  SyslogFramer framer(max_size);
  for (size_t at = 0; at < bytes.size(); at += piece_size) framer.feed(bytes.substr(at, piece_size), take);
  framer.finish(ended_by_sender, take);
  return frames;
}

TEST(SyslogFramer, FindsTheMessagesThatWereSentWhereverReadsEnd) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string bytes;
    Frames sent;
    for (int i = 0; i < 10; ++i) {
      const bool is_counted = random() % 2 == 0;
      const std::string message =
          fmt::format("<1>{}{}", is_counted ? "\n12 " : "", std::string(1 + random() % 25, 'x'));
      bytes += is_counted ? fmt::format("{} {}", message.size(), message) : message + (random() % 2 ? "\n" : "\r\n");
      sent.emplace_back(message.substr(0, max_size), message.size() > max_size ? Flaw::too_long : Flaw::none);
    }
    for (const size_t piece_size : {1, 2, 7, 1000}) ASSERT_EQ(frames_of(bytes, piece_size), sent) << bytes;
  }
}

TEST(SyslogFramer, TakesALineThatStartsWithANumberForALine) {
  const Frames lines = {{"12 apples", Flaw::none}, {"7", Flaw::none}, {"12345678901 <1>", Flaw::none}};
  for (const size_t piece_size : {1, 100}) EXPECT_EQ(frames_of("12 apples\n7\n12345678901 <1>\n", piece_size), lines);
}

TEST(SyslogFramer, TellsWhetherTheLastMessageIsWhole) {
  EXPECT_EQ(frames_of("<1>a", 1), (Frames{{"<1>a", Flaw::none}}));
  EXPECT_EQ(frames_of("<1>a", 1, false), (Frames{{"<1>a", Flaw::cut_short}}));
  EXPECT_EQ(frames_of("5 <1>a", 1), (Frames{{"<1>a", Flaw::cut_short}}));
}

}  // namespace
}  // namespace penstock
