#include "formats/streams/input_stream.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/units.h"

namespace penstock {

// Makes bytes, mostly from those of the layer below, and keeps those that have not been taken.
class InputStream::Layer {
 public:
  explicit Layer(std::unique_ptr<Layer> below = nullptr) : below_(std::move(below)) {}
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer() = default;

  // The bytes ahead: at least `count`, unless they end or pause first.
  std::string_view peek(size_t count, size_t read_size = size_t{64} << 10) {
    if (ahead_.size() >= count) return ahead_;
    if (!ahead_.empty()) std::memmove(kept_.data(), ahead_.data(), ahead_.size());
    kept_.resize(count + read_size);
    size_t size = ahead_.size();
    while (size < count && add_next({kept_.data(), kept_.size()}, size)) {
    }
    return ahead_ = {kept_.data(), size};
  }
  void take(size_t count) { ahead_.remove_prefix(count); }

  size_t read(std::span<char> into) {
    size_t size = ahead_.copy(into.data(), into.size());
    take(size);
    while (size < into.size() && add_next(into, size)) {
    }
    return size;
  }

  // Whether no bytes will come but those ahead.
  bool ended() const { return ended_; }
  void drop_ahead() {
    ahead_ = {};
    ended_ = false;
  }

 protected:
  // Returns 0 only at the end or in a pause.
  virtual size_t produce(std::span<char> into) = 0;
  virtual bool may_produce_more() const { return !below_->ended(); }
  Layer& below() { return *below_; }

 private:
  bool add_next(std::span<char> into, size_t& size) {
    if (ended_) return false;
    const size_t count = produce(into.subspan(size));
    size += count;
    ended_ = count == 0 && !may_produce_more();
    return count > 0;
  }

  std::unique_ptr<Layer> below_;
  Buffer kept_;
  std::string_view ahead_;
  bool ended_ = false;
};

namespace {

using Layer = InputStream::Layer;

constexpr size_t sample_size = size_t{4} << 10;

class FileLayer final : public Layer {
 public:
  FileLayer(File& file, bool is_stream, uint64_t& offset, std::function<bool()> may_grow)
      : file_(file), is_stream_(is_stream), offset_(offset), may_grow_(std::move(may_grow)) {}

 private:
  size_t produce(std::span<char> into) override {
    const size_t count = is_stream_ ? file_.read(into) : file_.read_at(offset_, into);
    offset_ += count;
    return count;
  }

  bool may_produce_more() const override { return may_grow_ && may_grow_(); }

  File& file_;
  bool is_stream_;
  uint64_t& offset_;
  std::function<bool()> may_grow_;
};

class DecompressingLayer final : public Layer {
 public:
  DecompressingLayer(std::unique_ptr<Layer> below, Compression compression, std::string name)
      : Layer(std::move(below)),
        compression_(compression),
        name_(std::move(name)),
        members_(Decompressor::make(compression)) {}

 private:
  using Outcome = Decompressor::Outcome;

  size_t produce(std::span<char> into) override {
    std::span<char> room = into;
    while (room.size() == into.size() && (in_member_ || start_member())) {
      const std::string_view ahead = below().peek(1);
      std::string_view rest = ahead;
      const Outcome outcome = members_->step(rest, room);
      below().take(ahead.size() - rest.size());
      in_member_ = outcome != Outcome::member_ended;
      if (outcome == Outcome::damaged) {
        fail("is damaged, or is not compressed that way", "Check the file, or set its compression.");
      } else if (outcome == Outcome::too_large) {
        fail(fmt::format("needs a window over the limit of {}", format_size(max_decompression_window)),
             "Compress it again with the usual settings.");
      } else if (in_member_ && ahead.empty() && room.size() == into.size()) {
        if (!below().ended()) break;
        fail("ends too soon", "Was the file cut short, or is it still being written?");
      }
    }
    return into.size() - room.size();
  }

  bool start_member() {
    // Tools that write whole blocks leave zeros after the last member.
    while (any_member_ && below().peek(1).starts_with('\0')) below().take(1);
    if (below().peek(1).empty()) return false;
    members_->start();
    return any_member_ = true;
  }

  [[noreturn]] void fail(std::string_view problem, std::string hint) const {
    throw Error::failure(fmt::format("The {} data of {} {}", name_of(compression_), name_, problem), std::move(hint));
  }

  Compression compression_;
  std::string name_;
  std::unique_ptr<Decompressor> members_;
  bool in_member_ = false;
  bool any_member_ = false;
};

using Converter = std::unique_ptr<void, decltype([](void* open) { iconv_close(static_cast<iconv_t>(open)); })>;

Converter open_converter(const std::string& encoding) {
  // A slash would bring in iconv's ways to drop what it cannot convert.
  if (!encoding.contains('/')) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<intptr_t>(converter) != -1) return Converter(converter);
  }
  throw Error::authoring(fmt::format("There is no encoding '{}'", encoding), {},
                         "Use a name such as windows-1252, iso-8859-1, utf-16le or shift_jis.");
}

class ConvertingLayer final : public Layer {
 public:
  ConvertingLayer(std::unique_ptr<Layer> below, std::string encoding, std::string name)
      : Layer(std::move(below)),
        encoding_(std::move(encoding)),
        name_(std::move(name)),
        converter_(open_converter(encoding_)) {}

 private:
  static constexpr size_t longest_character = 16;

  size_t produce(std::span<char> into) override {
    if (ready_.empty()) convert();
    const size_t count = ready_.copy(into.data(), into.size());
    ready_.remove_prefix(count);
    return count;
  }

  void convert() {
    converted_.resize(size_t{64} << 10);
    char* to = converted_.data();
    size_t room = converted_.size();
    for (bool more = true; more && to == converted_.data();) {
      const std::string_view ahead = below().peek(longest_character);
      more = !ahead.empty();
      if (!more && !below().ended()) break;
      char* from = const_cast<char*>(ahead.data());
      size_t left = ahead.size();
      // With no input it gives up a character that it held back.
      iconv(static_cast<iconv_t>(converter_.get()), more ? &from : nullptr, &left, &to, &room);
      if (more && left == ahead.size()) {
        if (errno == EINVAL && !below().ended()) break;
        throw Error::failure(fmt::format("{} is not {} text at byte {}", name_, encoding_, format_count(offset_)),
                             errno == EINVAL ? "Was the file cut short?" : "Set the encoding that it was saved in.");
      }
      below().take(ahead.size() - left);
      offset_ += ahead.size() - left;
    }
    ready_ = {converted_.data(), to};
  }

  std::string encoding_;
  std::string name_;
  Converter converter_;
  uint64_t offset_ = 0;
  Buffer converted_;
  std::string_view ready_;
};

class CarriageReturnLayer final : public Layer {
 public:
  explicit CarriageReturnLayer(std::unique_ptr<Layer> below) : Layer(std::move(below)) {}

 private:
  size_t produce(std::span<char> into) override {
    const size_t count = below().read(into);
    std::ranges::replace(into.first(count), '\r', '\n');
    return count;
  }
};

}  // namespace

InputStream::InputStream(File& file, bool is_stream, const std::string& name, const Options& options)
    : name_(name),
      encoding_(options.encoding),
      is_stream_(is_stream),
      knows_encoding_(!options.is_text),
      knows_line_ends_(!options.is_text),
      top_(std::make_unique<FileLayer>(file, is_stream, taken_, options.may_grow)) {
  if (options.compression != Compression::none) {
    top_ = std::make_unique<DecompressingLayer>(std::move(top_), options.compression, name);
    verbatim_ = false;
  }
  add_text_layers();
}

InputStream::~InputStream() = default;

bool InputStream::add_text_layers() {
  knows_encoding_ = knows_encoding_ || choose_encoding();
  knows_line_ends_ = knows_line_ends_ || (knows_encoding_ && choose_line_ends());
  return knows_line_ends_;
}

bool InputStream::choose_encoding() {
  constexpr size_t longest_mark = 4;
  const std::string_view start = top_->peek(sample_size, 0);
  if (start.size() < longest_mark && !start.contains('\n') && !top_->ended()) return false;
  std::string encoding = encoding_;
  if (start.starts_with("\x1F\x8B") || start.starts_with("\x28\xB5\x2F\xFD")) {
    throw Error::failure(fmt::format("{} is compressed", name_),
                         fmt::format("Set its compression to {}.", start[0] == '\x1F' ? "gzip" : "zstd"));
  }
  if (start.starts_with(std::string_view("\xFF\xFE\0\0", 4)) ||
      start.starts_with(std::string_view("\0\0\xFE\xFF", 4))) {
    encoding = "UTF-32";
  } else if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    encoding = "UTF-16";
  } else if (start.starts_with(byte_order_mark) || same_name(encoding, "utf-8")) {
    encoding.clear();
  } else if (encoding.empty() && start.size() > 1 && (start[0] == '\0') != (start[1] == '\0')) {
    throw Error::failure(fmt::format("{} is not UTF-8 text", name_),
                         fmt::format("If it is UTF-16, set its encoding to utf-16{}.", start[0] == '\0' ? "be" : "le"));
  }
  if (!encoding.empty()) {
    top_ = std::make_unique<ConvertingLayer>(std::move(top_), encoding, name_);
    verbatim_ = false;
  }
  return true;
}

bool InputStream::choose_line_ends() {
  // The sample's last byte may be the first of a CRLF.
  const std::string_view sample = top_->peek(sample_size, 0).substr(0, sample_size);
  const bool is_paused = sample.size() < sample_size && !top_->ended();
  const size_t line_end = sample.find_first_of("\r\n");
  // Only JSON has whole records before its first line has ended.
  const bool may_be_json = sample.substr(0, byte_order_mark.size() + 1).find_first_of("{[") != std::string_view::npos;
  const bool is_in_doubt = line_end == std::string_view::npos ? !may_be_json : sample.substr(line_end) == "\r";
  if (is_paused && is_in_doubt) return false;
  if (!sample.contains('\n') && sample.substr(0, sample_size - 1).contains('\r')) {
    top_ = std::make_unique<CarriageReturnLayer>(std::move(top_));
    verbatim_ = false;
  }
  return true;
}

size_t InputStream::read(std::span<char> into) { return add_text_layers() ? top_->read(into) : 0; }

bool InputStream::ended() const { return top_->ended(); }

void InputStream::skip(uint64_t count) {
  if (count == 0) return;
  add_text_layers();
  knows_encoding_ = knows_line_ends_ = true;
  if (verbatim_ && !is_stream_) {
    top_->drop_ahead();
    taken_ = count;
    return;
  }
  while (count > 0) {
    throw_if_interrupted();
    const size_t size = std::min<uint64_t>(count, top_->peek(1).size());
    if (size == 0) throw Error::failure(fmt::format("{} has become shorter since it was read", name_));
    top_->take(size);
    count -= size;
  }
}

uint64_t InputStream::copy_to(File& out) {
  uint64_t size = 0;
  for (std::string_view ahead; !(ahead = top_->peek(1)).empty(); top_->take(ahead.size())) {
    throw_if_interrupted();
    out.write(ahead);
    size += ahead.size();
  }
  return size;
}

void check_encoding(const std::string& encoding) { open_converter(encoding); }

}  // namespace penstock
