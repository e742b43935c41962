#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "data/batch.h"

namespace penstock::server::preview {

inline constexpr uint64_t usual_sample_rows = 1000;
inline constexpr uint64_t max_sample_rows = 100'000;
inline constexpr size_t max_sample_bytes = size_t{64} << 20;

// Which of an input's records to take.
struct SampleRange {
  uint64_t rows = usual_sample_rows;
  std::optional<bool> is_newest;  // By default so for messages, and not for files.
  std::optional<Time> start;
  std::optional<Duration> duration;
};

// One of an input's records as its source decoded it, before any option about fields applies.
struct SampledRecord {
  Time time = 0;
  OwnedValue content;     // A record of its fields; with a `fault`, its bytes.
  OwnedValue attributes;  // A record, by `attribute_key`.
  std::string fault;      // Why it could not be decoded.
  Position position = 0;  // In its input. It is not stored.
};

struct SampleInfo {
  SampleRange range;
  Time taken_at = 0;
  uint64_t rows = 0;
  bool is_complete = false;
  bool has_messages = false;
  std::string note;
  std::string file_name;  // Of an upload.
  std::string version;    // Of the files that it was taken from.
};

struct Sample : SampleInfo {
  std::vector<SampledRecord> records;  // Messages are in the order of their arrival.
};

// A workspace's samples, each under a key. They are raw data, in files that only their owner can read.
class SampleStore {
 public:
  explicit SampleStore(std::string folder) : folder_(std::move(folder)) {}

  // `reading` is all that decides what an input's records are.
  static std::string input_key(std::string_view reading);
  static std::string upload_key(std::string_view draft_id, std::string_view input);

  // Empty if there is none, or it has expired or is damaged.
  std::optional<Sample> load(const std::string& key) const;
  void save(const std::string& key, const Sample& sample) const;
  void remove(const std::string& key) const;
  void remove_uploads(std::string_view draft_id) const;
  // Removes what has expired, and then the oldest while the folder is too large.
  void sweep() const;

  const std::string& folder() const { return folder_; }

 private:
  std::string folder_;
};

// A new name in a store's folder. What is put there is removed with it.
class Scratch {
 public:
  explicit Scratch(const SampleStore& store);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string name;
  const std::string path;
};

}  // namespace penstock::server::preview
