#include "connectors/file/ledger.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <utility>

#include "data/packing.h"

namespace penstock {
namespace {

constexpr uint8_t version = 1;
constexpr std::string_view magic = "PSLEDG1\n";
constexpr size_t most_in_checkpoint = size_t{8} << 10;
constexpr size_t block_size = size_t{1} << 20;

struct BlockHead {
  uint64_t size = 0;
  uint64_t checksum = 0;
};

void pack_entry(Buffer& out, const Ledger::Entries::value_type& entry) {
  pack_bytes(out, entry.first);
  pack_bytes(out, entry.second);
}

}  // namespace

Ledger::Ledger(FileSystem& files, std::string folder, std::string_view saved)
    : files_(files), folder_(std::move(folder)) {
  if (saved.empty()) return;
  Unpacker state(saved);
  if (state.get<uint8_t>() != version) {
    throw Error::failure(fmt::format("The state in {} was written by a later version", folder_), "Use that version.");
  }
  generation_ = state.get<uint64_t>();
  file_size_ = state.get<uint64_t>();
  if (generation_ > 0) load_file();
  apply({state.position(), saved.data() + saved.size()}, true);
}

std::string Ledger::path_of(uint64_t generation) const { return fmt::format("{}files-{}.ledger", folder_, generation); }

void Ledger::load_file() {
  const std::string path = path_of(generation_);
  const auto damage = [&](std::string_view what) {
    return Error::failure(fmt::format("The record of the files that were read, {}, is {}", path, what),
                          "Restore the state folder from a copy, or start afresh with --discard-state.");
  };
  if (!files_.status(path)) throw damage("missing");
  const std::unique_ptr<File> file = files_.open(path);
  Buffer bytes;
  uint64_t offset = 0;
  const auto next = [&](uint64_t size) {
    if (size > file_size_ - offset) throw damage("damaged");
    bytes.resize(size);
    if (file->read_at(offset, {bytes.data(), size}) != size) throw damage("cut short");
    offset += size;
    return bytes.view();
  };
  if (next(magic.size()) != magic) throw damage("damaged");
  while (offset < file_size_) {
    const auto head = load<BlockHead>(next(sizeof(BlockHead)).data());
    const std::string_view block = next(head.size);
    if (XXH3_64bits(block.data(), block.size()) != head.checksum) throw damage("damaged");
    apply(block, false);
  }
}

void Ledger::apply(std::string_view changes, bool are_recent) {
  for (Unpacker packed(changes); !packed.done();) {
    const std::string key(packed.bytes());
    std::string value(packed.bytes());
    if (are_recent) recent_[key] = value;
    set(key, std::move(value));
  }
}

void Ledger::put(const std::string& key, std::string value) {
  recent_[key] = value;
  set(key, std::move(value));
}

void Ledger::set(const std::string& key, std::string value) {
  const auto [entry, added] = entries_.try_emplace(key);
  if (!added) entry_bytes_ -= key.size() + entry->second.size();
  if (value.empty()) return entries_.erase(entry);
  entry_bytes_ += key.size() + value.size();
  entry->second = std::move(value);
}

Connector::Settle Ledger::save(Buffer& state) {
  Buffer recent;
  for (const auto& entry : recent_) pack_entry(recent, entry);
  Connector::Settle settle;
  if (recent.size() > most_in_checkpoint) {
    const bool is_new = generation_ == 0 || file_size_ > 2 * entry_bytes_ + block_size;
    if (is_new) start_generation();
    append(is_new ? entries_ : recent_);
    recent_ = {};
    recent.clear();
    settle = [&files = files_, file = file_, folder = folder_, is_new] {
      file->sync();
      if (is_new) files.sync_folder(folder);
    };
  }
  state.put(version);
  state.put(generation_);
  state.put(file_size_);
  state.append(recent.view());
  return settle;
}

void Ledger::start_generation() {
  const std::string path = path_of(++generation_);
  files_.make_folders(folder_);
  files_.remove(path);
  file_ = files_.create(path, FileSystem::private_permissions);
  file_->write(magic);
  file_size_ = magic.size();
  has_old_files_ = true;
}

void Ledger::append(const Entries& entries) {
  if (!file_) {
    files_.truncate(path_of(generation_), file_size_);
    file_ = files_.open_to_append(path_of(generation_));
  }
  Buffer block;
  size_t left = entries.size();
  for (const auto& entry : entries) {
    if (block.empty()) block.put(BlockHead());
    pack_entry(block, entry);
    if (--left > 0 && block.size() < block_size) continue;
    const std::string_view content = block.view().substr(sizeof(BlockHead));
    store(block.data(), BlockHead{content.size(), XXH3_64bits(content.data(), content.size())});
    file_->write(block.view());
    file_size_ += block.size();
    block.clear();
  }
}

void Ledger::commit() {
  if (!std::exchange(has_old_files_, false) || !files_.status(folder_)) return;
  for (const std::string& path : files_.list(folder_)) {
    if (extension_of(path) == "ledger" && name_of(path) != name_of(path_of(generation_))) files_.remove(path);
  }
}

}  // namespace penstock
