#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>

#include "data/packing.h"
#include "runtime/connector.h"

namespace penstock {

// A file of checksummed records that only grows, until it is started afresh. A checkpoint holds how far it reaches.
class Journal {
 public:
  // The numbers are part of the stored format.
  enum class Record : uint8_t { rows = 0, waiting_rows = 1, key_group = 2 };

  Journal(FileSystem& files, std::string folder) : files_(files), folder_(std::move(folder)) {}

  // Reads what `save` wrote, and then the records that this covers. Throws if one is damaged.
  void restore(Unpacker& state, const std::function<void(Record, std::string_view)>& use);
  // A record made of these pieces. Any thread may call it.
  void append(Record kind, std::initializer_list<std::string_view> pieces);
  // Goes on in a new file. The old one stays until `remove_old`.
  void restart();
  uint64_t size() const { return size_; }

  Connector::Settle save(Buffer& state);
  // Once what was saved last is durable.
  void remove_old();

 private:
  std::string path_of(uint64_t generation) const;
  void flush();

  FileSystem& files_;
  std::string folder_;
  std::mutex mutex_;
  std::shared_ptr<File> file_;
  Buffer pending_;
  uint64_t generation_ = 0;
  uint64_t size_ = 0;
  uint64_t written_ = 0;
  uint64_t saved_generation_ = 0;
  uint64_t saved_size_ = 0;
  bool has_old_ = true;
};

}  // namespace penstock
