#include <sodium.h>

#include <boost/crc.hpp>
#include <boost/hash2/md5.hpp>
#include <boost/hash2/sha1.hpp>
#include <boost/hash2/sha2.hpp>

#include "data/nested.h"
#include "expr/define.h"
#include "expr/patterns/locale.h"
#include "lang/dataflow/functions/escapes.h"
#include "lang/dataflow/library.h"
#include "lang/dataflow/settings.h"
#include "lang/dataflow/values.h"

namespace penstock::dataflow {
namespace {

using Text = std::string_view;

const uint8_t* unsigned_bytes(Text bytes) { return reinterpret_cast<const uint8_t*>(bytes.data()); }

// An array is taken for a list of bytes.
Value to_binary(Value value, Workspace& out) {
  if (value.type() != Type::array) return Value::of_bytes(Type::binary, bytes_of(value, out.arena()));
  for (const Value element : elements_of(value)) {
    const Value byte = to_integer(element);
    if (byte.type() != Type::integer) return Value::error("the array holds something that is not a byte");
    if (char* to = out.extend(1)) *to = static_cast<char>(byte.as_integer());
  }
  return out.binary();
}

Value hex_of(std::span<const uint8_t> bytes, Workspace& out) {
  if (char* to = out.extend(2 * bytes.size())) sodium_bin2hex(to, 2 * bytes.size() + 1, bytes.data(), bytes.size());
  return out.text();
}

constexpr auto to_hex = [](Value value, Workspace& out) {
  const Value binary = to_binary(value, out);
  return binary.is_error() ? binary : hex_of({unsigned_bytes(binary.bytes()), binary.bytes().size()}, out);
};

constexpr auto from_hex = [](Text text, Arena& arena) {
  char* out = arena.allocate(text.size());
  size_t size = 0;
  if (sodium_hex2bin(reinterpret_cast<uint8_t*>(out), text.size(), text.data(), text.size(), nullptr, &size, nullptr) !=
      0) {
    return Value::error("the text is not hexadecimal");
  }
  return Value::of_bytes(Type::binary, {out, size});
};

Value encode(Value value, Charset& charset, Workspace& out) {
  out.append(value.type() == Type::binary ? value.bytes() : charset.encode(display_text(value, out.arena())));
  return out.binary();
}

Value decode(Value value, Charset& charset, Workspace& out) {
  const Value binary = to_binary(value, out);
  if (binary.is_error()) return binary;
  out.append(charset.decode(binary.bytes()));
  return out.text();
}

Value to_base64(Value value, Charset& charset, Workspace& out) {
  out.append_text_of(encode(value, charset, out));
  return out.text();
}

Value from_base64(Value value, Charset& charset, Workspace& out) {
  Text text = display_text(value, out.arena());
  text = text.substr(0, text.find_last_not_of("=\r\n ") + 1);
  char* bytes = out.arena().allocate(text.size());
  size_t size = 0;
  const int variant = text.find_first_of("-_") == Text::npos ? sodium_base64_VARIANT_ORIGINAL_NO_PADDING
                                                             : sodium_base64_VARIANT_URLSAFE_NO_PADDING;
  if (sodium_base642bin(reinterpret_cast<uint8_t*>(bytes), text.size(), text.data(), text.size(), " \r\n", &size,
                        nullptr, variant) != 0) {
    return Value::error("the text is not base64");
  }
  return decode(Value::of_bytes(Type::binary, {bytes, size}), charset, out);
}

template <Value (*Convert)(Value, Charset&, Workspace&)>
class WithCharset {
 public:
  explicit WithCharset(const CallSite& site) : charsets_(site, 1) {}
  Value operator()(Value value, std::optional<Text> name, Workspace& out) {
    Charset* charset = charsets_[name.value_or("UTF-8")];
    return charset == nullptr ? bad_setting() : Convert(value, *charset, out);
  }

 private:
  Setting<Charset> charsets_;
};

template <Value (Escaping::*Convert)(Text, Workspace&) const>
class WithEscaping {
 public:
  explicit WithEscaping(const CallSite& site) : kinds_(site, 1) {}
  Value operator()(Text text, Text kind, Workspace& out) {
    const Escaping* escaping = kinds_[kind];
    return escaping == nullptr ? Value::error("there is no such way of escaping") : (escaping->*Convert)(text, out);
  }

 private:
  Setting<Escaping> kinds_;
};

// Several values are hashed as their JSON array, so that ('a', 'bc') and ('ab', 'c') differ.
Value hash_values(Value first, Rest others, Workspace& out, const auto& hash) {
  if (!others.empty()) {
    out.add(first);
    for (const Value other : others) out.add(other);
    first = out.array();
  }
  return first.is_null() || first.is_error() ? first : hash(bytes_of(first, out.arena()), out);
}

template <class Algorithm>
Value digest(Text bytes, Workspace& out) {
  Algorithm algorithm;
  algorithm.update(unsigned_bytes(bytes), bytes.size());
  const auto result = algorithm.result();
  return hex_of({result.data(), result.size()}, out);
}

Value crc32(Text bytes, Workspace& /*out*/) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return Value::integer(crc.checksum());
}

Function hash_function(FunctionInfo info, Value (*hash)(Text, Workspace&)) {
  return define(std::move(info),
                [hash](Nullable first, Rest others, Workspace& out) { return hash_values(first, others, out, hash); });
}

constexpr auto sha2 = [](int64_t bits, Nullable first, Rest others, Workspace& out) {
  switch (bits) {
    case 224: return hash_values(first, others, out, digest<boost::hash2::sha2_224>);
    case 0:
    case 256: return hash_values(first, others, out, digest<boost::hash2::sha2_256>);
    case 384: return hash_values(first, others, out, digest<boost::hash2::sha2_384>);
    case 512: return hash_values(first, others, out, digest<boost::hash2::sha2_512>);
    default: return Value::error("the number of bits is not 224, 256, 384 or 512");
  }
};

Function blake2b(FunctionInfo info, Type result) {
  return define(std::move(info), [result](int64_t bits, Nullable first, Rest others, Workspace& out) {
    if (bits < 8 || bits > 512 || bits % 8 != 0)
      return Value::error("the number of bits is not a multiple of 8 up to 512");
    return hash_values(first, others, out, [&](Text bytes, Workspace&) {
      const auto size = static_cast<size_t>(bits / 8);
      auto* hash = out.arena().allocate<uint8_t>(size);
      crypto_generichash_blake2b(hash, size, unsigned_bytes(bytes), bytes.size(), nullptr, 0);
      return result == Type::binary ? Value::of_bytes(result, {reinterpret_cast<char*>(hash), size})
                                    : hex_of({hash, size}, out);
    });
  });
}

void add_hashes(Library& library) {
  library.start_family("Hashes");
  library.add(
      hash_function({"md5(value, ...)",
                     "MD5 in hex. Each hash takes the text of one value, or the JSON array of several, for which "
                     "its result differs from Data Factory's.",
                     "md5('abc')", R"("900150983cd24fb0d6963f7d28e17f72")"},
                    digest<boost::hash2::md5_128>));
  library.add(hash_function({"sha1(value, ...)", "SHA-1 in hex.", "left(sha1('abc'), 8)", R"("a9993e36")"},
                            digest<boost::hash2::sha1_160>));
  library.add(define({"sha2(bits, value, ...)", "SHA-2 of 224, 256 (or 0), 384 or 512 bits, in hex.",
                      "left(sha2(256, 'abc'), 8)", R"("ba7816bf")"},
                     sha2));
  library.add(blake2b({"blake2b(bits, value, ...)", "BLAKE2b of 8 to 512 bits, in hex.", "left(blake2b(512, 'abc'), 8)",
                       R"("ba80a53f")"},
                      Type::text));
  library.add(blake2b({"blake2bBinary(bits, value, ...)", "The same as binary.",
                       "left(hex(blake2bBinary(512, 'abc')), 8)", R"("ba80a53f")"},
                      Type::binary));
  library.add(hash_function({"crc32(value, ...)", "CRC-32 as a long.", "crc32('abc')", "891568578"}, crc32));
}

}  // namespace

void add_encodings(Library& library) {
  library.start_family("Bytes and escapes");
  library.add_lenient(
      define({"toBinary(value)", "The bytes of its text, or those in an array. Binary is written as base64.",
              "toBinary([1, 2, 3])", R"("AQID")"},
             [](Value value, Workspace& out) { return to_binary(value, out); }),
      "binary");
  library.add(define({"hex(binary)", "Its bytes in hexadecimal.", "hex(toBinary('é'))", R"("c3a9")"}, to_hex));
  library.add_lenient(define({"unhex(text)", "The reverse.", "decode(unhex('C3A9'))", R"("é")"}, from_hex), "binary");
  library.add(define<WithCharset<encode>>({"encode(text[, charset])", "Its bytes in a character set, by default UTF-8.",
                                           "hex(encode('é€', 'Windows-1252'))", R"("e980")"}));
  library.add(define<WithCharset<decode>>(
      {"decode(binary[, charset])", "The reverse.", "decode([0, 97], 'UTF-16')", R"("a")"}));
  library.add(define<WithCharset<to_base64>>(
      {"toBase64(text[, charset])", "Its bytes in base64.", "toBase64('hi')", R"("aGk=")"}));
  library.add_lenient(define<WithCharset<from_base64>>(
                          {"fromBase64(text[, charset])", "The reverse.", "fromBase64('aGk=')", R"("hi")"}),
                      "string");
  library.add(define<WithEscaping<&Escaping::escape>>({"escape(text, format)",
                                                       "Escaped for `json`, `java`, `ecmascript`, `xml` or `html`.",
                                                       "escape('a<é', 'html')", R"("a&lt;&eacute;")"}));
  library.add(define<WithEscaping<&Escaping::unescape>>(
      {"unescape(text, format)", "The reverse.", "unescape('a&lt;&#233;', 'xml')", R"("a<é")"}));
  add_hashes(library);
}

}  // namespace penstock::dataflow
