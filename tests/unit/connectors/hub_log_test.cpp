#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "base/machine.h"
#include "connectors/hub/log_reader.h"
#include "connectors/hub/topic.h"
#include "runtime/simulated_disk.h"

namespace penstock::hub {
namespace {

using Values = std::vector<std::string>;
using testing::HasSubstr;
using testing::ThrowsMessage;

MessageBatch batch_of(const Values& values, uint64_t sequence = 0) {
  MessageBatch batch{.sequence = sequence};
  for (const std::string& value : values) batch.add({.value = value});
  return batch;
}

Values read_on(LogReader& reader, size_t size = 1000) {
  Values values;
  Buffer bytes;
  std::vector<Message> messages;
  while (const std::optional<Stretch> stretch = reader.next(size)) {
    stretch->read(bytes, messages, Stretch::Times::appended);
    for (const Message& message : messages) values.emplace_back(*message.value);
  }
  return values;
}

class HubLog : public testing::Test {
 protected:
  HubLog() { LogWriter::create(files, folder); }
  ~HubLog() override { std::filesystem::remove_all(folder); }

  void append(const Values& values, Time time = 1, Retention retention = {}) {
    LogWriter(files, folder, retention).append({{batch_of(values)}}, time);
  }
  Values read_all() {
    LogReader reader(files, folder);
    return read_on(reader);
  }
  uint64_t size_of(const std::string& path) { return files.status(path)->size; }
  static void flip(const std::string& path, uint64_t position) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const int byte = file.seekg(static_cast<std::streamoff>(position)).get();
    file.seekp(static_cast<std::streamoff>(position)).put(static_cast<char>(byte ^ 1));
  }

  FileSystem& files = local_file_system();
  std::string folder = fmt::format("{}/penstock-log-{:x}/", temporary_folder(), random_id());
  std::string log = log_path(folder, 0);
  std::string index = index_path(folder, 0);
};

TEST_F(HubLog, FindsEachOffsetAndTimeAcrossSegments) {
  std::mt19937 random(1);
  LogWriter writer(files, folder, {.size = 16'000});
  Values values;
  std::vector<Time> times;
  for (Time now = 10; values.size() < 120; now += random() % 3) {
    Values batch;
    for (size_t count = 1 + random() % 4; batch.size() < count;) batch.push_back(std::to_string(random()));
    writer.append({{batch_of(batch)}}, now);
    values.insert(values.end(), batch.begin(), batch.end());
    times.resize(values.size(), now);
  }
  ASSERT_GT(list_segments(files, folder).size(), 2U);

  LogReader reader(files, folder);
  for (size_t offset = 0; offset <= values.size(); ++offset) {
    reader.seek(offset);
    EXPECT_EQ(read_on(reader, offset * 7), Values(values.begin() + offset, values.end()));
  }
  for (Time time = 0; time < times.back() + 2; ++time) {
    EXPECT_EQ(reader.offset_at(time), static_cast<uint64_t>(std::ranges::lower_bound(times, time) - times.begin()));
  }
  reader.seek(values.size() + 1);
  EXPECT_TRUE(reader.is_lost());
}

TEST_F(HubLog, TimeNeverStepsBack) {
  append({"a"}, 50);
  append({"b"}, 20);
  EXPECT_EQ(LogReader(files, folder).extent().last_time, 50);
}

TEST_F(HubLog, ABatchTornAtAnyByteIsCutOff) {
  append({"kept"});
  const uint64_t sound = size_of(log);
  append({"torn"});
  for (uint64_t size = size_of(log) - 1; size >= sound; --size) {
    files.truncate(log, size);
    files.truncate(index, sizeof(BatchHeader));
    ASSERT_EQ(read_all(), Values{"kept"});
    append({"next"});
    ASSERT_EQ(read_all(), (Values{"kept", "next"}));
  }
}

TEST_F(HubLog, AReaderDoesNotSeeABatchUntilItIsIndexedAndMendingKeepsIt) {
  append({"a"});
  LogReader reader(files, folder);
  append({"b"});
  files.truncate(index, sizeof(BatchHeader) + 10);
  EXPECT_EQ(read_on(reader), Values{"a"});
  append({"c"});
  EXPECT_EQ(read_on(reader), (Values{"b", "c"}));
}

TEST_F(HubLog, AnyChangedByteOfALogIsNamedAndNothingIsCut) {
  append({"a"});
  append({"b"});
  for (uint64_t position = 0; position < size_of(log); ++position) {
    flip(log, position);
    EXPECT_THAT([&] { read_all(); }, ThrowsMessage<Error>(HasSubstr(log + " is damaged")));
    flip(log, position);
  }
  EXPECT_EQ(read_all(), (Values{"a", "b"}));
  files.truncate(log, size_of(log) - 1);
  EXPECT_THAT([&] { append({"c"}); }, ThrowsMessage<Error>(HasSubstr("cut short")));
}

TEST_F(HubLog, TheLastIndexIsMadeAgainFromItsLog) {
  for (const char* value : {"a", "b", "c"}) append({value});
  for (uint64_t position = 0; position < size_of(index); position += 7) {
    flip(index, position);
    ASSERT_EQ(read_all(), (Values{"a", "b", "c"}));
  }
}

TEST_F(HubLog, AMissingSegmentIsNamed) {
  for (const Time time : {100, 120, 140}) append({"a"}, time, {.age = 80});
  files.remove(log_path(folder, 1));
  EXPECT_THAT([&] { read_all(); }, ThrowsMessage<Error>(HasSubstr("from offset 1 are missing")));
}

TEST_F(HubLog, RetentionKeepsAllThatIsWithinItsLimits) {
  LogReader slow(files, folder);
  for (Time time = 1; time <= 200; ++time) append({std::to_string(time)}, time, {.age = 80});
  EXPECT_THAT(std::stoi(read_all().front()), testing::AllOf(testing::Gt(95), testing::Le(120)));
  read_on(slow);
  EXPECT_TRUE(slow.is_lost());

  LogWriter(files, folder, {.size = 2000}).trim(200);
  EXPECT_THAT(read_all().size() * (sizeof(BatchHeader) + message_overhead + 3),
              testing::AllOf(testing::Gt(1800U), testing::Lt(3000U)));
  LogWriter(files, folder, {.age = 80}).trim(1000);
  EXPECT_EQ(read_all(), Values());
  EXPECT_EQ(LogReader(files, folder).extent().end_offset, 200U);
}

TEST_F(HubLog, AWriterIsRememberedAfterItsMessagesAreGone) {
  const std::vector batches = {batch_of({"a"}, 1), batch_of({"b"}, 2), batch_of({"c"}, 5)};
  LogWriter(files, folder).append(std::span(batches).first(2), 1, 77);
  append({"other"});
  LogWriter(files, folder, {.age = 8}).trim(100);
  for (int repeat = 0; repeat < 2; ++repeat) LogWriter(files, folder).append(batches, 100, 77);
  EXPECT_EQ(read_all(), Values{"c"});
  EXPECT_EQ(LogWriter(files, folder).sequence_of(77), 5U);
}

TEST_F(HubLog, WritersTakeTurnsWhileAReaderFollows) {
  constexpr size_t each = 150;
  LogReader reader(files, folder);
  std::vector<std::jthread> writers;
  for (const char name : {'a', 'b', 'c'}) {
    writers.emplace_back([this, name] {
      LogWriter writer(files, folder, {.size = 64'000});
      for (size_t i = 0; i < each; ++i) writer.append({{batch_of({name + std::to_string(i)})}}, 1);
    });
  }
  std::map<char, size_t> counts;
  while (reader.offset() < 3 * each && !reader.is_lost()) {
    for (const std::string& value : read_on(reader)) EXPECT_EQ(value.substr(1), std::to_string(counts[value[0]]++));
    std::this_thread::yield();
  }
  EXPECT_EQ(reader.offset(), 3 * each);
}

// Makes a topic, and appends the same numbered batches on each attempt, while segments roll and expire.
struct Attempts {
  static constexpr uint64_t total = 8;

  void run() {
    const Topic topic = Hub(disk, "/hub").find_or_create("t", {.retention = {.age = 16}});
    folder = topic.log_folder(0);
    LogWriter writer(disk, folder, topic.settings.retention);
    for (uint64_t n = 0; n < total; n += 2) {
      look();
      const std::vector batches = {batch_of({std::to_string(n)}, n + 1), batch_of({std::to_string(n + 1)}, n + 2)};
      seen = std::max(seen, writer.append(batches, static_cast<Time>(100 + 5 * n), 77));
    }
    look();
  }

  // Each message is its own offset, and none that was seen or acknowledged has gone from the end.
  void look() {
    LogReader reader(disk, folder);
    uint64_t offset = reader.offset();
    for (const std::string& value : read_on(reader)) EXPECT_EQ(value, std::to_string(offset++));
    EXPECT_GE(offset, seen);
    seen = offset;
  }

  bool fails_at(size_t step, SimulatedDisk::Fault fault) {
    disk.fail_after(step, fault);
    try {
      run();
    } catch (const Error& error) {
      EXPECT_TRUE(disk.has_failed()) << error.what();
    }
    return disk.has_failed();
  }

  SimulatedDisk disk;
  std::string folder;
  uint64_t seen = 0;
};

TEST(HubCrashes, NoFaultAtAnyStepLosesOrRepeatsAMessage) {
  using enum SimulatedDisk::Loss;
  Attempts undisturbed;
  undisturbed.run();
  ASSERT_GT(list_segments(undisturbed.disk, undisturbed.folder).front(), 0U);

  std::mt19937 random(1);
  for (const auto fault : {SimulatedDisk::Fault::crash, SimulatedDisk::Fault::full}) {
    for (const auto loss : {none, all, part, part, part}) {
      size_t step = 0;
      for (;; ++step) {
        SCOPED_TRACE(step);
        Attempts attempts;
        if (!attempts.fails_at(step, fault)) break;
        attempts.disk.restart(loss, random);
        attempts.fails_at(random() % 40, SimulatedDisk::Fault::crash);
        attempts.disk.restart(random() % 2 == 0 ? all : part, random);
        attempts.run();
        EXPECT_EQ(attempts.seen, Attempts::total);
      }
      EXPECT_GT(step, 40U);
    }
  }
}

}  // namespace
}  // namespace penstock::hub
